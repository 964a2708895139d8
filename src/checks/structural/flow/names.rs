//! What well-known names say about a value. Names are compared in snake case and by whole words.

use heck::ToSnakeCase;

use super::value::Origin;
use crate::graph::Family;

const NUMBER_TYPES: &str = "int integer long short float double decimal number bool boolean unsigned size_t pid_t \
    uint int8 int16 int32 int64 uint8 uint16 uint32 uint64 int32_t int64_t uint32_t uint64_t float32 float64 \
    i8 i16 i32 i64 u8 u16 u32 u64 usize isize f32 f64 bigdecimal bigint uuid guid date datetime localdate \
    localdatetime instant time duration literal";
const TEXT_TYPES: &str = "string str char any object";
/// A function with one of these words in its name makes its argument safe.
const CLEANING_WORDS: &str = "escape escaped esc quote quoted sanitize sanitized sanitise purify clean encode \
    encoded htmlspecialchars htmlentities escapeshellarg escapeshellcmd shellescape shelljoin shellquote addslashes \
    urlencode rawurlencode slugify parameterize placeholder placeholders int integer long float double bool boolean \
    int32 int64 uint uuid guid hash md5 sha1 sha256 hexdigest hex base64 date datetime time timestamp kses";
const SAFE_RESULTS: &str = "h e len length size count sum min max abs round floor ceil intval absint floatval \
    number number_format to_i to_f to_fixed atoi itoa strftime isoformat now today uuid4 random strlen index_of \
    array_fill str_repeat repeat fill n_copies filter_var filter_input strip_tags list2cmdline secure_filename \
    table_name primary_key mkdtemp mktemp tempnam getpid range nameof for_html url_for reverse to_sql ordinal";
/// A variable with one of these words in its name was made safe by whoever set it.
const SAFE_WORDS: &str = "placeholder placeholders qmarks bind binds escaped quoted sanitized safe html sql \
    subquery clause column alias class cmd command";
const REQUESTS: &str = "req request r c ctx context event";
const REQUEST_PARTS: &str = "query body params param args form get post values json get_json data headers header \
    cookies cookie url original_url path path_info query_string query_params path_params query_param form_value \
    post_form_value post_form default_query path_value get_parameter get_header get_query_string get_request_uri \
    input query_string_parameters path_parameters match_info";
/// These have other meanings on a receiver with a short name.
const AMBIGUOUS_PARTS: &str = "get post values json data path args input url body header headers";

/// Whether `word` is in a list of words that spaces separate.
pub fn is_in(word: &str, list: &str) -> bool {
    // The first test is many times quicker, and nearly always fails.
    list.contains(word) && list.as_bytes().split(|byte| *byte == b' ').any(|known| known == word.as_bytes())
}

pub fn has_word(snake: &str, list: &str) -> bool {
    snake.split('_').any(|word| is_in(word, list))
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '_').filter(|word| !word.is_empty())
}

pub fn last_word(text: &str) -> &str {
    words(text).next_back().unwrap_or_default()
}

pub fn is_number_type(written: &str) -> bool {
    let written = written.to_lowercase();
    words(&written).any(|word| is_in(word, NUMBER_TYPES)) && !words(&written).any(|word| is_in(word, TEXT_TYPES))
}

/// Whether a function of this name gives something that holds no code.
pub fn gives_safe(snake: &str) -> bool {
    is_in(snake, SAFE_RESULTS) || (has_word(snake, CLEANING_WORDS) && snake != "get_quote")
}

pub fn mentions_cleaning(code: &str) -> bool {
    words(code).any(|word| gives_safe(&word.to_snake_case()))
}

/// The origin of a variable or a member, lowered if its name says that it is safe.
pub fn by_name(name: &str, origin: Origin) -> Origin {
    let is_constant = name.len() > 1 && !name.contains(char::is_lowercase);
    if origin < Origin::Request && (is_constant || has_word(&name.to_snake_case(), SAFE_WORDS)) {
        Origin::Safe
    } else {
        origin
    }
}

