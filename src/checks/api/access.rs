//! Where an operation is served and which credentials it takes, in one form for OpenAPI 2 and 3.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::difference::Difference;
use super::document::{Part, Unreadable};

const MAX_ADDRESSES: usize = 1000;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Server {
    /// Empty where the description leaves it open, as is the host.
    scheme: String,
    host: String,
    path: String,
}

impl Server {
    /// A URL here may be relative or hold placeholders, so a URL parser would refuse it.
    fn parse(url: &str) -> Self {
        let (scheme, rest) = url.split_once("//").unwrap_or(("", ""));
        let (host, path) = if rest.is_empty() { ("", url) } else { rest.split_once('/').unwrap_or((rest, "")) };
        Self { scheme: scheme.to_lowercase(), host: host.to_lowercase(), path: path.trim_matches('/').to_owned() }
    }

    fn is_served_by(&self, other: &Self) -> bool {
        let agree = |one: &str, other: &str| one == other || one.is_empty() || other.is_empty();
        self.path == other.path && agree(&self.host, &other.host) && agree(&self.scheme, &other.scheme)
    }
}

impl std::fmt::Display for Server {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let slashes = if self.host.is_empty() { "" } else { "//" };
        write!(formatter, "{}{slashes}{}/{}", self.scheme, self.host, self.path)
    }
}

/// The nearest list of servers counts: the operation's, the path's or the description's.
pub fn servers(root: Part, item: Part, own: Part) -> Result<BTreeSet<Server>, Unreadable> {
    let mut found = BTreeSet::new();
    let nearest = [own, item, root].into_iter().map(|part| part.get("servers")).find(|list| list.items().count() > 0);
    for server in nearest.iter().flat_map(|list| list.items()) {
        let mut urls = vec![server.value["url"].as_str().unwrap_or_default().to_owned()];
        for (name, variable) in server.get("variables").entries() {
            let choices: BTreeSet<String> = (variable.get("enum").items().chain([variable.get("default")]))
                .map(|choice| choice.value.as_str().map_or_else(|| choice.value.to_string(), str::to_owned))
                .collect();
            if urls.len() * choices.len() > MAX_ADDRESSES {
                return Err(format!("a server has more than {MAX_ADDRESSES} addresses"));
            }
            let placeholder = format!("{{{name}}}");
            urls = urls.iter().flat_map(|url| choices.iter().map(|choice| url.replace(&placeholder, choice))).collect();
        }
        found.extend(urls.iter().map(|url| Server::parse(url)));
    }
    let host = root.value["host"].as_str();
    let base_path = root.value["basePath"].as_str();
    if host.is_some() || base_path.is_some() {
        let listed = own.get("schemes").present().unwrap_or(root.get("schemes")).items();
        let mut schemes: Vec<String> = listed.filter_map(|name| Some(format!("{}:", name.value.as_str()?))).collect();
        if schemes.is_empty() {
            schemes.push(String::new());
        }
        for scheme in schemes {
            let host = host.unwrap_or_default().to_lowercase();
            found.insert(Server { scheme, host, ..Server::parse(base_path.unwrap_or_default()) });
        }
    }
    Ok(found)
}

/// The subject of a sentence, and the rest of it.
pub fn compare_servers(old: &BTreeSet<Server>, new: &BTreeSet<Server>) -> Option<(String, Difference)> {
    let remains = |server: &Server| new.contains(server) || new.iter().any(|other| server.is_served_by(other));
    let Some(lost) = old.iter().find(|server| !remains(server)) else {
        // With no server named, paths start at the root.
        if !old.is_empty() || new.iter().any(|server| server.path.is_empty()) {
            return None;
        }
        let based = new.first()?;
        return Some(("The base path".to_owned(), Difference::warning(format!("is now given as `/{}`", based.path))));
    };
    let subject = format!("The server `{lost}`");
    let moved = new.iter().find(|server| server.host == lost.host && server.path != lost.path && !old.contains(server));
    Some(match (moved, new.first()) {
        (Some(moved), _) => ("The base path".to_owned(), Difference::breaking(format!("is now `/{}`", moved.path))),
        (None, Some(other)) if !old.iter().any(remains) => (subject, Difference::breaking(format!("is now `{other}`"))),
        _ => (subject, Difference::unknown("is no longer listed")),
    })
}

/// What a client shows for one scheme. The scheme's name is not part of it, since no client sends that.
#[derive(Default)]
pub struct Credential<'a> {
    scopes: BTreeSet<&'a str>,
    /// Where it can be obtained.
    urls: BTreeSet<&'a str>,
}

/// Credentials that are enough together, by how each is sent.
pub type Requirement<'a> = BTreeMap<String, Credential<'a>>;

/// Any one of them is enough.
pub fn requirements<'a>(root: Part<'a>, own: Part<'a>) -> Result<Vec<Requirement<'a>>, Unreadable> {
    let schemes = root.get("securityDefinitions").present().unwrap_or(root.get("components").get("securitySchemes"));
    let mut found = Vec::new();
    for choice in own.get("security").present().unwrap_or(root.get("security")).items() {
        let mut requirement = Requirement::new();
        for (name, scopes) in choice.entries() {
            let scheme = schemes.get(name).resolved()?;
            let credential = requirement.entry(how_it_is_sent(name, scheme.value)).or_default();
            credential.scopes.extend(scopes.items().filter_map(|scope| scope.value.as_str()));
            for flow in scheme.get("flows").entries().map(|(_, flow)| flow).chain([scheme]) {
                let keys = ["authorizationUrl", "tokenUrl", "openIdConnectUrl"];
                credential.urls.extend(keys.iter().filter_map(|key| flow.value[key].as_str()));
            }
        }
        found.push(requirement);
    }
    if found.is_empty() {
        found.push(Requirement::new());
    }
    Ok(found)
}

fn how_it_is_sent(name: &str, scheme: &Value) -> String {
    let field = |key: &str| scheme[key].as_str().unwrap_or_default();
    match field("type") {
        "apiKey" if field("in") == "header" => format!("header {}", field("name").to_lowercase()),
        "apiKey" => format!("{} {}", field("in"), field("name")),
        "http" => field("scheme").to_lowercase(),
        "" => name.to_owned(),
        other => other.to_owned(),
    }
}

pub fn compare_requirements(old: &[Requirement], new: &[Requirement]) -> Option<Difference> {
    let meets = |held: &Requirement, wanted: &Requirement| {
        wanted.iter().all(|(how, wanted)| {
            held.get(how).is_some_and(|held| wanted.scopes.is_subset(&held.scopes) && held.urls.is_subset(&wanted.urls))
        })
    };
    let refused = old.iter().find(|held| !new.iter().any(|wanted| meets(held, wanted)))?;
    Some(Difference::breaking(if refused.is_empty() { "now needs credentials" } else { "now needs other credentials" }))
}
