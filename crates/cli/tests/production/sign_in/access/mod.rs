//! Every operation of both APIs, called by those who may not. The routes come from the server itself, so that no new
//! one is left out.

mod calls;
mod north;
mod tenants;

use std::collections::{BTreeMap, BTreeSet};

use super::*;
use calls::Operation;

const MARKER: &str = "MARKER";
const UUID_LENGTH: usize = 36;
/// A root's id, and an id within a root. Some routes tell the two apart by their form.
const NEVER_ISSUED: [&str; 2] = ["00000000-0007-8000-8000-000000000000", "00000000-0007-8000-8000-000000000001"];
/// The things whose ids are tried besides the first of each list.
const KINDS: [&str; 12] =
    ["instance", "task", "job", "work", "request", "begun", "hold", "approval", "attempt", "token", "user", "tenant"];

/// What each route without a parameter in its path shows.
fn lists(client: &Client, operations: &[Operation]) -> BTreeMap<String, Value> {
    let lists = operations.iter().filter(|operation| operation.method == "GET" && !operation.path.contains('{'));
    let replies =
        lists.map(|list| (list.path.clone(), client.get(&list.path))).filter(|(_, reply)| reply.status == 200);
    replies.map(|(path, reply)| (path, reply.json())).collect()
}

/// The ids that Paraf issued, wherever they stand.
fn issued_ids(text: &str) -> BTreeSet<&str> {
    let words = text.split(|character: char| !character.is_ascii_hexdigit() && character != '-');
    words.filter(|word| word.len() == UUID_LENGTH && word.matches('-').count() == 4).collect()
}
