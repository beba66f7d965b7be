//! The Java objects that a script holds by number: `execution`, `task`, lists, maps and Spin nodes.

use std::collections::HashMap;
use std::rc::Rc;

use smol_str::format_smolstr;

use super::SCOPE;
use super::limits::{Meter, STEPS_PER_ENGINE_CALL, STEPS_PER_OBJECT};
use crate::error::{Evaluated, fail, quoted};
use crate::process::Host;
use crate::process::access::like;
use crate::process::budget::Budget;
use crate::process::coerce::{describe, opened};
use crate::process::evaluate::{Evaluator, Operand, Origin};
use crate::process::methods::{self, Change, spin};
use crate::process::operators::java_equals;
use crate::{EvalError, Name, TimeZone, Value};

pub(super) struct Objects {
    meter: Rc<Meter>,
    pub zone: TimeZone,
    lent: Vec<Lent>,
    /// The names that were looked up since the script last changed something.
    variables: HashMap<Name, Option<Item>>,
}

/// What a script is handed.
#[derive(Clone)]
pub(super) enum Item {
    Undefined,
    /// A value that JavaScript has a type for.
    Plain(Value),
    Object(usize, Shape),
    Method(usize, Name),
}

/// What the prelude must know to dress an object.
pub(super) type Shape = &'static str;

#[derive(Clone)]
enum Lent {
    Engine(Operand),
    Data(Data),
}

#[derive(Clone)]
struct Data {
    stored: Value,
    /// The same, but deserialised if it is an Object in JSON.
    content: Value,
    place: Place,
}

/// Where a value came from, and so where a change to it must go.
#[derive(Clone)]
enum Place {
    Nowhere,
    Variable(Option<Host>, Name),
    /// The result of a method, with its arguments, on another object.
    Within(usize, Name, Rc<[Value]>),
}

impl Objects {
    pub fn new(meter: Rc<Meter>, zone: TimeZone) -> Self {
        Self { meter, zone, lent: Vec::new(), variables: HashMap::new() }
    }

