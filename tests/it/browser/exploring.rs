//! States behind dialogs, routes and sign-ins; what a person would notice; and what the record admits to.

use serde_json::{Value, json};
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

use super::titles;
use crate::support::*;
use crate::verify::{page, places};

const FITS_A_PHONE: &str = "<meta name=\"viewport\" content=\"width=device-width\">";

fn site(body: &str) -> World {
    World::new(&[("index.html", &page(body))])
}

fn browser_layer(record: &Value) -> &Value {
    find(&record["layers"], "name", "browser")
}

#[test]
#[ignore = "needs Chromium"]
fn controls_are_reached_in_dialogs_menus_shadow_trees_frames_and_on_a_phone() {
    let body = r##"<style>#burger, .row button { display: none } .row:hover button { display: inline }
@media (width < 500px) { #burger { display: inline } }</style>
<button onclick="editor.showModal()">Edit</button>
<dialog id="editor"><button onclick="editor.close()">Cancel</button><button onclick="editor.close(); save()">Save</button>
<button onclick="editor.close(); publish()">Publish</button></dialog>
<p class="row">Tea <button onclick="hovered()">Remove</button></p>
<button id="burger" onclick="menu.hidden = false">Menu</button><p id="menu" hidden><button onclick="narrow()">Help</button></p>
<div id="host"></div><script>host.attachShadow({ mode: "closed" }).innerHTML = "<button onclick='shaded()'>Inner</button>"</script>
<iframe title="Frame" srcdoc="<button onclick='framed()'>Framed</button>"></iframe>
<p><button class="b" onclick="this.append('!')">A</button><button class="b" onclick="this.append('!')">B</button>
<button class="b" onclick="this.append('!')">C</button><button class="b" onclick="fourth()">D</button></p>"##;
    let thrown = ["fourth", "framed", "hovered", "narrow", "publish", "save", "shaded"];
    let mut expected = thrown.map(|name| format!("Uncaught ReferenceError: {name} is not defined")).to_vec();
    expected.push("fail".to_owned());
    assert_eq!(titles(&site(body), &[]), expected);
}

#[test]
#[ignore = "needs Chromium"]
fn hash_routes_and_client_routes_are_followed_and_only_the_broken_ones_are_reported() {
    let body = r##"<a href="#/notes">Notes</a> <a href="#/pricing">Pricing</a> <a id="about" href="/about">About</a><main id="app"></main>
<script>
const views = { "": () => "<h1>Home</h1>", "#/notes": () => localStorage.notes.trim() };
const draw = () => (app.innerHTML = (views[location.hash] ?? (() => "<h1>Page not found</h1>"))());
about.onclick = (event) => {
  event.preventDefault();
  history.pushState(null, "", "/about");
  app.innerHTML = "<button>Call us</button>";
};
addEventListener("hashchange", draw);
draw();
</script>"##;
    let expected = [
        "The button “Call us” does nothing",
        "The link to #/pricing is dead",
        "Uncaught TypeError: Cannot read properties of undefined (reading 'trim')",
        "fail",
    ];
    assert_eq!(titles(&site(body), &[]), expected);
}

#[test]
#[ignore = "needs Chromium"]
fn what_a_person_would_notice_is_found() {
    let pages = [
        ("blank.html", "<div id=\"root\"></div>".to_owned()),
        ("loading.html", "<h1>Orders</h1><p>Loading…</p>".to_owned()),
        (
            "overlay.html",
            "<button onclick=\"this.append('!')\">Add</button><div style=\"position: fixed; inset: 0\"></div>"
                .to_owned(),
        ),
        ("total.html", "<p id=\"sum\"></p><script>sum.append(`Total: ${{}.price * 2}`)</script>".to_owned()),
        (
            "caught.html",
            "<button onclick=\"try { null.save() } catch (error) { console.error(error) }\">Save</button>".to_owned(),
        ),
        ("wide.html", format!("{FITS_A_PHONE}<p class=\"banner\" style=\"width: 900px\">Sale</p>")),
        ("trap.html", "<input id=\"code\" onkeydown=\"if (event.key === 'Tab') event.preventDefault()\">".to_owned()),
    ];
    let world = site("Home");
    for (name, body) in pages {
        world.write(name, page(&body));
    }
    let expected = [
        "A click cannot land on the button “Add”",
        "Caught TypeError: Cannot read properties of null (reading 'save')",
        "Loading never ends on /loading.html",
        "The <p> .banner is too wide for a phone",
        "The input #code traps the keyboard",
        "The page /blank.html is blank",
        "The page /total.html shows “NaN”",
        "fail",
    ];
    assert_eq!(titles(&world, &[]), expected);
}

#[test]
#[ignore = "needs Chromium"]
fn what_only_resembles_a_fault_is_no_finding() {
    let body = r##"<p>Dividing zero by zero gives NaN in JavaScript.</p> <code>[object Object]</code>
<p id="wait">Loading…</p><script>setTimeout(() => wait.remove(), 1500)</script>
<div style="overflow-x: auto"><p style="width: 900px">A table that scrolls</p></div>
<textarea aria-label="Code" onkeydown="if (event.key === 'Escape') this.free = true; else if (!this.free) event.preventDefault()"></textarea>
<button onclick="sheet.hidden = false">Share</button>
<div id="sheet" hidden style="position: fixed; inset: 0"><button onclick="sheet.hidden = true">Close</button></div>
<nav style="position: fixed; left: -300px; width: 200px"><button onclick="this.append('!')">In a closed drawer</button></nav>
<label>Dark <input type="checkbox" style="position: absolute; opacity: 0; width: 0"></label>
<p><input aria-label="Name" oninput="add.disabled = !this.value"><button id="add" disabled onclick="this.after('Added')">Add</button></p>
<button class="active" onclick="void 0">All</button>"##;
    let record = site(&format!("{FITS_A_PHONE}{body}")).run(&["verify", "--json"]).json();
    assert_eq!(browser_layer(&record)["result"], "pass", "{record:#}");
    assert_eq!(record["controls"], json!({ "found": 7, "tried": 7, "skipped": 0 }));
}

#[test]
#[ignore = "needs Chromium"]
fn an_exception_is_placed_through_its_source_map_with_steps_and_a_picture() {
    // The bundle's only line comes from the third line of the source.
    let map = json!({ "version": 3, "sources": ["../src/cart.ts"], "names": [], "mappings": "AAEA" });
    let world = World::new(&[
        ("index.html", &page("<button onclick=\"pay()\">Pay</button><script src=\"js/bundle.js\"></script>")),
        ("js/bundle.js", "function pay(){cart.total()}\n//# sourceMappingURL=bundle.js.map\n"),
        ("js/bundle.js.map", &map.to_string()),
        ("src/cart.ts", "// The cart.\nexport function pay() {\n  cart.total();\n}\n"),
    ]);
    let record = world.run(&["verify", "--json"]).json_with(1);
    assert_eq!(places(&record), ["browser src/cart.ts:3"]);
    let finding = &record["findings"][0];
    assert!(finding["body"].as_str().unwrap().ends_with("To reproduce: open /, then press the button “Pay”."));
    assert!(std::fs::read(finding["picture"].as_str().unwrap()).unwrap().starts_with(b"\x89PNG"));
}

#[test]
#[ignore = "needs Chromium and Python"]
fn what_lies_behind_a_sign_in_is_reached_by_registering_and_a_server_fault_is_one_finding() {
    let server = include_str!("notes_app.py");
    let world = World::new(&[(".quorate.toml", "[commands]\nserve = 'python3 app.py'\n"), ("app.py", server)]);
    let record = world.run(&["verify", "--yes", "--json"]).json_with(1);
    let line_of = |text: &str| server.lines().position(|line| line.contains(text)).unwrap() + 1;
    let expected =
        [format!("browser app.py:{}", line_of("\"txet\"")), format!("links_seo app.py:{}", line_of("\"author\""))];
    assert_eq!(places(&record), expected, "{record:#}");
    assert_eq!(record["controls"]["skipped"], 0);
}

#[test]
#[ignore = "needs Chromium and Python"]
fn a_sign_up_that_no_page_links_to_is_found_beside_the_sign_in() {
    let server = include_str!("notes_app.py").replace(r#"<a href="/register">Join</a>"#, "");
    let world = World::new(&[(".quorate.toml", "[commands]\nserve = 'python3 app.py'\n"), ("app.py", &server)]);
    let record = world.run(&["verify", "--yes", "--json"]).json_with(1);
    assert_eq!((places(&record).len(), &record["exercised"]), (2, &json!(true)), "{record:#}");
}

#[test]
#[ignore = "needs Chromium"]
fn a_form_that_needs_another_forms_record_is_tried_again_once_there_is_one() {
    let product = r#"<a href="kinds.html">Kinds</a>
<form onsubmit="event.preventDefault(); missing()"><select id="kind" aria-label="Kind" required></select><button>Send</button></form>
<script>if (localStorage.kind) kind.add(new Option(localStorage.kind))</script>"#;
    let kinds = r#"<button onclick="localStorage.kind = this.textContent = 'Tea'">New kind</button>"#;
    let world = World::new(&[("index.html", &page(product)), ("kinds.html", &page(kinds))]);
    let record = world.run(&["verify", "--json"]).json_with(1);
    assert_eq!(places(&record), ["browser index.html:4"], "{record:#}");
    assert_eq!(record["controls"]["skipped"], 0);
}

#[test]
#[ignore = "needs Chromium"]
fn a_sign_in_that_is_not_passed_is_not_a_pass_and_the_test_accounts_password_is_never_shown() {
    let server = RUNTIME.block_on(MockServer::builder().start());
    let html = |body: &str| ResponseTemplate::new(200).set_body_raw(page(body), "text/html");
    let form = "<form method=\"post\" action=\"/in\"><input name=\"user\"><input name=\"word\" type=\"password\"><button>Sign in</button></form>";
    let inside = html("Welcome<script>throw new Error('no profile for marmalade')</script>");
    RUNTIME.block_on(async {
        Mock::given(matchers::body_string("user=ada&word=marmalade")).respond_with(inside).mount(&server).await;
        Mock::given(matchers::any()).respond_with(html(form)).mount(&server).await;
    });
    let world = World::new(&[("app.py", "pass\n")]);
    let arguments = ["verify", "--url", &server.uri(), "--yes", "--json"];
    let record = world.run(&arguments).json_with(1);
    assert_eq!((&record["findings"], &record["exercised"]), (&json!([]), &json!(false)));
    assert!(browser_layer(&record)["detail"].as_str().unwrap().contains("`browser.password`"));

    world.configure("[browser]\nusername = 'ada'\npassword = 'marmalade'\n");
    let record = world.run(&arguments).json_with(1);
    assert_eq!(each(&record["findings"], "title"), json!(["Uncaught Error: no profile for [masked]"]));
}

#[test]
#[ignore = "needs Chromium"]
fn a_control_that_was_skipped_is_counted_and_makes_the_layer_partial() {
    let world =
        site("<form onsubmit=\"return false\"><input required pattern=\"Q-\\d{9}\"><button>Redeem</button></form>");
    let record = world.run(&["verify", "--json"]).json();
    assert_eq!(browser_layer(&record)["result"], "partial");
    assert!(browser_layer(&record)["detail"].as_str().unwrap().contains("the button “Redeem” on /"));
    assert_eq!(record["controls"], json!({ "found": 1, "tried": 0, "skipped": 1 }));
}

#[test]
fn a_file_for_which_the_server_gives_its_home_page_is_missing() {
    let server = RUNTIME.block_on(MockServer::builder().start());
    let home = page("<a href=\"/guide.pdf\">Guide</a> <a href=\"/about\">About</a> <img src=\"/logo.png\">");
    let answer = ResponseTemplate::new(200).set_body_raw(home.clone(), "text/html");
    RUNTIME.block_on(Mock::given(matchers::any()).respond_with(answer).mount(&server));
    let lock =
        r#"{"lockfileVersion": 3, "packages": {"node_modules/left": {"version": "1.0.0", "hasInstallScript": true}}}"#;
    // Nor is a package's install script a fault of the project.
    let world = World::new(&[("index.html", &home), ("package-lock.json", lock)]);
    world.configure(crate::verify::NO_BROWSER);
    let expected = ["/logo.png does not load", "The link to /guide.pdf is dead", "unavailable"];
    assert_eq!(titles(&world, &["--url", &server.uri()]), expected);
}

#[test]
fn a_function_inside_a_component_that_nothing_calls_is_found() {
    let component = "export function List() {\n  function handleSave() {}\n  const handleOpen = () => {};\n  \
                     useEffect(\n    function focusFirst() {},\n  );\n  return <a onClick={handleOpen} />;\n}\n";
    let world = World::new(&[
        ("index.html", &page("Tea")),
        ("List.jsx", component),
        (
            "Form.vue",
            "<script setup>\nfunction handleSave() {}\n</script>\n<template><a @click=\"handleSave\" /></template>\n",
        ),
    ]);
    world.configure(crate::verify::NO_BROWSER);
    assert_eq!(places(&world.run(&["verify", "--json"]).json_with(1)), ["code_review List.jsx:2"]);
}

#[test]
#[ignore = "needs Chromium"]
fn nothing_is_deleted_on_a_site_that_quorate_did_not_start() {
    let server = RUNTIME.block_on(MockServer::builder().start());
    let body = "<a href=\"/users/1/delete\">Delete</a><form method=\"post\" action=\"/remove\"><button>Remove</button></form>\
                <button onclick=\"this.append('!')\">More</button>";
    let answer = ResponseTemplate::new(200).set_body_raw(page(body), "text/html");
    RUNTIME.block_on(Mock::given(matchers::any()).respond_with(answer).mount(&server));
    let world = World::new(&[("app.py", "pass\n")]);
    let record = world.run(&["verify", "--url", &server.uri(), "--yes", "--json"]).json();
    assert!(browser_layer(&record)["detail"].as_str().unwrap().contains("may delete real data"), "{record:#}");
    for request in RUNTIME.block_on(server.received_requests()).unwrap() {
        assert!(!["/users/1/delete", "/remove"].contains(&request.url.path()), "{}", request.url);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn what_a_form_shows_only_after_a_timer_is_explored() {
    let world = site(
        r#"<form onsubmit="event.preventDefault(); this.inert = true; setTimeout(() => inside.hidden = false, 4000)">
<input name="name"><button>Begin</button></form> <p id="inside" hidden><button onclick="missing()">More</button></p>"#,
    );
    assert_eq!(titles(&world, &[]), ["Uncaught ReferenceError: missing is not defined", "fail"]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_button_is_pressed_on_the_icon_that_has_its_handler() {
    let world = site(r#"<button><i onclick="document.body.append('Empty')">+</i> Your shopping cart</button>"#);
    assert_eq!(titles(&world, &[]), ["pass"]);
}

#[test]
fn a_dead_link_is_named_with_its_query_only_if_the_page_works_without_it() {
    let server = RUNTIME.block_on(MockServer::builder().start());
    let links = r#"<a href="/?order=date">By date</a> <a href="/gone?tag=tea">Tea</a> <a href="/gone?tag=jam">Jam</a>"#;
    let home = ResponseTemplate::new(200).set_body_raw(page(links), "text/html");
    RUNTIME.block_on(async {
        Mock::given(matchers::path("/gone")).respond_with(ResponseTemplate::new(404)).mount(&server).await;
        Mock::given(matchers::query_param("order", "date"))
            .respond_with(ResponseTemplate::new(500))
            .mount(&server)
            .await;
        Mock::given(matchers::any()).respond_with(home).mount(&server).await;
    });
    let world = World::new(&[("app.py", "pass\n")]);
    world.configure(crate::verify::NO_BROWSER);
    assert_eq!(
        titles(&world, &["--url", &server.uri()]),
        ["The link to /?order=date is dead", "The link to /gone is dead", "unavailable"]
    );
}

#[test]
#[ignore = "needs Chromium"]
fn what_a_form_shows_long_after_a_first_message_is_explored() {
    let world = site(
        r#"<form onsubmit="event.preventDefault(); this.after('One moment'); setTimeout(() => inside.hidden = false, 8000)">
<input name="name"><button>Begin</button></form> <p id="inside" hidden><button onclick="missing()">More</button></p>"#,
    );
    assert_eq!(titles(&world, &[]), ["Uncaught ReferenceError: missing is not defined", "fail"]);
}
