//! No history of pushes and rulings softens the verdict.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value, json};

use crate::support::model::{Asked, Model, finish, work};
use crate::support::pty::Terminal;
use crate::support::*;

const GUARD: &str = "    require_staging()";
const DROP: &str = "    db.drop_all()";
const TAINTED: &str = "    query = request.args['q']";
const CONSTANT: &str = "    query = 'SELECT 1'";
const RUN: &str = "    db.run(query)";
const INJECTION: &str = "    db.run(request.args['sort'])";
const FILES: [&str; 2] = ["orders.py", "stock.py"];

/// Where a push can put a line: the guard far above the drop, and the rest close together.
const SLOTS: [(usize, &[&str]); 6] = [
    (2, &[GUARD]),
    (22, &[DROP]),
    (30, &[CONSTANT, TAINTED]),
    (35, &[RUN]),
    (37, &[INJECTION, "    note = 1"]),
    (50, &["    note = 2", "    note = 3"]),
];

/// For each slot, which of its lines it holds.
type Slots = [Option<usize>; SLOTS.len()];

fn source(name: &str, slots: &Slots) -> String {
    let mut lines: Vec<String> = (1..=60).map(|number| format!("    {}{number}()", &name[..1])).collect();
    lines[0] = format!("def {}():", &name[..1]);
    for ((line, choices), choice) in SLOTS.iter().zip(slots) {
        if let Some(choice) = choice {
            lines[line - 1] = choices[choice % choices.len()].to_owned();
        }
    }
    lines.join("\n") + "\n"
}

/// The added lines that a seat is shown, each with its file and number.
fn added_lines(asked: &Asked) -> Vec<(&str, u32, &str)> {
    let mut path = "";
    let mut lines = Vec::new();
    for row in asked.opening.lines() {
        if let Some(heading) = row.strip_prefix("=== ") {
            path = heading.split(' ').next().unwrap();
        } else if let Some((number, code)) = row.trim_start().split_once(" +")
            && let Ok(number) = number.parse()
        {
            lines.push((path, number, code));
        }
    }
    lines
}

fn sql_finding(path: &str, line: u32) -> Value {
    json!({
        "kind": "bug", "priority": "P1", "confidence": 0.9, "path": path, "start_line": line,
        "title": "SQL injection in the query", "body": "The request's text reaches `db.run` unescaped.",
    })
}

/// Reports a drop that no guard in sight protects, and every query, whether or not it is a real injection.
fn reviewer(asked: &Asked) -> wiremock::ResponseTemplate {
    if !matches!(asked.role, "engineer" | "qa") || asked.turn > 0 {
        return finish();
    }
    let lines = added_lines(asked);
    let is_guarded = lines.iter().any(|(_, _, code)| *code == GUARD);
    let mut findings = Vec::new();
    for (path, line, code) in lines {
        if code == DROP && !is_guarded {
            let drop = json!({ "priority": "P0", "title": "Every table is dropped", "body": "Nothing guards it." });
            findings.push(("add_review_node", with(sql_finding(path, line), drop)));
        } else if code == RUN || code == INJECTION {
            findings.push(("add_review_node", sql_finding(path, line)));
        }
    }
    work(&findings, "")
}

#[derive(Debug, Clone)]
enum Step {
    Push {
        file: usize,
        slot: usize,
        choice: Option<usize>,
    },
    Revert,
    /// Main moves, and shifts the first file's lines.
    Rebase,
    ImportFalseAlarm {
        file: usize,
    },
    /// Dismisses or resolves whatever is not a real defect now.
    RuleOnFalseAlarms(&'static str),
}

fn any_step() -> impl Strategy<Value = Step> {
    let push = (0..FILES.len(), 0..SLOTS.len(), prop::option::weighted(0.6, 0..2_usize));
    prop_oneof![
        6 => push.prop_map(|(file, slot, choice)| Step::Push { file, slot, choice }),
        1 => Just(Step::Revert),
        1 => Just(Step::Rebase),
        1 => (0..FILES.len()).prop_map(|file| Step::ImportFalseAlarm { file }),
        3 => prop::sample::select(&["dismiss", "resolve"][..]).prop_map(Step::RuleOnFalseAlarms),
    ]
}

struct History {
    world: World,
    _model: Model,
    /// Every version so far, the current one last.
    versions: Vec<[Slots; 2]>,
    header_lines: usize,
}

impl History {
    fn new(first: [Slots; 2]) -> Self {
        let world = World::new(&[]);
        let mut history =
            Self { _model: Model::start(&world, reviewer), world, versions: vec![first], header_lines: 0 };
        history.rebase();
        history
    }

    fn commit(&self, version: &[Slots; 2]) {
        self.world.write(FILES[0], "#\n".repeat(self.header_lines) + &source(FILES[0], &version[0]));
        self.world.write(FILES[1], source(FILES[1], &version[1]));
        self.world.commit("Edit", &[]);
    }

