//! A command's workspace: the facts that it may read and the events that it has recorded so far.

mod claims;
mod nesting;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use jiff::tz::TimeZone;
use paraf_expr::{Name, Time, Value};
use paraf_model::approval::Content;

use crate::access::{Access, Caller, Proof};
use crate::approval::{Heard, Inquiry};
use crate::audit::{AuditEntry, AuditEvent, Audited};
use crate::batch::Batch;
use crate::catalog::{Catalog, Definition, Deployment, Entry};
use crate::chain::{Digest, SALT_BYTES, Sealed};
use crate::process::{Backlog, Event, History, JournalEntry, Mapped, Stored, WaitKind};
use crate::{
    Change, ClaimKey, Code, Decided, Error, Facts, Id, Lease, Need, Record, Root, RootChange, RootId, Subscribers,
    Versioned, encode, limits,
};

const TYPICAL_EVENTS: usize = 32;
const FEW_ROOTS: usize = 4;

pub struct Tx<'a> {
    pub now: Time,
    pub zone: &'a TimeZone,
    pub access: Access<'a>,
    facts: &'a Facts,
    entropy: &'a dyn Entropy,
    drafts: BTreeMap<RootId, Draft>,
    change: Change,
    /// The parts that this command has written.
    sealed: BTreeMap<Id, Arc<[u8]>>,
    pub(crate) value_bytes: usize,
    /// Variables that end with this command, by scope and name.
    pub(crate) transient: BTreeMap<(Id, Name), Stored>,
    /// The large values that it has read, by part.
    pub(crate) decoded: RefCell<BTreeMap<Id, Value>>,
    /// The documents that it has read, by part and definition.
    pub(crate) contents: RefCell<BTreeMap<(Id, RootId), Content>>,
    /// The roots in which this command has begun to wait for a signal. No row says so yet.
    pub(crate) new_listeners: BTreeSet<RootId>,
    /// The keys that it has taken, and those that it presumes to be free.
    own_claims: BTreeMap<ClaimKey, Option<Vec<u8>>>,
    /// The key of a document that it has taken to be new without looking.
    pub(crate) presumed_new: Option<ClaimKey>,
    pub(crate) backlog: Backlog,
    /// The plan that it has last found to be sound.
    pub(crate) migration: Option<Rc<Mapped<'a>>>,
    /// Set by what may change a suspended instance, such as cancelling it.
    pub(crate) overrides_suspension: bool,
    /// As in [`Environment`].
    pub(crate) went_back: bool,
    /// Set for what is left out of the operation log.
    pub(crate) unlogged: bool,
}

/// What comes in from outside besides facts.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    pub now: Time,
    pub zone: &'a TimeZone,
    pub entropy: &'a dyn Entropy,
    /// The database has lost commits, and no operator has said so yet.
    pub went_back: bool,
}

pub trait Entropy {
    fn root_id(&self, now: Time) -> RootId;
    fn salt(&self) -> [u8; SALT_BYTES];
}

#[derive(Clone, Default)]
struct Draft {
    root: Root,
    erased: bool,
    events: Vec<Event>,
    audited: Vec<Audited>,
    stored: BTreeMap<String, Digest>,
}

impl<'a> Tx<'a> {
    pub fn begin(facts: &'a Facts, caller: &Caller, environment: Environment<'a>) -> Decided<Self> {
        let Environment { now, zone, entropy, went_back } = environment;
        let access = Access::of(caller, facts, now)?;
        Ok(Self {
            now,
            zone,
            access,
            facts,
            entropy,
            went_back,
            drafts: BTreeMap::new(),
            change: Change::default(),
            sealed: BTreeMap::new(),
            value_bytes: 0,
            transient: BTreeMap::new(),
            decoded: RefCell::default(),
            contents: RefCell::default(),
            new_listeners: BTreeSet::new(),
            own_claims: BTreeMap::new(),
            presumed_new: None,
            backlog: Backlog::default(),
            migration: None,
            overrides_suspension: false,
            unlogged: false,
        })
    }

