//! Kafka's client is a C library, so it has a crate that programs which embed the engine can leave out.

mod consumer;
mod events;

pub use consumer::Consumer;

use std::collections::BTreeMap;

use rdkafka::ClientConfig;

pub use events::EventTopic;

/// How to reach a cluster.
#[derive(Clone)]
pub struct Cluster {
    /// `HOST:PORT`, with commas between several.
    pub brokers: String,
    /// librdkafka's own, such as `security.protocol` and `sasl.password`.
    pub properties: BTreeMap<String, String>,
}

impl Cluster {
    /// Paraf's promises rest on `fixed`, so no property overrides those.
    pub fn config(&self, fixed: &[(&str, &str)]) -> ClientConfig {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", &self.brokers).set("client.id", "paraf");
        config.extend(self.properties.clone());
        config.extend(fixed.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())));
        config
    }
}
