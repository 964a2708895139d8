//! The demo: a small repository in a temporary folder, and an app whose seats replay a recording.

use std::sync::Arc;

use serde::Deserialize;
use tempfile::TempDir;

use super::App;
use crate::config::Config;
use crate::environment::Environment;
use crate::error::{Context, Error, Result};
use crate::git::{LocalTarget, SampleCommit, Target, write_sample};
use crate::text::digest;

/// Removes the repository and its store when dropped.
pub struct Demo(#[expect(dead_code, reason = "kept only to be dropped")] TempDir);

#[derive(Deserialize)]
struct Sample {
    commit: Vec<Commit>,
}

#[derive(Deserialize)]
struct Commit {
    branch: String,
    message: String,
    files: std::collections::BTreeMap<String, String>,
}

impl Demo {
    pub fn target() -> Target {
        Target::Local(LocalTarget::Range { base: "main".to_owned(), head: "coupons".to_owned() })
    }

    /// With `is_live`, the user's own models take the seats.
    pub fn build(mut environment: Environment, is_live: bool) -> Result<(App, Self)> {
        let folder =
            tempfile::Builder::new().prefix("quorate-demo-").tempdir().at_path("write in", &std::env::temp_dir())?;
        environment.folder = folder.path().join("shop");
        environment.home.data = folder.path().join("data");
        let sample: Sample =
            toml::from_str(include_str!("../../demo/repository.toml")).expect("the bundled sample is valid");
        // Made up here, so that no scanner finds a key in Quorate's own source.
        let key = |prefix: &str, length| format!("{prefix}{}", digest(length, ["not a real key"]));
        let fill = |text: &str| {
            text.replace("{{PAYMENT_KEY}}", &key("sk_live_", 32)).replace("{{MAPS_KEY}}", &key("AIza", 35))
        };
        let commits: Vec<SampleCommit> = (sample.commit.iter())
            .map(|commit| SampleCommit {
                branch: &commit.branch,
                message: &commit.message,
                files: commit.files.iter().map(|(path, text)| (path.as_str(), fill(text))).collect(),
            })
            .collect();
        write_sample(&environment.folder, &commits)?;

        let mut app = App::new(environment)?;
        if is_live && !app.models().has_model() {
            return Err(Error::new("no model is set up", "Run `quorate setup`, or leave out --live."));
        }
        if !is_live {
            let Config { theme, view, keys, .. } = app.config.clone();
            app = App::with(app.environment, Config { theme, view, keys, ..Config::default() });
            let recording = serde_json::from_str(include_str!("../../demo/recording.json"));
            app.recording = Some(Arc::new(recording.expect("the bundled recording is valid")));
        }
        app.is_demo = true;
        Ok((app, Self(folder)))
    }
}
