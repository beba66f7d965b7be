//! `paraf token`: API tokens.

use anyhow::Result;
use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::json;

use super::{Call, Filters, post};

#[derive(Subcommand)]
pub enum Token {
    /// Issue a token, whose secret is shown this once
    Issue {
        #[arg(value_name = "USER")]
        owner: String,
        /// What it is for
        #[arg(long)]
        label: String,
        /// When it ends, such as 2030-01-01T00:00:00Z
        #[arg(long, value_name = "TIME")]
        expires_at: Option<String>,
        #[command(flatten)]
        scope: Scope,
    },
    /// List a user's tokens
    List {
        #[arg(value_name = "USER")]
        owner: String,
        #[command(flatten)]
        filters: Filters,
    },
    /// Revoke a token
    Revoke { id: String },
}

#[derive(Args, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    /// Let it change nothing
    #[arg(long)]
    read_only: bool,
    /// Keep only these of the user's permissions, such as run,inspect
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    permissions: Option<Vec<String>>,
    /// Keep permissions only on these processes
    #[arg(long, value_name = "KEYS", value_delimiter = ',')]
    processes: Option<Vec<String>>,
    /// Keep permissions only on these topics
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    topics: Option<Vec<String>>,
    /// Beside such a list, keep submitting, deciding and all else that takes no permission
    #[arg(long)]
    participate: bool,
}

impl TryFrom<Token> for Call {
    type Error = anyhow::Error;

    fn try_from(command: Token) -> Result<Self> {
        Ok(match command {
            Token::Issue { owner, label, expires_at, scope } => {
                let scope = (scope != Scope::default()).then_some(scope);
                post(&["users", &owner, "tokens"], json!({ "label": label, "expiresAt": expires_at, "scope": scope }))
            }
            Token::List { owner, filters } => filters.of(&["users", &owner, "tokens"]),
            Token::Revoke { id } => Self::Delete(vec!["tokens".to_owned(), id]),
        })
    }
}
