//! Keeps the items of wide parallel loops out of their root's record, so that a command pays only for those that
//! it touches.
//!
//! A shelf is one item with all that runs inside it. A command sees the record with the shelves that it has asked
//! for put back in, and when it ends they are taken out again. None of this is an event: the journal knows no shelves.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Phase, Runtime, WaitKind};
use crate::{Code, Decided, Error, Id, Need, Root, RootId, Tx, decode};

/// A loop is wide when its items have more tokens, waits and called instances than this.
const NARROW: usize = 96;

/// By the number of the item's own token.
pub type Shelves = BTreeMap<u32, Runtime>;

/// Which of a root's shelves are wanted.
#[derive(Clone, Debug, PartialEq)]
pub enum Sought {
    /// Those on which these tokens, waits or instances lie, if any do.
    Holding(BTreeSet<u32>),
    All,
}

/// The shelves that were put back into a root when it was read.
#[derive(Debug)]
pub struct Opened {
    pub sought: Sought,
    pub shelves: Shelves,
}

pub fn decode_shelves(stored: &[Vec<u8>]) -> Result<Shelves, Error> {
    let keyed = |shelf: Runtime| (shelf.tokens.keys().next().copied().unwrap_or_default(), shelf);
    stored.iter().map(|bytes| decode(bytes).map(keyed)).collect()
}

/// The number of each token, wait and instance, with that of the item on whose shelf it lies.
pub fn places(shelves: &Shelves) -> BTreeSet<(u32, u32)> {
    shelves.iter().flat_map(|(&item, shelf)| shelf.held.iter().map(move |&(.., n)| (n, item))).collect()
}

impl Runtime {
    /// Puts shelves back, and gives the loops that some of them need but that lie on other shelves themselves.
    pub fn put_back(&mut self, shelves: &Shelves) -> Vec<u32> {
        let mut missing = Vec::new();
        for (item, shelf) in shelves {
            let Some(body) = shelf.tokens.get(item).map(|token| token.scope) else { continue };
            match self.shelved.get_mut(&body) {
                Some(1) => drop(self.shelved.remove(&body)),
                Some(count) => *count -= 1,
                None => missing.push(body),
            }
            let Runtime { instances, tokens, variables, waits, shelved, held, authors: _, suspended: _ } =
                shelf.clone();
            self.instances.extend(instances);
            self.tokens.extend(tokens);
            self.variables.extend(variables);
            self.waits.extend(waits);
            self.shelved.extend(shelved);
            self.held.extend(held);
        }
        missing
    }

    /// Inner loops go first, so that an outer one is judged by what remains.
    fn shelve(&mut self) -> Shelves {
        let items = self.tokens.values().filter(|token| token.phase == Phase::Item);
        let mut shelves = Shelves::new();
        for body in items.map(|item| item.scope).collect::<BTreeSet<_>>().into_iter().rev() {
            let items = self.tokens_in(body).filter(|(_, token)| token.phase == Phase::Item);
            let movable: Vec<_> = items.map(|(n, _)| self.all_within(n)).filter(|all| !self.watches(all)).collect();
            if self.shelved.contains_key(&body) || movable.iter().map(Vec::len).sum::<usize>() > NARROW {
                for numbers in movable {
                    *self.shelved.entry(body).or_default() += 1;
                    shelves.insert(numbers[0], self.split_off(&numbers));
                }
            }
        }
        shelves
    }

    /// Beginning with the scope itself.
    fn all_within(&self, scope: u32) -> Vec<u32> {
        let (mut numbers, mut next) = (vec![scope], 0);
        while let Some(&holder) = numbers.get(next) {
            numbers.extend(self.held_in(holder));
            next += 1;
        }
        numbers
    }

    /// A condition must see every change to the variables around it, so its item has to stay at hand.
    fn watches(&self, numbers: &[u32]) -> bool {
        numbers.iter().any(|n| self.waits.get(n).is_some_and(|wait| wait.kind == WaitKind::Condition))
    }

