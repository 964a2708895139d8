//! One suite for every forge: a fake GitHub, a fake GitLab and a real Gitea. Then what only one of them does.

mod gitlab_publishing;
mod gitlab_reading;
mod hosts;
mod interrupted;
#[cfg(unix)]
mod real_gitea;
mod suite;

use serde_json::json;

use crate::support::hosted::Hosted;
use crate::support::proxy::Proxy;
use crate::support::*;

/// A pull request with findings on lines 7 and 11, and one for the review's body.
struct Case<F> {
    world: World,
    forge: F,
    proxy: Proxy,
    url: String,
}

impl<F: Hosted> Case<F> {
    fn unreviewed() -> Self {
        let mut world = World::cart();
        let (forge, proxy) = F::open_pull(&mut world);
        Self { world, url: forge.url(), forge, proxy }
    }

    fn with_findings() -> Self {
        let case = Self::unreviewed();
        case.import_findings();
        case
    }

    fn import_findings(&self) {
        let general =
            json!({ "kind": "bug", "priority": "P2", "confidence": 0.9, "title": "There is no changelog entry" });
        let range = json!({ "priority": "P1", "path": "cart.py", "start_line": 10, "end_line": 11, "title": "Not thread safe" });
        self.world.import(&self.url, &[stale_total(), with(general.clone(), range), general]);
    }

    fn publish(&self) -> std::process::Command {
        self.world.command(&["publish", &self.url, "--yes", "--selection", "all-open"])
    }

    fn run_publish(&self) -> Run {
        Run::of(self.publish().output().unwrap())
    }

    /// The same settings and token, with a store of its own.
    fn move_to_another_machine(&mut self, name: &str) {
        let settings = std::fs::read_to_string(self.world.path("home/config.toml")).unwrap_or_default();
        write(&self.world.path(name).join("config.toml"), settings);
        self.world.set("QUORATE_HOME", self.world.path(name).to_str().unwrap());
    }

    #[track_caller]
    fn assert_one_whole_review(&self, after: &str) {
        let seen = self.forge.seen();
        let mut lines: Vec<u32> = seen.comments.iter().map(|(line, _)| *line).collect();
        lines.sort_unstable();
        let has_one_summary = matches!(&seen.summaries[..], [summary] if summary.contains("no changelog entry"));
        assert!(has_one_summary && lines == [7, 11] && !seen.has_pending, "after {after}: {seen:#?}");
    }
}

macro_rules! suite {
    ($name:ident, $forge:ty $(, #[$attribute:meta])?) => {
        mod $name {
            suite!(@tests $forge, [$(#[$attribute])?],
                suite::a_review_arrives_whole_and_is_not_sent_again,
                suite::threads_and_ci_are_read,
                suite::a_reply_whose_answer_is_lost_arrives_once,
                suite::only_the_reviewed_head_is_approved_and_merged,
                suite::a_review_begun_in_the_browser_is_taken_up,
                suite::the_inbox_has_the_request_and_a_refusal_names_the_forge,
                interrupted::a_kill_at_any_request_leaves_one_whole_review,
                interrupted::a_dropped_connection_at_any_request_leaves_one_whole_review,
                interrupted::a_publish_that_another_machine_overtakes_leaves_one_whole_review,
                interrupted::two_machines_at_once_leave_one_whole_review
            );
        }
    };
    (@tests $forge:ty, $attributes:tt, $($file:ident::$test:ident),+) => {
        $(suite!(@test $forge, $attributes, $file::$test);)+
    };
    (@test $forge:ty, [$(#[$attribute:meta])?], $file:ident::$test:ident) => {
        #[test]
        $(#[$attribute])?
        fn $test() {
            super::$file::$test::<$forge>();
        }
    };
}

suite!(on_fake_github, crate::support::github::GitHub);
suite!(on_fake_gitlab, crate::support::gitlab::GitLab);
#[cfg(unix)]
suite!(on_real_gitea, crate::support::gitea::Gitea, #[ignore = "needs Gitea, named by QUORATE_TEST_GITEA"]);
