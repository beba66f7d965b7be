//! A real PostgreSQL server that lives no longer than its owner.

use std::ffi::OsStr;
use std::fs;

use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::programs::{postgres_program, run, try_run};

/// Waits for its input to close, which happens however the owner ends, and then cleans up.
const WATCHDOG: &str = r#"trap '' HUP INT TERM; read -r _; "$1" stop -D "$2/data" -m immediate; rm -rf "$2""#;
const CERTIFICATES: &str = r#"
    make() { file=$1 name=$2; shift 2; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
        -keyout $file.key -out $file.crt -subj /CN=$name "$@"; }
    signed() { make $1 $2 -CA authority.crt -CAkey authority.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:$2; }
    make authority authority; make other other; signed server localhost; signed client certified
    printf 'hostssl all certified all cert\nhostssl all all all trust\n' >data/pg_hba.conf"#;
const START_ATTEMPTS: usize = 3;
const SETTINGS: [(&str, &str); 5] = [
    ("listen_addresses", "127.0.0.1"),
    ("unix_socket_directories", ""),
    ("fsync", "on"),
    ("synchronous_commit", "on"),
    // Tests that run in parallel each bring a pool.
    ("max_connections", "400"),
];

/// A throwaway server on a loopback port. It stops and its folder goes when it is dropped or this process ends.
pub struct Postgres {
    folder: Folder,
    port: u16,
    databases: AtomicU32,
    watchdog: Child,
}

impl Postgres {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// Starts a server with further lines in `postgresql.conf`, such as `("shared_buffers", "1GB")`.
    pub fn start_with(settings: &[(&str, &str)]) -> Self {
        Self::start_prepared(settings, |_| ())
    }

    /// One that takes only TLS, as `localhost`. [`Self::file`] has `authority.crt`, which signed that, `other.crt`, and
    /// `client.crt` with `client.key`, without which the user `certified` is refused.
    pub fn start_with_tls() -> Self {
        let settings = [
            ("ssl", "on"),
            ("ssl_cert_file", "../server.crt"),
            ("ssl_key_file", "../server.key"),
            ("ssl_ca_file", "../authority.crt"),
        ];
        Self::start_prepared(&settings, |folder| drop(run(folder.command("sh").args(["-ec", CERTIFICATES]))))
    }

    fn start_prepared(settings: &[(&str, &str)], prepare: impl FnOnce(&Folder)) -> Self {
        let pg_ctl = postgres_program("pg_ctl");
        let folder = Folder::new();
        let watchdog = folder
            .command("sh")
            .args(["-c", WATCHDOG, "watchdog"])
            .args([&pg_ctl, &folder.path])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // In a group of its own it outlives a kill of the owner's group.
            .process_group(0)
            .spawn()
            .expect("start sh");
        let mut postgres = Self { folder, port: 0, databases: AtomicU32::new(0), watchdog };
        postgres.folder.initialise(settings);
        prepare(&postgres.folder);
        postgres.port = postgres.folder.launch();
        postgres
    }

