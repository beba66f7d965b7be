//! Reads any number of rows in the order of their keys, holding one page at a time.

use std::collections::VecDeque;

use paraf_kernel::Error;
use paraf_store::{Query, Row, Store};

pub(crate) struct Scan<'s, R> {
    store: &'s Store,
    query: Query<R>,
    page_size: u64,
    page: VecDeque<R>,
    /// None once a page has come back short.
    rest: Option<Query<R>>,
}

impl<'s, R: Row + Clone> Scan<'s, R> {
    pub fn new(store: &'s Store, query: Query<R>, page_size: u64) -> Self {
        let query = query.then_by_key().take(page_size);
        Self { store, rest: Some(query.clone()), query, page_size, page: VecDeque::new() }
    }

    pub async fn peek(&mut self) -> Result<Option<&R>, Error> {
        if self.page.is_empty()
            && let Some(rest) = self.rest.take()
        {
            self.page = self.store.find(rest).await?.into();
            let last = self.page.back().filter(|_| self.page.len() as u64 == self.page_size);
            self.rest = last.map(|last| self.query.clone().after(last.clone()));
        }
        Ok(self.page.front())
    }

    pub async fn next_if(&mut self, wanted: impl FnOnce(&R) -> bool) -> Result<Option<R>, Error> {
        Ok(if self.peek().await?.is_some_and(wanted) { self.page.pop_front() } else { None })
    }
}
