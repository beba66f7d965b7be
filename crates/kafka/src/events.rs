//! Writes events to a topic, as structured CloudEvents whose key is their subject.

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

/// A message that timed out alone would let the next one overtake it. So none does: after any trouble the producer is
/// dropped with all that it holds, and each partition has got a beginning of what was sent to it.
const FIXED: [(&str, &str); 5] = [
    ("acks", "all"),
    ("enable.idempotence", "true"),
    ("enable.gapless.guarantee", "true"),
    ("message.timeout.ms", "0"),
    // As Java's clients do.
    ("partitioner", "murmur2_random"),
];

pub struct EventTopic {
    config: ClientConfig,
    topic: String,
    producer: Mutex<Option<FutureProducer>>,
}

impl EventTopic {
    /// Fails on faulty properties, and not on a cluster that is down.
    pub fn new(cluster: &Cluster, topic: String) -> Result<Self, String> {
        let config = cluster.config(&FIXED);
        let producer = config.create().map_err(unquoted)?;
        Ok(Self { config, topic, producer: Mutex::new(Some(producer)) })
    }

    async fn send(&self, producer: &FutureProducer, all: &[Delivery], fates: &mut Vec<Fate>) -> Result<(), String> {
        let queued: Result<Vec<_>, _> = all.iter().map(|delivery| self.queue(producer, &delivery.shown)).collect();
        for acknowledgement in queued.map_err(|error| error.to_string())? {
            match tokio::time::timeout(PATIENCE, acknowledgement).await {
                Ok(Ok(Ok(_))) => fates.push(Fate::Delivered),
                Ok(Ok(Err((error, _)))) => return Err(error.to_string()),
                Ok(Err(_)) | Err(_) => return Err(self.diagnose(producer.clone()).await),
            }
        }
        Ok(())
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
        let mut kept = self.producer.lock().await;
        let producer = match kept.take().map_or_else(|| self.config.create(), Ok) {
            Ok(producer) => producer,
            Err(error) => return vec![Fate::Down(unquoted(error))],
        };
        let mut fates = Vec::with_capacity(deliveries.len());
        match self.send(&producer, deliveries, &mut fates).await {
            Ok(()) => *kept = Some(producer),
            Err(reason) => {
                fates.push(Fate::Down(reason));
                drop(spawn_blocking(move || drop(producer)).await);
            }
        }
        fates
    }
}

/// The usual message quotes the property's value, which may be a password.
fn unquoted(error: KafkaError) -> String {
    match error {
        KafkaError::ClientConfig(_, _, name, _) => format!("the Kafka property {name} is unknown or has a wrong value"),
        other => other.to_string(),
    }
}
