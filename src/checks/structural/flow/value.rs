//! What is known of a string or a list: its literal text, and the holes that values fill.

use std::ops::Range;
use std::rc::Rc;

use serde::Deserialize;

/// A larger value loses its middle, so that no step costs more than a fixed amount.
const MAX_PIECES: usize = 128;
const MAX_TEXT_BYTES: usize = 8192;

/// Where a value comes from, the least dangerous first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A constant, a number, or something escaped or checked.
    Safe,
    /// The result of a function that is not known, and may have escaped it.
    Computed,
    /// A name that is set somewhere else.
    Unknown,
    /// A part of a parameter.
    Field,
    Parameter,
    /// A part of a web request.
    Request,
}

#[derive(Debug, Clone)]
pub struct Hole {
    pub origin: Origin,
    /// The bytes of the value, and of the expression that builds it into text.
    pub at: Range<usize>,
    pub built: Range<usize>,
}

#[derive(Debug, Clone)]
pub enum Piece {
    Text(Rc<str>),
    Hole(Hole),
    /// Starts an item of a list.
    Item,
}

#[derive(Debug, Clone, Default)]
pub struct Value {
    pub pieces: Vec<Piece>,
}

impl Value {
    pub fn text(text: &str) -> Self {
        let half = MAX_TEXT_BYTES / 4;
        if text.len() > 2 * half {
            let start = &text[..text.floor_char_boundary(half)];
            let end = &text[text.floor_char_boundary(text.len() - half)..];
            return Self { pieces: vec![Piece::Text(start.into()), Piece::Text(end.into())] };
        }
        Self { pieces: vec![Piece::Text(text.into())] }
    }

    pub fn hole(origin: Origin, at: Range<usize>) -> Self {
        Self { pieces: vec![Piece::Hole(Hole { origin, built: at.clone(), at })] }
    }

    pub fn safe() -> Self {
        Self::hole(Origin::Safe, 0..0)
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        let mut list = Self { pieces: vec![Piece::Item] };
        for item in items {
            list.push(item);
        }
        list
    }

    pub fn is_list(&self) -> bool {
        matches!(self.pieces.first(), Some(Piece::Item))
    }

    pub fn push(&mut self, item: Self) {
        self.pieces.push(Piece::Item);
        self.append(item);
    }

    pub fn append(&mut self, other: Self) {
        self.pieces.extend(other.pieces);
        while self.pieces.len() > MAX_PIECES || self.texts().map(str::len).sum::<usize>() > MAX_TEXT_BYTES {
            let third = self.pieces.len() / 3;
            self.pieces.drain(third..=self.pieces.len() / 2);
        }
    }

    /// The items of a list. Anything else is its own only item.
    pub fn items(&self) -> Vec<Self> {
        let items = self.pieces.split(|piece| matches!(piece, Piece::Item));
        items.filter(|pieces| !pieces.is_empty()).map(|pieces| Self { pieces: pieces.to_vec() }).collect()
    }

    pub fn joined(&self, separator: &Self) -> Self {
        let mut joined = Self::default();
        for item in self.items() {
            if !joined.pieces.is_empty() {
                joined.append(separator.clone());
            }
            joined.append(item);
        }
        joined
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.pieces.iter().filter_map(|piece| if let Piece::Text(text) = piece { Some(&**text) } else { None })
    }

    pub fn has_text(&self) -> bool {
        self.texts().any(|text| !text.is_empty())
    }

    pub fn holes(&self) -> impl Iterator<Item = &Hole> {
        self.pieces.iter().filter_map(|piece| if let Piece::Hole(hole) = piece { Some(hole) } else { None })
    }

    pub fn origin(&self) -> Origin {
        self.holes().map(|hole| hole.origin).max().unwrap_or(Origin::Safe)
    }

    /// Of two values that a variable may have, the one to follow.
    pub fn or_worse(self, other: Self) -> Self {
        if (other.origin(), other.has_text()) > (self.origin(), self.has_text()) { other } else { self }
    }

    /// Notes where the value is put into text. Holes that are already in a command or in markup keep their place.
    pub fn placed(mut self, at: Range<usize>, built: Range<usize>) -> Self {
        if !self.texts().any(|text| text.contains([' ', '<', '='])) {
            for piece in &mut self.pieces {
                if let Piece::Hole(hole) = piece {
                    hole.at = at.clone();
                    hole.built = built.clone();
                }
            }
        }
        self
    }

    /// The text with `_` in each hole, and each hole with its offset in that text.
    pub fn render(&self) -> (String, Vec<(usize, &Hole)>) {
        let mut text = String::new();
        let mut holes = Vec::new();
        for piece in &self.pieces {
            match piece {
                Piece::Text(part) => text.push_str(part),
                Piece::Item => text.push_str(" ; "),
                Piece::Hole(hole) => {
                    holes.push((text.len(), hole));
                    text.push('_');
                }
            }
        }
        (text, holes)
    }
}
