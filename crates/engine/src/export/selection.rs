//! Which documents an export is about, and which of them its caller may have.

use std::collections::BTreeSet;

use jiff::civil::Date;
use paraf_expr::{Name, Time};
use paraf_kernel::access::{Caller, Permission};
use paraf_kernel::{Code, Command, Decided, Error, Id, RootId, Tx};
use paraf_store::rows::{CaseRow, RequestRow};
use paraf_store::{Condition, Query};

use super::{MOST_DOCUMENTS, too_large};
use crate::Engine;
use crate::scan::Scan;

#[derive(Clone, Debug)]
pub struct Export {
    /// Defaults to the caller's own. Only the system may name another.
    pub tenant: Option<Name>,
    pub subject: Subject,
}

#[derive(Clone, Debug)]
pub enum Subject {
    /// The type is needed only where several have a document of that id.
    Document { id: Name, kind: Option<Name> },
    /// One that the engine opened comes with its document.
    Case(Id),
    /// The documents with a revision that was submitted in the period, and the cases that were opened in it, for the
    /// unit or one below it.
    Period {
        /// None for the whole tenant.
        unit: Option<Name>,
        /// A time, or a day in the engine's zone.
        from: String,
        /// A time before which it ends, or its last day.
        to: String,
    },
}

pub(super) struct Selection {
    pub scope: Scope,
    pub title: String,
    pub roots: BTreeSet<RootId>,
    pub is_one_document: bool,
}

pub(super) struct Scope {
    pub tenant: Name,
    pub user: Option<Name>,
    /// None where the caller's role has no scope.
    allowed: Option<BTreeSet<Name>>,
    wanted: Option<Vec<Name>>,
}

impl Scope {
    pub fn covers(&self, unit: Option<&str>) -> bool {
        self.allowed.as_ref().is_none_or(|allowed| unit.is_some_and(|unit| allowed.contains(unit)))
    }
}

impl Command for Export {
    type Reply = Private;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Private> {
        let access = tx.access;
        let catalog = match &self.tenant {
            Some(tenant) if *tenant != access.home.tenant => access.require_system().map(|()| tx.catalog(tenant))??,
            _ => access.home,
        };
        let units = || catalog.units.keys().cloned();
        let may_in = |unit: &Name| access.may_in(Permission::Export, Some(unit));
        let allowed = (!access.may(Permission::Export)).then(|| units().filter(may_in).collect::<BTreeSet<_>>());
        let mut wanted = None;
        match &self.subject {
            Subject::Period { unit: Some(unit), .. } => {
                if allowed.as_ref().is_some_and(|allowed| !allowed.contains(unit)) {
                    return Err(Code::NotPermitted.because(format!("this needs the role auditor for '{unit}'")).into());
                }
                catalog.units.get(unit).ok_or_else(|| Error::not_found("unit", unit))?;
                wanted = Some(units().filter(|below| catalog.ancestry(below).any(|up| up.id == *unit)).collect());
            }
            Subject::Document { .. } | Subject::Case(_)
                if allowed.as_ref().is_some_and(|allowed| !allowed.is_empty()) => {}
            _ => access.require(Permission::Export)?,
        }
        let user = access.user().map(|user| user.id.clone());
        Ok(Private(Scope { tenant: catalog.tenant.clone(), user, allowed, wanted }))
    }
}

/// Of use only to [`Engine::export`].
pub struct Private(Scope);

impl Engine {
    pub(super) async fn select(&self, caller: &Caller, export: Export) -> Result<Selection, Error> {
        let Private(scope) = self.execute(caller, export.clone()).await?;
        let (filter, cases, title) = match &export.subject {
            Subject::Document { id, kind } => {
                let of_kind = kind.clone().map(|kind| RequestRow::document_type().is(kind));
                (Query::of(RequestRow::document_id().is(id.clone())).and_some(of_kind), None, format!("Document {id}"))
            }
            Subject::Case(id) => {
                (Query::of(Condition::never()), Some(Query::of(Condition::id_is(*id))), format!("Case {id}"))
            }
            Subject::Period { unit, from, to } => {
                let (from, to) = (self.bound(from, 0)?, self.bound(to, 1)?);
                if from >= to {
                    return Err(Code::InvalidRequest.because("the period ends before it begins"));
                }
                let filter = Query::of(RequestRow::submitted_at().at_least(from))
                    .and(RequestRow::submitted_at().below(to))
                    .and_some(scope.wanted.clone().map(|units| RequestRow::unit().among(units)));
                let unit =
                    unit.as_ref().map_or("all units".to_owned(), |unit| format!("{unit} and the units below it"));
                let cases = Query::of(CaseRow::opened_at().at_least(from))
                    .and(CaseRow::opened_at().below(to))
                    .and(CaseRow::request().is_null())
                    .and_some(scope.wanted.clone().map(|units| CaseRow::unit().among(units)));
                (filter, Some(cases), format!("Documents of {unit}, submitted from {from} until before {to}"))
            }
        };
        let mut requests = Scan::new(&self.0.store, filter.and(RequestRow::tenant().is(scope.tenant.clone())), 1024);
        let mut roots = BTreeSet::new();
        while let Some(request) = requests.next_if(|_| true).await? {
            roots.extend(scope.covers(request.unit.as_deref()).then_some(request.root));
            if roots.len() > MOST_DOCUMENTS {
                return Err(too_large());
            }
        }
        if let Some(cases) = cases {
            let cases = self
                .0
                .store
                .select(cases.and(CaseRow::tenant().is(scope.tenant.clone())).take(MOST_DOCUMENTS as u64 + 1))
                .await?;
            roots.extend(cases.iter().filter(|case| scope.covers(case.unit.as_deref())).map(|case| case.root));
            if cases.len().max(roots.len()) > MOST_DOCUMENTS {
                return Err(too_large());
            }
        }
        let is_one_document = match (&export.subject, roots.len()) {
            (Subject::Period { .. }, _) => false,
            (Subject::Document { id, .. }, 0) => return Err(Error::not_found("document", id)),
            (Subject::Case(id), 0) => return Err(Error::not_found("case", id)),
            (Subject::Case(_), _) | (Subject::Document { .. }, 1) => true,
            (Subject::Document { id, .. }, _) => {
                return Err(
                    Code::InvalidRequest.because(format!("several documents have the id '{id}'; name the type"))
                );
            }
        };
        Ok(Selection { scope, title, roots, is_one_document })
    }

    /// A time as it is, or the start of the day that is `days_on` from a date.
    fn bound(&self, text: &str, days_on: i64) -> Result<Time, Error> {
        let day = || {
            let day: Date = Some(text).filter(|text| !text.contains(':'))?.parse().ok()?;
            let start =
                day.checked_add(jiff::Span::new().days(days_on)).ok()?.to_zoned_datetime(self.0.zone.clone()).ok()?;
            Some(start.timestamp().into())
        };
        let forms = "a date such as 2030-01-31 or a time such as 2030-01-31T09:00:00Z";
        text.parse().ok().or_else(day).ok_or_else(|| Code::InvalidRequest.because(format!("'{text}' is not {forms}")))
    }
}
