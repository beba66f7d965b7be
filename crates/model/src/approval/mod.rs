//! Compiles an approval definition, in YAML or JSON, to a graph. docs/definitions.md describes the format.

mod document;
mod fields;
mod fingerprint;
mod quorum;
mod reader;
mod route;
mod rules;
mod schema;
mod step;
mod timing;

use paraf_expr::Rule;

pub use document::{Content, DocumentSpec};
pub use quorum::{Quorum, Rejection, Threshold};
use reader::{Field, Reader};
use rules::{Purpose, Rules};

use crate::{Diagnostic, Graph, Source, yaml};

/// What a definition says about its requests as a whole.
#[derive(Debug)]
pub struct Approval {
    pub document: DocumentSpec,
    pub submitters: Rule,
    /// Whether a request may be approved with no human decision.
    pub unattended: bool,
}

/// When a step applies, and who decides it.
#[derive(Debug)]
pub struct Policy {
    /// Where this is false, the request passes on along the step's `Approve` flow.
    pub guard: Option<Rule>,
    pub candidates: Rule,
    /// Candidates for when none of the others is eligible.
    pub fallback: Option<Rule>,
    /// Without one, the first decision settles the step.
    pub quorum: Option<Quorum>,
}

const KEYS: &[&str] =
    &["code", "name", "description", "submitters", "unattended", "document", "rules", "start", "nodes", "execution"];
/// Keys of the format that would let a request through if they were ignored.
const NOT_RUN: &[&str] = &["expiresAfter", "effectiveFrom", "effectiveTo"];

/// Gives every fault, and a graph if none of them is an error.
pub(crate) fn read(source: &Source) -> (Option<Graph>, Vec<Diagnostic>) {
    let yaml = match yaml::parse(source) {
        Ok(yaml) => yaml,
        Err(error) => return (None, vec![error]),
    };
    let reader = Reader::new(source, &yaml);
    let graph = definition(&reader.root());
    (graph.filter(|_| !reader.has_errors()), reader.into_diagnostics())
}

fn definition(root: &Field) -> Option<Graph> {
    root.mapping_with_later(KEYS, NOT_RUN)?;
    let code = root.require("code", "the definition's identifier, such as PO_APPROVAL").and_then(|code| code.id());
    let name = root.get("name").and_then(|name| name.text());
    let description = root.get("description").and_then(|description| description.text());
    let unattended = root.get("unattended").and_then(|field| unattended(&field)).unwrap_or(false);
    let document = root.require("document", "a mapping with the document's `type`");
    let document = document.and_then(|document| DocumentSpec::compile(&document));

    let rules = Rules::new(root.get("rules"), document.as_ref());
    let submitters = root.require("submitters", "a rule for who may submit, such as role('requester')");
    let submitters = submitters.and_then(|field| rules.compile(&field, Purpose::Actors));
    if let Some(execution) = root.get("execution") {
        timing::check_execution(&execution, &rules);
    }

    let steps = step::read_all(&root.require("nodes", "a list of approval steps")?, &rules)?;
    let route = route::compile(steps, root.get("start"), unattended)?;
    Some(Graph {
        key: code?.into(),
        name: name.map(Into::into),
        description: description.map(Into::into),
        approval: Some(Approval { document: document?, submitters: submitters?, unattended }),
        ..route
    })
}

fn unattended(field: &Field) -> Option<bool> {
    if field.value.is_object() {
        return field.not_run("caps on unattended approvals");
    }
    field.choice("value", &[("allow", true), ("deny", false)])
}
