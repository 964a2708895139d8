//! A cohort as a tree: each file hangs under the one that it most depends on, so use runs from top to bottom.

use ratatui::text::{Line, Span};

use super::colors::Colors;
use super::widgets::spread;
use crate::review::Cohort;

/// Deeper than this, the tree would leave no room for names.
const MAX_DEPTH: usize = 8;

pub fn lines(cohort: &Cohort, width: usize, colors: &Colors) -> impl Iterator<Item = Line<'static>> {
    let parent = move |step: usize| cohort.steps[step].uses.iter().map(|used| used.step).find(|used| *used < step);
    let children =
        move |of: Option<usize>| (0..cohort.steps.len()).filter(|step| parent(*step) == of).collect::<Vec<_>>();
    // Each with the trunks that pass on its left, and its own branch.
    let mut waiting: Vec<(usize, String, &str)> =
        children(None).into_iter().rev().map(|step| (step, String::new(), "")).collect();
    std::iter::from_fn(move || {
        let (index, trunks, branch) = waiting.pop()?;
        let step = &cohort.steps[index];
        let others: Vec<String> = step
            .uses
            .iter()
            .filter(|used| Some(used.step) != parent(index))
            .map(|used| (used.step + 1).to_string())
            .collect();
        let others = if others.is_empty() { String::new() } else { format!("  also ↑ {}", others.join(", ")) };
        let spans = vec![
            Span::styled(format!("{trunks}{branch}"), colors.muted.fg()),
            Span::styled(format!("{} ", index + 1), colors.accent.fg()),
            Span::styled(step.path.clone(), colors.text.fg().bold()),
            Span::styled(format!("  {}{others}", step.reason), colors.muted.fg()),
        ];
        let below = match branch {
            _ if trunks.chars().count() >= 3 * MAX_DEPTH => "",
            "├─ " => "│  ",
            "└─ " => "   ",
            _ => "",
        };
        let branches = std::iter::once("└─ ").chain(std::iter::repeat("├─ "));
        waiting.extend(
            children(Some(index))
                .into_iter()
                .rev()
                .zip(branches)
                .map(|(child, branch)| (child, format!("{trunks}{below}"), branch)),
        );
        Some(spread(spans, Vec::new(), width as u16))
    })
}
