//! Tries every control, each from a state in which it can be reached.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use super::dead_controls::Idle;
use super::inspecting::Arrival;
use super::ledger::{Entry, Progress};
use super::records::Action;
use super::trail::{Trail, Way};
use super::{Document, Explorer, Pending};
use crate::browser::{Account, Candidate, Effect, Intent, Likeness, Press, Role, Stage, Width};
use crate::error::Result;
use crate::locking::locked;
use crate::review::Layer;
use crate::site::faults::Fault;
use crate::site::routes;
use crate::site::sources::Clue;

const MAX_PRESSES: usize = 1500;
/// How often Next is pressed.
const MAX_REPEATS: usize = 8;
/// How often the routes are opened again to see what the presses have changed, and how many of one shape.
const MAX_SWEEPS: usize = 4;
const MAX_SWEPT_ALIKE: usize = 3;

/// Whom a tab plays while it presses.
#[derive(Clone, Copy, PartialEq)]
pub enum Visitor {
    /// One who keeps what is stored, and looks at the routes again when that has changed.
    Returning,
    NewOnEachRoute,
}

/// What one tab's pressing has left open.
#[derive(Default)]
struct Round {
    stage: Option<Stage>,
    presses: usize,
    sweeps: usize,
    /// Whether a press since the last sweep has changed what is stored, or only the page.
    has_stored: bool,
    has_changed_page: bool,
    idle: Idle,
    /// For forms that were sent and led to nothing new. They count if what was typed never turns up.
    unshown: Vec<Fault>,
    /// Those to which no way was found. One may still turn up.
    lost: Vec<Pending>,
    /// Those whose form took no made-up values. It may need a record that another form makes.
    refused: Vec<Pending>,
    /// The links that the site's router took.
    routed: Vec<Pending>,
}

/// Cancel waits until the rest of its dialog was tried, and a link until the rest of its page was.
fn order(pending: &Pending) -> impl Ord + use<> {
    let candidate = &pending.entry.candidate;
    let rank = match candidate.role {
        Role::Link => 4,
        _ if candidate.is_closing => 2,
        Role::Field => 3,
        // Next waits for the rest of its step. A form that asks for more would be gone by then.
        _ if pending.presses > 0 => i32::from(candidate.is_advancing),
        // Deleting a list would take its rows away.
        _ if candidate.stage == Stage::Destructive && candidate.likeness != Likeness::Row => 1,
        Role::Button => 0,
    };
    (candidate.stage, rank, Reverse(pending.found_at))
}

