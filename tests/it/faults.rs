//! Kills, crowds, a full disk, a damaged store, and what an earlier version stored.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, json};

use crate::support::github::{GitHub, PULL};
use crate::support::*;

/// Findings that no two of which are duplicates.
fn row(number: usize) -> Value {
    json!({ "kind": "bug", "priority": "P2", "confidence": 0.9, "title": format!("mark{number}x"), "path": format!("file{number}") })
}

#[test]
#[ignore = "takes two minutes"]
fn two_hundred_kills_lose_nothing_that_was_acknowledged_and_double_nothing() {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    world.folder = world.repo.clone();
    let _model = model::Model::start(&world, |asked| {
        if (asked.role, asked.turn) == ("engineer", 0) { model::file(stale_total()) } else { model::finish() }
    });
    let mut acknowledged = BTreeMap::new();
    let mut usual = [Duration::ZERO; 3];
    let mut kills = 0;
    let mut number = 0;
    while kills < 200 {
        number += 1;
        let id = find(&world.import(PULL, &[row(number)])["nodes"], "title", &format!("mark{number}x"))["id"]
            .as_str()
            .unwrap()
            .to_owned();
        let arguments = match number % 3 {
            0 => vec!["node", "confirm", &id],
            1 => vec!["publish", PULL, "--yes", "--selection", "all-open"],
            _ => vec!["review", "--level", "light"],
        };
        world.write("round.txt", number.to_string());
        let started = Instant::now();
        let mut child = world.command(&arguments).spawn().unwrap();
        // The first run of each kind says how long one takes. The moments are spread evenly over that.
        if number > 3 {
            std::thread::sleep(usual[number % 3].mul_f64((number as f64 * 0.618).fract() * 1.1));
            child.kill().unwrap();
        }
        let output = child.wait_with_output().unwrap();
        usual[number % 3] = if number > 3 { usual[number % 3] } else { started.elapsed() };
        assert!(output.status.code().is_none_or(|status| status == 0), "{output:?}");
        kills += usize::from(output.status.code().is_none());
        acknowledged.extend((number % 3 == 0 && !output.stdout.is_empty()).then_some((id, "consensus_ready")));
    }
    world.run(&["publish", PULL, "--yes", "--selection", "all-open"]).ok();
    let review = world.show(PULL);
    let posted = json!(github.state().reviews).to_string();
    assert!(
        !acknowledged.is_empty()
            && acknowledged.iter().all(|(id, status)| find(&review["nodes"], "id", id)["status"] == *status)
    );
    assert_eq!(
        (1..=number).filter(|number| posted.matches(&format!("mark{number}x")).count() != 1).collect::<Vec<_>>(),
        [0; 0]
    );
    assert_eq!(world.run(&["review", "--level", "light", "--json"]).json()["reviewers"][0]["state"], "done");
}

#[test]
fn eight_processes_share_one_space_from_its_first_moment() {
    let world = World::cart();
    std::thread::scope(|scope| {
        for process in 0..8 {
            let world = &world;
            scope.spawn(move || {
                for number in (process * 3..).take(3) {
                    let file = world.path(&format!("{number}.jsonl"));
                    write(&file, row(number).to_string());
                    world.run(&["import", CHANGE, file.to_str().unwrap()]).ok();
                    world.rule("resolve", find(&world.show(CHANGE)["nodes"], "title", &format!("mark{number}x")));
                }
            });
        }
    });
    assert_eq!(each(&world.show(CHANGE)["nodes"], "status"), json!(vec!["resolved"; 24]));
}

#[test]
fn a_full_disk_is_named_and_loses_nothing() {
    let world = World::cart();
    let on_a_full_disk = |arguments: &[&str]| {
        let script =
            [&["-c", "trap '' XFSZ; ulimit -f 1; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_quorate")], arguments]
                .concat();
        Run::of(world.program("sh", &world.repo, &script).output().unwrap()).fails_with(&["store", "free disk space"])
    };
    on_a_full_disk(&["review", CHANGE]);
    let before = world.import(CHANGE, &[stale_total()]);
    on_a_full_disk(&["node", "dismiss", before["nodes"][0]["id"].as_str().unwrap()]);
    assert_eq!(world.show(CHANGE), before);
}

#[test]
fn a_damaged_store_is_named_and_kept_aside() {
    type Damage = fn(&mut Vec<u8>);
    let damages: [Damage; 5] = [
        |bytes| bytes.clear(),
        |bytes| bytes.truncate(5000),
        |bytes| *bytes = b"not a store".to_vec(),
        |bytes| bytes[4096..].fill(0xff),
        |bytes| {
            (0..bytes.len() - 8)
                .for_each(|at| bytes[at] = if bytes[at..].starts_with(b"\"title\"") { b'!' } else { bytes[at] })
        },
    ];
    for damage in damages {
        let world = World::cart();
        world.import(CHANGE, &[stale_total()]);
        let mut bytes = std::fs::read(world.path("home/store.redb")).unwrap();
        damage(&mut bytes);
        write(&world.path("home/store.redb"), &bytes);
        if !world.run(&["show", CHANGE]).fails_with(&["damaged"]).stderr.contains("It is kept as") {
            assert!(world.run(&["doctor", "--json"]).json_with(2).to_string().contains("store.damaged-"));
        }
        let files = std::fs::read_dir(world.path("home")).unwrap().map(|entry| entry.unwrap().path());
        let kept: Vec<_> = files
            .filter(|file| file.to_string_lossy().contains("damaged"))
            .map(|file| std::fs::read(file).unwrap())
            .collect();
        // redb does its own bookkeeping in a file that it can open.
        let has_the_finding = String::from_utf8_lossy(&kept[0]).contains("survives a quantity change");
        assert!(kept.len() == 1 && (kept[0].get(4096..) == bytes.get(4096..) || has_the_finding));
        assert_eq!(world.review(CHANGE)["nodes"], json!([]));
    }
}

#[test]
fn the_store_and_the_configuration_are_for_their_owner_only() {
    let world = World::cart();
    world.configure("");
    world.run(&["setup", "--provider", "ollama", "--model", "m", "--base-url", DEAD_URL]).ok();
    world.run(&["review"]).ok();
    for name in ["config.toml", "store.redb", "snapshots", "locks"] {
        assert_eq!(world.path("home").join(name).metadata().unwrap().permissions().mode() & 0o077, 0, "{name}");
    }
}

#[test]
fn old_checkouts_and_caches_are_removed_and_nothing_else() {
    let world = World::cart();
    let before = world.import(CHANGE, &[stale_total()]);
    let folders = [
        ("checkouts/0123456789abcdef", 8, false),
        ("checkouts/fedcba9876543210", 6, true),
        ("repositories/shop-0123456789ab", 31, false),
        ("projects/my-own", 400, true),
        ("patches/0123456789abcdef", 400, true),
        ("tidied", 2, true),
    ];
    for (name, days, _) in folders {
        let path = world.path("home").join(name);
        _ = std::fs::create_dir_all(&path);
        std::fs::File::open(path)
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_secs(days * 86_400))
            .unwrap();
    }
    world.show(CHANGE);
    assert_eq!(folders.map(|(name, ..)| world.path("home").join(name).exists()), folders.map(|(.., stays)| stays));
    assert_eq!(world.show(CHANGE), before);
}
