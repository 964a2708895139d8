//! Where each pane goes, and the drawing of a whole frame.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::app::{App, Layer, Notice, Pane};
use super::keymap::Action;
use super::pager::Page;
use super::{cohorts, fix, header, widgets};
use crate::engine::questions;
use crate::review::Group;
use crate::text::terminal;

/// Below this the side panes would leave no room for code.
const NARROWEST_WITH_SIDEBAR: u16 = 70;
const WIDEST_LAYER: u16 = 112;

pub struct Areas {
    header: Rect,
    sidebar: Rect,
    pub diff: Rect,
    fix: Rect,
    footer: Rect,
    pub layer: Rect,
}

impl Areas {
    pub fn of(screen: Rect, shows_fix: bool) -> Self {
        use Constraint::{Fill, Length};
        let [header, body, footer] = Layout::vertical([Length(3), Fill(1), Length(1)]).areas(screen);
        let sidebar_width = if body.width < NARROWEST_WITH_SIDEBAR { 0 } else { (body.width * 3 / 10).clamp(26, 52) };
        let [sidebar, main] = Layout::horizontal([Length(sidebar_width), Fill(1)]).areas(body);
        let [diff, fix] =
            Layout::vertical([Fill(1), Length(if shows_fix { (main.height * 2 / 5).min(12) } else { 0 })]).areas(main);
        Self { header, sidebar, diff, fix, footer, layer: body.centered_horizontally(Length(WIDEST_LAYER)) }
    }
}

pub fn draw(frame: &mut Frame, app: &App) {
    let (screen, colors) = (frame.area(), &app.colors);
    let (areas, buffer) = (Areas::of(screen, app.shows_fix), frame.buffer_mut());
    buffer.set_style(screen, colors.background.bg().patch(colors.text.fg()));
    header::draw(buffer, areas.header, app);

    let has_focus = |pane| app.focus == pane && app.layer.is_none();
    let cohorts_height = (app.diff.outline_rows() + 2).min(usize::from(areas.sidebar.height) / 2) as u16;
    let [cohorts, findings] =
        Layout::vertical([Constraint::Length(cohorts_height), Constraint::Fill(1)]).areas(areas.sidebar);
    cohorts::draw(buffer, cohorts, app, has_focus(Pane::Cohorts));
    app.findings.draw(buffer, findings, app, has_focus(Pane::Findings));
    app.diff.draw(buffer, areas.diff, has_focus(Pane::Diff));
    fix::draw(buffer, areas.fix, app.diff.selected(), colors);

    if let Some(layer) = &app.layer {
        buffer.set_style(
            areas.sidebar.union(areas.diff).union(areas.fix),
            colors.border.fg().patch(colors.background.bg()),
        );
        widgets::cover(buffer, areas.layer, colors);
        match layer {
            Layer::Pager(pager) => pager.draw(buffer, areas.layer, colors),
            Layer::Publish(dialog) => dialog.draw(buffer, areas.layer, app),
        }
    }
    draw_footer(buffer, areas.footer, app);
}

fn draw_footer(buffer: &mut Buffer, area: Rect, app: &App) {
    let (colors, width) = (&app.colors, usize::from(area.width));
    if let Some(question) = &app.question {
        return widgets::draw_lines(buffer, area, [question.line(width, colors)]);
    }
    match &app.notice {
        None => widgets::draw_lines(buffer, area, [widgets::hints(&app.keymap, hints(app), colors)]),
        Some(Notice::Info(text)) => {
            widgets::draw_lines(
                buffer,
                area,
                [Line::styled(terminal::fit(&format!(" {text}"), width), colors.good.fg())],
            );
        }
        // A problem's next step must not be cut off, so it grows upwards over the panes.
        Some(Notice::Problem(text)) => {
            let lines = widgets::bulleted(" ✗ ".into(), text, width, colors.danger.fg());
            let height = (lines.len().min(6) as u16).min(area.bottom());
            let area = Rect { y: area.bottom() - height, height, ..area };
            widgets::cover(buffer, area, colors);
            buffer.set_style(area, colors.surface.bg().patch(colors.danger.fg()));
            widgets::draw_lines(buffer, area, lines);
        }
    }
}

fn hints(app: &App) -> &'static [(Action, &'static str)] {
    use Action::*;
    match &app.layer {
        Some(Layer::Publish(_)) => &[
            (Down, "next"),
            (Mark, "switch"),
            (NextEvent, "event"),
            (PageDown, "page"),
            (Send, "send"),
            (Back, "cancel"),
        ],
        Some(Layer::Pager(pager)) if matches!(&pager.page, Page::Journal(journal, _) if *journal == questions()) => {
            &[(Ask, "ask more"), (Down, "scroll"), (NextPane, "next stream"), (Back, "back")]
        }
        Some(Layer::Pager(pager)) if matches!(pager.page, Page::Journal(..)) => {
            &[(Down, "scroll"), (NextPane, "next stream"), (Back, "back")]
        }
        Some(Layer::Pager(_)) => &[(Down, "scroll"), (Back, "back")],
        None if app.diff.is_marking() => &[(Down, "extend"), (Ask, "ask about these lines"), (Back, "cancel")],
        None if app.diff.selected().is_some_and(Group::is_about_the_api) => &[
            (Accept, "accept the break"),
            (Confirm, "confirm"),
            (Undo, "undo"),
            (NextFinding, "next"),
            (Publish, "publish"),
            (Help, "help"),
        ],
        None if app.diff.selected().is_some() => &[
            (Confirm, "confirm"),
            (Dismiss, "dismiss"),
            (Resolve, "resolve"),
            (Undo, "undo"),
            (Fix, "fix"),
            (NextFinding, "next"),
            (Publish, "publish"),
            (Help, "help"),
        ],
        None => &[
            (NextFinding, "finding"),
            (NextFile, "file"),
            (Mark, "viewed"),
            (Cohort, "cohort"),
            (Overview, "overview"),
            (Publish, "publish"),
            (Help, "help"),
            (Quit, "quit"),
        ],
    }
}
