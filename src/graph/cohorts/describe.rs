//! A group of files as a cohort: its title, reasons, diagram, blast radius and insights.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::by_path::cohorts_by_path;
use super::mechanical::Mechanical;
use super::member::Member;
use super::order::reading_order;
use super::purpose::Purpose;
use super::ranking::lead_with_weightiest;
use super::ties::{Ties, strength_between};
use crate::graph::{DefinitionId, FileImpact, Impact, Visibility};
use crate::paths;
use crate::review::{Cohort, Grouping, Step, Use};
use crate::text::{count, digest, name_some};

/// Further than this, a dependency says little about what can break.
pub const BLAST_STEPS: usize = 3;
const MAX_NAMED: usize = 4;
const MAX_EDGES: usize = 3;
const TELLING_TIE: f64 = 1.0;

pub fn cohort(impact: &Impact, members: &[Member], group: &[usize], ties: &Ties) -> Cohort {
    let order = reading_order(members, group, ties);
    let files: Vec<&Member> = order.iter().map(|member| &members[*member]).collect();
    let step = |position: usize| {
        let uses = edges(&order, position, ties);
        // That old code uses old code is no reason for a file to be in the change.
        let is_telling = |used: &&Use| {
            let strength = strength_between(ties, order[position], order[used.step]);
            used.step < position && (strength >= TELLING_TIE || files[position].purpose == Purpose::Test)
        };
        let earlier = uses.iter().find(is_telling).map(|used| (files[used.step], &used.names[..]));
        let reason = reason(impact, files[position], earlier);
        Step { path: files[position].path().to_owned(), reason, uses, is_mechanical: false }
    };
    let is_in_graph = files.iter().any(|file| file.impact.is_some());
    let grouping = if is_in_graph { Grouping::Graph } else { Grouping::Paths };
    measured(impact, &files, files[0].path(), title(impact, &files), grouping, (0..files.len()).map(step).collect())
}

fn measured(
    impact: &Impact,
    files: &[&Member],
    name: &str,
    title: String,
    grouping: Grouping,
    steps: Vec<Step>,
) -> Cohort {
    let sources: Vec<&FileImpact> = files.iter().filter_map(|file| file.impact).collect();
    Cohort {
        key: digest(12, ["graph", name]),
        title,
        grouping,
        blast_radius: blast_radius(impact, &sources),
        folded: false,
        steps,
        insights: insights(impact, &sources),
    }
}

/// One file that shows the pattern, then the exceptions, then the files that repeat the pattern.
pub fn mechanical(impact: &Impact, members: &[Member], mut found: Mechanical) -> Cohort {
    found.exceptions.sort_by(|one, other| members[*other].weight.total_cmp(&members[*one].weight));
    let mut order: Vec<(usize, bool)> = found.plain.iter().map(|index| (*index, true)).collect();
    order.splice(1..1, found.exceptions.iter().map(|index| (*index, false)));
    let step = |(index, is_mechanical): &(usize, bool)| Step {
        path: members[*index].path().to_owned(),
        reason: if *is_mechanical { found.reason } else { "exception" }.to_owned(),
        uses: Vec::new(),
        is_mechanical: *is_mechanical,
    };
    let steps = order.iter().map(step).collect();
    // A mechanical edit changes no behaviour, so only the exceptions reach anything.
    let exceptions: Vec<&Member> = found.exceptions.iter().map(|index| &members[*index]).collect();
    let mut cohort = measured(impact, &exceptions, &found.title, found.title.clone(), Grouping::Graph, steps);
    cohort.insights.splice(..0, found.insights);
    cohort
}

/// The files that are in no topic.
pub fn by_path(impact: &Impact, files: &[&Member]) -> Vec<Cohort> {
    let members: HashMap<&str, &Member> = files.iter().map(|member| (member.path(), *member)).collect();
    let mut cohorts = cohorts_by_path(files.iter().map(|member| (member.path(), member.file.role.is_folded())));
    for cohort in &mut cohorts {
        // Among tests and translations the longest explains no more than the others.
        if !matches!(members[cohort.steps[0].path.as_str()].purpose, Purpose::Test | Purpose::Translation) {
            lead_with_weightiest(&mut cohort.steps, |step| members[step.path.as_str()].weight);
        }
        let sources: Vec<&FileImpact> =
            cohort.steps.iter().filter_map(|step| members[step.path.as_str()].impact).collect();
        cohort.blast_radius = blast_radius(impact, &sources);
        cohort.insights = insights(impact, &sources);
    }
    cohorts
}

