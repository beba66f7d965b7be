//! `paraf test`: runs scenario files on the real engine under virtual time.

mod actions;
mod business_system;
mod cases;
mod comparison;
mod execution;
mod expect;
mod fields;
mod file;
mod outcome;
mod process;
mod world;

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};
use paraf_engine::{Clock, Store, Time};

use crate::{exit_status, files, serve};
use file::{Scenario, ScenarioFile};
use world::World;

/// `postgres` is a URL at which each scenario gets a schema of its own.
pub async fn run(paths: &[PathBuf], postgres: Option<&str>) -> Result<ExitCode> {
    ensure!(
        postgres.is_none_or(|url| matches!(url.split_once("://"), Some(("postgres" | "postgresql", _)))),
        "--database takes a postgres:// URL here; leave it out to test on throwaway SQLite files"
    );
    let mut interrupt = pin!(serve::stop_signal()?);
    let mut tally = Tally::default();
    for path in scenario_files(paths)? {
        let file = match ScenarioFile::read(&path) {
            Ok(file) => file,
            Err(error) => {
                tally.fail(&format!("{error:#}"))?;
                continue;
            }
        };
        for (index, scenario) in file.scenarios().iter().enumerate() {
            let clock = Clock::stopped_at(file.start);
            let store = Store::scratch(postgres, clock.clone()).await?;
            let played = tokio::select! {
                played = play(&file, index, scenario, store.clone(), clock) => played,
                () = &mut interrupt => Err(anyhow!("interrupted")),
            };
            store.discard().await?;
            match played? {
                None => tally.pass(&format!("{}: {}", path.display(), scenario.name))?,
                Some(failure) => tally.fail(&failure)?,
            }
        }
    }
    writeln!(stdout(), "{} passed, {} failed", tally.passed, tally.failed)?;
    Ok(exit_status(tally.failed == 0))
}

/// Plays a file's first scenario on a database that is kept, `shift` milliseconds later than it says.
pub async fn replay(path: &Path, database: &str, shift: i64) -> Result<()> {
    let file = ScenarioFile::read(path)?;
    let clock = Clock::stopped_at(Time::from_millis(file.start.millis() + shift));
    let store = Store::open(database, clock.clone()).await?;
    play(&file, 0, &file.scenarios()[0], store, clock.clone())
        .await?
        .map_or(Ok(()), |failure| Err(anyhow!(failure)))?;
    ensure!(clock.now() <= Clock::real().now(), "{} runs into the future", path.display());
    Ok(())
}

fn scenario_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut all = Vec::new();
    for path in paths {
        if path.is_dir() {
            let below = files::below(path)?;
            for folder in &below.generated {
                writeln!(stdout(), "skipped {}: {}", folder.display(), files::GENERATED_NOTE)?;
            }
            let found: Vec<_> = below.files.into_iter().filter(|file| files::is_scenario_file(file)).collect();
            ensure!(!found.is_empty(), "found no *.test.yaml file in {}", path.display());
            all.extend(found);
        } else {
            all.push(path.clone());
        }
    }
    Ok(all)
}

/// Gives the report of the first step that fails.
async fn play(
    file: &ScenarioFile,
    index: usize,
    scenario: &Scenario,
    store: Store,
    clock: Clock,
) -> Result<Option<String>> {
    let mut world = World::new(file, store, clock).await?;
    let failure = |pointer: &str, what: &str, error: &str| {
        let error = error.replace('\n', "\n     ");
        Ok(Some(format!("{}: {}\n     {what}\n     {error}", file.place(pointer), scenario.name)))
    };
    if scenario.steps.is_empty() {
        return failure(&format!("/scenarios/{index}"), "steps: []", "a scenario needs at least one step");
    }
    for step in file.steps_of(index) {
        if let Err(error) = world.take(&step.value).await {
            let what = format!("{}: {}", step.label, fields::show(&step.value));
            let notes = process::failed_jobs(&world).await?;
            return failure(&step.pointer, &what, &format!("{error:#}{notes}"));
        }
    }
    Ok(None)
}

#[derive(Default)]
struct Tally {
    passed: u64,
    failed: u64,
}

impl Tally {
    fn pass(&mut self, name: &str) -> Result<()> {
        self.passed += 1;
        Ok(writeln!(stdout(), "ok   {name}")?)
    }

    fn fail(&mut self, report: &str) -> Result<()> {
        self.failed += 1;
        Ok(writeln!(stdout(), "FAIL {report}")?)
    }
}
