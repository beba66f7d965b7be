//! Bundles of evidence: what they hold, who gets them, and that they show any change.

use std::io::{Cursor, Read, Write};
use std::time::Duration;

use paraf_engine::commands::*;
use paraf_engine::export::{BundleCheck, Export, Subject};
use paraf_engine::{Caller, Code, Error};
use paraf_testkit::{Database, on_both_databases};
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use crate::sealing::Vault;
use crate::tampering::{alter, disarm};
use crate::world::*;

on_both_databases!(async a_bundle_shows_any_change, an_auditor_gets_only_their_scope, the_report_lists_each_kind_of_exception,
    a_definitions_tables_are_evidence_too, a_case_is_evidence_within_its_unit);

const TRIP: &str = "
code: TRIP
name: Trip
submitters: role('requester')
document:
  type: trip
  unit: unit
  schema: { type: object, properties: { unit: { type: string }, purpose: { type: string } } }
nodes:
  - { key: CHECK, type: approval, candidateRule: role('approver') }
";

async fn travelling(database: Database) -> (World, Vault) {
    let world = World::new(database).await;
    let vault = Vault::of(&world).await;
    world.organise(SYSTEM).await;
    let units = json!([{ "id": "north" }, { "id": "harbour", "parent": "north" }, { "id": "south" }]);
    let users = json!([{ "id": "north-auditor", "roles": [{ "role": "auditor", "scope": "north" }] }]);
    world
        .ok(SYSTEM, serde_json::from_value::<MergeDirectory>(json!({ "units": units, "users": users })).unwrap())
        .await;
    world.deploy_file(SYSTEM, "trip.yaml", TRIP).await.unwrap();
    (world, vault)
}

async fn trip(world: &World, id: &str, revision: u64, unit: &str) -> paraf_engine::approval::RequestView {
    let document = json!({ "unit": unit, "purpose": "<script>alert(1)</script>" });
    let submit = Submit { definition: "TRIP".into(), document_id: id.into(), revision, document, ..Submit::default() };
    world.ok(&Caller::user("requester"), submit).await.request
}

fn document(id: &str) -> Subject {
    Subject::Document { id: id.into(), kind: None }
}

fn period(unit: Option<&str>, from: &str, to: &str) -> Subject {
    Subject::Period { unit: unit.map(Into::into), from: from.into(), to: to.into() }
}

pub async fn export(world: &World, user: &str, subject: Subject) -> Result<Vec<u8>, Error> {
    Ok(world.engine.export(&Caller::user(user), Export { tenant: None, subject }).await?.zip)
}

pub fn file(zip: &[u8], name: &str) -> String {
    let mut text = String::new();
    zip::ZipArchive::new(Cursor::new(zip)).unwrap().by_name(name).unwrap().read_to_string(&mut text).unwrap();
    text
}

async fn a_case_is_evidence_within_its_unit(database: Database) {
    let (world, vault) = travelling(database).await;
    world
        .ok(SYSTEM, serde_json::from_value::<MergeDirectory>(json!({ "caseTypes": [{ "id": "LOST" }] })).unwrap())
        .await;
    let open = OpenCase {
        kind: "LOST".into(),
        title: "A lost ticket".into(),
        unit: Some("south".into()),
        ..OpenCase::default()
    };
    let case = world.ok(SYSTEM, open).await.case.id;
    let receipt =
        Attachment::stored(Label { name: "receipt".into(), ..Label::default() }, b"twelve euros".as_slice().into());
    world.ok(SYSTEM, ActOnCase { case, act: CaseAct::Attach(receipt.clone()), text: None }).await;
    for subject in [Subject::Case(case), period(Some("south"), "2000-01-01", "2100-01-01")] {
        let zip = export(&world, "auditor", subject).await.unwrap();
        assert_eq!(BundleCheck::of(&zip, vault.files.public().unwrap()).unwrap().faults.listed, [""; 0]);
        let report = file(&zip, "report.html");
        assert!(
            ["case LOST", "A lost ticket", "twelve euros", &receipt.sha256().to_string()]
                .iter()
                .all(|part| report.contains(part)),
            "{report}"
        );
    }
    assert_eq!(code(export(&world, "north-auditor", Subject::Case(case)).await), Some(Code::NotFound));
}

