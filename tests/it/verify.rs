//! Verifying a project, as far as it goes without a browser, and the fix loop.

use serde_json::{Value, json};
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

use crate::support::model::{Asked, Model, edit, finish, work};
use crate::support::pty::Terminal;
use crate::support::*;

pub const NO_BROWSER: &str = "[browser]\nprogram = 'no-such-browser'\n";

pub fn page(body: &str) -> String {
    format!("<!doctype html>\n<html lang=\"en\"><head><title>Shop</title></head><body>\n{body}\n</body></html>\n")
}

/// The sample shop, with or without its planted faults.
pub fn shop(has_faults: bool) -> World {
    let world = World::new(&[]);
    let examples = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    assert!(
        world.program("cp", &examples, &["-R", "shop/.", world.repo.to_str().unwrap()]).status().unwrap().success()
    );
    if has_faults {
        world.git(&["apply", examples.join("shop-faults.patch").to_str().unwrap()]);
    }
    world
}

fn site(files: &[(&str, &str)]) -> World {
    let world = World::new(files);
    world.configure(NO_BROWSER);
    world
}

pub fn places(record: &Value) -> Vec<String> {
    let place =
        |finding: &Value| format!("{} {}:{}", finding["layer"], finding["path"], finding["line"]).replace('"', "");
    let mut places: Vec<String> = record["findings"].as_array().unwrap().iter().map(place).collect();
    places.sort();
    places
}

#[test]
fn without_a_browser_or_a_model_those_layers_are_unavailable_and_the_rest_still_find_their_faults() {
    let world = shop(true);
    world.configure(NO_BROWSER);
    std::fs::remove_dir_all(world.repo.join(".git")).unwrap();
    let record = world.run(&["verify", "--plan", "plan.md", "--json"]).json_with(1);
    let expected =
        ["code_review js/cart.js:3", "conformance index.html:9", "links_seo about.html:12", "links_seo sitemap.xml:5"];
    assert_eq!(places(&record), expected);
    assert_eq!(
        each(&record["layers"], "result"),
        json!(["fail", "unavailable", "fail", "unavailable", "fail", "unavailable"])
    );
    assert!(
        find(&record["layers"], "name", "browser")["detail"].as_str().unwrap().contains("apt-get install chromium")
    );
    assert!(!world.repo.join(".git").exists());

    let fixed = shop(false);
    fixed.configure(NO_BROWSER);
    let record = fixed.run(&["verify", "--plan", "plan.md", "--json"]).json_with(1);
    assert_eq!(
        each(&record["layers"], "result"),
        json!(["unavailable", "unavailable", "pass", "unavailable", "unavailable", "unavailable"])
    );
    assert_eq!(fixed.run(&["verify", "--require", "links_seo,browser"]).status, 1);
    assert_eq!(fixed.show("verify:.")["verdict"]["outcome"], "hold");
}

#[test]
fn findings_are_ordinary_nodes_that_keep_their_triage_and_go_when_they_are_fixed() {
    let mut world = site(&[(
        "index.html",
        &page("<a href=\"a.html\">a</a>\n<a href=\"b.html\">b</a>\n<a href=\"#nowhere\">c</a>"),
    )]);
    let record = world.run(&["verify", "--json"]).json_with(1);
    assert_eq!(places(&record), ["links_seo index.html:3", "links_seo index.html:4", "links_seo index.html:5"]);
    world.rule("dismiss", find(&record["findings"], "title", "The link to /a.html is dead"));
    world.write("b.html", page("<p>b</p>").replace("Shop", "{{ title }}"));
    let markdown = world.run(&["verify", "--format", "md"]).stdout;
    assert!(
        markdown.contains("b.html:2: The title is template text")
            && markdown.contains("nowhere")
            && markdown.contains("1 dismissed finding")
            && !markdown.contains("is dead"),
        "{markdown}"
    );

    world.set("EDITOR", "sh -c 'echo edited >> \"$2\"' sh");
    let mut screen = Terminal::open(&world, &["open", "verify:."]);
    screen.wait_for("links_seo fail").wait_for("2 findings").press("\x1b").wait_until_gone("links_seo fail");
    screen.press("]d").wait_for("Dismissed").press("o").wait_for("1 finding;");
    screen.press("\x1b").wait_until_gone("1 finding;").press("e");
    let is_edited = |page: &str| std::fs::read_to_string(world.repo.join(page)).unwrap().contains("edited");
    eventually(|| "the folder's own file is edited".to_owned(), || is_edited("index.html") || is_edited("b.html"));
}

