//! The read-only tools. Each answers from the pinned snapshot, with credentials masked and key files withheld.

use std::collections::HashMap;
use std::fmt::Write;

use crate::analysis::{MaskedFile, Outline};
use crate::graph::{Graph, Link};
use crate::panel::render_diff;
use crate::panel::tools::ReadFile;
use crate::review::{FileRole, Side, Space};
use crate::space::stored_path;
use crate::text::prefix;
use crate::{paths, redact};

const MAX_BYTES: usize = 48_000;
const MAX_LINE_BYTES: usize = 1000;
const MAX_MATCHES: usize = 60;
const MAX_DEFINITIONS: usize = 6;
/// Of the definitions' own code, shared among those that have the name.
const MAX_DEFINITION_LINES: usize = 80;
const MAX_USES: usize = 20;

type Answer = Result<String, String>;

pub struct Reader<'a> {
    pub outline: &'a Outline,
    pub space: &'a Space,
}

fn shorten(text: &str, bytes: usize, advice: &str) -> String {
    if text.len() <= bytes { text.to_owned() } else { format!("{}{advice}", prefix(text, bytes)) }
}

/// The path as git's trees spell it. Anything that could be another spelling of a withheld file is refused.
fn tree_path(path: &str) -> Result<&str, String> {
    let plain = path.trim_start_matches("./").trim_end_matches('/');
    match plain {
        "" | "." => Ok(""),
        _ if plain.split('/').any(|part| matches!(part, "" | "." | "..")) => {
            Err(format!("`{path}` is not a path from the repository's root."))
        }
        _ => Ok(plain),
    }
}

