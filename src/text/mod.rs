//! The two gates that untrusted text passes on its way out, and small helpers for wording.

pub mod markdown;
pub mod terminal;
pub mod tree;

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few names, and how many more there are.
pub fn name_some<T: AsRef<str>>(names: &[T], most: usize) -> String {
    let shown: Vec<&str> = names.iter().take(most).map(AsRef::as_ref).collect();
    match names.len().saturating_sub(most) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// At most `bytes` of `text`, ending on a whole character.
pub fn prefix(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The identifiers and other words in a text.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_part = |letter: char| letter.is_alphanumeric() || letter == '_';
    // Most of the time goes to decoding characters, which ASCII does not need.
    let may_be_part = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            rest = &rest[rest.as_bytes().iter().position(may_be_part)?..];
            let ascii = rest.bytes().take_while(|byte| byte.is_ascii() && may_be_part(byte)).count();
            let (word, after) = rest.split_at(rest.len() - rest[ascii..].trim_start_matches(is_part).len());
            if !word.is_empty() {
                rest = after;
                return Some(word);
            }
            rest = &rest[rest.ceil_char_boundary(1)..];
        }
    })
}

/// A regular expression that is part of the program.
pub fn pattern(text: &str) -> regex::Regex {
    regex::Regex::new(text).expect("the pattern is valid")
}

/// The end of a program's output, where its complaint usually is.
pub fn last_lines(text: &str, most: usize) -> String {
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).map(|line| prefix(line, 300)).collect();
    lines[lines.len().saturating_sub(most)..].join("\n")
}

/// The usual abbreviation of a commit id.
pub fn short_sha(sha: &str) -> &str {
    prefix(sha, 7)
}

/// A stable hexadecimal name for a sequence of values.
pub fn digest<T: AsRef<[u8]>>(length: usize, parts: impl IntoIterator<Item = T>) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.as_ref().len() as u64).to_le_bytes()).update(part.as_ref());
    }
    hasher.finalize().to_hex()[..length].to_owned()
}

#[cfg(test)]
mod tests {
    proptest::proptest! {
        #[test]
        fn words_are_the_runs_of_letters_digits_and_underscores(text in "[a-c_1 .é→語\\n]{0,20}") {
            let runs = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            let expected: Vec<&str> = runs.filter(|run| !run.is_empty()).collect();
            proptest::prop_assert_eq!(super::words(&text).collect::<Vec<_>>(), expected);
        }
    }
}
