//! Pages of cases, and of what was done on one.

use paraf_expr::{Name, Time};
use paraf_kernel::access::{Access, Caller};
use paraf_kernel::case::{CaseView, Link, Severity, Status};
use paraf_kernel::commands::ReadCases;
use paraf_kernel::{Error, Id, RootId};
use paraf_store::rows::{CaseKeyRow, CaseRow, SummaryRow};
use paraf_store::{Condition, Query};

use super::documents::{Sight, units_below};
use super::{DocumentFilter, Page, Paging};
use crate::lists::candidate_keys;
use crate::trail::case_of;
use crate::{Engine, TrailEntry};

#[derive(Clone, Debug, Default)]
pub struct CaseFilter {
    /// Its unit, priority and summary are held against the case too, and its type and id against the case's links.
    pub document: DocumentFilter,
    pub open: Option<bool>,
    pub kind: Option<Name>,
    pub status: Option<Status>,
    /// The least.
    pub severity: Option<Severity>,
    pub owner: Option<Name>,
    pub group: Option<Name>,
    /// Only those in which the caller has a part by name, group or role.
    pub mine: bool,
    pub overdue: Option<bool>,
    pub escalated: Option<bool>,
    pub key: Option<Name>,
    /// The id of a request, an instance or a case.
    pub linked_to: Option<Id>,
    pub opened_from: Option<Time>,
    pub opened_before: Option<Time>,
}

impl Engine {
    /// Newest first. One that the engine opened counts as old as its document.
    pub async fn cases(&self, caller: &Caller, filter: CaseFilter, paging: Paging) -> Result<Page<CaseView>, Error> {
        let (now, mut named) = (self.0.store.now(), self.named_documents(&filter.document).await?);
        if let Some(key) = filter.lookup() {
            let keyed = self.0.store.select(Query::of(CaseKeyRow::key().is(key))).await?;
            named.get_or_insert_default().extend(keyed.iter().map(|row| row.root));
        }
        let query = self.with_access(caller, move |access| filter.query(access, named.as_deref(), now)).await?;
        let query = query.and_some(paging.after.map(Condition::id_below)).then_by_key_descending();
        let mut rows = self.0.store.select(query.take(paging.wanted())).await?;
        let next = paging.cut(&mut rows, CaseRow::id);
        Ok(Page {
            items: self.execute(caller, ReadCases { cases: rows.iter().map(CaseRow::id).collect() }).await?,
            next,
        })
    }

    pub async fn case(&self, caller: &Caller, id: Id) -> Result<CaseView, Error> {
        self.execute(caller, ReadCases { cases: vec![id] }).await?.pop().ok_or_else(|| Error::not_found("case", id))
    }

    /// Oldest first. The chain of a case that the engine opened is its document's, so a page can be short.
    pub async fn case_trail(
        &self,
        caller: &Caller,
        id: Id,
        paging: Paging<u64>,
    ) -> Result<Page<TrailEntry, u64>, Error> {
        self.case(caller, id).await?;
        let mut items = self.trail(id.root, paging.after.unwrap_or(0), paging.wanted()).await?;
        let next = paging.cut(&mut items, |entry| entry.seq);
        for entry in &mut items {
            entry.retain(|audited| case_of(audited) == Some(id));
        }
        items.retain(|entry| !entry.entry.events.is_empty());
        Ok(Page { items, next })
    }
}

impl CaseFilter {
    fn keys(&self) -> impl Iterator<Item = Name> {
        let linked = self.linked_to.map(|id| CaseKeyRow::of_link(&Link::Case(id)));
        self.key.as_deref().map(CaseKeyRow::of_key).into_iter().chain(linked)
    }

    fn linked_document(&self) -> Option<Name> {
        let (r#type, id) = self.document.document_type.clone().zip(self.document.document_id.clone())?;
        Some(CaseKeyRow::of_link(&Link::Document { r#type, id }))
    }

    /// A key that leaves only a few cases.
    fn lookup(&self) -> Option<Name> {
        self.keys().next().or_else(|| self.linked_document())
    }

    fn query(&self, access: &Access<'_>, named: Option<&[RootId]>, now: Time) -> Result<Query<CaseRow>, Error> {
        let has_key =
            |key: Condition<CaseKeyRow>| Condition::has_row(key.and(Condition::literal("case_keys.n = cases.n")));
        let own = || Ok::<_, Error>(CaseKeyRow::key().among(candidate_keys(access.signed_in()?)));
        let sight = Sight::of(access)?;
        let only_own = self.mine || matches!(sight, Sight::Own(_));
        let seen = match sight {
            _ if only_own => has_key(own()?),
            Sight::Units(units, _) => CaseRow::unit().among(units).or(has_key(own()?)),
            _ => Condition::always(),
        };
        let keyed = self.keys().map(|key| has_key(CaseKeyRow::key().is(key)));
        let about =
            self.document_conditions(access, self.linked_document().map(|key| has_key(CaseKeyRow::key().is(key))))?;
        let all = self.conditions(access, now).chain(keyed).chain(about).fold(seen, Condition::and);
        let in_tenant = CaseRow::tenant().is(access.home.tenant.clone());
        let indexed = match named {
            Some(roots) => Some(CaseRow::root().among(roots.iter().copied())),
            None if self.open == Some(true) || self.overdue == Some(true) => {
                Some(in_tenant.clone().and(Condition::literal("open = 1")))
            }
            None if only_own => Some(Condition::id_found_in(own()?)),
            None => None,
        };
        Ok(Query::of(in_tenant.and(all).unindexed()).and_some(indexed))
    }

    fn conditions(&self, access: &Access<'_>, now: Time) -> impl Iterator<Item = Condition<CaseRow>> {
        let overdue = || CaseRow::open().is(true).and(CaseRow::due_at().is_set()).and(CaseRow::due_at().at_most(now));
        let summarised = |part: &String| {
            let either = "(summaries.n = cases.n OR summaries.n = cases.request)";
            Condition::has(either, SummaryRow::folded().contains(&part.to_lowercase()))
        };
        let conditions = [
            self.open.map(|open| CaseRow::open().is(open)),
            self.kind.clone().map(|kind| CaseRow::kind().is(kind)),
            self.status.map(|status| CaseRow::status().is(status.to_string())),
            self.severity.map(|least| CaseRow::severity().at_least(least as i64)),
            self.owner.clone().map(|owner| CaseRow::owner().is(owner)),
            self.group.clone().map(|group| CaseRow::owning_group().is(group)),
            self.overdue.map(|wanted| overdue().holds(wanted)),
            self.escalated.map(|wanted| CaseRow::escalated().is(wanted)),
            self.opened_from.map(|from| CaseRow::opened_at().at_least(from)),
            self.opened_before.map(|before| CaseRow::opened_at().below(before)),
            self.document.priority.map(|priority| CaseRow::priority().is(priority.rank())),
            self.document.unit.as_ref().map(|top| CaseRow::unit().among(units_below(access, top))),
            self.document.summary.as_ref().map(summarised),
        ];
        conditions.into_iter().flatten()
    }

    fn document_conditions(
        &self,
        access: &Access<'_>,
        linked: Option<Condition<CaseRow>>,
    ) -> Result<Option<Condition<CaseRow>>, Error> {
        let rest =
            DocumentFilter { unit: None, priority: None, summary: None, ..self.document.clone() }.conditions(access)?;
        let linked = linked.filter(|_| rest.len() == 2);
        let of_request =
            rest.into_iter().reduce(Condition::and).map(|all| Condition::has("requests.n = cases.request", all));
        Ok(of_request.into_iter().chain(linked).reduce(Condition::or))
    }
}
