//! How strongly each pair of changed files belongs together.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::member::Member;
use super::purpose::Purpose;
use crate::graph::{DefinitionId, Impact, Link};
use crate::paths;

/// A file and its test, or a header and its body.
const NAMESAKES: f64 = 2.0;
/// A definition that moved from one file to the other.
const MOVED: f64 = 1.0;
/// Used by this many files, a definition is the repository's furniture, and using it says little.
const WIDELY_USED: f64 = 6.0;

#[derive(Debug, Default)]
pub struct Tie {
    /// How much the one file needs the other.
    pub reliance: f64,
    /// Its most telling use, however many other files use that too. It decides which is read first.
    pub need: f64,
    /// A definition has moved from the one file to the other.
    pub has_move: bool,
    /// A new line uses a definition that is new, or has a new signature.
    pub is_built_on: bool,
    /// How much their edits have in common. It has no direction.
    pub likeness: f64,
    /// What the one file uses from the other, the most telling first.
    pub names: Vec<String>,
}

/// By (user, definer), as positions in the list of members.
pub type Ties = BTreeMap<(usize, usize), Tie>;

impl Tie {
    pub fn strength(&self) -> f64 {
        self.reliance + self.likeness
    }
}

/// In both directions together.
pub fn strength_between(ties: &Ties, one: usize, other: usize) -> f64 {
    [(one, other), (other, one)].iter().filter_map(|pair| ties.get(pair)).map(Tie::strength).sum()
}

/// Each further one counts for less, so that many weak signs do not outweigh a strong one. The strongest come first.
pub fn diminishing_sum(strengths: impl IntoIterator<Item = f64>) -> f64 {
    strengths.into_iter().zip(1..).map(|(strength, rank)| strength / f64::from(rank)).sum()
}

pub fn between(impact: &Impact, members: &[Member]) -> Ties {
    let mut ties = Ties::new();
    by_use(impact, members, &mut ties);
    by_name(members, &mut ties);
    by_move(impact, members, &mut ties);
    ties
}

/// A new line that uses changed code is the change itself; old code that uses old code is only background.
fn strength(impact: &Impact, link: &Link) -> f64 {
    let is_in_changed_code = link.from().is_some_and(|id| impact.is_changed(id));
    let strength = match (impact.is_changed(link.to), impact.is_on_added_line(link), is_in_changed_code) {
        (true, true, _) => 3.0,
        (true, false, true) => 1.5,
        (true, false, false) | (false, true, _) => 0.6,
        (false, false, true) => 0.3,
        (false, false, false) => 0.1,
    };
    if link.is_exact { strength } else { strength * 0.6 }
}

fn by_use(impact: &Impact, members: &[Member], ties: &mut Ties) {
    let graph = impact.graph;
    let position: HashMap<u32, usize> =
        members.iter().enumerate().filter_map(|(index, member)| Some((member.impact?.file?, index))).collect();
    let mut uses: BTreeMap<(usize, usize), Vec<(f64, DefinitionId)>> = BTreeMap::new();
    let mut needs: BTreeMap<(usize, usize), f64> = BTreeMap::new();
    let mut built_on: BTreeSet<(usize, usize)> = BTreeSet::new();
    // Finding every use of a definition takes parsing, so it is done only for those that tie files.
    let tying = impact.used_across_files();
    for (definer, member) in members.iter().enumerate() {
        let Some(changed) = member.impact else { continue };
        let Some(file) = changed.file else { continue };
        let new: BTreeSet<&DefinitionId> =
            changed.added.iter().chain(changed.resigned.iter().map(|(id, _)| id)).collect();
        for (id, _) in graph.definitions_in(file).filter(|(id, _)| tying.contains(id)) {
            let by_file: Vec<&[Link]> = graph
                .uses_of(id)
                .chunk_by(|one, next| one.file == next.file)
                .filter(|links| links[0].file != file)
                .collect();
            let discount = (WIDELY_USED / by_file.len() as f64).min(1.0);
            for (user, links) in by_file.into_iter().filter_map(|links| Some((*position.get(&links[0].file)?, links))) {
                let strongest = links.iter().map(|link| strength(impact, link)).fold(0.0, f64::max);
                if new.contains(&id) && links.iter().any(|link| impact.is_on_added_line(link)) {
                    built_on.insert((user, definer));
                }
                let need = needs.entry((user, definer)).or_default();
                *need = need.max(strongest);
                uses.entry((user, definer)).or_default().push((strongest * discount, id));
            }
        }
    }
    for (pair, mut used) in uses {
        used.sort_by(|one, other| other.0.total_cmp(&one.0));
        let reliance = diminishing_sum(used.iter().map(|(strength, _)| *strength));
        let mut names: Vec<String> = used.iter().take(4).map(|(_, id)| graph.definition(*id).full_name()).collect();
        names.dedup();
        let is_built_on = built_on.contains(&pair);
        ties.insert(pair, Tie { reliance, need: needs[&pair], is_built_on, names, ..Tie::default() });
    }
}

