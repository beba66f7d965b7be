//! Typed queries in the SQL that both databases share. Values only ever travel as parameters.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use paraf_expr::Name;
use paraf_kernel::{Id, RootId};

use crate::cell::{Cell, Field, Kind};
use crate::table::Row;

/// Text with a `?` for each parameter. A list's `?` stands for the operator too, which the dialects spell differently.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sql {
    pub text: String,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug)]
pub(crate) enum Parameter {
    One(Cell),
    List(Kind, Vec<Cell>),
    /// A table `list` of texts, with the one column `value`.
    Table(Vec<Cell>),
}

pub struct Column<R, T> {
    name: &'static str,
    of: PhantomData<fn() -> (R, T)>,
}

pub struct Condition<R> {
    sql: Sql,
    on: PhantomData<fn() -> R>,
}

pub struct Order<R> {
    text: String,
    on: PhantomData<fn() -> R>,
}

pub struct Query<R> {
    conditions: Sql,
    order: Vec<String>,
    offset: u64,
    limit: Option<u64>,
    on: PhantomData<fn() -> R>,
}

impl Sql {
    pub fn new(text: impl Into<String>, cells: impl IntoIterator<Item = Cell>) -> Self {
        Self { text: text.into(), parameters: cells.into_iter().map(Parameter::One).collect() }
    }

    pub fn then(mut self, other: Self) -> Self {
        self.text += &other.text;
        self.parameters.extend(other.parameters);
        self
    }

    /// Compares what stands before it with a list.
    pub fn then_among<T: Field>(mut self, values: impl IntoIterator<Item = T>) -> Self {
        self.parameters.push(Parameter::List(T::KIND, values.into_iter().map(T::cell).collect()));
        self.then_text(" ?")
    }

    pub fn then_text(mut self, text: &str) -> Self {
        self.text += text;
        self
    }

    /// The text with each `?` as the dialect writes a parameter of that number.
    pub fn render(&self, placeholder: impl Fn(usize, &Parameter) -> String) -> String {
        let mut pieces = self.text.split('?');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for (index, (piece, parameter)) in pieces.zip(&self.parameters).enumerate() {
            text.extend([&placeholder(index + 1, parameter), piece]);
        }
        text
    }

    pub fn has_nul(&self) -> bool {
        self.parameters.iter().any(|parameter| match parameter {
            Parameter::One(cell) => cell.has_nul(),
            Parameter::List(_, cells) | Parameter::Table(cells) => cells.iter().any(Cell::has_nul),
        })
    }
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

impl Condition<crate::rows::InstanceRow> {
    /// One of the instance's own waits meets `condition`.
    pub fn has_wait<Wait: Row>(condition: Condition<Wait>) -> Self {
        Self::subquery("(root, n)", "root, instance", condition)
    }

    /// An instance that it called meets `condition`.
    pub fn is_caller_of(condition: Self) -> Self {
        Self::subquery("(root, n)", "root, parent", crate::rows::InstanceRow::parent().is_set().and(condition))
    }
}

impl Condition<crate::rows::DefinitionRow> {
    /// Its tenant has no later version that is still deployed.
    pub fn is_latest() -> Self {
        Self::literal(
            "NOT EXISTS (SELECT 1 FROM definitions later JOIN deployments ON deployments.id = later.deployment \
             WHERE later.key = definitions.key AND later.version > definitions.version \
             AND later.tenant = definitions.tenant AND later.family = definitions.family AND later.deleted = 0)",
        )
    }
}

impl Condition<crate::rows::SubscriptionRow> {
    /// The token or instance that waits has a variable of its own with this hash.
    pub fn has_local_variable(hash: i64) -> Self {
        let (own, selected) =
            ("(subscriptions.root, subscriptions.token)", "variable_hashes.root, variable_hashes.scope");
        Self::subquery(own, selected, crate::rows::VariableHashRow::hash().is(hash))
    }
}

impl Condition<crate::rows::ActRow> {
    pub fn act_before(position: [i64; 4]) -> Self {
        Self::of(Sql::new("(at, root, seq, place) < (?, ?, ?, ?)", position.map(Cell::Int)))
    }
}

impl<R: Row> Condition<R> {
    fn of(sql: Sql) -> Self {
        Self { sql, on: PhantomData }
    }

    /// For what an index's own condition names, which a parameter would hide from the planner.
    pub fn literal(text: &'static str) -> Self {
        Self::of(Sql::new(text, []))
    }

    pub fn always() -> Self {
        Self::literal("1 = 1")
    }

    pub fn never() -> Self {
        Self::literal("1 = 0")
    }

    pub fn and(self, other: Self) -> Self {
        self.join(" AND ", other)
    }

    pub fn or(self, other: Self) -> Self {
        self.join(" OR ", other)
    }

    /// Nested by halves, because SQLite limits how deep an expression is.
    pub fn any(mut all: Vec<Self>) -> Self {
        match all.len() {
            0 => Self::never(),
            1 => all.remove(0),
            length => {
                let rest = all.split_off(length / 2);
                Self::any(all).or(Self::any(rest))
            }
        }
    }

    pub fn negated(self) -> Self {
        Self::of(Sql::new("NOT (", []).then(self.sql).then_text(")"))
    }

    /// Itself, or its negation.
    pub fn holds(self, wanted: bool) -> Self {
        if wanted { self } else { self.negated() }
    }

    /// The same test, in a form for which neither planner picks an index.
    pub fn unindexed(self) -> Self {
        Self::of(Sql::new("((", []).then(self.sql).then_text(") IS TRUE)"))
    }

