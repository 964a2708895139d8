//! Reads a description's operations. OpenAPI 2 and 3 are read into one form, so either can be compared with either.

use std::collections::{BTreeMap, BTreeSet};

use super::access::{self, Requirement, Server};
use super::document::{Part, Unreadable};
use super::kind::Kind;
use super::shape::alternatives;

const METHODS: [&str; 9] = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
/// Also stands for the media type where OpenAPI 2 names none.
pub const ANY_MEDIA: &str = "*/*";

/// A parameter, or a response's header.
pub struct Field<'a> {
    pub name: &'a str,
    pub is_required: bool,
    pub schema: Part<'a>,
    /// How its value is written down.
    pub style: String,
}

/// By location, and name or position.
pub type Fields<'a> = BTreeMap<(&'a str, String), Field<'a>>;

pub struct Media<'a> {
    pub schema: Option<Part<'a>>,
    pub encoding: Part<'a>,
}

/// A request or a response.
pub struct Message<'a> {
    pub fields: Fields<'a>,
    pub needs_body: bool,
    /// By media type.
    pub content: BTreeMap<String, Media<'a>>,
    /// References to parts of it that lie outside the repository.
    pub foreign: BTreeSet<&'a str>,
}

pub struct Operation<'a> {
    pub path: &'a str,
    pub request: Message<'a>,
    pub responses: BTreeMap<&'a str, Message<'a>>,
    pub servers: BTreeSet<Server>,
    pub requirements: Vec<Requirement<'a>>,
    /// As written, since one may refer back to itself.
    pub callbacks: Part<'a>,
}

/// By its path without the names of parameters, and its method.
pub type Operations<'a> = BTreeMap<(String, &'static str), Operation<'a>>;

/// `section` is `paths` or `webhooks`.
pub fn operations<'a>(root: Part<'a>, section: &str) -> Result<Operations<'a>, Unreadable> {
    let mut found = Operations::new();
    for (path, item) in root.get(section).entries() {
        let unnamed: Vec<&str> =
            path.split('{').map(|piece| piece.split_once('}').map_or(piece, |(_, rest)| rest)).collect();
        add_path(&mut found, root, &unnamed.join("{}"), path, item)?;
    }
    Ok(found)
}

/// The paths that are described outside the repository, each with its reference.
pub fn foreign_paths<'a>(root: Part<'a>, section: &str) -> Result<BTreeMap<&'a str, &'a str>, Unreadable> {
    let mut found = BTreeMap::new();
    for (path, item) in root.get(section).entries() {
        if let Some(reference) = item.resolved()?.value["$ref"].as_str() {
            found.insert(path, reference);
        }
    }
    Ok(found)
}

/// By the expression that gives their address, and their method.
pub fn callbacks<'a>(root: Part<'a>, operation: &Operation<'a>) -> Result<Operations<'a>, Unreadable> {
    let mut found = Operations::new();
    for (_, callback) in operation.callbacks.entries() {
        for (expression, item) in callback.resolved()?.entries() {
            add_path(&mut found, root, expression, expression, item)?;
        }
    }
    Ok(found)
}

fn add_path<'a>(
    found: &mut Operations<'a>,
    root: Part<'a>,
    key: &str,
    path: &'a str,
    item: Part<'a>,
) -> Result<(), Unreadable> {
    if path.starts_with("x-") {
        return Ok(());
    }
    let item = item.resolved()?;
    for method in METHODS {
        if let Some(own) = item.get(method).present() {
            found.insert((key.to_owned(), method), operation(root, path, item, own.resolved()?)?);
        }
    }
    Ok(())
}

