//! A finding as it is drawn: among the lines of the diff, or whole on a page of its own.

use ratatui::text::{Line, Span};

use super::theme::Colors;
use super::widgets::{bulleted, spread, wrapped};
use crate::review::{Group, Node, Review, Stance};
use crate::text::{prefix, terminal};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Size {
    OneLine,
    /// Enough to decide on, short enough to keep the code in view.
    Inline,
    Whole,
}

const INLINE_BODY_LINES: usize = 8;
const INLINE_REMARK_LINES: usize = 3;
const INLINE_REMARKS: usize = 4;

pub fn lines(review: &Review, group: &Group, size: Size, width: usize, colors: &Colors) -> Vec<Line<'static>> {
    let (lead, finding) = (group.lead(), &group.lead().finding);
    let is_live = group.status.is_live();
    let badge = if is_live { colors.priority(finding.priority).fg().bold() } else { colors.muted.fg() };
    let badge = Span::styled(format!("{} {} ", finding.priority, finding.kind), badge);
    if size == Size::OneLine {
        let state = if is_live { "minor" } else { group.status.as_str() };
        let rest = Span::styled(format!("· {state} · {}", finding.title), colors.muted.fg());
        return vec![spread(vec![badge, rest], Vec::new(), width as u16)];
    }

    // A card costs what it shows, however long the text behind it.
    let is_whole = size == Size::Whole;
    let limit = |lines: usize| if is_whole { usize::MAX } else { lines };
    let part = |text: &str, lines: usize| prefix(text, limit((lines + 1) * width * 4)).to_owned();
    let mut is_cut = false;
    let mut keep = |mut lines: Vec<Line<'static>>, most: usize| {
        is_cut |= lines.len() > limit(most);
        lines.truncate(limit(most));
        lines
    };
    let has_fix = lead.replacement().is_some() || finding.diff.is_some();
    let facts = Span::styled(format!("· {} · {:.2}", group.provenance(), finding.confidence), colors.muted.fg());
    let fix = Span::styled(if has_fix { " has a fix" } else { "" }, colors.good.fg());
    let mut lines = vec![spread(vec![badge, facts], vec![fix], width as u16)];
    lines.extend(keep(wrapped(&part(&finding.title, 2), width, colors.text.fg().bold()).collect(), 2));
    lines.extend(keep(
        wrapped(&part(&finding.body, INLINE_BODY_LINES), width, colors.text.fg()).collect(),
        INLINE_BODY_LINES,
    ));
    let remarks: Vec<_> = remarks(review, group, is_whole, colors).take(limit(INLINE_REMARKS + 1)).collect();
    let has_more_remarks = remarks.len() > limit(INLINE_REMARKS);
    for (mark, text) in remarks.into_iter().take(limit(INLINE_REMARKS)) {
        lines.extend(keep(
            bulleted(mark, &part(&text, INLINE_REMARK_LINES), width, colors.muted.fg()),
            INLINE_REMARK_LINES,
        ));
    }
    if is_cut || has_more_remarks {
        lines.push(Line::styled("… Enter shows all of it", colors.muted.fg().italic()));
    }
    lines
}

/// What others have said, the objections first.
fn remarks<'a>(
    review: &'a Review,
    group: &'a Group,
    is_whole: bool,
    colors: &'a Colors,
) -> impl Iterator<Item = (Span<'static>, String)> + 'a {
    let claim = move |node: &Node| {
        let finding = &node.finding;
        let body = if is_whole { format!("\n{}", finding.body) } else { String::new() };
        format!("{} {} {}: {}{body}", node.reviewer, finding.priority, finding.kind, finding.title)
    };
    let opinions = move |stance| group.members.iter().flat_map(move |node| node.peer_opinions(stance));
    let challenges = opinions(Stance::Challenge).map(|opinion| {
        (Span::styled("✗ ", colors.danger.fg()), format!("{} objects: {}", opinion.by, opinion.evidence))
    });
    let clashes = review
        .opponents(group)
        .map(move |node| (Span::styled("⚠ ", colors.warning.fg()), format!("disagrees with {}", claim(node))));
    let confirmations = opinions(Stance::Confirm)
        .map(|opinion| (Span::styled("✓ ", colors.good.fg()), format!("{}: {}", opinion.by, opinion.evidence)));
    let duplicates = group
        .duplicates()
        .iter()
        .map(move |node| (Span::styled("= ", colors.good.fg()), format!("duplicate by {}", claim(node))));
    challenges.chain(clashes).chain(confirmations).chain(duplicates)
}

/// The place and code of a finding whose lines the diff does not show.
pub fn out_of_view(node: &Node, width: usize, colors: &Colors) -> Vec<Line<'static>> {
    const MOST_LINES: usize = 4;
    let place = node.finding.place().map(|place| Line::styled(terminal::fit_end(&place, width), colors.accent.fg()));
    let code = node.excerpt.iter().flat_map(|excerpt| &excerpt.lines).take(MOST_LINES);
    let code = code
        .map(|line| Line::styled(terminal::fit(&format!("│ {}", prefix(line, width * 4)), width), colors.muted.fg()));
    place.into_iter().chain(code).collect()
}
