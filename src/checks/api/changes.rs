//! Compares two descriptions operation by operation.

use super::access;
use super::difference::{Difference, Effect, Flow};
use super::document::{Part, Unreadable};
use super::operation::{ANY_MEDIA, Field, Media, Message, Operation, Operations, callbacks, foreign_paths, operations};
use super::schemas::Comparer;

pub struct Changed<'a> {
    pub method: &'static str,
    /// As the version in which it is shown spells it.
    pub path: &'a str,
    pub is_removed: bool,
    sentences: Vec<(String, Effect)>,
}

impl Changed<'_> {
    pub fn with_effect(&self, wanted: Effect) -> impl Iterator<Item = &str> {
        self.sentences.iter().filter(move |(_, effect)| *effect == wanted).map(|(sentence, _)| sentence.as_str())
    }
}

/// `new` is absent if the description was deleted, `old` if it was added.
pub fn compare<'a>(old: Option<Part<'a>>, new: Option<Part<'a>>) -> Result<Vec<Changed<'a>>, Unreadable> {
    let mut comparer = Comparer::default();
    let mut changed = Vec::new();
    for (section, flow) in [("paths", Flow::Sent), ("webhooks", Flow::Received)] {
        let read = |root: Option<Part<'a>>| root.map_or(Ok(Operations::new()), |root| operations(root, section));
        let after = read(new)?;
        if let Some(old) = old {
            let kept = new.map(|new| foreign_paths(new, section)).transpose()?.unwrap_or_default();
            for (path, reference) in foreign_paths(old, section)? {
                if kept.get(path) != Some(&reference) {
                    return Err(format!("`{path}` was described outside the repository, and has changed or is gone"));
                }
            }
        }
        for (key, earlier) in &read(old)? {
            let mut notes = Notes { comparer: &mut comparer, context: String::new(), sentences: Vec::new() };
            let later = after.get(key);
            match (later, old.zip(new)) {
                (Some(later), Some((old, new))) => {
                    notes.operation(earlier, later, flow)?;
                    notes.callbacks(&callbacks(old, earlier)?, &callbacks(new, later)?, flow.reversed())?;
                }
                _ => notes.add("The operation", Difference::breaking("was removed")),
            }
            if !notes.sentences.is_empty() {
                let path = later.unwrap_or(earlier).path;
                changed.push(Changed { method: key.1, path, is_removed: later.is_none(), sentences: notes.sentences });
            }
        }
    }
    Ok(changed)
}

struct Notes<'a> {
    comparer: &'a mut Comparer,
    /// What stands before each sentence.
    context: String,
    sentences: Vec<(String, Effect)>,
}

