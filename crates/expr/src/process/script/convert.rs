//! Values into and out of JavaScript.

use rquickjs::convert::List;
use rquickjs::{Coerced, Ctx, IntoJs, Object, Result, Type, Value as Js};

use super::bridge::{Bridge, helper};
use super::limits::MAX_VALUE_BYTES;
use super::objects::Item;
use crate::error::fail;
use crate::process::methods;
use crate::syntax::MAX_DEPTH;
use crate::{Time, Value};

/// Up to here a JavaScript number holds every whole number.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

impl Bridge {
    pub fn export<'js>(&self, ctx: &Ctx<'js>, item: Item) -> Result<Js<'js>> {
        match item {
            Item::Undefined => Ok(Js::new_undefined(ctx.clone())),
            Item::Object(id, shape) => helper(ctx, "object", (id, shape)),
            Item::Method(id, name) => helper(ctx, "method", (id, name.as_str())),
            Item::Plain(Value::Boolean(flag)) => flag.into_js(ctx),
            Item::Plain(Value::Double(number)) => number.into_js(ctx),
            Item::Plain(Value::Date(time)) => helper(ctx, "date", (time.millis() as f64,)),
            Item::Plain(Value::String(text)) => text.as_str().into_js(ctx),
            Item::Plain(other) => match other.as_i64() {
                Some(whole) if whole.unsigned_abs() > MAX_SAFE_INTEGER => Js::new_big_int(ctx.clone(), whole),
                Some(whole) => (whole as f64).into_js(ctx),
                None => Ok(Js::new_null(ctx.clone())),
            },
        }
    }

    /// A script that runs for its effects can end on anything, so what is not data gives null here.
    pub fn completion<'js>(&self, ctx: &Ctx<'js>, value: Js<'js>) -> Result<Value> {
        let id: Option<usize> = helper(ctx, "id", (value.clone(),))?;
        if value.is_function() || id.is_some_and(|id| self.objects.borrow().is_engine(id)) {
            return Ok(Value::Null);
        }
        self.import(ctx, value)
    }

    pub fn import<'js>(&self, ctx: &Ctx<'js>, value: Js<'js>) -> Result<Value> {
        Import { bridge: self, ctx, bytes: 0 }.value(value, 0)
    }

    pub fn import_all<'js>(&self, ctx: &Ctx<'js>, values: Vec<Js<'js>>) -> Result<Vec<Value>> {
        values.into_iter().map(|value| self.import(ctx, value)).collect()
    }
}

/// One value on its way out of JavaScript.
struct Import<'a, 'js> {
    bridge: &'a Bridge,
    ctx: &'a Ctx<'js>,
    bytes: usize,
}

impl<'js> Import<'_, 'js> {
    fn value(&mut self, value: Js<'js>, depth: usize) -> Result<Value> {
        self.admit(size_of::<Value>(), depth)?;
        match value.type_of() {
            Type::Uninitialized | Type::Undefined | Type::Null => Ok(Value::Null),
            Type::Bool => value.get().map(Value::Boolean),
            Type::Int | Type::Float => value.get().map(number),
            Type::String => {
                let text = value.get::<rquickjs::String>()?.to_string_lossy()?;
                self.admit(text.len(), depth).map(|()| text.into())
            }
            Type::BigInt => match value.get::<Coerced<String>>()?.0.parse() {
                Ok(whole) => Ok(Value::Long(whole)),
                Err(_) => self.refuse("a BigInt of more than 64 bits"),
            },
            Type::Function | Type::Constructor => self.refuse("a function"),
            Type::Symbol => self.refuse("a symbol"),
            _ => self.object(value, depth),
        }
    }

    fn object(&mut self, object: Js<'js>, depth: usize) -> Result<Value> {
        let List((kind, content)): List<(String, Js<'js>)> = helper(self.ctx, "classify", (object,))?;
        match kind.as_str() {
            "lent" => {
                let id = content.get()?;
                let value = self.bridge.ask(self.ctx, |objects| objects.value(id))?;
                self.admit(value.size(), depth + methods::depth(&value)).map(|()| value)
            }
            "date" => match content.get::<f64>()? {
                millis if millis.is_nan() => self.refuse("an invalid Date"),
                millis => Ok(Value::Date(Time::from_millis(millis as i64))),
            },
            "list" => self.list(&content.get()?, depth + 1),
            "map" => self.map(&content.get()?, depth + 1),
            _ => self.value(content, depth + 1),
        }
    }

    fn list(&mut self, list: &Object<'js>, depth: usize) -> Result<Value> {
        let length = list.get::<_, f64>("length")? as u32;
        let mut items = Vec::new();
        for index in 0..length {
            items.push(self.value(list.get(index)?, depth)?);
        }
        Ok(Value::List(items.into()))
    }

    /// Leaves out methods, as `JSON.stringify` does.
    fn map(&mut self, map: &Object<'js>, depth: usize) -> Result<Value> {
        let mut entries = Vec::new();
        for entry in map.props::<String, Js<'js>>() {
            let (key, value) = entry?;
            self.admit(key.len(), depth)?;
            if !value.is_function() {
                entries.push((key.into(), self.value(value, depth)?));
            }
        }
        Ok(Value::Map(entries.into()))
    }

    fn admit(&mut self, bytes: usize, depth: usize) -> Result<()> {
        self.bytes += bytes;
        let meter = &self.bridge.meter;
        let verdict = if depth > MAX_DEPTH {
            Err(meter.exceed(format!("{MAX_DEPTH} levels in a value; look for an object that contains itself")))
        } else if self.bytes > MAX_VALUE_BYTES {
            Err(meter.exceed(format!("{} MiB in a value", MAX_VALUE_BYTES >> 20)))
        } else {
            meter.spend_bytes(bytes)
        };
        self.bridge.raise(self.ctx, verdict)
    }

    fn refuse(&self, what: &str) -> Result<Value> {
        self.bridge.raise(self.ctx, fail!("{what} cannot be a value outside the script"))
    }
}

/// The narrowest of Integer, Long and Double that holds the number.
fn number(number: f64) -> Value {
    if number.fract() != 0.0 || number.abs() > MAX_SAFE_INTEGER as f64 {
        return Value::Double(number);
    }
    let whole = number as i64;
    whole.try_into().map_or(Value::Long(whole), Value::Integer)
}
