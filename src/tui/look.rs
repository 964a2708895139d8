//! The theme and keys that every screen shares.

use std::sync::Arc;

use super::colors::Colors;
use super::keymap::Keymap;
use crate::app::App;
use crate::error::Result;

/// The user's theme and keys. Reading them first reports a mistake before anything is fetched.
#[derive(Clone)]
pub struct Look {
    pub(super) colors: Colors,
    pub(super) keymap: Arc<Keymap>,
}

impl Look {
    pub fn of(quorate: &App) -> Result<Self> {
        let keymap = Arc::new(Keymap::new(&quorate.config.keys)?);
        Ok(Self { colors: Colors::choose(&quorate.config, &quorate.environment)?, keymap })
    }
}