fn operation<'a>(root: Part<'a>, path: &'a str, item: Part<'a>, own: Part<'a>) -> Result<Operation<'a>, Unreadable> {
    let inherited = |key: &str| own.get(key).present().unwrap_or(root.get(key));
    let mut fields = Fields::new();
    let mut foreign = BTreeSet::new();
    let mut body = own.get("requestBody").resolved()?;
    for parameter in item.get("parameters").items().chain(own.get("parameters").items()) {
        let parameter = parameter.resolved()?;
        let [location, name] = ["in", "name"].map(|key| parameter.value[key].as_str().unwrap_or_default());
        if let Some(reference) = parameter.value["$ref"].as_str() {
            foreign.insert(reference);
            continue;
        }
        // A client never sends the name of a path parameter, nor cares for the case of a header's.
        let key = match location {
            "body" => {
                body = parameter;
                continue;
            }
            "path" => path.split('{').position(|rest| rest.starts_with(&format!("{name}}}"))).unwrap_or(0).to_string(),
            "header" => name.to_lowercase(),
            _ => name.to_owned(),
        };
        fields.insert((location, key), field(location, name, parameter)?);
    }
    let mut request = message(body, fields, inherited("consumes"));
    request.foreign.extend(foreign);

    let mut responses = BTreeMap::new();
    for (status, response) in own.get("responses").entries().filter(|(status, _)| !status.starts_with("x-")) {
        let response = response.resolved()?;
        let mut headers = Fields::new();
        for (name, header) in response.get("headers").entries() {
            headers.insert(("header", name.to_lowercase()), field("header", name, header.resolved()?)?);
        }
        responses.insert(status, message(response, headers, inherited("produces")));
    }
    Ok(Operation {
        path,
        request,
        responses,
        servers: access::servers(root, item, own)?,
        requirements: access::requirements(root, own)?,
        callbacks: own.get("callbacks"),
    })
}

/// `media_types` is OpenAPI 2's list, in which one schema serves them all.
fn message<'a>(holder: Part<'a>, fields: Fields<'a>, media_types: Part<'a>) -> Message<'a> {
    let mut content = BTreeMap::new();
    let mut add = |name: &str, entry: Part<'a>| {
        let media = Media { schema: entry.get("schema").present(), encoding: entry.get("encoding") };
        content.insert(name.split(';').next().unwrap_or(name).trim().to_lowercase(), media);
    };
    for (name, entry) in holder.get("content").entries() {
        add(name, entry);
    }
    if holder.get("schema").present().is_some() {
        let names: Vec<&str> = media_types.items().filter_map(|name| name.value.as_str()).collect();
        for name in if names.is_empty() { vec![ANY_MEDIA] } else { names } {
            add(name, holder);
        }
    }
    let foreign = holder.value["$ref"].as_str().into_iter().collect();
    Message { fields, needs_body: holder.value["required"] == true, content, foreign }
}

fn field<'a>(location: &str, name: &'a str, written: Part<'a>) -> Result<Field<'a>, Unreadable> {
    let is_required = written.value["required"] == true && location != "path";
    if let Some((media, entry)) = written.get("content").entries().next() {
        return Ok(Field { name, is_required, schema: entry.get("schema"), style: media.to_owned() });
    }
    // OpenAPI 2 puts the schema's keywords in the parameter itself.
    let own_schema = written.get("schema").present();
    let schema = own_schema.unwrap_or(written);
    let usual = if matches!(location, "path" | "header") { "simple" } else { "form" };
    let style = match written.value["collectionFormat"].as_str() {
        Some("ssv") => "spaceDelimited",
        Some("tsv") => "tabDelimited",
        Some("pipes") => "pipeDelimited",
        _ => written.value["style"].as_str().unwrap_or(usual),
    };
    let is_exploded = match own_schema {
        Some(_) => written.value["explode"].as_bool().unwrap_or(style == "form"),
        None => written.value["collectionFormat"] == "multi",
    };
    // A single value is written the same either way.
    let has_parts = alternatives(&[schema])?.iter().any(|form| form.allows(Kind::Array) || form.allows(Kind::Object));
    let is_unusual = is_exploded != (style == "form");
    let style = if has_parts && is_unusual { format!("{style} with explode {is_exploded}") } else { style.to_owned() };
    Ok(Field { name, is_required, schema, style })
}
