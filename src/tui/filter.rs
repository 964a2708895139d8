//! Which findings the person wants to see, in the list and in the diff alike.

use crate::review::Group;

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

    pub fn accepts(&self, group: &Group) -> bool {
        if !self.is_filtering() {
            return self.shows_minor || !group.demoted;
        }
        let finding = &group.lead().finding;
        let status = if group.status.is_live() { "open" } else { group.status.as_str() };
        let facts = [
            finding.priority.as_str(),
            finding.kind.as_str(),
            finding.category().as_str(),
            status,
            group.delta.as_str(),
        ];
        let texts = [
            finding.title.as_str(),
            finding.path.as_deref().unwrap_or_default(),
            &group.provenance(),
            if group.demoted { "minor" } else { "" },
        ];
        let text = format!("{} {}", facts.join(" "), texts.join(" ")).to_lowercase();
        self.words
            .iter()
            .all(|word| word.strip_prefix('-').map_or_else(|| text.contains(word), |word| !text.contains(word)))
    }

    /// Whether it is shown in full, and stepped to.
    pub fn is_stop(&self, group: &Group) -> bool {
        group.status.is_live() && self.accepts(group)
    }
}
