//! Only the files that a change leads to are parsed, and the review is the one that a full index gives.

use serde_json::{Value, json};

use crate::support::*;

/// What the graph decides, from an empty store, and the line of the log that says how much was parsed.
fn analyse(world: &World, target: &str, is_full: bool) -> (Value, String) {
    let home = tempfile::tempdir().unwrap();
    let log = home.path().join("log");
    let mut command = world.command(&["review", target, "--json"]);
    command.env("QUORATE_HOME", home.path()).env("QUORATE_LOG", &log);
    command.env("QUORATE_FULL_INDEX", if is_full { "1" } else { "0" });
    let review = Run::of(command.output().unwrap()).json();
    let finding = |node: &Value| format!("{} {}:{} {}", node["rule"], node["path"], node["start_line"], node["body"]);
    let mut findings: Vec<String> = review["nodes"].as_array().unwrap().iter().map(finding).collect();
    findings.sort();
    let log = std::fs::read_to_string(log).unwrap();
    let parsed = log.lines().find_map(|line| line.split_once("parsed ")).unwrap().1.to_owned();
    (json!({"cohorts": review["cohorts"], "axes": review["axes"], "findings": findings}), parsed)
}

#[test]
fn a_stale_caller_is_found_behind_an_alias_in_utf_16_without_parsing_the_rest() {
    let world = World::new(&[]);
    for number in 0..40 {
        world.write(&format!("other/m{number}.ts"), "export function get(key: string) {}\nget('a')\n");
    }
    let caller = "\u{feff}import { load } from './lib'\nexport function pay() { load(1) }\n";
    world.write("pay.ts", caller.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    let barrel = ("lib/index.ts", "export { get as load } from './money'\n");
    world.commit("Start", &[barrel, ("lib/money.ts", "export function get(a: number) {}\n")]);
    world.commit("Ask for more", &[("lib/money.ts", "export function get(a: number, b: number) {}\n")]);

    let (review, parsed) = analyse(&world, "HEAD", false);
    assert_eq!(parsed, "3 of 43 files");
    assert!(review["findings"][0].as_str().unwrap().starts_with(r#""stale-caller" "pay.ts":2"#), "{review}");
    assert_eq!(review, analyse(&world, "HEAD", true).0);

    world.commit("Rename it", &[("lib/money.ts", "export function read(a: number, b: number) {}\n")]);
    let (review, parsed) = analyse(&world, "HEAD", false);
    assert_eq!(parsed, "3 of 43 files");
    assert!(review["findings"].to_string().contains("removed-symbol"), "{review}");
}

#[test]
fn a_deleted_default_export_is_missed_by_those_who_call_it_something_else() {
    let user = ("pay.ts", "import charge from './money'\ncharge(1)\n");
    let world = World::new(&[user, ("money.ts", "export default function bill(a: number) {}\n")]);
    world.git(&["rm", "--quiet", "money.ts"]);
    world.commit("Remove it", &[]);
    let (review, _) = analyse(&world, "HEAD", false);
    assert!(review["findings"][0].as_str().unwrap().starts_with(r#""removed-symbol" "pay.ts":2"#), "{review}");
}

const MODULES: usize = 24;

/// A module in TypeScript and one in Python. Each uses two earlier ones, in a way that its number decides.
fn modules(number: usize, version: usize) -> [(String, String); 2] {
    let near = number.saturating_sub(1);
    let far = number / 3;
    let (name, parameters) = match version % 3 {
        0 => ("get", "a"),
        1 => ("get", "a, unit_price"),
        _ => ("fetch", "a"),
    };
    let (script_import, python_import, call) = match number % 4 {
        0 => (format!("import {{ get as near }} from './m{near}'"), format!("from m{near} import get as near"), "near"),
        1 => (format!("import * as near from './m{near}'"), format!("import m{near} as near"), "near.get"),
        2 => (format!("import near from './m{near}'"), format!("from m{near} import run as near"), "near"),
        _ => (format!("export * from './m{near}'"), format!("from m{near} import *"), "run"),
    };
    let script = format!(
        "{script_import}\nimport {{ Cart{far} as Far }} from './m{far}'\n\
         export function {name}({parameters}) {{ return {call}(a) }}\n\
         export default function run({parameters}) {{ return new Far(a).add(a) }}\n\
         export class Cart{number} {{\n  constructor({parameters}) {{}}\n  add({parameters}) {{ {name}({parameters}) }}\n}}\n"
    );
    let python = format!(
        "{python_import}\nfrom m{far} import Cart{far} as Far\n\
         def {name}({parameters}): return {call}(a)\n\
         def run({parameters}): return Far(a).add(a)\n\
         class Cart{number}:\n  def __init__(self, {parameters}): pass\n  def add(self, {parameters}): {name}({parameters})\n"
    );
    [(format!("web/m{number}.ts"), script), (format!("m{number}.py"), python)]
}

#[test]
fn each_commit_of_a_history_is_reviewed_as_with_a_full_index() {
    let world = World::new(&[("test_cart.py", "from m7 import get\ndef test_it(cart): cart.add(get(1))\n")]);
    let write = |number: usize, version: usize| {
        for (path, text) in modules(number, version) {
            world.write(&path, text);
        }
    };
    for number in 0..MODULES {
        write(number, 0);
    }
    world.commit("Start", &[]);
    let mut findings = String::new();
    for step in 1..=6 {
        write(step * 5 % MODULES, step);
        write(step, step + 1);
        world.commit("Change the carts", &[]);
        let (review, _) = analyse(&world, "HEAD", false);
        assert_eq!(review, analyse(&world, "HEAD", true).0, "step {step}");
        findings += &review["findings"].to_string();
    }
    assert!(findings.contains("stale-caller") && findings.contains("removed-symbol"), "{findings}");
}