    /// Another table has a row with the same root for which `key` holds. It is looked up for each row of this table,
    /// because a scalar subquery is never turned into a join.
    pub fn has_row<Other: Row>(key: Condition<Other>) -> Self {
        let (own, other) = (R::TABLE.name, Other::TABLE.name);
        let head = format!("(SELECT 1 FROM {other} WHERE {other}.root = {own}.root AND ");
        Self::of(Sql::new(head, []).then(key.sql).then_text(" LIMIT 1) IS NOT NULL"))
    }

    /// The row of another table that the root and `link` lead to meets `condition`.
    pub fn has<Other: Row>(link: &'static str, condition: Condition<Other>) -> Self {
        Self::has_row(Condition::literal(link).and(condition.unindexed()))
    }

    /// For tables whose key is a root and a number.
    pub fn id_is(id: Id) -> Self {
        Self::id("=", id)
    }

    pub fn id_among(ids: Vec<Id>) -> Self {
        Self::ids_in(Column::named("n"), ids)
    }

    /// The root and the column make one of the ids.
    pub fn ids_in(number: Column<R, u32>, ids: Vec<Id>) -> Self {
        let mut by_number = BTreeMap::<_, Vec<_>>::new();
        ids.into_iter().for_each(|id| by_number.entry(id.n).or_default().push(id.root));
        Self::any(by_number.into_iter().map(|(n, roots)| Self::root_among(roots).and(number.is(n))).collect())
    }

    /// All of the ids and perhaps other rows of their roots, in a text whose length does not grow with them.
    pub fn ids_around(number: Column<R, u32>, ids: &[Id]) -> Self {
        Self::root_among(ids.iter().map(|id| id.root)).and(number.among(ids.iter().map(|id| id.n)).unindexed())
    }

    /// For tables whose key begins with a root.
    pub fn root_is(root: RootId) -> Self {
        Column::<R, RootId>::named(R::TABLE.columns[0].0).is(root)
    }

    pub fn root_among(roots: impl IntoIterator<Item = RootId>) -> Self {
        match Vec::from_iter(roots) {
            one if one.len() == 1 => Self::root_is(one[0]),
            roots => Column::named(R::TABLE.columns[0].0).among(roots),
        }
    }

    /// Some scope or task of the row's root has a variable with this hash.
    pub fn root_has_variable(hash: i64) -> Self {
        Column::named("root")
            .found_in(crate::rows::VariableHashRow::root(), crate::rows::VariableHashRow::hash().is(hash))
    }

    pub fn id_above(id: Id) -> Self {
        Self::id(">", id)
    }

    pub fn id_below(id: Id) -> Self {
        Self::id("<", id)
    }

    /// What follows a row in a sorted list. `head` names the columns, ending with the key, and the comparison.
    pub fn beyond<T: Field, const N: usize>(head: &'static str, values: [T; N], id: Id) -> Self {
        let cells = values.into_iter().map(T::cell).chain([id.root.cell(), id.n.cell()]);
        Self::of(Sql::new(format!("{head} ({}?)", "?, ".repeat(N + 1)), cells))
    }

    /// Some row of another table with the same root and number meets `condition`.
    pub fn id_found_in<Other: Row>(condition: Condition<Other>) -> Self {
        let (own, other) = (R::TABLE.name, Other::TABLE.name);
        Self::subquery(&format!("({own}.root, {own}.n)"), &format!("{other}.root, {other}.n"), condition)
    }

    /// For the row of a wait: its instance meets `condition`.
    pub fn instance_found_in(condition: Condition<crate::rows::InstanceRow>) -> Self {
        Self::subquery(&format!("({0}.root, {0}.instance)", R::TABLE.name), "instances.root, instances.n", condition)
    }

    /// For the row of a wait: its instance has a variable with this hash, in any scope or only in its outermost.
    pub fn has_variable(hash: i64, in_any_scope: bool) -> Self {
        let holder = if in_any_scope { "variable_hashes.instance" } else { "variable_hashes.scope" };
        let (own, selected) = (format!("({0}.root, {0}.instance)", R::TABLE.name), ["variable_hashes.root, ", holder]);
        Self::subquery(&own, &selected.concat(), crate::rows::VariableHashRow::hash().is(hash))
    }

    fn id(operator: &str, id: Id) -> Self {
        let table = R::TABLE.name;
        Self::of(Sql::new(format!("({table}.root, {table}.n) {operator} (?, ?)"), [id.root.cell(), id.n.cell()]))
    }

    fn subquery<Other: Row>(own: &str, selected: &str, condition: Condition<Other>) -> Self {
        let head = format!("{own} IN (SELECT {selected} FROM {} WHERE ", Other::TABLE.name);
        Self::of(Sql::new(head, []).then(condition.sql).then_text(")"))
    }

    fn join(self, operator: &str, other: Self) -> Self {
        Self::of(Sql::new("(", []).then(self.sql).then_text(operator).then(other.sql).then_text(")"))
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
        Self { conditions: Sql::default(), order: Vec::new(), offset: 0, limit: None, on: PhantomData }
    }

    pub fn of(condition: Condition<R>) -> Self {
        Self::all().and(condition)
    }

    pub fn and(mut self, condition: Condition<R>) -> Self {
        let keyword = if self.conditions.text.is_empty() { " WHERE " } else { " AND " };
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
        Self { sql: self.sql.clone(), on: PhantomData }
    }
}

impl<R> Clone for Query<R> {
    fn clone(&self) -> Self {
        Self { conditions: self.conditions.clone(), order: self.order.clone(), ..*self }
    }
}
