//! A process: its settings, and the order in which its parts are read and joined.

use paraf_expr::Candidate;

use super::draft::Draft;
use super::reader::Reader;
use super::xml::{Element, Text};
use super::{boundary, compensation, flow, gateway, governed, listener, rivals, scope};
use crate::{Graph, NodeKind, Throw, Trigger};

pub(super) fn read<'a>(reader: &mut Reader<'a>, process: Element<'a>) -> Graph {
    reader.required(process, "id");
    let mut draft = Draft::new(Graph {
        key: process.id().unwrap_or_default().into(),
        name: process.attribute("name").map(|name| name.value.into()),
        description: process.documentation(),
        version_tag: process.camunda("versionTag").map(|tag| tag.value.into()),
        history_days: process.camunda("historyTimeToLive").and_then(|text| history_days(reader, text)),
        startable_in_tasklist: reader.flag(process.camunda("isStartableInTasklist")).unwrap_or(true),
        starters: starters(process),
        unique_keys: unique_keys(reader, process),
        job_priority: reader.priority(process.camunda("jobPriority")),
        task_priority: reader.priority(process.camunda("taskPriority")),
        listeners: listener::of_scope(reader, process),
        ..Graph::default()
    });

    let scopes = scope::read_all(reader, &mut draft, process);
    for scope in &scopes {
        scope.settle_start(reader, &mut draft);
        flow::add_all(reader, &mut draft, scope);
    }
    for index in draft.indices() {
        flow::set_default(reader, &mut draft, index);
        match draft.graph[index].kind {
            NodeKind::Boundary { .. } => boundary::attach(reader, &mut draft, index),
            NodeKind::Throw(Throw::Compensation { .. }) => compensation::aim(reader, &mut draft, index),
            NodeKind::ExclusiveGateway => gateway::check_exclusive(reader, &draft, index),
            NodeKind::EventGateway => gateway::check_event_based(reader, &draft, index),
            _ => {}
        }
    }
    rivals::check(reader, &draft);
    governed::check_strays(reader, process);
    // This moves handlers into multi-instance bodies, so it follows all that looks for a node in its scope.
    for association in scopes.iter().flat_map(|scope| scope.element.all("association")) {
        compensation::associate(reader, &mut draft, association);
    }

    let mut graph = draft.graph;
    graph.has_conditions = graph.nodes.iter().any(|node| matches!(node.trigger(), Some(Trigger::Conditional(_))));
    graph.document_variables = governed::document_variables(&graph);
    graph.may_reach_approvals = governed::may_reach_approvals(&graph);
    graph
}

fn starters(process: Element) -> Vec<Candidate> {
    let listed = |name| {
        let ids = process.camunda(name).into_iter().flat_map(|list| list.value.split(','));
        ids.map(str::trim).filter(|id| !id.is_empty()).map(Into::into)
    };
    let users = listed("candidateStarterUsers").map(Candidate::User);
    users.chain(listed("candidateStarterGroups").map(Candidate::Group)).collect()
}

/// An extension property, because Camunda Modeler can set those.
fn unique_keys(reader: &mut Reader, process: Element) -> Option<crate::UniqueKeys> {
    let mut properties = process.extensions("properties").flat_map(Element::camunda_children);
    let property = properties.find(|it| it.verbatim("name") == Some("paraf:uniqueBusinessKey"))?;
    match property.verbatim("value").map(str::trim) {
        Some("running") => Some(crate::UniqueKeys::Running),
        Some("all") => Some(crate::UniqueKeys::All),
        _ => {
            reader.error(property, "paraf:uniqueBusinessKey must be `running` or `all`");
            None
        }
    }
}

fn history_days(reader: &mut Reader, text: Text) -> Option<u32> {
    crate::xml::history_days(text.value.trim()).map_err(|fault| reader.error(text, fault)).ok()
}
