//! Writes events to a topic, as structured CloudEvents whose key is their subject.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use paraf_engine::outbox::{CloudEvent, Delivery, Event, Fate, Receiver};
use paraf_engine::{Engine, trace};
use rdkafka::ClientConfig;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{DeliveryFuture, FutureProducer, FutureRecord, Producer};
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;

use crate::Cluster;

/// How long the next acknowledgement may take.
const PATIENCE: Duration = Duration::from_secs(10);
const DIAGNOSIS: Duration = Duration::from_secs(1);
/// librdkafka's default for `batch.size`.
const BATCH_BYTES: usize = 1_000_000;

/// A message that timed out alone would let the next one overtake it. So none does: after any trouble the producer is
/// dropped with all that it holds, and each subject has got a beginning of what was sent of it.
const FIXED: [(&str, &str); 6] = [
    ("acks", "all"),
    ("enable.idempotence", "true"),
    ("enable.gapless.guarantee", "true"),
    ("message.timeout.ms", "0"),
    ("delivery.report.only.error", "false"),
    // As Java's clients do.
    ("partitioner", "murmur2_random"),
];

pub struct EventTopic {
    topic: String,
    line: Mutex<Line>,
}

/// A producer, and what the next one is made of.
struct Line {
    config: ClientConfig,
    producer: Option<FutureProducer>,
}

/// With the places of the events that it is about.
enum Setback {
    TooLarge(Vec<usize>),
    Other(usize, String),
}

impl EventTopic {
    /// Fails on faulty properties, and not on a cluster that is down.
    pub fn new(cluster: &Cluster, topic: String) -> Result<Self, String> {
        let config = cluster.config(&FIXED);
        let producer = Some(config.create().map_err(unquoted)?);
        Ok(Self { topic, line: Mutex::new(Line { config, producer }) })
    }

    /// A broker that knows nothing of a producer takes any of its batches as the first, also one that has overtaken
    /// a failed one. So each subject's first event is acknowledged before its others are sent.
    async fn send(&self, producer: &FutureProducer, all: &[Delivery], fates: &mut [Fate]) -> Result<(), Setback> {
        let mut subjects = HashSet::new();
        let (first, others): (Vec<_>, _) = all.iter().enumerate().partition(|(_, it)| subjects.insert(it.event.root.0));
        self.send_together(producer, first, fates).await?;
        self.send_together(producer, others, fates).await
    }

    async fn send_together(
        &self,
        producer: &FutureProducer,
        deliveries: Vec<(usize, &Delivery)>,
        fates: &mut [Fate],
    ) -> Result<(), Setback> {
        let (mut queued, mut failed) = (Vec::new(), BTreeMap::new());
        for (place, delivery) in deliveries {
            match self.queue(producer, &delivery.shown) {
                Ok(acknowledgement) => queued.push((place, acknowledgement)),
                Err(error) => {
                    failed.insert(place, error);
                    break;
                }
            }
        }
        for (place, acknowledgement) in queued {
            match tokio::time::timeout(PATIENCE, acknowledgement).await {
                Ok(Ok(Ok(_))) => fates[place] = Fate::Delivered,
                Ok(Ok(Err((error, _)))) => drop(failed.insert(place, error)),
                _ if failed.is_empty() => return Err(Setback::Other(place, self.diagnose(producer.clone()).await)),
                _ => break,
            }
        }
        let Some((&first, error)) = failed.first_key_value() else { return Ok(()) };
        let otherwise = Setback::Other(first, error.to_string());
        failed.retain(|_, error| error.rdkafka_error_code() == Some(RDKafkaErrorCode::MessageSizeTooLarge));
        Err(if failed.is_empty() { otherwise } else { Setback::TooLarge(failed.into_keys().collect()) })
    }

    fn queue(&self, producer: &FutureProducer, event: &CloudEvent) -> Result<DeliveryFuture, KafkaError> {
        let mut headers =
            OwnedHeaders::new().insert(Header { key: "content-type", value: Some(CloudEvent::MEDIA_TYPE) });
        if let Some(parent) = &event.traceparent {
            headers = headers.insert(Header { key: trace::HEADER, value: Some(parent) });
        }
        let json = event.to_json();
        let record = FutureRecord::to(&self.topic).key(&event.partitionkey).payload(&json).headers(headers);
        producer.send_result(record).map_err(|(error, _)| error)
    }

    async fn diagnose(&self, producer: FutureProducer) -> String {
        let topic = self.topic.clone();
        let cause = spawn_blocking(move || match producer.client().fetch_metadata(Some(&topic), DIAGNOSIS) {
            Ok(found) => {
                Some(format!(": the topic {topic}: {}", RDKafkaErrorCode::from(found.topics().first()?.error()?)))
            }
            Err(error) => Some(format!(": {error}")),
        });
        format!("Kafka acknowledged nothing for {PATIENCE:?}{}", cause.await.ok().flatten().unwrap_or_default())
    }
}

impl Receiver for EventTopic {
    const PAGE: u64 = 5000;

    fn wants(&self, _: &Event) -> bool {
        true
    }

    async fn deliver(&self, _: &Engine, deliveries: &[Delivery]) -> Vec<Fate> {
        let mut line = self.line.lock().await;
        let producer = match line.producer.take().map_or_else(|| line.config.create(), Ok) {
            Ok(producer) => producer,
            Err(error) => return vec![Fate::Down(unquoted(error))],
        };
        let mut fates = vec![Fate::Untried; deliveries.len()];
        match self.send(&producer, deliveries, &mut fates).await {
            Ok(()) => {
                line.producer = Some(producer);
                return fates;
            }
            Err(Setback::Other(place, reason)) => fates[place] = Fate::Down(reason),
            Err(Setback::TooLarge(places)) => {
                let sizes: Vec<_> = places.iter().map(|&place| deliveries[place].shown.to_json().len()).collect();
                fates[places[0]] = line.give_way(&sizes);
            }
        }
        drop(spawn_blocking(move || drop(producer)).await);
        fates
    }
}

impl Line {
    /// A topic's limit holds for a whole batch, and librdkafka would send the same batch again. Gives the fate of the
    /// first of the events that were too large together.
    fn give_way(&mut self, sizes: &[usize]) -> Fate {
        let batch = self.config.get("batch.size").and_then(|size| size.parse().ok()).unwrap_or(BATCH_BYTES);
        if sizes.len() == 1 || sizes[0] >= batch {
            let reason = format!("the event has {} bytes, which is more than Kafka takes", sizes[0]);
            return Fate::Refused { reason, left: Vec::new(), in_part: false };
        }
        let smaller = batch.min(sizes.iter().sum()) / 2;
        self.config.set("batch.size", smaller.to_string());
        Fate::Down(format!("Kafka found a batch too large; the next ones have at most {smaller} bytes"))
    }
}

/// The usual message quotes the property's value, which may be a password.
fn unquoted(error: KafkaError) -> String {
    match error {
        KafkaError::ClientConfig(_, _, name, _) => format!("the Kafka property {name} is unknown or has a wrong value"),
        other => other.to_string(),
    }
}
