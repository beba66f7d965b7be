//! A real Apache Kafka broker.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

use tempfile::TempDir;

use crate::programs::run;
use crate::{Daemon, Installer, free_port};

/// One node on loopback. It makes a topic, with three partitions, when that is first written to.
pub struct Kafka {
    running: Option<Daemon>,
    folder: TempDir,
    port: u16,
}

impl Kafka {
    pub fn start() -> Self {
        let folder = TempDir::with_prefix_in("kafka-", crate::workspace_root().join("target")).expect("a folder");
        let (port, controller) = (free_port(), free_port());
        let settings = format!(
            "process.roles=broker,controller\nnode.id=1\nlog.dirs=data\nnum.partitions=3\n\
             listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}\n\
             controller.listener.names=CONTROLLER\ncontroller.quorum.voters=1@127.0.0.1:{controller}\n\
             offsets.topic.replication.factor=1\noffsets.topic.num.partitions=1\ngroup.initial.rebalance.delay.ms=0\n\
             broker.session.timeout.ms=3000\nbroker.heartbeat.interval.ms=500\nlog.cleaner.dedupe.buffer.size=2097152\n"
        );
        fs::write(folder.path().join("server.properties"), settings).expect("write the broker's settings");
        let mut kafka = Self { running: None, folder, port };
        run(kafka.java("kafka.tools.StorageTool").args([
            "format",
            "-t",
            "cGFyYWYtdGVzdC1rYWZrYQ",
            "-c",
            "server.properties",
        ]));
        kafka.resume();
        kafka
    }

    /// One broker for the whole process. Each test takes topics of its own.
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<Kafka> = OnceLock::new();
        SHARED.get_or_init(Self::start)
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub fn kill(&mut self) {
        self.running = None;
    }

    /// Starts it on the data and the port that it had.
    pub fn resume(&mut self) {
        let log = self.folder.path().join("log");
        self.running = Some(Daemon::start(self.java("kafka.Kafka").arg("server.properties"), self.port, &log));
    }

    fn java(&self, class: &str) -> Command {
        let tools = Installer::MAVEN.install(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tools/kafka"), "kafka");
        let mut java = Command::new("java");
        java.args(["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-classpath"]);
        java.arg(tools.join("jars/*")).arg(class).current_dir(self.folder.path());
        java
    }
}
