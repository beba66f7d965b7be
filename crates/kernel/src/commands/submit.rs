//! Submitting a revision of a document for approval.

use paraf_expr::{Candidate, Datum, Name};
use paraf_model::approval::{Approval, Content};
use serde::{Deserialize, Serialize};

use super::attachments::fingerprint;
use super::revision::{carry_over, deciders_stay_apart, may_carry_over};
use super::{Attachment, Brief};
use crate::approval::{Executor, Request, RequestView, Routing, RuleFacts, State, Submission};
use crate::audit::AuditEvent;
use crate::catalog::{Grant, Money, User};
use crate::{Claim, ClaimKey, Code, Command, Decided, Error, Id, RootId, Stop, Tx, decode, encode, limits};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Submit {
    /// The code of the approval definition.
    pub definition: Name,
    pub document_id: Name,
    pub revision: u64,
    pub document: serde_json::Value,
    pub attachments: Vec<Attachment>,
    pub brief: Option<Brief>,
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
        tx.access.signed_in()?;
        let catalog = tx.access.home;
        let refusal = match catalog.version_in_effect(&self.definition, tx.now) {
            Ok(release) => return self.presuming_new(tx, release.definition),
            Err(refusal) => refusal,
        };
        // A repeat changes nothing, so it needs no version in effect. Anything more is rolled back by the refusal.
        let lapsed = catalog.versions_of(&self.definition)?.last_applied(tx.now);
        match lapsed.map(|(release, _)| self.under(tx, release.definition, Occasion::Submission)) {
            Some(repeat @ (Ok(Submitted { created: false, .. }) | Err(Stop::Need(_)))) => repeat,
            _ => Err(refusal.into()),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occasion {
    Submission,
    /// The document is taken to be new.
    Preview,
    /// And the definition need not be the one that governs it.
    PreviewOfAnyVersion,
}

impl Submit {
    /// A first revision's document is nearly always new, so the commit is left to find out otherwise. A process
    /// may fail further on and still commit, so it looks first.
    fn presuming_new(&self, tx: &mut Tx<'_>, version: RootId) -> Decided<Submitted> {
        let key = document_key(&tx.access.home.tenant, &tx.approval(version)?.1.document.kind, &self.document_id);
        if self.revision == 1 && tx.backlog.submitting.is_none() && tx.claimed(key).is_err() {
            tx.presume_unclaimed(key);
            tx.presumed_new = Some(key);
        }
        self.under(tx, version, Occasion::Submission)
    }

    pub(super) fn under(&self, tx: &mut Tx<'_>, version: RootId, occasion: Occasion) -> Decided<Submitted> {
        let (user, catalog) = (tx.access.signed_in()?, tx.access.home);
        let (definition, (_, approval)) = (tx.definition(version)?, tx.approval(version)?);

        let content = self.read(tx, approval);
        let amount = content.as_ref().ok().and_then(|content| content.amount.clone());
        let amount = amount.map(|(amount, currency)| Money { amount, currency });
        let datum = content.as_ref().map_or(Datum::Record(Default::default()), |content| content.datum.clone());
        let unit = content.as_ref().ok().and_then(|content| content.unit.clone());
        let facts = RuleFacts::new(catalog, datum, &user.id, amount.as_ref(), unit, tx.now);
        let content = self.authorize(user, approval, &facts, content)?;
        self.check_names(&facts)?;

        let key = document_key(&catalog.tenant, &approval.document.kind, &self.document_id);
        let claimed = if occasion == Occasion::Submission { tx.claimed(key)? } else { None };
        let known: Option<RootId> = claimed.map(decode).transpose()?;
        if let Some(repeated) = known.map(|root| self.follow_on(tx, root, approval)).transpose()?.flatten() {
            return Ok(Submitted { request: repeated, created: false });
        }
        if occasion != Occasion::PreviewOfAnyVersion {
            catalog.check_governs(&self.definition, &approval.document.kind, content.unit.as_ref(), tx.now)?;
        }
        let Routing { route, passed_over, seat_values } = Routing::of(&definition.graph, &facts)?;
        let rates = facts.rates_to_record();
        let root = known.unwrap_or_else(|| {
            let root = tx.new_id();
            tx.create(root, catalog.tenant.clone());
            tx.claim(Claim { key, tenant: catalog.tenant.clone(), value: encode(&root), expires: None });
            root
        });
        let id = root.with(tx.next_number(root));
        let sealed = tx.seal(root, self.document.to_string().as_bytes(), true);
        tx.keep_content(root.with(sealed.part), definition.info.id, &content);
        let submission = Submission {
            document_type: approval.document.kind.clone(),
            document_id: self.document_id.clone(),
            revision: self.revision,
            definition: definition.info.id,
            definition_code: definition.info.key.clone(),
            definition_version: definition.info.version,
            definition_checksum: definition.info.checksum,
            fingerprint: fingerprint(content.fingerprint, self.attachments.iter().map(Attachment::sha256)),
            content: sealed,
            attachments: self.attachments.iter().map(|file| file.seal(tx, root)).collect::<Result<_, _>>()?,
            brief: self
                .brief
                .as_ref()
                .map(|brief| tx.seal(root, &serde_json::to_vec(brief).expect("it is plain JSON"), true)),
            unit: content.unit,
            amount,
            commodity: content.commodity,
            priority: content.priority,
            rates,
            requester: user.id.clone(),
            created_by: self.created_by.clone(),
            editors: self.editors.clone(),
            correlation_id: self.correlation_id.clone().unwrap_or_else(|| id.to_string().into()),
            operation_id: id,
            executor: Executor::of(approval),
            probed: approval.execution.status.is_some(),
            expires_at: approval.expires_after.and_then(|lifetime| lifetime.after(tx.now, tx.zone)),
            route,
            passed_over,
            seat_values,
            process_task: tx.backlog.submitting,
        };
        tx.index_summary(id, None, content.summary);
        open(tx, id, submission, self.brief.as_ref())?;
        Ok(Submitted { request: tx.view(id)?, created: true })
    }
}

/// Supersedes the revision before, if that is still pending or approved, and carries its decisions over where it may.
fn open(tx: &mut Tx<'_>, id: Id, mut submission: Submission, brief: Option<&Brief>) -> Decided<()> {
    let latest = tx.document(id.root)?.map(|document| document.latest());
    let is_in_conflict = latest.is_some_and(|latest| latest.execution.conflict.is_some());
    let (mut superseded, mut carried) = (None, None);
    if let Some(earlier) = latest.filter(|earlier| earlier.state.can_become(State::Superseded)) {
        let (old, by_revision) = (id.root.with(earlier.n), Some(submission.revision));
        if may_carry_over(tx, &earlier.submission, &submission)?
            && tx.has_brief(id.root, &earlier.submission, brief)?
            && deciders_stay_apart(tx, old, &submission)?
        {
            (submission.operation_id, submission.expires_at) = (earlier.submission.operation_id, earlier.expires_at);
            carried = Some((old, earlier.state));
        }
        tx.note(old, AuditEvent::RequestSuperseded { by_revision });
        superseded = Some(old);
    }
    tx.note(id, AuditEvent::RequestSubmitted { submission: Box::new(submission) });
    carried.into_iter().try_for_each(|(old, was)| carry_over(tx, old, was, id))?;
    if is_in_conflict {
        tx.hold_for_conflict(id)?;
    }
    tx.advance(id)?;
    // Last, so that the cases whose cause lasts have gone over to the new request.
    superseded.map_or(Ok(()), |old| tx.advance(old))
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
            Err(error) => return content.and(Err(facts.unroutable("the rule for submitters", &error))),
        };
        let in_scope = |grant: &Grant| {
            content.as_ref().map_or(true, |content| facts.catalog.covers(grant, content.unit.as_deref()))
        };
        if !is_submitter(user, &submitters, in_scope) {
            return Err(
                Code::NotPermitted.because(format!("{} may not submit this under {}", user.id, self.definition))
            );
        }
        content
    }

    fn check_names(&self, facts: &RuleFacts<'_>) -> Result<(), Error> {
        limits::name("the document's id", &self.document_id)?;
        super::optional_name("the correlation id", self.correlation_id.as_ref())?;
        self.brief.iter().try_for_each(Brief::check)?;
        facts.amount.iter().try_for_each(|money| limits::name("the currency", &money.currency))?;
        if !(1..1 << 53).contains(&self.revision) {
            return Err(Code::InvalidRequest.because("the revision must be a whole number from 1 to 2^53 - 1"));
        }
        if self.attachments.len() > limits::ATTACHMENTS {
            return Err(Code::TooLarge.because(format!("a revision may have {} attachments", limits::ATTACHMENTS)));
        }
        // A misspelt maker would be free to approve under their real id.
        let unknown = self.created_by.iter().chain(&self.editors).find(|id| facts.catalog.user(id).is_none());
        unknown.map_or(Ok(()), |id| {
            Err(Code::InvalidRequest.because(format!("the maker or editor '{id}' is not in the directory")))
        })
    }

    /// Checks this revision against the document's earlier ones. Gives the request if it is only a repeat.
    fn follow_on(&self, tx: &mut Tx<'_>, root: RootId, under: &Approval) -> Decided<Option<RequestView>> {
        let lost = || Error::not_found("document", &self.document_id);
        tx.catch_up(root)?;
        let document = tx.document(root)?.ok_or_else(lost)?;
        let latest = document.latest();
        // Being allowed to submit for one unit gives no say over another unit's document.
        let user = tx.access.signed_in()?;
        if !document.is_maker(&user.id) {
            let approval = tx.definition(latest.submission.definition)?.graph.approval.as_ref().ok_or_else(lost)?;
            let content = tx.content_or_remains(root, &latest.submission)?;
            let amount = latest.submission.amount.as_ref();
            let facts =
                RuleFacts::new(tx.access.home, content.datum.clone(), &user.id, amount, content.unit.clone(), tx.now);
            self.authorize(user, approval, &facts, Ok(content))?;
        }

        tx.require_no_other_task(latest.submission.process_task)?;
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
        let is_used = document.requests.iter().any(|request| request.execution.took_effect());
        let obstacle = match latest.state {
            _ if is_used && !under.execution.amendable => Some("has been executed, and takes no new revision"),
            State::Executing | State::Unknown => Some("is being executed, or may have been, and takes no new revision"),
            State::Approved if latest.execution.begun > 0 => {
                Some("has had an attempt at execution; cancel its request before submitting a new revision")
            }
            _ => None,
        };
        if let Some(obstacle) = obstacle {
            return Err(Code::IllegalTransition.because(format!("{} {obstacle}", self.document_id)).into());
        }
        if document.requests.len() >= limits::REVISIONS {
            return Err(Code::TooLarge.because(format!("a document may have {} revisions", limits::REVISIONS)).into());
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
        let files = fingerprint([0; 32], self.attachments.iter().map(Attachment::sha256));
        let same = same && files == fingerprint([0; 32], earlier.attachments.iter().map(|file| file.sha256));
        Ok(same
            && tx.has_brief(root, earlier, self.brief.as_ref())?
            && known_maker
            && self.editors.iter().all(|editor| earlier.editors.contains(editor)))
    }
}

pub(super) fn is_submitter(user: &User, submitters: &[Candidate], in_scope: impl Fn(&Grant) -> bool) -> bool {
    let named = submitters.iter().any(|candidate| user.is_named_by(candidate));
    user.active && (named || user.grants_among(submitters).any(in_scope))
}

pub(crate) fn document_key(tenant: &str, kind: &str, id: &str) -> ClaimKey {
    ClaimKey::of(&["document", tenant, kind, id])
}
