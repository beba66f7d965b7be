//! Asking a document's source and guard before an approval, against a server on loopback that each test starts.

use std::collections::BTreeMap;
use std::sync::Arc;

use aws_lc_rs::hmac;
use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use paraf_engine::approval::{RequestView, State, Verdict};
use paraf_engine::commands::{Decide, Submit};
use paraf_engine::{Caller, Code, TargetSettings};
use paraf_testkit::{Database, on_both_databases};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::Notify;

use crate::world::*;

on_both_databases!(
    async calls_are_signed_and_made_only_for_an_eligible_approval,
    each_bad_answer_is_a_refusal_on_record,
    a_rejection_overtakes_an_approval_that_waits,
    faulty_settings_are_refused_without_being_quoted,
);

const SECRET: &[u8] = b"twenty-four bytes, no less";
const SAME: &str = r#"{"document": {"purpose": "train", "note": "does not matter"}}"#;
const ALLOW: &str = r#"{"allow": true}"#;
const ASKING: &str = "
code: ASKING
submitters: role('requester')
businessSystem: { source: source, guard: guard }
document: { type: claim, approvalRelevant: [purpose] }
nodes: [{ key: CHECK, candidateRule: role('approver') }]
";

#[derive(Default)]
struct Erp {
    /// By path. Three digits are a status, and `hold` waits for `released` before it allows.
    replies: Mutex<BTreeMap<String, String>>,
    seen: Mutex<Vec<(HeaderMap, String)>>,
    holding: Notify,
    released: Notify,
}

struct Setup {
    world: World,
    erp: Arc<Erp>,
    settings: TargetSettings,
    request: RequestView,
}

impl Erp {
    async fn answer(&self, path: &str) -> (StatusCode, String) {
        let reply = self.replies.lock()[path].clone();
        if reply == "hold" {
            self.holding.notify_one();
            self.released.notified().await;
            return (StatusCode::OK, ALLOW.to_owned());
        }
        reply.parse().map_or((StatusCode::OK, reply), |status| (status, ALLOW.to_owned()))
    }

    fn will_reply(&self, source: &str, guard: &str) {
        *self.replies.lock() = [("/source".into(), source.into()), ("/guard".into(), guard.into())].into();
    }
}

impl Setup {
    async fn new(database: Database) -> Self {
        let (listener, erp) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::new(Erp::default()));
        let settings = TargetSettings {
            url: format!("http://{}", listener.local_addr().unwrap()),
            secret: format!("whsec_{}", BASE64_STANDARD.encode(SECRET)),
            headers: [("Authorization".into(), "Bearer hush".into())].into(),
            timeout: 3600.try_into().ok(),
            max_response_bytes: Some(200),
            tenants: None,
        };
        let served = erp.clone();
        let app = Router::new().fallback(async move |uri: Uri, headers: HeaderMap, body: String| {
            served.seen.lock().push((headers, body));
            served.answer(uri.path()).await
        });
        tokio::spawn(axum::serve(listener, app).into_future());
        let world = World::new(database).await;
        world.organise(SYSTEM).await;
        world.deploy_file(SYSTEM, "asking.yaml", ASKING).await.unwrap();
        let request = world.ok(&Caller::user("requester"), Submit { definition: "ASKING".into(), ..expense() }).await;
        let setup = Self { world, erp, settings, request: request.request };
        setup.configure(&setup.settings).unwrap();
        setup
    }

    fn configure(&self, settings: &TargetSettings) -> Result<(), paraf_engine::Error> {
        let target = |name: &str| {
            (name.into(), TargetSettings { url: format!("{}/{name}?key=hush", settings.url), ..settings.clone() })
        };
        self.world.engine.configure_targets(["source", "guard"].map(target).into())
    }

    async fn refused(&self, code: Code, saying: &str) {
        let refusal = self.world.engine.execute(&Caller::user("approver"), approve(&self.request)).await.unwrap_err();
        let discreet = !refusal.message.contains("hush") && !refusal.message.contains("127.0.0.1");
        assert!(refusal.code == code && refusal.message.contains(saying) && discreet, "{refusal:?}");
    }
}

