//! Wraps styled text inside lists, quotes and tables.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::text::terminal;

/// Deeper nesting is not indented further, so that the text keeps its room.
const MAX_DEPTH: usize = 6;
const MAX_RULE_WIDTH: usize = 40;
const CELL_BORDER: &str = " │ ";

type Spans = Vec<Span<'static>>;

/// What stands before the lines of a list item or a quote.
struct Margin {
    /// Until the first line has taken it.
    first: Option<String>,
    rest: String,
}

pub struct Layout {
    width: usize,
    muted: Style,
    lines: Vec<Line<'static>>,
    margins: Vec<Margin>,
    /// The line or the cell that is being written.
    open: Spans,
    row: Vec<Spans>,
    table: Vec<Vec<Spans>>,
}

fn width_of(spans: &Spans) -> usize {
    spans.iter().map(Span::width).sum()
}

impl Layout {
    pub fn new(width: usize, muted: Style) -> Self {
        Self {
            width,
            muted,
            lines: Vec::new(),
            margins: Vec::new(),
            open: Vec::new(),
            row: Vec::new(),
            table: Vec::new(),
        }
    }

    /// All text passes here, and is made inert.
    pub fn push(&mut self, text: &str, style: Style) {
        for piece in text.split_inclusive('\n') {
            let content = piece.trim_end_matches(['\n', '\r']);
            if !content.is_empty() {
                self.open.push(Span::styled(terminal::line(content).into_owned(), style));
            }
            if piece.ends_with('\n') {
                self.end_line();
            }
        }
    }

    pub fn ends_with(&self, text: &str) -> bool {
        self.open.last().is_some_and(|span| span.content == text)
    }

    /// Adds a space, unless the line is empty or ends in one.
    pub fn separate(&mut self) {
        if self.open.last().is_some_and(|span| !span.content.ends_with(' ')) {
            self.open.push(Span::raw(" "));
        }
    }

    fn next_margin(&mut self) -> Span<'static> {
        let mut text = String::new();
        for margin in self.margins.iter_mut().take(MAX_DEPTH) {
            text.push_str(margin.first.take().as_ref().unwrap_or(&margin.rest));
        }
        Span::styled(text, self.muted)
    }

    pub fn end_line(&mut self) {
        let spans = std::mem::take(&mut self.open);
        let text: String = spans.iter().map(|span| span.content.as_ref()).collect();
        let indent: usize = self.margins.iter().take(MAX_DEPTH).map(|margin| margin.rest.chars().count()).sum();
        let mut spans = spans.iter().peekable();
        let mut span_start = 0;
        let mut done = 0;
        for wrapped in textwrap::wrap(&text, self.width.saturating_sub(indent).max(2)) {
            // Wrapping leaves out only the spaces at which it breaks.
            let start = done + text[done..].find(wrapped.as_ref()).unwrap_or(0);
            done = start + wrapped.len();
            let mut line = Line::from(self.next_margin());
            while let Some(span) = spans.peek() {
                let span_end = span_start + span.content.len();
                if let Some(piece) = text.get(span_start.max(start)..span_end.min(done)) {
                    line.push_span(Span::styled(piece.to_owned(), span.style));
                }
                if span_end > done {
                    break;
                }
                span_start = span_end;
                spans.next();
            }
            self.lines.push(line);
        }
    }

    pub fn end_block(&mut self) {
        if !self.open.is_empty() {
            self.end_line();
        }
    }

    /// Leaves a line free, except at the top of the text, of an item or of a quote.
    pub fn start_block(&mut self) {
        self.end_block();
        let is_at_top = self.margins.last().map_or(self.lines.is_empty(), |margin| margin.first.is_some());
        if !is_at_top {
            self.end_line();
        }
    }

    pub fn indent(&mut self, first: String, rest: String) {
        self.end_block();
        self.margins.push(Margin { first: Some(first), rest });
    }

    pub fn outdent(&mut self) {
        self.end_block();
        self.margins.pop();
    }

    pub fn rule(&mut self) {
        self.start_block();
        self.push(&"─".repeat(MAX_RULE_WIDTH.min(self.width / 2)), self.muted);
        self.end_line();
    }

    pub fn end_cell(&mut self) {
        self.row.push(std::mem::take(&mut self.open));
    }

    pub fn end_row(&mut self) {
        if !self.open.is_empty() {
            self.end_cell();
        }
        self.table.push(std::mem::take(&mut self.row));
    }

    /// Columns are lined up if they fit. Otherwise each row wraps like a paragraph.
    pub fn end_table(&mut self) {
        self.end_block();
        let table = std::mem::take(&mut self.table);
        let mut widths = vec![0; table.iter().map(Vec::len).max().unwrap_or(0)];
        for row in &table {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = width_of(cell).max(*width);
            }
        }
        let fits = widths.iter().map(|width| width + CELL_BORDER.chars().count()).sum::<usize>() <= self.width;
        for row in table {
            for (column, cell) in row.into_iter().enumerate() {
                if column > 0 {
                    self.open.push(Span::styled(CELL_BORDER, self.muted));
                }
                let padding = if fits { widths[column] - width_of(&cell) } else { 0 };
                self.open.extend(cell);
                self.open.push(Span::raw(" ".repeat(padding)));
            }
            self.end_line();
        }
    }

    pub fn finish(mut self) -> Vec<Line<'static>> {
        self.end_block();
        self.lines
    }
}
