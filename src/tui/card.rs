//! A finding as it is drawn: among the lines of the diff, or whole on a page of its own.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::colors::{Colors, Ink};
use super::fix;
use super::keymap::{Action, Keymap};
use super::widgets::{bulleted, spread};
use crate::review::{Excerpt, Group, Node, Priority, Review, ReviewItem, Stance, Word};
use crate::text::{prefix, terminal};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Size {
    OneLine,
    /// Enough to decide on, short enough to keep the code in view.
    Inline {
        max_lines: usize,
    },
    Whole,
}

const INLINE_TITLE_LINES: usize = 2;
const INLINE_NOTE_LINES: usize = 3;

/// A comment is "me" until the person gives it a priority.
pub fn badge(item: &ReviewItem) -> &'static str {
    if item.comment().is_some() && item.priority() == Priority::P3 { "me" } else { item.priority().as_str() }
}

pub fn ink(item: &ReviewItem, colors: &Colors) -> Ink {
    if badge(item) == "me" { colors.good } else { colors.priority(item.priority()) }
}

fn comment(item: &ReviewItem, max_lines: usize, width: usize, colors: &Colors, keymap: &Keymap) -> Vec<Line<'static>> {
    let state = match item.draft() {
        Some(_) => Span::styled(
            format!("· draft, not sent; {} goes on with it", keymap.key(Action::Reword)),
            colors.warning.fg(),
        ),
        None if item.is_published() => Span::styled("· published", colors.muted.fg()),
        None => Span::styled(if item.is_outdated() { "· its lines have changed" } else { "" }, colors.muted.fg()),
    };
    let name = if badge(item) == "me" { "My comment ".to_owned() } else { format!("My {} comment ", badge(item)) };
    let heading = spread(vec![Span::styled(name, ink(item, colors).fg().bold()), state], Vec::new(), width as u16);
    let text = prefix(item.draft().unwrap_or(item.body()), max_lines.saturating_mul(width * 4));
    let suggestion =
        fix::lines(item.own_fix(), 0, width, colors).take(if item.draft().is_none() { max_lines } else { 0 });
    let lines = [heading].into_iter().chain(prose(text.trim(), width, colors.text.fg(), colors)).chain(suggestion);
    at_most(lines.collect(), max_lines, width)
}

pub fn lines(
    review: &Review,
    item: &ReviewItem,
    size: Size,
    width: usize,
    colors: &Colors,
    keymap: &Keymap,
) -> Vec<Line<'static>> {
    let is_live = item.status().is_live();
    let style = if is_live { ink(item, colors).fg().bold() } else { colors.muted.fg() };
    let kind = if item.comment().is_some() { "comment" } else { item.kind().as_str() };
    let badge = Span::styled(format!("{} {kind} ", badge(item)), style);
    let group = match (size, item.group()) {
        (Size::OneLine, _) => {
            let state = if !is_live {
                item.status().as_str()
            } else if item.is_minor() {
                "minor"
            } else {
                "filtered out"
            };
            let rest = Span::styled(format!("· {state} · {}", item.title()), colors.muted.fg());
            return vec![spread(vec![badge, rest], Vec::new(), width as u16)];
        }
        (Size::Inline { max_lines }, None) => return comment(item, max_lines, width, colors, keymap),
        (Size::Whole, None) => return comment(item, usize::MAX, width, colors, keymap),
        (_, Some(group)) => group,
    };
    let lead = group.lead();
    let finding = &lead.finding;

    let has_fix = group.fix().is_some_and(|node| node.replacement().is_some() || node.finding.diff.is_some());
    let details = Span::styled(format!("· {:.2} · {}", group.confidence, group.provenance()), colors.muted.fg());
    let draft = Span::styled(if lead.draft.is_some() { " draft" } else { "" }, colors.warning.fg());
    let fix = Span::styled(if has_fix { " fix" } else { "" }, colors.good.fg());
    let mut lines = vec![spread(vec![badge, details], vec![draft, fix], width as u16)];
    let Size::Inline { max_lines } = size else {
        lines.extend(prose(&finding.title, width, colors.text.fg().bold(), colors));
        lines.extend(prose(&finding.body, width, colors.text.fg(), colors));
        let notes = notes(review, group, colors).chain(duplicates(group, colors));
        lines.extend(notes.flat_map(|(mark, text)| bulleted(mark, &text, width, colors.muted.fg())));
        return lines;
    };

    // A card costs what it shows, however long the text behind it.
    let part = |text: &str| prefix(text, (max_lines + 1) * width * 4).to_owned();
    let note = |(mark, text): (Span<'static>, String)| {
        let paragraph = part(text.lines().next().unwrap_or_default());
        at_most(bulleted(mark, &paragraph, width, colors.muted.fg()), INLINE_NOTE_LINES, width)
    };
    lines.extend(at_most(
        prose(&part(&finding.title), width, colors.text.fg().bold(), colors),
        INLINE_TITLE_LINES,
        width,
    ));
    let mut said: Vec<Line> = notes(review, group, colors).take(max_lines).flat_map(note).collect();
    let one_line = |(mark, text): (Span<'static>, String)| {
        let first = Span::styled(part(text.lines().next().unwrap_or_default()), colors.muted.fg());
        spread(vec![mark, first], Vec::new(), width as u16)
    };
    said.extend(duplicates(group, colors).take(max_lines).map(one_line));
    let body = prose(&part(&finding.body), width, colors.text.fg(), colors);
    if lines.len() + body.len() + said.len() > max_lines {
        // An objection matters more to the decision than the end of the body.
        let room = max_lines.saturating_sub(lines.len() + 1);
        let is_contested = review.disagreements_about(group).next().is_some();
        let for_notes = room.saturating_sub(body.len()).max(if is_contested { room / 2 } else { 0 }).min(said.len());
        lines.extend(at_most(body, room - for_notes, width).into_iter().chain(at_most(said, for_notes, width)));
        lines.push(Line::styled(format!("{} shows all of it", keymap.key(Action::Open)), colors.muted.fg().italic()));
    } else {
        lines.extend(body.into_iter().chain(said));
    }
    lines
}

