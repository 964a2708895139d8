//! What a change opens on, and which files are read together.

use serde_json::{Value, json};

use crate::support::*;

/// The files of each cohort, for the change from one text of files to another.
fn order(message: &str, base: &str, head: &str) -> Value {
    let world = World::new(&files_in(base));
    world.commit(message, &files_in(head));
    each(&world.review(CHANGE)["cohorts"], "files")
}

fn steps(name: &str, lines: u32) -> String {
    (0..lines).map(|line| format!("    value = value * {line} + len('{name}')\n")).collect()
}

#[test]
fn a_cohort_opens_on_the_rewritten_code_and_not_on_a_docstring_that_it_uses() {
    let files = |summary: &str, body: &str| {
        format!(
            "--- app/base.py\ndef start():\n    \"\"\"Starts.\n\n{summary}    \"\"\"\n    return 1\n\
             --- app/context.py\nfrom app.base import start\ndef push(value):\n{body}    return start()\n"
        )
    };
    let prose = "    It is explained at length.\n".repeat(40);
    assert_eq!(
        order("Work", &files("", ""), &files(&prose, &steps("push", 6))),
        json!([["app/context.py", "app/base.py"]])
    );
}

#[test]
fn the_point_of_a_change_goes_ahead_of_a_slight_edit_with_more_reach() {
    let base =
        "--- core/log.py\ndef log():\n    return 1\n--- jobs.py\nfrom core.log import log\ndef job():\n    log()\n";
    let head = format!("--- core/log.py\ndef log():\n    return 2\n--- export.py\ndef run(value):\n{}", steps("a", 30));
    assert_eq!(order("Work", base, &head), json!([["export.py"], ["core/log.py"]]));
}

#[test]
fn between_like_edits_the_message_decides() {
    let head =
        format!("--- mail.py\ndef send(value):\n{}--- refunds.py\ndef pay(value):\n{}", steps("a", 5), steps("b", 5));
    assert_eq!(order("Fix refunds", "", &head), json!([["refunds.py"], ["mail.py"]]));
    assert_eq!(order("Fix the mail", "", &head), json!([["mail.py"], ["refunds.py"]]));
}

#[test]
fn one_option_in_several_packages_is_one_cohort() {
    let files = |field: &str, body: &str| {
        let package = |name| format!("--- {name}/options.go\npackage {name}\ntype Options struct {{\n{field}}}\n");
        format!("{}{}--- views/form.html\n<p>{body}</p>\n", package("css"), package("sass"))
    };
    assert_eq!(
        order("Work", &files("", ""), &files("\tImportContext any\n", "{{ .import_context }}")),
        json!([["css/options.go", "sass/options.go", "views/form.html"]])
    );
}

#[test]
fn a_migration_is_read_just_before_the_code_that_uses_it() {
    let base =
        "--- app/orders.py\ndef total(order):\n    return order.net\n--- app/mail.py\ndef send():\n    return 1\n";
    let head = "--- app/orders.py\ndef total(order):\n    return order.net - order.discount\n\
                --- app/mail.py\ndef send():\n    return None\n\
                --- db/0002_up.sql\nALTER TABLE orders ADD COLUMN discount integer DEFAULT NULL;\n";
    assert_eq!(order("Work", base, head), json!([["app/mail.py"], ["db/0002_up.sql", "app/orders.py"]]));
}

#[test]
fn a_schema_joins_its_code_also_where_there_is_no_graph() {
    let head =
        "--- lib/user.ex\nfield :nickname, :string\n--- priv/migrations/20240101_add.exs\nadd :nickname, :string\n";
    assert_eq!(order("Work", "", head), json!([["priv/migrations/20240101_add.exs", "lib/user.ex"]]));
}

#[test]
fn a_new_name_is_read_before_the_file_beside_it_that_is_written_in_it() {
    let head = format!(
        "--- app/rates.py\ndef rate():\n    return 2\n--- app/bill.py\nfrom app.rates import rate\ndef bill(value):\n{}    return rate()\n",
        steps("a", 30)
    );
    assert_eq!(order("Work", "", &head), json!([["app/rates.py", "app/bill.py"]]));
}

#[test]
fn with_no_code_the_settings_come_before_the_tests_that_follow_from_them() {
    let head = "--- package.json\n{}\n--- app/a.test.js\ncheck(1)\n";
    assert_eq!(order("Work", "", head), json!([["package.json"], ["app/a.test.js"]]));
}

#[test]
fn a_substantial_change_to_what_the_weightiest_file_uses_is_read_first() {
    let files = |model: &str, client: &str| {
        format!(
            "--- core/model.py\ndef parse(value):\n{model}    return value\n\
             --- web/client.py\nfrom core.model import parse\ndef send(value):\n{client}    return parse(value)\n"
        )
    };
    let change = |lines| order("Work", &files("", ""), &files(&steps("a", lines), &steps("b", 40)));
    assert_eq!(change(8), json!([["core/model.py", "web/client.py"]]));
    assert_eq!(change(1), json!([["web/client.py", "core/model.py"]]));
}

