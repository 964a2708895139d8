//! Look-up tables over every file's symbols.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::language::Family;
use super::modules::{self, Manifest, Package, ancestors};
use super::tsconfig::TsConfig;
use super::{Definition, DefinitionId, DefinitionKind, SourceFile};
use crate::paths;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ModuleId(usize);

struct Module<'a> {
    family: Family,
    key: &'a str,
    files: Vec<u32>,
}

pub struct Index<'a> {
    pub files: &'a [SourceFile],
    pub packages: Vec<&'a Package>,
    /// By folder.
    pub tsconfigs: FxHashMap<&'a str, Vec<&'a TsConfig>>,
    modules: Vec<Module<'a>>,
    module_ids: FxHashMap<(Family, &'a str), ModuleId>,
    module_of: Vec<ModuleId>,
    top_level: FxHashMap<(ModuleId, &'a str), Vec<DefinitionId>>,
    members: FxHashMap<(Family, &'a str), Vec<DefinitionId>>,
    members_by_owner: FxHashMap<(Family, &'a str, &'a str), Vec<DefinitionId>>,
    /// Positions among a file's imports: of those that bind a name, and of its globs, each source once.
    bindings: FxHashMap<(u32, &'a str), Vec<usize>>,
    globs: Vec<Vec<usize>>,
    /// Folders with an `__init__.py`, and the folders that hold the outermost of those.
    pub python_packages: FxHashSet<&'a str>,
    pub python_roots: BTreeSet<&'a str>,
    pub crate_roots: FxHashSet<&'a str>,
}

fn listed<T>(list: Option<&Vec<T>>) -> &[T] {
    list.map_or(&[], Vec::as_slice)
}

impl<'a> Index<'a> {
    pub fn new(files: &'a [SourceFile], manifests: &'a [Manifest]) -> Self {
        let folders_with = |names: &[&str]| -> FxHashSet<&'a str> {
            files
                .iter()
                .map(|file| paths::split(&file.path))
                .filter(|(_, name)| names.contains(name))
                .map(|(folder, _)| folder)
                .collect()
        };
        let python_packages = folders_with(&["__init__.py"]);
        let above_packages = python_packages
            .iter()
            .filter(|folder| !paths::is_test(&format!("{folder}/")))
            .map(|folder| paths::split(folder).0);
        let mut index = Self {
            files,
            packages: Vec::new(),
            tsconfigs: FxHashMap::default(),
            modules: Vec::new(),
            module_ids: FxHashMap::default(),
            module_of: Vec::new(),
            top_level: FxHashMap::default(),
            members: FxHashMap::default(),
            members_by_owner: FxHashMap::default(),
            bindings: FxHashMap::default(),
            globs: Vec::new(),
            python_roots: above_packages.filter(|folder| !python_packages.contains(folder)).chain(["src"]).collect(),
            python_packages,
            crate_roots: folders_with(&["lib.rs", "main.rs"]),
        };
        for manifest in manifests {
            match manifest {
                Manifest::Package(package) => index.packages.push(package),
                Manifest::TsConfig(config) => index.tsconfigs.entry(&config.folder).or_default().push(config),
            }
        }
        for (file, number) in files.iter().zip(0..) {
            index.add(file, number);
        }
        index
    }

    fn add(&mut self, file: &'a SourceFile, number: u32) {
        let family = file.language.family;
        let key = modules::key_of(file);
        for key in ancestors(key) {
            self.module_ids.entry((family, key)).or_insert_with(|| {
                self.modules.push(Module { family, key, files: Vec::new() });
                ModuleId(self.modules.len() - 1)
            });
        }
        let module = self.module_ids[&(family, key)];
        self.modules[module.0].files.push(number);
        self.module_of.push(module);
        self.add_imports(file, number);
        for (definition, index) in file.symbols.definitions.iter().zip(0..) {
            let id = DefinitionId { file: number, index };
            let name = definition.name.as_str();
            if let Some(owner) = &definition.owner {
                self.members.entry((family, name)).or_default().push(id);
                self.members_by_owner.entry((family, owner, name)).or_default().push(id);
            }
            // Where names are global, a type is known by its last name wherever it is nested.
            if definition.owner.is_none() || (family.is_global() && definition.kind == DefinitionKind::Type) {
                self.top_level.entry((module, name)).or_default().push(id);
                if file.symbols.default_export.as_deref() == Some(name) {
                    self.top_level.entry((module, "default")).or_default().push(id);
                }
            }
        }
    }

    fn add_imports(&mut self, file: &'a SourceFile, number: u32) {
        let mut globs = Vec::new();
        let mut sources = FxHashSet::default();
        for (position, import) in file.symbols.imports.iter().enumerate() {
            if let Some(name) = &import.local {
                self.bindings.entry((number, name)).or_default().push(position);
            } else if sources.insert(&import.source) {
                globs.push(position);
            }
        }
        self.globs.push(globs);
    }

    pub fn bindings(&self, file: u32, name: &'a str) -> &[usize] {
        listed(self.bindings.get(&(file, name)))
    }

    pub fn globs(&self, file: u32) -> &[usize] {
        &self.globs[file as usize]
    }

    pub fn definition(&self, id: DefinitionId) -> &'a Definition {
        &self.files[id.file as usize].symbols.definitions[id.index as usize]
    }

    pub fn module(&self, family: Family, key: &str) -> Option<ModuleId> {
        self.module_ids.get(&(family, key)).copied()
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
        self.module(self.family(module), ancestors(self.modules[module.0].key).nth(1)?)
    }

    pub fn child(&self, module: ModuleId, name: &str) -> Option<ModuleId> {
        self.module(self.family(module), &paths::join(self.modules[module.0].key, name)?)
    }

    pub fn top_level<'s>(&'s self, module: ModuleId, name: &'s str) -> &'s [DefinitionId] {
        listed(self.top_level.get(&(module, name)))
    }

    pub fn members<'s>(&'s self, family: Family, name: &'s str) -> &'s [DefinitionId] {
        listed(self.members.get(&(family, name)))
    }

    pub fn members_of<'s>(&'s self, family: Family, owner: &'s str, name: &'s str) -> &'s [DefinitionId] {
        listed(self.members_by_owner.get(&(family, owner, name)))
    }
}
