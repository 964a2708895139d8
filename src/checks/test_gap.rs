//! The `testGap` axis, as far as the graph can tell.

use crate::graph::Impact;
use crate::paths;
use crate::review::{Axis, AxisName, AxisResult};
use crate::text::{count, name_some};

/// `unseen` are the changed source files that are not in the graph.
pub fn axis(impact: &Impact, unseen: &[&str]) -> Axis {
    let code = impact.files.iter().filter(|file| !paths::is_support(&file.source.path));
    let changed: Vec<_> = code.flat_map(|file| impact.changed_functions(file)).collect();
    let untested: Vec<String> = changed
        .iter()
        .filter(|id| !impact.is_reached_by_a_test(**id))
        .map(|id| impact.graph.definition(*id).full_name())
        .collect();
    let (result, detail) = if impact.files.is_empty() {
        (AxisResult::Unavailable, "no changed file is in the code graph".to_owned())
    } else if !unseen.is_empty() {
        (AxisResult::Partial, format!("the code graph lacks {}", name_some(unseen, 3)))
    } else if !untested.is_empty() {
        (
            AxisResult::Warn,
            format!(
                "no test refers to {} of {}: {}",
                untested.len(),
                count(changed.len(), "changed function"),
                name_some(&untested, 4)
            ),
        )
    } else if changed.is_empty() {
        (AxisResult::Pass, "no function changed outside tests".to_owned())
    } else {
        (AxisResult::Pass, "a test refers to every changed function".to_owned())
    };
    Axis { name: AxisName::TestGap, result, gated: false, detail }
}
