//! Two servers on one PostgreSQL, racing on the same instances and requests.

use std::sync::Barrier;
use std::thread;

use paraf_testkit::{Backend, Client, Database, Reply, Server};
use serde_json::{Value, json};

use crate::office::*;

const ROUNDS: usize = 20;

struct Pair {
    servers: [Server; 2],
    admins: [Client; 2],
    office: Office,
    database: Database,
}

impl Pair {
    /// Both start at once on an empty database, so they race to migrate it and to create its first user.
    fn start() -> Self {
        let database = Database::new(Backend::Postgres);
        let servers = thread::scope(|scope| {
            [(); 2].map(|()| scope.spawn(|| serve(&database))).map(|start| start.join().unwrap())
        });
        Self { office: Office::set_up(&servers[0]), admins: servers.each_ref().map(admin), servers, database }
    }

    /// Even turns go to one replica and odd turns to the other.
    fn admin(&self, turn: usize) -> &Client {
        &self.admins[turn % 2]
    }

    fn user(&self, turn: usize, user: &str) -> Client {
        self.office.client(&self.servers[turn % 2], user)
    }

    fn tasks(&self, instance: &Value) -> Vec<Value> {
        let tasks = self.admin(1).get(&format!("/engine-rest/task?processInstanceId={}", id(instance)));
        tasks.ok().as_array().unwrap().clone()
    }
}

fn race(runners: usize, run: impl Fn(usize) -> Reply + Sync) -> Vec<Reply> {
    let (barrier, run) = (&Barrier::new(runners), &run);
    thread::scope(|scope| {
        let start = |turn| {
            scope.spawn(move || {
                barrier.wait();
                run(turn)
            })
        };
        (0..runners).map(start).collect::<Vec<_>>().into_iter().map(|runner| runner.join().unwrap()).collect()
    })
}

/// The winners' replies. Every loser must have been refused with one of these codes, and not by a lock.
fn winners(replies: &[Reply], refusals: &[&str]) -> Vec<Value> {
    let (won, lost): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.status < 300);
    for reply in lost {
        let body = reply.json();
        let code = body["parafCode"].as_str().or(body["code"].as_str()).unwrap();
        assert!(refusals.contains(&code), "{} {}", reply.status, reply.text);
    }
    won.iter().map(|reply| reply.ok()).collect()
}

#[test]
fn each_task_job_and_timer_takes_effect_once() {
    let pair = Pair::start();
    for round in 0..ROUNDS {
        let name = format!("round-{round}");
        let starts =
            race(6, |turn| pair.admin(turn).with_header("Idempotency-Key", &name).post(START, start_body(&name)));
        let started = winners(&starts, &[]);
        assert!(started.iter().all(|instance| id(instance) == id(&started[0])), "{started:?}");

        let tasks = pair.tasks(&started[0]);
        let complete = |turn: usize| {
            pair.admin(turn).post(&format!("/engine-rest/task/{}/complete", id(&tasks[turn / 4])), json!({}))
        };
        for of_one_task in race(8, complete).chunks(4) {
            assert_eq!(winners(of_one_task, &["NOT_FOUND"]).len(), 1);
        }
    }
    assert_all_ran_once(pair.admin(1), ROUNDS);
    assert_consistent(&pair.database);
}

#[test]
fn fifty_writers_on_one_instance_all_succeed() {
    let pair = Pair::start();
    let path =
        format!("/engine-rest/process-instance/{}/variables", id(&pair.admin(0).post(START, start_body("hot")).ok()));
    let set = |turn: usize| {
        pair.admin(turn).post(&path, json!({ "modifications": { format!("v{turn}"): { "value": turn } } }))
    };
    assert_eq!(winners(&race(50, set), &[]).len(), 50);
    for admin in &pair.admins {
        assert_eq!(admin.get(&path).ok().as_object().unwrap().len(), 51);
    }
    assert_consistent(&pair.database);
}

