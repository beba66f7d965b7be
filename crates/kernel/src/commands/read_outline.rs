//! What a reader of a request needs from its definition, which they need not be allowed to inspect.

use paraf_expr::Name;
use paraf_model::NodeKind;
use serde_json::Value;

use super::CancelRequest;
use super::read_options::{any_reason, refusals};
use crate::{Command, Decided, Id, Reason, Tx};

pub struct ReadOutline {
    pub request: Id,
}

/// The summary of each of these requests, where the caller may see it.
pub struct ReadSummaries {
    pub requests: Vec<Id>,
}

pub struct RequestOutline {
    pub name: Name,
    pub summary: Option<Name>,
    pub unit_name: Option<Name>,
    /// All that people or services settle, on the route or not.
    pub steps: Vec<StepOutline>,
    pub schema: Option<Value>,
    /// A JSON pointer.
    pub amount_field: Option<String>,
    /// Whether the document has an earlier revision.
    pub revised: bool,
    pub is_maker: bool,
    pub cancel_refusals: Vec<Reason>,
}

pub struct StepOutline {
    pub key: Name,
    pub name: Option<Name>,
    pub description: Option<Name>,
}

impl Command for ReadOutline {
    type Reply = RequestOutline;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RequestOutline> {
        tx.require_sight_of(self.request)?;
        let (document, request) = tx.request(self.request)?;
        let (graph, approval) = tx.approval(request.submission.definition)?;
        let steps = graph.nodes.iter().filter(|node| node.policy().is_some()).map(|node| StepOutline {
            key: node.id.clone(),
            name: node.name.clone(),
            description: match &node.kind {
                NodeKind::UserTask(task) => task.description.as_ref().map(|text| text.source().into()),
                _ => None,
            },
        });
        let unit = request.submission.unit.as_ref().and_then(|unit| tx.access.home.units.get(unit));
        let cancel = CancelRequest { request: self.request, duplicate_of: None, reason: any_reason() };
        Ok(RequestOutline {
            name: graph.name.as_ref().unwrap_or(&graph.key).clone(),
            summary: tx.summary(self.request)?,
            unit_name: unit.and_then(|unit| unit.name.clone()),
            steps: steps.collect(),
            schema: approval.document.json_schema().cloned(),
            amount_field: approval.document.amount_pointer(),
            revised: document.requests.iter().any(|earlier| earlier.n < request.n),
            is_maker: document.is_maker(&tx.access.signed_in()?.id),
            cancel_refusals: refusals(tx, &cancel)?,
        })
    }
}

impl Command for ReadSummaries {
    type Reply = Vec<Option<Name>>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<Option<Name>>> {
        super::read_requests::preload(tx, &self.requests)?;
        let contents =
            self.requests.iter().filter_map(|&id| Some((id.root, tx.request(id).ok()?.1.submission.content)));
        tx.load_parts(contents.filter(|(root, content)| !tx.is_erased(*root, content)))?;
        self.requests.iter().map(|&id| if tx.has_sight_of(id)? { tx.summary(id) } else { Ok(None) }).collect()
    }
}
