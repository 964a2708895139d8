//! Questions a seat that files nothing and still has something to say.
//!
//! Its words may describe a defect, or admit that it did not read the change, in any language and any wording. So they
//! are counted and not interpreted: only `nothing_to_file` says that a review is clean.

use crate::text::words;

/// A summary as short as "Looks good to me." needs no question.
const MAX_SUMMARY_WORDS: usize = 5;
/// Seats are told to write no prose, so less of it passes: "Done." or "No findings."
const MAX_PROSE_WORDS: usize = 2;

pub const QUESTION: &str = "Not finished: you filed nothing, and what you wrote does not count towards the verdict. \
    If it describes a defect, file it with add_review_node. If you have not read the change, read it now. Then finish \
    again, with `nothing_to_file` true if you read it and have no defect to file, or false if you could not review it.";

/// How one conversation ends.
#[derive(Default)]
pub struct Closing {
    /// What it wrote outside the tools' fields when it meant to finish.
    prose: Vec<String>,
    has_long_summary: bool,
    has_filed: bool,
    was_questioned: bool,
}

/// Some scripts have no spaces to count words by, so text in any other alphabet is never short.
fn is_longer(text: &str, limit: usize) -> bool {
    words(text).count() > limit || words(text).any(|word| !word.is_ascii())
}

impl Closing {
    pub fn note_prose(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.prose.push(text.to_owned());
        }
    }

    /// Notes a summary or a comment.
    pub fn note_summary(&mut self, text: &str) {
        self.has_long_summary |= is_longer(text, MAX_SUMMARY_WORDS);
    }

    pub fn note_filed(&mut self) {
        self.has_filed = true;
    }

    pub fn take_prose(&mut self) -> Vec<String> {
        std::mem::take(&mut self.prose)
    }

    /// Whether to put [`QUESTION`] to the seat now. It is true at most once.
    pub fn ask(&mut self, nothing_to_file: Option<bool>) -> bool {
        let has_prose = is_longer(&self.prose.join(" "), MAX_PROSE_WORDS);
        let is_unclear = nothing_to_file.map_or(self.has_long_summary, |is_clean| !is_clean);
        let should_ask = !self.has_filed && !self.was_questioned && (has_prose || is_unclear);
        self.was_questioned |= should_ask;
        should_ask
    }

    /// Whether the seat was asked, and has neither filed anything nor answered that its review is clean.
    pub fn admits_a_gap(&self, nothing_to_file: Option<bool>) -> bool {
        self.was_questioned && !self.has_filed && nothing_to_file != Some(true)
    }
}
