//! Reads expressions and unary tests. This file has the operators; what they join is in `operands`.

mod operands;
mod types;

use super::compare::Comparison;
use super::library::Operator;
use super::scanner::{Parsed, Scanner, starts_operand};
use super::{FeelName, FeelValue, Term, Test, Tests, Vocabulary, with_stack};
use crate::SyntaxError;

/// The message for a function that would call out of Paraf.
pub const EXTERNAL_FUNCTION: &str = "Paraf does not run `external` functions";

/// Room for a list of 100,000 short items.
const MAX_BYTES: usize = 1 << 20;
const MAX_NESTING: usize = 100;
const MAX_OPERATORS: usize = 2000;

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Any,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Power,
    Sign,
}

const ARITHMETIC: [(&str, Level, Operator); 5] = [
    ("**", Level::Power, Operator::Power),
    ("*", Level::Product, Operator::Multiply),
    ("/", Level::Product, Operator::Divide),
    ("+", Level::Sum, Operator::Add),
    ("-", Level::Sum, Operator::Subtract),
];

struct Parser<'a> {
    text: Scanner<'a>,
    nesting: usize,
    operators: usize,
    /// The names that have been read, in order.
    used: Vec<FeelName>,
}

impl Term {
    pub fn parse(source: &str, declared: &Vocabulary) -> Result<Self, SyntaxError> {
        let mut parser = Parser::new(source, declared)?;
        let term = parser.expression()?;
        parser.finish(term)
    }
}

impl Tests {
    /// `input` is the name that the input has besides `?`.
    pub fn parse(source: &str, input: &str, declared: &Vocabulary) -> Result<Self, SyntaxError> {
        if matches!(source.trim(), "" | "-") {
            return Ok(Self::default());
        }
        let mut parser = Parser::new(source, declared)?;
        // `not(a) or b` is no negated list, but it is an expression.
        if parser.text.eat("not")
            && parser.text.eat("(")
            && let Ok(any) = parser.tests(input)
            && parser.text.eat(")")
            && parser.text.rest().is_empty()
        {
            return Ok(Self { negated: true, any });
        }
        let mut parser = Parser::new(source, declared)?;
        let any = parser.tests(input)?;
        parser.finish(Self { negated: false, any })
    }
}

impl<'a> Parser<'a> {
    fn new(source: &'a str, declared: &'a Vocabulary) -> Parsed<Self> {
        if source.len() > MAX_BYTES {
            return Err(SyntaxError::new(0, format!("it is longer than {} MiB", MAX_BYTES >> 20)));
        }
        Ok(Self { text: Scanner::new(source, declared), nesting: 0, operators: 0, used: Vec::new() })
    }

    fn finish<T>(mut self, whole: T) -> Parsed<T> {
        if self.text.rest().is_empty() { Ok(whole) } else { self.text.expected("an operator or the end") }
    }

    fn tests(&mut self, input: &str) -> Parsed<Vec<Test>> {
        self.separated(|parser| {
            let (term, names_input) = parser.expression_using(&["?", input])?;
            Ok(if names_input { Test::Condition(term) } else { Test::Against(term) })
        })
    }

    /// One or more, with commas between.
    fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.text.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number, and then `closer`.
    fn enclosed<T>(&mut self, closer: &str, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let items = if self.text.rest().starts_with(closer) { Vec::new() } else { self.separated(item)? };
        self.text.expect(closer).map(|()| items)
    }

    fn expression(&mut self) -> Parsed<Term> {
        self.above(Level::Any)
    }

    /// An expression, and whether it reads any of `names`.
    fn expression_using(&mut self, names: &[&str]) -> Parsed<(Term, bool)> {
        let before = self.used.len();
        let term = self.expression()?;
        Ok((term, self.used[before..].iter().any(|used| names.contains(&used.as_str()))))
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return Err(SyntaxError::new(self.text.offset, format!("it is nested more than {MAX_NESTING} deep")));
        }
        self.nesting += 1;
        let read = with_stack(|| read(self));
        self.nesting -= 1;
        read
    }

    /// An expression whose operators all bind more tightly than `floor`.
    fn above(&mut self, floor: Level) -> Parsed<Term> {
        self.nested(|parser| {
            let mut term = parser.operand()?;
            loop {
                term = match parser.extend(term, floor)? {
                    (complete, false) => return Ok(complete),
                    (extended, true) => extended,
                };
                parser.operators += 1;
                if parser.operators > MAX_OPERATORS {
                    let message = format!("it has more than {MAX_OPERATORS} operators and calls");
                    return Err(SyntaxError::new(parser.text.offset, message));
                }
            }
        })
    }

    /// Applies the next operator to `left`, and says whether there was one.
    fn extend(&mut self, left: Term, floor: Level) -> Parsed<(Term, bool)> {
        let (rest, compares) = (self.text.rest(), floor < Level::Comparison);
        // It would otherwise be read as a comparison with `= b`, which never holds.
        if rest.starts_with("==") {
            return Err(SyntaxError::new(self.text.offset, "FEEL compares with `=`, and has no `==`"));
        }
        let arithmetic = ARITHMETIC.iter().find(|(symbol, ..)| rest.starts_with(symbol));
        let term = if let Some(&(symbol, level, operator)) = arithmetic.filter(|(_, level, _)| *level > floor) {
            self.text.eat(symbol);
            Term::Operation(operator, [left, self.above(level)?].into())
        } else if !rest.starts_with("..") && self.text.eat(".") {
            Term::Path(left.into(), self.text.name()?)
        } else if self.text.eat("(") {
            self.call(left)?
        // A bracket with nothing after it ends a range, as in `[1..5[`.
        } else if rest.strip_prefix('[').is_some_and(|inside| starts_operand(inside.trim_start())) {
            self.text.eat("[");
            let filter = Term::Filter([left, self.expression()?].into());
            self.text.expect("]").map(|()| filter)?
        } else if floor < Level::Sign && self.text.eat("instance") {
            self.text.expect("of")?;
            Term::InstanceOf(left.into(), self.kind()?)
        } else if compares && let Some(comparison) = self.comparison() {
            Term::Compare(comparison, [left, self.above(Level::Comparison)?].into())
        } else if compares && self.text.eat("between") {
            let low = self.above(Level::Comparison)?;
            self.text.expect("and")?;
            Term::Between([left, low, self.above(Level::Comparison)?].into())
        } else if compares && self.text.eat("in") {
            Term::In([left, self.above(Level::Comparison)?].into())
        } else if floor < Level::And && self.text.eat("and") {
            Term::And([left, self.above(Level::And)?].into())
        } else if floor < Level::Or && self.text.eat("or") {
            Term::Or([left, self.above(Level::Or)?].into())
        } else {
            return Ok((left, false));
        };
        Ok((term, true))
    }

    fn comparison(&mut self) -> Option<Comparison> {
        use Comparison::{AtLeast, AtMost, Equal, Greater, Less, Unequal};
        let symbols = [("<=", AtMost), (">=", AtLeast), ("!=", Unequal), ("<", Less), (">", Greater), ("=", Equal)];
        symbols.into_iter().find(|(symbol, _)| self.text.eat(symbol)).map(|(_, comparison)| comparison)
    }

    fn signed(&mut self) -> Parsed<Term> {
        Ok(match self.above(Level::Sign)? {
            Term::Constant(FeelValue::Number(number)) => Term::Constant(FeelValue::Number(-number)),
            other => Term::Negation(other.into()),
        })
    }
}
