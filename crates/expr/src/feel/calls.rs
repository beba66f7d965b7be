//! Functions as values, and calls to them and to the built-in ones.

use std::sync::{Arc, LazyLock};

use dsntk_feel::context::FeelContext;
use dsntk_feel::{FeelType, FunctionBody};

use super::evaluate::{Env, Evaluator};
use super::library::{self, Given};
use super::{Argument, FeelName, FeelValue, Function, NULL, Term, camunda, truth, zone};
use crate::error::{Evaluated, fail};

/// The library only carries our functions around, so it never runs this body.
static NO_BODY: LazyLock<FunctionBody> =
    LazyLock::new(|| FunctionBody::LiteralExpression(Arc::new(Box::new(|_| NULL))));

impl<'m> Evaluator<'m, '_> {
    pub fn close(&mut self, function: &'m Function, env: Env) -> FeelValue {
        self.closures.push((function, env));
        handle((self.closures.len() - 1).to_string().into())
    }

    /// As in Camunda, a variable never hides a built-in function.
    pub fn call(&mut self, callee: &'m Term, arguments: &'m [Argument], env: Env) -> Evaluated<FeelValue> {
        let function = match callee {
            Term::Name(name) => match self.bound(name, env)?.filter(|bound| is_function(bound)) {
                Some(function) => function,
                None => {
                    let given = arguments
                        .iter()
                        .map(|argument| Ok((argument.name.as_ref(), self.value(&argument.value, env)?)));
                    return given.collect::<Evaluated<_>>().and_then(|given| self.built_in(name, given));
                }
            },
            other => self.shared(other, env)?,
        };
        let mut given = Vec::new();
        for Argument { name, value: term } in arguments {
            let value = match (self.value(term, env)?, term) {
                (FeelValue::Null(_), Term::Name(named)) if library::has(named) && self.bound(named, env)?.is_none() => {
                    handle(named.clone())
                }
                (value, _) => value,
            };
            given.push((name.as_ref(), value));
        }
        self.apply(&function, given)
    }

    pub fn apply(&mut self, function: &FeelValue, mut given: Given<'_>) -> Evaluated<FeelValue> {
        let FeelValue::FunctionDefinition(handle, ..) = function else {
            return fail!("what is called is not a function; FEEL has no methods");
        };
        let (function, mut env) = match handle[0].0.as_str().parse::<usize>() {
            Ok(closure) => self.closures[closure],
            Err(_) => return self.built_in(&handle[0].0, given),
        };
        let by_name = given.iter().any(|(name, _)| name.is_some());
        self.budget.spend(given.len() * function.parameters.len() / 16)?;
        if !by_name && given.len() != function.parameters.len() {
            return Ok(NULL);
        }
        for (name, kind) in &function.parameters {
            let position = given.iter().position(|(given, _)| !by_name || *given == Some(name));
            let value = position.map_or(NULL, |at| given.remove(at).1);
            let was_null = value.is_null();
            let value = self.coerce(kind, value)?;
            if value.is_null() && !was_null {
                return Ok(NULL);
            }
            env = self.bind(env, name.as_str(), value);
        }
        if given.is_empty() { self.value(&function.body, env) } else { Ok(NULL) }
    }

    fn built_in(&mut self, name: &FeelName, mut given: Given<'_>) -> Evaluated<FeelValue> {
        self.budget.spend(library::price(name.as_str(), &given)?)?;
        let callback = given.iter().position(|(_, value)| is_function(value));
        let list = given.iter().position(|(name, _)| name.is_none_or(|name| name.as_str() == "list"));
        let now = || zone::wall_time(self.host.now(), true);
        let value = match (name.as_str(), given.len(), list.zip(callback)) {
            ("now", 0, _) => now().map_or(NULL, FeelValue::DateTime),
            ("today", 0, _) => now().map_or(NULL, |now| FeelValue::Date(now.date())),
            ("now" | "today", ..) => NULL,
            ("sort", 2, Some((list, callback))) => match std::mem::replace(&mut given[list].1, NULL) {
                FeelValue::List(items) => FeelValue::List(self.sort(items, &given[callback].1)?),
                _ => NULL,
            },
            ("list replace", 3, Some((list, callback))) if list != callback => {
                self.replace_matches(&given[list].1, &given[callback].1, &given[3 - list - callback].1)?
            }
            _ => match camunda::call(name.as_str(), &given) {
                Some(value) => value?,
                None if library::has(name) => library::call(name, given),
                None => return fail!("there is no function named `{name}`"),
            },
        };
        self.budget.weigh(&value).map(|()| value)
    }

    fn ask(&mut self, function: &FeelValue, arguments: [&FeelValue; 2]) -> Evaluated<Option<bool>> {
        let given = arguments.iter().map(|value| Ok((None, self.budget.copy(value)?))).collect::<Evaluated<_>>()?;
        self.apply(function, given).map(|answer| truth(&answer))
    }

    /// By merging, since the standard library's sort takes no comparison that can fail or contradict itself.
    fn sort(&mut self, mut items: Vec<FeelValue>, precedes: &FeelValue) -> Evaluated<Vec<FeelValue>> {
        if items.len() < 2 {
            return Ok(items);
        }
        let back = items.split_off(items.len() / 2);
        let (mut merged, mut back) = (Vec::new(), self.sort(back, precedes)?.into_iter().peekable());
        for item in self.sort(items, precedes)? {
            while let Some(other) = back.peek()
                && self.ask(precedes, [other, &item])? == Some(true)
            {
                merged.extend(back.next());
            }
            merged.push(item);
        }
        merged.extend(back);
        Ok(merged)
    }

    fn replace_matches(&mut self, list: &FeelValue, matches: &FeelValue, new: &FeelValue) -> Evaluated<FeelValue> {
        let FeelValue::List(items) = list else { return Ok(NULL) };
        let mut replaced = Vec::new();
        for item in items {
            let Some(matched) = self.ask(matches, [item, new])? else { return Ok(NULL) };
            replaced.push(if matched { new } else { item }.clone());
        }
        Ok(FeelValue::List(replaced))
    }
}

/// A function as a value. It holds only the number of a closure, or the name of a built-in function.
fn handle(label: FeelName) -> FeelValue {
    let label = vec![(label, FeelType::Any)];
    FeelValue::FunctionDefinition(label, NO_BODY.clone(), false, Default::default(), FeelContext::new(), FeelType::Any)
}

fn is_function(value: &FeelValue) -> bool {
    matches!(value, FeelValue::FunctionDefinition(..))
}
