//! Figures for tuning approval rules, read from the records of a period's requests.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use paraf_expr::{Name, Time};
use paraf_kernel::access::Caller;
use paraf_kernel::approval::{Request, State, Step};
use paraf_kernel::{Code, Error, Root, decode};
use paraf_model::approval::event;
use paraf_store::rows::{RequestRow, RootRow};
use paraf_store::{Condition, Order, Query};

use super::DocumentFilter;
use super::documents::audited;
use crate::Engine;
use crate::engine::compute;

const MOST_REQUESTS: u64 = 500_000;
const PAGE: u64 = 500;
const PERIOD: Duration = Duration::from_hours(30 * 24);

/// Requests by when they were submitted. The period defaults to the 30 days before its end, which defaults to now.
#[derive(Clone, Debug, Default)]
pub struct FigureFilter {
    pub document: DocumentFilter,
    pub definition: Option<Name>,
    pub from: Option<Time>,
    pub before: Option<Time>,
    /// In which days begin and end. Defaults to UTC.
    pub zone: Option<TimeZone>,
}

pub struct Figures {
    pub from: Time,
    pub before: Time,
    /// By code, over all versions.
    pub definitions: BTreeMap<Name, DefinitionFigures>,
    /// The requests of all definitions.
    pub total: Outcomes,
    /// The same, by the day of their submission. A day without any is left out.
    pub days: BTreeMap<Date, Outcomes>,
}

#[derive(Debug, Default)]
pub struct DefinitionFigures {
    /// How requests stopped being pending.
    pub requests: Outcomes,
    pub unattended: u64,
    pub executed: u64,
    pub unknown: u64,
    /// Approved, and expired unused.
    pub lapsed: u64,
    /// Each opening of a step counts.
    pub steps: BTreeMap<Name, Outcomes>,
}

#[derive(Debug, Default)]
pub struct Outcomes {
    pub open: u64,
    pub approved: u64,
    pub rejected: u64,
    pub changes_requested: u64,
    pub expired: u64,
    /// Cancelled, superseded or sent back, or answered by a service with an event of its own.
    pub other: u64,
    /// Those that passed a due time.
    pub overdue: u64,
    /// Wall time until each decision or expiry, shortest first.
    pub waits: Vec<Duration>,
}

impl Engine {
    pub async fn figures(&self, caller: &Caller, filter: FigureFilter) -> Result<Figures, Error> {
        let (store, FigureFilter { document, definition, from, before, zone }) = (&self.0.store, filter);
        let before = before.unwrap_or(store.now().plus(Duration::from_millis(1)));
        let from = from.unwrap_or(Time::from_millis(before.millis() - PERIOD.as_millis() as i64));
        if from >= before {
            return Err(Code::InvalidRequest.because("the period ends before it begins"));
        }
        let query = self.with_access(caller, move |access| {
            let versions = definition.as_ref().map(|code| access.home.versions_of(code)).transpose()?;
            let of_code =
                versions.map(|all| RequestRow::definition().among(all.releases.iter().map(|it| it.definition)));
            let wanted = of_code.into_iter().fold(audited(access, &document)?, Condition::and);
            Ok(Query::of(RequestRow::tenant().is(access.home.tenant.clone())).and(wanted.unindexed()))
        });
        let query = query.await?.and(RequestRow::submitted_at().below(before));
        let mut rest = RequestRow::submitted_at().at_least(from);
        if store.count(query.clone().and(rest.clone())).await? > MOST_REQUESTS {
            return Err(
                Code::TooLarge.because(format!("figures cover {MOST_REQUESTS} requests at most; shorten the period"))
            );
        }
        let query = query.order_by(Order::literal("submitted_at")).then_by_key().take(PAGE);
        let mut figures =
            Figures { from, before, definitions: BTreeMap::new(), total: Outcomes::default(), days: BTreeMap::new() };
        loop {
            let rows = store.select(query.clone().and(rest)).await?;
            let Some(last) = rows.last() else { break };
            rest = Condition::beyond("(submitted_at, root, n) >", [last.submitted_at.millis()], last.id());
            let roots = store.select(Query::of(RootRow::root().among(rows.iter().map(|row| row.root)))).await?;
            let zone = zone.clone().unwrap_or(TimeZone::UTC);
            figures = compute(move || count(&rows, &roots, &zone, figures)).await??;
        }
        let own = figures.definitions.values_mut().flat_map(|own| own.steps.values_mut().chain([&mut own.requests]));
        own.chain(figures.days.values_mut()).chain([&mut figures.total]).for_each(|all| all.waits.sort_unstable());
        Ok(figures)
    }
}

