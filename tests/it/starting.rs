//! Installing, building and starting an app from what its own files say. A dead link shows that the app was reached.
#![cfg(target_os = "linux")]

use serde_json::{Value, json};

use crate::support::model::{Model, finish};
use crate::support::*;
use crate::verify::{NO_BROWSER, page, places};

const REGISTRY_VARIABLES: &str = "SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE PIP_CERT \
    PIP_INDEX_URL npm_config_registry HTTPS_PROXY https_proxy NO_PROXY no_proxy";
const DEAD_LINK: &str = "<a href=\"/gone.pdf\">x</a>";

fn project(files: &[(&str, &str)]) -> World {
    let mut world = World::new(files);
    world.configure(NO_BROWSER);
    let usual = std::env::home_dir().unwrap().join(".pyenv");
    world.set("PYENV_ROOT", &std::env::var("PYENV_ROOT").unwrap_or_else(|_| usual.display().to_string()));
    world
}

/// One that may download from this machine's registries.
fn with_packages(files: &[(&str, &str)]) -> World {
    let mut world = project(files);
    world.variables.retain(|(name, _)| name != "npm_config_registry");
    for name in REGISTRY_VARIABLES.split_whitespace() {
        if let Ok(value) = std::env::var(name) {
            world.set(name, &value);
        }
    }
    world
}

fn verify(world: &World) -> Value {
    world.run(&["verify", "--yes", "--json"]).json_with(1)
}

fn detail<'a>(record: &'a Value, layer: &str) -> &'a str {
    find(&record["layers"], "name", layer)["detail"].as_str().unwrap()
}

#[track_caller]
fn assert_finds(record: &Value, expected: &[&str]) {
    assert_eq!(places(record), expected, "{record:#}");
}

#[test]
fn a_project_that_cannot_be_started_does_not_pass() {
    let run = project(&[("notes.txt", "Nothing to run")]).run(&["verify"]);
    assert_eq!(run.status, 1);
    assert!(run.stdout.contains("commands.serve") && run.stderr.contains("was not tried"), "{run:#?}");
}

#[test]
fn what_the_build_makes_is_verified_and_not_what_an_earlier_one_left() {
    let world = project(&[
        (".quorate.toml", "[commands]\nbuild = 'mkdir -p dist && cp src/home.html dist/index.html'\n"),
        ("src/home.html", &page(DEAD_LINK)),
        ("dist/index.html", &page("Old")),
    ]);
    world.run(&["verify"]).fails_with(&["runCommand", "mkdir -p dist"]);
    assert_eq!(each(&verify(&world)["findings"], "title"), json!(["The link to /gone.pdf is dead"]));
}

#[test]
fn a_failing_build_is_one_finding_at_its_line_and_goes_when_it_is_fixed() {
    let world = project(&[
        (".quorate.toml", "[commands]\nbuild = 'sh make.sh'\n"),
        ("make.sh", "echo 'src/cart.ts(2,5): error TS2304: no such name'; exit 2"),
        ("src/cart.ts", "\nexport const a = b;\n"),
        ("dist/index.html", &page("Old")),
    ]);
    let record = verify(&world);
    assert_finds(&record, &["browser src/cart.ts:2"]);
    assert_eq!(find(&record["layers"], "name", "links_seo")["result"], "unavailable");
    world.write("make.sh", "true");
    assert_finds(&verify(&world), &[]);
}

#[test]
fn an_ignored_output_folder_that_is_older_than_its_sources_is_not_judged() {
    let world = project(&[(".gitignore", "_site\n"), ("home.md", "New")]);
    world.write("_site/index.html", page("Old"));
    let built = std::fs::File::options().write(true).open(world.repo.join("_site/index.html")).unwrap();
    built.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(detail(&verify(&world), "links_seo").contains("_site/ is older than"));
}

#[test]
fn a_withheld_env_file_is_named_and_is_no_finding_and_can_be_supplied() {
    let world = project(&[
        (".gitignore", ".env\n"),
        (".quorate.toml", "[commands]\nserve = 'sh start.sh'\n"),
        ("start.sh", ". ./.env; echo \"$SHOP_COLOUR on $SHOP_PORT\"; exit 1"),
    ]);
    world.write(".env", "SHOP_COLOUR=crimson\nSHOP_PORT=81\n");
    let record = verify(&world);
    assert_finds(&record, &[]);
    let said = detail(&record, "links_seo");
    assert!(said.contains(".env was withheld") && said.contains("sandbox.files") && said.contains(" on 81"), "{said}");
    assert!(!record.to_string().contains("crimson"));

    world.configure(&format!("{NO_BROWSER}[sandbox]\nfiles = ['.env']\n"));
    assert!(verify(&world)["findings"][0]["body"].as_str().unwrap().contains("crimson on 81"));
}

