//! SIGINT and SIGTERM. Once they are caught, neither ends this process by itself.

use std::io;

use rustix::process::Signal;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

/// Remembers the latest, so that none is lost while nobody listens.
#[derive(Clone)]
pub struct Signals(watch::Receiver<Option<Signal>>);

impl Signals {
    pub fn catch() -> io::Result<Self> {
        let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        let (sender, receiver) = watch::channel(None);
        tokio::spawn(async move {
            loop {
                let signal = tokio::select! {
                    _ = interrupt.recv() => Signal::INT,
                    _ = terminate.recv() => Signal::TERM,
                };
                sender.send_modify(|latest| {
                    if latest.replace(signal).is_none() {
                        eprintln!("Interrupted. Winding up.");
                    }
                });
            }
        });
        Ok(Self(receiver))
    }

    pub fn latest(&self) -> Option<Signal> {
        *self.0.borrow()
    }

    /// Completes at once if there has been one.
    pub async fn any(&self) -> Signal {
        self.clone().next().await
    }

    /// One that this listener has not been given yet.
    pub async fn next(&mut self) -> Signal {
        self.0.changed().await.expect("the sender never ends");
        self.0.borrow_and_update().expect("only signals are sent")
    }
}
