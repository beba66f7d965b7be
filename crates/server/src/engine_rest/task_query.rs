//! Lists of plain user tasks. Approval tasks are not among them.

use std::collections::BTreeMap;

use axum::Json;
use paraf_engine::catalog::Definition;
use paraf_engine::commands::{ReadInbox, ReadScope, VariableScope};
use paraf_engine::expr::Candidate;
use paraf_engine::process::TaskDetails;
use paraf_engine::rows::{CandidateRow, LoneTaskRow, TaskRow};
use paraf_engine::{Caller, Code, Condition, Error, Name, Query};
use serde_json::{Map, Value, json};

use super::error::Answer;
use super::extract::{Signed, flag};
use super::operations::Operations;
use super::query::{self, Asked, Holder, Item, Page, Resource, Sieve, Sort};
use super::tasks::OnTask;
use super::variables::show_all;
use super::wire;
use crate::request::Session;

const REPORT_PAGE: u64 = 1000;
const WITH_REMARKS: &str = "withCommentAttachmentInfo";
const WITH_VARIABLES: &str = "withTaskVariablesInReturn";
const WITH_LOCAL_VARIABLES: &str = "withTaskLocalVariablesInReturn";

pub(super) fn operations() -> Operations {
    Operations::default()
        .get("/task", list)
        .post("/task", list)
        .get("/task/count", count)
        .post("/task/count", count)
        .get("/task/{id}", one)
        .get("/task/report/candidate-group-count", count_by_group)
}

async fn list(Signed(session): Signed, asked: Asked) -> Answer<Json<Vec<Value>>> {
    let asked = with_memberships(&session, asked).await?;
    query::list::<TaskRow>(Signed(session), asked).await
}

async fn count(Signed(session): Signed, asked: Asked) -> Answer {
    let asked = with_memberships(&session, asked).await?;
    query::count::<TaskRow>(Signed(session), asked).await
}

async fn one(OnTask(session, id): OnTask, asked: Asked) -> Answer {
    Ok(Json(query::find::<TaskRow>(&session, &asked, &id.to_string()).await?.shown))
}

/// Replaces each `candidateUser` by the keys under which that user is offered tasks, which the directory knows.
async fn with_memberships(session: &Session, mut asked: Asked) -> Result<Asked, Error> {
    async fn replace(session: &Session, filters: &mut Map<String, Value>) -> Result<(), Error> {
        let Some(given) = filters.get_mut("candidateUser").filter(|given| !given.is_null()) else { return Ok(()) };
        let id = Name::from(given.as_str().ok_or_else(|| Code::InvalidRequest.because("candidateUser takes text"))?);
        let keys = session.engine.with_access(&session.caller, move |access| {
            let groups = access.home.user(&id).into_iter().flat_map(|user| user.memberships());
            Ok(groups.chain([Candidate::User(id.clone())]).map(|it| CandidateRow::key_of(&it)).collect::<Vec<_>>())
        });
        *given = json!(keys.await?);
        Ok(())
    }
    replace(session, &mut asked.filters).await?;
    if let Some(Value::Array(alternatives)) = asked.filters.get_mut("orQueries") {
        for filters in alternatives.iter_mut().filter_map(Value::as_object_mut) {
            replace(session, filters).await?;
        }
    }
    Ok(asked)
}

/// Of the tasks that nobody has claimed. Those that are offered to no group count under null.
async fn count_by_group(Signed(session): Signed) -> Answer {
    let first = Query::of(TaskRow::assignee().is_null()).then_by_key().take(REPORT_PAGE);
    let (mut counts, mut next) = (BTreeMap::<Option<Name>, usize>::new(), Some(first.clone()));
    while let Some(query) = next {
        let tasks = session.engine.list(&session.caller, query).await?;
        let read = ReadInbox { tasks: tasks.iter().map(|(row, _)| row.id()).collect(), actionable: false };
        for view in session.engine.execute(&Caller::System, read).await? {
            let groups = view.task.candidates.into_iter().filter_map(|candidate| match candidate {
                Candidate::Group(group) => Some(Some(group)),
                _ => None,
            });
            let mut groups: Vec<_> = groups.collect();
            groups.resize(groups.len().max(1), None);
            groups.into_iter().for_each(|group| *counts.entry(group).or_default() += 1);
        }
        next = tasks.last().map(|(row, _)| first.clone().after(row.clone()));
    }
    Ok(Json(counts.iter().map(|(group, count)| json!({ "groupName": group, "taskCount": count })).collect()))
}

