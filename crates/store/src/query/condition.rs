//! Conditions on rows, and those that lead from one table to another.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use paraf_expr::Name;
use paraf_kernel::{Id, RootId};

use super::leads::{ALL_ROOTS, Hints, Lead, Rank, Stretch};
use super::{Column, Condition, Sql};
use crate::cell::{Cell, Field};
use crate::rows::{CandidateRow, TaskRow, VariableHashRow};
use crate::table::Row;

impl<R: Row> Condition<R> {
    pub(super) fn of(sql: Sql) -> Self {
        Self { sql, hints: Hints::default(), on: PhantomData }
    }

    pub(super) fn with(self, hints: Hints) -> Self {
        Self { hints, ..self }
    }

    /// Says that an index leads straight to the few rows that meet it, so that its query can be a look-up.
    pub fn narrow(mut self) -> Self {
        self.hints.is_narrow = true;
        self
    }

    /// True of all rows while a root has that version, and of none afterwards.
    pub fn while_at(root: RootId, version: u64) -> Self {
        Self::of(Sql::new("(SELECT version FROM roots seen WHERE seen.root = ?) = ?", [root.cell(), version.cell()]))
    }

    /// For what an index's own condition names, which a parameter would hide from the planner.
    pub fn literal(text: &'static str) -> Self {
        Self::of(Sql::new(text, []))
    }

    pub fn always() -> Self {
        Self::literal("1 = 1")
    }

    pub fn never() -> Self {
        Self::literal("1 = 0").with(Hints::led(Lead::named(Vec::new())))
    }

    pub fn and(self, other: Self) -> Self {
        self.join(" AND ", other, Hints::and)
    }

    pub fn or(self, other: Self) -> Self {
        self.join(" OR ", other, Hints::or)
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
        let not = |sql| Sql::new("NOT (", []).then(sql).then_text(")");
        Self::of(not(self.sql)).with(Hints { test: self.hints.test.map(not), ..Hints::default() })
    }

    /// Itself, or its negation.
    pub fn holds(self, wanted: bool) -> Self {
        if wanted { self } else { self.negated() }
    }

    /// The same test, in a form for which neither planner picks an index.
    pub fn unindexed(self) -> Self {
        Self::of(Sql::new("((", []).then(self.into_test()).then_text(") IS TRUE)"))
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
        Self::id("=", id).with(Hints::led(Lead::named(vec![id.root.0]))).narrow()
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
        Self::linked(&[("root", "root")], hashed(hash))
    }

    /// Some row of another table with the same root meets `condition`. That table's key begins with the root.
    pub fn root_found_in<Other: Row>(condition: Condition<Other>) -> Self {
        Self::linked(&[("root", "root")], condition)
    }

    pub fn id_above(id: Id) -> Self {
        Self::id(">", id).with(Hints { span: Some((id.root.0, ALL_ROOTS.1)), ..Hints::shown() })
    }

    pub fn id_below(id: Id) -> Self {
        Self::id("<", id).with(Hints { span: Some((ALL_ROOTS.0, id.root.0)), ..Hints::shown() })
    }

    /// What follows a row in a sorted list. `head` names the columns, ending with the key, and the comparison.
    pub fn beyond<T: Field, const N: usize>(head: &'static str, values: [T; N], id: Id) -> Self {
        let cells = values.into_iter().map(T::cell).chain([id.root.cell(), id.n.cell()]);
        Self::of(Sql::new(format!("{head} ({}?)", "?, ".repeat(N + 1)), cells))
    }

    /// Some row of another table with the same root and number meets `condition`.
    pub fn id_found_in<Other: Row>(condition: Condition<Other>) -> Self {
        let found = Self::linked(&[("root", "root"), ("n", "n")], condition);
        if Other::TABLE.columns[0].0 == "root" { found } else { found.with(Hints::shown()) }
    }

    /// For the row of a wait: its instance meets `condition`.
    pub fn instance_found_in(condition: Condition<crate::rows::InstanceRow>) -> Self {
        Self::linked(&[("root", "root"), ("instance", "n")], condition)
    }

    /// For the row of a wait: its instance has a variable with this hash in its outermost scope.
    pub fn has_variable(hash: i64) -> Self {
        Self::linked(&[("root", "root"), ("instance", "scope")], hashed(hash))
    }

    fn id(operator: &str, id: Id) -> Self {
        let table = R::TABLE.name;
        Self::of(Sql::new(format!("({table}.root, {table}.n) {operator} (?, ?)"), [id.root.cell(), id.n.cell()]))
    }

