//! Typed queries in the SQL that both databases share. Values only ever travel as parameters.

mod bands;
mod condition;
mod find;
mod leads;
mod sql;
mod times;

use std::marker::PhantomData;

use paraf_expr::Name;

pub(crate) use sql::{Parameter, Sql};

use crate::cell::{Cell, Field};
use crate::table::Row;
use leads::Hints;

pub struct Column<R, T> {
    name: &'static str,
    of: PhantomData<fn() -> (R, T)>,
}

pub struct Condition<R> {
    sql: Sql,
    hints: Hints,
    on: PhantomData<fn() -> R>,
}

pub struct Order<R> {
    sorting: Sorting,
    on: PhantomData<fn() -> R>,
}

#[derive(Clone)]
struct Sorting {
    text: String,
    /// Empty for a literal order.
    column: &'static str,
    descends: bool,
}

pub struct Query<R> {
    conditions: Vec<Condition<R>>,
    order: Vec<Sorting>,
    offset: u64,
    limit: Option<u64>,
    on: PhantomData<fn() -> R>,
}

impl<R: Row, T: Field> Column<R, T> {
    pub(crate) fn named(name: &'static str) -> Self {
        Self { name, of: PhantomData }
    }

    pub fn is(self, value: impl Into<T>) -> Condition<R> {
        let cell = value.into().cell();
        let hints = Hints::of_values(self.name, std::slice::from_ref(&cell));
        Condition::of(Sql::new([self.name, " = ?"].concat(), [cell])).with(hints)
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
        Condition::of(Sql::new([self.name, " IS NULL"].concat(), [])).with(Hints::of_presence(self.name, false))
    }

    pub fn is_set(self) -> Condition<R> {
        Condition::of(Sql::new([self.name, " IS NOT NULL"].concat(), [])).with(Hints::of_presence(self.name, true))
    }

    pub fn among(self, values: impl IntoIterator<Item = T>) -> Condition<R> {
        let cells: Vec<_> = values.into_iter().map(T::cell).collect();
        let hints = Hints::of_values(self.name, &cells);
        Condition::of(Sql { text: [self.name, " ?"].concat(), parameters: vec![Parameter::List(T::KIND, cells)] })
            .with(hints)
    }

    /// The value is that of `column` in some row of another table that meets `condition`.
    pub fn found_in<Other: Row>(self, column: Column<Other, T>, condition: Condition<Other>) -> Condition<R> {
        let hints = match column.name {
            "definitions.id" => Hints::of_definitions(self.name, condition.sql.clone()),
            _ => Hints::shown(),
        };
        Condition::subquery(self.name, column.name, condition).with(hints)
    }

    /// Nulls come last in both directions.
    pub fn ascending(self) -> Order<R> {
        Order::of([self.name, " ASC NULLS LAST"].concat(), self.name, false)
    }

    pub fn descending(self) -> Order<R> {
        Order::of([self.name, " DESC NULLS LAST"].concat(), self.name, true)
    }

