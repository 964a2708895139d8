//! The commands that build and start a project: those of the settings, and for the rest those that its files imply.

use std::sync::LazyLock;

use regex::Regex;

use super::node::{self, Package};
use super::project::{Project, in_folder, is_inside};
use super::python;
use super::server::{Server, ServerKind};
use crate::config::Commands;
use crate::paths;
use crate::text::pattern;

const MAX_FILES_READ: usize = 200;
const SCRIPT_EXTENSIONS: [&str; 8] = ["js", "jsx", "mjs", "ts", "tsx", "mts", "vue", "svelte"];
/// What a workspace with several front ends calls the main one.
const MAIN_FRONT_ENDS: [&str; 6] = ["", "web", "client", "frontend", "app", "ui"];
const BACK_ENDS: [&str; 4] = ["", "server", "api", "backend"];

static LOCAL_ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"//(?:localhost|127\.0\.0\.1):(\d{4,5})"));

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Plan {
    /// Compiles native packages.
    pub addons: Vec<String>,
    pub build: Option<String>,
    /// Makes the tables of an empty database.
    pub database: Vec<String>,
    /// They run together. With none, the site is static.
    pub servers: Vec<String>,
    /// How many ports they open. A single server is offered one as `PORT`.
    pub ports: usize,
    /// Whether the pages are served from the sources, whatever a build has made.
    pub has_development_server: bool,
}

impl Plan {
    pub fn of(project: &Project, commands: &Commands) -> Self {
        let mut packages = node::packages(project);
        packages.retain(|package| !package.is_an_example());
        let mut plan = Self { build: commands.build.clone(), ports: 1, ..Self::default() };
        if let Some(serve) = &commands.serve {
            plan.servers.push(serve.clone());
            return plan;
        }
        plan.build = plan.build.or_else(|| build_of(&packages));
        let mut servers: Vec<Server> = packages.iter().flat_map(Package::servers).collect();
        servers.extend(python::server(project));
        let front_end = likeliest(&servers, ServerKind::FrontEnd, &MAIN_FRONT_ENDS);
        let back_end = likeliest(&servers, ServerKind::BackEnd, &BACK_ENDS);
        let several = likeliest(&servers, ServerKind::Several, &MAIN_FRONT_ENDS);
        plan.has_development_server = front_end.is_some();
        let own_command = |server: &Server| in_folder(&server.folder, &server.command);
        match (front_end, back_end, several) {
            (Some(front_end), Some(api), _) => {
                plan.servers = vec![api.command_as_api(api_port(project, front_end, api)), own_command(front_end)];
                plan.ports = 2;
            }
            (None, None, Some(several)) => {
                plan.servers.push(own_command(several));
                plan.ports = 2;
            }
            _ => plan.servers.extend(front_end.or(back_end).map(own_command)),
        }
        if let Some(Server { folder, database: Some(command), .. }) = back_end {
            plan.database.push(in_folder(folder, command));
        }
        if !plan.servers.is_empty() {
            plan.addons = packages.iter().flat_map(Package::compile_addons).collect();
        }
        plan
    }

    /// Every command in its order, one to a line. Empty for a site that is served as it is.
    pub fn shown(&self) -> String {
        let all = self.addons.iter().chain(&self.build).chain(&self.database).chain(&self.servers);
        all.cloned().collect::<Vec<_>>().join("\n")
    }

    /// One shell command for all the servers, which ends when any of them does.
    pub fn serve_command(&self) -> Option<String> {
        let (last, others) = self.servers.split_last()?;
        let in_background: String = others.iter().map(|server| format!("({server}; kill $$) & ")).collect();
        Some(format!("{in_background}{last}"))
    }
}

fn likeliest<'a>(servers: &'a [Server], kind: ServerKind, usual_names: &[&str]) -> Option<&'a Server> {
    let of_kind = servers.iter().filter(|server| server.kind == kind);
    of_kind.min_by_key(|server| !usual_names.contains(&paths::split(&server.folder).1))
}

