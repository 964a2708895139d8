//! The last line: a prompt, a message, or the keys that matter most right now.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::app::{Choice, Layer, Notice, ReviewScreen, Typing};
use super::colors::Colors;
use super::keymap::Action;
use super::pager::{Page, Question};
use super::widgets::{self, draw_lines};
use crate::pipeline::questions;
use crate::review::Disagreement;
use crate::text::terminal;

pub fn draw(buffer: &mut Buffer, area: Rect, app: &ReviewScreen) {
    match (&app.typing, &app.notice) {
        (Some(Typing::Prompt(prompt)), notice) => {
            if let Some(problem @ Notice::Problem(_)) = notice {
                draw_notice(buffer, Rect { y: area.y.saturating_sub(1), ..area }, problem, &app.colors);
            }
            prompt.field.draw_after(
                Span::styled(format!(" {} › ", prompt.label()), app.colors.accent.fg().bold()),
                buffer,
                area,
            );
        }
        (_, Some(notice)) => draw_notice(buffer, area, notice, &app.colors),
        (_, None) => draw_lines(buffer, area, [widgets::hints(&app.keymap, &hints(app), area.width, &app.colors)]),
    }
}

pub fn draw_notice(buffer: &mut Buffer, area: Rect, notice: &Notice, colors: &Colors) {
    let width = usize::from(area.width);
    match notice {
        Notice::Info(text) => {
            draw_lines(buffer, area, [Line::styled(terminal::fit(&format!(" {text}"), width), colors.good.fg())])
        }
        // A problem's next step must not be cut off, so it grows upwards over the panes.
        Notice::Problem(text) => {
            let lines = widgets::bulleted(" ✗ ".into(), text, width, colors.danger.fg());
            let height = (lines.len().min(6) as u16).min(area.bottom());
            let area = Rect { y: area.bottom() - height, height, ..area };
            widgets::cover(buffer, area, colors);
            buffer.set_style(area, colors.surface.bg().patch(colors.danger.fg()));
            draw_lines(buffer, area, lines);
        }
    }
}

fn hints(app: &ReviewScreen) -> Vec<(Action, &'static str)> {
    use Action::*;
    match &app.layer {
        _ if app.typing.is_some() => {
            vec![(Enter, "done"), (NewLine, "new line"), (Save, "done, anywhere"), (Cancel, "keep as a draft")]
        }
        Some(Layer::Publish(dialog)) => {
            vec![
                (Down, "next"),
                (Mark, "switch"),
                (NextEvent, "event"),
                (PageDown, "page"),
                (Send, if dialog.is_preview() { "show" } else { "send" }),
                (Back, "cancel"),
            ]
        }
        Some(Layer::Picker(picker)) => {
            let range = picker
                .chosen()
                .any(|choice| matches!(choice, Choice::Commit(_)))
                .then_some((MarkChoice, "start a range"));
            [(NextChoice, "next"), (Enter, "choose")].into_iter().chain(range).chain([(Cancel, "cancel")]).collect()
        }
        Some(Layer::Pager(pager)) => page_hints(&pager.page).iter().copied().chain([(Back, "back")]).collect(),
        None => {
            let back = (!app.trail.is_empty()).then_some((GoBack, "back"));
            let matches = app.diff.pattern.is_some().then_some((NextMatch, "next match"));
            matches.into_iter().chain(back).chain(pane_hints(app).iter().copied()).chain([(Help, "help")]).collect()
        }
    }
}

fn page_hints(page: &Page) -> &'static [(Action, &'static str)] {
    use Action::*;
    match page {
        Page::Journal(journal) if *journal == questions() => {
            &[(Ask, "ask more"), (Down, "scroll"), (NextPane, "next page")]
        }
        Page::Journal(_) | Page::Overview | Page::Conversation | Page::Cohorts | Page::Coverage | Page::Rounds => {
            &[(Down, "scroll"), (NextPane, "next page")]
        }
        Page::Dispute(Disagreement::Challenge(_)) => {
            &[(FirstIsRight, "confirm the finding"), (SecondIsRight, "dismiss it"), (NextDisagreement, "next")]
        }
        Page::Dispute(Disagreement::Clash(_)) => &[
            (FirstIsRight, "the first is right"),
            (SecondIsRight, "the second is"),
            (KeepBoth, "keep both"),
            (NextDisagreement, "next"),
        ],
        Page::Finding(_) => &[
            (Confirm, "confirm"),
            (Dismiss, "dismiss"),
            (Reword, "reword"),
            (ApplyFix, "apply the fix"),
            (Copy, "copy"),
        ],
        Page::Thread(_) => &[(Comment, "reply"), (Resolve, "resolve"), (Reopen, "reopen"), (Down, "scroll")],
        Page::Record => &[(Down, "scroll"), (Rerun, "run again"), (Repair, "fix"), (NextPane, "next page")],
        Page::Question(Question::Workflow(..)) => &[(Send, "go ahead"), (Down, "scroll")],
        Page::Question(_) => &[(Send, "send")],
        Page::Help | Page::Cohort(_) | Page::Request(_) => &[(Down, "scroll"), (PageDown, "page")],
    }
}

fn pane_hints(app: &ReviewScreen) -> &'static [(Action, &'static str)] {
    use Action::*;
    match app.diff.selected() {
        _ if app.diff.is_marking() => &[
            (Down, "extend"),
            (Comment, "comment"),
            (Suggest, "suggest"),
            (Ask, "ask"),
            (Copy, "copy"),
            (Back, "cancel"),
        ],
        _ if !app.findings.picked.is_empty() => &[
            (Confirm, "confirm the picked"),
            (Dismiss, "dismiss"),
            (Resolve, "resolve"),
            (Pick, "pick more"),
            (Copy, "copy"),
            (Back, "cancel"),
        ],
        None if app.diff.thread_here().is_some() => {
            &[(Comment, "reply"), (Resolve, "resolve"), (Open, "read all"), (NextFinding, "next"), (Publish, "publish")]
        }
        Some(group) if group.lead().is_comment() => &[
            (Reword, "edit"),
            (Dismiss, "delete"),
            (Raise, "raise"),
            (Undo, "undo"),
            (NextFinding, "next"),
            (Publish, "publish"),
        ],
        Some(group) if group.lead().rule.as_deref() == Some(crate::review::VISUAL_CHANGE) => {
            &[(Picture, "open the picture"), (Accept, "accept the new look"), (Undo, "undo"), (NextFinding, "next")]
        }
        Some(group) if group.is_acceptable() => &[
            (Accept, "accept the break"),
            (Confirm, "confirm"),
            (Undo, "undo"),
            (NextFinding, "next"),
            (Publish, "publish"),
        ],
        Some(_) => &[
            (Confirm, "confirm"),
            (Dismiss, "dismiss"),
            (Resolve, "resolve"),
            (Fix, "fix"),
            (NextFinding, "next"),
            (Publish, "publish"),
            (Undo, "undo"),
            (Reword, "reword"),
            (Comment, "comment"),
            (Copy, "copy"),
        ],
        None => &[
            (NextFinding, "finding"),
            (NextFile, "file"),
            (Mark, "viewed"),
            (Comment, "comment"),
            (Publish, "publish"),
            (NextPane, "lists"),
            (Overview, "overview"),
            (Search, "search"),
            (Find, "find"),
            (Quit, "quit"),
        ],
    }
}
