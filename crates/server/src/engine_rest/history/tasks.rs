//! Plain tasks, of processes and of none. Approval tasks are not among them.

use axum::Json;
use paraf_engine::catalog::HistoryLevel;
use paraf_engine::model::NodeKind;
use paraf_engine::process::{IdentityLink, Mark, Task, WaitRecord};
use paraf_engine::rows::{InstanceRow, LoneTaskRow};
use paraf_engine::store::Row;
use paraf_engine::{Condition, Engine, Error, Id, Permission};
use serde_json::{Value, json};

use super::identity_links::{self, Link};
use super::replay::{Past, duration, gather};
use crate::engine_rest::error::Answer;
use crate::engine_rest::extract::Signed;
use crate::engine_rest::query::{Asked, Holder, Item, Page, Resource, Search, Sieve, Sort};
use crate::engine_rest::wire;
use crate::request::Session;

struct OfProcess;
struct Lone;

pub(super) async fn list(Signed(session): Signed, asked: Asked) -> Answer<Json<Vec<Value>>> {
    let search = Search::<OfProcess>::new(&session, &asked)?;
    Ok(Json(match lone(&session, &asked).await? {
        Some(lone) => search.list_with(lone).await?,
        None => search.list().await?,
    }))
}

pub(super) async fn count(Signed(session): Signed, asked: Asked) -> Answer {
    let mut count = Search::<OfProcess>::new(&session, &asked)?.count().await?;
    if let Some(lone) = lone(&session, &asked).await? {
        count += lone.count().await?;
    }
    Ok(Json(json!({ "count": count })))
}

/// None for somebody who may read only certain processes.
async fn lone<'s>(session: &'s Session, asked: &'s Asked) -> Result<Option<Search<'s, Lone>>, Error> {
    let sees = session.engine.with_access(&session.caller, |access| Ok(access.may(Permission::Inspect))).await?;
    sees.then(|| Search::new(session, asked)).transpose()
}

impl Resource for OfProcess {
    type Row = InstanceRow;
    const NAME: &str = "historic task";
    const ONE_PER_ROW: bool = false;
    const HISTORIC: bool = true;

    fn filters(sieve: &mut Sieve<'_, InstanceRow>) {
        process_filters(sieve);
        sieve.while_running(|sieve| sieve.flag_present("unfinished", "endTime", false));
        sieve.flag_present("finished", "endTime", true);
        sieve.moment("started", "startTime");
        sieve.moment("finished", "endTime");
        task_filters(sieve);
    }

    async fn sources(engine: &Engine) -> Result<Option<Condition<InstanceRow>>, Error> {
        engine.instances_with(|kind| matches!(kind, NodeKind::UserTask(_))).await.map(Some)
    }

    fn sorts() -> Vec<Sort<InstanceRow>> {
        // The first of a name counts.
        let by_instance = Sort::in_root("processInstanceId", "processInstanceId", InstanceRow::root());
        Sort::moments(&["startTime", "endTime"]).chain([by_instance]).chain(sorts()).collect()
    }

    async fn items(page: &Page<'_, InstanceRow>) -> Result<Vec<Item>, Error> {
        let read = |past: &Past<'_>| past.waits().filter_map(|(n, record)| show_in(past, n, record)).collect();
        gather(page, HistoryLevel::Activity, read).await
    }
}

impl Resource for Lone {
    type Row = LoneTaskRow;
    const NAME: &str = OfProcess::NAME;
    const ONE_PER_ROW: bool = false;
    const HISTORIC: bool = true;

    fn filters(sieve: &mut Sieve<'_, LoneTaskRow>) {
        sieve.tenant(LoneTaskRow::tenant(), "");
        sieve.custom("taskId", false, |ids| {
            let issued = Condition::id_among(ids.iter().filter_map(|id| id.parse().ok()).collect());
            Ok(issued.or(LoneTaskRow::chosen_id().among(ids.into_iter().map(Into::into))))
        });
        sieve.via(|_| Condition::never(), process_filters);
        sieve.flag("unfinished", || LoneTaskRow::ended_at().is_null());
        sieve.date_field("started", "startTime");
        sieve.flag("finished", || LoneTaskRow::ended_at().is_set());
        sieve.column("finished", LoneTaskRow::ended_at());
        task_filters(sieve);
    }

    fn sorts() -> Vec<Sort<LoneTaskRow>> {
        sorts()
    }

    async fn items(page: &Page<'_, LoneTaskRow>) -> Result<Vec<Item>, Error> {
        let roots: Vec<_> = page.rows.iter().map(|(row, _)| row.root).collect();
        let histories = page.session.engine.known_histories(&roots).await?;
        let item = |(place, row): (usize, &LoneTaskRow)| {
            let (shown, facts) = show(row.id(), histories.get(&row.root)?.waits.get(&row.n)?, None)?;
            let origin = json!({
                "processDefinitionId": null, "processDefinitionKey": null, "processInstanceId": null,
                "rootProcessInstanceId": null, "executionId": null, "activityInstanceId": null,
                "taskDefinitionKey": null, "removalTime": null, "tenantId": wire::tenant(&row.tenant),
            });
            Some(Item { row: place, shown: wire::merged(shown, origin), facts })
        };
        Ok(page.rows.iter().map(|(row, _)| row).enumerate().filter_map(item).collect())
    }
}

