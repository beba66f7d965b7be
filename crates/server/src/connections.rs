//! Accepts connections, as many as the process can afford, and closes those that send nothing.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, watch};

const MOST: u64 = 20_000;
/// For a request's headers, counted from the last reply. Proxies drop idle connections sooner, as they should.
const IDLE: Duration = Duration::from_secs(120);
/// The same, for the last eighth of the connections. They serve one request each, so that probes still get in.
const IDLE_IN_A_CROWD: Duration = Duration::from_secs(2);
const HEAD_BYTES: usize = 128 << 10;

/// Serves until `shutdown` completes and the requests in progress have been answered.
pub(crate) async fn serve(mut listener: TcpListener, router: Router, shutdown: impl Future<Output = ()>) {
    let (most, service) = (affordable(), TowerToHyperService::new(router.with_state(())));
    let (room, closing, mut shutdown) = (Arc::new(Semaphore::new(most)), watch::Sender::new(()), pin!(shutdown));
    loop {
        let next = async { (room.clone().acquire_owned().await, Listener::accept(&mut listener).await) };
        let (place, (stream, peer)) = tokio::select! {
            accepted = next => accepted,
            () = &mut shutdown => break,
        };
        drop(stream.set_nodelay(true));
        let (service, mut closing) = (service.clone(), closing.subscribe());
        let service = service_fn(move |mut request: hyper::Request<_>| {
            request.extensions_mut().insert(ConnectInfo(peer));
            service.call(request)
        });
        let connection = protocol(room.available_permits() < most / 8).serve_connection(TokioIo::new(stream), service);
        tokio::spawn(async move {
            let (_place, mut connection) = (place, pin!(connection));
            tokio::select! {
                _ = &mut connection => return,
                _ = closing.changed() => connection.as_mut().graceful_shutdown(),
            }
            drop(connection.await);
        });
    }
    drop(listener);
    closing.send_replace(());
    closing.closed().await;
}

fn protocol(is_crowded: bool) -> http1::Builder {
    let mut protocol = http1::Builder::new();
    protocol.timer(TokioTimer::new()).max_buf_size(HEAD_BYTES).keep_alive(!is_crowded);
    protocol.header_read_timeout(if is_crowded { IDLE_IN_A_CROWD } else { IDLE });
    protocol
}

/// A quarter of the process's files is left to the database and to outgoing calls.
fn affordable() -> usize {
    #[cfg(unix)]
    let files = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    #[cfg(not(unix))]
    let files: Option<u64> = None;
    files.map_or(MOST, |files| MOST.min(files - files / 4)) as usize
}
