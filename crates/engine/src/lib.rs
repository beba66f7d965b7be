//! The Paraf workflow engine as a library.
//!
//! [`Engine::open`] a database, [`Engine::register`] delegates, and deploy, start and complete through a [`Session`].
//! For all else, [`Engine::execute`] the [`commands`] in a [`Caller`]'s name. A reply means that the command is durable.

mod authority;

mod batches;
mod caches;
mod calls;
mod catalogs;
mod committer;
mod connector;
mod definition_files;
mod delegate_call;
mod delegates;
mod deployments;
mod engine;
mod entropy;
mod executions;
mod executor;
pub mod export;
mod external_tasks;
mod forms;
mod handover;
mod history;
mod housekeeping;
mod idempotency;
pub mod import;
pub mod inbox;
mod inspect;
mod leavers;
mod lists;
mod locks;
pub mod logging;
mod lone_tasks;
mod mail;
mod metrics;
mod observe;
mod operation_entries;
pub mod outbox;
mod pipeline;
mod push;
mod retirement;
mod scan;
pub mod seal;
mod session;
mod sign_in;
mod sources;
mod statistics;
mod subject;
mod supply;
mod sweep;
mod targets;
pub mod trace;
mod trail;
mod verify;
mod wakeups;
pub mod worklists;

pub use authority::When;
pub use connector::{AllowedHost, ConnectorSettings, SiteAnswer};
pub use delegate_call::{Call, Failure, Outcome};
pub use engine::Engine;
pub use executions::{FetchApproved, Until};
pub use executor::{ExecutorSettings, ExecutorStatus};
pub use external_tasks::{Age, FetchAndLock, LockedTask, Topic};
pub use idempotency::Replied;
pub use inspect::*;
pub use jiff::tz::TimeZone;
pub use lists::{Listed, MAX_ROWS, too_many_rows};
pub use lone_tasks::LoneVariable;
pub use mail::Mail;
pub use operation_entries::OperationEntry;
pub use paraf_expr::{self as expr, Name, Time, Value};
pub use paraf_kernel::access::{self, Caller, Permission};
pub use paraf_kernel::commands::File;
pub use paraf_kernel::{Code, Command, Error, Id, Leased, Reason, RootId};
pub use paraf_kernel::{
    approval, audit, batch, case, catalog, chain, commands, limits, operation_log, process, retention,
};
pub use paraf_model as model;
pub use paraf_store::{self as store, Clock, Condition, Query, Store, rows};
pub use retirement::Deployable;
pub use session::Session;
pub use sign_in::{Flow, IssuedToken, Membership, ProviderSettings, SignInSettings, random_secret};
pub use sources::{had_incident, had_text, had_value, is_at};
pub use statistics::{IncidentGroup, Tally};
pub use targets::TargetSettings;
pub use trail::{Comment, TrailEntry};
pub use verify::{FaultList, Unsealed, Verification};
pub use worklists::{Page, Paging};
