//! Splits a change into cohorts: files on one topic, in the order in which to read them.

mod by_path;
mod cluster;
mod describe;
mod mechanical;
mod member;
mod order;
mod purpose;
mod ranking;
mod renamed_uses;
mod strays;
mod ties;
mod word_ties;

use std::collections::{HashMap, HashSet};

pub use by_path::cohorts_by_path;

use self::member::Member;
use self::purpose::Purpose;
use self::ranking::SCATTERED;
use self::strays::MAX_LONE_FILES;
use super::{Edit, FileImpact, Impact, Pattern};
use crate::review::{ChangedFile, Cohort};

/// Cohorts from the graph, from mechanical edits, and by path for the files that are left.
///
/// `edits` has one for each of `files`. `message` is what the author calls the change. `examine` gives the pattern of
/// the file at a path.
pub fn cohorts(
    impact: &Impact,
    files: &[ChangedFile],
    edits: &[Edit],
    message: &str,
    examine: impl Fn(&str) -> Option<Pattern> + Sync,
) -> Vec<Cohort> {
    let changed = impact.files.iter().flat_map(|file| file.changed.keys().copied());
    impact.graph.search_ahead(changed.collect(), describe::BLAST_STEPS);
    let in_graph: HashMap<&str, &FileImpact> = impact.files.iter().map(|file| (&*file.source.path, file)).collect();
    let mut members: Vec<Member> = files
        .iter()
        .zip(edits)
        .map(|(file, edit)| Member::new(file, edit, in_graph.get(&*file.path).copied()))
        .collect();
    member::weigh_by_message(impact, &mut members, message);

    let mechanical = mechanical::find(impact, &members, &examine);
    let mut cohorts: Vec<Cohort> =
        mechanical.into_iter().map(|found| describe::mechanical(impact, &members, found)).collect();
    let placed = paths_in(&cohorts);
    let may_join_a_topic = |member: &Member| {
        !placed.contains(member.path())
            && !matches!(member.purpose, Purpose::Documentation | Purpose::Translation | Purpose::Folded)
    };
    let (mut members, apart): (Vec<_>, Vec<_>) = members.into_iter().partition(may_join_a_topic);

    let mut ties = ties::between(impact, &members);
    word_ties::add(impact, &members, &mut ties);
    ties::weigh_by_users(&mut members, &ties);
    let largest = cluster::max_group_files(members.len());
    let mut groups = cluster::groups(members.len(), largest, &ties);
    strays::adopt(&members, &ties, largest, &mut groups);
    let scattered = strays::gather(&members, &ties, files.len(), &mut groups);
    keep_topics(&members, &mut groups);
    member::weigh_by_dependencies(&mut members, message);
    for group in &groups {
        let mut cohort = describe::cohort(impact, &members, group, &ties);
        if scattered.is_some_and(|member| group.contains(&member)) {
            cohort.title = SCATTERED.to_owned();
        }
        cohorts.push(cohort);
    }

    let placed = paths_in(&cohorts);
    let others: Vec<&Member> = members.iter().chain(&apart).filter(|member| !placed.contains(member.path())).collect();
    cohorts.extend(describe::by_path(impact, &others));
    ranking::rank(cohorts, members.iter().chain(&apart))
}

fn paths_in(cohorts: &[Cohort]) -> HashSet<String> {
    cohorts.iter().flat_map(|cohort| &cohort.steps).map(|step| step.path.clone()).collect()
}

/// Drops the groups that are better listed by path, and puts the others in the order of their paths.
fn keep_topics(members: &[Member], groups: &mut Vec<Vec<usize>>) {
    let is_known = |member: &usize| members[*member].impact.is_some() || members[*member].purpose == Purpose::Schema;
    let stands_alone =
        |member: &Member| member.purpose == Purpose::Code && member.impact.is_some_and(|file| !file.changed.is_empty());
    groups.retain(|group| match group[..] {
        [only] => stands_alone(&members[only]),
        _ => group.iter().any(is_known),
    });
    if groups.iter().filter(|group| group.len() == 1).count() > MAX_LONE_FILES {
        groups.retain(|group| group.len() > 1);
    }
    for group in groups.iter_mut() {
        group.sort_unstable();
    }
    groups.sort_unstable();
}