/// What the file at `position` uses, the strongest first, and then the earlier files that it goes with.
fn edges(order: &[usize], position: usize, ties: &Ties) -> Vec<Use> {
    let member = order[position];
    let mut edges = Vec::new();
    for (step, other) in order.iter().enumerate() {
        let tie = ties.get(&(member, *other)).filter(|tie| tie.reliance > 0.0);
        let has_likeness =
            [(member, *other), (*other, member)].iter().filter_map(|pair| ties.get(pair)).any(|tie| tie.likeness > 0.0);
        if let Some(tie) = tie {
            edges.push((true, tie.reliance, Use { step, names: tie.names.iter().take(2).cloned().collect() }));
        } else if step < position && has_likeness {
            edges.push((false, strength_between(ties, member, *other), Use { step, names: Vec::new() }));
        }
    }
    edges.sort_by(|one, other| other.0.cmp(&one.0).then(other.1.total_cmp(&one.1)));
    edges.into_iter().take(MAX_EDGES).map(|(.., edge)| edge).collect()
}

/// `earlier` is the file before it that it most depends on, with what it uses from there.
fn reason(impact: &Impact, member: &Member, earlier: Option<(&Member, &[String])>) -> String {
    let is_test = member.purpose == Purpose::Test;
    let own_change = member.impact.and_then(|file| main_change(impact, file));
    match (earlier, own_change) {
        _ if member.is_deleted() => "deleted".to_owned(),
        _ if member.purpose == Purpose::Schema => "schema".to_owned(),
        _ if member.impact.is_some() && !member.edit.has_code => "imports and comments".to_owned(),
        (Some((_, [name, ..])), _) => format!("{} {name}", if is_test { "tests" } else { "uses" }),
        (Some((other, [])), _) if is_test => format!("tests {}", paths::split(other.path()).1),
        (_, Some(change)) if !is_test => change,
        (Some((other, [])), _) => format!("goes with {}", paths::split(other.path()).1),
        (None, _) => member.purpose.reason().to_owned(),
    }
}

fn main_change(impact: &Impact, file: &FileImpact) -> Option<String> {
    let largest = file.changed.iter().max_by_key(|(id, lines)| (!impact.graph.is_test(**id), **lines, Reverse(**id)));
    let Some((id, _)) = largest else {
        return file.removed.first().map(|gone| format!("removes {}", gone.full_name()));
    };
    let verb = if file.added.contains(id) { "adds" } else { "changes" };
    Some(format!("{verb} {}", impact.graph.definition(*id).full_name()))
}

/// The one or two names that the change is most about, and where they are.
fn title(impact: &Impact, files: &[&Member]) -> String {
    let graph = impact.graph;
    let mut main: Vec<&Member> = files.iter().copied().filter(|file| file.purpose == Purpose::Code).collect();
    if main.is_empty() {
        main = files.to_vec();
    }
    let mut subjects: BTreeMap<&str, (f64, Vec<DefinitionId>)> = BTreeMap::new();
    let opening = main[0].impact.and_then(|file| file.file);
    for (id, lines) in main.iter().filter_map(|file| file.impact).flat_map(|file| &file.changed) {
        let new_users: HashSet<u32> = graph
            .uses_of(*id)
            .iter()
            .filter(|link| link.file != id.file && impact.is_on_added_line(link))
            .map(|link| link.file)
            .collect();
        let definition = graph.definition(*id);
        let (weight, ids) = subjects.entry(definition.owner.as_ref().unwrap_or(&definition.name)).or_default();
        let share = match () {
            () if definition.is_test => 0.01,
            () if Some(id.file) == opening => 1.4,
            () => 1.0,
        };
        *weight += (f64::from(*lines).sqrt() + 2.0 * new_users.len() as f64) * share;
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

    let home = subjects.first().map_or(main[0].path(), |(_, (_, ids))| &graph.file(ids[0].file).path);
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
        [] => {
            let names = paths::short_names(main.iter().map(|file| file.path()));
            name_some(&main.iter().map(|file| &names[file.path()]).collect::<Vec<_>>(), 2)
        }
        [first, ..] if first.split('.').next() == Some(paths::without_extension(place)) => names.join(", "),
        [only] if only.eq_ignore_ascii_case(place) => only.to_string(),
        _ => format!("{} in {place}", names.join(", ")),
    }
}

/// How many definitions, tests aside, depend on what changed.
fn blast_radius(impact: &Impact, files: &[&FileImpact]) -> u32 {
    let changed = files.iter().flat_map(|file| file.changed.keys().copied());
    let uses = impact
        .graph
        .uses_within(changed, BLAST_STEPS)
        .filter(|link| !impact.graph.is_from_test(link) && link.from() != Some(link.to));
    uses.map(|link| (link.file, link.within)).collect::<rustc_hash::FxHashSet<_>>().len() as u32
}

fn insights(impact: &Impact, files: &[&FileImpact]) -> Vec<String> {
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
