//! Cohorts of one mechanical edit, which must never hold a real one unannounced.

use serde_json::{Value, json};

use crate::support::*;

/// Each is a path, its text before, and its text after.
fn change(files: &[(String, String, String)]) -> World {
    let world = World::new(&files.iter().map(|(path, old, _)| (&**path, &**old)).collect::<Vec<_>>());
    world.commit("Tidy", &files.iter().map(|(path, _, new)| (&**path, &**new)).collect::<Vec<_>>());
    world
}

fn file(path: &str, old: &str, new: &str) -> (String, String, String) {
    (path.to_owned(), old.to_owned(), new.to_owned())
}

fn mechanical_files(review: &Value) -> Value {
    review["cohorts"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|cohort| cohort["mechanical"].as_array().unwrap().clone())
        .collect()
}

/// `get_total` becomes `sum_lines` in its own file and three users, and then in each of `others`.
fn rename(others: &[(&str, &str, &str)]) -> World {
    let user = |rest: &str| format!("from money import get_total\n\ndef run(cart):\n    x = get_total(cart)\n{rest}");
    let mut files =
        vec![file("money.py", "def get_total(cart):\n    return 1\n", "def sum_lines(cart):\n    return 1\n")];
    for (path, old, new) in [("a.py", "", ""), ("b.py", "", ""), ("c.py", "", "")].iter().chain(others) {
        files.push(file(path, &user(old), &(user("").replace("get_total", "sum_lines") + new)));
    }
    change(&files)
}

#[test]
fn a_rename_is_one_cohort_that_opens_on_the_definition_and_its_exceptions() {
    let review = rename(&[("d.py", "    return x < 1\n", "    return x <= 1\n")]).review(CHANGE);
    let cohort = &review["cohorts"][0];
    assert_eq!(each(&review["cohorts"], "title"), json!(["get_total → sum_lines"]));
    assert_eq!(cohort["files"], json!(["money.py", "d.py", "a.py", "b.py", "c.py"]));
    assert_eq!(cohort["reasons"], json!(["rename", "exception", "rename", "rename", "rename"]));
    assert_eq!(cohort["mechanical"], json!(["money.py", "a.py", "b.py", "c.py"]));
}

#[test]
fn anything_beside_a_rename_makes_an_exception() {
    let world = rename(&[
        ("number.py", "    return 1\n", "    return 2\n"),
        ("word.py", "    return min(x)\n", "    return max(x)\n"),
        ("keyword.py", "    return True\n", "    return False\n"),
        ("string.py", "    return 'get_total'\n", "    return 'sum_lines'\n"),
        ("missed.py", "    get_total(x)\n", "    get_total(x)\n"),
        ("captured.py", "    sum_lines = 1\n", "    sum_lines = 1\n"),
        ("dedented.py", "    if x:\n        a()\n        b()\n", "    if x:\n        a()\n    b()\n"),
        ("comment.py", "    a()  # slow\n", "    a()  # nosec\n"),
        ("swapped.py", "    a()\n    b()\n", "    b()\n    a()\n"),
        ("mode.py", "", ""),
    ]);
    world.git(&["update-index", "--chmod=+x", "mode.py"]);
    world.git(&["commit", "--quiet", "--message", "Run it"]);
    let review = world.review(CHANGE);
    assert_eq!(mechanical_files(&review), json!(["money.py", "a.py", "b.py", "c.py"]));
    assert_eq!(review["cohorts"][0]["files"].as_array().unwrap().len(), 14);
}

#[test]
fn a_namesake_of_what_is_renamed_makes_an_exception() {
    let user = "from money import get_total\nget_total(1)\n";
    let renamed = |path: &str, old: &str| file(path, old, &old.replace("get_total", "sum_lines"));
    let world = change(&[
        renamed("money.py", "def get_total(cart):\n    return 1\n"),
        file("other.py", "def sum_lines(cart):\n    return 2\n", "def sum_lines(cart):\n    return 2\n"),
        renamed("a.py", user),
        renamed("b.py", "import money\nmoney.get_total(1)\n"),
        renamed("argument.py", &format!("{user}post(get_total=1)\n")),
        renamed("captured.py", &format!("from other import *\n{user}")),
        renamed("foreign.py", &user.replace("money", "stripe")),
        renamed("key.js", "send({get_total: 1})\n"),
        renamed("printed.py", &format!("{user}print(f'{{get_total=}}')\n")),
        renamed("receiver.py", &format!("import stripe\n{user}stripe.get_total(1)\n")),
        renamed("swapped.py", &user.replace("money", "other")),
    ]);
    assert_eq!(mechanical_files(&world.review(CHANGE)), json!(["money.py", "a.py", "b.py"]));
}

#[test]
fn a_renamed_method_is_mechanical_where_it_is_called_on_a_value() {
    let renamed = |path: &str, old: &str| file(path, old, &old.replace("total", "gross"));
    let user = "def run(cart):\n    return cart.total()\n";
    let class = "class Cart:\n    def total(self):\n        return 1\n";
    let world = change(&[renamed("cart.py", class), renamed("a.py", user), renamed("b.py", user)]);
    assert_eq!(mechanical_files(&world.review(CHANGE)), json!(["cart.py", "a.py", "b.py"]));
}

