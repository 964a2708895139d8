//! `quorate mcp`, spoken to as a client does.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::github::{GitHub, PULL};
use crate::support::model::{Model, never};
use crate::support::pty::Terminal;
use crate::support::*;

pub struct Client(Child, BufReader<ChildStdout>);

impl Client {
    pub fn start(world: &World, reviewer: &str) -> Self {
        let mut server = world.command(&["mcp", "--reviewer", reviewer]).stdin(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self(server, output);
        let about = json!({ "name": "test", "version": "1" });
        client
            .request("initialize", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about }));
        client.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.0.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        self.receive()["result"].take()
    }

    fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    pub fn call(&mut self, name: &str, target: &str, arguments: Value) -> Result<String, String> {
        let arguments = with(arguments, json!({ "target": target }));
        let result = self.request("tools/call", json!({ "name": name, "arguments": arguments }));
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes its input, which must end it.
        _ = self.0.wait();
    }
}

#[test]
fn an_agent_files_while_the_screen_shows_it_and_only_another_can_confirm() {
    let world = World::cart();
    let mut terminal = Terminal::open(&world, &["open", CHANGE]);
    let mut author = Client::start(&world, "author");
    assert!(author.call("get_diff", CHANGE, json!({ "path": "cart.py" })).unwrap().contains("self.cached = None"));
    assert!(author.call("read_file", CHANGE, json!({ "path": "../home/config.toml" })).is_err());
    author.call("add_review_node", CHANGE, with(stale_total(), json!({ "reviewer": "qa" }))).unwrap();
    terminal.wait_for("survives");

    let confirm = json!({ "id": world.show(CHANGE)["nodes"][0]["id"], "evidence": "Line 7." });
    assert!(author.call("confirm_review_node", CHANGE, confirm.clone()).is_err());
    Client::start(&world, "second").call("confirm_review_node", CHANGE, confirm).unwrap();
    let review: Value = serde_json::from_str(&author.call("get_review", CHANGE, json!({})).unwrap()).unwrap();
    let node = &review["nodes"][0];
    assert_eq!(
        json!([node["reviewer"], node["status"], node["confirmed_by"]]),
        json!(["author", "consensus_ready", ["second"]])
    );
    assert!(author.call("finalize_review", CHANGE, json!({})).unwrap().contains(r#""outcome":"hold""#));
}

#[test]
fn an_agent_cannot_triage_judge_or_publish_past_the_guard() {
    let mut world = World::cart();
    let _github = GitHub::host(&mut world);
    world.import(PULL, &["one", "two"].map(|reviewer| with(stale_total(), json!({ "reviewer": reviewer }))));
    let mut client = Client::start(&world, "agent");
    for tool in ["dismiss_review_node", "judge_review_node", "recheck_review_node"] {
        assert!(client.call(tool, PULL, json!({})).unwrap_err().contains("There is no tool"));
    }
    assert!(client.call("publish_review_to_github", PULL, json!({ "dry_run": true })).unwrap().contains("survives"));
    assert!(
        client.call("publish_review_to_github", PULL, json!({})).unwrap_err().contains("do not have this review open")
    );
    assert_eq!(each(&world.show(PULL)["nodes"], "published"), json!([false, false]));
}

#[test]
fn a_request_to_publish_waits_in_the_dialog_for_the_persons_answer() {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    world.import(PULL, &["one", "two"].map(|reviewer| with(stale_total(), json!({ "reviewer": reviewer }))));
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("HOLD");
    let ask = || {
        let mut client = Client::start(&world, "helper");
        std::thread::spawn(move || client.call("publish_review_to_github", PULL, json!({})))
    };
    let request = ask();
    terminal.wait_for("The agent “helper” asks").press("\r");
    assert!(request.join().unwrap().unwrap_err().contains("the user cancelled it"));

    terminal.press("Mtyping");
    let request = ask();
    terminal.wait_for("helper asks to publish").press(" yes\r").wait_for("The agent “helper” asks");
    assert_eq!(github.state().posts, 0, "keys meant for something else answer nothing");
    std::thread::sleep(std::time::Duration::from_millis(400));
    terminal.press("y").wait_for("Published");
    assert!(request.join().unwrap().unwrap().contains("Published https://github.test/review/1"));
    github.only_review();

    world.import(
        PULL,
        &["one", "two"].map(|reviewer| {
            with(stale_total(), json!({ "reviewer": reviewer, "start_line": 1, "title": "Other", "body": "News." }))
        }),
    );
    let request = ask();
    terminal.wait_for("The agent “helper” asks").signal("KILL");
    assert!(request.join().unwrap().unwrap_err().contains("did not answer"));
    github.only_review();
}

#[test]
fn a_folder_outside_the_project_cannot_be_read_as_a_target() {
    let world = World::cart();
    write(&world.path("private/notes.txt"), "private");
    let mut client = Client::start(&world, "agent");
    assert!(
        client
            .call("read_file", "verify:../private", json!({ "path": "notes.txt" }))
            .unwrap_err()
            .contains("not in this project")
    );
    assert!(client.call("read_file", "verify:.", json!({ "path": "cart.py" })).unwrap().contains("class Cart"));
}

#[test]
fn a_long_review_reports_rising_progress_with_the_state_of_each_seat() {
    let world = World::cart();
    let _model = Model::start(&world, |_| never());
    let mut client = Client::start(&world, "agent");
    let call =
        json!({ "name": "start_ai_review", "arguments": { "target": CHANGE }, "_meta": { "progressToken": "t" } });
    client.send(json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call }));
    let mut last = 0.0;
    eventually(
        || "the engineer was reported as running".to_owned(),
        || {
            let report = client.receive()["params"].take();
            assert!(report["progressToken"] == "t" && report["progress"].as_f64().unwrap() > last, "{report}");
            last = report["progress"].as_f64().unwrap();
            last > 1.0 && report["message"].as_str().unwrap().contains("engineer: running")
        },
    );
    client.0.kill().unwrap();
}

#[test]
fn a_client_that_cannot_wait_gets_the_review_so_far_and_the_seats_run_on() {
    let world = World::cart();
    let model = Model::start(&world, |_| never());
    let mut client = Client::start(&world, "agent");
    let review = client.call("start_ai_review", CHANGE, json!({ "wait_seconds": 0 })).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&review).unwrap()["running"], true);
    eventually(|| "the engineer was asked".to_owned(), || !model.asked_of("engineer").is_empty());
    client.0.kill().unwrap();
}

#[test]
fn a_key_that_the_client_did_not_pass_on_is_named() {
    let world = World::cart();
    world.configure(&format!("{}api_key_env = 'MY_KEY'\n", Model::start(&world, |_| never()).settings()));
    let review = Client::start(&world, "agent").call("start_ai_review", CHANGE, json!({})).unwrap();
    assert!(review.contains("MY_KEY has not reached this server") && review.contains(r#""running":false"#), "{review}");
}
