//! Lock files are compared by package, and pass as compared only when the table accounts for the change.

use serde_json::{Value, json};

use crate::support::github::{GitHub, PULL};
use crate::support::model::{Model, calls, finish};
use crate::support::pty::Terminal;
use crate::support::*;

/// A name and a lock file with one package, `left`, whose VERSION and HASH are filled in.
const LOCKS: [(&str, &str); 13] = [
    ("npm3/package-lock.json", NPM),
    (
        "npm1/npm-shrinkwrap.json",
        r#"{
  "lockfileVersion": 1,
  "dependencies": {
    "left": {
      "version": "VERSION",
      "resolved": "https://registry.npmjs.org/left/-/left-VERSION.tgz",
      "integrity": "sha512-HASH"
    }
  }
}
"#,
    ),
    (
        "pnpm9/pnpm-lock.yaml",
        "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      left:\n        specifier: ^1\n        \
         version: VERSION\npackages:\n  left@VERSION:\n    resolution: {integrity: sha512-HASH}\nsnapshots:\n  \
         left@VERSION: {}\n",
    ),
    (
        "pnpm6/pnpm-lock.yaml",
        "lockfileVersion: '6.0'\npackages:\n  /left@VERSION(react@18.0.0):\n    resolution: {integrity: sha512-HASH}\n    \
         dev: false\n",
    ),
    (
        "pnpm5/pnpm-lock.yaml",
        "lockfileVersion: 5.4\npackages:\n  /left/VERSION_react@18.0.0:\n    resolution: {integrity: sha512-HASH}\n",
    ),
    (
        "classic/yarn.lock",
        "# yarn lockfile v1\n\nleft@^1.0.0, \"left@>= 1\":\n  version \"VERSION\"\n  \
         resolved \"https://registry.yarnpkg.com/left/-/left-VERSION.tgz\"\n  integrity sha512-HASH\n",
    ),
    (
        "berry/yarn.lock",
        "__metadata:\n  version: 8\n  cacheKey: 10c0\n\n\"left@npm:^1.0.0\":\n  version: VERSION\n  \
         resolution: \"left@npm:VERSION\"\n  checksum: 10c0/HASH\n  languageName: node\n  linkType: hard\n",
    ),
    (
        "Cargo.lock",
        "version = 4\n\n[[package]]\nname = \"left\"\nversion = \"VERSION\"\n\
         source = \"registry+https://github.com/rust-lang/crates.io-index\"\nchecksum = \"HASH\"\n",
    ),
    (
        "uv.lock",
        "version = 1\n\n[[package]]\nname = \"left\"\nversion = \"VERSION\"\n\
         source = { registry = \"https://pypi.org/simple\" }\nwheels = [\n    \
         { url = \"https://files.pythonhosted.org/p/left-VERSION-py3-none-any.whl\", hash = \"sha256:HASH\" },\n]\n",
    ),
    (
        "poetry.lock",
        "[[package]]\nname = \"left\"\nversion = \"VERSION\"\nfiles = [\n    \
         {file = \"left-VERSION.tar.gz\", hash = \"sha256:HASH\"},\n]\n\n[metadata]\nlock-version = \"2.1\"\n",
    ),
    ("go.sum", "left vVERSION h1:HASH=\nleft vVERSION/go.mod h1:bW9k=\n"),
    (
        "Gemfile.lock",
        "GEM\n  remote: https://rubygems.org/\n  specs:\n    left (VERSION)\n\nDEPENDENCIES\n  left (~> 1.0)\n\n\
         CHECKSUMS\n  left (VERSION) sha256=HASH\n\nBUNDLED WITH\n   2.6.2\n",
    ),
    (
        "composer.lock",
        r#"{
  "packages": [
    {
      "name": "left",
      "version": "VERSION",
      "dist": {
        "type": "zip",
        "url": "https://api.github.com/repos/acme/left/zipball/HASH",
        "reference": "HASH"
      },
      "type": "library",
      "notification-url": "https://packagist.org/downloads/"
    }
  ]
}
"#,
    ),
];
const NPM: &str = r#"{
  "lockfileVersion": 3,
  "packages": {
    "node_modules/left": {
      "version": "VERSION",
      "resolved": "https://registry.npmjs.org/left/-/left-VERSION.tgz",
      "integrity": "sha512-HASH",
      "license": "MIT"
    }
  }
}
"#;

