//! What a press is meant to do to a record, and whether it did.

use serde::Deserialize;
use serde_json::{Value, json};

use super::Tab;
use super::control::Symptom;
use crate::error::Result;

/// What the page knows before a press, for the document that it leads to. Only the page reads the values.
#[derive(Default, Deserialize)]
pub struct Intent {
    /// What was typed over earlier values.
    pub edits: Option<Value>,
    /// Whether those are meant to replace the earlier ones, and not to make a copy.
    pub saves_edits: bool,
    /// What was typed into empty fields.
    pub typed: Option<Value>,
    /// For a control that sends, adds or deletes.
    pub action: Option<Value>,
}

#[derive(Deserialize)]
pub struct Outcome {
    pub symptoms: Vec<Symptom>,
    /// The page says that it did not do it, or not yet.
    pub is_refused: bool,
    /// It counts only if no page turns out to read that key.
    pub unread_key: Option<Symptom>,
    /// It counts only if a reload bears it out.
    pub suspicion: Option<Symptom>,
}

impl Tab<'_> {
    /// Of the chosen control.
    pub async fn intent(&self) -> Result<Intent> {
        self.call("intent", ()).await
    }

    pub async fn outcome(&self, action: &Value) -> Result<Outcome> {
        self.call("outcome", action).await
    }

    /// For the page of `action`, once it has been loaded again.
    pub async fn bears_out(&self, suspicion: &Symptom, action: &Value) -> Result<bool> {
        self.call("isBorneOut", json!({ "kind": suspicion.kind, "action": action })).await
    }

    /// Puts back what a survey found in `localStorage`.
    pub async fn restore(&self, local_storage: &str) -> Result<()> {
        self.call("restore", local_storage).await
    }

    /// The fields of a form that was saved with `edits`, and now hold something else.
    pub async fn changed_values(&self, edits: &Value) -> Result<Vec<Symptom>> {
        self.call("changedValues", edits).await
    }

    /// For a form that has kept none of `edits`.
    pub async fn unsaved_edits(&self, edits: &Value) -> Result<Vec<Symptom>> {
        self.call("unsavedEdits", edits).await
    }

    /// The fields of a record's form that are empty, though the record was made with one of `typed`.
    pub async fn lost_fields(&self, typed: &[&Value]) -> Result<Vec<Symptom>> {
        self.call("lostFields", typed).await
    }
}