/// The origin of a name that the file has not set.
pub fn of_unset(family: Family, name: &str) -> Origin {
    match name {
        "$_GET" | "$_POST" | "$_REQUEST" | "$_COOKIE" | "$_FILES" => Origin::Request,
        "params" | "cookies" if family == Family::Ruby => Origin::Request,
        _ if family == Family::Ruby && name.ends_with("_params") => Origin::Field,
        "ARGV" | "$argv" | "argv" | "args" => Origin::Parameter,
        "req" | "request" | "params" | "$request" => Origin::Field,
        _ if name.starts_with(char::is_uppercase) || name.starts_with("__") => Origin::Safe,
        // In Ruby it is a call of one of the object's own methods.
        _ if family == Family::Ruby && !name.starts_with('@') => by_name(name, Origin::Computed),
        _ => by_name(name, Origin::Unknown),
    }
}

/// The origin of a member or a method's result, where its name and the last word of its receiver tell it.
pub fn of_source(family: Family, receiver: &str, snake: &str) -> Option<Origin> {
    let receiver = receiver.to_lowercase();
    let is_request = is_in(&receiver, REQUESTS) && (receiver.starts_with("req") || !is_in(snake, AMBIGUOUS_PARTS));
    Some(match (receiver.as_str(), snake) {
        _ if is_request && is_in(snake, REQUEST_PARTS) => Origin::Request,
        ("r", "url" | "header") if family == Family::Go => Origin::Request,
        ("location", "hash" | "search" | "href" | "pathname") | ("document", "cookie" | "referrer" | "url") => {
            Origin::Request
        }
        ("mux", "vars") | ("chi", "url_param") | (_, "get_argument" | "get_query_argument" | "get_parameter") => {
            Origin::Request
        }
        ("sys" | "process", "argv") | ("os" | "env", "args") | ("", "input" | "gets" | "prompt") => Origin::Parameter,
        (_, "parse_args" | "read_line" | "next_line") => Origin::Parameter,
        ("process", "env") | ("os", "environ" | "getenv") => Origin::Safe,
        ("", "fetch") | ("axios" | "local_storage" | "localstorage", _) if family == Family::Script => Origin::Field,
        (_, "value" | "val") if family == Family::Script && is_control(&receiver) => Origin::Parameter,
        (_, "text") if family == Family::CSharp && is_control(&receiver) => Origin::Parameter,
        _ => return None,
    })
}

fn is_control(receiver: &str) -> bool {
    ["input", "box", "field", "target", "txt"].iter().any(|sign| receiver.contains(sign))
}

/// The origin of a member of something of that origin.
pub fn of_member(name: &str, object: Origin) -> Origin {
    let snake = name.to_snake_case();
    let snake = snake.strip_prefix("get_").unwrap_or(&snake);
    let is_key = matches!(snake, "id" | "pk" | "ids") || snake.ends_with("_id") || snake.ends_with("_ids");
    match object {
        _ if matches!(snake, "length" | "table_name") => Origin::Safe,
        Origin::Request => object,
        _ if is_in(snake, SAFE_RESULTS) => Origin::Safe,
        // The key of a record is nearly always a number.
        _ if is_key => object.min(Origin::Computed),
        // These are written in capitals without being constants.
        _ if matches!(name, "URL" | "URI" | "IP") => object.min(Origin::Field),
        _ => by_name(name, object.min(Origin::Field)),
    }
}

/// Keys of the environment, and of PHP's `$_SERVER`, that a request sets.
pub fn names_request_variable(code: &str) -> bool {
    let is_set = |word: &str| is_in(word, "QUERY_STRING REQUEST_URI PHP_SELF PATH_INFO HTTP_REFERER HTTP_USER_AGENT");
    code.len() < 40 && words(code).any(is_set)
}

/// `route` is the line above the function, where a decorator may name the parts of an address.
pub fn of_parameter(name: &str, written: &str, route: &str) -> Origin {
    let marks = ["@RequestParam", "@PathVariable", "@QueryParam", "@RequestBody", "[FromQuery", "@Query(", "@Param("];
    let is_routed = |form: String| route.trim_start().starts_with('@') && route.contains(&form);
    if is_routed(format!("<int:{name}>")) || is_routed(format!("<uuid:{name}>")) {
        Origin::Safe
    } else if marks.iter().any(|mark| written.contains(mark))
        || is_routed(format!("{name}>"))
        || is_routed(format!("/{{{name}}}"))
    {
        Origin::Request
    } else if matches!(name, "self" | "cls") {
        Origin::Unknown
    } else {
        by_name(name, Origin::Parameter)
    }
}
