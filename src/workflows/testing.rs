//! The tester: a model that checks the plan promise by promise, in the browser where there is one.

use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;

use super::Run;
use super::workers::{BrowserCall, WorkHost};
use crate::browser::{Browser, Incident, Tab};
use crate::checks::Diagnostic;
use crate::error::{Error, Result};
use crate::git::Snapshot;
use crate::panel::Stop;
use crate::panel::tools::ToolCall;
use crate::panel::work::Worker;
use crate::redact;
use crate::review::{Extent, Finding, Kind, Layer, Priority, Promise};
use crate::site::{Site, plan};
use crate::text::count;

/// Each takes several turns of one conversation.
const PROMISES_AT_ONCE: usize = 6;

pub struct Tested {
    pub diagnostics: Vec<Diagnostic>,
    pub extent: Extent,
    pub is_complete: bool,
}

impl Run<'_> {
    pub(super) async fn test(
        &self,
        head: &Snapshot,
        promises: &mut [Promise],
        stage: Option<(&Browser, &Site)>,
    ) -> Result<Tested> {
        let untested =
            |why: String| Ok(Tested { diagnostics: Vec::new(), extent: Extent::Unavailable(why), is_complete: false });
        let model = match self.model_for(Worker::Tester) {
            _ if promises.is_empty() => return untested("there is no plan; give one with --plan".to_owned()),
            Err(error) => return untested(format!("only the pages that the plan names were looked for: {error}")),
            Ok(model) => model,
        };
        let start = Arc::new(self.host_at(head)?);
        let mut diagnostics = Vec::new();
        let mut stopped = None;
        let attempt = self.attempt(Worker::Tester);
        let mut was_interrupted = false;
        let open: Vec<usize> = (0..promises.len()).filter(|index| promises[*index].is_kept.is_none()).collect();
        for some in open.chunks(PROMISES_AT_ONCE) {
            self.say(format!("testing promise {} of {}", some[0] + 1, promises.len()));
            let list: String = some.iter().map(|index| format!("{}. {}\n", index + 1, promises[*index].text)).collect();
            let (sender, calls) = mpsc::unbounded_channel();
            let host = WorkHost::new(&start, stage.map(|_| sender));
            let setting =
                if stage.is_some() { "The site is running; its first page is /." } else { "There is no browser." };
            let assignment = Worker::Tester.assignment(&[("promises", &list), ("setting", setting)], attempt);
            let ending = tokio::select! {
                ending = host.converse(&model, &assignment) => ending,
                error = drive(stage, calls) => Err(Stop::Failed(error)),
            };
            was_interrupted |= !matches!(ending, Ok(_) | Err(Stop::FellShort(_)));
            stopped = stopped.or(ending.err().map(|stop| stop.error().clone()));
            let output = host.output().clone();
            for report in output.promises.iter().rev().filter(|report| some.contains(&report.number.wrapping_sub(1))) {
                let promise = &mut promises[report.number - 1];
                if promise.is_kept.is_some() {
                    continue;
                }
                promise.is_kept = Some(report.kept);
                promise.evidence = redact::mask(report.evidence.trim()).into_owned();
                if let Some(path) = report.path.as_deref()
                    && !report.kept
                {
                    let body = format!("The plan says “{}”. {}", promise.text, promise.evidence);
                    let line = report.line.unwrap_or(1);
                    let finding =
                        Finding { body, ..Finding::new(Kind::Bug, Priority::P1, plan::title_for(promise), 0.8) };
                    diagnostics.push(Diagnostic::new(
                        &Layer::Conformance.rule("promise"),
                        &promise.text,
                        finding.at(path, line, line),
                    ));
                }
            }
            let journey = |node: crate::review::Node| {
                Diagnostic::new(&Layer::Browser.rule("journey"), &node.finding.title.clone(), node.finding)
            };
            diagnostics.extend(output.nodes.into_iter().map(journey));
        }
        let unchecked = promises.iter().filter(|promise| promise.is_kept.is_none()).count();
        if (unchecked > 0 || stopped.is_some()) && !was_interrupted {
            self.note_shortfall(Worker::Tester)?;
        }
        let why = stopped.as_ref().map(|error| format!(": {error}")).unwrap_or_default();
        let extent = match unchecked {
            0 if stage.is_none() => Extent::Partial("the promises were checked in the source only".to_owned()),
            0 => Extent::Whole(format!("{} checked", count(promises.len(), "promise"))),
            _ if unchecked == open.len() && stopped.is_some() => {
                Extent::Unavailable(format!("the tester stopped{why}"))
            }
            _ => Extent::Partial(format!("{} not checked{why}", count(unchecked, "promise"))),
        };
        Ok(Tested { diagnostics, extent, is_complete: unchecked == 0 && stopped.is_none() })
    }
}

