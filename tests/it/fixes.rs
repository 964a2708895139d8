//! Applying a fix to the working tree.

use serde_json::json;

use crate::support::pty::Terminal;
use crate::support::*;

fn fixed() -> String {
    CART_AFTER.replace("= quantity\n", "= quantity\n        self.cached = None\n")
}

fn at_the_finding(world: &World) -> Terminal {
    world.import(CHANGE, &[stale_total()]);
    let mut terminal = Terminal::open(world, &["open", CHANGE]);
    terminal.wait_for("P1 bug").press("]");
    terminal
}

fn cart(world: &World) -> String {
    std::fs::read_to_string(world.repo.join("cart.py")).unwrap()
}

#[test]
fn a_fix_is_shown_then_applied_once_and_can_be_undone() {
    let world = World::cart();
    let mut terminal = at_the_finding(&world);
    let as_checked_out = |text: &str| format!("# mine\n{text}").replace('\n', "\r\n");
    world.write("cart.py", as_checked_out(CART_AFTER));
    terminal.press("F").wait_for("F again writes this").wait_for("+         self.cached = None");
    assert_eq!(cart(&world), as_checked_out(CART_AFTER));
    terminal.press("F").wait_for("Applied the fix at cart.py:7").press("F").wait_for("already have this fix");
    assert_eq!(cart(&world), as_checked_out(&fixed()));
    terminal.press("u").wait_for("Undone");
    assert_eq!(cart(&world), as_checked_out(CART_AFTER));
    terminal.press("F").wait_until_gone("Undone").wait_for("Applied");
    world.write("cart.py", "my later work\n");
    terminal.press("u").wait_for("has been edited since");
    assert_eq!(cart(&world), "my later work\n");
    assert!(world.run(&["log", CHANGE]).ok().stdout.contains("applied a fix"));
}

#[test]
fn a_fix_is_refused_on_changed_lines_on_another_branch_and_by_the_guard() {
    let world = World::cart();
    let mut terminal = at_the_finding(&world);
    let edited = CART_AFTER.replace("= quantity", "= quantity ");
    world.write("cart.py", &edited);
    terminal.press("fF").wait_for("no longer what was reviewed");
    assert_eq!(cart(&world), edited);
    world.git(&["switch", "--quiet", "--discard-changes", "main"]);
    terminal.press("F").wait_for("not on this change");
    assert_eq!(cart(&world), CART_BEFORE);
    world.git(&["switch", "--quiet", "topic"]);
    world.configure("guard.applyFix = 'deny'");
    at_the_finding(&world).press("F").wait_for("denies applyFix");
    assert_eq!(cart(&world), CART_AFTER);
}

#[cfg(unix)]
#[test]
fn a_fix_keeps_the_mode_starts_the_next_round_and_follows_no_link() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let world = World::cart();
    world.configure("guard.applyFix = 'allow'");
    let file = world.repo.join("cart.py");
    std::fs::set_permissions(&file, std::fs::Permissions::from_mode(0o755)).unwrap();
    world.commit("Make it executable", &[]);
    world.import(CHANGE, &[stale_total()]);
    let mut terminal = Terminal::open(&world, &["open"]);
    terminal.wait_for("P1 bug").press("]F").wait_for("Applied").wait_for("round 2");
    assert_eq!(json!([cart(&world), file.metadata().unwrap().permissions().mode() & 0o777]), json!([fixed(), 0o755]));

    write(&world.path("outside.py"), CART_AFTER);
    std::fs::remove_file(&file).unwrap();
    symlink(world.path("outside.py"), &file).unwrap();
    terminal.press("F").wait_for("not a plain file");
    assert_eq!(cart(&world), CART_AFTER);
}
