//! The callbacks through which the prelude, and so a script, reaches out of the sandbox.

use std::cell::{Cell, OnceCell, RefCell};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use rquickjs::function::IntoArgs;
use rquickjs::{Ctx, Error, Exception, FromJs, Function, Object, Result, Value as Js};

use super::limits::{Meter, STEPS_PER_CALLBACK};
use super::objects::{Item, Objects};
use crate::error::Evaluated;
use crate::process::Host;
use crate::{Time, TimeZone, Value};

const PRELUDE: &str = include_str!("prelude.js");
const CLOCK: &str = include_str!("clock.js");
const JAVA: &str = include_str!("java.js");

pub(super) struct Bridge {
    pub meter: Rc<Meter>,
    /// Never borrowed while JavaScript runs, since a getter could call back.
    pub objects: RefCell<Objects>,
    now: Time,
    seed: DefaultHasher,
    execution_id: OnceCell<String>,
    draws: Cell<u64>,
}

impl Bridge {
    pub fn new(meter: Rc<Meter>, source: &str, now: Time, zone: TimeZone) -> Self {
        let mut seed = DefaultHasher::new();
        (source, now).hash(&mut seed);
        let objects = Objects::new(meter.clone(), zone).into();
        Self { meter, objects, now, seed, execution_id: OnceCell::new(), draws: Cell::new(0) }
    }

