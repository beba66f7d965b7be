//! What a condition knows about the indexes that lead to its rows.
//!
//! Neither planner can tell a rare value from a common one, because plans are made once for all values. So each
//! condition names its own indexes, and a list [tries them](super::find).

use paraf_kernel::RootId;

use super::Sql;
use crate::cell::{Cell, Field};
use crate::rows::{ExternalTaskRow, InstanceRow};

/// Tables with a column that mostly repeats the time in the root's id, and an index on the rows where it does not.
const BIRTHS: [&str; 3] = ["instances.started_at", "tasks.created_at", "incidents.created_at"];
pub(super) const ENDED_AT: &str = "instances.ended_at";
pub(super) const DUE_AT: &str = "tasks.due_at";
pub(super) const JOB_DUE_AT: &str = "jobs.due_at";
pub(super) const PRIORITY: &str = "tasks.priority";
/// The conditions of partial indexes.
pub(super) const IS_RUNNING: &str = "(state = 'active' OR state = 'suspended')";
const HAS_ENDED: &str = "state <> 'active' AND state <> 'suspended'";
const IN_RARE_STATE: &str = "state <> 'active' AND state <> 'completed'";
const IS_HALTED: &str = "(retries <= 0 OR suspended <> 0)";
const HAS_FAILED: &str = "(error IS NOT NULL OR retries = 0)";

pub(super) const ALL_ROOTS: Span = (-i64::MAX, i64::MAX);

/// The least and the greatest root.
pub(super) type Span = (i64, i64);

#[derive(Clone, Default)]
pub(super) struct Hints {
    /// The condition in the form that is cheapest for one given row, where that is another.
    pub test: Option<Sql>,
    /// Each of them passes all rows that meet the condition.
    pub leads: Vec<Lead>,
    /// Whether the planner must see it: a cursor, or a join that has no lead.
    pub is_shown: bool,
    /// See [`Condition::narrow`](super::Condition::narrow).
    pub is_narrow: bool,
    /// The column that it gives a bound.
    pub bounds: Option<&'static str>,
    pub span: Option<Span>,
    /// What it implies of an instance.
    pub has_ended: Option<bool>,
}

/// The roots that any of its ways gives.
#[derive(Clone)]
pub(super) struct Lead {
    pub rank: Rank,
    pub ways: Vec<Way>,
    /// A FROM clause with the definitions, where it leads to all their rows and no others.
    pub definitions: Option<Sql>,
}

/// Those that are likely to give the fewest roots for the least work come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Named,
    Rare,
    Value,
    Definition,
    Time,
    Scan,
}

#[derive(Clone)]
pub(super) enum Way {
    Roots(Vec<i64>),
    Index(Box<Stretch>),
}

/// A stretch of an index, or one for each row of `each`.
#[derive(Clone)]
pub(super) struct Stretch {
    pub table: &'static str,
    /// A FROM clause.
    pub each: Sql,
    pub key: Sql,
    pub shape: Shape,
    pub span: Span,
    /// Where it has only running instances, or only ended ones.
    pub has_ended: Option<bool>,
}

#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// In the order of roots, once `key` holds.
    Roots,
    /// The same after `ended_at`, which PostgreSQL does not take for constant where it is null.
    Running,
    /// The roots under one value of a column. It is asked for as a range, which the primary key cannot serve.
    Under(&'static str, &'static str),
    /// Of use only where all of it is little.
    Unordered,
}

impl Hints {
    pub fn led(lead: Lead) -> Self {
        Self { leads: vec![lead], ..Self::default() }
    }

    pub fn shown() -> Self {
        Self { is_shown: true, ..Self::default() }
    }

    pub fn names_roots(&self) -> bool {
        self.leads.iter().any(|lead| lead.rank == Rank::Named)
    }

