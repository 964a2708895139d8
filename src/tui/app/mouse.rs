//! The wheel scrolls, a click points or opens, and a drag selects lines.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::{Layer, Pane, ReviewScreen};
use crate::analysis::Place;

use crate::tui::diff::Direction;
use crate::tui::keymap::Action;
use crate::tui::layout::Areas;

const ROWS_PER_NOTCH: usize = 3;

impl ReviewScreen {
    pub(super) fn take_mouse(&mut self, MouseEvent { kind, column, row, .. }: MouseEvent) {
        let areas = self.areas();
        let at = Position::new(column, row);
        self.diff.pin_cursor();
        match kind {
            MouseEventKind::ScrollDown => self.roll(Direction::Forward, &areas, at),
            MouseEventKind::ScrollUp => self.roll(Direction::Backward, &areas, at),
            _ if self.typing.is_some() => {}
            MouseEventKind::ScrollLeft => self.diff.pan(Direction::Backward),
            MouseEventKind::ScrollRight => self.diff.pan(Direction::Forward),
            MouseEventKind::Down(MouseButton::Left) => self.click(&areas, at),
            MouseEventKind::Drag(MouseButton::Left) if self.layer.is_none() && self.focus == Pane::Diff => {
                if !self.diff.is_marking() {
                    self.diff.toggle_marking();
                }
                self.diff.point_at(row);
            }
            _ => {}
        }
    }

    fn roll(&mut self, direction: Direction, areas: &Areas, at: Position) {
        match &mut self.layer {
            Some(Layer::Picker(picker)) => picker.step(direction),
            Some(_) => {
                for _ in 0..ROWS_PER_NOTCH {
                    self.act(if direction == Direction::Forward { Action::Down } else { Action::Up });
                }
            }
            None if areas.cohorts.contains(at) => self.diff.step_file(direction),
            None if areas.findings.contains(at) => self.step_in_list(direction),
            None => {
                for _ in 0..ROWS_PER_NOTCH {
                    self.diff.scroll(direction);
                }
            }
        }
    }

    fn click(&mut self, areas: &Areas, at: Position) {
        self.notice = None;
        match self.layer.take() {
            Some(Layer::Picker(mut picker)) if areas.layer.contains(at) => match picker.point_at(areas.layer, at.y) {
                true => self.choose(&picker),
                false => self.layer = Some(Layer::Picker(picker)),
            },
            Some(layer) if areas.layer.contains(at) || matches!(layer, Layer::Publish(_)) => self.layer = Some(layer),
            Some(_) => {}
            None if areas.cohorts.contains(at) => {
                if let Some(path) = self.cohorts_pane().path_at(areas.cohorts, at.y) {
                    self.diff.go_to(Place::file(path));
                }
            }
            None if areas.findings.contains(at) => {
                if let Some(id) = self.findings.id_at(&self.findings_view(), areas.findings, at.y) {
                    self.diff.go_to_finding(id);
                }
            }
            None if areas.diff.contains(at) => {
                self.focus = Pane::Diff;
                self.diff.stop_marking();
                self.diff.point_at(at.y);
                self.diff.open_here();
            }
            None => {}
        }
    }
}
