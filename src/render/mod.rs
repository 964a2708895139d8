//! A review as text for other programs and people.

pub mod json;
pub mod markdown;
pub mod prompt;
pub mod record;
pub mod sarif;