impl Reader<'_> {
    fn is_withheld(&self, path: &str) -> bool {
        self.space.change.file(path).map_or_else(|| paths::role(path), |file| file.role) == FileRole::Credentials
    }

    fn readable<'p>(&self, path: &'p str) -> Result<&'p str, String> {
        let path = tree_path(path)?;
        if self.is_withheld(path) {
            Err(format!("{path} may hold credentials and is never shown to a model."))
        } else {
            Ok(path)
        }
    }

    pub fn diff(&self, path: Option<&str>) -> Answer {
        let change = &self.space.change;
        let Some(path) = path.filter(|path| !path.is_empty()) else {
            let list: String =
                change.files.iter().map(|file| format!("{} +{} -{}\n", file.path, file.added, file.removed)).collect();
            return Ok(shorten(&list, MAX_BYTES, "\n[more files follow]"));
        };
        let path = self.readable(path)?;
        let (file, entry) =
            change.file(path).zip(self.outline.entries.get(path)).ok_or(format!("{path} is not changed."))?;
        let diff = self.outline.diff(entry).map_err(|error| error.cause)?;
        Ok(shorten(&render_diff(file, &diff), MAX_BYTES, "\n[the diff goes on; use read_file with a range]"))
    }

    pub fn read(&self, arguments: &ReadFile) -> Answer {
        let path = self.readable(&arguments.path)?;
        let side = arguments.side.unwrap_or_default();
        let file = MaskedFile::read(&self.outline.snapshot, side, stored_path(self.space, side, path));
        let text = file.map_err(|error| error.cause)?.ok_or(format!("There is no text file {path}."))?.text;
        let last = arguments.end_line.unwrap_or(u32::MAX).min(text.line_count());
        let mut answer = format!("{path}, {} lines\n", text.line_count());
        for number in arguments.start_line.unwrap_or(1).max(1)..=last {
            if answer.len() > MAX_BYTES {
                _ = write!(answer, "[to go on, read from line {number}]");
                break;
            }
            // The outputs that are left out of a notebook stand as blank lines.
            if crate::git::Notebook::is_at(path) && text.line(number).is_empty() {
                continue;
            }
            _ = writeln!(answer, "{number:>4} {}", shorten(text.line(number), MAX_LINE_BYTES, " [the line goes on]"));
        }
        Ok(answer)
    }

    pub fn list(&self, folder: &str) -> Answer {
        let names = self.outline.snapshot.list(tree_path(folder)?).ok_or(format!("There is no folder {folder}."))?;
        Ok(shorten(&names.join("\n"), MAX_BYTES, "\n[more files follow]"))
    }

    /// Lines are matched after masking, so that a search cannot spell out a credential.
    pub fn search(&self, query: &str, within: Option<&str>, is_wanted: impl Fn(&str) -> bool) -> Answer {
        if query.trim().is_empty() || query.contains(['\n', '\0']) {
            return Err("Give one line of text to search for.".to_owned());
        }
        let within = within.map(tree_path).transpose()?.filter(|path| !path.is_empty());
        let snapshot = &self.outline.snapshot;
        let mut found = Vec::new();
        let mut holders = snapshot.files_containing(&[query], within.as_slice()).map_err(|error| error.cause)?;
        // Bundles and lock files hold nearly every word, so they are searched only if nothing else has it.
        if holders.iter().any(|path| !paths::role(path).is_folded()) && within.is_none() {
            holders.retain(|path| !paths::role(path).is_folded() || self.space.change.file(path).is_some());
        }
        for path in holders {
            if self.is_withheld(&path) {
                continue;
            }
            let Ok(Some(file)) = MaskedFile::read(snapshot, Side::Right, &path) else {
                continue;
            };
            let lines = (1..=file.text.line_count()).map(|number| (number, file.text.line(number)));
            let matches = lines.filter(|(_, line)| line.contains(query) && is_wanted(line));
            found.extend(matches.map(|(number, line)| format!("{path}:{number}: {}", shorten(line.trim(), 200, "…"))));
            if found.len() > MAX_MATCHES {
                found.truncate(MAX_MATCHES);
                found.push("[there are more; narrow the search]".to_owned());
                break;
            }
        }
        Ok(if found.is_empty() { "No match.".to_owned() } else { found.join("\n") })
    }

    /// From the graph, or by searching for the word if the graph has no such definition.
    pub fn find_symbol(&self, graph: &Graph, query: &str) -> Answer {
        let mut parts = query.trim().trim_end_matches("()").rsplit(['.', ':']).filter(|part| !part.is_empty());
        let name = parts.next().unwrap_or_default();
        let owner = parts.next();
        let mut found: Vec<_> = graph.named(name).collect();
        if owner.is_some() && found.iter().any(|(_, definition)| definition.owner.as_deref() == owner) {
            found.retain(|(_, definition)| definition.owner.as_deref() == owner);
        }
        if found.is_empty() {
            let is_named = |line: &str| crate::text::words(line).any(|word| word == name);
            return Ok(format!(
                "The code graph has no `{name}`. Lines that hold the word:\n{}",
                self.search(name, None, is_named)?
            ));
        }
        found.sort_by_key(|(id, _)| self.space.change.file(&graph.file(id.file).path).is_none());
        let mut texts = HashMap::new();
        let mut line_of = |file: u32, line: u32| {
            let path = &graph.file(file).path;
            let text = texts.entry(file).or_insert_with(|| {
                if self.is_withheld(path) {
                    return None;
                }
                MaskedFile::read(&self.outline.snapshot, Side::Right, path).ok().flatten()
            });
            shorten(text.as_ref().map_or("", |file| file.text.line(line)), 200, "…")
        };
        let shown = found.len().min(MAX_DEFINITIONS);
        let mut answer = String::new();
        for (id, definition) in found.iter().take(shown) {
            let name = definition.full_name();
            let path = &graph.file(id.file).path;
            _ = writeln!(answer, "{name}, at {path}:{} to line {}", definition.line, definition.end_line);
            for number in (definition.start_line..=definition.end_line).take(MAX_DEFINITION_LINES / shown) {
                _ = writeln!(answer, "{number:>4} {}", line_of(id.file, number));
            }
            let mut uses: Vec<&Link> = graph.uses_of(*id).iter().filter(|link| !link.is_import).collect();
            uses.sort_by_key(|link| graph.is_from_test(link));
            _ = writeln!(answer, "Uses: {}", uses.len());
            for link in uses.iter().take(MAX_USES / shown) {
                let doubt = if link.is_exact { "" } else { "probably " };
                let path = &graph.file(link.file).path;
                let code = line_of(link.file, link.line);
                _ = writeln!(answer, "  {doubt}{path}:{}: {}", link.line, code.trim());
            }
        }
        if found.len() > MAX_DEFINITIONS {
            _ = writeln!(answer, "[{} more definitions; name the type]", found.len() - MAX_DEFINITIONS);
        }
        Ok(answer + "Uses through interfaces, injection or reflection are not listed; `search` finds every mention.")
    }

    pub fn history(&self, path: &str) -> Answer {
        let path = Some(tree_path(path)?).filter(|path| !path.is_empty()).unwrap_or(".");
        Ok(redact::mask(&self.outline.snapshot.history(path, 15).map_err(|error| error.cause)?).into_owned())
    }
}
