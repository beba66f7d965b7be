//! Typed queries in the SQL that both databases share. Values only ever travel as parameters.

mod condition;
mod sql;

use std::marker::PhantomData;

use paraf_expr::Name;

pub(crate) use sql::{Parameter, Sql};

use crate::cell::{Cell, Field};
use crate::table::Row;

pub struct Column<R, T> {
    name: &'static str,
    of: PhantomData<fn() -> (R, T)>,
}

pub struct Condition<R> {
    sql: Sql,
    is_narrow: bool,
    on: PhantomData<fn() -> R>,
}

pub struct Order<R> {
    text: String,
    on: PhantomData<fn() -> R>,
}

pub struct Query<R> {
    conditions: Sql,
    pub(crate) is_narrow: bool,
    order: Vec<String>,
    offset: u64,
    limit: Option<u64>,
    on: PhantomData<fn() -> R>,
}

impl<R: Row, T: Field> Column<R, T> {
    pub(crate) fn named(name: &'static str) -> Self {
        Self { name, of: PhantomData }
    }

    pub fn is(self, value: impl Into<T>) -> Condition<R> {
        self.compare("=", value.into())
    }

    pub fn above(self, value: impl Into<T>) -> Condition<R> {
        self.compare(">", value.into())
    }

    pub fn at_least(self, value: impl Into<T>) -> Condition<R> {
        self.compare(">=", value.into())
    }

    pub fn below(self, value: impl Into<T>) -> Condition<R> {
        self.compare("<", value.into())
    }

    pub fn at_most(self, value: impl Into<T>) -> Condition<R> {
        self.compare("<=", value.into())
    }

    pub fn is_null(self) -> Condition<R> {
        Condition::of(Sql::new([self.name, " IS NULL"].concat(), []))
    }

    pub fn is_set(self) -> Condition<R> {
        Condition::of(Sql::new([self.name, " IS NOT NULL"].concat(), []))
    }

    pub fn among(self, values: impl IntoIterator<Item = T>) -> Condition<R> {
        Condition::of(Sql::new(self.name, []).then_among(values))
    }

    /// The value is that of `column` in some row of another table that meets `condition`.
    pub fn found_in<Other: Row>(self, column: Column<Other, T>, condition: Condition<Other>) -> Condition<R> {
        Condition::subquery(self.name, column.name, condition)
    }

    /// Nulls come last in both directions.
    pub fn ascending(self) -> Order<R> {
        Order { text: [self.name, " ASC NULLS LAST"].concat(), on: PhantomData }
    }

    pub fn descending(self) -> Order<R> {
        Order { text: [self.name, " DESC NULLS LAST"].concat(), on: PhantomData }
    }

    fn compare(self, operator: &str, value: T) -> Condition<R> {
        Condition::of(Sql::new([self.name, " ", operator, " ?"].concat(), [value.cell()]))
    }
}

impl<R: Row> Column<R, Name> {
    /// `%` and `_` are wildcards, a backslash escapes, and letter case counts.
    pub fn like(self, pattern: &str) -> Condition<R> {
        let dangles = pattern.chars().rev().take_while(|&it| it == '\\').count() % 2 == 1;
        let pattern = [pattern, if dangles { "\\" } else { "" }].concat();
        Condition::of(Sql::new([self.name, " LIKE ? ESCAPE '\\'"].concat(), [Cell::Text(pattern.into())]))
    }

    /// With `replace`, because both databases have it and it has no wildcards.
    pub fn contains(self, part: &str) -> Condition<R> {
        let text = format!("replace({0}, ?, '') <> {0}", self.name);
        if part.is_empty() { self.is_set() } else { Condition::of(Sql::new(text, [Cell::Text(part.into())])) }
    }
}

impl<R: Row> Order<R> {
    /// For an order that an index must give, which a rule for nulls would hide from the planner.
    pub fn literal(text: &'static str) -> Self {
        Self { text: text.to_owned(), on: PhantomData }
    }
}

impl<R: Row> Query<R> {
    pub fn all() -> Self {
        Self {
            conditions: Sql::default(),
            is_narrow: false,
            order: Vec::new(),
            offset: 0,
            limit: None,
            on: PhantomData,
        }
    }

