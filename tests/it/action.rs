//! The scripts of `action.yml`, run as a runner runs them.

use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

use crate::support::github::{GitHub, PULL, TOKEN, WORKFLOW_TOKEN};
use crate::support::model::*;
use crate::support::pty::Terminal;
use crate::support::*;
use crate::teams::panel;

const ARCHIVE: &str = "quorate-x86_64-unknown-linux-gnu.tar.gz";

fn run_step(world: &mut World, script: &str) -> Run {
    for name in ["RUNNER_TEMP", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"] {
        world.set(name, world.path(name).to_str().unwrap());
    }
    write(&world.path("GITHUB_OUTPUT"), "");
    let script = format!("{}/action/{script}", env!("CARGO_MANIFEST_DIR"));
    Run::of(world.program("bash", &world.folder, &[&script]).output().unwrap())
}

fn read(world: &World, name: &str) -> String {
    std::fs::read_to_string(world.path(name)).unwrap()
}

/// A pull request whose repository git reaches under its address on GitHub, and the step's inputs.
fn host(world: &mut World, config: &str) -> GitHub {
    let github = GitHub::host(world);
    let settings = format!(
        "[url \"file://{}\"]\ninsteadOf = https://github.com/acme/shop\n[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n",
        world.path("server.git").display()
    );
    write(&world.path("user/.gitconfig"), settings);
    let inputs = [
        ("CONFIG", config),
        ("CHECKS_ONLY", "false"),
        ("FAIL_ON", ""),
        ("GH_TOKEN", WORKFLOW_TOKEN),
        ("PULL_REQUEST", "https://github.com/acme/shop/pull/7"),
        ("QUORATE", env!("CARGO_BIN_EXE_quorate")),
    ];
    for (name, value) in inputs {
        world.set(name, value);
    }
    github
}

#[test]
#[ignore = "needs bash and jq, as a runner has them"]
fn the_workflow_step_reviews_with_a_read_only_token_and_leaves_a_summary_and_an_export() {
    let mut world = World::cart();
    let model = panel(&world);
    let github = host(&mut world, &model.settings());
    world.set("FAIL_ON", "hold");
    let step = run_step(&mut world, "review.sh");
    let head = world.git(&["rev-parse", "HEAD"]);
    assert_eq!((step.status, read(&world, "GITHUB_OUTPUT")), (1, format!("head={head}\nverdict=hold\n")), "{step:?}");
    assert!(read(&world, "GITHUB_STEP_SUMMARY").starts_with("# Hold: Cache the total") && github.state().posts == 0);

    github.state().upload(&head, false, read(&world, "RUNNER_TEMP/quorate/review.json").into_bytes());
    world.set("GH_TOKEN", TOKEN);
    Terminal::open(&world, &["open", PULL]).wait_for("ci/engineer").wait_for("reviewed by a workflow");
}

#[test]
#[ignore = "needs bash and jq, as a runner has them"]
fn the_workflow_step_goes_on_from_its_cache_after_a_push_and_fetches_no_old_files() {
    let mut world = World::new(&[("old.txt", "long gone\n")]);
    let old_file = world.git(&["rev-parse", "HEAD:old.txt"]);
    world.git(&["switch", "--quiet", "main"]);
    world.commit("Add the cart", &[("old.txt", "new\n"), ("cart.py", CART_BEFORE)]);
    world.git(&["switch", "--quiet", "-C", "topic"]);
    world.commit("Cache the total", &[("cart.py", CART_AFTER)]);
    let first_model = panel(&world);
    let github = host(&mut world, &first_model.settings());
    run_step(&mut world, "review.sh").ok();

    // The next runner has only what action.yml caches.
    std::fs::rename(world.path("RUNNER_TEMP/quorate"), world.path("cache")).unwrap();
    std::fs::create_dir(world.path("RUNNER_TEMP/quorate")).unwrap();
    for name in ["store.redb", "clone"] {
        std::fs::rename(world.path("cache").join(name), world.path("RUNNER_TEMP/quorate").join(name)).unwrap();
    }
    world.commit("Add tax", &[("tax.py", "RATE = 7\n")]);
    github.push(&world);
    let model = Model::start(&world, |_| finish());
    world.set("CONFIG", &model.settings());
    run_step(&mut world, "review.sh").ok();
    assert!(read(&world, "RUNNER_TEMP/quorate/review.json").contains("survives"), "the first finding is kept");
    let opening = &model.asked_of("engineer")[0].opening;
    assert!(opening.contains("RATE = 7") && !opening.contains("if self.cached is None"), "{opening}");

    let clone = world.path("RUNNER_TEMP/quorate/clone");
    let objects = world.git(&["-C", clone.to_str().unwrap(), "cat-file", "--batch-all-objects", "--batch-check"]);
    assert!(objects.contains(&world.git(&["rev-parse", "HEAD:tax.py"])) && !objects.contains(&old_file));
    assert!(!read(&world, "RUNNER_TEMP/quorate/clone/.git/config").contains(WORKFLOW_TOKEN));
}

