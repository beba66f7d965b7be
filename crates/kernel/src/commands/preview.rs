//! Previewing a route: a real submission in a workspace that is thrown away.

use paraf_expr::Name;
use serde::Serialize;

use super::submit::Occasion;
use super::{Submit, versions};
use crate::access::Permission;
use crate::approval::{Priority, StepForecast};
use crate::catalog::{DefinitionInfo, Money, Status};
use crate::{Code, Command, Decided, Error, RootId, Tx};

/// Is refused as the submission would be. It stores nothing.
#[derive(Clone, Debug)]
pub struct PreviewRoute {
    pub definition: Previewed,
    pub document: serde_json::Value,
    /// Defaults to the caller.
    pub requester: Option<Name>,
    pub created_by: Option<Name>,
    pub editors: Vec<Name>,
}

#[derive(Clone, Debug)]
pub enum Previewed {
    /// The version of this code that a submission would take now.
    InEffect(Name),
    /// Any version, such as a draft, whatever its dates and units.
    Version(RootId),
}

#[derive(Clone, Debug, Serialize)]
pub struct Preview {
    pub definition: DefinitionInfo,
    pub status: Status,
    pub requester: Name,
    pub unit: Option<Name>,
    pub amount: Option<Money>,
    pub priority: Priority,
    /// The steps that the request meets if all goes well, in that order, and then the others.
    pub steps: Vec<StepForecast>,
}

impl Command for PreviewRoute {
    type Reply = Preview;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Preview> {
        let (catalog, caller) = (tx.access.home, tx.access.participant().map(|user| &user.id));
        let unnamed = || Code::InvalidRequest.because("name the requester");
        let requester = self.requester.as_ref().or(caller).ok_or_else(unnamed)?;
        if Some(requester) != caller || matches!(self.definition, Previewed::Version(_)) {
            tx.access.require(Permission::Audit)?;
        }
        let (id, occasion) = match &self.definition {
            Previewed::InEffect(code) => (catalog.version_in_effect(code, tx.now)?.definition, Occasion::Preview),
            Previewed::Version(id) => (*id, Occasion::PreviewOfAnyVersion),
        };
        let (_, version) = versions::open(tx, id)?;
        if version.definition.tenant != catalog.tenant {
            return Err(Error::not_found("definition", id).into());
        }
        let submit = Submit {
            definition: version.definition.key.clone(),
            document_id: "preview".into(),
            revision: 1,
            document: self.document.clone(),
            created_by: self.created_by.clone(),
            editors: self.editors.clone(),
            ..Submit::default()
        };
        let user = catalog.user(requester).ok_or_else(|| Error::not_found("user", requester))?;
        let mut rehearsal = tx.rehearsal(&user.id)?;
        let id = submit.under(&mut rehearsal, id, occasion)?.request.id;
        if !tx.access.mandate_covers(rehearsal.root(id.root)) {
            return Err(Code::NotPermitted.because("this is outside the scope of the account's role").into());
        }
        let submission = rehearsal.request(id)?.1.submission.clone();
        Ok(Preview {
            status: version.standing.status(),
            definition: version.definition,
            requester: submission.requester,
            unit: submission.unit,
            amount: submission.amount,
            priority: submission.priority,
            steps: rehearsal.forecast(id, !tx.access.may(Permission::Audit))?,
        })
    }
}
