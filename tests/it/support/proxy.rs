//! Stands between the binary and a forge, on loopback, and makes one request go wrong.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, mpsc};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mishap {
    /// The server never sees the request, and the connection is closed.
    RequestLost,
    /// The server carries it out, and the connection is closed.
    AnswerLost,
    /// The server carries it out, and the client is left waiting. Nothing else of that client's gets through.
    Hang,
    /// It reaches the server only once the proxy recovers. Other requests pass it.
    Delay,
}

#[derive(Debug, Clone)]
pub struct Exchange {
    pub method: String,
    pub path: String,
    body: String,
}

impl Exchange {
    pub fn is_write(&self) -> bool {
        self.method != "GET" && (!self.path.ends_with("/graphql") || self.body.contains("mutation"))
    }
}

struct Plan {
    mishap: Mishap,
    fits: fn(&Exchange) -> bool,
    /// The position in the exchanges before which nothing is hit.
    from: usize,
}

#[derive(Default)]
struct State {
    /// Those to the API. Fetching commits passes through uncounted.
    exchanges: Vec<Exchange>,
    planned: Option<Plan>,
    is_hanging: bool,
    /// Dropping it lets the delayed request go on.
    delayed: Option<mpsc::Sender<()>>,
    /// The connections to the server of writes that it has not answered yet.
    writes_under_way: Vec<TcpStream>,
}

pub struct Proxy {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Proxy {
    /// `server` is an address such as `http://127.0.0.1:3000`.
    pub fn to(server: &str) -> Self {
        let server: SocketAddr = server.trim_start_matches("http://").parse().unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { address: listener.local_addr().unwrap(), state: Arc::default() };
        let state = Arc::downgrade(&proxy.state);
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Some(state) = state.upgrade() else { return };
                std::thread::spawn(move || relay(client, server, &state));
            }
        });
        proxy
    }

    pub fn host(&self) -> String {
        self.address.to_string()
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn exchanges(&self) -> Vec<Exchange> {
        self.state.lock().unwrap().exchanges.clone()
    }

    /// It hits the request that comes after `skipped` others from now on.
    pub fn plan(&self, skipped: usize, mishap: Mishap) {
        let mut state = self.state.lock().unwrap();
        state.planned = Some(Plan { mishap, fits: |_| true, from: state.exchanges.len() + skipped });
    }

    /// It hits the next request that fits.
    pub fn plan_for(&self, fits: fn(&Exchange) -> bool, mishap: Mishap) {
        self.state.lock().unwrap().planned = Some(Plan { mishap, fits, from: 0 });
    }

    pub fn is_hanging(&self) -> bool {
        self.state.lock().unwrap().is_hanging
    }

    /// Lets everything through again.
    pub fn recover(&self) {
        let mut state = self.state.lock().unwrap();
        state.planned = None;
        state.is_hanging = false;
        state.delayed = None;
    }

    /// Hangs up on the server while it is at work.
    pub fn cut_writes(&self) {
        for connection in self.state.lock().unwrap().writes_under_way.drain(..) {
            _ = connection.shutdown(Shutdown::Both);
        }
    }
}

impl Drop for Proxy {
    /// A last connection ends the thread that accepts them.
    fn drop(&mut self) {
        self.state = Arc::default();
        _ = TcpStream::connect(self.address);
    }
}

/// One request, and its bytes with a header that has the server close the connection after its answer.
fn read_request(client: &TcpStream) -> Option<(Exchange, Vec<u8>)> {
    let mut reader = BufReader::new(client);
    let lines: Vec<String> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| {
        let mut fields = lines.iter().filter_map(|line| line.split_once(": "));
        fields.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.to_owned())
    };
    let mut body = vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    let mut words = lines.first()?.split(' ').map(str::to_owned);
    let exchange =
        Exchange { method: words.next()?, path: words.next()?, body: String::from_utf8_lossy(&body).into_owned() };
    let head = format!("{}\r\nConnection: close\r\n\r\n", lines.join("\r\n"));
    Some((exchange, [head.as_bytes(), &body].concat()))
}

fn relay(mut client: TcpStream, server: SocketAddr, state: &Mutex<State>) -> Option<()> {
    let (exchange, request) = read_request(&client)?;
    let is_git = exchange.path.contains(".git/");
    let mut mishap = None;
    let mut locked = state.lock().unwrap();
    let is_held = locked.is_hanging;
    if !is_git {
        let position = locked.exchanges.len();
        mishap = locked.planned.take_if(|plan| position >= plan.from && (plan.fits)(&exchange)).map(|plan| plan.mishap);
        locked.exchanges.push(exchange.clone());
    }
    if mishap.take_if(|mishap| *mishap == Mishap::Delay).is_some() {
        let (sender, release) = mpsc::channel();
        locked.delayed = Some(sender);
        drop(locked);
        _ = release.recv();
    } else {
        drop(locked);
    }
    if mishap == Some(Mishap::RequestLost) {
        return None;
    }
    let mut answer = Vec::new();
    if !is_held {
        let mut server = TcpStream::connect(server).ok()?;
        if exchange.is_write() && !is_git {
            state.lock().unwrap().writes_under_way.push(server.try_clone().unwrap());
        }
        server.write_all(&request).ok()?;
        server.read_to_end(&mut answer).ok()?;
    }
    if mishap == Some(Mishap::Hang) {
        state.lock().unwrap().is_hanging = true;
    }
    if is_held || mishap == Some(Mishap::Hang) {
        // Until the client is gone.
        _ = client.read(&mut [0]);
    } else if mishap.is_none() {
        client.write_all(&answer).ok()?;
    }
    Some(())
}
