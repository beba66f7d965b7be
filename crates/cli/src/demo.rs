//! `paraf demo`: the server on throwaway data, filled from the examples.

use std::io::{Write, stdout};
use std::net::SocketAddr;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use paraf_engine::access::FIRST_USER;
use paraf_engine::approval::{Outcome, Verdict};
use paraf_engine::commands::{
    Begin, Brief, Decide, DefinitionRef, Deploy, MergeDirectory, Report, StartProcess, Submit,
};
use paraf_engine::model::{Source, yaml};
use paraf_engine::seal::{SealFiles, Sealer};
use paraf_engine::{Caller, Clock, Engine, File, Id, Name, Store, TimeZone};
use serde_json::json;
use tempfile::TempDir;
use tokio::net::{TcpListener, lookup_host};

use crate::serve;

const PASSWORD: &str = "paraf-demo";

const ORGANISATION: &[u8] = include_bytes!("../../../examples/org.yaml");
const MODELS: [(&str, &[u8]); 4] = [
    ("purchase-order.yaml", include_bytes!("../../../examples/purchase-order.yaml")),
    ("goods-receipt.bpmn", include_bytes!("../../../examples/goods-receipt.bpmn")),
    ("refund.yaml", include_bytes!("../../../examples/refund/refund.yaml")),
    ("command.yaml", include_bytes!("../../../examples/command.yaml")),
];

/// Who decided, how, and why.
type Decision = (&'static str, Verdict, Option<&'static str>);

const SUPERVISOR: Decision = ("supervisor", Verdict::Approve, None);
const BUDGET_OWNER: Decision = ("budget-owner", Verdict::Approve, None);
const FINANCE: Decision = ("finance", Verdict::Approve, None);

/// Each order's id, its total in euros, and the decisions on it so far.
const ORDERS: [(&str, u32, &[Decision]); 6] = [
    ("PO-1001", 1_250, &[]),
    ("PO-1002", 4_800, &[SUPERVISOR]),
    ("PO-1003", 24_000, &[SUPERVISOR, BUDGET_OWNER]),
    ("PO-1004", 640, &[SUPERVISOR, BUDGET_OWNER]),
    ("PO-1005", 9_900, &[SUPERVISOR, ("budget-owner", Verdict::Reject, Some("This quarter's budget is spent."))]),
    ("PO-1006", 3_100, &[("supervisor", Verdict::RequestChange, Some("Please get a second quote."))]),
];

