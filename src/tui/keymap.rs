//! Keys as data. Help and hints are made from the same table, so they cannot drift from it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use serde::Deserialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Down,
    Up,
    PageDown,
    PageUp,
    Left,
    Right,
    Start,
    End,
    NextFinding,
    PreviousFinding,
    NextDisagreement,
    NextFile,
    PreviousFile,
    NextPane,
    Confirm,
    Dismiss,
    Resolve,
    Accept,
    Reopen,
    Mark,
    Waive,
    Undo,
    Open,
    Fix,
    Unfold,
    Cohort,
    Overview,
    Streams,
    Select,
    Ask,
    Rerun,
    CancelRun,
    Publish,
    NextEvent,
    Send,
    Help,
    Back,
    Quit,
}

#[derive(Deserialize)]
pub struct Binding {
    action: Action,
    keys: Vec<String>,
    pub help: String,
}

impl Binding {
    pub fn label(&self) -> String {
        self.keys.iter().map(|keys| keys.replace(' ', "")).collect::<Vec<_>>().join("  ")
    }
}

#[derive(Deserialize)]
pub struct Section {
    pub title: String,
    pub bindings: Vec<Binding>,
}

#[derive(Deserialize)]
pub struct Keymap {
    #[serde(rename = "section")]
    pub sections: Vec<Section>,
    /// The key before this one, if it may have begun a sequence.
    #[serde(skip)]
    pending: Option<String>,
}

impl Keymap {
    pub fn bundled() -> Self {
        toml::from_str(include_str!("keys.toml")).expect("the bundled keys are valid")
    }

    fn bindings(&self) -> impl Iterator<Item = &Binding> {
        self.sections.iter().flat_map(|section| &section.bindings)
    }

    fn action(&self, keys: &str) -> Option<Action> {
        self.bindings().find(|binding| binding.keys.iter().any(|bound| bound == keys)).map(|binding| binding.action)
    }

    /// The action that this key completes.
    pub fn press(&mut self, key: KeyEvent) -> Option<Action> {
        let name = name(key)?;
        let sequence = self.pending.take().and_then(|first| self.action(&format!("{first} {name}")));
        let action = sequence.or_else(|| self.action(&name));
        self.pending = action.is_none().then_some(name);
        action
    }

    /// The first key of an action.
    pub fn key(&self, action: Action) -> String {
        let binding = self.bindings().find(|binding| binding.action == action);
        binding.and_then(|binding| binding.keys.first()).map(|keys| keys.replace(' ', "")).unwrap_or_default()
    }
}

fn name(key: KeyEvent) -> Option<String> {
    let base = match key.code {
        KeyCode::Char(' ') => "Space".to_owned(),
        KeyCode::Char(character) => character.to_string(),
        KeyCode::PageDown => "PgDn".to_owned(),
        KeyCode::PageUp => "PgUp".to_owned(),
        KeyCode::Modifier(_) => return None,
        other => format!("{other:?}"),
    };
    // Windows reports AltGr, which many layouts need for brackets, as Ctrl and Alt together.
    let prefix = match (key.modifiers.contains(KeyModifiers::CONTROL), key.modifiers.contains(KeyModifiers::ALT)) {
        (true, false) => "Ctrl-",
        (false, true) => "Alt-",
        _ => "",
    };
    Some(format!("{prefix}{base}"))
}
