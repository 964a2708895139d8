//! What all tabs have found, tried and skipped so far.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use url::Url;

use crate::browser::{Candidate, Frame, Likeness, Role, Stage};
use crate::review::{Layer, Reach, Tally};
use crate::site::faults::Fault;
use crate::site::routes;

/// After this many links have led to other documents, and none to a view, the site is taken to have no router.
const PLAIN_LINKS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Progress {
    Due,
    Tried,
    Skipped,
}

#[derive(Default)]
pub struct Ledger {
    /// Each with the stack that is still to be mapped to the sources.
    pub faults: Vec<(Fault, Vec<Frame>)>,
    /// Those that count unless some page reads the key of the storage that each is about.
    pub unread_keys: Vec<(String, Fault)>,
    /// What could not be checked.
    pub gaps: BTreeSet<(Layer, String)>,
    pub routes: BTreeMap<String, (Url, Progress)>,
    /// The ids of the controls that count, and whether each was tried.
    controls: HashMap<String, bool>,
    known: HashSet<String>,
    /// The buttons that send a form and were disabled when they were met.
    disabled_submits: Vec<Entry>,
    family_sizes: HashMap<String, usize>,
    tried_families: HashSet<String>,
    /// Whatever is to be reported or done only once.
    seen: HashSet<String>,
    pictures: usize,
    /// The signatures of the menus in which axe-core found nothing.
    pub passed_menus: Vec<String>,
    /// By the name of its route: the record that a list says it shows, and the page of that list.
    pub listed_records: HashMap<String, (String, Url)>,
    pub plain_links: usize,
    pub has_client_routes: bool,
    /// What was found on it before may still be there.
    pub has_missed_a_page: bool,
    /// Much of the app was out of reach.
    pub is_shut_out: bool,
    /// Whether any state has shown the text that is typed into forms.
    pub has_shown_sample: bool,
    pub has_deleted: bool,
    pub has_switched_language: bool,
    pub has_signed_in: bool,
    pub sign_in_page: Option<String>,
}

/// A control, with the names under which the ledger knows it.
#[derive(Debug, Clone)]
pub struct Entry {
    pub candidate: Candidate,
    /// The shape of the route that it is on.
    pub route: String,
}

impl Entry {
    /// A link is the same on every page. A form is sent again once it holds a record that may be changed.
    fn id(&self) -> String {
        let route = if self.candidate.role == Role::Link { "" } else { &self.route };
        format!("{route} {} {}", self.candidate.control.key, self.candidate.edits_sample)
    }

    /// A plain link is counted by the route that it leads to.
    fn is_counted(&self) -> bool {
        self.candidate.role != Role::Link || self.candidate.stage != Stage::Ordinary
    }

    fn family(&self) -> String {
        match (&self.candidate.target, self.candidate.likeness) {
            (Some(target), _) => routes::shape(target),
            (_, Likeness::Frame) => self.candidate.family.clone(),
            _ => format!("{} {}", self.route, self.candidate.family),
        }
    }

    /// How many of its family are worth a press.
    fn limit(&self) -> usize {
        match (self.candidate.role, self.candidate.likeness) {
            (Role::Link, _) | (_, Likeness::Frame) => 3,
            (_, Likeness::Row) => 5,
            (_, Likeness::Cell | Likeness::Slot) => 12,
        }
    }
}

impl Ledger {
    /// Returns whether it is the first time.
    pub fn first(&mut self, what: String) -> bool {
        self.seen.insert(what)
    }

    pub fn has_seen(&self, what: &str) -> bool {
        self.seen.contains(what)
    }

    /// Returns how many there are with this one.
    pub fn count_picture(&mut self) -> usize {
        self.pictures += 1;
        self.pictures
    }

    pub fn gap(&mut self, what: String) {
        self.gaps.insert((Layer::Browser, what));
    }

    pub fn add_route(&mut self, url: &Url) {
        self.routes.entry(routes::name(url)).or_insert_with(|| (url.clone(), Progress::Due));
    }

    pub fn mark_route(&mut self, url: &Url, progress: Progress) {
        self.routes.entry(routes::name(url)).or_insert_with(|| (url.clone(), progress)).1 = progress;
    }

    /// Takes a route that no tab has opened yet.
    pub fn claim_route(&mut self) -> Option<Url> {
        let (url, progress) = self.routes.values_mut().find(|(_, progress)| *progress == Progress::Due)?;
        *progress = Progress::Tried;
        Some(url.clone())
    }

    pub fn due_routes(&self) -> usize {
        self.routes.values().filter(|(_, progress)| *progress == Progress::Due).count()
    }

    pub fn has_no_router(&self) -> bool {
        !self.has_client_routes && self.plain_links >= PLAIN_LINKS
    }

    /// Returns whether the control is new, and unlike enough to be tried.
    pub fn admit(&mut self, entry: &Entry) -> bool {
        let candidate = &entry.candidate;
        if self.known.contains(&entry.id()) {
            return false;
        }
        // In another language, it is the same control.
        if !self.first(format!("spot {} {}", entry.route, candidate.spot)) && self.has_switched_language {
            return false;
        }
        // A disabled control counts only once filling its fields has enabled it.
        if candidate.is_disabled {
            let is_new = self.first(format!("disabled {}", entry.id()));
            if is_new && candidate.is_submit {
                self.disabled_submits.push(entry.clone());
            }
            return is_new;
        }
        self.known.insert(entry.id());
        let size = self.family_sizes.entry(entry.family()).or_default();
        *size += 1;
        if *size > entry.limit() {
            return false;
        }
        if entry.is_counted() {
            self.controls.insert(entry.id(), false);
        }
        true
    }

    /// For a control that was tried under another name.
    pub fn pass_over(&mut self, entry: &Entry) {
        self.known.insert(entry.id());
    }

    pub fn mark_tried(&mut self, entry: &Entry) {
        self.known.insert(entry.id());
        self.tried_families.insert(entry.family());
        if entry.is_counted() {
            self.controls.insert(entry.id(), true);
        }
    }

    pub fn has_tried_its_like(&self, entry: &Entry) -> bool {
        let is_one_of_many = entry.candidate.likeness != Likeness::Slot || entry.candidate.role == Role::Link;
        is_one_of_many && self.tried_families.contains(&entry.family())
    }

    /// Notes a control that was not tried. One whose like was tried is no loss.
    pub fn skip(&mut self, entry: &Entry, why: &str) {
        if self.controls.get(&entry.id()) != Some(&false) {
            return;
        }
        if self.tried_families.contains(&entry.family()) {
            self.controls.remove(&entry.id());
        } else {
            self.gap(format!("{} on {} {why}", entry.candidate.control.name, entry.route));
        }
    }

    /// A form whose button was never enabled was never sent.
    pub fn skip_disabled_submits(&mut self) {
        for entry in std::mem::take(&mut self.disabled_submits) {
            if self.known.insert(entry.id()) {
                self.controls.insert(entry.id(), false);
                self.skip(&entry, "stayed disabled with its form filled in");
            }
        }
    }

    pub fn reach(&self) -> Reach {
        let routes_tried = self.routes.values().filter(|(_, progress)| *progress == Progress::Tried).count();
        let controls_tried = self.controls.values().filter(|is_tried| **is_tried).count();
        Reach {
            routes: Tally { found: self.routes.len(), tried: routes_tried },
            controls: Tally { found: self.controls.len(), tried: controls_tried },
            is_exercised: routes_tried > 0 && !self.is_shut_out,
        }
    }
}
