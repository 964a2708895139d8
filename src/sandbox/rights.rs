//! What a command may read, write and reach. Only Linux enforces it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

const SYSTEM: [&str; 13] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/opt",
    "/nix",
    "/snap",
    "/sys",
    "/var/cache/fontconfig",
    "/run/systemd/resolve",
    "/home/linuxbrew",
];
/// What root could read in `/etc`, and a build has no use for.
const PRIVATE_IN_ETC: [&str; 6] = ["shadow", "shadow-", "gshadow", "gshadow-", "ssh", "ssl"];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rights {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// Whether it may reach more than its own servers.
    pub network: bool,
}

pub fn system() -> impl Iterator<Item = PathBuf> {
    let settings = std::fs::read_dir("/etc").into_iter().flatten().flatten();
    let settings = settings.filter(|entry| !PRIVATE_IN_ETC.iter().any(|name| entry.file_name() == *name));
    let public = SYSTEM.into_iter().chain(["/etc/ssl/certs", "/etc/ssl/openssl.cnf"]);
    settings.map(|entry| entry.path()).chain(public.map(PathBuf::from))
}

/// A folder on `PATH`, and the libraries beside it. Not its parent as a whole: `~/.cargo` also holds a token.
pub fn installation(programs: &Path) -> Vec<PathBuf> {
    if !programs.is_absolute() {
        return Vec::new();
    }
    if !programs.ends_with("bin") {
        return vec![programs.to_owned()];
    }
    let beside = ["lib", "lib64", "libexec", "include", "pyvenv.cfg"].map(|name| programs.with_file_name(name));
    beside.into_iter().chain([programs.to_owned()]).collect()
}

/// All of `path` but the private folders in it, as when a home or a project is below `/opt`. Landlock can only allow.
pub fn around(path: PathBuf, private: &[PathBuf]) -> Vec<PathBuf> {
    let Ok(path) = path.canonicalize() else { return Vec::new() };
    if !private.iter().any(|folder| folder.starts_with(&path)) {
        return vec![path];
    }
    if private.contains(&path) {
        return Vec::new();
    }
    let inside = std::fs::read_dir(&path).into_iter().flatten().flatten();
    let inside = inside.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()));
    inside.flat_map(|entry| around(entry.path(), private)).collect()
}
