//! The page that asks before something is done to a pull request or the working tree.

use ratatui::text::{Line, Span};

use super::writer::Writer;
use crate::app::session::Task;
use crate::publish::MergePlan;
use crate::review::{CiState, Review};
use crate::text::short_sha;

pub fn question(writer: &mut Writer, review: &Review, task: &Task) {
    let label = &review.space.meta.label;
    match task {
        Task::EditPost { post, text, .. } => {
            writer.heading(&format!("Change {} in {label} to this?", post.name()));
            writer.prose(&crate::redact::mask(text));
            writer.heading("It now says");
            writer.prose(&post.text());
        }
        Task::DeletePost(post) => {
            writer.heading(&format!("Delete {} in {label}?", post.name()));
            writer.prose(&post.text());
        }
        Task::Merge(plan) => merge(writer, plan),
        Task::CheckOut(head) => {
            writer.heading(&format!("Check out {} of {label} in this clone?", short_sha(head)));
            writer.prose("It goes on a branch of its own. No hook runs, and no work of yours is overwritten.");
        }
        Task::RerunChecks(head) => {
            writer.heading(&format!("Run the failed checks of {label} again, for {}?", short_sha(head)));
            for check in review.space.conversation.checks.iter().filter(|check| check.state == CiState::Failed) {
                writer.item("• ".into(), &check.name);
            }
        }
    }
}

fn merge(writer: &mut Writer, plan: &MergePlan) {
    let colors = writer.colors;
    let label = |text: &str| Span::styled(format!("{text:<8}"), colors.muted.fg());
    writer.heading(&format!("Merge {} into {}?", plan.pull, plan.base_branch));
    writer.item(label("Title"), &plan.title);
    writer.item(label("Head"), &format!("{}, which you reviewed", short_sha(&plan.head)));
    writer.item(label("As"), plan.identity.poster());
    let mut methods = Line::from(label("Method"));
    for method in &plan.methods {
        methods.push_span(if *method == plan.method {
            Span::styled(format!("(•) {method}  "), colors.accent.fg().bold())
        } else {
            Span::styled(format!("( ) {method}  "), colors.muted.fg())
        });
    }
    writer.lines.push(methods);
    for warning in &plan.warnings {
        writer.item(Span::styled("Note    ", colors.warning.fg()), warning);
    }
}
