//! A kept-alive HTTP connection that costs so little that it can share the cores with the server it measures.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

pub struct Connection {
    stream: BufReader<TcpStream>,
    host: String,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub authorization: Option<&'a str>,
    pub media: &'a str,
    pub body: &'a str,
}

pub struct Reply {
    pub status: u16,
    pub text: String,
}

impl Connection {
    /// A reply that takes longer than `patience` is an error.
    pub fn open(address: SocketAddr, patience: Duration) -> io::Result<Self> {
        let stream = TcpStream::connect(address)?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(patience))?;
        Ok(Self { stream: BufReader::new(stream), host: address.to_string() })
    }

    pub fn send(&mut self, Request { method, path, authorization, media, body }: Request) -> io::Result<Reply> {
        let authorization = authorization.map(|value| format!("Authorization: {value}\r\n")).unwrap_or_default();
        let (host, length) = (&self.host, body.len());
        let request = format!(
            "{method} {path} HTTP/1.1\r\nHost: {host}\r\nAccept: application/json\r\n{authorization}\
             Content-Type: {media}\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        self.stream.get_mut().write_all(request.as_bytes())?;
        let status = self.line()?.split(' ').nth(1).unwrap_or_default().parse().map_err(io::Error::other)?;
        let (mut length, mut chunked, mut reply) = (0, false, Vec::new());
        loop {
            match self.line()?.split_once(':') {
                Some(("content-length", value)) => length = value.trim().parse().map_err(io::Error::other)?,
                Some(("transfer-encoding", _)) => chunked = true,
                Some(_) => {}
                None => break,
            }
        }
        self.take(length, &mut reply)?;
        while chunked {
            let length = u64::from_str_radix(&self.line()?, 16).map_err(io::Error::other)?;
            self.take(length, &mut reply)?;
            self.line()?;
            chunked = length > 0;
        }
        Ok(Reply { status, text: String::from_utf8(reply).map_err(io::Error::other)? })
    }

    fn line(&mut self) -> io::Result<String> {
        let mut line = String::new();
        match self.stream.read_line(&mut line)? {
            0 => Err(io::Error::other("connection closed")),
            _ => Ok(line.trim_end().to_ascii_lowercase()),
        }
    }

    fn take(&mut self, length: u64, into: &mut Vec<u8>) -> io::Result<()> {
        (&mut self.stream).take(length).read_to_end(into).map(drop)
    }
}

impl Reply {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }
}

/// The values of the fields called `name`, where they are texts without quotes. It costs far less than parsing.
pub fn texts<'a>(json: &'a str, name: &str) -> Vec<&'a str> {
    json.split(&format!(r#""{name}":""#)).skip(1).filter_map(|rest| rest.split('"').next()).collect()
}