fn by_name(members: &[Member], ties: &mut Ties) {
    let mut by_subject: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (index, member) in members.iter().enumerate().filter(|(_, member)| member.impact.is_some()) {
        by_subject.entry(paths::subject(member.path())).or_default().push(index);
    }
    let path = |index: usize| members[index].path();
    let is_header = |index| paths::is_header(path(index));
    for namesakes in by_subject.values() {
        for user in namesakes.iter().copied().filter(|user| !is_header(*user)) {
            let is_its_subject = |other: &usize| {
                if paths::is_test(path(user)) { !paths::is_test(path(*other)) } else { is_header(*other) }
            };
            let shared_folders = |other: &usize| {
                path(*other).split('/').filter(|part| path(user).split('/').any(|own| own == *part)).count()
            };
            let nearest = namesakes.iter().copied().filter(is_its_subject).max_by_key(shared_folders);
            // Among several of one name, only a neighbour is sure to be the one meant.
            let is_sure =
                |other: &usize| namesakes.len() <= 3 || paths::split(path(*other)).0 == paths::split(path(user)).0;
            if let Some(definer) = nearest.filter(is_sure) {
                ties.entry((user, definer)).or_default().reliance += NAMESAKES;
            }
        }
    }
}

fn by_move(impact: &Impact, members: &[Member], ties: &mut Ties) {
    let mut arrivals: HashMap<_, Vec<usize>> = HashMap::new();
    let in_graph = || members.iter().enumerate().filter_map(|(index, member)| Some((index, member.impact?)));
    for (index, member) in in_graph() {
        let added = member.added.iter().map(|id| impact.graph.definition(*id));
        for definition in added {
            arrivals.entry((definition.identity(), definition.signature)).or_default().push(index)
        }
    }
    for (index, member) in in_graph() {
        let moved =
            member.removed.iter().filter_map(|definition| arrivals.get(&(definition.identity(), definition.signature)));
        for arrival in moved.filter(|arrivals| arrivals.len() == 1).map(|arrivals| arrivals[0]) {
            let tie = ties.entry((index, arrival)).or_default();
            tie.reliance = tie.reliance.max(MOVED);
            tie.has_move = true;
        }
    }
}

/// Favours the files whose changed code the other files use.
pub fn weigh_by_users(members: &mut [Member], ties: &Ties) {
    let mut used = vec![0.0; members.len()];
    for ((user, definer), tie) in ties {
        let share = if members[*user].purpose == Purpose::Test { 0.5 } else { 1.0 };
        used[*definer] += (tie.reliance / 3.0).min(1.0) * share;
    }
    for (member, used) in members.iter_mut().zip(used) {
        member.weight *= 1.0 + 0.6 * f64::ln_1p(used);
    }
}
