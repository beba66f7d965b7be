//! Records of a real broker become messages, and their offsets move only once they are stored.

use std::time::Duration;

use paraf_testkit::{ADMIN_PASSWORD, ADMIN_USER, Backend, Database, Kafka, Server, sql};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use rdkafka::{ClientConfig, Offset, TopicPartitionList};

use super::*;
use crate::office::{admin, merge_users};
use crate::program::{Folder, Running, assert_says, binary, exits_with};

const TOPIC: &str = "inbox-letters";
const GROUP: &str = "inbox-readers";
const PATIENCE: Duration = Duration::from_secs(60);

fn config() -> ClientConfig {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", Kafka::shared().address());
    config
}

fn produce(payloads: &[String]) {
    let producer: BaseProducer = config().set("enable.idempotence", "true").create().unwrap();
    for payload in payloads {
        producer.send(BaseRecord::<(), _>::to(TOPIC).partition(0).payload(payload)).unwrap();
    }
    producer.flush(PATIENCE).unwrap();
}

fn committed() -> Option<Offset> {
    let consumer: BaseConsumer = config().set("group.id", GROUP).create().unwrap();
    let mut partitions = TopicPartitionList::new();
    partitions.add_partition(TOPIC, 0);
    Some(consumer.committed_offsets(partitions, PATIENCE).ok()?.elements()[0].offset())
}

fn await_committed(offset: i64) {
    eventually(&format!("offset {offset} is committed"), || committed().filter(|&at| at == Offset::Offset(offset)));
}

#[test]
fn records_are_stored_before_their_offsets_move() {
    let (database, brokers) = (Database::new(Backend::Postgres), Kafka::shared().address());
    let options =
        ["--kafka-brokers", &brokers, "--inbox-topics", TOPIC, "--inbox-group", GROUP, "--inbox-user", "feed"];
    let unnamed = json!({ "name": "note", "businessKey": "ann", "variables": { "word": "b" } }).to_string();
    let first = note("1", "ann", "a").to_string();
    produce(&[first.clone(), unnamed, "not JSON".to_owned(), first]);

    let folder = Folder::with(&[]);
    let mut serve = folder.paraf(&["serve", "--listen", "127.0.0.1:0", "--database", database.location()]);
    let running = Running::start(serve.args(options).env("PARAF_ADMIN_PASSWORD", ADMIN_PASSWORD));
    let client = Client::basic(&running.url, ADMIN_USER, ADMIN_PASSWORD);
    deploy(&client);
    let diary = Diary::start(&client, "ann").listen(&client);
    merge_users(&client, json!([{ "id": "feed", "roles": [{ "role": "worker" }] }]));
    diary.assert_reads(&client, "ab");
    await_committed(4);
    let stored = items(&client, INBOX);
    assert_eq!(stored.len(), 3);
    assert_eq!([&stored[0]["state"], &stored[0]["source"]], ["dead", "kafka:inbox-letters/0/2"]);
    assert_eq!([&stored[1]["messageId"], &stored[1]["sender"]], ["inbox-letters/0/1", "feed"]);
    running.stop("TERM");

    let server = Server::start(binary(), database.location(), &options);
    sql(database.location(), "ALTER TABLE paraf.inbox_payloads RENAME TO away");
    produce(&[note("2", "ann", "c").to_string()]);
    eventually("the consumer pauses", || server.stderr().contains("reading from Kafka pauses").then_some(()));
    assert_eq!(committed(), Some(Offset::Offset(4)));
    produce(&[note("3", "ann", "d").to_string()]);
    sql(database.location(), "ALTER TABLE paraf.away RENAME TO inbox_payloads");
    diary.assert_reads(&admin(&server), "abcd");
    await_committed(6);

    sql(database.location(), "ALTER TABLE paraf.inbox ADD CHECK (business_key <> 'unstorable')");
    let no_tenant = json!({ "id": "5", "name": "note", "tenant": "a\0b" });
    produce(
        &[note("4", "ann", "e"), no_tenant, note("6", "unstorable", "x"), note("7", "ann", "f")]
            .map(|it| it.to_string()),
    );
    diary.assert_reads(&admin(&server), "abcdef");
    await_committed(10);
    let dead = items(&admin(&server), &format!("{INBOX}?state=dead"));
    assert_eq!([&dead[0]["source"], &dead[1]["source"]], ["kafka:inbox-letters/0/8", "kafka:inbox-letters/0/7"]);
}

#[test]
fn topics_need_brokers_and_a_user() {
    let folder = Folder::with(&[("paraf.toml", "[inbox]\ntopics = ['letters']\n")]);
    let serve = || folder.paraf(&["serve", "--listen", "127.0.0.1:0", "--config", "paraf.toml"]);
    assert_says(&exits_with(1, &mut serve()), &["inbox-topics needs inbox-user"]);
    assert_says(&exits_with(1, serve().env("PARAF_INBOX_USER", "feed")), &["inbox-topics needs kafka-brokers"]);
    assert!(!folder.path("paraf.db").exists());
}
