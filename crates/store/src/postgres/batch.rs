//! A batch of commits as one statement with array parameters.
//!
//! The statement locks the roots, lists in `faults` the commits whose conditions do not hold, and writes the rows
//! of all the others. It names only the tables that the batch touches, and is prepared once for each such shape.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;
use std::sync::Arc;

use paraf_kernel::{Leased, RootId};

use super::{Argument, Statement, array, type_of};
use crate::cell::Kind;
use crate::commit::{Write, leased_table};
use crate::outbox::row_numbers;
use crate::rows::RootRow;
use crate::store::misshapen;
use crate::table::{Action, Row};
use crate::{Cell, Commit, Outcome, Rows, StoreError};

const STALE: i64 = 1;
const CLAIM_TAKEN: i64 = 2;
const LEASE_LOST: i64 = 3;

pub(super) fn statement(commits: &[Arc<Commit>]) -> Statement<'_> {
    let mut statement = Statement { text: String::with_capacity(8192), arguments: Vec::with_capacity(128) };
    statement.lock(commits);
    statement.find_faults(commits);
    let mut alike = BTreeMap::<_, Vec<_>>::new();
    for (number, write) in numbered(commits, |commit| &commit.writes) {
        alike.entry((write.table.name, write.action)).or_default().push((number, write));
    }
    alike.values().enumerate().for_each(|(index, writes)| statement.write(index, writes));
    statement.publish(commits);
    statement.text += " SELECT * FROM faults ORDER BY c, fault";
    statement
}

pub(super) fn outcomes(commits: &[Arc<Commit>], faults: Rows) -> Result<Vec<Outcome>, StoreError> {
    let mut outcomes = vec![Outcome::Committed; commits.len()];
    for mut fault in faults {
        let current = fault.split_off(2);
        let (Some(number), Some(kind)) = (fault[0].int(), fault[1].int()) else { return Err(misshapen("faults")) };
        let stale = current[0].int().map(|root| (RootId(root), RootRow::read(current)));
        match (&mut outcomes[number as usize], kind) {
            (Outcome::Stale(roots), _) => roots.extend(stale),
            (outcome @ Outcome::Committed, STALE) => *outcome = Outcome::Stale(stale.into_iter().collect()),
            (outcome @ Outcome::Committed, CLAIM_TAKEN) => *outcome = Outcome::ClaimTaken,
            (outcome @ Outcome::Committed, _) => *outcome = Outcome::LeaseLost,
            _ => {}
        }
    }
    Ok(outcomes)
}

/// Joins `t` to `u` on a key. The first column is compared in a way that no merge join could use, which keeps the
/// planner from ever reading all of `t`'s index in order.
pub(super) fn by_index(key: &[(&str, Kind)]) -> String {
    let compare = |(index, (column, _)): (usize, &(&str, Kind))| match index {
        0 => format!("t.{column} = ANY(ARRAY[u.{column}])"),
        _ => format!("t.{column} = u.{column}"),
    };
    key.iter().enumerate().map(compare).collect::<Vec<_>>().join(" AND ")
}

fn numbered<'a, T: 'a>(
    commits: &'a [Arc<Commit>],
    items: fn(&Commit) -> &Vec<T>,
) -> impl Iterator<Item = (i64, &'a T)> {
    (0..).zip(commits).flat_map(move |(number, commit)| items(commit).iter().map(move |item| (number, item)))
}

/// Appends to a statement's text.
macro_rules! add {
    ($statement:ident, $($text:tt)+) => {
        write!($statement.text, $($text)+).expect("a String takes any text")
    };
}

impl<'a> Statement<'a> {
    /// Roots that are only read, such as catalogs, are shared with other replicas.
    fn lock(&mut self, commits: &[Arc<Commit>]) {
        let written: BTreeSet<i64> = commits.iter().flat_map(|commit| &commit.replaced).map(|root| root.0).collect();
        let seen = commits.iter().flat_map(|commit| &commit.seen).map(|(root, _)| root.0);
        let read: BTreeSet<i64> = seen.filter(|root| !written.contains(root)).collect();
        for (head, roots, mode) in [("WITH read", read, "SHARE"), (", written", written, "UPDATE")] {
            add!(self, "{head} AS (SELECT root, version, tenant, state FROM roots WHERE root = ANY(");
            self.bind(ints(roots.into_iter()));
            add!(self, ") ORDER BY root FOR {mode})");
        }
    }

