//! Pages that contradict themselves, or what a press said that it would do, each beside a twin that does not.

use super::results::assert_told_apart;
use super::titles;
use crate::support::*;
use crate::verify::page;

const CART: &str = r#"<div class="cart"><ul id="rows"></ul><p>Total: <b id="sum"></b></p></div>
<script>
const items = [{name: "Lamp", price: 20, count: 1}, {name: "Desk", price: 75, count: 1}];
rows.innerHTML = items.map((item, index) => `<li>${item.name} <i>$${item.price}.00</i>
  <span><b>1</b><button onclick="step(${index}, this)">+</button></span></li>`).join("");
function step(index, button) { button.previousSibling.textContent = items[index].count += 1; add() }
function add() { sum.textContent = `$${items.reduce((all, item) => all + item.price * item.count, 0)}.00` }
add();
</script>"#;

#[test]
#[ignore = "needs Chromium"]
fn a_carts_total_must_be_the_sum_of_its_rows() {
    assert_told_apart(CART, "item.count, 0)", "item.count, -8)", "The total does not match the cart");
}

#[test]
#[ignore = "needs Chromium"]
fn a_carts_total_must_follow_a_quantity() {
    assert_told_apart(CART, " * item.count", "", "The total does not match the cart");
}

#[test]
#[ignore = "needs Chromium"]
fn plus_must_count_upwards() {
    let body = r#"<p><b id="guests">4</b><button onclick="guests.textContent++">+</button></p>"#;
    assert_told_apart(body, "Content++", "Content--", "The button “+” counts the wrong way");
}

#[test]
#[ignore = "needs Chromium"]
fn a_position_must_lie_within_its_count() {
    let body = r#"<p id="place"></p><script>place.append(`Page 1 of ${Math.ceil(0.5)}`)</script>"#;
    assert_told_apart(body, "ceil", "floor", "The page / shows “Page 1 of 0”");
}

#[test]
#[ignore = "needs Chromium"]
fn steps_must_be_numbered_from_one() {
    let body = r#"<p><b class="step" id="first"></b> Boil the water</p><script>first.append(`${0 + 1}.`)</script>"#;
    assert_told_apart(body, " + 1", "", "A list is numbered from 0");
}

#[test]
#[ignore = "needs Chromium"]
fn the_zero_that_react_draws_for_an_empty_list_is_found() {
    let body = r#"<div id="card"><h2>Milk</h2></div><script>
const tags = [], child = tags.length > 0 && "tags";
card.__reactProps$a = {children: [{}, child]};
if (child !== false) card.append(child);
</script>"#;
    assert_told_apart(body, " > 0", "", "The page / shows a stray “0”");
}

#[test]
#[ignore = "needs Chromium"]
fn prices_must_run_in_the_chosen_order() {
    let body = r#"<select aria-label="Order" onchange="draw(this.selectedIndex)"><option>Any</option><option>Price: low to high</option></select>
<ul id="rows"></ul><script>
function draw(sorts) {
  const prices = [30, 10, 40, 20].sort((one, other) => sorts * (one - other));
  rows.innerHTML = prices.map((price) => `<li>Lamp <b>$${price}</b></li>`).join("");
}
draw(0);
</script>"#;
    assert_told_apart(body, "one - other", "other - one", "The list is sorted the wrong way");
}

#[test]
#[ignore = "needs Chromium"]
fn two_entries_of_a_menu_must_not_share_an_address() {
    let body = r##"<nav><a href="#top">Home</a> <a href="#about">About</a> <a href="#contact">Contact</a></nav>
<p id="about">We sell lamps.</p><p id="contact">Write to us.</p>"##;
    assert_told_apart(body, "#contact", "#about", "The link “Contact” leads to the wrong page");
}

const LIST: &str = r#"<p><input id="entry" aria-label="Task"><button onclick="add(entry.value);">Add</button></p><ul id="rows"></ul>
<script>
const kept = JSON.parse(localStorage.getItem("tasks") ?? "[]");
const keep = () => localStorage.setItem("tasks", JSON.stringify(kept));
const draw = () => (rows.innerHTML = kept.map((task) => `<li><span>${task}</span> <i class="trash" style="cursor: pointer" onpointerup="">🗑</i></li>`).join(""),
  rows.querySelectorAll("i").forEach((icon, index) => icon.addEventListener("click", () => remove(index))));
function add(task) { kept.push(task); keep(); draw() }
function remove(index) { kept.splice(index, 1); keep(); draw(); }
draw();
</script>"#;

#[test]
#[ignore = "needs Chromium"]
fn one_press_must_add_one_record() {
    assert_told_apart(LIST, "kept.push(task)", "kept.push(task, task)", "The button “Add” adds its record twice");
}

