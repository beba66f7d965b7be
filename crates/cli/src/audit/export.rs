//! `paraf audit export`.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args};
use paraf_engine::export::{Export, Subject};
use paraf_engine::seal::Sealer;
use paraf_engine::{Caller, Clock, Engine, Store};
use tempfile::NamedTempFile;

use crate::counted;
use crate::settings::DatabaseOptions;

#[derive(Args)]
#[command(group(ArgGroup::new("subject").required(true).args(["document", "case", "from"])))]
pub struct Options {
    /// The id of one document
    #[arg(long, value_name = "ID", conflicts_with_all = ["unit", "to"])]
    document: Option<String>,

    /// Its type, where several have a document of that id
    #[arg(long = "type", value_name = "TYPE", conflicts_with = "from")]
    kind: Option<String>,

    /// The id of one case
    #[arg(long, value_name = "ID", conflicts_with_all = ["unit", "to", "kind"])]
    case: Option<paraf_engine::Id>,

    /// A unit, with those below it [default: the whole tenant]
    #[arg(long, visible_alias = "entity", value_name = "ID")]
    unit: Option<String>,

    /// The period's first day, or a time
    #[arg(long, value_name = "DATE|TIME", requires = "to")]
    from: Option<String>,

    /// Its last day, or a time before which it ends
    #[arg(long, value_name = "DATE|TIME")]
    to: Option<String>,

    /// The zone in which those days begin and end [default: the server's, from --config, else UTC]
    #[arg(long, env = "PARAF_TIME_ZONE", value_name = "ZONE")]
    time_zone: Option<String>,

    /// The tenant [default: the default tenant]
    #[arg(long, value_name = "ID")]
    tenant: Option<String>,

    /// The bundle to write. It must not exist yet
    #[arg(long, short, value_name = "FILE", default_value = "evidence.zip")]
    output: PathBuf,

    #[command(flatten)]
    database: DatabaseOptions,
}

pub async fn run(options: Options) -> Result<ExitCode> {
    let Options { document, kind, case, unit, from, to, time_zone, tenant, output, database } = options;
    let noun = if case.is_some() { "case" } else { "document" };
    let subject = match (document, case) {
        (_, Some(id)) => Subject::Case(id),
        (Some(id), _) => Subject::Document { id: id.into(), kind: kind.map(Into::into) },
        (None, None) => {
            Subject::Period { unit: unit.map(Into::into), from: from.unwrap_or_default(), to: to.unwrap_or_default() }
        }
    };
    let cannot_write = || format!("cannot write {}", output.display());
    ensure!(!output.exists(), "{} exists already; choose another --output", output.display());
    let settings = database.resolve()?;
    let store = Store::open_existing(&settings.database, Clock::real()).await?;
    let sealer = Sealer::with_existing_key(&store, settings.seal_files()?)?;
    let engine = Engine::new(store, time_zone.as_deref().map_or(Ok(settings.time_zone), crate::settings::time_zone)?);
    sealer.map(|sealer| engine.use_sealer(sealer));
    let exported = engine.export(&Caller::System, Export { tenant: tenant.map(Into::into), subject }).await?;

    // It appears whole or not at all, and only its owner may read it.
    let mut file = NamedTempFile::new_in(output.parent().unwrap_or(Path::new("."))).with_context(cannot_write)?;
    file.write_all(&exported.zip).with_context(cannot_write)?;
    file.persist_noclobber(&output).with_context(cannot_write)?;
    exported.notes.iter().try_for_each(|note| writeln!(stdout(), "left out: {note}"))?;
    writeln!(stdout(), "{} written to {}", counted(exported.documents, noun), output.display())?;
    Ok(ExitCode::SUCCESS)
}
