//! Finds what a rule reads, calls and gives, without evaluating it.

use std::collections::BTreeSet;

use super::term::{Builtin, Fold, Term};
use super::{Datum, Function, Yield};
use crate::Name;
use crate::syntax::{Binary, Unary};

#[derive(Default)]
pub(super) struct Survey {
    pub paths: BTreeSet<Vec<Name>>,
    pub calls: BTreeSet<(Function, Option<Name>)>,
    pub yields: Option<Yield>,
    pub reads_each: bool,
}

/// What is known of a term's value.
#[derive(Clone)]
enum Shape {
    /// A part of the document. It counts as read once something other than a field access uses it.
    Path(Vec<Name>),
    Text(Name),
    Yields(Option<Yield>),
}

impl Survey {
    pub fn of(term: &Term) -> Self {
        let mut survey = Self::default();
        survey.yields = survey.read(term, &mut Vec::new());
        survey
    }

    fn read(&mut self, term: &Term, frame: &mut Vec<Shape>) -> Option<Yield> {
        let shape = self.shape(term, frame);
        self.settle(shape)
    }

    fn settle(&mut self, shape: Shape) -> Option<Yield> {
        match shape {
            Shape::Path(path) => {
                self.paths.insert(path);
                None
            }
            Shape::Text(_) => Some(Yield::Other),
            Shape::Yields(yields) => yields,
        }
    }

    fn read_each(&mut self, terms: &[Term], frame: &mut Vec<Shape>) -> Vec<Option<Yield>> {
        terms.iter().map(|term| self.read(term, frame)).collect()
    }

    /// Reads the operands of something whose kind of result does not depend on them.
    fn gives(&mut self, yields: Yield, operands: &[Term], frame: &mut Vec<Shape>) -> Option<Yield> {
        self.read_each(operands, frame);
        Some(yields)
    }

    fn shape(&mut self, term: &Term, frame: &mut Vec<Shape>) -> Shape {
        use std::slice::from_ref;
        Shape::Yields(match term {
            Term::Constant(Datum::Text(text)) => return Shape::Text(text.clone()),
            Term::Constant(Datum::Boolean(_)) => Some(Yield::Boolean),
            Term::Constant(_) => Some(Yield::Other),
            Term::Document => return Shape::Path(Vec::new()),
            Term::Requester => None,
            Term::Each => {
                self.reads_each = true;
                None
            }
            Term::Parameter(slot) => return frame[*slot].clone(),
            Term::Member(terms, _) => return self.member(terms, frame),
            Term::Named(body, arguments) => {
                let mut inner = arguments.iter().map(|argument| self.shape(argument, frame)).collect();
                return self.shape(body, &mut inner);
            }
            Term::Unary(Unary::Negate, term) => self.gives(Yield::Other, from_ref(term), frame),
            Term::Unary(_, term) | Term::IsNull(term) => self.gives(Yield::Boolean, from_ref(term), frame),
            Term::Binary(Binary::Arithmetic(_), terms) => self.gives(Yield::Other, &**terms, frame),
            Term::Binary(_, terms) => self.gives(Yield::Boolean, &**terms, frame),
            Term::Builtin(Builtin::Abs | Builtin::Size, terms) => self.gives(Yield::Other, terms, frame),
            Term::Builtin(_, terms) => self.gives(Yield::Boolean, terms, frame),
            Term::Choice(terms) => match self.read_each(&**terms, frame)[1..] {
                [Some(then), Some(otherwise)] if then != otherwise => Some(Yield::Other),
                [then, otherwise] if then == otherwise => then,
                _ => None,
            },
            Term::List(terms) => list_of(&self.read_each(terms, frame)),
            Term::Host(function, argument) => Some(self.call(*function, argument, frame)),
            Term::Fold(fold, terms, _) => self.fold(*fold, terms, frame),
        })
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
                Shape::Yields(None)
            }
        }
    }

    fn call(&mut self, function: Function, argument: &Term, frame: &mut Vec<Shape>) -> Yield {
        let argument = self.shape(argument, frame);
        self.calls.insert((function, if let Shape::Text(text) = &argument { Some(text.clone()) } else { None }));
        self.settle(argument);
        if function == Function::AmountIn { Yield::Other } else { Yield::Candidates }
    }

    fn fold(&mut self, fold: Fold, [list, body]: &[Term; 2], frame: &mut Vec<Shape>) -> Option<Yield> {
        let list = self.read(list, frame);
        frame.push(Shape::Yields(None));
        let body = self.read(body, frame);
        frame.pop();
        match fold {
            Fold::Any | Fold::All => Some(Yield::Boolean),
            Fold::Sum | Fold::Min | Fold::Max | Fold::Count => Some(Yield::Other),
            Fold::Filter => list,
            Fold::Map => list_of(&[body]),
        }
    }
}

fn list_of(items: &[Option<Yield>]) -> Option<Yield> {
    if items.iter().flatten().any(|item| *item != Yield::Candidates) {
        Some(Yield::Other)
    } else {
        items.iter().all(Option::is_some).then_some(Yield::Candidates)
    }
}
