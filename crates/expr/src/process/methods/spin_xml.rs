//! Spin's XML, for reading. An element is held as a document of its own, and an attribute as its bare value.

use std::collections::HashSet;

use roxmltree::{Document, Node};

use super::Answer;
use crate::error::{Evaluated, fail, quoted};
use crate::process::budget::Budget;
use crate::process::coerce::{describe, text};
use crate::xml::{attribute_names, check_xml_breadth};
use crate::{EvalError, Value};

/// Whether `S` takes this for XML.
pub(super) fn is_xml(value: &Value) -> bool {
    matches!(value, Value::Xml(_)) || value.as_str().is_some_and(|text| trimmed(text).starts_with('<'))
}

pub(super) fn wrap(value: Value) -> Evaluated<Value> {
    match &value {
        Value::Xml(_) => Ok(value),
        Value::String(source) => parse(source).map(|_| Value::Xml(trimmed(source).into())),
        other => fail!("cannot read {} as XML", describe(other)),
    }
}

pub(super) fn call(source: &str, name: &str, arguments: &[Value], budget: &mut Budget) -> Answer {
    match (name, arguments) {
        ("value", []) => return Ok(Some(source.into())),
        ("xPath", [_]) => return fail!("Paraf has no xPath(); reach the node with childElement() and attr()"),
        _ => {}
    }
    let document = parse(source)?;
    let element = document.root_element();
    let (tag, optional) = (element.tag_name(), |text: Option<&str>| text.map_or(Value::Null, Value::from));
    let prefix = qualified_name(element).split_once(':').map(|(prefix, _)| prefix);
    Ok(Some(match (name, arguments) {
        ("name", []) => tag.name().into(),
        ("namespace", []) => optional(namespace_of(element)),
        ("prefix", []) => optional(prefix),
        ("hasNamespace", [namespace]) => (namespace_of(element) == namespace.as_str()).into(),
        ("hasPrefix", [wanted]) => (prefix == wanted.as_str()).into(),
        ("textContent", []) => {
            element.descendants().filter(Node::is_text).filter_map(|node| node.text()).collect::<String>().into()
        }
        ("hasAttr", [name]) => attribute(element, None, name).is_ok().into(),
        ("hasAttrNs", [namespace, name]) => attribute(element, namespace.as_str(), name).is_ok().into(),
        ("attr", [name]) => attribute(element, None, name)?,
        ("attrNs", [namespace, name]) => attribute(element, namespace.as_str(), name)?,
        ("attrNames", []) => Value::List(element.attributes().map(|attribute| attribute.name().into()).collect()),
        ("childElements", []) => detached_all(element.children().filter(Node::is_element), budget)?,
        ("childElements" | "childElement", [.., child]) if arguments.len() <= 2 => {
            let namespace = if let [given, _] = arguments { given.as_str() } else { namespace_of(element) };
            let child = text(child);
            let is_wanted =
                |node: &Node| node.is_element() && node.tag_name().name() == child && namespace_of(*node) == namespace;
            match element.children().filter(is_wanted).collect::<Vec<_>>()[..] {
                [] => {
                    let namespace = namespace.map(|uri| format!(" in the namespace {}", quoted(uri)));
                    let (parent, child) = (quoted(tag.name()), quoted(&child));
                    return fail!("the XML element {parent} has no child {child}{}", namespace.unwrap_or_default());
                }
                ref all if name == "childElements" => detached_all(all.iter().copied(), budget)?,
                [only] => detached(only, budget)?,
                _ => return fail!("the XML has more than one element {}; use childElements()", quoted(&child)),
            }
        }
        _ => return Ok(None),
    }))
}

fn trimmed(source: &str) -> &str {
    source.trim_start_matches('\u{feff}').trim_start()
}

fn parse(source: &str) -> Evaluated<Document<'_>> {
    let unreadable = |cause: String| EvalError(format!("cannot read {} as XML: {cause}", quoted(source)));
    check_xml_breadth(source).map_err(|error| unreadable(error.message))?;
    Document::parse(trimmed(source)).map_err(|error| unreadable(error.to_string()))
}

fn attribute(element: Node, namespace: Option<&str>, name: &Value) -> Evaluated<Value> {
    let name = text(name);
    match element.attributes().find(|attribute| attribute.name() == name && attribute.namespace() == namespace) {
        Some(attribute) => Ok(Value::Xml(attribute.value().into())),
        None => fail!("the XML element has no attribute {}; test for it with hasAttr", quoted(&name)),
    }
}

/// `xmlns=""` gives an element no namespace.
fn namespace_of<'a>(element: Node<'a, '_>) -> Option<&'a str> {
    element.tag_name().namespace().filter(|uri| !uri.is_empty())
}

/// The element's text in its document, after the first `<`.
fn written<'a>(element: Node<'_, 'a>) -> &'a str {
    &element.document().input_text()[element.range()][1..]
}

fn qualified_name<'a>(element: Node<'_, 'a>) -> &'a str {
    written(element).split([' ', '\t', '\r', '\n', '/', '>']).next().unwrap_or_default()
}

fn detached_all<'a>(elements: impl Iterator<Item = Node<'a, 'a>>, budget: &mut Budget) -> Evaluated<Value> {
    elements.map(|element| detached(element, budget)).collect::<Evaluated<_>>().map(Value::List)
}

/// The element as a document, which must declare the namespaces that it had inherited.
fn detached(element: Node, budget: &mut Budget) -> Evaluated<Value> {
    let (name, rest) = written(element).split_at(qualified_name(element).len());
    let own: HashSet<_> = attribute_names(rest).collect();
    let mut inherited = String::new();
    for namespace in element.namespaces() {
        let declaration = namespace.name().map_or("xmlns".to_owned(), |prefix| format!("xmlns:{prefix}"));
        if !own.contains(declaration.as_str()) {
            let uri = namespace.uri().replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
            budget.append(&mut inherited, format_args!(" {declaration}=\"{uri}\""))?;
        }
    }
    Ok(Value::Xml(format!("<{name}{inherited}{rest}").into()))
}
