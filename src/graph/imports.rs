//! Which module an import names.

use super::SourceFile;
use super::index::{Index, ModuleId};
use super::language::Family;
use super::modules::{ancestors, key_of, stem};
use crate::paths;
use crate::paths::join;

impl Index {
    /// The module that an import's source names, for languages where that is a matter of paths alone.
    pub(super) fn imported_module(&self, file: &SourceFile, source: &str) -> Option<ModuleId> {
        let family = file.language.family;
        let folder = paths::split(&file.path).0;
        let find = |key: &str| self.module(family, key);
        match family {
            Family::Python => self.python_module(folder, source),
            Family::Script => self.script_module(folder, source),
            Family::Go => match self.package_path(family, source) {
                Some(key) => find(&key),
                // With no `go.mod` to say where the repository's paths begin, any ending may be one.
                None if !self.packages.iter().any(|package| package.family == family) => {
                    source.match_indices('/').find_map(|(slash, _)| find(&source[slash + 1..]))
                }
                None => None,
            },
            _ => find(source),
        }
    }

    /// Where in the repository a path that starts with a package's name leads.
    pub(super) fn package_path(&self, family: Family, source: &str) -> Option<String> {
        let packages = self.packages.iter().filter(|package| package.family == family);
        let inside = packages.filter_map(|package| Some((package, source.strip_prefix(&package.name)?)));
        let (package, rest) =
            inside.filter(|(_, rest)| rest.is_empty() || rest.starts_with('/')).min_by_key(|(_, rest)| rest.len())?;
        join(&package.folder, rest.trim_start_matches('/'))
    }

    fn python_module(&self, folder: &str, source: &str) -> Option<ModuleId> {
        let find = |root: &str, path: &str| self.module(Family::Python, &join(root, &path.replace('.', "/"))?);
        let relative = source.trim_start_matches('.');
        if let Some(up) = (source.len() - relative.len()).checked_sub(1) {
            return find(ancestors(folder).nth(up)?, relative);
        }
        // Inside a package, `import json` never means a neighbour called `json.py`.
        let mut nearby = ancestors(folder).filter(|root| !self.python_packages.contains(*root));
        nearby
            .find_map(|root| find(root, source))
            .or_else(|| self.python_roots.iter().find_map(|root| find(root, source)))
    }

    fn script_module(&self, folder: &str, source: &str) -> Option<ModuleId> {
        let find = |root: &str, path: &str| self.script_at(&join(root, path)?);
        if source.starts_with('.') {
            return find(folder, source);
        }
        let configs = ancestors(folder).find_map(|folder| self.tsconfigs.get(folder));
        let mut aliased = configs.into_iter().flatten().flat_map(|config| config.candidates(source));
        if let Some(module) = aliased.find_map(|path| self.script_at(&path)) {
            return Some(module);
        }
        // SvelteKit declares this alias in a file that is not committed.
        if let Some(rest) = source.strip_prefix("$lib") {
            return ancestors(folder).find_map(|root| find(root, &format!("src/lib{rest}")));
        }
        if let Some(path) = self.package_path(Family::Script, source) {
            return find(&path, "src").or_else(|| find(&path, ""));
        }
        // The usual aliases for a project's source folder.
        let aliased = ["@/", "~/", "#/"]
            .iter()
            .find_map(|alias| source.strip_prefix(alias))
            .or(source.starts_with("src/").then_some(source))?;
        ancestors(folder).find_map(|root| find(root, aliased).or_else(|| find(root, &format!("src/{aliased}"))))
    }

    /// The script at a path, which may leave out its extension or its `index`.
    fn script_at(&self, path: &str) -> Option<ModuleId> {
        let find = |key: &str| {
            let key = if key == "index" { "" } else { key.strip_suffix("/index").unwrap_or(key) };
            self.module(Family::Script, key).filter(|module| self.has_files(*module))
        };
        let has_extension = super::Language::of_path(path).is_some_and(|language| language.family == Family::Script);
        find(path).or_else(|| if has_extension { find(stem(path)) } else { None })
    }

    /// The module at the root of a Rust file's crate.
    pub(super) fn crate_root(&self, file: &SourceFile) -> Option<ModuleId> {
        let mut above = ancestors(paths::split(&file.path).0);
        self.module(Family::Rust, above.find(|folder| self.crate_roots.contains(*folder)).unwrap_or(key_of(file)))
    }
}
