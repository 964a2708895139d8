//! Verifies a project: the panel reads it while the other layers try the running site.

use std::collections::BTreeMap;

use url::Url;

use super::commands::Place;
use super::starting::Started;
use super::workers::reviewer;
use super::{Permission, Run};
use crate::browser::Browser;
use crate::config::Config;
use crate::error::{Context, Error, Result};
use crate::git::Snapshot;
use crate::panel::work::Worker;
use crate::review::{Extent, Layer, Reviewer, SpaceKind, VERIFY_RULES, Verification, VerifyInput, Word};
use crate::site::{Examination, Examiner, Files, Site, axe, plan};
use crate::space::{Replaced, file_diagnostics};

/// As people type one: `localhost:3000` will do.
pub fn web_address(text: &str) -> Result<Url> {
    let text = text.trim();
    let url = Url::parse(&if text.contains("://") { text.to_owned() } else { format!("http://{text}") }).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Error::new(format!("`{text}` is not a web address"), "Give one such as http://localhost:3000."))
}

pub fn origins(config: &Config, more: &[String]) -> Result<Vec<Url>> {
    config.browser.origins.iter().chain(more).map(|origin| web_address(origin)).collect()
}

pub fn check_input(config: &Config, input: &VerifyInput, fix: bool) -> Result<()> {
    input.url.as_deref().map(web_address).transpose()?;
    input.plan.as_deref().map(plan::read).transpose()?;
    if fix && input.url.is_some() {
        let cause = "a fix cannot be verified on a site that Quorate did not start";
        return Err(Error::new(cause, "Set `commands.serve` and leave out --url, or leave out --fix."));
    }
    origins(config, &input.origins).map(drop)
}

impl Run<'_> {
    /// `original` is the user's folder, of which this run's snapshot may be a patched copy.
    pub(super) fn verify(&self, input: &VerifyInput, original: &Snapshot) -> Result<()> {
        self.store("verifying", |space| {
            space.kind = std::sync::Arc::new(SpaceKind::Verification(Verification {
                input: input.clone(),
                ..Verification::default()
            }));
            space.meta.round.repair = None;
            Ok(())
        })?;
        std::thread::scope(|scope| {
            let panel = scope
                .spawn(|| self.workflows.pipeline.run_panel(self.opened, self.space, &self.options.for_pipeline()));
            let layers = self.try_the_site(input, original);
            panel.join().map_err(|_| "it panicked").context("the panel stopped", "Run it again.")?.and(layers)
        })
    }

    fn try_the_site(&self, input: &VerifyInput, original: &Snapshot) -> Result<()> {
        let workflows = self.workflows;
        let head = self.writable()?;
        let folder = self.opened.workdir.clone().unwrap_or_default();
        let mut promises = input.plan.as_deref().map(plan::read).transpose()?.unwrap_or_default();
        let started = match &input.url {
            Some(url) => Started::with(Ok(Site::elsewhere(web_address(url)?))),
            None => {
                let ignored_in = Some((folder.clone(), original.clone()));
                self.start(Files { snapshot: head.clone(), ignored_in, built_in: None }, Place::Head)?
            }
        };
        let site = &started.site;
        let refusal = input.url.as_deref().and_then(|url| self.permit(&Permission::to_press(url)).err());
        let origins =
            [origins(workflows.config, &input.origins)?, site.iter().flat_map(Site::origins).collect()].concat();
        let nothing_ran = |why: &str| Examination {
            extents: BTreeMap::from(
                [Layer::LinksSeo, Layer::Accessibility, Layer::Browser]
                    .map(|layer| (layer, Extent::Unavailable(why.to_owned()))),
            ),
            ..Examination::default()
        };
        let (mut examination, tested) = self.block_on(async {
            let Ok(site) = &site else {
                let examination = nothing_ran(site.as_ref().err().map_or("", String::as_str));
                return Ok((examination, self.test(&head, &mut promises, None).await?));
            };
            let wanted_axe = async {
                crate::browser::find(workflows.config, workflows.environment)?;
                axe::source(workflows.config, workflows.environment, &folder).await
            };
            let (browser, axe) =
                tokio::join!(Browser::launch(workflows.config, workflows.environment, &origins), wanted_axe);
            let browser = browser.as_ref().map_err(Clone::clone);
            let hands_off = refusal.as_ref().map(ToString::to_string);
            let examiner = Examiner {
                site,
                snapshot: &head,
                browser: browser.clone(),
                axe,
                hands_off,
                progress: &|activity| self.say(activity),
            };
            let examination = match examiner.examine(&mut promises).await {
                Err(error) if !self.plan.servers.is_empty() => {
                    let (why, diagnostic) =
                        started.gave_no_page(&head, &self.plan.servers.join(" & "), &error.cause)?;
                    Examination { diagnostics: diagnostic.into_iter().collect(), ..nothing_ran(&why) }
                }
                examination => examination?,
            };
            let hands_on = match browser {
                Ok(browser) if refusal.is_none() => Some((browser, site)),
                _ => None,
            };
            Ok::<_, Error>((examination, self.test(&head, &mut promises, hands_on).await?))
        })??;
        examination.extents.insert(Layer::Conformance, tested.extent);
        started.add_to(&mut examination);

        // Only a layer that ran can say that what it found before is gone.
        let has_run = |layer: &Layer| match examination.extents.get(layer) {
            _ if *layer == Layer::Conformance => input.plan.is_some() && site.is_ok(),
            _ if examination.has_missed_a_page => false,
            Some(Extent::Unavailable(_)) => false,
            _ => *layer != Layer::Browser || refusal.is_none(),
        };
        let settled: Vec<String> = Layer::ALL.iter().copied().filter(has_run).map(|layer| layer.rule("")).collect();
        let has_started =
            |rule: &str| site.is_ok() && ["start", "build"].iter().any(|name| rule == Layer::Browser.rule(name));
        let is_own = |rule: &str| rule.starts_with(VERIFY_RULES);
        let mut pictures = BTreeMap::new();
        for (matched, picture) in &examination.pictures {
            pictures.insert(matched.clone(), self.save_picture(matched, picture)?);
        }
        self.store("the site was tried", |space| {
            space.meta.round.pictures = pictures;
            let has_run = |rule: &str| has_started(rule) || settled.iter().any(|layer| rule.starts_with(layer));
            let is_settled = |node: &crate::review::Node| node.rule.as_deref().is_some_and(has_run);
            file_diagnostics(
                space,
                &head,
                Replaced { by: Reviewer::Checks, is_own: &is_own, is_settled: &is_settled },
                examination.diagnostics,
            )?;
            let replaced =
                Replaced { by: reviewer(Worker::Tester), is_own: &is_own, is_settled: &|_| tested.is_complete };
            file_diagnostics(space, &head, replaced, tested.diagnostics)?;
            space.kind = std::sync::Arc::new(SpaceKind::Verification(Verification {
                input: input.clone(),
                extents: examination.extents,
                reach: examination.reach,
                promises,
            }));
            Ok(())
        })?;
        self.space.recall()
    }
}
