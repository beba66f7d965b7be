//! The tables. A root's record is the truth; all other rows about it are written with it, to be searched.
//!
//! `Row::column()` gives a column to filter or sort by.

use paraf_expr::{Candidate, Name, Time};
use paraf_kernel::case::Severity;
use paraf_kernel::catalog::{DefinitionInfo, Deployment, Family};
use paraf_kernel::chain::Digest;
use paraf_kernel::process::{Incident, TaskDetails};
use paraf_kernel::{ClaimKey, Error, Id, RootId, decode};
use rust_decimal::Decimal;

pub use crate::inbox_rows::{InboxAttemptRow, InboxPayloadRow, InboxRow, NudgeRow};
use crate::table::table;

table!(RootRow in "roots", key 1 { root: RootId, version: u64, tenant: Name, state: Vec<u8> });
table!(JournalRow in "journal", key 2 { root: RootId, seq: u64, hash: Digest, body: Vec<u8> });
table!(AuditRow in "audit", key 2 { root: RootId, seq: u64, hash: Digest, body: Name });
table!(PartRow in "parts", key 2 { root: RootId, n: u32, audited: bool, data: Vec<u8> });
table!(UnsealedRow in "unsealed", key 2 { root: RootId, seq: u64 });
table!(CheckpointRow in "checkpoints", key 1 { number: u64, body: Name, signature: Vec<u8> });
table!(SealPageRow in "seal_pages", key 1 { digest: Digest, content: Vec<u8> });
table!(ClaimRow in "claims", key 1 {
    key: ClaimKey, expires_at: Option<Time>, tenant: Name, value: Vec<u8>, about: Option<RootId>,
});
table!(CatalogRow in "catalog", key 2 { root: RootId, key: Name, version: u64, entry: Name });
table!(ResourceRow in "resources", key 2 { deployment: RootId, name: Name, content: Vec<u8> });
table!(
    /// For reading the names of files without their content.
    ResourceNameRow in "resources", key 2 { deployment: RootId, name: Name }
);
table!(ShelfRow in "shelves", key 2 { root: RootId, item: u32, state: Vec<u8> });
table!(ShelvedRow in "shelved", key 3 { root: RootId, n: u32, item: u32 });
table!(VariableHashRow in "variable_hashes", key 3 { hash: i64, root: RootId, scope: u32 });
table!(CandidateRow in "candidates", key 4 { candidate: Name, tenant: Name, root: RootId, n: u32 });
table!(MarkRow in "marks", key 3 { root: RootId, version: u64, kind: Name });
table!(ParticipantRow in "participants", key 2 { participant: Name, root: RootId });

table!(DeploymentRow in "deployments", key 1 {
    id: RootId, deployed_at: Time, tenant: Name, name: Option<Name>, source: Option<Name>, author: Option<Name>,
});

table!(
    /// It outlives its deployment's row for as long as history refers to it.
    DefinitionRow in "definitions", key 1 {
        id: RootId, deployment: RootId, version: u32, tenant: Name, family: Name, key: Name, name: Option<Name>,
        resource: Name, checksum: Digest, deleted: bool,
    }
);

table!(
    /// A process instance, running or ended.
    InstanceRow in "instances", key 2 {
        root: RootId, n: u32, definition: RootId, started_at: Time, ended_at: Option<Time>, tenant: Name, state: Name,
        business_key: Option<Name>, starter: Option<Name>, start_node: Name, end_reason: Option<Name>, parent: Option<u32>,
        restart_of: Option<RootId>,
    }
);

table!(RequestRow in "requests", key 2 {
    root: RootId, n: u32, definition: RootId, revision: u64, submitted_at: Time, tenant: Name, state: Name,
    blocked: Option<Name>, document_type: Name, document_id: Name, requester: Name, unit: Option<Name>,
    correlation_id: Name, priority: i64, unattended: bool, proposed: bool, currency: Option<Name>, amount: Option<Name>,
});

