//! Restates the FEEL of a table's cells as rules. FEEL itself answers null to a missing value or a wrong type, and a
//! row with such a cell would be passed over in silence.

use dsntk_feel::IntervalType;

use crate::feel::{Comparison, FeelValue, Operator, Term, Test, Tests, as_bound};

type Restated = Result<String, String>;

const UNKNOWN: &str = "a table that serves as a rule may use names, paths, literals, lists, ranges, + - * /, \
                       comparisons, `and`, `or`, `not` and `if`; work anything else out in a rule, and pass it in";

pub(super) struct Cell<'a> {
    /// The parameter that holds the column's value, and what the column calls it besides `?`.
    pub input: Option<(&'a str, &'a str)>,
}

impl Cell<'_> {
    /// None where the cell matches everything.
    pub fn tests(&self, tests: &Tests) -> Result<Option<String>, String> {
        let input = self.input.map_or("", |(parameter, _)| parameter);
        let test = |test: &Test| match test {
            Test::Against(term) => self.passes(input, term),
            Test::Condition(term) => self.expression(term),
        };
        let any = either(tests.any.iter().map(test))?;
        Ok((!tests.any.is_empty()).then(|| if tests.negated { format!("!{any}") } else { any }))
    }

    pub fn expression(&self, term: &Term) -> Restated {
        let infix = |sign: &str, [left, right]: &[Term; 2]| {
            Ok(format!("({} {sign} {})", self.expression(left)?, self.expression(right)?))
        };
        match term {
            Term::Constant(value) => literal(value),
            Term::Name(name) => match (name.as_str(), self.input) {
                (name, Some((parameter, own))) if name == "?" || name == own => Ok(parameter.into()),
                (name, _) if is_word(name) => Ok(name.into()),
                (name, _) => Err(format!("`{name}` cannot be the name of a parameter; write it as one word")),
            },
            Term::Path(base, key) if is_word(key.as_str()) => Ok(format!("{}.{key}", self.expression(base)?)),
            Term::Path(base, key) => Ok(format!("{}[{}]", self.expression(base)?, text(key.as_str()))),
            Term::List(items) => list(items.iter().map(|item| self.expression(item))),
            Term::Negation(operand) => Ok(format!("(-{})", self.expression(operand)?)),
            Term::Operation(Operator::Add, both) => infix("+", both),
            Term::Operation(Operator::Subtract, both) => infix("-", both),
            Term::Operation(Operator::Multiply, both) => infix("*", both),
            Term::Operation(Operator::Divide, both) => infix("/", both),
            Term::Compare(comparison, both) => infix(sign(*comparison), both),
            Term::And(both) => infix("&&", both),
            Term::Or(both) => infix("||", both),
            Term::In(both) => self.passes(&self.expression(&both[0])?, &both[1]),
            Term::Between(parts) => {
                let [value, low, high] = parts.each_ref().map(|part| self.expression(part));
                Ok(between(&value?, [low?, high?], [true; 2]))
            }
            Term::If(parts) => {
                let [test, then, otherwise] = parts.each_ref().map(|part| self.expression(part));
                Ok(format!("({} ? {} : {})", test?, then?, otherwise?))
            }
            Term::Call(callee, arguments) => match (&**callee, &arguments[..]) {
                (Term::Name(name), [only]) if name.as_str() == "not" => {
                    Ok(format!("!{}", self.expression(&only.value)?))
                }
                _ => Err(UNKNOWN.into()),
            },
            Term::Juel(expression) => {
                let source = expression.source().trim();
                let code = source.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
                code.map(|code| format!("({code})")).ok_or_else(|| UNKNOWN.into())
            }
            Term::Unavailable(reason) => Err(reason.clone()),
            _ => Err(UNKNOWN.into()),
        }
    }

    fn passes(&self, input: &str, test: &Term) -> Restated {
        match test {
            Term::Constant(value) => passes_constant(input, value),
            Term::List(tests) => either(tests.iter().map(|test| self.passes(input, test))),
            Term::Bound(comparison, end) => Ok(format!("({input} {} {})", sign(*comparison), self.expression(end)?)),
            Term::Range(ends, included) => {
                Ok(between(input, [self.expression(&ends[0])?, self.expression(&ends[1])?], *included))
            }
            value => Ok(format!("({input} == {})", self.expression(value)?)),
        }
    }
}

fn passes_constant(input: &str, test: &FeelValue) -> Restated {
    match (test, as_bound(test)) {
        (FeelValue::List(tests), _) => either(tests.iter().map(|test| passes_constant(input, test))),
        (FeelValue::Range(start, from, end, to), _) => {
            let included = [from, to].map(|kind| matches!(kind, IntervalType::Closed));
            Ok(between(input, [literal(start)?, literal(end)?], included))
        }
        (_, Some((comparison, end))) => Ok(format!("({input} {} {})", sign(comparison), literal(end)?)),
        (value, None) => Ok(format!("({input} == {})", literal(value)?)),
    }
}

fn between(input: &str, [low, high]: [String; 2], included: [bool; 2]) -> String {
    let [from, to] = included.map(|included| if included { "<=" } else { "<" });
    format!("({low} {from} {input} && {input} {to} {high})")
}

/// Halved again and again, so that a cell with hundreds of values stays shallow.
fn either(tests: impl Iterator<Item = Restated>) -> Restated {
    fn halves(tests: &[String]) -> String {
        match tests {
            [] => "false".into(),
            [only] => only.clone(),
            _ => format!("({} || {})", halves(&tests[..tests.len() / 2]), halves(&tests[tests.len() / 2..])),
        }
    }
    Ok(halves(&tests.collect::<Result<Vec<_>, _>>()?))
}

fn list(items: impl Iterator<Item = Restated>) -> Restated {
    Ok(format!("[{}]", items.collect::<Result<Vec<_>, _>>()?.join(", ")))
}

pub(super) fn literal(value: &FeelValue) -> Restated {
    match value {
        FeelValue::Null(_) => Ok("null".into()),
        FeelValue::Boolean(truth) => Ok(truth.to_string()),
        FeelValue::Number(number) => Ok(number.to_string()),
        FeelValue::String(content) => Ok(text(content)),
        // Documents hold dates as ISO text, which sorts as the dates do.
        FeelValue::Date(date) => Ok(text(&date.to_string())),
        FeelValue::List(items) => list(items.iter().map(literal)),
        _ => Err(UNKNOWN.into()),
    }
}

fn text(content: &str) -> String {
    format!("'{}'", content.replace('\\', "\\\\").replace('\'', "\\'"))
}

fn is_word(name: &str) -> bool {
    name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn sign(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Equal => "==",
        Comparison::Unequal => "!=",
        Comparison::Less => "<",
        Comparison::AtMost => "<=",
        Comparison::Greater => ">",
        Comparison::AtLeast => ">=",
    }
}