/// Carries out the tester's browser calls. It returns only if there is no tab to be had.
async fn drive(stage: Option<(&Browser, &Site)>, mut calls: mpsc::UnboundedReceiver<BrowserCall>) -> Error {
    if let Some((browser, site)) = stage {
        let tab = match browser.tab().await {
            Ok(tab) => tab,
            Err(error) => return error,
        };
        while let Some((call, answer)) = calls.recv().await {
            let shown = |text: &str| redact::mask(&browser.without_account(&site.plain(text))).into_owned();
            let done = act(&tab, site, call).await;
            _ = answer.send(done.map(|text| shown(&text)).map_err(|error| shown(&error.to_string())));
        }
    }
    std::future::pending().await
}

async fn act(tab: &Tab<'_>, site: &Site, call: ToolCall) -> Result<String> {
    let off_site = || Error::new("that leaves the site", "Open one of its pages.");
    match call {
        ToolCall::OpenPage(page) => {
            tab.open(
                &site.url.join(&page.path).ok().filter(|url| url.origin() == site.url.origin()).ok_or_else(off_site)?,
            )
            .await?
        }
        _ if tab.url().await?.origin() != site.url.origin() => {
            return Err(Error::new("no page of the site is open", "Call open_page."));
        }
        ToolCall::Click(click) => tab.click(&click.target).await?,
        ToolCall::TypeText(typing) => tab.type_into(&typing.target, &typing.text).await?,
        ToolCall::PressKey(press) => {
            for key in press.keys.split_whitespace().take(50) {
                tab.press_key(key).await?;
            }
            tab.settle().await?;
        }
        ToolCall::Wait(wait) => tokio::time::sleep(Duration::from_millis(wait.milliseconds.min(5000))).await,
        _ => return Err(Error::new("that is not for the browser", "Use another tool.")),
    }
    if tab.url().await?.origin() != site.url.origin() {
        return Err(off_site());
    }
    let mut text = tab.read().await?;
    for incident in tab.incidents().into_iter().take(10) {
        _ = match incident {
            Incident::Exception { message, stack } => {
                write!(
                    text,
                    "\nUncaught {message}{}",
                    stack.first().map(|frame| format!(" at {}:{}", frame.url, frame.line + 1)).unwrap_or_default()
                )
            }
            Incident::Failed { url, .. } if url.path() == "/favicon.ico" => Ok(()),
            Incident::Logged { message, is_error_object: true, .. } => write!(text, "\nLogged {message}"),
            Incident::Unanswered(url) | Incident::HungUp(url) => write!(text, "\n{url} never answered"),
            Incident::EndlessRedirect(url) => write!(text, "\n{url} redirects without end"),
            Incident::Logged { .. } => Ok(()),
            Incident::Failed { url, status, .. } => write!(text, "\n{url} answered {status}"),
            Incident::BlockedScript(url) | Incident::BlockedStyle(url) | Incident::BlockedData(url) => {
                write!(text, "\n{url} is off the site, and was not loaded")
            }
        };
    }
    Ok(text)
}