async fn a_bundle_shows_any_change(database: Database) {
    let (world, vault) = travelling(database).await;
    let request = trip(&world, "T-1", 1, "north").await;
    world.ok(&Caller::user("approver"), Decide { reason: Some("=1+1;@SUM(A1)".into()), ..approve(&request) }).await;
    let zip = export(&world, "auditor", document("T-1")).await.unwrap();
    let check = |file: &[u8]| BundleCheck::of(file, vault.files.public().unwrap()).unwrap();
    let found = check(&zip);
    assert_eq!((found.faults.listed, found.documents, found.entries, found.unchecked), (vec![], 1, 2, vec![]));
    let (report, table) = (file(&zip, "report.html"), file(&zip, "decisions.csv"));
    assert!(report.contains("alert(1)") && !report.contains("<script") && report.contains("code: TRIP"), "{report}");
    assert!(table.contains("trip,T-1,1,north,") && table.contains(",'=1+1;'@SUM(A1),"), "{table}");

    fn replace(text: &mut Value, from: &str, to: &str) {
        *text = text.as_str().unwrap().replace(from, to).into();
    }
    type Edit = fn(&mut Value);
    let cases: [(Edit, &str); 10] = [
        (|bundle| replace(&mut bundle["chains"][0]["entries"][1], "approver", "admin"), "not those that were sealed"),
        (|bundle| drop(bundle["chains"][0]["entries"].as_array_mut().unwrap().pop()), "not those that were sealed"),
        (|bundle| bundle["chains"][0]["entries"].as_array_mut().unwrap().reverse(), "not those that were sealed"),
        (|bundle| bundle["chains"] = json!([bundle["chains"][0], bundle["chains"][0]]), "not those that were sealed"),
        (|bundle| drop(bundle["pages"][0].as_array_mut().unwrap().remove(0)), "not those that were sealed"),
        (|bundle| bundle["chains"][0]["parts"] = json!({}), "a document or comment was altered"),
        (|bundle| bundle["chains"][0]["parts"]["99"] = json!("AAAA"), "a document or comment was altered"),
        (|bundle| bundle["definitions"][0]["content"] = json!("AAAA"), "was altered or removed"),
        (|bundle| bundle["chains"] = json!([]), "belongs to no chain"),
        (|bundle| replace(&mut bundle["checkpoint"]["body"], "2030", "2029"), "the checkpoint is forged"),
    ];
    for (edit, expected) in cases {
        let mut bundle = serde_json::from_str(&file(&zip, "evidence.json")).unwrap();
        edit(&mut bundle);
        let faults = check(bundle.to_string().as_bytes()).faults.listed;
        assert!(matches!(&faults[..], [fault] if fault.contains(expected)), "{expected}: {faults:?}");
    }
    let mut doctored = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for name in ["evidence.json", "report.html", "decisions.csv"] {
        doctored.start_file(name, SimpleFileOptions::default()).unwrap();
        doctored.write_all(file(&zip, name).replace("<bdi>approver", "<bdi>admin").as_bytes()).unwrap();
    }
    assert_eq!(
        check(doctored.finish().unwrap().get_ref()).faults.listed,
        ["report.html is not what the evidence gives"]
    );

    let erased = crate::erasure::cancelled(&world, &world).await.id;
    world.ok(SYSTEM, Erase { data: DataOf::Document(erased), reason: Some("asked for".into()) }).await;
    assert_eq!(code(export(&world.replica().await, "auditor", document("E-1")).await), Some(Code::NotSealed));
    let zip = export(&world, "auditor", document("E-1")).await.unwrap();
    assert_eq!((check(&zip).faults.count, check(&zip).erased), (0, 4));
    assert_eq!(file(&zip, "report.html").matches("(erased)").count(), 4);

    disarm(&world);
    alter(&world, "DELETE FROM parts");
    assert!(export(&world, "auditor", document("T-1")).await.unwrap_err().message.contains("does not verify"));
}

async fn an_auditor_gets_only_their_scope(database: Database) {
    let (world, _vault) = travelling(database).await;
    trip(&world, "T-north", 1, "north").await;
    let south = trip(&world, "T-south", 1, "south").await.id.root;
    trip(&world, "T-moved", 1, "south").await;
    trip(&world, "T-moved", 2, "north").await;
    world.advance(Duration::from_secs(24 * 3600));
    trip(&world, "T-harbour", 1, "harbour").await;

    let (first, second) = ("2030-01-07", "2030-01-08");
    for (user, subject, expected) in [
        ("auditor", period(None, first, second), Ok("T-north T-south T-moved T-harbour")),
        ("auditor", period(Some("north"), first, first), Ok("T-north T-moved")),
        ("auditor", period(Some("north"), "2030-01-07T09:00:00.001Z", second), Ok("T-harbour")),
        ("auditor", period(Some("south"), second, second), Ok("")),
        ("north-auditor", period(Some("north"), first, second), Ok("T-north T-harbour")),
        ("north-auditor", document("T-harbour"), Ok("T-harbour")),
        ("north-auditor", document("T-south"), Err(Code::NotFound)),
        ("north-auditor", document("T-moved"), Err(Code::NotPermitted)),
        ("north-auditor", period(Some("south"), first, second), Err(Code::NotPermitted)),
        ("north-auditor", period(None, first, second), Err(Code::NotPermitted)),
        ("requester", document("T-north"), Err(Code::NotPermitted)),
        ("operator", document("T-north"), Err(Code::NotPermitted)),
        ("auditor", period(Some("west"), first, second), Err(Code::NotFound)),
        ("auditor", period(None, second, "2030-01-06"), Err(Code::InvalidRequest)),
        ("auditor", period(None, "07.01.2030", second), Err(Code::InvalidRequest)),
    ] {
        let found = export(&world, user, subject.clone()).await.map_err(|error| error.code).map(|zip| {
            let evidence = file(&zip, "evidence.json");
            let traces = [south.to_string(), hex::encode(south.0.to_be_bytes())];
            assert_eq!(evidence.contains("T-south"), traces.iter().any(|trace| evidence.contains(trace)));
            words(["T-north", "T-south", "T-moved", "T-harbour"].iter().filter(|id| evidence.contains(*id)))
        });
        assert_eq!(found, expected.map(str::to_owned), "{user} {subject:?}");
    }
    let zip = export(&world, "north-auditor", period(Some("north"), first, second)).await.unwrap();
    assert!(BundleCheck::of(&zip, None).unwrap().notes[0].ends_with("outside the exporter's scope: 1"));
    let abroad = Export { tenant: Some("other".into()), subject: document("T-north") };
    assert_eq!(code(world.engine.export(&Caller::user("auditor"), abroad).await), Some(Code::NotPermitted));
}

