//! What a project's `package.json` files say about installing, building and serving it.

use serde_json::Value;

use super::project::{Project, in_folder, is_inside, path_in};
use super::server::{Server, ServerKind};
use crate::paths;

pub const MANIFEST: &str = "package.json";
pub const NPM_LOCK: &str = "package-lock.json";
pub const PNPM_LOCK: &str = "pnpm-lock.yaml";
pub const PNPM_WORKSPACE: &str = "pnpm-workspace.yaml";
pub const YARN_LOCK: &str = "yarn.lock";

/// The scripts that may start a server, the likeliest first.
const SCRIPTS: &str = "dev start serve develop client dev:client client:dev dev:web dev:frontend frontend \
    server dev:server server:dev start:server start:dev api dev:api dev:backend backend";
/// A framework's program, and the words after it that start its development server. `-` stands for none.
const DEVELOPMENT_SERVERS: [(&str, &str); 20] = [
    ("vite", "- dev serve"),
    ("next", "- dev"),
    ("nuxt", "- dev"),
    ("nuxi", "dev"),
    ("astro", "dev"),
    ("react-scripts", "start"),
    ("craco", "start"),
    ("react-router", "dev"),
    ("remix", "dev vite:dev"),
    ("ng", "serve"),
    ("vue-cli-service", "serve"),
    ("webpack", "serve"),
    ("webpack-dev-server", "-"),
    ("parcel", "- serve"),
    ("rsbuild", "- dev"),
    ("gatsby", "develop"),
    ("docusaurus", "start"),
    ("vitepress", "dev"),
    ("vinxi", "dev"),
    ("svelte-kit", "dev"),
];
const SERVER_FRAMEWORKS: [&str; 7] = ["express", "fastify", "koa", "hono", "@nestjs/core", "@hapi/hapi", "polka"];
const RUNTIMES: [&str; 8] = ["node", "nodemon", "tsx", "ts-node", "ts-node-dev", "babel-node", "nest", "fastify"];
const SCRIPT_RUNNERS: [&str; 5] = ["concurrently", "npm-run-all", "run-p", "turbo", "nx"];
const ENTRY_FILES: [&str; 5] = ["server.js", "app.js", "index.js", "server.mjs", "src/server.js"];
/// Packages that do not work until their install script has compiled them.
const NATIVE_ADDONS: [&str; 4] = ["better-sqlite3", "sqlite3", "bcrypt", "argon2"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Installer {
    Npm,
    Pnpm,
    Yarn,
}

pub struct Package<'a> {
    project: &'a Project<'a>,
    pub folder: &'a str,
    manifest: Value,
}

/// The shallowest first.
pub fn packages<'a>(project: &'a Project) -> Vec<Package<'a>> {
    let package = |folder| Package { project, folder, manifest: project.json(folder, MANIFEST) };
    project.folders_with(|name| name == MANIFEST).into_iter().map(package).collect()
}

/// Those in which to install: all but the members of a workspace, which its root installs.
pub fn install_roots<'a>(project: &'a Project) -> Vec<Package<'a>> {
    let mut roots: Vec<Package> = Vec::new();
    for package in packages(project) {
        let is_a_member = roots.iter().any(|root| root.is_a_workspace() && is_inside(package.folder, root.folder));
        let needs_packages = package.is_a_workspace() || package.dependencies().next().is_some();
        let is_locked = [NPM_LOCK, PNPM_LOCK, YARN_LOCK].iter().any(|lock| package.has(lock));
        if is_locked || (needs_packages && !is_a_member && !package.is_an_example()) {
            roots.push(package);
        }
    }
    roots
}

/// The words of a script, with each program's name bare.
fn words(script: &str) -> Vec<&str> {
    script
        .split_whitespace()
        .map(|word| word.trim_start_matches("./").trim_start_matches("node_modules/.bin/"))
        .collect()
}

fn runs_any(script: &str, programs: &[&str]) -> bool {
    words(script).iter().any(|word| programs.contains(word))
}

fn starts_development_server(script: &str) -> bool {
    let words = words(script);
    words.iter().enumerate().any(|(index, word)| {
        let is_a_subcommand = |next: &&str| !next.starts_with(['-', '&']) && !next.contains(['.', '/']);
        let next = words.get(index + 1).copied().filter(is_a_subcommand).unwrap_or("-");
        DEVELOPMENT_SERVERS.iter().any(|(program, modes)| program == word && modes.split(' ').any(|mode| mode == next))
    })
}

fn run_script(name: &str) -> String {
    format!("npm run {name}")
}

