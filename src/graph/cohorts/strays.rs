//! Small edits that belong to a larger topic, although no strong tie says so.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::cluster::{MAX_GROUP_FILES, SMALL};
use super::member::{Member, joint_weight};
use super::order::FIRM;
use super::purpose::Purpose;
use super::ties::Ties;
use crate::paths;

/// A group with more files of code is a topic of its own.
const MAX_STRAY_CODE_FILES: usize = 3;
const WEAKEST_TIE: f64 = 0.1;
/// What a shared folder is worth, beside the ties.
const SAME_FOLDER: f64 = 0.5;
const FOLDER_ABOVE: f64 = 0.15;
/// Two edits with this share of their words in common do the same thing.
const ALIKE: f64 = 0.4;
/// With fewer, they can be alike by chance.
const MIN_STEMS: usize = 5;
/// A topic that weighs this many times as much as any other is what the change is about.
const MAIN_TOPIC_LEAD: f64 = 2.0;
/// A slight edit has at most this many lines of code.
const MAX_SLIGHT_LINES: u32 = 6;
/// Test inputs beyond this many would bury the tests of a topic.
const MAX_TEST_INPUTS: usize = 6;
/// In a change of fewer files, a cohort for each edit is easily surveyed.
const MIN_SCATTERED_CHANGE: usize = 5;
/// With more files that stand alone than this, a cohort for each would be no guide at all.
pub const MAX_LONE_FILES: usize = 4;
const VIEWS: [&str; 13] =
    ["html", "phtml", "erb", "haml", "jinja", "j2", "twig", "hbs", "tmpl", "cshtml", "css", "scss", "less"];

/// Moves each small group into the weightier one that it has most to do with.
pub fn adopt(members: &[Member], ties: &Ties, largest: usize, groups: &mut [Vec<usize>]) {
    let weight_of = |group: &[usize]| joint_weight(group.iter().map(|member| &members[*member]));
    groups.sort_by(|one, other| weight_of(other).total_cmp(&weight_of(one)));
    let weights: Vec<f64> = groups.iter().map(|group| weight_of(group)).collect();
    let count_code = |group: &[usize]| group.iter().filter(|member| members[**member].purpose == Purpose::Code).count();
    let mut home = vec![0; members.len()];
    // For each folder, a file of its weightiest group.
    let mut by_folder: BTreeMap<&str, usize> = BTreeMap::new();
    for (index, group) in groups.iter().enumerate() {
        for member in group {
            home[*member] = index;
            if members[*member].purpose == Purpose::Code && members[*member].impact.is_some() {
                by_folder.entry(paths::split(members[*member].path()).0).or_insert(*member);
            }
        }
    }
    let mut neighbours: Vec<Vec<(usize, f64)>> = vec![Vec::new(); members.len()];
    for (&(one, other), tie) in ties {
        neighbours[one].push((other, tie.strength()));
        neighbours[other].push((one, tie.strength()));
    }

    for stray in 0..groups.len() {
        let code_files = count_code(&groups[stray]);
        if code_files > MAX_STRAY_CODE_FILES {
            continue;
        }
        let mut pulls: BTreeMap<usize, f64> = BTreeMap::new();
        for index in &groups[stray] {
            for (neighbour, strength) in &neighbours[*index] {
                *pulls.entry(home[*neighbour]).or_default() += strength;
            }
            // In a small change, two edits in one folder are often two topics. In Go a folder is one package.
            let member = &members[*index];
            let follows_folder = members.len() > SMALL || !member.edit.has_code || member.path().ends_with(".go");
            let folder = member.folder();
            let is_asset = member.is_asset() && !folder.is_empty();
            if (is_asset || (follows_folder && member.impact.is_some()))
                && let Some(neighbour) = by_folder.get(folder)
            {
                *pulls.entry(home[*neighbour]).or_default() += SAME_FOLDER;
            }
            if members.len() > SMALL
                && member.purpose == Purpose::Code
                && !paths::split(folder).0.is_empty()
                && let Some(neighbour) = by_folder.get(paths::split(folder).0)
            {
                *pulls.entry(home[*neighbour]).or_default() += FOLDER_ABOVE;
            }
        }
        let twin = if code_files == 1 && members.len() <= SMALL { twin_of(members, &groups[stray]) } else { None };
        let twin = twin.map(|member| home[member]);
        pulls.extend(twin.map(|group| (group, 1.0)));
        // A schema follows its code into any group, however full.
        let is_schema =
            code_files == 0 && groups[stray].iter().any(|member| members[*member].purpose == Purpose::Schema);
        let can_take = |group: usize| {
            let has_room = groups[group].len() + groups[stray].len() <= largest;
            let is_larger = code_files == 0 || twin == Some(group) || weights[group] > 1.5 * weights[stray];
            group != stray && count_code(&groups[group]) > 0 && (is_schema || (has_room && is_larger))
        };
        let candidates = pulls.into_iter().filter(|(group, pull)| *pull >= WEAKEST_TIE && can_take(*group));
        if let Some((group, _)) = candidates.max_by(|one, other| one.1.total_cmp(&other.1)) {
            for member in std::mem::take(&mut groups[stray]) {
                home[member] = group;
                groups[group].push(member);
            }
        }
    }
    join_the_main_topic(members, largest, groups);
}