async fn the_report_lists_each_kind_of_exception(database: Database) {
    let (world, _vault) = travelling(database).await;
    let users = json!([
        { "id": "deputy" },
        { "id": "other", "roles": [{ "role": "approver" }] },
        { "id": "away", "roles": [{ "role": "approver" }],
          "absent": { "from": "2030-01-01", "until": "2030-02-01", "substitute": "nobody" } },
        { "id": "erp", "kind": "service", "roles": [{ "role": "submit-on-behalf" }] },
    ]);
    world.ok(SYSTEM, directory(users)).await;
    let until = Some("2030-02-01T00:00:00Z".parse().unwrap());
    world.ok(&Caller::user("approver"), Delegate { to: "deputy".into(), until, ..Delegate::default() }).await;
    for user in ["approver", "deputy", "nobody"] {
        world.ok(&Caller::user(user), approve(&trip(&world, &format!("by-{user}"), 1, "north").await)).await;
    }
    let task = approve(&trip(&world, "moved", 1, "north").await).task;
    let reassign = Reassign { task, from: None, to: "other".into(), reason: Some("has left".into()) };
    world.ok(&Caller::user("operator"), reassign).await;
    world.ok(&Caller::user("erp").on_behalf_of("requester"), expense()).await;
    let petty = "{ code: PETTY, submitters: role('requester'), unattended: allow, \
                 document: { type: petty, schema: { type: object, properties: { large: { type: boolean } } } }, \
                 nodes: [{ key: CHECK, guard: document.large, candidateRule: role('approver') }] }";
    world.deploy_file(SYSTEM, "petty.yaml", petty).await.unwrap();
    let small = Submit { definition: "PETTY".into(), document: json!({ "large": false }), ..expense() };
    world.ok(&Caller::user("requester"), small).await;

    let zip = export(&world, "auditor", period(None, "2030-01-07", "2030-01-07")).await.unwrap();
    let (report, table) = (file(&zip, "report.html"), file(&zip, "decisions.csv"));
    let summary = "delegated: 1, substituted: 1, reassigned: 1, corrected: 1, unattended: 1, acted-for: 1";
    assert!(report.contains(summary), "{report}");
    for row in [",approver,,,", ",deputy,approver,delegated,", ",nobody,away,substituted,"] {
        assert!(table.contains(row), "{table}");
    }
    assert_eq!(code(export(&world, "auditor", document("E-1")).await), Some(Code::InvalidRequest), "two types have it");
}

async fn a_definitions_tables_are_evidence_too(database: Database) {
    let (world, vault) = travelling(database).await;
    let table = include_str!("../../../model/tests/data/approvers.dmn");
    let definition = format!("{TRIP}rules: {{ 'approver(amount, category)': {{ dmn: t.dmn, output: role }} }}");
    let files = vec![File::new("trip.yaml", definition.as_bytes()), File::new("t.dmn", table.as_bytes())];
    let deployed = world.engine.deploy(SYSTEM, None, Deploy { draft: true, ..Deploy::default() }, files).await;
    world.ok(SYSTEM, PublishVersion { definition: deployed.unwrap().reply.drafts[0] }).await;
    trip(&world, "T-1", 1, "north").await;

    let zip = export(&world, "auditor", document("T-1")).await.unwrap();
    let faults = |file: &[u8]| BundleCheck::of(file, vault.files.public().unwrap()).unwrap().faults.count;
    assert!(file(&zip, "report.html").contains("decisionTable"));
    let mut bundle: Value = serde_json::from_str(&file(&zip, "evidence.json")).unwrap();
    bundle["definitions"][0]["tables"][0] = json!("AAAA");
    assert_eq!((faults(&zip), faults(bundle.to_string().as_bytes())), (0, 1));

    assert_eq!(vault.faults(&world).await, Vec::<String>::new());
    alter(&world, "DELETE FROM resources WHERE name = 't.dmn'");
    assert!(vault.faults(&world).await.concat().contains("version 2 of the definition TRIP is not what was published"));
}
