//! The `visual` and `performance` axes: the base against the head.

use std::time::Duration;

use super::commands::Place;
use super::{Run, pictures, verifying};
use crate::browser::{Browser, Incident};
use crate::checks::Diagnostic;
use crate::error::{Error, Result};
use crate::git::{Renames, Snapshot};
use crate::review::{
    Axis, AxisName, AxisResult, Finding, Kind, Priority, Reviewer, Space, VISUAL_CHANGE, compare_times,
};
use crate::site::Files;
use crate::space::{Replaced, file_diagnostics};
use crate::text::{count, digest, last_lines};
use crate::{home, paths};

const PAIRS: usize = 7;

/// Whether this head has yet to be measured.
pub fn is_due(space: &Space, name: AxisName) -> bool {
    space.meta.round.measured.iter().all(|axis| axis.name != name || axis.result == AxisResult::Unavailable)
}

/// Two pictures of one thing: its name, the file that it is, and the base's and the head's PNG.
type Pair = (String, Option<String>, [Vec<u8>; 2]);

impl Run<'_> {
    pub(super) fn measure(&self) -> Result<()> {
        let settings = self.workflows.settings_and_commands(self.opened).0;
        let review = self.space.review();
        let pages = self.workflows.config.visual_pages(&settings);
        let is_a_snapshot = |path: &str| {
            path.ends_with(".png") && (paths::is_test(path) || path.contains("snapshot") || path.contains("screenshot"))
        };
        let has_pictures = !pages.is_empty() || review.space.change.files.iter().any(|file| is_a_snapshot(&file.path));
        let had_pictures = review.space.nodes.values().any(|node| node.rule.as_deref() == Some(VISUAL_CHANGE));
        if (has_pictures || had_pictures) && is_due(&review.space, AxisName::Visual) {
            self.settle(AxisName::Visual, !pages.is_empty(), self.compare_pictures(&pages, &is_a_snapshot))?;
        }
        match &self.commands.bench {
            Some(command) if is_due(&review.space, AxisName::Performance) => {
                self.settle(AxisName::Performance, false, self.time(command))
            }
            _ => Ok(()),
        }
    }

    fn settle(&self, name: AxisName, gated: bool, outcome: Result<(AxisResult, String)>) -> Result<()> {
        let (result, detail) = outcome.unwrap_or_else(|error| (AxisResult::Unavailable, error.to_string()));
        self.store("an axis was measured", |space| {
            space.meta.round.measured.retain(|axis| axis.name != name);
            space.meta.round.measured.push(Axis { name, result, gated, detail });
            Ok(())
        })
    }

    /// Each with whether the page is missing.
    fn pictures_of(&self, head: Snapshot, place: Place, pages: &[String]) -> Result<Vec<(Vec<u8>, bool)>> {
        let started = self.start(Files { snapshot: head, ignored_in: None, built_in: None }, place)?;
        let said: String = started.diagnostics.iter().map(|found| format!(". {}", found.finding.body)).collect();
        let site = started.site;
        let site = site
            .map_err(|why| Error::new(format!("the site did not come up: {why}{said}"), "Check `commands.serve`."))?;
        let config = self.workflows.config;
        let environment = self.workflows.environment;
        let origins = [verifying::origins(config, &[])?, site.origins()].concat();
        self.say(format!("taking pictures of {}", count(pages.len(), "page")));
        self.block_on(async {
            let browser = Browser::launch(config, environment, &origins).await?;
            let mut pictures = Vec::new();
            for page in pages {
                let url = site.url.join(page).ok().filter(|url| url.origin() == site.url.origin());
                let tab = browser.tab().await?;
                tab.open(
                    &url.ok_or_else(|| {
                        Error::new(format!("`{page}` is not on the site"), "Give `visual.pages` paths.")
                    })?,
                )
                .await?;
                pictures.push((tab.picture().await?, tab.has_failed().await?));
                // Two pictures of the same blank or unstyled page would pass.
                let optional = tab.optional_scripts().await?;
                for incident in tab.incidents() {
                    if let Incident::BlockedScript(url) | Incident::BlockedStyle(url) = incident
                        && !optional.contains(&url.to_string())
                    {
                        let cause = format!("the page {page} needs {}", url.origin().ascii_serialization());
                        return Err(Error::new(cause, "Add that to `browser.origins`."));
                    }
                }
                tab.close().await;
            }
            Ok(pictures)
        })?
    }

    /// Keeps the picture of a finding, by what that matched.
    pub(super) fn save_picture(&self, matched: &str, png: &[u8]) -> Result<std::path::PathBuf> {
        let folder = self.workflows.environment.home.data.join("pictures");
        let file = folder.join(format!("{}-{matched}.png", self.opened.id.0));
        home::create_private_folder(&folder)?;
        home::replace_file(&file, png).map(|()| file)
    }

    fn compare_pictures(&self, pages: &[String], is_a_snapshot: &dyn Fn(&str) -> bool) -> Result<(AxisResult, String)> {
        let head = self.writable()?;
        let mut pairs = Vec::<Pair>::new();
        if !pages.is_empty() {
            let before = self.pictures_of(head.at(&head.base), Place::Base, pages)?;
            let both = before.into_iter().zip(self.pictures_of(head.clone(), Place::Head, pages)?);
            for (page, ((before, was_missing), (after, is_missing))) in pages.iter().zip(both) {
                if was_missing && is_missing {
                    let cause = format!("the page {page} is in neither the base nor the head");
                    return Err(Error::new(cause, "Correct `visual.pages`."));
                }
                let name = format!("The page {page}{}", if is_missing { ", which no longer loads," } else { "" });
                pairs.push((name, None, [before, after]));
            }
        }
        for entry in head.entries(Renames::Find)?.into_iter().filter(|entry| is_a_snapshot(&entry.path)) {
            if let Some((old, new)) = entry.old.zip(entry.new) {
                pairs.push((
                    format!("The snapshot {}", entry.path),
                    Some(entry.path),
                    [head.bytes(&old)?, head.bytes(&new)?],
                ));
            }
        }
        let mut diagnostics = Vec::new();
        let mut files = Vec::new();
        for (name, path, [before, after]) in &pairs {
            let Some(difference) = pictures::compare(before, after)? else { continue };
            let title = format!("{name} looks different");
            let body = format!("{:.2}% of its pixels differ from the base. Is that meant?", difference.share * 100.0);
            let finding =
                Finding { body, path: path.clone(), ..Finding::new(Kind::Question, Priority::P2, title, 1.0) };
            let diagnostic =
                Diagnostic::new(VISUAL_CHANGE, &digest(32, [name.as_bytes(), &difference.picture]), finding);
            files.push((diagnostic.matched.clone(), self.save_picture(&diagnostic.matched, &difference.picture)?));
            diagnostics.push(diagnostic);
        }
        self.store("pictures were compared", |space| {
            space.meta.round.pictures = files.into_iter().collect();
            file_diagnostics(
                space,
                &head,
                Replaced { by: Reviewer::Checks, is_own: &|rule| rule == VISUAL_CHANGE, is_settled: &|_| true },
                diagnostics,
            )
        })?;
        let result = if pairs.is_empty() { AxisResult::Unavailable } else { AxisResult::Pass };
        Ok((result, format!("{} compared", count(pairs.len(), "picture"))))
    }

    /// The first run of each side is not counted: it builds, and fills caches.
    fn time(&self, command: &str) -> Result<(AxisResult, String)> {
        let head = self.writable()?;
        let permission = self.workflows.for_command(command);
        let sandboxes = [
            self.sandbox(&permission, &head.at(&head.base), Place::Base)?.0,
            self.sandbox(&permission, &head, Place::Head)?.0,
        ];
        let mut times: [Vec<Duration>; 2] = Default::default();
        for pair in 0..=PAIRS {
            self.say(format!("benchmark, pair {} of {}: {command}", pair + 1, PAIRS + 1));
            for side in [pair % 2, 1 - pair % 2] {
                let (ran, time) = sandboxes[side].run(command, &self.options.cancel)?;
                if !ran.passed() {
                    let cause =
                        format!("`{command}` fails on the {}: {}", ["base", "head"][side], last_lines(&ran.output, 3));
                    return Err(Error::new(cause, "Fix it, or change `commands.bench`."));
                }
                times[side].extend((pair > 0).then_some(time));
            }
        }
        Ok(compare_times(times))
    }
}
