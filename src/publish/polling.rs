//! Waiting for a forge to list what it may have been sent.

use std::time::{Duration, Instant};

use crate::error::Result;

/// GitHub works on a request for ten seconds at most, so until then one that got no answer may yet take effect.
pub const MAX_TIME_IN_FLIGHT: Duration = Duration::from_secs(12);
/// How long a forge gets to list the result of a request that it answered with an error.
pub const TIMEOUT_AFTER_ERROR: Duration = Duration::from_secs(6);
pub const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// Looks until something is found or `timeout` has passed, and at least once.
pub fn poll<T>(timeout: Duration, look: impl Fn() -> Result<Option<T>>) -> Result<Option<T>> {
    let deadline = Instant::now() + timeout;
    loop {
        let is_last = Instant::now() >= deadline;
        match look()? {
            None if !is_last => std::thread::sleep(POLL_INTERVAL),
            found => return Ok(found),
        }
    }
}

/// For how much longer a request that was sent at `sent_at`, in seconds since 1970, can take effect.
pub fn time_in_flight(sent_at: Option<i64>) -> Duration {
    let Some(sent_at) = sent_at else { return Duration::ZERO };
    MAX_TIME_IN_FLIGHT.saturating_sub(Duration::from_secs(jiff::Timestamp::now().as_second().abs_diff(sent_at)))
}

/// Two machines that have got in each other's way must not try again in step.
pub fn pause_before_next_attempt() {
    let share = f64::from(uuid::Uuid::new_v4().as_bytes()[0]) / f64::from(u8::MAX);
    std::thread::sleep(POLL_INTERVAL.mul_f64(1.0 + share));
}
