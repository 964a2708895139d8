//! Input past a stated limit, or made to be hard, under a cap on memory and processor time.
#![cfg(target_os = "linux")]

use serde_json::{Value, json};

use crate::support::model::{Model, finish, prose};
use crate::support::*;

/// A gigabyte of data and a minute, several times what a debug build needs for any of these.
fn capped(world: &World, arguments: &[&str]) -> Run {
    let script =
        [&["-c", "ulimit -d 1000000; ulimit -t 60; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_quorate")], arguments]
            .concat();
    Run::of(world.program("sh", &world.repo, &script).env("RAYON_NUM_THREADS", "4").output().unwrap())
}

#[test]
fn too_many_files_are_refused() {
    let world = World::cart();
    let blob = world.git(&["rev-parse", "HEAD:cart.py"]);
    write(
        &world.path("list"),
        (0..=100_000).map(|number| format!("100644 {blob}\t{}/{number}\n", number / 1000)).collect::<String>(),
    );
    assert!(
        world
            .program("sh", &world.repo, &["-c", "sort -k3 ../list | git update-index --index-info"])
            .status()
            .unwrap()
            .success()
    );
    world.git(&["commit", "--quiet", "--message", "Many"]);
    capped(&world, &["review", "HEAD"]).fails_with(&["100001 files", "limit is 100000"]);
}

#[test]
fn an_import_that_is_too_large_too_long_or_too_deep_is_refused() {
    let world = World::cart();
    let import = |text: String| {
        write(&world.path("rows"), text);
        capped(&world, &["import", CHANGE, "../rows"])
    };
    import("{}\n".repeat(50_001)).fails_with(&["more than 50000 findings"]);
    import(with(stale_total(), json!({ "body": "x".repeat(300_000) })).to_string())
        .fails_with(&["line 1", "over 256 KiB"]);
    import(format!("{{\"a\":{}", "[".repeat(1_000_000))).fails_with(&["line 1", "not JSON"]);
    capped(&world, &["import", CHANGE, "/dev/zero"]).fails_with(&["over 256 MiB"]);
    capped(&world, &["verify", "--plan", "/dev/zero"]).fails_with(&["over 4 MiB"]);
    world.configure(&format!("level = {}", "[".repeat(100_000)));
    capped(&world, &["review"]).fails_with(&["config.toml, line 1"]);
}

#[test]
fn files_that_are_huge_deep_or_explosive_are_passed_over_and_hold_the_verdict() {
    let description = |version: &str, rest: &str| {
        format!("openapi: 3.1.0\ninfo: {{title: a, version: '{version}'}}\npaths: {{}}\n{rest}")
    };
    let world = World::new(&[("openapi.yaml", &description("1", "")), ("deep/openapi.yaml", &description("1", ""))]);
    let laughs: String =
        (1..40).map(|level| format!("x{level}: &x{level} [*x{0}, *x{0}, *x{0}]\n", level - 1)).collect();
    let files = [
        ("huge.txt", "line\n".repeat(4_000_000)),
        ("deep.js", format!("eval({}{})", "(".repeat(100_000), ")".repeat(100_000))),
        ("chain.py", format!("x = a{}\n", ".b()".repeat(50_000))),
        (
            "src/lib.rs",
            (0..20_000).map(|link| format!("use a{}::x as a{link};\n", link + 1)).collect::<String>()
                + "fn f() { a0::g(); }\n",
        ),
        ("src/wide.rs", format!("cfg_{}! {{\n{}}}", "a".repeat(70_000), "\n".repeat(1000))),
        ("deep.md", format!("{}[link]({})", "> ".repeat(20_000), "a/".repeat(200_000))),
        ("openapi.yaml", description("2", &format!("x0: &x0 [a]\n{laughs}"))),
        ("deep/openapi.yaml", description("2", &format!("x: {}", "[".repeat(100_000)))),
    ];
    world.commit("Hard", &files.each_ref().map(|(path, text)| (*path, text.as_str())));
    let _model = Model::start(&world, |_| finish());
    let review = capped(&world, &["review", CHANGE, "--level", "light", "--json"]).json();
    assert!(review["unread"].as_array().unwrap().contains(&Value::from("huge.txt")));
    assert_eq!(
        (&review["verdict"]["outcome"], &find(&review["axes"], "name", "apiContract")["result"]),
        (&json!("hold"), &json!("partial"))
    );
}

