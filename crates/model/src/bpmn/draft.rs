//! A graph while it is being read, with the element that each of its parts came from.

use std::collections::HashMap;

use super::reader::Reader;
use super::xml::Element;
use crate::{Graph, Node, NodeIx, NodeKind};

pub(super) struct Draft<'a> {
    pub graph: Graph,
    /// A multi-instance body has the element of its activity.
    elements: Vec<Element<'a>>,
    pub flows: Vec<Element<'a>>,
    /// The link's name, by the id of an event that throws it. Such an event is no node.
    pub link_throws: HashMap<&'a str, &'a str>,
    /// The id of the event that catches a link, by the link's name.
    pub link_catches: HashMap<&'a str, &'a str>,
}

impl<'a> Draft<'a> {
    pub fn new(graph: Graph) -> Self {
        Self {
            graph,
            elements: Vec::new(),
            flows: Vec::new(),
            link_throws: HashMap::new(),
            link_catches: HashMap::new(),
        }
    }

    pub fn add(&mut self, node: Node, element: Element<'a>) -> NodeIx {
        let index = NodeIx(self.graph.nodes.len());
        self.graph.by_id.entry(node.id.clone()).or_insert(index);
        self.graph.nodes.push(node);
        self.elements.push(element);
        index
    }

    pub fn add_link(&mut self, reader: &mut Reader, event: Element<'a>, name: &'a str) {
        let id = event.id().unwrap_or_default();
        if event.tag() == "intermediateThrowEvent" {
            self.link_throws.insert(id, name);
            if let Some(extension) = event.extension("executionListener").or(event.extension("inputOutput")) {
                reader.warning(extension, "this has no effect: as in Camunda, an event that throws a link never runs");
            }
        } else if let Some(rival) = self.link_catches.insert(name, id) {
            reader.error(event, format!("`{rival}` already catches the link `{name}`"));
        }
    }

    pub fn indices(&self) -> impl Iterator<Item = NodeIx> + use<> {
        (0..self.graph.nodes.len()).map(NodeIx)
    }

    pub fn node(&mut self, index: NodeIx) -> &mut Node {
        &mut self.graph.nodes[index.0]
    }

    pub fn element(&self, index: NodeIx) -> Element<'a> {
        self.elements[index.0]
    }

    /// The body around an activity that repeats, and otherwise the node itself.
    pub fn outer(&self, index: NodeIx) -> NodeIx {
        let is_body = |&parent: &NodeIx| matches!(&self.graph[parent].kind, NodeKind::MultiInstance(body) if body.activity == index);
        self.graph[index].parent.filter(is_body).unwrap_or(index)
    }

    /// The node that the file shows with this id directly in a subprocess, or in the process.
    pub fn find(&self, id: &str, scope: Option<NodeIx>) -> Option<NodeIx> {
        self.graph.by_id.get(id).copied().filter(|&index| self.graph[self.outer(index)].parent == scope)
    }

    /// The activity that a boundary event is drawn on.
    pub fn host(&self, boundary: NodeIx) -> Option<NodeIx> {
        let id = self.element(boundary).attribute("attachedToRef")?.referenced_id();
        self.find(id, self.graph[boundary].parent).filter(|&host| self.element(host).tag() != "boundaryEvent")
    }
}
