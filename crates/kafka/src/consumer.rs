//! Moves records from topics into the inbox. An offset is committed only once its record is stored.

use std::collections::HashMap;
use std::time::Duration;

use paraf_engine::commands::Arrival;
use paraf_engine::{Caller, Code, Engine, Error, Name, inbox};
use rdkafka::consumer::{CommitMode, Consumer as _, StreamConsumer};
use rdkafka::error::KafkaError;
use rdkafka::message::BorrowedMessage;
use rdkafka::{Message, Offset, TopicPartitionList};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::Cluster;

const PAUSE: Duration = Duration::from_secs(1);
const BATCH_BYTES: usize = 8 << 20;

pub struct Consumer {
    client: StreamConsumer,
    caller: Caller,
}

#[derive(Default)]
struct Batch {
    arrivals: Vec<Arrival>,
    bytes: usize,
    /// By topic and partition.
    next_offsets: HashMap<(String, i32), Offset>,
}

impl Consumer {
    /// It does not wait for a broker. Messages are received and correlated in the caller's name.
    pub fn subscribe(cluster: &Cluster, group: &str, topics: &[String], caller: Caller) -> Result<Self, String> {
        let mut config = cluster.config(&[("group.id", group), ("enable.auto.commit", "false")]);
        // The client's own defaults would skip what came before a new group, and find a new topic only after minutes.
        for (name, value) in [("auto.offset.reset", "earliest"), ("topic.metadata.refresh.interval.ms", "10000")] {
            if config.get(name).is_none() {
                config.set(name, value);
            }
        }
        let client: StreamConsumer = config.create().map_err(|error| match error {
            // The error's own words quote the value, which may be a secret.
            KafkaError::ClientConfig(_, _, name, _) => format!("the property '{name}' is unknown or has a wrong value"),
            other => other.to_string(),
        })?;
        client.subscribe(&topics.iter().map(String::as_str).collect::<Vec<_>>()).map_err(|error| error.to_string())?;
        Ok(Self { client, caller })
    }

    /// Until `stop` changes. Then it leaves the group, so that another replica takes over at once.
    pub async fn run(self, engine: Engine, mut stop: watch::Receiver<()>) {
        loop {
            let batch = tokio::select! {
                biased;
                _ = stop.changed() => break,
                batch = self.next_batch() => batch,
            };
            if !self.store(&engine, &batch, &mut stop).await {
                break;
            }
            let offsets = TopicPartitionList::from_topic_map(&batch.next_offsets);
            if let Err(error) = offsets.and_then(|offsets| self.client.commit(&offsets, CommitMode::Async)) {
                tracing::warn!(
                    "Kafka's offsets were not committed, so some records may come again as duplicates: {error}"
                );
            }
        }
        // Closing blocks until the broker has answered.
        drop(tokio::task::spawn_blocking(move || drop(self)).await);
    }

    /// Waits for one record, and adds those that are at hand.
    async fn next_batch(&self) -> Batch {
        let mut batch = Batch::default();
        while batch.arrivals.len() < inbox::BATCH && batch.bytes < BATCH_BYTES {
            let patience = if batch.arrivals.is_empty() { Duration::MAX } else { Duration::ZERO };
            let error = match timeout(patience, self.client.recv()).await {
                Ok(Ok(record)) => {
                    batch.add(&record);
                    continue;
                }
                Ok(Err(error)) => error,
                Err(_) => break,
            };
            tracing::warn!("the inbox cannot read from Kafka, and keeps trying: {error}");
            sleep(PAUSE).await;
        }
        batch
    }

    /// Tries until the batch is stored, and reads nothing meanwhile. False if it was stopped first.
    async fn store(&self, engine: &Engine, batch: &Batch, stop: &mut watch::Receiver<()>) -> bool {
        let (mut parts, mut reported) = (vec![&batch.arrivals[..]], None);
        while let Err(error) = self.store_parts(engine, &mut parts).await {
            if reported.replace(error.code) != Some(error.code) {
                tracing::error!(code = %error.code, "reading from Kafka pauses until inbox-user can store: {error}");
            }
            if timeout(PAUSE, stop.changed()).await.is_ok() {
                return false;
            }
        }
        true
    }

    /// From the last part to the first. One that fails is halved until the record is found that is to blame.
    async fn store_parts(&self, engine: &Engine, parts: &mut Vec<&[Arrival]>) -> Result<(), Error> {
        while let Some(&part) = parts.last() {
            let mut halves = Vec::new();
            match (engine.receive(&self.caller, None, part.to_vec()).await, part) {
                (Ok(_), _) => {}
                (Err(error), _) if !may_be_about_content(&error) => return Err(error),
                (Err(error), [record]) => self.give_up(engine, record, error).await?,
                (Err(_), _) => halves.extend([&part[part.len() / 2..], &part[..part.len() / 2]]),
            }
            parts.pop();
            parts.append(&mut halves);
        }
        Ok(())
    }

    /// Keeps its bytes as a dead letter, with nothing that was read from them.
    async fn give_up(&self, engine: &Engine, record: &Arrival, error: Error) -> Result<(), Error> {
        let position = record.position.as_ref().map(|position| format!("{position}/unstored").into());
        let letter = Arrival { position, tenant: None, heading: Err(error), ..record.clone() };
        engine.receive(&self.caller, None, vec![letter]).await?;
        // The fault may have been the database's after all, and have ended just now.
        match engine.receive(&self.caller, None, vec![record.clone()]).await {
            Err(error) if !may_be_about_content(&error) => Err(error),
            _ => Ok(()),
        }
    }
}

fn may_be_about_content(error: &Error) -> bool {
    matches!(error.code, Code::InvalidRequest | Code::TooLarge | Code::Internal)
}

impl Batch {
    fn add(&mut self, record: &BorrowedMessage<'_>) {
        let (topic, partition, offset) = (record.topic(), record.partition(), record.offset());
        let position = Name::from(format!("{topic}/{partition}/{offset}"));
        let payload = record.payload().unwrap_or_default();
        self.arrivals.push(inbox::arrival(format!("kafka:{position}").into(), Some(position), payload));
        self.bytes += payload.len();
        self.next_offsets.insert((topic.to_owned(), partition), Offset::Offset(offset + 1));
    }
}
