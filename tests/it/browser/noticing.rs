//! Forms that lose their input, servers that fail, large sites, and where a finding is placed.

use serde_json::json;
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

use super::{titles, with_axe};
use crate::support::model::{Model, calls, finish};
use crate::support::*;
use crate::verify::{page, places};

fn html(body: &str) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_raw(page(body), "text/html")
}

#[test]
#[ignore = "needs Chromium"]
fn input_that_is_lost_or_ignored_is_found() {
    let body = r#"<ul id="list"></ul>
<form onsubmit="event.preventDefault(); list.innerHTML = '<!-- none -->'; this.reset()"><input name="a"><button>Add</button></form>
<form onsubmit="event.preventDefault()"><input name="b"><button>Save</button></form>
<form action="index.html"><input id="city"><button>Go</button></form>
<form onsubmit="event.preventDefault(); this.append('Sent')"><input id="note" oninput="this.value = ''"><button>Send</button></form>
<label>Done <input type="checkbox" onchange="this.checked = false"></label>
<p>Hello, {{ user.name }}</p> <a id="first">First post</a>
<script>first.href = `index.html#/posts/${{}.id}`</script>"#;
    let expected = [
        "Nothing can be typed into the input #note",
        "The button “Add” loses what was typed",
        "The button “Save” does nothing",
        "The input “Done” does nothing",
        "The link to /#/posts/undefined is dead",
        "The page / shows “{{ user.name }}”",
        "What is typed into the input #city is never sent",
        "fail",
    ];
    assert_eq!(titles(&World::new(&[("index.html", &page(body))]), &[]), expected);
}

