//! The record of a verification, a repair or an audit, as blocks that the screen, plain text and Markdown each lay out.

use std::collections::BTreeMap;

use crate::review::{
    Audit, AxisResult, Badge, Cluster, ClusterState, Layer, Reach, Repair, Review, Stage, Status, Tally, Tier, Usage,
    Word,
};
use crate::text::{count, last_lines, name_some, short_sha};

/// All text in it is untrusted.
pub enum Block {
    Heading(String),
    Prose(String),
    /// A mark, a short label and the rest.
    Row(AxisResult, String, String),
    Code(&'static str, String),
}

/// Each block, with the width of the longest label among the rows that it stands with.
pub fn with_label_widths(blocks: &[Block]) -> impl Iterator<Item = (&Block, usize)> {
    let label = |block: &Block| if let Block::Row(_, label, _) = block { Some(label.len()) } else { None };
    blocks.chunk_by(move |one, next| label(one).and(label(next)).is_some()).flat_map(move |together| {
        let width = together.iter().filter_map(label).max().unwrap_or_default();
        together.iter().map(move |block| (block, width))
    })
}

/// Empty for a review that has had none of the three.
pub fn of(review: &Review) -> Vec<Block> {
    let meta = &review.space.meta;
    let mut blocks = Vec::new();
    blocks.extend(review.space.verification().into_iter().flat_map(|_| verification(review)));
    blocks.extend(meta.round.repair.iter().flat_map(repair));
    blocks.extend(review.space.audit().into_iter().flat_map(|record| audit(review, record, &meta.round.current_tree)));
    blocks
}

fn verification(review: &Review) -> Vec<Block> {
    let meta = &review.space.meta;
    let mut blocks = vec![Block::Heading(format!("Verification of {}", meta.title))];
    let layers = review.layers().into_iter();
    let is_to_come = |layer| {
        let has_run = review.space.verification().into_iter().any(|record| record.extents.contains_key(&layer));
        meta.is_running() && !has_run && !matches!(layer, Layer::CodeReview | Layer::Security)
    };
    blocks.extend(layers.map(|each| match is_to_come(each.layer) {
        true => Block::Row(AxisResult::Partial, format!("{} running", each.layer), String::new()),
        false => Block::Row(each.result, format!("{} {}", each.layer, each.result), each.detail),
    }));
    if let Some(record) = review.space.verification()
        && record.reach.routes.found > 0
    {
        let counts =
            |tally: Tally| format!("{} found, {} tried, {} skipped", tally.found, tally.tried, tally.skipped());
        let Reach { routes, controls, .. } = record.reach;
        blocks.push(Block::Prose(format!("Routes: {}. Controls: {}.", counts(routes), counts(controls))));
    }
    let dismissed = review.groups.iter().map(|group| group.lead());
    let dismissed =
        dismissed.filter(|node| node.fixed_by.is_none() && node.closing() == Some(Status::Dismissed)).count();
    blocks
        .extend((dismissed > 0).then(|| Block::Prose(format!("Left out: {}.", count(dismissed, "dismissed finding")))));
    let mut outcomes: Vec<_> = review.outcomes().collect();
    outcomes.sort_by_key(|(node, _)| (node.finding.priority, Layer::of(node)));
    blocks.extend((!outcomes.is_empty()).then(|| Block::Heading("Findings".to_owned())));
    blocks.extend(outcomes.into_iter().map(|(node, is_fixed)| {
        let finding = &node.finding;
        let place = node.finding.place().unwrap_or_default();
        let (mark, state) = match review.node(&node.id).filter(|known| known.fixed_by.is_none()) {
            _ if is_fixed => (AxisResult::Pass, " fixed"),
            Some(_) => (AxisResult::Fail, ""),
            None => (AxisResult::Fail, " with the patch"),
        };
        let picture = node.matched.as_ref().and_then(|matched| meta.round.pictures.get(matched));
        let picture = picture.map(|file| format!("\nPicture: {}", file.display())).unwrap_or_default();
        Block::Row(
            mark,
            format!("{}{state}", finding.priority),
            format!("{place}: {} ({})\n{}{picture}", finding.title, Layer::of(node), finding.body),
        )
    }));
    let promises = review.space.verification().into_iter().flat_map(|record| &record.promises);
    blocks.extend(promises.clone().next().map(|_| Block::Heading("Promises".to_owned())));
    blocks.extend(promises.map(|promise| {
        let (mark, state) = match promise.is_kept {
            Some(true) => (AxisResult::Pass, "kept"),
            Some(false) => (AxisResult::Fail, "broken"),
            None => (AxisResult::Unavailable, "unchecked"),
        };
        Block::Row(mark, state.to_owned(), format!("{}\n{}", promise.text, promise.evidence).trim().to_owned())
    }));
    blocks
}

fn repair(repair: &Repair) -> Vec<Block> {
    let attempts = (1..).zip(&repair.attempts).map(|(number, attempt)| {
        let label = if attempt.is_escalation { "escalation".to_owned() } else { format!("round {number}") };
        Block::Row(if attempt.was_kept { AxisResult::Pass } else { AxisResult::Fail }, label, attempt.outcome.clone())
    });
    let fixed = count(repair.fixed.len(), "finding");
    let ending = match &repair.how_to_take {
        Some(command) => vec![
            Block::Prose(format!("The patch fixes {fixed}. Your files are as they were; to take it:")),
            Block::Code("sh", command.clone()),
        ],
        None => vec![Block::Prose(repair.summary())],
    };
    [Block::Heading("Fixes".to_owned())].into_iter().chain(attempts).chain(ending).collect()
}

pub fn badge_mark(badge: Badge) -> AxisResult {
    match badge {
        Badge::Ready => AxisResult::Pass,
        Badge::Blocked => AxisResult::Fail,
        Badge::Incomplete => AxisResult::Partial,
    }
}

/// The badge of `tree`, its reasons, and the trees that it goes by.
pub fn badge(audit: &Audit, tree: &str) -> Vec<Block> {
    let (badge, reasons) = audit.badge(tree);
    let recorded = audit.recorded_tree.as_deref().map_or("none", short_sha);
    let branch = audit.branch.as_ref().map(|branch| format!("; branch {branch}")).unwrap_or_default();
    let trees = Block::Prose(format!("Tree of this folder {}; recorded tree {recorded}{branch}", short_sha(tree)));
    vec![Block::Row(badge_mark(badge), badge.to_string(), reasons.join("\n")), trees]
}

pub fn manifest(manifest: &crate::review::Manifest) -> String {
    let parts = [
        count(manifest.modules, "module"),
        count(manifest.tests, "test file"),
        format!("{} changed from the default branch", manifest.changed),
    ];
    format!(
        "{} to review ({}); {} left out",
        count(manifest.files.len(), "file"),
        parts.join(", "),
        manifest.left_out.len()
    )
}

pub fn audit(review: &Review, audit: &Audit, tree: &str) -> Vec<Block> {
    let mut blocks = vec![Block::Heading(format!("Audit of {}", review.space.meta.title))];
    blocks.extend(badge(audit, tree));
    blocks.extend(audit.notices.iter().map(|notice| Block::Row(AxisResult::Warn, "note".to_owned(), notice.clone())));
    blocks.push(Block::Heading(format!("The ladder, after pass {}", audit.pass)));
    blocks.extend(ladder(audit, &review.space.meta.round.tier_usage));
    blocks.extend(audit.clusters.iter().flat_map(|each| cluster(review, each)));
    let in_a_cluster = |id| audit.clusters.iter().any(|cluster| cluster.findings.contains(id));
    let others: Vec<_> = review.faults().filter(|node| !in_a_cluster(&node.id)).collect();
    blocks.extend((!others.is_empty()).then(|| Block::Heading("Findings without a patch".to_owned())));
    blocks.extend(others.into_iter().map(finding));
    let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (path, why) in audit.manifest.left_out.iter() {
        by_reason.entry(why).or_default().push(path);
    }
    blocks.extend((!by_reason.is_empty()).then(|| Block::Heading("Left out".to_owned())));
    let left_out = by_reason.into_iter().map(|(why, paths)| format!("{why}: {}", name_some(&paths, 6)));
    blocks.extend(left_out.map(|text| Block::Row(AxisResult::Unavailable, String::new(), text)));
    blocks
}

fn finding(node: &crate::review::Node) -> Block {
    let finding = &node.finding;
    let place = node.finding.place().unwrap_or_default();
    Block::Row(AxisResult::Warn, finding.priority.to_string(), format!("{place}: {} (id {})", finding.title, node.id))
}

fn ladder(audit: &Audit, usage: &BTreeMap<Tier, Usage>) -> Vec<Block> {
    let spent = |tier| usage.get(&tier).copied().unwrap_or_default();
    let top = spent(Tier::Top).total();
    let all = usage.values().map(|usage| usage.total()).sum::<u64>();
    let rulings: usize = audit.clusters.iter().map(|cluster| cluster.rulings.len()).sum();
    let build = audit.tip_build();
    let is_whole = audit.reviewed() == audit.manifest.files.len() && audit.reviewed() > 0;
    let row = |stage: Stage, mark: AxisResult, text: String| match audit.stage == Some(stage) {
        true => Block::Row(AxisResult::Partial, format!("{stage} now"), text),
        false => Block::Row(mark, stage.to_string(), text),
    };
    let done = |is_done| if is_done { AxisResult::Pass } else { AxisResult::Unavailable };
    vec![
        row(
            Stage::Enumerate,
            done(!audit.manifest.files.is_empty()),
            format!("code, no tokens: {}", manifest(&audit.manifest)),
        ),
        row(
            Stage::Review,
            done(is_whole),
            format!(
                "mid tier, {}: {} of {} clean",
                spent(Tier::Mid),
                audit.reviewed(),
                count(audit.manifest.files.len(), "file")
            ),
        ),
        row(Stage::Judge, done(rulings > 0), format!("top tier, {}: {}", spent(Tier::Top), count(rulings, "ruling"))),
        match build {
            Some(ran) if ran.passed() => row(Stage::Build, AxisResult::Pass, "passed".to_owned()),
            Some(ran) => row(Stage::Build, AxisResult::Fail, format!("failed\n{}", last_lines(&ran.output, 12))),
            None => row(Stage::Build, AxisResult::Unavailable, "not run on this tree".to_owned()),
        },
        Block::Prose(match (top * 100).checked_div(all) {
            Some(share) => {
                format!("One top-tier model would have had all {all} tokens; the top tier had {top}, or {share}%.")
            }
            None => "No tokens were spent.".to_owned(),
        }),
    ]
}

fn cluster(review: &Review, cluster: &Cluster) -> Vec<Block> {
    let state = if cluster.is_blocked() { "blocked" } else { cluster.state.as_str() };
    let mut blocks = vec![Block::Heading(format!("{} ({state})", cluster.title))];
    blocks.extend(cluster.rationale.split_once('\n').map(|(_, rest)| Block::Prose(rest.trim().to_owned())));
    blocks.extend(
        cluster
            .findings
            .iter()
            .filter_map(|id| Some(review.group_of(id)?.lead()).filter(|lead| lead.id == *id))
            .map(finding),
    );
    blocks.extend(
        cluster.warnings.iter().map(|warning| Block::Row(AxisResult::Warn, "warning".to_owned(), warning.clone())),
    );
    blocks.extend(cluster.rulings.iter().map(|(state, why)| {
        Block::Row(
            if *state == ClusterState::Authorized { AxisResult::Pass } else { AxisResult::Fail },
            state.to_string(),
            why.clone(),
        )
    }));
    blocks.extend((!cluster.patch.shown.is_empty()).then(|| Block::Code("diff", cluster.patch.shown.clone())));
    blocks
}
