//! The list of cohorts and their files, in reading order. It follows the diff's cursor and has no state of its own.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::colors::Colors;
use super::diff::DiffPane;
use super::widgets::{draw_lines, frame, inside, row_at, spread, window_start};
use crate::review::{Cohort, Grouping, Step};
use crate::text::terminal;

/// Each cohort's number, once for its title and once for each of its files.
fn rows(cohorts: &[Cohort]) -> impl Iterator<Item = (usize, Option<&Step>)> {
    cohorts.iter().enumerate().flat_map(|(index, cohort)| {
        std::iter::once((index, None)).chain(cohort.steps.iter().map(move |step| (index, Some(step))))
    })
}

pub struct CohortsPane<'a> {
    pub diff: &'a DiffPane,
    pub colors: &'a Colors,
    /// The code graph is not ready, so the order may still change.
    pub is_indexing: bool,
}

impl<'a> CohortsPane<'a> {
    /// The file at this height of the screen; for a cohort's title, its first.
    pub fn path_at(&self, area: Rect, y: u16) -> Option<&'a str> {
        let row = row_at(inside(area), y, self.diff.outline_row().unwrap_or(usize::MAX), self.diff.outline_rows())?;
        rows(&self.diff.outline().cohorts).skip(row).find_map(|(_, step)| Some(step?.path.as_str()))
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, is_focused: bool) {
        let cohorts = &self.diff.outline().cohorts;
        let is_by_path = cohorts.iter().all(|cohort| cohort.grouping == Grouping::Paths);
        let title = match (self.is_indexing, is_by_path) {
            (true, true) => "By path; indexing…",
            (_, true) => "Cohorts, by path",
            _ => "Cohorts",
        };
        let area = frame(buffer, area, title, is_focused, self.colors);
        let selected = self.diff.outline_row();
        let start = window_start(selected.unwrap_or(usize::MAX), self.diff.outline_rows(), area.height);
        let lines = rows(cohorts).enumerate().skip(start).map(|(row, (index, step))| match step {
            None => self.cohort_line(index, &cohorts[index], is_by_path, area.width),
            Some(step) => self.file_line(step, Some(row) == selected, area.width),
        });
        draw_lines(buffer, area, lines);
    }

    fn cohort_line(&self, index: usize, cohort: &Cohort, are_all_by_path: bool, width: u16) -> Line<'static> {
        let colors = self.colors;
        let number = format!(" {} ", index + 1);
        let note = match cohort.grouping {
            Grouping::Graph if cohort.blast_radius > 0 => format!(" reach {} ", cohort.blast_radius),
            Grouping::Paths if !are_all_by_path && !cohort.folded => " by path ".to_owned(),
            _ => " ".to_owned(),
        };
        let room = usize::from(width).saturating_sub(number.len() + note.len());
        let title = match (cohort.folded, cohort.grouping) {
            (true, _) => Span::styled(cohort.title.clone(), colors.muted.fg()),
            (_, Grouping::Graph) => Span::styled(cohort.title.clone(), colors.text.fg().bold()),
            (_, Grouping::Paths) => Span::styled(terminal::fit_end(&cohort.title, room), colors.text.fg().bold()),
        };
        spread(vec![Span::styled(number, colors.muted.fg()), title], vec![Span::styled(note, colors.muted.fg())], width)
    }

    fn file_line(&self, step: &Step, is_selected: bool, width: u16) -> Line<'static> {
        let colors = self.colors;
        let is_viewed = self.diff.is_viewed(&step.path);
        let left = vec![
            Span::styled(if is_selected { " ›" } else { "  " }, colors.accent.fg()),
            if self.diff.is_edited(&step.path) {
                Span::styled("• ", colors.accent.fg())
            } else if self.diff.partly_viewed(&step.path).is_some() {
                Span::styled("◐ ", colors.good.fg())
            } else {
                Span::styled(if is_viewed { "✓ " } else { "  " }, colors.good.fg())
            },
            Span::styled(
                self.diff.short_name(&step.path).to_owned(),
                if is_viewed { colors.muted.fg() } else { colors.text.fg() },
            ),
        ];
        let room = usize::from(width).saturating_sub(left.iter().map(Span::width).sum::<usize>() + 2);
        let right = match self.diff.most_severe_open(&step.path) {
            Some(priority) => Span::styled(format!(" {priority} "), colors.priority(priority).fg().bold()),
            None if room >= 5 => Span::styled(format!(" {} ", terminal::fit(&step.reason, room)), colors.muted.fg()),
            None => Span::raw(""),
        };
        spread(left, vec![right], width).style(if is_selected { colors.selection.bg() } else { Style::new() })
    }
}
