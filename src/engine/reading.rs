//! The read-only tools. Each answers from the pinned snapshot, with credentials masked and key files withheld.

use std::fmt::Write;

use super::Outline;
use super::filing::{MaskedFile, stored_path};
use crate::checks::secrets;
use crate::panel::render_diff;
use crate::panel::tools::ReadFile;
use crate::paths;
use crate::review::{FileRole, Side, Space};
use crate::text::prefix;

const MOST_BYTES: usize = 24_000;
const MOST_LINE_BYTES: usize = 1000;
const MOST_MATCHES: usize = 60;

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
            return Ok(shorten(&list, MOST_BYTES, "\n[more files follow]"));
        };
        let path = self.readable(path)?;
        let (file, entry) =
            change.file(path).zip(self.outline.entries.get(path)).ok_or(format!("{path} is not changed."))?;
        let diff = self.outline.diff(entry).map_err(|error| error.cause)?;
        Ok(shorten(&render_diff(file, &diff), MOST_BYTES, "\n[the diff goes on; use read_file with a range]"))
    }

    pub fn read(&self, arguments: &ReadFile) -> Answer {
        let (path, side) = (self.readable(&arguments.path)?, arguments.side.unwrap_or_default());
        let file = MaskedFile::read(&self.outline.snapshot, side, stored_path(self.space, side, path));
        let text = file.map_err(|error| error.cause)?.ok_or(format!("There is no text file {path}."))?.text;
        let last = arguments.end_line.unwrap_or(u32::MAX).min(text.line_count());
        let mut answer = format!("{path}, {} lines\n", text.line_count());
        for number in arguments.start_line.unwrap_or(1).max(1)..=last {
            if answer.len() > MOST_BYTES {
                _ = write!(answer, "[to go on, read from line {number}]");
                break;
            }
            _ = writeln!(answer, "{number:>4} {}", shorten(text.line(number), MOST_LINE_BYTES, " [the line goes on]"));
        }
        Ok(answer)
    }

    pub fn list(&self, folder: &str) -> Answer {
        let names = self.outline.snapshot.list(tree_path(folder)?).ok_or(format!("There is no folder {folder}."))?;
        Ok(shorten(&names.join("\n"), MOST_BYTES, "\n[more files follow]"))
    }

    /// Lines are matched after masking, so that a search cannot spell out a credential.
    pub fn search(&self, query: &str, within: Option<&str>, is_wanted: impl Fn(&str) -> bool) -> Answer {
        if query.trim().is_empty() || query.contains(['\n', '\0']) {
            return Err("Give one line of text to search for.".to_owned());
        }
        let within = within.map(tree_path).transpose()?.filter(|path| !path.is_empty());
        let snapshot = &self.outline.snapshot;
        let mut found = Vec::new();
        for path in snapshot.files_containing(query, within).map_err(|error| error.cause)? {
            let Some(file) =
                MaskedFile::read(snapshot, Side::Right, &path).ok().flatten().filter(|_| !self.is_withheld(&path))
            else {
                continue;
            };
            let lines = (1..=file.text.line_count()).map(|number| (number, file.text.line(number)));
            let matches = lines.filter(|(_, line)| line.contains(query) && is_wanted(line));
            found.extend(matches.map(|(number, line)| format!("{path}:{number}: {}", shorten(line.trim(), 200, "…"))));
            if found.len() > MOST_MATCHES {
                found.truncate(MOST_MATCHES);
                found.push("[there are more; narrow the search]".to_owned());
                break;
            }
        }
        Ok(if found.is_empty() { "No match.".to_owned() } else { found.join("\n") })
    }

    pub fn find_symbol(&self, name: &str) -> Answer {
        let name = name.rsplit(['.', ':']).next().unwrap_or(name).trim();
        let is_named = |line: &str| line.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
        Ok(format!("Lines that hold the word `{name}`:\n{}", self.search(name, None, is_named)?))
    }

    pub fn history(&self, path: &str) -> Answer {
        let path = Some(tree_path(path)?).filter(|path| !path.is_empty()).unwrap_or(".");
        Ok(secrets::mask(&self.outline.snapshot.history(path, 15).map_err(|error| error.cause)?).into_owned())
    }
}
