//! Where each pane goes, and the drawing of a whole frame.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};

use super::app::{Layer, Pane, ReviewScreen, Typing};
use super::{cohorts, fix, footer, header, widgets};

/// Below this the side panes would leave too little room for code, and appear only while they have the focus.
const NARROWEST_WITH_SIDEBAR: u16 = 100;
const WIDEST_LAYER: u16 = 124;
const NARROWEST_MARGIN: u16 = 12;
const WIDEST_PICKER: u16 = 100;
const TALLEST_PICKER: u16 = 18;

pub struct Areas {
    header: Rect,
    body: Rect,
    pub cohorts: Rect,
    pub findings: Rect,
    pub diff: Rect,
    /// The comment that is being written, or the fix preview.
    pub lower: Rect,
    footer: Rect,
    pub layer: Rect,
}

impl Areas {
    pub fn of(app: &ReviewScreen) -> Self {
        use Constraint::{Fill, Length};
        let [header, body, footer] = Layout::vertical([Length(3), Fill(1), Length(1)]).areas(app.size);
        let has_sidebar = app.focus != Pane::Diff || app.shows_sidebar.unwrap_or(body.width >= NARROWEST_WITH_SIDEBAR);
        let sidebar_width = if has_sidebar { (body.width * 3 / 10).clamp(32, 52) } else { 0 };
        let [sidebar, main] = Layout::horizontal([Length(sidebar_width), Fill(1)]).areas(body);
        let cohorts_height = (app.diff.outline_rows() + 2).min(usize::from(sidebar.height) / 2) as u16;
        let [cohorts, findings] = Layout::vertical([Length(cohorts_height), Fill(1)]).areas(sidebar);
        let lower_height = match &app.typing {
            Some(Typing::Composer(composer)) => {
                (composer.field.line_count().max(3) + 3).min(usize::from(main.height / 2)) as u16
            }
            _ if app.shows_fix => {
                fix::preview(app, main.width.saturating_sub(2), (main.height / 2).saturating_sub(2)).0.len() as u16 + 2
            }
            _ => 0,
        };
        let [diff, lower] = Layout::vertical([Fill(1), Length(lower_height)]).areas(main);
        let layer = match &app.layer {
            Some(Layer::Picker(_)) => {
                Rect { height: body.height.min(TALLEST_PICKER), ..body.centered_horizontally(Length(WIDEST_PICKER)) }
            }
            // A sliver of the panes on each side would only be noise.
            _ if body.width < WIDEST_LAYER + 2 * NARROWEST_MARGIN => body,
            _ => body.centered_horizontally(Length(WIDEST_LAYER)),
        };
        Self { header, body, cohorts, findings, diff, lower, footer, layer }
    }
}

pub fn draw(frame: &mut Frame, app: &ReviewScreen) {
    let (areas, colors, buffer) = (Areas::of(app), &app.colors, frame.buffer_mut());
    buffer.set_style(app.size, colors.background.bg().patch(colors.text.fg()));
    header::draw(buffer, areas.header, app);

    let has_focus = |pane| app.focus == pane && app.layer.is_none() && !matches!(app.typing, Some(Typing::Composer(_)));
    cohorts::draw(buffer, areas.cohorts, app, has_focus(Pane::Cohorts));
    app.findings.draw(buffer, areas.findings, app, has_focus(Pane::Findings));
    app.diff.draw(buffer, areas.diff, has_focus(Pane::Diff), &app.findings.picked);
    match &app.typing {
        Some(Typing::Composer(composer)) => {
            let inside = widgets::frame(buffer, areas.lower, &composer.title(), true, colors);
            composer.field.draw(buffer, inside.inner(Margin::new(1, 0)));
        }
        _ => fix::draw(buffer, areas.lower, app),
    }

    if let Some(layer) = &app.layer {
        buffer.set_style(areas.body, colors.border.fg().patch(colors.background.bg()).not_reversed());
        let area = if let Layer::Pager(pager) = layer { pager.shrink(areas.layer) } else { areas.layer };
        widgets::cover(buffer, area, colors);
        match layer {
            Layer::Pager(pager) => pager.draw(buffer, area, colors),
            Layer::Publish(dialog) => dialog.draw(buffer, area, app),
            Layer::Picker(picker) => picker.draw(buffer, area, colors, |choice| choice.detail(app)),
        }
    }
    footer::draw(buffer, areas.footer, app);
}
