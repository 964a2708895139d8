//! Auditing a whole repository with scripted models: each badge, and each way into it.

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::support::model::{Asked, Model, edit, finish, never, work};
use crate::support::pty::Terminal;
use crate::support::*;

const BUILD: &str = "[commands]\nbuild = 'sh check.sh'\n";

/// With a small window, each of the two large files is a cluster of its own.
fn repository() -> World {
    let large = |name: &str, word: &str| format!("def {name}():\n    return {word}\n{}", "# padding\n".repeat(600));
    let one = large("one", "BUG");
    let two = large("two", "2");
    World::new(&[
        ("one.py", &one),
        ("two.py", &two),
        ("check.sh", "! grep BROKEN *.py\n"),
        ("Cargo.lock", "x"),
        (".env", "A=1"),
        ("data.bin", "\0"),
    ])
}

fn finding(path: &str) -> (&'static str, Value) {
    ("add_review_node", with(stale_total(), json!({ "path": path, "start_line": 2, "replacement": null })))
}

fn rule(ruling: &str) -> ResponseTemplate {
    model::calls(&[("rule_on_patch", json!({ "ruling": ruling, "reason": format!("I {ruling} it.") }))])
}

fn fixes(asked: &Asked) -> ResponseTemplate {
    match asked.role {
        "arbiter" => rule("authorize"),
        _ if asked.opening.contains("   2     return BUG") => {
            work(&[finding("one.py"), edit("one.py", "BUG", "1")], "Return one\nIt raised.")
        }
        _ => finish(),
    }
}

fn start(world: &World, settings: &str, script: impl Fn(&Asked) -> ResponseTemplate + Send + Sync + 'static) -> Model {
    let model = Model::start(world, script);
    world.configure(&format!("{settings}{}context_tokens = 8000\n{}", model.settings(), model.top_tier()));
    model
}

#[track_caller]
fn expect(world: &World, arguments: &[&str], badge: &str, reason: &str) -> Value {
    let audit =
        world.run(&[&["audit"], arguments, &["--json"]].concat()).json_with(i32::from(badge != "READY FOR MERGE"));
    assert!(audit["badge"] == badge && audit["reasons"].to_string().contains(reason), "{audit:#}");
    audit
}

const FIX: &[&str] = &["--fix", "--yes"];
const STATUS: &[&str] = &["status"];

#[test]
fn the_folder_is_ready_only_while_it_holds_the_recorded_tree() {
    let world = repository();
    let model = start(&world, BUILD, fixes);
    expect(&world, STATUS, "INCOMPLETE", "not been audited");
    world.run(&["audit", "--fix"]).fails_with(&["consent", "sh check.sh"]);
    let report = expect(&world, &[], "INCOMPLETE", "an unapplied patch");
    assert_eq!(
        report["manifest"]["left_out"],
        json!({ ".env": "may hold credentials", "Cargo.lock": "a lock file", "data.bin": "binary" })
    );
    assert_eq!(
        (each(&report["manifest"]["files"], "path"), &report["branch"]),
        (json!(["check.sh", "one.py", "two.py"]), &Value::Null)
    );

    let audit = expect(&world, FIX, "INCOMPLETE", "this folder lacks 1 commit");
    let branch = audit["branch"].as_str().unwrap();
    assert_eq!(world.git(&["log", "--format=%s|%b", &format!("HEAD..{branch}")]), "Return one|It raised.");
    assert_eq!(
        (world.git(&["status", "--short"]), world.git(&["fsck", "--no-dangling"])),
        (String::new(), String::new())
    );
    let judged = model.asked_of("arbiter");
    assert!(
        judged.len() == 1
            && judged[0].model == "expensive"
            && judged[0].opening.contains("+    return 1")
            && !judged[0].opening.contains("two.py")
    );
    assert_eq!(
        (&audit["usage"]["top"]["input_tokens"], &audit["usage"]["cheap"]["input_tokens"]),
        (&json!(100), &json!(0))
    );

    world.git(&["merge", "--quiet", branch]);
    assert_eq!(
        expect(&world, STATUS, "READY FOR MERGE", "")["recorded_tree"],
        world.git(&["rev-parse", "HEAD^{tree}"])
    );
    Terminal::open(&world, &["open", "audit:."]).wait_for("READY FOR MERGE").wait_for(&world.git(&[
        "rev-parse",
        "--short=7",
        "HEAD",
    ]));
    assert_eq!(expect(&world, STATUS, "READY FOR MERGE", "")["usage"], audit["usage"]);
    world.write("untracked.py", "x = 1\n");
    expect(&world, STATUS, "INCOMPLETE", "drift");
    let paid = model.asked().len();
    assert_eq!(expect(&world, FIX, "READY FOR MERGE", "")["usage"]["top"]["input_tokens"], 0);
    let again = &model.asked()[paid..];
    assert!(again.len() == 1 && again[0].opening.matches("=== ").count() == 1);
    assert_eq!(world.show("audit:.")["nodes"][0]["delta"], "fixed");
    std::fs::remove_file(world.repo.join("untracked.py")).unwrap();
    expect(&world, STATUS, "INCOMPLETE", "drift");
    expect(&world, FIX, "READY FOR MERGE", "");
    assert_eq!(model.asked().len(), paid + 1);
}