/// The first lines, the last of which ends in `…` if there were more.
pub fn at_most(mut lines: Vec<Line<'static>>, most: usize, width: usize) -> Vec<Line<'static>> {
    if lines.len() > most {
        lines.truncate(most);
        if let Some(last) = lines.last_mut() {
            last.push_span(" …");
            *last = spread(std::mem::take(&mut last.spans), Vec::new(), width as u16);
        }
    }
    lines
}

/// Wrapped text in which code spans stand out.
pub fn prose(text: &str, width: usize, style: Style, colors: &Colors) -> Vec<Line<'static>> {
    let mut is_code = false;
    let mut line = |text: String| {
        let mut spans = Vec::new();
        for (index, piece) in text.split('`').enumerate() {
            is_code ^= index > 0;
            spans.extend((index > 0).then(|| Span::styled("`", colors.muted.fg())));
            spans.push(Span::styled(piece.to_owned(), if is_code { style.patch(colors.accent.fg()) } else { style }));
        }
        Line::from(spans)
    };
    terminal::wrap(text, width).map(&mut line).collect()
}

fn claim(node: &Node) -> String {
    let finding = &node.finding;
    format!("{} {} {}: {}\n{}", node.reviewer, finding.priority, finding.kind, finding.title, finding.body)
}

fn duplicates<'a>(group: &'a Group, colors: &'a Colors) -> impl Iterator<Item = (Span<'static>, String)> + 'a {
    group
        .duplicates()
        .iter()
        .map(|node| (Span::styled("= ", colors.good.fg()), format!("duplicate by {}", claim(node))))
}

/// What others have said, the objections first.
fn notes<'a>(
    review: &'a Review,
    group: &'a Group,
    colors: &'a Colors,
) -> impl Iterator<Item = (Span<'static>, String)> + 'a {
    let opinions = move |stance| group.members.iter().flat_map(move |node| node.peer_opinions(stance));
    let challenges = opinions(Stance::Challenge).map(|opinion| {
        (Span::styled("✗ ", colors.danger.fg()), format!("{} objects: {}", opinion.by, opinion.evidence))
    });
    let clashes = review
        .opponents(group)
        .map(move |node| (Span::styled("⚠ ", colors.warning.fg()), format!("disagrees with {}", claim(node))));
    let confirmations = opinions(Stance::Confirm)
        .map(|opinion| (Span::styled("✓ ", colors.good.fg()), format!("{}: {}", opinion.by, opinion.evidence)));
    let judgement = group.lead().judgement.iter().map(|judgement| {
        (
            Span::styled("§ ", colors.warning.fg()),
            format!("the judge, at {:.2}: {}", judgement.confidence, judgement.evidence),
        )
    });
    let memory = group.recalled.iter().filter_map(|recalled| recalled.reason.as_ref());
    let memory =
        memory.map(|reason| (Span::styled("↺ ", colors.muted.fg()), format!("you dismissed one like it: {reason}")));
    let places = group.other_places();
    let places = (!places.is_empty())
        .then(|| (Span::styled("+ ", colors.accent.fg()), format!("also at {}", places.join(", "))));
    judgement.chain(challenges).chain(places).chain(memory).chain(clashes).chain(confirmations)
}

/// The place and code of a finding whose lines the diff does not show.
pub fn out_of_view(
    place: Option<String>,
    excerpt: Option<&Excerpt>,
    width: usize,
    colors: &Colors,
) -> Vec<Line<'static>> {
    const MAX_LINES: usize = 4;
    let place = place.map(|place| Line::styled(terminal::fit_end(&place, width), colors.accent.fg()));
    let code = excerpt.iter().flat_map(|excerpt| &excerpt.lines).take(MAX_LINES);
    let code = code
        .map(|line| Line::styled(terminal::fit(&format!("│ {}", prefix(line, width * 4)), width), colors.muted.fg()));
    place.into_iter().chain(code).collect()
}
