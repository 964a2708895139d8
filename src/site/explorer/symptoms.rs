//! Turns what looks wrong on a page into faults.

use url::Url;

use super::Explorer;
use super::incidents::dead_route;
use crate::browser::{Survey, Symptom, SymptomKind, Width};
use crate::locking::locked;
use crate::review::Layer;
use crate::site::faults::Fault;
use crate::site::routes;
use crate::site::sources::Clue;
use crate::text::{prefix, words};

/// The same for one symptom, however often and on whichever record it is seen.
fn identity(symptom: &Symptom, url: &Url) -> String {
    let route = match symptom.kind {
        SymptomKind::Blank | SymptomKind::NotFound | SymptomKind::Loading => routes::shape(url),
        SymptomKind::ErrorPage | SymptomKind::Undeleted => routes::shape(url),
        _ => String::new(),
    };
    let text = match symptom.kind {
        SymptomKind::Nonsense => symptom.text.replace(char::is_numeric, ""),
        SymptomKind::BrokenImage | SymptomKind::ErrorText => symptom.text.clone(),
        SymptomKind::Contradiction => symptom.title.clone().unwrap_or_default(),
        _ => String::new(),
    };
    format!("symptom {:?} {route} {} {text}", symptom.kind, symptom.element.key)
}

impl Explorer<'_, '_> {
    /// Whether the page shows something that time may still put right.
    pub(super) fn is_waiting(&self, survey: &Survey) -> bool {
        let ledger = locked(&self.shared.ledger);
        let may_pass = |symptom: &Symptom| {
            use SymptomKind::*;
            // A dialog that fades out still takes clicks for a moment.
            let may_be_fading =
                matches!(symptom.kind, Covered | BuriedDialog | Unreadable | OverlappingText) && self.has_acted();
            (matches!(symptom.kind, Blank | Loading) || may_be_fading)
                && !ledger.has_seen(&identity(symptom, &survey.url))
        };
        survey.status < 400 && !self.document.is_crippled && survey.symptoms.iter().any(may_pass)
    }

    fn has_acted(&self) -> bool {
        !self.way.whole.presses.is_empty() || self.document.is_being_played
    }

    /// If something `has_failed`, that is the fault, and what follows from it is not reported again.
    pub(super) async fn report_symptoms(&self, url: &Url, symptoms: &[Symptom], has_failed: bool) {
        use SymptomKind::*;
        for symptom in symptoms {
            let is_explained = match symptom.kind {
                Blank | Loading | ErrorText => has_failed,
                NotFound => has_failed || !self.has_followed_a_link(url),
                Covered | IgnoresMouse | Overflow | BuriedDialog | OverlappingText | RaggedBoard => {
                    self.document.lacks_styles
                }
                // A menu that a press has opened makes its bar taller.
                HiddenText => self.document.lacks_styles || (self.has_acted() && self.way.width == Width::Phone),
                ErrorPage | Undeleted | UnreadKey | LostField | StoppedClock => has_failed,
                Emptied | Returned => has_failed,
                Unrendered => has_failed || self.document.lacks_unknown_script || self.document.has_thrown_on_load,
                // The colours of a page as it loads are for axe-core to judge.
                Unreadable => self.document.lacks_styles || !self.has_acted(),
                ReloadingForm | ChangedValue | UnstoredEdit | SearchMisses | KeptScore | StaleGameOver => has_failed,
                SourcelessImage | DeafField | NamelessField | ShutMenu | Contradiction => {
                    has_failed || self.document.lacks_script || self.document.has_thrown_on_load
                }
                Nonsense | BrokenImage | KeyboardTrap | LinkToNoRecord | JoinedNumbers => false,
                ObjectText | SharedAddress | StrayZero => false,
            };
            if locked(&self.shared.ledger).first(identity(symptom, url)) && !is_explained {
                self.report_if_sure(self.fault_for(symptom, url), Vec::new()).await;
            }
        }
    }

    /// A site's own error page says "not found" rightly, as does a search, or the page of what was deleted.
    fn has_followed_a_link(&self, url: &Url) -> bool {
        let name = routes::name(url).to_lowercase();
        let is_an_error_page = ["404", "error", "found"].iter().any(|word| name.contains(word));
        // A button that leads to another route is like a link, unless the address is made of what was typed.
        let has_typed_part =
            name.split('/').any(|part| part.starts_with("test") || ["e", "2", "12345"].contains(&part));
        let button = self.way.whole.presses.last().filter(|entry| entry.candidate.target.is_none());
        let was_typed = button.is_some_and(|button| has_typed_part || button.route == routes::shape(url));
        !(is_an_error_page || was_typed || url.query().is_some() || locked(&self.shared.ledger).has_deleted)
    }