#[test]
fn whatever_is_lacking_leaves_it_incomplete_and_a_red_build_blocks_it() {
    let world = repository();
    expect(&world, FIX, "INCOMPLETE", "there is no model");
    let model = start(&world, "", |_| finish());
    expect(&world, &["--budget", "0"], "INCOMPLETE", "budget is spent");
    assert_eq!(world.run(&["audit", "--estimate", "--json"]).json()["due"], 3);
    assert!(model.asked().is_empty());
    expect(&world, FIX, "INCOMPLETE", "no build command");
    for (build, arguments, badge, reason) in [
        ("true", &[][..], "INCOMPLETE", "needs a person's consent"),
        ("echo >> one.py", FIX, "INCOMPLETE", "one.py changed meanwhile"),
        ("no-such-program", FIX, "INCOMPLETE", "gave no result"),
        ("test $(wc -l < one.py) = 602", FIX, "READY FOR MERGE", ""),
        ("false", FIX, "BLOCKED", "the build stays red"),
    ] {
        world.configure(&format!("[commands]\nbuild = '{build}'\n{}", model.settings()));
        assert!(expect(&world, arguments, badge, reason)["notices"].to_string().contains("one model is both"));
    }
}

#[test]
fn a_file_edited_during_the_run_is_drift() {
    let world = repository();
    let file = world.repo.join("two.py");
    let _model = start(&world, BUILD, move |_| {
        write(&file, "changed = True\n");
        finish()
    });
    let audit = expect(&world, FIX, "INCOMPLETE", "drift");
    assert_eq!(audit["recorded_tree"], world.git(&["rev-parse", "HEAD^{tree}"]));
}

#[test]
fn three_rejections_block_it_until_the_person_rules_and_each_returns_with_its_reason() {
    let world = repository();
    let model = start(&world, BUILD, |asked| if asked.role == "arbiter" { rule("reject") } else { fixes(asked) });
    let audit = expect(&world, FIX, "BLOCKED", "rejected 3 times");
    let returned = model.asked_of("auditor").pop().unwrap().opening;
    assert!(
        returned.matches("rejected: I reject it.").count() == 2 && returned.matches("=== ").count() == 1,
        "{returned}"
    );
    let paid = model.asked().len();
    expect(&world, FIX, "BLOCKED", "rejected 3 times");
    world.run(&["node", "dismiss", audit["clusters"][0]["findings"][0].as_str().unwrap()]).ok();
    expect(&world, FIX, "READY FOR MERGE", "");
    assert_eq!((model.asked().len(), world.git(&["branch", "--list", "quorate/*"])), (paid, String::new()));

    let world = repository();
    let _model = start(&world, BUILD, |asked| if asked.role == "arbiter" { rule("send_back") } else { fixes(asked) });
    expect(&world, FIX, "INCOMPLETE", "sent back");
    let world = repository();
    let _model =
        start(
            &world,
            BUILD,
            |asked| if asked.opening.contains("BUG") { work(&[finding("one.py")], "") } else { finish() },
        );
    expect(&world, FIX, "INCOMPLETE", "has no patch");
}

#[test]
fn a_patch_that_collides_or_breaks_the_build_goes_back_and_one_that_touches_the_build_is_pointed_out() {
    let world = repository();
    let model = start(&world, BUILD, |asked| match &asked.opening {
        text if text.contains("broke the build") => {
            work(&[edit("one.py", "return 1", "return 3"), edit("check.sh", "*.py", "one.py")], "Third try")
        }
        text if text.contains("no longer fits") => work(&[edit("one.py", "return 1", "return BROKEN")], "Second try"),
        text if text.contains("=== two.py") && !text.contains("your-earlier") => {
            work(&[edit("one.py", "BUG", "1  # from two")], "First try")
        }
        _ => fixes(asked),
    });
    let audit = expect(&world, FIX, "INCOMPLETE", "lacks 2 commits");
    let second = find(&audit["clusters"], "title", "Third try");
    assert_eq!(
        each(&second["rulings"], "ruling"),
        json!(["no longer fits", "authorized", "broke the build", "authorized"])
    );
    assert_eq!(second["warnings"], json!(["it changes check.sh, which defines the build"]));
    assert!(model.asked_of("arbiter").pop().unwrap().opening.contains("which defines the build"));
    assert!(
        !world
            .git(&["log", "--patch", "--format=", &format!("HEAD..{}", audit["branch"].as_str().unwrap())])
            .contains("return BROKEN")
    );
}

