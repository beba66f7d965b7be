//! One document's chain as people read it: a line for each event.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::Value;

use super::bundle::{Chain, events, sealed_in};

pub(super) const EXCEPTIONS: [&str; 6] =
    ["delegated", "substituted", "reassigned", "corrected", "unattended", "acted-for"];

/// In bytes.
const LONGEST_SHOWN: usize = 100_000;

pub(super) struct Story<'b> {
    pub chain: &'b Chain,
    pub lines: Vec<Line>,
    /// The line of each request's submission.
    submitted: HashMap<String, usize>,
}

pub(super) struct Line {
    pub seq: usize,
    pub at: String,
    /// Empty where the engine acted by itself.
    pub actor: String,
    /// The service account that acted in the actor's name.
    pub via: String,
    pub event: Value,
}

impl<'b> Story<'b> {
    pub fn of(chain: &'b Chain) -> Self {
        let mut lines = Vec::new();
        for (seq, entry) in (1..).zip(chain.read()) {
            let [at, actor, via] = ["at", "actor", "via"].map(|field| text(&entry[field]));
            let line = |event: &Value| Line {
                seq,
                at: at.clone(),
                actor: actor.clone(),
                via: via.clone(),
                event: event.clone(),
            };
            lines.extend(events(&entry).map(line));
        }
        let submissions = lines.iter().enumerate().filter(|(_, line)| line.kind() == "request.submitted");
        let submitted = submissions.map(|(index, line)| (text(&line.event["request"]), index)).collect();
        Self { chain, lines, submitted }
    }

    /// Such as `purchase-order PO-1001`.
    pub fn title(&self) -> String {
        if let Some(first) = self.lines.first().filter(|first| first.kind() == "case.opened") {
            return format!("case {} {}", text(&first.event["opening"]["kind"]), text(&first.event["case"]));
        }
        let submission = self.lines.first().map_or(&Value::Null, |first| self.submission_of(first));
        format!("{} {}", text(&submission["documentType"]), text(&submission["documentId"]))
    }

    pub fn submission_of(&self, line: &Line) -> &Value {
        let index = self.submitted.get(&text(&line.event["request"]));
        index.map_or(&Value::Null, |&index| &self.lines[index].event["submission"])
    }

    pub fn revision_of(&self, line: &Line) -> String {
        text(&self.submission_of(line)["revision"])
    }

    /// The documents, comments and attachments that came with an event.
    pub fn contents(&self, line: &Line) -> impl Iterator<Item = Cow<'b, str>> {
        sealed_in(&line.event).map(|sealed| match self.chain.content(&sealed).map(str::from_utf8) {
            None => "(erased)".into(),
            Some(Ok(text)) if text.len() <= LONGEST_SHOWN => text.into(),
            Some(_) => format!("(binary or long: part {} in evidence.json)", sealed.part).into(),
        })
    }
}

impl Line {
    pub fn kind(&self) -> &str {
        self.event["type"].as_str().unwrap_or_default()
    }

    /// For a submission, the id of the definition that governs it.
    pub fn definition(&self) -> Option<&str> {
        self.event["submission"]["definition"].as_str()
    }

    /// The ways in which it departs from the proper person deciding in their own name.
    pub fn exceptions(&self) -> Vec<&'static str> {
        let (event, is_decision) = (&self.event, self.kind() == "decision.recorded");
        let grounds = &event["evidence"]["authority"]["standIn"];
        let applies = [
            is_decision && grounds.get("delegation").is_some(),
            is_decision && grounds == "substitution",
            self.kind() == "task.reassigned",
            self.kind() == "correction.applied" || event["manual"] == true,
            self.kind() == "request.approved" && event["unattended"] == true,
            !self.via.is_empty()
                && ["request.submitted", "request.cancelled", "decision.recorded"].contains(&self.kind()),
        ];
        EXCEPTIONS.into_iter().zip(applies).filter_map(|(name, applies)| applies.then_some(name)).collect()
    }

    /// What is particular to the event, without the ids and digests that only programs need.
    pub fn details(&self) -> Vec<(&str, String)> {
        const FOR_PROGRAMS: [&str; 10] = [
            "type",
            "request",
            "correlationId",
            "task",
            "definition",
            "definitionChecksum",
            "directoryVersion",
            "fingerprint",
            "submission",
            "evidence",
        ];
        let objects = [&self.event, &self.event["submission"], &self.event["evidence"]];
        let fields = objects.into_iter().filter_map(Value::as_object).flatten();
        let shown = fields.filter(|(name, _)| !FOR_PROGRAMS.contains(&name.as_str()));
        shown.map(|(name, value)| (name.as_str(), text(value))).filter(|(_, value)| !value.is_empty()).collect()
    }
}

/// Without JSON's punctuation.
pub(super) fn text(value: &Value) -> String {
    let list = |items: Vec<String>| items.into_iter().filter(|item| !item.is_empty()).collect::<Vec<_>>().join(", ");
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => list(items.iter().map(text).collect()),
        // What it points to is shown by itself.
        Value::Object(sealed) if sealed.contains_key("part") => String::new(),
        Value::Object(members) => {
            let members =
                members.iter().map(|(name, value)| (name, text(value))).filter(|(_, value)| !value.is_empty());
            list(members.map(|(name, value)| format!("{name} {value}")).collect())
        }
        other => other.to_string(),
    }
}
