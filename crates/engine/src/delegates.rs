//! Delegates: Rust functions that do the work of a topic's external tasks inside this process.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::future::BoxFuture;
use paraf_expr::{Name, Value};
use paraf_kernel::access::Caller;
use paraf_kernel::commands::{CompleteExternalTask, FailExternalTask, PrepareDelegate, Retries, ThrowFromExternalTask};
use paraf_kernel::process::Variables;
use paraf_kernel::{Code, Error, Id};
use parking_lot::RwLock;
use tokio::task::JoinError;

use crate::calls::Kind;
use crate::executor::{Verdict, judge};
use crate::{Call, Engine, Failure, Outcome};

type Delegate = Arc<dyn Fn(Call) -> BoxFuture<'static, Result<Outcome, Failure>> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Delegates(RwLock<BTreeMap<Name, Delegate>>);

impl Delegates {
    pub fn names(&self) -> Vec<Name> {
        self.0.read().keys().cloned().collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.read().contains_key(name)
    }
}

impl Engine {
    /// Has `delegate` do every task on the topic `name`, in all tenants. For a task that calls Java, the topic is the
    /// name of its class, bean or connector. A name that is registered again gets the new delegate.
    ///
    /// A delegate runs outside any transaction and at least once: see [`Call::key`]. An error or a panic costs its
    /// task a retry.
    pub fn register<F>(&self, name: &str, delegate: impl Fn(Call) -> F + Send + Sync + 'static)
    where
        F: Future<Output = Result<Outcome, Failure>> + Send + 'static,
    {
        self.0.delegates.0.write().insert(name.into(), Arc::new(move |call| Box::pin(delegate(call))));
        self.pool(Kind::Delegate).wake.notify_one();
    }

    /// How many delegates this engine runs at once. The default is 64.
    pub fn limit_delegates(&self, most: NonZeroUsize) {
        self.pool(Kind::Delegate).limit.store(most.get(), Relaxed);
    }

    /// As in Camunda, a failure in what follows the task, up to the next wait state, is the task's own.
    pub(crate) async fn run_delegate(&self, task: Id, lease: &Name) -> Verdict {
        let record = |message| {
            let failure = FailExternalTask {
                task,
                worker: lease.clone(),
                message: Some(message),
                details: None,
                retries: Retries::ByCycle,
                retry_after: Duration::ZERO,
                variables: Variables::new(),
                local_variables: Variables::new(),
            };
            self.execute(&Caller::System, failure)
        };
        judge(self.call_delegate(task, lease).await, record).await
    }

    async fn call_delegate(&self, task: Id, lease: &Name) -> Result<(), Error> {
        let (caller, worker) = (&Caller::System, lease.clone());
        let Some(assignment) = self.execute(caller, PrepareDelegate { task, lease: lease.clone() }).await? else {
            return Ok(());
        };
        let (delegate, result_variable) =
            (self.0.delegates.0.read()[&assignment.topic].clone(), assignment.result_variable.clone());
        // In a task of its own, so that a panic ends no more than the delegate.
        let run =
            tokio::spawn(async move { delegate(Call { task, assignment }).await.map_err(|error| causes(&*error)) });
        let outcome = run.await.unwrap_or_else(|crash| Err(panic_message(crash)));
        let Outcome { mut variables, result, error } = outcome.map_err(|cause| Code::ExecutionFailed.because(cause))?;
        if let Some(error) = error {
            return self.execute(caller, ThrowFromExternalTask { task, worker, error, variables }).await;
        }
        match (result_variable, result) {
            (Some(name), Some(result)) => drop(variables.insert(name, result)),
            (Some(name), None) => drop(variables.entry(name).or_insert(Value::Null)),
            (None, _) => {}
        }
        self.execute(caller, CompleteExternalTask { task, worker, variables, local_variables: Variables::new() }).await
    }
}

/// An error's message, followed by those of its sources.
pub(crate) fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

fn panic_message(crash: JoinError) -> String {
    let payload = crash.try_into_panic().ok();
    let text = payload.as_ref().and_then(|payload| {
        payload.downcast_ref::<&str>().copied().or_else(|| payload.downcast_ref::<String>().map(String::as_str))
    });
    format!("the delegate panicked: {}", text.unwrap_or("no message"))
}