    /// One server for the whole process, started on first use.
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<Postgres> = OnceLock::new();
        SHARED.get_or_init(Self::start)
    }

    /// `mode` is pg_ctl's: `fast` is an orderly shutdown, and `immediate` a crash.
    pub fn stop(&self, mode: &str) {
        run(self.folder.command(postgres_program("pg_ctl")).args(["stop", "--wait", "-D", "data", "-m", mode]));
    }

    pub fn resume(&self) {
        self.folder.launch_on(self.port).expect("start PostgreSQL again");
    }

    /// Has it begin a new file of its log. Where there is no room for one, it fails and goes down.
    pub fn switch_log(&self) {
        drop(try_run(psql(&self.url("postgres")).args(["--command", "SELECT pg_switch_wal()"])));
    }

    /// Crashes it, unless it has ended by itself, and starts it again.
    pub fn restart(&self) {
        crate::eventually("PostgreSQL starts again", || {
            let mut stop = self.folder.command(postgres_program("pg_ctl"));
            drop(try_run(stop.args(["stop", "--wait", "-D", "data", "-m", "immediate"])));
            self.folder.launch_on(self.port).ok()
        });
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path.join(name)
    }

    /// Creates an empty database and returns its URL.
    pub fn new_database(&self) -> String {
        let name = format!("paraf_{}", self.databases.fetch_add(1, Ordering::Relaxed));
        self.administer(&format!("CREATE DATABASE {name} TEMPLATE template0"));
        self.url(&name)
    }

    /// Removes a database that [`Self::new_database`] made, closing its connections.
    pub fn drop_database(&self, url: &str) {
        let name = url.strip_prefix(&self.url("")).expect("a database of this server");
        self.administer(&format!("DROP DATABASE {name} WITH (FORCE)"));
    }

    /// Runs a statement that concerns the whole server, such as `CHECKPOINT`.
    pub fn administer(&self, statement: &str) -> String {
        sql(&self.url("postgres"), statement)
    }

    fn url(&self, database: &str) -> String {
        format!("postgres://postgres@127.0.0.1:{}/{database}", self.port)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // Waiting closes the watchdog's input first.
        let _ = self.watchdog.wait();
    }
}

/// Runs SQL through `psql` and returns the rows, one a line, with `|` between columns.
#[track_caller]
pub fn sql(url: &str, statement: &str) -> String {
    run(psql(url).args(["--command", statement]))
}

pub(crate) fn psql(url: &str) -> Command {
    let mut psql = Command::new(postgres_program("psql"));
    psql.env("PGCLIENTENCODING", "UTF8").args(["--no-psqlrc", "--quiet", "--no-align", "--tuples-only"]);
    psql.args(["--set=ON_ERROR_STOP=1", "--dbname", url]);
    psql
}

/// The folder that holds a server's data and log.
struct Folder {
    path: PathBuf,
    /// The user and group to run as when we are root, which PostgreSQL refuses.
    owner: Option<(u32, u32)>,
}

impl Folder {
    fn new() -> Self {
        let path = tempfile::TempDir::with_prefix("paraf-postgres-").expect("create a temporary folder").keep();
        let is_root = path.metadata().expect("read the temporary folder").uid() == 0;
        let nobody = |flag| run(Command::new("id").args([flag, "nobody"])).parse().expect("a numeric id");
        let owner = is_root.then(|| (nobody("-u"), nobody("-g")));
        if let Some((user, group)) = owner {
            chown(&path, Some(user), Some(group)).expect("hand the folder to the user nobody");
        }
        Self { path, owner }
    }

    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.path).env("LC_ALL", "C");
        if let Some((user, group)) = self.owner {
            command.uid(user).gid(group);
        }
        command
    }

    fn initialise(&self, settings: &[(&str, &str)]) {
        run(self
            .command(postgres_program("initdb"))
            .args(["--pgdata=data", "--username=postgres", "--auth=trust"])
            .args(["--encoding=UTF8", "--no-locale", "--no-sync"]));
        let file = self.path.join("data/postgresql.conf");
        let mut text = read(&file);
        let lines = SETTINGS.iter().chain(settings);
        text.extend(lines.map(|(name, value)| format!("{name} = '{}'\n", value.replace('\'', "''"))));
        fs::write(file, text).expect("write postgresql.conf");
    }

    fn launch_on(&self, port: u16) -> Result<String, String> {
        let mut start = self.command(postgres_program("pg_ctl"));
        try_run(start.args(["start", "--wait", "-D", "data", "-l", "log", "-o", &format!("-p {port}")]))
    }

    /// Starts the server and returns its port. Another process may take a free port first, hence the attempts.
    fn launch(&self) -> u16 {
        let mut failure = String::new();
        for _ in 0..START_ATTEMPTS {
            let port = crate::free_port();
            match self.launch_on(port) {
                Ok(_) => return port,
                Err(error) => failure = error,
            }
        }
        panic!("PostgreSQL did not start: {failure}\n{}", read(&self.path.join("log")));
    }
}

fn read(file: &Path) -> String {
    fs::read_to_string(file).unwrap_or_else(|error| panic!("cannot read {file:?}: {error}"))
}
