//! Drafts, and publishing them: one note after another, with no transaction.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::{Reply, State, VIEWER, error};

/// What goes wrong with the next bulk publish.
pub enum BulkFault {
    /// It fails after so many notes, and keeps all drafts.
    StopAfter(usize),
    /// The same, but only a gateway answers, so the caller cannot know that it has stopped.
    DieAfter(usize),
    /// A gateway gives up at once, and the work goes on behind it.
    TimeOut,
}

/// The drafts that it has read, and those of them that it has yet to publish.
pub(super) struct RunningBulk {
    all: Vec<Value>,
    left: VecDeque<Value>,
    requests_seen: usize,
}

/// A slow bulk publish makes one note in the time of so many requests.
const REQUESTS_FOR_A_NOTE: usize = 5;

impl State {
    /// Its position is not checked.
    pub fn add_draft(&mut self, body: &Value) -> Value {
        self.last_draft_id += 1;
        let no_position = json!({ "head_sha": null, "old_path": null, "new_path": null, "position_type": "text" });
        let draft = json!({
            "id": self.last_draft_id, "note": body["note"], "discussion_id": body["in_reply_to_discussion_id"],
            "position": body.get("position").unwrap_or(&no_position), "line_code": self.line_code(&body["position"]),
        });
        if self.drafts.is_empty() && matches!(self.review_state, Some("UNREVIEWED" | "REVIEWED")) {
            self.review_state = Some("REVIEW_STARTED");
        }
        self.drafts.push(draft.clone());
        draft
    }

    pub(super) fn take_draft(&mut self, id: &str) -> Result<Value, Reply> {
        let index = self.drafts.iter().position(|draft| draft["id"].as_u64() == id.parse().ok());
        Ok(self.drafts.remove(index.ok_or(error(404, "404 Not found"))?))
    }

    /// One that is not on the diff is lost without a word.
    pub(super) fn publish_draft(&mut self, draft: &Value) {
        let position = if draft["position"]["head_sha"].is_null() { &Value::Null } else { &draft["position"] };
        _ = self.add_note(VIEWER, draft["note"].as_str().unwrap(), position, draft["discussion_id"].as_str());
    }

    /// It takes all of the user's drafts, and deletes them only at its end.
    pub fn bulk_publish(&mut self) -> Reply {
        let drafts = self.drafts.clone();
        let (count, reply) = match self.bulk_faults.pop_front() {
            None => (drafts.len(), (204, Value::Null)),
            Some(BulkFault::StopAfter(count)) => (count, error(500, "500 Internal Server Error")),
            Some(BulkFault::DieAfter(count)) => (count, (502, json!("<html>Bad gateway</html>"))),
            Some(BulkFault::TimeOut) => {
                self.running_bulk = Some(RunningBulk { left: drafts.clone().into(), all: drafts, requests_seen: 0 });
                return (504, json!("<html>Gateway timeout</html>"));
            }
        };
        for draft in &drafts[..count] {
            self.publish_draft(draft);
        }
        if reply.0 == 204 {
            self.drafts.clear();
            self.notifications += 1;
        }
        reply
    }

    pub(super) fn go_on_with_bulk(&mut self) {
        let Some(mut bulk) = self.running_bulk.take() else { return };
        bulk.requests_seen += 1;
        if bulk.requests_seen % REQUESTS_FOR_A_NOTE == 0 {
            let Some(draft) = bulk.left.pop_front() else {
                self.drafts.retain(|draft| !bulk.all.contains(draft));
                self.notifications += 1;
                return;
            };
            self.publish_draft(&draft);
        }
        self.running_bulk = Some(bulk);
    }
}
