//! Well-known functions that take a credential by position, so that no name stands beside it.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::span::Span;
use super::values::Bar;
use super::{lists, names};

/// How far past a function's name its arguments are read.
const MAX_CALL: usize = 1024;
/// How a call starts, and the position of its credential, from 0.
const CALLS: [(&str, usize); 27] = [
    ("PDO(", 2),
    ("mysqli(", 2),
    ("mysqli_connect(", 2),
    ("mysql_connect(", 2),
    ("DriverManager.getConnection(", 2),
    ("new Sequelize(", 2),
    ("WiFi.begin(", 1),
    ("WiFi.softAP(", 1),
    (".addAP(", 1),
    ("jwt.sign(", 1),
    ("jwt.verify(", 1),
    ("jwt.encode(", 1),
    ("jwt.decode(", 1),
    ("JWT.sign(", 1),
    ("JWT.verify(", 1),
    ("JWT.encode(", 1),
    ("JWT.decode(", 1),
    ("JWT::encode(", 1),
    ("createHmac(", 1),
    ("hash_hmac(", 2),
    ("hmac.new(", 0),
    ("Algorithm.HMAC256(", 0),
    ("bcrypt.hash(", 0),
    ("bcrypt.hashSync(", 0),
    ("bcrypt.hashpw(", 0),
    ("Fernet(", 0),
    ("createCipheriv(", 1),
];

static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let starts = CALLS.map(|(start, _)| start);
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(starts).expect("the names are valid")
});

pub fn find(text: &str, lowest: Bar) -> Vec<Span> {
    let mut found = Vec::new();
    for call in FINDER.find_iter(text) {
        let (_, position) = CALLS[call.pattern().as_usize()];
        let within_reach = &text[..text.floor_char_boundary(call.end() + MAX_CALL)];
        if let Some((arguments, _)) = lists::items(within_reach, call.end())
            && let Some(span) = arguments.get(position).and_then(|argument| lists::string_content(text, argument))
            && names::is_credential_in_place(&text[span.clone()], lowest)
        {
            found.push(span);
        }
    }
    found
}