#[test]
fn an_app_that_needs_another_server_is_no_finding() {
    let world = project(&[(".quorate.toml", "[commands]\nserve = 'echo connect ECONNREFUSED; exit 1'\n")]);
    let record = verify(&world);
    assert_finds(&record, &[]);
    assert!(detail(&record, "browser").contains("sandbox.network"));
}

#[test]
fn the_prover_is_told_the_projects_test_command_and_a_repair_is_checked_with_its_build() {
    let world = World::cart();
    let manifest = json!({"scripts": {"test": "vitest", "build": "tsc"}}).to_string();
    world.commit("Add scripts", &[("package.json", &manifest)]);
    let node = world.import(CHANGE, &[stale_total()])["nodes"][0].clone();
    world.rule("confirm", &node);
    let model = Model::start(&world, |_| finish());
    world.run(&["prove", node["id"].as_str().unwrap(), CHANGE, "--yes"]).fails_with(&["wrote no test"]);
    assert!(model.asked_of("prover")[0].opening.contains("vitest"));
    world.run(&["repair", CHANGE]).fails_with(&["consent", "npm run build"]);
}

#[test]
fn inferred_commands_are_shown_and_need_consent() {
    let manifest = json!({"scripts": {"dev": "vite", "build": "vite build"}}).to_string();
    let world = project(&[("client/package.json", &manifest)]);
    world.run(&["verify"]).fails_with(&["runCommand", "(cd ./client && npm run build)"]);
    world.run(&["audit", "--fix"]).fails_with(&["runCommand", "(cd ./client && npm run build)"]);
}

#[test]
#[ignore = "needs Python"]
fn the_users_virtual_environment_is_active_and_imports_the_checkout() {
    let world = project(&[
        (".quorate.toml", "[commands]\nbuild = 'own-tool'\n"),
        (".gitignore", ".venv\n"),
        ("code/shop.py", "print('imported', __file__)\n"),
    ]);
    Run::of(world.program("python3", &world.repo, &["-m", "venv", "--without-pip", ".venv"]).output().unwrap()).ok();
    let environment = world.repo.join(".venv");
    let python = std::fs::read_dir(environment.join("lib")).unwrap().next().unwrap().unwrap().path();
    write(&python.join("site-packages/shop.pth"), world.repo.join("code").display().to_string());
    world.write(".venv/bin/own-tool", format!("#!{}/bin/python\nimport shop\nexit(1)", environment.display()));
    Run::of(world.program("chmod", &world.repo, &["+x", ".venv/bin/own-tool"]).output().unwrap()).ok();
    let record = verify(&world);
    assert!(record["findings"][0]["body"].as_str().unwrap().contains("imported code/shop.py"), "{record:#}");
}