    fn find_faults(&mut self, commits: &'a [Arc<Commit>]) {
        let seen = || numbered(commits, |commit| &commit.seen);
        add!(
            self,
            ", faults AS MATERIALIZED (SELECT u.c, {STALE}::bigint AS fault, u.root, l.version, l.tenant, l.state FROM "
        );
        self.rows([
            ("c", ints(seen().map(|(number, _)| number))),
            ("root", ints(seen().map(|(_, (root, _))| root.0))),
            ("version", ints(seen().map(|(_, (_, version))| version.cast_signed()))),
        ]);
        // A full join is always hashed, whatever the session's settings, so that a wide command takes linear time.
        add!(self, " FULL JOIN (TABLE read UNION ALL TABLE written) l ON l.root = u.root");
        add!(self, " WHERE coalesce(l.version, 0) <> coalesce(u.version, 0)");

        let claims = || numbered(commits, |commit| &commit.claims);
        if claims().next().is_some() {
            let keys: Argument<'a> = Box::new(claims().map(|(_, key)| &key.0[..]).collect::<Vec<_>>());
            add!(self, " UNION ALL SELECT u.c, {CLAIM_TAKEN}, NULL, NULL, NULL, NULL FROM ");
            self.rows([("c", ints(claims().map(|(number, _)| number))), ("key", (Kind::Bytes, keys))]);
            add!(self, " WHERE (SELECT true FROM claims t WHERE t.key = u.key)");
        }
        for on in [Leased::Job, Leased::ExternalTask] {
            let leases = || numbered(commits, |commit| &commit.leases).filter(move |(_, lease)| lease.on == on);
            if leases().next().is_some() {
                let holders: Argument<'a> =
                    Box::new(leases().map(|(_, lease)| lease.holder.as_str()).collect::<Vec<_>>());
                add!(self, " UNION ALL SELECT u.c, {LEASE_LOST}, NULL, NULL, NULL, NULL FROM ");
                self.rows([
                    ("c", ints(leases().map(|(number, _)| number))),
                    ("root", ints(leases().map(|(_, lease)| lease.id.root.0))),
                    ("n", ints(leases().map(|(_, lease)| lease.id.n.into()))),
                    ("holder", (Kind::Text, holders)),
                ]);
                let table = leased_table(on).name;
                add!(self, " WHERE u.holder IS DISTINCT FROM (SELECT holder FROM {table} t");
                add!(self, " WHERE t.root = u.root AND t.n = u.n FOR UPDATE)");
            }
        }
        add!(self, ")");
    }

    /// `writes` all have one table and one action.
    fn write(&mut self, index: usize, writes: &[(i64, &'a Write)]) {
        let Write { table, action, .. } = *writes[0].1;
        let name = table.name;
        add!(self, ", w{index} AS (");
        match action {
            Action::Insert => add!(self, "INSERT INTO {name} ({0}) SELECT {0} FROM ", table.column_list("")),
            Action::Update => {
                add!(self, "UPDATE {name} t SET {} FROM ", table.assignments(|column| ["u.", column].concat()))
            }
            Action::Forget => add!(self, "UPDATE {name} t SET value = t.key FROM "),
            Action::Delete | Action::Purge => add!(self, "DELETE FROM {name} t USING "),
        }
        let columns = table.given(action).iter().enumerate().map(|(column, &(name, kind))| {
            (name, (kind, array(kind, writes.iter().map(|(_, write)| -> &'a Cell { &write.cells[column] }))))
        });
        self.rows([("c", ints(writes.iter().map(|(number, _)| *number)))].into_iter().chain(columns));
        add!(self, " WHERE u.c <> ALL(ARRAY(SELECT c FROM faults))");
        if action != Action::Insert {
            add!(self, " AND {}", by_index(table.matched(action)));
        }
        add!(self, ")");
    }

    /// Joins the events of the commits that had no fault into one row, or into several where they are many.
    fn publish(&mut self, commits: &'a [Arc<Commit>]) {
        let parcels = || numbered(commits, |commit| &commit.parcels);
        if parcels().next().is_none() {
            return;
        }
        let mut row_of = row_numbers();
        let bodies: Argument<'a> = Box::new(parcels().map(|(_, parcel)| &parcel.body[..]).collect::<Vec<_>>());
        add!(self, ", published AS (INSERT INTO outbox_new (events, at, body)");
        add!(self, " SELECT sum(events), min(at), string_agg(body, ''::bytea ORDER BY place) FROM ");
        self.rows([
            ("c", ints(parcels().map(|(number, _)| number))),
            ("place", ints((0..).zip(parcels()).map(|(place, _)| place))),
            ("r", ints(parcels().map(|(_, parcel)| row_of(parcel)))),
            ("events", ints(parcels().map(|(_, parcel)| parcel.events.cast_signed()))),
            ("at", ints(parcels().map(|(_, parcel)| parcel.at.millis()))),
            ("body", (Kind::Bytes, bodies)),
        ]);
        add!(self, " WHERE u.c <> ALL(ARRAY(SELECT c FROM faults)) GROUP BY r ORDER BY r)");
    }

    /// A table `u` of equally long arrays. In a select list `unnest` streams them, where in FROM it would store each.
    fn rows(&mut self, columns: impl IntoIterator<Item = (&'static str, Array<'a>)>) {
        for (index, (name, array)) in columns.into_iter().enumerate() {
            self.text += if index == 0 { "(SELECT unnest(" } else { ", unnest(" };
            self.bind(array);
            self.text.extend([") AS ", name]);
        }
        self.text += ") u";
    }

    fn bind(&mut self, (kind, array): Array<'a>) {
        self.arguments.push(array);
        add!(self, "${}::{}[]", self.arguments.len(), type_of(kind));
    }
}

type Array<'a> = (Kind, Argument<'a>);

fn ints<'a>(values: impl Iterator<Item = i64>) -> Array<'a> {
    (Kind::Int, Box::new(values.collect::<Vec<_>>()))
}