fn filled(template: &str, version: &str, hash: &str) -> String {
    template.replace("VERSION", version).replace("HASH", hash)
}

fn lock(path: &str) -> String {
    filled(LOCKS.iter().find(|(name, _)| *name == path).unwrap().1, "1.0.0", "aaaa")
}

/// A change of each file from its first text to its second.
fn changing(files: &[(String, String, String)]) -> World {
    let world = World::new(&files.iter().map(|(path, old, _)| (path.as_str(), old.as_str())).collect::<Vec<_>>());
    world.commit("Change", &files.iter().map(|(path, _, new)| (path.as_str(), new.as_str())).collect::<Vec<_>>());
    world
}

fn every_lock_becomes(version: &str, hash: &str) -> World {
    changing(&LOCKS.map(|(path, template)| (path.to_owned(), lock(path), filled(template, version, hash))))
}

/// Each edit is a lock file, a text in it and what replaces that. The nth is made in the folder `n`.
fn editing(edits: &[(&str, &str, &str)]) -> World {
    let file = |(index, (path, from, to)): (usize, &(&str, &str, &str))| {
        assert!(lock(path).contains(from), "{path} has no {from}");
        (format!("{index}/{path}"), lock(path), lock(path).replacen(from, to, 1))
    };
    changing(&edits.iter().enumerate().map(file).collect::<Vec<_>>())
}

/// Asserts that each edit gets one finding with `title`, and returns the lines that they are on.
#[track_caller]
fn each_is_reported(edits: &[(&str, &str, &str)], title: &str) -> Vec<String> {
    let world = editing(edits);
    let review = world.review(CHANGE);
    assert_eq!(review["nodes"].as_array().unwrap().len(), edits.len(), "{:#}", each(&review["nodes"], "path"));
    let line = |(index, (path, ..)): (usize, &(&str, &str, &str))| {
        let node = find(&review["nodes"], "path", &format!("{index}/{path}"));
        assert!(node["title"].as_str().unwrap().contains(title) && node["priority"] == "P1", "{node:#}");
        line_of(&world, node)
    };
    edits.iter().enumerate().map(line).collect()
}

fn line_of(world: &World, node: &Value) -> String {
    let text = world.read(node["path"].as_str().unwrap());
    text.lines().nth(node["start_line"].as_u64().unwrap() as usize - 1).unwrap().to_owned()
}

fn coverage(review: &Value) -> &Value {
    &find(&review["axes"], "name", "coverage")["result"]
}

#[test]
fn an_ordinary_upgrade_reaches_the_seats_as_a_table_and_gives_no_finding() {
    let world = every_lock_becomes("1.1.0", "bbbb");
    let model = Model::start(&world, |asked| match (asked.role, asked.turn) {
        ("engineer", 0) => calls(&[("get_diff", json!({ "path": "Cargo.lock" }))]),
        _ => finish(),
    });
    let review = world.review(CHANGE);
    assert_eq!((&review["nodes"], coverage(&review)), (&json!([]), &json!("warn")));
    assert_eq!(review["verdict"]["outcome"], "ship");
    let sent = &model.asked_of("engineer")[0].opening;
    assert_eq!(sent.matches("Packages: 0 added, 0 removed, 1 changed\n~ left  ").count(), LOCKS.len(), "{sent}");
    assert!(!sent.contains("bbbb"));
    assert!(model.results("engineer", 1)[0].contains("~ left  1.0.0 → 1.1.0"));
}

#[test]
fn another_hash_at_the_same_version_is_reported_on_its_line() {
    let world = every_lock_becomes("1.0.0", "bbbb");
    let review = world.review(CHANGE);
    for (path, _) in LOCKS {
        let node = find(&review["nodes"], "path", path);
        assert_eq!(node["title"], "The hash of left has changed at the same version");
        assert!(line_of(&world, node).contains("bbbb"), "{node:#}");
    }
    assert_eq!(review["verdict"]["outcome"], "hold");
}

