//! One way in which a new version of an API differs from the old, and what that means for its clients.

/// Which way the data goes. What a client sends must still be accepted; what it receives must hold no surprise.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Flow {
    Sent,
    Received,
}

impl Flow {
    /// Turns the old and the new version into the one that produces the data and the one that must take it, or back.
    pub fn order<T>(self, old: T, new: T) -> (T, T) {
        match self {
            Self::Sent => (old, new),
            Self::Received => (new, old),
        }
    }

    pub fn reversed(self) -> Self {
        match self {
            Self::Sent => Self::Received,
            Self::Received => Self::Sent,
        }
    }
}

/// Ordered from the mildest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// It troubles strict clients only.
    Warning,
    /// Something changed whose meaning is not worked out here, so a person has to look.
    Unknown,
    Break,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Difference {
    /// The way down to it, such as `.items[].price`.
    pub at: String,
    pub what: String,
    pub effect: Effect,
}

impl Difference {
    fn new(effect: Effect, what: impl Into<String>) -> Self {
        Self { at: String::new(), what: what.into(), effect }
    }

    pub fn breaking(what: impl Into<String>) -> Self {
        Self::new(Effect::Break, what)
    }

    pub fn warning(what: impl Into<String>) -> Self {
        Self::new(Effect::Warning, what)
    }

    pub fn unknown(what: impl Into<String>) -> Self {
        Self::new(Effect::Unknown, what)
    }

    /// The receiver has a constraint that the data may not meet. A server refuses such data; few clients check.
    pub fn unmet(flow: Flow, constraint: impl std::fmt::Display) -> Self {
        match flow {
            Flow::Sent => Self::breaking(format!("now has {constraint}")),
            Flow::Received => Self::warning(format!("no longer has {constraint}")),
        }
    }

    pub fn below(self, step: &str) -> Self {
        Self { at: format!("{step}{}", self.at), ..self }
    }
}
