//! Judges a value by its shape alone: ordinary words, random text, or code.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::MASK;

/// How unlike ordinary text a value must be to count as a credential. The less its surroundings say, the higher.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bar {
    /// Even a word, such as `postgres`.
    Any,
    /// More than words, such as `Summer2024`.
    Unusual,
    Random,
}

/// Words and runs that mark a value as made up.
const PLACEHOLDERS: [&str; 17] = [
    "example",
    "sample",
    "dummy",
    "placeholder",
    "changeme",
    "change_me",
    "change-me",
    "your_",
    "your-",
    "redacted",
    "xxxxx",
    "*****",
    "00000000",
    "1234567",
    "abcdefg",
    "...",
    MASK,
];
/// A value that starts with one of these says something about a credential.
const KEYWORDS: &str = "true false null none nil undefined yes off required optional nullable sometimes string text \
    boolean bool integer number object hashed hidden inherit read write enabled disabled include omit empty unset \
    invalid missing wrong todo env bearer basic utf sha";
/// Keys that are meant to be seen, and digests.
const PUBLIC_PREFIXES: [&str; 6] = ["pk_live_", "pk_test_", "phc_", "sha256-", "sha512-", "sha256:"];
const INTERPOLATIONS: [&str; 12] = ["${", "$(", "#{", "%(", "<%", "{{", "%s", "a-z", "A-Z", "0-9", "\\d", "\\w"];
const SEPARATORS: [char; 6] = ['_', '-', '.', '/', ':', ' '];
const OPERATORS: [char; 5] = [';', '|', '&', '>', '<'];

impl Bar {
    pub fn is_cleared_by(self, value: &str) -> bool {
        if value.len() < 4 || value.contains(MASK) || is_address(value) || is_version_or_date(value) {
            return false;
        }
        if PUBLIC_PREFIXES.iter().any(|prefix| value.starts_with(prefix)) {
            return false;
        }
        if value.contains(char::is_whitespace) {
            return self == Self::Any && is_passphrase(value);
        }
        if is_random(value) {
            return !is_template(value) && (self != Self::Random || value.len() >= 12);
        }
        let is_keyword = pieces(value).next().is_none_or(|first| is_among(first, KEYWORDS));
        if is_keyword || is_reference(value) || could_be_code(value) {
            return false;
        }
        match self {
            Self::Any => !(is_placeholder(value) && is_words(value)),
            Self::Unusual => value.len() >= 6 && !is_words(value) && !is_placeholder(value) && has_letter(value),
            Self::Random => false,
        }
    }
}

/// Whether `word` is in a list of words with spaces between them, in any case.
pub fn is_among(word: &str, list: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|known| known.eq_ignore_ascii_case(word.as_bytes()))
}

pub fn is_placeholder(value: &str) -> bool {
    let lowercase = value.to_ascii_lowercase();
    PLACEHOLDERS.iter().any(|word| lowercase.contains(word))
}

fn has_letter(value: &str) -> bool {
    value.contains(char::is_alphabetic)
}

/// The runs of digits and the words of `camelCase`, `snake_case` and the like.
pub fn pieces(value: &str) -> impl Iterator<Item = &str> {
    let bytes = value.as_bytes();
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(u8::is_ascii_alphanumeric)?;
        let run =
            |from: usize, class: fn(&u8) -> bool| from + bytes[from..].iter().take_while(|byte| class(byte)).count();
        let capitals_end = run(start, u8::is_ascii_uppercase);
        end = if bytes[start].is_ascii_digit() {
            run(start, u8::is_ascii_digit)
        } else if capitals_end - start < 2 {
            run(capitals_end, u8::is_ascii_lowercase)
        } else {
            // The last capital of `XMLParser` starts the next word.
            capitals_end - usize::from(bytes.get(capitals_end).is_some_and(u8::is_ascii_lowercase))
        };
        Some(&value[start..end])
    })
}

