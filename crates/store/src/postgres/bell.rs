//! Tells other replicas at once that there is work. They also poll, so a ring may be lost.

use std::convert::Infallible;
use std::future::poll_fn;
use std::time::Duration;

use tokio::sync::{Notify, mpsc};
use tokio::time::{Instant, interval, sleep};
use tokio_postgres::{AsyncMessage, Client, Error};

use super::connections::Server;

/// Rings that come closer than this are sent as one.
const PAUSE: Duration = Duration::from_millis(10);
/// How often a replica says that it is there. One that is alone does not ring.
const GREETING: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Bell {
    pub(super) server: Server,
    pub(super) channel: String,
}

impl Bell {
    /// Passes `rung` on to the other replicas, and calls `heard` when they ring.
    pub async fn run(&self, rung: &Notify, heard: impl Fn()) -> Infallible {
        loop {
            drop(self.connected(rung, &heard).await);
            sleep(Duration::from_secs(1)).await;
        }
    }

    async fn connected(&self, rung: &Notify, heard: &impl Fn()) -> Result<(), Error> {
        let (client, mut connection) = self.server.config.connect(self.server.tls.clone()).await?;
        let (sender, notices) = mpsc::unbounded_channel();
        let receive = async {
            while let Some(message) = poll_fn(|context| connection.poll_message(context)).await {
                if let AsyncMessage::Notification(notice) = message? {
                    drop(sender.send(notice));
                }
            }
            Ok(())
        };
        tokio::select! {
            ended = receive => ended,
            ended = self.converse(&client, notices, rung, heard) => ended,
        }
    }

    async fn converse(
        &self,
        client: &Client,
        mut notices: mpsc::UnboundedReceiver<tokio_postgres::Notification>,
        rung: &Notify,
        heard: &impl Fn(),
    ) -> Result<(), Error> {
        let channel = &self.channel;
        client.batch_execute(&format!("SET synchronous_commit = off; LISTEN {channel}")).await?;
        let own: i32 = client.query_one("SELECT pg_backend_pid()", &[]).await?.get(0);
        let (mut greeting, mut company_until) = (interval(GREETING), Instant::now());
        loop {
            let has_company = Instant::now() < company_until;
            tokio::select! {
                Some(notice) = notices.recv() => if notice.process_id() != own {
                    company_until = Instant::now() + 3 * GREETING;
                    if !has_company {
                        greeting.reset_immediately();
                    }
                    if notice.payload() == "work" {
                        heard();
                    }
                },
                _ = greeting.tick() => client.batch_execute(&format!("NOTIFY {channel}")).await?,
                () = rung.notified(), if has_company => {
                    client.batch_execute(&format!("NOTIFY {channel}, 'work'")).await?;
                    sleep(PAUSE).await;
                }
            }
        }
    }
}
