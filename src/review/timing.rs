//! What a benchmark's times say, and when they say nothing.

use std::time::Duration;

use super::AxisResult;

/// A smaller difference is never called one.
const MIN_CHANGE: f64 = 0.05;
/// Noise beyond this could hide a regression that matters.
const MAX_NOISE: f64 = 0.25;

/// The base's and the head's times, neither empty. They differ only if no run of one lies among the other's.
pub fn compare_times(times: [Vec<Duration>; 2]) -> (AxisResult, String) {
    let [base, head] = times.map(|mut times| {
        times.sort();
        [0, times.len() / 2, times.len() - 1].map(|index| times[index].as_secs_f64())
    });
    let spread = |[least, median, most]: [f64; 3]| (most - least) / median / 2.0;
    let change = head[1] / base[1] - 1.0;
    let noise = spread(base).max(spread(head));
    let (result, words) = match change {
        _ if change.abs() < MIN_CHANGE.max(noise) || (head[0] <= base[2] && base[0] <= head[2]) => (
            if noise > MAX_NOISE { AxisResult::Partial } else { AxisResult::Pass },
            "no difference beyond the noise".to_owned(),
        ),
        0.0.. => (AxisResult::Fail, format!("{:.0}% slower", change * 100.0)),
        _ => (AxisResult::Pass, format!("{:.0}% faster", -change * 100.0)),
    };
    (result, format!("{words}: {:.3} s against the base's {:.3} s, ±{:.0}%", head[1], base[1], noise * 100.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_difference_beyond_the_noise_is_one() {
        let compare = |base: [u64; 3], head: [u64; 3]| {
            compare_times([base, head].map(|times| times.map(Duration::from_millis).to_vec()))
        };
        let says = |(result, detail): (AxisResult, String)| (result, detail.split(':').next().unwrap().to_owned());
        let same = "no difference beyond the noise".to_owned();
        assert_eq!(says(compare([99, 100, 101], [119, 120, 125])), (AxisResult::Fail, "20% slower".to_owned()));
        assert_eq!(says(compare([99, 100, 101], [49, 50, 51])), (AxisResult::Pass, "50% faster".to_owned()));
        assert_eq!(says(compare([99, 100, 101], [102, 103, 104])), (AxisResult::Pass, same.clone()));
        assert_eq!(says(compare([90, 100, 120], [110, 120, 130])), (AxisResult::Pass, same.clone()));
        assert_eq!(says(compare([50, 100, 200], [100, 190, 300])), (AxisResult::Partial, same));
    }
}