    pub fn of(condition: Condition<R>) -> Self {
        Self::all().and(condition)
    }

    pub fn and(mut self, condition: Condition<R>) -> Self {
        let keyword = if self.conditions.text.is_empty() { " WHERE " } else { " AND " };
        self.is_narrow |= condition.is_narrow;
        self.conditions = self.conditions.then_text(keyword).then(condition.sql);
        self
    }

    pub fn and_some(self, conditions: impl IntoIterator<Item = Condition<R>>) -> Self {
        conditions.into_iter().fold(self, Self::and)
    }

    pub fn order_by(mut self, order: Order<R>) -> Self {
        self.order.push(order.text);
        self
    }

    /// Breaks all ties, so that pages neither overlap nor leave gaps. For ids this is the order of creation.
    pub fn then_by_key(self) -> Self {
        self.by_key("")
    }

    pub fn then_by_key_descending(self) -> Self {
        self.by_key(" DESC")
    }

    /// The rows whose keys come after this one's.
    pub fn after(self, row: R) -> Self {
        let key = R::TABLE.columns[..R::TABLE.key_length].iter().map(|(column, _)| *column).collect::<Vec<_>>();
        let text = format!("({}) > ({})", key.join(", "), vec!["?"; key.len()].join(", "));
        self.and(Condition::of(Sql::new(text, row.cells().into_iter().take(key.len()))))
    }

    /// The rows whose keys begin as that of one of these does.
    pub fn near(self, rows: &[R]) -> Self
    where
        R: Clone,
    {
        let (column, kind) = R::TABLE.columns[0];
        let firsts =
            Parameter::List(kind, rows.iter().filter_map(|row| row.clone().cells().into_iter().next()).collect());
        self.and(Condition::of(Sql { text: format!("{}.{column} ?", R::TABLE.name), parameters: vec![firsts] }))
    }

    pub fn skip(self, offset: u64) -> Self {
        Self { offset, ..self }
    }

    pub fn take(self, limit: u64) -> Self {
        Self { limit: Some(limit), ..self }
    }

    pub fn limit(&self) -> Option<u64> {
        self.limit
    }

    fn by_key(mut self, direction: &str) -> Self {
        let key = &R::TABLE.columns[..R::TABLE.key_length];
        self.order.extend(key.iter().map(|(column, _)| [R::TABLE.name, ".", column, direction].concat()));
        self
    }

    pub(crate) fn select(self, columns: &str) -> Sql {
        let mut sql = Sql::new(["SELECT ", columns, " FROM ", R::TABLE.name].concat(), []).then(self.conditions);
        if !self.order.is_empty() {
            sql = sql.then_text(" ORDER BY ").then_text(&self.order.join(", "));
        }
        if self.limit.is_some() || self.offset > 0 {
            sql = sql.then(Sql::new(" LIMIT ? OFFSET ?", [self.limit.unwrap_or(u64::MAX).cell(), self.offset.cell()]));
        }
        sql
    }

    pub(crate) fn grouped(self, by: &str, aggregates: &str) -> Sql {
        let columns = if aggregates.is_empty() { by.to_owned() } else { format!("{by}, {aggregates}") };
        Self { order: Vec::new(), offset: 0, limit: None, ..self }
            .select(&columns)
            .then_text(" GROUP BY ")
            .then_text(by)
    }

    pub(crate) fn count(self) -> Sql {
        Self { order: Vec::new(), offset: 0, limit: None, ..self }.select("count(*)")
    }

    pub(crate) fn conditions(self) -> Sql {
        self.conditions
    }
}

impl<R, T> Clone for Column<R, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R, T> Copy for Column<R, T> {}

impl<R> Clone for Condition<R> {
    fn clone(&self) -> Self {
        Self { sql: self.sql.clone(), ..*self }
    }
}

impl<R> Clone for Query<R> {
    fn clone(&self) -> Self {
        Self { conditions: self.conditions.clone(), order: self.order.clone(), ..*self }
    }
}
