//! JavaScript in process models, run by QuickJS in a sandbox.

mod bridge;
mod convert;
mod failure;
mod limits;
mod objects;

use std::rc::Rc;
use std::sync::Arc;

use rquickjs::context::{EvalOptions, intrinsic};
use rquickjs::{Context, Ctx, Runtime, Value as Js};

use super::Scope;
use crate::syntax::MAX_LENGTH;
use crate::{EvalError, SyntaxError, Value, effort};
use bridge::Bridge;
use limits::{MAX_MEMORY, MAX_STACK, Meter, STEPS_PER_POLL};

/// A JavaScript program whose syntax has been checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Script {
    source: Arc<str>,
}

// QuickJS keeps its callbacks for longer than the scope is borrowed, so they cannot capture it.
scoped_tls_hkt::scoped_thread_local!(static mut SCOPE: for<'a> &'a mut (dyn Scope + 'a));

/// Only `with` lets a name be looked up on demand and still be told from an undeclared one, as `typeof` needs.
const RUN: &str = "with ($paraf.variables) with ($paraf.locals) eval($paraf.source)";

impl Script {
    /// Checks the syntax and runs nothing.
    pub fn compile(source: &str) -> Result<Self, SyntaxError> {
        if source.len() > MAX_LENGTH {
            return Err(SyntaxError::new(0, format!("the script is longer than {MAX_LENGTH} bytes")));
        }
        // A new context polls before its first instruction, so a script that parses is interrupted there.
        let context = sandbox(MAX_STACK, || true).map_err(|error| SyntaxError::new(0, error.0))?;
        let failed = context.with(|ctx| run(&ctx, source).is_err());
        // Reading an error's position calls a getter, which must not be interrupted.
        context.runtime().set_interrupt_handler(None);
        match context.with(|ctx| failed.then(|| failure::syntax(&ctx, source))).flatten() {
            Some(error) => Err(error),
            None => Ok(Self { source: source.into() }),
        }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// Gives the value of the last statement. An error from `scope` ends the script and is returned as it is.
    pub fn evaluate(&self, scope: &mut dyn Scope) -> Result<Value, EvalError> {
        effort::take_time()?;
        let meter = Rc::new(Meter::start());
        let result = meter.share_stack(|stack| self.evaluate_within(scope, &meter, stack));
        meter.finish().and(result)
    }

    fn evaluate_within(&self, scope: &mut dyn Scope, meter: &Rc<Meter>, stack: usize) -> Result<Value, EvalError> {
        let bridge = Rc::new(Bridge::new(meter.clone(), &self.source, scope.now(), scope.zone()));
        let polled = meter.clone();
        let context = sandbox(stack, move || polled.spend(STEPS_PER_POLL).is_err())?;
        let outcome = SCOPE.set(scope, || {
            context.with(|ctx| {
                bridge
                    .install(&ctx, &self.source)
                    .and_then(|()| run(&ctx, RUN))
                    .and_then(|completion| bridge.completion(&ctx, completion))
                    .map_err(|error| failure::explain(&ctx, &bridge, &error))
            })
        });
        meter.check().and(outcome)
    }
}

/// A context with the language and nothing else. Promises are there only because `async` syntax needs them.
fn sandbox(stack: usize, interrupt: impl FnMut() -> bool + 'static) -> Result<Context, EvalError> {
    use intrinsic::{Date, Eval, Json, MapSet, Promise, Proxy, RegExp};
    let context = Runtime::new().and_then(|runtime| {
        runtime.set_memory_limit(MAX_MEMORY);
        runtime.set_max_stack_size(stack);
        runtime.set_interrupt_handler(Some(Box::new(interrupt)));
        Context::custom::<(Date, Eval, Json, MapSet, Promise, Proxy, RegExp)>(&runtime)
    });
    context.map_err(|error| EvalError(format!("cannot start JavaScript: {error}")))
}

fn run<'js>(ctx: &Ctx<'js>, source: &str) -> rquickjs::Result<Js<'js>> {
    let mut options = EvalOptions::default();
    options.strict = false;
    ctx.eval_with_options(source, options)
}
