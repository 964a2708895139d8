//! Compares two descriptions operation by operation. OpenAPI 2 and 3 are read into one form, so either can be either.

use std::collections::BTreeMap;

use super::document::{Part, Unreadable};
use super::schemas::{Comparer, Difference, Flow};

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];
/// Stands for the media type in OpenAPI 2, where one schema serves them all.
const ANY_MEDIA: &str = "*/*";

pub struct Changed<'a> {
    pub method: &'static str,
    /// As the version in which it is shown spells it.
    pub path: &'a str,
    pub is_removed: bool,
    /// Each as a sentence, and whether it breaks clients.
    pub differences: Vec<(String, bool)>,
}

struct Input<'a> {
    name: &'a str,
    is_required: bool,
    schema: Part<'a>,
}

type Content<'a> = BTreeMap<&'a str, Option<Part<'a>>>;

struct Operation<'a> {
    path: &'a str,
    /// By location, and name or position.
    parameters: BTreeMap<(&'a str, String), Input<'a>>,
    needs_body: bool,
    body: Content<'a>,
    responses: BTreeMap<&'a str, Content<'a>>,
    needs_credentials: bool,
}

fn content(holder: Part<'_>) -> Content<'_> {
    let by_media = holder
        .get("content")
        .entries()
        .map(|(media, entry)| (media.split(';').next().unwrap_or(media), entry.get("schema").present()));
    by_media.chain(holder.get("schema").present().map(|schema| (ANY_MEDIA, Some(schema)))).collect()
}

fn operation<'a>(root: Part<'a>, path: &'a str, item: Part<'a>, own: Part<'a>) -> Result<Operation<'a>, Unreadable> {
    let (mut parameters, mut body) = (BTreeMap::new(), own.get("requestBody").resolved()?);
    for parameter in item.get("parameters").items().chain(own.get("parameters").items()) {
        let parameter = parameter.resolved()?;
        let [location, name] = ["in", "name"].map(|key| parameter.value[key].as_str().unwrap_or_default());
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
        let schema = content(parameter).into_values().flatten().next().unwrap_or(parameter);
        parameters.insert(
            (location, key),
            Input { name, is_required: parameter.value["required"] == true && location != "path", schema },
        );
    }
    let responses = own.get("responses").entries().filter(|(status, _)| !status.starts_with("x-"));
    let security = own.get("security").present().unwrap_or(root.get("security"));
    Ok(Operation {
        path,
        parameters,
        needs_body: body.value["required"] == true,
        body: content(body),
        responses: responses
            .map(|(status, response)| Ok((status, content(response.resolved()?))))
            .collect::<Result<_, Unreadable>>()?,
        needs_credentials: security.items().next().is_some()
            && security.items().all(|choice| choice.entries().next().is_some()),
    })
}

/// By whether it is a webhook, its path without the names of parameters, and its method.
type Operations<'a> = BTreeMap<(bool, String, &'static str), Operation<'a>>;

fn operations(root: Part<'_>) -> Result<Operations<'_>, Unreadable> {
    let mut found = Operations::new();
    for section in ["paths", "webhooks"] {
        for (path, item) in root.get(section).entries().filter(|(path, _)| !path.starts_with("x-")) {
            let item = item.resolved()?;
            let unnamed: Vec<&str> =
                path.split('{').map(|piece| piece.split_once('}').map_or(piece, |(_, rest)| rest)).collect();
            for (method, own) in METHODS.into_iter().filter_map(|method| Some((method, item.get(method).present()?))) {
                found.insert(
                    (section == "webhooks", unnamed.join("{}"), method),
                    operation(root, path, item, own.resolved()?)?,
                );
            }
        }
    }
    Ok(found)
}

/// `new` is absent if the description was deleted, `old` if it was added.
pub fn compare<'a>(old: Option<Part<'a>>, new: Option<Part<'a>>) -> Result<Vec<Changed<'a>>, Unreadable> {
    let [before, after] = [old, new].map(|root| root.map(operations).transpose().map(Option::unwrap_or_default));
    let (before, after, mut comparer) = (before?, after?, Comparer::default());
    let base_paths =
        old.zip(new).and_then(|(old, new)| old.value["basePath"].as_str().zip(new.value["basePath"].as_str()));
    let mut changed = Vec::new();
    for (key, old) in &before {
        let (is_webhook, _, method) = *key;
        let Some(new) = after.get(key) else {
            changed.push(Changed {
                method,
                path: old.path,
                is_removed: true,
                differences: vec![("The operation was removed".to_owned(), true)],
            });
            continue;
        };
        let mut notes = Notes { comparer: &mut comparer, differences: Vec::new() };
        if let Some((_, path)) = base_paths.filter(|(old, new)| old.trim_end_matches('/') != new.trim_end_matches('/'))
        {
            notes.add("The base path", Difference::breaking(format!("is now `{path}`")));
        }
        notes.operation(
            old,
            new,
            if is_webhook { (Flow::Received, Flow::Sent) } else { (Flow::Sent, Flow::Received) },
        )?;
        let differences = notes.differences;
        changed.extend((!differences.is_empty()).then_some(Changed {
            method,
            path: new.path,
            is_removed: false,
            differences,
        }));
    }
    Ok(changed)
}

struct Notes<'a> {
    comparer: &'a mut Comparer,
    differences: Vec<(String, bool)>,
}

