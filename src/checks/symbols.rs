//! Checks that need the code graph. The graph sees no types, macros or reflection, so each check keeps quiet wherever
//! one of those could make it wrong.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use super::Diagnostic;
use super::diagnostic::bug;
use crate::error::Result;
use crate::git::{Snapshot, Text};
use crate::graph::{
    Arity, Definition, DefinitionId, DefinitionKind, Family, FileImpact, Graph, Impact, Link, Visibility,
};
use crate::paths;
use crate::review::{Category, Finding, Kind, Priority, Side};
use crate::text::{count, name_some};

const UNUSED_FUNCTION: &str = "unused-function";
const REMOVED_SYMBOL: &str = "removed-symbol";
const STALE_CALLER: &str = "stale-caller";
pub(super) const RULES: [&str; 3] = [UNUSED_FUNCTION, REMOVED_SYMBOL, STALE_CALLER];

/// Called by a runtime or a tool, by name.
const ENTRY_POINTS: [&str; 17] = [
    "main",
    "Main",
    "init",
    "_",
    "setup",
    "handler",
    "lambda_handler",
    "application",
    "upgrade",
    "downgrade",
    "readObject",
    "writeObject",
    "readResolve",
    "writeReplace",
    "readObjectNoData",
    "constructor",
    "create_app",
];
/// Signs that a file calls functions by names that it puts together.
const REFLECTION: [&str; 10] =
    ["getattr(", "globals()", "locals()", "this[", "window[", "->{", "->$", "[$this", "##", "paste!"];
/// More say nothing new, and would bury everything else.
const MAX_UNUSED: usize = 100;
const MAX_FILES_PER_NAME: usize = 5;

pub fn check(impact: &Impact, snapshot: &Snapshot) -> Result<Vec<Diagnostic>> {
    Ok([unused_functions(impact, snapshot)?, removed_but_used(impact, snapshot), callers_left_behind(impact)].concat())
}

fn head_text(snapshot: &Snapshot, path: &str) -> Text {
    snapshot.text(Side::Right, path).ok().flatten().unwrap_or_default()
}

fn unused_functions(impact: &Impact, snapshot: &Snapshot) -> Result<Vec<Diagnostic>> {
    let graph = impact.graph;
    let was_moved: BTreeSet<&str> =
        impact.files.iter().flat_map(|file| &file.removed).map(|gone| gone.name.as_str()).collect();
    let is_candidate = |id: &DefinitionId| {
        let definition = graph.definition(*id);
        let file = graph.file(id.file);
        let is_ours_to_call = match (definition.visibility, &definition.owner, file.language.family) {
            // The linker offers everything else, and a header offers even what is static.
            (visibility, _, Family::C) => visibility == Visibility::Private && !paths::is_header(&file.path),
            (Visibility::Private, ..) | (Visibility::Internal, None, _) | (Visibility::Internal, _, Family::Rust) => {
                true
            }
            // Python exports by importing or listing a name, which then counts as a mention.
            (Visibility::Exported, None, Family::Python) => {
                !file.path.ends_with("__init__.py") && !file.path.ends_with(".pyi")
            }
            _ => false,
        };
        let name = definition.name.as_str();
        definition.kind == DefinitionKind::Function
            && is_ours_to_call
            && !(definition.is_wired || definition.is_declaration || graph.is_test(*id) || file.symbols.has_errors)
            && !(ENTRY_POINTS.contains(&name)
                || name.starts_with(if file.language.family == Family::Rust { "_" } else { "__" })
                || name.starts_with("pytest_")
                || was_moved.contains(name))
            && graph.uses_of(*id).is_empty()
    };
    let mut candidates = Vec::new();
    for file in impact.files.iter().filter(|file| !paths::is_support(&file.source.path)) {
        let added =
            file.added.iter().filter(|id| is_candidate(id)).map(|id| (graph.definition(*id).name.as_str(), *id));
        let mut unmentioned: BTreeMap<&str, DefinitionId> = added.collect();
        let Some(home) = unmentioned.values().next().map(|id| graph.file(id.file)) else { continue };
        for name in home.symbols.mentioned() {
            _ = unmentioned.remove(name);
        }
        let text = head_text(snapshot, &home.path);
        if !REFLECTION.iter().any(|sign| text.as_str().contains(sign)) {
            candidates.extend(unmentioned.into_values().map(|id| (file, graph.definition(id))));
        }
    }
    // Templates, settings and other languages wire functions up by name too.
    let mentions =
        snapshot.count_words(&candidates.iter().map(|(_, definition)| definition.name.as_str()).collect::<Vec<_>>())?;
    let diagnostic = |(file, definition): (&FileImpact, &Definition)| {
        let finding = Finding {
            body: "Its name appears nowhere else in the repository, so it never runs. Wire it up, or remove it."
                .to_owned(),
            category: Some(Category::Maintainability),
            ..Finding::new(
                Kind::Suggestion,
                Priority::P2,
                format!("Nothing calls the function `{}`", definition.name),
                0.8,
            )
        };
        Diagnostic::new(
            UNUSED_FUNCTION,
            &definition.name,
            finding.at(&file.source.path, definition.line, definition.line),
        )
    };
    Ok(candidates
        .into_iter()
        .filter(|(_, definition)| mentions.get(&definition.name) == Some(&1))
        .take(MAX_UNUSED)
        .map(diagnostic)
        .collect())
}

