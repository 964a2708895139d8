//! Takes a comment back to its own lines when they return, as after an undo or `git stash pop`.

use super::anchors::FileUpdate;
use crate::git::Text;
use crate::review::{Comment, CommentedLines};

pub fn carry_over(comment: &mut Comment, update: &FileUpdate, new: Option<&Text>) {
    let before = if comment.outdated { comment.lost_lines.take() } else { comment.lines.clone() };
    update.move_comment(comment);
    if !comment.outdated {
        return;
    }
    if comment.lines.is_none() {
        // It is about a file, which was gone.
        comment.outdated = new.is_none();
    } else if let Some(found) = before.as_ref().zip(new).and_then(|(lines, text)| find_again(lines, text)) {
        comment.lines = Some(found);
        comment.outdated = false;
    } else {
        comment.lost_lines = before;
    }
}

/// The nearest place with the same lines and surroundings.
fn find_again(lines: &CommentedLines, text: &Text) -> Option<CommentedLines> {
    let length = lines.end - lines.start;
    let first = lines.excerpt.lines.first()?;
    let is_there = |start: &u32| {
        text.line(*start) == first && text.excerpt(*start, start + length).as_ref() == Some(&lines.excerpt)
    };
    let start = (1..=text.line_count()).filter(is_there).min_by_key(|start| start.abs_diff(lines.start))?;
    Some(CommentedLines { start, end: start + length, ..lines.clone() })
}
