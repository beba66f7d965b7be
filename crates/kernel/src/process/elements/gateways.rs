//! Exclusive and parallel gateways.

use paraf_model::Node;

use crate::Decided;
use crate::process::{Phase, Run};

impl<'a> Run<'_, 'a> {
    pub(super) fn pass_exclusive_gateway(&mut self, token: u32, node: &'a Node) -> Decided<()> {
        let target = self.targets(token, node, 1)?;
        self.leave_for(token, node, &target)
    }

    /// Like Camunda, the join counts tokens and does not ask which flows they came by.
    pub(super) fn pass_parallel_gateway(&mut self, token: u32, node: &'a Node) -> Decided<()> {
        let runtime = self.runtime();
        let waiting: Vec<_> = runtime
            .tokens_in(runtime.tokens[&token].scope)
            .filter(|&(n, other)| n != token && other.node == node.id && other.phase == Phase::Active)
            .map(|(n, _)| n)
            .collect();
        if waiting.len() + 1 < node.incoming.len() {
            return Ok(());
        }
        for joined in waiting {
            self.remove(joined, false);
        }
        let targets: Vec<_> = node.outgoing.iter().map(|&flow| self.graph()[flow].target).collect();
        self.leave_for(token, node, &targets)
    }
}
