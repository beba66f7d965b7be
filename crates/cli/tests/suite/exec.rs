//! `paraf exec`, with `examples/command.yaml`.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::json;

use crate::executors::stage::{Call, Job, Stage, eventually, service};
use crate::office::{merge_users, recorded};
use crate::program::{assert_says, example};

/// Each command leaves a line in `runs`.
const RUN: &str = "echo >> runs";

/// Runs until the test closes its stdin.
const LINGER: &str = "echo >> runs; echo started >&2; cat";

/// The example definition, with parts of it replaced.
fn stage(changes: &[(&str, &str)]) -> Stage {
    Stage::new(&changes.iter().fold(example("command.yaml"), |text, (old, new)| text.replace(old, new)), "")
}

/// With a guard, which the test plays.
fn guarded_stage() -> (Stage, TcpListener) {
    let (guard, url) = service();
    let config = format!("[targets.guard]\nurl = '{url}'\nsecret = '{}'\ntimeout = 100", "A".repeat(32));
    (Stage::new(&(example("command.yaml") + "businessSystem: { guard: guard }\n"), &config), guard)
}

impl Stage {
    fn exec_as(&self, user: &str, flags: &str, command: &[&str]) -> Job {
        let mut exec = self.folder.paraf(&["exec", "--definition", "COMMAND"]);
        exec.args(flags.split_whitespace()).arg("--").args(command).env("PARAF_PASSWORD", "a secret");
        Job::start(self.sign_in(&mut exec, user))
    }

    fn exec(&self, flags: &str, script: &str) -> Job {
        self.exec_as("buyer", flags, &["sh", "-c", script])
    }

    fn approve(&self, exec: &Job) -> String {
        let request = request_of(exec);
        self.decide("supervisor", &request, "approve");
        request
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.path(name), text).unwrap();
        fs::set_permissions(self.folder.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }

    fn runs(&self) -> usize {
        fs::read_to_string(self.folder.path("runs")).unwrap_or_default().lines().count()
    }

