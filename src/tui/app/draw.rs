//! Draws a whole frame, by giving each pane the part of the state that it shows.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};

use super::{Layer, Pane, ReviewScreen, Typing};
use crate::tui::cohorts::CohortsPane;
use crate::tui::findings::FindingsView;
use crate::tui::fix::FixPreview;
use crate::tui::header::Header;
use crate::tui::layout::{Areas, Contents, LowerPane};
use crate::tui::{footer, widgets};

impl ReviewScreen {
    pub fn draw(&self, frame: &mut Frame) {
        let areas = self.areas();
        let colors = &self.colors;
        let buffer = frame.buffer_mut();
        widgets::tint(buffer, self.size, colors.background.bg().patch(colors.text.fg()));
        self.header(&areas).draw(buffer, areas.header);
        self.cohorts_pane().draw(buffer, areas.cohorts, self.has_focus(Pane::Cohorts));
        self.findings.draw(buffer, areas.findings, &self.findings_view(), self.has_focus(Pane::Findings));
        self.diff.draw(buffer, areas.diff, self.has_focus(Pane::Diff), &self.findings.picked);
        if let Some(Typing::Composer(composer)) = &self.typing {
            let inside = widgets::frame(buffer, areas.lower, &composer.title(), true, colors);
            composer.field.draw(buffer, inside.inner(Margin::new(1, 0)));
        } else {
            self.fix_preview().draw(buffer, areas.lower);
        }
        if let Some(layer) = &self.layer {
            self.draw_layer(buffer, &areas, layer);
        }
        self.draw_footer(buffer, areas.footer);
    }

    fn draw_layer(&self, buffer: &mut Buffer, areas: &Areas, layer: &Layer) {
        let colors = &self.colors;
        widgets::tint(buffer, areas.body, colors.border.fg().patch(colors.background.bg()).not_reversed());
        let area = if let Layer::Pager(pager) = layer { pager.shrink(areas.layer) } else { areas.layer };
        widgets::cover(buffer, area, colors);
        match layer {
            Layer::Pager(pager) => pager.draw(buffer, area, colors),
            Layer::Publish(dialog) => dialog.draw(buffer, area, colors, &self.keymap),
            Layer::Picker(picker) => picker.draw(buffer, area, colors, |choice| self.detail_of(choice)),
        }
    }

    fn draw_footer(&self, buffer: &mut Buffer, area: Rect) {
        if let Some(Typing::Prompt(prompt)) = &self.typing {
            footer::draw_prompt(buffer, area, &prompt.label(), &prompt.field, self.notice.as_ref(), &self.colors);
        } else if let Some(notice) = &self.notice {
            footer::draw_notice(buffer, area, notice, &self.colors);
        } else {
            widgets::draw_lines(buffer, area, [widgets::hints(&self.keymap, &self.hints(), area.width, &self.colors)]);
        }
    }

    fn has_focus(&self, pane: Pane) -> bool {
        self.focus == pane && self.layer.is_none() && !matches!(self.typing, Some(Typing::Composer(_)))
    }

    pub(super) fn areas(&self) -> Areas {
        let lower = match &self.typing {
            Some(Typing::Composer(composer)) => LowerPane::Composer { lines: composer.field.line_count() },
            _ if self.shows_fix => LowerPane::Fix(self.fix_preview()),
            _ => LowerPane::Hidden,
        };
        let contents = Contents {
            shows_sidebar: if self.focus == Pane::Diff { self.shows_sidebar } else { Some(true) },
            cohort_rows: self.diff.outline_rows(),
            lower,
            shows_picker: matches!(self.layer, Some(Layer::Picker(_))),
        };
        Areas::new(self.size, &contents)
    }

    fn header(&self, areas: &Areas) -> Header<'_> {
        Header {
            heading: &self.heading,
            review: self.review.as_deref(),
            waiting_request: self.waiting_request(),
            has_failed: self.has_failed,
            unfollowed: self.following.problem.as_ref(),
            shows_findings_pane: !areas.findings.is_empty(),
            started: self.started,
            colors: &self.colors,
            keymap: &self.keymap,
        }
    }

    pub(super) fn cohorts_pane(&self) -> CohortsPane<'_> {
        CohortsPane { diff: &self.diff, colors: &self.colors, is_indexing: self.review.is_none() }
    }

    pub(super) fn findings_view(&self) -> FindingsView<'_> {
        FindingsView {
            review: self.review.as_deref(),
            selected: self.diff.selected(),
            colors: &self.colors,
            keymap: &self.keymap,
        }
    }

    pub(super) fn fix_preview(&self) -> FixPreview<'_> {
        FixPreview { selected: self.diff.selected(), colors: &self.colors, keymap: &self.keymap }
    }
}