    /// The only way to the scope. Its errors halt the run, and a halted run does not reach it.
    pub fn engine<T>(&self, act: impl FnOnce(&mut Evaluator<'_>) -> Evaluated<T>) -> Evaluated<T> {
        self.meter.spend(STEPS_PER_ENGINE_CALL)?;
        SCOPE.with(|scope| act(&mut Evaluator::new(scope))).map_err(|error| self.meter.halt(error))
    }

    pub fn variable(&mut self, name: Name) -> Evaluated<Option<Item>> {
        if let Some(known) = self.variables.get(&name) {
            return Ok(known.clone());
        }
        let item = self.engine(|engine| engine.identifier(&name))?.map(|found| self.lend_operand(found)).transpose()?;
        self.variables.insert(name, item.clone());
        Ok(item)
    }

    pub fn spin(&mut self, function: &str, value: Value) -> Evaluated<Item> {
        self.lend(spin::function(function, value)?, Place::Nowhere)
    }

    /// A Java list or map that the script has made itself.
    pub fn create(&mut self, content: Value) -> Evaluated<Item> {
        self.lend(content, Place::Nowhere)
    }

    pub fn is_engine(&self, id: usize) -> bool {
        matches!(self.lent.get(id), Some(Lent::Engine(_)))
    }

    pub fn value(&self, id: usize) -> Evaluated<Value> {
        match self.find(id)? {
            Lent::Engine(object) => object.clone().into_value(),
            Lent::Data(data) => Ok(data.stored.clone()),
        }
    }

    pub fn keys(&self, id: usize) -> Evaluated<Vec<String>> {
        let keys: Vec<_> = match self.find(id)? {
            Lent::Data(Data { content: Value::List(items), .. }) => (0..items.len()).map(|at| at.to_string()).collect(),
            Lent::Data(Data { content: Value::Map(entries), .. }) => {
                entries.iter().map(|(key, _)| key.to_string()).collect()
            }
            _ => Vec::new(),
        };
        self.meter.spend(keys.len()).map(|()| keys)
    }

    pub fn has(&self, id: usize, key: &str) -> Evaluated<bool> {
        Ok(matches!(self.find(id)?, Lent::Data(data) if member(&data.content, key).is_some()))
    }

    /// `object.key`, at which point it is not known whether a call follows.
    pub fn get(&mut self, id: usize, key: &str) -> Evaluated<Item> {
        let content = match self.find(id)? {
            Lent::Engine(_) if is_verb(key) || key == "toString" => return Ok(Item::Method(id, key.into())),
            Lent::Engine(object) => {
                let found = self.engine(|engine| engine.property(object.clone(), &key.into()))?;
                return self.lend_operand(found);
            }
            Lent::Data(data) => opened(data.content.clone())?,
        };
        match (member(&content, key), &content) {
            (Some(key), _) => self.call(id, "get", &[key]),
            (None, Value::List(_)) if key == "length" => self.call(id, "size", &[]),
            _ if methods::exists(&content, key) => Ok(Item::Method(id, key.into())),
            (None, Value::Map(_)) => Ok(Item::Plain(Value::Null)),
            _ => Ok(Item::Undefined),
        }
    }

    /// `object.key = value`.
    pub fn set(&mut self, id: usize, key: &str, value: Value) -> Evaluated<()> {
        let Lent::Data(Data { content, .. }) = self.find(id)? else {
            let (first, rest) = key.split_at(key.ceil_char_boundary(1));
            return self.call(id, &format_smolstr!("set{}{rest}", first.to_uppercase()), &[value]).map(drop);
        };
        let (method, key) = match (content, key.parse::<i64>()) {
            (Value::Map(_), _) => ("put", key.into()),
            (Value::List(items), Ok(at)) => (if at == items.len() as i64 { "add" } else { "set" }, at.into()),
            // The last thing that `push` does.
            (Value::List(items), _) if key == "length" && value.as_i64() == Some(items.len() as i64) => return Ok(()),
            _ => return fail!("cannot assign to {} of {}; call one of its methods", quoted(key), describe(content)),
        };
        self.call(id, method, &[key, value]).map(drop)
    }

    pub fn call(&mut self, id: usize, method: &str, arguments: &[Value]) -> Evaluated<Item> {
        let data = match self.find(id)?.clone() {
            Lent::Data(data) => data,
            Lent::Engine(_) if method == "toString" => return Ok(Item::Plain("the engine's object".into())),
            Lent::Engine(object) => {
                if !method.starts_with("get") {
                    self.variables.clear();
                }
                let result = self.engine(|engine| engine.method(&object, method, arguments))?;
                return self.lend_operand(result);
            }
        };
        if let Some(Change { changed, result }) = methods::change(&data.content, method, arguments)? {
            self.store(id, changed)?;
            let itself = Item::Object(id, "json");
            return result.map_or(Ok(itself), |result| self.lend(result, Place::Nowhere));
        }
        let place = match method {
            "mapTo" | "fieldNames" | "toArray" => Place::Nowhere,
            _ => Place::Within(id, method.into(), arguments.into()),
        };
        self.lend(self.read(&data.content, method, arguments)?, place)
    }

    /// Calls a Java method on a string, a number, a boolean or a date.
    pub fn call_on(&mut self, receiver: &Value, method: &str, arguments: &[Value]) -> Evaluated<Item> {
        self.lend(self.read(receiver, method, arguments)?, Place::Nowhere)
    }

    fn read(&self, receiver: &Value, method: &str, arguments: &[Value]) -> Evaluated<Value> {
        match methods::call(receiver, method, arguments, &self.zone, &mut Budget::default())? {
            // `get` shares the member, where other methods build their result.
            Some(member) if method == "get" => Ok(member),
            Some(result) => self.meter.spend_bytes(result.size()).map(|()| result),
            None => fail!("{} has no method {} with {} arguments", describe(receiver), quoted(method), arguments.len()),
        }
    }

    /// Gives an object new content, and carries the change up to the variable that it is a part of.
    fn store(&mut self, id: usize, content: Value) -> Evaluated<()> {
        self.meter.spend_bytes(content.size())?;
        let Data { stored: old, place, .. } = self.data(id)?.clone();
        let mut stored = like(&old, content.clone());
        if !java_equals(&old, &self.current(&place)?.unwrap_or_else(|| old.clone())) {
            return fail!("cannot change {}: it was replaced after it was read; read it again", describe(&content));
        }
        match &place {
            Place::Nowhere => {}
            Place::Variable(host, name) => {
                self.engine(|engine| engine.assign(*host, name, stored.clone()))?;
                self.variables.retain(|_, item| matches!(item, Some(Item::Object(kept, _)) if *kept == id));
                stored = self.current(&place)?.unwrap_or(stored);
            }
            Place::Within(parent, method, arguments) => {
                let setter = match (&self.data(*parent)?.content, method.as_str()) {
                    (Value::List(_), "get") => Some("set"),
                    (Value::Map(_), "get") => Some("put"),
                    (Value::Json(_), "prop") => Some("prop"),
                    (Value::Json(_), "elements") => None,
                    _ => return fail!("cannot change what {method}() gave; reach it with get() or prop()"),
                };
                match setter {
                    Some(setter) => drop(self.call(*parent, setter, &[arguments[0].clone(), stored.clone()])?),
                    None => self.store(*parent, spin::wrap(stored.clone())?)?,
                }
            }
        }
        self.lent[id] = Lent::Data(Data { stored, content, place });
        Ok(())
    }

    /// What a place holds now.
    fn current(&self, place: &Place) -> Evaluated<Option<Value>> {
        match place {
            Place::Nowhere => Ok(None),
            Place::Variable(None, name) => self.engine(|engine| engine.scope.variable(name)),
            Place::Variable(Some(host), name) => {
                self.engine(|engine| engine.scope.call(*host, "getVariable", &[name.clone().into()])).map(Some)
            }
            Place::Within(parent, method, arguments) => {
                self.read(&self.data(*parent)?.content, method, arguments).map(Some)
            }
        }
    }

    fn lend_operand(&mut self, operand: Operand) -> Evaluated<Item> {
        match operand {
            Operand::Value(value, Origin::Variable(host, name)) => self.lend(value, Place::Variable(host, name)),
            Operand::Value(value, _) => self.lend(value, Place::Nowhere),
            object => self.keep(Lent::Engine(object)),
        }
    }

    fn lend(&mut self, stored: Value, place: Place) -> Evaluated<Item> {
        let content = match &stored {
            Value::Object(object) => {
                self.meter.spend_bytes(object.serialized.len())?;
                object.content().unwrap_or_else(|| stored.clone())
            }
            _ => stored.clone(),
        };
        match content {
            Value::List(_) | Value::Map(_) | Value::Json(_) => {}
            Value::Bytes(_) | Value::Xml(_) | Value::Object(_) | Value::File(_) | Value::Transient(_) => {}
            plain => return Ok(Item::Plain(plain)),
        }
        self.keep(Lent::Data(Data { stored, content, place }))
    }

    fn keep(&mut self, object: Lent) -> Evaluated<Item> {
        self.meter.spend(STEPS_PER_OBJECT)?;
        let shape = match object {
            Lent::Data(Data { content: Value::List(_), .. }) => "list",
            Lent::Data(Data { content: Value::Json(_), .. }) => "json",
            _ => "object",
        };
        self.lent.push(object);
        Ok(Item::Object(self.lent.len() - 1, shape))
    }

    fn find(&self, id: usize) -> Evaluated<&Lent> {
        self.lent.get(id).ok_or_else(|| EvalError("there is no such object".into()))
    }

    fn data(&self, id: usize) -> Evaluated<&Data> {
        let Lent::Data(data) = self.find(id)? else { return fail!("an execution or a task is not a value") };
        Ok(data)
    }
}

/// The argument with which `get` finds `key` in a list or a map, if it is there.
fn member(content: &Value, key: &str) -> Option<Value> {
    match content {
        Value::List(items) => key.parse().ok().filter(|at| (0..items.len() as i64).contains(at)).map(Value::Long),
        Value::Map(entries) => Some(key.into()).filter(|key| methods::entry(entries, key).is_some()),
        _ => None,
    }
}

/// Tells the methods of `execution` and `task` from their properties.
fn is_verb(name: &str) -> bool {
    let verb = name.split(char::is_uppercase).next().filter(|_| !matches!(name, "createTime" | "deleteReason"));
    matches!(verb, Some("add" | "complete" | "create" | "delete" | "get" | "has" | "is" | "remove" | "resolve" | "set"))
}
