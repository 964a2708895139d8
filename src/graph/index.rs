//! Looks up modules, definitions and imports. It parses a file only if its sketch cannot rule it out.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::language::Family;
use super::modules::{self, Manifest, Package, ancestors};
use super::sketch::{Needle, Takes};
use super::tsconfig::TsConfig;
use super::{Definition, DefinitionId, DefinitionKind, SourceFile};
use crate::locking::locked;
use crate::paths;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ModuleId(usize);

struct Module {
    family: Family,
    key: String,
    files: Vec<u32>,
}

/// One file's symbols, sorted for searching.
struct Table {
    /// By name, then owner.
    definitions: Vec<DefinitionId>,
    /// Positions among its imports: of those that bind a name, by that name, and of its globs, each source once.
    bindings: Vec<usize>,
    globs: Vec<usize>,
}

/// The definitions that have each name, sorted by owner.
type Namesakes = FxHashMap<String, Arc<[DefinitionId]>>;

#[derive(Default)]
pub struct Index {
    /// Sorted by path.
    pub files: Vec<SourceFile>,
    pub packages: Vec<Package>,
    /// By folder.
    pub tsconfigs: FxHashMap<String, Vec<TsConfig>>,
    modules: Vec<Module>,
    module_ids: FxHashMap<Family, FxHashMap<String, ModuleId>>,
    module_of: Vec<ModuleId>,
    folders: FxHashMap<String, Vec<u32>>,
    /// Folders with an `__init__.py`, and the folders that hold the outermost of those.
    pub python_packages: FxHashSet<String>,
    pub python_roots: BTreeSet<String>,
    pub crate_roots: FxHashSet<String>,
    tables: Vec<OnceLock<Table>>,
    definers_so_far: Mutex<FxHashMap<String, Arc<[u32]>>>,
    /// Set once every file is parsed.
    all_names: OnceLock<Namesakes>,
    sketches_searched: AtomicUsize,
}

/// The part of a sorted list that has `key`.
fn equal_range<T, K: Ord>(sorted: &[T], key: K, key_of: impl Fn(&T) -> K) -> &[T] {
    let from_first = &sorted[sorted.partition_point(|item| key_of(item) < key)..];
    &from_first[..from_first.partition_point(|item| key_of(item) == key)]
}

impl Index {
    pub fn new(mut files: Vec<SourceFile>, manifests: &[Manifest]) -> Self {
        files.sort_by(|one, other| one.path.cmp(&other.path));
        let folders_with = |names: &[&str]| -> FxHashSet<String> {
            files
                .iter()
                .map(|file| paths::split(&file.path))
                .filter(|(_, name)| names.contains(name))
                .map(|(folder, _)| folder.to_owned())
                .collect()
        };
        let python_packages = folders_with(&["__init__.py"]);
        let above_packages = python_packages
            .iter()
            .filter(|folder| !paths::is_test(&format!("{folder}/")))
            .map(|folder| paths::split(folder).0);
        let python_roots = above_packages.filter(|folder| !python_packages.contains(*folder)).chain(["src"]);
        let mut index = Self {
            python_roots: python_roots.map(str::to_owned).collect(),
            python_packages,
            crate_roots: folders_with(&["lib.rs", "main.rs"]),
            ..Self::default()
        };
        for manifest in manifests.iter().cloned() {
            match manifest {
                Manifest::Package(package) => index.packages.push(package),
                Manifest::TsConfig(config) => index.tsconfigs.entry(config.folder.clone()).or_default().push(config),
            }
        }
        for (file, number) in files.iter().zip(0..) {
            index.add(file, number);
        }
        Self { files, ..index }
    }

    fn add(&mut self, file: &SourceFile, number: u32) {
        let family = file.language.family;
        let key = modules::key_of(file);
        let module_ids = self.module_ids.entry(family).or_default();
        for key in ancestors(key) {
            if module_ids.contains_key(key) {
                break;
            }
            module_ids.insert(key.to_owned(), ModuleId(self.modules.len()));
            self.modules.push(Module { family, key: key.to_owned(), files: Vec::new() });
        }
        let module = module_ids[key];
        self.modules[module.0].files.push(number);
        self.module_of.push(module);
        self.folders.entry(paths::split(&file.path).0.to_owned()).or_default().push(number);
        self.tables.push(OnceLock::new());
    }

    pub fn file(&self, number: u32) -> &SourceFile {
        &self.files[number as usize]
    }

    pub fn definition(&self, id: DefinitionId) -> &Definition {
        &self.file(id.file).symbols.definitions[id.index as usize]
    }

