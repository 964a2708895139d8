//! What has happened to a change, in a few words.

use ratatui::text::Span;

use crate::app::inbox::Row;
use crate::forge::PullSummary;
use crate::review::{Event, Mergeability};
use crate::text::count;
use crate::tui::colors::Colors;

/// What keeps a pull request from being merged, or that nothing does.
fn merge_state(listed: &PullSummary, colors: &Colors) -> Option<Span<'static>> {
    if listed.is_ready_to_merge() {
        Some(Span::styled("ready to merge", colors.good.fg().bold()))
    } else if listed.activity.mergeability == Mergeability::Conflicts {
        Some(Span::styled("conflicts", colors.danger.fg()))
    } else if listed.activity.decision == Some(Event::RequestChanges) {
        let is_my_request = listed.activity.my_review.as_ref().is_some_and(|mine| mine.event == Event::RequestChanges);
        (!is_my_request).then(|| Span::styled("changes requested", colors.danger.fg()))
    } else {
        None
    }
}

/// The line under a pull request that the person has reviewed: their review, and what has happened since.
pub fn since_my_review(listed: &PullSummary, colors: &Colors) -> Vec<Span<'static>> {
    let activity = &listed.activity;
    let Some(mine) = &activity.my_review else { return Vec::new() };
    let (review, ink) = match mine.event {
        _ if activity.is_my_review_dismissed => ("my review was dismissed", colors.warning),
        Event::Approve => ("I approved", colors.good),
        Event::RequestChanges => ("I requested changes", colors.danger),
        Event::Comment => ("I commented", colors.muted),
    };
    let mut news = Vec::new();
    if activity.has_author_replied {
        news.push(Span::styled("author replied", colors.warning.fg().bold()));
    }
    if listed.is_pushed_since_my_review() {
        news.push(Span::styled("pushed since", colors.warning.fg().bold()));
    }
    news.extend(merge_state(listed, colors));
    let mut line = vec![Span::styled(review, ink.fg())];
    for item in news {
        line.extend([Span::styled(" · ", colors.muted.fg()), item]);
    }
    line
}

/// The most important thing that the line under the row does not say.
pub fn beside_title(row: &Row, is_wide: bool, colors: &Colors) -> Option<Span<'static>> {
    if row.standing.is_some_and(|standing| standing.is_pushed_since_seen) {
        let text = if is_wide { "pushed since I looked" } else { "pushed" };
        return Some(Span::styled(text, colors.warning.fg().bold()));
    }
    if row.reviewed_by_me().is_none() {
        if let Some(state) = row.listed.as_ref().and_then(|listed| merge_state(listed, colors)) {
            return Some(state);
        }
        if row.standing?.is_published {
            return Some(Span::styled("published", colors.good.fg()));
        }
    }
    let standing = row.standing?;
    let has_findings = standing.verdict.is_some() && standing.open_findings > 0;
    (has_findings && is_wide).then(|| Span::styled(count(standing.open_findings, "finding"), colors.muted.fg()))
}
