//! The review as Markdown, for a job summary or a note.

use crate::review::{Cohort, Grouping, Review, ReviewItem, Stance};
use crate::text::markdown::{block, code, fence, line};
use crate::text::{count, short_sha};

pub fn review(review: &Review) -> String {
    let meta = &review.space.meta;
    let verdict = &review.verdict;
    let bullets = |items: Vec<String>| items.iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n");
    let files = count(review.space.change.files.len(), "file");
    let mut blocks = vec![
        format!("# {}: {}", meta.verdict_title(verdict.outcome), line(&meta.title)),
        format!(
            "{} at {}, {files}, round {}, confidence {:.2}",
            code(&meta.label),
            short_sha(&meta.round.head),
            meta.round.number,
            verdict.confidence
        ),
        // Without the private part of each reason: a summary is often read by others.
        bullets(
            verdict.reasons.iter().map(|reason| &reason.text).chain(&meta.notices).map(|text| line(text)).collect(),
        ),
    ];
    blocks.extend(meta.walkthrough.iter().map(|walkthrough| block(&walkthrough.text)));
    let (minor, main): (Vec<&ReviewItem>, Vec<&ReviewItem>) = review
        .items
        .iter()
        .filter(|item| item.status().is_live() && !item.is_unwritten())
        .partition(|item| item.is_minor());
    blocks.extend((!main.is_empty()).then(|| "## Findings".to_owned()));
    blocks.extend(main.into_iter().flat_map(finding));
    if !minor.is_empty() {
        blocks.extend(["## Minor findings".to_owned(), bullets(minor.into_iter().map(headline).collect())]);
    }
    blocks.push("## Cohorts".to_owned());
    for each in &review.space.change.cohorts {
        let how = if each.grouping == Grouping::Graph {
            format!("reach {}", each.blast_radius)
        } else {
            "by path".to_owned()
        };
        let steps = (1..)
            .zip(&each.steps)
            .map(|(number, step)| format!("{number}. {}: {}", code(&step.path), line(&step.reason)));
        blocks.extend([format!("### {} ({how})", line(&each.title)), steps.collect::<Vec<_>>().join("\n")]);
        blocks.extend(
            diagram(each).into_iter().chain([bullets(each.insights.iter().map(|insight| line(insight)).collect())]),
        );
    }
    let axes = review.axes.iter().map(|axis| {
        format!(
            "| {} | {} | {} | {} |",
            axis.name,
            axis.result,
            if axis.gated { "yes" } else { "no" },
            line(&axis.detail.replace('|', " "))
        )
    });
    blocks.extend([
        "## Axes".to_owned(),
        format!(
            "| Axis | Result | Gated | Detail |\n| --- | --- | --- | --- |\n{}",
            axes.collect::<Vec<_>>().join("\n")
        ),
    ]);
    blocks.retain(|text| !text.is_empty());
    blocks.join("\n\n")
}

fn headline(item: &ReviewItem) -> String {
    let place = item.place().map(|place| format!(" ({})", code(&place))).unwrap_or_default();
    format!("{} {}: {}{place}", item.priority(), item.kind(), line(item.title()))
}

fn finding(item: &ReviewItem) -> Vec<String> {
    let mut blocks =
        vec![format!("### {}", headline(item)), format!("*{}*", line(&item.provenance())), block(item.body())];
    if let Some(group) = item.group() {
        blocks.push(group.also_at_markdown());
        for opinion in group.lead().peer_opinions(Stance::Challenge) {
            blocks.push(line(&format!("{} objects: {}", opinion.by, opinion.evidence)));
        }
    }
    let fix = item.own_fix();
    blocks.extend(fix.replacement.map(|lines| fence("", lines)).or(fix.diff.map(|diff| fence("diff", diff))));
    blocks
}

/// Arrows lead from a file to what it uses.
fn diagram(cohort: &Cohort) -> Option<String> {
    // Anything else becomes an entity, which Mermaid shows and never interprets.
    let label =
        |text: &str| -> String {
            text.chars()
                .map(|c| {
                    if c.is_alphanumeric() || " .,_-".contains(c) {
                        c.to_string()
                    } else {
                        format!("#{};", u32::from(c))
                    }
                })
                .collect()
        };
    let names = crate::paths::short_names(cohort.steps.iter().map(|step| step.path.as_str()));
    let steps = || (1..).zip(&cohort.steps);
    let nodes =
        steps().map(|(number, step): (usize, _)| format!("  f{number}[\"{}\"]\n", label(&names[step.path.as_str()])));
    let edge = |from: usize, used: &crate::review::Use| match &used.names[..] {
        [] => format!("  f{from} -.-> f{}\n", used.step + 1),
        names => format!("  f{from} -->|\"{}\"| f{}\n", label(&names.join(", ")), used.step + 1),
    };
    let edges: String =
        steps().flat_map(|(number, step)| step.uses.iter().map(move |used| edge(number, used))).collect();
    (!edges.is_empty()).then(|| fence("mermaid", &format!("flowchart RL\n{}{edges}", nodes.collect::<String>())))
}
