//! XML as the DMN reader sees it: elements of any version's namespace, and Camunda's attributes under any of their names.

use paraf_expr::feel::FeelName;
use roxmltree::Node;

use crate::xml;

const VERSIONS: [&str; 6] = ["20151101", "20180521", "20191111", "20211108", "20230324", "20240513"];
const CAMUNDA: [&str; 3] =
    ["http://camunda.org/schema/1.0/dmn", "http://operaton.org/schema/1.0/dmn", "http://activiti.org/dmn"];
const EXPRESSIONS: [&str; 12] = [
    "literalExpression",
    "decisionTable",
    "context",
    "invocation",
    "functionDefinition",
    "list",
    "relation",
    "conditional",
    "filter",
    "for",
    "some",
    "every",
];

#[derive(Clone, Copy)]
pub(super) struct Element<'a>(pub Node<'a, 'a>);

impl<'a> Element<'a> {
    pub fn tag(self) -> &'a str {
        self.0.tag_name().name()
    }

    /// The date in its namespace.
    pub fn version(self) -> Option<&'a str> {
        self.0.tag_name().namespace()?.split_once("://www.omg.org/spec/DMN/")?.1.split('/').next()
    }

    pub fn is_dmn(self) -> bool {
        self.version().is_some_and(|version| VERSIONS.contains(&version))
    }

    pub fn is_evaluated(self) -> bool {
        matches!(self.tag(), "decision" | "businessKnowledgeModel" | "decisionService")
    }

    /// Modellers leave blank attributes behind, so these count as absent.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.find_attribute(name, |namespace| namespace.is_none())
    }

    pub fn camunda(self, name: &str) -> Option<&'a str> {
        self.find_attribute(name, |namespace| namespace.is_some_and(|namespace| CAMUNDA.contains(&namespace)))
    }

    fn find_attribute(self, name: &str, in_namespace: fn(Option<&str>) -> bool) -> Option<&'a str> {
        let found = self.0.attributes().find(|found| found.name() == name && in_namespace(found.namespace()))?;
        Some(found.value().trim()).filter(|value| !value.is_empty())
    }

    /// The standard lets an element go without an id.
    pub fn key(self) -> &'a str {
        self.attribute("id").or(self.attribute("name")).unwrap_or_default()
    }

    /// The name of its variable, or else its own.
    pub fn variable_name(self) -> FeelName {
        let own = self.attribute("name").unwrap_or(self.key());
        self.child("variable").and_then(|variable| variable.attribute("name")).unwrap_or(own).into()
    }

    /// Without the prefix that it has in DMN 1.1.
    pub fn type_name(self) -> Option<&'a str> {
        let name = self.attribute("typeRef").or_else(|| self.child("typeRef")?.0.text())?;
        name.rsplit(':').next().map(str::trim)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.0.children().map(Self).filter(|child| child.is_dmn())
    }

    pub fn all(self, tag: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.tag() == tag)
    }

    pub fn child(self, tag: &str) -> Option<Self> {
        self.all(tag).next()
    }

    pub fn expressions(self) -> impl Iterator<Item = Self> {
        self.children().filter(|child| EXPRESSIONS.contains(&child.tag()))
    }

    pub fn logic(self) -> Option<Self> {
        self.expressions().next()
    }

    pub fn content(self) -> String {
        xml::content(self.0)
    }

    /// What its `<text>` holds.
    pub fn text(self) -> String {
        self.child("text").map(Self::content).unwrap_or_default()
    }

    /// The decision, or other child of the root, that it is or lies in.
    pub fn owner(self) -> Option<Self> {
        self.0
            .ancestors()
            .find(|node| node.parent_element().is_some_and(|parent| parent.parent_element().is_none()))
            .map(Self)
    }
}
