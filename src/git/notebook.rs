//! A Jupyter notebook as its cells. Every line keeps the number that it has in the JSON file, so a finding or a
//! comment on it needs no translation for GitHub, an editor or another tool.

use std::sync::LazyLock;

use regex::Regex;

use super::Text;
use crate::text::pattern;
use crate::text::tree::{Tree, Value};

/// Records of a run and of the editor's state. They are left out unless they hold something that runs.
const LEFT_OUT: [&str; 16] = [
    "outputs",
    "attachments",
    "execution_count",
    "id",
    "nbformat",
    "nbformat_minor",
    "language_info",
    "widgets",
    "execution",
    "executionInfo",
    "ExecuteTime",
    "outputId",
    "colab",
    "collapsed",
    "scrolled",
    "jupyter",
];

/// Stands between lines of a cell that share one line of the file.
const LINE_BREAK: &str = " ⏎ ";

static ACTIVE_MARKUP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)<(script|iframe|object|embed)\b|javascript:|<[^>]*[\s/"']on[a-z]+\s*="#));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CellPart {
    Heading,
    Code,
    /// Markdown, raw cells, metadata, and outputs that a browser would run.
    Other,
    LeftOut,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CellLine {
    /// Its line in the file.
    pub number: u32,
    /// Counted from 1; 0 for the notebook's own metadata.
    pub cell: u32,
    pub part: CellPart,
    pub text: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Notebook {
    /// In the order of the file.
    pub lines: Vec<CellLine>,
    /// The file extension of its code, without the dot.
    pub extension: String,
    line_count: u32,
}

impl Notebook {
    pub fn is_at(path: &str) -> bool {
        crate::paths::has_extension(path, &["ipynb"])
    }

    /// `None` unless it is a notebook of format 4.
    pub fn parse(json: &str) -> Option<Self> {
        let tree = Tree::from_json(json.trim_start_matches('\u{feff}')).ok()?;
        let Value::List(cells) = &tree.get("cells")?.value else { return None };
        let language = tree.get("metadata").and_then(|metadata| metadata.get("language_info"));
        let extension = language.and_then(|language| language.text_of("file_extension")).unwrap_or(".py");
        let mut notebook = Self {
            lines: Vec::new(),
            extension: extension.trim_start_matches('.').to_owned(),
            line_count: json.lines().count() as u32,
        };
        for (key, value) in tree.fields() {
            if key == "cells" {
                for (cell, fields) in (1..).zip(cells) {
                    notebook.read_cell(cell, fields)?;
                }
            } else {
                notebook.read_field(0, key, value);
            }
        }
        Some(notebook)
    }

    fn read_cell(&mut self, cell: u32, tree: &Tree) -> Option<()> {
        let kind = tree.text_of("cell_type").filter(|kind| ["code", "markdown", "raw"].contains(kind))?;
        self.lines.push(CellLine { number: tree.line, cell, part: CellPart::Heading, text: format!("# %% {kind}") });
        for (key, value) in tree.fields() {
            match key.as_str() {
                "cell_type" => {}
                "source" => {
                    self.push(cell, if kind == "code" { CellPart::Code } else { CellPart::Other }, &strings(value)?)
                }
                _ => self.read_field(cell, key, value),
            }
        }
        Some(())
    }

    fn read_field(&mut self, cell: u32, key: &str, value: &Tree) {
        if LEFT_OUT.contains(&key) {
            self.leave_out(cell, key, value);
        } else if key == "metadata" && matches!(value.value, Value::Map(_)) {
            for (key, value) in value.fields() {
                self.read_field(cell, key, value);
            }
        } else {
            self.push(cell, CellPart::Other, &[(value.line, &format!("# {key}: {value}"))]);
        }
    }

    fn leave_out(&mut self, cell: u32, key: &str, value: &Tree) {
        let Some(pieces) = strings(value) else {
            for item in value.items() {
                self.leave_out(cell, key, item);
            }
            for (key, value) in value.fields() {
                self.leave_out(cell, key, value);
            }
            return;
        };
        let text: String = pieces.iter().map(|(_, text)| *text).collect();
        let is_plain = ["text", "text/plain", "traceback", "evalue"].contains(&key);
        let is_script = key.contains("javascript") || key == "_esm";
        let is_picture = key.starts_with("image/") && !key.contains("svg");
        if is_script || (!is_plain && ACTIVE_MARKUP.is_match(&text)) {
            self.push(cell, CellPart::Other, &[(value.line, &format!("# an output that can run, as {key}:"))]);
            self.push(cell, CellPart::Other, &pieces);
        } else if !is_picture {
            self.push(cell, CellPart::LeftOut, &pieces);
        }
    }

    /// Jupyter joins the strings of a list with nothing between them, so only their own newlines end a line.
    fn push(&mut self, cell: u32, part: CellPart, pieces: &[(u32, &str)]) {
        let mut is_open = false;
        for (number, piece) in pieces {
            for line in piece.split_inclusive('\n') {
                let text = line.strip_suffix("\r\n").or(line.strip_suffix('\n')).unwrap_or(line);
                match self.lines.last_mut() {
                    Some(last) if is_open => last.text.push_str(text),
                    _ => self.lines.push(CellLine { number: *number, cell, part, text: text.to_owned() }),
                }
                is_open = !line.ends_with('\n');
            }
        }
    }

    /// The file's line for a line of a code cell. Both are counted from 1, and every kind of cell counts.
    pub fn line_of(&self, cell: u32, line: u32) -> Option<u32> {
        let mut code = self.lines.iter().filter(|own| own.cell == cell && own.part == CellPart::Code);
        Some(code.nth((line as usize).checked_sub(1)?)?.number)
    }

    /// The file's line for each line of each code cell, in order.
    pub fn code_lines(&self) -> Vec<u32> {
        self.lines.iter().filter(|line| line.part == CellPart::Code).map(|line| line.number).collect()
    }

    /// What is shown: at most one for each line of the file.
    pub(super) fn shown(&self) -> Vec<CellLine> {
        let mut shown: Vec<CellLine> = Vec::new();
        for line in self.lines.iter().filter(|line| line.part != CellPart::LeftOut) {
            match shown.last_mut() {
                Some(last) if last.number == line.number => last.text.extend([LINE_BREAK, &line.text]),
                _ => shown.push(line.clone()),
            }
        }
        shown
    }

    /// As many lines as the file has. Those that hold nothing to show are empty.
    pub fn text(&self) -> Text {
        let mut lines = vec![String::new(); self.line_count as usize];
        for line in self.shown() {
            if let Some(slot) = lines.get_mut(line.number as usize - 1) {
                *slot = match line.part {
                    CellPart::Heading => line.text.replacen("%%", &format!("%% cell {}:", line.cell), 1),
                    _ => line.text,
                };
            }
        }
        Text::new(lines.into_iter().map(|line| line + "\n").collect())
    }
}

/// A string, or a list of them, each with its line.
fn strings(tree: &Tree) -> Option<Vec<(u32, &str)>> {
    match &tree.value {
        Value::Scalar(text) => Some(vec![(tree.line, text)]),
        Value::List(items) => items.iter().map(|item| Some((item.line, item.text()?))).collect(),
        Value::Map(_) => None,
    }
}
