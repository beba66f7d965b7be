//! The orders that a resource offers.

use paraf_engine::rows::InstanceRow;
use paraf_engine::store::{Column, Field, Order, Row};
use paraf_engine::{RootId, Time};
use serde_json::{Value, json};

use crate::engine_rest::wire;

/// A value of `sortBy`.
pub(in crate::engine_rest) struct Sort<R> {
    pub(super) name: &'static str,
    pub(super) field: &'static str,
    /// Ascending and descending.
    pub(super) orders: Option<[Order<R>; 2]>,
    pub(super) fronts: [Option<Front<R>>; 2],
}

/// An order of rows which an index gives, and in which the first items are in the first rows.
pub(super) struct Front<R> {
    pub order: Order<R>,
    /// No item of this row or of a later one sorts before that value.
    pub bound: Bound<R>,
}

type Bound<R> = Box<dyn Fn(&R) -> Value + Send + Sync>;

impl<R: Row + Clone> Sort<R> {
    pub fn field(name: &'static str, field: &'static str) -> Self {
        Self { name, field, orders: None, fronts: [None, None] }
    }

    /// The column sorts as the field does.
    pub fn column<T: Field>(name: &'static str, field: &'static str, column: Column<R, T>) -> Self {
        Self { orders: Some([column.ascending(), column.descending()]), ..Self::field(name, field) }
    }

    /// For those that are named as their fields.
    pub fn fields(names: &[&'static str]) -> impl Iterator<Item = Self> {
        names.iter().map(|name| Self::field(name, name))
    }

    /// For a column of times that an index gives in order.
    pub fn time(name: &'static str, field: &'static str, column: Column<R, Time>, of: fn(&R) -> Option<Time>) -> Self {
        Self::time_in([column.ascending(), column.descending()], name, field, of)
    }

    /// The same in these two orders, ascending and descending.
    pub fn time_in(orders: [Order<R>; 2], name: &'static str, field: &'static str, of: fn(&R) -> Option<Time>) -> Self {
        let front = |order| Some(Front { order, bound: Box::new(move |row| json!(of(row).map(wire::date))) });
        Self { name, field, fronts: orders.clone().map(front), orders: Some(orders) }
    }

    /// For the id of the row itself.
    pub fn key(name: &'static str, root: Column<R, RootId>) -> Self {
        Self { fronts: Self::in_root(name, "id", root).fronts, ..Self::column(name, "id", root) }
    }

    /// For the id of something in the row's root.
    pub fn in_root(name: &'static str, field: &'static str, root: Column<R, RootId>) -> Self {
        let front = |(order, n)| {
            let bound = move |row: &R| json!(row.key().into_iter().next().and_then(RootId::read).map(|it| it.with(n)));
            Some(Front { order, bound: Box::new(bound) })
        };
        Self { fronts: [(root.ascending(), 0), (root.descending(), u32::MAX)].map(front), ..Self::field(name, field) }
    }
}

impl Sort<InstanceRow> {
    pub fn by_instance() -> Self {
        Self::in_root("processInstanceId", "processInstanceId", InstanceRow::root())
    }

    /// For times within the life of an instance, which are named as their fields.
    pub fn moments(names: &[&'static str]) -> impl Iterator<Item = Self> {
        names.iter().map(|name| {
            let [front, _] = Self::time(name, name, InstanceRow::started_at(), |row| Some(row.started_at)).fronts;
            Self { fronts: [front, None], ..Self::field(name, name) }
        })
    }
}
