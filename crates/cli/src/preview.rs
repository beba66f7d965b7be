//! `paraf preview`: explains the route of a sample document, on a throwaway database.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use paraf_engine::approval::{Course, SeatForecast, StepForecast};
use paraf_engine::commands::{Bootstrap, Deploy, MergeDirectory, Preview, PreviewRoute, Previewed};
use paraf_engine::model::{Format, compile_with, timer, yaml};
use paraf_engine::{Caller, Clock, Engine, File, Name, Store, Time, TimeZone};

use crate::{exit_status, files};

#[derive(clap::Args)]
pub struct Options {
    /// The approval definition
    definition: PathBuf,
    /// The sample document, in JSON or YAML
    document: PathBuf,
    /// The organisation: users, units, calendars and rates
    #[arg(long, value_name = "FILE")]
    org: PathBuf,
    /// Who submits the document
    #[arg(long = "as", value_name = "USER")]
    requester: String,
    /// Who made the document, if somebody else did
    #[arg(long, value_name = "USER")]
    created_by: Option<String>,
    /// Somebody who changed it; may be repeated
    #[arg(long, value_name = "USER")]
    editor: Vec<String>,
    /// The time of submission, such as 2027-04-01T09:00:00+02:00 [default: now]
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// The engine's IANA zone, in which times are shown
    #[arg(long, value_name = "ZONE", default_value = "UTC")]
    time_zone: String,
    /// Print the preview as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(options: Options) -> Result<ExitCode> {
    let zone = TimeZone::get(&options.time_zone)?;
    let at = options.at.as_ref().map(|time| timer::date(time, &zone)).transpose()?;
    let store = Store::scratch(None, at.map_or_else(Clock::real, Clock::stopped_at)).await?;
    let preview = preview(&options, &Engine::new(store.clone(), zone.clone())).await;
    store.discard().await?;
    let (preview, mut out) = (preview?, stdout().lock());
    if options.json {
        writeln!(out, "{}", serde_json::to_string_pretty(&preview)?)?;
    } else {
        let about = [preview.unit.as_ref().map(Name::to_string), preview.amount.as_ref().map(ToString::to_string)];
        let about: String = about.iter().flatten().map(|fact| format!(", {fact}")).collect();
        writeln!(out, "{}, submitted by {}{about}", preview.definition.key, preview.requester)?;
        preview.steps.iter().try_for_each(|step| write_step(&mut out, step, &zone))?;
    }
    let mut ahead = preview.steps.iter().filter(|step| step.course != Course::Detour).flat_map(|step| &step.seats);
    Ok(exit_status(ahead.all(|seat| seat.block.is_none())))
}

async fn preview(options: &Options, engine: &Engine) -> Result<Preview> {
    let org: MergeDirectory = yaml::read(&files::source(&options.org)?).map_err(anyhow::Error::msg)?;
    let document = yaml::parse(&files::source(&options.document)?).map_err(anyhow::Error::msg)?.value().clone();
    // A directory needs an administrator. Nobody signs in here, so it gets a hash that no password matches.
    engine.execute(&Caller::System, Bootstrap { password_hash: "!".into() }).await?;
    engine.execute(&Caller::System, org).await.with_context(|| options.org.display().to_string())?;
    let draft = Deploy { draft: true, ..Deploy::default() };
    let deployed = engine.deploy(&Caller::System, None, draft, with_tables(&options.definition)?).await?.reply;
    let preview = PreviewRoute {
        definition: Previewed::Version(deployed.drafts[0]),
        document,
        requester: Some(options.requester.as_str().into()),
        created_by: options.created_by.as_ref().map(Name::from),
        editors: options.editor.iter().map(Name::from).collect(),
    };
    let refused =
        |error: paraf_engine::Error| anyhow::anyhow!("the submission is refused with {}: {error}", error.code);
    engine.execute(&Caller::System, preview).await.map_err(refused)
}

/// A definition, and the DMN files that it names.
fn with_tables(path: &Path) -> Result<Vec<File>> {
    let own = File::new(&path.to_string_lossy(), files::read(path)?);
    ensure!(own.format == Some(Format::Approval), "{}: expected a name that ends in .yaml, .yml or .json", own.name);
    let tables = std::cell::RefCell::new(Vec::new());
    compile_with(Format::Approval, &own.name, &own.content, &|name| {
        let content = files::beside(path, name)?;
        tables.borrow_mut().push(File::new(&path.with_file_name(name).to_string_lossy(), content.clone()));
        Some(content)
    });
    Ok([own].into_iter().chain(tables.take()).collect())
}

fn write_step(out: &mut impl Write, step: &StepForecast, zone: &TimeZone) -> Result<()> {
    let course = match step.course {
        Course::Applies => "applies",
        Course::OverCap => "applies, because the cap on unattended approvals is reached",
        Course::PassedOver => "is passed over",
        Course::Detour => "applies only if an earlier step does not go well",
    };
    let within = step.within.as_ref().map_or(String::new(), |parallel| format!(" (in {parallel})"));
    writeln!(out, "\n{}{within} {course}", step.key)?;
    if let Some(guard) = &step.guard {
        writeln!(out, "  guard       {} is {}", guard.rule, guard.holds)?;
        guard.read.iter().try_for_each(|read| writeln!(out, "                {} = {}", read.expression, read.value))?;
    }
    if let Some(rule) = step.candidate_rule.as_ref().filter(|_| !step.seats.is_empty()) {
        writeln!(out, "  candidates  {rule}")?;
    }
    step.seats.iter().try_for_each(|seat| write_seat(out, seat))?;
    let show = |time: Time| time.in_zone(zone).strftime("%a %Y-%m-%d %H:%M %:z").to_string();
    let escalations = step.escalations.iter().map(|next| ("escalates", next.at, format!(" to {}", next.to)));
    let times = [("reminder", step.remind_at, String::new()), ("due", step.due_at, String::new())];
    for (label, time, more) in times.into_iter().chain(escalations) {
        time.iter().try_for_each(|&time| writeln!(out, "  {label:<10}  {}{more}", show(time)))?;
    }
    Ok(())
}

fn write_seat(out: &mut impl Write, seat: &SeatForecast) -> Result<()> {
    seat.each.iter().try_for_each(|value| writeln!(out, "  seat for    {value}"))?;
    if let Some(quorum) = &seat.quorum {
        let patience =
            if quorum.one_rejection_rejects { "one rejection rejects" } else { "rejected once out of reach" };
        writeln!(out, "  quorum      {} of {}; {patience}", quorum.needed, quorum.available)?;
    }
    for decider in &seat.deciders {
        let holder = decider.on_behalf_of.iter().map(|holder| format!(" for {holder}"));
        let grant = decider.grant.iter().flat_map(|grant| {
            let scope = grant.scope.iter().map(|unit| format!(" in {unit}"));
            let limit = grant.limit.iter().map(|limit| format!(" up to {limit}"));
            [format!(", as {}", grant.role)].into_iter().chain(scope).chain(limit)
        });
        writeln!(out, "  may decide  {}{}", decider.user, holder.chain(grant).collect::<String>())?;
    }
    for (user, reason) in seat.refused.iter().flat_map(|other| other.reasons.iter().map(|reason| (&other.user, reason)))
    {
        writeln!(out, "  may not     {user}: {} ({})", reason.message, reason.code)?;
    }
    if !seat.complete {
        writeln!(out, "              and more, who are not listed")?;
    }
    Ok(seat.block.iter().try_for_each(|block| writeln!(out, "  BLOCKS      {} ({})", block.message, block.code))?)
}
