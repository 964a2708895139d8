//! Follows a record through its life: what is added, changed or deleted must stay so.

use std::collections::HashMap;

use url::Url;

use super::trail::Trail;
use super::{Explorer, Pending};
use crate::browser::{Effect, Intent, Survey, Symptom, SymptomKind};
use crate::error::Result;
use crate::locking::locked;
use crate::review::Layer;
use crate::site::faults::Fault;
use crate::site::routes;
use crate::site::sources::Clue;
use crate::text::words;

/// How many of a route's forms are sent again to have something to delete.
const MAX_MAKERS: usize = 3;

/// A press that went through, on `page`.
pub struct Action<'a> {
    pub pending: &'a Pending,
    pub intent: Intent,
    pub effect: Effect,
    pub page: &'a Url,
    pub was_sent: bool,
}

/// The ledger's name for a key of the storage that some page has asked for.
pub fn read_of(key: &str) -> String {
    format!("read {key}")
}

fn opens_another_record(listed: &HashMap<String, (String, Url)>, survey: &Survey) -> Option<Fault> {
    let (title, list) = listed.get(&routes::name(&survey.url))?;
    let text = survey.text.to_lowercase();
    // A list may shorten a title, and may add to it.
    if words(title).filter(|word| word.len() > 3).any(|word| text.contains(&word.to_lowercase())) {
        return None;
    }
    let is_headline = |other: &&String| *other != title && text.lines().any(|line| line.trim() == other.to_lowercase());
    let shown = listed.values().filter(|(_, on)| on == list).map(|(other, _)| other).filter(is_headline).min()?;
    let route = routes::shape(&survey.url);
    let body =
        format!("On {}, “{title}” leads to {}, which shows “{shown}”.", routes::name(list), routes::name(&survey.url));
    let clue = Clue::on(list, route.split(":id").take(1).map(str::to_owned).collect());
    Some(
        Fault::new(Layer::Browser, "record", format!("The links to {route} open the wrong record"), body, clue)
            .severe(),
    )
}

impl Explorer<'_, '_> {
    /// It may open the press's page again.
    pub(super) async fn follow_up(&mut self, action: Action<'_>) -> Result<()> {
        let Action { pending, intent, effect, page, was_sent } = action;
        let is_on_site = self.here.origin() == page.origin();
        let has_acted = matches!(effect, Effect::Something | Effect::Left);
        let Some(asked) = intent.action.filter(|_| is_on_site && has_acted) else { return Ok(()) };
        let mut outcome = self.tab.outcome(&asked).await?;
        // A library that was kept out would have asked first.
        if self.document.lacks_script && pending.entry.candidate.has_data_attributes {
            outcome.symptoms.retain(|symptom| symptom.kind != SymptomKind::Undeleted);
        }
        self.report_press(pending, page, &outcome.symptoms).await;
        if outcome.is_refused {
            return Ok(());
        }
        if was_sent {
            self.sent.extend(intent.typed.map(|typed| (routes::shape(page), typed)));
        }
        let has_moved_on = routes::name(&self.here) != routes::name(page);
        let way = &pending.way.direct;
        // Only an address tells one record's form from that of its twin.
        let is_for_one_record = has_moved_on || (effect == Effect::Left && routes::names_a_record(page));
        if let Some(edits) = intent.edits.filter(|_| intent.saves_edits && was_sent && is_for_one_record) {
            // The answer to a form may have no address of its own.
            if self.shared.crawl.lock().await.page(page).is_some() {
                self.open(page, self.way.width).await?;
                if let ([opener], true) = (&way.presses[..], way.start == *page)
                    && !opener.candidate.is_submit
                    && self.choose(opener).await?
                {
                    self.press(opener, &Trail::at(page), false).await?;
                }
                let unsaved = self.tab.unsaved_edits(&edits).await?;
                self.report_press(pending, page, &unsaved).await;
            }
        } else if let Some(symptom) = outcome.unread_key {
            self.reload_for(&symptom).await?;
        } else if let Some(suspicion) = outcome.suspicion.filter(|_| !has_moved_on && !self.document.is_crippled) {
            let family = &pending.entry.candidate.family;
            if locked(&self.shared.ledger).first(format!("suspected {:?} {family}", suspicion.kind)) {
                let mut fault = self.fault_for(&suspicion, page);
                self.add_evidence(&mut fault).await;
                self.open(page, self.way.width).await?;
                if self.tab.bears_out(&suspicion, &asked).await? {
                    locked(&self.shared.ledger).faults.push((fault, Vec::new()));
                }
            }
        }
        Ok(())
    }

