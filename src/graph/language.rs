//! The languages that the graph knows, as a table.

use std::sync::OnceLock;

use ast_grep_language::{LanguageExt, SupportLang};
use tree_sitter::Query;

use super::Visibility;

/// How a language finds the code that a name means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Family {
    Rust,
    Python,
    /// JavaScript and TypeScript.
    Script,
    Go,
    /// Java and Kotlin.
    Java,
    CSharp,
    Php,
    /// C and C++.
    C,
    Ruby,
    Swift,
}

impl Family {
    /// Whether a method can be called by its bare name from inside its class.
    pub(super) fn has_implicit_self(self) -> bool {
        matches!(self, Self::Java | Self::CSharp | Self::C | Self::Ruby | Self::Swift)
    }

    /// Whether every file shares one space of names.
    pub(super) fn is_global(self) -> bool {
        matches!(self, Self::C | Self::Ruby | Self::Swift)
    }

    /// Whether an import can give a definition another name.
    pub(super) fn has_aliases(self) -> bool {
        !self.is_global() && self != Self::Go
    }

    /// What stands between a receiver, or a module, and a name. The longest come first.
    pub(super) fn separators(self) -> &'static [&'static str] {
        match self {
            Self::Php => &["?->", "->", "::", "\\"],
            Self::C => &["->", "::", "."],
            _ => &["?.", "&.", "::", "."],
        }
    }

    /// For a definition that the query marks neither as exported nor as private.
    pub(super) fn visibility(self, name: &str, is_declaration: bool) -> Visibility {
        match self {
            Self::Go if name.starts_with(char::is_uppercase) => Visibility::Exported,
            Self::Python if name.starts_with('_') && !name.ends_with("__") => Visibility::Private,
            Self::Python | Self::Php | Self::Ruby => Visibility::Exported,
            Self::C if is_declaration => Visibility::Exported,
            _ => Visibility::Internal,
        }
    }
}

pub struct Language {
    pub grammar: SupportLang,
    pub family: Family,
    extensions: &'static [&'static str],
    query_files: &'static [&'static str],
    /// Compiled on first use, which takes tens of milliseconds.
    query: OnceLock<Query>,
}

macro_rules! languages {
    ($($grammar:ident, $family:ident, [$($extension:literal),+], [$($file:literal),+];)+) => {
        [$(Language {
            grammar: SupportLang::$grammar,
            family: Family::$family,
            extensions: &[$($extension),+],
            query_files: &[$(include_str!(concat!("queries/", $file, ".scm"))),+],
            query: OnceLock::new(),
        }),+]
    };
}

static LANGUAGES: [Language; 15] = languages! {
    Rust, Rust, ["rs"], ["rust"];
    Python, Python, ["py", "pyi"], ["python"];
    JavaScript, Script, ["js", "jsx", "mjs", "cjs"], ["javascript", "javascript-only"];
    TypeScript, Script, ["ts", "mts", "cts"], ["javascript", "typescript"];
    Tsx, Script, ["tsx"], ["javascript", "typescript"];
    Go, Go, ["go"], ["go"];
    Java, Java, ["java"], ["java"];
    C, C, ["c"], ["c", "c-only"];
    Cpp, C, ["h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"], ["c", "cpp"];
    CSharp, CSharp, ["cs"], ["csharp"];
    Ruby, Ruby, ["rb", "rake"], ["ruby"];
    Php, Php, ["php"], ["php"];
    Kotlin, Java, ["kt", "kts"], ["kotlin"];
    Swift, Swift, ["swift"], ["swift"];
    TypeScript, Script, ["vue", "svelte"], ["javascript", "typescript"];
};

impl Language {
    pub fn all() -> &'static [Self] {
        &LANGUAGES
    }

    pub fn of_path(path: &str) -> Option<&'static Self> {
        LANGUAGES.iter().find(|language| crate::paths::has_extension(path, language.extensions))
    }

    /// Unlike its grammar, this is its own.
    pub fn id(&self) -> &'static str {
        self.extensions[0]
    }

    /// Whether its files are Vue or Svelte components, whose code is in `<script>` blocks.
    pub fn is_component(&self) -> bool {
        self.id() == "vue"
    }

    pub fn is_kotlin_or_swift(&self) -> bool {
        matches!(self.grammar, SupportLang::Kotlin | SupportLang::Swift)
    }

    pub(super) fn query(&self) -> &Query {
        let compile = || Query::new(&self.grammar.get_ts_language(), &self.query_files.concat());
        self.query.get_or_init(|| compile().unwrap_or_else(|error| panic!("the query for {}: {error}", self.grammar)))
    }
}
