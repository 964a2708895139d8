//! Exactly one review, whole, wherever a publish is cut off.

use super::Case;
use crate::support::hosted::Hosted;
use crate::support::proxy::{Exchange, Mishap};
use crate::support::*;

/// The requests of a publish that nothing disturbs, and the position of the first that changes anything.
fn undisturbed<F: Hosted>() -> (Vec<Exchange>, usize) {
    let case = Case::<F>::with_findings();
    let before = case.proxy.exchanges().len();
    case.run_publish().ok();
    let requests = case.proxy.exchanges().split_off(before);
    let first_write = requests.iter().position(Exchange::is_write).unwrap();
    (requests, first_write)
}

/// Publishes, with `mishap` at this request. A publisher that is left waiting is killed.
fn disturb<F: Hosted>(case: &Case<F>, position: usize, mishap: Mishap) {
    case.proxy.plan(position, mishap);
    let mut publisher = case.publish().spawn().unwrap();
    if mishap == Mishap::Hang {
        eventually(
            || format!("request {position}"),
            || case.proxy.is_hanging() || publisher.try_wait().unwrap().is_some(),
        );
        publisher.kill().unwrap();
    }
    let output = publisher.wait_with_output().unwrap();
    case.proxy.recover();
    if output.status.success() {
        case.assert_one_whole_review(&format!("a success despite {mishap:?} at request {position}"));
    }
}

/// `for_writes` are tried at each write, and the first of them at each read too.
fn at_every_request<F: Hosted>(for_writes: &[Mishap]) {
    let (requests, first_write) = undisturbed::<F>();
    // The reads before the first write change nothing, so one pull request does for all of them.
    let mut plans = vec![(0..first_write, for_writes[0])];
    for (position, request) in requests.iter().enumerate().skip(first_write) {
        let mishaps = if request.is_write() { for_writes } else { &for_writes[..1] };
        plans.extend(mishaps.iter().map(|mishap| (position..position + 1, *mishap)));
    }
    // Most of the time goes into waiting for requests that may be under way, so several run at once.
    for batch in plans.chunks(8) {
        std::thread::scope(|scope| {
            for (positions, mishap) in batch {
                scope.spawn(move || {
                    let case = Case::<F>::with_findings();
                    for position in positions.clone() {
                        disturb(&case, position, *mishap);
                    }
                    case.run_publish().ok();
                    case.assert_one_whole_review(&format!("{mishap:?} at requests {positions:?}"));
                });
            }
        });
    }
}

pub fn a_kill_at_any_request_leaves_one_whole_review<F: Hosted>() {
    at_every_request::<F>(&[Mishap::Hang]);
}

pub fn a_dropped_connection_at_any_request_leaves_one_whole_review<F: Hosted>() {
    at_every_request::<F>(&[Mishap::AnswerLost, Mishap::RequestLost]);
}

pub fn two_machines_at_once_leave_one_whole_review<F: Hosted>() {
    let mut case = Case::<F>::with_findings();
    let first = case.publish();
    case.move_to_another_machine("laptop");
    case.import_findings();
    let publishers = [first, case.publish()].map(|mut command| command.spawn().unwrap());
    let runs = publishers.map(|publisher| Run::of(publisher.wait_with_output().unwrap()));
    assert!(runs.iter().any(|run| run.status == 0), "{runs:#?}");
    case.assert_one_whole_review(&format!("{runs:#?}"));
}

/// The other machine does all of its publish while this one's first write is on its way.
pub fn a_publish_that_another_machine_overtakes_leaves_one_whole_review<F: Hosted>() {
    let mut case = Case::<F>::with_findings();
    let mut slow = case.publish();
    case.move_to_another_machine("laptop");
    case.import_findings();
    case.proxy.plan_for(Exchange::is_write, Mishap::Delay);
    let slow = slow.spawn().unwrap();
    eventually(|| "a write".to_owned(), || case.proxy.exchanges().iter().any(Exchange::is_write));
    case.run_publish().ok();
    case.proxy.recover();
    assert!(Run::of(slow.wait_with_output().unwrap()).ok().stdout.contains("Nothing new"));
    case.assert_one_whole_review("being overtaken");
}
