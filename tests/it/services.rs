//! GitHub's errors, its code scanning and its runners, as they document themselves.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

use crate::support::github::{GitHub, PULL, TOKEN};
use crate::support::pty::Terminal;
use crate::support::*;

/// A GitHub that gives these answers in turn, and then keeps to the last.
fn answering(world: &mut World, answers: Vec<ResponseTemplate>) -> MockServer {
    let server = RUNTIME.block_on(MockServer::builder().start());
    let last = answers.len() - 1;
    for (index, answer) in answers.into_iter().enumerate() {
        let times = if index == last { u64::MAX } else { 1 };
        RUNTIME.block_on(Mock::given(matchers::any()).respond_with(answer).up_to_n_times(times).mount(&server));
    }
    world.set("GITHUB_API_URL", &server.uri());
    world.set("GH_TOKEN", TOKEN);
    server
}

#[cfg(unix)]
fn write_script(file: &std::path::Path, script: &str) {
    use std::os::unix::fs::PermissionsExt;

    write(file, format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(file, std::fs::Permissions::from_mode(0o755)).unwrap();
}

fn refusal(status: u16, message: &str) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(json!({ "message": message }))
}

#[test]
fn a_token_that_lacks_single_sign_on_gets_the_link_that_authorizes_it() {
    let mut world = World::cart();
    let link = "https://github.test/orgs/acme/sso?authorization_request=1";
    let answer = refusal(403, "Resource protected by organization SAML enforcement");
    let _github = answering(&mut world, vec![answer.insert_header("x-github-sso", format!("required; url={link}"))]);
    world.run(&["review", PULL]).fails_with(&["single sign-on", link]);
}

#[test]
fn a_read_is_sent_again_after_a_gateways_error_but_not_for_ever() {
    let mut world = World::cart();
    let gateway = || ResponseTemplate::new(502).set_body_string("<html>Bad gateway</html>");
    let _recovering = answering(&mut world, vec![gateway(), refusal(404, "Not Found")]);
    world.run(&["review", PULL]).fails_with(&["answered 404"]);
    let down = answering(&mut world, vec![gateway()]);
    world.run(&["review", PULL]).fails_with(&["answered 502"]);
    assert_eq!(RUNTIME.block_on(down.received_requests()).unwrap().len(), 3);
}

#[test]
fn graphqls_rate_limit_says_how_long_to_wait() {
    let mut world = World::cart();
    let body = json!({ "errors": [{ "type": "RATE_LIMIT", "message": "API rate limit already exceeded" }] });
    let answer = ResponseTemplate::new(200).set_body_json(body).insert_header("retry-after", "900");
    let _github = answering(&mut world, vec![answer]);
    world.run(&["review", "--inbox"]).fails_with(&["Wait 900 seconds"]);
}

#[test]
#[cfg(unix)]
fn chrome_is_preferred_to_a_chromium_whose_sandbox_may_not_start() {
    let mut world = World::cart();
    for name in ["chromium", "google-chrome"] {
        write_script(&world.path("bin").join(name), &format!("echo started as {name} >&2"));
    }
    world.set("PATH", &format!("{}:{}", world.path("bin").display(), std::env::var("PATH").unwrap()));
    let report = world.run(&["doctor"]).stdout;
    assert!(report.contains("started as google-chrome"), "{report}");
}

/// One finding on the whole change, one on a file, and two of security with different priorities.
fn scattered_findings() -> Value {
    let world = World::cart();
    let row = |priority: &str, title: &str, more: Value| {
        with(json!({ "kind": "bug", "priority": priority, "confidence": 0.9, "title": title }), more)
    };
    let rows = [
        row("P0", "Anybody can set a price", json!({ "category": "security", "path": "cart.py", "start_line": 4 })),
        row("P1", "There is no migration", json!({})),
        row("P2", "This module mixes two concerns", json!({ "path": "cart.py" })),
        row("P3", "Timing leaks the size", json!({ "category": "security", "path": "cart.py", "start_line": 12 })),
    ];
    world.import(CHANGE, &rows);
    world.run(&["show", CHANGE, "--format", "sarif"]).json()
}

