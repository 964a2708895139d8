//! A coding agent's answers, as they are drawn under a comment or a finding.

use ratatui::text::{Line, Span};

use super::colors::Colors;
use super::keymap::{Action, Keymap};
use super::widgets::bulleted;
use crate::review::{AgentAnswer, Review, ReviewItem};
use crate::text::{name_some, terminal};

/// Among the lines of the diff only the last answer is drawn, with this much of its text and of its edit.
const INLINE_LINES: usize = 6;

pub fn lines(
    review: &Review,
    item: &ReviewItem,
    is_whole: bool,
    width: usize,
    colors: &Colors,
    keymap: &Keymap,
) -> Vec<Line<'static>> {
    let answers: Vec<&AgentAnswer> = review.answers_to(item).collect();
    let skipped = if is_whole { 0 } else { answers.len().saturating_sub(1) };
    let max_lines = if is_whole { usize::MAX } else { INLINE_LINES };
    let fit = |text: &str| terminal::fit(&format!("  {text}"), width);
    let mut lines = Vec::new();
    for answer in &answers[skipped..] {
        let (what, ink) = match answer.is_addressed {
            _ if answer.answers != item.digest_of_words() => ("answered your earlier words".to_owned(), colors.muted),
            true => (format!("says it is addressed; {} closes it", keymap.key(Action::Resolve)), colors.good),
            false => ("answers".to_owned(), colors.accent),
        };
        lines.push(Line::styled(terminal::fit(&format!("↳ {} {what}", answer.by), width), ink.fg().bold()));
        let text = bulleted(Span::raw("  "), &answer.text, width, colors.text.fg());
        let mut is_cut = text.len() > max_lines;
        lines.extend(text.into_iter().take(max_lines));
        match answer.edit.split_first() {
            Some((path, edit)) => {
                lines.push(Line::styled(fit(path), colors.muted.fg()));
                is_cut |= edit.len() > max_lines;
                for line in edit.iter().take(max_lines) {
                    let ink = if line.starts_with('+') { colors.good } else { colors.danger };
                    lines.push(Line::styled(fit(line), ink.fg()));
                }
            }
            None if answer.is_addressed => {
                lines.push(Line::styled(fit("No file had changed when it said so."), colors.warning.fg()));
            }
            None => {}
        }
        if !answer.other_files.is_empty() {
            let others = format!("Also changed: {}", name_some(&answer.other_files, 5));
            lines.push(Line::styled(fit(&others), colors.muted.fg()));
        }
        if is_cut {
            let rest = format!("… {} shows all of it", keymap.key(Action::Open));
            lines.push(Line::styled(fit(&rest), colors.muted.fg().italic()));
        }
    }
    lines
}