    /// A workspace on the same facts in a user's name, which is dropped and never committed.
    pub(crate) fn rehearsal(&self, user: &Name) -> Decided<Self> {
        let caller = Caller::User { tenant: self.access.home.tenant.clone(), id: user.clone(), proof: Proof::Vouched };
        let Self { now, zone, entropy, went_back, .. } = *self;
        Self::begin(self.facts, &caller, Environment { now, zone, entropy, went_back })
    }

    /// The same in the caller's own name, with no more than their credentials allow.
    pub(crate) fn rehearse(&self) -> Decided<Self> {
        Ok(Self { access: self.access, ..self.rehearsal(&self.access.signed_in()?.id)? })
    }

    /// Adds a step to a request with no event, which only a rehearsal may do.
    pub(crate) fn suppose(&mut self, request: Id, step: crate::approval::Step) {
        let requests = self.draft(request.root).root.document.iter_mut().flat_map(|document| &mut document.requests);
        requests.filter(|found| found.n == request.n).for_each(|found| found.steps.push(step.clone()));
    }

    /// Chains the recorded events and gives what is to be committed.
    pub fn finish(self) -> Change {
        let roots = self.drafts.into_iter().map(|(id, Draft { mut root, erased, events, mut audited, stored })| {
            let actor = self.access.actor_in(&root.tenant);
            let entry = JournalEntry { at: self.now, actor: actor.clone(), events };
            let journal = (!entry.events.is_empty() && !erased).then(|| root.journal.append(id, encode(&entry)));
            let audit = (!audited.is_empty() || !stored.is_empty()).then(|| {
                let via = self.access.agent().map(|agent| agent.id.clone());
                let entry = AuditEntry {
                    at: self.now,
                    actor: actor.clone(),
                    via,
                    events: std::mem::take(&mut audited),
                    stored,
                };
                let body = serde_json::to_vec(&entry).expect("audit events are plain JSON");
                audited = entry.events;
                root.audit.get_or_insert_default().append(id, body)
            });
            let before = self.facts.roots.get(&id).cloned().unwrap_or_default();
            let tenant = root.tenant.clone();
            let after = (!erased).then(|| Arc::new(root));
            let (record, shelves) = after.as_ref().map(Root::shelve).unzip();
            let (shelves, events) = (shelves.unwrap_or_default(), entry.events);
            RootChange { id, tenant, before, after, record, shelves, events, journal, audit, audited, actor }
        });
        let roots: Vec<_> = roots.collect();
        // A document is younger than its catalog, and so comes later.
        let read =
            self.facts.roots.iter().rfind(|(_, read)| read.root.as_ref().is_some_and(|root| root.audit.is_some()));
        let about = roots.iter().rfind(|root| root.audit.is_some()).map(|root| root.id).or(read.map(|(&id, _)| id));
        let (mut change, erased) =
            (self.change, |id: &Id| roots.iter().any(|root| root.id == id.root && root.after.is_none()));
        if roots.iter().any(|root| root.after.is_none()) {
            change.records.retain(|record| !matches!(record, Record::Part { id, .. } if erased(id)));
        }
        Change { at: self.now, seen: self.facts.versions(), roots, about, ..change }
    }

    /// The root with this command's events applied. None if it does not exist or is another tenant's.
    pub fn find(&self, id: RootId) -> Decided<Option<&Root>> {
        if let Some(draft) = self.drafts.get(&id) {
            return Ok(Some(&draft.root));
        }
        Ok(self.stored(id)?.filter(|root| self.access.reaches(&root.tenant) && !self.access.hides(root)))
    }

    /// A root that this command has found or created.
    pub fn root(&self, id: RootId) -> &Root {
        match self.drafts.get(&id) {
            Some(draft) => &draft.root,
            None => self.facts.roots[&id].root.as_ref().expect("the root was found before it is used"),
        }
    }

    pub(crate) fn events(&self, id: RootId) -> &[Event] {
        self.drafts.get(&id).map_or(&[], |draft| &draft.events)
    }

    /// The roots that this command has changed so far.
    pub(crate) fn changed(&self) -> impl Iterator<Item = (RootId, &Root)> {
        self.drafts.iter().map(|(&id, draft)| (id, &draft.root))
    }

