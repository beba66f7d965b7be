//! Finds what a rule reads and calls, without evaluating it.

use std::collections::BTreeSet;
use std::slice::from_ref;

use super::table::Table;
use super::term::Term;
use super::{Climb, Datum, Function};
use crate::Name;

#[derive(Default)]
pub(super) struct Survey {
    pub paths: BTreeSet<Vec<Name>>,
    pub calls: BTreeSet<(Function, Option<Name>)>,
    pub reads_each: bool,
    pub climbs: BTreeSet<Climb>,
}

/// What is known of a term's value.
#[derive(Clone)]
enum Shape {
    /// A part of the document. It counts as read once something other than a field access uses it.
    Path(Vec<Name>),
    Text(Name),
    /// The requester, or one of the managers above them.
    InRequestersLine,
    Other,
}

impl Survey {
    pub fn of(term: &Term, parameters: usize) -> Self {
        let mut survey = Self::default();
        survey.read(from_ref(term), &mut vec![Shape::Other; parameters]);
        survey
    }

    /// Gives the shape of the last.
    fn read(&mut self, terms: &[Term], frame: &mut Vec<Shape>) -> Option<Shape> {
        terms.iter().fold(None, |_, term| {
            let shape = self.shape(term, frame);
            Some(self.settle(shape))
        })
    }

    fn settle(&mut self, shape: Shape) -> Shape {
        let Shape::Path(path) = shape else { return shape };
        self.paths.insert(path);
        Shape::Other
    }

    fn shape(&mut self, term: &Term, frame: &mut Vec<Shape>) -> Shape {
        match term {
            Term::Constant(Datum::Text(text)) => return Shape::Text(text.clone()),
            Term::Document => return Shape::Path(Vec::new()),
            Term::Each => self.reads_each = true,
            Term::Parameter(slot) => return frame[*slot].clone(),
            Term::Member(terms, _) => return self.member(terms, frame),
            Term::Named(body, arguments) => {
                let mut inner = arguments.iter().map(|argument| self.shape(argument, frame)).collect();
                return self.shape(body, &mut inner);
            }
            Term::Requester => return Shape::InRequestersLine,
            Term::Constant(_) => {}
            Term::Unary(_, term) | Term::IsNull(term) => drop(self.read(from_ref(term), frame)),
            Term::Binary(_, terms) => drop(self.read(&**terms, frame)),
            Term::Choice(terms) => drop(self.read(&**terms, frame)),
            Term::Builtin(_, terms) | Term::List(terms) => drop(self.read(terms, frame)),
            Term::Host(function, arguments, _) => return self.call(*function, arguments, frame),
            Term::Fold(_, terms, _) => {
                self.read(&terms[..1], frame);
                frame.push(Shape::Other);
                self.read(&terms[1..], frame);
                frame.pop();
            }
            Term::Table(table) => self.table(table, frame),
        }
        Shape::Other
    }

    fn call(&mut self, function: Function, arguments: &[Term], frame: &mut Vec<Shape>) -> Shape {
        let shapes: Vec<_> = arguments.iter().filter_map(|argument| self.read(from_ref(argument), frame)).collect();
        let last = if let Some(Shape::Text(text)) = shapes.last() { Some(text.clone()) } else { None };
        self.calls.insert((function, last));
        if !matches!(function, Function::Manager | Function::AuthorizedManager) {
            return Shape::Other;
        }
        let from_requester = matches!(shapes.first(), Some(Shape::InRequestersLine));
        self.climbs.insert(Climb { from_requester, weighs_authority: function == Function::AuthorizedManager });
        if from_requester { Shape::InRequestersLine } else { Shape::Other }
    }

    fn member(&mut self, [base, key]: &[Term; 2], frame: &mut Vec<Shape>) -> Shape {
        match (self.shape(base, frame), self.shape(key, frame)) {
            (Shape::Path(mut path), Shape::Text(key)) => {
                path.push(key);
                Shape::Path(path)
            }
            (base, key) => {
                self.settle(base);
                self.settle(key);
                Shape::Other
            }
        }
    }

    fn table(&mut self, table: &Table, frame: &mut Vec<Shape>) {
        self.read(&table.inputs, frame);
        let mut inner = [frame.clone(), vec![Shape::Other; table.inputs.len()]].concat();
        for term in table.rows.iter().flat_map(|row| [&row.condition, &row.output]).chain(&table.default) {
            self.read(from_ref(term), &mut inner);
        }
    }
}
