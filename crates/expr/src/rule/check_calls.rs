//! Checks the arguments of functions and the rows of tables, and says what each gives.

use super::check::Checker;
use super::kind::{Kind, Type, Values};
use super::table::Table;
use super::term::{Builtin, Fold, Term};
use super::{Datum, Function};
use crate::Name;

impl Checker<'_> {
    pub fn host(&mut self, function: Function, given: Vec<Type>, written: &Name) -> Type {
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

    pub fn builtin(&mut self, builtin: Builtin, given: &[Type]) -> Type {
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

    pub fn fold(&mut self, fold: Fold, [list, body]: &[Term; 2], written: &Name, frame: &mut Vec<Type>) -> Type {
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

    pub fn table(&mut self, table: &Table, frame: &mut Vec<Type>) -> Type {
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
