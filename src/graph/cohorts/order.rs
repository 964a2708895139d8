//! The order in which to read a group of files.

use std::cmp::Reverse;

use super::member::Member;
use super::purpose::Purpose;
use super::ties::{Tie, Ties, strength_between};
use crate::paths;

/// A schema with more changed lines is a dump, and is read after the code.
const MAX_LEADING_SCHEMA_LINES: u32 = 80;
/// More files than this before the one that a cohort is about would bury it.
const MAX_OPENING_BASES: usize = 3;
/// A new line that uses changed code needs it this much, even if the link is a guess.
pub const FIRM: f64 = 1.5;
/// The need of a new line for old code, or of old code for changed code.
const LOOSE: f64 = 0.6;
/// With less than this share of the weightiest file that is left, a file is only being kept up to date.
const SLIGHT_SHARE: f64 = 0.25;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Code,
    /// Templates, styles and whatever else is in no programming language.
    Assets,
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
        Purpose::Code if member.is_asset() => Stage::Assets,
        Purpose::Code => Stage::Code,
        _ => Stage::Data,
    }
}

/// First the file that explains most, then the rest of the code folder by folder, and last the tests. Each file comes
/// after what it is built on.
pub fn reading_order(members: &[Member], group: &[usize], ties: &Ties) -> Vec<usize> {
    let mut reading = Reading { members, ties, read: Vec::new(), left: group.to_vec() };
    let mut run = reading.opening();
    loop {
        for member in &run {
            reading.take(*member, &run);
        }
        let Some(next) = reading.next_file(run.last().copied()) else { return reading.read };
        run = reading.with_bases(next);
    }
}

/// Files are positions in the list of members, which is in the order of their paths.
struct Reading<'a> {
    members: &'a [Member<'a>],
    ties: &'a Ties,
    read: Vec<usize>,
    left: Vec<usize>,
}

