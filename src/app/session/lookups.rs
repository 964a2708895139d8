//! Answers a reader's questions about the code.

use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex};

use super::{Lookup, Need, OpenReview, Sink, Update};
use crate::analysis::{self, Edited, Outline, navigation};
use crate::error::Result;
use crate::graph::Graph;
use crate::locking::locked;
use crate::review::Side;
use crate::text::count;
use crate::{redact, resources};

/// For each side, the graph of its commit, loaded when it is first asked about.
pub type KeptGraph = Mutex<[Option<(String, Graph)>; 2]>;

/// A syntax tree takes about fifty times the memory of its text.
const LARGE_FILE_BYTES: usize = 128 << 10;

impl Need {
    /// Whether meeting it takes much memory.
    pub fn is_large(&self) -> bool {
        matches!(self, Self::Scopes(_, _, text) if text.as_str().len() > LARGE_FILE_BYTES)
    }
}

/// A new list takes the place of whatever is left of the one before.
pub fn meet_needs(requests: &Receiver<(Arc<Outline>, Vec<Need>)>, sink: &Sink) {
    resources::give_way_to_keys();
    let _computing = resources::Computing::begin();
    let mut next = requests.recv().ok();
    while let Some((outline, needs)) = next.take() {
        let has_parsed_much = needs.iter().any(Need::is_large);
        for need in needs {
            next = requests.try_iter().last();
            if next.is_some() {
                break;
            }
            sink(match need {
                Need::Diff(entry) => Update::Diff(entry.clone(), outline.diff(&entry)),
                Need::Scopes(path, blob, text) => Update::Scopes(blob, navigation::scopes(&path, &text)),
            });
        }
        if has_parsed_much {
            resources::release_freed_memory();
        }
        next = next.or_else(|| requests.recv().ok());
    }
}

impl OpenReview {
    pub(super) fn look_up(&self, outline: Arc<Outline>, lookup: Lookup) -> Result<Update> {
        let snapshot = &outline.snapshot;
        Ok(match lookup {
            Lookup::Commits => Update::Commits(snapshot.commits()?),
            Lookup::Messages => {
                let mut commits = snapshot.commits()?;
                for commit in &mut commits {
                    for text in [&mut commit.author, &mut commit.subject, &mut commit.body] {
                        *text = redact::mask(text).into_owned();
                    }
                }
                Update::Messages(commits)
            }
            Lookup::Logs(jobs) => {
                let repo = self.app.targets().pull_of(&self.target)?.repo;
                let mut fetched = 0;
                for job in &jobs {
                    let log = self.app.forges.job_log(&repo, *job);
                    fetched += usize::from(log.is_ok());
                    self.space.keep_log(*job, log)?;
                }
                Update::Done(format!("Fetched {fetched} of {}", count(jobs.len(), "log")))
            }
            Lookup::Lens(lens) => Update::Lens(Arc::new(outline.through(lens)?)),
            Lookup::LensAgain(lens, shown) => Update::Later(Edited::new(Arc::new(outline.through(lens)?), &shown)),
            Lookup::Preview(head, shown) => {
                let later = outline.at(&head)?;
                analysis::learn_credentials(&self.app.environment, &self.space.store, &later.snapshot)?;
                Update::Later(Edited::new(Arc::new(later), &shown))
            }
            Lookup::EditedLines(since) => {
                // That round's files may have been tidied away, and marks are only a help.
                Update::EditedLines(Arc::clone(&outline), outline.edited_lines(since).unwrap_or_default())
            }
            Lookup::Moves => {
                // The answer draws a frame, which masks on the screen whatever is known by then.
                analysis::learn_credentials(&self.app.environment, &self.space.store, snapshot)?;
                // On a thread of the pool, whose memory the analysis has just freed.
                let moves = rayon::scope(|_| outline.moves());
                resources::release_freed_memory();
                Update::Moves(outline, moves)
            }
            Lookup::Match { pattern, entries, is_backward, ticket } => {
                Update::Match(ticket, outline.find(&pattern, &entries, is_backward))
            }
            Lookup::Editable(path, blob, line) => Update::Editable(self.app.working_tree().editable(
                &self.target,
                &self.space,
                snapshot,
                &path,
                &blob,
                line,
            )?),
            Lookup::History { path, side, line } => Update::History(outline.line_history(&path, side, line)?),
            Lookup::UnchangedFiles => Update::UnchangedFiles(outline.unchanged_files()?),
            Lookup::Everywhere { pattern, ticket } => {
                analysis::learn_credentials(&self.app.environment, &self.space.store, snapshot)?;
                Update::Matches(ticket, outline.search_everywhere(&pattern)?)
            }
            Lookup::Related { relation, path, side, line } => {
                let snapshot = &snapshot.at(if side == Side::Left { &snapshot.base } else { &snapshot.head });
                let mut kept = locked(&self.graph);
                let kept = &mut kept[side as usize];
                let (_, graph) = match kept.take().filter(|(head, _)| snapshot.head == *head) {
                    Some(current) => kept.insert(current),
                    None => {
                        let graph =
                            analysis::code_graph(&self.space.store, snapshot, &self.space.review().space.change)?;
                        kept.insert((snapshot.head.to_string(), graph))
                    }
                };
                Update::Related(relation, outline.related(graph, relation, &path, side, line))
            }
        })
    }
}
