//! Deployments and the versioned definitions that they bring.

use std::sync::Arc;

use paraf_expr::{Name, Time};
use paraf_model::{Decision, Graph, Node};
use serde::{Deserialize, Serialize};

use super::Standing;
use crate::chain::Digest;
use crate::{Code, Error, RootId};

/// A definition never changes once it is deployed, so it can be cached without a check.
#[derive(Debug)]
pub struct Definition {
    pub info: DefinitionInfo,
    pub graph: Arc<Graph>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DefinitionInfo {
    pub id: RootId,
    pub tenant: Name,
    pub family: Family,
    pub key: Name,
    pub version: u32,
    pub name: Option<Name>,
    pub deployment: RootId,
    /// The name of its file.
    pub resource: Name,
    /// The SHA-256 of its file or, where its rules name tables, of that hash and those of their files.
    pub checksum: Digest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Process,
    Approval,
    Decision,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deployment {
    pub id: RootId,
    pub tenant: Name,
    pub name: Option<Name>,
    pub source: Option<Name>,
    pub author: Option<Name>,
    pub at: Time,
}

/// The versions of one key that have not been deleted, oldest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Series {
    pub family: Family,
    pub key: Name,
    pub releases: Vec<Release>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Release {
    pub version: u32,
    pub definition: RootId,
    pub deployment: RootId,
    /// Only an approval definition has one.
    pub standing: Option<Box<Standing>>,
}

impl Definition {
    /// The node that stored state names.
    pub fn node(&self, id: &str) -> Result<&Node, Error> {
        let lost = || Code::Internal.because(format!("the definition '{}' has no element '{id}'", self.info.key));
        self.graph.node(id).ok_or_else(lost)
    }

    pub fn decision(&self) -> Result<&Decision, Error> {
        self.graph.decision.as_ref().ok_or_else(|| Error::not_found("decision definition", &self.info.key))
    }
}

impl DefinitionInfo {
    /// The id as Camunda's models and clients know it: `key:version:id`, or the bare id where that is too long.
    pub fn long_id(&self) -> String {
        Some(format!("{}:{}:{}", self.key, self.version, self.id))
            .filter(|long| long.len() <= 64)
            .unwrap_or_else(|| self.id.to_string())
    }
}

impl Family {
    pub fn of(graph: &Graph) -> Self {
        match (&graph.approval, &graph.decision) {
            (Some(_), _) => Self::Approval,
            (_, Some(_)) => Self::Decision,
            _ => Self::Process,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Process => "process",
            Self::Approval => "approval",
            Self::Decision => "decision",
        }
    }
}
