//! A network between a replica and its server that goes wrong on demand.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use super::Server;
use crate::harness::World;

#[derive(Clone, Debug)]
pub enum Weather {
    Clear,
    /// Connections are closed at once.
    Down,
    /// Requests are taken, and never answered.
    Hanging,
    /// Only this share of the request, in hundredths, arrives.
    CutRequest(usize),
    /// The server does all its work, and only this share of its answer arrives.
    CutAnswer(usize),
    /// The request arrives twice.
    Repeat,
    /// The server is killed this many microseconds after the request has reached it.
    Kill(u32, u64),
    /// Something in between answers with this.
    Answer(String),
}

#[derive(Default)]
struct State {
    server: String,
    lasting: Option<Weather>,
    coming: VecDeque<Weather>,
    requests: Vec<Vec<u8>>,
}

pub struct Link {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Link {
    pub fn to(server: &Server) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let link = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        link.lead_to(server);
        let state = link.state.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let state = state.clone();
                std::thread::spawn(move || carry(client, &state));
            }
        });
        link
    }

    /// A member whose way to the server is a link of their own.
    pub fn with_member(server: &Server, name: &str) -> (World, Self) {
        let (link, world) = (Self::to(server), server.machine(name));
        world.spor(&format!("join {} {}", link.url, server.invite(name)));
        (world, link)
    }

    pub fn lead_to(&self, server: &Server) {
        self.state.lock().unwrap().server = server.url.trim_start_matches("http://").to_owned();
    }

    pub fn set(&self, weather: Weather) {
        let mut state = self.state.lock().unwrap();
        (state.lasting, state.coming) = (Some(weather), VecDeque::new());
    }

    /// For the next requests, one each.
    pub fn next(&self, weather: impl IntoIterator<Item = Weather>) {
        self.state.lock().unwrap().coming = weather.into_iter().collect();
    }

    pub fn requests(&self) -> Vec<Vec<u8>> {
        self.state.lock().unwrap().requests.clone()
    }
}

fn carry(mut client: TcpStream, state: &Mutex<State>) -> std::io::Result<()> {
    let request = read_request(&client)?;
    let (server, weather) = {
        let mut state = state.lock().unwrap();
        state.requests.push(request.clone());
        (state.server.clone(), state.coming.pop_front().or(state.lasting.clone()).unwrap_or(Weather::Clear))
    };
    let send = |bytes: &[u8]| TcpStream::connect(&server).and_then(|mut to| to.write_all(bytes).map(|()| to));
    let answer = |mut from: TcpStream| {
        let mut answer = Vec::new();
        from.read_to_end(&mut answer).map(|_| answer)
    };
    let share = |bytes: &[u8], hundredths: usize| bytes[..bytes.len() * hundredths / 100].to_vec();
    let reply = match weather {
        Weather::Clear => answer(send(&request)?)?,
        Weather::Down => Vec::new(),
        Weather::Hanging => answer(client.try_clone()?)?,
        Weather::CutRequest(hundredths) => send(&share(&request, hundredths)).map(|_| Vec::new())?,
        Weather::CutAnswer(hundredths) => share(&answer(send(&request)?)?, hundredths),
        Weather::Repeat => answer(send(&request)?).and_then(|_| answer(send(&request)?))?,
        Weather::Kill(pid, microseconds) => {
            let from = send(&request)?;
            std::thread::sleep(std::time::Duration::from_micros(microseconds));
            let pid = rustix::process::Pid::from_raw(pid as i32).unwrap();
            rustix::process::kill_process(pid, rustix::process::Signal::KILL)?;
            answer(from)?
        }
        Weather::Answer(head) => format!("HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: 0\r\n\r\n").into(),
    };
    client.write_all(&reply)
}

/// One whole request, changed to be its connection's last.
fn read_request(client: &TcpStream) -> std::io::Result<Vec<u8>> {
    let (mut client, mut head, mut length) = (BufReader::new(client), String::new(), 0);
    for line in client.by_ref().lines() {
        let line = line?;
        if line.is_empty() {
            break;
        }
        length = line.strip_prefix("content-length: ").map_or(length, |length| length.parse().unwrap());
        head += &format!("{line}\r\n");
    }
    let mut request = format!("{head}connection: close\r\n\r\n").into_bytes();
    client.take(length).read_to_end(&mut request).map(|_| request)
}