    /// How many, where it is a list of them.
    pub fn named_roots(&self) -> Option<usize> {
        match &self.leads.first()?.ways[..] {
            [Way::Roots(roots)] => Some(roots.len()),
            _ => None,
        }
    }

    pub fn and(mut self, other: Self) -> Self {
        self.leads.extend(other.leads);
        Self {
            is_shown: self.is_shown || other.is_shown,
            is_narrow: self.is_narrow || other.is_narrow,
            bounds: None,
            span: self.span.into_iter().chain(other.span).reduce(overlap),
            has_ended: self.has_ended.or(other.has_ended),
            ..self
        }
    }

    pub fn or(self, other: Self) -> Self {
        let best = |leads: Vec<Lead>| leads.into_iter().min_by_key(|lead| lead.rank);
        let either = best(self.leads).zip(best(other.leads)).map(|(mut one, other)| {
            one.ways.extend(other.ways);
            Lead { rank: one.rank.max(other.rank), ways: one.ways, definitions: None }
        });
        Self { leads: Vec::from_iter(either), ..Self::default() }
    }

    /// Of a column that has one of these values.
    pub fn of_values(column: &'static str, values: &[Cell]) -> Self {
        let (table, name) = column.split_once('.').unwrap_or(("", column));
        let listed = || Sql::new(" FROM ", []).then_table(values.to_vec());
        let under =
            |index: &str| Stretch { each: listed(), ..Stretch::of(table, index, Shape::Under(name, "list.value")) };
        match (table, name) {
            (_, "root") => Self::led(Lead::named(values.iter().filter_map(Cell::int).collect())),
            ("instances", "business_key") => Self::led(Lead::of(Rank::Rare, [under("business_key IS NOT NULL")])),
            ("tasks", "assignee") => Self::led(Lead::of(Rank::Value, [under("assignee IS NOT NULL")])),
            ("instances", "state") => {
                let all_in = |states: &[&str]| values.iter().all(|it| it.text().is_some_and(|it| states.contains(&it)));
                let [running, ended] = [
                    all_in(&[InstanceRow::ACTIVE, InstanceRow::SUSPENDED]),
                    all_in(&[InstanceRow::COMPLETED, InstanceRow::INTERRUPTED, InstanceRow::CANCELED]),
                ];
                let is_rare = all_in(&[InstanceRow::SUSPENDED, InstanceRow::INTERRUPTED, InstanceRow::CANCELED]);
                let rare = || Lead::of(Rank::Value, [under(IN_RARE_STATE)]);
                let (leads, has_ended) = (Vec::from_iter(is_rare.then(rare)), (running || ended).then_some(ended));
                Self { leads, has_ended, ..Self::default() }
            }
            ("jobs", "retries") if values == [Cell::Int(0)] => Self::led(Lead::failed_jobs()),
            ("jobs", "error") => Self::led(Lead::failed_jobs()),
            ("external_tasks", "retries") if values == [Cell::Int(0)] => {
                Self::led(Lead::of(Rank::Value, [Stretch::of(table, IS_HALTED, Shape::Roots)]))
            }
            ("external_tasks", "topic") => {
                let key = format!("topic = list.value AND {}", ExternalTaskRow::HAS_RETRIES);
                let offered = Stretch { each: listed(), ..Stretch::of(table, &key, Shape::Unordered) };
                Self::led(Lead::of(Rank::Definition, [offered, Stretch::of(table, IS_HALTED, Shape::Roots)]))
            }
            ("subscriptions", "name") => {
                let of = |key| Stretch { each: listed(), ..Stretch::of(table, key, Shape::Unordered) };
                let ways = ["name = list.value AND token IS NOT NULL", "name = list.value AND token IS NULL"].map(of);
                Self::led(Lead::of(Rank::Definition, ways))
            }
            (_, "definition") if is_of_process(table) => {
                let ids = values.iter().filter_map(Cell::int);
                Self::of_definitions(column, Sql::new("definitions.id", []).then_among(ids))
            }
            _ => Self::default(),
        }
    }

