//! When to ask a model's server again. The one policy for every provider.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;

use super::json;
use super::problem::{Problem, Refusal};

/// The pauses after a fault, in seconds.
const AFTER_A_FAULT: &[f64] = &[0.5, 1.5, 4.5];
/// Rate limits are counted by the minute, so these add up to two.
const WHILE_BUSY: &[f64] = &[1.0, 2.0, 4.0, 8.0, 15.0, 30.0, 60.0];
/// A server that asks for a longer wait than this is treated as down.
const MAX_PAUSE: Duration = Duration::from_secs(90);

/// The pause after the failed `attempt`, counted from 1, or `None` to give up.
pub fn pause(problem: &Problem, attempt: usize, now: Timestamp) -> Option<Duration> {
    let (pauses, requested) = match problem {
        // A server that is not listening will not be in a moment either, but a broken connection may work again.
        Problem::Broken(_) => (AFTER_A_FAULT, None),
        Problem::Refused(refusal) if may_pass(refusal) => {
            let is_busy = matches!(refusal.status, 429 | 503 | 529);
            (if is_busy { WHILE_BUSY } else { AFTER_A_FAULT }, requested_pause(refusal, now))
        }
        _ => return None,
    };
    // Up to a quarter more, so that requests which failed together do not come back together.
    let spread = 1.0 + f64::from(now.subsec_nanosecond() / 1000 % 1000) / 4000.0;
    let own = Duration::from_secs_f64(pauses.get(attempt - 1)? * spread);
    Some(requested.unwrap_or(own)).filter(|pause| *pause <= MAX_PAUSE)
}

fn header<'a>(refusal: &'a Refusal, name: &str) -> Option<&'a str> {
    refusal.headers.get(name)?.to_str().ok()
}

fn may_pass(refusal: &Refusal) -> bool {
    // Anthropic says so itself, since a spent cap is a 429 too.
    if let Some(answer) = header(refusal, "x-should-retry") {
        return answer == "true";
    }
    matches!(refusal.status, 408 | 429 | 500..) && !refusal.is_out_of_credit() && !refusal.is_too_long()
}

fn requested_pause(refusal: &Refusal, now: Timestamp) -> Option<Duration> {
    let seconds = if let Some(milliseconds) = header(refusal, "retry-after-ms") {
        milliseconds.parse::<f64>().ok()? / 1000.0
    } else if let Some(text) = header(refusal, "retry-after") {
        match DateTimeParser::new().parse_timestamp(text) {
            Ok(date) => date.duration_since(now).as_secs_f64().max(0.0),
            Err(_) => text.trim().parse().ok()?,
        }
    } else {
        // Gemini puts it in the body, as in "17s".
        let delay = json::items(&refusal.error["details"]).iter().find_map(|detail| detail["retryDelay"].as_str())?;
        delay.strip_suffix('s')?.parse().ok()?
    };
    Duration::try_from_secs_f64(seconds).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn milliseconds(status: u16, header: Option<(&str, &str)>, body: &str, attempt: usize) -> Option<u128> {
        let headers = header.into_iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        let problem = Problem::from_response(status, headers.collect(), body.as_bytes());
        pause(&problem, attempt, "2027-01-02T10:00:00Z".parse().unwrap()).map(|pause| pause.as_millis())
    }

    #[test]
    fn a_busy_server_is_waited_for_longer_than_a_faulty_one() {
        let total = |status| (1..).map_while(|attempt| milliseconds(status, None, "", attempt)).sum::<u128>();
        assert_eq!([429, 529, 500, 400].map(total), [120_000, 120_000, 6500, 0]);
    }

    #[test]
    fn the_servers_word_comes_first() {
        assert_eq!(milliseconds(429, Some(("retry-after", "7.5")), "", 1), Some(7500));
        assert_eq!(milliseconds(429, Some(("retry-after-ms", "250")), "", 1), Some(250));
        assert_eq!(milliseconds(429, Some(("retry-after", "Sat, 02 Jan 2027 10:00:20 GMT")), "", 1), Some(20_000));
        assert_eq!(milliseconds(429, None, r#"{"error": {"details": [{}, {"retryDelay": "17s"}]}}"#, 1), Some(17_000));
        assert_eq!(milliseconds(429, Some(("retry-after", "3600")), "", 1), None);
        assert_eq!(milliseconds(429, Some(("x-should-retry", "false")), "", 1), None);
        assert_eq!(milliseconds(429, None, r#"{"error": {"code": "insufficient_quota"}}"#, 1), None);
    }
}
