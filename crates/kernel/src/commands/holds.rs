//! Legal holds on documents, cases and people.

use paraf_expr::Name;
use serde::Serialize;

use crate::access::Permission;
use crate::approval::Document;
use crate::audit::AuditEvent;
use crate::case::Part;
use crate::retention::Hold;
use crate::{Code, Command, Decided, Error, Id, RootId, Tx, limits};

/// What can be held or erased.
#[derive(Clone, Debug, Serialize)]
pub enum DataOf {
    /// With all its revisions, by any of its requests.
    Document(Id),
    /// One that the engine opened is part of its document.
    Case(Id),
    /// A hold on a person also keeps every document that they made or decided on.
    User(Name),
}

#[derive(Clone, Debug, Serialize)]
pub struct PlaceHold {
    pub on: DataOf,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct LiftHold {
    pub hold: Id,
    pub reason: Option<String>,
}

/// All that keep it from being erased.
pub struct ReadHolds {
    pub on: DataOf,
}

impl DataOf {
    /// The root that records its holds and its erasure, if the caller has that permission for it.
    pub(super) fn authorize(&self, tx: &Tx<'_>, permission: Permission) -> Decided<RootId> {
        match self {
            Self::Document(request) => {
                tx.require_sight_of(*request)?;
                if !may_in_all(tx, permission, tx.request(*request)?.0) {
                    return Err(lacking(permission));
                }
                Ok(request.root)
            }
            Self::Case(id) => {
                let opening = &tx.case(*id, Part::Reads)?.opening;
                if opening.cause.is_some() {
                    return Err(Code::InvalidRequest
                        .because("this case is held and erased with its request's document")
                        .into());
                }
                if tx.access.may_in(permission, opening.unit.as_deref()) {
                    Ok(id.root)
                } else {
                    Err(lacking(permission))
                }
            }
            Self::User(user) => {
                tx.access.require(permission)?;
                tx.access.home.user(user).ok_or_else(|| Error::not_found("user", user))?;
                tx.stored(tx.access.home.root)?;
                Ok(tx.access.home.root)
            }
        }
    }

    pub(super) fn holds(&self, tx: &Tx<'_>) -> Decided<Vec<Hold>> {
        let on_people = tx.stored(tx.access.home.root)?.into_iter().flat_map(|root| &root.retention.holds);
        let (own, people): (&[Hold], Vec<&Name>) = match self {
            Self::User(user) => (&[], vec![user]),
            Self::Case(id) => {
                let case = tx.case(*id, Part::Reads)?;
                let people =
                    case.opening.by.iter().chain(&case.owner).chain(case.tasks.iter().flat_map(|task| &task.assignee));
                (&tx.root(id.root).retention.holds, people.collect())
            }
            Self::Document(request) => {
                let people = people_of(tx.request(*request)?.0).collect();
                (&tx.root(request.root).retention.holds, people)
            }
        };
        let on_people = on_people.filter(|hold| hold.user.as_ref().is_some_and(|user| people.contains(&user)));
        Ok(own.iter().chain(on_people).cloned().collect())
    }
}

/// Those whose holds keep a document.
pub(super) fn people_of(document: &Document) -> impl Iterator<Item = &Name> {
    document.requests.iter().flat_map(|request| request.participants().chain(&request.submission.editors))
}

fn lacking(permission: Permission) -> crate::Stop {
    Code::NotPermitted.because(format!("this needs the role {} for its unit", permission.roles().join(" or "))).into()
}

/// A document can move between units, and holds and erasure concern all its revisions.
fn may_in_all(tx: &Tx<'_>, permission: Permission, document: &Document) -> bool {
    document.requests.iter().all(|request| tx.access.may_in(permission, request.submission.unit.as_deref()))
}

impl Command for PlaceHold {
    type Reply = Hold;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Hold> {
        let root = self.on.authorize(tx, Permission::Hold)?;
        let reason = super::required_reason(self.reason.as_deref())?.to_owned();
        if tx.root(root).retention.holds.len() >= limits::HOLDS {
            return Err(Code::TooLarge.because(format!("{} holds may stand at once", limits::HOLDS)).into());
        }
        let user = if let DataOf::User(user) = &self.on { Some(user.clone()) } else { None };
        let hold = root.with(tx.next_number(root));
        // About no request, so that the document's makers do not see it in their trail.
        tx.audit(root, None, AuditEvent::HoldPlaced { hold, user: user.clone(), reason: reason.clone() });
        Ok(Hold { id: hold, user, reason, placed_at: tx.now })
    }
}

impl Command for LiftHold {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let root = tx.stored(self.hold.root)?.filter(|root| root.tenant == tx.access.home.tenant);
        let root = root.filter(|root| match &root.document {
            Some(document) => may_in_all(tx, Permission::Hold, document),
            None => {
                tx.access.may_in(Permission::Hold, root.cases.first().and_then(|case| case.opening.unit.as_deref()))
            }
        });
        let hold = root.and_then(|root| root.retention.holds.iter().find(|hold| hold.id == self.hold));
        let user = hold.ok_or_else(|| Error::not_found("hold", self.hold))?.user.clone();
        let reason = super::required_reason(self.reason.as_deref())?.to_owned();
        tx.audit(self.hold.root, None, AuditEvent::HoldLifted { hold: self.hold, user, reason });
        Ok(())
    }
}

impl Command for ReadHolds {
    type Reply = Vec<Hold>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<Hold>> {
        self.on.authorize(tx, Permission::Hold)?;
        self.on.holds(tx)
    }
}
