//! Finds what would fail, or could never hold, for any document of a schema. What depends on the document passes.

use super::Datum;
use super::kind::{Descent, Kind, Layout, Parts, Type, Values, spell};
use super::term::Term;
use crate::Name;
use crate::syntax::{Binary, Unary};

/// The outcome of checking a rule.
pub struct Checked {
    pub faults: Vec<String>,
    /// What it may give.
    pub kinds: Vec<Kind>,
    /// The same, with the items of lists in place of the lists.
    pub items: Vec<Kind>,
}

pub(super) fn check(term: &Term, parameters: usize, layout: &dyn Layout) -> Checked {
    let mut checker = Checker { layout, faults: Vec::new() };
    let given = checker.type_of(term, &mut vec![Type::anything(); parameters]);
    Checked { kinds: given.kinds.clone(), items: checker.flat(given).kinds, faults: checker.faults }
}

const MAX_FAULTS: usize = 20;

pub(super) struct Checker<'a> {
    pub layout: &'a dyn Layout,
    pub faults: Vec<String>,
}

impl Checker<'_> {
    pub fn type_of(&mut self, term: &Term, frame: &mut Vec<Type>) -> Type {
        match term {
            Term::Constant(datum) => Type::literal(datum),
            Term::Document => Type { parts: Parts::OfDocument(Vec::new()), ..Type::of(&[Kind::Record]) },
            Term::Requester => Type::of(&[Kind::Text]).named(&"requester".into()),
            Term::Each => Type::of(Kind::SCALAR).named(&"each".into()),
            Term::Parameter(slot) => frame[*slot].clone(),
            Term::Member(terms, written) => {
                let given = self.each(&**terms, frame);
                self.member(&given[0], &given[1], written).named(written)
            }
            Term::IsNull(term) | Term::Unary(Unary::Empty, term) => {
                self.type_of(term, frame);
                Type::of(&[Kind::Boolean])
            }
            Term::Unary(Unary::Not, term) => self.operands([&**term], Kind::Boolean, "`!`", frame),
            Term::Unary(Unary::Negate, term) => self.operands([&**term], Kind::Number, "`-`", frame),
            Term::Binary(Binary::And | Binary::Or, terms) => self.operands(&**terms, Kind::Boolean, "logic", frame),
            Term::Binary(Binary::Arithmetic(_), terms) => self.operands(&**terms, Kind::Number, "arithmetic", frame),
            Term::Binary(operator, terms) => {
                let given = self.each(&**terms, frame);
                self.compare(&given[0], &given[1], matches!(operator, Binary::Order(_)))
            }
            Term::Choice(terms) => {
                self.operands([&terms[0]], Kind::Boolean, "`?`", frame);
                let branches = self.each(&terms[1..], frame);
                self.one_of(branches)
            }
            Term::List(terms) => {
                let items = self.each(terms, frame).into_iter().map(|item| self.flat(item)).collect();
                Type::list(self.one_of(items))
            }
            Term::Host(function, terms, written) => {
                let given = self.each(terms, frame);
                self.host(*function, given, written).named(written)
            }
            Term::Builtin(builtin, terms) => {
                let given = self.each(terms, frame);
                self.builtin(*builtin, &given)
            }
            Term::Fold(fold, terms, written) => self.fold(*fold, terms, &written.whole, frame).named(&written.whole),
            Term::Named(body, terms) => {
                let mut inner = self.each(terms, frame);
                self.type_of(body, &mut inner)
            }
            Term::Table(table) => self.table(table, frame),
        }
    }

    pub fn each(&mut self, terms: &[Term], frame: &mut Vec<Type>) -> Vec<Type> {
        terms.iter().map(|term| self.type_of(term, frame)).collect()
    }

    pub fn fault(&mut self, fault: String) {
        if self.faults.len() < MAX_FAULTS && !self.faults.contains(&fault) {
            self.faults.push(fault);
        }
    }

    pub fn expect(&mut self, given: &Type, kinds: &[Kind], user: &str) {
        if !given.may_be(kinds) {
            self.fault(format!("{user} needs {}, and gets {}", Kind::either(kinds), given.describe()));
        }
    }

    /// For an operator that takes and gives one kind.
    pub fn operands<'t>(
        &mut self,
        terms: impl IntoIterator<Item = &'t Term>,
        kind: Kind,
        user: &str,
        frame: &mut Vec<Type>,
    ) -> Type {
        for term in terms {
            let given = self.type_of(term, frame);
            self.expect(&given, &[kind], user);
        }
        Type::of(&[kind])
    }

    fn member(&mut self, base: &Type, key: &Type, written: &Name) -> Type {
        let (field, item) = (key.may_be(&[Kind::Text]), key.may_be(&[Kind::Number]));
        if !(field && base.may_be(&[Kind::Record]) || item && base.may_be(&[Kind::List])) {
            let advice = if base.kinds == [Kind::List] { "; use a function such as map, sum or any" } else { "" };
            self.fault(format!("`{written}` cannot exist: {} has no such part{advice}", base.describe()));
            return Type::anything();
        }
        match (&base.parts, &key.values) {
            _ if !field => self.item(base),
            (Parts::OfDocument(path), Values::Literal(keys)) => match &keys[..] {
                [Datum::Text(key)] => self.within(path, Descent::Field(key.clone())),
                _ => Type::of(Kind::DATA),
            },
            _ if item => Type::anything(),
            _ => Type::of(Kind::DATA),
        }
    }

    fn within(&mut self, path: &[Descent], step: Descent) -> Type {
        let path = [path, &[step]].concat();
        let Ok(declared) = self.layout.declared(&path).map_err(|fault| self.fault(fault)) else {
            return Type::anything();
        };
        let kinds = if declared.kinds.is_empty() { Kind::DATA } else { &declared.kinds };
        let values = declared.values.map_or(Values::Open, Values::Listed);
        Type { values, parts: Parts::OfDocument(path), ..Type::of(kinds) }
    }

    pub fn item(&mut self, list: &Type) -> Type {
        match &list.parts {
            Parts::Items(items) => (**items).clone(),
            Parts::OfDocument(path) => self.within(path, Descent::Item),
            Parts::Unknown if list.kinds.contains(&Kind::Candidates) => Type::anything(),
            Parts::Unknown => Type::of(Kind::DATA),
        }
    }

    /// What is left of a value once lists are replaced by their items.
    pub fn flat(&mut self, given: Type) -> Type {
        if given.kinds == [Kind::List] { self.item(&given) } else { given }
    }

    /// The branches of a choice, the items of a list or the rows of a table, which must be of a kind.
    pub fn one_of(&mut self, types: Vec<Type>) -> Type {
        types.into_iter().fold(Type::nothing(), |so_far, next| {
            let (known, new) = (self.flat(so_far.clone()), self.flat(next.clone()));
            if !new.kinds.is_empty() && !known.may_be(&new.kinds) {
                self.fault(format!("{} and {} are mixed; give one kind of value", known.describe(), new.describe()));
            }
            so_far.or(next)
        })
    }

    pub fn compare(&mut self, left: &Type, right: &Type, in_order: bool) -> Type {
        let comparable = if in_order { &[Kind::Number, Kind::Text] } else { Kind::SCALAR };
        if !comparable.iter().any(|kind| left.may_be(&[*kind]) && right.may_be(&[*kind])) {
            self.fault(format!("{} cannot be compared with {}", left.describe(), right.describe()));
        } else if !in_order {
            for (field, other) in [(left, right), (right, left)] {
                let (Values::Listed(allowed), Values::Literal(named)) = (&field.values, &other.values) else {
                    continue;
                };
                for stranger in named.iter().filter(|value| !allowed.contains(value)) {
                    let (field, stranger) = (field.describe(), stranger.describe());
                    self.fault(format!("{field} is never {stranger}; it is one of {}", spell(allowed)));
                }
            }
        }
        Type::of(&[Kind::Boolean])
    }
}