    pub(super) fn fault_for(&self, symptom: &Symptom, url: &Url) -> Fault {
        let on = routes::shape(url);
        let name = &symptom.element.name;
        let text = &symptom.text;
        let clue = Clue::on(url, symptom.element.clues.clone());
        let fault = |rule: &str, title: String, body: String| Fault::new(Layer::Browser, rule, title, body, clue);
        let mut fault = match symptom.kind {
            SymptomKind::Blank => {
                fault("blank", format!("The page {on} is blank"), "It loads, but nothing is drawn.".to_owned()).severe()
            }
            SymptomKind::Loading => {
                let body = format!("The page still shows {name} long after it should have finished.");
                fault("loading", format!("Loading never ends on {on}"), body).severe()
            }
            SymptomKind::Nonsense => {
                let body = format!("It is in {name}, where a value is missing or is of the wrong type.");
                fault("nonsense", format!("The page {on} shows “{text}”"), body)
            }
            SymptomKind::ErrorText => {
                let body = "The page catches an error and shows it in place of its content.".to_owned();
                let mut fault = fault("caught", format!("The page {on} shows an error: “{text}”"), body).severe();
                // An app's own apology is in its source, and so is an article about an error.
                if !text.to_lowercase().contains("went wrong") {
                    fault.unless_written = Some(text.clone());
                }
                return fault;
            }
            SymptomKind::Unrendered => {
                let body = format!("It is in {name}, which shows a template or markup in place of its result.");
                return fault("unrendered", format!("The page {on} shows “{}”", prefix(text, 60)), body);
            }
            SymptomKind::LinkToNoRecord => {
                let target = text.parse().unwrap_or_else(|_| url.clone());
                let title = format!("The link to {} is dead", routes::name(&target));
                let body = format!("On {on}, {name} has a missing value where its address should name a record.");
                fault("dead-route", title, body).severe().because_missing(&target)
            }
            SymptomKind::DeafField => {
                let body = format!("On {on}, a script empties it again whatever is typed.");
                fault("field", format!("Nothing can be typed into {name}"), body).severe()
            }
            SymptomKind::NamelessField => {
                let body = format!("On {on} it has no `name`, so its form is sent without it.");
                fault("field", format!("What is typed into {name} is never sent"), body).severe()
            }
            SymptomKind::NotFound => return dead_route(url, &format!("that shows “{text}”")),
            SymptomKind::BrokenImage => {
                let image = text.parse().unwrap_or_else(|_| url.clone());
                let title = format!("The request for {} fails", routes::shape(&image));
                let body = format!("The page {on} shows a broken image: its address gives no picture.");
                fault("request", title, body).because_missing(&image)
            }
            SymptomKind::SourcelessImage => {
                let body = "It has no `src`, so its alternative text is shown in its place.".to_owned();
                fault("image", format!("An image on {on} has no address"), body)
            }
            SymptomKind::Covered => {
                let body = format!("On {on}, {name} lies over it and takes the click, and nothing moves that away.");
                fault("covered", format!("A click cannot land on {text}"), body).severe()
            }
            SymptomKind::IgnoresMouse => {
                let body = format!("On {on} it looks enabled, but has `pointer-events: none`.");
                fault("covered", format!("A click cannot land on {name}"), body).severe()
            }
            SymptomKind::Overflow => {
                let window = if self.way.width == Width::Phone { "a phone" } else { "the window" };
                let body = format!("The page {on} is {text} pixels too wide, so it scrolls sideways or is cut off.");
                fault("overflow", format!("{name} is too wide for {window}"), body)
            }
            SymptomKind::BuriedDialog => {
                let body =
                    format!("On {on}, the backdrop lies over {name} and takes every click that is meant for it.");
                fault("covered", format!("A dialog on {on} is under its own backdrop"), body).severe()
            }
            SymptomKind::Unreadable => {
                fault("unreadable", format!("The text of {name} cannot be read"), format!("On {on}, it is {text}."))
            }
            SymptomKind::ReloadingForm => {
                let body = format!(
                    "On {on}, a script takes the form but does not call `preventDefault()`, so what it shows is gone at once."
                );
                fault("form", format!("{name} reloads the page"), body).severe()
            }
            SymptomKind::ShutMenu => {
                let body = format!("On {on}, at a phone's width, pressing it brings nothing into view.");
                fault("dead-control", format!("{name} does not open the menu"), body).severe()
            }
            SymptomKind::JoinedNumbers => {
                let body = format!("On {on}, {text}. A field's value is text until it is made a number.");
                fault("nonsense", format!("Numbers are joined as text in {name}"), body).severe()
            }
            SymptomKind::ChangedValue => {
                fault("form", format!("What is saved in {name} comes back different"), format!("On {on}, {text}."))
                    .severe()
            }
            SymptomKind::UnstoredEdit => {
                let body = format!(
                    "On {on}, the page shows “{text}”, but sends nothing and keeps the old value in its storage."
                );
                fault("form", format!("What {name} changes is lost on reload"), body).severe()
            }
            SymptomKind::SearchMisses => {
                fault("search", format!("{name} does not find a word that is on show"), format!("On {on}, {text}."))
            }
            SymptomKind::KeptScore => {
                fault("score", format!("{name} keeps the score"), format!("On {on}, the new game starts at {text}."))
            }
            SymptomKind::StaleGameOver => {
                let body = format!("On {on}, it is still on show after {text} has started a new game.");
                fault("game", "“Game over” stays over a new game".to_owned(), body).severe()
            }
            SymptomKind::ObjectText => {
                let body = format!("It is in {name}, which shows an object in place of one of its fields.");
                let mut fault = fault("nonsense", format!("The page {on} shows “{text}”"), body);
                // A placeholder such as <Your name> names no class.
                fault.if_written = words(text).next().map(|class| format!("class {class}("));
                return fault;
            }
            SymptomKind::ErrorPage => {
                let body = format!("On {on}, pressing it replaces the page with “{text}”.");
                fault("caught", format!("{name} ends on an error page"), body).severe()
            }
            SymptomKind::Undeleted => {
                let body = format!("On {on}, “{text}” is still listed after it was pressed, and nothing says why.");
                fault("record", format!("{name} leaves its record on the page"), body).severe()
            }
            SymptomKind::UnreadKey => {
                let body = format!("On {on}, it is stored under the key “{text}”, which no page reads.");
                fault("record", format!("What {name} adds is lost on reload"), body).severe()
            }
            SymptomKind::LostField => {
                let body = format!("A record was made with “{text}” in it, but on {on} that field is empty.");
                fault("record", format!("What is typed into {name} is not kept"), body).severe()
            }
            SymptomKind::SharedAddress => {
                let body = format!("On {on}, {text}, so one of them cannot be opened.");
                fault("record", "A new record takes the address of another".to_owned(), body).severe()
            }
            SymptomKind::HiddenText => {
                let body = format!("On {on}, it is fixed over {text}, and no scrolling brings that out.");
                fault("layout", format!("{name} hides the top of the page"), body)
            }
            SymptomKind::OverlappingText => {
                let body = format!("On {on}, the two texts are drawn in one place, so neither can be read.");
                fault("layout", format!("{name} is printed over {text}"), body)
            }
            SymptomKind::RaggedBoard => fault("layout", format!("{name} is not square"), format!("On {on}, {text}.")),
            SymptomKind::StoppedClock => {
                let body = format!("On {on}, the clock ran before the pause, and stays at {text} after it.");
                fault("clock", format!("{name} does not restart the clock"), body).severe()
            }
            SymptomKind::Contradiction => {
                fault("result", symptom.title.clone().unwrap_or_default(), format!("On {on}, {text}.")).severe()
            }
            SymptomKind::StrayZero => {
                let body = format!("It is in {name}. React draws the 0 of `list.length && …`; compare it with `> 0`.");
                let mut fault = fault("nonsense", format!("The page {on} shows a stray “0”"), body);
                fault.if_written = symptom.element.clues.first().cloned();
                fault
            }
            SymptomKind::Emptied => {
                let body = format!("On {on}, only the page's frame is left after it is pressed, until a reload.");
                fault("blank", format!("{name} empties the page"), body).severe()
            }
            SymptomKind::Returned => {
                let body = format!("On {on}, “{text}” goes when it is pressed, and is there again after a reload.");
                fault("record", format!("What {name} deletes comes back"), body).severe()
            }
            SymptomKind::KeyboardTrap => {
                let body = format!("On {on}, neither Tab nor Escape moves the focus out of it.");
                fault("keyboard-trap", format!("{name} traps the keyboard"), body).severe()
            }
        };
        fault.unless_written.clone_from(&symptom.context);
        fault
    }
}