#[test]
fn a_static_site_is_served_as_hosts_serve_it_and_keeps_its_private_files() {
    let links = "<a href=\"/docs\">d</a> <a href=\"about\">a</a> <img src=\"built/x%20y.svg\">\n<a href=\".env\">e</a>\n<a href=\"leak.txt\">l</a>";
    let sitemap = "<urlset><url><loc>https://me.example/shop/</loc></url><url><loc>https://me.example/shop/about</loc></url></urlset>";
    let inline = page(
        "<script>\nfunction lonely() {}\nfunction used() {}\n</script><a onclick=\"used()\" href=\"../about.html\">a</a>",
    );
    let world = site(&[
        ("index.html", &page(links)),
        ("docs/index.html", &inline),
        ("about.html", &page("")),
        (".gitignore", "built\n.env\n"),
        ("sitemap.xml", sitemap),
    ]);
    world.write("built/x y.svg", "<svg/>");
    world.write(".env", "A=1");
    write(&world.path("secret.txt"), "private");
    #[cfg(unix)]
    std::os::unix::fs::symlink(world.path("secret.txt"), world.repo.join("leak.txt")).unwrap();
    let found = places(&world.run(&["verify", "--json"]).json_with(1));
    assert_eq!(found, ["code_review docs/index.html:4", "links_seo index.html:4", "links_seo index.html:5"]);
}

#[test]
fn plans_give_the_same_promises_however_they_were_saved_and_bad_input_is_refused() {
    let world = site(&[("index.html", &page(""))]);
    for plan in [
        "- A pricing page\n- No blog page\n",
        "\u{feff}* A pricing page\r\n\r\n* No blog page",
        "1. A pricing page\r2. No blog page\r",
    ] {
        write(&world.path("plan.md"), plan);
        let record = world.run(&["verify", "--plan", "../plan.md", "--json"]).json_with(1);
        assert_eq!(
            (each(&record["promises"], "text"), each(&record["promises"], "kept")),
            (json!(["A pricing page", "No blog page"]), json!([false, null]))
        );
    }
    write(&world.path("plan.md"), "Reloading the entire page keeps the cart.");
    assert_eq!(world.run(&["verify", "--plan", "../plan.md", "--json"]).json_with(1)["findings"], json!([]));
    write(&world.path("plan.md"), "# Only a heading\n");
    world.run(&["verify", "--plan", "../plan.md"]).fails_with(&["promises nothing"]);
    world.run(&["verify", "--plan", "none.md"]).fails_with(&["none.md"]);
    world.run(&["verify", "nowhere"]).fails_with(&["nowhere is not a folder"]);
    world.run(&["verify", "--url", "ftp://x"]).fails_with(&["not a web address"]);
    world.run(&["verify", "--url", DEAD_URL]).fails_with(&["gives no page", "Check that the site is up"]);
    world.run(&["verify", "--url", DEAD_URL, "--fix"]).fails_with(&["did not start"]);
}

