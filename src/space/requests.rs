//! An agent's request to publish. It waits in the store until the person answers it on their screen.

use std::time::{Duration, Instant};

use super::SpaceHandle;
use crate::error::{Error, Result};
use crate::review::{Act, Actor, PublishRequest, Reviewer, Selection, Word};
use crate::store::LockKind;

const TIMEOUT: Duration = Duration::from_secs(600);
const POLL: Duration = Duration::from_millis(100);

impl SpaceHandle {
    /// Returns what became of the request, once the person has sent or cancelled it.
    pub fn ask_to_publish(&self, by: &Reviewer, selection: Selection) -> Result<String> {
        let refuse = |cause: &str| {
            let error = Error::new(cause, "Leave publishing to the user.");
            self.log(by.clone(), Act::NotPublished, cause).and(Err(error))
        };
        let Some(_only_request) = self.try_lock(LockKind::Request)? else {
            return refuse("another request to publish is waiting for the user");
        };
        // Every open screen shares this lock, so whoever gets it whole knows that there is none.
        let has_screen = || self.try_lock(LockKind::Screen).map(|lock| lock.is_none());
        if !has_screen()? {
            return refuse("publishing needs the user's consent, and they do not have this review open in Quorate");
        }
        let id = uuid::Uuid::new_v4().to_string();
        self.set_request(Some(PublishRequest { id, by: by.clone(), selection, answer: None }))?;
        self.log(by.clone(), Act::AskedToPublish, selection.as_str())?;
        let deadline = Instant::now() + TIMEOUT;
        let answer = loop {
            let is_waiting = has_screen()? && Instant::now() < deadline;
            match self.refresh()?.space.meta.publish_request.clone().and_then(|request| request.answer) {
                None if is_waiting => std::thread::sleep(POLL),
                answer => break answer,
            }
        };
        self.set_request(None)?;
        match answer {
            Some(Ok(published)) => Ok(published),
            Some(Err(why)) => refuse(&why),
            None => refuse("the user did not answer"),
        }
    }

    fn set_request(&self, request: Option<PublishRequest>) -> Result<()> {
        self.change(Actor::Quorate, "an agent's request", |space, _| {
            space.meta.publish_request = request;
            Ok(())
        })
    }

    pub fn answer_request(&self, id: &str, answer: Result<String, String>) -> Result<()> {
        self.change(Reviewer::Person, "answered an agent", |space, _| {
            if let Some(request) = space.meta.publish_request.as_mut().filter(|request| request.id == id) {
                request.answer = Some(answer);
            }
            Ok(())
        })
    }

    /// Forgets a request whose agent has died.
    pub fn drop_orphaned_request(&self) -> Result<()> {
        if self.review().space.meta.publish_request.is_some()
            && let Some(_nobody_waits) = self.try_lock(LockKind::Request)?
        {
            self.set_request(None)?;
        }
        Ok(())
    }
}