impl Reading<'_> {
    fn weight(&self, member: usize) -> f64 {
        self.members[member].weight
    }

    fn weightiest_first(&self, files: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut files: Vec<usize> = files.collect();
        files.sort_by(|one, other| self.weight(*other).total_cmp(&self.weight(*one)));
        files
    }

    /// Reads `member`, after its schemas and before any file that code has moved to it from.
    fn take(&mut self, member: usize, run: &[usize]) {
        let Self { members, ties, read, left } = self;
        left.retain(|other| *other != member);
        let is_its_schema = |other: &mut usize| {
            let schema = &members[*other];
            schema.purpose == Purpose::Schema
                && schema.file.added + schema.file.removed <= MAX_LEADING_SCHEMA_LINES
                && strength_between(ties, *other, member) > 0.0
                && !run.contains(other)
        };
        read.extend(left.extract_if(.., is_its_schema));
        read.push(member);
        let is_its_origin = |other: &mut usize| {
            ties.get(&(*other, member)).is_some_and(|tie| tie.has_move)
                && members[*other].purpose == members[member].purpose
                && members[*other].file.removed > members[*other].file.added
                && !run.contains(other)
        };
        read.extend(left.extract_if(.., is_its_origin));
    }

    /// The weightiest file, after the few that it is built on.
    fn opening(&self) -> Vec<usize> {
        let may_open = |member: &usize| matches!(self.members[*member].purpose, Purpose::Code | Purpose::Settings);
        let Some(&lead) = self.weightiest_first(self.left.iter().copied().filter(may_open)).first() else {
            return Vec::new();
        };
        let mut run = self.with_bases(lead);
        if run.len() > MAX_OPENING_BASES + 1 {
            let mut nearest = self.bases(lead);
            nearest.truncate(MAX_OPENING_BASES - 1);
            run.retain(|member| *member == lead || nearest.contains(member));
        }
        run
    }

    /// Whether to read `definer` before `user`. The firmer the use, the slighter an edit may be and still go first.
    fn is_base(&self, user: usize, definer: usize) -> bool {
        let use_of = |pair: (usize, usize)| {
            self.ties.get(&pair).filter(|tie| tie.need > 0.0 || (tie.reliance > 0.0 && !tie.has_move))
        };
        let Some(tie) = use_of((user, definer)) else { return false };
        let back = use_of((definer, user));
        let outweighs_it =
            |back: &Tie| (back.is_built_on, back.need, back.reliance) >= (tie.is_built_on, tie.need, tie.reliance);
        let own_stage = stage(&self.members[user]);
        if back.is_some_and(outweighs_it) || stage(&self.members[definer]) != own_stage {
            return false;
        }
        let is_opening = self.read.is_empty();
        let is_near = self.members[user].folder() == self.members[definer].folder();
        let share = if tie.is_built_on && back.is_none_or(|back| !back.is_built_on) {
            0.0
        } else if tie.need.max(tie.reliance) >= FIRM && back.is_none_or(|back| back.need < tie.need) {
            0.25
        } else if own_stage != Stage::Code || !(is_opening || is_near) {
            return false;
        } else if tie.need >= LOOSE && back.is_none() {
            0.4
        } else {
            0.7
        };
        // Once the point of the change has been read, a detour costs less.
        let share = if is_opening { share } else { share / 2.0 };
        self.weight(definer) >= share * self.weight(user)
    }

    fn bases(&self, user: usize) -> Vec<usize> {
        self.weightiest_first(self.left.iter().copied().filter(|other| *other != user && self.is_base(user, *other)))
    }

    /// `member`, after its unread bases and theirs.
    fn with_bases(&self, member: usize) -> Vec<usize> {
        let mut run = Vec::new();
        self.visit(member, &mut Vec::new(), &mut run);
        run
    }

    fn visit(&self, member: usize, seen: &mut Vec<usize>, run: &mut Vec<usize>) {
        seen.push(member);
        for base in self.bases(member) {
            if !seen.contains(&base) {
                self.visit(base, seen, run);
            }
        }
        run.push(member);
    }

    /// Of the substantial edits, the one nearest to `last`. Those of much the same weight stay in the order of their paths.
    fn next_file(&self, last: Option<usize>) -> Option<usize> {
        let earliest = self.left.iter().map(|member| stage(&self.members[*member])).min()?;
        let candidates = || self.left.iter().copied().filter(|member| stage(&self.members[*member]) == earliest);
        let least = SLIGHT_SHARE * candidates().map(|member| self.weight(member)).fold(0.0, f64::max);
        if earliest == Stage::Tests {
            return candidates().min_by_key(|test| self.place_of_test(*test, least));
        }
        let place = |member: &usize| {
            let nearness = last.map_or(0, |last| shared_folders(&self.members[*member], &self.members[last]));
            let pairs = self.read.iter().flat_map(|other| [(*member, *other), (*other, *member)]);
            let reliance = pairs.filter_map(|pair| self.ties.get(&pair)).map(|tie| tie.reliance).fold(0.0, f64::max);
            let weight = self.weight(*member) * if reliance >= FIRM { 2.0 } else { 1.0 };
            (self.weight(*member) < least, Reverse(nearness), Reverse(magnitude(weight)))
        };
        candidates().min_by_key(place)
    }

    /// Tests follow the order of the code that they test, and those that weigh under `least` follow the others. Their
    /// inputs and expected outputs are last.
    fn place_of_test(&self, test: usize, least: f64) -> impl Ord + use<> {
        let member = &self.members[test];
        let subject = paths::subject(member.path());
        let code = self.read.iter().enumerate().filter(|(_, other)| self.members[**other].purpose != Purpose::Test);
        let closeness = |(position, other): (usize, &usize)| {
            let is_namesake = paths::subject(self.members[*other].path()) == subject;
            let is_beside_it = is_namesake && self.members[*other].folder() == member.folder();
            // The bits of a positive float sort as it does.
            let strength = strength_between(self.ties, test, *other);
            (is_namesake || strength > 0.0).then_some((
                is_namesake,
                is_beside_it,
                strength.to_bits(),
                Reverse(position),
            ))
        };
        let tested = code.filter_map(closeness).max();
        let position =
            tested.map_or((usize::MAX, true), |(is_namesake, _, _, Reverse(position))| (position, !is_namesake));
        let place = (member.weight < least, position, Reverse(magnitude(member.weight)));
        (member.impact.is_none(), member.impact.map(|_| place))
    }
}

/// Equal for weights that are much the same.
fn magnitude(weight: f64) -> u32 {
    (2.0 * weight.max(1.0).log2()) as u32
}

/// The most for two files in one folder.
fn shared_folders(one: &Member, other: &Member) -> usize {
    if one.folder() == other.folder() {
        return usize::MAX;
    }
    one.folder().split('/').zip(other.folder().split('/')).take_while(|(own, other)| own == other).count()
}
