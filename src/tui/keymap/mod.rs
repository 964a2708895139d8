//! Keys as data. Help and hints are made from the same table, so they cannot drift from it.

mod action;
mod names;

use std::collections::BTreeMap;

pub use action::Action;
use crossterm::event::KeyEvent;
use serde::Deserialize;

use crate::config::Keys;
use crate::error::{Error, Result};

/// Where a key holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    #[default]
    Everywhere,
    Inbox,
    Publish,
    Dispute,
    /// Here no other scope holds: every other key is text.
    Typing,
}

#[derive(Deserialize)]
pub struct Binding {
    pub action: Action,
    keys: Vec<String>,
    pub help: String,
}

impl Binding {
    pub fn label(&self) -> String {
        self.keys.iter().map(|keys| names::label(keys)).collect::<Vec<_>>().join("  ")
    }
}

#[derive(Deserialize)]
pub struct Section {
    pub title: String,
    #[serde(default)]
    pub scope: Scope,
    pub bindings: Vec<Binding>,
}

#[derive(Deserialize)]
pub struct Keymap {
    #[serde(rename = "section")]
    pub sections: Vec<Section>,
}

/// Whether one of two bindings would hide the other.
fn collide(one: &str, other: &str) -> bool {
    one.split(' ').zip(other.split(' ')).all(|(one, other)| one == other)
}

impl Keymap {
    /// The user's keys replace those of their action, and are taken from any other that had them by default.
    pub fn new(own: &BTreeMap<String, Keys>) -> Result<Self> {
        let mut keymap: Self = toml::from_str(include_str!("keys.toml")).expect("the bundled keys are valid");
        let problem = |what: String| {
            Error::new(format!("under [keys] in config.toml, {what}"), "docs/keys.md lists actions and keys.")
        };
        let mut taken: Vec<(Scope, String, &str)> = Vec::new();
        for (name, written) in own {
            let action = toml::Value::from(name.trim().to_lowercase().replace('-', "_")).try_into::<Action>();
            let action = action.map_err(|_| problem(format!("there is no action `{name}`")))?;
            let scope = keymap.scope_of(action);
            let read = |key: &String| {
                names::of_written(key).ok_or_else(|| problem(format!("`{key}` for {name} is not a key")))
            };
            let keys: Vec<String> = written.as_slice().iter().map(read).collect::<Result<_>>()?;
            for key in &keys {
                if let Some((.., other)) =
                    taken.iter().find(|(within, known, _)| *within == scope && collide(known, key))
                {
                    return Err(problem(format!("`{key}` for {name} collides with a key for {other}")));
                }
                taken.push((scope, key.clone(), name));
            }
            let sections = keymap.sections.iter_mut().filter(|section| section.scope == scope);
            for binding in sections.flat_map(|section| &mut section.bindings) {
                binding.keys.retain(|known| !keys.iter().any(|key| collide(known, key)));
                if binding.action == action {
                    binding.keys.clone_from(&keys);
                }
            }
        }
        Ok(keymap)
    }

    fn scope_of(&self, action: Action) -> Scope {
        let has_it = |section: &&Section| section.bindings.iter().any(|binding| binding.action == action);
        self.sections.iter().find(has_it).map(|section| section.scope).unwrap_or_default()
    }

    pub fn bindings(&self, scope: Scope) -> impl Iterator<Item = &Binding> {
        self.sections.iter().filter(move |section| section.scope == scope).flat_map(|section| &section.bindings)
    }

    /// The action that this key completes. `pending` is the key before it, if that began a sequence.
    pub fn press(&self, scope: Scope, pending: &mut Option<String>, key: KeyEvent) -> Option<Action> {
        let name = names::of_press(key)?;
        let keys = pending.take().map_or_else(|| name.clone(), |first| format!("{first} {name}"));
        let scopes: &[Scope] = if scope == Scope::Typing { &[scope] } else { &[scope, Scope::Everywhere] };
        let mut bindings = scopes.iter().flat_map(|scope| self.bindings(*scope));
        let (binding, bound) =
            bindings.find_map(|binding| Some((binding, binding.keys.iter().find(|bound| collide(bound, &keys))?)))?;
        *pending = (*bound != keys).then_some(name);
        pending.is_none().then_some(binding.action)
    }

    /// The first key of an action. One without a key can still be run from the list of commands.
    pub fn key(&self, action: Action) -> String {
        let binding =
            self.sections.iter().flat_map(|section| &section.bindings).find(|binding| binding.action == action);
        binding
            .and_then(|binding| binding.keys.first())
            .map_or_else(|| "(no key)".to_owned(), |keys| names::label(keys))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_default_key_hides_another_and_each_is_documented() {
        let keymap = Keymap::new(&BTreeMap::new()).unwrap();
        for section in &keymap.sections {
            let keys: Vec<&String> = keymap.bindings(section.scope).flat_map(|binding| &binding.keys).collect();
            for key in &keys {
                assert_eq!(keys.iter().filter(|other| collide(key, other)).count(), 1, "{key}");
                assert_eq!(names::of_written(key).as_ref(), Some(*key));
            }
        }
        let table: toml::Table = toml::from_str(include_str!("keys.toml")).unwrap();
        for binding in
            table["section"].as_array().unwrap().iter().flat_map(|section| section["bindings"].as_array().unwrap())
        {
            let row = format!("| {} | `{}` |", binding["help"].as_str().unwrap(), binding["action"].as_str().unwrap());
            assert!(include_str!("../../../docs/keys.md").contains(&row), "docs/keys.md lacks {row}");
        }
    }

    #[test]
    fn keys_are_read_as_people_write_them() {
        let pairs = [("ctrl+N", "Ctrl-n"), ("C-n", "Ctrl-n"), ("gg", "g g"), ("space f", "Space f"), ("shift-j", "J")];
        for (written, name) in
            pairs.into_iter().chain([("pagedown", "PgDn"), ("f5", "F5"), ("-", "-"), ("alt--", "Alt--")])
        {
            assert_eq!(names::of_written(written).as_deref(), Some(name), "{written}");
        }
        assert_eq!(["", "hyper-x", "a b c", "nope"].map(names::of_written), [None, None, None, None]);
    }
}
