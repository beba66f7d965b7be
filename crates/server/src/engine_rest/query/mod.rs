//! Lists, counts and look-ups, written once for every resource.
//!
//! What has a column is filtered and sorted by the database. The rest is checked on the items as they are shown, a
//! page of rows at a time.

mod asked;
mod common;
mod narrowing;
mod operand;
mod search;
mod sieve;
mod sort;
mod variable_filters;

use std::collections::HashMap;
use std::sync::Arc;

use axum::Json;
use paraf_engine::catalog::Definition;
use paraf_engine::rows::InstanceRow;
use paraf_engine::{Condition, Engine, Error, Found, Id, Listed, Query};
use serde_json::{Value, json};

pub(super) use asked::Asked;

pub(super) use search::Search;
pub(super) use sieve::Sieve;
pub(super) use sort::Sort;
pub(super) use variable_filters::Holder;

use super::error::Answer;
use super::extract::{At, Signed};
use crate::request::Session;

pub(super) trait Resource: 'static {
    type Row: Listed + Clone + Sync;
    const NAME: &str;
    /// False where a row gives any number of items, as an instance does its executions.
    const ONE_PER_ROW: bool = true;
    /// Whether variable filters look at history, and bounds on times include the time itself.
    const HISTORIC: bool = false;

    /// What all of its rows have in common, where a table holds others too.
    fn base() -> Option<Condition<Self::Row>> {
        None
    }

    /// Leaves out rows that can have no item. It is asked once the first pages of rows have not been enough.
    fn sources(_: &Engine) -> impl Future<Output = Result<Option<Condition<Self::Row>>, Error>> + Send {
        async { Ok(None) }
    }

    /// The rows among which the item with this id is.
    fn holding(id: Id) -> Condition<Self::Row> {
        if Self::ONE_PER_ROW { Condition::id_is(id) } else { Condition::root_is(id.root) }
    }

    /// Offers each of its filters to the sieve, which takes the first that fits.
    fn filters(sieve: &mut Sieve<'_, Self::Row>);

    fn sorts() -> Vec<Sort<Self::Row>>;

    fn items(page: &Page<'_, Self::Row>) -> impl Future<Output = Result<Vec<Item>, Error>> + Send;

    /// How many items there are, for a resource that can tell without showing them.
    fn count(page: &Page<'_, Self::Row>) -> impl Future<Output = Result<usize, Error>> + Send {
        async { Ok(Self::items(page).await?.len()) }
    }
}

/// Rows that the caller may see.
pub(super) struct Page<'p, R> {
    pub session: &'p Session,
    pub asked: &'p Asked,
    pub rows: Vec<(R, Option<Arc<Definition>>)>,
}

pub(super) struct Item {
    /// The place of its row in the page.
    pub row: usize,
    pub shown: Value,
    /// Further fields to filter and sort by. One that is a list matches if any of its values does.
    pub facts: Value,
}

impl<R> Page<'_, R> {
    pub fn each(&self, show: impl Fn(&R, Option<&Definition>) -> Value) -> Vec<Item> {
        let shown = self.rows.iter().map(|(row, definition)| show(row, definition.as_deref()));
        shown.enumerate().map(|(row, shown)| Item { row, shown, facts: Value::Null }).collect()
    }
}

impl Page<'_, InstanceRow> {
    /// A query that finds these instances.
    pub fn instances(&self) -> Query<InstanceRow> {
        Query::of(Condition::ids_around(
            InstanceRow::n(),
            &self.rows.iter().map(|(row, _)| row.id()).collect::<Vec<_>>(),
        ))
    }

    /// An item for each thing that was found in them.
    pub fn inside<'f, T: 'f>(
        &self,
        found: impl IntoIterator<Item = &'f Found<T>>,
        show: impl Fn(&Found<T>) -> Value,
    ) -> Vec<Item> {
        let places: HashMap<_, _> = self.rows.iter().enumerate().map(|(place, (row, _))| (row.id(), place)).collect();
        found
            .into_iter()
            .filter_map(|found| {
                Some(Item { row: *places.get(&found.instance.id())?, shown: show(found), facts: Value::Null })
            })
            .collect()
    }
}

impl Item {
    fn field(&self, name: &str) -> &Value {
        self.facts.get(name).unwrap_or(&self.shown[name])
    }

    /// Activity instances and definitions have a name before their ids.
    pub fn id(&self, field: &str) -> Option<Id> {
        self.field(field).as_str()?.rsplit(':').next()?.parse().ok()
    }
}

pub(super) async fn list<R: Resource>(Signed(session): Signed, asked: Asked) -> Answer<Json<Vec<Value>>> {
    Ok(Json(Search::<R>::new(&session, &asked)?.list().await?))
}

pub(super) async fn count<R: Resource>(Signed(session): Signed, asked: Asked) -> Answer {
    Ok(Json(json!({ "count": Search::<R>::new(&session, &asked)?.count().await? })))
}

pub(super) async fn one<R: Resource>(Signed(session): Signed, At(id): At, asked: Asked) -> Answer {
    Ok(Json(find::<R>(&session, &asked, &id).await?.shown))
}

pub(super) async fn find<R: Resource>(session: &Session, asked: &Asked, id: &str) -> Result<Item, Error> {
    let missing = || Error::not_found(R::NAME, id);
    let wanted: Id = id.rsplit(':').next().unwrap_or(id).parse().map_err(|_| missing())?;
    let rows = session.engine.list(&session.caller, Query::of(R::holding(wanted)).and_some(R::base())).await?;
    let items = R::items(&Page { session, asked, rows }).await?;
    items.into_iter().find(|item| item.id("id") == Some(wanted)).ok_or_else(missing)
}
