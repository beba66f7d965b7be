//! XML as the BPMN reader sees it: elements of BPMN's namespace, and Camunda's extensions under any of their names.

use paraf_expr::Name;
use roxmltree::{Document, Node};

pub(super) const BPMN: &str = "http://www.omg.org/spec/BPMN/20100524/MODEL";

pub(super) const PARAF: &str = "urn:paraf:bpmn";

const CAMUNDA: [&str; 4] = [
    "http://camunda.org/schema/1.0/bpmn",
    "http://operaton.org/schema/1.0/bpmn",
    "http://activiti.org/bpmn",
    "http://www.camunda.com/fox",
];

const SCHEMA_INSTANCE: &str = "http://www.w3.org/2001/XMLSchema-instance";

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Element<'a>(Node<'a, 'a>);

/// A text from the file with the element that it stands in.
#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    pub value: &'a str,
    /// The name of the attribute or the element.
    pub label: &'a str,
    pub place: Place<'a>,
}

/// Where a diagnostic points.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub element: Element<'a>,
    pub offset: usize,
}

impl<'a> Element<'a> {
    pub fn root(document: &'a Document<'a>) -> Self {
        Self(document.root_element())
    }

    pub fn tag(self) -> &'a str {
        self.0.tag_name().name()
    }

    pub fn is_bpmn(self) -> bool {
        self.0.tag_name().namespace() == Some(BPMN)
    }

    pub fn id(self) -> Option<&'a str> {
        self.attribute("id").map(|id| id.value.trim())
    }

    /// The id of the nearest node, flow, process or declaration that this element is or lies in.
    pub fn owner_id(self) -> Option<&'a str> {
        let is_container = |parent: Self| matches!(parent.tag(), "definitions" | "process") || parent.is_subprocess();
        let is_owner = |element: &Self| {
            element.parent().is_some_and(is_container) && !element.tag().ends_with("LoopCharacteristics")
        };
        self.0.ancestors().map(Self).filter(is_owner).find_map(Self::id)
    }

    pub fn parent(self) -> Option<Self> {
        self.0.parent_element().map(Self)
    }

    pub fn is_subprocess(self) -> bool {
        matches!(self.tag(), "subProcess" | "transaction")
    }

    pub fn is_event_subprocess(self) -> bool {
        self.tag() == "subProcess" && self.is_set("triggeredByEvent")
    }

    pub fn is_activity(self) -> bool {
        self.is_subprocess() || self.tag().ends_with("Task") || matches!(self.tag(), "task" | "callActivity")
    }

    pub fn is_compensation_handler(self) -> bool {
        self.is_set("isForCompensation")
    }

    fn is_set(self, name: &str) -> bool {
        self.attribute(name).is_some_and(|flag| flag.value.trim().eq_ignore_ascii_case("true"))
    }

    /// A plain attribute even where it is blank, for the few places where Camunda tells that from none.
    pub fn verbatim(self, name: &str) -> Option<&'a str> {
        let mut attributes = self.0.attributes();
        attributes.find(|found| found.name() == name && found.namespace().is_none()).map(|found| found.value())
    }

    /// `xsi:type`.
    pub fn schema_type(self) -> Option<Text<'a>> {
        self.find_attribute("type", |namespace| namespace == Some(SCHEMA_INSTANCE))
    }

    /// A plain attribute. Modellers leave blank attributes behind, so these count as absent.
    pub fn attribute(self, name: &str) -> Option<Text<'a>> {
        self.find_attribute(name, |namespace| namespace.is_none())
    }

    /// An attribute of Camunda's.
    pub fn camunda(self, name: &str) -> Option<Text<'a>> {
        self.find_attribute(name, is_camunda)
    }

    fn find_attribute(self, name: &str, in_namespace: fn(Option<&str>) -> bool) -> Option<Text<'a>> {
        let found = self.0.attributes().find(|attribute| {
            attribute.name() == name && in_namespace(attribute.namespace()) && !attribute.value().trim().is_empty()
        })?;
        let place = Place { element: self, offset: found.range().start };
        Some(Text { value: found.value(), label: found.name(), place })
    }

    /// The children in BPMN's namespace.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.0.children().map(Self).filter(|child| child.is_bpmn())
    }

    pub fn descendants(self) -> impl Iterator<Item = Self> {
        self.0.descendants().map(Self).filter(|descendant| descendant.is_bpmn())
    }

    pub fn all(self, tag: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.tag() == tag)
    }

    pub fn child(self, tag: &str) -> Option<Self> {
        self.all(tag).next()
    }

    pub fn camunda_children(self) -> impl Iterator<Item = Self> {
        self.0.children().filter(|child| is_camunda(child.tag_name().namespace())).map(Self)
    }

    pub fn camunda_descendants(self) -> impl Iterator<Item = Self> {
        self.0.descendants().filter(|descendant| is_camunda(descendant.tag_name().namespace())).map(Self)
    }

    pub fn camunda_child(self, tag: &str) -> Option<Self> {
        self.camunda_children().find(|child| child.tag() == tag)
    }

    /// Camunda's elements of one kind under `extensionElements`.
    pub fn extensions(self, tag: &str) -> impl Iterator<Item = Self> {
        self.all("extensionElements").flat_map(Self::camunda_children).filter(move |child| child.tag() == tag)
    }

    pub fn extension(self, tag: &str) -> Option<Self> {
        self.extensions(tag).next()
    }

    pub fn is_paraf(self) -> bool {
        self.0.tag_name().namespace() == Some(PARAF)
    }

    /// The elements under `extensionElements`, of whatever namespace.
    pub fn any_extensions(self) -> impl Iterator<Item = Self> {
        self.all("extensionElements").flat_map(|list| list.0.children().filter(Node::is_element).map(Self))
    }

    pub fn any_descendants(self) -> impl Iterator<Item = Self> {
        self.0.descendants().filter(Node::is_element).map(Self)
    }

    /// Those of the plain attributes.
    pub fn attribute_names(self) -> impl Iterator<Item = &'a str> {
        self.0.attributes().filter(|attribute| attribute.namespace().is_none()).map(|attribute| attribute.name())
    }

    /// The trimmed text inside, read across any comments.
    pub fn content(self) -> String {
        crate::xml::content(self.0)
    }

    /// Marks `value` as coming from inside this element.
    pub fn holding(self, value: &'a str) -> Text<'a> {
        Text { value, label: self.tag(), place: self.into() }
    }

    pub fn documentation(self) -> Option<String> {
        let parts: Vec<_> = self.all("documentation").map(Self::content).filter(|part| !part.is_empty()).collect();
        (!parts.is_empty()).then(|| parts.join("\n\n"))
    }
}

impl<'a> Text<'a> {
    pub fn name(self) -> Name {
        self.value.into()
    }

    /// The id that a reference names, without the namespace prefix that some modellers put before it.
    pub fn referenced_id(self) -> &'a str {
        self.value.split_once(':').map_or(self.value, |(_, id)| id).trim()
    }
}

impl<'a> From<Element<'a>> for Place<'a> {
    fn from(element: Element<'a>) -> Self {
        Place { element, offset: element.0.range().start }
    }
}

impl<'a> From<Text<'a>> for Place<'a> {
    fn from(text: Text<'a>) -> Self {
        text.place
    }
}

fn is_camunda(namespace: Option<&str>) -> bool {
    namespace.is_some_and(|namespace| CAMUNDA.contains(&namespace))
}
