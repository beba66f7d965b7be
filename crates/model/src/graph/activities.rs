//! What is particular to each kind of activity.

use paraf_expr::feel::ResultMapper;
use paraf_expr::{Expression, Name};

use super::{Listener, Logic, NodeIx, Parameter};
use crate::approval::Policy;
use crate::timer::TimerKind;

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
    pub listeners: Vec<Listener>,
    pub timeouts: Vec<Timeout>,
    /// Makes the task an approval: it ends only by a decision under this policy.
    pub policy: Option<Policy>,
    /// In a process: it submits a request, and ends when that does.
    pub governed: Option<Box<Governed>>,
}

#[derive(Debug)]
pub struct Governed {
    /// The code of an approval definition.
    pub definition: Name,
    pub document_id: Expression,
    /// The variable whose fields are the document's.
    pub document: Option<Name>,
    /// The variables that are each a field of it.
    pub fields: Vec<Name>,
    pub created_by: Option<Expression>,
    pub outcome_variable: Name,
    pub request_variable: Name,
    /// Whether every outcome takes the task's flows. Otherwise all but an approval are BPMN errors.
    pub always_continues: bool,
}

impl Governed {
    pub fn variables(&self) -> impl Iterator<Item = &Name> {
        self.document.iter().chain(&self.fields)
    }
}

/// A task listener that a timer sets off.
#[derive(Debug)]
pub struct Timeout {
    pub id: Name,
    pub kind: TimerKind,
    pub time: Expression,
    pub logic: Logic,
}

#[derive(Debug)]
pub struct ExternalTask {
    pub topic: Expression,
    pub priority: Option<Expression>,
    /// `camunda:properties`, and for a task that stands in for Java or a script, its fields or script text.
    pub properties: Vec<(Name, Name)>,
    /// Tried in order when a worker completes or fails the task.
    pub errors: Vec<ErrorRule>,
    /// Present where the model has code that Paraf cannot run.
    pub stand_in: Option<StandIn>,
}

#[derive(Debug, Default)]
pub struct StandIn {
    /// Those of the fields that are expressions.
    pub computed_fields: Vec<Parameter>,
    pub result_variable: Option<Name>,
}

/// The parameters of an `http-connector`. They make the request and read the response, and are no variables.
#[derive(Debug)]
pub struct Connector {
    pub inputs: Vec<Parameter>,
    pub outputs: Vec<Parameter>,
}

/// A `camunda:errorEventDefinition`.
#[derive(Debug)]
pub struct ErrorRule {
    pub when: Expression,
    pub code: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubProcessKind {
    Embedded,
    Event,
    Transaction,
}

#[derive(Debug)]
pub struct MultiInstance {
    pub activity: NodeIx,
    pub sequential: bool,
    /// It wins over the collection for the number of instances.
    pub cardinality: Option<Expression>,
    /// Where the file names a variable, this is `${name}`.
    pub collection: Option<Expression>,
    pub element_variable: Option<Name>,
    pub completion: Option<Logic>,
}

#[derive(Debug)]
pub struct Call {
    pub process: Target,
    pub inputs: Vec<Mapping>,
    pub outputs: Vec<Mapping>,
}

#[derive(Debug)]
pub struct DecisionTask {
    pub decision: Target,
    pub result_variable: Option<Name>,
    pub mapper: ResultMapper,
}

/// A version of a process or decision that a task names.
#[derive(Debug)]
pub struct Target {
    pub key: Expression,
    pub binding: Binding,
    pub tenant: Option<Expression>,
}

#[derive(Debug)]
pub enum Binding {
    Latest,
    Deployment,
    Version(Expression),
    VersionTag(Expression),
}

/// A `camunda:in` or `camunda:out`. Going in, `local` reads only local variables; coming out, it sets local ones.
#[derive(Debug)]
pub enum Mapping {
    All { local: bool },
    Variable { source: Name, target: Name, local: bool },
    Computed { source: Expression, target: Name, local: bool },
    BusinessKey(Expression),
}

impl Governed {
    /// For the outcome and for the request's id.
    pub const USUAL_VARIABLES: [&str; 2] = ["approvalOutcome", "approvalRequest"];
}
