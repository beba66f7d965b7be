//! The migration report, for people.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::io::{Result, Write};

use paraf_engine::model::{Obstacle, Severity};

use super::inventory::{Inventory, Skip};
use super::replies::{Call, CallKind};
use super::report::{EarlierReply, Finding, Grouped, Place, Report, StandIn, Status};
use crate::{counted, files};

pub fn report(out: &mut impl Write, report: &Report) -> Result<()> {
    let files = |status| report.files.iter().filter(move |file| file.status == status).map(|file| file.file);
    list(out, "Runs as it is", files(Status::Runs))?;
    list(out, "Runs unchanged, once what is listed below is in place", files(Status::NeedsSetup))?;
    list(out, "Must be changed", files(Status::MustChange))?;
    list(out, "Has nothing executable", files(Status::NotExecutable))?;
    let mut changes = BTreeMap::<_, Vec<_>>::new();
    report.must_change.iter().for_each(|finding| changes.entry(finding.obstacle).or_default().push(finding));
    for (obstacle, findings) in changes {
        list(out, &format!("To change: {}", obstacle.map_or("errors, which stop the deployment", title)), findings)?;
    }
    groups(out, "Topics that need a new worker, or a Rust delegate of that name", &report.new_topics)?;
    groups(out, "Topics that are external already, whose workers stay as they are", &report.existing_topics)?;
    groups(out, "Hosts that the http-connector calls, which --connector-hosts must allow", &report.hosts)?;
    list(out, "Connectors whose host is known only at run time, and must be allowed too", &report.computed_hosts)?;
    list(out, "Tasks that callers no longer wait for, so that the reply comes earlier", &report.earlier_replies)?;
    groups(out, "Called processes that are not among these files", &report.missing_processes)?;
    groups(out, "Decisions that are not among these files", &report.missing_decisions)?;
    groups(out, "Calls whose target is known only at run time", &report.computed_calls)?;
    list(out, "Other warnings", &report.remarks)
}

/// What was not checked.
pub fn left_out(out: &mut impl Write, inventory: &Inventory) -> Result<()> {
    inventory.failures.iter().try_for_each(|failure| writeln!(out, "error: {failure}"))?;
    let mut unrelated = 0;
    for skipped in &inventory.skipped {
        let reason = match skipped.reason {
            Skip::Scenario => "a scenario file, for paraf test",
            Skip::Directory => "a directory file",
            Skip::Cmmn => "Paraf does not run CMMN; model the case in BPMN",
            Skip::Generated => files::GENERATED_NOTE,
            Skip::Unrelated => {
                unrelated += 1;
                continue;
            }
        };
        writeln!(out, "skipped {}: {reason}", skipped.path)?;
    }
    if unrelated > 0 {
        writeln!(out, "skipped {} of other programs", counted(unrelated, "YAML or JSON file"))?;
    }
    Ok(())
}

fn title(obstacle: Obstacle) -> &'static str {
    match obstacle {
        Obstacle::JavaListener => "listeners in Java",
        Obstacle::BeanCall => "calls to beans outside tasks",
        Obstacle::ForeignScript => "scripts outside tasks that Paraf cannot run",
        Obstacle::JavaApi => "uses of Java's and Camunda's APIs",
        Obstacle::BrokenScript => "scripts with syntax errors",
    }
}

fn list(out: &mut impl Write, title: &str, items: impl IntoIterator<Item = impl Display>) -> Result<()> {
    let items: Vec<_> = items.into_iter().collect();
    if items.is_empty() {
        return Ok(());
    }
    writeln!(out, "{title} ({})", items.len())?;
    items.iter().try_for_each(|item| writeln!(out, "  {item}"))?;
    writeln!(out)
}

fn groups(out: &mut impl Write, title: &str, groups: &Grouped<impl Display>) -> Result<()> {
    let shown = groups.iter().map(|(name, places)| {
        fmt::from_fn(move |f| {
            f.write_str(name)?;
            places.iter().try_for_each(|place| write!(f, "\n    {place}"))
        })
    });
    list(out, title, shown)
}

impl Display for Place<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.file)?;
        self.line.iter().try_for_each(|line| write!(f, ":{line}"))?;
        self.element.iter().try_for_each(|element| write!(f, ": {element}"))
    }
}

impl Display for Finding<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let level = if self.severity == Severity::Error { "error: " } else { "" };
        write!(f, "{level}{}: {}", self.place, self.message)
    }
}

impl Display for StandIn<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}: in place of {}", self.place, self.replaces)
    }
}

impl Display for EarlierReply<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let call = |Call { kind, element }: &Call| match kind {
            CallKind::Start => format!("starts the process at {element}"),
            CallKind::CompleteTask => format!("completes {element}"),
            CallKind::Event => format!("triggers {element}"),
            CallKind::EndCalledProcess => format!("ends the process that {element} calls"),
        };
        let calls: Vec<_> = self.calls.iter().map(call).collect();
        write!(f, "{}: ran within the call that {}", self.place, calls.join(", or "))
    }
}
