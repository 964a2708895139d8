//! How much of each file is shown, and in what form.

use std::ops::Range;

use super::{DiffPane, Form, Position, Row, WHOLE_FILE};

/// Lines that one key adds on each side.
const STEP: u32 = 10;

fn first_lines(gap: &Range<u32>) -> Range<u32> {
    gap.start..gap.end.min(gap.start + STEP)
}

fn last_lines(gap: &Range<u32>) -> Range<u32> {
    gap.end.saturating_sub(STEP).max(gap.start)..gap.end
}

impl DiffPane {
    fn reform(&mut self, form: Form) {
        self.rearrange(|pane| {
            pane.form = form;
            for section in &mut pane.sections {
                section.edit(|section| section.form = form);
            }
        });
    }

    pub fn toggle_split(&mut self) {
        self.reform(Form { is_split: !self.form.is_split, ..self.form });
    }

    pub fn toggle_whitespace(&mut self) {
        self.reform(Form { ignores_whitespace: !self.form.ignores_whitespace, ..self.form });
    }

    pub fn toggle_wrap(&mut self) {
        self.rearrange(|pane| (pane.wraps, pane.pan) = (!pane.wraps, 0));
    }

    fn set_revealed(&mut self, revealed: Vec<Range<u32>>) {
        let index = self.cursor.section;
        self.rearrange(|pane| {
            pane.sections[index].edit(|section| (section.revealed, section.is_folded) = (revealed, false))
        });
    }

    /// On a gap, opens it from the sides that touch code. Elsewhere, opens the gaps above and below the cursor.
    pub fn show_more_context(&mut self) {
        let rows = self.section().rows();
        let at = self.cursor.row;
        let gap = |row: &Row| if let Row::Gap(lines) = row { Some(lines.clone()) } else { None };
        let has_code = |rows: &[Row]| rows.iter().any(|row| row.code().is_some());
        let (to_end, to_start) = match gap(&rows[at]) {
            Some(own) => (has_code(&rows[at..]).then(|| own.clone()), has_code(&rows[..at]).then_some(own)),
            None => (rows[..at].iter().rev().find_map(gap), rows[at..].iter().find_map(gap)),
        };
        let more = to_end.as_ref().map(last_lines).into_iter().chain(to_start.as_ref().map(first_lines));
        self.set_revealed(self.section().revealed.iter().cloned().chain(more).collect());
    }

    pub fn show_usual_context(&mut self) {
        self.set_revealed(Vec::new());
    }

    pub fn toggle_whole_file(&mut self) {
        self.set_revealed(if self.section().revealed.contains(&WHOLE_FILE) { Vec::new() } else { vec![WHOLE_FILE] });
    }

    /// Opens the gap or the folded file under the cursor. False if there is neither.
    pub fn open_here(&mut self) -> bool {
        if self.section().is_folded {
            self.set_revealed(Vec::new());
            self.jump_to(Position { row: 0, ..self.cursor }, 0);
        } else if matches!(self.row(self.cursor), Row::Gap(_)) {
            self.show_more_context();
        } else {
            return false;
        }
        true
    }
}
