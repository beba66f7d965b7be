//! Kafka's client is a C library, so it has a crate that programs which embed the engine can leave out.

mod consumer;
mod events;

pub use consumer::Consumer;

use std::collections::BTreeMap;

use rdkafka::ClientConfig;

pub use events::EventTopic;

/// Other names of properties. The client sets its properties in no particular order, so either name could win.
const ALIASES: [(&str, &str); 2] = [("request.required.acks", "acks"), ("delivery.timeout.ms", "message.timeout.ms")];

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
        config.extend(self.properties.iter().map(|(name, value)| (usual_name(name).to_owned(), value.clone())));
        config.extend(fixed.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())));
        config
    }
}

/// A topic's properties may also be written with `topic.` before them, which the client's own `topic.` ones keep.
fn usual_name(name: &str) -> &str {
    let is_own = name.starts_with("topic.metadata.") || name == "topic.blacklist";
    let name = name.strip_prefix("topic.").filter(|_| !is_own).unwrap_or(name);
    ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, usual)| usual)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_of_a_property_overrides_a_fixed_one() {
        let timeouts = ["message.timeout.ms", "delivery.timeout.ms", "topic.delivery.timeout.ms"];
        let names = timeouts.into_iter().chain(["acks", "topic.acks", "request.required.acks"]);
        let names = names.chain(["topic.metadata.refresh.interval.ms"]);
        let properties = names.map(|name| (name.to_owned(), "1".to_owned())).collect();
        let cluster = Cluster { brokers: String::new(), properties };
        // Each of them orders its properties anew.
        for _ in 0..20 {
            let config =
                cluster.config(&[("acks", "all"), ("message.timeout.ms", "0")]).create_native_config().unwrap();
            let read = ["request.required.acks", "message.timeout.ms", "topic.metadata.refresh.interval.ms"];
            assert_eq!(read.map(|name| config.get(name).unwrap()), ["-1", "0", "1"]);
        }
    }
}
