//! Finds the definition that a name means, through scope and imports.
//!
//! There is no type inference. A method on an unknown receiver is linked only if exactly one type that the file names
//! has it, or if its name is unmistakable; so `new` or `get` never joins unrelated files.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::globals::{self, is_distinctive};
use super::index::{Index, ModuleId};
use super::language::Family;
use super::symbols::{Qualifier, Reference};
use super::{DefinitionId, DefinitionKind, SourceFile};
use crate::paths;

pub(super) const CONSTRUCTORS: [&str; 3] = ["__init__", "constructor", "__construct"];
/// Chains of re-exports are short; a longer one would only exhaust the stack.
const MAX_CHAIN: usize = 64;
/// To follow a circle of more imports than this anew for each name would take quadratic time.
const MAX_IMPORTS_TO_FOLLOW_AGAIN: usize = 256;

#[derive(Debug, Clone)]
enum Target {
    Module(ModuleId),
    /// Never empty. Several are overloads, variants for different platforms, or a declaration and its body.
    Definitions(Vec<DefinitionId>),
    /// Imported from outside the repository.
    Foreign,
}

fn found(definitions: impl IntoIterator<Item = DefinitionId>) -> Option<Target> {
    let definitions: Vec<DefinitionId> = definitions.into_iter().collect();
    (!definitions.is_empty()).then_some(Target::Definitions(definitions))
}

/// Whether a name leads on to another, as `a` does in `a.b`. A module and a function can share a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Leading,
    Last,
}

/// The types that a file defines or names, once they have been needed.
pub type NamedTypes = OnceLock<Vec<DefinitionId>>;

enum Memo {
    /// Meeting this again ends a circle of imports.
    Pending,
    Done(Option<Target>),
}

impl Memo {
    fn read(&self, has_met_a_circle: &mut bool) -> Option<Target> {
        match self {
            Self::Done(target) => target.clone(),
            Self::Pending => {
                *has_met_a_circle = true;
                None
            }
        }
    }
}

pub struct Resolver<'a> {
    index: &'a Index,
    offered: FxHashMap<(ModuleId, &'a str, Place), Memo>,
    imports: FxHashMap<(u32, usize, Place), Memo>,
    /// Each file's globs that are not yet known to lead out of the repository.
    open_globs: FxHashMap<u32, BTreeSet<usize>>,
    depth: usize,
    has_met_a_circle: bool,
    /// How many imports had been followed before the latest question.
    imports_before: usize,
    keeps_circles: bool,
}

impl<'a> Resolver<'a> {
    pub fn new(index: &'a Index) -> Self {
        Self {
            index,
            offered: FxHashMap::default(),
            imports: FxHashMap::default(),
            open_globs: FxHashMap::default(),
            depth: 0,
            has_met_a_circle: false,
            imports_before: 0,
            keeps_circles: false,
        }
    }