fn build_of(packages: &[Package]) -> Option<String> {
    let mut building: Vec<&Package> = packages.iter().filter(|package| package.build().is_some()).collect();
    if let Some(workspace) = building.first().filter(|package| package.is_a_workspace()) {
        return workspace.build();
    }
    if building.iter().any(|package| !package.delegates_build()) {
        building.retain(|package| !package.delegates_build());
    }
    // Libraries come before the apps that import them.
    building.sort_by_key(|package| !package.servers().is_empty());
    let steps: Vec<String> = building.into_iter().filter_map(Package::build).collect();
    if steps.is_empty() { None } else { Some(steps.join(" && ")) }
}

/// The command that shows whether a change has broken the project.
pub fn build_command(project: &Project) -> Option<String> {
    let django = python::django_folder(project).map(|folder| in_folder(folder, "python3 manage.py check"));
    let steps: Vec<String> = Plan::of(project, &Commands::default()).build.into_iter().chain(django).collect();
    if steps.is_empty() { None } else { Some(steps.join(" && ")) }
}

/// How the project's tests are run, for whoever writes one. Empty if that is not known.
pub fn test_commands(project: &Project) -> String {
    let mut lines: Vec<String> = node::packages(project).iter().filter_map(Package::test).collect();
    for folder in python::folders(project) {
        let manifests =
            project.paths().map(paths::split).filter(|(own, name)| *own == folder && python::is_manifest(name));
        if manifests.into_iter().any(|(_, name)| project.text(folder, name).contains("pytest")) {
            lines.push(format!("`{}`", in_folder(folder, "python3 -m pytest")));
        } else if project.has(folder, "manage.py") {
            lines.push(format!("`{}`", in_folder(folder, "python3 manage.py test")));
        }
    }
    lines.join("\n")
}