#[test]
#[ignore = "needs Chromium"]
fn input_that_is_kept_in_any_way_is_no_finding() {
    let body = r#"<p id="toast"></p> <p>Write <code>it</code> as {{ name }}</p>
<form onsubmit="event.preventDefault(); localStorage.a = 1; this.reset()"><input name="a"><button>Save</button></form>
<form onsubmit="event.preventDefault(); alert('Thanks'); this.reset()"><input><button>Send</button></form>
<form onsubmit="event.preventDefault(); this.reset(); toast.append('Done'); setTimeout(() => toast.replaceChildren(), 50)">
<input name="c"><button>Post</button></form>
<form action="http://127.0.0.1:1/list" method="post"><input name="d"><button>Subscribe</button></form>
<p><input id="digits" oninput="this.value = this.value.replace(/\D/g, '')"><button onclick="this.after('Added')">Add</button></p>
<label>Dark <input type="checkbox"></label>"#;
    assert_eq!(titles(&World::new(&[("index.html", &page(body))]), &[]), ["pass"]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_form_that_redirects_without_end_is_found() {
    let server = RUNTIME.block_on(MockServer::builder().start());
    RUNTIME.block_on(async {
        let again = ResponseTemplate::new(302).insert_header("Location", "/save");
        Mock::given(matchers::path("/save")).respond_with(again).mount(&server).await;
        let form = html("<form method=\"post\" action=\"/save\"><button>Save</button></form>");
        Mock::given(matchers::any()).respond_with(form).mount(&server).await;
    });
    let world = World::new(&[("app.py", "pass\n")]);
    assert_eq!(titles(&world, &["--url", &server.uri(), "--yes"]), ["The request for /save fails", "fail"]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_form_whose_text_the_server_drops_in_silence_is_found() {
    let form = "<form method=\"post\" action=\"/add\"><input name=\"title\"><button>Add</button></form>";
    let back = ResponseTemplate::new(303).insert_header("Location", "/");
    let cases = [(back, &["The button “Add” loses what was typed", "fail"][..]), (html("Thank you"), &["pass"])];
    for (answer, expected) in cases {
        let server = RUNTIME.block_on(MockServer::builder().start());
        RUNTIME.block_on(async {
            Mock::given(matchers::path("/add")).respond_with(answer).mount(&server).await;
            Mock::given(matchers::any()).respond_with(html(form)).mount(&server).await;
        });
        assert_eq!(titles(&World::new(&[("app.py", "pass\n")]), &["--url", &server.uri(), "--yes"]), expected);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_button_that_leads_to_a_dead_route_and_an_image_without_an_address_are_found() {
    let body = r#"<main id="view"><ul><li><img alt="Oolong"> Oolong tea</ul>
<button onclick="history.pushState(null, '', '/thanks'); view.innerHTML = '<h1>Page not found</h1>'">Order</button></main>"#;
    let expected = ["An image on / has no address", "The link to /thanks is dead", "fail"];
    assert_eq!(titles(&World::new(&[("index.html", &page(body))]), &[]), expected);
}

#[test]
#[ignore = "needs Chromium"]
fn a_form_whose_button_stays_disabled_counts_as_skipped() {
    let world = World::new(&[("index.html", &page("<form><input name=\"a\"><button disabled>Join</button></form>"))]);
    let record = world.run(&["verify", "--json"]).json();
    assert_eq!(find(&record["layers"], "name", "browser")["result"], "partial");
    assert_eq!(record["controls"], json!({ "found": 1, "tried": 0, "skipped": 1 }));
}

#[test]
#[ignore = "needs Chromium and Python"]
fn a_server_that_crashes_is_one_finding_at_its_line_and_the_app_is_not_exercised() {
    let server = r#"import os, traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

class App(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<title>Notes</title><form method=post action=/save><button>Save</button></form>")

    def do_POST(self):
        try:
            {}["note"]
        finally:
            traceback.print_exc()
            os._exit(1)

ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), App).serve_forever()
"#;
    let world = World::new(&[(".quorate.toml", "[commands]\nserve = 'python3 app.py'\n"), ("app.py", server)]);
    let record = world.run(&["verify", "--yes", "--json"]).json_with(1);
    assert_eq!(places(&record), ["browser app.py:13"], "{record:#}");
    assert_eq!(record["exercised"], false);
}

#[test]
#[ignore = "needs Chromium and axe-core"]
fn each_page_of_a_large_site_is_checked_and_pressed() {
    let menu: String = (1..26).map(|number| format!("<li><a href=\"p{number}.html\">Page {number}</a>")).collect();
    let with_menu =
        |menu: &str, handler: &str| page(&format!("<ul>{menu}</ul>\n<button onclick=\"{handler}\">Add</button>"));
    let world = with_axe(World::new(&[("index.html", &with_menu(&menu, "this.append('!')"))]));
    for number in 1..26 {
        world.write(&format!("p{number}.html"), with_menu(&menu, "this.append('!')"));
    }
    world.write("p8.html", with_menu(&menu, "missing()"));
    world.write("p9.html", with_menu(&menu.replace(">Page 3<", "><"), "this.append('!')"));
    let record = world.run(&["verify", "--json"]).json_with(1);
    assert_eq!(places(&record), ["accessibility p9.html:3", "browser p8.html:4"]);
    assert_eq!(record["controls"], json!({ "found": 26, "tried": 26, "skipped": 0 }));
}

#[test]
#[ignore = "needs Chromium and axe-core"]
fn a_failure_of_axe_core_is_placed_in_the_template_that_made_the_element() {
    let form = "<form class=\"reset\">\n<input name=\"mail\">\n<p>We send you a link</p></form>";
    let server = RUNTIME.block_on(MockServer::builder().start());
    let whole =
        ResponseTemplate::new(200).set_body_raw(format!("<!doctype html><title>Shop</title>{form}"), "text/html");
    RUNTIME.block_on(Mock::given(matchers::any()).respond_with(whole).mount(&server));
    let world = with_axe(World::new(&[
        ("templates/base.html", "<!doctype html><title>Shop</title>{% block main %}{% endblock %}\n"),
        ("templates/index.html", "{% extends 'base.html' %}\n<form class=\"join\"><input name=\"mail\"></form>\n"),
        ("templates/reset.html", form),
    ]));
    let record = world.run(&["verify", "--url", &server.uri(), "--json"]).json_with(1);
    assert_eq!(places(&record), ["accessibility templates/base.html:1", "accessibility templates/reset.html:2"]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_known_library_that_was_kept_out_excuses_only_its_own_names() {
    let found = |script: &str, handler: &str| {
        let body =
            format!(r#"<script src="http://127.0.0.1:1/{script}"></script><button onclick="{handler}">Go</button>"#);
        titles(&World::new(&[("index.html", &page(&body))]), &[])
    };
    assert_eq!(found("jquery.min.js", "ask()"), ["Uncaught ReferenceError: ask is not defined", "fail"]);
    assert_eq!(found("jquery.min.js", "$('p')"), ["partial"]);
    assert_eq!(found("dialogs.js", "ask()"), ["partial"]);
}

#[test]
#[ignore = "needs Chromium and axe-core"]
fn the_record_has_the_most_severe_finding_first() {
    let body = "<p style=\"color: #aaa\">Tea</p><button onclick=\"missing()\">Buy</button>";
    let printed = with_axe(World::new(&[("index.html", &page(body))])).run(&["verify"]).stdout;
    assert!(printed.find("Uncaught").unwrap() < printed.find("color contrast").unwrap(), "{printed}");
}

#[test]
#[ignore = "needs Chromium"]
fn the_test_account_reaches_no_model_even_if_the_site_shows_it() {
    let server = RUNTIME.block_on(MockServer::builder().start());
    let shown = html("Last sign-in: Lovelace with marmalade<script>throw new Error('no marmalade')</script>");
    RUNTIME.block_on(Mock::given(matchers::any()).respond_with(shown).mount(&server));
    let world = World::new(&[("app.py", "pass\n"), ("plan.md", "- It greets the visitor.\n")]);
    let model = Model::start(&world, |asked| match (asked.role, asked.turn) {
        ("tester", 0) => calls(&[("open_page", json!({ "path": "/" }))]),
        _ => finish(),
    });
    world.configure(&format!("{}\n[browser]\nusername = 'lovelace'\npassword = 'marmalade'\n", model.settings()));
    world
        .run(&["verify", "--url", &server.uri(), "--plan", "plan.md", "--level", "light", "--yes", "--json"])
        .json_with(1);
    let sent = json!(model.bodies()).to_string();
    assert!(sent.contains("Last sign-in: [masked] with [masked]"));
    assert!(!sent.contains("marmalade") && !sent.contains("ovelace"));
}

#[test]
#[ignore = "needs Chromium"]
fn an_unformatted_string_a_model_as_text_and_an_endless_spinner_picture_are_found() {
    let body = r#"<p>Thanks for joining, {user.name}.</p> <p>Call /users/{user.id} or see {braces}</p> <h2 id="list"></h2>
<img src="wheel.svg" alt="Loading..."> <button onclick="show(2)">Second</button>
<script>const show = (id) => list.replaceChildren([`id=${id}`, "owner='ada'"].join(" ")); show(1)</script>"#;
    let wheel = r#"<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20"/>"#;
    let expected =
        ["Loading never ends on /", "The page / shows “id=1 owner='ada'”", "The page / shows “{user.name}”", "fail"];
    assert_eq!(titles(&World::new(&[("index.html", &page(body)), ("wheel.svg", wheel)]), &[]), expected);
}

#[test]
#[ignore = "needs Chromium"]
fn a_button_that_leads_to_a_bare_refusal_or_to_a_route_without_a_page_is_found() {
    let server = RUNTIME.block_on(MockServer::builder().start());
    let warning = r#"Matched leaf route at location "/bye" does not have an element or Component."#;
    let body = format!(
        r#"<button onclick="location = '/next'">Go on</button> <button id="bye">Bye</button>
<script>bye.onclick = () => (history.pushState(null, "", "/bye"), console.warn('{warning}'))</script>"#
    );
    RUNTIME.block_on(async {
        let refusal = ResponseTemplate::new(422).set_body_json(json!({ "detail": "field required" }));
        Mock::given(matchers::path("/next")).respond_with(refusal).mount(&server).await;
        Mock::given(matchers::any()).respond_with(html(&body)).mount(&server).await;
    });
    let expected = ["The link to /bye is dead", "The request for /next fails", "fail"];
    assert_eq!(titles(&World::new(&[("app.py", "pass\n")]), &["--url", &server.uri(), "--yes"]), expected);
}

#[test]
#[ignore = "needs Chromium"]
fn a_folded_menu_a_disabled_link_and_a_missing_regional_language_are_no_faults() {
    let body = r#"<nav style="position: fixed; width: 30px; overflow: hidden">
<a href="index.html?tasks" style="display: flex; width: 400px"><i style="width: 24px">★</i> Tasks</a>
<a href="index.html?notes" style="display: block; width: 400px; margin-left: 28px">Notes</a></nav>
<main style="position: relative; margin-left: 30px; height: 200px"></main>
<ul><li class="disabled"><a href="None">Previous</a></li></ul><button onclick="this.append('!')">Shout</button>
<script>fetch("locales/en-US/common.json")</script>"#;
    let found = |body: &str| titles(&World::new(&[("index.html", &page(body))]), &[]);
    assert_eq!(found(body), ["pass"]);
    let lost_data = body.replace("locales/en-US/common.json", "en-US/api/prices");
    assert_eq!(found(&lost_data), ["The request for /en-US/api/prices fails", "fail"]);
}
