//! The publish dialog: the event, the identity, and every comment as it will be sent, each with a switch.

use std::time::{Duration, Instant};

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::{Line, Span};

use super::card;
use super::colors::Colors;
use super::keymap::{Action, Keymap};
use super::widgets::{self, bulleted, draw_lines, spread, wrapped};
use crate::app::session::Command;
use crate::publish::{Item, Plan, without_markers};
use crate::review::{Event, PublishRequest};
use crate::text::{count, terminal};

/// A dialog that opened by itself cannot have been read sooner than this.
const TIME_TO_NOTICE: Duration = Duration::from_millis(300);

pub enum Outcome {
    Stay,
    Cancel,
    Rewrite,
    Send(Box<Plan>),
}

#[derive(Default, PartialEq, Eq)]
enum Stage {
    /// No key can send yet, so one typed ahead cannot publish something unseen.
    #[default]
    Preparing,
    Asking,
    Sending,
}

#[derive(Default)]
pub struct Dialog {
    /// The agent's request that it answers.
    pub request: Option<PublishRequest>,
    /// It was opened for a review of only the person's words, with this event.
    own_event: Option<Event>,
    shown_at: Option<Instant>,
    stage: Stage,
    plan: Option<Box<Plan>>,
    /// The switch under the cursor: an item, or after those the walkthrough and the verdict.
    selected: usize,
    top: usize,
    heading: Vec<Line<'static>>,
    /// A switch is drawn only when it is in view: there can be thousands.
    lines: Vec<Option<Line<'static>>>,
    /// The line of each switch.
    switches: Vec<usize>,
    laid_out_for: Option<Rect>,
}

impl Dialog {
    pub fn is_preview(&self) -> bool {
        self.plan.as_ref().is_some_and(|plan| plan.pull().is_none())
    }

    pub fn new(request: Option<PublishRequest>) -> Self {
        Self { request, ..Self::default() }
    }

    pub fn for_own_words(event: Event) -> Self {
        Self { own_event: Some(event), ..Self::default() }
    }

    pub fn plan(&self) -> Option<&Plan> {
        self.plan.as_deref()
    }

    /// The command whose answer fills it.
    pub fn planning(&self) -> Command {
        if self.own_event.is_some() || self.plan().is_some_and(Plan::is_in_own_name) {
            return Command::PlanOwnReview;
        }
        Command::PlanPublish(self.request.as_ref().map(|request| request.selection))
    }

    pub fn empty_body(&mut self) {
        if let Some(plan) = &mut self.plan {
            plan.empty_body();
        }
    }

    /// Whether it has just been filled for one key, and has nothing to say about that review.
    pub fn take_is_plain_own_review(&mut self) -> bool {
        let event = self.own_event.take();
        self.plan().is_some_and(|plan| Some(plan.event) == event && plan.notes.is_empty() && plan.pull().is_some())
    }

    pub fn is_preparing(&self) -> bool {
        self.stage == Stage::Preparing
    }

    /// After a failed send: a new plan is on its way, and will take over the switches.
    pub fn reopen(&mut self) {
        self.stage = Stage::Preparing;
    }

    pub fn fill(&mut self, mut plan: Box<Plan>) {
        if self.is_preparing() {
            if let Some(earlier) = &self.plan {
                plan.keep_choices(earlier);
            }
            if let Some(event) = self.own_event
                && let Err(refusal) = plan.keep_only_own_words(event)
            {
                plan.notes.push(format!("{}.", refusal.cause));
            }
            // The list below shows all of it.
            plan.includes_pending_review = true;
            if let Some(request) = &self.request {
                plan.notes.push(format!("The agent “{}” asks you to publish this.", request.by));
            }
            *self = Self {
                stage: Stage::Asking,
                own_event: self.own_event,
                plan: Some(plan),
                shown_at: Some(Instant::now()),
                ..Self::new(self.request.take())
            };
        }
    }

    /// The heading, the scrolling list and the buttons.
    fn areas(&self, area: Rect) -> [Rect; 3] {
        let heights = [Constraint::Length(self.heading.len() as u16), Constraint::Fill(1), Constraint::Length(1)];
        Layout::vertical(heights).areas(widgets::inside(area).inner(Margin::new(1, 0)))
    }