    pub fn module(&self, family: Family, key: &str) -> Option<ModuleId> {
        self.module_ids.get(&family)?.get(key).copied()
    }

    pub fn module_of(&self, file: u32) -> ModuleId {
        self.module_of[file as usize]
    }

    pub fn family(&self, module: ModuleId) -> Family {
        self.modules[module.0].family
    }

    pub fn files_of(&self, module: ModuleId) -> &[u32] {
        &self.modules[module.0].files
    }

    pub fn has_files(&self, module: ModuleId) -> bool {
        !self.files_of(module).is_empty()
    }

    pub fn parent(&self, module: ModuleId) -> Option<ModuleId> {
        self.module(self.family(module), ancestors(&self.modules[module.0].key).nth(1)?)
    }

    pub fn child(&self, module: ModuleId, name: &str) -> Option<ModuleId> {
        self.module(self.family(module), &paths::join(&self.modules[module.0].key, name)?)
    }

    /// The files of a file's folder.
    pub fn beside(&self, file: u32) -> &[u32] {
        &self.folders[paths::split(&self.file(file).path).0]
    }

    fn table(&self, file: u32) -> &Table {
        self.tables[file as usize].get_or_init(|| {
            let symbols = &self.file(file).symbols;
            let mut definitions: Vec<DefinitionId> =
                (0..symbols.definitions.len() as u32).map(|index| DefinitionId { file, index }).collect();
            definitions.sort_by_key(|id| self.name_and_owner(*id));
            let mut bindings = Vec::new();
            let mut globs = Vec::new();
            let mut sources = FxHashSet::default();
            for (position, import) in symbols.imports.iter().enumerate() {
                if import.local.is_some() {
                    bindings.push(position);
                } else if sources.insert(&import.source) {
                    globs.push(position);
                }
            }
            bindings.sort_by_key(|position| &symbols.imports[*position].local);
            Table { definitions, bindings, globs }
        })
    }

    fn name_and_owner(&self, id: DefinitionId) -> (&str, Option<&str>) {
        let (owner, name) = self.definition(id).identity();
        (name, owner)
    }

    pub fn bindings(&self, file: u32, name: &str) -> &[usize] {
        let source = self.file(file);
        if source.is_ruled_out(name) {
            return &[];
        }
        let imports = &source.symbols.imports;
        equal_range(&self.table(file).bindings, Some(name), |position| imports[*position].local.as_deref())
    }

    pub fn globs(&self, file: u32) -> &[usize] {
        let source = self.file(file);
        let is_ruled_out = source.language.family == Family::Script
            && !source.is_parsed()
            && source.sketch().imports.iter().all(|(_, takes)| matches!(takes, Takes::Names(_)));
        if is_ruled_out { &[] } else { &self.table(file).globs }
    }

    /// The definitions in some files, which are sorted, that have this owner and name.
    pub fn among(&self, files: &[u32], owner: Option<&str>, name: &str) -> Vec<DefinitionId> {
        let in_file =
            |file: u32| equal_range(&self.table(file).definitions, (name, owner), |id| self.name_and_owner(*id));
        if let [file] = *files {
            let is_ruled_out = self.file(file).is_ruled_out(name) || !self.file(file).may_define(name, owner.is_some());
            return if is_ruled_out { Vec::new() } else { in_file(file).to_vec() };
        }
        if let Some(all_names) = self.all_names.get() {
            let namesakes = all_names.get(name).map_or(&[][..], |ids| ids);
            let owned = equal_range(namesakes, owner, |id| self.definition(*id).owner.as_deref());
            return owned.iter().copied().filter(|id| files.binary_search(&id.file).is_ok()).collect();
        }
        let mut holders = self.holding(files.iter().copied(), &format!("{} {name}", owner.unwrap_or_default()));
        holders.retain(|file| self.file(*file).may_define(name, owner.is_some()));
        holders.into_iter().flat_map(in_file).copied().collect()
    }

    pub fn top_level(&self, module: ModuleId, name: &str) -> Vec<DefinitionId> {
        let family = self.family(module);
        if family.is_global() {
            return self.definers(name).iter().flat_map(|file| self.globals_in(*file, family, name)).collect();
        }
        let mut found = self.among(self.files_of(module), None, name);
        if family == Family::Script && name == "default" {
            for file in self.files_of(module).iter().filter(|file| !self.file(**file).is_ruled_out(name)) {
                if let Some(exported) = &self.file(*file).symbols.default_export {
                    found.extend(self.among(&[*file], None, exported));
                }
            }
        }
        found
    }