/// One diagnostic for each file that has such links, on the first, naming the rest.
fn per_file(
    graph: &Graph,
    links: &[&Link],
    rule: &str,
    name: &str,
    describe: impl Fn(&Link) -> Finding,
) -> Vec<Diagnostic> {
    let by_file: Vec<&[&Link]> = links.chunk_by(|one, next| one.file == next.file).collect();
    let diagnostic = |(index, links): (usize, &&[&Link])| {
        let first = links.iter().find(|link| !link.is_import).unwrap_or(&links[0]);
        let mut finding = describe(first).at(&graph.file(first.file).path, first.line, first.line);
        let others: BTreeSet<u32> = links.iter().map(|link| link.line).filter(|line| *line != first.line).collect();
        if !others.is_empty() {
            let lines = name_some(&others.iter().map(u32::to_string).collect::<Vec<_>>(), 8);
            finding.body += &format!(" Also on {} {lines}.", if others.len() == 1 { "line" } else { "lines" });
        }
        if index + 1 == MAX_FILES_PER_NAME && by_file.len() > MAX_FILES_PER_NAME {
            finding.body += &format!(" The same goes for {}.", count(by_file.len() - MAX_FILES_PER_NAME, "more file"));
        }
        Diagnostic::new(rule, name, finding)
    };
    by_file.iter().take(MAX_FILES_PER_NAME).enumerate().map(diagnostic).collect()
}