#[test]
#[ignore = "needs npm and its registry"]
fn a_pnpm_workspace_is_installed_and_its_front_end_reaches_its_api() {
    let web = json!({
        "name": "web", "type": "module",
        "scripts": {"dev": "vite", "build": "vite build"},
        "dependencies": {"vite": "5.4.21", "kit": "workspace:*"},
    });
    let api = "require('http').createServer((asked, answer) => {
        answer.statusCode = asked.url == '/api/there' ? 200 : 404; answer.end() }).listen(process.env.PORT)";
    let world = with_packages(&[
        (
            "package.json",
            r#"{"packageManager": "pnpm@10.0.0", "scripts": {"build": "pnpm -r build", "prepare": "exit 1"}}"#,
        ),
        ("pnpm-workspace.yaml", "packages:\n  - apps/*\n"),
        ("apps/kit/package.json", r#"{"name": "kit", "version": "1.0.0"}"#),
        ("apps/kit/index.js", "console.log(1)"),
        ("apps/api/package.json", r#"{"scripts": {"start": "node main.js"}}"#),
        ("apps/api/main.js", api),
        ("apps/web/package.json", &web.to_string()),
        ("apps/web/vite.config.js", "export default { server: { proxy: { '/api': 'http://127.0.0.1:4123' } } }"),
        (
            "apps/web/index.html",
            &page(
                "<a href=\"/api/there\">a</a>\n<a href=\"/api/gone\">b</a><script type=\"module\">import 'kit'</script>",
            ),
        ),
    ]);
    assert_finds(&verify(&world), &["links_seo apps/web/index.html:4"]);
}

#[test]
#[ignore = "needs npm and its registry"]
fn a_server_that_needs_its_env_file_starts_with_each_kind_of_yarn() {
    let server = format!(
        "require('dotenv').config()\nif (!process.env.SESSION_SECRET) throw Error('unset')\n\
         require('http').createServer((asked, answer) => {{ answer.statusCode = asked.url == '/' ? 200 : 404\n\
         answer.setHeader('content-type', 'text/html'); answer.end(`{}`) }}).listen(process.env.PORT)",
        page(DEAD_LINK).replace('\n', "")
    );
    let later =
        "__metadata:\n  version: 8\n\n\"dotenv@npm:16.4.5\":\n  version: 16.4.5\n  resolution: \"dotenv@npm:16.4.5\"\n";
    for lock in ["# yarn lockfile v1\n".to_owned(), format!("# Yarn\n\n{later}")] {
        let manifest = json!({"scripts": {"start": "node main.js"}, "dependencies": {"dotenv": "16.4.5"}}).to_string();
        let files = [("package.json", &*manifest), ("yarn.lock", &lock), ("main.js", &server), (".gitignore", ".env")];
        let world = with_packages(&files);
        world.write(".env", "SESSION_SECRET=own\n");
        let record = verify(&world);
        assert_finds(&record, &["links_seo main.js:4"]);
        assert!(detail(&record, "browser").contains(".env was withheld"));
    }
}

#[test]
#[ignore = "needs Python and PyPI"]
fn a_flask_app_gets_its_packages_and_its_tables_and_a_crash_is_placed_at_its_line() {
    let app = format!(
        "import pathlib, flask\napp = flask.Flask(__name__)\n\
         @app.cli.command('init-db')\ndef init():\n    pathlib.Path('db').write_text('''{}''')\n\
         @app.get('/')\ndef home():\n    return pathlib.Path('db').read_text()\n",
        page(DEAD_LINK).replace('\n', "")
    );
    let world = with_packages(&[("requirements.txt", "flask==3.1.0\n"), ("shop/__init__.py", &app)]);
    assert_finds(&verify(&world), &["links_seo shop/__init__.py:5"]);
    world.write("shop/__init__.py", format!("{app}undefined_name\n"));
    let record = verify(&world);
    assert_eq!(find(&record["findings"], "title", "The app does not start")["line"], 9, "{record:#}");
}

#[test]
#[ignore = "needs Python and PyPI"]
fn an_app_that_lists_no_packages_gets_those_that_it_imports() {
    let app = format!(
        "import flask, flask_login\napp = flask.Flask(__name__)\n@app.get('/')\ndef home():\n    return '''{}'''\n",
        page(DEAD_LINK).replace('\n', "")
    );
    let world = with_packages(&[("app.py", &app)]);
    assert_finds(&verify(&world), &["links_seo app.py:5"]);
    let world = with_packages(&[("app.py", &format!("import not_a_known_package\n{app}"))]);
    let record = verify(&world);
    assert_finds(&record, &[]);
    assert!(!detail(&record, "browser").contains("sandbox.network"), "{record:#}");
    world.write("requirements.txt", "flask\nflask-login\n");
    assert_finds(&verify(&world), &["browser app.py:1"]);
}

#[test]
fn a_subfolders_installed_packages_are_real_files_and_its_workspace_links_stay_in_the_checkout() {
    let build =
        "cd web; test ! -L node_modules/left && cat node_modules/left/index.js node_modules/kit/index.js; exit 1";
    let world = project(&[
        (".quorate.toml", &format!("[commands]\nbuild = '{build}'\n")),
        (".gitignore", "node_modules\n"),
        ("web/package.json", r#"{"dependencies": {"left": "1"}}"#),
        ("kit/index.js", "and its own"),
    ]);
    world.write("web/node_modules/left/index.js", "installed ");
    std::os::unix::fs::symlink("../../kit", world.repo.join("web/node_modules/kit")).unwrap();
    let record = verify(&world);
    assert!(record["findings"][0]["body"].as_str().unwrap().contains("installed and its own"), "{record:#}");
}
