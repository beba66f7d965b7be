//! A definition as it was compiled: its elements, and the ways between them.

use axum::Json;
use paraf_engine::model::{Graph, Node, NodeKind};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Call, Named};
use super::definitions::{self, Definition};
use super::problem::Answer;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_definition))
}

#[derive(Serialize, ToSchema)]
struct Outline {
    #[serde(flatten)]
    definition: Definition,
    description: Option<String>,
    /// Whether no instance of it starts.
    suspended: bool,
    /// The elements of a process, or the steps and ends of an approval definition.
    elements: Vec<OutlineElement>,
}

#[derive(Serialize, ToSchema)]
struct OutlineElement {
    id: String,
    name: Option<String>,
    /// Camunda's name for its kind, such as `userTask`. In an approval definition: `start`, `approval`, `service`,
    /// `parallel` or `end`.
    r#type: String,
    /// The subprocess, loop or parallel step that it lies in.
    parent: Option<String>,
    /// Where this rule is false, a request passes the step over.
    guard: Option<String>,
    /// The rule for who settles the step.
    candidates: Option<String>,
    next: Vec<OutlineFlow>,
}

#[derive(Serialize, ToSchema)]
struct OutlineFlow {
    to: String,
    /// In an approval definition, the event that leads there. Paraf's own are `$pass`, `$branch` and `$fail`.
    on: Option<String>,
}

/// Read a definition with its elements or approval steps
#[utoipa::path(get, path = "/definitions/{id}", tag = "definitions", params(("id" = String, Path)),
    responses((status = OK, body = Outline)))]
async fn get_definition(call: Call, Named(id): Named) -> Answer<Json<Outline>> {
    let definition = definitions::find(&call, &id).await?;
    let controls = call.engine.controls(vec![definition.clone()]).await?;
    let graph = &definition.graph;
    Ok(Json(Outline {
        definition: definition.info.clone().into(),
        description: graph.description.clone(),
        suspended: controls.values().any(|controls| controls.suspended),
        elements: graph.nodes.iter().map(|node| OutlineElement::of(graph, node)).collect(),
    }))
}

impl OutlineElement {
    fn of(graph: &Graph, node: &Node) -> Self {
        let kind = match (&node.kind, node.policy()) {
            _ if graph.approval.is_none() => node.activity_type,
            (_, Some(policy)) if policy.service.is_some() => "service",
            (_, Some(_)) => "approval",
            (NodeKind::Conclusion(_), _) => "end",
            _ if graph.initial.is_some_and(|initial| graph[initial].id == node.id) => "start",
            _ => "parallel",
        };
        let next = node.outgoing.iter().map(|&flow| OutlineFlow {
            to: graph[graph[flow].target].id.to_string(),
            on: graph[flow].on.clone().map(Into::into),
        });
        Self {
            id: node.id.to_string(),
            name: node.name.clone().map(Into::into),
            r#type: kind.to_owned(),
            parent: node.parent.map(|parent| graph[parent].id.to_string()),
            guard: node.guard.as_ref().map(|rule| rule.source().to_owned()),
            candidates: node.policy().map(|policy| policy.candidates.source().to_owned()),
            next: next.collect(),
        }
    }
}
