//! Syntax colours, worked out on a thread of their own for the lines on screen only.
//!
//! Parsing down to a late line takes seconds, so a distant chunk is first coloured from a fresh state, and corrected
//! once checkpoints have reached it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use syntect::highlighting::{self, HighlightIterator, HighlightState, Highlighter, StyleModifier, ThemeItem};
use syntect::parsing::{ParseState, ScopeStack, SyntaxSet};

use super::theme::Role;
use crate::git::{Blob, Text};
use crate::review::Word;

const CHUNK_LINES: u32 = 64;
/// A chunk this close to a checkpoint is worth the wait for its exact colours.
const NEAR_CHUNKS: usize = 3;
/// Longer lines are data or minified, and can take a grammar minutes.
const MAX_LINE: usize = 1000;
const MAX_FILES_WITH_CHECKPOINTS: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ChunkKey {
    blob: Blob,
    index: usize,
}

impl ChunkKey {
    pub fn of_line(blob: Blob, number: u32) -> Self {
        Self { blob, index: (number.saturating_sub(1) / CHUNK_LINES) as usize }
    }
}

#[derive(Clone)]
pub struct Job {
    pub key: ChunkKey,
    pub path: String,
    pub text: Arc<Text>,
    /// Otherwise it is only likely to be next.
    pub is_on_screen: bool,
}

/// Runs of a line: where each ends, and its colour.
pub type Runs = Vec<(usize, Role)>;

pub struct Chunk {
    key: ChunkKey,
    lines: Vec<Runs>,
    is_exact: bool,
}

#[derive(Default)]
pub struct Highlights(HashMap<ChunkKey, Chunk>);

impl Highlights {
    pub fn insert(&mut self, chunk: Chunk) {
        self.0.insert(chunk.key, chunk);
    }

    pub fn is_settled(&self, key: &ChunkKey) -> bool {
        self.0.get(key).is_some_and(|chunk| chunk.is_exact)
    }

    pub fn line(&self, blob: Blob, number: u32) -> &[(usize, Role)] {
        let chunk = self.0.get(&ChunkKey::of_line(blob, number));
        chunk
            .and_then(|chunk| chunk.lines.get((number.saturating_sub(1) % CHUNK_LINES) as usize))
            .map_or(&[], Vec::as_slice)
    }
}

/// Starts the thread. Each list of jobs that is sent to it replaces the one before.
pub fn spawn(deliver: impl Fn(Chunk) + Send + 'static) -> Sender<Vec<Job>> {
    let (sender, jobs) = channel();
    std::thread::spawn(move || work(&jobs, deliver));
    sender
}

fn work(inbox: &Receiver<Vec<Job>>, deliver: impl Fn(Chunk)) {
    crate::resources::give_way_to_keys();
    let _computing = crate::resources::Computing::begin();
    let Ok(mut jobs) = inbox.recv() else { return };
    let theme = theme_of_roles();
    let mut painter = Painter {
        syntaxes: two_face::syntax::extra_newlines(),
        highlighter: Highlighter::new(&theme),
        checkpoints: HashMap::new(),
    };
    let mut guessed = HashSet::new();
    loop {
        jobs = inbox.try_iter().last().unwrap_or(jobs);
        let has_no_colours = |job: &&Job| job.is_on_screen && !guessed.contains(&job.key);
        let Some(job) = jobs.iter().find(has_no_colours).or(jobs.first()).cloned() else {
            let Ok(more) = inbox.recv() else { return };
            jobs = more;
            continue;
        };
        let is_far = job.key.index > painter.checkpoints.get(&job.key.blob).map_or(0, Vec::len) + NEAR_CHUNKS;
        if is_far && job.is_on_screen && guessed.insert(job.key) {
            let lines = painter.paint(&mut painter.fresh_state(&job), &job.text, job.key.index);
            deliver(Chunk { key: job.key, lines, is_exact: false });
        } else if let Some(lines) = painter.advance(&job) {
            deliver(Chunk { key: job.key, lines, is_exact: true });
            jobs.retain(|other| other.key != job.key);
        }
    }
}

type State = (ParseState, HighlightState);

struct Painter<'a> {
    syntaxes: SyntaxSet,
    highlighter: Highlighter<'a>,
    /// The state at the start of each chunk, as far as a file has been parsed.
    checkpoints: HashMap<Blob, Vec<State>>,
}

impl Painter<'_> {
    fn fresh_state(&self, job: &Job) -> State {
        let is_by_cell = crate::git::Notebook::is_at(&job.path) && !job.text.line(1).starts_with('{');
        let name = if is_by_cell { "cells.py" } else { crate::paths::split(&job.path).1 };
        let syntax = (self.syntaxes.find_syntax_by_extension(name))
            .or_else(|| self.syntaxes.find_syntax_by_extension(name.rsplit_once('.')?.1))
            .or_else(|| {
                self.syntaxes.find_syntax_by_first_line(Some(job.text.line(1)).filter(|line| line.starts_with("#!"))?)
            })
            .unwrap_or_else(|| self.syntaxes.find_syntax_plain_text());
        (ParseState::new(syntax), HighlightState::new(&self.highlighter, ScopeStack::new()))
    }

    /// Parses one more chunk on the way to the job's, and gives that one's colours on reaching it.
    fn advance(&mut self, job: &Job) -> Option<Vec<Runs>> {
        let mut states = self.checkpoints.remove(&job.key.blob).unwrap_or_else(|| vec![self.fresh_state(job)]);
        let index = job.key.index.min(states.len() - 1);
        let mut state = states[index].clone();
        let lines = self.paint(&mut state, &job.text, index);
        if index + 1 == states.len() {
            states.push(state);
        }
        if self.checkpoints.len() >= MAX_FILES_WITH_CHECKPOINTS {
            self.checkpoints.clear();
        }
        self.checkpoints.insert(job.key.blob, states);
        (index == job.key.index).then_some(lines)
    }

    fn paint(&self, (parser, colours): &mut State, text: &Text, chunk: usize) -> Vec<Runs> {
        let first = chunk as u32 * CHUNK_LINES + 1;
        let paint_line = |number| {
            let line = Some(text.raw_line(number)).filter(|line| line.len() <= MAX_LINE)?;
            let operations = parser.parse_line(line, &self.syntaxes).ok()?;
            let runs =
                HighlightIterator::new(colours, &operations, line, &self.highlighter).scan(0, |end, (style, piece)| {
                    *end += piece.len();
                    Some((*end, Role::ALL[usize::from(style.foreground.r)]))
                });
            Some(runs.collect())
        };
        (first..(first + CHUNK_LINES).min(text.line_count() + 1))
            .map(paint_line)
            .map(Option::unwrap_or_default)
            .collect()
    }
}

/// Its colours are the numbers of roles, so that a change of theme needs no new parse.
fn theme_of_roles() -> highlighting::Theme {
    let color = |role: Role| Some(highlighting::Color { r: role as u8, ..highlighting::Color::BLACK });
    let selectors: BTreeMap<Role, String> =
        toml::from_str(include_str!("syntax.toml")).expect("the bundled scopes are valid");
    let item = |(role, selector): (Role, String)| ThemeItem {
        scope: selector.parse().expect("the bundled scopes are valid"),
        style: StyleModifier { foreground: color(role), ..StyleModifier::default() },
    };
    let mut theme = highlighting::Theme { scopes: selectors.into_iter().map(item).collect(), ..Default::default() };
    theme.settings.foreground = color(Role::Text);
    theme
}
