//! Finds what would fail, or could never hold, for any document of a schema. What depends on the document passes.

use super::kind::{Descent, Kind, Layout, Parts, Type, Values, spell};
use super::table::Table;
use super::term::{Builtin, Fold, Term};
use super::{Datum, Function};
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

struct Checker<'a> {
    layout: &'a dyn Layout,
    faults: Vec<String>,
}

impl Checker<'_> {
    fn type_of(&mut self, term: &Term, frame: &mut Vec<Type>) -> Type {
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

    fn each(&mut self, terms: &[Term], frame: &mut Vec<Type>) -> Vec<Type> {
        terms.iter().map(|term| self.type_of(term, frame)).collect()
    }

    fn fault(&mut self, fault: String) {
        if self.faults.len() < MAX_FAULTS && !self.faults.contains(&fault) {
            self.faults.push(fault);
        }
    }

    fn expect(&mut self, given: &Type, kinds: &[Kind], user: &str) {
        if !given.may_be(kinds) {
            self.fault(format!("{user} needs {}, and gets {}", Kind::either(kinds), given.describe()));
        }
    }

    /// For an operator that takes and gives one kind.
    fn operands<'t>(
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

    fn item(&mut self, list: &Type) -> Type {
        match &list.parts {
            Parts::Items(items) => (**items).clone(),
            Parts::OfDocument(path) => self.within(path, Descent::Item),
            Parts::Unknown if list.kinds.contains(&Kind::Candidates) => Type::anything(),
            Parts::Unknown => Type::of(Kind::DATA),
        }
    }

    /// What is left of a value once lists are replaced by their items.
    fn flat(&mut self, given: Type) -> Type {
        if given.kinds == [Kind::List] { self.item(&given) } else { given }
    }

    /// The branches of a choice, the items of a list or the rows of a table, which must be of a kind.
    fn one_of(&mut self, types: Vec<Type>) -> Type {
        types.into_iter().fold(Type::nothing(), |so_far, next| {
            let (known, new) = (self.flat(so_far.clone()), self.flat(next.clone()));
            if !new.kinds.is_empty() && !known.may_be(&new.kinds) {
                self.fault(format!("{} and {} are mixed; give one kind of value", known.describe(), new.describe()));
            }
            so_far.or(next)
        })
    }

    fn compare(&mut self, left: &Type, right: &Type, in_order: bool) -> Type {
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

    fn host(&mut self, function: Function, given: Vec<Type>, written: &Name) -> Type {
        for (position, argument) in given.into_iter().enumerate() {
            let (argument, kinds): (_, &[_]) = match (function, position) {
                (Function::AmountIn | Function::Parameter, _) | (_, 1) => (argument, &[Kind::Text]),
                (Function::Group | Function::Role, _) => (self.flat(argument), &[Kind::Text]),
                // A document may give its unit as a number.
                (Function::Owner, _) => (self.flat(argument), &[Kind::Text, Kind::Number]),
                _ => (self.flat(argument), &[Kind::Text, Kind::Candidates]),
            };
            self.expect(&argument, kinds, &format!("`{written:.60}`"));
        }
        Type::of(match function {
            Function::AmountIn => &[Kind::Number],
            Function::Parameter => Kind::DATA,
            _ => &[Kind::Candidates],
        })
    }

    fn builtin(&mut self, builtin: Builtin, given: &[Type]) -> Type {
        let (name, subject, gives): (_, &[_], _) = match builtin {
            Builtin::Abs => ("abs", &[Kind::Number], Kind::Number),
            Builtin::Size => ("size", &[Kind::List, Kind::Text], Kind::Number),
            Builtin::Contains => ("contains", &[Kind::List, Kind::Text], Kind::Boolean),
            Builtin::StartsWith => ("startsWith", &[Kind::Text], Kind::Boolean),
            Builtin::EndsWith => ("endsWith", &[Kind::Text], Kind::Boolean),
        };
        self.expect(&given[0], subject, name);
        match given {
            [list, wanted] if subject.contains(&Kind::List) && list.may_be(&[Kind::List]) => {
                let item = self.item(list);
                self.compare(&item, wanted, false);
            }
            [_, part] => self.expect(part, &[Kind::Text], name),
            _ => {}
        }
        Type::of(&[gives])
    }

    fn fold(&mut self, fold: Fold, [list, body]: &[Term; 2], written: &Name, frame: &mut Vec<Type>) -> Type {
        let (list, user) = (self.type_of(list, frame), format!("`{written:.60}`"));
        self.expect(&list, &[Kind::List], &user);
        let item = if list.may_be(&[Kind::List]) { self.item(&list) } else { Type::anything() };
        frame.push(item.clone());
        let each = self.type_of(body, frame);
        frame.pop();
        let (takes, gives) = match fold {
            Fold::Map => return Type::list(self.flat(each)),
            Fold::Sum | Fold::Min | Fold::Max => (Kind::Number, Type::of(&[Kind::Number])),
            Fold::Any | Fold::All => (Kind::Boolean, Type::of(&[Kind::Boolean])),
            Fold::Count => (Kind::Boolean, Type::of(&[Kind::Number])),
            Fold::Filter => (Kind::Boolean, Type::list(item)),
        };
        self.expect(&each, &[takes], &format!("each item of {user}"));
        gives
    }

    fn table(&mut self, table: &Table, frame: &mut Vec<Type>) -> Type {
        let inputs = self.each(&table.inputs, frame);
        let mut inner = [&frame[..], &inputs].concat();
        let mut outputs = self.each(table.default.as_slice(), &mut inner);
        for row in &table.rows {
            let mut of_row = Checker { layout: self.layout, faults: Vec::new() };
            of_row.operands([&row.condition], Kind::Boolean, "a cell", &mut inner);
            outputs.push(of_row.type_of(&row.output, &mut inner));
            for fault in of_row.faults {
                self.fault(format!("in the row '{}' of {}, {fault}", row.id, table.name));
            }
        }
        let mut output = self.one_of(outputs).named(&table.name);
        if let Values::Literal(values) = output.values {
            let first = |&(at, value): &(usize, &Datum)| !values[..at].contains(value);
            output.values = Values::Listed(values.iter().enumerate().filter(first).map(|(_, v)| v.clone()).collect());
        }
        if table.gives_list() { Type::list(self.flat(output)) } else { output }
    }
}