#[test]
fn a_run_that_is_killed_goes_on_without_paying_twice() {
    let world = repository();
    let is_first = std::sync::atomic::AtomicBool::new(true);
    let hangs =
        move |asked: &Asked| asked.role == "arbiter" && is_first.swap(false, std::sync::atomic::Ordering::Relaxed);
    let model = start(&world, BUILD, move |asked| if hangs(asked) { never() } else { fixes(asked) });
    let mut run = world.command(&["audit", "--fix", "--yes"]).spawn().unwrap();
    eventually(|| "the judge".to_owned(), || !model.asked_of("arbiter").is_empty());
    run.kill().and_then(|()| run.wait()).unwrap();
    expect(&world, STATUS, "INCOMPLETE", "proposed");
    let reviews = model.asked_of("auditor").len();
    expect(&world, FIX, "INCOMPLETE", "lacks 1 commit");
    assert_eq!(model.asked_of("auditor").len(), reviews + 1);
}

#[test]
fn the_screen_shows_the_ladder_each_patch_and_a_badge_that_follows_the_folder() {
    let world = repository();
    let _model = start(&world, BUILD, fixes);
    let mut screen = Terminal::open(&world, &["audit", "--fix", "--yes", "--open"]);
    screen
        .wait_for("lacks 1 commit")
        .wait_for("top tier, 1k tokens: 1 ruling")
        .wait_for("I authorize it.")
        .wait_for("+    return 1");
    world.write("one.py", world.read("one.py").replace("BUG", "1"));
    screen.wait_for("READY FOR MERGE");
    world.write("two.py", "");
    screen.wait_for("drift").wait_until_gone("READY FOR MERGE");
}

#[test]
fn a_severe_finding_that_nobody_has_answered_keeps_it_from_being_ready() {
    let world = repository();
    let _model = start(&world, BUILD, |asked| match asked.role {
        "arbiter" => rule("send_back"),
        _ if asked.opening.contains("your-earlier-patch") => finish(),
        _ => fixes(asked),
    });
    expect(&world, FIX, "INCOMPLETE", "Return one: a P0 or P1 has no patch");

    let world = repository();
    world.commit("Key", &[("settings.py", &format!("TOKEN = '{}'\n", planted_token()))]);
    let _model = start(&world, BUILD, |_| finish());
    expect(&world, FIX, "INCOMPLETE", "settings.py:1");
    world.rule("dismiss", &world.show("audit:.")["nodes"][0]);
    expect(&world, FIX, "READY FOR MERGE", "");
    expect(&world, &[], "READY FOR MERGE", "");
}

#[test]
fn a_key_that_a_patch_removes_reaches_neither_the_judge_nor_the_output() {
    let world = repository();
    let line = quorate::text::digest(64, ["key"]);
    let [begin, end] = ["BEGIN", "END"].map(|edge| format!("-----{edge} PRIVATE KEY-----"));
    world.commit("Key", &[("key.py", &format!("KEY = \'\'\'{begin}\n{line}\n{line}\n{end}\'\'\'\n"))]);
    let model = start(&world, BUILD, |asked| match asked.role {
        "arbiter" => rule("authorize"),
        _ if asked.opening.contains("[masked]") => {
            work(&[("write_file", json!({ "path": "key.py", "content": "KEY = None\n" }))], "No key")
        }
        _ => finish(),
    });
    let audit = expect(&world, FIX, "INCOMPLETE", "lacks 1 commit");
    assert!(!format!("{audit}{}", json!(model.bodies())).contains(&line));
}

#[test]
fn a_clean_file_is_read_again_when_a_file_that_it_uses_changes() {
    let world = World::new(&[
        ("money.py", "def cents():\n    return 100\n"),
        ("cart.py", "from money import cents\n\nprint(cents())\n"),
        ("other.py", "print(1)\n"),
    ]);
    let model = start(&world, "[commands]\nbuild = 'true'\n", |_| finish());
    expect(&world, FIX, "READY FOR MERGE", "");
    let paid = model.asked().len();
    world.write("money.py", "def cents():\n    return '1.00'\n");
    expect(&world, FIX, "READY FOR MERGE", "");
    let read: String = model.asked()[paid..].iter().map(|asked| asked.opening.clone()).collect();
    assert!(read.contains("=== money.py") && read.contains("=== cart.py") && !read.contains("=== other.py"), "{read}");
}

#[test]
fn a_file_in_utf16_is_audited_and_searched() {
    let world = World::new(&[("a.py", "print(1)\n")]);
    world.write(
        "setup.ps1",
        "\u{feff}Remove-Item $folder\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>(),
    );
    let search = [("search", json!({ "query": "Remove-Item" }))];
    let model =
        start(
            &world,
            "[commands]\nbuild = 'true'\n",
            move |asked| if asked.turn == 0 { model::calls(&search) } else { finish() },
        );
    expect(&world, FIX, "READY FOR MERGE", "");
    assert!(model.asked()[0].opening.contains("   1 Remove-Item $folder"));
    assert!(model.results("auditor", 1)[0].contains("setup.ps1"));
}
