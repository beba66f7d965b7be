//! The forms of start events and user tasks.

use super::xml::{Element, Text};
use crate::{Form, FormField};

pub(super) fn read(element: Element) -> Option<Box<Form>> {
    if !matches!(element.tag(), "startEvent" | "userTask") {
        return None;
    }
    let text = |name| element.camunda(name).map(Text::name);
    let form = Form {
        key: text("formKey").filter(|_| element.tag() == "startEvent"),
        reference: text("formRef"),
        binding: text("formRefBinding"),
        version: text("formRefVersion"),
        business_key: element.extension("formData").and_then(|data| data.attribute("businessKey")).map(Text::name),
        fields: element.extensions("formData").flat_map(Element::camunda_children).filter_map(field).collect(),
    };
    (form != Form::default()).then(|| Box::new(form))
}

fn field(element: Element) -> Option<FormField> {
    let text = |element: Element, name| element.attribute(name).map(Text::name);
    let inner = |tag| element.camunda_descendants().filter(move |inner| inner.tag() == tag);
    let constraint = |it| Some((text(it, "name")?, text(it, "config").unwrap_or_default()));
    Some(FormField {
        id: text(element, "id")?,
        label: text(element, "label"),
        kind: text(element, "type").unwrap_or_default(),
        default: text(element, "defaultValue"),
        date_pattern: text(element, "datePattern"),
        choices: inner("value").filter_map(|value| Some((text(value, "id")?, text(value, "name")))).collect(),
        constraints: inner("constraint").filter_map(constraint).collect(),
    })
}
