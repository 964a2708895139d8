//! Looks over the state that a load or a press has led to: what went wrong, and what there is to try next.

use std::sync::Arc;
use std::time::{Duration, Instant};

use url::Url;

use super::ledger::{Entry, Progress};
use super::trail::Way;
use super::{Document, Explorer, Pending, records};
use crate::browser::{Audit, Frame, Incident, Role, Stage, Survey, SymptomKind, Violation, Width};
use crate::error::Result;
use crate::locking::locked;
use crate::review::Layer;
use crate::site::faults::Fault;
use crate::site::sources::Clue;
use crate::site::{crawl, game, routes};
use crate::text::{count, name_some};

/// How long a page may stay blank, or say that it is loading, after its requests were answered.
const MAX_WAIT: Duration = Duration::from_secs(6);
const MAX_PICTURES: usize = 60;

/// What has led to a state.
#[derive(Clone, Copy, PartialEq)]
pub enum Arrival {
    Load,
    Press,
}

/// The ledger's name for having run axe-core on a route.
pub fn audit_of(url: &Url) -> String {
    format!("audit {}", routes::name(url))
}

fn is_about_colour(violation: &Violation) -> bool {
    matches!(violation.id.as_str(), "color-contrast" | "link-in-text-block")
}

impl Explorer<'_, '_> {
    pub(super) async fn open(&mut self, url: &Url, width: Width) -> Result<()> {
        if width != self.way.width {
            self.tab.resize(width).await?;
        }
        self.way = Way::at(url, width);
        self.document = Document::default();
        self.output = self.shared.site.output();
        self.tab.open(url).await?;
        self.inspect(Arrival::Load).await.map(drop)
    }

    /// Returns whether something went wrong, which is then reported.
    pub(super) async fn inspect(&mut self, arrival: Arrival) -> Result<bool> {
        self.looks_as_before = false;
        let mut survey = self.tab.survey(false).await?;
        self.here = survey.url.clone();
        // A page that only leads off the site has nothing to check.
        if survey.url.origin() != self.shared.site.url.origin() {
            return Ok(self.report_lost_page().await);
        }
        let mut has_failed = self.report_incidents(&survey, arrival).await;
        if !has_failed && self.is_waiting(&survey) {
            let deadline = Instant::now() + MAX_WAIT;
            while self.is_waiting(&survey) && Instant::now() < deadline {
                tokio::time::sleep(Duration::from_millis(100)).await;
                self.tab.settle().await?;
                survey = self.tab.survey(false).await?;
            }
            has_failed = self.report_incidents(&survey, arrival).await;
        }
        self.here = survey.url.clone();
        self.is_past_sign_in = !survey.asks_for_password && survey.status < 400;
        self.offers_sign_out = survey.controls.iter().any(|control| control.stage == Stage::SignOut);
        self.stored.clone_from(&survey.stored);
        if !survey.is_page || survey.status >= 400 {
            return Ok(has_failed);
        }
        self.note_text(&survey);
        self.report_symptoms(&survey.url, &survey.symptoms, has_failed).await;
        let is_new_route = locked(&self.shared.ledger).first(format!("route {}", routes::name(&survey.url)));
        self.check_fields(&survey, is_new_route, has_failed).await?;
        self.check_record_link(&survey, is_new_route && !has_failed).await;
        let has_new_controls = self.take_in(&survey).await;
        if is_new_route && arrival == Arrival::Load && routes::hash_route(&survey.url).is_none() {
            let html = self.tab.html().await?;
            self.shared.crawl.lock().await.read(&crawl::address(&survey.url), &html);
        }
        let has_new_fields = self.has_new_fields(&survey);
        if !survey.shows(SymptomKind::Blank) && (is_new_route || has_new_fields || has_new_controls) {
            self.look_closely(&survey, is_new_route).await?;
        }
        if arrival == Arrival::Load {
            self.document.is_a_game = self.tab.is_a_game().await?;
            if self.document.is_a_game && is_new_route && self.shared.may_press {
                self.play().await?;
            }
        }
        Ok(has_failed)
    }

    fn note_text(&mut self, survey: &Survey) {
        let mut ledger = locked(&self.shared.ledger);
        ledger.has_shown_sample |= survey.shows_sample;
        for key in &survey.keys_read {
            ledger.first(records::read_of(key));
        }
        self.looks_as_before = !ledger.first(format!("text {}", blake3::hash(survey.text.as_bytes())));
    }

    fn has_new_fields(&self, survey: &Survey) -> bool {
        let mut ledger = locked(&self.shared.ledger);
        let route = routes::shape(&survey.url);
        survey.fields.iter().filter(|key| ledger.first(format!("field {route} {key}"))).count() > 0
    }

