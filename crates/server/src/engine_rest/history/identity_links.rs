//! Who was given a task, and who lost it.

use paraf_engine::catalog::HistoryLevel;
use paraf_engine::expr::Candidate;
use paraf_engine::model::NodeKind;
use paraf_engine::process::{IdentityLink, Task, WaitRecord};
use paraf_engine::rows::InstanceRow;
use paraf_engine::{Condition, Engine, Error};
use serde_json::{Value, json};

use super::replay::{Past, gather};
use crate::engine_rest::query::{Item, Page, Resource, Sieve, Sort};
use crate::engine_rest::wire;

pub(super) struct LinkLog;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Link<'t> {
    pub kind: &'t str,
    pub is_group: bool,
    pub id: &'t str,
}

pub(super) fn of(task: &Task) -> Vec<Link<'_>> {
    let holders = [(IdentityLink::ASSIGNEE, &task.assignee), (IdentityLink::OWNER, &task.details.owner)];
    let holders = holders.into_iter().filter_map(|(kind, id)| Some(Link { kind, is_group: false, id: id.as_ref()? }));
    let candidates = task.candidates.iter().map(|party| (IdentityLink::CANDIDATE, party));
    let others = task.details.links.iter().map(|link| (link.kind.as_str(), &link.party));
    let parties = candidates.chain(others).map(|(kind, party)| {
        let (Candidate::User(id) | Candidate::Group(id) | Candidate::Role(id)) = party;
        Link { kind, is_group: !matches!(party, Candidate::User(_)), id }
    });
    holders.chain(parties).collect()
}

impl Resource for LinkLog {
    type Row = InstanceRow;
    const NAME: &str = "identity link log";
    const ONE_PER_ROW: bool = false;
    const HISTORIC: bool = true;

    fn filters(sieve: &mut Sieve<'_, InstanceRow>) {
        sieve.instance();
        sieve.inner_ids("taskId", "taskId");
        sieve.fields(&["type", "userId", "groupId", "operationType", "assignerId"]);
        sieve.moment("date", "time");
    }

    async fn sources(engine: &Engine) -> Result<Option<Condition<InstanceRow>>, Error> {
        engine.instances_with(|kind| matches!(kind, NodeKind::UserTask(_))).await.map(Some)
    }

    fn sorts() -> Vec<Sort<InstanceRow>> {
        let places = &["taskId", "processDefinitionId", "processDefinitionKey", "tenantId"];
        let own = &["type", "userId", "groupId", "operationType", "assignerId"];
        Sort::fields(places).chain(Sort::fields(own)).chain(Sort::moments(&["time"])).collect()
    }

    async fn items(page: &Page<'_, InstanceRow>) -> Result<Vec<Item>, Error> {
        gather(page, HistoryLevel::Full, |past| past.waits().flat_map(|(n, it)| changes(past, n, it)).collect()).await
    }
}

fn changes(past: &Past<'_>, n: u32, record: &WaitRecord) -> Vec<Item> {
    let (mut items, mut before) = (Vec::new(), Vec::new());
    for (mark, task) in record.tasks() {
        let after = of(task);
        let lost = before.iter().filter(|link| !after.contains(link)).map(|link| ("delete", link));
        let added = after.iter().filter(|link| !before.contains(link)).map(|link| ("add", link));
        for (place, (operation, link)) in lost.chain(added).enumerate() {
            let shown = json!({
                "id": format!("{place}:{}", past.id(mark.event)), "time": wire::date(mark.at), "type": link.kind,
                "userId": (!link.is_group).then_some(link.id), "groupId": link.is_group.then_some(link.id),
                "taskId": past.id(n), "operationType": operation, "assignerId": mark.actor,
            });
            let mut item = past.item(shown, Value::Null);
            item.shown.as_object_mut().map(|fields| fields.remove("processInstanceId"));
            items.push(item);
        }
        before = after;
    }
    items
}
