//! Comments and attachments on tasks and instances. They are in the journal alone.

use serde::{Deserialize, Serialize};

use crate::chain::Sealed;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Remark {
    Comment(Sealed),
}
