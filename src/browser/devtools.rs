//! A DevTools connection to Chromium itself, or to one of its pages.

use std::collections::HashMap;
use std::time::Duration;

use async_tungstenite::WebSocketStream;
use async_tungstenite::tokio::{TokioAdapter, client_async_with_config};
use async_tungstenite::tungstenite::protocol::WebSocketConfig;
use async_tungstenite::tungstenite::{self, Message, Utf8Bytes};
use futures_util::StreamExt;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::sync::{mpsc, oneshot};
use url::{Position, Url};

use super::events::Event;

/// For one command, or for a page to load.
pub const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
pub enum DevToolsError {
    /// In Chromium's words.
    #[error("{0}")]
    Refused(String),
    #[error("timed out after {} seconds", TIMEOUT.as_secs())]
    TimedOut(#[from] tokio::time::error::Elapsed),
    #[error("the connection to Chromium has closed")]
    Closed,
    #[error(transparent)]
    Unreachable(#[from] std::io::Error),
    #[error(transparent)]
    Handshake(#[from] Box<tungstenite::Error>),
    #[error(transparent)]
    Unreadable(#[from] serde_json::Error),
}

/// Takes the whole message that answers a command.
type Caller = oneshot::Sender<Result<Utf8Bytes, DevToolsError>>;

struct Command {
    method: &'static str,
    params: Value,
    caller: Caller,
}

/// What says whose message this is. An event has no id.
#[derive(Deserialize)]
struct Envelope {
    id: Option<u64>,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Refusal {
    message: String,
}

#[derive(Deserialize)]
struct Answer<T> {
    result: T,
}

/// Closes when dropped.
pub struct DevTools {
    commands: mpsc::UnboundedSender<Command>,
}

impl DevTools {
    /// `on_event` has seen every earlier event by the time that a command returns.
    pub async fn connect(address: &Url, on_event: Box<dyn Fn(Event) + Send>) -> Result<Self, DevToolsError> {
        let stream = TcpStream::connect(&address[Position::BeforeHost..Position::AfterPort]).await?;
        stream.set_nodelay(true)?;
        // A picture of a long page is one message.
        let config = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
        let handshake = client_async_with_config(address.as_str(), stream, Some(config));
        let (socket, _) = tokio::time::timeout(TIMEOUT, handshake).await?.map_err(Box::new)?;
        let (commands, queue) = mpsc::unbounded_channel();
        tokio::spawn(exchange(socket, queue, on_event));
        Ok(Self { commands })
    }

    /// Runs a command and reads its result.
    pub async fn ask<T: DeserializeOwned>(&self, method: &'static str, params: Value) -> Result<T, DevToolsError> {
        let answer: Answer<T> = serde_json::from_str(&self.answer_to(method, params).await?)?;
        Ok(answer.result)
    }

    /// Runs a command whose result is of no use.
    pub async fn run(&self, method: &'static str, params: Value) -> Result<(), DevToolsError> {
        self.answer_to(method, params).await.map(drop)
    }

    async fn answer_to(&self, method: &'static str, params: Value) -> Result<Utf8Bytes, DevToolsError> {
        let (caller, answer) = oneshot::channel();
        self.commands.send(Command { method, params, caller }).map_err(|_| DevToolsError::Closed)?;
        tokio::time::timeout(TIMEOUT, answer).await?.map_err(|_| DevToolsError::Closed)?
    }
}

/// Sends commands and hands out what comes back, until either side goes away.
async fn exchange(
    mut socket: WebSocketStream<TokioAdapter<TcpStream>>,
    mut queue: mpsc::UnboundedReceiver<Command>,
    on_event: Box<dyn Fn(Event) + Send>,
) {
    let mut callers = HashMap::new();
    let mut id = 0;
    loop {
        tokio::select! {
            command = queue.recv() => {
                let Some(Command { method, params, caller }) = command else { return };
                id += 1;
                callers.insert(id, caller);
                let message = json!({ "id": id, "method": method, "params": params });
                if socket.send(Message::text(message.to_string())).await.is_err() {
                    return;
                }
            }
            message = socket.next() => match message {
                Some(Ok(Message::Text(text))) => deliver(text, &mut callers, &on_event),
                Some(Ok(_)) => {}
                Some(Err(_)) | None => return,
            },
        }
    }
}

fn deliver(message: Utf8Bytes, callers: &mut HashMap<u64, Caller>, on_event: &dyn Fn(Event)) {
    // Most events are of no use to us, and fail to parse at their name.
    if let Ok(event) = serde_json::from_str(&message) {
        on_event(event);
    } else if let Ok(Envelope { id: Some(id), error }) = serde_json::from_str(&message)
        && let Some(caller) = callers.remove(&id)
    {
        _ = caller.send(error.map_or(Ok(message), |refusal| Err(DevToolsError::Refused(refusal.message))));
    }
}
