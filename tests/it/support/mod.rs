//! A scratch world for the real binary: real git, a real store, and fakes on loopback for outside services only.

#[cfg(unix)]
pub mod gitea;
pub mod github;
pub mod gitlab;
pub mod hosted;
pub mod model;
pub mod proxy;
pub mod pty;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

/// Nothing listens here.
pub const DEAD_URL: &str = "http://127.0.0.1:1";
pub const CHANGE: &str = "main..topic";

pub const CART_BEFORE: &str = "\
class Cart:
    def __init__(self):
        self.lines = {}

    def set_quantity(self, sku, quantity):
        self.lines[sku].quantity = quantity

    def total(self):
        return sum(line.price * line.quantity for line in self.lines.values())
";
pub const CART_AFTER: &str = "\
class Cart:
    def __init__(self):
        self.lines = {}
        self.cached = None

    def set_quantity(self, sku, quantity):
        self.lines[sku].quantity = quantity

    def total(self):
        if self.cached is None:
            self.cached = sum(line.price * line.quantity for line in self.lines.values())
        return self.cached
";

pub static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());

/// A credential made up at run time, so that no scanner finds one in this repository.
pub fn planted_token() -> String {
    format!("ghp_{}", quorate::text::digest(36, ["planted"]))
}

/// A P1 on the line of [`CART_AFTER`] that forgets the cache.
pub fn stale_total() -> Value {
    json!({
        "kind": "bug", "priority": "P1", "confidence": 0.9, "path": "cart.py", "start_line": 7,
        "title": "The cached total survives a quantity change",
        "body": "After `set_quantity`, `total` still returns the old cached sum.",
        "replacement": "        self.lines[sku].quantity = quantity\n        self.cached = None",
    })
}

/// Files written as one text, in which a line `--- path` starts each.
pub fn files_in(text: &str) -> Vec<(&str, &str)> {
    text.split("--- ").skip(1).map(|file| file.split_once('\n').unwrap()).collect()
}

/// `value` with some fields replaced.
pub fn with(mut value: Value, changes: Value) -> Value {
    value.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    value
}

/// One field of every object in a list.
pub fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

/// The object in a list whose `field` is `value`.
pub fn find<'a>(list: &'a Value, field: &str, value: &str) -> &'a Value {
    list.as_array()
        .unwrap()
        .iter()
        .find(|item| item[field] == value)
        .unwrap_or_else(|| panic!("no {field} = {value} in {list:#}"))
}

#[track_caller]
pub fn eventually(what: impl Fn() -> String, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "never happened: {}", what());
        std::thread::sleep(Duration::from_millis(15));
    }
}

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, 0, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok().stdout).unwrap()
    }

    /// The JSON of a command that ran to its end with this status.
    #[track_caller]
    pub fn json_with(self, status: i32) -> Value {
        assert_eq!(self.status, status, "{self:#?}");
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// Asserts exit status 2 and a message that holds each of `words`.
    #[track_caller]
    pub fn fails_with(self, words: &[&str]) -> Self {
        assert!(self.status == 2 && words.iter().all(|word| self.stderr.contains(word)), "wanted {words:?}: {self:#?}");
        self
    }
}

pub struct World {
    root: TempDir,
    pub repo: PathBuf,
    /// Where commands run.
    pub folder: PathBuf,
    pub variables: Vec<(String, String)>,
    pub has_light_terminal: bool,
}

impl World {
    /// A repository whose `main` holds `files`, with `topic` checked out.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let repo = root.path().join("shop");
        std::fs::create_dir(&repo).unwrap();
        let path = |name: &str| root.path().join(name).display().to_string();
        let mut variables = vec![
            ("PATH".to_owned(), std::env::var("PATH").unwrap()),
            ("HOME".to_owned(), path("user")),
            ("QUORATE_HOME".to_owned(), path("home")),
        ];
        let fixed = [
            ("GITHUB_API_URL", DEAD_URL),
            ("npm_config_registry", DEAD_URL),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_ALLOW_PROTOCOL", "file"),
            ("TZ", "UTC"),
        ];
        variables.extend(fixed.map(|(name, value)| (name.to_owned(), value.to_owned())));
        for role in ["AUTHOR", "COMMITTER"] {
            let identity = [("NAME", "Test"), ("EMAIL", "test@example.invalid"), ("DATE", "2026-01-01T00:00:00Z")];
            variables.extend(identity.map(|(name, value)| (format!("GIT_{role}_{name}"), value.to_owned())));
        }
        let world = Self { folder: repo.clone(), repo, root, variables, has_light_terminal: false };
        world.git(&["init", "--quiet", "--initial-branch=main"]);
        world.commit("Start", files);
        world.git(&["switch", "--quiet", "--create", "topic"]);
        world
    }

    /// The usual change: a cache that is never cleared.
    pub fn cart() -> Self {
        let world = Self::new(&[("cart.py", CART_BEFORE), ("README.md", "# Shop\n")]);
        world.commit("Cache the total", &[("cart.py", CART_AFTER)]);
        world
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.push((name.to_owned(), value.to_owned()));
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        write(&self.repo.join(path), content);
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.repo.join(path)).unwrap()
    }

    pub fn commit(&self, message: &str, files: &[(&str, &str)]) -> String {
        files.iter().for_each(|(path, content)| self.write(path, content));
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    pub fn configure(&self, toml: &str) {
        write(&self.path("home/config.toml"), toml);
    }

    pub fn program(&self, program: &str, folder: &Path, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(folder).env_clear().envs(self.variables.iter().cloned());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        Run::of(self.program("git", &self.repo, args).output().unwrap()).ok().stdout.trim_end().to_owned()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        self.program(env!("CARGO_BIN_EXE_quorate"), &self.folder, args)
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(self.command(args).output().unwrap())
    }

    #[track_caller]
    pub fn review(&self, target: &str) -> Value {
        self.run(&["review", target, "--json"]).json()
    }

    #[track_caller]
    pub fn show(&self, target: &str) -> Value {
        self.run(&["show", target, "--json"]).json()
    }

    pub fn import_text(&self, target: &str, text: impl AsRef<[u8]>) -> Run {
        let file = self.path("findings.jsonl");
        write(&file, text);
        self.run(&["import", target, file.to_str().unwrap()])
    }

    #[track_caller]
    pub fn import(&self, target: &str, rows: &[Value]) -> Value {
        self.import_text(target, rows.iter().map(|row| format!("{row}\n")).collect::<String>()).ok();
        self.show(target)
    }

    /// Rules on a node of a review's JSON.
    #[track_caller]
    pub fn rule(&self, ruling: &str, node: &Value) {
        self.run(&["node", ruling, node["id"].as_str().unwrap()]).ok();
    }
}

/// Whether a process with this text in its command line is running.
pub fn is_running(mark: &str) -> bool {
    let listed = Command::new("ps").args(["-A", "-ww", "-o", "args"]).output().unwrap();
    String::from_utf8_lossy(&listed.stdout).contains(mark)
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
}