    /// Of a column that has a value, or has none.
    pub fn of_presence(column: &str, is_set: bool) -> Self {
        match column {
            ENDED_AT => Self { has_ended: Some(is_set), ..Self::default() },
            "jobs.error" if is_set => Self::led(Lead::failed_jobs()),
            _ => Self::default(),
        }
    }

    /// Of a column that `comparison` keeps on one side of a value.
    pub fn of_bound(column: &'static str, comparison: &Sql, value: &Cell, is_least: bool) -> Self {
        let table = column.split_once('.').map_or("", |(table, _)| table);
        let within = |key| Stretch { key, ..Stretch::of(table, "", Shape::Unordered) };
        let mut hints = Self { bounds: Some(column), ..Self::default() };
        match value.int() {
            Some(root) if column.ends_with(".root") => {
                hints.span = Some(if is_least { (root, ALL_ROOTS.1) } else { (ALL_ROOTS.0, root) });
                hints.is_shown = true;
            }
            Some(time) if is_birth(column) => {
                let span = made_beyond(time, is_least);
                let outside = if is_least {
                    made_beyond(time.saturating_sub(1), false)
                } else {
                    made_beyond(time.saturating_add(1), true)
                };
                let others = Stretch {
                    span: outside,
                    ..within(out_of_order(column).then_text(" AND ").then(comparison.clone()))
                };
                hints.leads.push(Lead::of(Rank::Time, [Stretch { span, ..Stretch::all(table) }, others]));
            }
            _ if column == ENDED_AT => {
                let key = Sql::new("definition = definitions.id AND ", []).then(comparison.clone());
                hints.leads.push(Lead::of(Rank::Time, [Stretch { each: all_definitions(), ..within(key) }]));
                hints.has_ended = Some(true);
            }
            _ if column == DUE_AT => hints.leads.push(Lead::of(Rank::Time, [within(comparison.clone())])),
            _ => {}
        }
        hints
    }

    /// Of a column that names one of the definitions which meet `condition`.
    pub fn of_definitions(column: &'static str, condition: Sql) -> Self {
        let Some((table, "definition")) = column.split_once('.').filter(|(table, _)| is_of_process(table)) else {
            return Self::default();
        };
        let each = all_definitions().then_text(" WHERE ").then(condition);
        let running = Stretch::of("instances", "definition = definitions.id AND ended_at IS NULL", Shape::Running);
        let ways = match table {
            "instances" => vec![Stretch { has_ended: Some(false), ..running }, Stretch::ended()],
            "tasks" | "external_tasks" => vec![running],
            // What a start event waits for is in its definition's root.
            _ => vec![running, Stretch::of(table, "root = definitions.id", Shape::Unordered)],
        };
        let lead = Lead::of(Rank::Definition, ways.into_iter().map(|way| Stretch { each: each.clone(), ..way }));
        Self::led(Lead { definitions: Some(each), ..lead })
    }
}

impl Lead {
    pub fn of(rank: Rank, stretches: impl IntoIterator<Item = Stretch>) -> Self {
        let ways = stretches.into_iter().map(|stretch| Way::Index(Box::new(stretch))).collect();
        Self { rank, ways, definitions: None }
    }

    pub fn named(roots: Vec<i64>) -> Self {
        Self { rank: Rank::Named, ways: vec![Way::Roots(roots)], definitions: None }
    }

    pub fn variable(hash: i64) -> Self {
        let key = Sql::new("hash = ?", [hash.cell()]);
        Self::of(Rank::Rare, [Stretch { key, ..Stretch::all("variable_hashes") }])
    }

