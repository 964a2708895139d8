//! `doctor`, completions and the manual page.

use crate::support::github::GitHub;
use crate::support::*;

#[test]
fn the_doctor_names_what_is_wrong_and_fails_only_for_what_is_broken() {
    let mut world = World::cart();
    let _github = GitHub::host(&mut world);
    let model = model::Model::start(&world, |_| model::finish());
    let examine = |settings: &str, status| {
        world.configure(&format!("{}{settings}", crate::verify::NO_BROWSER));
        let found = world.run(&["doctor", "--json"]).json_with(status);
        move |name: &str| {
            format!("{} {}", find(&found, "name", name)["result"], find(&found, "name", name)["detail"])
                .replace('"', "")
        }
    };
    let said = examine(&model.settings(), 0);
    assert!(
        ["git", "configuration", "store", "token", "model default"].iter().all(|name| said(name).starts_with("pass"))
    );
    assert!(said("browser").starts_with("warn") && said("browser").contains("apt-get install chromium"));
    assert!(
        said("sandbox").starts_with(if cfg!(target_os = "linux") { "pass" } else { "warn" }),
        "{}",
        said("sandbox")
    );
    let said = examine(&format!("[models.top]\nprovider = 'ollama'\nmodel = 'm'\nbase_url = '{DEAD_URL}'"), 2);
    assert!(said("model top").starts_with("fail cannot reach"));
    assert!(
        examine("[view]\ndark_theme = 'nope'\nlight_theme = 'nope'", 2)("configuration").contains("no theme `nope`")
    );
    assert!(examine("axe = 'gone.js'", 0)("axe-core").contains("gone.js is not there"));
    let said = examine("nonsense", 2);
    assert!(said("configuration").contains("line 3") && said("git").starts_with("pass"));
}

#[test]
fn completions_and_the_manual_cover_the_commands_even_with_a_broken_configuration() {
    let world = World::cart();
    world.configure("nonsense");
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(world.run(&["completions", shell]).ok().stdout.contains("allow-origin"));
    }
    let manual = world.run(&["man"]).ok().stdout;
    assert!(
        manual.contains(".SH QUORATE VERIFY") && manual.contains(r"\-\-allow\-origin") && !manual.contains("KEEPER")
    );
}

#[test]
fn the_trace_names_each_step_and_holds_no_credential() {
    let mut world = World::cart();
    let token = planted_token();
    let trace = world.path("trace.log");
    world.set("QUORATE_LOG", trace.to_str().unwrap());
    let _model = model::Model::start(&world, |_| model::finish());
    world.review(CHANGE);
    world.run(&["review", &token]).fails_with(&[]);
    let trace = std::fs::read_to_string(trace).unwrap();
    assert!(["git", "stored", "role=engineer", "ERROR"].iter().all(|word| trace.contains(word)), "{trace}");
    assert!(!trace.contains(&token), "{trace}");
}