/// By the ids that Paraf issued, and by those that clients chose.
pub(super) fn tasks_among(ids: Vec<String>) -> Condition<TaskRow> {
    let issued = Condition::id_among(ids.iter().filter_map(|id| id.parse().ok()).collect());
    let chosen: Vec<_> = ids.into_iter().filter(|id| id.parse::<paraf_engine::Id>().is_err()).map(Name::from).collect();
    if chosen.is_empty() { issued } else { issued.or(Condition::id_found_in(LoneTaskRow::chosen_id().among(chosen))) }
}

/// Filters on candidates leave out the tasks that have an assignee, unless those are asked for.
fn candidate_filters(sieve: &mut Sieve<'_, TaskRow>) {
    let with_assigned = sieve.sibling("includeAssignedTasks");
    let open = |it: Condition<TaskRow>| if with_assigned { it } else { it.and(TaskRow::assignee().is_null()) };
    let like = |pattern: &str| Condition::id_found_in(CandidateRow::candidate().like(pattern));
    let of_groups = |ids: Vec<String>| {
        Ok(open(Condition::found_by(ids.into_iter().map(|id| CandidateRow::key_of(&Candidate::Group(id.into()))))))
    };
    sieve.options(&["includeAssignedTasks"]);
    sieve.custom("candidateGroup", false, of_groups);
    sieve.custom("candidateGroups", true, of_groups);
    sieve.custom("candidateGroupLike", false, |given| Ok(open(like(&format!("group:{}", given[0])))));
    sieve.custom("candidateUser", true, |keys| Ok(open(Condition::found_by(keys.into_iter().map(Name::from)))));
    for (kind, pattern) in [("Groups", "group:%"), ("Users", "user:%")] {
        sieve.flag(&format!("withCandidate{kind}"), || open(like(pattern)));
        sieve.flag(&format!("withoutCandidate{kind}"), || open(like(pattern).negated()));
    }
}

impl Resource for TaskRow {
    type Row = Self;
    const NAME: &str = "open task";

    fn filters(sieve: &mut Sieve<'_, Self>) {
        sieve.aliases(&[
            ("dueDate", "due"),
            ("followUpDate", "followUp"),
            ("followUpBeforeOrNotExistent", "followUpIfAnyBefore"),
            ("createdOn", "created"),
            ("minPriority", "priorityHigherThanOrEquals"),
            ("maxPriority", "priorityLowerThanOrEquals"),
        ]);
        sieve.custom("taskId", false, |ids| Ok(tasks_among(ids)));
        sieve.custom("taskIdIn", true, |ids| Ok(tasks_among(ids)));
        sieve.ids("activityInstanceId", |ids| Condition::ids_in(Self::token(), ids));
        sieve.via(|it| Self::token().is_set().and(it), |sieve| sieve.column("taskDefinitionKey", Self::node()));
        sieve.field_ignoring_case("name", "name");
        sieve.field_ignoring_case("description", "description");
        sieve.fields(&["delegationState", "parentTaskId"]);
        sieve.column("priority", Self::priority());
        sieve.column("assignee", Self::assignee());
        sieve.flag("assigned", || Self::assignee().is_set());
        sieve.flag("unassigned", || Self::assignee().is_null());
        sieve.custom("owner", false, |user| Ok(Condition::found_by([CandidateRow::key_of_owner(&user[0])])));
        sieve.custom("involvedUser", false, |user| {
            let (user, proposed) = (user[0].as_str(), CandidateRow::key_of(&Candidate::User(user[0].as_str().into())));
            let keys = [proposed, CandidateRow::key_of_owner(user), CandidateRow::key_of_linked(user)];
            Ok(Self::assignee().is(user).or(Condition::found_by(keys)))
        });
        candidate_filters(sieve);
        sieve.column("due", Self::due_at());
        sieve.flag("withoutDueDate", || Self::due_at().is_null());
        sieve.column("followUp", Self::follow_up_at());
        sieve.via(
            |before| Self::follow_up_at().is_null().or(before),
            |sieve| sieve.column("followUpIfAny", Self::follow_up_at()),
        );
        sieve.column("created", Self::created_at());
        sieve.date_field("updated", "changed");
        sieve.suspension(Self::suspended());
        sieve.variables("taskVariables", Holder::Own);
        sieve.variables("processVariables", Holder::Instance);
        sieve.options(&[WITH_REMARKS, WITH_VARIABLES, WITH_LOCAL_VARIABLES]);
        sieve.wait("");
    }