#[test]
fn a_hash_that_is_dropped_or_weakened_is_reported() {
    let edits = [
        ("npm3/package-lock.json", "      \"integrity\": \"sha512-aaaa\",\n", ""),
        ("npm3/package-lock.json", "sha512-aaaa", "sha1-bbbb"),
        ("classic/yarn.lock", "  integrity sha512-aaaa\n", ""),
        ("berry/yarn.lock", "  checksum: 10c0/aaaa\n", ""),
        ("Cargo.lock", "checksum = \"aaaa\"\n", ""),
        ("uv.lock", ", hash = \"sha256:aaaa\"", ""),
        ("poetry.lock", ".tar.gz\", hash = \"sha256:aaaa", ".zip\", hash = \"sha256:bbbb"),
        ("Gemfile.lock", " sha256=aaaa", ""),
    ];
    each_is_reported(&edits, "The hash of left was dropped");
}

#[test]
fn a_changed_source_is_reported_on_its_line() {
    let edits = [
        ("npm3/package-lock.json", "registry.npmjs.org", "evil.test"),
        ("npm3/package-lock.json", "org/left/-/left", "org/evil/-/evil"),
        ("npm3/package-lock.json", "org/left/", "org/@evil/left/"),
        ("npm3/package-lock.json", "npmjs.org/", "npmjs.org@evil.test/"),
        ("npm1/npm-shrinkwrap.json", "\"1.0.0\"", "\"github:evil/left#abc\""),
        ("pnpm9/pnpm-lock.yaml", "aaaa}", "aaaa, tarball: https://evil.test/left.tgz}"),
        ("pnpm9/pnpm-lock.yaml", "version: 1.0.0", "version: evil@1.0.0"),
        ("classic/yarn.lock", "registry.yarnpkg.com", "evil.test"),
        ("berry/yarn.lock", "\"left@npm:1.0.0\"", "\"evil@npm:1.0.0\""),
        ("berry/yarn.lock", "npm:1.0.0\"", "npm:1.0.0::__archiveUrl=https%3A%2F%2Fevil.test%2Fa.tgz\""),
        ("Cargo.lock", "registry+https://github.com/rust-lang", "git+https://github.com/evil"),
        ("uv.lock", "files.pythonhosted.org", "evil.test"),
        ("uv.lock", "p/left-", "p/evil-"),
        ("poetry.lock", "[metadata]", "[package.source]\ntype = \"legacy\"\nurl = \"https://evil.test\"\n[metadata]"),
        ("Gemfile.lock", "rubygems.org", "evil.test"),
        ("composer.lock", "repos/acme", "repos/evil"),
    ];
    let lines = each_is_reported(&edits, "The source of left has changed");
    assert!(lines.iter().all(|line| line.contains("evil")), "{lines:#?}");
}

#[test]
fn a_new_package_is_reported_only_if_its_source_is_new_to_the_file() {
    let added = |address: &str| {
        format!("\"packages\": {{\n\"node_modules/new\": {{\"version\": \"2.0.0\", \"resolved\": \"{address}\"}},")
    };
    let [host, git, usual] = [
        "https://evil.test/new.tgz",
        "git+ssh://git@github.com/evil/new.git#abc",
        "https://registry.npmjs.org/new/-/new-2.0.0.tgz",
    ]
    .map(added);
    let path = "npm3/package-lock.json";
    each_is_reported(
        &[(path, "\"packages\": {", &host), (path, "\"packages\": {", &git)],
        "A new source is used for new",
    );
    assert_eq!(editing(&[(path, "\"packages\": {", &usual)]).review(CHANGE)["nodes"], json!([]));
}

#[test]
fn a_new_install_script_is_reported() {
    let edits = [
        ("npm3/package-lock.json", "\"license\"", "\"hasInstallScript\": true,\n\"license\""),
        ("pnpm6/pnpm-lock.yaml", "dev: false", "requiresBuild: true"),
        ("composer.lock", "\"library\"", "\"composer-plugin\""),
    ];
    each_is_reported(&edits, "A new install script comes with left");
}

