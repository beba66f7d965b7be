//! `paraf admin`: versions of definitions, proposals, past authority, legal holds and erasure.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Subcommand, ValueEnum};
use reqwest::multipart::{Form, Part};
use serde_json::json;

use super::{Call, Filters, Reasoned, post};
use crate::files;

#[derive(Subcommand)]
pub enum Admin {
    /// Deploy files, all or none
    Deploy {
        #[arg(required = true, value_name = "FILE")]
        paths: Vec<PathBuf>,
        /// Keep approval definitions as drafts
        #[arg(long)]
        draft: bool,
    },
    /// List the versions of approval definitions
    Versions(Filters),
    /// Publish a draft
    Publish { id: String },
    /// Retire a version
    Retire {
        id: String,
        /// Let other definitions govern its units
        #[arg(long)]
        release_units: bool,
    },
    /// List the changes to the directory that wait for a second person
    Proposals(Filters),
    /// Confirm a proposal
    Confirm { id: String },
    /// Reject a proposal
    Reject { id: String },
    /// Forget a user's failed logins
    Unlock { id: String },
    /// List who held what authority, as in on=2027-03-01
    Authority(Filters),
    /// List the legal holds that stand in the way of erasing
    Holds { subject: Subject, id: String },
    /// Place a legal hold
    Hold {
        subject: Subject,
        #[command(flatten)]
        on: Reasoned,
    },
    /// Lift the legal hold with this id
    Lift(Reasoned),
    /// Erase a request's document with all its revisions, a case's texts and files, or a user's name and email
    Erase {
        subject: Subject,
        #[command(flatten)]
        on: Reasoned,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Subject {
    Request,
    Case,
    User,
}

impl Subject {
    fn collection(self) -> &'static str {
        match self {
            Self::Request => "requests",
            Self::Case => "cases",
            Self::User => "users",
        }
    }
}

impl TryFrom<Admin> for Call {
    type Error = anyhow::Error;

    fn try_from(command: Admin) -> Result<Self> {
        Ok(match command {
            Admin::Deploy { paths, draft } => Self::Deploy(deployment(&paths)?.text("draft", draft.to_string())),
            Admin::Versions(filters) => filters.of(&["versions"]),
            Admin::Publish { id } => post(&["versions", &id, "publish"], json!({})),
            Admin::Retire { id, release_units } => {
                post(&["versions", &id, "retire"], json!({ "releaseUnits": release_units }))
            }
            Admin::Proposals(filters) => filters.of(&["proposals"]),
            Admin::Confirm { id } => post(&["proposals", &id, "confirm"], json!({})),
            Admin::Reject { id } => post(&["proposals", &id, "reject"], json!({})),
            Admin::Unlock { id } => post(&["users", &id, "unlock"], json!({})),
            Admin::Authority(filters) => filters.of(&["directory", "authority"]),
            Admin::Holds { subject, id } => Filters::NONE.of(&[subject.collection(), &id, "holds"]),
            Admin::Hold { subject, on } => on.post(subject.collection(), "holds", json!({})),
            Admin::Lift(on) => on.post("holds", "lift", json!({})),
            Admin::Erase { subject, on } => on.post(subject.collection(), "erase", json!({})),
        })
    }
}

pub fn deployment(paths: &[PathBuf]) -> Result<Form> {
    paths.iter().try_fold(Form::new().percent_encode_noop(), |form, path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(form.part("file", Part::bytes(files::read(path)?).file_name(name)))
    })
}
