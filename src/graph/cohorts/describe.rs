//! A group of files as a cohort: its order, title, diagram, blast radius and insights.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::ties::{Tie, Ties};
use crate::graph::{DefinitionId, FileImpact, Impact, Visibility};
use crate::paths;
use crate::review::{Cohort, Grouping, Step, Use};
use crate::text::{count, digest, name_some};

/// Further than this, a dependency says little about what can break.
const BLAST_STEPS: usize = 3;
const MAX_NAMED: usize = 4;

pub fn cohort(impact: &Impact, members: &[&FileImpact], group: &[usize], ties: &Ties) -> Cohort {
    let uses_of = |user: usize| {
        ties.range((user, 0)..=(user, usize::MAX))
            .map(|((_, definer), tie)| (*definer, tie))
            .filter(|(definer, _)| group.contains(definer))
    };
    let order = reading_order(members, group, &uses_of);
    let files: Vec<&FileImpact> = order.iter().map(|member| members[*member]).collect();
    let step = |(position, member): (usize, &usize)| {
        let mut used: Vec<(usize, &Tie)> = uses_of(*member)
            .filter_map(|(definer, tie)| Some((order.iter().position(|other| *other == definer)?, tie)))
            .collect();
        used.sort_by(|one, other| other.1.weight.total_cmp(&one.1.weight));
        let earlier = used.iter().find(|(step, _)| *step < position).map(|(step, tie)| (files[*step], *tie));
        let uses = used
            .iter()
            .take(3)
            .map(|(step, tie)| Use { step: *step, names: tie.names.iter().take(2).cloned().collect() });
        Step {
            path: files[position].source.path.clone(),
            reason: reason(impact, files[position], earlier),
            uses: uses.collect(),
        }
    };
    Cohort {
        key: digest(12, ["graph", &files[0].source.path]),
        title: title(impact, &files),
        grouping: Grouping::Graph,
        blast_radius: blast_radius(impact, &files),
        folded: false,
        steps: order.iter().enumerate().map(step).collect(),
        insights: insights(impact, &files),
    }
}

/// Definitions before their users, and tests last. In a cycle, the file that needs least of the rest goes first.
fn reading_order<'t, Uses: Iterator<Item = (usize, &'t Tie)>>(
    members: &[&FileImpact],
    group: &[usize],
    uses_of: &impl Fn(usize) -> Uses,
) -> Vec<usize> {
    let mut left: Vec<usize> = group.to_vec();
    let mut order: Vec<usize> = Vec::new();
    let rank = |member: usize, left: &[usize], last: Option<&usize>| {
        let needs: f64 = uses_of(member)
            .filter(|(definer, _)| left.contains(definer))
            .map(|(_, tie)| tie.weight)
            .fold(0.0, |sum, weight| sum + weight);
        let follows_on = uses_of(member).any(|(definer, _)| Some(&definer) == last);
        (paths::is_test(&members[member].source.path), members[member].file.is_none(), needs.to_bits(), !follows_on)
    };
    while let Some(next) = (0..left.len()).min_by_key(|index| rank(left[*index], &left, order.last())) {
        order.push(left.remove(next));
    }
    order
}

fn reason(impact: &Impact, file: &FileImpact, earlier: Option<(&FileImpact, &Tie)>) -> String {
    let is_test = paths::is_test(&file.source.path);
    let main_change = file
        .changed
        .iter()
        .max_by_key(|(id, lines)| (!impact.graph.is_test(**id), **lines, Reverse(**id)))
        .map(|(id, _)| *id);
    match (earlier, main_change) {
        _ if file.file.is_none() => "deleted".to_owned(),
        (Some((definer, tie)), _) => {
            let what = tie.names.first().map_or(paths::split(&definer.source.path).1, String::as_str);
            format!(
                "{} {what}",
                if is_test {
                    "tests"
                } else if tie.names.is_empty() {
                    "goes with"
                } else {
                    "uses"
                }
            )
        }
        _ if is_test => "tests".to_owned(),
        (None, Some(id)) => format!(
            "{} {}",
            if file.added.contains(&id) { "adds" } else { "changes" },
            impact.graph.definition(id).full_name()
        ),
        (None, None) => file
            .removed
            .first()
            .map_or("imports and comments".to_owned(), |gone| format!("removes {}", gone.full_name())),
    }
}

