//! A store of each format must open whole in every later version. The fixtures are never rewritten.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use quorate::review::{Review, Space};
use quorate::store::{Journal, Store};
use serde_json::{Value, json};

use crate::support::github::{GitHub, PULL};
use crate::support::model::{Model, edit, file, finish, work};
use crate::support::pty::Terminal;
use crate::support::*;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/stores").join(name)
}

fn as_shown(entry: &quorate::store::Entry) -> Value {
    json!({ "at": entry.at, "who": entry.who.to_string(), "what": entry.what.to_string(), "detail": entry.detail })
}

fn everything(home: &Path) -> Value {
    let store = Store::open(home).unwrap();
    let space = |id| {
        let mut space = Space { id, ..Space::default() };
        store.refresh(&mut space).unwrap();
        let journals = [Journal::Log, Journal::Stream("engineer".to_owned())]
            .map(|journal| store.journal(&space.id, &journal).unwrap().iter().map(as_shown).collect::<Value>());
        let review = Review::of(space);
        json!({
            "review": quorate::render::json::review(&review), "journals": journals, "publications": review.space.meta.publications,
            "verification": review.space.verification().map(|_| quorate::render::json::verification(&review)),
            "audit": review.space.audit().map(|audit| quorate::render::json::audit(&review, audit, &audit.tip.tree)),
        })
    };
    json!({ "spaces": store.space_ids().unwrap().into_iter().map(space).collect::<Value>(), "facts": quorate::render::json::dismissals(&store.dismissals().unwrap()) })
}

/// Fields may have been added since.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().for_each(|(name, value)| assert_holds(&now[name], value, &format!("{place}.{name}")))
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then, place))
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

fn unpack(name: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(std::fs::File::open(fixture(name)).unwrap()).read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
fn a_store_of_format_1_opens_whole() {
    assert_opens_whole("format-1");
}

#[test]
fn a_store_of_format_2_opens_whole() {
    assert_opens_whole("format-2");
}

fn assert_opens_whole(name: &str) {
    let world = World::cart();
    write(&world.path("home/store.redb"), unpack(&format!("{name}.redb.gz")));
    let then: Value = serde_json::from_slice(&unpack(&format!("{name}.json.gz"))).unwrap();
    assert_holds(&everything(&world.path("home")), &then, "");
    let review = world.show(PULL);
    assert_eq!(find(&review["nodes"], "reviewer", "person")["body"], "My own words");
    world.rule("resolve", &review["nodes"][0]);
}

#[test]
fn a_screen_of_the_first_version_cannot_write_to_a_migrated_store() {
    let world = World::cart();
    write(&world.path("home/store.redb"), unpack("format-1.redb.gz"));
    world.show(PULL);
    // That version opens this table before each write.
    let revisions = redb::TableDefinition::<&str, u64>::new("revisions");
    let database = redb::Database::open(world.path("home/store.redb")).unwrap();
    let txn = database.begin_write().unwrap();
    assert!(matches!(txn.open_table(revisions), Err(redb::TableError::TableTypeMismatch { .. })));
}

#[test]
fn what_was_done_in_a_store_of_format_1_is_still_in_the_audit_trail() {
    let world = World::cart();
    write(&world.path("home/store.redb"), unpack("format-1.redb.gz"));
    let trail = world.run(&["log", "--all"]).ok().stdout;
    assert!(["published: ", "ran a command: ", "applied a fix: "].iter().all(|act| trail.contains(act)), "{trail}");
}

/// The limit on a file's size ends the process at its first write past that point, wherever in the migration that is.
#[cfg(target_os = "linux")]
#[test]
fn a_kill_in_the_middle_of_the_migration_loses_nothing() {
    let then: Value = serde_json::from_slice(&unpack("format-1.json.gz")).unwrap();
    let fixture = unpack("format-1.redb.gz");
    let mut kills_after_a_write = 0;
    for limit in (1..=32).map(|step| step * fixture.len() / 32) {
        let world = World::cart();
        write(&world.path("home/store.redb"), &fixture);
        let script = format!("ulimit -c 0; ulimit -f {}; exec \"$0\" memory", limit / 512);
        let output =
            world.program("sh", &world.repo, &["-c", &script, env!("CARGO_BIN_EXE_quorate")]).output().unwrap();
        let was_written = std::fs::read(world.path("home/store.redb")).unwrap()[4096..] != fixture[4096..];
        kills_after_a_write += usize::from(!output.status.success() && was_written);
        assert_holds(&everything(&world.path("home")), &then, "");
    }
    assert!(kills_after_a_write > 0, "no run was stopped half way");
}

#[test]
#[ignore = "writes the fixture of a new format, which QUORATE_TEST_FIXTURE names"]
fn write_fixture() {
    let mut world = World::cart();
    let _github = GitHub::host(&mut world);
    let proof = [
        ("write_file", json!({ "path": "t.sh", "content": "grep Basket cart.py" })),
        edit("cart.py", "Cart", "Basket"),
    ];
    let model = Model::start(&world, move |asked| match (asked.role, asked.turn) {
        ("engineer", 0) if !asked.opening.contains("being verified") => file(stale_total()),
        ("prover", _) => {
            work(&[&proof[..], &[("submit_proof", json!({ "test_path": "t.sh", "command": "sh t.sh" }))]].concat(), "")
        }
        ("fixer", _) => work(&[edit("index.html", "gone.html", "/")], "Fixed"),
        ("auditor", _) if asked.opening.contains("class Cart") => {
            work(&[("add_review_node", stale_total()), proof[1].clone()], "Rename")
        }
        ("arbiter", _) => work(&[("rule_on_patch", json!({ "ruling": "authorize", "reason": "Right." }))], ""),
        _ => finish(),
    });
    world.configure(&format!(
        "{}[commands]\nbuild = 'true'\nbench = 'true'\n{}",
        crate::verify::NO_BROWSER,
        model.settings()
    ));
    let id = world.run(&["review", PULL, "--yes", "--json"]).json()["nodes"][0]["id"].as_str().unwrap().to_owned();
    world.run(&["prove", &id, PULL, "--yes"]).ok();
    let review = world.import(
        PULL,
        &[json!({ "kind": "question", "priority": "P2", "confidence": 0.9, "title": "Why a dictionary?" })],
    );
    world.run(&["node", "dismiss", review["nodes"][1]["id"].as_str().unwrap(), "--reason", "It is fine"]).ok();
    let mut screen = Terminal::open(&world, &["open", PULL]);
    screen
        .wait_for("HOLD")
        .press("MMy own words\r")
        .wait_for("My comment")
        .press("gg")
        .press(" ")
        .wait_for("Viewed")
        .press("q")
        .exit_status();
    world.run(&["publish", PULL, "--yes", "--selection", "all-open"]).ok();
    world.folder = world.repo.clone();
    world.run(&["audit", "--fix", "--yes"]);
    world.write("index.html", crate::verify::page("<a href=\"gone.html\">a</a>"));
    world.write("plan.md", "- It links\n");
    world.run(&["verify", "--fix", "--yes", "--plan", "plan.md", "--json"]).json_with(1);

    let (name, json) = (std::env::var("QUORATE_TEST_FIXTURE").unwrap(), everything(&world.path("home")).to_string());
    for (ending, bytes) in
        [("redb", std::fs::read(world.path("home/store.redb")).unwrap()), ("json", json.into_bytes())]
    {
        let file = std::fs::File::create_new(fixture(&format!("{name}.{ending}.gz"))).unwrap();
        flate2::write::GzEncoder::new(file, flate2::Compression::best()).write_all(&bytes).unwrap();
    }
}