fn is_pronounceable(piece: &str) -> bool {
    let is_vowel = |letter: char| "aeiouyAEIOUY".contains(letter);
    let is_unheard_of = |pair: &[u8]| match [pair[0].to_ascii_lowercase(), pair[1].to_ascii_lowercase()] {
        [b'q', next] => !b"ul".contains(&next),
        [b'j' | b'v', next] => b"bfghjkqxz".contains(&next),
        _ => false,
    };
    // A capital marks a word, and some languages make long ones.
    let is_capitalised = piece.starts_with(char::is_uppercase) && piece.ends_with(char::is_lowercase);
    (3..=if is_capitalised { 30 } else { 15 }).contains(&piece.len())
        && !piece.as_bytes().windows(2).any(is_unheard_of)
        && piece.matches(is_vowel).count() * 6 >= piece.len()
        && piece.split(is_vowel).all(|consonants| consonants.len() <= 4)
}

/// How many of a hundred letters and digits are in something that could be a word.
fn word_percentage(value: &str) -> usize {
    let in_words: usize = pieces(value).filter(|piece| is_pronounceable(piece)).map(str::len).sum();
    in_words * 100 / value.bytes().filter(u8::is_ascii_alphanumeric).count().max(1)
}

/// Whether it reads as a word or a name, such as `postgres`, `accessToken` or `DB_PASSWORD_2`.
pub fn is_words(value: &str) -> bool {
    let has_parts = value.contains(SEPARATORS);
    let mut abbreviations = 0;
    for part in value.split(SEPARATORS) {
        let letters = if has_parts { part.trim_end_matches(|digit: char| digit.is_ascii_digit()) } else { part };
        if part.len() - letters.len() > 3 || !letters.chars().all(char::is_alphabetic) {
            return false;
        }
        let count = pieces(letters).count();
        if letters.is_ascii() && (word_percentage(letters) < 70 || count * 3 > letters.len()) {
            if letters.len() > 5 || count > 2 {
                return false;
            }
            abbreviations += usize::from(letters.len() > 2);
        }
    }
    abbreviations <= 2
}

pub fn is_random(value: &str) -> bool {
    let made_up = ["xxxxx", "XXXXX", "EXAMPLE", "0000000000", "123456789", "abcdefg"];
    if value.len() < 8
        || !value.is_ascii()
        || !has_letter(value)
        || is_words(value)
        || made_up.iter().any(|run| value.contains(run))
    {
        return false;
    }
    let count = pieces(value).count();
    let numbers = pieces(value).filter(|piece| piece.as_bytes()[0].is_ascii_digit()).count();
    let scraps = pieces(value).filter(|piece| !is_pronounceable(piece)).count();
    let limit = match numbers {
        _ if scraps >= 3 && value.len() >= 16 && !value.contains(SEPARATORS) => 85,
        0 if count * 3 > value.len() => 70,
        0 => 50,
        1 if value.contains(SEPARATORS) => 50,
        1 => 65,
        2 if value.contains(SEPARATORS) => 60,
        _ => 85,
    };
    (count >= 4 || value.len() >= 12) && word_percentage(value) < limit
}

pub fn is_identifier(value: &str) -> bool {
    let is_part = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '.' | '$');
    value.chars().all(is_part) && !value.starts_with(|first: char| first.is_ascii_digit())
}

/// A URL or a path. Base64 holds slashes too, but not between words.
pub fn is_address(value: &str) -> bool {
    let is_rooted = ["/", "./", "../", "~/"].iter().any(|root| value.starts_with(root));
    let is_path = is_rooted && (!value.contains(char::is_uppercase) || value.contains(['.', '_']));
    let is_plain = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-~".contains(&byte));
    value.contains("://") || (is_path && is_plain) || (value.contains('/') && word_percentage(value) >= 80)
}

fn is_version_or_date(value: &str) -> bool {
    let value = value.trim_start_matches(['^', '~', '>', '<', '=', 'v']);
    let is_number = |part: &str| (1..=4).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit());
    let starts_with_numbers =
        |separator: char| value.contains(separator) && value.split(separator).take(2).all(is_number);
    starts_with_numbers('.') || (starts_with_numbers('-') && value.get(7..8) == Some("-"))
}

