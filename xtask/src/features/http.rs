//! Just enough HTTP for many small messages. A library in a debug build would take more time than Paraf does.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::thread;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

const CLIENTS: usize = 32;

/// From several clients at once.
pub fn post_many(
    (address, token): (SocketAddr, &str),
    path: &str,
    count: usize,
    body: impl Fn(usize) -> Value + Sync,
) -> Result<()> {
    let head = format!(
        "POST {path} HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\nContent-Type: application/json\r\n"
    );
    let post = |first| {
        let mut connection = BufReader::new(TcpStream::connect(address)?);
        (first..count).step_by(CLIENTS).try_for_each(|n| {
            let body = body(n).to_string();
            connection.get_mut().write_all(format!("{head}Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
            let (status, reply) = read(&mut connection)?.context("the server hung up")?;
            ensure!(status.starts_with("HTTP/1.1 2"), "{path} gave {status}{}", String::from_utf8_lossy(&reply));
            Ok(())
        })
    };
    thread::scope(|scope| {
        let clients: Vec<_> = (0..CLIENTS).map(|first| scope.spawn(move || post(first))).collect();
        clients.into_iter().try_for_each(|client| client.join().expect("a client does not panic"))
    })
}

/// Starts a server that answers every request with 204.
pub fn sink() -> Result<SocketAddr> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    let serve = |stream| {
        let mut connection = BufReader::new(stream);
        while read(&mut connection)?.is_some() {
            connection.get_mut().write_all(b"HTTP/1.1 204 No Content\r\n\r\n")?;
        }
        io::Result::Ok(())
    };
    thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(thread::spawn(move || serve(stream)))));
    Ok(address)
}

/// The first line and the body of the next message, unless the connection ends.
fn read(connection: &mut BufReader<TcpStream>) -> io::Result<Option<(String, Vec<u8>)>> {
    let (mut first, mut line, mut length) = (String::new(), String::new(), 0);
    connection.read_line(&mut first)?;
    while connection.read_line(&mut line)? > 0 {
        if line == "\r\n" {
            let mut body = vec![0; length];
            return connection.read_exact(&mut body).map(|()| Some((first, body)));
        }
        if let Some((_, given)) = line.split_once(':').filter(|(name, _)| name.eq_ignore_ascii_case("content-length")) {
            length = given.trim().parse().map_err(io::Error::other)?;
        }
        line.clear();
    }
    Ok(None)
}