impl Package<'_> {
    fn has(&self, name: &str) -> bool {
        self.project.has(self.folder, name)
    }

    fn script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name].as_str()
    }

    fn dependencies(&self) -> impl Iterator<Item = &str> {
        let lists = ["dependencies", "devDependencies", "optionalDependencies"].into_iter();
        lists.filter_map(|list| self.manifest[list].as_object()).flat_map(|list| list.keys()).map(String::as_str)
    }

    pub fn is_a_workspace(&self) -> bool {
        !self.manifest["workspaces"].is_null() || self.has(PNPM_WORKSPACE)
    }

    pub fn is_an_example(&self) -> bool {
        paths::is_support(&path_in(self.folder, MANIFEST))
    }

    pub fn installer(&self) -> Installer {
        match self.manifest["packageManager"].as_str().and_then(|named| named.split('@').next()) {
            Some("pnpm") => Installer::Pnpm,
            Some("yarn") => Installer::Yarn,
            _ if self.has(NPM_LOCK) => Installer::Npm,
            _ if self.has(PNPM_LOCK) || self.has(PNPM_WORKSPACE) => Installer::Pnpm,
            _ if self.has(YARN_LOCK) => Installer::Yarn,
            _ => Installer::Npm,
        }
    }

    /// The major version of pnpm or Yarn that it names, or else the one that wrote its lock file.
    pub fn installer_version(&self) -> u32 {
        let named = self.manifest["packageManager"].as_str().and_then(|named| named.split(['@', '.']).nth(1));
        let locked = || match self.installer() {
            Installer::Yarn if self.project.text(self.folder, YARN_LOCK).contains("\n__metadata:") => 4,
            Installer::Yarn => 1,
            _ if self.project.text(self.folder, PNPM_LOCK).starts_with("lockfileVersion: '6") => 8,
            _ => 10,
        };
        named.and_then(|major| major.parse().ok()).unwrap_or_else(locked)
    }

    fn listens(&self, file: &str) -> bool {
        self.has(file) && self.project.text(self.folder, file).contains(".listen(")
    }

    pub fn servers(&self) -> Vec<Server> {
        let all = SCRIPTS.split_whitespace().filter_map(|name| Some((name, self.script(name)?)));
        let (several, single): (Vec<_>, Vec<_>) = all.partition(|(_, script)| runs_any(script, &SCRIPT_RUNNERS));
        let mut servers = Vec::new();
        let mut add = |command: String, kind| servers.push(Server::new(self.folder, command, kind));
        let front_end = single.iter().find(|(_, script)| starts_development_server(script));
        if let Some((name, _)) = front_end {
            add(run_script(name), ServerKind::FrontEnd);
        }
        let has_framework = self.dependencies().any(|name| SERVER_FRAMEWORKS.contains(&name));
        let runs_a_server = |script: &str| {
            runs_any(script, &RUNTIMES)
                && !starts_development_server(script)
                && (has_framework || words(script).iter().any(|file| self.listens(file)))
        };
        // A watcher restarts the server whenever the app writes a file, so the sources are run plainly if they can be.
        let plain = single.iter().find(|(_, script)| {
            runs_a_server(script)
                && matches!(words(script)[..], ["node", file] if self.has(file) && !file.starts_with("dist/"))
        });
        let mut entries = self.manifest["main"].as_str().into_iter().chain(ENTRY_FILES);
        if let Some((name, _)) = plain.or_else(|| single.iter().find(|(_, script)| runs_a_server(script))) {
            add(run_script(name), ServerKind::BackEnd);
        } else if has_framework && let Some(file) = entries.find(|file| self.listens(file)) {
            add(format!("node {}", shell_words::quote(&format!("./{file}"))), ServerKind::BackEnd);
        }
        let is_a_web_app = has_framework
            || self.dependencies().any(|name| DEVELOPMENT_SERVERS.iter().any(|(program, _)| *program == name));
        let names_front_end = |script: &str| starts_development_server(&script.replace(['"', '\''], " & "));
        if let Some((name, script)) = several.first()
            && is_a_web_app
            && front_end.is_none()
            && (servers.is_empty() || (names_front_end(script) && !script.contains("cd ")))
        {
            return vec![Server::new(self.folder, run_script(name), ServerKind::Several)];
        }
        servers
    }

    /// Whether its build script only runs those of other packages.
    pub fn delegates_build(&self) -> bool {
        self.script("build").is_some_and(|script| runs_any(script, &["cd", "--prefix", "--cwd", "-C"]))
    }

    pub fn build(&self) -> Option<String> {
        // With CI set, Create React App fails on a lint warning.
        let prefix = if runs_any(self.script("build")?, &["react-scripts", "craco"]) { "CI=false " } else { "" };
        Some(in_folder(self.folder, &format!("{prefix}{}", run_script("build"))))
    }

    pub fn test(&self) -> Option<String> {
        let script = self.script("test").filter(|script| !script.contains("no test specified"))?;
        Some(format!("`{}` runs `{script}`", in_folder(self.folder, "npm test")))
    }

    /// Compiles the addons that the fetch, which runs no scripts, left unbuilt.
    pub fn compile_addons(&self) -> Vec<String> {
        let compile = |name: &str| {
            let is_built = format!(
                r#"find "$(node -p "path.dirname(require.resolve('{name}/package.json'))")" -name '*.node' | grep -q ."#
            );
            let headers = r#"npm_config_nodedir="$(node -p "path.resolve(process.execPath, '../..')")""#;
            in_folder(self.folder, &format!("{is_built} || {headers} npm rebuild {name}"))
        };
        self.dependencies().filter(|name| NATIVE_ADDONS.contains(name)).map(compile).collect()
    }
}