    /// Gives the guard's call before execution, which holds up the begin until it is answered.
    fn approve_past(&self, guard: &TcpListener, exec: &Job) -> Call {
        std::thread::scope(|scope| {
            scope.spawn(|| self.approve(exec));
            Call::to(guard).reply(200, r#"{"allow": true}"#);
        });
        let call = Call::to(guard);
        assert_eq!(call.body["before"], "execution");
        call
    }
}

fn request_of(exec: &Job) -> String {
    exec.says("/api/v1/requests/")
}

#[test]
fn the_approved_command_line_runs_as_it_was_given() {
    let stage = stage(&[]);
    let script = r#"printf '[%s]' "$@"; cat; echo "${PARAF_TOKEN-none} ${PARAF_PASSWORD-none}"; echo aside >&2"#;
    let command = ["sh", "-c", script, "sh", "two words", "$HOME; `id` * 'é\"", "", "--id", "a\nb"];
    let mut exec = stage.exec_as("buyer", "--reason why --source whence --consequence whither", &command);
    exec.child.stdin.take().unwrap().write_all(b"input\n").unwrap();
    let shown = stage.request(&request_of(&exec));
    assert_eq!(shown["document"]["command"], json!(command));
    let proposal = &shown["proposal"];
    assert_eq!(
        [&proposal["reason"], &proposal["sources"][0], &proposal["consequences"][0]],
        ["why", "whence", "whither"]
    );
    assert_eq!(exec.stdout(), "");

    let request = stage.approve(&exec);
    exec.ends_with(0);
    assert_eq!(exec.stdout(), "[two words][$HOME; `id` * 'é\"][][--id][a\nb]input\nnone none\n");
    assert_says(&exec.stderr(), &["aside\n"]);
    assert_eq!(stage.story(&request), "executed done");
}

#[test]
fn a_request_that_is_turned_down_runs_nothing() {
    let stage = stage(&[]);
    for (verdict, status, story) in
        [("reject", 10, "rejected"), ("request-change", 10, "changes_requested"), ("cancel", 12, "cancelled")]
    {
        let mut exec = stage.exec("", RUN);
        let request = request_of(&exec);
        if verdict == "cancel" {
            stage.cancel(&request)
        } else {
            stage.decide("supervisor", &request, verdict)
        }
        exec.ends_with(status);
        assert_eq!((stage.story(&request).as_str(), stage.runs()), (story, 0));
        assert_eq!(exec.stderr().lines().count(), 2, "the link and the verdict: {}", exec.stderr());
    }
}

#[test]
fn a_pending_request_expires() {
    let stage = stage(&[("P1D", "PT1S")]);
    stage.exec("", RUN).ends_with(11);
    assert_eq!(stage.runs(), 0);
}

#[test]
fn an_approval_expires() {
    let stage = stage(&[("PT1H", "PT1S")]);
    let mut exec = stage.exec("", RUN);
    let request = request_of(&exec);
    exec.signal(Signal::STOP);
    stage.approve(&exec);
    eventually(|| stage.story(&request), || (stage.story(&request) == "expired").then_some(()));
    exec.signal(Signal::CONT);
    exec.ends_with(11);
    assert_eq!(stage.runs(), 0);
}

#[test]
fn a_failure_is_unknown_unless_its_status_is_said_to_be_harmless() {
    let stage = stage(&[]);
    for (flags, script, story) in [
        ("", "exit 3", "unknown unknown"),
        ("--no-effect-on 4", "exit 3", "unknown unknown"),
        ("--no-effect-on 9 --no-effect-on 137", "kill -9 $$", "unknown unknown"),
        ("--no-effect-on 3", "exit 3", "cancelled no-effect"),
        ("--no-effect-on 3 --id kept", "exit 3", "approved no-effect"),
    ] {
        let mut exec = stage.exec(flags, script);
        let request = stage.approve(&exec);
        exec.ends_with(13);
        assert_eq!(stage.story(&request), story, "{flags} {script}");
    }
}

#[test]
fn what_changes_while_it_waits_is_not_run() {
    let stage = stage(&[]);
    let script = format!("#!/bin/sh\n{RUN}\n");
    let cases: [(&[(&str, &str)], &str); 4] = [
        (&[("job", &format!("{script}{RUN}\n"))], "/programSha256"),
        (&[("a.sql", "other")], "/files/a.sql"),
        (&[("a.sql", "b"), ("b.sql", "a")], "/files/b.sql"),
        (&[("more.yaml", "ticket: 2")], "/ticket"),
    ];
    let start = || {
        let files = [("job", script.as_str()), ("a.sql", "a"), ("b.sql", "b"), ("more.yaml", "ticket: 1")];
        files.iter().for_each(|(name, text)| stage.write(name, text));
        let exec = stage.exec_as("buyer", "--attach a.sql --attach b.sql --fields more.yaml", &["./job"]);
        (request_of(&exec), exec)
    };
    for (edits, field) in cases {
        let (request, mut exec) = start();
        edits.iter().for_each(|(name, text)| stage.write(name, text));
        stage.approve(&exec);
        exec.ends_with(12);
        assert_says(&exec.stderr(), &[field]);
        assert_eq!((stage.story(&request).as_str(), stage.runs()), ("superseded", 0));
    }

    let (request, mut exec) = start();
    fs::remove_file(stage.folder.path("a.sql")).unwrap();
    stage.approve(&exec);
    exec.ends_with(14);
    assert_eq!((stage.story(&request).as_str(), stage.runs()), ("cancelled", 0));

    let (request, mut exec) = start();
    stage.approve(&exec);
    exec.ends_with(0);
    assert_eq!((stage.story(&request).as_str(), stage.runs()), ("executed done", 1));
}

#[test]
fn a_program_that_cannot_start_has_no_effect() {
    let stage = stage(&[]);
    stage.exec_as("buyer", "", &["./job"]).ends_with(1);
    stage.write("job", "#!/no/such/interpreter\n");
    let mut exec = stage.exec_as("buyer", "", &["./job"]);
    let request = stage.approve(&exec);
    exec.ends_with(14);
    assert_eq!(stage.story(&request), "cancelled no-effect");
}

#[test]
fn an_id_is_taken_up_again_and_never_runs_twice() {
    let stage = stage(&[]);
    let mut first = stage.exec("--id once", RUN);
    let request = request_of(&first);
    first.signal(Signal::INT);
    first.ends_with(130);
    assert_eq!(stage.story(&request), "pending");
    stage.approve(&first);

    let mut other = stage.exec("--id once", LINGER);
    other.ends_with(1);
    assert_says(&other.stderr(), &["--id was used for another command"]);
    for status in [0, 14] {
        stage.exec("--id once", RUN).ends_with(status);
        assert_eq!((stage.story(&request).as_str(), stage.runs()), ("executed done", 1));
    }
}

#[test]
fn an_id_runs_again_only_after_a_failure_with_no_effect() {
    let (stage, fail) = (stage(&[]), "echo >> runs; exit 3");
    let mut exec = stage.exec("--id job --no-effect-on 3", fail);
    let request = stage.approve(&exec);
    exec.ends_with(13);
    stage.exec("--id job", fail).ends_with(13);
    stage.exec("--id job", fail).ends_with(14);
    assert_eq!((stage.story(&request).as_str(), stage.runs()), ("unknown no-effect unknown", 2));
}

#[test]
fn of_two_processes_with_one_id_one_runs_the_command() {
    let stage = stage(&[]);
    let mut both = [stage.exec("--id once", RUN), stage.exec("--id once", RUN)];
    assert_eq!(request_of(&both[0]), request_of(&both[1]));
    let request = stage.approve(&both[0]);
    let mut statuses = both.each_mut().map(Job::status);
    statuses.sort();
    assert_eq!(statuses, [Some(0), Some(14)]);
    assert_eq!((stage.story(&request).as_str(), stage.runs()), ("executed done", 1));
}

#[test]
fn a_proposer_who_may_not_run_it_is_told_before_anybody_approves() {
    let stage = stage(&[("user(requester)", "role('deployer')")]);
    let states = || stage.admin.get("/api/v1/requests?documentId=job").ok()["items"][0]["state"].clone();
    let mut exec = stage.exec("--id job", RUN);
    exec.ends_with(14);
    assert_says(&exec.stderr(), &["not among the definition's `executors`"]);
    assert_eq!(states(), "cancelled");

    let roles = |second| json!([{ "role": "requester" }, { "role": second }]);
    let users =
        json!([{ "id": "buyer", "roles": roles("deployer") }, { "id": "operator", "roles": roles("operator") }]);
    merge_users(&stage.admin, users);
    let request = request_of(&stage.exec("--id buyers", RUN));
    stage.exec_as("operator", "--id buyers", &["sh", "-c", RUN]).ends_with(14);
    assert_eq!(stage.story(&request), "pending", "somebody else's request is left alone");
    assert_eq!(recorded(&stage.admin, &stage.request(&request), "execution.refused"), 0);
}

#[test]
fn a_signal_while_it_waits_cancels_the_request() {
    let stage = stage(&[]);
    for (signal, status) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let mut exec = stage.exec("", RUN);
        let request = request_of(&exec);
        exec.signal(signal);
        exec.ends_with(status);
        assert_eq!((stage.story(&request).as_str(), stage.runs()), ("cancelled", 0));
    }
}

