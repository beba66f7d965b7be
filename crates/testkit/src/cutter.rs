//! A relay in front of PostgreSQL that cuts a connection at a chosen point of a chosen statement.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use crate::eventually;

/// Longer than callers wait before they try again.
const LONG_DELAY: Duration = Duration::from_millis(300);
/// Bytes of the Sync message, which commits.
const SYNC: usize = 5;
const READY_FOR_QUERY: u8 = b'Z';

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cut {
    /// The database gets half of the statement.
    InTheStatement,
    /// It runs the statement, and is never told to commit.
    BeforeTheCommit,
    /// It commits while the client tries again.
    DuringTheCommit,
    /// It gets the statement only after the client has tried again.
    BeforeALateCommit,
    /// It commits, and the client hears nothing.
    BeforeTheReply,
    /// The client gets all rows, but not the word that the transaction has ended.
    InTheReply,
    /// The database gets nothing more, and the client's connection stays open.
    Silently,
}

/// It reads plain connections on which statements are prepared, and lasts as long as this process.
pub struct Cutter {
    url: String,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    /// The next cut, and a part of the text of the statement that it is for.
    order: Mutex<Option<(Cut, &'static str)>>,
    unsettled: AtomicUsize,
}

impl Cut {
    /// Those that close the client's connection.
    pub const CLOSING: [Self; 6] = [
        Self::InTheStatement,
        Self::BeforeTheCommit,
        Self::DuringTheCommit,
        Self::BeforeALateCommit,
        Self::BeforeTheReply,
        Self::InTheReply,
    ];
}

impl Cutter {
    /// `database` is the URL of one on loopback.
    pub fn before(database: &str) -> Self {
        let server = database.split(['@', '/']).find(|part| part.starts_with("127.0.0.1:")).expect("a loopback URL");
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let url = database.replace(server, &listener.local_addr().expect("its address").to_string());
        let (server, shared) = (server.to_owned(), Arc::<Shared>::default());
        let cutter = Self { url, shared: shared.clone() };
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (server, shared) = (server.clone(), shared.clone());
                thread::spawn(move || relay(&client, &TcpStream::connect(server)?, &shared));
            }
        });
        cutter
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Cuts the first statement that contains `part`, which must come while `meanwhile` runs.
    pub fn cut<T>(&self, cut: Cut, part: &'static str, meanwhile: impl FnOnce() -> T) -> T {
        *self.shared.order.lock().unwrap() = Some((cut, part));
        let result = meanwhile();
        assert!(self.has_cut(), "no statement had {part}");
        result
    }

    pub fn has_cut(&self) -> bool {
        self.shared.order.lock().unwrap().is_none()
    }

    /// Waits until the database is done with the connections that were cut.
    pub fn settle(&self) {
        eventually("the cut connections end", || (self.shared.unsettled.load(SeqCst) == 0).then_some(()));
    }
}

fn relay(client: &TcpStream, server: &TcpStream, shared: &Shared) -> io::Result<()> {
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let chosen = OnceLock::new();
    thread::scope(|scope| {
        scope.spawn(|| pass_replies(server, client, &chosen).and(client.shutdown(Shutdown::Both)));
        drop(pass_statements(client, server, shared, &chosen).and(server.shutdown(Shutdown::Write)));
    });
    shared.unsettled.fetch_sub(chosen.get().is_some().into(), SeqCst);
    Ok(())
}

fn pass_statements(
    mut client: &TcpStream,
    mut server: &TcpStream,
    shared: &Shared,
    chosen: &OnceLock<Cut>,
) -> io::Result<()> {
    server.write_all(&message(&mut client, 0)?)?;
    let (mut prepared, mut flight) = (HashMap::new(), Vec::new());
    loop {
        let message = message(&mut client, 1)?;
        let mut texts = message[5..].split(|&byte| byte == 0).map(|text| String::from_utf8_lossy(text).into_owned());
        match (message[0], texts.next(), texts.next()) {
            (b'P', Some(name), Some(text)) => drop(prepared.insert(name, text)),
            (b'B', _, Some(name)) => {
                if let Some((cut, _)) = shared.order.lock().unwrap().take_if(|(_, it)| prepared[&name].contains(*it)) {
                    shared.unsettled.fetch_add(1, SeqCst);
                    chosen.get_or_init(|| cut);
                }
            }
            _ => {}
        }
        flight.extend(&message);
        // Parse, Describe, Bind, Execute and Close are followed by more.
        if b"PDBEC".contains(&message[0]) {
            continue;
        }
        let flight = std::mem::take(&mut flight);
        match chosen.get() {
            None => server.write_all(&flight)?,
            Some(Cut::InTheStatement) => return server.write_all(&flight[..flight.len() / 2]),
            Some(Cut::BeforeTheCommit) => return server.write_all(&flight[..flight.len() - SYNC]),
            Some(Cut::BeforeTheReply | Cut::InTheReply) => return server.write_all(&flight),
            Some(Cut::Silently) => return io::copy(&mut client, &mut io::sink()).map(drop),
            Some(&cut) => {
                // Without its Sync, a statement has run and holds its locks.
                let (early, late) = flight.split_at(if cut == Cut::DuringTheCommit { flight.len() - SYNC } else { 0 });
                server.write_all(early)?;
                client.shutdown(Shutdown::Both)?;
                thread::sleep(LONG_DELAY);
                return server.write_all(late);
            }
        }
    }
}

fn pass_replies(server: &TcpStream, mut client: &TcpStream, chosen: &OnceLock<Cut>) -> io::Result<()> {
    let mut server = io::BufReader::new(server);
    loop {
        let message = message(&mut server, 1)?;
        match (chosen.get(), message[0]) {
            (Some(Cut::InTheReply), READY_FOR_QUERY) => return Ok(()),
            (None | Some(Cut::InTheReply), _) => client.write_all(&message)?,
            _ => {}
        }
    }
}

/// So many bytes for its type, which only a connection's first message lacks, then its length and its content.
fn message(from: &mut impl Read, type_bytes: usize) -> io::Result<Vec<u8>> {
    let mut message = vec![0; type_bytes + 4];
    from.read_exact(&mut message)?;
    let length = u32::from_be_bytes(*message.last_chunk().expect("it has four bytes"));
    message.resize(type_bytes + length as usize, 0);
    from.read_exact(&mut message[type_bytes + 4..]).map(|()| message)
}
