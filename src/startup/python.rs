//! How a Django, Flask or FastAPI project is served.

use std::sync::LazyLock;

use regex::Regex;
use shell_words::quote;

use super::project::{Project, depth, is_inside};
use super::server::{Server, ServerKind};
use crate::paths;
use crate::text::pattern;

const MAX_FILES_READ: usize = 300;
const MAX_APP_DEPTH: usize = 4;
/// Where an app is usually made, the likeliest first.
const ENTRY_FILES: [&str; 7] = ["wsgi.py", "run.py", "main.py", "app.py", "server.py", "asgi.py", "__init__.py"];

static APP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^(\w+)\s*(?::[^=\n]+)?=\s*(?:\w+\.)?(Flask|FastAPI|(?:create|make|get)_app\w*)\("));
static FACTORY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^def ((?:create|make)_app)\("));
static RUNS_ITSELF: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?s)\nif __name__ == ['"]__main__['"]:.*\.run\("#));
static INIT_COMMAND: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\.command\((?:name=)?['"]((?:init|create)[-_]?db)['"]"#));

pub fn is_manifest(name: &str) -> bool {
    matches!(name, "pyproject.toml" | "Pipfile" | "setup.py") || is_requirements_list(name)
}

pub fn is_requirements_list(name: &str) -> bool {
    name.starts_with("requirements") && name.ends_with(".txt")
}

/// The folders that hold a Python project, the shallowest first.
pub fn folders<'a>(project: &'a Project) -> Vec<&'a str> {
    project.folders_with(|name| is_manifest(name) || name == "manage.py")
}

pub fn server(project: &Project) -> Option<Server> {
    django(project).or_else(|| flask_or_fastapi(project))
}

pub fn django_folder<'a>(project: &'a Project) -> Option<&'a str> {
    let is_django = |folder: &&str| {
        !paths::is_support(&format!("{folder}/manage.py")) && project.text(folder, "manage.py").contains("django")
    };
    project.folders_with(|name| name == "manage.py").into_iter().find(is_django)
}

fn django(project: &Project) -> Option<Server> {
    let command = "python3 manage.py runserver --noreload 127.0.0.1:$PORT".to_owned();
    Some(Server {
        usual_port: Some(8000),
        database: Some("python3 manage.py migrate --noinput --run-syncdb".to_owned()),
        ..Server::new(django_folder(project)?, command, ServerKind::BackEnd)
    })
}

fn flask_or_fastapi(project: &Project) -> Option<Server> {
    let is_source = |path: &&str| {
        path.ends_with(".py") && depth(path) <= MAX_APP_DEPTH && !paths::is_support(path) && !paths::is_vendored(path)
    };
    let mut files: Vec<&str> = project.paths().filter(is_source).collect();
    files.sort_by_key(|path| {
        let rank = ENTRY_FILES.iter().position(|name| *name == paths::split(path).1);
        (depth(path), rank.unwrap_or(ENTRY_FILES.len()))
    });
    files.truncate(MAX_FILES_READ);
    let sources: Vec<(&str, String)> = files.into_iter().map(|path| (path, project.text("", path))).collect();
    let is_made = |call: &str| sources.iter().any(|(_, text)| text.contains(call));
    let (path, text) = sources.iter().find(|(_, text)| APP.is_match(text) || FACTORY.is_match(text))?;
    let is_fastapi = !text.contains("Flask(") && is_made("FastAPI(");
    if !is_fastapi && !is_made("Flask(") {
        return None;
    }

    let (own_folder, file) = paths::split(path);
    let mut import_root = own_folder;
    while !import_root.is_empty() && project.has(import_root, "__init__.py") {
        import_root = paths::split(import_root).0;
    }
    let manifest_folder = folders(project).into_iter().rfind(|folder| is_inside(path, folder));
    // A folder without `__init__.py` is a package too, if its files import each other by its name.
    let package = paths::split(own_folder).1;
    if import_root == own_folder && (text.contains("\nfrom .") || text.contains(&format!("from {package}."))) {
        import_root = paths::split(own_folder).0;
    }
    // The `src` of a project is on the module path, and its data files are named from the project's own folder.
    let folder = match (paths::split(import_root), manifest_folder) {
        ((parent, "src"), Some(manifest)) if parent == manifest => manifest,
        _ => import_root,
    };
    let module = path[import_root.len()..].trim_start_matches('/').trim_end_matches(".py");
    let module = module.trim_end_matches("/__init__").replace('/', ".");
    let variable = APP.captures(text).map(|found| found[1].to_owned());
    let flask = format!("FLASK_APP={} python3 -m flask", quote(&module));
    let mut server = Server::new(folder, String::new(), ServerKind::BackEnd);
    if own_folder == folder && RUNS_ITSELF.is_match(text) {
        // Such a script often makes its tables there as well.
        server.command = format!("python3 {}", quote(&format!("./{file}")));
    } else if is_fastapi {
        let app = match variable {
            Some(variable) => quote(&format!("{module}:{variable}")).into_owned(),
            None => format!("--factory {}", quote(&format!("{module}:{}", &FACTORY.captures(text)?[1]))),
        };
        server.command = format!("python3 -m uvicorn {app} --port $PORT");
        server.usual_port = Some(8000);
    } else {
        server.command = format!("{flask} run --port $PORT");
        server.usual_port = Some(5000);
    }
    if project.has(folder, "alembic.ini") {
        server.database = Some("python3 -m alembic upgrade head".to_owned());
    } else if !is_fastapi && project.has(folder, "migrations/alembic.ini") {
        server.database = Some(format!("{flask} db upgrade"));
    } else if !is_fastapi && let Some(found) = sources.iter().find_map(|(_, text)| INIT_COMMAND.captures(text)) {
        server.database = Some(format!("{flask} {}", &found[1]));
    }
    Some(server)
}