fn process_filters(sieve: &mut Sieve<'_, InstanceRow>) {
    sieve.instance();
    sieve.flag("processFinished", || InstanceRow::ended_at().is_set());
    sieve.flag("processUnfinished", || InstanceRow::ended_at().is_null());
}

fn task_filters<R: Row>(sieve: &mut Sieve<'_, R>) {
    sieve.inner_ids("taskId", "id");
    sieve.inner_ids("executionId", "executionId");
    sieve.inner_ids("activityInstanceId", "activityInstanceId");
    let renamed =
        [("taskParentTaskId", "parentTaskId"), ("taskDeleteReason", "deleteReason"), ("taskPriority", "priority")];
    renamed.into_iter().for_each(|(stem, field)| sieve.field(stem, field));
    sieve.recorded("taskAssignee", "assignee");
    sieve.recorded("taskOwner", "owner");
    for name in
        ["taskDefinitionKey", "taskInvolvedUser", "taskInvolvedGroup", "taskHadCandidateUser", "taskHadCandidateGroup"]
    {
        sieve.recorded(name, name);
    }
    sieve.flag_present("assigned", "assignee", true);
    sieve.flag_present("unassigned", "assignee", false);
    sieve.flag_present("withoutTaskDueDate", "due", false);
    sieve.flag_present("withCandidateGroups", "taskHadCandidateGroup", true);
    sieve.flag_present("withoutCandidateGroups", "taskHadCandidateGroup", false);
    sieve.field_ignoring_case("taskName", "name");
    sieve.field_ignoring_case("taskDescription", "description");
    sieve.with_exclusive_bounds(|sieve| {
        sieve.date_field("taskDueDate", "due");
        sieve.date_field("taskFollowUpDate", "followUp");
    });
    sieve.variables("taskVariables", Holder::Own);
    sieve.variables("processVariables", Holder::Instance);
}

fn sorts<R: Row + Clone>() -> Vec<Sort<R>> {
    let places = &["activityInstanceId", "processDefinitionId", "processInstanceId", "executionId", "tenantId"];
    let own =
        &["duration", "endTime", "startTime", "assignee", "owner", "deleteReason", "taskDefinitionKey", "priority"];
    let named = [
        Sort::field("taskId", "id"),
        Sort::field("taskName", "name"),
        Sort::field("taskDescription", "description"),
        Sort::field("dueDate", "due"),
        Sort::field("followUpDate", "followUp"),
    ];
    Sort::fields(places).chain(Sort::fields(own)).chain(named).collect()
}

fn show_in(past: &Past<'_>, n: u32, record: &WaitRecord) -> Option<Item> {
    let command = |mark: &Option<Mark>| mark.as_ref().map(|mark| mark.command);
    let ended_with_instance = command(&record.ended) == command(&past.history.instances.get(&past.row.n)?.ended);
    let (shown, facts) = show(past.id(n), record, past.row.end_reason.as_deref().filter(|_| ended_with_instance))?;
    let place = json!({
        "executionId": past.id(record.token?), "activityInstanceId": past.activity_instance(record.token?),
        "taskDefinitionKey": record.node,
    });
    Some(past.item(wire::merged(shown, place), facts))
}

/// With its facts. `reason` is why it was cancelled, if it was. None for a wait that is no plain task.
fn show(id: Id, record: &WaitRecord, reason: Option<&str>) -> Option<(Value, Value)> {
    let (_, Task { name, description, assignee, priority, due, follow_up, details, .. }) = record.tasks().last()?;
    let (began, ended) = (record.began(), record.ended.as_ref().map(|mark| mark.at));
    let (state, reason) = match (ended, record.canceled) {
        (Some(_), true) => ("Deleted", reason.or(Some("deleted"))),
        (Some(_), false) => ("Completed", Some("completed")),
        _ if record.tasks().any(|(mark, _)| mark.command != began.command) => ("Updated", None),
        _ => ("Created", None),
    };
    let shown = json!({
        "id": details.chosen_id.as_ref().map_or_else(|| json!(id), |chosen| json!(chosen)),
        "name": name, "description": description, "assignee": assignee, "owner": details.owner,
        "priority": priority, "due": due.map(wire::date), "followUp": follow_up.map(wire::date), "parentTaskId": details.parent,
        "startTime": wire::date(began.at), "endTime": ended.map(wire::date), "duration": duration(began.at, ended),
        "deleteReason": reason, "taskState": state, "caseDefinitionKey": null, "caseDefinitionId": null,
        "caseInstanceId": null, "caseExecutionId": null,
    });
    let links: Vec<_> = record.tasks().flat_map(|(_, task)| identity_links::of(task)).collect();
    let named = |is_group, only_candidates: bool| {
        let fits =
            |link: &&Link<'_>| link.is_group == is_group && (link.kind == IdentityLink::CANDIDATE || !only_candidates);
        Vec::from_iter(links.iter().filter(fits).map(|link| link.id))
    };
    let facts = json!({
        "taskInvolvedUser": named(false, false), "taskInvolvedGroup": named(true, false),
        "taskHadCandidateUser": named(false, true), "taskHadCandidateGroup": named(true, true),
    });
    Some((shown, facts))
}