#[test]
#[ignore = "needs bash and jq, as a runner has them"]
fn the_workflow_step_fails_when_no_seat_could_run_unless_only_the_checks_are_wanted() {
    let mut world = World::cart();
    let without_key = format!("{}api_key_env = 'MY_KEY'\n", panel(&world).settings());
    let _github = host(&mut world, "");
    for (config, cause) in [("", "no model"), (&without_key, "MY_KEY is not set")] {
        world.set("CONFIG", config);
        let step = run_step(&mut world, "review.sh");
        assert!(step.status == 2 && step.stdout.contains(cause), "{step:?}");
        assert!(step.stdout.lines().last().unwrap().starts_with("::error::No seat could run"), "{step:?}");
        assert!(read(&world, "GITHUB_OUTPUT").contains("verdict=hold"));
    }
    world.set("CHECKS_ONLY", "true");
    run_step(&mut world, "review.sh").ok();
}

/// A releases page that has this version's archive, with `checksum` listed for it, or else the right one.
fn releases(world: &mut World, checksum: Option<&str>) -> MockServer {
    write(&world.path("packed/quorate-x86_64-unknown-linux-gnu/bin/quorate"), "the program");
    let pack = format!("tar -czf {ARCHIVE} quorate-*/ && sha256sum ./*.tar.gz");
    let listed = Run::of(world.program("sh", &world.path("packed"), &["-c", &pack]).output().unwrap()).ok().stdout;
    let listed = checksum.map_or(listed, |checksum| format!("{checksum}  ./{ARCHIVE}\n"));
    let archive = std::fs::read(world.path("packed").join(ARCHIVE)).unwrap();
    let server = RUNTIME.block_on(MockServer::builder().start());
    for (name, content) in [("SHA256SUMS", listed.into_bytes()), (ARCHIVE, archive)] {
        let path = matchers::path(format!("/download/v{}/{name}", env!("CARGO_PKG_VERSION")));
        RUNTIME.block_on(
            Mock::given(path).respond_with(ResponseTemplate::new(200).set_body_bytes(content)).mount(&server),
        );
    }
    let variables = [
        ("GITHUB_ACTION_PATH", env!("CARGO_MANIFEST_DIR")),
        ("RELEASES", &server.uri()),
        ("VERSION", ""),
        ("RUNNER_OS", "Linux"),
        ("RUNNER_ARCH", "X64"),
    ];
    for (name, value) in variables {
        world.set(name, value);
    }
    server
}

#[test]
#[ignore = "needs bash, curl and openssl, as a runner has them"]
fn the_workflow_step_installs_the_release_of_its_own_version() {
    let mut world = World::cart();
    let _releases = releases(&mut world, None);
    run_step(&mut world, "install.sh").ok();
    assert_eq!(read(&world, "RUNNER_TEMP/quorate-program/bin/quorate"), "the program");
    assert_eq!(read(&world, "GITHUB_OUTPUT"), format!("version={}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
#[ignore = "needs bash, curl and openssl, as a runner has them"]
fn the_workflow_step_unpacks_no_release_with_a_wrong_checksum() {
    let mut world = World::cart();
    let _releases = releases(&mut world, Some(&"0".repeat(64)));
    let step = run_step(&mut world, "install.sh");
    assert!(step.status == 2 && step.stdout.contains("checksum"), "{step:?}");
    assert!(!world.path("RUNNER_TEMP/quorate-program/bin").exists());
}

#[test]
#[ignore = "needs bash, curl and openssl, as a runner has them"]
fn the_workflow_step_builds_where_there_is_no_release_but_never_in_place_of_a_named_one() {
    let mut world = World::cart();
    let _releases = releases(&mut world, None);
    world.set("RUNNER_ARCH", "ARM64");
    assert!(run_step(&mut world, "install.sh").ok().stdout.contains("built from source"));
    assert!(read(&world, "GITHUB_OUTPUT").starts_with("source="));
    world.set("VERSION", "99.0.0");
    let step = run_step(&mut world, "install.sh");
    assert!(step.status == 2 && step.stdout.contains("v99.0.0"), "{step:?}");
}
