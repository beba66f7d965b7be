//! How many people a candidate rule can give at most, whatever the document and the directory.

use super::check::check;
use super::term::{Fold, Term};
use super::{Datum, Function, Kind, Layout};

/// The most ids or users in a term's value. None where there is no telling, as for a group or a document's list.
pub(super) fn most(term: &Term, frame: &[Option<usize>], layout: &dyn Layout) -> Option<usize> {
    let of = |term| most(term, frame, layout);
    match term {
        Term::Constant(Datum::Text(_) | Datum::Number(_)) | Term::Requester | Term::Each => Some(1),
        Term::Parameter(slot) => *frame.get(*slot)?,
        Term::Member(..) if is_field(term) => {
            check(term, 0, layout).kinds.iter().all(|kind| Kind::SCALAR.contains(kind)).then_some(1)
        }
        Term::Choice(terms) => Some(of(&terms[1])?.max(of(&terms[2])?)),
        Term::List(terms) => terms.iter().try_fold(0, |sum, term| of(term)?.checked_add(sum)),
        Term::Host(Function::Group | Function::Role, ..) => None,
        Term::Host(Function::AmountIn | Function::Parameter, ..) => Some(1),
        Term::Host(_, arguments, _) => of(arguments.first()?),
        Term::Fold(Fold::Filter, terms, _) => of(&terms[0]),
        Term::Fold(Fold::Map, terms, _) => {
            of(&terms[0])?.checked_mul(most(&terms[1], &[frame, &[Some(1)]].concat(), layout)?)
        }
        Term::Named(body, arguments) => most(body, &arguments.iter().map(of).collect::<Vec<_>>(), layout),
        _ => None,
    }
}

fn is_field(term: &Term) -> bool {
    match term {
        Term::Member(terms, _) => matches!(terms[1], Term::Constant(_)) && is_field(&terms[0]),
        other => matches!(other, Term::Document),
    }
}
