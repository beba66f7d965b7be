//! A hash tree over the heads of all audit chains: a B+ tree by root, whose pages are stored under their digests.
//!
//! One signed digest thus says where every chain ends, and also which chains were never sealed. So nobody who writes
//! to the database can pass a rewritten chain off as a new one. Only the pages above a changed head are rewritten.

use std::collections::{BTreeMap, HashMap};

use paraf_kernel::chain::{Digest, Head};
use paraf_kernel::{Error, RootId, decode, encode};
use paraf_store::rows::SealPageRow;
use paraf_store::{Query, Store};
use serde::{Deserialize, Serialize};

const WIDTH: usize = 64;

#[derive(Serialize, Deserialize)]
enum Page {
    Leaf(Vec<(RootId, Head)>),
    /// Each page below, with its first root.
    Branch(Vec<(RootId, Digest)>),
}

/// The pages that lead to some roots. One that was altered or removed is not among them.
#[derive(Default)]
pub(crate) struct Tree {
    pub top: Option<Digest>,
    pages: HashMap<Digest, Page>,
}

/// Where a root is, or would be.
pub(crate) struct Leaf<'t> {
    /// None where the way there is damaged.
    pub heads: Option<&'t [(RootId, Head)]>,
    /// The first root of the next leaf.
    pub end: Option<RootId>,
}

#[derive(Default)]
pub(super) struct Rewritten {
    pub top: Option<Digest>,
    pub new_pages: Vec<SealPageRow>,
    pub old_pages: Vec<Digest>,
}

pub(crate) fn head_digest(root: RootId, head: Head) -> Digest {
    Digest::of_fields(&[b"head", &root.0.to_be_bytes(), &head.length.to_be_bytes(), &head.hash.0])
}

pub(crate) fn page_digest(items: &[Digest]) -> Digest {
    Digest::of_fields(&[b"page", &items.iter().flat_map(|item| item.0).collect::<Vec<_>>()])
}

impl Page {
    /// All that a proof shows of a page: digests, which say nothing of other chains.
    fn items(&self) -> Vec<Digest> {
        match self {
            Self::Leaf(heads) => heads.iter().map(|&(root, head)| head_digest(root, head)).collect(),
            Self::Branch(below) => {
                let roots: Vec<u8> = below.iter().flat_map(|(root, _)| root.0.to_be_bytes()).collect();
                let roots = Digest::of_fields(&[b"roots", &roots]);
                [roots].into_iter().chain(below.iter().map(|&(_, page)| page)).collect()
            }
        }
    }
}

/// The first page also takes the roots that come before its own.
fn place(below: &[(RootId, Digest)], root: RootId) -> usize {
    below.partition_point(|&(first, _)| first <= root).saturating_sub(1)
}

impl Tree {
    pub fn under(top: Option<Digest>) -> Self {
        Self { top, pages: HashMap::new() }
    }

    /// Reads the pages that lead to these roots, a level at a time, and lets go of all others.
    pub async fn load(&mut self, store: &Store, roots: impl IntoIterator<Item = RootId>) -> Result<(), Error> {
        let mut known = std::mem::take(&mut self.pages);
        let mut level: Vec<_> = roots.into_iter().filter_map(|root| Some((root, self.top?))).collect();
        while !level.is_empty() {
            let mut missing: Vec<_> = level.iter().map(|&(_, page)| page).collect();
            missing.dedup();
            self.pages.extend(missing.iter().filter_map(|page| known.remove_entry(page)));
            missing.retain(|page| !self.pages.contains_key(page));
            if !missing.is_empty() {
                let rows = store.select(Query::of(SealPageRow::digest().among(missing))).await?;
                let pages = rows.iter().filter_map(|row| decode::<Page>(&row.content).ok());
                self.pages.extend(pages.map(|page| (page_digest(&page.items()), page)));
            }
            level.retain_mut(|(root, page)| match self.pages.get(page) {
                Some(Page::Branch(below)) => {
                    *page = below[place(below, *root)].1;
                    true
                }
                _ => false,
            });
        }
        Ok(())
    }