fn removed_but_used(impact: &Impact, snapshot: &Snapshot) -> Vec<Diagnostic> {
    let head = impact.graph;
    let (graph, removed) = impact.with_removed_definitions();
    let mut diagnostics = Vec::new();
    let mut reported = BTreeSet::new();
    let additions: BTreeMap<&str, _> =
        impact.files.iter().map(|file| (&*file.source.path, LazyCell::new(|| Additions::of(file, snapshot)))).collect();
    for id in removed.into_iter().filter(|id| !graph.uses_of(*id).is_empty()) {
        let definition = graph.definition(id);
        let home = graph.file(id.file);
        let name = definition.name.as_str();
        let family = home.language.family;
        // A method may still be inherited, and where names are global or packages span libraries, so may anything.
        let is_resolved_reliably = matches!(family, Family::Python | Family::Script | Family::Go | Family::Rust) && definition.owner.is_none()
            // Frameworks import names into components unasked.
            && !home.language.is_component();
        let is_own_member =
            definition.visibility == Visibility::Private || matches!(family, Family::Python | Family::Rust);
        if (!is_resolved_reliably && head.named(name).next().is_some())
            || (definition.owner.is_some() && (definition.is_wired || !is_own_member))
        {
            continue;
        }
        let still_resolves = |link: &Link| {
            let file = head.find_file(&graph.file(link.file).path);
            file.is_some_and(|file| {
                head.links_on(file, link.line).iter().any(|used| head.definition(used.to).name == name)
            })
        };
        let importers: BTreeSet<u32> =
            graph.uses_of(id).iter().filter(|link| link.is_import).map(|link| link.file).collect();
        let is_polyfill = LazyCell::new(|| family.has_built_in(name) || was_guarded(snapshot, &home.path, name));
        // Swift's frameworks have too many types to list.
        let is_swift_type = family == Family::Swift && definition.kind == DefinitionKind::Type;
        let may_be_built_in =
            |link: &Link| is_swift_type || (link.is_bare && !importers.contains(&link.file) && *is_polyfill);
        let is_sure = |link: &&Link| {
            link.is_exact
                && !graph.file(link.file).symbols.has_errors
                && !may_be_built_in(link)
                && !still_resolves(link)
        };
        let links: Vec<&Link> = graph.uses_of(id).iter().filter(is_sure).collect();
        // PHP loads a class when it is used, not when it is imported.
        let fails = |link: &&Link| !(link.is_import && family == Family::Php);
        if links.iter().any(fails)
            && !additions.get(&*home.path).is_some_and(|added| added.may_define(&graph, id))
            && reported.insert((id.file, definition.identity()))
        {
            let describe = |_: &Link| {
                let body = format!(
                    "This change removes or renames it in `{}`, so this line fails when it is compiled or reached.",
                    home.path
                );
                bug(
                    Priority::P1,
                    Category::Correctness,
                    0.9,
                    format!("`{}` is still used but no longer exists", definition.full_name()),
                    body,
                )
            };
            diagnostics.extend(per_file(&graph, &links, REMOVED_SYMBOL, name, describe));
        }
    }
    diagnostics
}