#[test]
fn what_package_managers_do_by_themselves_gives_no_finding() {
    let scripted = NPM.replace("\"license\": \"MIT\"", "\"hasInstallScript\": true");
    let private = NPM.replace("registry.npmjs.org/left/-/left-VERSION.tgz", "npm.corp.test/left/VERSION/HASH");
    let branch = |commit: &str| {
        format!("[[package]]\nname = \"left\"\nversion = \"1.0.0\"\nsource = \"git+https://git.test/left#{commit}\"\n")
    };
    let edited = |path: &str, from: &str, to: &str| (path.to_owned(), lock(path), lock(path).replace(from, to));
    let world = changing(&[
        ("script/package-lock.json".into(), filled(&scripted, "1.0.0", "aaaa"), filled(&scripted, "1.1.0", "bbbb")),
        ("format/package-lock.json".into(), lock("npm1/npm-shrinkwrap.json"), filled(&scripted, "1.0.0", "aaaa")),
        (
            "sha1/package-lock.json".into(),
            filled(NPM, "1.0.0", "cc").replace("sha512", "sha1"),
            filled(NPM, "1.0.0", "dd"),
        ),
        ("branch/Cargo.lock".into(), branch("aaaa"), branch("bbbb")),
        edited("classic/yarn.lock", "yarnpkg.com", "npmjs.org"),
        edited("go.sum", "left v1.0.0 h1:aaaa=\n", ""),
        edited("poetry.lock", "files = [\n", "files = [\n{file = \"left-1.0.0-cp314.whl\", hash = \"sha256:bb\"},\n"),
        edited("uv.lock", "\n", "\r\n"),
        ("private/package-lock.json".into(), filled(&private, "1.0.0", "aaaa"), filled(&private, "1.1.0", "bbbb")),
    ]);
    let review = world.review(CHANGE);
    assert_eq!((&review["nodes"], coverage(&review)), (&json!([]), &json!("warn")));
}

#[test]
fn a_change_that_the_table_cannot_account_for_holds_the_verdict() {
    for edit in [
        ("npm3/package-lock.json", "\"license\"", "\"scripts\": {\"install\": \"sh x\"}, \"license\""),
        ("npm3/package-lock.json", "\"license\"", "\"bin\": {\"git\": \"x.js\"}, \"license\""),
        ("npm3/package-lock.json", "\"license\"", "\"version\": \"1.0.0\", \"license\""),
        ("npm3/package-lock.json", "{\n", "<<<<<<< HEAD\n{\n"),
        ("composer.lock", "\"library\"", "\"<?php system($_GET[1]); ?>\""),
        ("classic/yarn.lock", "\n\n", "\nmodule.exports = process.env\n"),
        ("pnpm9/pnpm-lock.yaml", "packages:", "label: process.exit()\npackages:"),
        ("Cargo.lock", "\n\n", "\n# run this by hand\n"),
        ("Gemfile.lock", "GEM\n", "PLUGIN SOURCE\n"),
        ("go.sum", "\n", "\nrm -rf /\n"),
    ] {
        let world = editing(&[edit]);
        let _model = Model::start(&world, |_| finish());
        assert_eq!(coverage(&world.review(CHANGE)), "partial", "{edit:?}");
    }
}

#[test]
fn a_table_that_seats_once_read_does_not_excuse_what_a_push_leaves_of_it() {
    let far_apart = lock("composer.lock").replace("\"type\": \"library\"", &("\n".repeat(20) + "\"bin\": [\"left\"]"));
    let other_bin = far_apart.replace("[\"left\"]", "[\"git\"]");
    let world = changing(&[("composer.lock".into(), far_apart, other_bin.replace("1.0.0", "1.1.0"))]);
    let _model = Model::start(&world, |_| finish());
    assert_eq!(coverage(&world.review(CHANGE)), "warn");
    world.commit("Keep the version", &[("composer.lock", &other_bin)]);
    assert_eq!(coverage(&world.review(CHANGE)), "partial");
}

#[test]
fn a_finding_is_published_on_the_lock_files_own_line() {
    let mut world = editing(&[("npm3/package-lock.json", "registry.npmjs.org", "evil.test")]);
    let github = GitHub::host(&mut world);
    world.rule("confirm", &world.review(PULL)["nodes"][0]);
    world.run(&["publish", PULL, "--yes"]).ok();
    assert_eq!(each(&github.only_review()["comments"], "line"), json!([6]));
}

#[test]
fn the_screen_shows_the_table_and_the_lines_on_request() {
    let world = editing(&[("go.sum", "left v1.0.0 h1:aaaa=", "right v2.0.0 h1:bbbb=")]);
    let mut screen = Terminal::open(&world, &["open", CHANGE]);
    screen.wait_for("Packages: 1 added, 0 removed").wait_for("+ right  v2.0.0");
    assert!(!screen.screen().contains("h1:"));
    screen.press("\r").wait_for("right v2.0.0 h1:bbbb=");
}
