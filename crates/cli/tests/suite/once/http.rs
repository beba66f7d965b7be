//! An HTTP server that can hold a call for as long as it likes, and hang up without a reply.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use serde_json::Value;

pub struct Call {
    pub path: String,
    pub text: String,
    pub body: Value,
    headers: HashMap<String, String>,
}

/// A status and a body. None hangs up.
pub type Answer = Option<(u16, Value)>;

impl Call {
    /// By its name in lower case. It is empty if it was not sent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }
}

pub fn serve(listener: TcpListener, answer: impl Fn(&Call) -> Answer + Clone + Send + 'static) {
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let answer = answer.clone();
            thread::spawn(move || converse(&stream, answer));
        }
    });
}

fn converse(mut stream: &TcpStream, answer: impl Fn(&Call) -> Answer) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    while let Some((status, body)) = read(&mut reader).and_then(|call| answer(&call)) {
        let body = body.to_string();
        let head = format!("HTTP/1.1 {status} \r\nContent-Type: application/json\r\nContent-Length: {}", body.len());
        stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
    }
    Ok(())
}

/// None where the caller has gone, perhaps in the middle of its call.
fn read(reader: &mut BufReader<&TcpStream>) -> Option<Call> {
    let mut head = reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let path = head.next()?.split(' ').nth(1)?.to_owned();
    let field = |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
    let headers: HashMap<_, _> = head.filter_map(field).collect();
    let mut text = String::new();
    reader.take(headers.get("content-length")?.parse().ok()?).read_to_string(&mut text).ok()?;
    Some(Call { path, body: serde_json::from_str(&text).ok()?, text, headers })
}
