//! Draws the inbox.

use jiff::Timestamp;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Inbox, news};
use crate::app::inbox::{Progress, Row, Shelf};
use crate::review::Usage;
use crate::text::{count, terminal};
use crate::tui::header::spinner;
use crate::tui::keymap::{Action, Scope};
use crate::tui::widgets::{self, bulleted, draw_lines, spread, window_start};
use crate::tui::{footer, pages, threads};

/// From this width on there is room for the author and the age.
const WIDE_SCREEN: u16 = 100;
/// The marks, the verdict and CI, which stand before a row's name.
const MARKS_WIDTH: usize = 13;

enum Entry<'a> {
    Blank,
    Heading(&'a Shelf, usize),
    Row(&'a Row),
    /// The second line of a row that the person has reviewed.
    Review(&'a Row),
}

fn ago(then: Timestamp) -> String {
    match Timestamp::now().duration_since(then).as_mins().max(0) {
        minutes @ ..60 => format!("{minutes}m"),
        minutes @ ..2880 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}

impl Inbox {
    /// Everything in the list, and where the cursor is in it.
    fn entries(&self) -> (Vec<Entry<'_>>, usize) {
        let rows = self.rows();
        let mut entries = Vec::new();
        for shelf in rows.chunk_by(|one, next| one.shelf == next.shelf) {
            entries.extend((!entries.is_empty()).then_some(Entry::Blank));
            entries.push(Entry::Heading(&shelf[0].shelf, shelf.len()));
            for row in shelf {
                entries.push(Entry::Row(row));
                if row.reviewed_by_me().is_some() {
                    entries.push(Entry::Review(row));
                }
            }
        }
        let selected = rows.get(self.position(&rows)).map(|row| &row.id);
        let cursor = entries.iter().position(|entry| matches!(entry, Entry::Row(row) if Some(&row.id) == selected));
        (entries, cursor.unwrap_or(0))
    }

    /// Why the row at the cursor failed, or else why the list is not current.
    fn problem_lines(&self) -> Vec<Line<'static>> {
        let rows = self.rows();
        let progress = rows.get(self.position(&rows)).and_then(|row| self.state.queue.get(&row.id));
        let problem =
            if let Some(Progress::Failed(error)) = progress { Some(error) } else { self.state.problem.as_ref() };
        let style = self.look.colors.warning.fg();
        problem
            .into_iter()
            .flat_map(|error| bulleted(" ! ".into(), &error.to_string(), self.size.width.into(), style))
            .take(3)
            .collect()
    }

    /// The header, the list, any problem, and the footer.
    fn areas(&self) -> [Rect; 4] {
        use Constraint::{Fill, Length};
        Layout::vertical([Length(1), Fill(1), Length(self.problem_lines().len() as u16), Length(1)]).areas(self.size)
    }

    pub(super) fn row_at(&self, y: u16) -> Option<&Row> {
        let (entries, cursor) = self.entries();
        match entries[widgets::row_at(widgets::inside(self.areas()[1]), y, cursor, entries.len())?] {
            Entry::Row(row) | Entry::Review(row) => Some(row),
            _ => None,
        }
    }

    pub(super) fn draw(&self, buffer: &mut Buffer) {
        let colors = &self.look.colors;
        let [header, body, problem, footer] = self.areas();
        buffer.set_style(self.size, colors.background.bg().patch(colors.text.fg()));
        draw_lines(buffer, header, [self.header_line()]);
        draw_lines(buffer, problem, self.problem_lines());
        let filter = self.filter.text();
        let title = if self.shows_help {
            "Keys".to_owned()
        } else if filter.is_empty() {
            "Inbox".to_owned()
        } else {
            format!("Inbox · {filter}")
        };
        let list = widgets::frame(buffer, body, &title, true, colors);
        if self.shows_help {
            let text = list.inner(Margin::new(1, 0));
            draw_lines(buffer, text, pages::help(&self.look.keymap, Scope::Inbox, text.width.into(), colors));
        } else {
            self.draw_list(buffer, list);
        }
        use Action::*;
        let hints = [
            (Open, "open"),
            (Queue, "review in the background"),
            (Mark, "pick"),
            (Refresh, "refresh"),
            (Search, "filter"),
            (Quit, "quit"),
            (Help, "help"),
        ];
        match &self.notice {
            _ if self.is_filtering => {
                self.filter.draw_after(Span::styled(" Filter › ", colors.accent.fg().bold()), buffer, footer)
            }
            Some(notice) => footer::draw_notice(buffer, footer, notice, colors),
            None => draw_lines(buffer, footer, [widgets::hints(&self.look.keymap, &hints, footer.width, colors)]),
        }
    }

    fn header_line(&self) -> Line<'static> {
        let colors = &self.look.colors;
        let state = &self.state;
        let waiting = state.queue.values().filter(|progress| !matches!(progress, Progress::Failed(_))).count();
        let age = state
            .fetched
            .map(|then| format!("as of {}", jiff::tz::TimeZone::system().to_datetime(then).strftime("%a %H:%M")));
        let details = [
            (waiting > 0).then(|| format!("{waiting} in the queue")),
            (state.spent > 0).then(|| Usage { input_tokens: state.spent, ..Usage::default() }.to_string()),
            if state.is_fetching { Some(format!("{} refreshing", spinner(self.refreshed))) } else { age },
        ];
        let details = details.into_iter().flatten().collect::<Vec<_>>().join(" · ") + " ";
        spread(
            vec![Span::styled(" Quorate", colors.accent.fg().bold())],
            vec![Span::styled(details, colors.muted.fg())],
            self.size.width,
        )
    }

    fn draw_list(&self, buffer: &mut Buffer, list: Rect) {
        let colors = &self.look.colors;
        let (entries, cursor) = self.entries();
        if entries.is_empty() && !self.state.is_fetching && self.state.local.is_some() {
            let text = " Nothing here. `quorate open TARGET` opens any change, and `quorate demo` a sample.";
            return draw_lines(buffer, list, widgets::wrapped(text, list.width.into(), colors.muted.fg()));
        }
        let longest = self.all_rows().map(|row| row.label.chars().count()).max().unwrap_or(0);
        let label_width = longest.min(usize::from(list.width) / 4);
        let line = |(index, entry): (usize, &Entry)| match entry {
            Entry::Blank => Line::default(),
            Entry::Heading(shelf, number) => {
                let name = match shelf {
                    Shelf::Requested => "Waiting for my review",
                    Shelf::Reviewed => "Reviewed by me",
                    Shelf::Query { name, .. } => &terminal::line(name),
                    Shelf::Mine => "My pull requests",
                    Shelf::Repository => "Others in this repository",
                    Shelf::Local => "Local changes",
                };
                Line::from_iter([
                    Span::styled(format!(" {name}"), colors.text.fg().bold()),
                    Span::styled(format!("  {number}"), colors.muted.fg()),
                ])
            }
            Entry::Row(row) => self.row_line(row, index == cursor, label_width, list.width),
            Entry::Review(row) => {
                let news = row.listed.iter().flat_map(|listed| news::since_my_review(listed, colors));
                let indented = [Span::raw(" ".repeat(MARKS_WIDTH))].into_iter().chain(news).collect();
                let style = if index == cursor + 1 { colors.selection.bg() } else { Style::new() };
                spread(indented, Vec::new(), list.width).style(style)
            }
        };
        draw_lines(
            buffer,
            list,
            entries.iter().enumerate().skip(window_start(cursor, entries.len(), list.height)).map(line),
        );
    }

    fn verdict(&self, row: &Row) -> Span<'static> {
        let colors = &self.look.colors;
        let busy = |word: &str| (format!("{} {word}", spinner(self.refreshed)), colors.accent.fg());
        let (text, style) = match (self.state.queue.get(&row.id), row.standing) {
            _ if self.opening.as_ref() == Some(&row.id) => busy("fetch"),
            (Some(Progress::Reviewing), _) => busy("panel"),
            (Some(Progress::Queued), _) => ("queued".to_owned(), colors.muted.fg()),
            (Some(Progress::Failed(_)), _) => ("failed".to_owned(), colors.danger.fg()),
            (None, None) => ("·".to_owned(), colors.muted.fg()),
            (None, Some(standing)) if standing.is_running => ("running".to_owned(), colors.accent.fg()),
            (None, Some(standing)) => match standing.verdict {
                Some(_) if standing.is_unread => ("unread".to_owned(), colors.muted.fg()),
                Some(outcome) => (outcome.title().to_uppercase(), colors.outcome(outcome).badge()),
                None => ("stale".to_owned(), colors.muted.fg()),
            },
        };
        Span::styled(format!("{text:^7}"), style)
    }

    fn row_line(&self, row: &Row, is_selected: bool, label_width: usize, width: u16) -> Line<'static> {
        let colors = &self.look.colors;
        let (ci, ci_ink) = row.ci().map_or((" ", colors.muted), |state| threads::ci_mark(state, colors));
        let label = terminal::fit_end(&row.label, label_width);
        let padding = " ".repeat(label_width.saturating_sub(Span::raw(&label).width()));
        let left = vec![
            Span::styled(
                format!(
                    "{}{} ",
                    if self.picked.contains(&row.id) { "●" } else { " " },
                    if is_selected { "›" } else { " " }
                ),
                colors.accent.fg(),
            ),
            self.verdict(row),
            Span::styled(format!(" {ci} "), ci_ink.fg()),
            Span::styled(format!("{label}{padding}  "), colors.accent.fg()),
            Span::styled(
                if row.listed.as_ref().is_some_and(|listed| listed.is_draft) { "draft " } else { "" },
                colors.muted.fg(),
            ),
            Span::styled(row.title.clone(), colors.text.fg()),
        ];
        let mut right = Vec::new();
        if let Some(news) = news::beside_title(row, width >= WIDE_SCREEN, colors) {
            right.extend([Span::raw(" "), news]);
        }
        match &row.listed {
            // Not every forge lists sizes.
            Some(listed) if listed.files == 0 => right.push(Span::raw(" ".repeat(14))),
            Some(listed) => right.extend([
                Span::styled(format!(" {:>6}", format!("+{}", listed.added)), colors.good.fg()),
                Span::styled(format!(" {:<6}", format!("-{}", listed.removed)), colors.danger.fg()),
            ]),
            None => right.push(Span::styled(format!(" {:^13}", count(row.files as usize, "file")), colors.muted.fg())),
        }
        let (author, age) = row
            .listed
            .as_ref()
            .map(|listed| (terminal::fit(&listed.author, 14), ago(listed.updated)))
            .unwrap_or_default();
        right.extend(
            (width >= WIDE_SCREEN).then(|| Span::styled(format!(" {author:<14} {age:>4} "), colors.muted.fg())),
        );
        spread(left, right, width).style(if is_selected { colors.selection.bg() } else { Style::new() })
    }
}
