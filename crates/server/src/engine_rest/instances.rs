//! Running process instances.

use axum::http::StatusCode;
use paraf_engine::catalog::DefinitionInfo;
use paraf_engine::commands::{CancelInstance, InstanceView};
use paraf_engine::process::Skip;
use paraf_engine::rows::{IncidentRow, InstanceRow};
use paraf_engine::{Code, Condition, Error, Id, Name};
use serde_json::{Value, json};

use super::error::Answer;
use super::extract::{At, Parameters, Signed};
use super::operations::Operations;
use super::query::{self, Holder, Item, Page, Resource, Sieve, Sort};
use super::{activity_tree, wire};

pub(super) struct Running;

pub(super) fn operations() -> Operations {
    Operations::default()
        .searched::<Running>("/process-instance")
        .get("/process-instance/{id}", query::one::<Running>)
        .delete("/process-instance/{id}", cancel)
        .get("/process-instance/{id}/activity-instances", activity_tree::read)
}

pub(super) fn show_started(view: &InstanceView) -> Value {
    let state = if view.ended { InstanceRow::COMPLETED } else { InstanceRow::ACTIVE };
    show(view.id, &view.definition, view.business_key.as_ref(), &view.tenant, state)
}

fn show(id: Id, definition: &DefinitionInfo, business_key: Option<&Name>, tenant: &str, state: &str) -> Value {
    json!({
        "id": id, "definitionId": definition.long_id(), "definitionKey": definition.key, "businessKey": business_key,
        "caseInstanceId": null, "ended": state == InstanceRow::COMPLETED, "suspended": state == InstanceRow::SUSPENDED,
        "tenantId": wire::tenant(tenant), "links": [],
    })
}

async fn cancel(Signed(session): Signed, At(id): At, mut parameters: Parameters) -> Answer<StatusCode> {
    let must_exist = parameters.flag("failIfNotExists", true)?;
    let skip = Skip {
        listeners: parameters.flag("skipCustomListeners", false)?,
        outputs: parameters.flag("skipIoMappings", false)?,
    };
    refuse_to_skip_called(parameters.flag("skipSubprocesses", false)?)?;
    let cancel = async { session.write(CancelInstance { instance: id.parse()?, reason: None, skip }).await };
    match cancel.await {
        Err(error) if must_exist || error.code != Code::NotFound => Err(error.into()),
        _ => Ok(StatusCode::NO_CONTENT),
    }
}

/// A called instance cannot outlive its caller.
pub(super) fn refuse_to_skip_called(skip: bool) -> Result<(), Error> {
    if skip { Err(super::error::unsupported("skipSubprocesses")) } else { Ok(()) }
}

impl Sieve<'_, InstanceRow> {
    /// Who called an instance, and whom it called.
    pub fn calls(&mut self, above: &str, below: &str) {
        self.ids(above, |ids| Condition::ids_in(InstanceRow::parent(), ids));
        self.ids(below, |ids| Condition::is_caller_of(Condition::id_among(ids)));
        self.flag("rootProcessInstances", || InstanceRow::parent().is_null());
    }

    pub fn instance_suspension(&mut self) {
        self.flag("active", || InstanceRow::state().is(InstanceRow::ACTIVE));
        self.flag("suspended", || InstanceRow::state().is(InstanceRow::SUSPENDED));
    }
}

impl Resource for Running {
    type Row = InstanceRow;
    const NAME: &str = "running process instance";

    fn base() -> Option<Condition<InstanceRow>> {
        Some(InstanceRow::ended_at().is_null())
    }

    fn filters(sieve: &mut Sieve<'_, InstanceRow>) {
        sieve.instance();
        sieve.instance_suspension();
        sieve.calls("superProcessInstance", "subProcessInstance");
        sieve.flag("leafProcessInstances", || Condition::is_caller_of(InstanceRow::ended_at().is_null()).negated());
        sieve.via(Condition::has_wait, |sieve| {
            sieve.flag("withIncident", Condition::always);
            sieve.ids("incidentId", Condition::id_among);
            sieve.column("incidentType", IncidentRow::kind());
            sieve.column("incidentMessage", IncidentRow::message());
        });
        sieve.field("activityId", "activities");
        sieve.variables("variables", Holder::Own);
    }

    fn sorts() -> Vec<Sort<InstanceRow>> {
        let by_column = [
            Sort::key("instanceId", InstanceRow::root()),
            Sort::column("businessKey", "businessKey", InstanceRow::business_key()),
        ];
        Sort::fields(&["definitionId", "definitionKey", "tenantId"]).chain(by_column).collect()
    }

    async fn items(page: &Page<'_, InstanceRow>) -> Result<Vec<Item>, Error> {
        let mut items = page.each(|row, definition| {
            json!(definition.map(|it| show(row.id(), &it.info, row.business_key.as_ref(), &row.tenant, &row.state)))
        });
        if page.asked.has(|name| name.starts_with("activityId")) {
            let tokens = page.session.engine.tokens(&page.session.caller, page.instances()).await?;
            let mut activities = vec![Vec::new(); items.len()];
            for token in page.inside(&tokens, |token| json!(token.item.node)) {
                activities[token.row].push(token.shown);
            }
            items.iter_mut().zip(activities).for_each(|(item, all)| item.facts = json!({ "activities": all }));
        }
        Ok(items)
    }
}