    /// Notes the state's route, links and controls. Returns whether it has a new kind of control.
    async fn take_in(&mut self, survey: &Survey) -> bool {
        // A page may still link to what was deleted a moment ago.
        let has_deleted = locked(&self.shared.ledger).has_deleted;
        if !has_deleted {
            self.shared.crawl.lock().await.add_links(&survey.url, &survey.links);
        }
        let mut ledger = locked(&self.shared.ledger);
        if self.way.whole.presses.is_empty() || !ledger.routes.contains_key(&routes::name(&survey.url)) {
            ledger.mark_route(&survey.url, if self.document.is_crippled { Progress::Skipped } else { Progress::Tried });
        }
        for (target, _) in survey.links.iter().filter(|(target, _)| routes::hash_route(target).is_some()) {
            if !has_deleted && crawl::is_safe(target) && ledger.first(format!("view {}", routes::shape(target))) {
                ledger.add_route(target);
            }
        }
        self.states += 1;
        let way = Arc::new(self.way.clone());
        let route = routes::shape(&survey.url);
        let stored = survey.local_storage.clone().map(|items| Arc::new((survey.url.clone(), items)));
        let back = survey.controls.iter().find(|each| each.is_retreating && each.role == Role::Button);
        self.back = back.map(|candidate| Arc::new(Entry { candidate: candidate.clone(), route: route.clone() }));
        let mut has_new_kind = false;
        for candidate in &survey.controls {
            let mut entry = Entry { candidate: candidate.clone(), route: route.clone() };
            // After signing out it would be out of reach.
            if candidate.stage == Stage::Language && self.is_signed_in {
                entry.candidate.stage = Stage::Ordinary;
            }
            if candidate.stage == Stage::SignIn {
                ledger.sign_in_page.get_or_insert_with(|| route.clone());
            }
            // The answer to a form often has that form again, at another address.
            if let Some(sent) = self.way.whole.presses.last()
                && sent.candidate.control.key == candidate.control.key
                && !self.tab.can_be_reopened()
            {
                ledger.pass_over(&entry);
            }
            if ledger.admit(&entry) {
                has_new_kind |=
                    candidate.role != Role::Link && ledger.first(format!("kind {route} {}", candidate.family));
                self.pending.push(Pending {
                    entry: entry.into(),
                    way: Arc::clone(&way),
                    found_at: self.states,
                    presses: 0,
                    stored: stored.clone().filter(|_| candidate.stage == Stage::Destructive),
                });
            }
        }
        has_new_kind
    }

    /// The checks that take time, for a state unlike those before it.
    async fn look_closely(&mut self, survey: &Survey, is_new_route: bool) -> Result<()> {
        if let Some(axe) = self.shared.axe {
            self.audit(axe).await?;
        }
        if self.shared.may_press {
            let traps = self.tab.keyboard_traps().await?;
            self.report_symptoms(&survey.url, &traps, false).await;
            self.try_search(survey).await?;
        }
        if self.way.width == Width::Desktop
            && (is_new_route || self.way.whole.presses.len() <= 1 || !survey.fields.is_empty())
        {
            self.tab.resize(Width::Phone).await?;
            self.way.width = Width::Phone;
            self.tab.settle().await?;
            let narrow = self.tab.survey(true).await?;
            let has_failed = self.report_incidents(&narrow, Arrival::Press).await;
            let mut symptoms = narrow.symptoms.clone();
            symptoms.retain(|symptom| !matches!(symptom.kind, SymptomKind::Loading | SymptomKind::Unreadable));
            self.report_symptoms(&narrow.url, &symptoms, has_failed).await;
            self.take_in(&narrow).await;
            self.try_search(&narrow).await?;
            self.tab.resize(Width::Desktop).await?;
            self.way.width = Width::Desktop;
        }
        Ok(())
    }

    /// When its field is first seen, as later presses may empty the list.
    async fn try_search(&self, survey: &Survey) -> Result<()> {
        // Again once the list has a record that was added.
        let is_new =
            |key: &&String| locked(&self.shared.ledger).first(format!("searched {key} {}", survey.shows_sample));
        if self.shared.may_press
            && survey.fields.iter().filter(is_new).count() > 0
            && let Some(misses) = self.tab.try_search().await?
        {
            // What it throws is reported, with its steps, when the field's own turn comes.
            let is_thrown = |incident: &Incident| matches!(incident, Incident::Exception { .. });
            let has_failed = self.tab.incidents().iter().any(is_thrown);
            self.report_symptoms(&survey.url, &misses, has_failed).await;
        }
        Ok(())
    }

