//! The server's tasks that fill the inbox from Kafka and deliver its messages.

use std::time::Duration;

use anyhow::{Result, anyhow};
use paraf_engine::Engine;
use paraf_kafka::{Cluster, Consumer};
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::settings::InboxTopics;

/// What is cut short after this is taken up again by whoever goes on.
const LAST_WAIT: Duration = Duration::from_millis(400);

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

    /// Completes when `signal` does, and tells the tasks to finish what they have begun.
    pub async fn stop_on(&self, signal: impl Future<Output = ()>) {
        signal.await;
        self.stop.send_replace(());
    }

    pub async fn finish(self) {
        drop(self.stop);
        if tokio::time::timeout(LAST_WAIT, self.tasks.join_all()).await.is_err() {
            tracing::warn!("stopping with the inbox still at work");
        }
    }
}
