//! Importing files into the directory.

use super::*;

paraf_testkit::on_both_databases!(
    files_go_in_together_or_not_at_all,
    a_missing_column_lifts_no_bound,
    a_sync_deactivates_leavers_within_bounds
);

fn import(client: &Client, query: &str, files: &[(&str, &str)]) -> Reply {
    let names: Vec<_> = files.iter().map(|(name, _)| file_part(name)).collect();
    let parts: Vec<_> = names.iter().zip(files).map(|(name, (_, content))| (name.as_str(), *content)).collect();
    client.send("POST", &format!("/api/v1/directory/import{query}"), FORM, form(&parts).as_bytes())
}

fn files_go_in_together_or_not_at_all(database: Database) {
    let paraf = company(database);
    let (admin, directory) = (&paraf.admin, || paraf.admin.get("/api/v1/directory").ok());
    let holiday = "BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART;VALUE=DATE:20270427\nEND:VEVENT\nEND:VCALENDAR";
    let files = [
        ("people.csv", "user;name;manager\nann;Ann;head\nclerk;;head"),
        ("roles.csv", "user,role,scope,limit\nann,finance,DE01,\"2,500.00 EUR\""),
        ("units.csv", "unit,owner,parameter: cap\nDE01,ann,0.12345678901234567890"),
        ("amsterdam.ics", holiday),
    ];
    let before = directory();
    let problem = refused(import(admin, "", &files[..2]), 422, "INVALID_DIRECTORY");
    assert_has(&problem["diagnostics"], json!([{ "file": "people.csv", "line": 2 }]));
    refused(import(&paraf.user("operator-1"), "", &files), 403, "NOT_PERMITTED");
    let tried = import(admin, "?dryRun=true", &files).ok();
    assert_eq!(directory(), before);
    let manager = json!([{ "field": "manager", "before": "supervisor", "after": "head" }]);
    assert_has(&tried["changes"][3], json!({ "entry": "user/clerk", "new": false, "fields": manager }));

    assert_eq!(import(admin, "", &files).ok(), tried);
    let after = directory();
    assert_eq!(after["calendars"]["amsterdam"]["holidays"], json!(["2027-03-29", "2027-04-27"]));
    assert_has(&after["users"][2], json!({ "id": "ann", "name": "Ann", "roles": [{ "limit": "2500.00 EUR" }] }));
    assert_eq!(after["units"][4]["parameters"].to_string(), r#"{"cap":0.12345678901234567890}"#);
    assert_eq!(import(admin, "", &files).ok()["changed"], 0);
    assert_eq!(merge(admin, after).ok()["changed"], 0);
    assert_eq!(all(admin, "/api/v1/directory/audit").last().unwrap()["events"].as_array().unwrap().len(), 4);
    refused(import(admin, "", &[("berlin.ics", holiday)]), 422, "INVALID_DIRECTORY");
    let idle = json!({ "calendars": { "amsterdam": { "hours": { "mon": [] } } } });
    refused(merge(admin, idle), 422, "INVALID_DIRECTORY");
}

fn a_missing_column_lifts_no_bound(database: Database) {
    let paraf = company(database);
    let send = |sheet| import(&paraf.admin, "", &[("a.csv", sheet)]);
    send("user,role,scope,commodity,limit\nann,finance,NL01,IT,5 EUR\nbob,finance,,,\nbob,finance,NL01,,5 EUR").ok();
    for (sheet, bound) in [
        ("user,role\nann,finance", "scope"),
        ("user,role,commodity,limit\nann,finance,IT,5 EUR", "scope"),
        ("user,role,scope,limit\nann,finance,NL01,5 EUR", "commodity"),
        ("user,role,scope,commodity\nann,requester|finance,NL01,IT", "limit"),
    ] {
        let problem = refused(send(sheet), 422, "INVALID_DIRECTORY");
        let cause = format!("user/ann: the role finance has a {bound},");
        assert!(problem["detail"].as_str().unwrap().contains(&cause), "{problem}");
    }
    assert_eq!(send("user,role\nbob,finance\ncy,finance").ok()["changed"], 2);
    assert_eq!(send("user,role,scope,commodity,limit\nann,finance,,,").ok()["changed"], 1);
}

fn a_sync_deactivates_leavers_within_bounds(database: Database) {
    let paraf = Paraf::start(database);
    let users = "user,kind,role\nann,,admin\nbob,,\ncy,,\ndee,,\nerp,service,";
    import(&paraf.admin, "", &[("a.csv", users)]).ok();
    let sync = |client, query: &str, list| import(client, &format!("?sync=true{query}"), &[("a.csv", list)]);
    let ann = paraf.user("ann");
    for (list, cause) in [
        ("user\n", "no rows"),
        ("unit\nNL01", "this has none"),
        ("user\nann\nbob", "would deactivate 2 of 4 people (cy, dee)"),
        ("user\nbob\ncy\ndee", "who is running it"),
    ] {
        let problem = refused(sync(&ann, "", list), 422, "INVALID_DIRECTORY");
        assert!(problem["detail"].as_str().unwrap().contains(cause), "{problem}");
    }
    assert_has(&sync(&ann, "", "user\nann\nbob\ncy").ok(), json!({ "changed": 1, "leavers": ["dee"] }));
    let drastic = sync(&ann, "&maxLeavers=2", "user\nann\ndee").ok();
    assert_has(&drastic, json!({ "leavers": ["bob", "cy"], "stillInactive": ["dee"] }));
    let directory = ann.get("/api/v1/directory").ok();
    assert_eq!(
        column(directory["users"].as_array().unwrap(), "/active"),
        json!([true, true, false, false, false, true])
    );
}
