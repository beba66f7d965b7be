//! Builds the app from its lock file. It works on a copy, because a build must not write to its source.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use walkdir::WalkDir;

const INPUTS: [&str; 5] = ["package.json", "package-lock.json", "index.html", "vite.config.ts", "src"];

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn main() -> Outcome {
    let work = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo sets OUT_DIR")?);
    INPUTS.iter().for_each(|input| println!("cargo::rerun-if-changed=app/{input}"));
    println!("cargo::rerun-if-env-changed=PARAF_WEB");
    for stale in ["src", "dist"].map(|name| work.join(name)).iter().filter(|folder| folder.exists()) {
        fs::remove_dir_all(stale)?;
    }
    fs::create_dir(work.join("dist"))?;
    match (env::var("PARAF_WEB").as_deref(), which::which("npm")) {
        (Ok("off"), _) => Ok(()),
        (_, Ok(npm)) => build(&npm, &work),
        (Ok("on"), Err(_)) => Err("PARAF_WEB is on, and the web app needs Node.js 20.19 or later with npm".into()),
        (_, Err(_)) => {
            println!("cargo::warning=npm was not found, so this build has no web app");
            Ok(())
        }
    }
}

fn build(npm: &Path, work: &Path) -> Outcome {
    for entry in INPUTS.iter().flat_map(|input| WalkDir::new(Path::new("app").join(input))) {
        let entry = entry?;
        let copy = work.join(entry.path().strip_prefix("app")?);
        if entry.file_type().is_dir() { fs::create_dir_all(copy)? } else { fs::copy(entry.path(), copy).map(drop)? }
    }
    let run = |arguments: &[&str]| -> Outcome {
        let status = Command::new(npm).args(arguments).current_dir(work).stdout(std::io::stderr()).status()?;
        let advice = "the web app needs Node.js 20.19 or later; PARAF_WEB=off builds without it";
        status.success().then_some(()).ok_or_else(|| format!("npm {} failed: {advice}", arguments.join(" ")).into())
    };
    let (lock, installed) = (fs::read(work.join("package-lock.json"))?, work.join("node_modules/.installed"));
    if !fs::read(&installed).is_ok_and(|earlier| earlier == lock) {
        run(&["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"])?;
        fs::write(installed, lock)?;
    }
    run(&["run", "build"])
}
