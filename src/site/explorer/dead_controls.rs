//! Decides whether a control that did nothing is dead, or was only pressed out of turn.

use std::sync::Arc;

use super::{Explorer, Pending};
use crate::browser::{Effect, Likeness, Role};
use crate::error::Result;
use crate::locking::locked;
use crate::review::Layer;
use crate::site::faults::Fault;
use crate::site::sources::Clue;

/// In how many other states a control that did nothing is tried.
const MAX_RETRIES: usize = 20;

/// The controls that did nothing so far, with what that would be reported as.
pub(super) type Idle = Vec<(Pending, Fault)>;

impl Explorer<'_, '_> {
    /// Each step of a form or a quiz may have a Back of its own, though they all look the same.
    pub(super) async fn step_back_and_forth(&mut self, forward: &Pending, idle: &mut Idle) -> Result<()> {
        let Some(back) = self.back.clone().filter(|_| forward.entry.candidate.role == Role::Button) else {
            return Ok(());
        };
        if !self.choose(&back).await? {
            return Ok(());
        }
        let way = Arc::new(self.way.clone());
        let page = self.here.clone();
        let effect = self.press(&back, &way.direct, true).await?;
        locked(&self.shared.ledger).mark_tried(&back);
        if matches!(effect, Some(Effect::Nothing | Effect::Unwired)) {
            let pending = Pending { entry: back, way, presses: MAX_RETRIES + 1, ..forward.clone() };
            self.note_dead(pending, &Effect::Nothing, &page, idle).await;
        } else if self.choose(&forward.entry).await? {
            self.press(&forward.entry, &forward.way.direct, false).await?;
        }
        Ok(())
    }

    /// "Previous" does nothing until "Next" has been pressed.
    pub(super) async fn retry_idle(&mut self, idle: &mut Idle) -> Result<()> {
        for (mut pending, fault) in std::mem::take(idle) {
            if pending.presses <= MAX_RETRIES && self.choose(&pending.entry).await? {
                pending.presses += 1;
                if self.press(&pending.entry, &pending.way.direct, false).await? != Some(Effect::Nothing) {
                    continue;
                }
            }
            idle.push((pending, fault));
        }
        Ok(())
    }

    pub(super) async fn note_dead(&mut self, pending: Pending, effect: &Effect, page: &url::Url, idle: &mut Idle) {
        let candidate = &pending.entry.candidate;
        let on = &pending.entry.route;
        let does_nothing = |why: &str| {
            let title = format!("{} does nothing", candidate.control.name);
            let clue = Clue::on(page, candidate.control.clues.clone());
            Fault::new(Layer::Browser, "dead-control", title, format!("On {on}, {why}."), clue)
        };
        // One fault may leave the same control of every record dead, and one exception every control.
        let place = if candidate.likeness == Likeness::Slot { &candidate.spot } else { &candidate.family };
        let family = format!("dead {on} {place}");
        let is_for_a_library = self.document.lacks_script && candidate.has_data_attributes;
        if is_for_a_library || self.document.has_thrown_on_load || locked(&self.shared.ledger).has_seen(&family) {
            return;
        }
        let fault = match effect {
            // In a game most presses are out of turn.
            Effect::Nothing if !self.document.is_a_game && !self.document.is_crippled => {
                let mut fault =
                    does_nothing("pressing it changes nothing on the page, stores nothing and sends nothing");
                self.add_evidence(&mut fault).await;
                locked(&self.shared.ledger).first(family);
                idle.push((pending, fault));
                return;
            }
            Effect::Unwired => {
                let fault = does_nothing("no code listens to it, and it belongs to no form or link");
                if candidate.control.name.starts_with("the link") { fault } else { fault.severe() }
            }
            Effect::LosesInput => {
                let title = format!("{} loses what was typed", candidate.control.name);
                let body = format!("On {on}, pressing it empties the fields, but shows, stores and sends nothing.");
                Fault::new(Layer::Browser, "form", title, body, Clue::on(page, candidate.control.clues.clone()))
                    .severe()
            }
            Effect::FormGoesNowhere(form) => {
                let title = format!("{} on {on} has no action, so it sends nowhere", form.name);
                let body = format!(
                    "Sending it on {on} loses what was typed: it has no `action` that takes it, and no script does."
                );
                Fault::new(Layer::Browser, "form", title, body, Clue::on(page, form.clues.clone())).severe()
            }
            _ => return,
        };
        locked(&self.shared.ledger).first(family);
        self.report_if_sure(fault, Vec::new()).await;
    }
}
