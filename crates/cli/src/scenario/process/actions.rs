//! What users and programs do to processes.

use anyhow::{Context, Result};
use paraf_engine::commands::{
    Correlation, DefinitionRef, Repeatable, SendMessage, SendSignal, SetVariables, StartProcess,
};
use paraf_engine::process::Variables;
use paraf_engine::{Caller, Name};

use super::instance::{Choice, Instance};
use super::values::{self, Written};
use crate::scenario::fields::Fields;
use crate::scenario::outcome::{Outcome, Wanted};
use crate::scenario::world::World;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Start,
    Complete,
    Fail,
    Throw,
    Respond,
    Retry,
    Claim,
    Release,
    Message,
    Signal,
    Set,
}

const ACTIONS: [(&str, Action); 11] = [
    ("start", Action::Start),
    ("complete", Action::Complete),
    ("fail", Action::Fail),
    ("throw", Action::Throw),
    ("respond", Action::Respond),
    ("retry", Action::Retry),
    ("claim", Action::Claim),
    ("release", Action::Release),
    ("message", Action::Message),
    ("signal", Action::Signal),
    ("set", Action::Set),
];

pub(super) struct Act<'w, 'f> {
    pub world: &'w mut World<'f>,
    pub name: &'static str,
    /// Nobody, where the step is the application's.
    pub user: Option<Name>,
    pub fields: Fields,
    key: Option<String>,
}

pub fn action_names() -> String {
    ACTIONS.map(|(name, _)| name).join(", ")
}

/// Requests have `claim` and `release` too, and get them once there is one, unless the step names an instance.
pub fn action_in(world: &World<'_>, fields: &Fields) -> Option<(&'static str, Action)> {
    let of_request = world.document.is_some() && !fields.has_any(&["process", "businessKey"]);
    let found = ACTIONS.into_iter().find(|(name, _)| fields.has(name));
    found.filter(|(_, action)| !(of_request && matches!(action, Action::Claim | Action::Release)))
}

pub async fn perform(world: &mut World<'_>, (name, action): (&'static str, Action), mut fields: Fields) -> Result<()> {
    let wanted = Wanted::of(&mut fields)?;
    let mut act = Act { world, name, user: fields.optional("as")?, key: fields.optional("key")?, fields };
    let outcome = match action {
        Action::Start => act.start().await,
        Action::Complete => act.complete().await,
        Action::Fail => act.fail().await,
        Action::Throw => act.throw().await,
        Action::Respond => act.respond().await,
        Action::Retry => act.retry().await,
        Action::Claim => act.claim().await,
        Action::Release => act.release().await,
        Action::Message => act.message().await,
        Action::Signal => act.signal().await,
        Action::Set => act.set().await,
    };
    wanted.judge(outcome?)
}

impl Act<'_, '_> {
    async fn start(&mut self) -> Outcome {
        let start = StartProcess {
            definition: DefinitionRef::Key { key: self.fields.required(self.name)?, tenant: None },
            business_key: self.fields.code("businessKey")?,
            variables: self.variables("variables")?,
            return_variables: false,
        };
        Ok(self.send(start).await?.map(|started| self.world.instance = Some(started.id)))
    }

    async fn message(&mut self) -> Outcome {
        let message = SendMessage {
            name: self.fields.required(self.name)?,
            business_key: self.fields.code("businessKey")?,
            correlation_keys: self.variables("correlationKeys")?,
            variables: self.variables("variables")?,
            local_variables: self.variables("localVariables")?,
            all: self.fields.optional("all")?.unwrap_or(false),
            ..SendMessage::default()
        };
        Ok(self.send(message).await?.map(|reached| {
            if let Some(Correlation::Started(started)) = reached.last() {
                self.world.instance = Some(started.id);
            }
        }))
    }

    async fn signal(&mut self) -> Outcome {
        let (name, variables) = (self.fields.required(self.name)?, self.variables("variables")?);
        self.send(SendSignal { name, variables, ..SendSignal::default() }).await
    }

    async fn set(&mut self) -> Outcome {
        let set = self.variables(self.name)?;
        let scope = self.instance().await?.row.id();
        self.send(SetVariables { scope, set, remove: Vec::new() }).await
    }

    pub async fn instance(&mut self) -> Result<Instance> {
        Choice::of(&mut self.fields)?.find(self.world).await
    }

    pub fn variables(&mut self, key: &'static str) -> Result<Variables> {
        let written: Written = self.fields.optional(key)?.unwrap_or_default();
        values::variables(&written, &self.world.file.zone).with_context(|| format!("`{key}`"))
    }

    pub async fn send<C: Repeatable>(&self, command: C) -> Outcome<C::Reply> {
        self.fields.finish()?;
        let caller = self.user.as_deref().map_or(Caller::System, Caller::user);
        let replied = self.world.engine.execute_once(&caller, self.key.as_deref(), command).await;
        Ok(replied.map(|replied| replied.reply))
    }
}