    fn file(&self, number: u32) -> &'a SourceFile {
        self.index.file(number)
    }

    /// What is found inside a circle depends on where it was entered, and no answer may depend on earlier questions.
    fn forget_circles(&mut self) {
        let is_large = self.imports.len().saturating_sub(self.imports_before) > MAX_IMPORTS_TO_FOLLOW_AGAIN;
        self.keeps_circles |= self.has_met_a_circle && is_large;
        if self.has_met_a_circle && !self.keeps_circles {
            *self = Self::new(self.index);
        }
        self.imports_before = self.imports.len();
    }

    /// The links that scope and imports give for the wanted references, and those references that may be methods.
    pub fn exact_links(
        &mut self,
        number: u32,
        is_wanted: impl Fn(&Reference) -> bool,
    ) -> (Vec<Link>, Vec<&'a Reference>) {
        let symbols = &self.file(number).symbols;
        let owner = |reference: &Reference| {
            let around = &symbols.definitions[reference.within? as usize];
            if around.kind == DefinitionKind::Type { Some(around.name.as_str()) } else { around.owner.as_deref() }
        };
        let mut known = FxHashMap::default();
        let mut links = Vec::new();
        let mut on_values = Vec::new();
        for reference in symbols.references.iter().filter(|reference| is_wanted(reference)) {
            let key = (reference.name, reference.qualifier, owner(reference));
            match known.entry(key).or_insert_with(|| self.resolve(number, reference, key.2)) {
                Some(Target::Definitions(ids)) => links.extend(self.link(number, reference, ids, true)),
                None if reference.qualifier != Qualifier::None => on_values.push(reference),
                _ => {}
            }
        }
        (links, on_values)
    }

    /// A link for each wanted reference in the file that can be resolved.
    pub fn links(
        &mut self,
        number: u32,
        named_types: &NamedTypes,
        is_wanted: impl Fn(&Reference) -> bool,
    ) -> Vec<Link> {
        let symbols = &self.file(number).symbols;
        let (mut links, on_values) = self.exact_links(number, &is_wanted);
        if on_values.is_empty() {
            return links;
        }
        if named_types.get().is_none() {
            let is_ruby = self.file(number).language.family == Family::Ruby;
            let may_be_a_type = |name: u32| !is_ruby || symbols.names[name].starts_with(char::is_uppercase);
            let (others, _) =
                self.exact_links(number, |reference| !is_wanted(reference) && may_be_a_type(reference.name));
            let own = (0..symbols.definitions.len() as u32).map(|index| DefinitionId { file: number, index });
            let named = links.iter().chain(&others).map(|link| link.to).chain(own);
            let types: BTreeSet<_> =
                named.filter(|id| self.index.definition(*id).kind == DefinitionKind::Type).collect();
            _ = named_types.set(Vec::from_iter(types));
        }
        let types = named_types.wait();
        let mut guessed = FxHashMap::default();
        for reference in on_values {
            let name = &symbols.names[reference.name];
            let ids = guessed
                .entry(reference.name)
                .or_insert_with(|| self.extension(number, name).unwrap_or_else(|| self.guess(number, name, types)));
            links.extend(self.link(number, reference, ids, false));
        }
        links
    }

    /// Links to the definitions, and on a call of a type also to its constructor.
    fn link(&self, file: u32, reference: &Reference, ids: &[DefinitionId], is_exact: bool) -> Vec<Link> {
        let is_built = |id: &&DefinitionId| {
            reference.arguments.is_some() && self.index.definition(**id).kind == DefinitionKind::Type
        };
        let is_swift = self.file(file).language.family == Family::Swift;
        let constructors = ids.iter().filter(is_built).flat_map(|id| {
            CONSTRUCTORS
                .into_iter()
                .chain([if is_swift { "init" } else { self.index.definition(*id).name.as_str() }])
                .flat_map(|name| self.members(*id, name))
        });
        let Reference { within, line, arguments, is_import, .. } = *reference;
        let is_bare = reference.qualifier == Qualifier::None;
        ids.iter()
            .copied()
            .chain(constructors)
            .map(|to| Link { file, within, line, to, arguments, is_exact, is_import, is_bare })
            .collect()
    }

    fn resolve(&mut self, file: u32, reference: &Reference, owner: Option<&'a str>) -> Option<Target> {
        self.forget_circles();
        let names = &self.file(file).symbols.names;
        let family = self.file(file).language.family;
        let name = &names[reference.name];
        let own_member = |this: &Self| found(this.members_near(file, owner?, name));
        match reference.qualifier {
            Qualifier::None if family.has_implicit_self() && Some(name) != owner => {
                own_member(self).or_else(|| self.in_scope(file, name, Place::Last))
            }
            Qualifier::None => self.in_scope(file, name, Place::Last),
            Qualifier::Own => own_member(self),
            Qualifier::Path(path) => {
                let start = self.follow(file, &names[path]);
                // C++ namespaces are not modelled, so `space::name` is looked up as `name`.
                let is_namespace = start.is_none() && family == Family::C && &names[path] != "std";
                if is_namespace { self.in_scope(file, name, Place::Last) } else { self.step(start?, name, Place::Last) }
            }
            Qualifier::Value => None,
        }
    }

    /// Where a path of names leads from inside a file.
    fn follow(&mut self, file: u32, path: &'a str) -> Option<Target> {
        let mut segments = path.split('/');
        let first = self.in_scope(file, segments.next()?, Place::Leading)?;
        segments.try_fold(first, |target, segment| self.step(target, segment, Place::Leading))
    }

    fn step(&mut self, from: Target, name: &'a str, place: Place) -> Option<Target> {
        match from {
            Target::Module(module) if name == "super" => self.index.parent(module).map(Target::Module),
            // What a module does not seem to have is not to be guessed at as if it were a method.
            Target::Module(module) => self.offered_by(module, name, place).or(Some(Target::Foreign)),
            Target::Definitions(ids) => {
                let name = if name == "new" && self.file(ids[0].file).language.family == Family::Ruby {
                    "initialize"
                } else {
                    name
                };
                found(self.members(ids[0], name))
            }
            Target::Foreign => Some(Target::Foreign),
        }
    }

    /// What a bare name means in a file.
    fn in_scope(&mut self, file: u32, name: &'a str, place: Place) -> Option<Target> {
        let index = self.index;
        let source = self.file(file);
        let family = source.language.family;
        let module = index.module_of(file);
        match name {
            "crate" if family == Family::Rust => return index.crate_root(source).map(Target::Module),
            "self" if family == Family::Rust => return Some(Target::Module(module)),
            "super" if family == Family::Rust => return index.parent(module).map(Target::Module),
            _ if family.is_global() => return found(globals::meant_by(index, file, name)),
            _ => {}
        }
        let is_shared = matches!(family, Family::Go | Family::Java | Family::CSharp | Family::Php);
        let submodule = || {
            if family != Family::Rust || place != Place::Leading {
                return None;
            }
            index.child(module, name).map(Target::Module)
        };
        (submodule().or_else(|| found(index.among(&[file], None, name))))
            .or_else(|| self.imported_as(file, name, place))
            .or_else(|| if is_shared { found(index.top_level(module, name)) } else { None })
            .or_else(|| self.through_globs(file, name, place))
            .or_else(|| self.beyond_the_module(source, module, name, place))
    }

    fn beyond_the_module(
        &mut self,
        source: &SourceFile,
        module: ModuleId,
        name: &'a str,
        place: Place,
    ) -> Option<Target> {
        let index = self.index;
        let family = source.language.family;
        let mut above = std::iter::successors(Some(module), |module| index.parent(*module));
        match family {
            Family::Rust if place == Place::Leading => {
                let package = index
                    .package_path(family, name)
                    .and_then(|folder| index.module(family, &paths::join(&folder, "src")?));
                // A test or an example is the root of its own crate, with its modules beside it.
                package
                    .or_else(|| index.child(index.parent(module).filter(|parent| !index.has_files(*parent))?, name))
                    .map(Target::Module)
            }
            Family::CSharp => above.find_map(|module| self.offered_by(module, name, place)),
            Family::Java | Family::Php => self.offered_by(above.last()?, name, place),
            _ => None,
        }
    }

    fn imported_as(&mut self, file: u32, name: &'a str, place: Place) -> Option<Target> {
        self.index.bindings(file, name).iter().find_map(|position| self.import(file, *position, place))
    }

    fn through_globs(&mut self, file: u32, name: &'a str, place: Place) -> Option<Target> {
        let family = self.file(file).language.family;
        if self.depth >= MAX_CHAIN || (family == Family::Script && name == "default") {
            return None;
        }
        let mut next = 0;
        while let Some(&position) = self.open_globs(file).range(next..).next() {
            next = position + 1;
            match self.import(file, position, Place::Leading) {
                Some(Target::Foreign) => _ = self.open_globs(file).remove(&position),
                // It brings in an enum's variants, not its methods.
                Some(Target::Definitions(_)) if family == Family::Rust => {}
                Some(source) => match self.step(source, name, place) {
                    Some(Target::Foreign) | None => {}
                    target => return target,
                },
                None => {}
            }
        }
        None
    }

    fn open_globs(&mut self, file: u32) -> &mut BTreeSet<usize> {
        self.open_globs.entry(file).or_insert_with(|| self.index.globs(file).iter().copied().collect())
    }

    fn import(&mut self, file: u32, position: usize, place: Place) -> Option<Target> {
        let import = &self.file(file).symbols.imports[position];
        if let Some(memo) = self.imports.get(&(file, position, place)) {
            return memo.read(&mut self.has_met_a_circle);
        }
        if self.depth >= MAX_CHAIN {
            return None;
        }
        self.imports.insert((file, position, place), Memo::Pending);
        self.depth += 1;
        let source = match self.file(file).language.family {
            Family::Rust => self.follow(file, &import.source),
            family => self.index.imported_module(self.file(file), &import.source).map(Target::Module).or_else(|| {
                // Java imports the members of a class as it does the classes of a package.
                if !matches!(family, Family::Java | Family::CSharp) {
                    return None;
                }
                let (package, class) = paths::split(&import.source);
                self.offered_by(self.index.module(family, package)?, class, Place::Last)
            }),
        };
        let target = source.and_then(|source| {
            import.member.as_ref().map_or(Some(source.clone()), |member| self.step(source, member, place))
        });
        let target = target.or(Some(Target::Foreign));
        self.depth -= 1;
        self.imports.insert((file, position, place), Memo::Done(target.clone()));
        target
    }

    /// What a module offers under a name: its own definition, a re-export or a submodule.
    fn offered_by(&mut self, module: ModuleId, name: &'a str, place: Place) -> Option<Target> {
        if let Some(memo) = self.offered.get(&(module, name, place)) {
            return memo.read(&mut self.has_met_a_circle);
        }
        if self.depth >= MAX_CHAIN {
            return None;
        }
        self.offered.insert((module, name, place), Memo::Pending);
        self.depth += 1;
        let index = self.index;
        let family = self.index.family(module);
        let submodule = match family {
            Family::Script | Family::Go => None,
            _ => index.child(module, name).map(Target::Module),
        };
        let exporters =
            if matches!(family, Family::Rust | Family::Python | Family::Script) { index.files_of(module) } else { &[] };
        let is_ours = |target: &Target| !matches!(target, Target::Foreign);
        let leading = if place == Place::Leading { submodule.clone() } else { None };
        let target = leading
            .or_else(|| found(index.top_level(module, name)))
            .or_else(|| {
                exporters
                    .iter()
                    .find_map(|file| self.imported_as(*file, name, place))
                    .filter(|target| is_ours(target) || submodule.is_none())
            })
            .or(submodule)
            .or_else(|| exporters.iter().find_map(|file| self.through_globs(*file, name, place)));
        self.depth -= 1;
        self.offered.insert((module, name, place), Memo::Done(target.clone()));
        target
    }

    /// The members of a type that have this name.
    fn members(&self, of: DefinitionId, name: &'a str) -> Vec<DefinitionId> {
        self.members_near(of.file, &self.index.definition(of).name, name)
    }

    /// Types of one name are told apart by nearness: the same file, or else the same folder where a type may span files.
    fn members_near(&self, file: u32, owner: &'a str, name: &'a str) -> Vec<DefinitionId> {
        let index = self.index;
        let among = |files: &[u32]| index.among(files, Some(owner), name);
        let in_file = among(&[file]);
        let anywhere = || among(index.files_of(index.module_of(file)));
        let family = self.file(file).language.family;
        let is_of_family = |id: &DefinitionId| self.file(id.file).language.family == family;
        let beside = || among(index.beside(file)).into_iter().filter(is_of_family);
        match family {
            Family::C => anywhere(),
            // An extension may be in any file.
            Family::Swift if in_file.is_empty() => anywhere(),
            Family::Go | Family::CSharp | Family::Ruby if in_file.is_empty() => beside().collect(),
            Family::Rust if in_file.is_empty() => {
                beside().filter(|id| index.among(&[id.file], None, owner).is_empty()).collect()
            }
            _ => in_file,
        }
    }

    /// In Kotlin, `something.name` can be a top-level function that is in scope.
    fn extension(&mut self, file: u32, name: &'a str) -> Option<Vec<DefinitionId>> {
        if self.file(file).language.grammar != ast_grep_language::SupportLang::Kotlin {
            return None;
        }
        self.forget_circles();
        let Target::Definitions(ids) = self.in_scope(file, name, Place::Last)? else { return None };
        ids.iter().all(|id| self.index.definition(*id).kind == DefinitionKind::Function).then_some(ids)
    }

    /// The method that `something.name` probably means.
    fn guess(&self, file: u32, name: &'a str, named_types: &[DefinitionId]) -> Vec<DefinitionId> {
        let has_one_owner = |ids: &[DefinitionId]| {
            ids.iter().all(|id| self.index.definition(*id).owner == self.index.definition(ids[0]).owner)
        };
        if self.index.is_known_to_be_no_member(name) {
            return Vec::new();
        }
        let of_named_types: Vec<DefinitionId> = named_types.iter().flat_map(|id| self.members(*id, name)).collect();
        if !of_named_types.is_empty() || !is_distinctive(name) {
            return if has_one_owner(&of_named_types) { of_named_types } else { Vec::new() };
        }
        let all = self.index.members(self.file(file).language.family, name);
        let is_unmistakable =
            (1..=2).contains(&all.len()) && has_one_owner(&all) && !paths::is_test(&self.file(all[0].file).path);
        if is_unmistakable { all } else { Vec::new() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Link {
    pub file: u32,
    /// The definition in `file` that makes this use.
    pub within: Option<u32>,
    pub line: u32,
    pub to: DefinitionId,
    pub arguments: Option<u8>,
    /// Resolved through scope and imports, not guessed from a method's name.
    pub is_exact: bool,
    pub is_import: bool,
    /// No module, type or value stands before the name.
    pub is_bare: bool,
}

impl Link {
    pub fn from(&self) -> Option<DefinitionId> {
        self.within.map(|index| DefinitionId { file: self.file, index })
    }
}
