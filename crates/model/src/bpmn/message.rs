//! Waiting for messages: in start, catch and boundary events, and in receive tasks.

use paraf_expr::Expression;

use super::reader::Reader;
use super::xml::Element;
use crate::{NodeKind, Trigger};

pub(super) fn start<'a>(reader: &mut Reader<'a>, definition: Element<'a>) -> Option<Trigger> {
    let name = subscribe(reader, definition, None)?;
    if name.literal().is_none() {
        reader.error(definition, "the name of a message that starts a process may not hold an expression");
    }
    Some(Trigger::Message(name))
}

/// `activity` is the id of the node that is active while the message is awaited.
pub(super) fn catch<'a>(reader: &mut Reader<'a>, definition: Element<'a>, activity: &'a str) -> Option<Trigger> {
    subscribe(reader, definition, Some(activity)).map(Trigger::Message)
}

pub(super) fn receive_task<'a>(reader: &mut Reader<'a>, task: Element<'a>) -> NodeKind {
    NodeKind::Catch(task.attribute("messageRef").and_then(|_| catch(reader, task, task.id()?)))
}

fn subscribe<'a>(reader: &mut Reader<'a>, element: Element<'a>, activity: Option<&'a str>) -> Option<Expression> {
    let reference = reader.required(element, "messageRef")?;
    let id = reference.referenced_id();
    let Some(&declared) = reader.messages.get(id) else {
        reader.error(reference, format!("`messageRef` names `{id}`, but the file has no <message> with that id"));
        return None;
    };
    let Some(mut name) = declared else {
        reader.error(reference, format!("the message `{id}` needs a name"));
        return None;
    };
    // A message may have many users, so a fault in its name is shown at the one in hand.
    (name.place, name.label) = (reference.place, "message name");
    let name = reader.short(name)?;
    if !reader.subscriptions.insert((activity, name.value)) {
        let rival = activity.map_or("another start event".to_owned(), |activity| format!("`{activity}`"));
        reader.error(reference, format!("{rival} already waits for a message named `{}`", name.value));
    }
    reader.expression(name)
}