#[test]
fn the_crawl_stays_on_the_sites_origin() {
    let world = site(&[("app.py", "LINK = '/gone'\n")]);
    let (own, other) =
        RUNTIME.block_on(async { (MockServer::builder().start().await, MockServer::builder().start().await) });
    let home = page(&format!(
        "<a href=\"{0}/x\">x</a><img src=\"{0}/y\"><a href=\"/away\">a</a><a href=\"/gone\">g</a><a href=\"/logout\">o</a>",
        other.uri()
    ));
    RUNTIME.block_on(
        Mock::given(matchers::path("/"))
            .respond_with(ResponseTemplate::new(200).set_body_raw(home, "text/html"))
            .mount(&own),
    );
    RUNTIME.block_on(
        Mock::given(matchers::path("/away"))
            .respond_with(ResponseTemplate::new(302).insert_header("location", other.uri()))
            .mount(&own),
    );
    assert_eq!(places(&world.run(&["verify", "--url", &own.uri(), "--json"]).json_with(1)), ["links_seo app.py:1"]);
    assert!(RUNTIME.block_on(other.received_requests()).unwrap().is_empty());
}

#[test]
fn a_tester_that_left_a_promise_unchecked_is_asked_again_and_one_that_did_not_is_not() {
    let kept = [("report_promise", json!({ "number": 1, "kept": true, "evidence": "It says so." }))];
    for (reports, expected) in [(0, 2), (1, 1)] {
        let world = World::new(&[("index.html", &page("Tea")), ("plan.md", "- It sells tea\n")]);
        let kept = kept.clone();
        let model = Model::start(&world, move |asked| match asked.role {
            "tester" => work(&kept[..reports], ""),
            _ => finish(),
        });
        world.configure(&format!("{NO_BROWSER}{}", model.settings()));
        (0..2).for_each(|_| _ = world.run(&["verify", "--plan", "plan.md", "--json"]).json_with(1));
        assert_eq!(model.asked_of("tester").len(), expected);
    }
}

#[test]
fn layers_that_wait_for_the_app_are_shown_as_running() {
    let world = site(&[(".quorate.toml", "[commands]\nserve = 'sleep 60'\n")]);
    Terminal::open(&world, &["verify", "--yes", "--open"]).wait_for("starting: sleep").wait_for("browser running");
}

#[test]
fn an_app_is_started_only_with_consent_and_one_that_does_not_start_is_a_finding() {
    let world = site(&[
        (".quorate.toml", "[commands]\nserve = 'sh start.sh'\n"),
        ("start.sh", "echo no module named shop; exit 1\n"),
    ]);
    world.run(&["verify"]).fails_with(&["runCommand", "`sh start.sh`", "--yes"]);
    let record = world.run(&["verify", "--yes", "--json"]).json_with(1);
    assert_eq!(places(&record), ["browser start.sh:1"]);
    assert!(record["findings"][0]["body"].as_str().unwrap().contains("no module named shop"), "{record:#}");
    assert_eq!(find(&record["layers"], "name", "links_seo")["result"], "unavailable");
}

fn with_fixer(fixer: impl Fn(&Asked) -> ResponseTemplate + Send + Sync + 'static) -> (World, Model) {
    let world =
        site(&[("index.html", &page("<a href=\"a.html\">a</a>\n<a href=\"b.html\">b</a>").replace('\n', "\r\n"))]);
    let model = Model::start(&world, move |asked| if asked.role == "fixer" { fixer(asked) } else { finish() });
    world.configure(&format!("level = 'light'\n{NO_BROWSER}{}{}", model.settings(), model.top_tier()));
    (world, model)
}

#[test]
fn a_round_that_makes_things_worse_is_discarded_and_the_rest_become_a_patch() {
    let (world, model) = with_fixer(|asked| match asked.opening.matches("- round").count() {
        0 => work(&[edit("index.html", "a.html\">a</a>", "x.html\">a</a><a href=\"y.html\">y</a>")], "Worse"),
        1 => work(&[edit("index.html", "\"a.html\"", "\"index.html\"")], "One"),
        _ => work(&[("write_file", json!({ "path": "b.html", "content": page("") }))], "Two"),
    });
    let record = world.run(&["verify", "--fix", "--json"]).json_with(1);
    assert_eq!(
        (each(&record["attempts"], "kept"), each(&record["findings"], "fixed")),
        (json!([false, true, true]), json!([true, true]))
    );
    assert_eq!((&record["rounds"], &record["escalated"]), (&json!(3), &json!(false)));
    assert!(model.asked_of("fixer")[1].opening.contains("it made things worse: The link to /x.html is dead"));
    assert_eq!(world.git(&["status", "--short"]), "");
    world.rule("confirm", &record["findings"][0]);

    world.git(&["apply", record["patch"].as_str().unwrap()]);
    assert!(world.read("index.html").contains("<a href=\"index.html\">a</a>\r\n"));
    assert_eq!(world.run(&["verify", "--json"]).json_with(1)["findings"], json!([]));
}

