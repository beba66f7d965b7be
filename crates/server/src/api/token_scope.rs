//! The scope of an API token, on the wire.

use paraf_engine::access::{self, Scope};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::wire::{each, mirror};

/// It only narrows what the token's user may do. No token with a scope makes credentials or batches.
#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct TokenScope {
    read_only: bool,
    /// Without the list, the token has all of its user's.
    permissions: Option<Vec<Permission>>,
    /// With this or `topics`, permissions hold only for the processes and topics that are named.
    processes: Option<Vec<String>>,
    topics: Option<Vec<String>>,
    /// Keeps what takes no permission, such as submitting and deciding, which any of the lists takes away.
    participate: bool,
}

mirror!(#[serde(rename_all = "camelCase")] Permission of access::Permission {
    Administer, Run, Operate, Inspect, Audit, Correct, Export, Hold, ApproveDelegations
});

impl From<Scope> for TokenScope {
    fn from(Scope { read_only, permissions, processes, topics, participate }: Scope) -> Self {
        let (permissions, processes, topics) = (permissions.map(each), processes.map(each), topics.map(each));
        Self { read_only, permissions, processes, topics, participate }
    }
}

impl From<TokenScope> for Scope {
    fn from(TokenScope { read_only, permissions, processes, topics, participate }: TokenScope) -> Self {
        let (permissions, processes, topics) = (permissions.map(each), processes.map(each), topics.map(each));
        Self { read_only, permissions, processes, topics, participate }
    }
}
