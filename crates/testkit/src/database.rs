//! An empty database of either kind, and a macro that runs one test on both.

use tempfile::TempDir;

use crate::Postgres;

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

    /// The path of a file that does not exist yet, or a `postgres://` URL.
    pub fn location(&self) -> &str {
        &self.location
    }

    pub fn backend(&self) -> Backend {
        self.backend
    }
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
