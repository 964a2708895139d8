//! Holds a request back while sending it would waste money or time.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};

use tokio::sync::{Mutex as Gate, OwnedMutexGuard};

use crate::config::{ModelConfig, Provider};
use crate::llm::Transcript;
use crate::text::digest;

/// The gates that somebody holds or waits at. They belong to the process, since each conversation has its own client.
static GATES: LazyLock<Mutex<HashMap<String, Weak<Gate<()>>>>> = LazyLock::new(Mutex::default);

/// Leave to send a request. Others may be waiting for it to be dropped.
#[derive(Default)]
pub struct Ticket {
    until_reply_begins: Option<OwnedMutexGuard<()>>,
    _until_reply_ends: Option<OwnedMutexGuard<()>>,
}

impl Ticket {
    pub async fn wait(config: &ModelConfig, transcript: &Transcript<'_>) -> Self {
        match config.provider {
            // These serve a prompt from the cache only once the first reply to it has begun.
            Provider::Anthropic | Provider::OpenAi if transcript.turns.is_empty() => {
                let gate = gate(digest(32, [&config.destination(), transcript.system, transcript.shared]));
                let first = Arc::clone(&gate).try_lock_owned().ok();
                if first.is_none() {
                    drop(gate.lock().await);
                }
                Self { until_reply_begins: first, _until_reply_ends: None }
            }
            // One's own Ollama answers one request at a time, and the wait in its queue would count as silence.
            Provider::Ollama if config.api_key_env.is_none() => {
                let guard = gate(config.destination()).lock_owned().await;
                Self { until_reply_begins: None, _until_reply_ends: Some(guard) }
            }
            _ => Self::default(),
        }
    }

    pub fn reply_has_begun(&mut self) {
        drop(self.until_reply_begins.take());
    }
}

fn gate(key: String) -> Arc<Gate<()>> {
    let mut gates = GATES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(gate) = gates.get(&key).and_then(Weak::upgrade) {
        return gate;
    }
    gates.retain(|_, gate| gate.strong_count() > 0);
    let gate = Arc::default();
    gates.insert(key, Arc::downgrade(&gate));
    gate
}
