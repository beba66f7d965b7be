//! How full this server's pools are, and how far behind the outbox and the inbox.

use paraf_expr::Time;
use paraf_kernel::Error;
use prometheus_client::registry::Registry;

use super::changes::seconds;
use super::exposition::{self, gauge};
use super::labelled::Levels;
use crate::{Engine, Lane};

impl Engine {
    pub(super) fn saturation_gauges(&self) -> Registry {
        let (mut registry, pool, executor) = (exposition::registry(), self.0.store.pool(), self.executor_status());
        for (name, help, value) in [
            ("database_connections", "The most that this server's pool opens", pool.size as f64),
            ("database_connections_in_use", "Those that are running a statement", pool.in_use as f64),
            ("database_connection_waiters", "Calls that wait for a connection", pool.waiting as f64),
            ("executor_running", "Whether this server takes jobs", executor.running.into()),
            ("executor_slots", "The jobs that this server may run at once", executor.slots.into()),
            ("executor_slots_busy", "The jobs that this server is running", executor.busy.into()),
            ("long_polls", "Calls that wait for work or for an event", self.0.admission.long_polls() as f64),
        ] {
            gauge(&mut registry, name, help, value);
        }
        let running = Levels::new(&mut registry, "requests_in_progress", ["lane"], "Calls that hold a slot");
        let queued = Levels::new(&mut registry, "requests_queued", ["lane"], "Calls that wait for a slot");
        for (lane, name) in [(Lane::Reads, "reads"), (Lane::Writes, "writes")] {
            let (in_progress, waiting) = self.0.admission.load(lane);
            running.raise([name.into()], in_progress as f64);
            queued.raise([name.into()], waiting as f64);
        }
        registry
    }

    pub(super) async fn backlog_gauges(&self, to: &mut Registry, now: Time) -> Result<(), Error> {
        let age = |oldest: Option<Time>| seconds(oldest.unwrap_or(now), now);
        let gauges = [
            ("outbox_pending", "Events that have not been delivered yet"),
            ("outbox_parked", "Events that it has refused, and those that wait behind them"),
            ("outbox_oldest_age_seconds", "How long ago the oldest pending event happened"),
            ("outbox_receiver_failing", "Whether the latest delivery failed"),
        ]
        .map(|(name, help)| Levels::new(to, name, ["receiver"], help));
        for backlog in self.outbox_backlog().await? {
            let values = [backlog.pending as f64, backlog.parked as f64, age(backlog.oldest), backlog.failing.into()];
            gauges.iter().zip(values).for_each(|(gauge, value)| gauge.raise([backlog.receiver.clone()], value));
        }
        let inbox = self.inbox_backlog().await?;
        gauge(to, "inbox_waiting", "Messages that are stored and not delivered yet", inbox.waiting as f64);
        gauge(to, "inbox_dead_letters", "Messages on the dead-letter list", inbox.dead as f64);
        gauge(to, "inbox_oldest_age_seconds", "How long ago the oldest waiting message arrived", age(inbox.oldest));
        Ok(())
    }
}
