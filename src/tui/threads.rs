//! A thread on GitHub as it is drawn: among the lines of the diff, or whole on a page.

use ratatui::text::{Line, Span};

use super::card::{self, Size};
use super::colors::{Colors, Ink};
use super::widgets::spread;
use crate::publish::without_markers;
use crate::review::{CiState, PostedComment, Review, Thread};
use crate::text::{count, prefix, terminal};

const INLINE_HUNK_LINES: usize = 4;

pub fn ci_mark(state: CiState, colors: &Colors) -> (&'static str, Ink) {
    match state {
        CiState::Passed => ("✓", colors.good),
        CiState::Pending => ("…", colors.warning),
        CiState::Failed => ("✗", colors.danger),
    }
}

/// Who said it, then at most `max_lines` of it.
pub fn comment(comment: &PostedComment, max_lines: usize, width: usize, colors: &Colors) -> Vec<Line<'static>> {
    let action = comment.action.as_ref().map(|action| format!(" {action}")).unwrap_or_default();
    let who = vec![
        Span::styled(format!("{}{action}", comment.author), colors.text.fg().bold()),
        Span::styled(format!("  {}", prefix(&comment.at, "2000-01-01".len())), colors.muted.fg()),
    ];
    let text = without_markers(prefix(&comment.body, max_lines.saturating_mul(width * 4)));
    let said = card::at_most(card::prose(&text, width, colors.text.fg(), colors), max_lines, width);
    [spread(who, Vec::new(), width as u16)].into_iter().chain(said).collect()
}

/// The last rows of the diff on which an outdated thread was started.
fn original_hunk(thread: &Thread, size: Size, width: usize, colors: &Colors) -> Vec<Line<'static>> {
    let rows = &thread.original_hunk;
    let skipped = if size == Size::Whole { 0 } else { rows.len().saturating_sub(INLINE_HUNK_LINES) };
    let line = |row: &String| {
        let ink = match row.chars().next() {
            Some('+') => colors.good,
            Some('-') => colors.danger,
            _ => colors.muted,
        };
        Line::styled(terminal::fit(&format!("│ {row}"), width), ink.fg())
    };
    rows[skipped..].iter().map(line).collect()
}

pub fn lines(review: &Review, thread: &Thread, size: Size, width: usize, colors: &Colors) -> Vec<Line<'static>> {
    let states = [(thread.is_resolved, " · resolved"), (thread.is_outdated, " · its lines have changed")];
    let states: String = states.iter().filter(|(holds, _)| *holds).map(|(_, words)| *words).collect();
    let name = Span::styled("Thread", if thread.is_resolved { colors.muted.fg() } else { colors.accent.fg().bold() });
    let details = Span::styled(format!(" · {}{states}", count(thread.comments.len(), "comment")), colors.muted.fg());
    let (first, rest) = thread.comments.split_at(1);
    let (shown, each) = match size {
        Size::OneLine => {
            let opening = without_markers(prefix(&first[0].body, width * 4));
            let gist = Span::styled(
                format!(" · {}: {}", first[0].author, opening.lines().next().unwrap_or_default()),
                colors.muted.fg(),
            );
            return vec![spread(vec![name, details, gist], Vec::new(), width as u16)];
        }
        // The point, and where it was left.
        Size::Inline { max_lines } => {
            (&rest[rest.len().saturating_sub(1)..], (max_lines / (2 + rest.len().min(1))).max(1))
        }
        Size::Whole => (rest, usize::MAX),
    };
    let mut lines = vec![spread(vec![name, details], Vec::new(), width as u16)];
    lines.extend(original_hunk(thread, size, width, colors));
    // Among the lines of the diff, what was sent from here has a card of its own.
    if size == Size::Whole || rest.is_empty() || thread.is_outdated || !review.is_started_by_a_card(thread) {
        lines.extend(comment(&first[0], each, width, colors));
    }
    lines.extend(
        (shown.len() < rest.len())
            .then(|| Line::styled(format!("⋯ {} more", rest.len() - shown.len()), colors.muted.fg())),
    );
    lines.extend(shown.iter().flat_map(|later| comment(later, each, width, colors)));
    if let Some(reply) = review.space.reply_to(thread.id) {
        lines.push(Line::styled("My reply, not sent", colors.warning.fg().bold()));
        lines.extend(card::at_most(card::prose(&reply.text, width, colors.text.fg(), colors), each, width));
    }
    lines
}
