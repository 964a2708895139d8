//! What needs real Chromium. `.ci/run` installs it and axe-core, and names that in `QUORATE_TEST_AXE`.

mod contradictions;
mod exploring;
mod layout;
mod noticing;
mod records;
mod results;

use serde_json::json;
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

use crate::support::model::{Model, calls, finish, work};
use crate::support::pty::Terminal;
use crate::support::*;
use crate::verify::{page, places, shop};

fn with_axe(world: World) -> World {
    world.configure(&format!("[browser]\naxe = '{}'\n", std::env::var("QUORATE_TEST_AXE").unwrap()));
    world
}

fn titles(world: &World, arguments: &[&str]) -> Vec<String> {
    let record: serde_json::Value =
        serde_json::from_str(&world.run(&[&["verify", "--json"], arguments].concat()).stdout).unwrap();
    let mut titles: Vec<String> = serde_json::from_value(each(&record["findings"], "title")).unwrap();
    titles.sort();
    titles.push(find(&record["layers"], "name", "browser")["result"].as_str().unwrap().to_owned());
    titles
}

#[test]
#[ignore = "needs Chromium and axe-core"]
fn every_planted_fault_is_found_and_the_fixed_twin_has_none() {
    let record = with_axe(shop(true)).run(&["verify", "--plan", "plan.md", "--json"]).json_with(1);
    let expected = [
        "accessibility contact.html:13",
        "browser js/settings.js:1",
        "browser newsletter.html:12",
        "code_review js/cart.js:3",
        "conformance index.html:9",
        "links_seo about.html:12",
        "links_seo sitemap.xml:5",
    ];
    assert_eq!(places(&record), expected);
    let record = with_axe(shop(false))
        .run(&["verify", "--plan", "plan.md", "--json", "--require", "accessibility,browser"])
        .json();
    assert_eq!(record["findings"], json!([]));
}

#[test]
#[ignore = "needs Chromium"]
fn exceptions_failed_requests_and_dead_controls_are_told_from_controls_that_work() {
    let body = r##"<script>history.replaceState(null, "", "/home")</script><span class="score">0 - 2</span>
<button onclick="this.textContent++">0</button> <button onclick="window.open().document.write('Receipt')">Opens</button>
<style>nav ul { display: none } nav:hover ul { display: block }</style><nav><button>Menu</button><ul><li>Item</ul></nav>
<a role="button" href="/" target="_blank">Link</a> <input type="radio" name="size" checked>
<button>Unwired</button> <button onclick="">Idle</button> <button onclick="missing()">Throws</button>
<button onclick="fetch('/api/cart')">Fetches</button> <button onclick="location.href = 'gone.html'">Leaves</button>
<button onclick="if (out.value > 0) out.value--">Previous</button> <button onclick="out.value++">Next</button>
<button onclick="alert('hi')">Alerts</button> <button onclick="localStorage.a = 1">Stores</button> <button disabled>Off</button>
<button onclick="setTimeout(() => document.title = 'Late', 300)">Late</button> <output id="out">0</output>
<div id="list">Empty</div><script>list.addEventListener("click", (event) => event.target.closest("li")?.remove())</script>
<span class="disabled"><a href="#">Last</a></span> <button onclick="speechSynthesis.speak(new SpeechSynthesisUtterance('a'))">Speaks</button>
<form><input><input><a href="index.html">Only a layout</a></form>
<form action="/join" method="post"><input name="email" type="email" required><button>Join</button></form>
<form onsubmit="event.preventDefault(); this.append('Sent')"><input required minlength="9"><button>Send</button></form>"##;
    let expected = [
        "The button “Idle” does nothing",
        "The button “Unwired” does nothing",
        "The request for /api/cart fails",
        "The request for /gone.html fails",
        "The request for /join fails",
        "Uncaught ReferenceError: missing is not defined",
        "fail",
    ];
    assert_eq!(titles(&World::new(&[("index.html", &page(body))]), &[]), expected);
}

