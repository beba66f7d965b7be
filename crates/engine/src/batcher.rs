//! Serves at once all requests that arrived while the last ones were being served. It never waits for more.

use tokio::sync::{mpsc, oneshot};

const MOST: usize = 512;

pub(crate) struct Batcher<Request, Reply>(mpsc::UnboundedSender<(Request, oneshot::Sender<Reply>)>);

impl<Request: Send + 'static, Reply: Send + 'static> Batcher<Request, Reply> {
    /// `serve` gives one reply for each request, in order. The task ends when the batcher is dropped.
    pub fn start<F: Future<Output = Vec<Reply>> + Send>(serve: impl Fn(Vec<Request>) -> F + Send + 'static) -> Self {
        let (sender, mut receiver) = mpsc::unbounded_channel::<(Request, oneshot::Sender<Reply>)>();
        tokio::spawn(async move {
            let mut waiting = Vec::new();
            while receiver.recv_many(&mut waiting, MOST).await > 0 {
                // Tasks that can run right now get their turn first. It takes no time where there are none.
                let mut gathered = 0;
                while gathered < waiting.len() && waiting.len() < MOST {
                    gathered = waiting.len();
                    tokio::task::yield_now().await;
                    waiting.extend(std::iter::from_fn(|| receiver.try_recv().ok()).take(MOST - gathered));
                }
                let (requests, callers): (Vec<_>, Vec<_>) = waiting.drain(..).unzip();
                for (caller, reply) in callers.into_iter().zip(serve(requests).await) {
                    drop(caller.send(reply));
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
