//! What few tasks have, and their rows hold in one column.

use paraf_expr::{Name, Time};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskDetails {
    pub owner: Option<Name>,
    pub updated: Option<Time>,
}