#[test]
fn after_three_rounds_each_survivor_gets_one_run_of_its_own_on_the_top_tier() {
    let (world, model) = with_fixer(|asked| match asked.model.as_str() {
        "expensive" if asked.opening.contains("/a.html is dead") => {
            work(&[edit("index.html", "\"a.html\"", "\"/\"")], "At last")
        }
        _ => work(&[edit("index.html", "Shop", "Store")], "Beside the point"),
    });
    let record = world.run(&["verify", "--fix", "--json"]).json_with(1);
    assert_eq!((&record["rounds"], &record["escalated"]), (&json!(3), &json!(true)));
    assert_eq!(find(&record["findings"], "title", "The link to /a.html is dead")["fixed"], true);
    assert_eq!(find(&record["findings"], "title", "The link to /b.html is dead")["fixed"], false);
    let asked: Vec<_> = model
        .asked_of("fixer")
        .iter()
        .map(|asked| (asked.model.clone(), asked.opening.matches(" is dead").count()))
        .collect();
    assert_eq!(
        asked,
        [("scripted", 2), ("scripted", 2), ("scripted", 2), ("expensive", 1), ("expensive", 1)]
            .map(|(model, findings)| (model.to_owned(), findings))
    );
    assert!(!std::fs::read_to_string(record["patch"].as_str().unwrap()).unwrap().contains("Store"));
}

#[test]
fn a_fixer_can_remove_a_credential_that_it_never_sees_and_cannot_write_outside_its_copy() {
    let world =
        site(&[("index.html", &page("")), ("app.js", &format!("export const token = \"{}\";\n", planted_token()))]);
    let tries = [
        edit("app.js", "const token", "const key"),
        ("write_file", json!({ "path": "../outside", "content": "x" })),
        ("write_file", json!({ "path": ".git/hooks/x", "content": "x" })),
        ("write_file", json!({ "path": ".env", "content": "x" })),
        ("add_review_node", stale_total()),
        edit("app.js", "\"[masked]\"", "process.env.TOKEN"),
    ];
    let model =
        Model::start(
            &world,
            move |asked| if (asked.role, asked.turn) == ("fixer", 0) { model::calls(&tries) } else { finish() },
        );
    world.configure(&format!("level = 'light'\n{NO_BROWSER}{}", model.settings()));
    let record = world.run(&["verify", "--fix", "--json"]).json_with(1);
    assert_eq!(
        (places(&record), &record["findings"][0]["fixed"]),
        (vec!["security app.js:1".to_owned()], &json!(true))
    );
    let refused: Vec<bool> = model.results("fixer", 1).iter().map(|result| result.starts_with("Refused")).collect();
    assert_eq!(refused, [true, true, true, true, true, false]);
    assert!(!json!(model.bodies()).to_string().contains(&planted_token()));
}

#[test]
fn a_folder_is_read_without_what_its_repository_ignores_and_with_its_nested_clones() {
    let mut world = site(&[(".gitignore", "secrets.json\ndist\n"), ("web/index.html", &page(""))]);
    for path in ["web/secrets.json", "web/lib/a.js", "dist/index.html"] {
        world.write(path, page(""));
    }
    world.git(&["init", "--quiet", "web/lib"]);
    for (folder, files) in [("web", json!(["index.html", "lib/a.js"])), ("dist", json!(["index.html"]))] {
        world.folder = world.repo.join(folder);
        assert_eq!(world.run(&["verify", "--json"]).json_with(1)["findings"], json!([]));
        assert_eq!(each(&world.show("verify:.")["files"], "path"), files);
    }
}
