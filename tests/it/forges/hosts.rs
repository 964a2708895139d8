//! Telling a host's forge, and keeping each token to its own host.

use serde_json::{Value, json};
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

use crate::support::github::{GitHub, PULL};
use crate::support::pty::Terminal;
use crate::support::*;

/// It answers 404 to anything else.
fn server(answers: Vec<(&str, ResponseTemplate)>) -> MockServer {
    RUNTIME.block_on(async {
        let server = MockServer::builder().start().await;
        for (path, answer) in answers {
            Mock::given(matchers::path(path)).respond_with(answer).mount(&server).await;
        }
        server
    })
}

fn answer(status: u16, body: Value) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(body)
}

/// Each request's path, and the token that came with it.
fn requests(server: &MockServer) -> Vec<(String, Option<String>)> {
    let to_pair = |request: wiremock::Request| {
        let token = request.headers.get("authorization").map(|value| value.to_str().unwrap().replace("Bearer ", ""));
        (request.url.path().to_owned(), token)
    };
    RUNTIME.block_on(server.received_requests()).unwrap().into_iter().map(to_pair).collect()
}

fn world_with_tokens() -> World {
    let mut world = World::cart();
    for name in ["GH_TOKEN", "GITLAB_TOKEN", "GITEA_TOKEN", "OWN_TOKEN"] {
        world.set(name, &name.to_lowercase());
    }
    world
}

#[test]
fn a_pasted_url_or_a_repositorys_settings_get_no_token() {
    let server = server(Vec::new());
    let world = world_with_tokens();
    let settings = format!("[hosts.\"{}\"]\nforge = \"gitea\"\ntoken_env = \"OWN_TOKEN\"\n", server.address());
    world.git(&["switch", "--quiet", "main"]);
    world.commit("Settings", &[(".quorate.toml", &settings)]);
    let url = format!("{}/git/acme/shop/pulls/7/files", server.uri());
    world.run(&["review", &url]).fails_with(&["Gitea answered 404", "no token for 127.0.0.1", "tea login add"]);
    assert_eq!(requests(&server), [("/git/api/v1/repos/acme/shop/pulls/7".to_owned(), None)]);
}

#[test]
fn an_unknown_remote_is_asked_which_forge_it_is_without_a_token() {
    let version = || answer(200, json!({ "version": "1" }));
    let closed = answer(403, json!({ "message": "Only signed in user is allowed to call APIs." }));
    let cases = [
        ("Forgejo", vec![("/api/forgejo/v1/version", version()), ("/api/v1/version", version())]),
        ("Gitea", vec![("/api/v1/version", version())]),
        ("Gitea", vec![("/api/v1/version", closed)]),
    ];
    for (name, answers) in cases {
        let server = server(answers);
        let world = world_with_tokens();
        world.git(&["remote", "add", "origin", &format!("{}/acme/shop.git", server.uri())]);
        world.run(&["review", "7"]).fails_with(&[&format!("{name} answered 404 for acme/shop#7")]);
        assert!(requests(&server).iter().all(|(_, token)| token.is_none()));
    }
}

#[test]
fn a_token_follows_a_redirect_on_its_own_server_only() {
    let other = server(Vec::new());
    let moved = |to: &str| ResponseTemplate::new(307).insert_header("location", to);
    let own = server(vec![
        ("/git/api/v1/repos/acme/shop/pulls/7", moved("/git/api/v1/repos/acme/store/pulls/7")),
        ("/git/api/v1/repos/acme/store/pulls/7", moved(&other.uri())),
    ]);
    let world = world_with_tokens();
    world.configure(&format!(
        "[hosts.\"tea.test\"]\napi_url = \"{}/git/api/v1\"\ntoken_env = \"OWN_TOKEN\"\n",
        own.uri()
    ));
    world.git(&["remote", "add", "origin", "https://tea.test/git/acme/shop.git"]);
    world.run(&["review", "7"]).fails_with(&["Gitea answered 307", "has moved"]);
    let tokens: Vec<_> = requests(&own).into_iter().filter_map(|(_, token)| token).collect();
    assert_eq!(tokens, ["own_token"; 2]);
    assert_eq!(requests(&other), []);
}

#[cfg(unix)]
#[test]
fn the_login_of_a_forges_own_tool_is_used_for_its_host_only() {
    use std::os::unix::fs::PermissionsExt;

    let [tea, lab, stranger] = [(); 3].map(|()| server(Vec::new()));
    let mut world = world_with_tokens();
    // Like the real ones: tea names the host of its login, and glab has a token of its own for any host.
    let scripts = [
        ("tea", format!("printf 'protocol=http\\nhost={}\\npassword=of-tea\\n'", tea.address())),
        (
            "glab",
            format!(
                "case \"$*\" in *'--host {}') echo of-glab;; 'config get token'*) echo global;; esac",
                lab.address()
            ),
        ),
    ];
    for (name, script) in scripts {
        let file = world.path("bin").join(name);
        write(&file, format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(file, std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    world.set("PATH", &format!("{}:{}", world.path("bin").display(), std::env::var("PATH").unwrap()));
    for (server, path) in
        [(&tea, "pulls"), (&lab, "-/merge_requests"), (&stranger, "pulls"), (&stranger, "-/merge_requests")]
    {
        world.run(&["review", &format!("{}/acme/shop/{path}/7", server.uri())]).fails_with(&["answered 404"]);
    }
    let tokens = |server| {
        let mut tokens: Vec<String> = requests(server).into_iter().filter_map(|(_, token)| token).collect();
        tokens.dedup();
        tokens.join(" ")
    };
    assert_eq!([tokens(&tea), tokens(&lab), tokens(&stranger)], ["of-tea", "of-glab", ""]);
}

#[test]
fn a_wrong_setting_is_named_with_its_line() {
    let world = World::cart();
    let cases = [
        ("[hosts.\"https://a.test\"]", "a name with an optional port"),
        ("[hosts.\"a.test\"]\nforge = \"svn\"", "github, gitlab, gitea, forgejo"),
        ("[hosts.\"a.test\"]\napi_url = \"a.test/api\"", "must be an address"),
        ("[hosts.\"a.test\"]\ntoken = \"abc\"", "token_env"),
    ];
    for (settings, words) in cases {
        world.configure(settings);
        world.run(&["review", CHANGE]).fails_with(&["config.toml, line", words]);
    }
}

#[test]
fn a_host_that_is_down_costs_the_inbox_no_other() {
    let mut world = world_with_tokens();
    let _github = GitHub::host(&mut world);
    world.configure(&format!("[hosts.\"tea.test\"]\napi_url = \"{DEAD_URL}/api/v1\"\n"));
    Terminal::open(&world, &[]).wait_for(PULL).wait_for("no usable answer from http://127.0.0.1:1/api/v1");
}
