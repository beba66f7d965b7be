//! Serves at once all requests that arrived while the last ones were being served. It never waits for more.

use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio::sync::{mpsc, oneshot};

const MOST: usize = 512;

type Asked<Request, Reply> = (Request, oneshot::Sender<Reply>);

struct Served<Reply> {
    callers: Vec<oneshot::Sender<Reply>>,
    replies: Vec<Reply>,
}

pub struct Batcher<Request, Reply>(mpsc::UnboundedSender<Asked<Request, Reply>>);

impl<Request: Send + 'static, Reply: Send + 'static> Batcher<Request, Reply> {
    /// `serve` gives one reply for each request, in order, and has up to `at_once` batches under way. The task ends
    /// when the batcher is dropped.
    pub fn start<F: Future<Output = Vec<Reply>> + Send>(
        at_once: usize,
        serve: impl Fn(Vec<Request>) -> F + Send + 'static,
    ) -> Self {
        let (sender, mut receiver) = mpsc::unbounded_channel::<Asked<Request, Reply>>();
        tokio::spawn(async move {
            let (mut waiting, mut serving) = (Vec::new(), FuturesUnordered::new());
            loop {
                let served = tokio::select! {
                    biased;
                    Some(served) = serving.next() => Some(served),
                    1.. = receiver.recv_many(&mut waiting, MOST), if serving.len() < at_once => None,
                    else => return,
                };
                match &served {
                    // Where enough wait already, they are served while the last ones take their replies.
                    Some(Served { callers, .. }) if 2 * receiver.len() >= callers.len() => {
                        take(&mut receiver, &mut waiting)
                    }
                    // What misses the only batch waits for all of it.
                    None if at_once == 1 => gather(&mut receiver, &mut waiting).await,
                    _ => {}
                }
                if !waiting.is_empty() {
                    let (requests, callers) = waiting.drain(..).unzip();
                    serving.push(serve(requests).map(|replies| Served { callers, replies }));
                }
                let at_hand = serving.next().now_or_never().flatten();
                for Served { callers, replies } in served.into_iter().chain(at_hand) {
                    callers.into_iter().zip(replies).for_each(|(caller, reply)| drop(caller.send(reply)));
                }
            }
        });
        Self(sender)
    }

    /// None once the runtime is shutting down.
    pub async fn ask(&self, request: Request) -> Option<Reply> {
        let (sender, reply) = oneshot::channel();
        self.0.send((request, sender)).ok()?;
        reply.await.ok()
    }
}

/// Lets the tasks that can run right now have their turn first. It takes no time where there are none.
async fn gather<T>(receiver: &mut mpsc::UnboundedReceiver<T>, waiting: &mut Vec<T>) {
    let mut gathered = 0;
    while gathered < waiting.len() && waiting.len() < MOST {
        gathered = waiting.len();
        tokio::task::yield_now().await;
        take(receiver, waiting);
    }
}

fn take<T>(receiver: &mut mpsc::UnboundedReceiver<T>, waiting: &mut Vec<T>) {
    let room = MOST - waiting.len();
    waiting.extend(std::iter::from_fn(|| receiver.try_recv().ok()).take(room));
}
