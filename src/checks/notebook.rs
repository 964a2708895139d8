//! Runs the checks over a notebook's cells, and looks for credentials in what is not shown.

use super::{Diagnostic, Rules, check_file, secrets};
use crate::error::Result;
use crate::git::{CellLine, CellPart, Content, Entry, FileDiff, Notebook};
use crate::graph::{self, Language};

pub fn check(entry: &Entry, old: &Notebook, new: &Notebook, rules: &Rules) -> Result<Vec<Diagnostic>> {
    let is_left_out = |line: &&CellLine| line.part == CellPart::LeftOut;
    let (old_outputs, old_cells): (Vec<_>, Vec<_>) = old.lines.iter().partition(is_left_out);
    let (outputs, cells): (Vec<_>, Vec<_>) = new.lines.iter().partition(is_left_out);

    let code: String = cells.iter().flat_map(|line| [code_of(line), "\n"]).collect();
    let language = Language::of_path(&format!("cells.{}", new.extension));
    let parsed = language.and_then(|language| graph::parse(language, &code).ok());
    let in_cells = check_file(&entry.path, &diff(entry, &old_cells, &cells)?, parsed.as_ref(), rules);
    let in_outputs = secrets::check(&entry.path, &diff(entry, &old_outputs, &outputs)?);

    let in_cells = in_cells.into_iter().map(|diagnostic| placed(diagnostic, &cells));
    Ok(in_cells.chain(in_outputs.into_iter().map(|diagnostic| placed(diagnostic, &outputs))).collect())
}

/// IPython's magics and shell lines are not of the notebook's language.
fn code_of(line: &CellLine) -> &str {
    if line.part == CellPart::Code && !line.text.starts_with(['%', '!']) { &line.text } else { "" }
}

fn diff(entry: &Entry, old: &[&CellLine], new: &[&CellLine]) -> Result<FileDiff> {
    FileDiff::new(entry, Content::of_cells(old.iter().copied()), Content::of_cells(new.iter().copied()), None)
}

/// Moves a diagnostic from its place among `lines` to the lines of the file.
fn placed(mut diagnostic: Diagnostic, lines: &[&CellLine]) -> Diagnostic {
    let line_at = |number: Option<u32>| lines.get((number? as usize).checked_sub(1)?);
    let finding = &mut diagnostic.finding;
    if let Some(line) = line_at(finding.start_line).filter(|line| line.part == CellPart::LeftOut) {
        let place = if line.cell == 0 { "metadata".to_owned() } else { format!("output of cell {}", line.cell) };
        finding.body = format!("It is in the {place}, which is not shown here. {}", finding.body);
    }
    finding.start_line = line_at(finding.start_line).map(|line| line.number);
    finding.end_line = line_at(finding.end_line).map(|line| line.number);
    finding.replacement = None;
    diagnostic
}