/// The one or two names that the change is most about, and where they are.
fn title(impact: &Impact, files: &[&FileImpact]) -> String {
    let graph = impact.graph;
    let is_code = |file: &&&FileImpact| !paths::is_test(&file.source.path);
    let main: Vec<&FileImpact> = if files.iter().any(|file| is_code(&file)) {
        files.iter().filter(is_code).copied().collect()
    } else {
        files.to_vec()
    };
    let mut subjects: BTreeMap<&str, (f64, Vec<DefinitionId>)> = BTreeMap::new();
    for (id, lines) in main.iter().flat_map(|file| &file.changed) {
        let new_users: HashSet<u32> = graph
            .uses_of(*id)
            .iter()
            .filter(|link| link.file != id.file && impact.is_on_added_line(link))
            .map(|link| link.file)
            .collect();
        let definition = graph.definition(*id);
        let (weight, ids) = subjects.entry(definition.owner.as_ref().unwrap_or(&definition.name)).or_default();
        *weight +=
            (f64::from(*lines).sqrt() + 2.0 * new_users.len() as f64) * if definition.is_test { 0.01 } else { 1.0 };
        ids.push(*id);
    }
    let mut subjects: Vec<(&str, (f64, Vec<DefinitionId>))> = subjects.into_iter().collect();
    subjects.sort_by(|one, other| other.1.0.total_cmp(&one.1.0));
    let strongest = subjects.first().map_or(0.0, |(_, (weight, _))| *weight);
    let name = |(subject, (_, ids)): &(&str, (f64, Vec<DefinitionId>))| {
        if let [only] = ids[..] { graph.definition(only).full_name() } else { (*subject).to_owned() }
    };
    let names: Vec<String> =
        subjects.iter().take(2).filter(|(_, (weight, _))| *weight * 2.0 >= strongest).map(name).collect();

    let home = subjects.first().map_or(main[0].source.path.as_str(), |(_, (_, ids))| &graph.file(ids[0].file).path);
    let (folder, file_name) = paths::split(home);
    let is_in_one_file = folder.is_empty()
        || (main.len() == 1
            && !["main", "mod", "lib", "index", "init", "__init__"].contains(&paths::without_extension(file_name)));
    let place = if is_in_one_file {
        file_name
    } else {
        folder.rsplit('/').find(|part| !matches!(*part, "src" | "lib")).unwrap_or(folder)
    };
    match &names[..] {
        [] => name_some(&main.iter().map(|file| paths::split(&file.source.path).1).collect::<Vec<_>>(), 2),
        [first, ..] if first.split('.').next() == Some(paths::without_extension(place)) => names.join(", "),
        [only] if only.eq_ignore_ascii_case(place) => only.to_string(),
        _ => format!("{} in {place}", names.join(", ")),
    }
}

/// How many definitions, tests aside, depend on what changed.
pub fn blast_radius(impact: &Impact, files: &[&FileImpact]) -> u32 {
    let changed = files.iter().flat_map(|file| file.changed.keys().copied());
    let uses = impact
        .graph
        .uses_within(changed, BLAST_STEPS)
        .filter(|link| !impact.graph.is_from_test(link) && link.from() != Some(link.to));
    uses.map(|link| (link.file, link.within)).collect::<rustc_hash::FxHashSet<_>>().len() as u32
}

pub fn insights(impact: &Impact, files: &[&FileImpact]) -> Vec<String> {
    let graph = impact.graph;
    let code = || files.iter().filter(|file| !paths::is_test(&file.source.path));
    let name = |id: DefinitionId| graph.definition(id).full_name();
    let resigned =
        code().flat_map(|file| &file.resigned).filter(|(id, _)| !graph.is_test(*id)).map(|(id, _)| name(*id));
    let removed = code()
        .flat_map(|file| &file.removed)
        .filter(|gone| gone.visibility == Visibility::Exported)
        .map(|gone| gone.full_name());
    let untested =
        code().flat_map(|file| impact.changed_functions(file)).filter(|id| !impact.is_reached_by_a_test(*id)).map(name);
    let uses = code().flat_map(|file| impact.changed_functions(file)).flat_map(|id| graph.uses_of(id));
    let outside =
        uses.filter(|link| !link.is_import && !graph.is_from_test(link) && impact.of_file(link.file).is_none());
    let outside: BTreeSet<String> = outside.map(|link| graph.file(link.file).path.clone()).collect();
    let lists = [
        ("Changed signatures".to_owned(), resigned.collect::<BTreeSet<_>>()),
        ("Exported names that are gone from their file".to_owned(), removed.collect()),
        (format!("Callers in {} outside the diff", count(outside.len(), "file")), outside),
        ("No test refers to".to_owned(), untested.collect()),
    ];
    let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
    lists.map(|(what, names)| format!("{what}: {}", name_some(&Vec::from_iter(names), MAX_NAMED))).collect()
}