/// Several words that are not a sentence for the user: three plain ones, or any with a random one among them.
fn is_passphrase(value: &str) -> bool {
    const SENTENCE_WORDS: &str =
        "a an the is are be not no must your you to of or and for in with password secret token";
    let is_plain = |word: &str| word.chars().all(char::is_alphanumeric) && !is_among(word, SENTENCE_WORDS);
    let is_unlike_a_label =
        !value.starts_with(char::is_uppercase) || value.contains(|digit: char| digit.is_ascii_digit());
    let words: Vec<&str> = value.split(' ').collect();
    let is_inert = |word: &&str| is_plain(word) || (is_random(word) && !could_be_code(word) && !is_reference(word));
    // Of `Bearer v`, only the second word is secret.
    let has_random_word = words.iter().any(|word| is_random(word)) && !is_among(words[0], KEYWORDS);
    (words.len() >= 3 && words.iter().all(|word| is_plain(word)) && is_unlike_a_label)
        || (has_random_word && words.iter().all(is_inert))
}

/// A variable, an alias, a tag, a flag or a blank to fill in.
fn is_reference(value: &str) -> bool {
    let name = value.trim_start_matches(['$', '%', '*', '&', '!', '@', ':', '-', '#', '.', '?', '\\']);
    let is_marked = name.len() < value.len() && is_words(name.trim_end_matches(['%', '@']));
    let is_shell_variable = value.starts_with('$') && is_identifier(name) && !name.contains(char::is_lowercase);
    let is_interpolated = INTERPOLATIONS.iter().any(|mark| value.contains(mark));
    let holds_variable = value.split('$').skip(1).any(|rest| rest.len() > 3 && is_words(rest));
    is_marked || is_shell_variable || is_interpolated || holds_variable || is_template(value)
}

/// Whether brackets enclose all of it or a name in it, or it is a regular expression or a Go struct's tag.
fn is_template(value: &str) -> bool {
    let encloses_a_name = |(open, close): (char, char)| {
        let mut enclosed = value.split(open).skip(1).filter_map(|rest| rest.split_once(close));
        let is_whole = value.trim_start_matches('$').starts_with(open) && value.ends_with(close);
        is_whole || enclosed.any(|(inner, _)| inner.len() > 2 && is_words(inner) && word_percentage(inner) > 60)
    };
    [('{', '}'), ('<', '>'), ('[', ']')].into_iter().any(encloses_a_name)
        || value.contains(":\"")
        || (value.contains('[') && ["a-z", "A-Z", "0-9"].iter().any(|class| value.contains(class)))
}

/// Whether a shell or an interpreter could make something of it.
pub fn could_be_code(value: &str) -> bool {
    let is_command = |part: &str| {
        let word = part.split(['$', '(', ')', '{', '<', '>']).next().unwrap_or_default();
        (word.len() >= 2 && word.bytes().all(|byte| byte.is_ascii_lowercase())) || is_address(part)
    };
    let ends_in_a_name = |before: &str| before.bytes().rev().take_while(u8::is_ascii_lowercase).count() >= 3;
    let has_call = value
        .rsplit_once(')')
        .and_then(|(call, _)| call.rsplit_once('('))
        .is_some_and(|(before, _)| before.split('(').any(ends_in_a_name));
    value.contains(char::is_whitespace)
        || value.matches('`').count() >= 2
        || value.contains("$IFS")
        || value.contains("${IFS")
        || value.split("$(").skip(1).any(is_command)
        || (value.contains(OPERATORS) && value.split(OPERATORS).skip(1).any(is_command))
        || has_call
        || is_address(value)
}

/// The text that `value` is the base64 of.
pub fn from_base64(value: &str) -> Option<String> {
    as_text(STANDARD_NO_PAD.decode(value.trim_end_matches('=')).ok()?)
}

fn from_hex(value: &str) -> Option<String> {
    let byte = |pair: &[u8]| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok();
    as_text(value.as_bytes().chunks(2).map(byte).collect::<Option<_>>()?)
}

fn as_text(bytes: Vec<u8>) -> Option<String> {
    let is_text = bytes.len() >= 8 && bytes.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    if is_text { String::from_utf8(bytes).ok() } else { None }
}

pub fn decodes_to_code(value: &str) -> bool {
    [from_base64(value), from_hex(value)].into_iter().flatten().any(|text| could_be_code(text.trim()))
}
