//! What an administrator deletes by hand.

use serde::Serialize;

use crate::access::Permission;
use crate::operation_log::PropertyChange;
use crate::process::{Event, History};
use crate::{Code, Command, Decided, Error, Id, RootId, Tx};

/// Erases an ended instance with those that it called.
#[derive(Clone, Debug, Serialize)]
pub struct DeleteHistory {
    pub instance: Id,
}

/// History no longer shows them. Their values stay in the journal, which is a chain, until that is erased.
#[derive(Clone, Debug, Serialize)]
pub enum ForgetVariables {
    One(Id),
    OfInstance(Id),
}

impl Tx<'_> {
    /// The history in which `has` finds what is to be deleted.
    fn deletable(&self, what: &str, id: Id, has: impl Fn(&History) -> bool) -> Decided<History> {
        self.access.require(Permission::Administer)?;
        let history = self.history(id.root)?.filter(has).ok_or_else(|| Error::not_found(what, id))?;
        self.require_unheld(id.root, &history)?;
        Ok(history)
    }

    fn require_unheld(&self, root: RootId, history: &History) -> Decided<()> {
        let why = "a legal hold stands on a person who took part in the instance, or on a document of it";
        if self.is_history_held(root, history)? {
            Err(Code::LegalHold.because(format!("{why}: {root}")).into())
        } else {
            Ok(())
        }
    }

    fn deletable_instance(&self, id: Id) -> Decided<History> {
        self.deletable("historic process instance", id, |history| history.instances.contains_key(&id.n))
    }
}

/// For the engine: refuses an instance that a legal hold keeps from being erased.
pub struct RequireUnheld(pub RootId);

impl Command for RequireUnheld {
    type Reply = ();
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.access.require_system()?;
        tx.history(self.0)?.map_or(Ok(()), |history| tx.require_unheld(self.0, &history))
    }
}

impl Command for DeleteHistory {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let id = self.instance;
        if !tx.deletable_instance(id)?.runtime.instances.is_empty() || id.n != 0 {
            return Err(Code::InvalidRequest.because("only an ended instance that nobody called is deleted").into());
        }
        tx.log("ProcessInstance", "DeleteHistory", id, Vec::new())?;
        tx.erase(id.root)
    }
}

impl Command for ForgetVariables {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let (instance, numbers, changes) = match *self {
            Self::One(id) => {
                let history = tx.deletable("historic variable instance", id, |it| it.variables.contains_key(&id.n))?;
                let variable = &history.variables[&id.n];
                (id.root.with(variable.instance), vec![id.n], vec![PropertyChange::to("name", &variable.name)])
            }
            Self::OfInstance(id) => {
                let own = tx.deletable_instance(id)?.variables.into_iter().filter(|(_, it)| it.instance == id.n);
                (id, own.map(|(n, _)| n).collect(), Vec::new())
            }
        };
        tx.log("Variable", "DeleteHistory", instance, changes)?;
        numbers.into_iter().for_each(|n| tx.emit(instance.root, Event::VariableForgotten { n }));
        Ok(())
    }
}
