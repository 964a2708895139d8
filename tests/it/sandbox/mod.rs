//! What a project's command can and cannot do. The benchmark command stands for all of them.
#![cfg(target_os = "linux")]

mod guarantees;
mod packages;

use crate::support::*;

/// What the `performance` axis says of a script.
fn outcome(world: &World, script: &str, settings: &str) -> String {
    write(&world.path("home/config.toml"), format!("[commands]\nbench = '''{script}'''\n{settings}"));
    find(&world.run(&["review", CHANGE, "--yes", "--json"]).json()["axes"], "name", "performance")["detail"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn a_command_gets_no_credentials_reads_no_key_files_and_writes_only_in_its_own_folders() {
    let mut world = World::cart();
    world.set("GH_TOKEN", "a-token");
    world.set("WANTED", "passed-on");
    world.set(
        "PATH",
        &format!(
            "{}:{}:{}",
            world.path("").display(),
            world.path("user/.cargo/bin").display(),
            std::env::var("PATH").unwrap()
        ),
    );
    for file in
        ["user/.ssh/id_ed25519", "user/.cargo/credentials.toml", "user/.cargo/bin/tool", "shop/.env", "user/lent/file"]
    {
        write(&world.path(file), "private\n");
    }
    let root = world.path("").display().to_string();
    let reads =
        "user/.ssh/id_ed25519 user/.cargo/credentials.toml shop/.env home/config.toml home/store.redb user/lent/file";
    let script = format!(
        "for file in {reads}; do cat {root}$file >/dev/null 2>&1 && did=\"$did read:$file\"; done
         for file in {root}shop/cart.py {root}new ../index own $HOME/own; do (echo >>$file) 2>/dev/null && did=\"$did wrote:${{file##*/}}\"; done
         echo \"[$GH_TOKEN$QUORATE_HOME$WANTED$did]\"; exit 1"
    );
    let said = outcome(&world, &script, "[sandbox]\nread = ['~/lent']\nvariables = ['WANTED']\n");
    assert!(said.contains("[passed-on read:user/lent/file wrote:own wrote:own]"), "{said}");
    assert_eq!(world.read("cart.py"), CART_AFTER);
}

#[test]
fn time_and_output_are_limited_and_even_a_daemon_is_ended() {
    let world = World::cart();
    let said = outcome(&world, "setsid sleep 7301 & sleep 7302", "[sandbox]\ntimeout_seconds = 1\n");
    assert!(said.contains("it ran for 1 s") && !is_running("sleep 730"), "{said}");
    assert!(
        outcome(&world, "setsid sleep 7303 & exit 3", "").contains("fails on the base") && !is_running("sleep 7303")
    );
    assert!(outcome(&world, "yes", "").contains("printed more than 64 MiB"));
}

#[test]
fn killing_quorate_ends_its_commands() {
    let world = World::cart();
    world.configure("[commands]\nbench = 'setsid sleep $((7400 + 1)) & wait'\n");
    let mut review = world.command(&["review", CHANGE, "--yes"]).spawn().unwrap();
    eventually(|| "the command".to_owned(), || is_running("sleep 7401"));
    review.kill().and_then(|()| review.wait()).unwrap();
    eventually(|| "its end".to_owned(), || !is_running("sleep 7401"));
}

#[test]
fn installed_packages_are_lent_for_reading_also_when_they_arrive_later() {
    let world = World::new(&[(".gitignore", "node_modules\n")]);
    world.commit("Change", &[("a", "")]);
    for name in ["first", "later"] {
        world.write(&format!("node_modules/{name}/index.js"), name);
        let said = outcome(
            &world,
            &format!("cd node_modules/{name}; (echo >index.js) 2>/dev/null; echo [$(cat index.js)]; exit 1"),
            "",
        );
        assert!(said.contains(&format!("[{name}]")), "{said}");
    }
}