#[test]
fn both_ends_of_a_move_are_read_together() {
    let form = format!("def form(value):\n{}", steps("a", 10));
    let view = format!("def view(value):\n{}    return form(value)\n", steps("b", 40));
    let kept = "def kept():\n    return 1\n";
    let base = format!(
        "--- old/forms.py\n{kept}{form}--- old/views.py\n{kept}{view}--- mail/forms.py\nA = 1\n--- mail/views.py\nB = 1\n"
    );
    let head = format!(
        "--- old/forms.py\n{kept}--- old/views.py\n{kept}--- mail/forms.py\nA = 1\n{form}\
         --- mail/views.py\nfrom mail.forms import form\nB = 1\n{view}"
    );
    assert_eq!(
        order("Work", &base, &head),
        json!([["mail/forms.py", "old/forms.py", "mail/views.py", "old/views.py"]])
    );
}

#[test]
fn tests_and_wiring_join_the_main_topic_and_an_unrelated_edit_does_not() {
    let head = format!(
        "--- app/refunds.py\ndef pay(value):\n{}--- site/routes.py\nmount('/refund')\n\
         --- core/version.py\nVERSION = 2\n--- tests/test_pages.py\ndef test_page():\n    get('/')\n",
        steps("a", 40)
    );
    assert_eq!(
        order("Add refunds", "", &head),
        json!([["app/refunds.py", "site/routes.py", "tests/test_pages.py"], ["core/version.py"]])
    );
}

#[test]
fn tests_follow_the_order_of_their_code() {
    let head = format!(
        "--- app/rates.py\ndef rate():\n    return 2\n\
         --- app/bill.py\nfrom app.rates import rate\ndef bill(value):\n{}    return rate()\n\
         --- tests/test_bill.py\ndef test_bill(value):\n{}--- tests/test_rates.py\ndef test_rate(value):\n{}",
        steps("a", 30),
        steps("b", 12),
        steps("c", 8)
    );
    assert_eq!(
        order("Work", "", &head),
        json!([["app/rates.py", "app/bill.py", "tests/test_rates.py", "tests/test_bill.py"]])
    );
}

#[test]
fn a_long_list_of_imports_is_not_the_point_of_a_change() {
    let names: String = (0..60).map(|number| format!("    name{number},\n")).collect();
    let head = format!("--- a/index.py\nfrom lib import (\n{names})\n--- b/pay.py\ndef pay(value):\n{}", steps("a", 4));
    assert_eq!(order("Work", "", &head)[0][0], "b/pay.py");
}

#[test]
fn an_upgrade_opens_on_the_manifest_and_a_feature_on_its_code() {
    let head = format!("--- app/pay.py\ndef pay(value):\n{}--- requirements.txt\nstripe==9\n", steps("a", 20));
    assert_eq!(order("Upgrade stripe", "", &head), json!([["requirements.txt"], ["app/pay.py"]]));
    assert_eq!(order("Pay with stripe", "", &head), json!([["app/pay.py"], ["requirements.txt"]]));
}

#[test]
fn slight_edits_all_over_are_one_cohort_read_folder_by_folder() {
    let files = |values: [u32; 5]| {
        let paths = ["api/one.py", "api/two.py", "web/four.py", "web/three.py", "tests/test_site.py"];
        let file = |(path, lines)| format!("--- {path}\ndef run(value):\n{}    return value\n", steps(path, lines));
        paths.into_iter().zip(values).map(file).collect::<String>()
    };
    assert_eq!(
        order("Work", &files([0; 5]), &files([3, 1, 4, 1, 1])),
        json!([["web/four.py", "web/three.py", "api/one.py", "api/two.py", "tests/test_site.py"]])
    );
}

#[test]
fn translations_are_read_after_the_topic_whose_words_they_have() {
    let text = |language| format!("--- app/i18n/{language}/pay.php\n<?php return ['late_fee' => '{language}'];\n");
    let head = format!(
        "--- app/i18n/loader.py\ndef load(value):\n{}    return 'late_fee'\n{}{}--- tests/test_loader.py\ncheck(1)\n",
        steps("a", 10),
        text("de"),
        text("pt-br")
    );
    assert_eq!(
        order("Work", "", &head),
        json!([["app/i18n/loader.py", "tests/test_loader.py"], ["app/i18n/de/pay.php", "app/i18n/pt-br/pay.php"]])
    );
}

#[test]
fn many_test_inputs_are_kept_out_of_the_topic() {
    let inputs: String = (0..7).map(|number| format!("--- tests/inputs/{number}.txt\n{number}\n")).collect();
    let head = format!("--- pay.py\ndef pay(value):\n{}--- tests/test_site.py\ncheck(1)\n{inputs}", steps("a", 10));
    assert_eq!(order("Work", "", &head)[0], json!(["pay.py", "tests/test_site.py"]));
}

#[test]
fn new_names_are_read_first_from_any_folder_and_through_a_chain() {
    let head = format!(
        "--- z/units.py\ndef unit():\n    return 1\n--- y/rates.py\nfrom z.units import unit\ndef rate():\n    return unit()\n\
         --- app/bill.py\nfrom y.rates import rate\ndef bill(value):\n{}    return rate()\n",
        steps("a", 30)
    );
    assert_eq!(order("Work", "", &head), json!([["z/units.py", "y/rates.py", "app/bill.py"]]));
}

#[test]
fn settings_and_documents_of_several_folders_are_a_cohort_each() {
    let head = "--- CHANGES.md\na\n--- Cargo.toml\n[a]\n--- docs/use.md\nb\n--- cli/Cargo.toml\n[b]\n";
    assert_eq!(order("Work", "", head), json!([["Cargo.toml", "cli/Cargo.toml"], ["CHANGES.md", "docs/use.md"]]));
}
