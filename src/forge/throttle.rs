//! Until when each host has asked us to wait. Sending requests anyway can get a token banned.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use reqwest::header::HeaderMap;

use super::access::Access;
use super::failure::{Failure, FailureKind};
use crate::locking::locked;

/// A longer pause is reported instead of being waited for.
pub const MAX_WAIT: Duration = Duration::from_secs(15);
pub const MAX_READ_ATTEMPTS: usize = 3;
pub const PAUSE_AFTER_GATEWAY_ERROR: Duration = Duration::from_millis(500);
/// If the host names no time.
const DEFAULT_PAUSE: Duration = Duration::from_secs(60);
const MAX_PAUSE: Duration = Duration::from_secs(3600);

/// How long an answer with these headers asks us to wait.
pub fn pause_asked_for(headers: Option<&HeaderMap>) -> Duration {
    let number = |name: &str| headers?.get(name)?.to_str().ok()?.parse::<u64>().ok();
    let reset = if number("x-ratelimit-remaining") == Some(0) { number("x-ratelimit-reset") } else { None };
    let until_reset = reset.map(|at| at.saturating_sub(jiff::Timestamp::now().as_second().unsigned_abs()) + 1);
    number("retry-after").or(until_reset).map_or(DEFAULT_PAUSE, Duration::from_secs).min(MAX_PAUSE)
}

#[derive(Clone, Default)]
pub struct Throttle(Arc<Mutex<HashMap<String, Instant>>>);

impl Throttle {
    /// Returns once any pause that the host has asked for is over.
    pub async fn wait(&self, access: &Access) -> Result<(), Failure> {
        let pause = locked(&self.0).get(&access.host).map(|end| end.saturating_duration_since(Instant::now()));
        match pause.unwrap_or_default() {
            Duration::ZERO => {}
            pause if pause > MAX_WAIT => {
                return Err(Failure::throttled(
                    format!("{}'s rate limit has been reached", access.kind.title()),
                    pause,
                ));
            }
            pause => tokio::time::sleep(pause).await,
        }
        Ok(())
    }

    /// Remembers the pause, if that is what a failure asks for.
    pub fn note(&self, access: &Access, failure: &Failure) {
        if let FailureKind::Throttled(pause) = failure.kind {
            locked(&self.0).insert(access.host.clone(), Instant::now() + pause);
        }
    }
}
