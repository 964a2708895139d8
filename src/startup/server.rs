//! One server of an app.

use super::project::in_folder;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ServerKind {
    /// A framework's development server, which has the pages.
    FrontEnd,
    /// A server with pages of its own, or the API of a front end.
    BackEnd,
    /// A script that starts several.
    Several,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Server {
    pub folder: String,
    pub command: String,
    pub kind: ServerKind,
    /// The port that its framework takes, if the command names its port as `$PORT`.
    pub usual_port: Option<u16>,
    /// What makes its database's tables.
    pub database: Option<String>,
}

impl Server {
    pub fn new(folder: &str, command: String, kind: ServerKind) -> Self {
        Self { folder: folder.to_owned(), command, kind, usual_port: None, database: None }
    }

    /// As the API of a front end, which looks for it on `expected` if it names a port.
    pub fn command_as_api(&self, expected: Option<u16>) -> String {
        let command = match (self.usual_port, expected) {
            (Some(usual), _) => self.command.replace("$PORT", &expected.unwrap_or(usual).to_string()),
            (None, Some(port)) => format!("PORT={port} {}", self.command),
            (None, None) => self.command.clone(),
        };
        in_folder(&self.folder, &command)
    }
}