table!(SummaryRow in "summaries", key 2 { root: RootId, n: u32, folded: Name });
table!(CaseRow in "cases", key 2 {
    root: RootId, n: u32, request: Option<u32>, open: bool, severity: i64, priority: i64, opened_at: Time,
    due_at: Option<Time>, escalated: bool, tenant: Name, kind: Name, status: Name, unit: Option<Name>,
    owner: Option<Name>, owning_group: Option<Name>,
});
table!(CaseKeyRow in "case_keys", key 3 { key: Name, root: RootId, n: u32 });
table!(DispatchRow in "dispatches", key 2 {
    root: RootId, n: u32, by_engine: bool, available_at: Time, tenant: Name, definition: Name, holder: Option<Name>,
});
table!(OperationRow in "operations", key 2 {
    root: RootId, n: u32, since: Time, expires_at: i64, mildness: i64, stuck: bool, tenant: Name, hindrance: Name,
    owner: Option<Name>, owning_group: Option<Name>, currency: Option<Name>, amount: Option<Name>,
});

table!(LoneTaskRow in "lone_tasks", key 2 {
    root: RootId, n: u32, ended_at: Option<Time>, tenant: Name, chosen_id: Option<Name>,
});
table!(BatchRow in "batches", key 2 { root: RootId, n: u32, is_current: bool, tenant: Name, creator: Option<Name> });
table!(
    /// `subject` is the root of what was acted on.
    LogRow in "operation_log", key 2 {
        root: RootId, n: u32, at: Time, subject: RootId, definition: Option<RootId>, tenant: Name, actor: Option<Name>,
    }
);

macro_rules! with_ids {
    ($($row:ident),+) => {$(
        impl $row {
            pub fn id(&self) -> Id {
                self.root.with(self.n)
            }
        }
    )+};
}

with_ids!(InstanceRow, RequestRow, CaseRow, DispatchRow, OperationRow, LoneTaskRow, LogRow);

table!(
    /// Points to the event at `place` in an entry of an audit chain.
    ActRow in "acts", key 5 {
        actor: Name, at: Time, root: RootId, seq: u64, place: u32, request: u32, kind: Name, holder: Option<Name>,
    }
);

/// The row of a wait: where it stands, and then what is particular to its kind.
macro_rules! wait_table {
    ($row:ident in $name:literal { $($column:ident: $type:ty),+ $(,)? }) => {
        table!($row in $name, key 2 {
            root: RootId, n: u32, instance: Option<u32>, token: Option<u32>, definition: Option<RootId>,
            created_at: Time, tenant: Name, node: Name, $($column: $type),+
        });

        impl $row {
            pub fn id(&self) -> Id {
                self.root.with(self.n)
            }

            /// None for a start event's wait.
            pub fn instance_id(&self) -> Option<Id> {
                self.instance.map(|n| self.root.with(n))
            }

            pub fn execution_id(&self) -> Option<Id> {
                self.token.map(|n| self.root.with(n))
            }
        }
    };
}

wait_table!(TaskRow in "tasks" {
    governed: bool, escalated: bool, priority: i64, due_at: Option<Time>, follow_up_at: Option<Time>,
    name: Option<Name>, assignee: Option<Name>, description: Option<Name>, form_key: Option<Name>,
    suspended: bool, details: Option<Vec<u8>>,
});

wait_table!(JobRow in "jobs" {
    priority: i64, retries: u32, failures: u32, due_at: Time, available_at: Time, kind: Name, holder: Option<Name>,
    error: Option<Name>, in_turn: bool, suspended: bool,
});
wait_table!(ExternalTaskRow in "external_tasks" {
    priority: i64, retries: Option<u32>, failures: u32, available_at: Time, topic: Name, business_key: Option<Name>,
    holder: Option<Name>, error: Option<Name>, in_turn: bool, suspended: bool,
});
wait_table!(SubscriptionRow in "subscriptions" { kind: Name, name: Name, business_key: Option<Name>, suspended: bool });
wait_table!(IncidentRow in "incidents" {
    cause: u32, message: Option<Name>, signature: i64, is_first: bool, kind: Name, details: Vec<u8>,
});

impl InstanceRow {
    pub const ACTIVE: &str = "active";
    pub const SUSPENDED: &str = "suspended";
    pub const COMPLETED: &str = "completed";
    pub const INTERRUPTED: &str = "interrupted";
    pub const CANCELED: &str = "canceled";
}

