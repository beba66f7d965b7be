//! One tenant's administrator calls every route with another tenant's ids. The routes come from the server itself,
//! so that no new one is left out.

mod calls;
mod north;

use std::collections::{BTreeMap, BTreeSet};

use super::*;
use calls::Operation;

const MARKER: &str = "MARKER";
const UUID_LENGTH: usize = 36;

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

#[test]
fn tenants_see_and_change_nothing_of_each_other() {
    let database = Database::new(Backend::Sqlite);
    let server = Server::start(binary(), database.location(), &["--job-executor", "off"]);
    let ((owner, named), (stranger, _)) = (north::fill(&server), north::found(&server, "south"));
    let mut operations = calls::operations(&stranger, &named);
    assert!(operations.len() > 400);
    let before = lists(&owner, &operations);
    let everything = json!([before, named]).to_string();
    let secret_ids = issued_ids(&everything);
    assert!(before.values().filter(|list| list.to_string().contains(MARKER)).count() > 15 && secret_ids.len() > 30);

    let firsts = before.values().filter_map(|list| list.get("items").unwrap_or(list)[0]["id"].as_str());
    let others = [
        "instance", "task", "job", "work", "request", "begun", "hold", "approval", "attempt", "token", "user", "tenant",
    ];
    let ids: BTreeSet<_> = firsts.chain(others.map(|name| named[name].as_str().unwrap())).map(str::to_owned).collect();
    let ids: BTreeSet<_> = ids.into_iter().filter(|id| !["admin", "boss", "clerks"].contains(&id.as_str())).collect();

    // Reads come first, because a write may store what it was sent in the stranger's own tenant.
    operations.sort_by_key(|operation| operation.method != "GET");
    let (mut leaks, mut stored) = (Vec::new(), String::new());
    for operation in &operations {
        let method = &operation.method;
        for (path, body) in operation.calls(&ids, &named) {
            let body = if method == "GET" { String::new() } else { body.to_string() };
            let reply = stranger.send(method, &path, "application/json", body.as_bytes());
            let sent = format!("{path} {body}");
            let is_news = |id: &&str| secret_ids.contains(id) && !sent.contains(id) && !stored.contains(id);
            let names_north = method == "GET" && !sent.to_lowercase().contains("north") && reply.text.contains("north");
            let counts = path.contains("/count") && reply.status == 200 && method == "GET" && counts_any(&path, &reply);
            if reply.text.contains(MARKER) || issued_ids(&reply.text).iter().any(is_news) || names_north || counts {
                leaks.push(format!("{method} {sent}: {} {:.300}", reply.status, reply.text));
            }
            if method != "GET" && reply.status < 300 {
                stored.extend(issued_ids(&sent));
            }
        }
    }
    assert!(leaks.is_empty(), "{}", leaks.join("\n"));
    assert_eq!(stranger.get(ME).ok()["roles"].as_array().unwrap().len(), 6, "the stranger lost rights on the way");
    let after = lists(&owner, &operations);
    before.iter().for_each(|(path, list)| assert_eq!(timeless(&after[path]), timeless(list), "{path}"));
    office::assert_consistent(&database);
}

/// The stranger's tenant has nothing but its directory.
fn counts_any(path: &str, reply: &Reply) -> bool {
    let of_directory = ["user", "group", "tenant"].iter().any(|it| path.starts_with(&format!("/engine-rest/{it}/")));
    !of_directory && reply.json()["count"].as_u64().is_some_and(|count| count > 0)
}

/// Without ages, which grow by themselves.
fn timeless(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(timeless).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(name, _)| !name.ends_with("Seconds"))
            .map(|(name, it)| (name, timeless(it)))
            .collect(),
        other => other.clone(),
    }
}
