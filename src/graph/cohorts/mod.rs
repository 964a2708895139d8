//! Splits a change into cohorts: files on one topic, in the order in which to read them.

mod by_path;
mod cluster;
mod describe;
mod ties;

use std::cmp::Reverse;
use std::collections::HashSet;

pub use by_path::cohorts_by_path;

use super::{FileImpact, Impact};
use crate::paths;
use crate::review::{ChangedFile, Cohort};

/// With more files that stand alone than this, a cohort for each would be no guide at all.
const MAX_LONE_FILES: usize = 6;

/// Cohorts from the graph by blast radius, then by path for the files that the graph says nothing about.
pub fn cohorts(impact: &Impact, files: &[ChangedFile]) -> Vec<Cohort> {
    let folded: HashSet<&str> =
        files.iter().filter(|file| file.role.is_folded()).map(|file| file.path.as_str()).collect();
    let members: Vec<&FileImpact> =
        impact.files.iter().filter(|file| !folded.contains(file.source.path.as_str())).collect();
    let ties = ties::between(impact, &members);
    let mut groups = cluster::groups(members.len(), &ties);
    let is_crowded = groups.iter().filter(|group| group.len() == 1).count() > MAX_LONE_FILES;
    let is_a_topic = |file: &FileImpact| !is_crowded && !file.changed.is_empty() && !paths::is_test(&file.source.path);
    groups.retain(|group| group.len() > 1 || is_a_topic(members[group[0]]));

    let mut cohorts: Vec<Cohort> =
        groups.iter().map(|group| describe::cohort(impact, &members, group, &ties)).collect();
    let placed: HashSet<&str> = groups.iter().flatten().map(|member| members[*member].source.path.as_str()).collect();
    let others = files.iter().filter(|file| !placed.contains(file.path.as_str()));
    for mut cohort in cohorts_by_path(others.map(|file| (file.path.as_str(), file.role.is_folded()))) {
        let sources: Vec<&FileImpact> = members
            .iter()
            .copied()
            .filter(|member| cohort.steps.iter().any(|step| step.path == member.source.path))
            .collect();
        cohort.blast_radius = describe::blast_radius(impact, &sources);
        cohort.insights = describe::insights(impact, &sources);
        cohorts.push(cohort);
    }
    let is_support = |cohort: &Cohort| {
        cohort.steps.iter().all(|step| paths::is_test(&step.path) || paths::is_documentation(&step.path))
    };
    cohorts.sort_by_cached_key(|cohort| (cohort.folded, is_support(cohort), Reverse(cohort.blast_radius)));
    cohorts
}
