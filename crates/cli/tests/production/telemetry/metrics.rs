//! Does things, and then reads exact figures.

use std::fs::File;

use paraf_testkit::{Backend, Client, Database, Postgres, Server, eventually, free_port, on_both_databases};
use serde_json::json;

use super::debian_tool;
use super::stage::{MARKER, Stage, approve};
use crate::office::{START, admin, id, last_task, merge_users, serve, start_body};
use crate::program::{Folder, binary, exits_with};

on_both_databases!(processes_are_counted, approvals_are_counted);

fn processes_are_counted(database: Database) {
    let server = serve(&database);
    let stage = Stage::on(&server);
    stage.complete_tasks(id(&stage.admin.post(START, start_body("R-1")).ok()));
    let [failing, cancelled, shipping, _] = ["B-1", "B-2", "B-3", "B-4"].map(|key| stage.start(key, "accounting"));
    stage.admin.delete(&format!("/engine-rest/process-instance/{cancelled}")).ok();
    assert_eq!(stage.pay("B-1"), 409);
    stage.complete_tasks(&failing);
    assert_eq!(stage.pay("B-1"), 200);
    stage.suffer_three_incidents();
    stage.complete_tasks(&shipping);
    stage.admin.get("/no/such/path");
    eventually("the relay has ended", || {
        (stage.admin.get("/engine-rest/process-instance/count").ok()["count"] == 3).then_some(())
    });

    let text = assert_figures(
        &stage.admin,
        r#"
        instances_started_total{definition="billing",version="1"} 4
        instances_ended_total{definition="billing",version="1",outcome="cancelled"} 1
        instances_ended_total{definition="relay",version="1",outcome="completed"} 1
        instance_duration_seconds_count{definition="relay",outcome="completed"} 1
        instance_duration_seconds_bucket{le="0.1",definition="relay",outcome="completed"} 0
        instances_running{definition="billing",version="1"} 3
        task_duration_seconds_count{definition="billing",level="review",outcome="completed"} 2
        tasks_open{definition="billing",version="1",legal_entity="",level="review"} 1
        tasks_overdue{definition="billing",version="1",legal_entity="",level="review"} 1
        group_tasks_open{kind="group",group="accounting"} 1
        group_tasks_overdue{kind="group",group="accounting"} 1
        timer_lag_seconds_count{kind="timer"} 1
        job_wait_seconds_count{kind="async-before"} 3
        job_failures_total{definition="billing",version="1",kind="async-before"} 6
        job_failures_total{definition="billing",version="1",kind="external-task"} 1
        incidents_total{definition="billing",version="1",kind="failedJob"} 2
        incidents_open{definition="billing",version="1",kind="failedJob"} 2
        incidents_open{definition="billing",version="1",kind="failedExternalTask"} 1
        refusals_total{command="SendMessage",code="NO_SUBSCRIBER"} 1
        refusals_total{command="SendMessage",code="AMBIGUOUS_MESSAGE"} 0
        http_requests_total{method="POST",route="/api/v1/messages",status="409"} 1
        http_requests_total{method="GET",route="unmatched",status="404"} 1
        http_request_duration_seconds_count{method="POST",route="/engine-rest/task/{id}/complete"} 4
        executor_running 1
        inbox_waiting 0
        inbox_dead_letters 0
        database_up 1"#,
    );
    // The relay's job and timer, and three attempts at each of two jobs.
    assert_eq!(series(&text, "jobs_acquired_total").sum::<f64>(), 8.0, "{text}");
    assert!(series(&text, r#"commit_duration_seconds_count{outcome="committed"}"#).sum::<f64>() >= 20.0, "{text}");
}

fn approvals_are_counted(database: Database) {
    let server = serve(&database);
    let stage = Stage::on(&server);
    let people = stage.organise();
    people.submit("BRIEF", "X-1", 1);
    let lost = people.submit("PAYOUT", "P-1", 1);
    assert_eq!(approve(&people.maker, &lost, 1), 403);
    people.approve_and_lose_the_outcome(&lost);
    people.submit("PAYOUT", "P-2", 1);
    let revised = people.submit("PAYOUT", "P-2", 2);
    assert_eq!(approve(&people.checker, &revised, 1), 409);
    people
        .checker
        .post(&format!("{}/escalate", last_task(&revised)), json!({ "revision": 2, "reason": "unsure" }))
        .ok();
    eventually("the brief request has expired", || {
        (stage.admin.get("/api/v1/requests?state=expired").ok()["items"][0].is_object()).then_some(())
    });

    let text = assert_figures(
        &stage.admin,
        r#"
        requests_submitted_total{definition="PAYOUT",version="1",legal_entity="NL01"} 3
        request_outcomes_total{definition="PAYOUT",version="1",legal_entity="NL01",outcome="approved"} 1
        request_outcomes_total{definition="PAYOUT",version="1",legal_entity="NL01",outcome="superseded"} 1
        request_duration_seconds_count{definition="PAYOUT",legal_entity="NL01",outcome="approved"} 1
        task_duration_seconds_count{definition="PAYOUT",level="CHECK",outcome="approve"} 1
        denials_total{definition="PAYOUT",legal_entity="NL01",level="CHECK",reason="MAKER_CANNOT_APPROVE"} 1
        stale_revisions_total{definition="PAYOUT"} 1
        escalations_total{definition="PAYOUT",legal_entity="NL01",level="CHECK"} 1
        expiries_total{definition="BRIEF",legal_entity="NL01"} 1
        timer_lag_seconds_count{kind="deadline"} 1
        unknown_outcomes_total{definition="PAYOUT",legal_entity="NL01"} 1
        requests_unknown{definition="PAYOUT",legal_entity="NL01"} 1
        requests_blocked{definition="PAYOUT",reason="OUTCOME_UNKNOWN"} 1
        requests_pending{definition="PAYOUT",legal_entity="NL01"} 1
        tasks_open{definition="PAYOUT",version="1",legal_entity="NL01",level="CHECK"} 1
        group_tasks_open{kind="role",group="checker"} 1"#,
    );
    assert!(series(&text, "requests_pending_oldest_age_seconds").sum::<f64>() > 0.0, "{text}");
    assert_eq!(series(&text, "tasks_overdue").count(), 0, "{text}");
}

#[test]
fn work_that_nobody_takes_shows_and_labels_are_bounded() {
    let database = Database::new(Backend::Sqlite);
    let server = Server::start(binary(), database.location(), &["--job-executor", "off"]);
    let stage = Stage::on(&server);
    stage.complete_tasks(&stage.start("B", "team"));
    assert_eq!(stage.pay("B"), 200);
    (0..105).for_each(|n| drop(stage.start("many", &format!("team \"{n}\"\\"))));
    let text = assert_figures(
        &stage.admin,
        r#"
        jobs_due{kind="async-before"} 2
        external_tasks_due{topic="shipping"} 1
        executor_running 0
        group_tasks_open{kind="group",group="team \"0\"\\"} 1
        group_tasks_open{kind="group",group="other"} 5"#,
    );
    assert_eq!(series(&text, "group_tasks_open").count(), 101);
    assert!(series(&text, "jobs_due_oldest_age_seconds").sum::<f64>() > 0.0, "{text}");
}

#[test]
fn metrics_are_for_those_who_reach_all_tenants_or_at_their_own_address() {
    let (database, address) = (Database::new(Backend::Sqlite), format!("127.0.0.1:{}", free_port()));
    let server = Server::start(binary(), database.location(), &["--metrics-listen", &address]);
    let stage = Stage::on(&server);
    stage.admin.post("/api/v1/tenants", json!({ "id": "acme", "adminPassword": "the-other-password" })).ok();
    merge_users(
        &stage.admin,
        json!([
            { "id": "everywhere", "roles": [{ "role": "auditor" }], "tenants": ["acme"] },
            { "id": "at-home", "roles": [{ "role": "auditor" }] },
            { "id": "worker", "roles": [{ "role": "worker" }], "tenants": ["acme"] },
        ]),
    );
    let open = Client::anonymous(&format!("http://{address}"));
    for (client, status) in [
        (&stage.admin, 200),
        (&stage.client("everywhere"), 200),
        (&stage.client("at-home"), 403),
        (&stage.client("worker"), 403),
        (&Client::basic(server.url(), "acme/admin", "the-other-password"), 403),
        (&Client::anonymous(server.url()), 401),
        (&open, 200),
    ] {
        assert_eq!(client.get("/metrics").status, status);
    }
    assert_eq!(open.get("/api/v1/openapi.json").status, 404);
}

#[test]
fn a_scrape_is_answered_while_the_database_is_away() {
    let postgres = Postgres::start();
    let server = Server::start(binary(), &postgres.new_database(), &[]);
    let stage = Stage::on(&server);
    stage.start("B-1", "accounting");
    merge_users(&stage.admin, json!([{ "id": "former", "roles": [{ "role": "auditor" }] }]));
    let former = stage.client("former");
    assert_figures(&former, "database_up 1");
    merge_users(&stage.admin, json!([{ "id": "former", "roles": [] }]));
    assert_eq!(former.get("/metrics").status, 403);
    assert_figures(&admin(&server), "database_up 1");

    drop(postgres);
    assert_figures(
        &stage.admin,
        r#"
        database_up 0
        instances_started_total{definition="billing",version="1"} 1
        instances_running{definition="billing",version="1"} 1"#,
    );
    assert_ne!(former.get("/metrics").status, 200);
    assert_ne!(Client::basic(server.url(), "admin", "wrong").get("/metrics").status, 200);
}

/// Scrapes once, has `promtool` judge the text, and finds in it each of the lines that are expected.
#[track_caller]
fn assert_figures(client: &Client, expected: &str) -> String {
    let reply = client.get("/metrics");
    assert_eq!(reply.status, 200, "{}", reply.text);
    let folder = Folder::with(&[("scrape", &reply.text)]);
    let scrape = File::open(folder.path("scrape")).unwrap();
    exits_with(0, debian_tool("promtool", "prometheus").args(["check", "metrics"]).stdin(scrape));
    let is_missing = |line: &&str| {
        let (name, value) = line.rsplit_once(' ').unwrap();
        series(&reply.text, name).ne([value.parse::<f64>().unwrap()])
    };
    let missing: Vec<_> = expected.trim().lines().map(str::trim).filter(is_missing).collect();
    assert!(missing.is_empty(), "expected\n{}\nin\n{}", missing.join("\n"), reply.text);
    assert!(!reply.text.contains(MARKER));
    reply.text
}

/// The values of all series of a metric, or of the one that has these labels.
fn series<'t>(text: &'t str, name: &'t str) -> impl Iterator<Item = f64> + 't {
    let rests = text.lines().filter_map(move |line| line.strip_prefix("paraf_")?.strip_prefix(name));
    rests.filter(|rest| rest.starts_with(['{', ' '])).map(|rest| rest.rsplit_once(' ').unwrap().1.parse().unwrap())
}
