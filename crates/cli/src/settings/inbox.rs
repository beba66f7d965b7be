//! Which of Kafka's topics feed the inbox.

use anyhow::{Context, Result, ensure};
use clap::Args;
use paraf_engine::Caller;
use paraf_engine::access::{DEFAULT_TENANT, Proof};
use serde::Deserialize;

#[derive(Args, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct InboxOptions {
    /// Kafka's topics whose records are messages for the inbox [default: none]
    #[arg(
        long = "inbox-topics",
        id = "inbox-topics",
        env = "PARAF_INBOX_TOPICS",
        value_name = "TOPICS",
        value_delimiter = ','
    )]
    topics: Option<Vec<String>>,

    /// The consumer group in which replicas share those topics [default: paraf]
    #[arg(long = "inbox-group", id = "inbox-group", env = "PARAF_INBOX_GROUP", value_name = "GROUP")]
    group: Option<String>,

    /// The user in whose name their messages are correlated: ID, or TENANT/ID
    #[arg(long = "inbox-user", id = "inbox-user", env = "PARAF_INBOX_USER", value_name = "USER")]
    user: Option<String>,
}

pub struct InboxTopics {
    pub topics: Vec<String>,
    pub group: String,
    pub caller: Caller,
}

impl InboxOptions {
    pub fn resolve(self, file: Self, has_brokers: bool) -> Result<Option<InboxTopics>> {
        let topics = self.topics.or(file.topics).unwrap_or_default();
        let topics: Vec<_> = topics.iter().map(|topic| topic.trim().to_owned()).filter(|it| !it.is_empty()).collect();
        if topics.is_empty() {
            return Ok(None);
        }
        let user = self.user.or(file.user).filter(|user| !user.is_empty());
        let user = user.context("inbox-topics needs inbox-user, in whose name the messages are correlated")?;
        ensure!(has_brokers, "inbox-topics needs kafka-brokers");
        let (tenant, id) = user.split_once('/').unwrap_or((DEFAULT_TENANT, &user));
        let caller = Caller::User { tenant: tenant.into(), id: id.into(), proof: Proof::Vouched };
        Ok(Some(InboxTopics { topics, group: self.group.or(file.group).unwrap_or_else(|| "paraf".to_owned()), caller }))
    }
}
