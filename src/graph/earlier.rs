//! What a changed file defined and imported before the change.
//!
//! Most of that version is the bodies of functions that the change left alone. They define nothing, and the new version
//! shows where they are, so they are not parsed again.

use super::symbols::Body;
use super::{Language, PassedOver, Symbols, symbols_only};
use crate::git::{FileDiff, LineKind};

/// `later` is from the new text of `diff`, read in the same language.
pub fn earlier_symbols(
    language: &'static Language,
    diff: &FileDiff,
    later: Option<&Symbols>,
) -> Result<Symbols, PassedOver> {
    super::parse::check_size(diff.old.as_str())?;
    let bodies = later.map_or(&[][..], |symbols| &symbols.bodies);
    let symbols = symbols_only(language, &without_unchanged(bodies, diff))?;
    Ok(Symbols { names: Default::default(), references: Vec::new(), bodies: Vec::new(), ..symbols })
}

/// The old text, in which every line that stays keeps its number.
fn without_unchanged(bodies: &[Body], diff: &FileDiff) -> String {
    let runs = unchanged_runs(diff);
    let mut text = String::new();
    let mut next = 1;
    for body in bodies {
        let run = &runs[runs.partition_point(|run| run.new_start <= body.function.start) - 1];
        let in_old = |line: u32| line - run.new_start + run.old_start;
        // The function's own lines must be unchanged too, or the same statements may have stood outside of it.
        if body.function.end <= run.new_end && in_old(body.statements.start) >= next {
            text.extend((next..in_old(body.statements.start)).map(|number| diff.old.raw_line(number)));
            text.extend(body.statements.clone().map(|_| '\n'));
            next = in_old(body.statements.end);
        }
    }
    text.extend((next..=diff.old.line_count()).map(|number| diff.old.raw_line(number)));
    text
}

/// Lines that both versions have, with no edit between them. It may be empty.
#[derive(Clone, Copy)]
struct Run {
    old_start: u32,
    new_start: u32,
    new_end: u32,
}

/// In order, and the first starts at line 1.
fn unchanged_runs(diff: &FileDiff) -> Vec<Run> {
    let mut runs = Vec::new();
    let mut run = Run { old_start: 1, new_start: 1, new_end: u32::MAX };
    for line in diff.lines().filter(|line| line.kind() != LineKind::Context) {
        let (length, removed, added) = match line.source() {
            (_, number) if line.kind() == LineKind::Removed => (number - run.old_start, 1, 0),
            (_, number) => (number - run.new_start, 0, 1),
        };
        runs.push(Run { new_end: run.new_start + length, ..run });
        run.old_start += length + removed;
        run.new_start += length + added;
    }
    runs.push(run);
    runs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::{Content, Entry};

    fn diff(path: &str, old: &str, new: &str) -> FileDiff {
        let entry = Entry { path: path.to_owned(), old_path: None, old: None, new: None };
        FileDiff::new(&entry, Content::Text(old.into()), Content::Text(new.into()), None).unwrap()
    }

    /// Gives the text that was parsed, once it is known to give what the whole text does.
    #[track_caller]
    fn parsed_text(path: &str, old: &str, new: &str) -> String {
        let language = Language::of_path(path).unwrap();
        let diff = diff(path, old, new);
        let later = symbols_only(language, new).unwrap();
        assert_eq!(earlier_symbols(language, &diff, Some(&later)), earlier_symbols(language, &diff, None));
        without_unchanged(&later.bodies, &diff)
    }

    #[test]
    fn only_the_bodies_that_changed_are_parsed() {
        for (path, old) in [
            (
                "a.rs",
                "fn a() {\n    kept();\n}\nimpl T {\n    fn b() {\n        edited();\n    }\n}\nfn c() {\n    kept();\n}\n",
            ),
            ("a.go", "package a\nfunc a() {\n\tkept()\n}\nfunc b() {\n\tedited()\n}\nfunc c() {\n\tkept()\n}\n"),
            (
                "a.ts",
                "const a = () => {\n  kept()\n}\nit('', () => {\n  edited()\n  on(() => {\n    kept()\n  })\n})\n",
            ),
            ("a.py", "def a():\n    kept()\n    last()\ndef b():\n    edited()\n    last()\n"),
            ("a.rb", "def a\n  kept\n  last\nend\ndef b\n  edited\n  last\nend\n"),
        ] {
            for replacement in ["other", "one()\n    other"] {
                let text = parsed_text(path, old, &old.replace("edited", replacement));
                assert!(text.contains("edited") && !text.contains("kept"), "{text}");
            }
        }
    }

    #[test]
    fn definitions_that_were_wrapped_in_a_function_are_still_read() {
        let old = "const a = 1\nconst b = 2\n";
        assert_eq!(parsed_text("a.js", old, &format!("function main() {{\n{old}}}\n")), old);
    }

    #[test]
    fn a_body_with_an_import_or_an_error_is_still_read() {
        for old in ["fn a() {\n    use b::*;\n    c();\n}\n", "fn a() {\n    let = (;\n    c();\n}\n"] {
            assert_eq!(parsed_text("a.rs", old, &format!("{old}fn d() {{}}\n")), old);
        }
    }
}
