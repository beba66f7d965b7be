use std::time::Duration;

use paraf_testkit::{Backend, Database, Kafka, Server};
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::message::Headers;
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};
use tokio::runtime::Runtime;

use super::*;
use crate::office::{RELAY, admin};
use crate::program::{Folder, binary};

#[test]
fn every_event_reaches_kafka_in_order_although_the_broker_was_down() {
    let (mut kafka, database) = (Kafka::start(), Database::new(Backend::Postgres));
    let options = ["--kafka-brokers", &kafka.address(), "--job-executor", "off"];
    let server = Server::start(binary(), database.location(), &options);
    let admin = admin(&server);
    admin.deploy(&[("relay.bpmn", RELAY)]).ok();
    let instances: Vec<_> = (0..20).map(|_| start(&admin, "any")).collect();
    receiver_once(&admin, "kafka", is_done);
    kafka.kill();
    instances.iter().for_each(|instance| complete_tasks(&admin, instance));
    assert_eq!(receiver_once(&admin, "kafka", |it| it["failure"].is_string())["pending"], 40);
    kafka.resume();
    assert_eq!(assert_all_events_reach(&kafka, "paraf.events", &admin).len(), 100);
}

#[test]
fn a_topic_that_takes_only_small_batches_gets_all_events_that_fit_in_order() {
    let (kafka, database) = (Kafka::shared(), Database::new(Backend::Sqlite));
    let manager: AdminClient<_> = ClientConfig::new().set("bootstrap.servers", kafka.address()).create().unwrap();
    let topic = NewTopic::new("small", 3, TopicReplication::Fixed(1)).set("max.message.bytes", "10000");
    let created = Runtime::new().unwrap().block_on(manager.create_topics([&topic], &AdminOptions::new()));
    assert_eq!(created.unwrap(), [Ok("small".to_owned())]);

    let earlier = Server::start(binary(), database.location(), &["--job-executor", "off"]);
    let client = admin(&earlier);
    client.deploy(&[("relay.bpmn", RELAY)]).ok();
    (0..20).for_each(|_| complete_tasks(&client, &start(&client, "any")));
    drop(earlier);
    // The first batch is too large, and the rest that follows it is not.
    let folder = Folder::with(&[("paraf.toml", "job-executor = 'off'\n[kafka-properties]\n'batch.size' = '15000'")]);
    let (brokers, config) = (kafka.address(), folder.path("paraf.toml"));
    let options = ["--kafka-brokers", &brokers, "--kafka-events-topic", "small", "--config", config.to_str().unwrap()];
    let server = Server::start(binary(), database.location(), &options);
    let admin = admin(&server);
    assert_eq!(assert_all_events_reach(kafka, "small", &admin).len(), 100);

    let groups: Vec<_> = (0..100).map(|number| format!("{number:0>200}")).collect();
    let offered = format!(r#"id="right" camunda:candidateGroups="{}""#, groups.join(","));
    admin.deploy(&[("relay.bpmn", RELAY.replace(r#"id="right""#, &offered))]).ok();
    start(&admin, "too large");
    admin.deploy(&[("relay.bpmn", RELAY)]).ok();
    start(&admin, "after it");
    eventually("only the large event is left", || {
        receiver_once(&admin, "kafka", |it| it["pending"] == 0);
        let parked = admin.get("/api/v1/receivers/kafka/parked").ok();
        (items(&parked).len() == 1 && text(&parked, "/items/0/failure").contains("more than Kafka takes")).then_some(())
    });
}

/// Once repeats are dropped by id, Kafka has each subject's events as the feed has them. Gives those.
pub fn assert_all_events_reach(kafka: &Kafka, topic: &str, admin: &Client) -> Vec<Value> {
    receiver_once(admin, "kafka", is_done);
    let mut config = ClientConfig::new();
    let consumer: BaseConsumer =
        config.set("bootstrap.servers", kafka.address()).set("group.id", "test").create().unwrap();
    let mut partitions = TopicPartitionList::new();
    (0..3).for_each(|number| partitions.add_partition_offset(topic, number, Offset::Beginning).unwrap());
    consumer.assign(&partitions).unwrap();
    let (expected, mut arrived) = (feed(admin, 1000), Vec::<Value>::new());
    eventually("all events are read", || {
        while let Some(Ok(message)) = consumer.poll(Duration::from_millis(100)) {
            let event = serde_json::from_slice(message.payload().unwrap()).unwrap();
            assert_eq!(message.key().unwrap(), text(&event, "/subject").as_bytes());
            assert_eq!(message.headers().unwrap().get(0).value.unwrap(), b"application/cloudevents+json");
            arrived.push(event);
        }
        (BTreeSet::from_iter(arrived.iter().map(id)).len() >= expected.len()).then_some(())
    });
    assert_eq!(by_subject(&arrived), by_subject(&expected));
    // A delivery that is traced names its own span, where the feed names the commit's.
    let first = arrived.iter_mut().find(|event| id(event) == id(&expected[0])).unwrap();
    if let Some(trace) = expected[0].get("traceparent") {
        first["traceparent"] = trace.clone();
    }
    assert_eq!(*first, expected[0]);
    println!("{} events, and {} repeats", expected.len(), arrived.len() - expected.len());
    expected
}
