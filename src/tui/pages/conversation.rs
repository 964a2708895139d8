//! Pages about what people have said on the pull request.

use ratatui::text::Span;

use super::pull;
use super::writer::Writer;
use crate::review::{Review, Thread};
use crate::text::count;
use crate::tui::card::Size;
use crate::tui::page::Question;
use crate::tui::threads;

/// A bot's report can run to pages.
const MAX_COMMENT_LINES: usize = 40;

pub fn conversation(writer: &mut Writer, review: &Review) {
    let conversation = &review.space.conversation;
    let colors = writer.colors;
    if let Some(problem) = &conversation.problem {
        writer.item(Span::styled("Not current: ", colors.warning.fg()), problem);
    }
    pull::details(writer, &conversation.details);
    pull::description(writer, &format!("Description, by {}", conversation.author), review);
    writer.heading(if conversation.checks.is_empty() { "No CI has reported" } else { "CI" });
    writer.list(&conversation.checks, |writer, check| {
        let (mark, ink) = threads::ci_mark(check.state, colors);
        writer.item(Span::styled(format!("{mark} {:<8}", check.state), ink.fg()), &check.name);
    });
    if !conversation.comments.is_empty() {
        writer.heading("Comments and reviews");
    }
    writer.list(&conversation.comments, |writer, comment| {
        writer.lines.extend(threads::comment(comment, MAX_COMMENT_LINES, writer.width, colors));
        writer.lines.push(Default::default());
    });
    let open: Vec<_> = conversation.threads.iter().filter(|thread| !thread.is_resolved).collect();
    writer.heading(&format!(
        "{}, {} resolved",
        count(open.len(), "open thread"),
        conversation.threads.len() - open.len()
    ));
    writer.list(&open, |writer, thread| {
        let last = &thread.comments[thread.comments.len() - 1];
        writer.item("• ".into(), &format!("{}, last by {}", thread.place(), last.author));
    });
}

pub fn thread(writer: &mut Writer, review: &Review, thread: &Thread) {
    writer.heading(&thread.place());
    writer.lines.extend(threads::lines(review, thread, Size::Whole, writer.width, writer.colors));
}

pub fn question(writer: &mut Writer, review: &Review, question: &Question) {
    let (Question::Reply(id, ..) | Question::SetResolved(id, _)) = question else { return };
    let Some(thread) = review.space.conversation.thread(*id) else { return };
    let which = format!("{}'s thread on {} in {}", thread.comments[0].author, thread.place(), review.space.meta.label);
    match question {
        Question::Reply(.., text) => {
            writer.heading(&format!("Reply to {which}?"));
            writer.prose(&crate::redact::mask(text));
        }
        Question::Task(_) | Question::Workflow(..) => {}
        Question::SetResolved(_, is_resolved) => {
            writer.heading(&format!("{} {which}?", if *is_resolved { "Resolve" } else { "Reopen" }))
        }
    }
}
