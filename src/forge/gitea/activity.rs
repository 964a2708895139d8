//! What has happened on a pull request, which Gitea's lists do not say.
//!
//! It is read once, and again only when the list shows that the pull request has changed.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use super::client::Gitea;
use super::wire::{Review, State};
use crate::forge::failure::Failure;
use crate::forge::listing::{Activity, MyReview, PullSummary};
use crate::forge::rest::all_in_parallel;
use crate::review::{Event, Mergeability};

/// For one refresh. The other rows get their turn at the next.
const MAX_ROWS_READ: usize = 20;
/// The server's times are whole seconds, so a change just after a reading can leave the time as it was.
const TIME_TO_SETTLE: SignedDuration = SignedDuration::from_secs(2);

fn is_unchanged(row: &PullSummary, known: &PullSummary) -> bool {
    let has_settled = known.activity.read_at.is_some_and(|at| at.duration_since(row.updated) > TIME_TO_SETTLE);
    has_settled && known.updated == row.updated && known.head == row.head
}

fn last_opinion<'a>(reviews: &'a [Review], login: &str) -> Option<&'a Review> {
    reviews.iter().rfind(|review| review.author() == login && review.opinion().is_some())
}

fn my_review(reviews: &[Review], login: &str) -> Option<MyReview> {
    let mut mine = reviews.iter().filter(|review| review.author() == login);
    let latest = mine.clone().next_back()?;
    // A reply is a review too, but one with neither a body nor an opinion.
    let last_read = mine.rfind(|review| review.opinion().is_some() || !review.body.is_empty()).unwrap_or(latest);
    Some(MyReview {
        event: last_opinion(reviews, login).and_then(Review::opinion).unwrap_or(Event::Comment),
        head: (!last_read.commit_id.is_empty()).then(|| last_read.commit_id.clone()),
    })
}

/// Anybody can review a public pull request, so only official reviews count.
fn decision(reviews: &[Review]) -> Option<Event> {
    let mut last_of_each = HashMap::new();
    for review in reviews.iter().filter(|review| review.opinion().is_some()) {
        last_of_each.insert(review.author(), review);
    }
    let standing = last_of_each.into_values().filter(|review| review.official && !review.dismissed);
    let events: Vec<Event> = standing.filter_map(Review::opinion).collect();
    [Event::RequestChanges, Event::Approve].into_iter().find(|event| events.contains(event))
}

impl Gitea {
    /// A row that cannot be read stays as the list has it.
    pub(super) fn add_activity_to(&self, mut rows: Vec<&mut PullSummary>, known: &[PullSummary]) {
        let read_before = known.iter().filter(|row| row.activity.read_at.is_some());
        let known: HashMap<String, &PullSummary> = read_before.map(|row| (row.pull.to_string(), row)).collect();
        let mut changed = Vec::new();
        for (index, row) in rows.iter_mut().enumerate() {
            match known.get(&row.pull.to_string()) {
                Some(known) if is_unchanged(row, known) => {
                    row.activity = Activity { mergeability: row.activity.mergeability, ..known.activity.clone() };
                }
                _ => changed.push(index),
            }
        }
        changed.truncate(MAX_ROWS_READ);
        let answers = all_in_parallel(&changed, |index| self.read_activity(&*rows[*index]));
        for (index, answer) in changed.into_iter().zip(answers) {
            if let Ok(activity) = answer {
                rows[index].activity = activity;
            }
        }
        rows.retain(|row| row.is_ready_to_merge());
        self.add_ci(rows);
    }

    /// CI leaves a pull request's time as it was, so it is read each time for those that are otherwise ready.
    fn add_ci(&self, rows: Vec<&mut PullSummary>) {
        let first = &rows[..rows.len().min(MAX_ROWS_READ)];
        let mut answers = all_in_parallel(first, |row| self.checks(&row.pull.repo, &row.head)).into_iter();
        for row in rows {
            match answers.next() {
                Some(Ok(checks)) => row.ci = checks.iter().map(|check| check.state).max(),
                _ => row.activity.mergeability = Mergeability::Unknown,
            }
        }
    }

    fn read_activity(&self, row: &PullSummary) -> Result<Activity, Failure> {
        let read_at = Some(Timestamp::now());
        let login = self.login()?;
        let mut reviews = self.all_reviews(&row.pull)?;
        reviews.retain(|review| review.state == State::Comment || review.opinion().is_some());
        let my_review = if row.author == login { None } else { my_review(&reviews, login) };
        Ok(Activity {
            has_author_replied: my_review.is_some() && self.has_author_replied(row, &reviews, login)?,
            is_my_review_dismissed: last_opinion(&reviews, login).is_some_and(|review| review.dismissed),
            my_review,
            decision: decision(&reviews),
            mergeability: row.activity.mergeability,
            read_at,
        })
    }

    /// All kinds of comment are numbered in one sequence. A reply from the browser is only in its thread's review.
    fn has_author_replied(&self, row: &PullSummary, reviews: &[Review], login: &str) -> Result<bool, Failure> {
        let mut posts = Vec::new();
        for entry in self.timeline(&row.pull)? {
            if entry.kind == "comment" || entry.kind == "review" {
                posts.push(entry.content);
            }
        }
        for review in reviews.iter().filter(|review| review.comments_count > 0) {
            posts.extend(self.comments_of(&row.pull, review.id)?.into_iter().map(|comment| comment.content));
        }
        let last_by = |name: &str| posts.iter().filter(|post| post.author() == name).map(|post| post.id).max();
        Ok(last_by(&row.author) > last_by(login))
    }
}
