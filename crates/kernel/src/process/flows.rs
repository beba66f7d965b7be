//! Which sequence flows a token takes.

use paraf_expr::Value;
use paraf_model::{Node, NodeIx};

use super::Run;
use crate::Decided;

impl<'a> Run<'_, 'a> {
    /// Every flow whose condition holds, else the default flow. Empty only where the node has no flow at all.
    pub(super) fn enabled_targets(&mut self, token: u32, node: &'a Node) -> Decided<Vec<NodeIx>> {
        self.targets(token, node, usize::MAX)
    }

    /// Conditions are not evaluated once `most` flows are found.
    pub(super) fn targets(&mut self, token: u32, node: &'a Node, most: usize) -> Decided<Vec<NodeIx>> {
        let (graph, mut targets) = (self.graph(), Vec::new());
        for flow in node.outgoing.iter().filter(|&&flow| Some(flow) != node.default_flow).map(|&flow| &graph[flow]) {
            let enabled = match &flow.condition {
                None => true,
                Some(condition) => match self.evaluate(token, node, condition)? {
                    Value::Boolean(holds) => holds,
                    other => {
                        let (source, kind) = (condition.source(), other.type_name());
                        return Err(self
                            .fault(node, format!("the condition {source} gave {kind}, not Boolean"))
                            .into());
                    }
                },
            };
            targets.extend(enabled.then_some(flow.target));
            if targets.len() == most {
                break;
            }
        }
        if targets.is_empty() && !node.outgoing.is_empty() {
            let stuck = || self.fault(node, "no outgoing sequence flow has a true condition, and there is no default");
            targets.push(graph[node.default_flow.ok_or_else(stuck)?].target);
        }
        Ok(targets)
    }
}