#[test]
#[ignore = "needs Chromium"]
fn a_game_must_show_its_score_and_be_heard() {
    const SCORING: &str = "  score += 1;\n  document.getElementById(\"score\").textContent = score;\n";
    const NO_SCORING: &str = "  document.getElementById(\"score\").textContent = score;\n";
    // Play never gets to the scoring, but no script could show its result.
    const UNCONNECTED_SCORING: &str = "  if (event.shiftKey) score += 1;\n";
    for (file, old, new, expected) in [
        (
            "js/game.js",
            "  document.getElementById(\"score\").textContent = score;\n",
            "",
            &["The score does not follow input", "fail"][..],
        ),
        ("js/game.js", SCORING, NO_SCORING, &["The score does not follow input", "fail"]),
        ("js/game.js", SCORING, UNCONNECTED_SCORING, &["The score does not follow input", "fail"]),
        ("js/game.js", "  tone.connect(speaker.destination);\n", "", &["No sound comes out of the game", "fail"]),
        ("js/game.js", "\"Space\"", "\"F9\"", &["partial"]),
        (
            "game.html",
            "</main>",
            "<button onclick=\"settings.muted = !settings.muted\">Sound</button></main><script>onload = () => settings.muted = true</script>",
            &["pass"],
        ),
    ] {
        let shop = shop(false);
        let world = World::new(&[("style.css", "")]);
        for name in ["game.html", "js/game.js", "js/settings.js"] {
            let text = if name == file { shop.read(name).replace(old, new) } else { shop.read(name) };
            world.write(&name.replace("game.html", "index.html"), text);
        }
        assert_eq!(titles(&world, &[]), expected, "{old}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn nothing_reaches_another_origin_and_a_site_started_elsewhere_is_pressed_only_with_consent() {
    let (own, other) =
        RUNTIME.block_on(async { (MockServer::builder().start().await, MockServer::builder().start().await) });
    let body = format!(
        "<script src=\"{0}/lib.js\"></script><img src=\"{0}/i.png\"><script>new WebSocket('{1}'); fetch('{0}/f'); library()</script>\
         <form method=\"post\" action=\"/order\"><button>Order</button></form><button onclick=\"location = '{0}'\">Away</button>",
        other.uri(),
        other.uri().replace("http", "ws")
    );
    RUNTIME.block_on(
        Mock::given(matchers::any())
            .respond_with(ResponseTemplate::new(200).set_body_raw(page(&body), "text/html"))
            .mount(&own),
    );
    RUNTIME.block_on(
        Mock::given(matchers::any())
            .respond_with(ResponseTemplate::new(200).set_body_raw("function library() {}", "text/javascript"))
            .mount(&other),
    );
    let world = World::new(&[("app.py", "pass\n")]);
    let url = own.uri();
    let orders =
        || RUNTIME.block_on(own.received_requests()).unwrap().iter().filter(|request| request.method == "POST").count();
    assert_eq!((titles(&world, &["--url", &url]), orders()), (vec!["partial".to_owned()], 0));
    assert_eq!((titles(&world, &["--url", &url, "--yes"]), orders()), (vec!["partial".to_owned()], 1));
    assert!(RUNTIME.block_on(other.received_requests()).unwrap().is_empty());
    assert_eq!(titles(&world, &["--url", &url, "--yes", "--allow-origin", &other.uri()]), ["pass"]);
}

#[test]
#[ignore = "needs Chromium and Python"]
fn an_app_is_found_on_whatever_port_it_opens_and_ended_afterwards() {
    let serve = "[commands]\nserve = 'python3 -m http.server 0 --bind 127.0.0.1 -d served-for-this-test >/dev/null'\n";
    let world = World::new(&[
        (".quorate.toml", serve),
        ("served-for-this-test/index.html", &page("\n<button id=\"buy\">Buy</button>")),
    ]);
    let record = world.run(&["verify", "--yes", "--json"]).json_with(1);
    assert_eq!(places(&record), ["browser served-for-this-test/index.html:4"]);
    assert!(!is_running("served-for-this-test"));
    let by_axe = find(&record["layers"], "name", "accessibility");
    assert!(
        by_axe["result"] == "unavailable" && by_axe["detail"].as_str().unwrap().contains("npm install"),
        "{by_axe}"
    );
}

#[test]
#[ignore = "needs Chromium"]
fn a_download_of_axe_core_with_another_hash_is_refused() {
    let mut world = World::new(&[("index.html", &page("Tea"))]);
    let registry = RUNTIME.block_on(MockServer::builder().start());
    RUNTIME.block_on(
        Mock::given(matchers::any()).respond_with(ResponseTemplate::new(200).set_body_string("axe")).mount(&registry),
    );
    world.set("npm_config_registry", &registry.uri());
    assert!(world.run(&["verify", "--json"]).ok().stdout.contains("does not have the pinned hash"));
}

#[test]
#[ignore = "needs Chromium"]
fn the_tester_follows_the_plan_in_the_browser_and_reports_each_promise() {
    let world = shop(true);
    let model = Model::start(&world, |asked| match (asked.role, asked.turn) {
        ("tester", 0) => calls(&[
            ("open_page", json!({ "path": DEAD_URL })),
            ("open_page", json!({ "path": "/cart.html" })),
            ("click", json!({ "target": "Add oolong, 6.00" })),
            ("open_page", json!({ "path": "/contact.html" })),
            ("type_text", json!({ "target": "#text", "text": "Hello" })),
            ("open_page", json!({ "path": "/game.html" })),
            ("press_key", json!({ "keys": "Space Space" })),
            ("edit_file", json!({ "path": "plan.md", "old_text": "cart", "new_text": "" })),
        ]),
        ("tester", _) => work(
            &[(
                "report_promise",
                json!({ "number": 1, "kept": false, "evidence": "It shows 0.00.", "path": "js/cart.js", "line": 10 }),
            )],
            "",
        ),
        _ => finish(),
    });
    let record = world.run(&["verify", "--plan", "plan.md", "--level", "light", "--json"]).json_with(1);
    let results = model.results("tester", 1);
    for (index, words) in [
        (0, "leaves the site"),
        (2, "Items: 1. Total: 0.00"),
        (4, "Hello: #text"),
        (6, "Score: 2. Sound has come out: no"),
        (7, "no tool"),
    ] {
        assert!(results[index].contains(words), "{}", results[index]);
    }
    assert_eq!(each(&record["promises"], "kept"), json!([false, false, null]));
    assert!(places(&record).contains(&"conformance js/cart.js:10".to_owned()));
    assert!(
        find(&record["layers"], "name", "conformance")["detail"].as_str().unwrap().contains("1 promise not checked")
    );
}

#[test]
#[ignore = "needs Chromium"]
fn a_page_that_looks_different_holds_the_verdict_until_it_is_accepted() {
    let world = World::new(&[
        ("index.html", &page("<h1>Tea</h1>")),
        ("same.html", &page("Same")),
        (".quorate.toml", "[visual]\npages = ['/', '/same.html']\n"),
    ]);
    world.commit("Red", &[("index.html", &page("<h1 style=\"color: red\">Tea</h1>"))]);
    world.configure("[gates]\ncoverage = false\n");
    let review = world.review(CHANGE);
    assert_eq!(each(&review["nodes"], "title"), json!(["The page / looks different"]));
    assert_eq!(
        (&find(&review["axes"], "name", "visual")["result"], &review["verdict"]["outcome"]),
        (&json!("partial"), &json!("hold"))
    );
    assert!(std::fs::read(review["nodes"][0]["picture"].as_str().unwrap()).unwrap().starts_with(b"\x89PNG"));
    Terminal::open(&world, &["open", CHANGE])
        .wait_for("HOLD")
        .press("]")
        .wait_for("accept the new look")
        .press("a")
        .wait_for("SHIP");

    world.commit("Blue", &[("index.html", &page("<h1 style=\"color: blue\">Tea</h1>"))]);
    assert_eq!(world.review(CHANGE)["verdict"]["outcome"], "hold");

    world.git(&["rm", "--quiet", "same.html"]);
    world.commit("Remove", &[]);
    let titles = each(&world.review("HEAD")["nodes"], "title");
    assert_eq!(titles, json!(["The page /same.html, which no longer loads, looks different"]));
    world.commit("Later", &[("notes.txt", "x")]);
    assert_eq!(find(&world.review("HEAD")["axes"], "name", "visual")["result"], "unavailable");
}

#[test]
#[ignore = "needs Chromium"]
fn a_page_that_lacks_another_origins_script_passes_nothing() {
    let script = format!("<script src=\"{DEAD_URL}/framework.js\"></script>");
    let world = World::new(&[("index.html", &page(&script)), (".quorate.toml", "[visual]\npages = ['/']\n")]);
    world.commit("Change", &[("index.html", &page(&format!("{script}<div class=\"red\"></div>")))]);
    assert_eq!(titles(&world, &[]), ["partial"]);
    assert_eq!(find(&world.review(CHANGE)["axes"], "name", "visual")["result"], "unavailable");
}
