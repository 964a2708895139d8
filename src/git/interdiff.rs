//! What the author changed between two versions of a change, without what the base branch changed meanwhile.
//!
//! Each file of the earlier version is merged onto the new base in memory, and compared with the new head.

use std::collections::HashMap;

use git2::{FileFavor, MergeFileInput, MergeFileOptions, ObjectType, Oid};

use super::{Blob, Content, Entry, Renames, Snapshot};
use crate::error::{Context, Result};
use crate::review::Side;

pub struct Interdiff {
    /// Can also read the merged files, which are in no repository.
    pub snapshot: Snapshot,
    pub entries: Vec<Entry>,
    /// For each path of the change as it is now, that file in the earlier version.
    pub earlier: HashMap<String, Entry>,
}

impl Snapshot {
    pub fn since(&self, earlier: &Self) -> Result<Interdiff> {
        let mut unmatched: HashMap<String, Entry> =
            earlier.entries(Renames::Find)?.into_iter().map(|entry| (entry.path.clone(), entry)).collect();
        let pushed = self.between(&earlier.head, &self.head).entries(Renames::Find)?;
        let old_names: HashMap<String, String> =
            pushed.into_iter().filter_map(|entry| Some((entry.path, entry.old_path?))).collect();
        let mut merged = HashMap::new();
        let mut entries = Vec::new();
        let mut matched = HashMap::new();
        for now in self.entries(Renames::Find)? {
            let names = [&now.path].into_iter().chain(old_names.get(&now.path)).chain(&now.old_path);
            let Some(then) = names.into_iter().find_map(|name| unmatched.remove(name)) else {
                entries.push(now);
                continue;
            };
            let was_renamed_by_the_base = now.old_path.is_none() && now.old.is_some() && then.old_path.is_none();
            let old_path = Some(then.path.clone()).filter(|path| *path != now.path && !was_renamed_by_the_base);
            matched.insert(now.path.clone(), then.clone());
            entries.push(Entry { old: self.rebased(&then, now.old, &mut merged)?, old_path, ..now });
        }
        // The change no longer touches these: the author took them back, or the base now has the same.
        for then in unmatched.into_values() {
            let (path, old_path) = match self.find(Side::Right, &then.path)? {
                None if then.old_path.is_some() => (then.base_path().to_owned(), Some(then.path.clone())),
                _ => (then.path.clone(), None),
            };
            let new = self.find(Side::Right, &path)?;
            entries.push(Entry { old: self.rebased(&then, new, &mut merged)?, new, path, old_path });
        }
        entries.retain(|entry| entry.old != entry.new || (entry.old_path.is_some() && entry.new.is_some()));
        entries.sort_by(|one, other| one.path.cmp(&other.path));
        entries.dedup_by(|one, other| one.path == other.path);
        Ok(Interdiff { snapshot: self.with_merged(merged), entries, earlier: matched })
    }

    /// The file as `then` would have left it on top of `base`. A conflict keeps the author's earlier lines, so that
    /// how they resolved it is shown.
    fn rebased(&self, then: &Entry, base: Option<Blob>, merged: &mut HashMap<Oid, Vec<u8>>) -> Result<Option<Blob>> {
        if then.old == then.new {
            return Ok(base);
        }
        if then.old == base {
            return Ok(then.new);
        }
        let (Some(ancestor), Some(ours), Some(theirs)) = (then.old, base, then.new) else {
            return Ok(then.new);
        };
        let (Content::Text(ancestor_text), Content::Text(our_text), Content::Text(their_text)) =
            (self.content(&ancestor)?, self.content(&ours)?, self.content(&theirs)?)
        else {
            return Ok(then.new);
        };
        let inputs = [&ancestor_text, &our_text, &their_text].map(|text| {
            let mut input = MergeFileInput::new();
            input.content(text);
            input
        });
        let id = self.with_handle(|git| {
            let mut options = MergeFileOptions::new();
            let result = git2::merge_file(&inputs[0], &inputs[1], &inputs[2], Some(options.favor(FileFavor::Theirs)))?;
            let id = Oid::hash_object_ext(ObjectType::Blob, result.content(), git.object_format())?;
            merged.insert(id, result.content().to_vec());
            Ok(id)
        });
        let id = id.context(format_args!("cannot compare the versions of {}", then.path), "Read the whole change.")?;
        Ok(Some(Blob { id, mode: if ancestor.mode == theirs.mode { ours.mode } else { theirs.mode } }))
    }
}