#[test]
fn long_chains_of_imports_and_long_module_paths_are_checked_within_the_cap() {
    let chain = |line: &str| -> String {
        (0..10_000).map(|link| line.replace('#', &link.to_string()).replace('@', &(link + 1).to_string())).collect()
    };
    let files = [
        ("src/groups.rs", chain("use a@::{x as a#};\n")),
        ("src/globs.rs", chain("use a@::*;\nconst C#: T# = 1;\n")),
        ("a.ts", chain("export { a@ as a# } from './a';\n")),
        ("a.py", chain("from a import a@ as a#\n")),
        ("a.go", format!("package a\nimport x \"{}b\"\n{}var a = x.Y\n", "a/".repeat(200_000), "\n".repeat(2000))),
    ];
    let world = World::cart();
    world.commit("Chains", &files.each_ref().map(|(path, text)| (*path, text.as_str())));
    let review = capped(&world, &["review", "HEAD", "--json"]).json();
    assert_eq!(review["nodes"], json!([]));
}

#[test]
fn strings_that_grow_without_end_are_followed_within_the_cap() {
    let function =
        |body: String| format!("def find(name):\n    sql = 'SELECT a FROM t WHERE 1=1'\n{body}    run(sql)\n");
    let files = [
        ("appended.py", function("    sql += ' AND a = ' + name\n".repeat(3000))),
        ("doubled.py", function(format!("    sql += ' AND a = ' + name\n{}", "    sql = sql + sql\n".repeat(500)))),
        ("chained.py", function(format!("    sql = (sql\n{})\n", " + ' AND a = ' + name\n".repeat(10_000)))),
        ("nested.py", function(format!("    sql = {}sql{}\n", "str(\n".repeat(5000), ")".repeat(5000)))),
    ];
    let world = World::cart();
    world.commit("Grow", &files.each_ref().map(|(path, text)| (*path, text.as_str())));
    let review = capped(&world, &["review", "HEAD", "--json"]).json();
    let nodes = review["nodes"].as_array().unwrap();
    let count = |path| nodes.iter().filter(|node| node["rule"] == "sql-injection" && node["path"] == path).count();
    assert_eq!(["appended.py", "doubled.py", "chained.py", "nested.py"].map(count), [20, 1, 1, 0]);
}

#[test]
fn thousands_of_new_and_removed_functions_are_checked_in_one_pass() {
    let each = |numbers: std::ops::Range<u32>, line: &str| -> String {
        numbers.map(|number| line.replace('#', &number.to_string())).collect()
    };
    let caller = format!("import steps\n{}", each(0..1000, "steps.old_#()\n"));
    let world = World::new(&[("steps.py", &each(0..1000, "def old_#():\n    pass\n")), ("run.py", &caller)]);
    world.commit("Generate", &[("steps.py", &each(0..20_000, "def new_#():\n    pass\n"))]);
    let review = capped(&world, &["review", "HEAD", "--json"]).json();
    let count =
        |priority: &str| review["nodes"].as_array().unwrap().iter().filter(|node| node["priority"] == priority).count();
    assert_eq!((count("P1"), count("P2")), (1000, 100));
}

#[test]
fn an_oversized_reply_leaves_its_seat_incomplete() {
    let world = World::cart();
    let _model = Model::start(&world, |_| prose(&"word ".repeat(2_000_000)));
    let review = capped(&world, &["review", "--level", "light", "--json"]).json();
    assert!(
        review["reviewers"][0]["detail"].as_str().unwrap().contains("over 1 MiB")
            && review["verdict"]["outcome"] == "hold"
    );
}

#[test]
fn two_names_that_read_alike_are_refused() {
    let world = World::cart();
    for name in [b"caf\xe8", b"caf\xe9"] {
        write(&world.repo.join(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name)), "x");
    }
    world.run(&["review"]).fails_with(&["two files are named", "Rename one"]);
}
