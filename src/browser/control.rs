//! Something on a page that can be pressed.

use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Control {
    /// The same after the page has drawn it anew.
    pub key: String,
    /// Such as "the button “Buy”".
    pub name: String,
    /// Texts by which to find it in a source file, the surest first.
    pub clues: Vec<String>,
}
