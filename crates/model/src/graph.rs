//! The graph that the kernel runs. BPMN processes and approval definitions both compile to it.
//!
//! A graph is never stored: it is compiled again from its file, so stored state names nodes by id.

mod activities;
mod decision;
mod events;
mod form;
mod logic;

use std::collections::{BTreeSet, HashMap};
use std::ops::Index;

use paraf_expr::{Expression, Name, Rule};
use serde::{Deserialize, Serialize};

pub use activities::*;
pub use decision::Decision;
pub use events::*;
pub use form::*;
pub use logic::*;

use crate::approval::{Approval, Policy};

#[derive(Debug, Default)]
pub struct Graph {
    /// The process id, or the `code` of an approval definition.
    pub key: Name,
    pub name: Option<Name>,
    pub description: Option<String>,
    /// The file's `targetNamespace`.
    pub category: Option<String>,
    pub version_tag: Option<Name>,
    pub history_days: Option<u32>,
    pub startable_in_tasklist: bool,
    pub unique_keys: Option<UniqueKeys>,
    pub job_priority: Option<Expression>,
    pub task_priority: Option<Expression>,
    /// Those of all levels.
    pub nodes: Vec<Node>,
    pub flows: Vec<Flow>,
    pub by_id: HashMap<Name, NodeIx>,
    /// Where a plain start begins. A process with several message starts and no other has none.
    pub initial: Option<NodeIx>,
    /// The start events of the process's own event subprocesses.
    pub event_starts: Vec<NodeIx>,
    pub listeners: Vec<Listener>,
    /// Whether any node has a [`Trigger::Conditional`], so that other graphs need not watch their variables.
    pub has_conditions: bool,
    /// The variables that make up the documents of its governed tasks.
    pub document_variables: BTreeSet<Name>,
    /// Whether it has a governed task or calls a process, so that it matters who writes its variables.
    pub may_reach_approvals: bool,
    /// Present where the graph came from an approval definition.
    pub approval: Option<Approval>,
    /// Present where it stands for a DMN decision, and then it has no nodes.
    pub decision: Option<Decision>,
}

