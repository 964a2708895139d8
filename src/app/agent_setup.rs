//! The files that connect a repository to a coding agent, and a hook that checks what is pushed.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::config::read_if_present;
use crate::error::{Context, Error, Result};
use crate::git::Repository;
use crate::home::replace_file;

const SKILL: &str = include_str!("agent_setup/SKILL.md");
const HOOK: &str = include_str!("agent_setup/pre-push");

/// A file that is ready to be written.
pub struct Installation {
    pub file: PathBuf,
    /// What is added. The rest of the file may hold keys.
    pub shown: String,
    pub is_there: bool,
    content: String,
    mode: u32,
}

fn root(repository: &Repository) -> Result<&Path> {
    repository.workdir().ok_or_else(|| Error::new("this repository has no working tree", "Run this in a clone."))
}

fn left_alone(cause: String, addition: &str) -> Error {
    Error::new(cause, format!("It was left alone. Add this by hand:\n\n{addition}"))
}

/// A change can make a link of any folder in the working tree.
fn inside(root: &Path, path: &str, addition: &str) -> Result<PathBuf> {
    let file = root.join(path);
    match file.ancestors().take_while(|above| *above != root).find(|above| above.is_symlink()) {
        Some(link) => Err(left_alone(format!("{} is a link", link.display()), addition)),
        None => Ok(file),
    }
}

impl Installation {
    /// Other servers in the file stay, and so does an entry for Quorate that the user has written.
    pub fn mcp_entry(repository: &Repository) -> Result<Self> {
        const BY_HAND: &str = "Correct it, or add the entry by hand.";
        let entry = json!({ "command": "quorate", "args": ["mcp"] });
        let shown = format!("{:#}", json!({ "mcpServers": { "quorate": entry } }));
        let file = inside(root(repository)?, ".mcp.json", &shown)?;
        let written = read_if_present(&file)?;
        let mut all: Value = match written.trim() {
            "" => json!({}),
            text => serde_json::from_str(text).context(format_args!("cannot read {}", file.display()), BY_HAND)?,
        };
        let servers = all.as_object_mut().and_then(|all| all.entry("mcpServers").or_insert(json!({})).as_object_mut());
        let servers = servers.ok_or_else(|| Error::new(format!("{} lists no servers", file.display()), BY_HAND))?;
        let is_there = servers.insert("quorate".to_owned(), entry).is_some();
        Ok(Self { file, shown, is_there, content: format!("{all:#}\n"), mode: 0o644 })
    }

    pub fn skill(repository: &Repository) -> Result<Self> {
        Self::whole_file(inside(root(repository)?, ".claude/skills/quorate/SKILL.md", SKILL)?, SKILL, 0o644)
    }

    pub fn hook(repository: &Repository) -> Result<Self> {
        let folder = repository.hooks_folder();
        let is_own = folder.starts_with(repository.common_dir())
            || repository.workdir().is_some_and(|root| folder.starts_with(root));
        if !is_own {
            let cause =
                format!("`core.hooksPath` is {}, whose hooks may run for other repositories too", folder.display());
            return Err(left_alone(cause, HOOK));
        }
        Self::whole_file(folder.join("pre-push"), HOOK, 0o755)
    }

    fn whole_file(file: PathBuf, content: &str, mode: u32) -> Result<Self> {
        let is_there = read_if_present(&file)? == content;
        if !is_there && file.symlink_metadata().is_ok() {
            return Err(left_alone(format!("{} holds something else", file.display()), content));
        }
        Ok(Self { file, shown: content.to_owned(), is_there, content: content.to_owned(), mode })
    }

    pub fn write(&self) -> Result<()> {
        if let Some(folder) = self.file.parent() {
            std::fs::create_dir_all(folder).at_path("create", folder)?;
        }
        let is_new = !self.file.exists();
        replace_file(&self.file, self.content.as_bytes())?;
        #[cfg(unix)]
        if is_new {
            let permissions = std::os::unix::fs::PermissionsExt::from_mode(self.mode);
            std::fs::set_permissions(&self.file, permissions).at_path("write", &self.file)?;
        }
        Ok(())
    }
}