    pub fn act(&mut self, action: Action) -> Outcome {
        let height = self.laid_out_for.map_or(1, |area| usize::from(self.areas(area)[1].height).max(1));
        let is_in_view = |line: &usize| (self.top..self.top + height).contains(line);
        let plan = match (&self.stage, action, &mut self.plan) {
            (Stage::Sending, ..) => return Outcome::Stay,
            (_, Action::Back | Action::Quit | Action::Open, _) => return Outcome::Cancel,
            (Stage::Asking, _, Some(plan)) => plan,
            _ => return Outcome::Stay,
        };
        match action {
            Action::Send if self.request.is_some() && self.shown_at.is_some_and(|at| at.elapsed() < TIME_TO_NOTICE) => {
            }
            Action::Send => {
                self.stage = Stage::Sending;
                return Outcome::Send(plan.clone());
            }
            // Text that is longer than the dialog scrolls by before the cursor moves on.
            Action::Down if self.switches.get(self.selected + 1).is_some_and(is_in_view) => self.selected += 1,
            Action::Up if self.selected > 0 && is_in_view(&self.switches[self.selected - 1]) => self.selected -= 1,
            Action::Down => self.top += 1,
            Action::Up => self.top = self.top.saturating_sub(1),
            Action::PageDown => self.top += height / 2,
            Action::PageUp => self.top = self.top.saturating_sub(height / 2),
            Action::Start => {
                self.top = 0;
                self.selected = 0;
            }
            Action::End => self.top = self.lines.len(),
            Action::Mark if self.switches.get(self.selected).is_some_and(is_in_view) => {
                toggle(plan, self.selected);
                self.laid_out_for = None;
            }
            Action::Reword => return Outcome::Rewrite,
            Action::NextEvent => {
                let next = plan.events.iter().position(|event| *event == plan.event).map_or(0, |index| index + 1);
                plan.event = plan.events[next % plan.events.len()];
                self.laid_out_for = None;
            }
            _ => {}
        }
        Outcome::Stay
    }

    pub fn lay_out(&mut self, area: Rect, colors: &Colors) {
        if self.laid_out_for != Some(area)
            && let Some(plan) = &self.plan
        {
            let width = self.areas(area)[1].width;
            self.heading = heading(plan, usize::from(width), colors);
            (self.lines, self.switches) = list(plan, width, colors);
            self.laid_out_for = Some(area);
        }
        let height = usize::from(self.areas(area)[1].height);
        self.top = self.top.min(self.lines.len().saturating_sub(height));
        // The cursor stays on a switch that is in view, where there is one.
        let first = self.switches.partition_point(|line| *line < self.top);
        let end = self.switches.partition_point(|line| *line < self.top + height);
        if first < end {
            self.selected = self.selected.clamp(first, end - 1);
        }
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, colors: &Colors, keymap: &Keymap) {
        widgets::frame(buffer, area, "Publish", true, colors);
        let [heading, list, buttons] = self.areas(area);
        if self.is_preparing() {
            return draw_lines(
                buffer,
                list,
                [Line::styled("Checking the findings against the diff…", colors.muted.fg())],
            );
        }
        draw_lines(buffer, heading, self.heading.iter().cloned());
        let line = |(index, line): (usize, &Option<Line<'static>>)| {
            let switch = self.switches.binary_search(&index).ok().zip(self.plan.as_ref());
            let switch =
                switch.map(|(switch, plan)| switch_line(plan, switch, switch == self.selected, list.width, colors));
            switch.or_else(|| line.clone()).unwrap_or_default()
        };
        let lines = self.lines.iter().enumerate().skip(self.top).map(line);
        draw_lines(buffer, list, lines);

        let below = self.lines.len().saturating_sub(self.top + usize::from(list.height));
        let more =
            Span::styled(if below == 0 { String::new() } else { format!("{below} more lines ↓") }, colors.muted.fg());
        let send =
            format!("  {} {}", keymap.key(Action::Send), if self.is_preview() { "Show the request" } else { "Send" });
        let choices = match self.stage {
            Stage::Sending => vec![Span::styled("Sending…", colors.warning.fg().bold())],
            _ => vec![Span::styled("[ Cancel ]", colors.accent.badge()), Span::raw(send)],
        };
        draw_lines(buffer, buttons, [spread(vec![more], choices, buttons.width)]);
    }
}

fn heading(plan: &Plan, width: usize, colors: &Colors) -> Vec<Line<'static>> {
    let label = |text: &str| Span::styled(format!("{text:<7}"), colors.muted.fg());
    let destination = match plan.pull() {
        Some(pull) => format!("{pull} on {}, as {}", pull.repo.host, plan.identity().poster()),
        None => "nowhere: this change is not a pull request, so this is a preview".to_owned(),
    };
    let events = plan.events.iter().map(|event| match *event == plan.event {
        true => Span::styled(format!("(•) {event}  "), colors.accent.fg().bold()),
        false => Span::styled(format!("( ) {event}  "), colors.muted.fg()),
    });
    let mut lines = bulleted(label("To"), &destination, width, colors.text.fg());
    lines.push(std::iter::once(label("Event")).chain(events).collect());
    let nothing_new = (!plan.has_news()).then(|| "There is nothing new, so nothing will be sent.".to_owned());
    lines.extend(
        plan.notes
            .iter()
            .chain(&nothing_new)
            .flat_map(|note| bulleted(label("Note"), note, width, colors.warning.fg())),
    );
    lines.push(Line::styled("─".repeat(width), colors.border.fg()));
    lines
}

/// The switch at `index`, which counts the items, then any walkthrough, then the verdict.
enum Switch<'a> {
    Item(&'a Item),
    Walkthrough,
    Verdict,
}

