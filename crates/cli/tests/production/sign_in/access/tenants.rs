//! One tenant's administrator calls every route with another tenant's ids.

use super::*;

#[test]
fn tenants_see_and_change_nothing_of_each_other() {
    let database = Database::new(Backend::Sqlite);
    let mut server = Server::start(binary(), database.location(), &["--job-executor", "off"]);
    let south = north::found(&server, "south").0;
    let stranger = Client::bearer(server.url(), &south);
    let public = json!(lists(&stranger, &calls::operations(&stranger, &Value::Null))).to_string();
    let (tokens, named) = north::fill(&server);
    let north = &tokens["boss"];
    let mut operations = calls::operations(&stranger, &named);
    let [before, again] = [(); 2].map(|()| lists(&Client::bearer(server.url(), north), &operations));
    let everything = json!([before, named]).to_string();
    let secret_ids = &issued_ids(&everything) - &issued_ids(&public);
    let marked = before.values().filter(|list| list.to_string().contains(MARKER)).count();
    assert!(operations.len() > 400 && marked > 15 && secret_ids.len() > 30, "{marked} {secret_ids:?}");

    let firsts = before.values().filter_map(|list| list.get("items").unwrap_or(list)[0]["id"].as_str());
    let ids = firsts.chain(KINDS.map(|kind| named[kind].as_str().unwrap())).filter(|id| !public.contains(id));
    let ids: BTreeSet<_> = ids.chain(NEVER_ISSUED).map(str::to_owned).collect();

    // Reads come first, because a write may store what it was sent in the stranger's own tenant.
    operations.sort_by_key(|operation| operation.method != "GET");
    let (mut leaks, mut stored) = (Vec::new(), String::new());
    for operation in &operations {
        let (method, mut statuses) = (operation.method.as_str(), BTreeSet::new());
        for (path, body) in operation.calls(&ids, &named) {
            let body = if method == "GET" { String::new() } else { body.to_string() };
            // The server may close a connection once it has refused a request without reading its body.
            let send = || stranger.try_send(method, &path, "application/json", body.as_bytes());
            let (reply, sent) = (send().or_else(|_| send()).or_else(|_| send()).unwrap(), format!("{path} {body}"));
            let is_news = |id: &&str| secret_ids.contains(id) && !sent.contains(id) && !stored.contains(id);
            let names_north = !sent.to_lowercase().contains("north") && reply.text.contains("north");
            let hints = method == "GET" && (names_north || counts_any(&path, &reply));
            if reply.text.contains(MARKER) || issued_ids(&reply.text).iter().any(is_news) || hints {
                leaks.push(format!("{method} {sent}: {} {:.300}", reply.status, reply.text));
            }
            if method != "GET" && reply.status < 300 {
                stored.extend(issued_ids(&sent));
            }
            let in_place_of_id = operation.path.split('/').zip(path.split('/')).find(|(name, _)| *name == "{id}");
            let issued = in_place_of_id.map(|(_, id)| id).filter(|id| issued_ids(id).contains(id));
            statuses.extend(issued.map(|id| (id.ends_with("00000000"), reply.status)));
        }
        if statuses.len() > NEVER_ISSUED.len() {
            leaks.push(format!("{method} {} tells which ids exist: {statuses:?}", operation.path));
        }
    }
    assert!(leaks.is_empty(), "{}", leaks.join("\n"));
    assert_eq!(stranger.get(ME).ok()["roles"].as_array().unwrap().len(), 6, "the stranger lost rights on the way");
    for (path, field) in [("/api/v1/deployments", "tenant"), ("/engine-rest/deployment/create", "tenant-id")] {
        let part = "--x\r\nContent-Disposition: form-data; name=";
        let file = include_str!("work.bpmn");
        let form =
            format!("{part}\"{field}\"\r\n\r\nnorth\r\n{part}\"file\"; filename=\"a.bpmn\"\r\n\r\n{file}\r\n--x--\r\n");
        let reply = stranger.send("POST", path, "multipart/form-data; boundary=x", form.as_bytes());
        assert!(reply.text.contains("there is no tenant 'north'"), "{}", reply.text);
    }

    // The stranger's batches get their turn too.
    server.kill();
    let server = office::serve(&database);
    let busy =
        || Client::bearer(server.url(), &south).get("/engine-rest/batch/count?suspended=false").ok()["count"] != 0;
    paraf_testkit::eventually("the batches have run", || (!busy()).then_some(()));
    let after = lists(&Client::bearer(server.url(), north), &operations);
    // This server runs jobs, and the first did not.
    assert_eq!(after["/api/v1/executor"]["paused"], false);
    for (path, list) in before.iter().filter(|(path, _)| !path.contains("/cleanup/") && !path.ends_with("/executor")) {
        assert!(is_unchanged(list, &again[path], &after[path]), "{path} was\n{list}\nand is\n{}", after[path]);
    }
    office::assert_consistent(&database);
}

/// The stranger's tenant has nothing but its directory.
fn counts_any(path: &str, reply: &Reply) -> bool {
    let of_directory = ["user", "group", "tenant"].iter().any(|it| path.starts_with(&format!("/engine-rest/{it}/")));
    path.contains("/count")
        && reply.status == 200
        && !of_directory
        && reply.json()["count"].as_u64().is_some_and(|count| count > 0)
}

/// Passes over what changes by itself: ages, the feed's cursor, and whatever differed between two readings in a row.
fn is_unchanged(before: &Value, again: &Value, after: &Value) -> bool {
    match before {
        Value::Array(items) => {
            after.as_array().map(Vec::len) == Some(items.len())
                && items.iter().enumerate().all(|(n, item)| is_unchanged(item, &again[n], &after[n]))
        }
        Value::Object(fields) => fields.iter().all(|(name, field)| {
            name.ends_with("Seconds") || name == "next" || is_unchanged(field, &again[name], &after[name])
        }),
        _ => before == after || before != again,
    }
}