#[test]
#[ignore = "needs Chromium"]
fn what_is_deleted_must_not_come_back() {
    let wrong = "1); localStorage.setItem('task', '[]');";
    assert_told_apart(LIST, "1); keep();", wrong, "What the <i> “🗑” deletes comes back");
}

#[test]
#[ignore = "needs Chromium"]
fn an_icon_that_says_what_it_does_must_do_something() {
    let body = r#"<p>Milk <i class="icon-edit" id="icon" style="cursor: pointer">✎</i></p>
<script>icon.addEventListener("click", () => icon.after("Editing"))</script>"#;
    assert_told_apart(body, r#"icon.after("Editing")"#, "{}", "The <i> “✎” does nothing");
}

#[test]
#[ignore = "needs Chromium"]
fn a_press_must_not_leave_only_the_frame() {
    let body = r#"<header>Lists</header><main id="lists"><p>Your lists</p><button onclick="lists.innerHTML = '<p>None left</p>'">Delete all</button></main>"#;
    assert_told_apart(body, "<p>None left</p>", "", "The button “Delete all” empties the page");
}

#[test]
#[ignore = "needs Chromium"]
fn a_search_field_must_filter_its_list() {
    let body = r#"<div><p><input type="search" aria-label="Search" oninput="setTimeout(() => filter(this.value), 600)"></p></div>
<ul><li><b>Lamp</b> in stock</li><li><b>Desk</b> sold out</li></ul><script>
function filter(word) { for (const row of document.querySelectorAll("li")) row.hidden = !row.textContent.includes(word) }
</script>"#;
    assert_told_apart(body, "filter(this.value)", "filter('')", "The input “Search” filters nothing");
}

#[test]
#[ignore = "needs Chromium"]
fn back_must_work_on_every_step() {
    let body = r#"<p id="shown">One</p><button onclick="go(back[step])">Back</button><button onclick="go(Math.min(step + 1, 3))">Next</button>
<script>
let step = 0;
const back = [0, 0, 1, 2];
function go(next) { if (next !== step) shown.textContent = ["One", "Two", "Three", "Four"][step = next] }
</script>"#;
    assert_told_apart(body, "[0, 0, 1, 2]", "[0, 0, 2, 2]", "The button “Back” does nothing");
}

#[test]
#[ignore = "needs Chromium"]
fn a_form_is_followed_while_it_asks_for_more() {
    let body = r#"<div><p id="step"><input aria-label="Answer"></p><button onclick="confirmStep()">OK</button></div>
<script>
let count = 0;
function confirmStep() { step.innerHTML = ++count < 3 ? '<input aria-label="Answer">' : `You gave ${count} answers` }
</script>"#;
    assert_told_apart(body, "${count}", "${count.total}", "The page / shows “undefined”");
}

#[test]
#[ignore = "needs Chromium"]
fn a_valid_address_must_not_be_called_invalid() {
    let body = r#"<p><input type="email" id="mail" aria-label="Email">
<button onclick="this.after(mail.value.includes('@') ? 'Thanks' : 'Invalid email')">Subscribe</button></p>"#;
    assert_told_apart(body, "includes(", "startsWith(", "The button “Subscribe” refuses a valid address");
}

#[test]
#[ignore = "needs Chromium"]
fn a_step_that_a_script_refuses_is_no_pass() {
    let body = r#"<form onsubmit="event.preventDefault(); next()"><input id="answer" aria-label="Answer"><button>Next</button></form><p id="said"></p>
<script>
let step = 1;
function next() {
  if (step === 2 && answer.value !== "42") return said.textContent = "Please enter the code";
  answer.value = "";
  said.textContent = `Now step ${++step}`;
}
</script>"#;
    let found = |body: &str| titles(&World::new(&[("index.html", &page(body))]), &[]);
    assert_eq!(found(body), ["partial"]);
    assert_eq!(found(&body.replace("step === 2", "step === 1")), ["partial"]);
    assert_eq!(found(&body.replace("step === 2", "false")), ["pass"]);
}

#[test]
#[ignore = "needs Chromium"]
fn save_must_keep_an_edit_and_a_profile_is_no_sign_in() {
    let body = r#"<p><b id="who">Grace</b> <button onclick="entry.value = who.textContent; box.showModal()">Rename</button></p>
<dialog id="box"><form onsubmit="event.preventDefault(); who.textContent = entry.value; box.close()">
<input id="entry" aria-label="Name"><input type="password" aria-label="New password"><button>Save</button></form></dialog>"#;
    assert_told_apart(body, "who.textContent = entry.value;", "", "The button “Save” drops the edit");
}