/// As branches of a gateway, which lie in the instance's record, and as items of a loop, which lie beside it.
#[test]
fn fifty_branches_that_finish_at_once_join_once() {
    let pair = Pair::start();
    let flow = |from: &str, to: &str| format!("<sequenceFlow id='{from}-{to}' sourceRef='{from}' targetRef='{to}'/>");
    let branch =
        |n| format!("<userTask id='t{n}'/>{}{}", flow("fork", &format!("t{n}")), flow(&format!("t{n}"), "join"));
    let gateways = format!(
        "<parallelGateway id='fork'/><parallelGateway id='join'/>{}{}",
        flow("start", "fork"),
        (0..50).map(branch).collect::<String>()
    );
    let items = "<userTask id='join'><multiInstanceLoopCharacteristics><loopCardinality>50</loopCardinality>\
                 </multiInstanceLoopCharacteristics></userTask>"
        .to_owned()
        + &flow("start", "join");
    for branches in [gateways, items] {
        let model = format!(
            "<definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL' targetNamespace='tests'>\
             <process id='relay' isExecutable='true'><startEvent id='start'/>{branches}{}<userTask id='joined'/>\
             </process></definitions>",
            flow("join", "joined")
        );
        pair.admin(0).deploy(&[("wide.bpmn", model)]).ok();
        let instance = pair.admin(0).post(START, json!({})).ok();
        let tasks = pair.tasks(&instance);
        let complete =
            |turn: usize| pair.admin(turn).post(&format!("/engine-rest/task/{}/complete", id(&tasks[turn])), json!({}));
        assert_eq!(winners(&race(50, complete), &[]).len(), 50);
        assert_eq!(pair.tasks(&instance).iter().map(|task| &task["taskDefinitionKey"]).collect::<Vec<_>>(), ["joined"]);
    }
    assert_consistent(&pair.database);
}

#[test]
fn a_document_gets_one_request_and_a_seat_one_claim_and_one_decision() {
    let pair = Pair::start();
    for round in 0..ROUNDS {
        let submits =
            race(6, |turn| pair.user(turn, "requester").post("/api/v1/requests", expense(&format!("E-{round}"), 1)));
        assert_eq!(submits.iter().filter(|reply| reply.status == 201).count(), 1);
        let submitted = winners(&submits, &[]);
        assert!(submitted.iter().all(|request| id(request) == id(&submitted[0])));

        let checker = |turn: usize| pair.user(turn, CHECKERS[turn / 2]);
        let approve =
            |request: &Value, turn| checker(turn).post(&(last_task(request) + "/approve"), json!({ "revision": 1 }));
        let first = winners(&race(8, |turn| approve(&submitted[0], turn)), &["TASK_NOT_OPEN"]);
        assert_eq!(first.len(), 1);

        let claim = |turn| pair.user(turn, CHECKERS[turn]).post(&(last_task(&first[0]) + "/claim"), json!({}));
        assert_eq!(winners(&race(4, claim), &["TASK_CLAIMED", "ALREADY_DECIDED"]).len(), 1);
        let second = race(8, |turn| approve(&first[0], turn));
        let second = winners(&second, &["TASK_NOT_OPEN", "TASK_CLAIMED", "ALREADY_DECIDED"]);
        assert_eq!(second.iter().map(|request| &request["state"]).collect::<Vec<_>>(), ["approved"]);
        assert_eq!(recorded(pair.admin(round), &first[0], "decision.recorded"), 2);
    }
    assert_consistent(&pair.database);
}

/// Each of the fifty is eligible, so only the race can refuse them.
#[test]
fn of_fifty_claims_or_decisions_on_one_seat_exactly_one_wins() {
    let pair = Pair::start();
    let names: Vec<_> = (0..50).map(|turn| format!("rival-{turn}")).collect();
    merge_users(pair.admin(0), names.iter().map(|id| json!({ "id": id, "roles": [{ "role": "checker" }] })).collect());
    let rival = |turn: usize| Client::bearer(pair.servers[turn % 2].url(), &token(pair.admin(turn), &names[turn]));
    let rivals: Vec<_> = (0..names.len()).map(rival).collect();
    let races = [
        ("claim", json!({}), "TASK_CLAIMED", "task.claimed"),
        ("approve", json!({ "revision": 1 }), "TASK_NOT_OPEN", "decision.recorded"),
    ];
    for round in 0..3 {
        for (action, body, refusal, event) in &races {
            let document = expense(&format!("{action}-{round}"), 1);
            let request = pair.user(round, "requester").post("/api/v1/requests", document).ok();
            let path = format!("{}/{action}", last_task(&request));
            let replies = race(rivals.len(), |turn| rivals[turn].post(&path, body.clone()));
            assert_eq!(winners(&replies, &[*refusal]).len(), 1);
            assert_eq!(recorded(pair.admin(round), &request, event), 1);

            // The one who was told that they had won now holds the seat, or has had their say.
            let winner = &rivals[replies.iter().position(|reply| reply.status < 300).unwrap()];
            let now = pair.admin(round + 1).get(&format!("/api/v1/requests/{}", id(&request))).ok();
            let next = winner.post(&(last_task(&now) + "/approve"), json!({ "revision": 1 }));
            assert_eq!(winners(&[next], &["ALREADY_DECIDED"]).len(), usize::from(*action == "claim"));
        }
    }
    assert_consistent(&pair.database);
}

