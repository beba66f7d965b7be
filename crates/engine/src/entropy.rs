//! New ids and random bytes.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use paraf_expr::Time;
use paraf_kernel::chain::SALT_BYTES;
use paraf_kernel::{Entropy, RootId};

const SEQUENCE_BITS: u32 = RootId::SEQUENCE_BITS;

/// Ids rise with time, so that new rows are appended to their indexes. No counter is shared: where two replicas
/// draw the same id, one commit is refused and its command runs again with another.
pub(crate) struct SystemEntropy {
    last: AtomicI64,
    /// Where in each millisecond this engine's ids begin.
    offset: i64,
}

impl SystemEntropy {
    pub fn new() -> Self {
        let offset = i64::from(u32::from_le_bytes(random()) >> (32 - SEQUENCE_BITS));
        Self { last: RootId::DEFAULT_CATALOG.0.into(), offset }
    }
}

impl Entropy for SystemEntropy {
    fn root_id(&self, now: Time) -> RootId {
        let floor = (now.millis().clamp(0, (i64::MAX >> SEQUENCE_BITS) - (1 << 20)) << SEQUENCE_BITS) + self.offset;
        self.last.fetch_max(floor, Relaxed);
        RootId(self.last.fetch_add(1, Relaxed) + 1)
    }

    fn salt(&self) -> [u8; SALT_BYTES] {
        random()
    }
}

pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    bytes
}