    /// Sets up the globals that a script sees.
    pub fn install<'js>(self: &Rc<Self>, ctx: &Ctx<'js>, source: &str) -> Result<()> {
        let native = Object::new(ctx.clone())?;
        macro_rules! callback {
            ($name:literal, |$bridge:ident, $ctx:ident $(, $argument:ident: $type:ty)*| $body:expr) => {{
                let $bridge = self.clone();
                let callback = move |$ctx: Ctx<'js> $(, $argument: $type)*| {
                    $bridge.raise(&$ctx, $bridge.meter.spend(STEPS_PER_CALLBACK))?;
                    $body
                };
                native.set($name, Function::new(ctx.clone(), callback)?)?;
            }};
        }
        callback!("exists", |bridge, ctx, name: String| {
            bridge.ask(&ctx, |objects| Ok(objects.variable(name.into())?.is_some()))
        });
        callback!("variable", |bridge, ctx, name: String| {
            bridge.fetch(&ctx, |objects| Ok(objects.variable(name.into())?.unwrap_or(Item::Undefined)))
        });
        callback!("admit", |bridge, ctx, length: f64| bridge.raise(&ctx, bridge.meter.admit_array(length)));
        callback!("keys", |bridge, ctx, id: usize| bridge.ask(&ctx, |objects| objects.keys(id)));
        callback!("has", |bridge, ctx, id: usize, key: String| bridge.ask(&ctx, |objects| objects.has(id, &key)));
        callback!("get", |bridge, ctx, id: usize, key: String| bridge.fetch(&ctx, |objects| objects.get(id, &key)));
        callback!("set", |bridge, ctx, id: usize, key: String, value: Js<'js>| {
            let value = bridge.import(&ctx, value)?;
            bridge.ask(&ctx, |objects| objects.set(id, &key, value))
        });
        callback!("call", |bridge, ctx, id: usize, method: String, arguments: Vec<Js<'js>>| {
            let arguments = bridge.import_all(&ctx, arguments)?;
            bridge.fetch(&ctx, |objects| objects.call(id, &method, &arguments))
        });
        callback!("callOn", |bridge, ctx, receiver: Js<'js>, method: String, arguments: Vec<Js<'js>>| {
            let (receiver, arguments) = (bridge.import(&ctx, receiver)?, bridge.import_all(&ctx, arguments)?);
            bridge.fetch(&ctx, |objects| objects.call_on(&receiver, &method, &arguments))
        });
        callback!("spin", |bridge, ctx, function: String, value: Js<'js>| {
            let value = bridge.import(&ctx, value)?;
            bridge.fetch(&ctx, |objects| objects.spin(&function, value))
        });
        callback!("lend", |bridge, ctx, value: Js<'js>| {
            let value = bridge.import(&ctx, value)?;
            bridge.fetch(&ctx, |objects| objects.create(value))
        });
        callback!("random", |bridge, ctx| bridge.raise(&ctx, bridge.random()));
        callback!("toLocal", |bridge, ctx, millis: f64| bridge
            .ask(&ctx, |objects| Ok(to_local(millis, &objects.zone))));
        callback!("fromLocal", |bridge, ctx, millis: f64| {
            bridge.ask(&ctx, |objects| Ok(from_local(millis, &objects.zone)))
        });
        callback!("clock", |bridge, ctx| ctx.eval::<Function<'js>, _>(CLOCK));
        callback!("java", |bridge, ctx| ctx.eval::<Function<'js>, _>(JAVA));

        let helpers: Object<'js> =
            ctx.eval::<Function, _>(PRELUDE)?.call((native, source, self.now.millis() as f64))?;
        ctx.store_userdata(helpers).map(drop).map_err(|_| Error::Unknown)
    }

    /// Throws an error into the script, which can catch it unless the run has been halted.
    pub fn raise<T>(&self, ctx: &Ctx<'_>, result: Evaluated<T>) -> Result<T> {
        result.map_err(|error| match self.meter.check() {
            Ok(()) => Exception::throw_message(ctx, &error.0),
            // QuickJS runs neither `catch` nor `finally` for an InternalError.
            Err(_) => Exception::throw_internal(ctx, "halted"),
        })
    }

    pub fn ask<T>(&self, ctx: &Ctx<'_>, question: impl FnOnce(&mut Objects) -> Evaluated<T>) -> Result<T> {
        let answer = question(&mut self.objects.borrow_mut());
        self.raise(ctx, answer)
    }

    fn fetch<'js>(&self, ctx: &Ctx<'js>, question: impl FnOnce(&mut Objects) -> Evaluated<Item>) -> Result<Js<'js>> {
        self.export(ctx, self.ask(ctx, question)?)
    }

    /// The execution's id keeps apart the runs of one script in one millisecond.
    fn random(&self) -> Evaluated<f64> {
        if self.execution_id.get().is_none() {
            let id = self.objects.borrow().engine(|engine| match engine.scope.has_object(Host::Execution) {
                true => engine.scope.call(Host::Execution, "getId", &[]),
                false => Ok(Value::Null),
            })?;
            self.execution_id.get_or_init(|| id.to_string());
        }
        let mut hasher = self.seed.clone();
        (self.execution_id.get(), self.draws.replace(self.draws.get() + 1)).hash(&mut hasher);
        Ok((hasher.finish() >> 11) as f64 / (1_u64 << 53) as f64)
    }
}

/// Shifts a time so that it reads in UTC as it did in the zone. NaN, which is an invalid Date, stays NaN.
fn to_local(millis: f64, zone: &TimeZone) -> f64 {
    millis + f64::from(zone.to_offset(Time::from_millis(millis as i64).timestamp()).seconds()) * 1000.0
}

fn from_local(millis: f64, zone: &TimeZone) -> f64 {
    let shifted = Time::from_millis(millis as i64);
    let actual = zone.to_timestamp(shifted.in_zone(&TimeZone::UTC).datetime());
    millis + actual.map_or(0, |actual| actual.as_millisecond() - shifted.millis()) as f64
}

/// Calls one of the functions that the prelude returned.
pub(super) fn helper<'js, T: FromJs<'js>>(ctx: &Ctx<'js>, name: &str, arguments: impl IntoArgs<'js>) -> Result<T> {
    let function: Function<'js> = ctx.userdata::<Object<'js>>().ok_or(Error::Unknown)?.get(name)?;
    function.call(arguments)
}
