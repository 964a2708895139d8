//! Pages about findings: one in full, both sides of a disagreement, and what became of an earlier round's.

use ratatui::text::Span;

use super::writer::Writer;
use crate::review::{Delta, Disagreement, Node, Review, ReviewItem, Round, Stance, Status};
use crate::tui::keymap::{Action, Keymap};
use crate::tui::{card, fix};

pub fn finding(writer: &mut Writer, review: &Review, item: &ReviewItem, keymap: &Keymap) {
    let width = writer.width;
    let colors = writer.colors;
    writer.lines.extend(card::out_of_view(item.place(), item.excerpt(), width, colors));
    writer.lines.extend(card::lines(review, item, card::Size::Whole, width, colors, keymap));
    writer.lines.extend(crate::tui::answers::lines(review, item, true, width, colors, keymap));
    if let Some(proposed) = item.fix() {
        writer.heading("Fix");
        writer.lines.extend(fix::lines(proposed, 2, width, colors));
    }
    let Some(group) = item.group() else { return };
    let lead = group.lead();
    if let Some(proof) = group.proof() {
        writer.heading("Proof");
        super::record::code(writer, crate::text::prefix(&proof.to_string(), 20_000));
    }
    writer.section("Reasoning", lead.finding.reasoning.as_ref());
    let filed = lead.filed_as.as_ref().map(|filed| format!("{} {}\n{}", filed.priority, filed.title, filed.body));
    writer.section(&format!("As {} filed it", lead.reviewer), filed.as_ref());
}

pub fn dispute(writer: &mut Writer, review: &Review, dispute: &Disagreement, keymap: &Keymap) {
    let nodes: Vec<&Node> = dispute.nodes().iter().filter_map(|id| review.node(id)).collect();
    let Some(first) = nodes.first() else { return };
    writer.lines.extend(card::out_of_view(first.finding.place(), first.excerpt.as_ref(), writer.width, writer.colors));
    writer.columns(0, |writer, half| {
        let key = keymap.key([Action::FirstIsRight, Action::SecondIsRight][half]);
        let opinions = |writer: &mut Writer, node: &Node, stance: Stance| {
            for opinion in node.peer_opinions(stance) {
                writer.heading(&if stance == Stance::Confirm {
                    format!("{} agrees", opinion.by)
                } else {
                    format!("[{key}] {} objects", opinion.by)
                });
                writer.prose(&opinion.evidence);
            }
        };
        let Some(node @ Node { reviewer, finding, .. }) = nodes.get(half) else {
            return opinions(writer, first, Stance::Challenge);
        };
        writer.heading(&format!(
            "[{key}] {reviewer}: {} {}, at {:.2}",
            finding.priority, finding.kind, finding.confidence
        ));
        writer.lines.extend(card::prose(&finding.title, writer.width, writer.colors.text.fg().bold(), writer.colors));
        writer.prose(&finding.body);
        opinions(writer, node, Stance::Confirm);
    });
    if let Some(judgement) = &first.judgement {
        writer.section(&format!("The judge, at {:.2}", judgement.confidence), Some(&judgement.evidence));
    }
}

const FATES: [&str; 6] =
    ["fixed", "resolved by you", "dismissed by you", "changed, not yet checked again", "still open", "new"];

/// A position in [`FATES`].
fn fate(item: &ReviewItem, since: &Round) -> usize {
    let (is_new, is_unchecked) = match item {
        ReviewItem::Finding(group) => {
            (group.members.iter().all(|node| node.round > since.number), group.lead().awaits_recheck)
        }
        ReviewItem::Comment(listed) => (listed.comment.round > since.number, true),
    };
    match item.status() {
        _ if is_new => 5,
        _ if item.delta() == Delta::Fixed => 0,
        Status::Resolved => 1,
        Status::Dismissed => 2,
        _ if item.is_outdated() && is_unchecked => 3,
        _ => 4,
    }
}

fn by_fate<'a>(review: &'a Review, since: &'a Round) -> impl Iterator<Item = (&'static str, Vec<&'a ReviewItem>)> {
    let with = move |index| review.shown_items().filter(|item| fate(item, since) == index).collect();
    FATES.into_iter().zip((0..).map(with)).filter(|(_, items): &(_, Vec<_>)| !items.is_empty())
}

/// Such as "; findings: 2 fixed, 1 new".
pub fn fates_in_brief(review: &Review, since: &Round) -> String {
    let counts: Vec<String> = by_fate(review, since).map(|(fate, items)| format!("{} {fate}", items.len())).collect();
    if counts.is_empty() { String::new() } else { format!("; findings: {}", counts.join(", ")) }
}

pub fn fates(writer: &mut Writer, review: &Review, since: &Round, keymap: &Keymap) {
    let head = crate::text::short_sha(&since.head);
    let key = keymap.key(Action::Since);
    writer.prose(&format!(
        "Since round {} ({head}). In the diff, {key} shows only what the author has changed.",
        since.number
    ));
    for (fate, items) in by_fate(review, since) {
        writer.heading(&format!("{} {fate}", items.len()));
        writer.list(&items, |writer, item| {
            let place = item.place().map(|place| format!(" ({place})"));
            let badge = Span::styled(format!("{} ", card::badge(item)), card::ink(item, writer.colors).fg());
            writer.item(badge, &format!("{}{}", item.title(), place.unwrap_or_default()));
        });
    }
}
