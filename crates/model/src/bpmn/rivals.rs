//! Refuses two events that would wait for the same thing in the same place.

use std::collections::{HashMap, HashSet};

use paraf_expr::Name;

use super::draft::Draft;
use super::reader::Reader;
use crate::{NodeIx, NodeKind, Trigger};

/// What is active while an event waits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Waiter {
    /// The event starts the process.
    Nobody,
    Process,
    Node(NodeIx),
}

pub(super) fn check(reader: &mut Reader, draft: &Draft) {
    let mut awaited = HashSet::new();
    let mut escalations: HashMap<_, HashSet<Option<&Name>>> = HashMap::new();
    for index in draft.indices() {
        let (node, element) = (&draft.graph[index], draft.element(index));
        let Some((trigger, waiter)) = node.trigger().and_then(|it| Some((it, waiter(draft, index)?))) else { continue };
        let who = match waiter {
            Waiter::Nobody => "another start event".to_owned(),
            Waiter::Process => "the process".to_owned(),
            Waiter::Node(waiter) => format!("`{}`", draft.element(waiter).id().unwrap_or_default()),
        };
        let subject = match trigger {
            Trigger::Message(name) => format!("a message named `{}`", name.source()),
            Trigger::Signal(name) => format!("a signal named `{}`", name.source()),
            Trigger::Conditional(_) if waiter == Waiter::Nobody => {
                let condition = element.descendants().find(|descendant| descendant.tag() == "condition");
                format!("the condition `{}`", condition.map(|condition| condition.content()).unwrap_or_default())
            }
            Trigger::Cancel => "a cancellation".to_owned(),
            Trigger::Compensation => "compensation; it may have one boundary event or one event subprocess".to_owned(),
            Trigger::Escalation { code, .. } => {
                // An event subprocess is asked before a boundary event, so those two are no rivals.
                let codes = escalations.entry((waiter, element.tag())).or_default();
                let overlaps = codes.contains(&None) || (code.is_none() && !codes.is_empty());
                if !codes.insert(code.as_ref()) || overlaps {
                    let rule = "each event needs a code of its own, and one without a code catches all";
                    reader.error(element, format!("{who} already waits for this escalation: {rule}"));
                }
                continue;
            }
            _ => continue,
        };
        let is_first = match (trigger, waiter) {
            (Trigger::Message(name), Waiter::Nobody) => reader.start_messages.insert(name.source().into()),
            _ => awaited.insert((waiter, subject.clone())),
        };
        if !is_first {
            reader.error(element, format!("{who} already waits for {subject}"));
        }
    }
}

fn waiter(draft: &Draft, event: NodeIx) -> Option<Waiter> {
    let (graph, node) = (&draft.graph, &draft.graph[event]);
    Some(match (&node.kind, node.parent) {
        (NodeKind::Start { .. }, None) => Waiter::Nobody,
        (NodeKind::Start { .. }, Some(subprocess)) => graph[subprocess].parent.map_or(Waiter::Process, Waiter::Node),
        (NodeKind::Boundary { trigger: Trigger::Compensation, .. }, _) => Waiter::Node(draft.host(event)?),
        (NodeKind::Boundary { .. }, _) => Waiter::Node(draft.outer(draft.host(event)?)),
        _ => {
            let mut sources = node.incoming.iter().map(|&flow| graph[flow].source);
            Waiter::Node(sources.find(|&source| matches!(graph[source].kind, NodeKind::EventGateway)).unwrap_or(event))
        }
    })
}