    /// The roots that this command has read, and those that it has changed.
    pub(crate) fn touched(&self) -> impl Iterator<Item = &Root> {
        self.facts.roots.values().filter_map(|read| read.root.as_deref()).chain(self.changed().map(|(_, root)| root))
    }

    /// A root as it was read, whoever's it is.
    pub(crate) fn stored(&self, id: RootId) -> Decided<Option<&'a Root>> {
        Ok(self.facts.roots.get(&id).ok_or_else(|| Need::Roots(vec![id]))?.root.as_deref())
    }

    /// The same, for one that many commands read and this one does not change.
    pub(crate) fn consulted(&self, id: RootId) -> Decided<Option<&'a Root>> {
        Ok(self.as_read(id).ok_or(Need::Consulted(id))?.root.as_deref())
    }

    pub(crate) fn as_read(&self, id: RootId) -> Option<&'a Versioned> {
        self.facts.roots.get(&id)
    }

    /// A root that has been loaded, to hand out without copying it.
    pub(crate) fn shared(&self, id: RootId) -> Option<Arc<Root>> {
        self.facts.roots.get(&id)?.root.clone()
    }

    /// Asks for many roots at once, where asking for each would run the command once for each.
    pub(crate) fn load(&self, ids: &[RootId]) -> Decided<()> {
        let missing: Vec<_> = ids
            .iter()
            .copied()
            .filter(|id| !self.facts.roots.contains_key(id) && !self.drafts.contains_key(id))
            .collect();
        if missing.is_empty() { Ok(()) } else { Err(Need::Roots(missing).into()) }
    }

    pub fn catalog(&self, tenant: &str) -> Decided<&'a Catalog> {
        self.facts.catalog_of(tenant)?.ok_or_else(|| Error::not_found("tenant", tenant).into())
    }

    pub fn definition(&self, id: RootId) -> Decided<&'a Definition> {
        self.shared_definition(id).map(Arc::as_ref)
    }

    pub(crate) fn shared_definition(&self, id: RootId) -> Decided<&'a Arc<Definition>> {
        let found = self.facts.definitions.get(&id).ok_or(Need::Definition(id))?;
        found.as_ref().ok_or_else(|| Error::not_found("definition", id).into())
    }

    /// Ask only once the caller is known to be entitled to the answer.
    pub(crate) fn inquire(&self, inquiry: Inquiry) -> Decided<&'a Heard> {
        let known = self.facts.heard.iter().find(|(asked, _)| *asked == inquiry);
        Ok(&known.ok_or_else(|| Need::Inquiry(Box::new(inquiry)))?.1)
    }

    /// The roots in which something may wait for an event. They are loaded, with the shelves that such waits lie on.
    pub(crate) fn subscribers(&self, wanted: Subscribers) -> Decided<Vec<RootId>> {
        let known = self.facts.subscribers.iter().find(|(asked, _)| *asked == wanted);
        let waits = &known.ok_or_else(|| Need::Subscribers(Box::new(wanted)))?.1;
        if waits.len() > limits::SUBSCRIBERS {
            return Err(Code::TooLarge.because(format!("an event may reach {} receivers", limits::SUBSCRIBERS)).into());
        }
        let roots: Vec<_> = waits.iter().map(|wait| wait.root).collect::<BTreeSet<_>>().into_iter().collect();
        self.load(&roots)?;
        self.open_shelves(waits).map(|()| roots)
    }

    pub(crate) fn earlier_files(
        &self,
        wanted: crate::EarlierFiles,
    ) -> Decided<&'a BTreeMap<Name, (Deployment, Digest)>> {
        self.facts.earlier_files.as_ref().ok_or_else(|| Need::EarlierFiles(Box::new(wanted)).into())
    }

    /// How many approval tasks each of these users holds. No commit checks it.
    pub(crate) fn workloads(&self, tenant: &Name, users: BTreeSet<Name>) -> Decided<BTreeMap<Name, u32>> {
        let known = |user: &Name| Some((user.clone(), *self.facts.workloads.get(&(tenant.clone(), user.clone()))?));
        let all = users.iter().map(known).collect::<Option<_>>();
        all.ok_or_else(|| Need::Workloads(tenant.clone(), users.into_iter().collect()).into())
    }

    /// The waits of that kind in the roots that an event would reach now.
    pub(crate) fn subscriptions(&self, roots: &[RootId], kind: &WaitKind) -> Decided<Vec<Id>> {
        self.load(roots)?;
        let mut found = Vec::new();
        for &id in roots {
            let root = self.drafts.get(&id).map_or_else(|| self.stored(id), |draft| Ok(Some(&draft.root)))?;
            let Some(Root { runtime, .. }) = root else { continue };
            for (&n, wait) in runtime.waits.iter().filter(|(_, wait)| wait.kind == *kind) {
                found.extend(self.listens(id, runtime, wait)?.then_some(id.with(n)));
            }
        }
        Ok(found)
    }

    /// What a process's journal says, without this command's own events. None for a root that the caller cannot find.
    pub(crate) fn history(&self, id: RootId) -> Decided<Option<History>> {
        if self.find(id)?.is_none_or(|root| root.audit.is_some()) {
            return Ok(None);
        }
        let mut history = History::default();
        for entry in self.journal(id)? {
            history.replay_entry(entry);
        }
        Ok(Some(history))
    }

    /// Without this command's own events, for a root that it has found.
    pub(crate) fn journal(&self, id: RootId) -> Decided<&'a [JournalEntry]> {
        Ok(self.facts.journals.get(&id).ok_or(Need::Journal(id))?)
    }

    /// That of the running instance which `id` is or lies in, or the one that its root stands for.
    pub(crate) fn definition_at(&self, id: Id) -> Decided<Option<&'a Definition>> {
        let is_process = |root: &&Root| root.audit.is_none() && root.batch.is_none();
        let Some(root) = self.reach(id)?.filter(is_process) else { return Ok(None) };
        match root.runtime.instance_of(id.n) {
            Some((_, instance)) => self.definition(instance.definition).map(Some),
            None if root.runtime.waits.get(&id.n).is_some_and(|wait| wait.task().is_some()) => Ok(None),
            None => Ok(self.facts.definitions.get(&id.root).ok_or(Need::Definition(id.root))?.as_deref()),
        }
    }

    /// Asks for many parts at once.
    pub(crate) fn load_parts(&self, wanted: impl Iterator<Item = (RootId, Sealed)>) -> Decided<()> {
        let missing = wanted.filter(|(root, sealed)| self.part(*root, sealed).is_none());
        let missing: Vec<_> = missing.map(|(root, sealed)| root.with(sealed.part)).collect();
        if missing.is_empty() { Ok(()) } else { Err(Need::Parts(missing).into()) }
    }

    pub(crate) fn unseal(&self, root: RootId, sealed: &Sealed) -> Decided<&[u8]> {
        if self.is_erased(root, sealed) {
            return Err(Code::Erased.because("this needs a document or comment that has been erased").into());
        }
        let id = root.with(sealed.part);
        let stored = self.part(root, sealed).ok_or_else(|| Need::Parts(vec![id]))?;
        sealed.open(stored).ok_or_else(|| Code::Internal.because(format!("the stored value {id} was altered")).into())
    }

    pub(crate) fn is_erased(&self, root: RootId, sealed: &Sealed) -> bool {
        self.facts
            .roots
            .get(&root)
            .and_then(|read| read.root.as_ref())
            .is_some_and(|root| root.retention.has_erased(sealed))
    }

    fn part(&self, root: RootId, sealed: &Sealed) -> Option<&[u8]> {
        let wanted = root.with(sealed.part);
        self.sealed.get(&wanted).or_else(|| self.facts.parts.get(&wanted)).map(|data| &data[..])
    }

    pub(crate) fn new_id(&self) -> RootId {
        self.entropy.root_id(self.now)
    }

    pub(crate) fn create(&mut self, id: RootId, tenant: Name) {
        self.drafts.insert(id, Draft { root: Root { tenant, ..Root::default() }, ..Draft::default() });
    }

    pub(crate) fn erase(&mut self, id: RootId) -> Decided<()> {
        self.open_all_shelves(id)?;
        self.abandon_requests(id);
        self.release_business_key(id.with(0))?;
        self.forget(id);
        Ok(())
    }

    /// For a root in which nothing runs any more.
    pub(crate) fn forget(&mut self, id: RootId) {
        self.draft(id).erased = true;
    }

    pub(crate) fn next_number(&mut self, id: RootId) -> u32 {
        let root = &mut self.draft(id).root;
        root.next += 1;
        root.next - 1
    }

    pub(crate) fn emit(&mut self, id: RootId, event: Event) {
        // A command on thousands of roots does little in each.
        let expected = if self.drafts.len() > FEW_ROOTS { 0 } else { TYPICAL_EVENTS };
        let draft = self.draft(id);
        let disturbed = draft.root.runtime.disturbed_by(&event);
        draft.root.runtime.apply(&event);
        if draft.events.is_empty() {
            draft.events.reserve(expected);
        }
        draft.events.push(event);
        self.backlog.disturbed = self.backlog.disturbed.or(disturbed.map(|n| id.with(n)));
    }

    /// Adds to the audit chain. `request` is the number of the request that the event is about.
    pub(crate) fn audit(&mut self, id: RootId, request: Option<u32>, event: AuditEvent) {
        let now = self.now;
        let draft = self.draft(id);
        draft.root.retention.apply(&event, now);
        draft.root.cases.apply(&event, now);
        Batch::apply(&mut draft.root.batch, &event, now);
        if let AuditEvent::AllowanceUsed { usage, .. } = &event {
            draft.root.usage = Some(Box::new(usage.clone()));
        }
        let (request, correlation_id) = request
            .map(|n| {
                let document = draft.root.document.get_or_insert_default();
                document.apply(n, &event, now);
                (id.with(n), document.request(n).map(|request| request.submission.correlation_id.clone()))
            })
            .unzip();
        draft.audited.push(Audited { event, request, correlation_id: correlation_id.flatten() });
    }

    pub(crate) fn seal(&mut self, root: RootId, content: &[u8], audited: bool) -> Sealed {
        let data: Arc<[u8]> = [&self.entropy.salt()[..], content].concat().into();
        let sealed = Sealed { part: self.next_number(root), digest: Digest::of(&data) };
        self.sealed.insert(root.with(sealed.part), data.clone());
        self.record(Record::Part { id: root.with(sealed.part), audited, data });
        sealed
    }

    /// Changes a catalog. Its root takes a new version, which makes every command that saw the old one run again.
    pub(crate) fn put(&mut self, catalog: &Catalog, entry: Entry) -> Decided<()> {
        self.amend(catalog)?;
        if !entry.is_of_directory() {
            let json = serde_json::to_vec(&entry).expect("catalog entries are plain JSON");
            self.draft(catalog.root).stored.insert(entry.key(), Digest::of(&json));
        }
        let new = !catalog.contains(&entry);
        self.record(Record::Entry { catalog: catalog.root, version: catalog.version + 1, entry, new });
        Ok(())
    }

    /// Makes a catalog's root ready to be written.
    pub(crate) fn amend(&mut self, catalog: &Catalog) -> Decided<()> {
        if !self.drafts.contains_key(&catalog.root) {
            let root = self.stored(catalog.root)?.cloned();
            let root = root.unwrap_or_else(|| Root { tenant: catalog.tenant.clone(), ..Root::default() });
            self.drafts.insert(catalog.root, Draft { root, ..Draft::default() });
        }
        Ok(())
    }

    pub(crate) fn record(&mut self, record: Record) {
        self.change.records.push(record);
    }

    pub(crate) fn hold(&mut self, lease: Lease) {
        self.change.leases.push(lease);
    }

    fn draft(&mut self, id: RootId) -> &mut Draft {
        let facts = self.facts;
        self.drafts.entry(id).or_insert_with(|| {
            let root = facts.roots[&id].root.as_deref().expect("the root was found before it is changed").clone();
            Draft { root, ..Draft::default() }
        })
    }
}