#[test]
fn a_decision_that_races_a_new_revision_never_counts_for_it() {
    let pair = Pair::start();
    for round in 0..ROUNDS {
        let document = format!("E-{round}");
        let old = pair.user(0, "requester").post("/api/v1/requests", expense(&document, 1)).ok();
        let replies = race(2, |turn| match turn {
            0 => pair.user(round, CHECKERS[0]).post(&(last_task(&old) + "/approve"), json!({ "revision": 1 })),
            _ => pair.user(round + 1, "requester").post("/api/v1/requests", expense(&document, 2)),
        });
        let decided = winners(&replies[..1], &["STALE_REVISION"]).len();
        assert_eq!(recorded(pair.admin(0), &old, "decision.recorded"), decided);
        for admin in &pair.admins {
            assert_eq!(admin.get(&format!("/api/v1/requests/{}", id(&old))).ok()["state"], "superseded");
            let new = admin.get(&format!("/api/v1/requests/{}", id(&replies[1].ok()))).ok();
            assert_eq!((&new["state"], new["steps"].as_array().unwrap().len()), (&json!("pending"), 1));
        }
    }
}

/// Each time, one replica has just cached what the other then changes.
#[test]
fn neither_replica_answers_from_a_stale_cache() {
    let pair = Pair::start();
    let instance = pair.admin(0).post(START, start_body("cached")).ok();
    let variables = format!("/engine-rest/process-instance/{}/variables", id(&instance));
    for turn in 0..6 {
        pair.admin(turn).post(&variables, json!({ "modifications": { "turn": { "value": turn } } })).ok();
        assert_eq!(pair.admin(turn + 1).get(&variables).ok()["turn"]["value"], turn);

        pair.admin(turn).deploy(&[("relay.bpmn", RELAY)]).ok();
        let started = pair.admin(turn + 1).post(START, start_body("latest")).ok();
        assert!(started["definitionId"].as_str().unwrap().starts_with(&format!("relay:{}:", turn + 2)));
    }

    // An error writes nothing, so only the check of its cache can tell that the claim has gone.
    let task = format!("/engine-rest/task/{}", id(&pair.tasks(&instance)[0]));
    pair.admin(0).post(&format!("{task}/claim"), json!({ "userId": CHECKERS[0] })).ok();
    pair.admin(1).post(&format!("{task}/unclaim"), json!({})).ok();
    pair.admin(0).post(&format!("{task}/claim"), json!({ "userId": CHECKERS[1] })).ok();

    let request = pair.user(0, "requester").post("/api/v1/requests", expense("E-1", 1)).ok();
    let approve = |user| pair.user(0, user).post(&(last_task(&request) + "/approve"), json!({ "revision": 1 }));
    merge_users(pair.admin(1), json!([{ "id": CHECKERS[0], "roles": [] }]));
    assert_eq!(approve(CHECKERS[0]).json()["code"], "NOT_A_CANDIDATE");
    merge_users(pair.admin(1), json!([{ "id": CHECKERS[1], "active": false }]));
    assert_eq!(pair.user(0, CHECKERS[1]).get("/api/v1/tasks").status, 401);
    merge_users(pair.admin(1), json!([{ "id": CHECKERS[1], "active": true }]));
    approve(CHECKERS[1]).ok();
}
