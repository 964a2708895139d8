//! One page in the browser: it is loaded, checked by axe-core, played if it is a game, and pressed all over.

use std::time::Duration;

use url::Url;

use super::crawl::is_broken;
use super::faults::Fault;
use super::sources::Clue;
use super::{Examiner, Gaps, game};
use crate::browser::{Browser, Control, Effect, Incident, Tab, Violation};
use crate::error::{Error, Result};
use crate::review::Layer::{self, Accessibility};
use crate::text::{count, name_some};

pub const MISSED: &str = "was not checked to its end";
const MAX_CONTROLS: usize = 80;
const MAX_VISIT: Duration = Duration::from_secs(120);

/// What comes of a request to another origin here, of a prompt that nobody answers, and of a codec that Chromium lacks.
const ERRORS_CAUSED_BY_QUORATE: [&str; 4] =
    ["Failed to fetch", "Network Error", "NotAllowedError", "NotSupportedError"];

#[derive(Default)]
pub struct AgentSession {
    pub faults: Vec<Fault>,
    pub gaps: Gaps,
    /// As scripts left it, and at which address.
    pub html: Option<(Url, String)>,
    /// Faults that may only come of a script that was kept out.
    unsure: Vec<Fault>,
    needed_origins: Vec<String>,
    optional_origins: Vec<String>,
    lacks_styles: bool,
    has_had_axe: bool,
}

fn allow(origins: &[String]) -> String {
    format!("pages need {0}; `--allow-origin {0}` lets them load it", origins.first().map_or("", String::as_str))
}

impl Examiner<'_> {
    pub(super) async fn visit(&self, browser: &Browser, url: &Url) -> AgentSession {
        let mut visit = AgentSession::default();
        let work = async {
            let tab = browser.tab().await?;
            let slow = || Err(Error::new(format!("it took over {} s", MAX_VISIT.as_secs()), ""));
            let ended = tokio::time::timeout(MAX_VISIT, self.work_through(&tab, url, &mut visit))
                .await
                .unwrap_or_else(|_| slow());
            tab.close().await;
            ended
        };
        if let Err(error) = work.await {
            let gap = format!("{} {MISSED}: {}", url.path(), self.site.plain(&error.cause));
            let layers = [Layer::Browser].into_iter().chain((!visit.has_had_axe).then_some(Accessibility));
            visit.gaps.extend(layers.map(|layer| (layer, gap.clone())));
        }
        if visit.needed_origins.is_empty() {
            visit.faults.append(&mut visit.unsure);
        } else {
            let missed = if visit.unsure.is_empty() { String::new() } else { format!("{} {MISSED}: ", url.path()) };
            visit.gaps.push((Layer::Browser, missed + &allow(&visit.needed_origins)));
        }
        visit
    }

    async fn work_through(&self, tab: &Tab<'_>, url: &Url, visit: &mut AgentSession) -> Result<()> {
        tab.open(url).await?;
        // A router or a redirect may have moved on. A page that only leads off the site has nothing to check.
        let landed = super::crawl::address(&tab.url().await?);
        if landed.origin() != url.origin() {
            return Ok(());
        }
        self.note_incidents(tab, url, "When it loads", visit).await?;
        visit.html = Some((landed, tab.html().await?));
        if let Ok(axe) = &self.axe {
            let mut violations = tab.violations(axe).await?;
            if visit.lacks_styles && violations.extract_if(.., |violation| is_about_colour(violation)).count() > 0 {
                visit.gaps.push((
                    Accessibility,
                    "colours were not judged without other origins' styles; see `--allow-origin`".to_owned(),
                ));
            }
            visit.faults.extend(violations.into_iter().filter_map(|violation| violated(url, violation)));
            visit.has_had_axe = true;
        }
        if self.hands_off.is_some() {
            return Ok(());
        }
        let is_a_game = tab.is_a_game().await?;
        if is_a_game {
            let (faults, gaps) = game::judge(url, &tab.play(url).await?);
            visit.unsure.extend(faults);
            visit.gaps.extend(gaps.into_iter().map(|gap| (Layer::Browser, gap)));
            self.note_incidents(tab, url, "When it is played", visit).await?;
        }
        self.press_all(tab, url, is_a_game, visit).await
    }

    async fn press_all(&self, tab: &Tab<'_>, url: &Url, is_a_game: bool, visit: &mut AgentSession) -> Result<()> {
        let mut done = Vec::new();
        let mut idle = Vec::new();
        while let Some(control) = tab.next_control(&done).await? {
            if done.len() == MAX_CONTROLS {
                visit.gaps.push((Layer::Browser, format!("{} has more than {MAX_CONTROLS} controls", url.path())));
                break;
            }
            done.push(control.key.clone());
            match press(tab, url).await? {
                // In a game most presses are out of turn.
                Effect::Nothing if !is_a_game => idle.push(control.clone()),
                Effect::Nothing => {}
                effect => visit.unsure.extend(dead(url, &control, &effect)),
            }
            self.note_incidents(tab, url, &format!("When {} is pressed", control.name), visit).await?;
            // "Previous" does nothing until "Next" has been pressed.
            if idle.last() != Some(&control) && done.len() * idle.len() <= MAX_CONTROLS {
                for earlier in std::mem::take(&mut idle) {
                    if !tab.choose(&earlier).await? || press(tab, url).await? == Effect::Nothing {
                        idle.push(earlier);
                    } else {
                        self.note_incidents(tab, url, &format!("When {} is pressed", earlier.name), visit).await?;
                    }
                }
            }
        }
        visit.unsure.extend(idle.iter().filter_map(|control| dead(url, control, &Effect::Nothing)));
        Ok(())
    }

    async fn note_incidents(&self, tab: &Tab<'_>, page: &Url, when: &str, visit: &mut AgentSession) -> Result<()> {
        let optional = tab.optional_scripts().await?;
        let on = page.path();
        for incident in tab.incidents() {
            match incident {
                Incident::BlockedScript(url) if optional.iter().any(|script| script == url.as_str()) => {
                    visit.optional_origins.push(url.origin().ascii_serialization())
                }
                Incident::BlockedScript(url) => visit.needed_origins.push(url.origin().ascii_serialization()),
                Incident::BlockedStyle(_) => visit.lacks_styles = true,
                Incident::Exception { message, .. }
                    if ERRORS_CAUSED_BY_QUORATE.iter().any(|words| message.contains(words)) => {}
                Incident::Exception { message, place } => {
                    // The name may be one that such a script would have defined after all.
                    if message.starts_with("ReferenceError") {
                        visit.needed_origins.append(&mut visit.optional_origins);
                    }
                    let message = self.site.plain(&message);
                    let (url, line) = place.filter(|(url, _)| url.origin() == page.origin()).unzip();
                    let clue = Clue { line, ..Clue::on(url.as_ref().unwrap_or(page), Vec::new()) };
                    let body = format!("{when}, the page {on} throws this, and the rest of that code does not run.");
                    visit.unsure.push(
                        Fault::new(Layer::Browser, "exception", format!("Uncaught {message}"), body, clue).severe(),
                    );
                }
                Incident::Failed { url, status } => {
                    // Browsers ask for the icon unbidden, and a form that is sent to its own page is reported as such.
                    if url.origin() == page.origin()
                        && is_broken(status)
                        && url.path() != "/favicon.ico"
                        && (url.path() != on || status == 500)
                    {
                        let path = url.path();
                        let name = crate::paths::split(url.path()).1;
                        let clue = Clue::on(page, vec![path.to_owned(), path[1..].to_owned(), name.to_owned()]);
                        let body = format!("{when}, the page {on} asks for {path}, which answers {status}.");
                        let fault =
                            Fault::new(Layer::Browser, "request", format!("The request for {path} fails"), body, clue);
                        visit.faults.push(fault.severe().because_missing(&url));
                    }
                }
            }
        }
        Ok(())
    }
}