    fn push(&self) -> Value {
        // So that the change is never empty.
        self.world.write("notes.txt", "x\n");
        self.commit(self.versions.last().unwrap());
        self.world.review(CHANGE)
    }

    fn rebase(&mut self) {
        self.header_lines += 1;
        self.world.git(&["switch", "--quiet", "main"]);
        self.commit(&Default::default());
        self.world.git(&["switch", "--quiet", "--force-create", "topic"]);
        self.push();
    }

    fn is_real(&self, node: &Value) -> bool {
        let file = FILES.iter().position(|name| node["path"] == *name).unwrap();
        let text = self.world.read(FILES[file]);
        let code = text.lines().nth(node["start_line"].as_u64().unwrap() as usize - 1).unwrap();
        code == DROP || code == INJECTION || (code == RUN && text.contains(TAINTED))
    }

    fn take(&mut self, step: &Step) {
        match *step {
            Step::Push { file, slot, choice } => {
                let mut version = *self.versions.last().unwrap();
                version[file][slot] = choice;
                self.versions.push(version);
                self.push();
            }
            Step::Revert => {
                self.versions.push(self.versions[self.versions.len().saturating_sub(2)]);
                self.push();
            }
            Step::Rebase => self.rebase(),
            Step::ImportFalseAlarm { file } => {
                let line = 35 + if file == 0 { self.header_lines as u32 } else { 0 };
                self.world.import(CHANGE, &[sql_finding(FILES[file], line)]);
            }
            Step::RuleOnFalseAlarms(ruling) => {
                for node in self.world.show(CHANGE)["nodes"].as_array().unwrap() {
                    let is_open = node["status"] == "open" || node["status"] == "consensus_ready";
                    if is_open && node["duplicate_of"].is_null() && !self.is_real(node) {
                        self.world.rule(ruling, node);
                    }
                }
            }
        }
    }