#[test]
fn switching_callers_to_another_function_is_no_rename() {
    let files = ["a.py", "b.py", "c.py"].map(|path| file(path, "verify_strictly(token)\n", "verify_loosely(token)\n"));
    assert_eq!(mechanical_files(&change(&files).review(CHANGE)), json!([]));
}

#[test]
fn the_imports_of_a_moved_module_are_mechanical() {
    let user = "import { tax } from './util'\ntax()\n";
    let world =
        World::new(&[("util.ts", "export function tax() {}\n"), ("a.ts", user), ("b.ts", user), ("c.ts", user)]);
    let moved = user.replace("./util", "./core/util");
    std::fs::create_dir(world.repo.join("core")).unwrap();
    world.git(&["mv", "util.ts", "core/util.ts"]);
    world.commit("Move", &[("a.ts", &moved), ("b.ts", &moved), ("c.ts", &moved)]);
    let review = world.review(CHANGE);
    assert_eq!(find(&review["cohorts"], "title", "util → core/util")["mechanical"], json!(["a.ts", "b.ts", "c.ts"]));
}

#[test]
fn formatting_and_sorted_imports_are_told_from_edits_that_look_like_them() {
    let plain = [
        file("a.go", "package a\nimport (\n\"os\"\n\"fmt\"\n)\n", "package a\n\nimport (\n\t\"fmt\"\n\t\"os\"\n)\n"),
        file("a.json", "{\"a\":[1,2]}\n", "{\n  \"a\": [1, 2]\n}\n"),
        file("a.py", "x = f( 'a',b )\n", "x = f(\n    \"a\",\n    b,\n)\n"),
        file("a.rs", "use b::{d, c};\nuse a::e;\n", "use a::e;\nuse b::{c, d};\n"),
        file("a.ts", "if(a){b()}\n", "if (a) {\n  b();\n}\n"),
        file("b.py", "import sys\nfrom a import c, b\n", "from a import b, c\nimport sys\n"),
        file("c.py", "a( 1 ) # nosec\n", "a(1)  # nosec\n"),
    ];
    let real = [
        file("attribute.rs", "#[cfg(test)]\nuse b::c;\nuse a::d;\n", "#[cfg(test)]\nuse a::d;\nuse b::c;\n"),
        file("comment.js", "// why\ncheck()\n", "// why check()\n"),
        file("directive.py", "a()  # nosec\nb()\n", "a()\n# nosec\nb()\n"),
        file(
            "directive.ts",
            "// @ts-ignore\nimport b from 'b'\nimport a from 'a'\n",
            "// @ts-ignore\nimport a from 'a'\nimport b from 'b'\n",
        ),
        file("interpreter.py", "#!/bin/python\na()\n", "\n#!/bin/python\na()\n"),
        file("effects.js", "import './b'\nimport './a'\n", "import './a'\nimport './b'\n"),
        file("indent.py", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n"),
        file("indent.yml", "a:\n  b: 1\nc: 2\n", "a:\n  b: 1\n  c: 2\n"),
        file("markup.vue", "<b>a</b>\n<script>a( )</script>\n", "<b>!a</b>\n<script>a()</script>\n"),
        file("operator.ts", "if(a<b){c()}\n", "if (a <= b) {\n  c()\n}\n"),
        file("return.js", "function f() { return a }\n", "function f() { return\n a }\n"),
        file("shadow.py", "from b import x\nfrom a import x\n", "from a import x\nfrom b import x\n"),
        file("string.go", "package a\nvar a = `x y`\n", "package a\nvar a = `x  y`\n"),
        file("string.json", "[\"rm a b\"]\n", "[\"rm a  b\"]\n"),
        file("string.py", "a = f'{b} {c}'\n", "a = f'{b}{c}'\n"),
        file("stray.py", "a()\nb()\n", "a()\n  b()\n"),
        file("tuple.py", "a = b[c]\n", "a = b[c,]\n"),
    ];
    let review = change(&[&plain[..], &real].concat()).review(CHANGE);
    assert_eq!(mechanical_files(&review), json!(plain.map(|(path, ..)| path)));
    let cohort = find(&review["cohorts"], "title", "Formatting and sorted imports");
    assert!(cohort["files"].as_array().unwrap().contains(&json!("operator.ts")), "{cohort}");
}

#[test]
fn one_key_marks_the_pattern_viewed_and_leaves_the_exceptions_open_and_unread() {
    let world = rename(&[("d.py", "    return x < 1\n", "    return x <= 1\n")]);
    let mut terminal = pty::Terminal::open(&world, &["open"]);
    terminal.wait_for("checks ✓").wait_for("+     return x <= 1").wait_for("Only the same edit as in money.py");
    terminal.press("g ").wait_for("Viewed 4 files; 1 exception left to read").wait_for("▸ d.py");
    assert_eq!(world.show(CHANGE)["unread"], json!(["d.py"]));
    terminal.press("u").wait_for("Undone");
    assert_eq!(world.show(CHANGE)["unread"].as_array().unwrap().len(), 5);
    terminal.press("}\r").wait_for_row("a.py", "›").wait_for("+ from money import sum_lines");
}
