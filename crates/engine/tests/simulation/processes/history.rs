//! History must be a walk through the model: along a flow no token is lost, and none comes from nowhere.

use std::collections::BTreeMap;

use paraf_engine::RootId;
use paraf_engine::model::{Graph, Node, NodeKind, Throw};
use paraf_engine::process::{ActivityRecord, History, Phase, WaitKind};

use super::Definitions;
use super::book::{Book, Handling};

pub fn check(history: &History, definitions: &Definitions, book: &Book, root: RootId) {
    let mut scopes = BTreeMap::<u32, Vec<&ActivityRecord>>::new();
    for (n, visit) in &history.activities {
        let is_running = history.runtime.tokens.get(n).is_some_and(|token| token.phase == Phase::Active);
        assert_eq!(visit.ended.is_none(), is_running, "history and state differ on whether this runs: {visit:?}");
        scopes.entry(visit.scope).or_default().push(visit);
    }
    for wait in history.waits.values() {
        let (WaitKind::Approval(awaited), Some(token)) = (wait.last(), wait.token) else { continue };
        let is_approved = awaited.request().is_some_and(|request| book.has_approved(request.root));
        assert!(is_approved || !is_completed(&history.activities[&token]), "a governed task was passed unapproved");
    }
    if book.handling(root) != Handling::ByTheModel {
        return;
    }
    for (scope, visits) in scopes {
        let graph = &definitions[&visits[0].definition].graph;
        let has_completed = match history.activities.get(&scope) {
            Some(around) => is_completed(around),
            None => book.has_completed(root.with(scope)),
        };
        let ran_its_course = has_completed && !visits.iter().any(|it| interrupts(graph, graph.node(&it.node).unwrap()));
        compare_flows(graph, &visits, ran_its_course);
    }
}

/// For the flows that a node always takes and that are the only way into another.
fn compare_flows(graph: &Graph, visits: &[&ActivityRecord], ran_its_course: bool) {
    let mut counts = BTreeMap::<&str, (usize, usize)>::new();
    for visit in visits {
        let (begun, completed) = counts.entry(&visit.node).or_default();
        (*begun, *completed) = (*begun + 1, *completed + usize::from(is_completed(visit)));
    }
    for flow in graph.flows.iter().filter(|flow| flow.condition.is_none() && graph[flow.target].incoming.len() == 1) {
        let (source, target) = (&graph[flow.source], &graph[flow.target]);
        let count = |node: &Node| counts.get(node.id.as_str()).copied().unwrap_or_default();
        let sent = match source.kind {
            NodeKind::EventGateway | NodeKind::InclusiveGateway => continue,
            NodeKind::ParallelGateway => count(source).1 / source.incoming.len(),
            _ => count(source).1,
        };
        let (arrived, flow) = (count(target).0, &flow.id);
        assert!(arrived <= sent, "a token came from nowhere: {sent} took {flow}, and {arrived} arrived");
        assert!(arrived == sent || !ran_its_course, "a token was lost: {sent} took {flow}, and {arrived} arrived");
    }
}

fn is_completed(visit: &ActivityRecord) -> bool {
    visit.ended.is_some() && !visit.canceled
}

/// Whether it ends all else in its scope.
fn interrupts(graph: &Graph, node: &Node) -> bool {
    match node.kind {
        NodeKind::SubProcess { start, .. } => {
            matches!(graph[start].kind, NodeKind::Start { trigger: Some(_), interrupting: true, .. })
        }
        _ => matches!(node.kind, NodeKind::Throw(Throw::Terminate)),
    }
}