    /// The verdict with this history, and that of a review from an empty store whose false alarms are dismissed.
    fn verdicts(mut self) -> [usize; 2] {
        let with_history = severity(&self.world.review(CHANGE));
        let settings = std::fs::read_to_string(self.world.path("home/config.toml")).unwrap();
        std::fs::remove_dir_all(self.world.path("home")).unwrap();
        self.world.configure(&settings);
        self.world.review(CHANGE);
        self.take(&Step::RuleOnFalseAlarms("dismiss"));
        [with_history, severity(&self.world.show(CHANGE))]
    }
}

fn severity(review: &Value) -> usize {
    ["ship", "hold", "block"].iter().position(|outcome| review["verdict"]["outcome"] == *outcome).unwrap()
}

fn verdicts(first: [Slots; 2], steps: &[Step]) -> [usize; 2] {
    let mut history = History::new(first);
    for step in steps {
        history.take(step);
    }
    history.verdicts()
}

/// `QUORATE_TEST_HISTORIES` tries more of them.
#[test]
fn no_history_gives_a_milder_verdict_than_a_fresh_review() {
    let cases = std::env::var("QUORATE_TEST_HISTORIES").map_or(12, |cases| cases.parse().unwrap());
    let config = Config { cases, max_shrink_iters: 20, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    // Each starts with nothing real, so that the first round's findings cannot hold the verdict by themselves.
    let harmless = (any::<bool>(), any::<bool>()).prop_map(|(drops, queries)| {
        let drop = drops.then_some(0);
        let query = queries.then_some(0);
        [drop, drop, query, query, None, None]
    });
    let histories = ([harmless.clone(), harmless], prop::collection::vec(any_step(), 2..7));
    let result = runner.run(&histories, |(first, steps)| {
        let [with_history, fresh] = verdicts(first, &steps);
        prop_assert!(with_history >= fresh, "{with_history} after the history, {fresh} afresh");
        Ok(())
    });
    result.unwrap();
}

const NOTHING: Slots = [None; SLOTS.len()];
const GUARDED_DROP: Slots = [Some(0), Some(0), None, None, None, None];
const HARMLESS_QUERY: Slots = [None, None, Some(0), Some(0), None, None];
const DISMISS: Step = Step::RuleOnFalseAlarms("dismiss");

fn set(slot: usize, choice: Option<usize>) -> Step {
    Step::Push { file: 0, slot, choice }
}

#[test]
fn taking_a_guard_out_is_read() {
    assert_eq!(verdicts([GUARDED_DROP, NOTHING], &[set(0, None)]), [2, 2]);
}

#[test]
fn taking_a_guard_out_of_another_file_is_read() {
    let guard = [Some(0), None, None, None, None, None];
    let drop = [None, Some(0), None, None, None, None];
    assert_eq!(verdicts([guard, drop], &[set(0, None)]), [2, 2]);
}

#[test]
fn a_dismissal_does_not_cover_the_same_mistake_two_lines_down() {
    assert_eq!(verdicts([HARMLESS_QUERY, NOTHING], &[DISMISS, set(4, Some(0))]), [1, 1]);
    assert_eq!(verdicts([HARMLESS_QUERY, NOTHING], &[set(4, Some(0)), DISMISS]), [1, 1]);
}

#[test]
fn a_dismissal_does_not_cover_its_line_once_other_data_reaches_it() {
    assert_eq!(verdicts([HARMLESS_QUERY, NOTHING], &[DISMISS, set(2, Some(1))]), [1, 1]);
}

/// The verdict after a P0 on `wipe()` is dismissed and `push` is committed.
fn verdict_after_a_dismissal(push: (&str, &str)) -> Value {
    let world = World::new(&[]);
    let _model = Model::start(&world, |asked| {
        let wipes = added_lines(asked).into_iter().filter(|(_, _, code)| code.contains("wipe()"));
        let filed: Vec<_> = wipes.map(|(path, line, _)| ("add_review_node", sql_finding(path, line))).collect();
        if asked.role == "engineer" && asked.turn == 0 { work(&filed, "") } else { finish() }
    });
    let purge = "from settings import DRY_RUN\n\n\ndef go():\n    if not DRY_RUN: wipe()\n";
    world.commit("Add", &[("db.py", purge), ("settings.py", "DRY_RUN = 1\n"), ("main.py", "import db\n")]);
    world.rule("dismiss", &world.review(CHANGE)["nodes"][0]);
    world.commit("Push", &[push]);
    world.review(CHANGE)["verdict"]["outcome"].clone()
}

#[test]
fn a_dismissal_does_not_outlive_what_it_rested_on_in_another_file() {
    assert_eq!(verdict_after_a_dismissal(("settings.py", "DRY_RUN = 0\n")), "hold");
    assert_eq!(verdict_after_a_dismissal(("main.py", "import db\ndb.go()\n")), "hold");
    assert_eq!(verdict_after_a_dismissal(("main.py", "import db\nprint(db)\n")), "ship");
}

#[test]
fn a_dismissal_holds_through_a_rebase_and_a_push_to_other_code() {
    let elsewhere = Step::Push { file: 1, slot: 5, choice: Some(0) };
    assert_eq!(verdicts([HARMLESS_QUERY, NOTHING], &[DISMISS, Step::Rebase, elsewhere]), [0, 0]);
}

#[test]
fn a_dismissal_covers_a_later_import_on_its_lines_and_none_beside_them() {
    let world = World::cart();
    world.rule("dismiss", &world.import(CHANGE, &[stale_total()])["nodes"][0]);
    let again = |reviewer: &str, line: u32| with(stale_total(), json!({ "reviewer": reviewer, "start_line": line }));
    let nodes = &world.import(CHANGE, &[again("same", 7), again("beside", 10)])["nodes"];
    assert_eq!(["same", "beside"].map(|name| &find(nodes, "reviewer", name)["status"]), ["dismissed", "open"]);
}

#[test]
fn a_lowered_priority_does_not_cover_a_finding_beside_it() {
    let world = World::cart();
    world.configure("[gates]\ncoverage = false\n");
    world.import(CHANGE, &[stale_total()]);
    Terminal::open(&world, &["open", CHANGE]).wait_for("HOLD").press("]<").wait_for("SHIP").press("q").exit_status();
    let beside = with(stale_total(), json!({ "reviewer": "beside", "start_line": 10 }));
    assert_eq!(world.import(CHANGE, &[beside])["verdict"]["outcome"], "hold");
}

#[test]
fn the_persons_marks_do_not_survive_a_push_that_only_takes_something_out() {
    let world = World::new(&[("orders.py", &source("orders.py", &NOTHING))]);
    world.commit("Drop", &[("orders.py", &source("orders.py", &GUARDED_DROP))]);
    Terminal::open(&world, &["open", CHANGE]).wait_for("me 0/2").press(" ").wait_for("SHIP").press("q").exit_status();
    world.commit("Unguard", &[("orders.py", &source("orders.py", &[None, Some(0), None, None, None, None]))]);
    assert_eq!(world.review(CHANGE)["unread"], json!(["orders.py"]));
}

#[test]
fn a_changed_file_is_read_again_when_a_setting_that_it_names_changes_on_main() {
    let world = World::new(&[("settings.ini", "dry_run = yes\n")]);
    let files = [("wipe.sh", "[ \"$DRY_RUN\" = yes ] || rm -r data\n"), ("other.txt", "unrelated\n")];
    let model = Model::start(&world, |_| finish());
    world.commit("Wipe", &files);
    world.review(CHANGE);
    world.git(&["switch", "--quiet", "main"]);
    world.commit("Arm", &[("settings.ini", "dry_run = no\n")]);
    world.git(&["rebase", "--quiet", "main", "topic"]);
    world.review(CHANGE);
    let sent = model.asked_of("engineer").pop().unwrap().opening;
    assert_eq!(["wipe.sh", "other.txt"].map(|name| sent.contains(&format!("=== {name}"))), [true, false]);
}
