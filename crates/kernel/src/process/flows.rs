//! Which sequence flows a token takes.

use paraf_model::Flow;

use super::{At, Run};
use crate::Decided;

impl<'a> Run<'_, 'a> {
    /// Up to `most` flows whose conditions hold, else the default flow. Empty only where the node has no flow at all.
    pub(super) fn enabled_flows(&mut self, at: At<'a>, most: usize) -> Decided<Vec<&'a Flow>> {
        let (graph, node, mut flows) = (at.graph(), at.node, Vec::new());
        for flow in node.outgoing.iter().filter(|&&flow| Some(flow) != node.default_flow).map(|&flow| &graph[flow]) {
            if flows.len() < most && flow.condition.as_ref().map_or(Ok(true), |condition| self.holds(at, condition))? {
                flows.push(flow);
            }
        }
        if flows.is_empty() && !node.outgoing.is_empty() {
            let stuck = || at.fault("no outgoing sequence flow has a true condition, and there is no default");
            flows.push(&graph[node.default_flow.ok_or_else(stuck)?]);
        }
        Ok(flows)
    }
}