    fn split_off(&mut self, numbers: &[u32]) -> Self {
        let mut shelf = Self::default();
        for &n in numbers {
            self.take_instance(n).into_iter().for_each(|instance| shelf.add_instance(n, instance));
            self.take_token(n).into_iter().for_each(|token| shelf.add_token(n, token));
            self.take_wait(n).into_iter().for_each(|wait| shelf.add_wait(n, wait));
            shelf.variables.extend(self.take_variables(n));
            shelf.shelved.extend(self.shelved.remove_entry(&n));
        }
        shelf
    }
}

impl Root {
    /// The record to store for a root as a command has left it, and the shelves to store beside that.
    pub(crate) fn shelve(self: &Arc<Self>) -> (Arc<Self>, Shelves) {
        if self.runtime.shelved.is_empty() && self.runtime.held.len() <= NARROW {
            return (self.clone(), Shelves::new());
        }
        let mut record = Self::clone(self);
        let shelves = record.runtime.shelve();
        (Arc::new(record), shelves)
    }
}

impl Tx<'_> {
    /// The root of a token, wait or instance, with the shelf that it may lie on.
    pub(crate) fn reach(&self, id: Id) -> Decided<Option<&Root>> {
        let root = self.find(id.root)?;
        if root.is_some() {
            self.open_shelves(&[id])?;
        }
        Ok(root)
    }

    /// The ids' roots must have been loaded.
    pub(crate) fn open_shelves(&self, ids: &[Id]) -> Decided<()> {
        let Some((root, sought)) = ids.iter().find_map(|&id| Some((id.root, self.sought_without(id)?))) else {
            return Ok(());
        };
        let more = ids.iter().filter(|&&id| id.root == root && self.sought_without(id).is_some()).map(|id| id.n);
        Err(Need::Shelves(root, Sought::Holding(sought.iter().copied().chain(more).collect())).into())
    }

    /// For a change that all rows of an instance's waits repeat.
    pub(crate) fn open_shelves_of(&self, instance: Id) -> Decided<()> {
        let runtime = &self.root(instance.root).runtime;
        let is_wide = runtime.shelved.keys().any(|&body| runtime.scopes(body).last() == Some(instance.n));
        if is_wide { self.open_all_shelves(instance.root) } else { Ok(()) }
    }

    pub(crate) fn open_all_shelves(&self, id: RootId) -> Decided<()> {
        let read = self.as_read(id);
        let wide = read.and_then(|read| read.root.as_ref()).is_some_and(|root| !root.runtime.shelved.is_empty());
        let asked = read.and_then(|read| read.opened.as_ref()).is_some_and(|opened| opened.sought == Sought::All);
        match (wide, asked) {
            (false, _) => Ok(()),
            (true, false) => Err(Need::Shelves(id, Sought::All).into()),
            (true, true) => Err(Code::Internal.because(format!("items of a loop in {id} are missing")).into()),
        }
    }

    /// What has been looked for on a root's shelves so far, if `id` may lie on one and was not among that.
    fn sought_without(&self, id: Id) -> Option<&BTreeSet<u32>> {
        const NOTHING: &BTreeSet<u32> = &BTreeSet::new();
        let read = self.as_read(id.root)?;
        let Root { runtime, next, .. } = read.root.as_deref().filter(|root| !root.runtime.shelved.is_empty())?;
        let (n, Runtime { tokens, waits, instances, .. }) = (&id.n, runtime);
        let at_hand = n >= next || tokens.contains_key(n) || waits.contains_key(n) || instances.contains_key(n);
        match read.opened.as_ref().map(|opened| &opened.sought) {
            None => Some(NOTHING),
            Some(Sought::Holding(sought)) => Some(sought),
            Some(Sought::All) => None,
        }
        .filter(|sought| !at_hand && !sought.contains(n))
    }
}
