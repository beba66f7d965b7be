//! Real proxies on loopback: HAProxy in front of replicas, and PgBouncer in front of PostgreSQL.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::{Daemon, free_port};

pub struct Proxy {
    _running: Daemon,
    _folder: TempDir,
    url: String,
}

impl Proxy {
    /// Sends each request to the next of the servers that are ready, and never sends one twice.
    pub fn round_robin(ports: &[u16]) -> Self {
        let port = free_port();
        let servers: String = ports
            .iter()
            .map(|port| format!(" server s{port} 127.0.0.1:{port} check inter 200ms fall 1 rise 1\n"))
            .collect();
        let settings = format!(
            "global\n maxconn 200\n nbthread 1\ndefaults\n mode http\n retries 0\n timeout connect 60s\n timeout client 120s\n \
             timeout server 120s\n timeout check 60s\nlisten replicas\n bind 127.0.0.1:{port}\n balance roundrobin\n \
             option httpchk GET /internal/ready\n{servers}"
        );
        Self::start("haproxy", |_| vec!["-db", "-f"], &settings, port, format!("http://127.0.0.1:{port}"))
    }

    /// In transaction mode, with fewer sessions than its clients have connections. `extra` are lines of its settings.
    pub fn pgbouncer(database: &str, extra: &str) -> Self {
        let (server, name) = database.rsplit_once('/').expect("a URL with a database");
        let (port, server_port) = (free_port(), server.rsplit(':').next().expect("a URL with a port"));
        let settings = format!(
            "[databases]\n{name} = host=127.0.0.1 port={server_port} user=postgres\n[pgbouncer]\nlisten_addr = 127.0.0.1\n\
             listen_port = {port}\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 3\n\
             server_round_robin = 1\n{extra}\n"
        );
        let arguments = |is_root| if is_root { vec!["-u", "nobody"] } else { Vec::new() };
        Self::start("pgbouncer", arguments, &settings, port, format!("postgres://postgres@127.0.0.1:{port}/{name}"))
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    fn start(name: &str, arguments: fn(bool) -> Vec<&'static str>, settings: &str, port: u16, url: String) -> Self {
        let folder = TempDir::with_prefix("paraf-proxy-").expect("create a temporary folder");
        fs::set_permissions(&folder, PermissionsExt::from_mode(0o755)).expect("let the proxy's user in");
        let file = folder.path().join("settings");
        fs::write(&file, settings).expect("write the settings");
        let mut command = Command::new(program(name));
        command.args(arguments(file.metadata().expect("read the settings").uid() == 0)).arg(file);
        Self { _running: Daemon::start(&command, port, &folder.path().join("log")), _folder: folder, url }
    }
}

/// Debian puts both where only root's PATH looks.
fn program(name: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut places =
        std::env::split_paths(&path).chain([Path::new("/usr/sbin").to_owned()]).map(|folder| folder.join(name));
    places.find(|file| file.is_file()).unwrap_or_else(|| panic!("{name} is needed: sudo apt-get install {name}"))
}