    /// The tenant comes before the root in that index, so each key's tenants are found first, by leaping.
    pub fn candidates(keys: Vec<Cell>) -> Self {
        let each = Sql::new(
            " FROM (WITH RECURSIVE pair (key, owner) AS (SELECT list.value, \
             (SELECT tenant FROM candidates WHERE candidate = list.value ORDER BY tenant LIMIT 1) FROM ",
            [],
        );
        let each = each.then_table(keys).then_text(
            " UNION ALL SELECT key, (SELECT tenant FROM candidates WHERE candidate = key AND tenant > owner \
             ORDER BY tenant LIMIT 1) FROM pair WHERE owner IS NOT NULL) SELECT * FROM pair) AS pairs",
        );
        let way = Stretch::of("candidates", "candidate = pairs.key AND tenant = pairs.owner", Shape::Roots);
        Self::of(Rank::Value, [Stretch { each, ..way }])
    }

    fn failed_jobs() -> Self {
        Self::of(Rank::Value, [Stretch::of("jobs", HAS_FAILED, Shape::Roots)])
    }
}

impl Stretch {
    pub fn of(table: &'static str, key: &str, shape: Shape) -> Self {
        Self { table, each: Sql::default(), key: Sql::new(key, []), shape, span: ALL_ROOTS, has_ended: None }
    }

    pub fn all(table: &'static str) -> Self {
        Self::of(table, "1 = 1", Shape::Roots)
    }

    pub fn ended() -> Self {
        let way = Self::of("instances", HAS_ENDED, Shape::Under("definition", "definitions.id"));
        Self { each: all_definitions(), has_ended: Some(true), ..way }
    }

    /// A row for each stretch, with its first roots in one text, because the databases share no lateral join.
    pub fn firsts(&self, (least, greatest): Span, descends: bool, most: u64) -> Sql {
        let direction = if descends { " DESC" } else { "" };
        let between = |root| format!("{root} >= ? AND {root} <= ?");
        let (range, order) = match self.shape {
            Shape::Roots => (between("root"), format!(" ORDER BY root{direction}")),
            Shape::Running => (between("root"), format!(" ORDER BY ended_at{direction}, root{direction}")),
            Shape::Under(column, value) => (
                format!("({column}, root) >= ({value}, ?) AND ({column}, root) <= ({value}, ?)"),
                format!(" ORDER BY {column}{direction}, root{direction}"),
            ),
            Shape::Unordered => (between("root + 0"), String::new()),
        };
        let head = "SELECT (SELECT string_agg(CAST(root AS text), ',') FROM (SELECT root FROM";
        let tail = format!(" AND {range}{order} LIMIT ?) AS firsts)");
        Sql::new(format!("{head} {} WHERE ", self.table), [])
            .then(self.key.clone())
            .then(Sql::new(tail, [least.cell(), greatest.cell(), most.cell()]))
            .then(self.each.clone())
    }
}

/// Whether it is the table of instances or of one kind of their waits.
pub(super) fn is_of_process(table: &str) -> bool {
    matches!(table, "instances" | "tasks" | "jobs" | "external_tasks" | "subscriptions" | "incidents")
}

pub(super) fn is_birth(column: &str) -> bool {
    BIRTHS.contains(&column)
}

/// The condition of the index on the rows whose time is not that of their root.
pub(super) fn out_of_order(birth: &str) -> Sql {
    Sql::new(format!("{birth} <> (root >> {})", RootId::SEQUENCE_BITS), [])
}

/// The roots whose ids have that time or a later one, or that time or an earlier one.
pub(super) fn made_beyond(time: i64, is_later: bool) -> Span {
    let first = |time: i64| time.saturating_mul(1 << RootId::SEQUENCE_BITS).max(ALL_ROOTS.0);
    if is_later { (first(time), ALL_ROOTS.1) } else { (ALL_ROOTS.0, first(time.saturating_add(1)) - 1) }
}

pub(super) fn overlap(one: Span, other: Span) -> Span {
    (one.0.max(other.0), one.1.min(other.1))
}

pub(super) fn all_definitions() -> Sql {
    Sql::new(" FROM definitions", [])
}