/// What a worker reported, and why.
type Finding = (Outcome, &'static str);

/// Each refund's id, its order, its amount in euros, and the worker's report if it has come that far.
const REFUNDS: [(&str, &str, &str, Option<Finding>); 3] = [
    ("RF-1001", "SO-501", "49.90", None),
    ("RF-1002", "SO-502", "120.00", Some((Outcome::Done, "The payment service confirmed it."))),
    ("RF-1003", "SO-503", "75.50", Some((Outcome::Unknown, "The payment service did not reply."))),
];

pub async fn run(listen: &str) -> Result<ExitCode> {
    let mut addresses = lookup_host(listen).await.with_context(|| serve::cannot_listen(listen))?;
    ensure!(
        addresses.all(|address| address.ip().is_loopback()),
        "the demo's password is public, so it listens only on a loopback address such as 127.0.0.1:8080"
    );
    let listener = serve::bind(listen).await?;
    let stop = serve::stop_signal()?;
    let store = Store::scratch(None, Clock::real()).await?;
    let (engine, keys) = (Engine::new(store.clone(), TimeZone::UTC), TempDir::with_prefix("paraf-")?);
    Sealer::open(&store, SealFiles::in_folder(keys.path()))
        .await?
        .into_iter()
        .for_each(|sealer| engine.start_sealing(sealer));
    let served = fill_and_serve(engine, listener, stop).await;
    store.discard().await?;
    served
}

async fn fill_and_serve(engine: Engine, listener: TcpListener, stop: impl Future<Output = ()>) -> Result<ExitCode> {
    let logins = add_organisation(&engine).await?;
    add_work(&engine).await?;
    add_refunds(&engine).await?;
    engine.start_jobs();
    let inbox = crate::intake::Intake::start(&engine, None, None)?;
    serve::announce(&listener)?;
    write!(stdout(), "{}", welcome(listener.local_addr()?, &logins))?;

    serve::serve_until(inbox.stop_on(stop), listener, &engine, serve::Stopping::default()).await
}

/// Gives the logins.
async fn add_organisation(engine: &Engine) -> Result<Vec<Name>> {
    let directory: MergeDirectory =
        Source::decode("org.yaml", ORGANISATION).and_then(|source| yaml::read(&source)).map_err(anyhow::Error::msg)?;
    let mut logins: Vec<Name> = directory.users.iter().map(|user| user.id.clone()).collect();
    engine.ensure_admin(Some(PASSWORD)).await?;
    engine.execute(&Caller::System, directory).await?;
    for login in &logins {
        engine.set_password(&Caller::System, login, PASSWORD).await?;
    }
    logins.push(FIRST_USER.into());
    Ok(logins)
}

async fn add_work(engine: &Engine) -> Result<()> {
    let deploy = Deploy { name: Some("examples".into()), ..Deploy::default() };
    let files = MODELS.map(|(name, content)| File::new(name, content));
    engine.deploy(&Caller::user(FIRST_USER), None, deploy, files.into()).await?;
    for (id, total, decisions) in ORDERS {
        let submit = Submit {
            definition: "PO_APPROVAL".into(),
            document_id: id.into(),
            revision: 1,
            document: json!({ "total": total, "currency": "EUR", "vendor": "V-100", "costCenter": "CC-100" }),
            ..Submit::default()
        };
        submit_and_decide(engine, "buyer", submit, decisions).await?;
    }
    let receipt = StartProcess {
        definition: DefinitionRef::Key { key: "goods-receipt".into(), tenant: None },
        business_key: Some("PO-1004".into()),
        variables: Default::default(),
        return_variables: false,
    };
    engine.execute(&Caller::user("operator"), receipt).await?;
    Ok(())
}

async fn add_refunds(engine: &Engine) -> Result<()> {
    for (id, order, amount, report) in REFUNDS {
        let document = json!({
            "order": order, "orderVersion": 1, "entity": "HQ", "currency": "EUR", "amount": amount, "refunded": amount,
        });
        let brief = Brief {
            current: [("refunded".to_owned(), json!("0.00"))].into_iter().collect(),
            reason: Some("The parcel arrived damaged.".into()),
            sources: vec![format!("Order {order}, version 1")],
            consequences: vec![format!("{amount} EUR goes back to the customer's card for good.")],
        };
        let submit = Submit {
            definition: "REFUND".into(),
            document_id: id.into(),
            revision: 1,
            document: document.clone(),
            brief: Some(brief),
            ..Submit::default()
        };
        let request = submit_and_decide(engine, "support-agent", submit, report.map(|_| FINANCE).as_slice()).await?;
        if let Some((outcome, reason)) = report {
            let worker = Caller::user("refund-worker");
            let begin = Begin { request, document: Some(document), attachments: None, manual: false, reason: None };
            let attempt = engine.execute(&worker, begin).await?.attempt;
            let report = Report { attempt, outcome, reason: Some(reason.into()), status: None, result: None };
            engine.execute(&worker, report).await?;
        }
    }
    Ok(())
}

async fn submit_and_decide(engine: &Engine, requester: &str, submit: Submit, decisions: &[Decision]) -> Result<Id> {
    let mut request = engine.execute(&Caller::user(requester), submit).await?.request;
    for &(user, verdict, reason) in decisions {
        let task = request.steps.last().context("a sample has no step")?.task;
        let decide = Decide {
            on_behalf_of: None,
            task,
            revision: 1,
            verdict,
            reason: reason.map(str::to_owned),
            reason_code: None,
            attachments: Vec::new(),
        };
        request = engine.execute(&Caller::user(user), decide).await?;
    }
    Ok(request.id)
}

fn welcome(address: SocketAddr, logins: &[Name]) -> String {
    let (url, logins) = (format!("http://{address}"), logins.join(", "));
    format!(
        r#"
This is a demo. Its data is discarded when you stop it with Ctrl-C.

Logins:   {logins}
Password: {PASSWORD}

Submit an order. The reply has the request's id:
  curl -u buyer:{PASSWORD} {url}/api/v1/requests -H 'Content-Type: application/json' \
    -d '{{"definition": "PO_APPROVAL", "documentId": "PO-2001",
         "document": {{"total": 12500, "currency": "EUR", "vendor": "V-100", "costCenter": "CC-100"}}}}'

List the supervisor's tasks:
  curl -u supervisor:{PASSWORD} {url}/api/v1/tasks

Approve one, with its id in place of TASK:
  curl -u supervisor:{PASSWORD} {url}/api/v1/tasks/TASK/approve \
    -H 'Content-Type: application/json' -d '{{"revision": 1}}'

Read the audit trail, with the request's id in place of REQUEST:
  curl -u auditor:{PASSWORD} {url}/api/v1/requests/REQUEST/audit

Export an order's evidence, and open report.html in it:
  curl -u auditor:{PASSWORD} -o evidence.zip '{url}/api/v1/audit/export?documentId=PO-1005'

List the refunds that an automation proposed, and the case about the one whose payment went unanswered:
  curl -u operator:{PASSWORD} '{url}/api/v1/requests?documentType=refund'
  curl -u operator:{PASSWORD} {url}/api/v1/cases

List the running BPMN instances through Camunda 7's API:
  curl -u operator:{PASSWORD} {url}/engine-rest/process-instance
"#
    )
}
