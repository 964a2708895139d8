//! Which findings the person wants to see, in the list and in the diff alike.

use crate::review::{ReviewItem, Word};

#[derive(Clone, Default)]
pub struct Filter {
    pub shows_minor: bool,
    /// In lower case. Each must occur, or with `-` before it must not.
    words: Vec<String>,
}

impl Filter {
    pub fn filter(&self) -> String {
        self.words.join(" ")
    }

    pub fn set_filter(&mut self, text: &str) {
        self.words = text.split_whitespace().filter(|word| *word != "-").map(str::to_lowercase).collect();
    }

    pub fn is_filtering(&self) -> bool {
        !self.words.is_empty()
    }

    pub fn accepts(&self, item: &ReviewItem) -> bool {
        if !self.is_filtering() {
            return self.shows_minor || !item.is_minor();
        }

        let status = if item.status().is_live() { "open" } else { item.status().as_str() };
        let details =
            [item.priority().as_str(), item.kind().as_str(), item.category().as_str(), status, item.delta().as_str()];
        let texts = [
            item.title(),
            item.path().unwrap_or_default(),
            &item.provenance(),
            if item.is_minor() { "minor" } else { "" },
        ];
        let text = format!("{} {}", details.join(" "), texts.join(" ")).to_lowercase();
        self.words
            .iter()
            .all(|word| word.strip_prefix('-').map_or_else(|| text.contains(word), |word| !text.contains(word)))
    }

    /// Whether it is shown in full, and stepped to.
    pub fn is_stop(&self, item: &ReviewItem) -> bool {
        item.status().is_live() && self.accepts(item)
    }
}