#[test]
fn sarif_gives_code_scanning_a_line_a_described_rule_and_a_severity_for_every_result() {
    let sarif = scattered_findings();
    let run = &sarif["runs"][0];
    let mut severities = Vec::new();
    for result in run["results"].as_array().unwrap() {
        let place = &result["locations"][0]["physicalLocation"];
        assert!(place["artifactLocation"]["uri"] == "cart.py" && place["region"]["startLine"].is_u64(), "{result}");
        let rule = find(&run["tool"]["driver"]["rules"], "id", result["ruleId"].as_str().unwrap());
        for text in ["shortDescription", "fullDescription", "help"] {
            assert!(rule[text]["text"].as_str().is_some_and(|text| !text.is_empty()), "{rule}");
        }
        severities.push(rule["properties"]["security-severity"].clone());
    }
    assert_eq!(json!(severities), json!(["9.5", null, null, "2.0"]));
}

#[test]
fn a_stand_in_location_in_sarif_is_not_read_back_as_the_findings_own() {
    let nodes = &World::cart().import(CHANGE, &[scattered_findings()])["nodes"];
    assert_eq!(
        json!([each(nodes, "priority"), each(nodes, "path"), each(nodes, "start_line")]),
        json!([["P0", "P1", "P2", "P3"], ["cart.py", null, "cart.py", "cart.py"], [4, null, null, 12]])
    );
}

#[test]
#[cfg(unix)]
fn a_fetch_in_ones_own_https_clone_gets_the_token_if_it_has_no_other_login() {
    let mut world = World::cart();
    let _github = GitHub::host(&mut world);
    // In place of git's HTTPS transport: a private repository, which notes each login that it is offered.
    let transport = format!(
        "login=$(git config --get-urlmatch http.extraHeader \"$2\")\necho \"${{login:-none}}\" >> {logins}\n[ -n \"$login\" ] || exit 1\n\
         read line; printf 'connect\\n\\n'; read line; echo\nunset GIT_DIR; exec git upload-pack {server}",
        logins = world.path("logins").display(),
        server = world.path("server.git").display(),
    );
    write_script(&world.path("transports/git-remote-https"), &transport);
    world.set("GIT_EXEC_PATH", world.path("transports").to_str().unwrap());
    world.set("GIT_ALLOW_PROTOCOL", "https");
    world.folder = world.path("clone");
    let clone = world.folder.to_str().unwrap();
    world.git(&["init", "--quiet", clone]);
    world.git(&["-C", clone, "remote", "add", "origin", "https://me@github.com/acme/shop.git"]);
    assert_eq!(each(&world.review("7")["files"], "path"), json!(["cart.py"]));
    let logins = std::fs::read_to_string(world.path("logins")).unwrap();
    let login = BASE64_STANDARD.encode(format!("x-access-token:{TOKEN}"));
    assert!(logins.starts_with("none\n") && logins.ends_with(&format!("Basic {login}\n")), "{logins}");
    assert!(!std::fs::read_to_string(world.path("clone/.git/config")).unwrap().contains(&login));
}

#[test]
fn a_fine_grained_token_gets_statuses_and_workflow_runs_and_is_told_what_is_missing() {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    github.state().statuses.push(json!({ "context": "deploy", "state": "success" }));
    github
        .state()
        .changes
        .workflow_runs
        .push(json!({ "id": 5, "name": "tests", "workflow_id": 1, "event": "push", "conclusion": "failure" }));
    github.state().hides_check_runs = true;
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("CI ✗").press("o").wait_for(" Conversation ").press("\t").wait_for("check runs");
    let ci = &world.show(PULL)["ci"];
    assert_eq!(json!([each(ci, "name"), each(ci, "state")]), json!([["tests", "deploy"], ["failed", "passed"]]));
}
