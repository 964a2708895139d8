//! Reads the stack trace that a server printed.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

static PYTHON_FRAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"File "([^"]+)", line (\d+)"#));
static PATH_AND_LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"([\w./\[\]@+-][\w./\[\]()@+-]*\.[a-z]+):(\d+)"));
static ERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b\w*(Error|Exception)\b\]?( \[\w+\])?: .*"));
static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*m"));

#[derive(Debug, PartialEq)]
pub struct Trace {
    pub message: String,
    /// Files and lines, the innermost call first.
    pub places: Vec<(String, u32)>,
}

fn places<'a>(pattern: &'a Regex, text: &'a str) -> impl Iterator<Item = (String, u32)> {
    pattern.captures_iter(text).filter_map(|found| Some((found[1].to_owned(), found[2].parse().ok()?)))
}

/// Python prints the innermost call last, and then the message.
fn python(output: &str) -> Option<Trace> {
    let (_, trace) = output.rsplit_once("Traceback (most recent call last):")?;
    let message = trace.lines().find(|line| line.starts_with(|first: char| !first.is_whitespace()))?;
    let mut places: Vec<_> = places(&PYTHON_FRAME, &trace[..trace.find(&format!("\n{message}"))?]).collect();
    places.reverse();
    Some(Trace { message: message.to_owned(), places })
}

/// Node and most others print the message, and then the innermost call.
fn message_first(output: &str) -> Option<Trace> {
    let errors: Vec<_> = ERROR.find_iter(output).collect();
    errors.iter().rev().find_map(|error| {
        let places: Vec<_> = places(&PATH_AND_LINE, &output[error.start()..]).collect();
        (!places.is_empty()).then(|| Trace { message: error.as_str().trim().to_owned(), places })
    })
}

/// The last one in `output`.
pub fn last(output: &str) -> Option<Trace> {
    let output = COLOUR.replace_all(output, "");
    python(&output).or_else(|| message_first(&output))
}

/// What was printed between two looks at the end of a server's output.
pub fn printed_since<'a>(before: &str, now: &'a str) -> &'a str {
    // Once the output is full, its beginning is dropped.
    let mut kept = before;
    while !now.starts_with(kept) {
        let (_, next) = kept.split_at(kept.ceil_char_boundary(1));
        kept = next;
    }
    &now[kept.len()..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_call_comes_first_for_python_and_node() {
        let python = "Traceback (most recent call last):\n  File \"a.py\", line 3, in view\n    total()\n  \
                      File \"b.py\", line 9, in total\nKeyError: 'price'\n127.0.0.1 GET / 500\n";
        let places = vec![("b.py".to_owned(), 9), ("a.py".to_owned(), 3)];
        assert_eq!(last(python), Some(Trace { message: "KeyError: 'price'".to_owned(), places }));
        let node = "TypeError: a is not a function\n    at show (app/[id]/page.js:4:7)\n    at lib/b.js:2:1\n";
        let places = vec![("app/[id]/page.js".to_owned(), 4), ("lib/b.js".to_owned(), 2)];
        assert_eq!(last(node), Some(Trace { message: "TypeError: a is not a function".to_owned(), places }));
    }

    #[test]
    fn only_new_output_is_read() {
        assert_eq!(
            [printed_since("ab", "abcd"), printed_since("abc", "bcde"), printed_since("", "a")],
            ["cd", "de", "a"]
        );
    }
}
