//! The query parameters of the lists that are about documents.

use paraf_engine::expr::{Candidate, exact_decimal};
use paraf_engine::worklists::{
    self, ActFilter, Acts, AmountRange, CaseFilter, DocumentFilter, FigureFilter, OperationFilter, RequestFilter,
    TaskFilter,
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::case_view::{CaseSeverity, CaseStatus};
use super::problem::{Answer, Problem};
use super::request_view::{BlockCode, RequestState};
use super::wire::{DocumentPriority, Time, mirror};

mirror!(#[serde(rename_all = "kebab-case")] TaskListView of worklists::Whose { Mine, Claimed, StandingIn, All });

mirror!(#[serde(rename_all = "lowercase")] OperationOrder of worklists::OperationOrder { Age, Expiry, Severity, Amount });

/// Adds the parameters about the document, since serde cannot read a flattened struct from a query.
macro_rules! with_document {
    ($name:ident { $($own:tt)* }) => {
        #[derive(Deserialize, IntoParams)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        #[into_params(parameter_in = Query)]
        pub struct $name {
            $($own)*
            document_type: Option<String>,
            document_id: Option<String>,
            correlation_id: Option<String>,
            requester: Option<String>,
            /// The document's unit, or one above it.
            unit: Option<String>,
            #[param(inline)]
            priority: Option<DocumentPriority>,
            currency: Option<String>,
            /// An exact number, which is included. It needs `currency`.
            min_amount: Option<String>,
            /// An exact number, which is included. It needs `currency`.
            max_amount: Option<String>,
            /// A part of the summary, in any letter case.
            summary: Option<String>,
        }

        impl $name {
            fn document(&mut self) -> Answer<DocumentFilter> {
                Ok(DocumentFilter {
                    document_type: self.document_type.take().map(Into::into),
                    document_id: self.document_id.take().map(Into::into),
                    correlation_id: self.correlation_id.take().map(Into::into),
                    requester: self.requester.take().map(Into::into),
                    unit: self.unit.take().map(Into::into),
                    priority: self.priority.take().map(Into::into),
                    amount: amounts(self.currency.take(), self.min_amount.take(), self.max_amount.take())?,
                    summary: self.summary.take(),
                })
            }
        }
    };
}

with_document!(TaskQuery {
    /// Defaults to `mine`, and with `group`, `role` or `claimedBy` to `all`.
    #[param(inline)]
    view: Option<TaskListView>,
    /// Those that are offered to this group.
    group: Option<String>,
    /// Those that are offered to this role.
    role: Option<String>,
    claimed_by: Option<String>,
    step: Option<String>,
    /// That of a service step.
    topic: Option<String>,
    overdue: Option<bool>,
    escalated: Option<bool>,
});

with_document!(RequestQuery {
    state: Option<RequestState>,
    blocked: Option<bool>,
    blocked_by: Option<BlockCode>,
    unattended: Option<bool>,
    /// Whether a correction waits for a second operator.
    correction_waiting: Option<bool>,
});

with_document!(CaseQuery {
    /// Whether it is neither resolved nor closed.
    open: Option<bool>,
    r#type: Option<String>,
    status: Option<CaseStatus>,
    /// This or a higher one.
    severity: Option<CaseSeverity>,
    owner: Option<String>,
    group: Option<String>,
    /// Only those in which the caller has a part by name, group or role.
    mine: Option<bool>,
    overdue: Option<bool>,
    escalated: Option<bool>,
    key: Option<String>,
    /// The id of a request, a process instance or a case.
    linked_to: Option<String>,
    /// When it was opened.
    from: Option<Time>,
    before: Option<Time>,
});

with_document!(OperationQuery {
    /// As the items have it.
    waits_for: Option<String>,
    /// Whether it will not move without a person.
    stuck: Option<bool>,
    /// Its case has this severity or a higher one.
    severity: Option<CaseSeverity>,
    /// That of its case.
    owner: Option<String>,
    /// That of its case.
    group: Option<String>,
    waiting_before: Option<Time>,
    expires_before: Option<Time>,
    /// Defaults to `age`. `amount` needs `currency`.
    #[param(inline)]
    sort: Option<OperationOrder>,
});

with_document!(FigureQuery {
    /// A code.
    definition: Option<String>,
    /// When requests were submitted. Defaults to 30 days before `before`.
    from: Option<Time>,
    /// Defaults to now.
    before: Option<Time>,
    /// The time zone of `days`, such as `Europe/Amsterdam`. Defaults to UTC.
    zone: Option<String>,
});

with_document!(DecisionQuery {
    /// Defaults to the caller, unless there is `onBehalfOf` or `refused=true`.
    actor: Option<String>,
    on_behalf_of: Option<String>,
    refused: Option<bool>,
    from: Option<Time>,
    before: Option<Time>,
});

with_document!(CorrectionQuery {
    /// The operator who made or proposed it.
    actor: Option<String>,
    from: Option<Time>,
    before: Option<Time>,
});

fn amounts(currency: Option<String>, least: Option<String>, most: Option<String>) -> Answer<Option<AmountRange>> {
    let bound = |name, text: Option<String>| {
        let number = text.as_deref().map(exact_decimal).transpose();
        number.map_err(|_| Problem::invalid(format!("{name} must be a number of up to 28 digits, such as 1250.00")))
    };
    match (currency, bound("minAmount", least)?, bound("maxAmount", most)?) {
        (Some(currency), least, most) => Ok(Some(AmountRange { currency: currency.into(), least, most })),
        (None, None, None) => Ok(None),
        (None, ..) => Err(Problem::invalid("minAmount and maxAmount need a currency")),
    }
}

impl TaskQuery {
    pub fn filter(mut self) -> Answer<TaskFilter> {
        let document = self.document()?;
        let queue = match (self.group, self.role) {
            (Some(_), Some(_)) => return Err(Problem::invalid("name a group or a role, not both")),
            (Some(group), None) => Some(Candidate::Group(group.into())),
            (None, role) => role.map(|role| Candidate::Role(role.into())),
        };
        let of_others = queue.is_some() || self.claimed_by.is_some();
        Ok(TaskFilter {
            whose: self.view.unwrap_or(if of_others { TaskListView::All } else { TaskListView::Mine }).into(),
            queue,
            claimed_by: self.claimed_by.map(Into::into),
            step: self.step.map(Into::into),
            topic: self.topic.map(Into::into),
            overdue: self.overdue,
            escalated: self.escalated,
            document,
        })
    }
}

impl RequestQuery {
    pub fn filter(mut self) -> Answer<RequestFilter> {
        Ok(RequestFilter {
            document: self.document()?,
            state: self.state.map(Into::into),
            blocked: self.blocked,
            blocked_by: self.blocked_by.map(Into::into),
            unattended: self.unattended,
            correction_waiting: self.correction_waiting,
        })
    }
}

impl CaseQuery {
    pub fn filter(mut self) -> Answer<CaseFilter> {
        Ok(CaseFilter {
            document: self.document()?,
            open: self.open,
            kind: self.r#type.map(Into::into),
            status: self.status.map(Into::into),
            severity: self.severity.map(Into::into),
            owner: self.owner.map(Into::into),
            group: self.group.map(Into::into),
            mine: self.mine.unwrap_or(false),
            overdue: self.overdue,
            escalated: self.escalated,
            key: self.key.map(Into::into),
            linked_to: self.linked_to.map(|id| id.parse()).transpose()?,
            opened_from: self.from.map(|time| time.0),
            opened_before: self.before.map(|time| time.0),
        })
    }
}

impl OperationQuery {
    pub fn filter(mut self) -> Answer<OperationFilter> {
        let hindrance = self.waits_for.take().map(|code| serde_json::from_value(code.into())).transpose();
        Ok(OperationFilter {
            document: self.document()?,
            hindrance: hindrance
                .map_err(|_| Problem::invalid("waitsFor must be a block's code, or another that items have"))?,
            stuck: self.stuck,
            severity: self.severity.map(Into::into),
            owner: self.owner.map(Into::into),
            group: self.group.map(Into::into),
            waiting_before: self.waiting_before.map(|time| time.0),
            expires_before: self.expires_before.map(|time| time.0),
            order: self.sort.map(Into::into).unwrap_or_default(),
        })
    }
}

impl FigureQuery {
    pub fn filter(mut self) -> Answer<FigureFilter> {
        let unknown = |_| Problem::invalid("`zone` must name a time zone, such as Europe/Amsterdam");
        Ok(FigureFilter {
            document: self.document()?,
            zone: self.zone.as_deref().map(paraf_engine::TimeZone::get).transpose().map_err(unknown)?,
            definition: self.definition.map(Into::into),
            from: self.from.map(|time| time.0),
            before: self.before.map(|time| time.0),
        })
    }
}

impl DecisionQuery {
    pub fn filter(mut self) -> Answer<ActFilter> {
        Ok(ActFilter {
            document: self.document()?,
            acts: self.refused.map_or(Acts::Decisions, |refused| if refused { Acts::Refused } else { Acts::Recorded }),
            actor: self.actor.map(Into::into),
            on_behalf_of: self.on_behalf_of.map(Into::into),
            from: self.from.map(|time| time.0),
            before: self.before.map(|time| time.0),
        })
    }
}

impl CorrectionQuery {
    pub fn filter(mut self) -> Answer<ActFilter> {
        Ok(ActFilter {
            document: self.document()?,
            acts: Acts::Corrections,
            actor: self.actor.map(Into::into),
            on_behalf_of: None,
            from: self.from.map(|time| time.0),
            before: self.before.map(|time| time.0),
        })
    }
}
