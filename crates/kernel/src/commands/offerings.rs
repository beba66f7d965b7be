//! What a caller may begin: the documents that they may submit, and the processes that they may start.

use std::collections::BTreeSet;
use std::sync::Arc;

use paraf_expr::Datum;
use paraf_model::Graph;

use super::DefinitionRef;
use super::submit::is_submitter;
use crate::access::{DEFAULT_TENANT, Right};
use crate::approval::RuleFacts;
use crate::catalog::{Definition, DefinitionInfo, Family};
use crate::{Command, Decided, Tx};

/// Approval definitions in effect, and then the latest processes. Submitting and starting make their own checks.
pub struct ListOfferings;

pub struct Offering {
    pub definition: DefinitionInfo,
    pub graph: Arc<Graph>,
}

impl Command for ListOfferings {
    type Reply = Vec<Offering>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<Offering>> {
        let all = tx.submittable()?.into_iter().chain(tx.startable()?);
        Ok(all.map(|it| Offering { definition: it.info.clone(), graph: it.graph.clone() }).collect())
    }
}

impl<'a> Tx<'a> {
    fn submittable(&self) -> Decided<Vec<&'a Definition>> {
        let (catalog, mut found) = (self.access.home, Vec::new());
        let Some(user) = self.access.participant() else { return Ok(found) };
        let facts = RuleFacts::new(catalog, Datum::Record(Default::default()), &user.id, None, None, self.now);
        for (_, code) in catalog.series.keys().filter(|(family, _)| *family == Family::Approval) {
            let Ok(release) = catalog.version_in_effect(code, self.now) else { continue };
            // A rule that reads the document cannot be told before there is one.
            let submitters = self.approval(release.definition)?.1.submitters.candidates(&facts).ok();
            if submitters.is_none_or(|submitters| is_submitter(user, &submitters, |_| true)) {
                found.push(self.definition(release.definition)?);
            }
        }
        Ok(found)
    }

    fn startable(&self) -> Decided<Vec<&'a Definition>> {
        let mut keys = BTreeSet::new();
        for catalog in [self.access.home, self.catalog(DEFAULT_TENANT)?] {
            let deployed = catalog.series.keys().filter(|(family, key)| catalog.latest(*family, key).is_some());
            keys.extend(deployed.filter(|(family, _)| *family == Family::Process).map(|(_, key)| key));
        }
        let mut found = Vec::new();
        for key in keys.into_iter().filter(|key| self.access.require_on(Right::Start, key).is_ok()) {
            let definition = self.process(&DefinitionRef::Key { key: key.clone(), tenant: None })?;
            let Graph { starters, startable_in_tasklist, initial, .. } = &*definition.graph;
            let is_named = self.access.user().is_some_and(|user| starters.iter().any(|it| user.is_named_by(it)));
            if *startable_in_tasklist && initial.is_some() && (starters.is_empty() || is_named) {
                found.push(definition);
            }
        }
        Ok(found)
    }
}
