//! A changed file, and how much of the change it explains.

use rustc_hash::{FxHashMap, FxHashSet};

use super::purpose::{Purpose, is_manifest};
use crate::graph::edit::{is_compound, loose_hash, stems};
use crate::graph::{Edit, FileImpact, Impact, Language};
use crate::paths;
use crate::review::{ChangedFile, FileStatus};
use crate::text::words;

/// Past this, a longer edit is bulk and explains no more.
const MAX_LINES: f64 = 250.0;
const MIN_SUBSTANTIAL_LINES: u32 = 8;
/// Words of a commit's subject that announce a new version of a dependency.
const UPGRADE_WORDS: [&str; 4] = ["bump", "upgrade", "deps", "dep"];
/// Words of a commit's subject that name no topic.
const FILLER: &str = "add added adding fix fixed feat chore refactor remove update use make allow support the and for \
                      with from when not that into new now all only instead more via can Uncommitted work";

pub struct Member<'a> {
    pub file: &'a ChangedFile,
    pub edit: &'a Edit,
    /// Absent if the graph has neither version of it.
    pub impact: Option<&'a FileImpact>,
    pub purpose: Purpose,
    /// Only its ratio to that of another file means anything.
    pub weight: f64,
    /// The stems of the commits' subjects that it has.
    pub message_stems: FxHashSet<u32>,
}

impl<'a> Member<'a> {
    pub fn new(file: &'a ChangedFile, edit: &'a Edit, impact: Option<&'a FileImpact>) -> Self {
        let purpose = Purpose::of(&file.path, file.role.is_folded());
        let code = f64::from(edit.added_code) + f64::from(edit.removed_code) / 3.0;
        let code = if file.status == FileStatus::Deleted { code.min(MAX_LINES) / 3.0 } else { code };
        let lines = code.max(f64::from(u8::from(edit.has_code)) / 3.0) + f64::from(file.added + file.removed) / 50.0;
        let share = match purpose {
            Purpose::Code if paths::is_support(&file.path) || serves_tests(&file.path) => 0.4,
            // Most lines of a component are markup and styles.
            Purpose::Code if Language::of_path(&file.path).is_some_and(Language::is_component) => 0.6,
            Purpose::Code if impact.is_some() || paths::language_without_graph(&file.path).is_some() => 1.0,
            Purpose::Code | Purpose::Schema => 0.6,
            Purpose::Settings => 0.35,
            Purpose::Documentation | Purpose::Test => 0.2,
            Purpose::Translation => 0.1,
            Purpose::Folded => 0.0,
        };
        Self {
            file,
            edit,
            impact,
            purpose,
            weight: lines.min(MAX_LINES).sqrt() * share,
            message_stems: FxHashSet::default(),
        }
    }

    pub fn path(&self) -> &'a str {
        &self.file.path
    }

    pub fn folder(&self) -> &'a str {
        paths::split(self.path()).0
    }

    /// It is in no programming language, as a template or a style sheet is.
    pub fn is_asset(&self) -> bool {
        self.purpose == Purpose::Code && self.impact.is_none() && paths::language_without_graph(self.path()).is_none()
    }

    /// It changes enough code to be a topic by itself.
    pub fn is_substantial(&self) -> bool {
        self.purpose == Purpose::Code && self.edit.added_code + self.edit.removed_code / 3 >= MIN_SUBSTANTIAL_LINES
    }

    pub fn is_deleted(&self) -> bool {
        self.file.status == FileStatus::Deleted
    }

    /// The stems of its path, and of the definitions that the change adds, alters or removes in it.
    fn named_stems(&self, impact: &Impact) -> FxHashSet<u32> {
        let mut named: FxHashSet<u32> = stems(paths::without_extension(self.path())).into_iter().collect();
        if let Some(file) = self.impact {
            let changed = file.changed.keys().map(|id| impact.graph.definition(*id));
            for definition in changed.chain(&file.removed) {
                named.extend(stems(&definition.name));
                named.insert(loose_hash(&definition.name));
            }
        }
        named
    }
}

fn serves_tests(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let (folder, name) = paths::split(&path);
    name.starts_with("fake")
        || name.starts_with("mock")
        || folder.split(['/', '-', '_']).any(|word| word.starts_with("test"))
}

/// The weight of several files. One large edit counts for more than the same lines scattered.
pub fn joint_weight<'a, 'b: 'a>(members: impl IntoIterator<Item = &'a Member<'b>>) -> f64 {
    members.into_iter().map(|member| member.weight.powi(2)).sum::<f64>().sqrt()
}

/// Favours the files that have the words of the commits' subjects. A word that few files have counts most.
pub fn weigh_by_message(impact: &Impact, members: &mut [Member], message: &str) {
    let filler = stems(FILLER);
    // A name that the message spells out counts whole, and by its parts.
    let names: FxHashSet<u32> = words(message).filter(|word| is_compound(word)).map(loose_hash).collect();
    let mut wanted: FxHashSet<u32> = stems(message).into_iter().filter(|stem| !filler.contains(stem)).collect();
    wanted.extend(&names);
    if wanted.is_empty() {
        return;
    }
    let matches = |member: &Member| {
        let mut matches: FxHashMap<u32, f64> = FxHashMap::default();
        matches.extend(member.edit.stems.iter().filter(|stem| wanted.contains(stem)).map(|stem| (*stem, 0.5)));
        for word in member.edit.words.iter().filter(|word| names.contains(&word.loose)) {
            *matches.entry(word.loose).or_default() += f64::from(word.gain.unsigned_abs().min(4)) / 4.0;
        }
        matches.extend(member.named_stems(impact).intersection(&wanted).map(|stem| (*stem, 1.0)));
        matches
    };
    let matches: Vec<FxHashMap<u32, f64>> = members.iter().map(matches).collect();
    let mut holders: FxHashMap<u32, f64> = FxHashMap::default();
    for stem in matches.iter().flat_map(FxHashMap::keys) {
        *holders.entry(*stem).or_default() += 1.0;
    }
    let files = members.len() as f64;
    let rarity = |stem: &u32| {
        (files / holders.get(stem).unwrap_or(&files)).ln_1p() * if names.contains(stem) { 3.0 } else { 1.0 }
    };
    let total: f64 = wanted.iter().map(rarity).sum();
    for (member, matches) in members.iter_mut().zip(&matches) {
        let matched: f64 = matches.iter().map(|(stem, strength)| rarity(stem) * strength).sum();
        member.weight *= 1.0 + 3.0 * matched / total;
        member.message_stems = matches.keys().copied().collect();
    }
}

/// Where the code only follows from a change of dependencies, their manifest is what explains it. That is so if the
/// subjects announce an upgrade, or name something in the manifest while no code changes much.
pub fn weigh_by_dependencies(members: &mut [Member], message: &str) {
    let announces_an_upgrade =
        |subject: &str| words(subject).any(|word| UPGRADE_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word)));
    let is_upgrade = message.split('\n').all(announces_an_upgrade);
    let is_slight = !members.iter().any(Member::is_substantial);
    let whole = joint_weight(members.iter());
    let manifests =
        members.iter_mut().filter(|member| member.purpose == Purpose::Settings && is_manifest(member.path()));
    let causes = manifests.filter(|member| is_upgrade || (is_slight && !member.message_stems.is_empty()));
    if let Some(manifest) = causes.min_by_key(|member| member.path().matches('/').count()) {
        manifest.weight = 2.0 * (whole + 1.0);
    }
}
