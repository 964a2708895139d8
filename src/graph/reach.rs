//! Which files can use a definition, and under which names. No other file needs parsing to find all of its uses.
//!
//! This must cover every way in which `resolve` can arrive at a definition. The tests compare the two.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::globals::is_distinctive;
use super::index::{Index, ModuleId};
use super::resolve::CONSTRUCTORS;
use super::sketch::{Needle, Takes};
use super::{DefinitionId, DefinitionKind, Family, SourceFile};
use crate::paths;

/// With more aliases than this, linking everything is quicker than following them.
const MAX_NAMES: usize = 64;

pub struct Reach<'a> {
    pub files: BTreeSet<u32>,
    pub names: BTreeSet<&'a str>,
}

/// The scripts that import each module. It is worked out from their sketches when first needed.
#[derive(Default)]
pub struct Importers(OnceLock<FxHashMap<ModuleId, Vec<(u32, Takes)>>>);

impl Importers {
    fn of(&self, index: &Index, module: ModuleId) -> &[(u32, Takes)] {
        let by_module = self.0.get_or_init(|| {
            let mut by_module: FxHashMap<ModuleId, Vec<(u32, Takes)>> = FxHashMap::default();
            for (file, number) in index.files.iter().zip(0..) {
                for (source, takes) in &file.sketch().imports {
                    if let Some(module) = index.imported_module(file, source) {
                        by_module.entry(module).or_default().push((number, *takes));
                    }
                }
            }
            by_module
        });
        by_module.get(&module).map_or(&[], Vec::as_slice)
    }
}

impl<'a> Reach<'a> {
    /// `None` if it has too many names.
    pub fn of(index: &'a Index, importers: &Importers, id: DefinitionId) -> Option<Self> {
        let definition = index.definition(id);
        let name = definition.name.as_str();
        let family = index.file(id.file).language.family;
        let Some(owner) = &definition.owner else { return Self::of_top_level(index, importers, id.file, name) };

        // A member is found through its type, and a call of the type is a use of its constructor.
        let mut reach = Self::of_top_level(index, importers, id.file, owner)?;
        let is_constructor =
            CONSTRUCTORS.contains(&name) || name == owner || (family == Family::Swift && name == "init");
        if !is_constructor {
            reach.names.clear();
            if family == Family::Ruby && name == "initialize" {
                reach.names.insert("new");
            }
        }
        reach.names.insert(name);
        reach.files = reach.names.iter().flat_map(|name| index.holding(reach.files.iter().copied(), name)).collect();
        if family.has_aliases() {
            index.parse(reach.files.iter().copied());
            reach.names.extend(reach.files.iter().flat_map(|file| aliases(index, *file, name)));
        }
        if is_distinctive(name) || (family.is_global() && definition.kind == DefinitionKind::Type) {
            reach.files.extend(holders(index, family, name));
        }
        Some(reach)
    }

    fn of_top_level(index: &'a Index, importers: &Importers, home: u32, name: &'a str) -> Option<Self> {
        match index.file(home).language.family {
            Family::Script => Self::through_imports(index, importers, home, name),
            Family::Go => Some(Self::in_go(index, home, name)),
            family => Self::by_name(index, family, name),
        }
    }

    /// Wherever the name stands, and wherever any name stands that an import gives it.
    fn by_name(index: &'a Index, family: Family, name: &'a str) -> Option<Self> {
        let mut reach = Self { files: BTreeSet::new(), names: BTreeSet::from([name]) };
        let mut pending = vec![name];
        while let Some(name) = pending.pop() {
            let files = holders(index, family, name);
            if family.has_aliases() {
                let needle = Needle::of(name);
                let may_rename = |file: &SourceFile| {
                    file.is_parsed() || family == Family::CSharp || file.sketch().may_rename(&needle)
                };
                let renaming: Vec<u32> = files.iter().copied().filter(|file| may_rename(index.file(*file))).collect();
                index.parse(renaming.iter().copied());
                let found = renaming.iter().flat_map(|file| aliases(index, *file, name));
                pending.extend(found.filter(|alias| reach.names.insert(alias)));
            }
            reach.files.extend(files);
            if reach.names.len() > MAX_NAMES {
                return None;
            }
        }
        Some(reach)
    }