impl Notes<'_> {
    fn add(&mut self, subject: &str, difference: Difference) {
        let sentence = match difference.at.trim_start_matches('.') {
            "" => format!("{}{subject} {}", self.context, difference.what),
            field => format!("{}{subject}: `{field}` {}", self.context, difference.what),
        };
        if !self.sentences.iter().any(|(known, _)| *known == sentence) {
            self.sentences.push((sentence, difference.effect));
        }
    }

    /// `flow` is that of the request.
    fn operation(&mut self, old: &Operation, new: &Operation, flow: Flow) -> Result<(), Unreadable> {
        if flow == Flow::Sent
            && let Some((subject, difference)) = access::compare_servers(&old.servers, &new.servers)
        {
            self.add(&subject, difference);
        }
        let parameter = |location: &str, name: &str| format!("The {location} parameter `{name}`");
        self.fields(&parameter, &old.request, &new.request, flow)?;
        if let Some(difference) = presence(old.request.needs_body, new.request.needs_body, flow) {
            self.add("The request body", difference);
        }
        if let Some(difference) = access::compare_requirements(&old.requirements, &new.requirements) {
            self.add("The operation", difference);
        }
        self.content("The request body", &old.request, &new.request, flow)?;
        for (status, response) in &old.responses {
            let subject = format!("Response {status}");
            let range = format!("{}XX", status.get(..1).unwrap_or_default());
            match new.responses.get(status).or(new.responses.get(range.as_str())) {
                Some(successor) => {
                    let header = |_: &str, name: &str| format!("The header `{name}` of response {status}");
                    self.fields(&header, response, successor, flow.reversed())?;
                    self.content(&subject, response, successor, flow.reversed())?;
                }
                None if status.starts_with('2') => self.add(&subject, Difference::breaking("was removed")),
                None => {}
            }
        }
        Ok(())
    }

    fn callbacks(&mut self, old: &Operations, new: &Operations, flow: Flow) -> Result<(), Unreadable> {
        for (key, earlier) in old {
            self.context = format!("In the callback `{} {}`: ", key.1.to_uppercase(), key.0);
            let Some(later) = new.get(key) else {
                self.add("The operation", Difference::breaking("was removed"));
                continue;
            };
            self.operation(earlier, later, flow)?;
            if !earlier.callbacks.says_the_same_as(later.callbacks)? {
                self.add("The operation", Difference::unknown("has a change in its own callbacks"));
            }
        }
        Ok(())
    }

    fn schemas(&mut self, subject: &str, old: Option<Part>, new: Option<Part>, flow: Flow) -> Result<(), Unreadable> {
        for difference in self.comparer.compare(old.as_slice(), new.as_slice(), flow)? {
            self.add(subject, difference);
        }
        Ok(())
    }

    /// `subject` names a field by its location and name.
    fn fields(
        &mut self,
        subject: &dyn Fn(&str, &str) -> String,
        old: &Message,
        new: &Message,
        flow: Flow,
    ) -> Result<(), Unreadable> {
        for (key, field) in &new.fields {
            let subject = subject(key.0, field.name);
            let earlier = old.fields.get(key);
            let was_required = earlier.is_some_and(|earlier: &Field| earlier.is_required);
            if let Some(difference) = presence(was_required, field.is_required, flow) {
                self.add(&subject, difference);
            }
            let Some(earlier) = earlier else { continue };
            if earlier.style != field.style {
                let what = format!("changed style from {} to {}", earlier.style, field.style);
                self.add(&subject, Difference::breaking(what));
            }
            self.schemas(&subject, Some(earlier.schema), Some(field.schema), flow)?;
        }
        for (key, field) in old.fields.iter().filter(|(key, _)| !new.fields.contains_key(key)) {
            self.add(&subject(key.0, field.name), removed(flow));
        }
        if old.foreign != new.foreign {
            self.add("The operation", Difference::unknown("refers to other parts outside the repository"));
        }
        Ok(())
    }

    fn content(&mut self, subject: &str, old: &Message, new: &Message, flow: Flow) -> Result<(), Unreadable> {
        for (name, media) in &old.content {
            let Some(successor) = successor(name, new) else {
                let difference = match flow {
                    _ if !new.content.is_empty() => Difference::breaking(format!("is no longer `{name}`")),
                    Flow::Sent => removed(flow),
                    Flow::Received => Difference::breaking("no longer has a body"),
                };
                self.add(subject, difference);
                continue;
            };
            self.schemas(subject, media.schema, successor.schema, flow)?;
            if !media.encoding.says_the_same_as(successor.encoding)? {
                self.add(subject, Difference::unknown("has a change in `encoding`"));
            }
        }
        Ok(())
    }
}

/// What now stands for the media type `name`: itself, or a range that holds it.
fn successor<'m, 'a>(name: &str, new: &'m Message<'a>) -> Option<&'m Media<'a>> {
    let range = format!("{}/*", name.split('/').next().unwrap_or(name));
    let named = [name, &range, ANY_MEDIA].into_iter().find_map(|name| new.content.get(name));
    if name == ANY_MEDIA { named.or(new.content.values().next()) } else { named }
}

fn presence(was_required: bool, is_required: bool, flow: Flow) -> Option<Difference> {
    match (flow, was_required, is_required) {
        (Flow::Sent, false, true) => Some(Difference::breaking("is now required")),
        (Flow::Received, true, false) => Some(Difference::breaking("may now be missing")),
        _ => None,
    }
}

/// A server ignores what it no longer asks for, but a client misses what it no longer gets.
fn removed(flow: Flow) -> Difference {
    match flow {
        Flow::Sent => Difference::warning("was removed"),
        Flow::Received => Difference::breaking("was removed"),
    }
}
