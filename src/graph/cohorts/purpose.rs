//! What a file is for, by its name.

use crate::graph::Language;
use crate::paths;

const MANIFESTS: [&str; 9] = [
    "Cargo.toml",
    "Gemfile",
    "build.gradle",
    "composer.json",
    "go.mod",
    "package.json",
    "pom.xml",
    "pyproject.toml",
    "setup.cfg",
];
const BUILD_FILES: [&str; 3] = ["tox.ini", "tsconfig.json", "Makefile"];
const TRANSLATION_FOLDERS: [&str; 5] = ["i18n", "l10n", "locale", "locales", "translations"];
const RELEASE_NOTES: [&str; 5] = ["CHANGES", "CHANGELOG", "NEWS", "HISTORY", "README"];
const SCHEMA_EXTENSIONS: [&str; 8] = ["sql", "prisma", "proto", "graphql", "gql", "avsc", "thrift", "xsd"];
const MIGRATION_FOLDERS: [&str; 5] = ["migrations", "migration", "migrate", "alembic", "knex_migrations"];
const SETTINGS_EXTENSIONS: [&str; 10] =
    ["toml", "json", "yaml", "yml", "ini", "cfg", "mod", "properties", "csproj", "pbxproj"];

/// Also the order of reading, within a cohort and between cohorts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Code,
    /// A schema or a migration.
    Schema,
    Settings,
    Translation,
    Documentation,
    Test,
    Folded,
}

fn is_schema(path: &str) -> bool {
    let (folder, name) = paths::split(path);
    let is_in_migrations =
        folder.split('/').any(|folder| MIGRATION_FOLDERS.iter().any(|known| known.eq_ignore_ascii_case(folder)));
    let is_numbered = || name.contains(|character: char| character.is_ascii_digit());
    let describes_data = ["schema.", "openapi.", "swagger."].iter().any(|word| name.contains(word))
        && paths::has_extension(name, &["json", "yaml", "yml", "rb"]);
    paths::has_extension(name, &SCHEMA_EXTENSIONS)
        || (is_in_migrations && is_numbered())
        || paths::without_extension(name) == "migrations"
        || describes_data
}

/// It lists the project's dependencies.
pub fn is_manifest(path: &str) -> bool {
    let name = paths::split(path).1;
    MANIFESTS.contains(&name) || (path.contains("requirements") && paths::has_extension(name, &["txt", "in"]))
}

/// A file about building or checking the project. Its words are those of tools, not of the change's topic.
pub fn is_tooling(path: &str) -> bool {
    let name = paths::split(path).1;
    is_manifest(path) || BUILD_FILES.contains(&name) || name.starts_with('.') || path.starts_with(".github/")
}

/// The texts of one language, such as `locales/pt-BR.json` or `i18n/de/admin.php`.
fn is_translation(path: &str) -> bool {
    let names_a_language = |part: &str| {
        let language = part.split(['-', '_']).next().unwrap_or(part);
        part.len() <= "zh-Hant".len() && language.len() == 2 && language.bytes().all(|byte| byte.is_ascii_lowercase())
    };
    let parts = paths::without_extension(path).split(['/', '.']);
    let mut below = parts.skip_while(|part| !TRANSLATION_FOLDERS.contains(part)).skip(1);
    paths::has_extension(path, &["po", "pot"]) || below.any(names_a_language)
}

/// Input or expected output, in a folder that is named for testing.
fn is_test_data(path: &str) -> bool {
    let is_code = Language::of_path(path).is_some() || paths::language_without_graph(path).is_some();
    let is_for_tests = |folder: &str| folder != "latest" && (folder.starts_with("test") || folder.ends_with("test"));
    !is_code && paths::split(path).0.split('/').any(is_for_tests)
}

impl Purpose {
    pub fn of(path: &str, is_folded: bool) -> Self {
        let name = paths::split(path).1;
        let is_settings = paths::has_extension(name, &SETTINGS_EXTENSIONS)
            || (is_tooling(path) && Language::of_path(path).is_none())
            || name.starts_with('.');
        // A page or a workflow may be called `tests` without being one.
        let is_test = if is_settings || paths::is_documentation(path) {
            paths::is_test(&format!("{}/", paths::split(path).0))
        } else {
            paths::is_test(path) || is_test_data(path)
        };
        match () {
            () if is_folded => Self::Folded,
            () if is_test => Self::Test,
            () if paths::is_documentation(path) || RELEASE_NOTES.contains(&paths::without_extension(name)) => {
                Self::Documentation
            }
            () if is_translation(path) => Self::Translation,
            () if is_schema(path) => Self::Schema,
            () if is_settings => Self::Settings,
            () => Self::Code,
        }
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::Code => "code",
            Self::Schema => "schema",
            Self::Settings => "settings",
            Self::Translation => "translations",
            Self::Documentation => "docs",
            Self::Test => "tests",
            Self::Folded => "folded",
        }
    }
}