    /// A link that is named after one record must not open the page of its neighbour.
    pub(super) async fn check_record_link(&self, survey: &Survey, is_first_look: bool) {
        let fault = {
            let mut ledger = locked(&self.shared.ledger);
            let listed = &mut ledger.listed_records;
            let fault = is_first_look.then(|| opens_another_record(listed, survey)).flatten();
            let links = survey.record_links.iter();
            listed.extend(links.map(|(target, title)| (routes::name(target), (title.clone(), survey.url.clone()))));
            fault
        };
        if let Some(fault) = fault {
            self.report_if_sure(fault, Vec::new()).await;
        }
    }

    /// With the steps to the press, as the tab's own begin anew at each page that it is led to.
    async fn report_press(&mut self, pressed: &Pending, page: &Url, symptoms: &[Symptom]) {
        let own = std::mem::replace(&mut self.way, pressed.way.then(&pressed.entry));
        self.report_symptoms(page, symptoms, false).await;
        self.way = own;
    }

    async fn reload_for(&mut self, unread: &Symptom) -> Result<()> {
        let page = self.here.clone();
        if self.document.is_crippled || !locked(&self.shared.ledger).first(format!("reloaded for {}", unread.text)) {
            return Ok(());
        }
        let mut fault = self.fault_for(unread, &page);
        self.add_evidence(&mut fault).await;
        self.open(&page, self.way.width).await?;
        if !self.tab.survey(false).await?.shows_sample {
            locked(&self.shared.ledger).unread_keys.push((unread.text.clone(), fault));
        }
        Ok(())
    }

    /// Compares a form with what was typed into it, or into the form that made its record.
    pub(super) async fn check_fields(&self, survey: &Survey, is_new_route: bool, has_failed: bool) -> Result<()> {
        if let Some(edits) = self.edits.get(&routes::name(&survey.url)) {
            let changed = self.tab.changed_values(edits).await?;
            self.report_symptoms(&survey.url, &changed, has_failed).await;
        }
        let route = routes::shape(&survey.url);
        let typed: Vec<_> = self.sent.iter().filter(|(on, _)| *on != route).map(|(_, typed)| typed).collect();
        if is_new_route && !typed.is_empty() && !survey.fields.is_empty() {
            let lost = self.tab.lost_fields(&typed).await?;
            self.report_symptoms(&survey.url, &lost, has_failed).await;
        }
        Ok(())
    }

    /// Brings back a control whose record was deleted elsewhere, from the storage or by adding another. Returns whether
    /// the control is then chosen.
    pub(super) async fn bring_back(&mut self, wanted: &Pending) -> Result<bool> {
        if let Some((page, items)) = wanted.stored.as_deref().filter(|(page, _)| page.origin() == self.here.origin()) {
            self.tab.restore(items).await?;
            self.open(page, wanted.way.width).await?;
            if self.follow(&wanted.way.direct, &wanted.entry).await? {
                return Ok(true);
            }
        }
        let on_its_route = self.makers.iter().filter(|maker| maker.entry.route == wanted.entry.route);
        for maker in on_its_route.take(MAX_MAKERS).cloned().collect::<Vec<_>>() {
            let trail = &maker.way.direct;
            if self.follow(trail, &maker.entry).await? || self.reopen(trail, &maker).await? {
                self.press(&maker.entry, trail, false).await?;
                if self.follow(&wanted.way.direct, &wanted.entry).await? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
