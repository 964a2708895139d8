//! The preview of a finding's fix.

use std::time::Duration;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use similar::{ChangeTag, TextDiff};

use super::theme::Colors;
use super::widgets::{draw_lines, frame, wrapped};
use crate::review::{Group, Node};
use crate::text::{prefix, terminal};

/// Past this the preview is coarser, which is better than a frame that is late.
const DIFF_PATIENCE: Duration = Duration::from_millis(4);

pub fn draw(buffer: &mut Buffer, area: Rect, selected: Option<&Group>, colors: &Colors) {
    if area.is_empty() {
        return;
    }
    let area = frame(buffer, area, "Fix preview", false, colors);
    let say = |text| vec![Line::styled(text, colors.muted.fg())];
    let mut lines = match selected {
        None => say(" Move to a finding to see its fix."),
        Some(group) => match group.members.iter().find_map(|node| lines(node, usize::from(area.width), colors)) {
            Some(lines) => lines,
            None => say(" This finding proposes no fix."),
        },
    };
    let height = usize::from(area.height);
    if lines.len() > height {
        lines.truncate(height.saturating_sub(1));
        lines.extend(say(" … Enter shows all of it"));
    }
    draw_lines(buffer, area, lines);
}

/// The replacement in its context, or else the diff, or else the prompt.
pub fn lines(node: &Node, width: usize, colors: &Colors) -> Option<Vec<Line<'static>>> {
    let row = |sign: char, text: &str| {
        let style = match sign {
            '+' => colors.added.bg().patch(colors.good.fg()),
            '-' => colors.removed.bg().patch(colors.danger.fg()),
            _ => colors.muted.fg(),
        };
        Line::styled(terminal::fit(&format!(" {sign} {}", prefix(text, width * 4)), width), style)
    };
    if let Some((replacement, excerpt)) = node.replacement().zip(node.excerpt.as_ref()) {
        let (old, new): (Vec<&str>, Vec<&str>) =
            (excerpt.lines.iter().map(String::as_str).collect(), replacement.lines().collect());
        let diff = TextDiff::configure().timeout(DIFF_PATIENCE).diff_slices(&old, &new);
        let changes = diff.iter_all_changes().map(|change| match change.tag() {
            ChangeTag::Equal => row(' ', change.value()),
            ChangeTag::Delete => row('-', change.value()),
            ChangeTag::Insert => row('+', change.value()),
        });
        let before = excerpt.before.iter().skip(excerpt.before.len().saturating_sub(2)).map(|line| row(' ', line));
        return Some(before.chain(changes).chain(excerpt.after.iter().take(2).map(|line| row(' ', line))).collect());
    }
    let unified = |line: &str| match line.chars().next() {
        Some(sign @ ('+' | '-' | ' ')) if !line.starts_with("+++ ") && !line.starts_with("--- ") => {
            row(sign, &line[1..])
        }
        _ => row(' ', line),
    };
    let diff = node.finding.diff.as_ref().map(|diff| diff.lines().map(unified).collect());
    diff.or_else(|| Some(wrapped(node.finding.fix_prompt.as_ref()?, width, colors.text.fg()).collect()))
}