impl Explorer<'_, '_> {
    pub(super) async fn press_everything(&mut self, visitor: Visitor) {
        let mut round = Round::default();
        while round.presses < MAX_PRESSES && Instant::now() < self.shared.deadline {
            match self.take_a_step(&mut round, visitor).await {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) => {
                    round.presses += 1;
                    round.stage = None;
                    self.recover(&self.here.clone(), &error).await;
                }
            }
        }
        let mut ledger = locked(&self.shared.ledger);
        ledger.faults.extend(round.idle.into_iter().map(|(_, fault)| (fault, Vec::new())));
        // It may be on a page that was not reached.
        let has_seen_everything = !ledger.has_missed_a_page
            && ledger.due_routes() == 0
            && round.sweeps > 0
            && (ledger.sign_in_page.is_none() || ledger.has_signed_in);
        if has_seen_everything && !ledger.has_shown_sample {
            ledger.faults.extend(round.unshown.into_iter().map(|fault| (fault, Vec::new())));
        }
        for pending in &round.refused {
            ledger.skip(&pending.entry, "was not tried, as its form refuses made-up values");
        }
        for pending in &round.lost {
            ledger.skip(&pending.entry, "could not be reached");
        }
        for pending in &self.pending {
            ledger.skip(&pending.entry, "was not tried, as the site has too many controls");
        }
    }

    /// Returns whether there was anything left to do.
    async fn take_a_step(&mut self, round: &mut Round, visitor: Visitor) -> Result<bool> {
        if locked(&self.shared.ledger).has_no_router() {
            self.pending.retain(|each| {
                each.entry.candidate.role != Role::Link || each.entry.candidate.stage != Stage::Ordinary
            });
        }
        self.pending.sort_by_key(order);
        if let Some(stage) = round.stage
            && let Some(pending) = self.choose_in_place(stage, round).await?
        {
            self.try_chosen(pending, round).await?;
            return Ok(true);
        }
        // A repeat is worth a press only while its control is at hand.
        self.pending.retain(|each| each.presses == 0 || each.entry.candidate.role == Role::Link);
        let next = self.pending.first().map(|each| each.entry.candidate.stage);
        if next != Some(Stage::Ordinary) {
            if let Some(url) = self.next_route().await? {
                self.here = url.clone();
                round.stage = Some(Stage::Ordinary);
                if visitor == Visitor::NewOnEachRoute {
                    self.tab.forget(&url).await?;
                    self.is_signed_in = false;
                }
                return self.open(&url, Width::Desktop).await.map(|()| true);
            }
            if visitor == Visitor::Returning && self.sweep(round).await? {
                return Ok(true);
            }
        }
        let Some(stage) = next else { return Ok(false) };
        // One that is on the page at hand, and whose stage has just come, needs no reload.
        if round.stage.is_some_and(|before| before < stage) {
            round.stage = Some(stage);
            return Ok(true);
        }
        round.stage = Some(stage);
        let pending = self.pending.remove(0);
        if self.reach(&pending).await? {
            self.try_chosen(pending, round).await?;
        } else if !pending.entry.candidate.is_disabled {
            round.lost.push(pending);
        }
        Ok(true)
    }

    async fn next_route(&self) -> Result<Option<url::Url>> {
        if let Some(url) = self.shared.claim_route() {
            return Ok(Some(url));
        }
        // The crawl sees what this tab would.
        let cookies = self.tab.cookies(&self.shared.site.url).await?;
        self.shared.crawl.lock().await.use_cookies(cookies);
        self.shared.find_routes().await;
        Ok(self.shared.claim_route())
    }

    /// Looks at the routes again after presses have changed something: a cart now has items, or someone is signed in.
    async fn sweep(&mut self, round: &mut Round) -> Result<bool> {
        if round.sweeps == MAX_SWEEPS || locked(&self.shared.ledger).has_deleted {
            return Ok(false);
        }
        // What a page keeps only in memory is seen by following its links, and is lost by a load.
        if std::mem::take(&mut round.has_changed_page) && !round.routed.is_empty() {
            self.pending.append(&mut round.routed);
            return Ok(true);
        }
        if !std::mem::take(&mut round.has_stored) {
            return Ok(false);
        }
        round.sweeps += 1;
        self.pending.extend(round.refused.extract_if(.., |each| each.presses == 0));
        self.shared.crawl.lock().await.forget_refusals();
        let mut swept: HashMap<String, usize> = HashMap::new();
        let known: Vec<_> = locked(&self.shared.ledger).routes.values().cloned().collect();
        for (url, _) in known.into_iter().rev().filter(|(_, progress)| *progress == Progress::Tried) {
            let alike = swept.entry(routes::shape(&url)).or_default();
            *alike += 1;
            let has_address = self.shared.crawl.lock().await.page(&url).is_some();
            if *alike <= MAX_SWEPT_ALIKE && has_address && Instant::now() < self.shared.deadline {
                self.here = url.clone();
                self.open(&url, Width::Desktop).await?;
            }
        }
        Ok(true)
    }

    fn is_here(&self, entry: &Entry) -> bool {
        entry.candidate.role == Role::Link || entry.route == routes::shape(&self.here)
    }

    fn account_for(&self, entry: &Entry) -> &Account {
        match (&self.shared.browser.account, entry.candidate.stage) {
            (Some(account), Stage::SignIn) => account,
            (_, Stage::WrongPassword) => &self.shared.mistyped,
            _ => &self.shared.made_up,
        }
    }

    /// Makes it the control that is pressed next, if a click can reach it now.
    pub(super) async fn choose(&self, entry: &Entry) -> Result<bool> {
        let key = &entry.candidate.control.key;
        Ok(self.is_here(entry)
            && self.tab.prepare(key, self.account_for(entry), self.shared.site.is_disposable()).await?)
    }

    async fn choose_in_place(&mut self, stage: Stage, round: &mut Round) -> Result<Option<Pending>> {
        loop {
            let is_due = |each: &&Pending| {
                let own = each.entry.candidate.stage;
                (own == Stage::Ordinary || own == stage) && self.is_here(&each.entry)
            };
            let due: Vec<&Pending> = round.lost.iter().chain(&self.pending).filter(is_due).collect();
            let keys: Vec<&str> = due.iter().map(|each| each.entry.candidate.control.key.as_str()).collect();
            if keys.is_empty() {
                return Ok(None);
            }
            let Some(key) = self.tab.choose(&keys).await? else { return Ok(None) };
            let Some(found) = due.into_iter().find(|each| each.entry.candidate.control.key == key).cloned() else {
                return Ok(None);
            };
            for list in [&mut round.lost, &mut self.pending] {
                list.retain(|each| !Arc::ptr_eq(&each.entry, &found.entry));
            }
            if self.choose(&found.entry).await? {
                return Ok(Some(found));
            }
            locked(&self.shared.ledger).skip(&found.entry, "went away when its fields were filled");
        }
    }

    /// Brings back a state that has the control, by the cheapest way that works, and chooses it.
    async fn reach(&mut self, pending: &Pending) -> Result<bool> {
        let Pending { entry, way, .. } = pending;
        if way.width == self.way.width && self.states > 0 && self.follow(&way.direct, entry).await? {
            return Ok(true);
        }
        if self.reopen(&way.direct, pending).await? {
            return Ok(true);
        }
        if entry.candidate.is_disabled || locked(&self.shared.ledger).has_tried_its_like(entry) {
            return Ok(false);
        }
        if entry.candidate.stage == Stage::Destructive && self.bring_back(pending).await? {
            return Ok(true);
        }
        if way.whole.presses.len() > way.direct.presses.len() && self.replay(way, entry).await? {
            return Ok(true);
        }
        // What was stored since may hide it, as a session hides the form that began it.
        let is_for_visitors = matches!(
            entry.candidate.stage,
            Stage::Register | Stage::SignIn | Stage::Recover | Stage::WrongPassword | Stage::Language
        );
        if self.is_signed_in && !is_for_visitors {
            return Ok(false);
        }
        self.tab.forget(&self.shared.site.url).await?;
        self.is_signed_in = false;
        self.replay(way, entry).await
    }

    pub(super) async fn reopen(&mut self, trail: &Trail, pending: &Pending) -> Result<bool> {
        self.here = trail.start.clone();
        self.open(&trail.start, pending.way.width).await?;
        self.follow(trail, &pending.entry).await
    }

    /// Presses the last control of the trail that is at hand, and those after it.
    pub(super) async fn follow(&mut self, trail: &Trail, wanted: &Entry) -> Result<bool> {
        let mut rest = &trail.presses[..];
        while !self.choose(wanted).await? {
            let mut at_hand = None;
            for (index, entry) in rest.iter().enumerate().rev() {
                if self.choose(entry).await? {
                    at_hand = Some(index);
                    break;
                }
            }
            let Some(index) = at_hand else { return Ok(false) };
            let before = Trail {
                start: trail.start.clone(),
                presses: trail.presses[..trail.presses.len() - rest.len() + index].to_vec(),
            };
            self.press(&rest[index], &before, false).await?;
            rest = &rest[index + 1..];
        }
        Ok(true)
    }

    /// Repeats every press that came before the control was first seen.
    async fn replay(&mut self, way: &Way, wanted: &Entry) -> Result<bool> {
        self.open(&way.whole.start, way.width).await?;
        for entry in way.whole.presses.iter().filter(|entry| entry.candidate.stage != Stage::SignOut) {
            if self.choose(wanted).await? {
                return Ok(true);
            }
            if self.choose(entry).await? {
                self.press(entry, &self.way.whole.clone(), false).await?;
            }
        }
        self.choose(wanted).await
    }

    /// Presses the chosen control, to which `direct` leads. `None` if something failed, which is then reported.
    pub(super) async fn press(
        &mut self,
        entry: &Arc<Entry>,
        direct: &Trail,
        is_patient: bool,
    ) -> Result<Option<Effect>> {
        let candidate = &entry.candidate;
        let is_plain_link = candidate.role == Role::Link && candidate.stage == Stage::Ordinary;
        let is_static = self.shared.site.is_static();
        self.output = self.shared.site.output();
        let press = Press { account: self.account_for(entry), holds: is_plain_link, is_patient, is_static };
        let may_act = candidate.role == Role::Button || candidate.stage == Stage::Destructive;
        let intent = if may_act { self.tab.intent().await? } else { Intent::default() };
        let effect = self.tab.press_chosen(&press).await?;
        if let Some(edits) = &intent.edits {
            self.edits.insert(routes::name(&self.here), edits.clone());
        }
        self.intent = intent;
        self.way.direct = direct.then(entry);
        self.way.whole = self.way.whole.then(entry);
        locked(&self.shared.ledger).has_deleted |= matches!(candidate.stage, Stage::Destructive | Stage::SignOut);
        locked(&self.shared.ledger).has_switched_language |= candidate.stage == Stage::Language;
        if effect == Effect::Left {
            self.document = Document::default();
        }
        let known = self.pending.len();
        let has_failed = self.inspect(Arrival::Press).await?;
        if effect == Effect::Left && self.tab.can_be_reopened() {
            // The page that it led to has an address, which is a shorter way to its controls.
            self.way = Way::at(&self.here, self.way.width);
            for pending in &mut self.pending[known..] {
                pending.way = Arc::new(Way::at(&self.here, pending.way.width));
            }
        }
        match candidate.stage {
            Stage::Register | Stage::SignIn if !has_failed && (self.is_past_sign_in || self.offers_sign_out) => {
                self.is_signed_in = true;
                locked(&self.shared.ledger).has_signed_in |= candidate.stage == Stage::SignIn || self.offers_sign_out;
            }
            Stage::SignOut => self.is_signed_in = false,
            _ => {}
        }
        Ok((!has_failed).then_some(effect))
    }

    async fn try_chosen(&mut self, pending: Pending, round: &mut Round) -> Result<()> {
        let entry = Arc::clone(&pending.entry);
        let candidate = &entry.candidate;
        if candidate.stage == Stage::Destructive && !self.shared.site.is_disposable() {
            locked(&self.shared.ledger).skip(&entry, "was not pressed, as it may delete real data");
            return Ok(());
        }
        let page = self.here.clone();
        let stored = self.stored.clone();
        let writes = self.tab.writes();
        let known = self.pending.len();
        round.presses += 1;
        (self.shared.progress)(format!("in the browser: {} on {}", candidate.control.name, entry.route));
        let effect = self.press(&entry, &pending.way.direct, pending.presses == 0).await?;
        // Any way of refusing it is right. A crash has been reported.
        if candidate.stage == Stage::WrongPassword {
            return Ok(());
        }
        round.has_stored |= self.tab.writes() != writes || self.stored != stored || effect == Some(Effect::Left);
        if effect == Some(Effect::Refused) {
            if pending.presses > 0 {
                let gap = format!("a later step of the form on {} refuses made-up values", entry.route);
                locked(&self.shared.ledger).gap(gap);
            }
            round.refused.push(pending);
            return Ok(());
        }
        locked(&self.shared.ledger).mark_tried(&entry);
        let has_led_nowhere = effect.is_some() && self.pending.len() == known;
        let was_sent = effect.is_some() && self.tab.writes() != writes;
        if candidate.adds_text && was_sent && self.looks_as_before && self.is_past_sign_in {
            round.unshown.push(self.unshown(&pending, &page).await);
        }
        if let Some(stage) = self.later_stage(candidate) {
            let later = Entry { candidate: Candidate { stage, ..candidate.clone() }, route: entry.route.clone() };
            self.pending.push(Pending { entry: later.into(), presses: 0, ..pending.clone() });
        }
        if candidate.adds_text && effect.is_some() && pending.presses == 0 {
            self.makers.push(pending.clone());
        }
        if let Some(effect) = effect.clone() {
            let intent = std::mem::take(&mut self.intent);
            self.follow_up(Action { pending: &pending, intent, effect, page: &page, was_sent }).await?;
        }
        // A form may say "One moment" first. This comes last, as a message that explains a refusal is gone by then.
        if candidate.is_submit && has_led_nowhere && self.tab.outlast_timers().await? {
            self.inspect(Arrival::Press).await?;
        }
        let again = Pending { presses: pending.presses + 1, ..pending };
        match effect {
            Some(Effect::Held) if candidate.role == Role::Link => locked(&self.shared.ledger).plain_links += 1,
            Some(Effect::Something) if candidate.role == Role::Link => {
                let has_moved = routes::name(&page) != routes::name(&self.here);
                locked(&self.shared.ledger).has_client_routes |= has_moved;
                if has_moved && again.presses == 1 {
                    round.routed.push(again);
                }
            }
            Some(effect @ (Effect::Something | Effect::OnlyItself)) => {
                round.has_changed_page = true;
                let may_repeat = effect == Effect::Something && again.presses < MAX_REPEATS;
                if may_repeat && (candidate.is_advancing || (!candidate.is_closing && self.tab.asks_for_more().await?))
                {
                    self.step_back_and_forth(&again, &mut round.idle).await?;
                    self.pending.push(Pending { found_at: self.states + 1, ..again });
                }
                self.retry_idle(&mut round.idle).await?;
            }
            Some(effect) if again.presses == 1 => self.note_dead(again, &effect, &page, &mut round.idle).await,
            _ => {}
        }
        Ok(())
    }

    /// For a form that was just sent: the stage at which it is worth sending once more.
    fn later_stage(&self, sent: &Candidate) -> Option<Stage> {
        match sent.stage {
            Stage::Ordinary if sent.recovers_account && !self.is_signed_in => Some(Stage::Recover),
            // A site that is not the run's own may count failed sign-ins against the person.
            Stage::SignIn if self.is_signed_in && self.shared.site.is_disposable() => Some(Stage::WrongPassword),
            _ => None,
        }
    }

    async fn unshown(&mut self, pending: &Pending, page: &url::Url) -> Fault {
        let Pending { entry, way, .. } = pending;
        let control = &entry.candidate.control;
        let title = format!("{} loses what was typed", control.name);
        let body = format!("On {}, its form is sent, but nothing says so and no page shows the text.", entry.route);
        let mut fault = Fault::new(Layer::Browser, "form", title, body, Clue::on(page, control.clues.clone())).severe();
        // The tab's own way begins anew at the page that the form led to.
        let own = std::mem::replace(&mut self.way, way.then(entry));
        self.add_evidence(&mut fault).await;
        self.way = own;
        fault
    }
}