    fn sorts() -> Vec<Sort<Self>> {
        let named = [
            Sort::time("created", "created", Self::created_at(), |row| Some(row.created_at)),
            Sort::time("dueDate", "due", Self::due_at(), |row| row.due_at),
            Sort::column("followUpDate", "followUp", Self::follow_up_at()),
            Sort::column("priority", "priority", Self::priority()),
            Sort::column("name", "name", Self::name()),
            Sort::column("assignee", "assignee", Self::assignee()),
            Sort::column("description", "description", Self::description()),
            Sort::field("id", "shownId"),
            Sort::in_root("instanceId", "processInstanceId", Self::root()),
        ];
        let by_variable = Sort::fields(&["processVariable", "executionVariable", "taskVariable"]);
        let by_field = Sort::fields(&["executionId", "lastUpdated", "nameCaseInsensitive", "tenantId"]);
        by_field.chain(by_variable).chain(named).collect()
    }

    async fn items(page: &Page<'_, Self::Row>) -> Result<Vec<Item>, Error> {
        let is_set = |name| match page.asked.filters.get(name) {
            Some(Value::String(text)) => flag(name, text),
            other => Ok(other == Some(&Value::Bool(true))),
        };
        let (with_remarks, with_all) = (is_set(WITH_REMARKS)?, is_set(WITH_VARIABLES)?);
        let (with_variables, mut items) = (with_all || is_set(WITH_LOCAL_VARIABLES)?, Vec::new());
        for (place, (row, definition)) in page.rows.iter().enumerate() {
            let details = row.read_details()?;
            let mut shown = show_task(row, &details, definition.as_deref());
            if with_remarks {
                (shown["comment"], shown["attachment"]) = (json!(details.comments > 0), json!(details.attachments > 0));
            }
            if with_variables {
                let read =
                    ReadScope { scope: VariableScope { id: row.id(), is_task: true, local: !with_all }, name: None };
                match page.session.engine.execute(&page.session.caller, read).await {
                    Err(error) if error.code == Code::NotFound => continue,
                    variables => shown["variables"] = show_all(&variables?, true),
                }
            }
            let changed = wire::date(details.updated.unwrap_or(row.created_at));
            let folded = row.name.as_ref().map(|name| name.to_lowercase());
            let facts =
                json!({ "id": row.id(), "shownId": shown["id"], "nameCaseInsensitive": folded, "changed": changed });
            items.push(Item { row: place, shown, facts });
        }
        Ok(items)
    }
}

pub(super) fn shown_id(row: &TaskRow, details: &TaskDetails) -> String {
    details.chosen_id.as_ref().map_or_else(|| row.id().to_string(), Name::to_string)
}

fn show_task(row: &TaskRow, details: &TaskDetails, definition: Option<&Definition>) -> Value {
    json!({
        "id": shown_id(row, details), "name": row.name, "assignee": row.assignee, "owner": details.owner,
        "created": wire::date(row.created_at), "lastUpdated": details.updated.map(wire::date),
        "due": row.due_at.map(wire::date), "followUp": row.follow_up_at.map(wire::date),
        "delegationState": details.delegation, "description": row.description, "executionId": row.execution_id(),
        "parentTaskId": details.parent, "priority": row.priority,
        "processDefinitionId": definition.map(|definition| definition.info.long_id()),
        "processInstanceId": row.instance_id(), "taskDefinitionKey": row.token.map(|_| &row.node),
        "caseExecutionId": null, "caseInstanceId": null, "caseDefinitionId": null, "suspended": row.suspended,
        "formKey": row.form_key, "camundaFormRef": details.form, "tenantId": wire::tenant(&row.tenant),
        "taskState": if details.updated.is_some() { "Updated" } else { "Created" },
    })
}