/// Whether the base defined it only where the language or the platform lacked it.
fn was_guarded(snapshot: &Snapshot, path: &str, name: &str) -> bool {
    let text = snapshot.text(Side::Left, path).ok().flatten().unwrap_or_default();
    let name = regex::escape(name);
    let guard =
        format!(r#"(?:(?:function|class|interface)_exists\(\s*['"]\\*|HAVE_(?:DECL_)?|defined\?\(?:*)(?i:{name})\b"#);
    regex::Regex::new(&guard).is_ok_and(|guard| guard.is_match(text.as_str()))
}

/// What the change writes in a file that lost definitions.
struct Additions {
    /// The added lines that hold each word, comments apart.
    lines_with: BTreeMap<String, Vec<u32>>,
    text: Text,
}

impl Additions {
    fn of(file: &FileImpact, snapshot: &Snapshot) -> Self {
        let text = head_text(snapshot, &file.source.path);
        let mut lines_with = BTreeMap::<_, Vec<_>>::new();
        for number in &file.source.lines.added {
            let line = text.line(*number).trim_start();
            if !["//", "# ", "*"].iter().any(|start| line.starts_with(start)) {
                let words = line.split(|character: char| !character.is_alphanumeric() && !"_$#".contains(character));
                for word in words {
                    lines_with.entry(word.to_owned()).or_default().push(*number);
                }
            }
        }
        Self { lines_with, text }
    }

    /// Whether they hold the name in a way that the graph does not take for a use, as a macro does.
    fn may_define(&self, graph: &Graph, removed: DefinitionId) -> bool {
        let calls = graph.uses_of(removed).iter().filter(|link| link.file == removed.file && link.arguments.is_some());
        let calls: BTreeSet<u32> = calls.map(|link| link.line).collect();
        let mut lines = self.lines_with.get(&graph.definition(removed).name).into_iter().flatten();
        graph.file(removed.file).symbols.has_errors
            || self.may_answer_for(graph.definition(removed))
            || lines.any(|line| !calls.contains(line))
    }

    /// Python asks the `__getattr__` of a class, or of the module, for a name that it lacks.
    fn may_answer_for(&self, removed: &Definition) -> bool {
        let text = self.text.as_str();
        if removed.owner.is_some() {
            return text.contains("def __getattr__");
        }
        let mut lines = text.lines().skip_while(|line| !line.starts_with("def __getattr__"));
        if lines.next().is_none() {
            return false;
        }
        let body: Vec<&str> = lines.take_while(|line| !line.starts_with(char::is_alphabetic)).collect();
        let has = |sign: &str| body.iter().any(|line| line.contains(sign));
        // The usual one serves a few old names, which it spells out, and refuses the rest.
        let spells_out_its_names =
            has("raise AttributeError") && (has("name == ") || has("name in {") || has("name in ("));
        let is_quoted = ['"', '\''].iter().any(|quote| text.contains(&format!("{quote}{}{quote}", removed.name)));
        !spells_out_its_names || is_quoted || REFLECTION.iter().any(|sign| has(sign))
    }
}

fn callers_left_behind(impact: &Impact) -> Vec<Diagnostic> {
    let graph = impact.graph;
    let mut diagnostics = Vec::new();
    for (id, before) in impact.files.iter().flat_map(|file| &file.resigned) {
        let after = graph.definition(*id);
        let home = graph.file(id.file);
        let Some((old, new)) = before.arity.zip(after.arity).filter(|(old, new)| old != new) else { continue };
        let family = home.language.family;
        let namesakes = || graph.named(&after.name);
        // Finding the namesakes of a common name parses many files.
        let twins = LazyCell::new(|| namesakes().filter(|(_, other)| !other.is_declaration).count());
        let has_overloads = match family {
            Family::Java | Family::CSharp | Family::Swift | Family::C => {
                namesakes().count() > 1 + usize::from(family == Family::C)
            }
            _ => graph.definitions_in(id.file).filter(|(_, other)| other.identity() == after.identity()).count() > 1,
        };
        // In C++ the declaration holds the default arguments.
        let defaults_are_elsewhere =
            family == Family::C && !after.is_declaration && namesakes().any(|(_, other)| other.is_declaration);
        if has_overloads
            || defaults_are_elsewhere
            || home.symbols.has_errors
            || (after.is_annotated && family != Family::Rust && family != Family::Java)
        {
            continue;
        }
        // JavaScript runs any call, and its authors leave trailing arguments out on purpose.
        let is_legal =
            home.language.grammar == ast_grep_language::SupportLang::JavaScript || home.language.is_component();
        let new = if is_legal { Arity { least: 0, ..new } } else { new };
        let is_left_behind = |link: &&Link| {
            let is_known = link.is_exact || (!impact.is_on_added_line(link) && *twins == 1);
            // A method can also be called through its type, with the receiver as one more argument.
            let passes_receiver = |given: u8| {
                after.owner.is_some()
                    && matches!(family, Family::Python | Family::Rust)
                    && given > 0
                    && new.takes(given - 1)
                    && impact.is_on_added_line(link)
            };
            is_known
                && link.arguments.is_some_and(|given| old.takes(given) && !new.takes(given) && !passes_receiver(given))
        };
        let links: Vec<&Link> = graph.uses_of(*id).iter().filter(is_left_behind).collect();
        let describe = |link: &Link| {
            let given = count(usize::from(link.arguments.unwrap_or_default()), "argument");
            let outcome = if is_legal {
                "so the last is lost, or the others no longer line up"
            } else {
                "so it fails when it is compiled or reached"
            };
            let body = format!(
                "The change makes its number of arguments {new} instead of {old} (`{}:{}`). This call still passes {given}, {outcome}.",
                home.path, after.line
            );
            let (priority, confidence) =
                if is_legal { (Priority::P2, 0.6) } else { (Priority::P1, if link.is_exact { 0.9 } else { 0.7 }) };
            bug(
                priority,
                Category::Correctness,
                confidence,
                format!("This call no longer fits `{}`", after.full_name()),
                body,
            )
        };
        diagnostics.extend(per_file(graph, &links, STALE_CALLER, &after.name, describe));
    }
    diagnostics
}
