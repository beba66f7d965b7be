//! The engine's parts, and the calls that run commands.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use jiff::tz::TimeZone;
use paraf_expr::Name;
use paraf_kernel::access::{Access, Caller, Permission, Right};
use paraf_kernel::commands::Repeatable;
use paraf_kernel::{Code, Command, Decided, Error, Tx};
use paraf_store::Store;
use parking_lot::RwLock;
use tokio::sync::{Notify, Semaphore};

use crate::admission::Admission;
use crate::caches::Caches;
use crate::catalogs::Catalogs;
use crate::committer::Committer;
use crate::connector::{Connector, Sites};
use crate::delegates::Delegates;
use crate::entropy::SystemEntropy;
use crate::executor::Executor;
use crate::idempotency::{KeysInUse, Once, Replied};
use crate::locks::Locks;
use crate::metrics::Metrics;
use crate::outbox::Outbox;
use crate::pipeline::LENGTHY;
use crate::seal::Sealer;
use crate::sign_in::SignIn;
use crate::targets::Targets;
use crate::wakeups::Watchers;

/// Cheap to clone. Any number of engines may share one PostgreSQL database.
#[derive(Clone)]
pub struct Engine(pub(crate) Arc<Parts>);

pub(crate) struct Parts {
    pub store: Store,
    pub zone: TimeZone,
    pub entropy: SystemEntropy,
    pub admission: Admission,
    pub locks: Locks,
    pub keys_in_use: KeysInUse,
    /// Turns at deciding on a thread of one's own.
    pub lengthy: Arc<Semaphore>,
    pub caches: Caches,
    pub catalogs: Catalogs,
    pub metrics: Metrics,
    pub committer: Committer,
    pub outbox: Outbox,
    pub executor: Executor,
    pub delegates: Delegates,
    /// None while no host is allowed.
    pub connector: RwLock<Option<Arc<Connector>>>,
    pub simulated_sites: RwLock<Option<Sites>>,
    pub targets: RwLock<Targets>,
    pub sign_in: SignIn,
    pub sealer: OnceLock<Sealer>,
    /// Wakes workers that are waiting for external tasks.
    pub work_arrived: Notify,
    /// Has the other replicas wake their workers too.
    pub work_for_others: Notify,
    /// Wakes sessions that are waiting for a user task, an incident or an end.
    pub progress: Notify,
    /// Wakes workers that are waiting for approved requests.
    pub approval_arrived: Notify,
    /// Wakes the inbox.
    pub message_arrived: Notify,
    pub watchers: Watchers,
    /// Whether long polls return at once.
    pub closing: AtomicBool,
    /// Whether it asks to be sent no more requests.
    pub leaving: AtomicBool,
}

impl Engine {
    /// Timers that name no zone run in `zone`. Jobs run only after [`Self::start_jobs`] or by [`Self::run_due_jobs`].
    /// Needs a Tokio runtime.
    pub fn new(store: Store, zone: TimeZone) -> Self {
        let engine = Self(Arc::new(Parts {
            zone,
            entropy: SystemEntropy::new(),
            admission: Admission::new(),
            locks: Locks::new(),
            keys_in_use: KeysInUse::default(),
            lengthy: Arc::new(Semaphore::new(LENGTHY)),
            caches: Caches::new(),
            catalogs: Catalogs::default(),
            metrics: Metrics::new(),
            committer: Committer::start(&store),
            outbox: Outbox::default(),
            executor: Executor::new(),
            delegates: Delegates::default(),
            connector: RwLock::default(),
            simulated_sites: RwLock::default(),
            targets: RwLock::default(),
            sign_in: SignIn::new(),
            sealer: OnceLock::new(),
            work_arrived: Notify::new(),
            work_for_others: Notify::new(),
            progress: Notify::new(),
            approval_arrived: Notify::new(),
            message_arrived: Notify::new(),
            watchers: Watchers::default(),
            closing: false.into(),
            leaving: false.into(),
            store,
        }));
        engine.start_housekeeping();
        engine
    }

    /// For the clock, the durability settings and scratch stores. It checks nobody's permissions.
    pub fn store(&self) -> &Store {
        &self.0.store
    }

    /// Runs a command to its end, even if this future is dropped.
    pub async fn execute<C: Command>(&self, caller: &Caller, command: C) -> Result<C::Reply, Error> {
        Ok(self.submit(caller, Arc::new(command), None).await?.typed().reply)
    }

    /// With a key, the same command from the same caller takes effect once, and repeats get the first reply.
    pub async fn execute_once<C: Repeatable>(
        &self,
        caller: &Caller,
        key: Option<&str>,
        command: C,
    ) -> Result<Replied<C::Reply>, Error> {
        let once = key.map(|key| Once::new(caller, key, &command)).transpose()?;
        Ok(self.submit(caller, Arc::new(command), once).await?.typed())
    }

    /// Reads from the caller's current user record and catalog. `read` does its own authorizing.
    pub async fn with_access<T, F>(&self, caller: &Caller, read: F) -> Result<T, Error>
    where
        T: Send + 'static,
        F: Fn(&Access<'_>) -> Result<T, Error> + Send + Sync + 'static,
    {
        self.execute(caller, WithAccess(read)).await
    }

    pub async fn authorize(&self, caller: &Caller, permission: Permission) -> Result<(), Error> {
        self.with_access(caller, move |access| access.require(permission)).await
    }

    pub async fn authorize_on(&self, caller: &Caller, right: Right, process: Name) -> Result<(), Error> {
        self.with_access(caller, move |access| access.require_on(right, &process)).await
    }
}

pub(crate) struct WithAccess<F>(pub F);

impl<T: Send + 'static, F: Fn(&Access<'_>) -> Result<T, Error> + Send + Sync + 'static> Command for WithAccess<F> {
    type Reply = T;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<T> {
        Ok(self.0(&tx.access)?)
    }
}

/// Runs work that would hold up other tasks, such as compiling or hashing.
pub(crate) async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(crashed)
}

pub(crate) fn crashed(error: tokio::task::JoinError) -> Error {
    tracing::error!("{error}");
    Code::Internal.because("the engine failed unexpectedly; the server's log has the cause")
}
