//! A loopback server that answers one request.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread::{self, JoinHandle};

use serde_json::Value;

pub struct Request {
    /// The request line and headers, in lower case.
    pub head: String,
    pub body: Value,
}

pub fn response(status: u16, headers: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\ncontent-length: {}\r\n{headers}\r\n{body}", body.len())
}

/// Sends `response` and keeps the connection until the client closes it. Gives the server's URL.
pub fn serve(response: String) -> (String, JoinHandle<Request>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let server = thread::spawn(move || {
        let mut stream = BufReader::new(listener.accept().unwrap().0);
        let lines = stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let head = lines.collect::<Vec<_>>().join("\n").to_lowercase();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let body = serde_json::from_reader(stream.by_ref().take(length.parse().unwrap())).unwrap();
        // The client may hang up early, as it should on an oversized reply.
        stream.get_mut().write_all(response.as_bytes()).ok();
        stream.read_to_end(&mut Vec::new()).ok();
        Request { head, body }
    });
    (url, server)
}
