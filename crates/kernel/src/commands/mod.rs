//! Every command. Each authorizes itself, so no interface can reach anything around a check.

mod adjust;
mod attachments;
mod batches;
mod begin;
mod bulk;
mod controls;
mod history;
mod incidents;
mod rewiring;
mod sessions;
mod set_variables;

mod brief;
mod broadcast;
mod calls;
mod case_actions;
mod case_tasks;
mod corrections;
mod credentials;
mod decide;
mod delegations;
mod deploy;
mod directory;
mod erase;
mod evaluate;
mod executor;
mod external_tasks;
mod forms;
mod hand_over;
mod holds;
mod identity;
mod import;
mod inbox;
mod instances;
mod intervene;
mod jobs;
mod joint_corrections;
mod logins;
mod lone_tasks;
mod message;
mod offerings;
mod on_behalf;
mod open_case;
mod patches;
mod preview;
mod proposals;
mod pursue;
mod read_audience;
mod read_cases;
mod read_changes;
mod read_definitions;
mod read_executions;
mod read_files;
mod read_options;
mod read_outline;
mod read_processes;
mod read_remedies;
mod read_requests;
mod receivers;
mod reconcile;
mod remarks;
mod report;
mod requests;
mod resource;
mod retire;
mod revision;
mod standing;
mod submit;
mod sweep;
mod task_changes;
mod tasks;
mod versions;

pub use adjust::{AdjustWork, Adjustment};
pub(crate) use attachments::fingerprint;
pub use attachments::{Attachment, Label};
pub use batches::{
    AdvanceBatch, BatchChange, BatchStep, BatchView, ChangeBatch, CreateBatch, NextOfBatch, ReadBatchFailures,
    ReadBatches,
};
pub use bulk::{ApplyToAll, Bulk};
pub use controls::{Control, ControlDefinition, ReadControls, SuspendInstance};
pub use history::*;
pub use incidents::{AnnotateIncident, RaiseIncident, ResolveIncident};
pub use rewiring::*;
pub use sessions::*;
pub use set_variables::*;

pub use begin::{Begin, ExtendLease, Permit};
pub use brief::{Brief, BriefView};
pub use broadcast::*;
pub use calls::{Assignment, Fields, PrepareDelegate, PrepareRequest, TakeResponse};
pub use case_actions::{ActOnCase, CaseAct};
pub use case_tasks::CancelCaseTask;
pub use corrections::{AttachEvidence, Reassign, RepairService};
pub use credentials::*;
pub use decide::{CallBack, Decide, TakeBack};
pub use delegations::{ApproveDelegation, Delegate, RevokeDelegation};
pub use deploy::*;
pub use directory::*;
pub use erase::Erase;
pub use evaluate::*;
pub use executor::PauseExecutor;
pub use external_tasks::{CompleteExternalTask, FailExternalTask, Retries, ThrowFromExternalTask};
pub use forms::*;
pub use hand_over::HandOver;
pub use holds::{DataOf, LiftHold, PlaceHold, ReadHolds};
pub use identity::ChangeIdentity;
pub use import::{ImportDirectory, ImportMode};
pub use inbox::*;
pub use instances::{CancelInstance, DefinitionRef, EraseInstance, InstanceView, Signal, StartProcess};
pub use intervene::{Answer, Intervene, Intervention};
pub use jobs::{FailJob, MayOperate, RunJob};
pub use joint_corrections::{Correction, ProposeCorrection, SettleCorrection};
pub use logins::*;
pub use lone_tasks::{CreateTask, DeleteTask};
pub use message::*;
pub use offerings::{ListOfferings, Offering};
pub use open_case::{FromCase, OpenCase, OpenedCase};
pub use patches::{Bound, CalendarPatch, SettingsPatch, UnitPatch, UserPatch};
pub use preview::{Preview, PreviewRoute, Previewed};
pub use proposals::{ConfirmProposal, RejectProposal};
pub use pursue::{Order, Pursue};
pub use read_audience::{Addressee, ReadAudience};
pub use read_cases::{CaseRights, ReadCaseFile, ReadCaseRights, ReadCases};
pub use read_changes::{Changes, FieldChange, ReadChanges};
pub use read_definitions::{LocateProcess, ReadCalledProcesses};
pub use read_executions::{AttemptView, Operation, ReadAttempts, ReadOffers, ReadOperations, Said};
pub use read_files::{FileView, ListFiles, ReadFile, ReadResult};
pub use read_options::{ReadOptions, TaskAction, TaskOptions};
pub use read_outline::{ReadOutline, ReadSummaries, RequestOutline, StepOutline};
pub use read_processes::*;
pub use read_remedies::{ReadRemedies, Remedies};
pub use read_requests::{FindRequest, ReadInbox, ReadRequest, ReadRequests, RequestDetail, TaskView};
pub use receivers::{LogRepair, Repair};
pub use reconcile::{Reconcile, RetryExecution};
pub use remarks::*;
pub use report::Report;
pub use requests::{CancelRequest, Reassess};
pub use resource::{File, Resource, checksum_of};
pub use retire::{DropFiles, Retirement};
pub(crate) use submit::document_key;
pub use submit::{Submit, Submitted};
pub use sweep::ReadConcern;
pub use task_changes::{ChangeTask, TaskChange, TaskFields};
pub use tasks::*;
pub use versions::{PublishVersion, ReadVersion, ReadVersions, RetireVersion, Version};

use paraf_expr::Name;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Code, Command, Error, limits};

/// A command that can go under an idempotency key: it can be compared, and its reply can be stored.
pub trait Repeatable: Command<Reply: Serialize + DeserializeOwned> + Serialize {}

impl<C: Command<Reply: Serialize + DeserializeOwned> + Serialize> Repeatable for C {}

/// A rejection, a change request and a cancellation must say why.
pub(crate) fn required_reason(reason: Option<&str>) -> Result<&str, Error> {
    let missing = || Code::ReasonRequired.because("give a reason");
    optional_reason(reason)?.ok_or_else(missing)
}

pub(crate) fn optional_reason(reason: Option<&str>) -> Result<Option<&str>, Error> {
    reason.iter().try_for_each(|reason| limits::at_most("the reason", reason, limits::COMMENT))?;
    Ok(reason.map(str::trim).filter(|reason| !reason.is_empty()))
}

fn optional_name(what: &str, name: Option<&Name>) -> Result<(), Error> {
    name.iter().try_for_each(|name| limits::name(what, name))
}