fn count(rows: &[RequestRow], roots: &[RootRow], zone: &TimeZone, mut figures: Figures) -> Result<Figures, Error> {
    let document = |row: &RootRow| Ok((row.root, decode::<Root>(&row.state)?.document.unwrap_or_default()));
    let documents = roots.iter().map(document).collect::<Result<BTreeMap<_, _>, Error>>()?;
    for row in rows {
        let requests = documents.get(&row.root).into_iter().flat_map(|document| &document.requests);
        let mut from_here = requests.skip_while(|request| request.n != row.n);
        let Some(request) = from_here.next() else { continue };
        // Revisions whose decisions carried over count once, as the last of them.
        if from_here.next().is_none_or(|next| next.submission.operation_id != request.submission.operation_id) {
            figures.definitions.entry(request.submission.definition_code.clone()).or_default().add(request);
            figures.days.entry(zone.to_datetime(row.submitted_at.timestamp()).date()).or_default().add_request(request);
            figures.total.add_request(request);
        }
    }
    Ok(figures)
}

impl DefinitionFigures {
    fn add(&mut self, request: &Request) {
        self.requests.add_request(request);
        self.unattended += u64::from(request.unattended);
        self.executed += u64::from(request.state == State::Executed);
        self.unknown += u64::from(request.state == State::Unknown);
        self.lapsed +=
            u64::from(request.state == State::Expired && matches!(request.decided, Some((State::Approved, _))));
        for step in &request.steps {
            let figures = self.steps.entry(step.key.clone()).or_default();
            figures.add(ending(request, step), Some(step.opened_at), step.clock.overdue.is_some());
        }
    }
}

/// As the state that it stands for. None while it is open.
fn ending(request: &Request, step: &Step) -> Option<(State, Time)> {
    let Some(at) = step.ended_at else {
        return request.decided.map(|(state, at)| (if state == State::Expired { state } else { State::Cancelled }, at));
    };
    let state = match step.outcome().map(Name::as_str) {
        Some(event::APPROVE) => State::Approved,
        Some(event::REJECT) => State::Rejected,
        Some(event::REQUEST_CHANGE) => State::ChangesRequested,
        Some(event::TIMEOUT) => State::Expired,
        _ => State::Cancelled,
    };
    Some((state, at))
}

impl Outcomes {
    fn add_request(&mut self, request: &Request) {
        let began = request.steps.first().map_or(request.submitted_at, |step| step.opened_at.min(request.submitted_at));
        let decided_at = request.decided.map(|(state, at)| {
            let last_step = request.steps.iter().filter_map(|step| step.ended_at).max();
            (state, last_step.filter(|_| state == State::Approved).unwrap_or(at))
        });
        let overdue = request.steps.iter().any(|step| step.clock.overdue.is_some());
        self.add(decided_at, Some(began).filter(|_| !request.unattended), overdue);
    }

    fn add(&mut self, ending: Option<(State, Time)>, began: Option<Time>, overdue: bool) {
        self.overdue += u64::from(overdue);
        let Some((state, at)) = ending else { return self.open += 1 };
        *match state {
            State::Approved => &mut self.approved,
            State::Rejected => &mut self.rejected,
            State::ChangesRequested => &mut self.changes_requested,
            State::Expired => &mut self.expired,
            _ => return self.other += 1,
        } += 1;
        self.waits.extend(began.map(|began| Duration::from_millis(at.millis().abs_diff(began.millis()))));
    }

    pub fn ended(&self) -> u64 {
        self.approved + self.rejected + self.changes_requested + self.expired + self.other
    }

    /// The shortest wait that this share of all waits does not exceed.
    pub fn percentile(&self, percent: usize) -> Option<Duration> {
        self.waits.get((self.waits.len() * percent).div_ceil(100).checked_sub(1)?).copied()
    }
}
