//! The migration report, as facts. `--json` prints it as it is.

use std::collections::{BTreeMap, HashSet};

use paraf_engine::expr::Expression;
use paraf_engine::model::{
    Connector, Diagnostic, DiagnosticKind, Foreign, Format, Graph, Logic, NodeKind, Obstacle, Severity,
};
use paraf_engine::{AllowedHost, Name};
use serde::Serialize;

use super::inventory::{Checked, Inventory, Skipped};
use super::replies::{self, Call};

/// Places, by the topic, host or key that they name.
pub type Grouped<T> = BTreeMap<Name, Vec<T>>;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report<'a> {
    pub checked: u64,
    pub errors: u64,
    pub warnings: u64,
    pub files: Vec<File<'a>>,
    pub must_change: Vec<Finding<'a>>,
    pub new_topics: Grouped<StandIn<'a>>,
    pub existing_topics: Grouped<Place<'a>>,
    /// As `--connector-hosts` takes them.
    pub hosts: Grouped<Place<'a>>,
    /// Connectors whose host is known only at run time.
    pub computed_hosts: Vec<Place<'a>>,
    pub earlier_replies: Vec<EarlierReply<'a>>,
    pub missing_processes: Grouped<Place<'a>>,
    pub missing_decisions: Grouped<Place<'a>>,
    /// Calls whose target is known only at run time, by their expression.
    pub computed_calls: Grouped<Place<'a>>,
    pub remarks: Vec<Finding<'a>>,
    pub failures: &'a [String],
    pub skipped: &'a [Skipped],
}

#[derive(Serialize)]
pub struct File<'a> {
    pub file: &'a str,
    pub status: Status,
}

/// In rising order of work.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    NotExecutable,
    Runs,
    NeedsSetup,
    MustChange,
}

#[derive(Clone, Copy, Serialize)]
pub struct Place<'a> {
    pub file: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    pub element: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Finding<'a> {
    #[serde(flatten)]
    pub place: Place<'a>,
    pub severity: Severity,
    pub obstacle: Option<Obstacle>,
    pub message: &'a str,
}

#[derive(Serialize)]
pub struct StandIn<'a> {
    #[serde(flatten)]
    pub place: Place<'a>,
    pub replaces: &'a Foreign,
}

#[derive(Serialize)]
pub struct EarlierReply<'a> {
    #[serde(flatten)]
    pub place: Place<'a>,
    pub calls: Vec<Call>,
}

/// The keys that the checked files define.
type Defined<'a> = HashSet<(Format, &'a str)>;

impl<'a> Report<'a> {
    pub fn of(inventory: &'a Inventory) -> Self {
        let Inventory { files, failures, skipped } = inventory;
        let keys = |file: &'a Checked| graphs(file).map(|graph| (file.format, graph.key.as_str()));
        let defined = files.iter().flat_map(keys).collect();
        let (checked, errors) = (files.len() as u64, failures.len() as u64);
        let mut report = Self { checked, errors, failures, skipped, ..Self::default() };
        for file in files {
            let least = if file.compiled.graphs.is_empty() { Status::NotExecutable } else { Status::Runs };
            report.files.push(File { file: &file.name, status: least });
            let mut new_waits = HashSet::new();
            for diagnostic in &file.compiled.diagnostics {
                report.add_diagnostic(diagnostic, &mut new_waits);
            }
            graphs(file).for_each(|graph| report.add_graph(&file.name, graph, &new_waits, &defined));
        }
        report
    }

    fn add_diagnostic(&mut self, diagnostic: &'a Diagnostic, new_waits: &mut HashSet<&'a str>) {
        let Diagnostic { severity, kind, file, line, element, message, .. } = diagnostic;
        let place = Place { file, line: Some(*line), element: element.as_deref() };
        let finding = |obstacle| Finding { place, severity: *severity, obstacle, message };
        let is_error = *severity == Severity::Error;
        *(if is_error { &mut self.errors } else { &mut self.warnings }) += 1;
        match kind {
            DiagnosticKind::General if is_error => self.require_change(finding(None)),
            DiagnosticKind::General => self.remarks.push(finding(None)),
            DiagnosticKind::Unrunnable(obstacle) => self.require_change(finding(Some(*obstacle))),
            DiagnosticKind::HttpConnector => {
                new_waits.extend(place.element);
                self.raise(Status::NeedsSetup);
            }
            DiagnosticKind::StandIn { topic, replaces } => {
                self.new_topics.entry(topic.as_ref().into()).or_default().push(StandIn { place, replaces });
                new_waits.extend(place.element);
                self.raise(Status::NeedsSetup);
            }
        }
    }

    fn add_graph(&mut self, file: &'a str, graph: &'a Graph, new_waits: &HashSet<&str>, defined: &Defined) {
        let place = |element: &'a Name| Place { file, line: None, element: Some(element) };
        for node in &graph.nodes {
            match &node.kind {
                NodeKind::ExternalTask(task) if !new_waits.contains(node.id.as_str()) => {
                    self.existing_topics.entry(task.topic.source().into()).or_default().push(place(&node.id));
                }
                NodeKind::HttpConnector(connector) => match host_of(connector) {
                    Some(host) => self.hosts.entry(host.into()).or_default().push(place(&node.id)),
                    None => self.computed_hosts.push(place(&node.id)),
                },
                NodeKind::Call(call) => self.add_call(Format::Bpmn, &call.process.key, place(&node.id), defined),
                NodeKind::Decision(task) => self.add_call(Format::Dmn, &task.decision.key, place(&node.id), defined),
                _ => {}
            }
        }
        let replies = replies::callers(graph, new_waits).into_iter();
        self.earlier_replies.extend(replies.map(|(task, calls)| EarlierReply { place: place(&task.id), calls }));
    }

    fn add_call(&mut self, format: Format, key: &Expression, place: Place<'a>, defined: &Defined) {
        match key.literal() {
            Some(key) if defined.contains(&(format, key)) => {}
            Some(key) => {
                let missing =
                    if format == Format::Dmn { &mut self.missing_decisions } else { &mut self.missing_processes };
                missing.entry(key.into()).or_default().push(place);
                self.raise(Status::NeedsSetup);
            }
            None => self.computed_calls.entry(key.source().into()).or_default().push(place),
        }
    }

    fn require_change(&mut self, finding: Finding<'a>) {
        self.must_change.push(finding);
        self.raise(Status::MustChange);
    }

    /// The status of the file that is being added.
    fn raise(&mut self, status: Status) {
        if let Some(file) = self.files.last_mut() {
            file.status = file.status.max(status);
        }
    }
}

/// Also those of a file with errors, so that mending it brings no surprises.
fn graphs(file: &Checked) -> impl Iterator<Item = &Graph> {
    file.compiled.graphs.iter().chain(&file.compiled.incomplete)
}

/// None unless the `url` spells out its host, up to the character that ends it.
fn host_of(connector: &Connector) -> Option<String> {
    let Logic::Expression(url) = &connector.inputs.iter().rfind(|input| input.name == "url")?.value else {
        return None;
    };
    let fixed = url.leading_text();
    let host_is_whole = url.literal().is_some() || fixed.split_once("://")?.1.contains(['/', '?', '#']);
    AllowedHost::entry_for(fixed).filter(|_| host_is_whole)
}