    /// In its own package, and where an import may end in the name of its folder.
    fn in_go(index: &Index, home: u32, name: &'a str) -> Self {
        let folder = paths::split(&index.file(home).path).0;
        let has_another_name = index.packages.iter().any(|package| package.folder == folder);
        let folder_name = Needle::of(paths::split(folder).1);
        let can_see_it = |file: &u32| {
            has_another_name
                || index.module_of(*file) == index.module_of(home)
                || index.file(*file).sketch().holds(&folder_name)
        };
        let files = holders(index, Family::Go, name).into_iter().filter(can_see_it).collect();
        Self { files, names: BTreeSet::from([name]) }
    }

    /// Along the imports that lead to its module, and those that pass it on.
    fn through_imports(index: &'a Index, importers: &Importers, home: u32, name: &'a str) -> Option<Self> {
        let mut reach = Self { files: BTreeSet::from([home]), names: BTreeSet::new() };
        let mut pending = vec![Offer { module: index.module_of(home), name, is_wrapped: false }];
        if index.file(home).symbols.default_export.as_deref() == Some(name) {
            pending.push(Offer { name: "default", ..pending[0] });
        }
        let mut seen = FxHashSet::default();
        while let Some(offer) = pending.pop() {
            if !seen.insert(offer) {
                continue;
            }
            reach.names.insert(offer.name);
            if reach.names.len() > MAX_NAMES {
                return None;
            }
            let importers = importers.of(index, offer.module);
            index.count_work(importers.len());
            let needle = Needle::of(offer.name);
            let mut users = Vec::new();
            for (file, takes) in importers.iter().filter(|(_, takes)| offer.is_wrapped || takes.may_include(&needle)) {
                // An import of the default export does not spell out its name.
                let is_unspelt = offer.name == "default" && !offer.is_wrapped;
                if is_unspelt || index.file(*file).sketch().holds(&needle) {
                    users.push(*file);
                }
                let passed_on = Offer { module: index.module_of(*file), ..offer };
                if offer.is_wrapped || !matches!(takes, Takes::Names(_)) {
                    pending.push(passed_on);
                }
                if *takes == Takes::Module {
                    pending.push(Offer { is_wrapped: true, ..passed_on });
                }
            }
            users.dedup();
            if !offer.is_wrapped {
                index.parse(users.iter().copied());
                pending.extend(users.iter().flat_map(|file| offer.taken_by(index, *file)));
            }
            reach.files.extend(users);
        }
        Some(reach)
    }
}

/// A script through which a definition can be imported.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Offer<'a> {
    module: ModuleId,
    name: &'a str,
    /// It is inside a module that was imported whole, and so travels on without being named.
    is_wrapped: bool,
}

impl<'a> Offer<'a> {
    /// What a file offers in its turn by importing this.
    fn taken_by(self, index: &'a Index, number: u32) -> impl Iterator<Item = Self> {
        let file = index.file(number);
        let imports = file.symbols.imports.iter().filter(move |import| {
            import.member.as_deref() == Some(self.name)
                && index.imported_module(file, &import.source) == Some(self.module)
        });
        imports.filter_map(move |import| {
            Some(Self { module: index.module_of(number), name: import.local.as_deref()?, ..self })
        })
    }
}

fn holders(index: &Index, family: Family, name: &str) -> Vec<u32> {
    let mut files = index.holding(index.numbers(), name);
    files.retain(|file| index.file(*file).language.family == family);
    files
}

/// The names under which a file imports anything that is called `name`.
fn aliases<'a>(index: &'a Index, file: u32, name: &str) -> impl Iterator<Item = &'a str> {
    let imports = index.file(file).symbols.imports.iter();
    imports.filter(move |import| import.member.as_deref() == Some(name)).filter_map(|import| import.local.as_deref())
}
