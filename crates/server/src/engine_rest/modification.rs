//! Modifying and restarting process instances.

use axum::http::StatusCode;
use paraf_engine::commands::{Bulk, Modification, Restart, Rewiring};
use paraf_engine::process::{Instruction, Place, Skip};
use paraf_engine::{Code, Error, Id, Name};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::error::Answer;
use super::extract::{At, Body, Signed};
use super::operations::Operations;
use super::targets::{Instances, Targets};
use super::variables::Given;
use super::{batches, wire};
use crate::request::Session;

pub(super) fn operations() -> Operations {
    Operations::default()
        .post(
            "/process-instance/{id}/modification",
            async |Signed(session), At::<String>(id), Body::<Request>(body)| now(&session, body.modify_one(id)?).await,
        )
        .post(
            "/process-instance/{id}/modification-async",
            async |Signed(session), At::<String>(id), Body::<Request>(body)| {
                later(&session, body.modify_one(id)?).await
            },
        )
        .post("/modification/execute", async |Signed(session), Body::<Request>(body)| {
            now(&session, body.modify_all(&session).await?).await
        })
        .post("/modification/executeAsync", async |Signed(session), Body::<Request>(body)| {
            later(&session, body.modify_all(&session).await?).await
        })
        .post("/process-definition/{id}/restart", async |Signed(session), At::<String>(id), Body::<Request>(body)| {
            now(&session, body.restart(&session, &id).await?).await
        })
        .post(
            "/process-definition/{id}/restart-async",
            async |Signed(session), At::<String>(id), Body::<Request>(body)| {
                later(&session, body.restart(&session, &id).await?).await
            },
        )
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Request {
    process_definition_id: Option<String>,
    instructions: Option<Vec<Step>>,
    annotation: Option<String>,
    initial_variables: Option<bool>,
    without_business_key: Option<bool>,
    #[serde(flatten)]
    skips: Skips,
    #[serde(flatten)]
    instances: Instances,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Skips {
    skip_custom_listeners: Option<bool>,
    skip_io_mappings: Option<bool>,
}

/// An instruction as a request gives it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Step {
    r#type: Option<String>,
    activity_id: Option<Name>,
    transition_id: Option<Name>,
    activity_instance_id: Option<String>,
    transition_instance_id: Option<String>,
    ancestor_activity_instance_id: Option<String>,
    cancel_current_active_activity_instances: Option<bool>,
    variables: Option<Map<String, Value>>,
}

pub(super) async fn now(session: &Session, (action, targets): (Rewiring, Targets)) -> Answer<StatusCode> {
    // A query that finds none is passed, since that is what a repeated request meets.
    targets.apply(session, Bulk::Rewire(action)).await
}

pub(super) async fn later(session: &Session, (action, targets): (Rewiring, Targets)) -> Answer {
    batches::begin(session, Bulk::Rewire(action), targets).await
}

/// The instances of a body that must name some.
pub(super) async fn chosen(session: &Session, instances: &Instances) -> Result<Targets, Error> {
    let is_query = instances.process_instance_query.is_some() || instances.historic_process_instance_query.is_some();
    if !is_query && instances.process_instance_ids.as_ref().is_none_or(Vec::is_empty) {
        return Err(missing("processInstanceIds or a query"));
    }
    instances.targets(session).await
}

pub(super) fn missing(field: &str) -> Error {
    Code::InvalidRequest.because(format!("the request needs {field}"))
}

impl Request {
    fn modify_one(self, id: String) -> Result<(Rewiring, Targets), Error> {
        Ok((Self { process_definition_id: None, ..self }.modification()?, Targets::named(&Some(vec![id]))?))
    }

    async fn modify_all(self, session: &Session) -> Result<(Rewiring, Targets), Error> {
        self.process_definition_id.as_ref().ok_or_else(|| missing("processDefinitionId"))?;
        let targets = chosen(session, &self.instances).await?;
        Ok((self.modification()?, targets))
    }

    fn modification(self) -> Result<Rewiring, Error> {
        Ok(Rewiring::Modify(Modification {
            definition: self.process_definition_id.as_deref().map(wire::definition_id).transpose()?,
            instructions: Step::read_all(self.instructions)?,
            skip: self.skips.into(),
            annotation: self.annotation,
        }))
    }

    async fn restart(self, session: &Session, definition: &str) -> Result<(Rewiring, Targets), Error> {
        let restart = Restart {
            definition: wire::definition_id(definition)?,
            instructions: Step::read_all(self.instructions)?,
            skip: self.skips.into(),
            initial_variables: self.initial_variables == Some(true),
            keeps_business_key: self.without_business_key != Some(true),
        };
        Ok((Rewiring::Restart(restart), chosen(session, &self.instances).await?))
    }
}

impl From<Skips> for Skip {
    fn from(skips: Skips) -> Self {
        Self { listeners: skips.skip_custom_listeners == Some(true), outputs: skips.skip_io_mappings == Some(true) }
    }
}

impl Step {
    pub fn read_all(steps: Option<Vec<Self>>) -> Result<Vec<Instruction>, Error> {
        let steps = steps.filter(|steps| !steps.is_empty()).ok_or_else(|| missing("instructions"))?;
        steps.into_iter().map(Self::read).collect()
    }

    fn read(self) -> Result<Instruction, Error> {
        let activity = || self.activity_id.clone().ok_or_else(|| missing("an activityId in this instruction"));
        let place = match self.r#type.as_deref() {
            Some("cancel") => return self.cancellation(),
            Some("startBeforeActivity") => Place::Before(activity()?),
            Some("startAfterActivity") => Place::After(activity()?),
            Some("startTransition") => Place::Flow(self.transition_id.ok_or_else(|| missing("a transitionId"))?),
            _ => return Err(missing("the type cancel, startBeforeActivity, startAfterActivity or startTransition")),
        };
        let (locals, variables): (Map<_, _>, Map<_, _>) =
            self.variables.into_iter().flatten().partition(|(_, typed)| typed["local"] == true);
        let ancestor = self.ancestor_activity_instance_id.as_deref().map(token).transpose()?;
        Ok(Instruction::Start { place, ancestor, variables: given(variables)?.read()?, locals: given(locals)?.read()? })
    }

    fn cancellation(self) -> Result<Instruction, Error> {
        let only_earlier = self.cancel_current_active_activity_instances == Some(true);
        match (self.activity_id, self.activity_instance_id, self.transition_instance_id) {
            (Some(node), None, None) => Ok(Instruction::Cancel { node, only_earlier }),
            (None, Some(id), None) | (None, None, Some(id)) => token(&id).map(Instruction::CancelToken),
            _ => Err(missing("exactly one of activityId, activityInstanceId and transitionInstanceId to cancel")),
        }
    }
}

fn given(variables: Map<String, Value>) -> Result<Given, Error> {
    let read = Given::deserialize(Value::Object(variables));
    read.map_err(|error| Code::InvalidRequest.because(format!("the variables cannot be read: {error}")))
}

/// The id of an activity instance has its activity's in front.
fn token(id: &str) -> Result<Id, Error> {
    let parsed = id.rsplit(':').next().unwrap_or(id).parse::<Id>();
    parsed.map_err(|_| Code::InvalidRequest.because(format!("there is no activity instance '{id}'")))
}
