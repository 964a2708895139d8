//! The order in which to read a group of files.

use std::cmp::Reverse;

use super::member::Member;
use super::purpose::Purpose;
use super::ties::{Ties, strength_between};
use crate::paths;

/// A schema with more changed lines is a dump, and is read after the code.
const MAX_LEADING_SCHEMA_LINES: u32 = 80;
/// A new line that uses changed code relies on it this much, even if the link is a guess.
const FIRM_RELIANCE: f64 = 1.5;
const MAX_FOUNDATIONS: usize = 2;
/// A file is read before the one that a cohort is about only if it weighs this share of that one.
const FOUNDATION_SHARE: f64 = 0.35;
/// And before any other user of it, at this share. A slight edit is not worth reading ahead of a large one.
const NEEDED_SHARE: f64 = 0.25;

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

/// Whether the one file's edit uses the other's, and clearly more so than the other way round.
fn needs(ties: &Ties, user: usize, definer: usize) -> bool {
    let Some(tie) = ties.get(&(user, definer)) else { return false };
    let is_firm = tie.need.max(tie.reliance) >= FIRM_RELIANCE;
    is_firm
        && ties.get(&(definer, user)).is_none_or(|back| {
            tie.need >= 2.0 * back.need || (tie.need >= back.need && tie.reliance >= 2.0 * back.reliance)
        })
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
        // Both ends of a move are read together.
        let is_its_origin = |other: &mut usize| {
            ties.get(&(*other, member)).is_some_and(|tie| tie.has_move)
                && members[*other].purpose == members[member].purpose
                && members[*other].file.removed > members[*other].file.added
                && !opening.as_slice().contains(other)
        };
        order.extend(left.extract_if(.., is_its_origin));
    }
    order
}

fn are_neighbours(one: &Member, other: &Member) -> bool {
    paths::split(one.path()).0 == paths::split(other.path()).0
}

/// `lead`, after the few files beside it that define the new names which it is written in, or that
/// substantially change what it uses.
fn with_foundations(members: &[Member], lead: usize, group: &[usize], ties: &Ties) -> Vec<usize> {
    let is_built_on = |user: usize, definer: usize| ties.get(&(user, definer)).is_some_and(|tie| tie.is_built_on);
    let names_it = |other: usize| {
        is_built_on(lead, other) && !is_built_on(other, lead) && are_neighbours(&members[lead], &members[other])
    };
    let is_foundation = |other: &usize| {
        let is_substantial = members[*other].weight >= FOUNDATION_SHARE * members[lead].weight;
        stage(&members[*other]) == Stage::Code && (names_it(*other) || (is_substantial && needs(ties, lead, *other)))
    };
    let mut files: Vec<usize> = group.iter().copied().filter(is_foundation).collect();
    if files.len() > MAX_FOUNDATIONS {
        files.retain(|other| names_it(*other));
    }
    // So many would bury it.
    if files.len() > MAX_FOUNDATIONS {
        files.clear();
    }
    if let [one, other] = files[..]
        && (is_built_on(one, other) || needs(ties, one, other))
    {
        files.reverse();
    }
    files.push(lead);
    files
}

fn next_file(members: &[Member], left: &[usize], read: &[usize], ties: &Ties) -> Option<usize> {
    let earliest = left.iter().map(|member| stage(&members[*member])).min()?;
    let candidates: Vec<usize> = left.iter().copied().filter(|member| stage(&members[*member]) == earliest).collect();
    if earliest == Stage::Tests {
        return next_test(members, &candidates, read, ties);
    }
    let closeness = |member: usize, other: usize| (strength_between(ties, member, other) / 3.0).min(1.0);
    let score = |member: usize| {
        let to_last = read.last().map_or(0.0, |last| closeness(member, *last));
        let to_first = read.first().map_or(0.0, |first| closeness(member, *first));
        let to_any = read.iter().map(|other| closeness(member, *other)).fold(0.0, f64::max);
        let stays_in_folder = read.last().is_some_and(|last| are_neighbours(&members[member], &members[*last]));
        let nearness = (1.0 + to_last + to_first + to_any) * if stays_in_folder { 2.0 } else { 1.0 };
        members[member].weight * nearness
    };
    let chosen = best(candidates.iter().copied(), score)?;
    Some(first_needed(members, chosen, candidates, ties))
}

/// `member`, or the unread file at the start of the chain of what it uses.
fn first_needed(members: &[Member], mut member: usize, mut unread: Vec<usize>, ties: &Ties) -> usize {
    loop {
        unread.retain(|other| *other != member);
        let least = NEEDED_SHARE * members[member].weight;
        let needed =
            unread.iter().copied().filter(|other| needs(ties, member, *other) && members[*other].weight >= least);
        match best(needed, |other| members[other].weight) {
            Some(other) => member = other,
            None => return member,
        }
    }
}

/// Tests follow the order of the code that they test, a substantial one before one that is only kept up to date. Their
/// inputs and expected outputs are last.
fn next_test(members: &[Member], tests: &[usize], read: &[usize], ties: &Ties) -> Option<usize> {
    let heaviest = tests.iter().map(|test| members[*test].weight).fold(0.0, f64::max);
    let code: Vec<usize> = read.iter().copied().filter(|other| members[*other].purpose != Purpose::Test).collect();
    let place = |test: &&usize| {
        let member = &members[**test];
        let subject = paths::subject(member.path());
        let closeness = |position: usize| {
            let other = &members[code[position]];
            let is_namesake = paths::subject(other.path()) == subject;
            (
                is_namesake,
                is_namesake && are_neighbours(member, other),
                strength_between(ties, **test, code[position]).to_bits(),
                Reverse(position),
            )
        };
        let tested =
            (0..code.len()).map(closeness).filter(|(is_namesake, _, strength, _)| *is_namesake || *strength > 0).max();
        let position = tested.map_or(code.len(), |(.., Reverse(position))| position);
        // The bits of a positive float sort as it does.
        let is_slight = member.impact.is_some() && member.weight < FOUNDATION_SHARE * heaviest;
        (member.impact.is_none(), is_slight, position, Reverse(member.weight.to_bits()))
    };
    let chosen = *tests.iter().min_by_key(place)?;
    Some(first_needed(members, chosen, tests.to_vec(), ties))
}
