//! The server's tasks that fill the inbox from Kafka and deliver its messages.

use anyhow::{Result, anyhow};
use paraf_engine::Engine;
use paraf_kafka::{Cluster, Consumer};
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::settings::InboxTopics;

pub struct Intake {
    stop: watch::Sender<()>,
    tasks: JoinSet<()>,
}

impl Intake {
    pub fn start(engine: &Engine, cluster: Option<&Cluster>, topics: Option<InboxTopics>) -> Result<Self> {
        let ((stop, stopped), mut tasks) = (watch::channel(()), JoinSet::new());
        if let Some((cluster, InboxTopics { topics, group, caller })) = cluster.zip(topics) {
            let consumer = Consumer::subscribe(cluster, &group, &topics, caller);
            let consumer = consumer.map_err(|cause| anyhow!("cannot read inbox-topics: {cause}"))?;
            tasks.spawn(consumer.run(engine.clone(), stopped.clone()));
        }
        tasks.spawn(engine.clone().run_inbox(stopped));
        Ok(Self { stop, tasks })
    }

    /// Waits for what the tasks have begun. What is cut short is taken up again by whoever goes on.
    pub async fn finish(self) {
        self.stop.send_replace(());
        self.tasks.join_all().await;
    }
}