/// Among which of its instances a process requires business keys to differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UniqueKeys {
    Running,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeIx(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FlowIx(pub usize);

#[derive(Debug, Default)]
pub struct Node {
    pub id: Name,
    pub name: Option<Name>,
    /// Camunda's name for this kind of node in history, such as `userTask` or `boundaryTimer`.
    pub activity_type: &'static str,
    pub kind: NodeKind,
    /// The subprocess, multi-instance body or parallel step that it lies in. A boundary event lies beside its activity,
    /// and the compensation handler of an activity that repeats lies in that activity's body.
    pub parent: Option<NodeIx>,
    pub incoming: Vec<FlowIx>,
    /// In the order in which they are tried.
    pub outgoing: Vec<FlowIx>,
    pub default_flow: Option<FlowIx>,
    /// In the order of the file. Compensation boundary events are not among them: see `compensation`.
    pub boundaries: Vec<NodeIx>,
    /// The start events of the event subprocesses directly inside it, other than that for compensation.
    pub event_starts: Vec<NodeIx>,
    /// The activity that undoes it, or the event subprocess inside it that starts on compensation.
    pub compensation: Option<NodeIx>,
    pub inputs: Vec<Parameter>,
    /// Those of a connector that a worker stands in for. They come after `inputs`, and see them.
    pub connector_inputs: Vec<Parameter>,
    pub outputs: Vec<Parameter>,
    pub listeners: Vec<Listener>,
    /// Only a start event or a user task has one.
    pub form: Option<Box<Form>>,
    pub async_before: bool,
    pub async_after: bool,
    /// `camunda:exclusive="false"`: its delegate or request may run beside others of the instance.
    pub may_overlap: bool,
    pub job_priority: Option<Expression>,
    pub retry_cycle: Option<Expression>,
    /// On an approval route: where this is false, a request passes the node over.
    pub guard: Option<Rule>,
}

#[derive(Debug, Default)]
pub enum NodeKind {
    /// A plain or manual task, a link catch event, or a throw or end event with nothing to do.
    #[default]
    PassThrough,
    Start {
        trigger: Option<Trigger>,
        /// The variable that receives the starting user's id.
        initiator: Option<Name>,
        /// Whether it ends all else in the scope around its event subprocess.
        interrupting: bool,
    },
    UserTask(Box<UserTask>),
    ExternalTask(Box<ExternalTask>),
    HttpConnector(Box<Connector>),
    /// A task with `camunda:expression`, or a script task.
    Compute {
        logic: Logic,
        result_variable: Option<Name>,
    },
    /// An intermediate catch event or a receive task. Without a trigger it waits to be signalled.
    Catch(Option<Trigger>),
    Boundary {
        trigger: Trigger,
        interrupting: bool,
    },
    Throw(Throw),
    SubProcess {
        start: NodeIx,
        kind: SubProcessKind,
    },
    /// The body around an activity that repeats. Its id is the activity's with `#multiInstanceBody`, and it has the
    /// activity's flows and boundary events.
    MultiInstance(Box<MultiInstance>),
    Call(Box<Call>),
    Decision(Box<DecisionTask>),
    ExclusiveGateway,
    ParallelGateway,
    InclusiveGateway,
    /// Each of its flows leads to a [`NodeKind::Catch`] with a trigger.
    EventGateway,
    /// An end of an approval route.
    Conclusion(Verdict),
}

#[derive(Debug)]
pub struct Flow {
    pub id: Name,
    pub source: NodeIx,
    pub target: NodeIx,
    pub condition: Option<Logic>,
    /// Run when a token takes it.
    pub listeners: Vec<Logic>,
    /// On an approval route, the event that takes it: see [`crate::approval::event`].
    pub on: Option<Name>,
}

/// What an approver says of a request, and how a route ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Approve,
    Reject,
    RequestChange,
    Abstain,
}

impl Graph {
    pub fn node(&self, id: &str) -> Option<&Node> {
        self.by_id.get(id).map(|&index| &self[index])
    }

    pub fn flow_from(&self, source: &Node, id: &str) -> Option<&Flow> {
        source.outgoing.iter().map(|&flow| &self[flow]).find(|flow| flow.id == id)
    }

    /// Where an event leads from a node of an approval route.
    pub fn after<'g>(&'g self, step: &'g Node, event: &str) -> impl Iterator<Item = &'g Node> {
        let flows = step.outgoing.iter().map(|&flow| &self[flow]);
        flows.filter(move |flow| flow.on.as_deref() == Some(event)).map(|flow| &self[flow.target])
    }
}

impl Node {
    pub fn policy(&self) -> Option<&Policy> {
        match &self.kind {
            NodeKind::UserTask(task) => task.policy.as_ref(),
            _ => None,
        }
    }

    pub fn governed(&self) -> Option<&Governed> {
        if let NodeKind::UserTask(task) = &self.kind { task.governed.as_deref() } else { None }
    }

    pub fn is_end_event(&self) -> bool {
        self.activity_type == "endEvent" || self.activity_type.ends_with("EndEvent")
    }

    pub fn trigger(&self) -> Option<&Trigger> {
        match &self.kind {
            NodeKind::Start { trigger, .. } | NodeKind::Catch(trigger) => trigger.as_ref(),
            NodeKind::Boundary { trigger, .. } => Some(trigger),
            _ => None,
        }
    }
}

impl Index<NodeIx> for Graph {
    type Output = Node;

    fn index(&self, index: NodeIx) -> &Node {
        &self.nodes[index.0]
    }
}

impl Index<FlowIx> for Graph {
    type Output = Flow;

    fn index(&self, index: FlowIx) -> &Flow {
        &self.flows[index.0]
    }
}