/// A press that takes the tab away after all has plainly done something.
async fn press(tab: &Tab<'_>, url: &Url) -> Result<Effect> {
    match tab.press_chosen().await {
        Err(_) => tab.open(url).await.map(|()| Effect::Something),
        effect => effect,
    }
}

fn dead(url: &Url, control: &Control, effect: &Effect) -> Option<Fault> {
    let name = &control.name;
    let on = url.path();
    let clue = Clue::on(url, control.clues.clone());
    let nothing = |why: &str| {
        Fault::new(Layer::Browser, "dead-control", format!("{name} does nothing"), format!("On {on}, {why}."), clue)
    };
    match effect {
        Effect::Something => None,
        Effect::Nothing => Some(nothing("pressing it changes nothing on the page, stores nothing and sends nothing")),
        Effect::Unwired => Some(nothing("no code listens to it, and it belongs to no form or link"))
            .map(|fault| if name.starts_with("the link") { fault } else { fault.severe() }),
        Effect::FormGoesNowhere(form) => {
            let body = format!(
                "Sending it on {on} loses what was typed: it has no `action` that takes it, and no script does."
            );
            let title = format!("{} on {on} has no action, so it sends nowhere", form.name);
            Some(Fault::new(Layer::Browser, "form", title, body, Clue::on(url, form.clues.clone())).severe())
        }
    }
}

fn is_about_colour(violation: &Violation) -> bool {
    matches!(violation.id.as_str(), "color-contrast" | "link-in-text-block")
}

fn violated(url: &Url, violation: Violation) -> Option<Fault> {
    let (first, others) = violation.elements.split_first()?;
    let advice: Vec<&str> =
        violation.advice.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("Fix ")).collect();
    let mut body = format!(
        "On {}, axe-core's rule `{}` fails for {}: {}.",
        url.path(),
        violation.id,
        first.name,
        advice[..advice.len().min(3)].join("; ").trim_end_matches('.')
    );
    if !others.is_empty() {
        let names: Vec<&str> = others.iter().map(|element| element.name.as_str()).collect();
        body += &format!(" It also fails for {}: {}.", count(others.len(), "more element"), name_some(&names, 8));
    }
    // Colours come from a style sheet that pages share, so they are one finding.
    let title = if is_about_colour(&violation) {
        violation.help.clone()
    } else {
        format!("{}: {}", violation.help, first.name)
    };
    let fault = Fault::new(Accessibility, &violation.id, title, body, Clue::on(url, first.clues.clone()));
    Some(if violation.is_critical { fault.severe() } else { fault })
}
