//! Opening a case, and starting processes and requests from one.

use paraf_expr::{Name, Time};
use serde::{Deserialize, Serialize};

use super::{InstanceView, StartProcess, Submit, Submitted};
use crate::approval::Priority;
use crate::case::{Action, CaseView, Deadline, Link, Opening, Part, Severity};
use crate::{Claim, ClaimKey, Code, Command, Decided, Error, Id, Tx, decode, encode, limits};

/// What is left out comes from the type.
#[derive(Clone, Debug, Default, Serialize)]
pub struct OpenCase {
    pub kind: Name,
    /// A type has one case for each key.
    pub key: Option<Name>,
    pub title: String,
    pub description: Option<String>,
    pub unit: Option<Name>,
    pub severity: Option<Severity>,
    pub priority: Option<Priority>,
    pub owner: Option<Name>,
    pub group: Option<Name>,
    pub due: Option<Time>,
    pub links: Vec<Link>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenedCase {
    pub case: CaseView,
    /// False where the key had a case already, which is left as it is.
    pub created: bool,
}

/// Starts a process or submits a request, with the caller's own permissions, and links it to the case.
#[derive(Clone, Debug, Serialize)]
pub struct FromCase<C> {
    pub case: Id,
    pub start: C,
}

impl Command for OpenCase {
    type Reply = OpenedCase;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<OpenedCase> {
        let (catalog, mut opening) = (tx.access.home, self.opening(tx)?);
        let key = self.key.as_ref().map(|key| ClaimKey::of(&["case", &catalog.tenant, &self.kind, key]));
        if let Some(known) = key.map(|key| tx.claimed(key)).transpose()?.flatten().map(decode::<Id>).transpose()? {
            tx.find_case(known)?.ok_or_else(|| Code::AlreadyExists.because("somebody else's case has this key"))?;
            return Ok(OpenedCase { case: tx.case_view(known)?, created: false });
        }
        let root = tx.new_id();
        tx.create(root, catalog.tenant.clone());
        let id = root.with(tx.next_number(root));
        key.into_iter()
            .for_each(|key| tx.claim(Claim { key, tenant: catalog.tenant.clone(), value: encode(&id), expires: None }));
        opening.title = Some(tx.seal(root, self.title.trim().as_bytes(), true));
        let (deadline, description) =
            (Deadline::of(catalog, &opening, self.due, tx.now), tx.optional_comment(id, self.description.as_deref())?);
        tx.note_case(id, Action::Opened { opening: Box::new(opening), deadline }, description);
        tx.index_summary(id, None, Some(self.title.as_str().into()));
        self.links.iter().try_for_each(|link| tx.link_case(id, link, None))?;
        Ok(OpenedCase { case: tx.case_changed(id)?, created: true })
    }
}

impl OpenCase {
    fn opening(&self, tx: &Tx<'_>) -> Decided<Opening> {
        let (access, catalog, unit) = (&tx.access, tx.access.home, self.unit.as_deref());
        let kind = catalog.case_types.get(&self.kind).filter(|kind| kind.is_for_people());
        let unknown =
            || Code::NotFound.because(format!("the directory has no case type '{:.255}' that people open", self.kind));
        let kind = kind.ok_or_else(unknown)?;
        if let Some(unit) = unit.filter(|&unit| !catalog.units.contains_key(unit)) {
            return Err(Code::InvalidRequest.because(format!("the directory has no unit '{unit:.255}'")).into());
        }
        if !kind.admits(access, unit) {
            access.signed_in()?;
            return Err(Code::NotPermitted
                .because("a case is opened by its type's `openers` and its unit's operators")
                .into());
        }
        if self.links.len() > limits::CASE_ITEMS {
            return Err(Code::TooLarge.because(format!("a case may have {} links", limits::CASE_ITEMS)).into());
        }
        limits::name("the title", &self.title)?;
        super::optional_name("the key", self.key.as_ref())?;
        tx.check_takers(self.owner.as_ref(), self.group.as_ref())?;
        Ok(Opening {
            kind: self.kind.clone(),
            key: self.key.clone(),
            title: None,
            by: access.user().map(|user| user.id.clone()),
            cause: None,
            unit: self.unit.clone(),
            severity: self.severity.or(kind.severity).unwrap_or_default(),
            priority: self.priority.or(kind.priority).unwrap_or_default(),
            owner: self.owner.clone().or_else(|| kind.owner.clone()),
            group: self.group.clone().or_else(|| kind.group.clone()),
        })
    }
}

impl<C: Command> FromCase<C> {
    fn start(&self, tx: &mut Tx<'_>, link: fn(&C::Reply) -> Link) -> Decided<C::Reply> {
        if !tx.case(self.case, Part::Contributes)?.is_open() {
            return Err(super::case_actions::has_ended().into());
        }
        let started = self.start.decide(tx)?;
        tx.add_link(self.case, link(&started), true, None)?;
        Ok(started)
    }
}

impl Command for FromCase<StartProcess> {
    type Reply = InstanceView;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<InstanceView> {
        self.start(tx, |instance| Link::Process(instance.id))
    }
}

impl Command for FromCase<Submit> {
    type Reply = Submitted;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Submitted> {
        self.start(tx, |submitted| Link::Request(submitted.request.id))
    }
}

impl Tx<'_> {
    /// Work that is given to a misspelt name would reach nobody.
    pub(super) fn check_takers(&self, user: Option<&Name>, group: Option<&Name>) -> Result<(), Error> {
        let named = user.cloned().map(paraf_expr::Candidate::User).into_iter();
        named.chain(group.cloned().map(paraf_expr::Candidate::Group)).try_for_each(|taker| self.check_taker(&taker))
    }

    pub(super) fn check_taker(&self, taker: &paraf_expr::Candidate) -> Result<(), Error> {
        use paraf_expr::Candidate::*;
        let (User(name) | Group(name) | Role(name)) = taker;
        let nobody = || Code::InvalidRequest.because(format!("'{name:.255}' stands for no active user"));
        if self.access.home.members(taker).any(|user| user.active) { Ok(()) } else { Err(nobody()) }
    }
}
