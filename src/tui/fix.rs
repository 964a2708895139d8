//! The preview of a finding's fix.

use std::ops::Range;
use std::time::{Duration, Instant};

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::colors::Colors;
use super::glyphs::Flow;
use super::keymap::{Action, Keymap};
use super::pairing::changed_words;
use super::theme::Role;
use super::widgets::{draw_lines, frame, wrapped};
use crate::review::{ProposedFix, ReviewItem};

/// Past this the preview is coarser, which is better than a frame that is late.
const DIFF_TIMEOUT: Duration = Duration::from_millis(2);
const MAX_ROWS_PER_LINE: usize = 20;

pub struct FixPreview<'a> {
    /// The finding at the cursor.
    pub selected: Option<&'a ReviewItem>,
    pub colors: &'a Colors,
    pub keymap: &'a Keymap,
}

impl FixPreview<'_> {
    /// What the pane shows in at most `height` lines, and whether that is all of the fix.
    pub fn fit(&self, width: u16, height: u16) -> (Vec<Line<'static>>, bool) {
        let width = usize::from(width);
        let height = usize::from(height);
        let note = |text: &str| Line::styled(text.to_owned(), self.colors.muted.fg());
        let Some(item) = self.selected else { return (vec![note(" Move to a finding to see its fix.")], true) };
        let Some(fix) = item.fix() else { return (vec![note(" This finding proposes no fix.")], true) };
        // Drop context lines before cutting the change itself.
        for context in (0..=3).rev() {
            let shown: Vec<Line> = lines(fix, context, width, self.colors).take(height + 1).collect();
            if shown.len() <= height {
                return (shown, true);
            }
        }
        let mut shown: Vec<Line> = lines(fix, 0, width, self.colors).take(height.saturating_sub(1)).collect();
        shown.push(note(&format!(" … {} shows all of it", self.keymap.key(Action::Open))));
        (shown, false)
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect) {
        if area.is_empty() {
            return;
        }
        let title = match self.selected.and_then(ReviewItem::fix).and_then(|fix| fix.replacement) {
            Some(_) => format!("Fix preview · {} applies it", self.keymap.key(Action::ApplyFix)),
            None => "Fix preview".to_owned(),
        };
        let area = frame(buffer, area, &title, false, self.colors);
        draw_lines(buffer, area, self.fit(area.width, area.height).0);
    }
}

/// A sign, a line, and the line that its words are compared with.
type Row<'a> = (char, &'a str, Option<&'a str>);

fn rows(fix: ProposedFix<'_>, context: usize) -> Vec<Row<'_>> {
    let Some((replacement, excerpt)) = fix.replacement.zip(fix.excerpt) else {
        let is_content =
            |line: &str| line.starts_with(['+', '-', ' ']) && !line.starts_with("+++ ") && !line.starts_with("--- ");
        let lines = fix.diff.iter().flat_map(|diff| diff.lines());
        return lines
            .map(
                |line| {
                    if is_content(line) {
                        (char::from(line.as_bytes()[0]), &line[1..], None)
                    } else {
                        (' ', line, None)
                    }
                },
            )
            .collect();
    };
    let old: Vec<&str> = excerpt.lines.iter().map(String::as_str).collect();
    let new: Vec<&str> = replacement.lines().collect();
    let before = &excerpt.before[excerpt.before.len().saturating_sub(context)..];
    let mut rows: Vec<Row> = before.iter().map(|line| (' ', line.as_str(), None)).collect();
    for step in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + DIFF_TIMEOUT)) {
        let old = &old[step.old_range()];
        let new = &new[step.new_range()];
        let sides = if step.tag() == DiffTag::Equal {
            vec![(' ', old, &[][..])]
        } else {
            vec![('-', old, new), ('+', new, old)]
        };
        for (sign, own, other) in sides {
            rows.extend(own.iter().enumerate().map(|(index, line)| (sign, *line, other.get(index).copied())));
        }
    }
    rows.extend(excerpt.after.iter().take(context).map(|line| (' ', line.as_str(), None)));
    rows
}

/// Wrapped, since all of what would be written must be in view.
fn draw_row((sign, text, other): Row, width: usize, colors: &Colors) -> Vec<Line<'static>> {
    let (style, emphasis) = match sign {
        '+' => (colors.good.fg().patch(colors.ink(Role::Added).bg()), colors.ink(Role::AddedWord).bg()),
        '-' => (colors.danger.fg().patch(colors.ink(Role::Removed).bg()), colors.ink(Role::RemovedWord).bg()),
        _ => (colors.muted.fg(), colors.muted.fg()),
    };
    let [words, _]: [Vec<Range<usize>>; 2] = other.map(|other| changed_words(text, other)).unwrap_or_default();
    let start = || (Line::styled(format!(" {sign} "), style), 0);
    let mut lines = vec![start()];
    let (_, is_cut_off) =
        Flow { width: width.saturating_sub(4), skip: 0, max_rows: MAX_ROWS_PER_LINE }.run(text, "", |glyph| {
            lines.resize_with(glyph.row + 1, start);
            let (line, used) = &mut lines[glyph.row];
            let is_changed = words.iter().any(|word| word.contains(&glyph.offset));
            let span = Span::styled(
                " ".repeat(glyph.column.saturating_sub(*used)) + glyph.symbol,
                if is_changed { emphasis } else { style },
            );
            *used += span.width();
            line.push_span(span);
        });
    if is_cut_off && let Some((line, _)) = lines.last_mut() {
        line.push_span("»");
    }
    lines.into_iter().map(|(line, _)| line).collect()
}

/// The replacement with `context` lines on either side, or else the diff, or else the prompt.
pub fn lines(
    fix: ProposedFix<'_>,
    context: usize,
    width: usize,
    colors: &Colors,
) -> impl Iterator<Item = Line<'static>> {
    let rows = rows(fix, context);
    let prompt = if rows.is_empty() { fix.prompt.unwrap_or_default() } else { "" };
    rows.into_iter().flat_map(move |row| draw_row(row, width, colors)).chain(wrapped(prompt, width, colors.text.fg()))
}
