//! Which files can use a definition, and under which names. No other file needs parsing to find all of its uses.
//!
//! This must cover every way in which `resolve` can arrive at a definition. The tests compare the two.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::index::{Index, ModuleId};
use super::resolve::{CONSTRUCTORS, is_distinctive};
use super::sketch::{Needle, Takes};
use super::{DefinitionId, DefinitionKind, Family};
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
                index.parse(files.iter().copied());
                let found = files.iter().flat_map(|file| aliases(index, *file, name));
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

    /// Along the imports that lead to its module. Each alias that turns up calls for another walk.
    fn through_imports(index: &'a Index, importers: &Importers, home: u32, name: &'a str) -> Option<Self> {
        let mut names = BTreeSet::from([name]);
        let mut as_default = FxHashSet::default();
        if index.file(home).symbols.default_export.as_deref() == Some(name) || name == "default" {
            as_default.insert(index.module_of(home));
        }
        while names.len() + as_default.len() <= MAX_NAMES {
            let (files, offering) = walk_importers(index, importers, home, &names, &as_default);
            index.parse(files.iter().copied());
            let known = names.len() + as_default.len();
            for number in &files {
                let file = index.file(*number);
                for import in &file.symbols.imports {
                    let Some((member, local)) = import.member.as_deref().zip(import.local.as_deref()) else { continue };
                    let source = || index.imported_module(file, &import.source);
                    let takes_it = if member == "default" {
                        !as_default.is_empty() && source().is_some_and(|module| as_default.contains(&module))
                    } else {
                        member != local
                            && names.contains(member)
                            && source().is_some_and(|module| offering.contains(&module))
                    };
                    if takes_it && local == "default" {
                        as_default.insert(index.module_of(*number));
                    } else if takes_it {
                        names.insert(local);
                    }
                }
            }
            if names.len() + as_default.len() == known {
                names.extend((!as_default.is_empty()).then_some("default"));
                return Some(Self { files, names });
            }
        }
        None
    }
}

/// The files that may use one of `names` from `home`, and the modules that may pass it on.
fn walk_importers(
    index: &Index,
    importers: &Importers,
    home: u32,
    names: &BTreeSet<&str>,
    as_default: &FxHashSet<ModuleId>,
) -> (BTreeSet<u32>, FxHashSet<ModuleId>) {
    let needles: Vec<Needle> = names.iter().map(|name| Needle::of(name)).collect();
    let default = Needle::of("default");
    let mut files = BTreeSet::from([home]);
    // Inside a module that is imported whole, it travels on without being named.
    let mut pending = vec![(index.module_of(home), false)];
    let mut seen = FxHashSet::from_iter(pending.iter().copied());
    while let Some((module, is_wrapped)) = pending.pop() {
        let importers = importers.of(index, module);
        index.count_work(importers.len());
        for (file, takes) in importers {
            let sketch = index.file(*file).sketch();
            let is_wrapped = is_wrapped || *takes == Takes::Module;
            let may_use = as_default.contains(&module)
                || needles.iter().any(|needle| sketch.holds(needle))
                || (is_wrapped && !as_default.is_empty() && sketch.holds(&default));
            if may_use {
                files.insert(*file);
            }
            let next = (index.module_of(*file), is_wrapped);
            if (may_use || is_wrapped || *takes == Takes::Glob) && seen.insert(next) {
                pending.push(next);
            }
        }
    }
    (files, seen.into_iter().map(|(module, _)| module).collect())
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
