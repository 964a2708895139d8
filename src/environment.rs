//! What the process was started with. Read once by the front end, so that nothing below depends on global state.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::error::{Context, Result};
use crate::home::Home;

#[derive(Clone)]
pub struct Environment {
    pub home: Home,
    pub folder: PathBuf,
    variables: HashMap<String, String>,
}

impl Environment {
    pub fn of_process() -> Result<Self> {
        let folder = std::env::current_dir().context("cannot read the current folder", "Change to one that exists.")?;
        let home = match std::env::var_os("QUORATE_HOME").filter(|home| !home.is_empty()) {
            Some(home) => Home::at(&folder.join(home)),
            None => Home::of_user()?,
        };
        let variables =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Ok(Self { home, folder, variables: variables.collect() })
    }

    #[cfg(test)]
    pub fn with(variables: &[(&str, &str)]) -> Self {
        let variables = variables.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect();
        Self { home: Home::at("".as_ref()), folder: PathBuf::new(), variables }
    }

    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables.iter().map(|(name, value)| (name.as_str(), value.trim()))
    }

    /// A variable that is set and not blank.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }
}
