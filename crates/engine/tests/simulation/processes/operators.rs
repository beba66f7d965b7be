//! What operators do to an instance: suspend, cancel, modify and migrate it.

use paraf_engine::commands::*;
use paraf_engine::process::{Instruction, Place, Skip, Variables};
use paraf_engine::{Caller, Id, RootId};

use super::book::Handling;
use super::moves::maker;
use super::{Game, Order};
use crate::chance::{chance, pick};
use crate::world::SYSTEM;

impl Game<'_> {
    pub async fn operate(&mut self, root: RootId) -> Order {
        let instance = self.any_instance(root);
        match self.rng.u32(..100) {
            0..20 => self.order_of(maker(), SuspendInstance { instance, suspended: true }, |_, ()| {}),
            20..40 => self.cancel(instance),
            40..70 => {
                let instructions = (0..self.rng.u32(1..3)).filter_map(|_| self.instruction(instance)).collect();
                let change = Modification { definition: None, instructions, skip: Skip::default(), annotation: None };
                self.rewire(instance, Rewiring::Modify(change), Handling::Modified)
            }
            _ => {
                let (instance, update_triggers) = (root.with(0), self.rng.bool());
                let (source, target) =
                    (self.runtime(root).instances[&0].definition, pick(&mut self.rng, &self.versions));
                let planning = PlanMigration { source, target, update_triggers };
                let pairings = self.cluster.calm.ok(SYSTEM, planning).await;
                let plan = MigrationPlan { source, target, pairings, variables: Variables::new() };
                self.rewire(instance, Rewiring::Migrate(plan, Skip::default()), Handling::Disturbed)
            }
        }
    }

    pub fn cancel(&mut self, instance: Id) -> Order {
        let skip = Skip { listeners: self.rng.bool(), outputs: false };
        let cancel = CancelInstance { instance, reason: None, skip };
        self.order_of(maker(), cancel, move |book, ()| book.handle(instance.root, Handling::Disturbed))
    }

    fn instruction(&mut self, instance: Id) -> Option<Instruction> {
        let runtime = &self.cluster.inspector.roots[&instance.root].history.runtime;
        let graph = &self.definitions[&runtime.instances[&instance.n].definition].graph;
        if chance(&mut self.rng, 45) {
            let own = runtime.activities().into_iter().filter(|(n, _)| runtime.scopes(*n).last() == Some(instance.n));
            let (n, token) = self.rng.choice(Vec::from_iter(own))?;
            let by_node = Instruction::Cancel { node: token.node, only_earlier: false };
            return Some(pick(&mut self.rng, &[by_node, Instruction::CancelToken(instance.root.with(n))]));
        }
        let node = self.rng.choice(&graph.nodes)?.id.clone();
        let place = if chance(&mut self.rng, 75) { Place::Before(node) } else { Place::After(node) };
        Some(Instruction::Start { place, ancestor: None, variables: Variables::new(), locals: Variables::new() })
    }

    fn rewire(&mut self, instance: Id, rewiring: Rewiring, how: Handling) -> Order {
        let name = if matches!(rewiring, Rewiring::Modify(_)) { "Modify" } else { "Migrate" };
        let (action, chosen_by) = (Bulk::Rewire(rewiring).into(), instance.to_string());
        let command = ApplyToAll { action, targets: vec![instance], chosen_by, lenient: false };
        let mut order = self.order_of(Caller::System, command, move |book, ()| book.handle(instance.root, how));
        order.letter.name = name;
        order
    }
}