    /// Where names are global, a type is known by its last name wherever it is nested.
    pub fn globals_in(&self, file: u32, family: Family, name: &str) -> Vec<DefinitionId> {
        if self.file(file).language.family != family {
            return Vec::new();
        }
        let is_global = |id: &DefinitionId| {
            let definition = self.definition(*id);
            definition.owner.is_none() || definition.kind == DefinitionKind::Type
        };
        let mut found: Vec<DefinitionId> = self.named_in(file, name).iter().copied().filter(is_global).collect();
        found.sort_unstable();
        found
    }

    fn named_in(&self, file: u32, name: &str) -> &[DefinitionId] {
        equal_range(&self.table(file).definitions, name, |id| self.definition(*id).name.as_str())
    }

    /// The files that may define a name, in order. It parses none of them.
    pub fn definers(&self, name: &str) -> Arc<[u32]> {
        if let Some(all_names) = self.all_names.get() {
            let ids = all_names.get(name).map_or(&[][..], |ids| ids);
            return ids.iter().map(|id| id.file).collect::<BTreeSet<u32>>().into_iter().collect();
        }
        if let Some(known) = locked(&self.definers_so_far).get(name) {
            return Arc::clone(known);
        }
        let holders = self.holding(self.numbers(), name).into_iter();
        let found: Arc<[u32]> = holders.filter(|file| self.file(*file).may_define(name, true)).collect();
        locked(&self.definers_so_far).insert(name.to_owned(), Arc::clone(&found));
        found
    }

    pub fn members(&self, family: Family, name: &str) -> Vec<DefinitionId> {
        self.named(name, |id| self.file(id.file).language.family == family && self.definition(id).owner.is_some())
    }

    /// True only if that can be told without parsing more.
    pub fn is_known_to_be_no_member(&self, name: &str) -> bool {
        let Some(all_names) = self.all_names.get() else { return false };
        all_names.get(name).and_then(|ids| ids.last()).is_none_or(|last| self.definition(*last).owner.is_none())
    }

    /// In order of file and position.
    pub fn named(&self, name: &str, is_wanted: impl Fn(DefinitionId) -> bool) -> Vec<DefinitionId> {
        let mut found: Vec<DefinitionId> = self.namesakes(name).iter().copied().filter(|id| is_wanted(*id)).collect();
        found.sort_unstable();
        found
    }

    fn namesakes(&self, name: &str) -> Arc<[DefinitionId]> {
        if let Some(all_names) = self.all_names.get() {
            return all_names.get(name).cloned().unwrap_or_default();
        }
        let definers = self.definers(name);
        self.parse(definers.iter().copied());
        definers.iter().flat_map(|file| self.named_in(*file, name)).copied().collect()
    }

    fn sorted_by_owner(&self, mut ids: Vec<DefinitionId>) -> Arc<[DefinitionId]> {
        ids.sort_by_key(|id| &self.definition(*id).owner);
        ids.into()
    }

    pub fn numbers(&self) -> std::ops::Range<u32> {
        0..self.files.len() as u32
    }

    /// Those of `files` whose sketches have every word of `name`.
    pub fn holding(&self, files: impl ExactSizeIterator<Item = u32>, name: &str) -> Vec<u32> {
        self.count_work(files.len());
        let needle = Needle::of(name);
        files.filter(|file| self.file(*file).sketch().holds(&needle)).collect()
    }

    /// In units of one search of one sketch.
    pub fn count_work(&self, amount: usize) {
        self.sketches_searched.fetch_add(amount, Ordering::Relaxed);
    }

    pub fn work_done(&self) -> usize {
        self.sketches_searched.load(Ordering::Relaxed)
    }

    /// On every core, rather than one by one as they are read.
    pub fn parse(&self, files: impl Iterator<Item = u32>) {
        let unparsed: Vec<&SourceFile> = files.map(|file| self.file(file)).filter(|file| !file.is_parsed()).collect();
        unparsed.into_par_iter().for_each(SourceFile::parse);
    }

    /// After this, no look-up needs a sketch.
    pub fn parse_all(&self) {
        self.parse(self.numbers());
        self.all_names.get_or_init(|| {
            let mut by_name: FxHashMap<&str, Vec<DefinitionId>> = FxHashMap::default();
            for (source, file) in self.files.iter().zip(0..) {
                for (definition, index) in source.symbols.definitions.iter().zip(0..) {
                    by_name.entry(&definition.name).or_default().push(DefinitionId { file, index });
                }
            }
            by_name.into_iter().map(|(name, ids)| (name.to_owned(), self.sorted_by_owner(ids))).collect()
        });
    }
}