impl Notes<'_> {
    fn add(&mut self, subject: &str, difference: Difference) {
        let sentence = match difference.at.trim_start_matches('.') {
            "" => format!("{subject} {}", difference.what),
            field => format!("{subject}: `{field}` {}", difference.what),
        };
        if !self.differences.iter().any(|(known, _)| *known == sentence) {
            self.differences.push((sentence, difference.is_break));
        }
    }

    fn schemas(&mut self, subject: &str, old: Option<Part>, new: Option<Part>, flow: Flow) -> Result<(), Unreadable> {
        for difference in self.comparer.compare(old.as_slice(), new.as_slice(), flow)? {
            self.add(subject, difference);
        }
        Ok(())
    }

    fn contents(&mut self, subject: &str, old: &Content, new: &Content, flow: Flow) -> Result<(), Unreadable> {
        for (media, schema) in old {
            match new.get(media).or(new.get(ANY_MEDIA)).or(new.values().next().filter(|_| *media == ANY_MEDIA)) {
                Some(successor) => self.schemas(subject, *schema, *successor, flow)?,
                None if new.is_empty() && flow == Flow::Sent => self.add(subject, Difference::troubling("was removed")),
                None if new.is_empty() => self.add(subject, Difference::breaking("no longer has a body")),
                None => self.add(subject, Difference::breaking(format!("is no longer `{media}`"))),
            }
        }
        Ok(())
    }

    fn operation(
        &mut self,
        old: &Operation,
        new: &Operation,
        (request, response): (Flow, Flow),
    ) -> Result<(), Unreadable> {
        let subject = |location: &str, input: &Input| format!("The {location} parameter `{}`", input.name);
        for (key, input) in &new.parameters {
            let earlier = old.parameters.get(key);
            if request == Flow::Sent && input.is_required && !earlier.is_some_and(|earlier| earlier.is_required) {
                self.add(&subject(key.0, input), Difference::breaking("is now required"));
            }
            if let Some(earlier) = earlier {
                self.schemas(&subject(key.0, input), Some(earlier.schema), Some(input.schema), request)?;
            }
        }
        for (key, input) in old.parameters.iter().filter(|(key, _)| !new.parameters.contains_key(key)) {
            self.add(&subject(key.0, input), Difference::troubling("was removed"));
        }
        if request == Flow::Sent && new.needs_body && !old.needs_body {
            self.add("The request body", Difference::breaking("is now required"));
        }
        if new.needs_credentials && !old.needs_credentials {
            self.add("The operation", Difference::breaking("now needs credentials"));
        }
        self.contents("The request body", &old.body, &new.body, request)?;
        for (status, content) in &old.responses {
            let subject = format!("Response {status}");
            match new.responses.get(status) {
                Some(successor) => self.contents(&subject, content, successor, response)?,
                None if status.starts_with('2') => self.add(&subject, Difference::breaking("was removed")),
                None => {}
            }
        }
        Ok(())
    }
}
