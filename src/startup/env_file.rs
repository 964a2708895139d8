//! Stand-ins for the `.env` files that a command does not get. Most apps only need their variables to be set.

use std::collections::BTreeMap;

use url::Url;

/// The files that frameworks read in development.
pub const ENV_FILES: [&str; 4] = [".env", ".env.local", ".env.development", ".env.development.local"];
pub const EXAMPLES: [&str; 4] = [".env.example", ".env.sample", ".env.template", ".env.local.example"];

/// Long enough for libraries that refuse a short secret.
const MADE_UP: &str = "stand-in-for-a-withheld-value-00";
const PLAIN_WORDS: [&str; 12] =
    ["true", "false", "0", "1", "development", "production", "test", "debug", "info", "localhost", "127.0.0.1", ""];

/// Each variable with its value. Of a value that spans lines, only the first line is given.
pub fn variables(text: &str) -> BTreeMap<&str, &str> {
    let mut variables = BTreeMap::new();
    let mut open_quote = None;
    for line in text.lines().map(str::trim) {
        if let Some(quote) = open_quote {
            if line.contains(quote) {
                open_quote = None;
            }
            continue;
        }
        let Some((name, value)) = line.trim_start_matches("export ").split_once('=') else { continue };
        let name = name.trim();
        let is_a_name = name.chars().all(|own| own.is_ascii_uppercase() || own.is_ascii_digit() || own == '_');
        if name.is_empty() || !is_a_name {
            continue;
        }
        let mut value = value.trim();
        if let Some(quote) = value.chars().next().filter(|first| matches!(first, '"' | '\'' | '`')) {
            let closed = value[1..].split_once(quote);
            open_quote = if closed.is_some() { None } else { Some(quote) };
            value = closed.map_or(&value[1..], |(inside, _)| inside);
        } else if let Some((before, _comment)) = value.split_once(" #") {
            value = before.trim();
        }
        variables.insert(name, value);
    }
    variables
}

/// A file with the variables of `real` and of the project's `example`, and no value that could be a secret.
pub fn stand_in(real: &str, example: &str) -> String {
    let real = variables(real);
    let example = variables(example);
    let mut values = BTreeMap::new();
    for (name, value) in &example {
        let is_secret = ["SECRET", "KEY", "TOKEN"].iter().any(|word| name.contains(word));
        if !value.is_empty() {
            values.insert(*name, *value);
        } else if is_secret {
            values.insert(name, MADE_UP);
        }
    }
    for (name, value) in real {
        if is_harmless(name, value) {
            values.insert(name, value);
        } else if !value.contains("://") {
            // An address is left out, since a made-up one would keep the app from falling back to its own.
            values.entry(name).or_insert(if value.parse::<f64>().is_ok() { "10" } else { MADE_UP });
        }
    }
    let line = |(name, value): (&&str, &&str)| {
        if value.contains([' ', '#']) { format!("{name}=\"{value}\"\n") } else { format!("{name}={value}\n") }
    };
    values.iter().map(line).collect()
}

fn is_harmless(name: &str, value: &str) -> bool {
    if let Ok(url) = Url::parse(value) {
        let is_local = matches!(url.host_str(), Some("localhost" | "127.0.0.1")) && url.scheme() == "http";
        let is_plain_path = url.path().split('/').all(|part| matches!(part, "" | "api" | "v1" | "v2" | "graphql"));
        let is_bare = !value.contains(['@', '?', '#']);
        return is_bare && ((is_local && is_plain_path) || matches!(url.scheme(), "sqlite" | "file"));
    }
    PLAIN_WORDS.contains(&value.to_lowercase().as_str()) || (name.ends_with("PORT") && value.parse::<u16>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stand_in_has_the_names_and_the_harmless_values_only() {
        let real = "export PIN=4711\nPORT=3001 # ours\nDEBUG='True'\nAPI=http://localhost:3001/api\nWORD=hunter\n\
            HOOK=http://localhost:1/hook/abc\nDB=postgres://me:pw@localhost/shop\nPEM=\"--\nABCD==\n--\"\nTITLE=Mine\n";
        assert_eq!(
            stand_in(real, "TITLE=\"A shop\"\nAPI_KEY=\nMAIL=\n").replace(MADE_UP, "?"),
            "API=http://localhost:3001/api\nAPI_KEY=?\nDEBUG=True\nPEM=?\nPIN=10\nPORT=3001\nTITLE=\"A shop\"\nWORD=?\n"
        );
    }
}
