//! Questions about process definitions. The answers are ids, which a list then shows to those who may see them.

use std::collections::BTreeMap;

use paraf_expr::{Expression, Name};
use paraf_model::{Binding, NodeKind, Target};

use super::DefinitionRef;
use crate::access::Right;
use crate::catalog::{Callee, Family};
use crate::{Command, Decided, RootId, Tx};

/// Says which definition a key stands for at present.
pub struct LocateProcess(pub DefinitionRef);

/// The processes that a definition's calls lead to at present, each with the ids of those calls. A call that depends
/// on an expression is left out.
pub struct ReadCalledProcesses(pub RootId);

impl Command for LocateProcess {
    type Reply = RootId;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RootId> {
        let allows = |key: Option<&Name>, right| match key {
            Some(key) => tx.access.require_on(right, key),
            None => tx.access.bounds(right).map(drop),
        };
        let require = |key| allows(key, Right::Start).or_else(|_| allows(key, Right::Read));
        require(None)?;
        let info = &tx.process(&self.0)?.info;
        require(Some(&info.key))?;
        Ok(info.id)
    }
}

impl Command for ReadCalledProcesses {
    type Reply = BTreeMap<RootId, Vec<Name>>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Self::Reply> {
        let id = LocateProcess(DefinitionRef::Id(self.0)).decide(tx)?;
        let (caller, mut called) = (tx.definition(id)?, Self::Reply::new());
        for node in &caller.graph.nodes {
            let NodeKind::Call(call) = &node.kind else { continue };
            let Some(callee) = constant(&call.process) else { continue };
            if let Some(found) = tx.callee(caller, &caller.info.tenant, &callee)? {
                called.entry(found.info.id).or_default().push(node.id.clone());
            }
        }
        Ok(called)
    }
}

fn constant(target: &Target) -> Option<Callee<'_>> {
    let text = |expression: Option<&Expression>| expression.map_or(Some(None), |it| Some(Some(it.literal()?.into())));
    let version = match &target.binding {
        Binding::Version(version) | Binding::VersionTag(version) => Some(version),
        Binding::Latest | Binding::Deployment => None,
    };
    Some(Callee {
        family: Family::Process,
        key: target.key.literal()?.into(),
        binding: &target.binding,
        version: text(version)?,
        tenant: text(target.tenant.as_ref())?,
    })
}
