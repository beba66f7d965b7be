//! Conditions on rows, and those that lead from one table to another.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use paraf_kernel::{Id, RootId};

use super::{Column, Condition, Sql};
use crate::cell::{Cell, Field};
use crate::table::Row;

impl<R: Row> Condition<R> {
    pub(super) fn of(sql: Sql) -> Self {
        Self { sql, is_narrow: false, on: PhantomData }
    }

    /// Says that an index leads straight to the few rows that meet it, so that its query can be a look-up.
    pub fn narrow(self) -> Self {
        Self { is_narrow: true, ..self }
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
        Self { is_narrow: self.is_narrow || other.is_narrow, ..self.join(" AND ", other) }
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

    /// True of all rows while a root has that version, and of none afterwards.
    pub fn while_at(root: RootId, version: u64) -> Self {
        Self::of(Sql::new("(SELECT version FROM roots seen WHERE seen.root = ?) = ?", [root.cell(), version.cell()]))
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
        Self::id("=", id).narrow()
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
        Column::<R, RootId>::named(R::TABLE.columns[0].0).is(root).narrow()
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

    /// For the row of a wait: its instance has a variable with this hash in its outermost scope.
    pub fn has_variable(hash: i64) -> Self {
        let own = format!("({0}.root, {0}.instance)", R::TABLE.name);
        Self::subquery(
            &own,
            "variable_hashes.root, variable_hashes.scope",
            crate::rows::VariableHashRow::hash().is(hash),
        )
    }

    fn id(operator: &str, id: Id) -> Self {
        let table = R::TABLE.name;
        Self::of(Sql::new(format!("({table}.root, {table}.n) {operator} (?, ?)"), [id.root.cell(), id.n.cell()]))
    }

    pub(super) fn subquery<Other: Row>(own: &str, selected: &str, condition: Condition<Other>) -> Self {
        let head = format!("{own} IN (SELECT {selected} FROM {} WHERE ", Other::TABLE.name);
        Self::of(Sql::new(head, []).then(condition.sql).then_text(")"))
    }

    fn join(self, operator: &str, other: Self) -> Self {
        Self::of(Sql::new("(", []).then(self.sql).then_text(operator).then(other.sql).then_text(")"))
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