    async fn audit(&mut self, axe: &str) -> Result<()> {
        let known = locked(&self.shared.ledger).passed_menus.clone();
        let Audit { mut violations, passed_menus } = self.tab.audit(axe, &known).await?;
        locked(&self.shared.ledger).passed_menus.extend(passed_menus);
        let is_as_loaded = self.way.whole.presses.is_empty();
        // After a press, colours are those of a hover or of a fade.
        if self.document.lacks_styles || !is_as_loaded {
            let unjudged = violations.extract_if(.., |violation| is_about_colour(violation)).count();
            if unjudged > 0 && self.document.lacks_styles {
                let gap = "colours were not judged without other origins' styles; see `--allow-origin`";
                locked(&self.shared.ledger).gaps.insert((Layer::Accessibility, gap.to_owned()));
            }
        }
        let mut faults = Vec::new();
        for violation in violations {
            let Some(fault) = violated(&self.here, &violation) else { continue };
            let mut ledger = locked(&self.shared.ledger);
            // The same element of another record, or in a later state, is the same fault.
            let places: Vec<String> =
                violation.elements.iter().map(|element| element.key.split(' ').take(1).collect()).collect();
            let is_new = places.iter().filter(|place| ledger.first(format!("{} {place}", violation.id))).count() > 0;
            // Each route adds its template to a finding, so that its place does not depend on which tab came first.
            let reported = format!("violation {}", fault.title);
            let is_new_here = ledger.first(format!("{reported} {}", routes::shape(&self.here)));
            let adds_a_place = self.shared.site.is_static() || (is_new_here && ledger.has_seen(&reported));
            if is_new || (is_as_loaded && adds_a_place) {
                ledger.first(reported);
                faults.push(fault);
            }
        }
        for fault in faults {
            self.report(fault, Vec::new()).await;
        }
        locked(&self.shared.ledger).first(audit_of(&self.here));
        Ok(())
    }

    /// In a tab of its own, as watching which code runs slows a page down.
    async fn play(&mut self) -> Result<()> {
        let url = self.here.clone();
        let mut player = Explorer::new(self.shared).await?;
        player.way = Way::at(&url, Width::Desktop);
        player.here = url.clone();
        let played = async {
            let (faults, gaps) = game::judge(&url, &player.tab.play(&url).await?);
            player.document.is_being_played = true;
            player.report_play().await?;
            for fault in faults {
                player.report_if_sure(fault, Vec::new()).await;
            }
            for gap in gaps {
                locked(&self.shared.ledger).gap(gap);
            }
            player.tab.play_to_the_end().await?;
            player.report_play().await
        };
        let ending = played.await;
        player.tab.close().await;
        ending
    }

    async fn report_play(&mut self) -> Result<()> {
        use SymptomKind::*;
        let survey = self.tab.survey(false).await?;
        let has_failed = self.report_incidents(&survey, Arrival::Press).await;
        let mut symptoms = survey.symptoms.clone();
        symptoms.retain(|symptom| matches!(symptom.kind, Nonsense | Unreadable | KeptScore | StaleGameOver));
        self.report_symptoms(&survey.url, &symptoms, has_failed).await;
        Ok(())
    }

    /// Adds the steps that led here and, the first time, a picture.
    pub(super) async fn add_evidence(&self, fault: &mut Fault) {
        let mut steps = self.way.steps(self.is_signed_in);
        if self.document.is_being_played {
            steps += " Then play it with the keys and the mouse.";
        }
        fault.body = format!("{}\n\n{steps}", fault.body);
        let wants_picture = {
            let mut ledger = locked(&self.shared.ledger);
            ledger.first(format!("picture {}", fault.title)) && ledger.count_picture() <= MAX_PICTURES
        };
        if wants_picture {
            fault.picture = self.tab.glimpse().await.map(Arc::new);
        }
    }

    pub(super) async fn report(&self, mut fault: Fault, stack: Vec<Frame>) {
        self.add_evidence(&mut fault).await;
        locked(&self.shared.ledger).faults.push((fault, stack));
    }

    /// For a fault that may only come of another origin that was kept out.
    pub(super) async fn report_if_sure(&self, fault: Fault, stack: Vec<Frame>) {
        if !self.document.is_crippled {
            self.report(fault, stack).await;
        } else {
            locked(&self.shared.ledger).has_missed_a_page = true;
        }
    }
}

fn violated(url: &Url, violation: &Violation) -> Option<Fault> {
    let (first, others) = violation.elements.split_first()?;
    let advice: Vec<&str> =
        violation.advice.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("Fix ")).collect();
    let mut body = format!(
        "On {}, axe-core's rule `{}` fails for {}: {}.",
        routes::name(url),
        violation.id,
        first.name,
        advice[..advice.len().min(3)].join("; ").trim_end_matches('.')
    );
    if !others.is_empty() {
        let names: Vec<&str> = others.iter().map(|element| element.name.as_str()).collect();
        body += &format!(" It also fails for {}: {}.", count(others.len(), "more element"), name_some(&names, 8));
    }
    // Colours come from a style sheet that pages share, so they are one finding.
    let title =
        if is_about_colour(violation) { violation.help.clone() } else { format!("{}: {}", violation.help, first.name) };
    let clue = Clue { surroundings: violation.surroundings.clone(), ..Clue::on(url, first.clues.clone()) };
    let fault = Fault::new(Layer::Accessibility, &violation.id, title, body, clue);
    Some(if violation.is_critical { fault.severe() } else { fault })
}