    fn compare(self, operator: &str, value: T) -> Condition<R> {
        let cell = value.cell();
        let sql = Sql::new([self.name, " ", operator, " ?"].concat(), [cell.clone()]);
        let hints = Hints::of_bound(self.name, &sql, &cell, operator.starts_with('>'));
        Condition::of(sql).with(hints)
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

impl<R: Row> Column<R, Vec<u8>> {
    pub fn has_bytes(self, part: &[u8]) -> Condition<R> {
        Condition::of(Sql::new(["instr(", self.name, ", ?) > 0"].concat(), [Cell::Bytes(part.into())]))
    }
}

impl<R: Row> Order<R> {
    /// For an order that an index must give, which a rule for nulls would hide from the planner.
    pub fn literal(text: &'static str) -> Self {
        Self::of(text.to_owned(), "", false)
    }

    fn of(text: String, column: &'static str, descends: bool) -> Self {
        Self { sorting: Sorting { text, column, descends }, on: PhantomData }
    }
}

impl Sorting {
    /// For a column that has no nulls.
    fn by_key(table: &str, column: &'static str, descends: bool) -> Self {
        Self { text: [table, ".", column, if descends { " DESC" } else { "" }].concat(), column, descends }
    }
}

impl<R: Row> Query<R> {
    pub fn all() -> Self {
        Self { conditions: Vec::new(), order: Vec::new(), offset: 0, limit: None, on: PhantomData }
    }

    pub fn of(condition: Condition<R>) -> Self {
        Self::all().and(condition)
    }

    pub fn and(mut self, condition: Condition<R>) -> Self {
        self.conditions.push(condition);
        self
    }

    pub fn and_some(self, conditions: impl IntoIterator<Item = Condition<R>>) -> Self {
        conditions.into_iter().fold(self, Self::and)
    }

    pub fn order_by(mut self, order: Order<R>) -> Self {
        self.order.push(order.sorting);
        self
    }

    /// Breaks all ties, so that pages neither overlap nor leave gaps. For ids this is the order of creation.
    pub fn then_by_key(self) -> Self {
        self.by_key(false)
    }

    pub fn then_by_key_descending(self) -> Self {
        self.by_key(true)
    }

    /// The rows whose keys come after this one's.
    pub fn after(self, row: R) -> Self {
        let key = R::TABLE.columns[..R::TABLE.key_length].iter().map(|(column, _)| *column).collect::<Vec<_>>();
        let text = format!("({}) > ({})", key.join(", "), vec!["?"; key.len()].join(", "));
        let cells = row.cells();
        let hints = Hints { span: cells[0].int().map(|root| (root, i64::MAX)), ..Hints::shown() };
        self.and(Condition::of(Sql::new(text, cells.into_iter().take(key.len()))).with(hints))
    }

    /// The rows whose keys begin as that of one of these does.
    pub fn near(self, rows: &[R]) -> Self
    where
        R: Clone,
    {
        let (column, kind) = R::TABLE.columns[0];
        let firsts =
            Parameter::List(kind, rows.iter().filter_map(|row| row.clone().cells().into_iter().next()).collect());
        let near = Condition::of(Sql { text: format!("{}.{column} ?", R::TABLE.name), parameters: vec![firsts] });
        Self { conditions: self.conditions.into_iter().map(Condition::unindexed).chain([near]).collect(), ..self }
    }

    pub fn skip(self, offset: u64) -> Self {
        Self { offset, ..self }
    }

    pub fn take(self, limit: u64) -> Self {
        Self { limit: Some(limit), ..self }
    }

    pub(crate) fn is_narrow(&self) -> bool {
        self.conditions.iter().any(|condition| condition.hints.is_narrow)
    }

    pub fn limit(&self) -> Option<u64> {
        self.limit
    }

    fn by_key(mut self, descends: bool) -> Self {
        let key = &R::TABLE.columns[..R::TABLE.key_length];
        self.order.extend(key.iter().map(|(column, _)| Sorting::by_key(R::TABLE.name, column, descends)));
        self
    }

    pub(crate) fn select(self, columns: &str) -> Sql {
        let mut sql =
            Sql::new(["SELECT ", columns, " FROM ", R::TABLE.name].concat(), []).then(where_clause(self.conditions));
        for (place, sorting) in self.order.iter().enumerate() {
            sql = sql.then_text(if place == 0 { " ORDER BY " } else { ", " }).then_text(&sorting.text);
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
        where_clause(self.conditions)
    }
}

fn where_clause<R>(conditions: Vec<Condition<R>>) -> Sql {
    conditions.into_iter().fold(Sql::default(), |clause, condition| {
        let keyword = if clause.text.is_empty() { " WHERE " } else { " AND " };
        clause.then_text(keyword).then(condition.sql)
    })
}

impl<R, T> Clone for Column<R, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R, T> Copy for Column<R, T> {}

impl<R> Clone for Condition<R> {
    fn clone(&self) -> Self {
        Self { sql: self.sql.clone(), hints: self.hints.clone(), on: PhantomData }
    }
}

impl<R> Clone for Order<R> {
    fn clone(&self) -> Self {
        Self { sorting: self.sorting.clone(), on: PhantomData }
    }
}

impl<R> Clone for Query<R> {
    fn clone(&self) -> Self {
        Self { conditions: self.conditions.clone(), order: self.order.clone(), ..*self }
    }
}
