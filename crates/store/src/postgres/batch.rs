//! A batch of commits as one statement with array parameters.
//!
//! The statement locks the roots, lists in `faults` the commits whose conditions do not hold, and writes the rows
//! of all the others. It names only the tables that the batch touches, and is prepared once for each such shape.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use paraf_kernel::{Leased, RootId};

use super::{Argument, array};
use crate::cell::Kind;
use crate::commit::{Write, leased_table};
use crate::rows::RootRow;
use crate::store::misshapen;
use crate::table::{Action, Row};
use crate::{Cell, Commit, Outcome, Rows, StoreError};

const STALE: i64 = 1;
const CLAIM_TAKEN: i64 = 2;
const LEASE_LOST: i64 = 3;

#[derive(Default)]
struct Statement<'a> {
    text: String,
    arguments: Vec<Argument<'a>>,
}

pub(super) fn statement(commits: &[Arc<Commit>]) -> (String, Vec<Argument<'_>>) {
    let mut statement = Statement::default();
    statement.lock(commits);
    statement.find_faults(commits);
    let mut alike = BTreeMap::<_, Vec<_>>::new();
    for (number, write) in numbered(commits, |commit| &commit.writes) {
        alike.entry((write.table.name, write.action)).or_default().push((number, write));
    }
    alike.values().enumerate().for_each(|(index, writes)| statement.write(index, writes));
    statement.text += " SELECT * FROM faults ORDER BY c, fault";
    (statement.text, statement.arguments)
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

impl<'a> Statement<'a> {
    /// Roots that are only read, such as catalogs, are shared with other replicas.
    fn lock(&mut self, commits: &[Arc<Commit>]) {
        let written: BTreeSet<i64> = commits.iter().flat_map(|commit| &commit.replaced).map(|root| root.0).collect();
        let seen = commits.iter().flat_map(|commit| &commit.seen).map(|(root, _)| root.0);
        let read: BTreeSet<i64> = seen.filter(|root| !written.contains(root)).collect();
        let mut lock = |roots: BTreeSet<i64>, mode: &str| {
            let roots = self.ints(roots.into_iter());
            format!(
                "AS MATERIALIZED (SELECT root, version, tenant, state FROM roots WHERE root = ANY({roots}) ORDER BY root FOR {mode})"
            )
        };
        let (read, written) = (lock(read, "SHARE"), lock(written, "UPDATE"));
        self.text += &format!("WITH read {read}, written {written}");
    }

    fn find_faults(&mut self, commits: &'a [Arc<Commit>]) {
        let seen = || numbered(commits, |commit| &commit.seen);
        let numbers = self.ints(seen().map(|(number, _)| number));
        let roots = self.ints(seen().map(|(_, (root, _))| root.0));
        let versions = self.ints(seen().map(|(_, (_, version))| version.cast_signed()));
        // A full join is always hashed, whatever the session's settings, so that a wide command takes linear time.
        self.text += &format!(
            ", faults AS MATERIALIZED (SELECT u.c, {STALE}::bigint AS fault, u.root, l.version, l.tenant, l.state \
             FROM unnest({numbers}, {roots}, {versions}) u (c, root, version) \
             FULL JOIN (TABLE read UNION ALL TABLE written) l ON l.root = u.root \
             WHERE coalesce(l.version, 0) <> coalesce(u.version, 0)"
        );
        let other = |fault: i64| format!(" UNION ALL SELECT u.c, {fault}, NULL, NULL, NULL, NULL FROM");

        let claims = || numbered(commits, |commit| &commit.claims);
        if claims().next().is_some() {
            let numbers = self.ints(claims().map(|(number, _)| number));
            let keys = self.bind(Kind::Bytes, Box::new(claims().map(|(_, key)| &key.0[..]).collect::<Vec<_>>()));
            let taken = "(SELECT true FROM claims t WHERE t.key = u.key)";
            self.text += &format!("{} unnest({numbers}, {keys}) u (c, key) WHERE {taken}", other(CLAIM_TAKEN));
        }
        for on in [Leased::Job, Leased::ExternalTask] {
            let leases = || numbered(commits, |commit| &commit.leases).filter(move |(_, lease)| lease.on == on);
            if leases().next().is_some() {
                let numbers = self.ints(leases().map(|(number, _)| number));
                let roots = self.ints(leases().map(|(_, lease)| lease.id.root.0));
                let ns = self.ints(leases().map(|(_, lease)| lease.id.n.into()));
                let holders = leases().map(|(_, lease)| lease.holder.as_str()).collect::<Vec<_>>();
                let holders = self.bind(Kind::Text, Box::new(holders));
                self.text += &format!(
                    "{} unnest({numbers}, {roots}, {ns}, {holders}) u (c, root, n, holder) WHERE u.holder IS DISTINCT FROM \
                     (SELECT holder FROM {} t WHERE t.root = u.root AND t.n = u.n FOR UPDATE)",
                    other(LEASE_LOST),
                    leased_table(on).name
                );
            }
        }
        self.text += ")";
    }

    /// `writes` all have one table and one action.
    fn write(&mut self, index: usize, writes: &[(i64, &'a Write)]) {
        let Write { table, action, .. } = *writes[0].1;
        let (mut arrays, mut names) = (self.ints(writes.iter().map(|(number, _)| *number)), "c".to_owned());
        for (column, &(name, kind)) in table.given(action).iter().enumerate() {
            let cells = writes.iter().map(|(_, write)| -> &'a Cell { &write.cells[column] });
            arrays.extend([", ", &self.bind(kind, array(kind, cells))]);
            names.extend([", ", name]);
        }
        let (name, rows) =
            (table.name, format!("unnest({arrays}) u ({names}) WHERE u.c <> ALL(ARRAY(SELECT c FROM faults))"));
        let matched = || by_index(table.matched(action));
        let write = match action {
            Action::Insert => format!("INSERT INTO {name} ({0}) SELECT {0} FROM {rows}", table.column_list("")),
            Action::Update => {
                let assignments = table.assignments(|column| format!("u.{column}"));
                format!("UPDATE {name} t SET {assignments} FROM {rows} AND {}", matched())
            }
            Action::Delete | Action::Purge => format!("DELETE FROM {name} t USING {rows} AND {}", matched()),
        };
        self.text += &format!(", w{index} AS ({write})");
    }

    fn ints(&mut self, values: impl Iterator<Item = i64>) -> String {
        self.bind(Kind::Int, Box::new(values.collect::<Vec<_>>()))
    }

    fn bind(&mut self, kind: Kind, array: Argument<'a>) -> String {
        self.arguments.push(array);
        let element = match kind {
            Kind::Int => "bigint",
            Kind::Text => "text",
            Kind::Bytes => "bytea",
        };
        format!("${}::{element}[]", self.arguments.len())
    }
}
