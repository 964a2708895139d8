//! As whom Quorate talks to GitHub, and by which way.

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::KeyPair as _;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::support::github::{APP, GitHub, PULL, TOKEN};
use crate::support::*;

const ALL: [&str; 5] = ["publish", PULL, "--yes", "--selection", "all-open"];
const APP_SETTINGS: &str = "[github.app]\nid = 42\nprivate_key_file = 'app.pem'\n";

fn write_key(world: &World, kind: &str, der: &[u8]) {
    let encoded = BASE64_STANDARD.encode(der);
    write(&world.path("home/app.pem"), format!("-----BEGIN {kind} KEY-----\n{encoded}\n-----END {kind} KEY-----\n"));
}

fn with_an_app() -> (World, GitHub) {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    let key = KeyPair::generate(KeySize::Rsa2048).unwrap();
    write_key(&world, "PRIVATE", key.as_der().unwrap().as_ref());
    github.state().app_key = Some(key.public_key().as_ref().to_vec());
    world.configure(APP_SETTINGS);
    world.import(PULL, &[with(stale_total(), json!({ "priority": "P0" }))]);
    (world, github)
}

#[test]
fn an_app_posts_but_the_person_is_checked_and_logged() {
    let (world, github) = with_an_app();
    world.configure(&format!("publish.allowed = ['{APP}', 'somebody']\n{APP_SETTINGS}"));
    world.run(&ALL).fails_with(&["reviewer is not an allowed publisher"]);
    world.configure(&format!("publish.allowed = ['@Reviewer']\n{APP_SETTINGS}"));
    github.state().author = "reviewer";
    world.run(&ALL).ok();
    world.run(&ALL).ok();
    let review = github.only_review();
    assert_eq!(
        json!([review["user"]["login"], review["event"]]),
        json!([APP, "COMMENT"]),
        "no verdict on one's own through the app"
    );
    let trail = world.run(&["log", "--all"]).ok().stdout;
    assert!(
        trail.contains("reviewer  not published: acme/shop#7") && trail.contains("reviewer  published: acme/shop#7"),
        "{trail}"
    );
    assert!(trail.contains(&format!("as {APP}")));
}

#[test]
fn a_review_in_ones_own_words_is_in_ones_own_name_beside_an_app() {
    let (world, github) = with_an_app();
    world.run(&ALL).ok();
    let sent = world.run(&["request-changes", PULL, "--yes"]).ok().stdout;
    assert!(sent.contains("Published"), "the app's request is not the person's: {sent}");
    let mut terminal = pty::Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("BLOCK").press("TThanks\r").wait_for("as reviewer").press("y").wait_for("Published");
    let authors: Vec<_> = github.state().reviews.iter().map(|review| review["user"]["login"].clone()).collect();
    assert_eq!(json!(authors), json!([APP, "reviewer", "reviewer"]));
}

#[test]
fn an_app_alone_can_read_and_publish_and_a_bad_key_says_what_to_check() {
    let (mut world, github) = with_an_app();
    world.set("GH_TOKEN", "");
    world.review(PULL);
    world.run(&ALL).ok();
    assert_eq!(github.only_review()["event"], "REQUEST_CHANGES");
    world.configure(&APP_SETTINGS.replace("42", "43"));
    world.run(&ALL).fails_with(&["401", "[github.app]"]);
    write(&world.path("home/app.pem"), "not a key");
    world.run(&ALL).fails_with(&["cannot use the app's private key"]);
    world.configure(&format!("{APP_SETTINGS}host = 'git.corp.test'"));
    world.run(&ALL).fails_with(&["no token for github.com"]);
}

#[test]
fn an_app_signs_in_with_a_key_in_the_format_that_github_hands_out() {
    // After these, a PKCS #8 key of this size is a PKCS #1 key.
    const PKCS8_HEADER_BYTES: usize = 26;
    let (world, github) = with_an_app();
    let key = KeyPair::generate(KeySize::Rsa2048).unwrap();
    write_key(&world, "RSA PRIVATE", &key.as_der().unwrap().as_ref()[PKCS8_HEADER_BYTES..]);
    github.state().app_key = Some(key.public_key().as_ref().to_vec());
    world.run(&ALL).ok();
    assert_eq!(github.only_review()["user"]["login"], APP);
}

#[test]
fn an_enterprise_host_has_its_own_routes_and_token() {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    github.state().prefix = "/api/v3";
    let thread = github.state().thread("alice", Some(4), "Settled.");
    github.state().resolved.insert(thread);
    for (name, value) in [
        ("GH_HOST", "git.corp.test"),
        ("GITHUB_API_URL", &format!("{}/api/v3", github.uri())),
        ("GH_TOKEN", "public"),
        ("GH_ENTERPRISE_TOKEN", TOKEN),
    ] {
        world.set(name, value);
    }
    assert_eq!(world.review(PULL)["threads"][0]["resolved"], true);
    world.run(&ALL).ok();
    github.only_review();
}

#[test]
fn requests_go_through_the_proxy() {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    world.set("GITHUB_API_URL", "http://api.github.test");
    world.set("HTTP_PROXY", DEAD_URL);
    world.run(&["review", PULL]).fails_with(&["no usable answer"]);
    world.set("HTTP_PROXY", &github.uri());
    assert_eq!(world.review(PULL)["files"][0]["path"], "cart.py");
}

#[cfg(unix)]
#[test]
fn the_login_of_gh_is_used_for_its_own_host_only() {
    use std::os::unix::fs::PermissionsExt;
    let mut world = World::cart();
    let _github = GitHub::host(&mut world);
    let gh = world.path("bin/gh");
    write(&gh, format!("#!/bin/sh\n[ \"$*\" = 'auth token --hostname github.com' ] && echo {TOKEN}\n"));
    std::fs::set_permissions(&gh, std::fs::Permissions::from_mode(0o755)).unwrap();
    world.set("PATH", &format!("{}:{}", world.path("bin").display(), std::env::var("PATH").unwrap()));
    world.set("GH_TOKEN", "");
    world.review(PULL);
    world.run(&["review", "https://git.corp.test/acme/shop/pull/7"]).fails_with(&["no token for git.corp.test"]);
}
