//! Keeps viewed marks in step with the forge, on a thread of its own.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

use super::mark_exchange::{MarkError, MarkExchange};
use super::{OpenReview, Update};
use crate::forge::FailureKind;
use crate::git::PullRef;
use crate::review::Parts;
use crate::space::{Opened, Source};

/// How long leaving waits for the last marks. What is left is sent when the review is next opened.
const TIMEOUT_AT_EXIT: Duration = Duration::from_millis(1500);
/// After a failure, unless the person marks another file.
const RETRY_INTERVAL: Duration = Duration::from_secs(60);

pub enum MarkPrompt {
    /// The marks may have changed, here or on the forge.
    Look,
    Stop,
}

/// Dropping it sends the last marks and ends the thread.
pub struct MarkThread {
    review: OpenReview,
    ended: Receiver<()>,
}

impl OpenReview {
    pub(super) fn keep_marks_in_step(&self, opened: &Opened, prompts: Receiver<MarkPrompt>) -> Option<MarkThread> {
        let Source::Pull(pull) = opened.source.clone() else { return None };
        let (running, ended): (Sender<()>, _) = channel();
        let review = self.clone();
        thread::spawn(move || {
            review.exchange_marks(&pull, &prompts);
            drop(running);
        });
        Some(MarkThread { review: self.clone(), ended })
    }

    fn exchange_marks(&self, pull: &PullRef, prompts: &Receiver<MarkPrompt>) {
        let Some(mut exchange) = MarkExchange::start(&self.app, pull, &self.space) else { return };
        let mut last_failure: Option<(Instant, Arc<Parts>)> = None;
        let mut has_told = false;
        while let Ok(first) = prompts.recv() {
            let mut waiting = std::iter::once(first).chain(prompts.try_iter());
            let is_last = waiting.any(|prompt| matches!(prompt, MarkPrompt::Stop));
            let viewed = Arc::clone(&self.space.review().space.viewed);
            let has_just_failed =
                last_failure.as_ref().is_some_and(|(at, marks)| *marks == viewed && at.elapsed() < RETRY_INTERVAL);
            if !has_just_failed && let Err(error) = exchange.run() {
                last_failure = Some((Instant::now(), viewed));
                // Being offline or throttled passes, and a store that cannot be written is reported by every key.
                if let MarkError::Forge(failure) = error
                    && !matches!(failure.kind, FailureKind::Unknown | FailureKind::Throttled(_))
                    && !has_told
                {
                    has_told = true;
                    (self.sink)(Update::Warning(format!("Viewed marks are kept here only: {}", failure.error)));
                }
            }
            if is_last {
                return;
            }
        }
    }
}

impl Drop for MarkThread {
    fn drop(&mut self) {
        _ = self.review.mark_prompts.send(MarkPrompt::Stop);
        if self.review.space.review().space.marks_to_send().next().is_some() {
            _ = self.ended.recv_timeout(TIMEOUT_AT_EXIT);
        }
    }
}