#[test]
fn a_signal_between_the_approval_and_the_start_runs_nothing() {
    let (stage, guard) = guarded_stage();
    for (flags, guard_status, story) in
        [("", 200, "cancelled no-effect"), ("--id kept", 200, "approved no-effect"), ("", 500, "cancelled")]
    {
        let mut exec = stage.exec(flags, RUN);
        let begin = stage.approve_past(&guard, &exec);
        exec.signal(Signal::INT);
        exec.says("Interrupted");
        begin.reply(guard_status, r#"{"allow": true}"#);
        exec.ends_with(130);
        assert_eq!((stage.story(&request_of(&exec)).as_str(), stage.runs()), (story, 0));
    }
}

#[test]
fn sigterm_reaches_the_running_command_and_its_end_is_reported() {
    let stage = stage(&[]);
    let finishing = "trap 'exit 0' TERM; echo started >&2; read line";
    for (script, status, story) in
        [("echo started >&2; exec cat", 13, "unknown unknown"), (finishing, 0, "executed done")]
    {
        let mut exec = stage.exec("", script);
        let request = stage.approve(&exec);
        exec.says("started");
        exec.signal(Signal::TERM);
        exec.ends_with(status);
        assert_eq!(stage.story(&request), story);
    }
}

#[test]
fn the_lease_is_kept_for_as_long_as_the_command_runs() {
    let stage = stage(&[("PT5M", "PT3S")]);
    let mut exec = stage.exec("", LINGER);
    let request = stage.approve(&exec);
    let extensions = || recorded(&stage.admin, &stage.request(&request), "execution.extended");
    eventually(|| exec.stderr(), || (extensions() > 3).then_some(()));
    assert_eq!(stage.story(&request), "executing running");
    drop(exec.child.stdin.take());
    exec.ends_with(0);
    assert_eq!(stage.story(&request), "executed done");
}

#[test]
fn a_command_whose_lease_was_lost_runs_on_and_is_reported() {
    let stage = stage(&[("PT5M", "PT1S")]);
    let mut exec = stage.exec("", LINGER);
    let request = stage.approve(&exec);
    exec.says("started");
    exec.signal(Signal::STOP);
    eventually(|| stage.story(&request), || stage.story(&request).starts_with("unknown").then_some(()));
    exec.signal(Signal::CONT);
    exec.says("its lease has ended");
    drop(exec.child.stdin.take());
    exec.ends_with(0);
    assert_eq!((stage.story(&request).as_str(), stage.runs()), ("executed done", 1));
}

#[test]
fn it_waits_through_a_restart_of_the_server() {
    let mut stage = stage(&[]);
    let mut exec = stage.exec("", RUN);
    request_of(&exec);
    stage.server.kill();
    exec.says("Trying again");
    stage.restart();
    let request = stage.approve(&exec);
    exec.ends_with(0);
    assert_eq!((stage.story(&request).as_str(), stage.runs()), ("executed done", 1));
}

#[test]
fn a_report_that_is_given_up_can_be_made_by_hand() {
    let mut stage = stage(&[]);
    let mut exec = stage.exec("", LINGER);
    let request = stage.approve(&exec);
    exec.says("started");
    stage.server.kill();
    drop(exec.child.stdin.take());
    exec.says("Trying again");
    exec.signal(Signal::INT);
    exec.ends_with(15);

    stage.restart();
    let mut report = stage.folder.paraf(&exec.says("Report it with: paraf ").split(' ').collect::<Vec<_>>());
    Job::start(stage.sign_in(&mut report, "buyer")).ends_with(0);
    assert_eq!(stage.story(&request), "executed done");
}