impl MarkRow {
    pub const INCIDENT: &str = "incident";
    pub const MIGRATION: &str = "migration";
}

impl RequestRow {
    /// Text that sorts as amounts do, exactly: the number of digits before the point, and then the shortest numeral.
    pub fn amount_key(amount: Decimal) -> Name {
        let numeral = amount.normalize().to_string();
        format!("{:02}:{numeral}", numeral.find('.').unwrap_or(numeral.len())).into()
    }
}

impl OperationRow {
    /// What has no case is the mildest.
    pub fn mildness_of(severity: Option<Severity>) -> i64 {
        severity.map_or(1, |severity| -(severity as i64))
    }
}

impl ActRow {
    pub const DECISION: &str = "decision";
    pub const REFUSAL: &str = "refusal";
    pub const CORRECTION: &str = "correction";
}

impl TaskRow {
    pub fn read_details(&self) -> Result<TaskDetails, Error> {
        self.details.as_deref().map_or(Ok(TaskDetails::default()), decode)
    }
}

impl IncidentRow {
    pub fn incident(&self) -> Result<Incident, Error> {
        decode(&self.details)
    }

    /// Alike for messages that differ only in their ids and numbers.
    pub fn signature_of(message: &str) -> i64 {
        let words = message
            .split(|it: char| !it.is_alphanumeric() && it != '-')
            .filter(|word| !word.contains(|it: char| it.is_ascii_digit()));
        let Digest([a, b, c, d, e, f, g, h, ..]) =
            Digest::of_fields(&words.filter(|word| !word.is_empty()).map(str::as_bytes).collect::<Vec<_>>());
        i64::from_be_bytes([a, b, c, d, e, f, g, h])
    }
}

impl ExternalTaskRow {
    /// The condition of the indexes by topic.
    pub const HAS_RETRIES: &str = "(retries IS NULL OR retries > 0) AND suspended = 0";
}

impl CandidateRow {
    /// A task is found by its owner too, who is offered nothing.
    pub fn key_of_owner(user: &str) -> Name {
        format!("owner:{user}").into()
    }

    /// For a user whom an identity link of a client's own type names.
    pub fn key_of_linked(user: &str) -> Name {
        format!("linked:{user}").into()
    }

    pub fn keys_of(task: &paraf_kernel::process::Task) -> impl Iterator<Item = Name> {
        let linked = task.details.links.iter().filter_map(|link| match &link.party {
            Candidate::User(user) => Some(Self::key_of_linked(user)),
            _ => None,
        });
        let owner = task.details.owner.as_deref().map(Self::key_of_owner);
        task.candidates.iter().map(Self::key_of).chain(owner).chain(linked)
    }

    pub fn key_of(candidate: &Candidate) -> Name {
        match candidate {
            Candidate::User(id) => format!("user:{id}"),
            Candidate::Group(id) => format!("group:{id}"),
            Candidate::Role(id) => format!("role:{id}"),
        }
        .into()
    }
}

impl From<Deployment> for DeploymentRow {
    fn from(Deployment { id, tenant, name, source, author, at }: Deployment) -> Self {
        Self { id, deployed_at: at, tenant, name, source, author }
    }
}

impl From<DeploymentRow> for Deployment {
    fn from(DeploymentRow { id, deployed_at, tenant, name, source, author }: DeploymentRow) -> Self {
        Self { id, tenant, name, source, author, at: deployed_at }
    }
}

impl From<DefinitionInfo> for DefinitionRow {
    fn from(info: DefinitionInfo) -> Self {
        let DefinitionInfo { id, tenant, family, key, version, name, deployment, resource, checksum } = info;
        Self {
            id,
            deployment,
            version,
            tenant,
            family: family.name().into(),
            key,
            name,
            resource,
            checksum,
            deleted: false,
        }
    }
}

impl From<DefinitionRow> for DefinitionInfo {
    fn from(row: DefinitionRow) -> Self {
        let DefinitionRow { id, deployment, version, tenant, family, key, name, resource, checksum, .. } = row;
        let family = [Family::Approval, Family::Decision]
            .into_iter()
            .find(|known| family == known.name())
            .unwrap_or(Family::Process);
        Self { id, tenant, family, key, version, name, deployment, resource, checksum }
    }
}
