//! What a receiver of events has to do.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use futures_util::future::join_all;
use paraf_expr::Name;
use paraf_kernel::outbox::Event;
use parking_lot::Mutex;
use tracing::{Instrument, Span};

use super::CloudEvent;
use crate::Engine;

pub trait Receiver: Send + Sync + 'static {
    /// How many events it is given at once, at most. A crash repeats as many.
    const PAGE: u64;
    /// Whether the later events of a root wait behind one that is refused.
    const ORDERED: bool = true;
    /// Whether a new receiver leaves out the events from before its time.
    const STARTS_NOW: bool = false;

    fn wants(&self, event: &Event) -> bool;

    /// Gives a fate for each. No event may arrive before the earlier ones of its root have.
    fn deliver(&self, engine: &Engine, deliveries: &[Delivery]) -> impl Future<Output = Vec<Fate>> + Send;
}

pub struct Delivery {
    pub position: u64,
    pub event: Event,
    /// Its `traceparent` is that of `span`.
    pub shown: CloudEvent,
    /// What an earlier refusal left to do. Empty means everything.
    pub left: Vec<Name>,
    /// Continues the command's trace.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Delivered,
    /// There was nothing to send, so it says nothing about the receiver.
    Moot,
    /// The receiver works, and does not take this event. It is parked.
    Refused {
        reason: String,
        left: Vec<Name>,
        /// Whether it has just taken the rest.
        in_part: bool,
    },
    /// The receiver seems not to work. The event waits, or is parked if others are taken.
    Down(String),
    Untried,
}

/// For a receiver that takes one event at a time: works on `width` roots side by side, until it is found to be down.
pub async fn root_by_root<'d, R: Receiver, F: Future<Output = Fate>>(
    deliveries: &'d [Delivery],
    width: usize,
    deliver: impl Fn(&'d Delivery) -> F,
) -> Vec<Fate> {
    let mut roots = BTreeMap::<_, Vec<usize>>::new();
    (0..deliveries.len()).for_each(|index| roots.entry(deliveries[index].event.root).or_default().push(index));
    let mut queues: Vec<_> = roots.into_values().collect();
    queues.sort_by_key(|queue| std::cmp::Reverse(queue[0]));
    let (queues, fates) = (Mutex::new(queues), Mutex::new(vec![Fate::Untried; deliveries.len()]));
    let (is_down, next_queue) = (AtomicBool::new(false), || queues.lock().pop());
    let work = || async {
        while let Some(queue) = next_queue() {
            for index in queue {
                if is_down.load(Relaxed) {
                    return;
                }
                let fate = deliver(&deliveries[index]).instrument(deliveries[index].span.clone()).await;
                is_down.fetch_or(matches!(fate, Fate::Down(_)), Relaxed);
                let holds_up = R::ORDERED && !matches!(fate, Fate::Delivered | Fate::Moot);
                fates.lock()[index] = fate;
                if holds_up {
                    break;
                }
            }
        }
    };
    let mut workers = Vec::new();
    workers.resize_with(width, work);
    join_all(workers).await;
    fates.into_inner()
}
