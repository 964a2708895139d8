//! Where each pane goes.

use ratatui::layout::{Constraint, Layout, Rect};

use super::fix::FixPreview;

/// Below this the side panes would leave too little room for code, and appear only while they have the focus.
const MIN_WIDTH_FOR_SIDEBAR: u16 = 100;
const MAX_LAYER_WIDTH: u16 = 124;
const MIN_MARGIN: u16 = 12;
const MAX_PICKER_WIDTH: u16 = 100;
const MAX_PICKER_HEIGHT: u16 = 18;

/// What is shown under the diff.
pub enum LowerPane<'a> {
    Hidden,
    Composer { lines: usize },
    Fix(FixPreview<'a>),
}

/// What must fit on the screen.
pub struct Contents<'a> {
    /// With `None`, the width decides.
    pub shows_sidebar: Option<bool>,
    pub cohort_rows: usize,
    pub lower: LowerPane<'a>,
    pub shows_picker: bool,
}

pub struct Areas {
    pub header: Rect,
    pub body: Rect,
    pub cohorts: Rect,
    pub findings: Rect,
    pub diff: Rect,
    /// The comment that is being written, or the fix preview.
    pub lower: Rect,
    pub footer: Rect,
    pub layer: Rect,
}

impl Areas {
    pub fn new(screen: Rect, contents: &Contents) -> Self {
        use Constraint::{Fill, Length};
        let [header, body, footer] = Layout::vertical([Length(3), Fill(1), Length(1)]).areas(screen);
        let has_sidebar = contents.shows_sidebar.unwrap_or(body.width >= MIN_WIDTH_FOR_SIDEBAR);
        let sidebar_width = if has_sidebar { (body.width * 3 / 10).clamp(32, 52) } else { 0 };
        let [sidebar, main] = Layout::horizontal([Length(sidebar_width), Fill(1)]).areas(body);
        let cohorts_height = (contents.cohort_rows + 2).min(usize::from(sidebar.height) / 2) as u16;
        let [cohorts, findings] = Layout::vertical([Length(cohorts_height), Fill(1)]).areas(sidebar);
        let lower_height = match &contents.lower {
            LowerPane::Hidden => 0,
            LowerPane::Composer { lines } => (lines.max(&3) + 3).min(usize::from(main.height / 2)) as u16,
            LowerPane::Fix(preview) => {
                let (lines, _) = preview.fit(main.width.saturating_sub(2), (main.height / 2).saturating_sub(2));
                lines.len() as u16 + 2
            }
        };
        let [diff, lower] = Layout::vertical([Fill(1), Length(lower_height)]).areas(main);
        let layer = if contents.shows_picker {
            Rect { height: body.height.min(MAX_PICKER_HEIGHT), ..body.centered_horizontally(Length(MAX_PICKER_WIDTH)) }
        } else if body.width < MAX_LAYER_WIDTH + 2 * MIN_MARGIN {
            // A sliver of the panes on each side would only be noise.
            body
        } else {
            body.centered_horizontally(Length(MAX_LAYER_WIDTH))
        };
        Self { header, body, cohorts, findings, diff, lower, footer, layer }
    }
}
