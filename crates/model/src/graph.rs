//! The graph that the kernel runs. BPMN processes and approval definitions both compile to it.
//!
//! A graph is never stored: it is compiled again from its file, so stored state names nodes by id.

use std::collections::HashMap;
use std::ops::Index;

use paraf_expr::{Expression, Name};
use serde::{Deserialize, Serialize};

use crate::approval::{Approval, Policy};
use crate::timer::TimerKind;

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
    pub job_priority: Option<Expression>,
    pub task_priority: Option<Expression>,
    pub nodes: Vec<Node>,
    pub flows: Vec<Flow>,
    pub by_id: HashMap<Name, NodeIx>,
    /// Where a plain start begins. A process with several message starts and no other has none.
    pub initial: Option<NodeIx>,
    /// Present where the graph came from an approval definition.
    pub approval: Option<Approval>,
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
    pub incoming: Vec<FlowIx>,
    /// In the order in which they are tried.
    pub outgoing: Vec<FlowIx>,
    pub default_flow: Option<FlowIx>,
    pub boundaries: Vec<NodeIx>,
    pub async_before: bool,
    pub async_after: bool,
    pub job_priority: Option<Expression>,
    pub retry_cycle: Option<Expression>,
}

#[derive(Debug, Default)]
pub enum NodeKind {
    /// A plain or manual task, or a throw or end event with nothing to do.
    #[default]
    PassThrough,
    Start {
        trigger: Option<Trigger>,
        /// The variable that receives the starting user's id.
        initiator: Option<Name>,
    },
    UserTask(Box<UserTask>),
    ExternalTask(Box<ExternalTask>),
    ExpressionTask {
        expression: Expression,
        result_variable: Option<Name>,
    },
    /// An intermediate catch event or a receive task. Without a trigger it waits to be signalled.
    Catch(Option<Trigger>),
    Boundary {
        trigger: Trigger,
        interrupting: bool,
    },
    ExclusiveGateway,
    ParallelGateway,
    /// An end of an approval route.
    Conclusion(Verdict),
}

#[derive(Debug)]
pub enum Trigger {
    /// The message's name.
    Message(Expression),
    Timer(TimerKind, Expression),
}

#[derive(Debug, Default)]
pub struct UserTask {
    pub name: Option<Expression>,
    pub description: Option<Expression>,
    pub assignee: Option<Expression>,
    /// Each gives one id, a comma-separated text or a list.
    pub candidate_users: Vec<Expression>,
    pub candidate_groups: Vec<Expression>,
    pub due_date: Option<Expression>,
    pub follow_up_date: Option<Expression>,
    pub priority: Option<Expression>,
    pub form_key: Option<Expression>,
    /// Makes the task an approval: it ends only by a decision under this policy.
    pub policy: Option<Policy>,
}

#[derive(Debug)]
pub struct ExternalTask {
    pub topic: Expression,
    pub priority: Option<Expression>,
    pub properties: Vec<(Name, Name)>,
}

#[derive(Debug)]
pub struct Flow {
    pub id: Name,
    pub source: NodeIx,
    pub target: NodeIx,
    pub condition: Option<Expression>,
    /// Set on the flows that leave an approval step, which has exactly one for each verdict.
    pub on: Option<Verdict>,
}

/// What an approver says of a request, and how a route ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Approve,
    Reject,
    RequestChange,
}

impl Graph {
    pub fn node(&self, id: &str) -> Option<&Node> {
        self.by_id.get(id).map(|&index| &self[index])
    }

    /// The flow that a verdict takes out of an approval step.
    pub fn flow_on(&self, step: &Node, verdict: Verdict) -> Option<&Flow> {
        step.outgoing.iter().map(|&flow| &self[flow]).find(|flow| flow.on == Some(verdict))
    }
}

impl Node {
    pub fn policy(&self) -> Option<&Policy> {
        match &self.kind {
            NodeKind::UserTask(task) => task.policy.as_ref(),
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
