//! The proposers and executors of `examples/refund`, in each language. The tests play the payment service.

pub mod stage;

use std::io::ErrorKind;
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;

use paraf_testkit::Server;
use serde_json::{Value, json};
use tokio::net::TcpSocket;

use crate::office::id;
use crate::program::{Folder, Running, assert_says, example};
use stage::{Call, Job, Stage, eventually, service};

const LANGUAGES: [Language; 2] = [("python3", "py"), ("php", "php")];
const PAID: &str = r#"{"id": "PAY-1", "status": "succeeded"}"#;
const REASON: &str = "Kapot: \"één\" <lamp> & $more";

/// The interpreter, and the extension of its files.
type Language = (&'static str, &'static str);

/// A status and a body, or else the service hangs up.
type Answer = Option<(u16, &'static str)>;

struct Shop {
    stage: Stage,
    language: Language,
    order: Arc<Mutex<Value>>,
    orders_url: String,
    payments: TcpListener,
    payments_url: String,
}

fn examples() -> PathBuf {
    paraf_testkit::workspace_root().join("examples/refund")
}

fn in_each_language(test: impl Fn(Shop)) {
    for language in LANGUAGES {
        eprintln!("In {}", language.0);
        test(Shop::open(language, &example("refund/refund.yaml")));
    }
}

impl Shop {
    fn open(language: Language, definition: &str) -> Self {
        let order = json!({ "id": "SO-1", "version": 3, "entity": "HQ", "currency": "EUR", "paid": "20.09", "refunded": "0.10" });
        let (order, (orders, orders_url), (payments, payments_url)) =
            (Arc::new(Mutex::new(order)), service(), service());
        let served = order.clone();
        thread::spawn(move || {
            for call in orders.incoming().map(|stream| Call::read(stream.unwrap())) {
                call.reply(200, &served.lock().unwrap().to_string());
            }
        });
        Self { stage: Stage::new(definition, ""), language, order, orders_url, payments, payments_url }
    }

    fn start(&self, script: &str, user: &str, args: &[&str]) -> Job {
        let mut command = Command::new(self.language.0);
        command.arg(examples().join(script).with_extension(self.language.1)).args(args);
        command.env("ORDERS_URL", &self.orders_url).env("PAYMENTS_URL", &self.payments_url);
        Job::start(self.stage.sign_in(command.env("PYTHONDONTWRITEBYTECODE", "1"), user))
    }

    fn executor(&self) -> Job {
        self.start("execute", "refund-worker", &[])
    }

    fn proposer(&self, refund: &str, amount: &str) -> Job {
        self.start("propose", "support-agent", &[refund, "SO-1", amount, REASON])
    }

    /// Gives the proposer and its request's id. As floats, 0.10 and 19.99 do not make 20.09.
    fn propose(&self, refund: &str) -> (Job, String) {
        let proposer = self.proposer(refund, "19.99");
        let request = proposer.says("Waiting for request ");
        (proposer, request)
    }

    fn approved(&self, refund: &str) -> (Job, String) {
        let (proposer, request) = self.propose(refund);
        self.stage.decide("finance", &request, "approve");
        (proposer, request)
    }

    #[track_caller]
    fn payment_for(&self, request: &str) -> Call {
        let call = Call::to(&self.payments);
        assert_eq!(call.body, json!({ "order": "SO-1", "orderVersion": 3, "amount": "19.99", "currency": "EUR" }));
        assert_eq!(call.key, self.stage.request(request)["operationId"]);
        call
    }

    #[track_caller]
    fn assert_no_other_payment(&self) {
        self.payments.set_nonblocking(true).unwrap();
        assert_eq!(self.payments.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    }
}

#[test]
fn the_reviewer_sees_an_exact_proposal_and_may_reject_it() {
    in_each_language(|shop| {
        let _executor = shop.executor();
        let (mut proposer, request) = shop.propose("RF-1");
        let seen = shop.stage.client("finance").get(&format!("/api/v1/requests/{request}")).ok();
        assert_eq!([&seen["amount"], &seen["document"]["refunded"]], ["19.99 EUR", "20.09"]);
        let proposal = &seen["proposal"];
        assert_eq!([&proposal["current"]["refunded"], &proposal["reason"]], ["0.10", REASON]);
        assert_eq!(proposal["sources"], json!(["Order SO-1, version 3: 20.09 EUR paid"]));
        assert_says(proposal["consequences"][0].as_str().unwrap(), &["19.99 EUR goes back"]);
        assert_eq!(shop.propose("RF-1").1, request, "the same id waits for the same request");

        shop.stage.decide("finance", &request, "reject");
        proposer.ends_with(10);
        assert_eq!(proposer.stdout(), "rejected\n");
        for (amount, fault) in
            [("20.00", "exceed"), ("1e1", "whole cents"), ("1.005", "whole cents"), ("0.00", "INVALID_DOCUMENT")]
        {
            let mut proposer = shop.proposer("RF-2", amount);
            proposer.ends_with(1);
            assert_says(&proposer.stderr(), &[fault]);
        }
        shop.assert_no_other_payment();
    });
}

#[test]
fn each_reply_of_the_payment_service_is_reported_for_what_it_proves() {
    let cases: [(&[Answer], &str, i32); 9] = [
        (&[Some((201, PAID))], "executed done", 0),
        (&[Some((429, "{}")), Some((200, PAID))], "executed no-effect done", 0),
        (&[Some((402, "{}"))], "approved refused", 14),
        (&[None], "unknown unknown", 13),
        (&[Some((503, "{}"))], "unknown unknown", 13),
        (&[Some((409, "{}"))], "unknown unknown", 13),
        (&[Some((307, ""))], "unknown unknown", 13),
        (&[Some((200, "<html>Sign in</html>"))], "unknown unknown", 13),
        (&[Some((201, r#"{"id": "PAY-1", "status": "pending"}"#))], "unknown unknown", 13),
    ];
    in_each_language(|shop| {
        let _executors = [shop.executor(), shop.executor()];
        for (n, (answers, story, status)) in cases.into_iter().enumerate() {
            let (mut proposer, request) = shop.approved(&format!("RF-{n}"));
            for answer in answers {
                let call = shop.payment_for(&request);
                if let Some((status, body)) = answer {
                    call.reply(*status, body);
                }
            }
            proposer.ends_with(status);
            assert_eq!(shop.stage.story(&request), story, "after {answers:?}");
        }
        shop.assert_no_other_payment();
    });
}

#[test]
fn an_amount_that_was_submitted_as_a_number_is_paid_exactly() {
    in_each_language(|shop| {
        let _executor = shop.executor();
        for (amount, refunded, paid) in [("19.990", "20.09", "19.99"), ("0.2", "0.3", "0.20"), ("1e1", "10.1", "10.00")]
        {
            let [amount, refunded] = [amount, refunded].map(|number| number.parse::<Value>().unwrap());
            let document = json!({
                "order": "SO-1", "orderVersion": 3, "entity": "HQ", "currency": "EUR", "amount": amount, "refunded": refunded,
            });
            let submission = json!({ "definition": "REFUND", "documentId": paid, "document": document });
            let request = shop.stage.client("support-agent").post("/api/v1/requests", submission).ok();
            shop.stage.decide("finance", id(&request), "approve");
            let call = Call::to(&shop.payments);
            assert_eq!(call.body["amount"], paid);
            call.reply(201, PAID);
        }
    });
}

#[test]
fn an_order_that_has_changed_is_not_refunded() {
    in_each_language(|shop| {
        let (mut proposer, request) = shop.approved("RF-1");
        shop.order.lock().unwrap()["version"] = json!(4);
        let executor = shop.executor();
        proposer.ends_with(12);
        assert_says(&executor.says("FINGERPRINT_CHANGED"), &["/orderVersion"]);
        assert_eq!(shop.stage.story(&request), "superseded");
        shop.assert_no_other_payment();
    });
}

#[test]
fn a_refund_that_nobody_decides_expires() {
    for language in LANGUAGES {
        let shop = Shop::open(language, &example("refund/refund.yaml").replace("P3D", "PT1S"));
        shop.propose("RF-1").0.ends_with(11);
    }
}

#[tokio::test]
async fn a_service_that_is_down_is_tried_until_it_is_back() {
    in_each_language(|mut shop| {
        // It holds a port, and refuses connections until it listens.
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
        shop.payments_url = format!("http://{}/", socket.local_addr().unwrap());
        let (_executor, (mut proposer, request)) = (shop.executor(), shop.approved("RF-1"));
        eventually(|| shop.stage.story(&request), || shop.stage.story(&request).contains("no-effect").then_some(()));

        shop.payments = socket.listen(8).unwrap().into_std().unwrap();
        shop.payment_for(&request).reply(201, PAID);
        proposer.ends_with(0);
        shop.assert_no_other_payment();
    });
}

#[test]
fn a_report_outlasts_a_restart_of_the_server() {
    in_each_language(|mut shop| {
        let (executor, (mut proposer, request)) = (shop.executor(), shop.approved("RF-1"));
        let call = shop.payment_for(&request);
        shop.stage.server.kill();
        call.reply(201, PAID);
        executor.says("Trying again");
        shop.stage.restart();
        proposer.ends_with(0);
        let attempts = shop.stage.admin.get(&format!("/api/v1/requests/{request}/attempts")).ok();
        assert_eq!(attempts["items"][0]["result"], json!({ "payment": "PAY-1" }));
        assert_eq!(shop.stage.story(&request), "executed done");
        shop.assert_no_other_payment();
    });
}

#[test]
fn the_walk_in_the_readme_pays_a_refund() {
    let (readme, folder) = (example("refund/README.md"), Folder::with(&[]));
    let block = |language| readme.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0;
    let demo = Running::start(folder.paraf(&["demo", "--listen", "127.0.0.1:0"]).env("TMPDIR", folder.path("")));
    let shop = Server::spawn("The shop", Command::new("python3").args(["-B", "shop.py", "0"]).current_dir(examples()));
    let script = block("bash").replace("http://127.0.0.1:8080", &demo.url).replace("http://127.0.0.1:8081", shop.url());
    assert!(script.contains(&demo.url) && script.contains(shop.url()), "it must be pointed at this test's servers");
    let mut bash = Command::new("bash");
    let mut walk =
        Job::start(bash.args(["-e", "-c", &script]).current_dir(examples()).env("PYTHONDONTWRITEBYTECODE", "1"));
    walk.ends_with(0);
    assert_eq!(walk.stdout(), block("text"));
}
