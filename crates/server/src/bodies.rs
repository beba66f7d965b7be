//! Receives a request's body before the request gets a slot, so that a slow sender holds none.

use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use http_body_util::BodyExt;
use paraf_engine::{Code, Error, overloaded};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use crate::request::{MAX_BODY_BYTES, too_large};

/// Of each body, so that uploads never keep ordinary commands out.
const UNCOUNTED_BYTES: usize = 16 << 10;
const PATIENCE: Duration = Duration::from_secs(120);

/// The bytes that all bodies in this process may take. They count as they arrive, not as they are announced.
static ROOM: Semaphore = Semaphore::const_new(4 * MAX_BODY_BYTES);

#[derive(Default)]
pub(crate) struct Share(Option<SemaphorePermit<'static>>);

impl Share {
    fn grow_to(&mut self, length: usize) -> bool {
        let held = self.0.as_ref().map_or(0, SemaphorePermit::num_permits);
        let lacking = length.saturating_sub(UNCOUNTED_BYTES + held);
        if lacking > 0 {
            let Ok(more) = ROOM.try_acquire_many(lacking as u32) else { return false };
            match &mut self.0 {
                Some(held) => held.merge(more),
                none => *none = Some(more),
            }
        }
        true
    }
}

/// Leaves `body` in memory. Keep the share until the request is answered.
pub(crate) async fn receive(body: &mut Body) -> Result<Share, Error> {
    if body.is_end_stream() {
        return Ok(Share::default());
    }
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    let late = |_| Code::InvalidRequest.because(format!("the body did not arrive in {} seconds", PATIENCE.as_secs()));
    let (bytes, share) = timeout(PATIENCE, collect(body)).await.map_err(late)??;
    *body = bytes.into();
    Ok(share)
}

async fn collect(body: &mut Body) -> Result<(Bytes, Share), Error> {
    let (mut kept, mut length) = (Some((Vec::new(), Share::default())), 0);
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|error| Code::InvalidRequest.because(format!("the body broke off: {error}")))?;
        let data = frame.into_data().unwrap_or_default();
        length += data.len();
        if length > MAX_BODY_BYTES {
            return Err(too_large());
        }
        // Without room the rest is still read, because a caller who is cut off while sending sees no reply.
        kept.take_if(|(_, share)| !share.grow_to(length));
        kept.iter_mut().for_each(|(bytes, _)| bytes.extend_from_slice(&data));
    }
    kept.map(|(bytes, share)| (bytes.into(), share)).ok_or_else(|| overloaded("uploads"))
}