/// Makes one group of the edits that are no topics of their own, as when one idiom is replaced all over. Returns one of
/// its files. `files` is the size of the whole change.
pub fn gather(members: &[Member], ties: &Ties, files: usize, groups: &mut Vec<Vec<usize>>) -> Option<usize> {
    let is_code = |member: &usize| members[*member].purpose == Purpose::Code && members[*member].impact.is_some();
    let has_code = |group: &[usize]| group.iter().any(is_code);
    let is_crowded = groups.iter().filter(|group| group.len() == 1 && has_code(group)).count() > MAX_LONE_FILES;
    let is_topic = |group: &[usize]| {
        let code = || group.iter().copied().filter(is_code);
        let needs_another =
            |user: usize| code().any(|definer| ties.get(&(user, definer)).is_some_and(|tie| tie.need > FIRM));
        let has_substance =
            |member: &usize| members[*member].is_substantial() || members[*member].purpose == Purpose::Schema;
        !(is_crowded && group.len() == 1) && (group.iter().any(has_substance) || code().any(needs_another))
    };
    let is_scattered = |group: &[usize]| has_code(group) && !is_topic(group);
    let sizes: Vec<usize> = groups.iter().filter(|group| is_scattered(group)).map(Vec::len).collect();
    if files < MIN_SCATTERED_CHANGE || sizes.len() < 2 || sizes.iter().sum::<usize>() > MAX_GROUP_FILES {
        return None;
    }
    let gathered: Vec<usize> = groups.extract_if(.., |group| is_scattered(group)).flatten().collect();
    let first = gathered[0];
    groups.push(gathered);
    join_the_main_topic(members, MAX_GROUP_FILES, groups);
    Some(first)
}

/// Tests, templates, styles and a line of wiring reach code in ways that the graph cannot see. If the change has a main
/// topic, they must be about that.
fn join_the_main_topic(members: &[Member], largest: usize, groups: &mut [Vec<usize>]) {
    let is_code = |member: &usize| members[*member].purpose == Purpose::Code && members[*member].impact.is_some();
    let weight_of = |group: usize| joint_weight(groups[group].iter().map(|member| &members[*member]));
    let mut topics: Vec<usize> = (0..groups.len()).filter(|group| groups[*group].iter().any(is_code)).collect();
    topics.sort_by(|one, other| weight_of(*other).total_cmp(&weight_of(*one)));
    let Some(&topic) = topics.first() else { return };
    if topics.get(1).is_some_and(|second| weight_of(topic) < MAIN_TOPIC_LEAD * weight_of(*second)) {
        return;
    }
    let stems: FxHashSet<u32> =
        groups[topic].iter().flat_map(|member| &members[*member].message_stems).copied().collect();
    let is_input = |member: &Member| member.purpose == Purpose::Test && member.impact.is_none();
    let has_many_inputs = members.iter().filter(|member| is_input(member)).count() > MAX_TEST_INPUTS;
    let is_companion = |member: &usize| {
        let member = &members[*member];
        if has_many_inputs && is_input(member) {
            return false;
        }
        let is_wiring = member.edit.code_lines() <= MAX_SLIGHT_LINES && !member.message_stems.is_disjoint(&stems);
        let is_view = paths::has_extension(member.path(), &VIEWS);
        member.purpose == Purpose::Test || (member.purpose == Purpose::Code && (is_view || is_wiring))
    };
    for stray in (0..groups.len()).filter(|stray| *stray != topic) {
        let has_room = groups[topic].len() + groups[stray].len() <= largest;
        if has_room && groups[stray].iter().all(is_companion) {
            let companions = std::mem::take(&mut groups[stray]);
            groups[topic].extend(companions);
        }
    }
}

/// A file outside `group` that gets much the same edit as the code in it.
fn twin_of(members: &[Member], group: &[usize]) -> Option<usize> {
    let is_code = |member: &usize| members[*member].purpose == Purpose::Code && members[*member].impact.is_some();
    let edit = members[group.iter().copied().find(is_code)?].edit;
    let mut others = (0..members.len()).filter(|other| !group.contains(other)).filter(is_code);
    others.find(|other| edit.stems.len() >= MIN_STEMS && edit.similarity(members[*other].edit) >= ALIKE)
}
