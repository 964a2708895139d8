//! When to ask a model's server again. The one policy for every provider.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::HeaderMap;

const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A server that asks for a longer wait than this is treated as down.
const LONGEST_PAUSE: Duration = Duration::from_secs(90);

/// The pause before the next attempt, or `None` to give up. No status means that the connection broke.
pub fn pause(status: Option<u16>, headers: Option<&HeaderMap>, attempt: u32, now: Timestamp) -> Option<Duration> {
    let header = |name: &str| headers?.get(name)?.to_str().ok();
    // Anthropic says so itself, since a spent cap is a 429 too.
    let is_passing =
        header("x-should-retry").map_or(matches!(status, None | Some(408 | 429 | 500..)), |answer| answer == "true");
    let seconds = |text: &str| {
        let until = || {
            jiff::fmt::rfc2822::DateTimeParser::new()
                .parse_timestamp(text)
                .ok()
                .map(|at| (at.as_second() - now.as_second()).max(0) as f64)
        };
        Duration::try_from_secs_f64(text.trim().parse().ok().or_else(until)?).ok()
    };
    let pause = header("retry-after").and_then(seconds).unwrap_or(FIRST_PAUSE * 3_u32.pow(attempt - 1));
    (is_passing && attempt < ATTEMPTS && pause <= LONGEST_PAUSE).then_some(pause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_servers_word_comes_first() {
        let now: Timestamp = "2027-01-02T10:00:00Z".parse().unwrap();
        let milliseconds = |status, header: Option<(&'static str, &str)>, attempt| {
            let headers =
                header.map(|(name, value)| HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]));
            pause(Some(status), headers.as_ref(), attempt, now).map(|pause| pause.as_millis())
        };
        assert_eq!(
            [1, 2, 3, 4].map(|attempt| milliseconds(529, None, attempt)),
            [Some(500), Some(1500), Some(4500), None]
        );
        assert_eq!(milliseconds(429, Some(("retry-after", "7.5")), 1), Some(7500));
        assert_eq!(milliseconds(429, Some(("retry-after", "Sat, 02 Jan 2027 10:00:20 GMT")), 1), Some(20_000));
        assert_eq!(milliseconds(429, Some(("retry-after", "3600")), 1), None);
        assert_eq!(milliseconds(429, Some(("x-should-retry", "false")), 1), None);
        assert_eq!(milliseconds(400, None, 1), None);
    }
}