impl<'a> Switch<'a> {
    fn at(plan: &'a Plan, index: usize) -> Self {
        match plan.items.get(index) {
            Some(item) => Self::Item(item),
            None if index == plan.items.len() && plan.sends_walkthrough.is_some() => Self::Walkthrough,
            None => Self::Verdict,
        }
    }

    /// How it stands and why, if the person cannot change that here.
    fn fixed(&self, plan: &Plan) -> Option<(bool, &'static str)> {
        match self {
            Self::Item(item) if item.is_in_pending_review => Some((true, "in my pending review")),
            Self::Item(item) if item.is_replaced(plan.replaced()) => Some((true, "in the body that I wrote")),
            Self::Walkthrough | Self::Verdict if plan.has_own_body() => Some((false, "I wrote the body")),
            Self::Verdict if plan.verdict_contradicts_event() => Some((false, "it contradicts the event")),
            _ => None,
        }
    }
}

fn toggle(plan: &mut Plan, index: usize) {
    match Switch::at(plan, index) {
        switch if switch.fixed(plan).is_some() => {}
        Switch::Item(_) => plan.items[index].is_on ^= true,
        Switch::Walkthrough => plan.sends_walkthrough = plan.sends_walkthrough.map(|is_on| !is_on),
        Switch::Verdict => plan.sends_verdict = Some(!plan.states_verdict()),
    }
}

fn switch_line(plan: &Plan, index: usize, is_selected: bool, width: u16, colors: &Colors) -> Line<'static> {
    let switch = Switch::at(plan, index);
    let (is_on, title, place) = match switch {
        Switch::Item(item) => {
            (item.is_on, format!("{} {}", card::badge(&item.subject), item.subject.title()), placement_label(item))
        }
        Switch::Walkthrough => {
            (plan.sends_walkthrough == Some(true), "Walkthrough".to_owned(), "in the body".to_owned())
        }
        Switch::Verdict => (plan.states_verdict(), "Verdict".to_owned(), "in the body".to_owned()),
    };
    let (is_on, place) = switch.fixed(plan).map_or((is_on, place), |(is_on, why)| (is_on, why.to_owned()));
    let (mark, style) = if is_on { ("[x] ", colors.text.fg().bold()) } else { ("[ ] ", colors.muted.fg()) };
    let place = Span::styled(format!(" {}", terminal::fit_end(&place, usize::from(width) * 3 / 5)), colors.accent.fg());
    let cursor = Span::styled(if is_selected { "›" } else { " " }, colors.accent.fg());
    let line = spread(vec![cursor, Span::styled(mark, style), Span::styled(title, style)], vec![place], width);
    if is_selected { line.style(colors.selection.bg()) } else { line }
}

fn list(plan: &Plan, width: u16, colors: &Colors) -> (Vec<Option<Line<'static>>>, Vec<usize>) {
    let quoted = |text: &str| {
        let quote = |line| Line::from_iter([Span::styled("   │ ", colors.border.fg()), Span::raw(line)]);
        terminal::wrap(&without_markers(text), usize::from(width).saturating_sub(5))
            .map(quote)
            .chain([Line::default()])
            .map(Some)
            .collect::<Vec<_>>()
    };
    let mut lines = Vec::new();
    let mut switches = Vec::new();
    for comment in plan.begun().iter().flat_map(|begun| &begun.comments) {
        let title = format!(" From my pending review, on {}", comment.path);
        lines.extend(wrapped(&title, usize::from(width), colors.text.fg().bold()).map(Some));
        lines.extend(quoted(&crate::redact::mask(&comment.body)));
    }
    for item in &plan.items {
        switches.push(lines.len());
        lines.push(None);
        if item.is_on && item.inline_place().is_some() && !item.is_in_pending_review {
            lines.extend(quoted(&item.text));
        }
    }
    if plan.sends_walkthrough.is_some() {
        switches.push(lines.len());
        lines.push(None);
    }
    switches.push(lines.len());
    lines.push(None);
    let draft = plan.draft();
    lines.extend([Line::default(), Line::styled(" The review's body", colors.text.fg().bold())].map(Some));
    if draft.deferred > 0 {
        let note = format!(" It is full: {} will wait for the next publish.", count(draft.deferred, "finding"));
        lines.extend(wrapped(&note, usize::from(width), colors.warning.fg()).map(Some));
    }
    if without_markers(&draft.request.body).is_empty() {
        lines.push(Some(Line::styled("   (no text)", colors.muted.fg())));
    } else {
        lines.extend(quoted(&draft.request.body));
    }
    (lines, switches)
}

fn placement_label(item: &Item) -> String {
    if let Some(author) = &item.said_by {
        return format!("{author} has said so");
    }
    let place = item.inline_place().unwrap_or_else(|| "in the body".to_owned());
    item.note.map_or_else(|| place.clone(), |note| format!("{place}: {note}"))
}