    pub fn leaf(&self, root: RootId) -> Leaf<'_> {
        let Some(mut page) = self.top else { return Leaf { heads: Some(&[]), end: None } };
        let mut end = None;
        loop {
            match self.pages.get(&page) {
                None => return Leaf { heads: None, end },
                Some(Page::Leaf(heads)) => return Leaf { heads: Some(heads), end },
                Some(Page::Branch(below)) => {
                    let place = place(below, root);
                    (page, end) = (below[place].1, below.get(place + 1).map(|&(first, _)| first).or(end));
                }
            }
        }
    }

    /// Of length 0 for a chain that was never sealed. None where the way there is damaged.
    pub fn head(&self, root: RootId) -> Option<Head> {
        Some(self.leaf(root).heads?.iter().find(|(of, _)| *of == root).map(|&(_, head)| head).unwrap_or_default())
    }

    /// The items of the loaded pages, which prove the heads that they lead to.
    pub fn proof(&self) -> Vec<Vec<Digest>> {
        let mut pages: Vec<_> = self.pages.values().map(Page::items).collect();
        pages.sort_by_key(|items| items.first().map(|item| item.0));
        pages
    }

    /// Each of `heads` must differ from a [`Self::head`] that was found.
    pub(super) fn with(&self, heads: &BTreeMap<RootId, Head>) -> Rewritten {
        let mut rewritten = Rewritten { top: self.top, ..Rewritten::default() };
        let heads: Vec<_> = heads.iter().map(|(&root, &head)| (root, head)).collect();
        if !heads.is_empty() {
            let mut level = match self.top {
                Some(top) => self.rewrite(top, &heads, &mut rewritten),
                None => rewritten.add(&heads, Page::Leaf),
            };
            while level.len() > 1 {
                level = rewritten.add(&level, Page::Branch);
            }
            rewritten.top = Some(level[0].1);
        }
        rewritten
    }

    /// Gives the pages that take this one's place.
    fn rewrite(&self, page: Digest, heads: &[(RootId, Head)], rewritten: &mut Rewritten) -> Vec<(RootId, Digest)> {
        let replacements = match &self.pages[&page] {
            Page::Leaf(earlier) => {
                let merged: BTreeMap<_, _> = earlier.iter().chain(heads).copied().collect();
                rewritten.add(&Vec::from_iter(merged), Page::Leaf)
            }
            Page::Branch(below) => {
                let (mut pages, mut rest) = (Vec::new(), heads);
                for (index, &entry) in below.iter().enumerate() {
                    let own;
                    (own, rest) = rest.split_at(rest.partition_point(|&(root, _)| place(below, root) == index));
                    pages.extend(if own.is_empty() { vec![entry] } else { self.rewrite(entry.1, own, rewritten) });
                }
                rewritten.add(&pages, Page::Branch)
            }
        };
        // Half of a page that was split can be just what the whole was.
        match rewritten.new_pages.iter().rposition(|new| new.digest == page) {
            Some(same) => drop(rewritten.new_pages.swap_remove(same)),
            None => rewritten.old_pages.push(page),
        }
        replacements
    }
}

impl Rewritten {
    /// Spreads the entries evenly over as few pages as hold them.
    fn add<T: Copy>(&mut self, entries: &[(RootId, T)], page: fn(Vec<(RootId, T)>) -> Page) -> Vec<(RootId, Digest)> {
        let chunks = entries.chunks(entries.len().div_ceil(entries.len().div_ceil(WIDTH)));
        let store = |chunk: &[(RootId, T)]| {
            let page = page(chunk.to_vec());
            let digest = page_digest(&page.items());
            self.new_pages.push(SealPageRow { digest, content: encode(&page) });
            (chunk[0].0, digest)
        };
        chunks.map(store).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_head_is_found_and_a_change_rewrites_one_page_of_each_level() {
        let (mut tree, mut expected) = (Tree::default(), BTreeMap::new());
        let mut set = |tree: &mut Tree, roots: &mut dyn Iterator<Item = i64>, length| {
            let heads: BTreeMap<_, _> = roots.map(|root| (RootId(root), Head { length, ..Head::default() })).collect();
            let Rewritten { top, new_pages, old_pages } = tree.with(&heads);
            assert!(old_pages.iter().all(|page| tree.pages.remove(page).is_some()));
            for page in &new_pages {
                assert!(tree.pages.insert(page.digest, decode(&page.content).unwrap()).is_none());
            }
            tree.top = top;
            expected.extend(heads);
            assert!(expected.iter().all(|(&root, &head)| tree.head(root) == Some(head)));
            new_pages.len()
        };
        set(&mut tree, &mut (10_000..10_064), 1);
        set(&mut tree, &mut (10_064..10_128), 1);
        set(&mut tree, &mut (0..20_000).step_by(3), 2);
        set(&mut tree, &mut (-50..30_000).step_by(7), 3);
        assert_eq!(set(&mut tree, &mut (9_000..9_001), 4), 3);
        assert_eq!(tree.head(RootId(1)), Some(Head::default()));
    }
}
