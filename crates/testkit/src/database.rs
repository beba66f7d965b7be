//! An empty database of either kind, and a macro that runs one test on both.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use tempfile::{NamedTempFile, TempDir};

use crate::Postgres;
use crate::postgres::psql;
use crate::programs::{postgres_program, run};

/// How the lines of a dump begin that only newer versions of PostgreSQL read.
const UNPORTABLE: [&str; 3] = ["\\restrict ", "\\unrestrict ", "SET transaction_timeout"];

/// An empty database for one test. Keep it for as long as it is in use: an SQLite file goes when this is dropped.
pub struct Database {
    backend: Backend,
    location: String,
    _folder: Option<TempDir>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Sqlite,
    Postgres,
}

impl Database {
    pub fn new(backend: Backend) -> Self {
        match backend {
            Backend::Sqlite => {
                let folder = TempDir::with_prefix("paraf-sqlite-").expect("create a temporary folder");
                let location = folder.path().join("paraf.db").display().to_string();
                Self { backend, location, _folder: Some(folder) }
            }
            Backend::Postgres => Self { backend, location: Postgres::shared().new_database(), _folder: None },
        }
    }

    /// Compresses it into a file: SQLite's own once that is closed, and a dump of PostgreSQL.
    pub fn save(&self, to: &Path) {
        let plain = NamedTempFile::new().expect("create a temporary file");
        if self.backend == Backend::Sqlite {
            assert!(!Path::new(&format!("{}-wal", self.location)).exists(), "the database is still open");
            fs::copy(&self.location, &plain).expect("copy the database");
        } else {
            let dump = run(Command::new(postgres_program("pg_dump")).args(["--no-owner", &self.location]));
            let lines = dump.split_inclusive('\n').filter(|line| !UNPORTABLE.iter().any(|it| line.starts_with(it)));
            fs::write(&plain, lines.collect::<String>()).expect("write the dump");
        }
        gzip("-9n", plain.path(), to);
    }

    /// Fills it with what [`Self::save`] has written.
    pub fn load(&self, from: &Path) {
        if self.backend == Backend::Sqlite {
            return gzip("-d", from, Path::new(&self.location));
        }
        let dump = NamedTempFile::new().expect("create a temporary file");
        gzip("-d", from, dump.path());
        run(psql(&self.location).args(["--single-transaction", "--file"]).arg(dump.path()));
    }

    /// The path of a file that does not exist yet, or a `postgres://` URL.
    pub fn location(&self) -> &str {
        &self.location
    }

    pub fn backend(&self) -> Backend {
        self.backend
    }
}

fn gzip(options: &str, from: &Path, to: &Path) {
    run(Command::new("gzip").args([options, "-c"]).arg(from).stdout(File::create(to).expect("create a file")));
}

/// Turns each `fn name(database: Database)` into the tests `name::sqlite` and `name::postgres`.
///
/// `on_both_databases!(async first, second)` does the same for `async fn`s, on Tokio's multi-threaded runtime.
#[macro_export]
macro_rules! on_both_databases {
    (async $($name:ident),+ $(,)?) => {$(
        mod $name {
            #[::tokio::test(flavor = "multi_thread")]
            async fn sqlite() {
                super::$name($crate::Database::new($crate::Backend::Sqlite)).await
            }

            #[::tokio::test(flavor = "multi_thread")]
            async fn postgres() {
                super::$name($crate::Database::new($crate::Backend::Postgres)).await
            }
        }
    )+};
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            #[test]
            fn sqlite() {
                super::$name($crate::Database::new($crate::Backend::Sqlite))
            }

            #[test]
            fn postgres() {
                super::$name($crate::Database::new($crate::Backend::Postgres))
            }
        }
    )+};
}
