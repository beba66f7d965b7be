//! The rows by which cases are found.

use std::collections::BTreeSet;

use paraf_expr::Name;
use paraf_kernel::case::{Case, Link};
use paraf_kernel::{Root, RootId};

use crate::Commit;
use crate::rows::{CandidateRow, CaseKeyRow, CaseRow};

impl Commit {
    pub(crate) fn cases(&mut self, root: RootId, before: &Root, after: &Root) {
        for case in after.cases.iter() {
            let earlier = before.cases.get(case.n);
            if earlier != Some(case) {
                let row = |case| case_row(root, &after.tenant, case);
                self.keep(earlier.map(row), Some(row(case)));
                let row = |key: &Name| CaseKeyRow { key: key.clone(), root, n: case.n };
                self.replace_set(&earlier.map(keys).unwrap_or_default(), &keys(case), row);
            }
        }
    }
}

impl CaseKeyRow {
    pub fn of_link(link: &Link) -> Name {
        match link {
            // No name has a control character.
            Link::Document { r#type, id } => format!("document:{type}\n{id}"),
            Link::Request(id) | Link::Process(id) | Link::Case(id) => format!("link:{id}"),
        }
        .into()
    }

    pub fn of_key(key: &str) -> Name {
        format!("key:{key}").into()
    }
}

fn keys(case: &Case) -> BTreeSet<Name> {
    let cause = case.opening.cause.iter().map(|cause| CaseKeyRow::of_link(&Link::Request(cause.request)));
    let links = case.links.iter().map(|(link, _)| CaseKeyRow::of_link(link)).chain(cause);
    let parties = case.parties().map(|party| CandidateRow::key_of(&party));
    parties.chain(links).chain(case.opening.key.as_deref().map(CaseKeyRow::of_key)).collect()
}

fn case_row(root: RootId, tenant: &Name, case: &Case) -> CaseRow {
    CaseRow {
        root,
        n: case.n,
        request: case.opening.cause.as_ref().map(|cause| cause.request.n),
        open: case.is_open(),
        severity: case.severity as i64,
        priority: case.priority.rank(),
        opened_at: case.opened_at,
        due_at: case.deadline.due,
        escalated: !case.escalated_to.is_empty(),
        tenant: tenant.clone(),
        kind: case.opening.kind.clone(),
        status: case.status.to_string().into(),
        unit: case.opening.unit.clone(),
        owner: case.owner.clone(),
        owning_group: case.group.clone(),
    }
}
