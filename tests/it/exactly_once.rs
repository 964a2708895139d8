//! One review, whatever happens to the connection, the process or the machine.

use serde_json::json;

use crate::support::github::{Fault, GitHub, PULL};
use crate::support::*;

const ALL: [&str; 5] = ["publish", PULL, "--yes", "--selection", "all-open"];

fn hosted() -> (World, GitHub) {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    world.import(PULL, &[stale_total()]);
    (world, github)
}

fn times_said(github: &GitHub) -> usize {
    json!(github.state().reviews).to_string().matches("old cached sum").count()
}

#[test]
fn exactly_one_review_exists_whatever_github_answers() {
    let faults = [
        (Fault::StoreThenFail, 0, 1),
        (Fault::StoreThenDrop, 0, 1),
        (Fault::StoreThenGoDown, 2, 1),
        (Fault::Fail, 2, 2),
        (Fault::Throttle(42), 2, 2),
        (Fault::RejectAnchor, 0, 2),
    ];
    for (fault, first_status, posts) in faults {
        let (world, github) = hosted();
        github.state().faults.push_back(fault);
        assert_eq!(world.run(&ALL).status, first_status);
        github.state().is_down = false;
        world.run(&ALL).ok();
        github.only_review();
        assert_eq!((times_said(&github), github.state().posts), (1, posts));
    }
}

#[test]
fn comments_that_github_dropped_from_a_review_are_still_sent() {
    let (world, github) = hosted();
    github.state().faults.push_back(Fault::KeepOnlyTheBody);
    assert!(world.run(&ALL).ok().stdout.contains("all is in the body"));
    github.only_review();
    assert_eq!(times_said(&github), 1);
}

#[test]
fn a_publisher_killed_before_the_answer_is_not_repeated_even_if_github_is_slow_to_list_it() {
    for fault in [Fault::StoreThenHang, Fault::StoreLate] {
        let (world, github) = hosted();
        github.state().faults.push_back(fault);
        let mut publisher = world.command(&ALL).spawn().unwrap();
        eventually(|| "a POST".to_owned(), || github.state().posts == 1);
        publisher.kill().unwrap();
        publisher.wait().unwrap();
        assert!(world.run(&ALL).ok().stdout.contains("Published"));
        github.only_review();
        assert_eq!(github.state().posts, 1);
    }
}

#[test]
fn a_publisher_killed_at_any_of_its_requests_leaves_one_review() {
    let (world, github) = hosted();
    let before = github.state().requests;
    world.run(&ALL).ok();
    let requests = github.state().requests - before;
    std::thread::scope(|scope| {
        for request in 1..=requests {
            scope.spawn(move || {
                let (world, github) = hosted();
                let fatal = github.state().requests + request;
                let mut publisher = world.command(&ALL).spawn().unwrap();
                while github.state().requests < fatal && publisher.try_wait().unwrap().is_none() {
                    std::thread::sleep(std::time::Duration::from_micros(200));
                }
                publisher.kill().unwrap();
                publisher.wait().unwrap();
                world.run(&ALL).ok();
                assert_eq!(github.only_review()["comments"].as_array().unwrap().len(), 1);
            });
        }
    });
}

#[test]
fn publishers_at_the_same_time_send_one_review() {
    let (world, github) = hosted();
    for publisher in [(); 4].map(|()| world.command(&ALL).spawn().unwrap()) {
        Run::of(publisher.wait_with_output().unwrap()).ok();
    }
    github.only_review();
}

#[test]
fn another_machine_posts_only_what_is_new() {
    let (mut world, github) = hosted();
    let in_the_body =
        json!({ "kind": "bug", "priority": "P2", "confidence": 0.9, "title": "There is no changelog entry" });
    world.import(PULL, std::slice::from_ref(&in_the_body));
    world.run(&ALL).ok();

    world.set("QUORATE_HOME", world.path("laptop").to_str().unwrap());
    world.import(PULL, &[stale_total(), in_the_body]);
    let run = world.run(&ALL).ok();
    assert!(run.stdout.contains("Nothing new") && run.stderr.contains("posted from elsewhere: 2 findings"), "{run:?}");

    world.set("QUORATE_HOME", world.path("third").to_str().unwrap());
    let reworded = with(stale_total(), json!({ "title": "A quantity change leaves the cached total stale" }));
    let new = json!({ "kind": "bug", "priority": "P1", "confidence": 0.9, "path": "cart.py", "start_line": 11, "title": "Unbounded memory" });
    world.import(PULL, &[reworded, new]);
    world.run(&ALL).ok();
    assert_eq!((times_said(&github), each(&github.state().reviews[1]["comments"], "line")), (1, json!([11])));
}

#[test]
fn a_review_that_was_dismissed_can_be_sent_again() {
    let (world, github) = hosted();
    world.run(&ALL).ok();
    github.state().reviews[0]["state"] = json!("DISMISSED");
    world.run(&ALL).ok();
    assert_eq!((times_said(&github), github.state().reviews.len()), (1, 2));
}

#[test]
fn a_short_rate_limit_is_waited_out_and_a_long_one_reported() {
    let (world, github) = hosted();
    github.state().faults.push_back(Fault::ThrottleRead(1800));
    let before = github.state().requests;
    world.run(&ALL).fails_with(&["rate limit", "Wait 180"]);
    assert_eq!(github.state().requests, before + 1);
    github.state().faults.push_back(Fault::ThrottleRead(1));
    world.run(&ALL).ok();
    github.only_review();
}
