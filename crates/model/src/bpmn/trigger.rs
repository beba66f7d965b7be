//! Event definitions: what each catches or throws.

use paraf_expr::{Expression, Name};

use super::event::Definition;
use super::reader::{DeclaredError, Reader};
use super::xml::{Element, Text};
use super::{call, logic, timer};
use crate::{Condition, Severity, Throw, Trigger, VariableChange};

/// `if_unreadable` is how grave a text is that no timer can be set from.
pub(super) fn caught(reader: &mut Reader, definition: Definition, if_unreadable: Severity) -> Option<Trigger> {
    let element = definition.element;
    let variable = |name| element.camunda(name).map(Text::name);
    Some(match definition.kind {
        "timer" => timer::trigger(reader, element, if_unreadable)?,
        "message" => message(reader, element)?,
        "signal" => Trigger::Signal(declared_name(reader, element, "signal")?),
        "error" => Trigger::Error {
            code: element.attribute("errorRef").and_then(|reference| error(reader, reference).code),
            code_variable: variable("errorCodeVariable"),
            message_variable: variable("errorMessageVariable"),
        },
        "escalation" => {
            let code = element.attribute("escalationRef").map_or(Some(None), |it| escalation_code(reader, it))?;
            Trigger::Escalation { code, code_variable: variable("escalationCodeVariable") }
        }
        "conditional" => Trigger::Conditional(Box::new(condition(reader, element)?)),
        "cancel" => Trigger::Cancel,
        "compensate" => Trigger::Compensation,
        _ => return None,
    })
}

pub(super) fn thrown(reader: &mut Reader, definition: Definition) -> Option<Throw> {
    let element = definition.element;
    Some(match definition.kind {
        "signal" => Throw::Signal {
            name: declared_name(reader, element, "signal")?,
            payload: call::mappings(reader, element, "in"),
            asynchronous: reader.flag(element.camunda("async")) == Some(true),
        },
        "error" => {
            let reference = reader.required(element, "errorRef")?;
            let (code, message) = thrown_error(reader, reference)?;
            Throw::Error { code, message }
        }
        "escalation" => {
            let reference = reader.required(element, "escalationRef")?;
            let Some(code) = escalation_code(reader, reference)? else {
                let id = reference.value;
                reader.error(reference, format!("the escalation `{id}` is thrown, so it needs an `escalationCode`"));
                return None;
            };
            Throw::Escalation { code }
        }
        "compensate" => {
            if reader.flag(element.attribute("waitForCompletion")) == Some(false) {
                reader.warning(element, "`waitForCompletion` has no effect: as in Camunda, the event always waits");
            }
            Throw::Compensation { activity: None }
        }
        "cancel" => Throw::Cancel,
        "terminate" => Throw::Terminate,
        _ => return None,
    })
}

/// The trigger of a message event definition or a receive task.
pub(super) fn message(reader: &mut Reader, element: Element) -> Option<Trigger> {
    declared_name(reader, element, "message").map(Trigger::Message)
}

/// The code and the message of the error that an `errorRef` names.
pub(super) fn thrown_error(reader: &mut Reader, reference: Text) -> Option<(Name, Option<Expression>)> {
    let DeclaredError { code, message } = error(reader, reference);
    let Some(code) = code.filter(|code| !code.is_empty()) else {
        reader.error(reference, format!("the error `{}` is thrown, so it needs an `errorCode`", reference.value));
        return None;
    };
    Some((code, message))
}

/// Camunda takes a reference that names no `<error>` for the code itself.
fn error(reader: &Reader, reference: Text) -> DeclaredError {
    let declared = reader.errors.get(reference.value).cloned();
    declared.unwrap_or_else(|| DeclaredError { code: Some(reference.name()), message: None })
}

fn escalation_code(reader: &mut Reader, reference: Text) -> Option<Option<Name>> {
    let code = reader.escalations.get(reference.referenced_id()).cloned();
    code.or_else(|| undeclared(reader, reference, "escalation"))
}

/// The name of the message or the signal that an element refers to.
fn declared_name(reader: &mut Reader, element: Element, tag: &str) -> Option<Expression> {
    let reference = reader.required(element, &format!("{tag}Ref"))?;
    let id = reference.referenced_id();
    let Some(declared) = reader.names.get(&(tag, id)).cloned() else {
        return undeclared(reader, reference, tag);
    };
    let Some(name) = declared else {
        reader.error(reference, format!("the {tag} `{id}` needs a name"));
        return None;
    };
    // A declaration may have many users, so a fault in its name is shown at the one in hand.
    let label = format!("{tag} name");
    let name = reader.short(Text { value: &name, label: &label, place: reference.place })?;
    reader.expression(name)
}

fn undeclared<T>(reader: &mut Reader, reference: Text, tag: &str) -> Option<T> {
    let (label, id) = (reference.label, reference.referenced_id());
    reader.error(reference, format!("`{label}` names `{id}`, but the file has no <{tag}> with that id"));
    None
}

fn condition(reader: &mut Reader, definition: Element) -> Option<Condition> {
    let Some(test) = definition.child("condition") else {
        reader.error(definition, "a conditional event needs a <condition>");
        return None;
    };
    let mut changes = Vec::new();
    if let Some(list) = definition.camunda("variableEvents") {
        for word in list.value.split(',').map(str::trim).filter(|word| !word.is_empty()) {
            match word {
                "create" => changes.push(VariableChange::Create),
                "update" => changes.push(VariableChange::Update),
                "delete" => changes.push(VariableChange::Delete),
                _ => reader.warning(list, format!("`{word}` is ignored; expected `create`, `update` or `delete`")),
            }
        }
    }
    let variable = definition.camunda("variableName").map(Text::name);
    Some(Condition { test: logic::condition(reader, test)?, variable, changes })
}