async fn calls_are_signed_and_made_only_for_an_eligible_approval(database: Database) {
    let Setup { world, erp, request, .. } = Setup::new(database).await;
    erp.will_reply(SAME, ALLOW);
    assert_eq!(world.refusal(&Caller::user("nobody"), approve(&request)).await, Some(Code::NotACandidate));
    let stale = Decide { revision: 2, ..approve(&request) };
    assert_eq!(world.refusal(&Caller::user("approver"), stale).await, Some(Code::StaleRevision));
    assert_eq!(erp.seen.lock().len(), 0);

    assert_eq!(world.ok(&Caller::user("approver"), approve(&request)).await.state, State::Approved);
    let seen = erp.seen.lock().clone();
    assert_eq!(seen.len(), 2);
    for ((headers, body), kind) in seen.iter().zip(["source", "guard"]) {
        let header = |name| headers[name].to_str().unwrap();
        let signed = format!("{}.{}.{body}", header("webhook-id"), header("webhook-timestamp"));
        let signature = BASE64_STANDARD.decode(header("webhook-signature").strip_prefix("v1,").unwrap()).unwrap();
        hmac::verify(&hmac::Key::new(hmac::HMAC_SHA256, SECRET), signed.as_bytes(), &signature).unwrap();
        assert_eq!((header("authorization"), header("webhook-timestamp")), ("Bearer hush", "1894006800"));
        let body: Value = serde_json::from_str(body).unwrap();
        assert_eq!(json!([body["type"], body["documentId"], body["actor"]]), json!([kind, "E-1", "approver"]));
    }
    world.verify().await;
}

async fn each_bad_answer_is_a_refusal_on_record(database: Database) {
    use Code::{FingerprintChanged, TargetUnreachable, Vetoed};
    let (setup, long) = (Setup::new(database).await, format!("{ALLOW:201}"));
    let attached = json!({ "document": { "purpose": "train" }, "attachments": ["ab".repeat(32)] }).to_string();
    let cases = [
        (r#"{"document": {"purpose": "plane"}}"#, ALLOW, FingerprintChanged, "has changed"),
        (&attached, ALLOW, FingerprintChanged, "has changed"),
        (r#"{"unchanged": false}"#, ALLOW, FingerprintChanged, "has changed"),
        ("{}", ALLOW, TargetUnreachable, "neither"),
        ("404", ALLOW, TargetUnreachable, "404"),
        (SAME, r#"{"allow": false, "code": "BUDGET", "reason": "private words"}"#, Vetoed, "private words"),
        (SAME, r#"{"allow": "true"}"#, TargetUnreachable, "not the JSON"),
        (SAME, "[true, null, null]", TargetUnreachable, "not the JSON"),
        (SAME, "302", TargetUnreachable, "302"),
        (SAME, "500", TargetUnreachable, "500"),
        (SAME, &long, TargetUnreachable, "200 bytes"),
    ];
    for (source, guard, code, saying) in cases {
        setup.erp.will_reply(source, guard);
        setup.refused(code, saying).await;
    }
    setup.erp.will_reply("hold", ALLOW);
    setup.configure(&TargetSettings { timeout: 1.try_into().ok(), ..setup.settings.clone() }).unwrap();
    setup.refused(TargetUnreachable, "took too long").await;
    setup.configure(&TargetSettings { tenants: Some(vec!["acme".into()]), ..setup.settings.clone() }).unwrap();
    setup.refused(TargetUnreachable, "no target of that name").await;
    setup.world.engine.configure_targets(BTreeMap::new()).unwrap();
    setup.refused(TargetUnreachable, "no target of that name").await;

    let trail = setup.world.engine.document_trail(SYSTEM, setup.request.id, 0, 1000).await.unwrap();
    let trail = words(trail.iter().map(|link| json!(link.entry)));
    assert_eq!(trail.matches("decision.refused").count(), cases.len() + 3);
    assert!(trail.contains("BUDGET") && !trail.contains("private words"));
    setup.world.verify().await;
}

/// With the document's lock held during the call, this would never end.
async fn a_rejection_overtakes_an_approval_that_waits(database: Database) {
    let (Setup { world, erp, request, .. }, approver) = (Setup::new(database).await, Caller::user("approver"));
    erp.will_reply(SAME, "hold");
    let rejecting = async {
        erp.holding.notified().await;
        let rejected = world.ok(&approver, Decide { verdict: Verdict::Reject, ..approve(&request) }).await;
        erp.released.notify_one();
        rejected.state
    };
    let outcomes = tokio::join!(world.refusal(&approver, approve(&request)), rejecting);
    assert_eq!((outcomes, erp.seen.lock().len()), ((Some(Code::TaskNotOpen), State::Rejected), 2));
}

async fn faulty_settings_are_refused_without_being_quoted(database: Database) {
    let setup = Setup::new(database).await;
    let sound = || setup.settings.clone();
    for (settings, saying) in [
        (TargetSettings { url: "ftp://hush.invalid".into(), ..sound() }, "`url` must be"),
        (TargetSettings { url: sound().url.replace("//", "//me:hush@"), ..sound() }, "user or a password"),
        (TargetSettings { secret: "hush".into(), ..sound() }, "at least 24 bytes"),
        (TargetSettings { headers: [("Key".into(), "hush\n".into())].into(), ..sound() }, "HTTP forbids"),
    ] {
        let message = setup.configure(&settings).unwrap_err().message;
        assert!(message.contains(saying) && !message.contains("hush"), "{message}");
    }
}
