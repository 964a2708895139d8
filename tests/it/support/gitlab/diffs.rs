//! The versions of the diff, and GitLab's rules for positions in them.

use std::process::Command;

use serde_json::{Value, json};
use sha1::{Digest, Sha1};

use super::State;
use crate::support::with;

/// One row of a diff, with both of its running counters.
struct Row {
    sign: char,
    old: u64,
    new: u64,
    text: String,
}

impl Row {
    /// Its numbers in a position.
    fn numbers(&self) -> Value {
        json!({ "old_line": (self.sign != '+').then_some(self.old), "new_line": (self.sign != '-').then_some(self.new) })
    }

    fn is_at(&self, position: &Value) -> bool {
        self.numbers() == json!({ "old_line": position["old_line"], "new_line": position["new_line"] })
    }

    fn code(&self, path: &str) -> String {
        let digest: String = Sha1::digest(path).iter().map(|byte| format!("{byte:02x}")).collect();
        format!("{digest}_{}_{}", self.old, self.new)
    }
}

fn rows_of(diff: &str) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut old = 0;
    let mut new = 0;
    for line in diff.lines().filter(|line| !line.starts_with('\\')) {
        if line.starts_with("@@") {
            let start = |index| line.split(' ').nth(index).unwrap()[1..].split(',').next().unwrap().parse().unwrap();
            old = start(1);
            new = start(2);
            continue;
        }
        let sign = line.chars().next().unwrap();
        rows.push(Row { sign, old, new, text: line[1..].to_owned() });
        old += u64::from(sign != '+');
        new += u64::from(sign != '-');
    }
    rows
}

impl State {
    fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").arg("--git-dir").arg(&self.git_dir).args(args);
        String::from_utf8(git.output().unwrap().stdout).unwrap()
    }

    pub(super) fn add_version(&mut self, head: String) {
        let base = self.git(&["merge-base", "main", &head]);
        let start = self.git(&["rev-parse", "main"]);
        let refs = json!({ "base_sha": base.trim(), "start_sha": start.trim(), "head_sha": head });
        self.versions.insert(head.clone(), (refs, self.read_diffs(&head)));
        self.heads.push(head);
        for index in 0..self.notes.len() {
            self.notes[index]["position"] = self.moved(&self.notes[index]["position"]);
        }
    }

    pub(super) fn refs(&self, head: &str) -> Value {
        self.versions[head].0.clone()
    }

    pub(super) fn diffs(&self, head: &str) -> Vec<Value> {
        self.versions[head].1.clone()
    }

    fn read_diffs(&self, head: &str) -> Vec<Value> {
        let range = format!("main...{head}");
        let names = self.git(&["diff", "--name-status", &range]);
        let diff = format!("\n{}", self.git(&["diff", &range]));
        let file = |(names, text): (&str, &str)| {
            let paths: Vec<&str> = names.split('\t').skip(1).collect();
            let hunks = text.find("\n@@").map_or("", |start| &text[start + 1..]);
            json!({ "old_path": paths[0], "new_path": paths[paths.len() - 1], "diff": hunks })
        };
        names.lines().zip(diff.split("\ndiff --git ").skip(1)).map(file).collect()
    }

    /// Newest first.
    pub(super) fn versions(&self) -> Vec<Value> {
        let version = |(index, head): (usize, &String)| {
            let refs = self.refs(head);
            json!({ "id": index + 1, "head_commit_sha": head, "base_commit_sha": refs["base_sha"], "start_commit_sha": refs["start_sha"] })
        };
        self.heads.iter().enumerate().rev().map(version).collect()
    }

    /// Those of the position's file, if its commits and both of its paths are right.
    fn rows_at(&self, position: &Value) -> Option<Vec<Row>> {
        let head = self.heads.iter().find(|head| position["head_sha"] == **head)?;
        if position["base_sha"] != self.refs(head)["base_sha"] {
            return None;
        }
        let is_it = |file: &Value| file["old_path"] == position["old_path"] && file["new_path"] == position["new_path"];
        Some(rows_of(self.diffs(head).into_iter().find(is_it)?["diff"].as_str()?))
    }

    /// `None` if the position is not on the diff. An unchanged line needs both of its numbers.
    pub(super) fn line_code(&self, position: &Value) -> Option<String> {
        let rows = self.rows_at(position)?;
        let path = position["new_path"].as_str()?;
        for end in position["line_range"].as_object().into_iter().flat_map(|range| range.values()) {
            let row = rows.iter().find(|row| end["line_code"] == row.code(path))?;
            let kind =
                [('+', "new"), ('-', "old")].into_iter().find(|(sign, _)| *sign == row.sign).map(|(_, kind)| kind);
            if end["type"].as_str() != kind || end.get("new_line").is_some() {
                return None;
            }
        }
        Some(rows.iter().find(|row| row.is_at(position))?.code(path))
    }

    pub(super) fn is_on_diff(&self, position: &Value) -> bool {
        match position["position_type"].as_str() {
            Some("file") => self.rows_at(position).is_some(),
            _ => {
                self.line_code(position).is_some()
                    && !self.broken_lines.iter().any(|line| position["new_line"] == *line)
            }
        }
    }

    /// Of a new line, in the head.
    pub fn position(&self, path: &str, line: u32) -> Value {
        let file = with(self.refs(self.head()), json!({ "position_type": "text", "old_path": path, "new_path": path }));
        let rows = self.rows_at(&file).unwrap();
        with(file, rows.iter().find(|row| row.sign != '-' && row.new == u64::from(line)).unwrap().numbers())
    }

    /// A position follows its line into the head. If the line has changed, it stays where it was.
    pub(super) fn moved(&self, position: &Value) -> Value {
        let follow = || {
            let before = self.rows_at(position)?.into_iter().find(|row| row.is_at(position))?;
            let in_head = with(position.clone(), self.refs(self.head()));
            let mut same = self.rows_at(&in_head)?;
            same.retain(|row| row.text == before.text && row.sign == before.sign);
            Some(with(in_head, same.iter().min_by_key(|row| row.new.abs_diff(before.new))?.numbers()))
        };
        follow().unwrap_or_else(|| position.clone())
    }
}
