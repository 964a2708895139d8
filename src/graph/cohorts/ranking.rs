//! The order of the cohorts.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::member::{Member, joint_weight};
use super::purpose::Purpose;
use crate::review::Cohort;

/// The title of the edits that are no topics of their own.
pub const SCATTERED: &str = "Scattered edits";
/// A file or a cohort goes ahead of its place only if it weighs this many times as much as the first.
const CLEAR_LEAD: f64 = 1.3;
/// And this much more, so that a line or two decide nothing.
const LEAST_LEAD: f64 = 1.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Code,
    Tests,
    Settings,
    TestsOfSettings,
    Translations,
    /// Documents, and edits of comments and imports.
    Support,
    Mechanical,
    Folded,
}

/// Moves the weightiest item to the front, if it clearly outweighs the one that is there.
pub fn lead_with_weightiest<T>(items: &mut [T], weight: impl Fn(&T) -> f64) {
    let weights: Vec<f64> = items.iter().map(weight).collect();
    let weightiest = (0..items.len()).rev().max_by(|one, other| weights[*one].total_cmp(&weights[*other]));
    if let Some(index) = weightiest
        && weights[index] > CLEAR_LEAD * weights[0] + LEAST_LEAD
    {
        items[..=index].rotate_right(1);
    }
}

/// Code first, by blast radius. Ahead of that goes the cohort that is clearly the point of the change, if one is.
pub fn rank<'a>(cohorts: Vec<Cohort>, members: impl Iterator<Item = &'a Member<'a>>) -> Vec<Cohort> {
    let members: HashMap<&str, &Member> = members.map(|member| (member.path(), member)).collect();
    let rank_of = |member: &Member| match member.purpose {
        Purpose::Folded => Rank::Folded,
        Purpose::Test => Rank::Tests,
        Purpose::Translation => Rank::Translations,
        Purpose::Documentation => Rank::Support,
        Purpose::Settings => Rank::Settings,
        _ if member.impact.is_some() && !member.edit.has_code => Rank::Support,
        Purpose::Code | Purpose::Schema => Rank::Code,
    };
    let measure = |cohort: Cohort| {
        let steps = || cohort.steps.iter().map(|step| (step, members[step.path.as_str()]));
        let rank =
            steps().map(|(step, member)| if step.is_mechanical { Rank::Mechanical } else { rank_of(member) }).min();
        let shown = steps().enumerate().filter(|(index, _)| !cohort.is_repeat(*index));
        (rank, joint_weight(shown.map(|(_, (_, member))| member)), cohort)
    };
    let mut measured: Vec<_> = cohorts.into_iter().map(measure).collect();
    // Cohorts of much the same weight stay in the order of their paths.
    let magnitude = |weight: f64| weight.max(2.0).log2() as u32;
    // With no code for them to test, tests have changed because the settings have.
    if measured.iter().all(|(rank, ..)| *rank != Some(Rank::Code)) {
        for (rank, weight, _) in measured.iter_mut().filter(|(rank, ..)| *rank == Some(Rank::Tests)) {
            *rank = Some(Rank::TestsOfSettings);
            *weight /= 2.0;
        }
    }
    // The reach of unrelated edits adds up to nothing.
    let reach = |cohort: &Cohort| if cohort.title == SCATTERED { 0 } else { cohort.blast_radius };
    measured.sort_by_key(|(rank, weight, cohort)| (*rank, Reverse(reach(cohort)), Reverse(magnitude(*weight))));
    lead_with_weightiest(&mut measured, |(_, weight, _)| *weight);
    measured.into_iter().map(|(.., cohort)| cohort).collect()
}
