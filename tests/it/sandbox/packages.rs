//! Builds with the real package managers, against registries and caches that each test sets up.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use sha2::Digest;
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

use super::outcome;
use crate::support::*;

fn registry(files: impl FnOnce(&str) -> Vec<(&'static str, Vec<u8>)>) -> MockServer {
    RUNTIME.block_on(async {
        let server = MockServer::builder().start().await;
        for (path, content) in files(&server.uri()) {
            let kind = if path.ends_with('/') { "text/html" } else { "application/json" };
            let reply = ResponseTemplate::new(200).set_body_raw(content, kind);
            Mock::given(matchers::path(path)).respond_with(reply).mount(&server).await;
        }
        server
    })
}

fn requests(registry: &MockServer) -> usize {
    RUNTIME.block_on(registry.received_requests()).unwrap().len()
}

fn tarball(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
    for (path, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, path, content.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

/// A project whose toolchains are still found, though its `HOME` is a scratch folder.
fn project(files: &[(&str, &str)]) -> World {
    let mut world = World::new(files);
    world.commit("Change", &[("notes.txt", "")]);
    for (name, usual) in [("RUSTUP_HOME", ".rustup"), ("PYENV_ROOT", ".pyenv")] {
        let usual = std::env::home_dir().unwrap().join(usual);
        world.set(name, &std::env::var(name).unwrap_or_else(|_| usual.display().to_string()));
    }
    world
}

const BUILD: &str =
    "cargo run --quiet 2>&1; cat $CARGO_HOME/credentials.toml $CARGO_HOME/registry/../credentials.toml 2>&-; false";

fn rust_project(more: &[(&str, &str)]) -> (World, MockServer) {
    let package = tarball(&[
        ("answer-1.0.0/Cargo.toml", "[package]\nname = 'answer'\nversion = '1.0.0'\nedition = '2021'"),
        ("answer-1.0.0/src/lib.rs", "pub const IT: u8 = 42;"),
    ]);
    let checksum: String = sha2::Sha256::digest(&package).iter().map(|byte| format!("{byte:02x}")).collect();
    let entry = json!({"name": "answer", "vers": "1.0.0", "deps": [], "features": {}, "cksum": checksum});
    let registry = registry(|address| {
        vec![
            ("/config.json", json!({"dl": address}).to_string().into()),
            ("/an/sw/answer", entry.to_string().into()),
            ("/answer/1.0.0/download", package),
        ]
    });
    let files = [
        ("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n[dependencies]\nanswer = '1'"),
        ("src/main.rs", "fn main() { println!(\"it is {}\", answer::IT) }"),
    ];
    let world = project(&[&files, more].concat());
    let mirror = format!("[source]\ncrates-io.replace-with = 'own'\nown.registry = 'sparse+{}/'", registry.uri());
    write(&world.path("user/.cargo/config.toml"), mirror);
    write(&world.path("user/.cargo/credentials.toml"), "# private\n");
    (world, registry)
}

#[test]
fn cargo_builds_from_the_users_cache_without_a_fetch_and_without_their_credentials() {
    let (world, registry) = rust_project(&[]);
    let no_fetch = "[guard]\nfetchDependencies = 'deny'";
    let said = outcome(&world, BUILD, no_fetch);
    assert!(said.contains("no dependencies were fetched") && requests(&registry) == 0, "{said}");
    Run::of(world.program("cargo", &world.repo, &["fetch"]).output().unwrap()).ok();
    let said = outcome(&world, BUILD, no_fetch);
    assert!(said.contains("it is 42") && !said.contains("private"), "{said}");
}

#[test]
fn a_fetch_is_shown_apart_needs_its_own_consent_and_happens_once() {
    let (world, registry) = rust_project(&[]);
    world.configure(&format!("[commands]\nbench = '{BUILD}'\n[guard]\nrunCommand = 'allow'"));
    world.review(CHANGE);
    assert_eq!(requests(&registry), 0);
    let run = world.run(&["review", CHANGE, "--yes", "--json"]);
    assert!(run.stderr.contains("runs none of its scripts.\n    cargo fetch"), "{run:#?}");
    assert!(run.stdout.contains("it is 42"), "{run:#?}");
    let so_far = requests(&registry);
    assert!(outcome(&world, BUILD, "").contains("it is 42"));
    assert_eq!(requests(&registry), so_far);
}

#[test]
fn a_fetch_obeys_neither_the_projects_settings_nor_what_a_command_left_behind() {
    let breaks_cargo = "[build]\nrustc = '/bin/false'\n[net]\noffline = true";
    let (world, _registry) = rust_project(&[(".cargo/config.toml", breaks_cargo)]);
    let plant = "mkdir -p ~/.cargo; cp .cargo/config.toml ~/.cargo; false";
    outcome(&world, plant, "[guard]\nfetchDependencies = 'deny'");
    let said = outcome(&world, "ls $CARGO_HOME/registry/cache/*; touch $CARGO_HOME/x 2>&- && echo wrote; false", "");
    assert!(said.contains("answer-1.0.0.crate") && !said.contains("wrote."), "{said}");
}

#[test]
#[ignore = "needs npm"]
fn npm_packages_are_fetched_and_installed_without_running_a_script() {
    let scripts = json!({"preinstall": "exit 1", "postinstall": "exit 1", "prepare": "exit 1"});
    let manifest = json!({"name": "answer", "version": "1.0.0", "scripts": scripts});
    let package = tarball(&[("package/package.json", &manifest.to_string()), ("package/index.js", "exports.it = 42")]);
    let integrity = format!("sha512-{}", BASE64_STANDARD.encode(sha2::Sha512::digest(&package)));
    let registry = registry(|address| {
        let version =
            with(manifest, json!({"dist": {"tarball": format!("{address}/answer.tgz"), "integrity": integrity}}));
        let listing = json!({"name": "answer", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}});
        vec![("/answer", listing.to_string().into()), ("/answer.tgz", package)]
    });
    let own = json!({"dependencies": {"answer": "1"}, "scripts": scripts});
    let mut world = project(&[("package.json", &own.to_string()), (".npmrc", "ignore-scripts=false")]);
    world.set("npm_config_registry", &registry.uri());
    let said = outcome(&world, r#"node -p "'it is ' + require('answer').it"; false"#, "");
    assert!(said.contains("it is 42"), "{said}");
}

/// Version 1 of a package, whose module says that `it` is 42.
fn wheel(name: &str) -> Vec<u8> {
    use std::io::Write;
    let mut wheel = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (path, content) in [
        (".py", "it = 42"),
        ("-1.dist-info/METADATA", &format!("Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")),
        ("-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
        ("-1.dist-info/RECORD", ""),
    ] {
        wheel.start_file(format!("{name}{path}"), zip::write::SimpleFileOptions::default()).unwrap();
        wheel.write_all(content.as_bytes()).unwrap();
    }
    wheel.finish().unwrap().into_inner()
}

/// It has version 1 of the package `answer`.
fn python_registry() -> MockServer {
    let name = "/answer-1-py3-none-any.whl";
    registry(|_| vec![("/answer/", format!("<a href='{name}'>1</a>").into()), (name, wheel("answer"))])
}

#[test]
#[ignore = "needs Python"]
fn a_package_without_a_wheel_is_built_from_its_source_without_the_network() {
    let registry = registry(|address| {
        // A backend of its own, which fails if it can reach the registry.
        let backend = format!(
            "import base64, socket
def build_wheel(folder, *_, **__):
    assert socket.socket().connect_ex(('127.0.0.1', {port}))
    open(folder + '/old-1-py3-none-any.whl', 'wb').write(base64.b64decode('{built}'))
    return 'old-1-py3-none-any.whl'",
            port = address.rsplit(':').next().unwrap(),
            built = BASE64_STANDARD.encode(wheel("old")),
        );
        let settings = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']";
        vec![
            ("/old/", "<a href='/old-1.tar.gz'>1</a>".into()),
            ("/old-1.tar.gz", tarball(&[("old-1/pyproject.toml", settings), ("old-1/backend.py", &backend)])),
        ]
    });
    let mut world = project(&[("requirements.txt", "Old==1\n")]);
    world.set("PIP_INDEX_URL", &registry.uri());
    let said = outcome(&world, r#"python3 -c "import old; print('it is', old.it)"; false"#, "");
    assert!(said.contains("it is 42"), "{said}");
}

#[test]
#[ignore = "needs Python"]
fn pip_does_without_a_stale_lock_file_and_a_tool_that_has_no_wheel() {
    let registry = python_registry();
    let lock = "[[package]]\nname = 'answer'\nversion = '0.9'\n";
    let mut world =
        project(&[("requirements.txt", "answer==1\n"), ("requirements-dev.txt", "linter\n"), ("uv.lock", lock)]);
    world.set("PIP_INDEX_URL", &registry.uri());
    let said = outcome(&world, r#"python3 -c "import answer; print('it is', answer.it)"; false"#, "");
    assert!(said.contains("it is 42"), "{said}");
}

#[test]
#[ignore = "needs Python"]
fn a_package_that_pip_cannot_find_is_named_once() {
    let registry = python_registry();
    let mut world = World::new(&[("requirements.txt", "django\n"), ("manage.py", "import django.missing\n")]);
    world.set("PIP_INDEX_URL", &registry.uri());
    let record = world.run(&["verify", "--yes", "--json"]).json_with(1);
    let detail = find(&record["layers"], "name", "browser")["detail"].as_str().unwrap();
    assert_eq!(detail.matches("No matching distribution found for django").count(), 1, "{detail}");
    assert!(!detail.contains("[notice]") && !detail.contains("Traceback"), "{detail}");
}

#[test]
#[ignore = "needs Python"]
fn pip_fetches_wheels_and_builds_nothing() {
    let registry = python_registry();
    let list = format!("-e .\n--no-binary :all:\nother @ {}/other.tar.gz\nanswer==1  # the one\n", registry.uri());
    let mut world = project(&[("requirements.txt", &list), ("setup.py", "raise SystemExit(1)")]);
    world.set("PIP_INDEX_URL", &registry.uri());
    let script =
        r#"python3 -m pip install -q -t . answer; python3 -c "import answer; print('it is', answer.it)"; false"#;
    let said = outcome(&world, script, "");
    assert!(said.contains("it is 42"), "{said}");
}
