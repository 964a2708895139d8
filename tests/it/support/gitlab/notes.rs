//! Notes and discussions. Whatever text arrives has its quick actions executed.

use serde_json::{Value, json};

use super::{Reply, State, VIEWER, error, user};

const COMMANDS: [&str; 7] = ["merge", "approve", "close", "label", "assign", "lock", "shrug"];

impl State {
    /// Gives the text without its commands. Like the GitLab that looked hardest, it makes no exception for code.
    fn run_quick_actions(&mut self, login: &str, text: &str) -> String {
        let text = text.replace('\r', "");
        let mut kept = Vec::new();
        for line in text.lines() {
            let name =
                line.strip_prefix('/').and_then(|rest| rest.split(' ').next()).unwrap_or_default().to_lowercase();
            match name.as_str() {
                "merge" => self.merged_with = Some(json!("a quick action")),
                "approve" => self.approve(login),
                "close" => _ = self.request.insert("state".to_owned(), json!("closed")),
                _ => {}
            }
            if COMMANDS.contains(&name.as_str()) {
                self.executed.push(line.to_owned());
            } else {
                kept.push(line);
            }
        }
        kept.join("\n").trim_end().to_owned()
    }

    fn store_note(&mut self, login: &str, body: &str, kind: Option<&str>, discussion: Option<&str>) -> &mut Value {
        self.last_note_id += 1;
        let id = self.last_note_id;
        self.notes.push(json!({
            "id": id, "type": kind, "body": body, "author": user(login), "system": false, "position": null,
            "created_at": format!("2026-01-02T03:{:02}:{:02}.000Z", id / 60 % 60, id % 60),
            "resolvable": kind.is_some(), "resolved": kind.map(|_| false),
            "discussion": discussion.map_or(format!("{id:040x}"), str::to_owned),
        }));
        self.notes.last_mut().unwrap()
    }

    pub fn add_system_note(&mut self, login: &str, body: &str) {
        self.store_note(login, body, None, None)["system"] = json!(true);
    }

    /// One that is no thread.
    pub fn add_plain_note(&mut self, login: &str, body: &str) -> Value {
        let body = self.run_quick_actions(login, body);
        self.store_note(login, &body, None, None).clone()
    }

    /// Starts a thread, at `position` unless that is null, or adds to one.
    pub fn add_note(
        &mut self,
        login: &str,
        body: &str,
        position: &Value,
        discussion: Option<&str>,
    ) -> Result<Value, Reply> {
        let position = match discussion {
            Some(id) => {
                let first = self.notes.iter().find(|note| note["discussion"] == id);
                first.ok_or(error(404, "404 Discussion Not Found"))?["position"].clone()
            }
            None if position.is_object() && !self.is_on_diff(position) => {
                return Err(error(400, "400 Bad request - Note {:line_code=>[\"can't be blank\"]}"));
            }
            None => self.moved(position),
        };
        let body = self.run_quick_actions(login, body);
        let kind = if position.is_object() { "DiffNote" } else { "DiscussionNote" };
        let note = self.store_note(login, &body, Some(kind), discussion);
        note["position"] = position;
        Ok(note.clone())
    }

    pub(super) fn discussions(&self) -> Vec<Value> {
        let mut discussions: Vec<Value> = Vec::new();
        for note in &self.notes {
            match discussions.iter_mut().find(|discussion| discussion["id"] == note["discussion"]) {
                Some(discussion) => discussion["notes"].as_array_mut().unwrap().push(note.clone()),
                None => discussions.push(
                    json!({ "id": note["discussion"], "individual_note": note["type"].is_null(), "notes": [note] }),
                ),
            }
        }
        discussions
    }

    pub(super) fn resolve(&mut self, discussion: &str, is_resolved: &Value) -> Reply {
        let mut reply = error(404, "404 Discussion Not Found");
        for note in self.notes.iter_mut().filter(|note| note["discussion"] == discussion) {
            note["resolved"] = is_resolved.clone();
            reply = (200, json!({ "id": discussion }));
        }
        reply
    }

    pub(super) fn answer_for_note(&mut self, method: &str, id: &str, body: &Value) -> Reply {
        let Some(index) = self.notes.iter().position(|note| note["id"].as_u64() == id.parse().ok()) else {
            return error(404, "404 Not found");
        };
        match method {
            "GET" => (200, self.notes[index].clone()),
            _ if self.notes[index]["author"]["username"] != VIEWER => error(403, "403 Forbidden"),
            "PUT" => {
                self.notes[index]["body"] = self.run_quick_actions(VIEWER, body["body"].as_str().unwrap()).into();
                (200, self.notes[index].clone())
            }
            _ => {
                self.notes.remove(index);
                (204, Value::Null)
            }
        }
    }

    pub fn approve(&mut self, login: &str) {
        self.approvers.push(login.to_owned());
        self.add_system_note(login, "approved this merge request");
        if login == VIEWER {
            self.review_state = self.review_state.and(Some("APPROVED"));
        }
    }
}
