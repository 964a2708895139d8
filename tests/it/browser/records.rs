//! What is added, changed or deleted must stay so.

use super::results::assert_told_apart;
use super::titles;
use crate::support::*;
use crate::verify::page;

/// What is found in the server once each of the right texts is replaced by the wrong one.
fn found_with(changes: &[(&str, &str)]) -> Vec<String> {
    let server = include_str!("records_app.py").to_owned();
    let server = changes.iter().fold(server, |server, (right, wrong)| server.replace(right, wrong));
    titles(&World::new(&[(".quorate.toml", "[commands]\nserve = 'python3 app.py'\n"), ("app.py", &server)]), &["--yes"])
}

#[test]
#[ignore = "needs Chromium and Python"]
fn a_server_that_keeps_its_records_has_no_finding() {
    assert_eq!(found_with(&[]), ["pass"]);
}

#[test]
#[ignore = "needs Chromium and Python"]
fn a_server_that_drops_a_field_an_edit_and_a_deletion_is_found_out() {
    let changes = [
        ("text=sent[\"text\"]", "text=\"\""),
        ("notes[int(self.path[6:])] = sent", "pass"),
        ("notes.pop(", "notes.get("),
    ];
    let expected = [
        "The button “Delete” leaves its record on the page",
        "What is saved in the input title comes back different",
        "What is typed into the input text is not kept",
        "fail",
    ];
    assert_eq!(found_with(&changes), expected);
}

#[test]
#[ignore = "needs Chromium and Python"]
fn a_records_link_must_open_that_record() {
    let right = [
        (
            "<a href=\"/edit/{number}\">{note[\"title\"]}</a>",
            "<h2><a href=\"/note/{number}\">{note[\"title\"]}</a></h2>",
        ),
        (
            "elif self.path == \"/new\":",
            "elif '/note/' in self.path: body = notes.get(int(self.path[6:]) + 0, {}).get('title', 'None yet')\n        elif self.path == \"/new\":",
        ),
    ];
    assert_eq!(found_with(&right), ["pass"]);
    let wrong = [right[0], right[1], ("+ 0,", "+ 1,")];
    assert_eq!(found_with(&wrong), ["The links to /note/:id open the wrong record", "fail"]);
}

#[test]
#[ignore = "needs Chromium and Python"]
fn the_pictures_of_one_wrong_folder_are_one_finding() {
    let pictures = (
        "<span>by Ada</span>",
        "<img alt=\"\" src=\"/photos/{number}a.png\"><img alt=\"\" src=\"/photos/{number}b.png\">",
    );
    let missing = ("send_response(200)", "send_response(404 if '.png' in self.path else 200)");
    assert_eq!(found_with(&[pictures, missing]), ["The pictures in /photos/ do not load", "pass"]);
}

#[test]
#[ignore = "needs Chromium and Python"]
fn an_object_is_told_from_a_placeholder_by_its_class() {
    let shown = "by &lt;Note 7&gt;</span><span>&lt;Your name&gt;";
    assert_eq!(found_with(&[("by Ada", shown)]), ["The page / shows “<Note 7>”", "fail"]);
}

const LIST: &str = r#"<form id="form"><input id="entry"><button>Add</button></form><ul id="list"></ul>
<script>
let items = JSON.parse(localStorage.getItem("items") ?? "[]");
function keep(changed) {
  localStorage.setItem("items", JSON.stringify((items = changed)));
  draw();
}
const draw = () => (list.innerHTML = items.map((item, at) => `<li>${item} <button onclick="drop(${at})">Delete</button>`).join(""));
const drop = (at) => keep(items.filter((_, index) => index !== at));
form.onsubmit = (event) => (event.preventDefault(), keep([...items, entry.value]), form.reset());
draw();
</script>"#;

#[test]
#[ignore = "needs Chromium"]
fn a_deleted_row_must_go() {
    assert_told_apart(LIST, "index !== at", "index === at", "The button “Delete” leaves its record on the page");
}

#[test]
#[ignore = "needs Chromium"]
fn what_is_stored_must_be_read_back() {
    let forgetful = page(&LIST.replace("setItem(\"items\"", "setItem(\"item\""));
    let expected = ["What the button “Add” adds is lost on reload", "fail"];
    assert_eq!(titles(&World::new(&[("index.html", &forgetful)]), &[]), expected);
}

#[test]
#[ignore = "needs Chromium"]
fn a_record_is_brought_back_for_each_control_that_deletes_it() {
    let failing = LIST.replace("drop(${at})", "document.body.innerHTML = '<h1>Oops, there was a problem</h1>'");
    let without_form =
        |list: &str| page(&list.replace("<form id=\"form\">", "<h1>Items</h1><form id=\"form\" hidden>"));
    let world = World::new(&[
        ("index.html", &page(&format!("<a href=\"other.html\">Other</a>{LIST}"))),
        ("other.html", &without_form(&failing)),
        ("third.html", &without_form(LIST)),
    ]);
    let record = world.run(&["verify", "--json"]).json_with(1);
    assert_eq!(each(&record["findings"], "title"), serde_json::json!(["The button “Delete” ends on an error page"]));
    assert_eq!(record["controls"], serde_json::json!({ "found": 4, "tried": 4, "skipped": 0 }));
}

#[test]
#[ignore = "needs Chromium"]
fn a_new_record_must_have_an_address_of_its_own() {
    let body = r#"<input id="entry"><button onclick="add(entry.value, list.children.length + 1)">Add</button><ul id="list"></ul>
<script>
const add = (title, id) => (list.innerHTML += `<li><a href="index.html?id=${id}">${title}</a> by Ada`);
add("Milk", 1);
add("Bread", 2);
</script>"#;
    assert_told_apart(body, "length + 1", "length", "A new record takes the address of another");
}

#[test]
#[ignore = "needs Chromium"]
fn the_only_card_must_go_too() {
    let body = r#"<h1>Polls</h1><div id="card"><h3>Tea or coffee?</h3><p>Nine votes</p><button onclick="card.remove()">Delete</button></div>"#;
    let wrong = "document.title = 'Deleted'";
    assert_told_apart(body, "card.remove()", wrong, "The button “Delete” leaves its record on the page");
}
