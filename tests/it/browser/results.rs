//! Results that are wrong whatever the app is meant to do, each beside a twin that is right.

use super::titles;
use crate::support::*;
use crate::verify::{page, places};

/// `body` is right as it is, and has the `expected` fault once `right` is replaced by `wrong`.
#[track_caller]
pub fn assert_told_apart(body: &str, right: &str, wrong: &str, expected: &str) {
    let found = |body: &str| titles(&World::new(&[("index.html", &page(body))]), &[]);
    assert_eq!(found(body), ["pass"]);
    assert_eq!(found(&body.replace(right, wrong)), [expected, "fail"]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_dialog_under_its_backdrop_is_found_and_one_that_fades_out_is_not() {
    let body = r#"<style>.shade { position: fixed; inset: 0; background: #0008; z-index: 2 }
.modal { position: fixed; inset: 20%; background: white; z-index: 3 }</style>
<button onclick="cart.hidden = false; cart.style.opacity = 1">Cart</button>
<div id="cart" hidden><div class="shade"></div><div class="modal"><button onclick="fade()">Done</button></div></div>
<script>
function fade() {
  cart.style.opacity = 0;
  const timer = setInterval(() => (clearInterval(timer), (cart.hidden = true)), 900);
}
</script>"#;
    assert_told_apart(body, "z-index: 3", "z-index: 1", "A dialog on / is under its own backdrop");
}

#[test]
#[ignore = "needs Chromium"]
fn a_form_that_a_script_takes_must_not_reload_the_page() {
    let body = r#"<form onsubmit="event.preventDefault(); this.append('Thanks')"><input type="email"><button>Join</button></form>"#;
    assert_told_apart(body, "event.preventDefault();", "", "The button “Join” reloads the page");
}

#[test]
#[ignore = "needs Chromium"]
fn a_phones_menu_must_bring_something_into_view() {
    let body = r#"<style>.burger { display: none }
@media (width < 500px) { .burger { display: inline } nav { position: fixed; left: 100% } .open + nav { left: 50% } }</style>
<button class="burger" aria-label="Menu" onclick="this.classList.toggle('open')"></button><nav><a href="index.html">Home</a></nav>"#;
    assert_told_apart(body, ".open +", ".opened +", "The button “Menu” does not open the menu");
}

#[test]
#[ignore = "needs Chromium"]
fn numbers_that_are_joined_as_text_are_found() {
    let body = r#"<p id="sum">Total: 100</p><input id="amount"><script>let total = 100</script>
<button onclick="total += Number(amount.value); sum.textContent = `Total: ${total}`">Add</button>"#;
    assert_told_apart(
        body,
        "Number(amount.value)",
        "amount.value",
        "Numbers are joined as text in the <p> “Total: 1002”",
    );
}

#[test]
#[ignore = "needs Chromium"]
fn joined_numbers_are_placed_where_the_field_is_read() {
    let body = r#"<p id="sum">Total: 100</p>
<input id="amount"><button onclick="add()">Add</button><script>let total = 100;
function add() { total += amount.value; sum.textContent = `Total: ${total}` }</script>"#;
    let html = page(body);
    let line = html.lines().position(|line| line.contains("total +=")).unwrap() + 1;
    let record = World::new(&[("index.html", &html)]).run(&["verify", "--json"]).json_with(1);
    assert_eq!(places(&record), [format!("browser index.html:{line}")]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_dead_button_is_found_beside_a_ticker_and_one_that_only_steers_it_is_not() {
    let body = r#"<p id="count">0</p><button onclick="void 0">Share</button><button onclick="ticks += 50">Boost</button>
<script>let ticks = 0; setInterval(() => (count.textContent = ++ticks), 100)</script>"#;
    let expected = ["The button “Share” does nothing", "fail"];
    assert_eq!(titles(&World::new(&[("index.html", &page(body))]), &[]), expected);
}

#[test]
#[ignore = "needs Chromium"]
fn a_dead_button_is_found_while_toasts_go() {
    // One goes every 100 ms, so some do during the press, whenever that is.
    let body = r#"<button onclick="void 0">Share</button><div id="toasts" style="height: 40px; overflow: hidden"></div>
<script>
for (let index = 0; index < 200; index++) {
  const toast = toasts.appendChild(Object.assign(document.createElement("p"), { textContent: "Saved" }));
  setTimeout(() => toast.remove(), 1001 + index * 100);
}
</script>"#;
    let expected = ["The button “Share” does nothing", "fail"];
    assert_eq!(titles(&World::new(&[("index.html", &page(body))]), &[]), expected);
}

#[test]
#[ignore = "needs Chromium"]
fn each_dialogs_cancel_must_do_something() {
    let body = r#"<button onclick="adding.showModal()">New</button><button onclick="naming.showModal()">Rename</button>
<dialog id="adding"><h2>New list</h2><button onclick="adding.close()">Cancel</button></dialog>
<dialog id="naming"><h2>Rename list</h2><button onclick="naming.close()">Cancel</button></dialog>"#;
    assert_told_apart(body, "naming.close()", "adding.close()", "The button “Cancel” does nothing");
}

#[test]
#[ignore = "needs Chromium"]
fn resume_must_restart_the_clock() {
    let body = r#"<p id="clock">0:00</p><button onclick="paused = true; resume.hidden = false">Pause</button>
<button id="resume" hidden onclick="this.hidden = true; paused = false">Resume</button>
<script>
let paused = false, seconds = 0;
setInterval(() => paused || (clock.textContent = `${Math.floor(++seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`), 100);
</script>"#;
    assert_told_apart(body, "true; paused = false", "true", "The button “Resume” does not restart the clock");
}

#[test]
#[ignore = "needs Chromium"]
fn a_field_that_takes_no_keys_is_not_typed_into() {
    let body = r#"<input aria-label="Day" onkeydown="if (event.key !== 'Tab') event.preventDefault()" oninput="this.value.getDate()">"#;
    assert_eq!(titles(&World::new(&[("index.html", &page(body))]), &[]), ["pass"]);
}

const PROFILE: &str = r#"<p id="shown"></p><button onclick="edit()">Open</button>
<form id="form" hidden><input id="first"><input id="last"><button>Update</button></form>
<script>
let person = JSON.parse((localStorage.person ??= JSON.stringify({ first: "Test", last: "Test" })));
function edit() {
  form.hidden = false;
  first.value = person.first;
  last.value = person.last;
}
form.onsubmit = (event) => {
  event.preventDefault();
  person = { first: first.value, last: last.value };
  localStorage.person = JSON.stringify(person);
  shown.textContent = `${person.first} ${person.last}`;
  edit();
};
</script>"#;

#[test]
#[ignore = "needs Chromium"]
fn a_saved_value_must_come_back_as_it_was_typed() {
    let expected = "What is saved in the input #last comes back different";
    assert_told_apart(PROFILE, "last: last.value", "last: first.value", expected);
}

#[test]
#[ignore = "needs Chromium"]
fn a_change_to_a_stored_record_must_be_stored() {
    let forgetful = PROFILE.replace("localStorage.person = JSON.stringify(person);", "");
    let expected = ["What the button “Update” changes is lost on reload", "fail"];
    assert_eq!(titles(&World::new(&[("index.html", &page(&forgetful))]), &[]), expected);
}

#[test]
#[ignore = "needs Chromium"]
fn text_that_a_press_makes_unreadable_is_found() {
    let body = r#"<style>.dark { background: #111; color: #eee }</style><p>Tea</p>
<button onclick="document.body.classList.toggle('dark')">Night</button>"#;
    assert_told_apart(body, "color: #eee", "", "The text of the <p> “Tea” cannot be read");
}

#[test]
#[ignore = "needs Chromium"]
fn a_search_must_find_a_word_that_is_on_show() {
    let body = r#"<input placeholder="Search" oninput="filter(this.value)">
<ul><li><b>Maroon sandals</b> <i>Leather</i><li><b>Green boots</b> <i>Rubber</i></ul>
<script>
function filter(wanted) {
  for (const row of document.querySelectorAll("li")) row.hidden = !row.firstChild.textContent.toLowerCase().includes(wanted.toLowerCase());
}
</script>"#;
    assert_told_apart(
        body,
        "wanted.toLowerCase()",
        "wanted",
        "The input “Search” does not find a word that is on show",
    );
}

#[test]
#[ignore = "needs Chromium"]
fn a_new_game_must_begin_afresh() {
    let body = r#"<p id="score">0</p><p id="over" hidden>Game over!</p><button onclick="begin()">New Game</button>
<script>
let points = 0;
const draw = () => (document.getElementById("score").textContent = points);
function begin() { points = 0; over.hidden = true; draw(); }
addEventListener("keydown", () => { if (points < 150) points += 1; else over.hidden = false; draw(); });
</script>"#;
    assert_told_apart(body, "{ points = 0;", "{", "The button “New Game” keeps the score");
    let stale = page(&body.replace("over.hidden = true;", ""));
    assert_eq!(titles(&World::new(&[("index.html", &stale)]), &[]), ["“Game over” stays over a new game", "fail"]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_control_is_tried_and_reported_in_one_language_only() {
    let body = r#"<select onchange="buy.textContent = this.value"><option value="Buy">English<option value="Kaufen">Deutsch</select>
<button id="buy">Buy</button>"#;
    let record = World::new(&[("index.html", &page(body))]).run(&["verify", "--json"]).json_with(1);
    assert_eq!(each(&record["findings"], "title"), serde_json::json!(["The button “Buy” does nothing"]));
    assert_eq!(record["controls"]["found"], 2);
}

#[test]
#[ignore = "needs Chromium and Python"]
fn a_form_without_its_token_a_reset_that_fails_and_a_crash_on_a_wrong_password_are_found() {
    let server = include_str!("accounts_app.py");
    let world = World::new(&[(".quorate.toml", "[commands]\nserve = 'python3 app.py'\n"), ("app.py", server)]);
    let record = world.run(&["verify", "--yes", "--json"]).json_with(1);
    let line_of = |text: &str| server.lines().position(|line| line.contains(text)).unwrap() + 1;
    let mut expected = [line_of("action=\"/theme\""), line_of("[\"name\"]"), line_of("/refused")]
        .map(|line| format!("browser app.py:{line}"));
    expected.sort();
    assert_eq!(places(&record), expected, "{record:#}");
}