    pub(super) fn subquery<Other: Row>(own: &str, selected: &str, condition: Condition<Other>) -> Self {
        let head = format!("{own} IN (SELECT {selected} FROM {} WHERE ", Other::TABLE.name);
        Self::of(Sql::new(head, []).then(condition.sql).then_text(")"))
    }

    /// Some row of another table meets `condition` and agrees with this one in pairs of columns, the roots among them.
    fn linked<Other: Row>(pairs: &[(&str, &str)], condition: Condition<Other>) -> Self {
        let own = pairs.iter().map(|(own, _)| format!("{}.{own}", R::TABLE.name)).collect::<Vec<_>>().join(", ");
        let theirs = pairs.iter().map(|(_, theirs)| *theirs).collect::<Vec<_>>().join(", ");
        let hidden = condition.clone().unindexed().sql;
        // Where the root does not begin the other table's key, the condition does.
        let key = if Other::TABLE.columns[0].0 == "root" { hidden.clone() } else { condition.sql.clone() };
        let head = format!("(SELECT 1 FROM {} WHERE ({theirs}) = ({own}) AND ", Other::TABLE.name);
        let test = Sql::new(head, []).then(key).then_text(" LIMIT 1) IS NOT NULL");
        let inherit = |lead: &Lead| Lead { rank: lead.rank.max(Rank::Rare), definitions: None, ..lead.clone() };
        let mut leads: Vec<_> = condition.hints.leads.iter().map(inherit).collect();
        if leads.is_empty() && Other::TABLE.name != "instances" {
            leads.push(Lead::of(Rank::Scan, [Stretch { key: hidden, ..Stretch::all(Other::TABLE.name) }]));
        }
        Self::subquery(&format!("({own})"), &theirs, condition).with(Hints {
            test: Some(test),
            leads,
            ..Hints::default()
        })
    }

    pub(super) fn into_test(self) -> Sql {
        self.hints.test.unwrap_or(self.sql)
    }

    fn join(self, operator: &str, other: Self, combine: fn(Hints, Hints) -> Hints) -> Self {
        let join = |one, other| Sql::new("(", []).then(one).then_text(operator).then(other).then_text(")");
        let test_of = |it: &Self| it.hints.test.as_ref().unwrap_or(&it.sql).clone();
        let differs = self.hints.test.is_some() || other.hints.test.is_some();
        let test = differs.then(|| join(test_of(&self), test_of(&other)));
        Self::of(join(self.sql, other.sql)).with(Hints { test, ..combine(self.hints, other.hints) })
    }
}

impl Condition<crate::rows::InstanceRow> {
    /// One of the instance's own waits meets `condition`.
    pub fn has_wait<Wait: Row>(condition: Condition<Wait>) -> Self {
        Self::linked(&[("root", "root"), ("n", "instance")], condition)
    }

    /// An instance that it called meets `condition`.
    pub fn is_caller_of(condition: Self) -> Self {
        let head = "(SELECT 1 FROM (SELECT instances.root AS top, instances.n AS caller) AS own, instances \
                    WHERE instances.root = own.top AND instances.parent = own.caller AND ";
        let test = Sql::new(head, []).then(condition.clone().unindexed().sql).then_text(" LIMIT 1) IS NOT NULL");
        let named = condition.hints.leads.iter().filter(|lead| lead.rank == Rank::Named).cloned();
        let leads = named.map(|lead| Lead { rank: Rank::Rare, ..lead }).collect();
        Self::subquery("(root, n)", "root, parent", crate::rows::InstanceRow::parent().is_set().and(condition))
            .with(Hints { test: Some(test), leads, ..Hints::default() })
    }
}

impl Condition<TaskRow> {
    /// It is among the candidates under one of these keys.
    pub fn found_by(keys: impl IntoIterator<Item = Name>) -> Self {
        let keys: Vec<_> = keys.into_iter().collect();
        let lead = Lead::candidates(keys.iter().cloned().map(Name::cell).collect());
        let among = CandidateRow::candidate().among(keys).with(Hints::led(lead));
        Self::linked(&[("root", "root"), ("n", "n"), ("tenant", "tenant")], among)
    }
}

fn hashed(hash: i64) -> Condition<VariableHashRow> {
    Condition::of(Sql::new("hash = ?", [hash.cell()])).with(Hints::led(Lead::variable(hash)))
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
        Self::linked(&[("root", "root"), ("token", "scope")], hashed(hash))
    }
}

impl Condition<crate::rows::ActRow> {
    pub fn act_before(position: [i64; 4]) -> Self {
        Self::of(Sql::new("(at, root, seq, place) < (?, ?, ?, ?)", position.map(Cell::Int)))
    }
}
