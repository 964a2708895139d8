//! Who is publishing, and under which name.

/// The two may differ, and a workflow's token has neither.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Identity {
    /// Who is at the keyboard.
    pub person: Option<String>,
    /// Whose name the forge will show.
    pub poster: Option<String>,
}

impl Identity {
    pub fn person(&self) -> &str {
        self.person.as_deref().unwrap_or("the owner of the token")
    }

    pub fn poster(&self) -> &str {
        self.poster.as_deref().unwrap_or(self.person())
    }

    /// Whether what `login` has posted can have been posted by this identity. A workflow's token is some bot's.
    pub fn posts_as(&self, login: &str) -> bool {
        self.poster.as_ref().map_or(login.ends_with("[bot]"), |poster| poster.eq_ignore_ascii_case(login))
    }

    pub fn is(&self, login: &str) -> bool {
        [&self.person, &self.poster].into_iter().flatten().any(|own| own.eq_ignore_ascii_case(login))
    }
}
