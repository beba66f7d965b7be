//! The moves that a command has yet to make. It is a stack, because Camunda runs each branch to its wait state before
//! it starts the next.

use std::collections::BTreeMap;

use super::run::Move;
use crate::Id;

/// This many are searched one by one, which is all that most commands have.
const FEW: usize = 16;

#[derive(Default)]
pub(super) struct Agenda<'a> {
    moves: Vec<Move<'a>>,
    /// How many of the moves beyond the first few are in each scope.
    counts: BTreeMap<Id, usize>,
    items: u32,
}

impl<'a> Agenda<'a> {
    pub fn push(&mut self, next: Move<'a>) {
        if self.moves.len() >= FEW {
            *self.counts.entry(next.at().id).or_default() += 1;
        }
        self.items += items_of(next);
        self.moves.push(next);
    }

    pub fn pop(&mut self) -> Option<Move<'a>> {
        let next = self.moves.pop()?;
        if self.moves.len() >= FEW {
            self.counts.entry(next.at().id).and_modify(|count| *count -= 1);
        }
        self.items -= items_of(next);
        Some(next)
    }

    pub fn peek(&self) -> Option<&Move<'a>> {
        self.moves.last()
    }

    pub fn has_moves_in(&self, scope: Id) -> bool {
        self.moves.iter().take(FEW).any(|pending| pending.at().id == scope)
            || self.counts.get(&scope).is_some_and(|&count| count > 0)
    }

    /// The next first.
    pub fn moves_in(&self, scope: Id) -> impl Iterator<Item = &Move<'a>> {
        let all = if self.has_moves_in(scope) { &self.moves[..] } else { &[] };
        all.iter().rev().filter(move |pending| pending.at().id == scope)
    }

    pub fn drop_moves_in(&mut self, scope: Id) {
        let mut others = Vec::new();
        while self.has_moves_in(scope) {
            others.extend(self.pop().filter(|pending| pending.at().id != scope));
        }
        self.extend(others.into_iter().rev());
    }

    /// The items of parallel loops that have been placed and have yet to begin.
    pub fn waiting_items(&self) -> u32 {
        self.items
    }
}

impl<'a> Extend<Move<'a>> for Agenda<'a> {
    fn extend<I: IntoIterator<Item = Move<'a>>>(&mut self, moves: I) {
        moves.into_iter().for_each(|next| self.push(next));
    }
}

fn items_of(pending: Move<'_>) -> u32 {
    if let Move::Items(_, next, last) = pending { last - next + 1 } else { 0 }
}
