//! Submitting a revision of a document for approval.

use std::iter::successors;

use paraf_expr::{Datum, Name};
use paraf_model::approval::{Approval, Content};
use paraf_model::{Graph, Verdict};
use serde::{Deserialize, Serialize};

use crate::approval::{Request, RequestView, RuleFacts, State, Submission};
use crate::audit::AuditEvent;
use crate::catalog::{Definition, Family, Money, User};
use crate::chain::Digest;
use crate::process::{Run, Start, Variables};
use crate::{Claim, ClaimKey, Code, Command, Decided, Error, RootId, Tx, decode, encode, limits};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Submit {
    /// The code of the approval definition.
    pub definition: Name,
    pub document_id: Name,
    pub revision: u64,
    pub document: serde_json::Value,
    pub created_by: Option<Name>,
    pub editors: Vec<Name>,
    /// Defaults to the request's id.
    pub correlation_id: Option<Name>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Submitted {
    pub request: RequestView,
    /// False where this revision had been submitted before.
    pub created: bool,
}

impl Command for Submit {
    type Reply = Submitted;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Submitted> {
        let (user, catalog) = (tx.access.signed_in()?, tx.access.home);
        let unknown = || Error::not_found("approval definition", &self.definition);
        let definition =
            tx.definition(catalog.latest(Family::Approval, &self.definition).ok_or_else(unknown)?.definition)?;
        let approval = definition.graph.approval.as_ref().ok_or_else(unknown)?;

        let content = self.read(tx, approval);
        let amount = content.as_ref().ok().and_then(|content| content.amount.clone());
        let amount = amount.map(|(amount, currency)| Money { amount, currency });
        let datum = content.as_ref().map_or(Datum::Record(Default::default()), |content| content.datum.clone());
        let facts = RuleFacts::new(catalog, datum, &user.id, amount.as_ref(), tx.now);
        let content = self.authorize(user, approval, &facts, content)?;
        self.check_names(&facts)?;

        let key = document_key(&catalog.tenant, &approval.document.kind, &self.document_id);
        let known: Option<RootId> = tx.claimed(key)?.map(decode).transpose()?;
        if let Some(repeated) = known.map(|root| self.follow_on(tx, root)).transpose()?.flatten() {
            return Ok(Submitted { request: repeated, created: false });
        }
        let passed_over = passed_over(&definition.graph, &facts)?;
        let rates = facts.rates_to_record();
        let root = known.unwrap_or_else(|| {
            let root = tx.new_id();
            tx.create(root, catalog.tenant.clone());
            tx.claim(Claim { key, tenant: catalog.tenant.clone(), value: encode(&root), expires: None });
            root
        });
        let id = root.with(tx.next_number(root));
        let submission = Submission {
            document_type: approval.document.kind.clone(),
            document_id: self.document_id.clone(),
            revision: self.revision,
            definition: definition.info.id,
            definition_code: definition.info.key.clone(),
            definition_version: definition.info.version,
            definition_checksum: definition.info.checksum,
            fingerprint: Digest(content.fingerprint),
            content: tx.seal(root, self.document.to_string().as_bytes(), true),
            unit: content.unit,
            amount,
            rates,
            requester: user.id.clone(),
            created_by: self.created_by.clone(),
            editors: self.editors.clone(),
            correlation_id: self.correlation_id.clone().unwrap_or_else(|| id.to_string().into()),
            route: route(definition, &passed_over),
            passed_over,
        };
        tx.audit(root, Some(id.n), AuditEvent::RequestSubmitted { submission: Box::new(submission) });
        let node = &definition.graph[definition.graph.initial.ok_or_else(unknown)?];
        let mut run = Run::new(tx);
        run.start(id, None, Start { definition, node, business_key: None, variables: &Variables::new() })?;
        run.settle()?;
        Ok(Submitted { request: tx.view(id)?, created: true })
    }
}

impl Submit {
    fn read(&self, tx: &Tx<'_>, approval: &Approval) -> Result<Content, Error> {
        let invalid = |faults| Error::from_faults(Code::InvalidDocument, faults).expect("a refusal has a fault");
        let content = approval.document.read(&self.document).map_err(invalid)?;
        match &content.unit {
            Some(unit) if !tx.access.home.units.contains_key(unit) => {
                Err(invalid(vec![format!("the directory has no unit '{unit}'")]))
            }
            _ => Ok(content),
        }
    }

    /// Somebody who may not submit at all learns nothing about what is wrong with their document.
    fn authorize(
        &self,
        user: &User,
        approval: &Approval,
        facts: &RuleFacts<'_>,
        content: Result<Content, Error>,
    ) -> Result<Content, Error> {
        let submitters = match approval.submitters.candidates(facts) {
            Ok(submitters) => submitters,
            Err(error) => return content.and(Err(unroutable(facts, "the rule for submitters", &error))),
        };
        let in_scope =
            |grant| content.as_ref().map_or(true, |content| facts.catalog.covers(grant, content.unit.as_deref()));
        let named = submitters.iter().any(|candidate| user.is_named_by(candidate));
        if !user.active || !(named || user.grants_among(&submitters).any(in_scope)) {
            return Err(
                Code::NotPermitted.because(format!("{} may not submit this under {}", user.id, self.definition))
            );
        }
        content
    }

    fn check_names(&self, facts: &RuleFacts<'_>) -> Result<(), Error> {
        limits::name("the document's id", &self.document_id)?;
        super::optional_name("the correlation id", self.correlation_id.as_ref())?;
        facts.amount.iter().try_for_each(|money| limits::name("the currency", &money.currency))?;
        if !(1..1 << 53).contains(&self.revision) {
            return Err(Code::InvalidRequest.because("the revision must be a whole number from 1 to 2^53 - 1"));
        }
        // A misspelt maker would be free to approve under their real id.
        let unknown = self.created_by.iter().chain(&self.editors).find(|id| facts.catalog.user(id).is_none());
        unknown.map_or(Ok(()), |id| {
            Err(Code::InvalidRequest.because(format!("the maker or editor '{id}' is not in the directory")))
        })
    }

    /// Makes way for this revision after the document's earlier ones. Gives the request if it is only a repeat.
    fn follow_on(&self, tx: &mut Tx<'_>, root: RootId) -> Decided<Option<RequestView>> {
        let lost = || Error::not_found("document", &self.document_id);
        let document = tx.document(root)?.ok_or_else(lost)?;
        let latest = document.latest();
        // Being allowed to submit for one unit gives no say over another unit's document.
        let user = tx.access.signed_in()?;
        if !document.is_maker(&user.id) {
            let approval = tx.definition(latest.submission.definition)?.graph.approval.as_ref().ok_or_else(lost)?;
            let content = tx.content_or_remains(root, &latest.submission)?;
            let amount = latest.submission.amount.as_ref();
            let facts = RuleFacts::new(tx.access.home, content.datum.clone(), &user.id, amount, tx.now);
            self.authorize(user, approval, &facts, Ok(content))?;
        }

        let (id, highest) = (root.with(latest.n), latest.submission.revision);
        if self.revision < highest {
            let message = format!("revision {highest} of {} has already been submitted", self.document_id);
            return Err(Code::StaleRevision.because(message).into());
        }
        if self.revision == highest {
            if !self.repeats(tx, root, latest)? {
                let message = format!("revision {highest} was submitted with other content; submit a higher one");
                return Err(Code::RevisionConflict.because(message).into());
            }
            return tx.view(id).map(Some);
        }
        if document.requests.len() >= limits::REVISIONS {
            return Err(Code::TooLarge.because(format!("a document may have {} revisions", limits::REVISIONS)).into());
        }
        if latest.state.can_become(State::Superseded) {
            tx.withdraw(id, AuditEvent::RequestSuperseded { by_revision: self.revision })?;
        }
        Ok(None)
    }

    /// Compared as the earlier request's own definition reads both, and with the same makers and editors.
    fn repeats(&self, tx: &Tx<'_>, root: RootId, earlier: &Request) -> Decided<bool> {
        let earlier = &earlier.submission;
        let stored = tx.content(root, earlier)?.whole;
        let approval = tx.definition(earlier.definition)?.graph.approval.as_ref();
        let same = approval
            .is_some_and(|approval| approval.document.read(&self.document).is_ok_and(|read| read.whole == stored));
        let known_maker = self.created_by.is_none() || self.created_by == earlier.created_by;
        Ok(same && known_maker && self.editors.iter().all(|editor| earlier.editors.contains(editor)))
    }
}

pub(super) fn document_key(tenant: &str, kind: &str, id: &str) -> ClaimKey {
    ClaimKey::of(&["document", tenant, kind, id])
}

/// Every guard is decided now, so that no later change to the directory can shorten the route.
fn passed_over(graph: &Graph, facts: &RuleFacts<'_>) -> Result<Vec<Name>, Error> {
    let mut passed_over = Vec::new();
    for (node, guard) in graph.nodes.iter().filter_map(|node| Some((node, node.policy()?.guard.as_ref()?))) {
        if !guard.test(facts).map_err(|error| unroutable(facts, &format!("the guard of {}", node.id), &error))? {
            passed_over.push(node.id.clone());
        }
    }
    Ok(passed_over)
}

fn route(definition: &Definition, passed_over: &[Name]) -> Vec<Name> {
    let graph = &definition.graph;
    let first = graph.initial.and_then(|start| graph[start].outgoing.first()).map(|&flow| &graph[graph[flow].target]);
    let approving = successors(first, |step| graph.flow_on(step, Verdict::Approve).map(|flow| &graph[flow.target]));
    approving
        .filter(|node| node.policy().is_some() && !passed_over.contains(&node.id))
        .map(|node| node.id.clone())
        .collect()
}

fn unroutable(facts: &RuleFacts<'_>, rule: &str, error: &paraf_expr::EvalError) -> Error {
    let code = if facts.lacked_rate.get() { Code::NoRate } else { Code::InvalidDocument };
    code.because(format!("{rule} cannot be worked out: {error}"))
}
