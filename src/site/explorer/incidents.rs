//! Turns exceptions, logged errors and failed requests into faults, one for each cause.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use url::Url;

use super::inspecting::Arrival;
use super::{Explorer, libraries};
use crate::browser::{Frame, Incident, Stage, Survey, SymptomKind};
use crate::locking::locked;
use crate::review::Layer;
use crate::site::crawl::is_broken;
use crate::site::faults::Fault;
use crate::site::sources::Clue;
use crate::site::{routes, traces};
use crate::text::pattern;

/// What comes of a prompt that nobody answers, of a codec that Chromium lacks, and of leaving a page early.
static CAUSED_BY_QUORATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "Failed to fetch$|Network Error|NotAllowedError|NotSupportedError|AbortError|ResizeObserver loop|WebSocket|WebGL",
    )
});
/// What JavaScript itself throws. No program means to.
static MISTAKE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(TypeError|ReferenceError|RangeError): |Cannot (read|set) properties of|\S is not (a function|defined|iterable)$",
    )
});
/// What frameworks say, without throwing, when a page cannot work.
static FRAMEWORK_WARNING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "Failed to resolve component|was accessed during render but is not defined|Maximum update depth exceeded|to a form field without an `onChange` handler",
    )
});
static NO_ROUTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "No routes? match(ed|es) (location|URL)|No match found for location|Cannot match any routes|Matched leaf route .* does not have an element",
    )
});
static ABOUT_A_REQUEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)JSON|status|fetch|request|response|\bHTTP|\b[45]\d\d\b"));
/// How Django, Flask, Express, Rails and Laravel refuse a form without its token.
static LACKS_TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b[CX]SRF\b|AuthenticityToken|Page Expired"));
static QUOTED_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["']([\w-]+)["']|([\w.]+) is not|component: (\S+)"#));

/// How a request went wrong.
#[derive(Clone, Copy, PartialEq)]
enum Failure {
    Status(u16),
    Unanswered,
    EndlessRedirect,
    HungUp,
}

impl Failure {
    /// For a request that got no status.
    fn of(incident: &Incident) -> Option<(&Url, Self)> {
        match incident {
            Incident::Unanswered(url) => Some((url, Self::Unanswered)),
            Incident::EndlessRedirect(url) => Some((url, Self::EndlessRedirect)),
            Incident::HungUp(url) => Some((url, Self::HungUp)),
            _ => None,
        }
    }

    fn words(self) -> String {
        match self {
            Self::Status(status) => format!("answers {status}"),
            Self::Unanswered => "never answers".to_owned(),
            Self::EndlessRedirect => "redirects without end".to_owned(),
            Self::HungUp => "hangs up".to_owned(),
        }
    }
}

fn lacks_a_mail_server(trace: &traces::Trace) -> bool {
    trace.places.iter().any(|(path, _)| path.ends_with("/smtplib.py") || path.contains("/nodemailer/"))
}

impl Explorer<'_, '_> {
    /// For a tab that has left the site, perhaps for Chromium's own error page. Returns whether a request failed.
    pub(super) async fn report_lost_page(&mut self) -> bool {
        let lost = std::mem::replace(&mut self.here, self.way.direct.start.clone());
        let mut has_failed = false;
        for (url, failure) in self.tab.incidents().iter().filter_map(Failure::of) {
            has_failed = true;
            self.report_request(url, failure).await;
        }
        self.here = lost;
        has_failed
    }

    /// Returns whether something failed that explains whatever else looks wrong.
    pub(super) async fn report_incidents(&mut self, survey: &Survey, arrival: Arrival) -> bool {
        let incidents = self.tab.incidents();
        // Asked only now, as a script may have been added since the survey.
        let is_any_blocked = incidents.iter().any(|incident| matches!(incident, Incident::BlockedScript(_)));
        let optional = if is_any_blocked { self.tab.optional_scripts().await.unwrap_or_default() } else { Vec::new() };
        self.note_blocked(&incidents, survey, &optional);
        let mut has_failed_request = false;
        let mut was_refused = false;
        for incident in &incidents {
            if let Incident::Failed { url, status, is_get, is_essential } = incident {
                was_refused |= is_essential;
                if self.is_a_fault(url, *status, *is_get, survey) {
                    has_failed_request |= is_essential;
                    self.report_request(url, Failure::Status(*status)).await;
                }
            } else if let Some((url, failure)) = Failure::of(incident) {
                has_failed_request = true;
                self.report_request(url, failure).await;
            }
        }
        let has_thrown = incidents.iter().any(|incident| matches!(incident, Incident::Exception { .. }));
        let mut has_failed = has_failed_request;
        for incident in incidents {
            let (fault, stack) = match incident {
                Incident::Exception { message, .. } | Incident::Logged { message, .. }
                    if CAUSED_BY_QUORATE.is_match(&message)
                        || (has_failed_request
                            && (arrival == Arrival::Press || ABOUT_A_REQUEST.is_match(&message))) =>
                {
                    continue;
                }
                Incident::Exception { message, stack } => {
                    self.document.has_thrown_on_load |= arrival == Arrival::Load;
                    let body = "The page throws this, and the rest of that code does not run.";
                    (self.error_fault("exception", "Uncaught ", &message, body).severe(), stack)
                }
                Incident::Logged { message, .. } if NO_ROUTE.is_match(&message) => {
                    // The router may speak of an address that the page has left since.
                    let named = message.split('"').nth(1).filter(|path| !self.here.as_str().contains(path));
                    let url = named.and_then(|path| self.here.join(path).ok()).unwrap_or_else(|| self.here.clone());
                    (dead_route(&url, "the router has no page for it"), Vec::new())
                }
                Incident::Logged { message, .. } if FRAMEWORK_WARNING.is_match(&message) && !has_thrown => {
                    (self.error_fault("warning", "", &message, "The page's framework logs this."), Vec::new())
                }
                Incident::Logged { message, stack, is_error_object } if !has_thrown && !has_failed_request => {
                    // An error that the page shows, or that a refusal explains, is how it answers bad input.
                    let words = message.split_once(": ").map_or(message.as_str(), |(_, words)| words);
                    let is_meant = was_refused || survey.text.contains(words) || words.starts_with("Warning");
                    if !MISTAKE.is_match(&message) && (!is_error_object || is_meant) {
                        continue;
                    }
                    let body = "The page catches this and only logs it, so what it was doing is left undone.";
                    (self.error_fault("caught", "Caught ", &message, body).severe(), stack)
                }
                _ => continue,
            };
            has_failed = true;
            self.report_error(fault, stack).await;
        }
        has_failed
    }

    /// An error in a loop comes many times a second.
    async fn report_error(&self, fault: Fault, stack: Vec<Frame>) {
        let identity = format!("error {} {:?} {}", fault.title, stack.first(), self.way.direct.presses.len());
        if locked(&self.shared.ledger).first(identity) {
            self.report_if_sure(fault, stack).await;
        }
    }

    fn note_blocked(&mut self, incidents: &[Incident], survey: &Survey, optional: &[String]) {
        let document = &mut self.document;
        let mut needed = Vec::new();
        for incident in incidents {
            match incident {
                Incident::BlockedScript(url) if optional.iter().any(|script| script == url.as_str()) => {
                    document.optional_origins.push(url.origin().ascii_serialization());
                }
                Incident::BlockedScript(url) if survey.scripts.iter().any(|script| script == url.as_str()) => {
                    // Some scripts make the page's styles.
                    document.lacks_styles = true;
                    document.lacks_script = true;
                    document.lacks_unknown_script |= !libraries::is_known(url);
                    document.is_crippled |= survey.awaits_framework || survey.shows(SymptomKind::Blank);
                    needed.push(url.origin().ascii_serialization());
                }
                Incident::BlockedScript(url) | Incident::BlockedData(url) => {
                    document.is_crippled = true;
                    needed.push(url.origin().ascii_serialization());
                }
                Incident::BlockedStyle(_) => document.lacks_styles = true,
                _ => {}
            }
        }
        for incident in incidents {
            // The name may be one that such a script would have defined.
            if let Incident::Exception { message, .. } | Incident::Logged { message, .. } = incident {
                let is_undefined = message.starts_with("ReferenceError");
                let may_be_theirs = is_undefined && (document.lacks_unknown_script || libraries::would_define(message));
                document.is_crippled |=
                    document.lacks_script && (may_be_theirs || message.ends_with("is not a function"));
                if is_undefined && !document.optional_origins.is_empty() {
                    document.is_crippled = true;
                    needed.append(&mut document.optional_origins);
                }
            }
        }
        for origin in needed {
            locked(&self.shared.ledger)
                .gap(format!("pages need {origin}; `--allow-origin {origin}` lets them load it"));
        }
    }

    fn is_a_fault(&self, url: &Url, status: u16, is_get: bool, survey: &Survey) -> bool {
        // Browsers ask for the icon unbidden.
        if url.path() == "/favicon.ico" || url.host() != self.shared.site.url.host() {
            return false;
        }
        // Libraries look for the translation of the browser's region before that of its language.
        let is_regional_translation = url.path().contains("en-US") && url.path().ends_with(".json");
        // An editor's new image has a bare `https://` for its address.
        if status == 404 && (is_regional_translation || url.as_str().ends_with("://")) {
            return false;
        }
        if status >= 500 {
            return true;
        }
        let pressed = self.way.whole.presses.last().map(|entry| entry.candidate.stage);
        if pressed == Some(Stage::WrongPassword) && !is_get {
            return false;
        }
        let is_the_page = *url == crate::site::crawl::address(&survey.url) && survey.status == status;
        // A router makes up addresses that a static host does not know. Links to them are for the crawl to judge.
        if is_the_page && pressed.is_none() && self.shared.site.is_static() {
            return false;
        }
        if !is_broken(status) {
            let output = self.shared.site.output();
            let answer = if is_the_page { &survey.text } else { traces::printed_since(&self.output, &output) };
            if !is_get && matches!(status, 400 | 403 | 419 | 422) && LACKS_TOKEN.is_match(answer) {
                return true;
            }
            // A form that refuses what was typed comes back to be corrected. A bare refusal is a form that does not fit its handler.
            let is_bare = is_the_page && survey.fields.is_empty() && survey.links.is_empty();
            let is_malformed = matches!(status, 400 | 415 | 422);
            return (is_bare && is_malformed && (!is_get || pressed.is_some())) || (!is_get && status == 415);
        }
        let was_typed =
            url.as_str().split(['/', '=', '&']).any(|part| part.eq_ignore_ascii_case("test") || part == "e");
        let target = self.way.whole.presses.last().and_then(|entry| entry.candidate.target.as_ref());
        let may_be_deleted =
            is_get && target != Some(url) && locked(&self.shared.ledger).has_deleted && routes::names_a_record(url);
        let is_unknown_user = pressed == Some(Stage::SignIn) && !is_the_page;
        status != 404 || !(may_be_deleted || is_unknown_user || (was_typed && pressed.is_some()))
    }

    async fn report_request(&mut self, url: &Url, failure: Failure) {
        // Whatever a router fails to load for a dead link is part of that fault.
        if let Some(target) = self.way.whole.presses.last().and_then(|entry| entry.candidate.target.as_ref())
            && target != url
            && self.shared.crawl.lock().await.trouble(target).is_some()
        {
            return;
        }
        let path = url.path();
        let name = crate::paths::split(path).1;
        let mut texts = vec![path.to_owned(), path[1..].to_owned()];
        if let Some((before_id, _)) = routes::shape(url).split_once(":id") {
            texts.push(before_id.to_owned());
        }
        texts.push(name.to_owned());
        texts.extend(self.pressed_clues());
        let page = if self.here == *url { &self.way.direct.start } else { &self.here };
        let title = format!("The request for {} fails", routes::shape(url));
        let answer = failure.words();
        let body = if page == url && !self.way.whole.presses.is_empty() {
            format!("The page {path} {answer} when its form is sent.")
        } else {
            format!("The page {} asks for {path}, which {answer}.", routes::name(page))
        };
        let mut fault =
            Fault::new(Layer::Browser, "request", title, body, Clue::on(page, texts)).severe().because_missing(url);
        if failure == Failure::Status(403) {
            fault.body += " The form is sent without a valid CSRF token.";
            fault.clue.texts = self.pressed_clues();
            fault.clue.texts.insert(0, format!("action=\"{path}\""));
        }
        if !matches!(failure, Failure::Status(..500) | Failure::EndlessRedirect) {
            // A server may log its error just after it has answered.
            let mut trace = None;
            for _ in 0..10 {
                trace = traces::last(traces::printed_since(&self.output, &self.shared.site.output()));
                if trace.is_some() || self.output.is_empty() {
                    break;
                }
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
            // A development server also hangs up when it restarts.
            if failure == Failure::HungUp && trace.is_none() {
                locked(&self.shared.ledger).gap(format!("{} hung up", routes::shape(url)));
                return;
            }
            if trace.as_ref().is_some_and(lacks_a_mail_server) {
                locked(&self.shared.ledger).gap(format!("{} needs a mail server", routes::shape(url)));
                return;
            }
            fault = fault.caused_by(trace.as_ref());
        }
        self.report(fault, Vec::new()).await;
    }

    fn pressed_clues(&self) -> Vec<String> {
        self.way.whole.presses.last().map(|entry| entry.candidate.control.clues.clone()).unwrap_or_default()
    }

    fn error_fault(&self, rule: &str, opening: &str, message: &str, body: &str) -> Fault {
        let message = self.shared.site.plain(message);
        // Without a stack that leads to the sources, a name in the message is the best clue.
        let names = QUOTED_NAME.captures_iter(&message).filter_map(|found| found.iter().skip(1).flatten().next());
        let texts = names.map(|name| name.as_str().to_owned()).chain(self.pressed_clues()).collect();
        Fault::new(Layer::Browser, rule, format!("{opening}{message}"), body, Clue::on(&self.here, texts))
    }
}

pub fn dead_route(url: &Url, why: &str) -> Fault {
    let written = routes::hash_route(url).map_or(url.path().to_owned(), |route| format!("#{route}"));
    let texts = vec![format!("\"{written}\""), format!("\"{}\"", written.trim_start_matches('#')), written];
    let shape = routes::shape(url);
    let title = format!("The link to {} is dead", &shape[shape.find('#').unwrap_or_default()..]);
    let body = format!("The site leads to {}, but {why}.", routes::name(url));
    Fault::new(Layer::Browser, "dead-route", title, body, Clue::on(url, texts)).severe().because_missing(url)
}
