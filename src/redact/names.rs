//! How much a name says that its value is a credential.

use super::values::{self, Bar, is_among};

/// Every name that [`bar`] accepts holds one of these.
pub const KEYWORDS: [&str; 18] = [
    "pass", "pw", "secret", "token", "key", "auth", "cred", "cookie", "salt", "psk", "sig", "session", "bearer",
    "basic", "login", "connect", "webhook", "_pat",
];
/// Matched against the end of the name without its separators, so `PGPASSWORD` counts.
const PASSWORD_ENDINGS: &str = "password passwd passphrase passcode secret secretkey apikey accesskey apitoken authtoken \
    accesstoken requirepass masterauth storepass keypass rootpw bindpw dbpass sshpass";
const SHORT_FOR_PASSWORD: &str = "pass pwd pw psk";
const CREDENTIAL_WORDS: &str = "password passwords passwd passphrase secret secrets token tokens apikey pass pwd pw psk \
    credential credentials creds auth authorization bearer";
const KINDS_OF_KEY: &str =
    "api access private signing encryption master license account app client shared auth session";
/// Beside these, only a random value is a credential.
const HINTS: &str = "key keys cookie salt sig signature session sessionid basic login connect connection webhook pat \
    authenticate authentication oauth";
/// A name that ends in one of these is about a credential, and holds none.
const DESCRIPTIONS: &str = "file path dir url uri endpoint name names id type kind field label header prefix length size \
    count ttl timeout expiry expires at format pattern regex method mode provider class algorithm scope error message \
    text title hint ref env var user username host port version";
const NOT_SECRET: &str = "public pub publishable sha checksum integrity fingerprint cache commit";

/// The bar that a value must clear beside this name. `None` if the name has nothing to do with credentials.
pub fn bar(name: &str) -> Option<Bar> {
    let words: Vec<&str> = values::pieces(name).filter(|piece| !piece.as_bytes()[0].is_ascii_digit()).collect();
    let (last, others) = words.split_last()?;
    let joined = words.concat().to_ascii_lowercase();
    let has = |list: &str| words.iter().any(|word| is_among(word, list));
    let is_variable = !others.is_empty() && !name.contains(char::is_lowercase);
    if PASSWORD_ENDINGS.split(' ').any(|ending| joined.ends_with(ending))
        || (is_variable && (is_among(last, SHORT_FOR_PASSWORD) || *last == "TOKEN"))
    {
        return Some(Bar::Any);
    }
    let is_a_key = is_among(last, "key keys") && others.last().is_some_and(|kind| is_among(kind, KINDS_OF_KEY));
    let is_credential = is_a_key || has(CREDENTIAL_WORDS) || joined.ends_with("token");
    if has(NOT_SECRET) && !is_among(last, CREDENTIAL_WORDS) {
        None
    } else if is_credential && !is_among(last, DESCRIPTIONS) {
        Some(Bar::Unusual)
    } else if is_credential || has(HINTS) || joined.ends_with("key") {
        Some(Bar::Random)
    } else {
        None
    }
}

/// Whether the value only names the credential, as in `ACCESS_TOKEN = "access_token"` or `secret: DB_SECRET`.
pub fn is_label(name: &str, value: &str) -> bool {
    let is_variable = value.contains('_') && !value.contains(char::is_lowercase);
    let repeats = |word: &str| values::pieces(value).any(|piece| piece.eq_ignore_ascii_case(word));
    let has_digit = value.contains(|digit: char| digit.is_ascii_digit());
    values::is_words(value) && (is_variable || (!has_digit && values::pieces(name).last().is_some_and(repeats)))
}

/// Whether a value that stands in a credential's place, with no name beside it, is one.
pub fn is_credential_in_place(value: &str, bar: Bar) -> bool {
    let is_a_label = ["password", "secret", "token", "key"].iter().any(|name| is_label(name, value));
    !value.contains(['\n', '\r']) && bar.is_cleared_by(value) && !is_a_label
}
