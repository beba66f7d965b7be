//! What operators join. Literals, and the lists, ranges and dates made of them, become constants here.

use super::{EXTERNAL_FUNCTION, Level, Parser};
use crate::SyntaxError;
use crate::feel::scanner::Parsed;
use crate::feel::{Argument, Domain, FeelName, FeelValue, Function, Quantifier, Term, Type, compare, library};

impl Parser<'_> {
    pub(super) fn operand(&mut self) -> Parsed<Term> {
        if let Some(number) = self.text.number() {
            return number.map(Term::Constant);
        }
        if let Some(text) = self.text.string() {
            return text.map(|text| Term::Constant(FeelValue::String(text)));
        }
        if let Some(comparison) = self.comparison() {
            return Ok(match self.above(Level::Comparison)? {
                Term::Constant(end) => Term::Constant(comparison.bound(end)),
                end => Term::Bound(comparison, end.into()),
            });
        }
        let start = self.text.offset;
        let openers = ["-", "@", "(", "[", "]", "{", "true", "false", "null", "if", "for", "some", "every", "function"];
        match openers.into_iter().find(|opener| self.text.eat(opener)) {
            Some("-") => self.signed(),
            Some("@") => match self.text.string() {
                Some(text) => Ok(Term::Constant(library::temporal(text?))),
                None => self.text.expected("a text"),
            },
            Some(opener @ ("(" | "[" | "]")) => self.bracketed(opener),
            Some("{") => Ok(Term::Context(self.enclosed("}", Self::entry)?, None)),
            Some(truth @ ("true" | "false")) => Ok(Term::Constant(FeelValue::Boolean(truth == "true"))),
            Some("null") => Ok(Term::NULL),
            Some("if") => Ok(Term::If([self.before("then")?, self.before("else")?, self.expression()?].into())),
            Some("for") => self.repetition(Quantifier::For { partial: false }, "return"),
            Some("some") => self.repetition(Quantifier::Some, "satisfies"),
            Some("every") => self.repetition(Quantifier::Every, "satisfies"),
            Some("function") if self.text.eat("(") => self.function(),
            _ => {
                self.text.offset = start;
                let name = self.text.name()?;
                self.used.push(name.clone());
                Ok(Term::Name(name))
            }
        }
    }

    fn before(&mut self, keyword: &str) -> Parsed<Term> {
        let term = self.expression()?;
        self.text.expect(keyword).map(|()| term)
    }

    /// A group, a list or a range. Several tests in parentheses, as `in` takes them, are a list too.
    fn bracketed(&mut self, opener: &str) -> Parsed<Term> {
        if opener == "[" && self.text.eat("]") {
            return Ok(Term::Constant(FeelValue::List(Vec::new())));
        }
        let mut items = self.separated(Self::expression)?;
        if items.len() == 1 && self.text.eat("..") {
            let ends = [items.remove(0), self.expression()?];
            let Some(closer) = ["]", ")", "["].into_iter().find(|closer| self.text.eat(closer)) else {
                return self.text.expected("the end of the range");
            };
            let included = [opener == "[", closer == "]"];
            return Ok(match ends {
                [Term::Constant(start), Term::Constant(end)] => Term::Constant(compare::range(start, end, included)),
                ends => Term::Range(ends.into(), included),
            });
        }
        match opener {
            "(" => self.text.expect(")")?,
            "[" => self.text.expect("]")?,
            _ => return self.text.expected("`..`"),
        }
        if opener == "(" && items.len() == 1 {
            return Ok(items.remove(0));
        }
        let constants: Option<_> = items.iter().map(|item| item.constant().cloned()).collect();
        Ok(constants.map_or(Term::List(items), |items| Term::Constant(FeelValue::List(items))))
    }

    fn entry(&mut self) -> Parsed<(FeelName, Term)> {
        let key = match self.text.string() {
            Some(text) => text?.into(),
            None => self.text.new_name(&[':']).map_or_else(|| self.text.expected("a key and `:`"), Ok)?,
        };
        self.text.expect(":")?;
        Ok((key, self.expression()?))
    }

    fn repetition(&mut self, quantifier: Quantifier, keyword: &str) -> Parsed<Term> {
        let domains = self.separated(|parser| {
            let name = parser.text.name()?;
            parser.text.expect("in")?;
            let first = parser.expression()?;
            let steps = parser.text.eat("..");
            Ok((name, if steps { Domain::Steps(first, parser.expression()?) } else { Domain::Items(first) }))
        })?;
        self.text.expect(keyword)?;
        let (body, partial) = self.expression_using(&["partial"])?;
        let quantifier = if keyword == "return" { Quantifier::For { partial } } else { quantifier };
        Ok(Term::Loop(quantifier, domains, body.into()))
    }

    fn function(&mut self) -> Parsed<Term> {
        let parameters = self.enclosed(")", |parser| {
            let name =
                parser.text.new_name(&[':', ',', ')']).map_or_else(|| parser.text.expected("a parameter"), Ok)?;
            Ok((name, if parser.text.eat(":") { parser.kind()? } else { Type::Any }))
        })?;
        if self.text.eat("external") {
            return Err(SyntaxError::new(self.text.offset - "external".len(), EXTERNAL_FUNCTION));
        }
        Ok(Term::Function(Function { parameters, body: self.expression()? }.into()))
    }

    pub(super) fn call(&mut self, callee: Term) -> Parsed<Term> {
        let arguments = self.enclosed(")", |parser| {
            let name = parser.text.new_name(&[':']).filter(|_| parser.text.eat(":"));
            Ok(Argument { name, value: parser.expression()? })
        })?;
        if let (Term::Name(name), [Argument { name: None, value: Term::Constant(text) }]) = (&callee, &arguments[..])
            && matches!(name.as_str(), "date" | "time" | "date and time" | "duration")
            && let Ok(value) = library::guarded(|| Ok(library::call(name, vec![(None, text.clone())])))
        {
            return Ok(Term::Constant(value));
        }
        Ok(Term::Call(callee.into(), arguments))
    }
}