/// The port on which a front end looks for its API: that of its proxy, or else the first in its code.
fn api_port(project: &Project, front_end: &Server, api: &Server) -> Option<u16> {
    let is_the_apis = |path: &str| api.folder.len() > front_end.folder.len() && is_inside(path, &api.folder);
    let is_settings = |path: &str| {
        let (folder, name) = paths::split(path);
        folder == front_end.folder && (name == node::MANIFEST || name.contains(".conf") || paths::is_env_file(name))
    };
    let is_code =
        |path: &str| path.contains("src/") && paths::has_extension(path, &SCRIPT_EXTENSIONS) && !paths::is_test(path);
    let mut files: Vec<&str> = project.paths().filter(|path| is_inside(path, &front_end.folder)).collect();
    // A test runner's settings name the front end's own port.
    files.retain(|path| !is_the_apis(path) && !path.contains("playwright") && !path.contains("cypress"));
    files.retain(|path| is_settings(path) || is_code(path));
    files.sort_by_key(|path| !is_settings(path));
    files.iter().take(MAX_FILES_READ).find_map(|path| LOCAL_ADDRESS.captures(&project.text("", path))?[1].parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    const VITE: &str = r#"{"scripts": {"dev": "vite --open", "build": "tsc && vite build"}}"#;
    const EXPRESS: &str =
        r#"{"scripts": {"dev": "nodemon app.js", "start": "node app.js"}, "dependencies": {"express": "5"}}"#;

    fn shown(files: &[(&str, &str)]) -> String {
        Plan::of(&Project::with_files(files), &Commands::default()).shown()
    }

    #[test]
    fn a_front_end_is_built_and_then_run_by_its_development_server() {
        assert_eq!(shown(&[("package.json", VITE)]), "npm run build\nnpm run dev");
        let next = r#"{"scripts": {"start": "next start", "dev": "next dev --turbopack"}}"#;
        assert_eq!(shown(&[("my app/package.json", next)]), "(cd './my app' && npm run dev)");
        let react = r#"{"scripts": {"start": "react-scripts start", "build": "react-scripts build"}}"#;
        assert_eq!(shown(&[("package.json", react)]), "CI=false npm run build\nnpm run start");
    }

    #[test]
    fn what_is_no_web_app_gets_no_server() {
        assert_eq!(shown(&[("package.json", r#"{"scripts": {"dev": "vite build --watch"}}"#)]), "");
        assert_eq!(shown(&[("package.json", r#"{"scripts": {"start": "node cli.js"}}"#), ("cli.js", "")]), "");
        assert_eq!(shown(&[("package.json", r#"{"scripts": {"start": "live-server"}}"#)]), "");
        assert_eq!(shown(&[("package.json", "{"), ("examples/a/package.json", VITE)]), "");
        assert_eq!(shown(&[("tests/app.py", "app = Flask(__name__)"), ("gui.py", "def create_app():")]), "");
    }

    #[test]
    fn a_node_server_runs_without_its_watcher_or_without_any_script() {
        assert_eq!(shown(&[("package.json", EXPRESS), ("app.js", "")]), "npm run start");
        let bare = r#"{"dependencies": {"koa": "2"}}"#;
        assert_eq!(shown(&[("package.json", bare), ("app.js", ""), ("index.js", "app.listen(1)")]), "node ./index.js");
    }

    #[test]
    fn an_api_gets_the_port_on_which_its_front_end_looks_for_it() {
        let root = r#"{"scripts": {"dev": "concurrently a b", "build": "cd client && npm run build"}}"#;
        let front_end = [
            ("package.json", root),
            ("client/package.json", VITE),
            ("client/vite.config.js", "proxy: { '/api': 'http://localhost:4001' }"),
        ];
        let with_node = shown(&[&front_end[..], &[("server/package.json", EXPRESS), ("server/app.js", "")]].concat());
        assert_eq!(
            with_node,
            "(cd ./client && npm run build)\n(cd ./server && PORT=4001 npm run start)\n(cd ./client && npm run dev)"
        );
        let with_python = shown(&[&front_end[..], &[("api/main.py", "api = FastAPI()")]].concat());
        assert!(with_python.contains("(cd ./api && python3 -m uvicorn main:api --port 4001)"), "{with_python}");
    }

    #[test]
    fn a_script_that_starts_both_halves_is_used_when_they_have_none_of_their_own() {
        let both = r#"{"scripts": {"dev": "concurrently \"vite\" \"node api.js\""}, "devDependencies": {"vite": "7"}}"#;
        let plan = Plan::of(&Project::with_files(&[("package.json", both)]), &Commands::default());
        assert_eq!((plan.shown().as_str(), plan.ports), ("npm run dev", 2));
    }

    #[test]
    fn a_workspace_builds_its_libraries_first_and_serves_its_main_app() {
        let files = [
            ("package.json", r#"{"workspaces": ["apps/*", "packages/*"]}"#),
            ("apps/admin/package.json", r#"{"scripts": {"dev": "vite"}}"#),
            ("apps/web/package.json", VITE),
            ("packages/kit/package.json", r#"{"scripts": {"build": "tsc"}, "dependencies": {"a": "1"}}"#),
        ];
        assert_eq!(
            shown(&files),
            "(cd ./packages/kit && npm run build) && (cd ./apps/web && npm run build)\n(cd ./apps/web && npm run dev)"
        );
        assert_eq!(node::install_roots(&Project::with_files(&files)).len(), 1);
    }

    #[test]
    fn python_apps_get_their_tables_before_they_start() {
        assert_eq!(
            shown(&[("manage.py", "from django.core import management")]),
            "python3 manage.py migrate --noinput --run-syncdb\npython3 manage.py runserver --noreload 127.0.0.1:$PORT"
        );
        let flask = [
            ("pyproject.toml", ""),
            ("src/blog/__init__.py", "def create_app():\n    app = Flask(__name__)"),
            ("src/blog/db.py", "@click.command(\"init-db\")"),
        ];
        assert_eq!(
            shown(&flask),
            "FLASK_APP=blog python3 -m flask init-db\nFLASK_APP=blog python3 -m flask run --port $PORT"
        );
        let script = "app = Flask(__name__)\nif __name__ == '__main__':\n    init()\n    app.run()";
        assert_eq!(shown(&[("shop.py", script)]), "python3 ./shop.py");
        assert_eq!(
            shown(&[("app/main.py", "from app.db import x\napp = FastAPI()"), ("alembic.ini", "")]),
            "python3 -m alembic upgrade head\npython3 -m uvicorn app.main:app --port $PORT"
        );
    }

    #[test]
    fn the_settings_come_before_anything_that_is_inferred() {
        let project = Project::with_files(&[("package.json", VITE)]);
        let serve = Commands { serve: Some("./go".to_owned()), ..Commands::default() };
        assert_eq!(Plan::of(&project, &serve).shown(), "./go");
        let build = Commands { build: Some("make".to_owned()), ..Commands::default() };
        assert_eq!(Plan::of(&project, &build).shown(), "make\nnpm run dev");
    }
}
