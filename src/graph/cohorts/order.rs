//! The order in which to read a group of files.

use super::member::Member;
use super::purpose::Purpose;
use super::ties::{Ties, strength_between};
use crate::paths;

/// A schema with more changed lines is a dump, and is read after the code.
const MAX_LEADING_SCHEMA_LINES: u32 = 80;
/// A new line that uses changed code relies on it this much, even if the link is a guess.
const FIRM_RELIANCE: f64 = 1.5;
const MAX_FOUNDATIONS: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Code,
    /// Settings, and schemas that no code has brought forward.
    Data,
    /// Only comments or imports have changed, or the file is gone.
    Aftermath,
    Tests,
}

fn stage(member: &Member) -> Stage {
    match member.purpose {
        Purpose::Test => Stage::Tests,
        _ if !member.edit.has_code || member.is_deleted() => Stage::Aftermath,
        Purpose::Code => Stage::Code,
        _ => Stage::Data,
    }
}

fn needs(ties: &Ties, user: usize, definer: usize) -> bool {
    let reliance = |pair| ties.get(&pair).map_or(0.0, |tie| tie.reliance);
    reliance((user, definer)) >= FIRM_RELIANCE.max(2.0 * reliance((definer, user)))
}

fn best(candidates: impl DoubleEndedIterator<Item = usize>, score: impl Fn(usize) -> f64) -> Option<usize> {
    // Of equals, `max_by` gives the last.
    candidates.rev().max_by(|one, other| score(*one).total_cmp(&score(*other)))
}

/// First the file that explains most. Then the rest of the code, each file near what it belongs with and after what it
/// uses. Tests are last.
pub fn reading_order(members: &[Member], group: &[usize], ties: &Ties) -> Vec<usize> {
    let mut left = group.to_vec();
    let mut order = Vec::new();
    let may_open = |member: &usize| matches!(members[*member].purpose, Purpose::Code | Purpose::Settings);
    let weight = |member: usize| members[member].weight;
    let lead = best(left.iter().copied().filter(may_open), weight).map(|weightiest| {
        // What it is built on explains more, unless that is much the smaller edit.
        let is_its_base = |other: &usize| needs(ties, weightiest, *other) && weight(*other) >= 0.7 * weight(weightiest);
        best(left.iter().copied().filter(may_open).filter(is_its_base), weight).unwrap_or(weightiest)
    });
    let mut opening = lead.map_or_else(Vec::new, |lead| with_foundations(members, lead, group, ties)).into_iter();
    while let Some(member) = opening.next().or_else(|| next_file(members, &left, &order, ties)) {
        left.retain(|other| *other != member);
        let is_its_schema = |other: &mut usize| {
            let schema = &members[*other];
            schema.purpose == Purpose::Schema
                && schema.file.added + schema.file.removed <= MAX_LEADING_SCHEMA_LINES
                && strength_between(ties, *other, member) > 0.0
        };
        order.extend(left.extract_if(.., is_its_schema));
        order.push(member);
    }
    order
}

fn are_neighbours(one: &Member, other: &Member) -> bool {
    paths::split(one.path()).0 == paths::split(other.path()).0
}

/// `lead`, after the few files beside it that define the new names which it is written in.
fn with_foundations(members: &[Member], lead: usize, group: &[usize], ties: &Ties) -> Vec<usize> {
    let is_built_on = |user: usize, definer: usize| ties.get(&(user, definer)).is_some_and(|tie| tie.is_built_on);
    let is_foundation = |other: &usize| {
        is_built_on(lead, *other)
            && !is_built_on(*other, lead)
            && members[*other].purpose == Purpose::Code
            && are_neighbours(&members[lead], &members[*other])
    };
    let mut files: Vec<usize> = group.iter().copied().filter(is_foundation).collect();
    // So many would bury it.
    if files.len() > MAX_FOUNDATIONS {
        files.clear();
    }
    if let [one, other] = files[..]
        && is_built_on(one, other)
    {
        files.reverse();
    }
    files.push(lead);
    files
}

fn next_file(members: &[Member], left: &[usize], read: &[usize], ties: &Ties) -> Option<usize> {
    let earliest = left.iter().map(|member| stage(&members[*member])).min()?;
    let candidates: Vec<usize> = left.iter().copied().filter(|member| stage(&members[*member]) == earliest).collect();
    let closeness = |member: usize, other: usize| (strength_between(ties, member, other) / 3.0).min(1.0);
    let score = |member: usize| {
        let to_last = read.last().map_or(0.0, |last| closeness(member, *last));
        let to_first = read.first().map_or(0.0, |first| closeness(member, *first));
        let to_any = read.iter().map(|other| closeness(member, *other)).fold(0.0, f64::max);
        // A slight edit is not worth reading ahead of a large one, even if that one uses it.
        let is_needed_first =
            |other: &&usize| needs(ties, member, **other) && members[**other].weight * 4.0 >= members[member].weight;
        let waits = candidates.iter().filter(is_needed_first).count() as f64;
        let stays_in_folder = read.last().is_some_and(|last| are_neighbours(&members[member], &members[*last]));
        let nearness = (1.0 + to_last + to_first + to_any) * if stays_in_folder { 2.0 } else { 1.0 };
        members[member].weight * nearness / (1.0 + 4.0 * waits)
    };
    best(candidates.iter().copied(), score)
}
