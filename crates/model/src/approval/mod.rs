//! Compiles an approval definition, in YAML or JSON, to a graph. docs/definitions.md describes the format.

mod business_system;
mod document;
mod execution;
mod fields;
mod fingerprint;
#[cfg(test)]
mod format_tests;
mod layout;
mod quorum;
mod reader;
mod references;
mod remit;
mod route;
mod rules;
mod schema;
mod sensitive;
mod separation;
mod step;
mod tables;
mod timing;
mod unattended;

use std::collections::BTreeSet;

use paraf_expr::{Climb, Name, Rule};
use sha2::{Digest, Sha256};

pub use business_system::{BusinessSystem, is_target_name};
pub use document::{Content, DocumentSpec, Priority};
pub use execution::Execution;
pub use quorum::{Quorum, Rejection, Threshold};
use reader::{Field, Reader};
pub use remit::{Bound, Remit};
use rules::{Purpose, Rules};
pub use sensitive::{MASK, Sensitive};
pub use separation::{Excluded, Separation};
pub use tables::TableFile;
pub use timing::{Deadlines, Sla, WallTime, WorkingTime};
pub use unattended::{Cap, Period};

use crate::{Beside, Diagnostic, Graph, Source, yaml};

/// A JSON Schema of the format, for editors.
pub const FORMAT_SCHEMA: &str = include_str!("format.schema.json");

/// The events that lead from node to node. A service step may name others; none of those begins with `$`.
pub mod event {
    pub const APPROVE: &str = "APPROVE";
    pub const REJECT: &str = "REJECT";
    pub const REQUEST_CHANGE: &str = "REQUEST_CHANGE";
    pub const TIMEOUT: &str = "TIMEOUT";
    /// An operator has given a service step up.
    pub const FAIL: &str = "$fail";
    /// The node's guard is false, or it is the start.
    pub const PASS: &str = "$pass";
    /// From a parallel step to the first step of each branch.
    pub const BRANCH: &str = "$branch";
}

/// What a definition says about its requests as a whole.
#[derive(Debug)]
pub struct Approval {
    pub document: DocumentSpec,
    pub remit: Remit<Bound>,
    /// The DMN files that its rules name.
    pub tables: Vec<TableFile>,
    pub submitters: Rule,
    /// Bounds the requests that are approved with no human decision.
    pub cap: Option<Cap>,
    /// How long a request may stay pending.
    pub expires_after: Option<WallTime>,
    pub execution: Execution,
    pub business_system: BusinessSystem,
    pub delegation: Delegating,
    pub substitution: bool,
    /// These hold at every step.
    pub separation: Vec<Separation>,
    /// All the ways in which its rules go up to managers.
    pub climbs: BTreeSet<Climb>,
    /// Alike for two versions whose steps and rules are written alike.
    pub route_digest: [u8; 32],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delegating {
    Allowed,
    /// Only by a delegation that a third person has approved.
    Approved,
    Forbidden,
}

/// Who settles a step, and by when.
#[derive(Debug)]
pub struct Policy {
    /// Those who may decide or, for a service step, answer.
    pub candidates: Rule,
    /// Candidates for when none of the others is eligible.
    pub fallback: Option<Rule>,
    /// Without one, the first decision settles a seat.
    pub quorum: Option<Quorum>,
    /// Gives a list. The step has a seat for each distinct value in it.
    pub for_each: Option<Rule>,
    pub deadlines: Deadlines,
    pub separation: Vec<Separation>,
    /// Somebody who holds this many approval tasks takes on no other here.
    pub workload_limit: Option<u32>,
    /// Whether the task goes at once to the eligible person who holds the fewest.
    pub direct: bool,
    pub service: Option<Service>,
}

/// A step that a program settles, by calling back with an event.
#[derive(Debug)]
pub struct Service {
    pub topic: Name,
    pub timeout: Option<WallTime>,
}

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "code", "name", "description", "submitters", "unattended", "expiresAfter", "delegation", "substitution",
    "separation", "document", "rules", "start", "nodes", "execution", "units", "effectiveFrom", "effectiveTo", "$schema",
    "businessSystem",
];
/// The keys that say who must approve.
const ROUTE_KEYS: [&str; 7] = ["delegation", "substitution", "separation", "rules", "start", "nodes", "unattended"];

/// Gives every fault, and a graph if none of them is an error.
pub(crate) fn read(source: &Source, beside: Beside) -> (Option<Graph>, Vec<Diagnostic>) {
    let yaml = match yaml::parse(source) {
        Ok(yaml) => yaml,
        Err(error) => return (None, vec![error]),
    };
    let reader = Reader::new(source, &yaml, beside);
    let graph = definition(&reader.root());
    (graph.filter(|_| !reader.has_errors()), reader.into_diagnostics())
}

fn definition(root: &Field) -> Option<Graph> {
    root.mapping(KEYS)?;
    let code = root.require("code", "the definition's identifier, such as PO_APPROVAL").and_then(|code| code.id());
    let name = root.get("name").and_then(|name| name.text());
    let description = root.get("description").and_then(|description| description.text());

    let document = root.require("document", "a mapping with the document's `type`");
    let document = document.and_then(|document| DocumentSpec::compile(&document));

    let remit = Remit::read(root, document.as_ref());
    let rules = Rules::new(root.get("rules"), document.as_ref());
    let submitters = root.require("submitters", "a rule for who may submit, such as role('requester')");
    let submitters = submitters.and_then(|field| rules.compile(&field, Purpose::Actors));
    let unattended = root.get("unattended").and_then(|field| unattended::read(&field, &rules));

    let expires_after = root.get("expiresAfter").and_then(|field| WallTime::read(&field));
    let business_system = root.get("businessSystem").and_then(|field| BusinessSystem::read(&field)).unwrap_or_default();
    let execution = root.get("execution").and_then(|field| Execution::read(&field, &rules, &business_system));
    let separation = separation::read_all(root, &rules);
    let ways = [("allow", Delegating::Allowed), ("approved", Delegating::Approved), ("forbid", Delegating::Forbidden)];
    let delegation = root.get("delegation").and_then(|field| field.choice("value", &ways));
    let delegation = delegation.unwrap_or(Delegating::Allowed);
    let substitution = root.get("substitution");
    let substitution = substitution.and_then(|field| field.choice("value", &[("allow", true), ("forbid", false)]));

    let steps = step::read_all(&root.require("nodes", "a list of approval steps")?, &rules)?;
    let route = route::compile(steps, root.get("start"), unattended.as_ref())?;
    sensitive::check_steps(root, &route);
    let written = serde_json::Value::from(ROUTE_KEYS.map(|key| root.value[key].clone()).to_vec());
    let (tables, climbs) = (rules.tables, rules.climbs.into_inner());
    let written =
        tables.iter().fold(Sha256::new_with_prefix(written.to_string()), |all, table| all.chain_update(table.digest));
    let approval = Approval {
        remit,
        tables,
        document: document?,
        submitters: submitters?,
        cap: unattended.and_then(|allowed| allowed.cap),
        expires_after,
        execution: execution.unwrap_or_default(),
        business_system,
        delegation,
        // People name their own substitutes, which would otherwise be a way around the rule for delegation.
        substitution: substitution.unwrap_or(delegation == Delegating::Allowed),
        separation,
        climbs,
        route_digest: written.finalize().into(),
    };
    Some(Graph {
        key: code?.into(),
        name: name.map(Into::into),
        description: description.map(Into::into),
        approval: Some(approval),
        ..route
    })
}
