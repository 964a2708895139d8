//! Reads a response as it arrives, and stops as soon as it passes a limit.

use std::time::Duration;

use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use serde_json::Value;

use super::Problem;
use super::protocol::Protocol;
use crate::error::Result;

/// About twice what the most generous model can write at once.
pub const MAX_REPLY_BYTES: usize = 1 << 20;
/// Routers describe hundreds of models at length.
pub const MAX_LIST_BYTES: usize = 16 << 20;
/// A stream wraps each token in a few hundred bytes.
const MAX_STREAM_BYTES: usize = 64 << 20;
/// The reply is measured each time that this much more has arrived.
const MEASURE_EVERY_BYTES: usize = 256 << 10;

/// `timeout` is the longest silence.
pub async fn read_all(mut response: Response, max_bytes: usize, timeout: Duration) -> Result<Vec<u8>, Problem> {
    let mut body = Vec::new();
    while let Some(chunk) = within(timeout, response.chunk()).await?? {
        if body.len() + chunk.len() > max_bytes {
            return Err(Problem::TooLarge);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// A body or an event. Servers report errors in both, after a status of 200.
pub fn parse(bytes: &[u8]) -> Result<Value, Problem> {
    let value = serde_json::from_slice(bytes).map_err(|_| Problem::NotAModel)?;
    match Problem::inside(&value) {
        Some(problem) => Err(problem),
        None => Ok(value),
    }
}

/// The whole reply, whether the server streams it or not. `on_progress` is called once some of it is there.
pub async fn read_reply(
    mut response: Response,
    protocol: &dyn Protocol,
    timeout: Duration,
    mut on_progress: impl FnMut(),
) -> Result<Value, Problem> {
    let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let framing = if content_type.starts_with("text/event-stream") {
        Framing::ServerSentEvents
    } else if content_type.starts_with("application/x-ndjson") {
        Framing::JsonLines
    } else {
        return parse(&read_all(response, MAX_REPLY_BYTES, timeout).await?);
    };
    let mut events = Events { framing, line: Vec::new(), data: Vec::new() };
    let mut body = Value::Null;
    let mut has_ended = false;
    let mut received = 0;
    let mut measured_at = 0;
    'stream: loop {
        let chunk = within(timeout, response.chunk()).await??;
        // The last event may lack its line ends.
        let bytes = chunk.as_deref().unwrap_or(b"\n\n");
        for event in events.feed(bytes)? {
            if event.trim_ascii() == b"[DONE]" {
                has_ended = true;
                break 'stream;
            }
            match parse(&event) {
                Err(Problem::NotAModel) if chunk.is_none() => break 'stream,
                event => has_ended |= protocol.add_event(&mut body, event?),
            }
        }
        if chunk.is_none() {
            break;
        }
        if !body.is_null() {
            on_progress();
        }
        received += bytes.len();
        if received - measured_at >= MEASURE_EVERY_BYTES {
            measured_at = received;
            if received > MAX_STREAM_BYTES || is_too_large(&body) {
                return Err(Problem::TooLarge);
            }
        }
    }
    if is_too_large(&body) {
        return Err(Problem::TooLarge);
    }
    if has_ended { Ok(body) } else { Err(Problem::Broken("the reply broke off".to_owned())) }
}

fn is_too_large(body: &Value) -> bool {
    body.to_string().len() > MAX_REPLY_BYTES
}

#[derive(Clone, Copy)]
enum Framing {
    ServerSentEvents,
    JsonLines,
}

/// Splits a stream into events. It works on bytes, because a chunk can end inside a character.
struct Events {
    framing: Framing,
    line: Vec<u8>,
    data: Vec<u8>,
}

impl Events {
    /// The events that `bytes` complete.
    fn feed(&mut self, bytes: &[u8]) -> Result<Vec<Vec<u8>>, Problem> {
        let mut events = Vec::new();
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            if self.line.len() + self.data.len() + piece.len() > MAX_REPLY_BYTES {
                return Err(Problem::TooLarge);
            }
            self.line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                events.extend(self.end_line().filter(|event| !event.trim_ascii().is_empty()));
            }
        }
        Ok(events)
    }

    fn end_line(&mut self) -> Option<Vec<u8>> {
        let line = std::mem::take(&mut self.line);
        match self.framing {
            Framing::JsonLines => Some(line),
            Framing::ServerSentEvents if line.trim_ascii().is_empty() => Some(std::mem::take(&mut self.data)),
            Framing::ServerSentEvents => {
                if let Some(data) = line.strip_prefix(b"data:") {
                    self.data.extend_from_slice(data);
                }
                None
            }
        }
    }
}

pub(super) async fn within<T>(timeout: Duration, work: impl Future<Output = T>) -> Result<T, Problem> {
    tokio::time::timeout(timeout, work).await.map_err(|_| Problem::TimedOut(timeout))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_the_same_wherever_the_chunks_end() {
        let stream = ": ping\r\n\r\nevent: a\r\ndata: {\"é\":\r\ndata: 1}\r\n\r\ndata:2\n\n".as_bytes();
        for size in 1..stream.len() {
            let mut events = Events { framing: Framing::ServerSentEvents, line: Vec::new(), data: Vec::new() };
            let found = stream.chunks(size).flat_map(|chunk| events.feed(chunk).unwrap());
            let found: Vec<Value> = found.map(|event| parse(&event).unwrap()).collect();
            assert_eq!(found, [serde_json::json!({ "é": 1 }), 2.into()]);
        }
    }
}
