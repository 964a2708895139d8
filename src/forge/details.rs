//! Parts of a conversation that are put together in the same way for every forge.

use super::types::{PostedReview, ReviewState};
use crate::redact;
use crate::review::{Conversation, Event, PullReviewer};
use crate::text::prefix;

/// A hunk ends on the thread's last line, and for a new file starts at the file's first.
const MAX_HUNK_LINES: usize = 12;
const MAX_HUNK_LINE_BYTES: usize = 500;

/// Everybody who has reviewed or has been asked to. `reviews` are oldest first.
pub fn reviewers(
    requested: impl IntoIterator<Item = String>,
    reviews: &[PostedReview],
    author: &str,
) -> Vec<PullReviewer> {
    fn entry<'a>(all: &'a mut Vec<PullReviewer>, name: &str) -> &'a mut PullReviewer {
        let index = all.iter().position(|known| known.name == name).unwrap_or_else(|| {
            all.push(PullReviewer { name: name.to_owned(), event: None, is_requested: false });
            all.len() - 1
        });
        &mut all[index]
    }
    let mut all = Vec::new();
    // The author's replies are listed as reviews too.
    for review in reviews.iter().filter(|review| review.author != author) {
        match review.state {
            ReviewState::Pending => {}
            ReviewState::Submitted(Event::Comment) => {
                entry(&mut all, &review.author).event.get_or_insert(Event::Comment);
            }
            ReviewState::Submitted(event) => entry(&mut all, &review.author).event = Some(event),
            ReviewState::Dismissed => entry(&mut all, &review.author).event = Some(Event::Comment),
        }
    }
    for name in requested {
        entry(&mut all, &name).is_requested = true;
    }
    all
}

/// The last rows of the hunk on which a thread was started, masked, each with its `+`, `-` or space.
pub fn original_hunk(path: &str, hunk: &str) -> Vec<String> {
    let rows = hunk.lines().filter(|row| !row.starts_with(['@', '\\']));
    let (signs, code): (Vec<&str>, Vec<&str>) = rows.map(|row| row.split_at_checked(1).unwrap_or((" ", row))).unzip();
    // Masked whole and without the signs, because a credential is recognised by what stands around it.
    let code = code.join("\n");
    let masked = redact::mask_file(path, &code).text;
    let last = signs.iter().zip(masked.split('\n')).skip(signs.len().saturating_sub(MAX_HUNK_LINES));
    last.map(|(sign, line)| format!("{sign}{}", prefix(line, MAX_HUNK_LINE_BYTES))).collect()
}

/// Comments are masked as they are read. This masks the rest.
pub(super) fn mask_details(conversation: &mut Conversation) {
    let details = &mut conversation.details;
    let mut texts = vec![&mut details.base_branch, &mut details.head_branch, &mut details.default_branch];
    texts.extend(&mut details.labels);
    for pull in details.stack.below.iter_mut().chain(&mut details.stack.above) {
        texts.extend([&mut pull.title, &mut pull.base_branch]);
        texts.extend(&mut pull.head_branch);
    }
    for check in &mut conversation.checks {
        texts.extend([&mut check.name, &mut check.summary]);
    }
    for text in texts {
        *text = redact::mask(text).into_owned();
    }
}
