//! A small filesystem that a test can fill.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Command;
use std::{env, thread};

use tempfile::TempDir;

const INSIDE: &str = "SMALL_DISK_IS_MOUNTED";
const MOUNT: &str = r#"mount -t tmpfs -o size=192m small-disk "$TMPDIR" && exec "$@""#;

/// Holds all temporary files of the test, and so its databases and its servers' logs.
pub struct SmallDisk {
    ballast: PathBuf,
}

impl SmallDisk {
    /// Runs the calling test again, in a process whose temporary folder is a filesystem that no other process sees.
    /// That needs Linux, and either root or user namespaces.
    pub fn with(test: impl FnOnce(&Self)) {
        if env::var_os(INSIDE).is_some() {
            return test(&Self { ballast: env::temp_dir().join("ballast") });
        }
        let folder = TempDir::with_prefix("paraf-disk-").expect("create a temporary folder");
        let mut again = Command::new("unshare");
        if folder.path().metadata().expect("read the temporary folder").uid() != 0 {
            again.args(["--map-current-user", "--keep-caps"]);
        }
        again.args(["--mount", "sh", "-c", MOUNT, "sh"]).arg(env::current_exe().expect("this program's path"));
        again.args(["--exact", "--nocapture", thread::current().name().expect("a test's thread has its name")]);
        let output = again.env("TMPDIR", folder.path()).env(INSIDE, "1").output().expect("run unshare");
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success() && said.contains(" 1 passed"), "{said}");
        print!("{said}");
    }

    /// Takes all room that is left.
    pub fn fill(&self) {
        let mut ballast = File::options().create(true).append(true).open(&self.ballast).expect("open the ballast");
        let end = io::copy(&mut io::repeat(1), &mut ballast).expect_err("the source has no end");
        assert_eq!(end.kind(), ErrorKind::StorageFull);
    }

    pub fn make_room(&self) {
        fs::remove_file(&self.ballast).expect("remove the ballast");
    }
}
