//! The forms of plain tasks and of start events.

use std::collections::BTreeMap;

use axum::Json;
use axum::http::StatusCode;
use paraf_engine::commands::{
    CompleteTask, DATE_PATTERN, DefinitionRef, FindForm, FormOf, ReadFormVariables, StartProcess, SubmitStartForm,
    SubmitTaskForm,
};
use paraf_engine::{Code, Error, model};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Named, Target};
use super::instances::Instance;
use super::openapi::Once;
use super::problem::Answer;
use super::tasks::TaskResult;
use super::wire::{Variables, each};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_task_form, submit_task_form)).routes(routes!(get_start_form, submit_start_form))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ProcessForm {
    key: Option<String>,
    /// The deployed Camunda Form that a `formRef` or a `camunda-forms:` key names.
    #[schema(value_type = Option<BTreeMap<String, Value>>)]
    camunda_form: Option<Value>,
    /// Why a Camunda Form that is named cannot be given.
    fault: Option<String>,
    /// Those of `camunda:formData`.
    fields: Vec<GeneratedField>,
    /// The id of the field that stands for the business key.
    business_key_field: Option<String>,
    /// The fields' values, and the other variables that a task sees.
    variables: Vec<FormVariable>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct GeneratedField {
    id: String,
    label: Option<String>,
    /// `string`, `long`, `boolean`, `date`, `enum`, or an application's own.
    r#type: String,
    /// The Java pattern in which a date is given and submitted.
    date_pattern: String,
    choices: Vec<FieldChoice>,
    /// The `config` of each, by name.
    constraints: BTreeMap<String, String>,
}

#[derive(Serialize, ToSchema)]
struct FieldChoice {
    id: String,
    name: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct FormVariable {
    name: String,
    /// Camunda's name for it, such as `Long`.
    r#type: &'static str,
    value: Value,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct FilledStartForm {
    business_key: Option<String>,
    #[serde(default)]
    variables: Variables,
}

/// Read a plain task's form
#[utoipa::path(get, path = "/tasks/{id}/form", tag = "tasks", params(("id" = String, Path)),
    responses((status = OK, body = ProcessForm)))]
async fn get_task_form(call: Call, Target(task): Target) -> Answer<Json<ProcessForm>> {
    read(call, FormOf::Task(task)).await
}

/// Check variables against a plain task's form, and complete the task with them
#[utoipa::path(post, path = "/tasks/{id}/form", tag = "tasks", params(("id" = String, Path), Once),
    request_body = TaskResult, responses((status = NO_CONTENT)))]
async fn submit_task_form(call: Call, Target(task): Target, Body(body): Body<TaskResult>) -> Answer {
    call.perform(SubmitTaskForm(CompleteTask { task, variables: body.variables.into(), return_variables: false })).await
}

/// Read a process's start form
#[utoipa::path(get, path = "/definitions/{id}/form", tag = "processes", params(("id" = String, Path)),
    responses((status = OK, body = ProcessForm)))]
async fn get_start_form(call: Call, Named(id): Named) -> Answer<Json<ProcessForm>> {
    read(call, FormOf::Start(DefinitionRef::Id(id.parse()?))).await
}

/// Check variables against a process's start form, and start it with them
#[utoipa::path(post, path = "/definitions/{id}/form", tag = "processes", params(("id" = String, Path), Once),
    request_body = FilledStartForm, responses((status = CREATED, body = Instance)))]
async fn submit_start_form(call: Call, Named(id): Named, Body(body): Body<FilledStartForm>) -> Answer {
    let start = StartProcess {
        definition: DefinitionRef::Id(id.parse()?),
        business_key: body.business_key.map(Into::into),
        variables: body.variables.into(),
        return_variables: false,
    };
    call.write(SubmitStartForm(start), |view| (StatusCode::CREATED, Json(Instance::from(view)))).await
}

async fn read(call: Call, of: FormOf) -> Answer<Json<ProcessForm>> {
    let form = call.execute(FindForm(of.clone())).await?;
    let variables = call.execute(ReadFormVariables(of.clone())).await?.into_iter();
    let mut deployed = None;
    if form.key.as_ref().map_or(form.reference.is_some(), |key| key.starts_with("camunda-forms:")) {
        deployed = Some(match call.engine.deployed_form(&call.caller, of).await {
            Ok(file) => camunda_form(&file.name, &file.content),
            Err(missing) if matches!(missing.code, Code::NotFound | Code::InvalidRequest) => Err(missing),
            Err(other) => return Err(other.into()),
        });
    }
    let deployed = deployed.transpose();
    Ok(Json(ProcessForm {
        key: form.key.map(Into::into),
        fault: deployed.as_ref().err().map(|error| error.message.to_string()),
        camunda_form: deployed.unwrap_or_default(),
        fields: each(form.declared.fields),
        business_key_field: form.declared.business_key.map(Into::into),
        variables: variables
            .map(|(name, value, kind)| FormVariable { name: name.into(), r#type: kind, value: value.to_json() })
            .collect(),
    }))
}

pub(super) fn camunda_form(name: &str, content: &[u8]) -> Result<Value, Error> {
    let form = paraf_engine::expr::read_json(content).ok().filter(|form: &Value| form["components"].is_array());
    let expected = "a JSON object with `components`";
    form.ok_or_else(|| Code::InvalidDefinition.because(format!("the file '{name}' is not a Camunda Form: {expected}")))
}

impl From<model::FormField> for GeneratedField {
    fn from(field: model::FormField) -> Self {
        let choices = field.choices.into_iter();
        Self {
            id: field.id.into(),
            label: field.label.map(Into::into),
            r#type: field.kind.into(),
            date_pattern: field.date_pattern.as_deref().unwrap_or(DATE_PATTERN).into(),
            choices: choices.map(|(id, name)| FieldChoice { id: id.into(), name: name.map(Into::into) }).collect(),
            constraints: field.constraints.into_iter().map(|(name, config)| (name.into(), config.into())).collect(),
        }
    }
}
