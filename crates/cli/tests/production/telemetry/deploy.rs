//! The files in `deploy`, judged by the tools that read them and held against the server.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use paraf_testkit::{Backend, Database, workspace_root};

use super::{debian_tool, python_tools};
use crate::office::{admin, serve};
use crate::program::{Folder, assert_says, exits_with};

#[test]
fn the_alerts_pass_their_cases() {
    let promtool = || debian_tool("promtool", "prometheus");
    exits_with(0, promtool().args(["check", "rules"]).arg(path("prometheus/alerts.yml")));
    exits_with(0, promtool().args(["test", "rules"]).arg(path("prometheus/alerts.test.yml")));
}

#[test]
fn each_alert_has_a_case_and_a_section_of_the_runbook_that_names_it() {
    let [rules, cases, runbook] =
        ["prometheus/alerts.yml", "prometheus/alerts.test.yml", "../docs/runbook.md"].map(read);
    let alerts: Vec<_> = rules.split("- alert: ").skip(1).collect();
    assert!(!alerts.is_empty());
    let first_line = |text: &str| text.lines().next().unwrap().to_owned();
    for alert in alerts {
        let (name, anchor) = (first_line(alert), first_line(alert.split_once("docs/runbook.md#").expect(alert).1));
        assert_says(&cases, &[&format!("alertname=\"{name}\"")]);
        let mut sections = runbook.split("\n## ");
        let section = sections.find(|section| first_line(section).to_lowercase().replace(' ', "-") == anchor);
        assert_says(section.expect(&anchor), &[&format!("`{name}`")]);
    }
}

#[test]
fn the_alerts_and_the_docs_name_only_metrics_that_the_server_exposes_and_the_docs_name_all() {
    let database = Database::new(Backend::Sqlite);
    let scrape = admin(&serve(&database)).get("/metrics").text;
    let exposed: Vec<_> = scrape.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()).collect();
    let [rules, page, runbook] = ["prometheus/alerts.yml", "../docs/telemetry.md", "../docs/runbook.md"].map(read);
    for text in [&rules, &page, &runbook] {
        let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
        let named: Vec<_> = words.filter(|word| word.starts_with("paraf_")).collect();
        assert!(!named.is_empty());
        named.iter().for_each(|name| assert!(exposed.contains(&name.trim_end_matches("_bucket")), "{name}"));
    }
    exposed.iter().for_each(|name| assert!(page.contains(&format!("`{name}`")), "{name} is not in the docs"));
}

#[test]
fn the_manifests_fit_the_schemas_of_kubernetes() {
    let validator = python_tools().join("venv/bin/kubernetes-validate");
    let validate = |status, file: PathBuf| exits_with(status, Command::new(&validator).arg("--strict").arg(file));
    let said: String =
        fs::read_dir(path("kubernetes")).unwrap().map(|file| validate(0, file.unwrap().path())).collect();
    // It passes a kind that it has no schema for, with a warning.
    assert_eq!(said.matches("passed for resource").count(), 4, "{said}");
    let misspelt =
        Folder::with(&[("bad.yaml", &read("kubernetes/deployment.yaml").replace("livenessProbe", "liveProbe"))]);
    assert_says(&validate(1, misspelt.path("bad.yaml")), &["liveProbe"]);
}

#[test]
fn the_compose_file_is_valid_and_has_no_default_password() {
    let (passwords, folder) = (["POSTGRES_PASSWORD", "PARAF_ADMIN_PASSWORD"], Folder::with(&[("empty", "")]));
    let config = || {
        let mut compose = debian_tool("docker-compose", "docker-compose");
        compose.arg("--env-file").arg(folder.path("empty")).arg("--file").arg(path("compose.yaml")).arg("config");
        compose.envs(passwords.map(|name| (name, "given")));
        compose
    };
    assert_says(&exits_with(0, &mut config()), &["paraf-1", "paraf-2", "postgres://paraf:given@postgres/paraf"]);
    for name in passwords {
        let output = config().env_remove(name).output().unwrap();
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains("set it to"),
            "{output:?}"
        );
    }
}

fn path(name: &str) -> PathBuf {
    workspace_root().join("deploy").join(name)
}

fn read(name: &str) -> String {
    fs::read_to_string(path(name)).unwrap()
}
