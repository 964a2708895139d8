//! Presses controls with the real mouse, and sees what comes of it.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::Tab;
use super::control::{Account, Control, Symptom};
use super::tab::LOOK;
use crate::error::{Context, Error, Result};

/// A timer that is longer than this ends a session or the like, and answers no form.
const MAX_FORM_TIMER: Duration = Duration::from_secs(25);

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Something,
    /// Nothing changed but the control.
    OnlyItself,
    /// Its fields were emptied, and nothing else came of it.
    LosesInput,
    /// Code ran, and nothing came of it.
    Nothing,
    /// No code listens to it, and the browser does nothing with it.
    Unwired,
    /// Another document is open now.
    Left,
    /// The page would have left, and was kept from it.
    Held,
    /// The browser or a script refuses what was typed.
    Refused,
    /// A form that was sent back to a page that takes no notice of it.
    FormGoesNowhere(Control),
    /// A form that was sent back to a page that reads it, at this address.
    LeadsTo(Url),
}

pub struct Press<'a> {
    pub account: &'a Account,
    /// Whether the page is kept from leaving.
    pub holds: bool,
    /// Whether to wait a little before saying that nothing happened.
    pub is_patient: bool,
    /// No code runs on the server, so nothing there takes a form.
    pub is_static: bool,
}

#[derive(Deserialize)]
struct Aim {
    x: f64,
    y: f64,
    clicks: i64,
}

impl Tab<'_> {
    /// Chooses the first of `keys` that a click can reach.
    pub async fn choose(&self, keys: &[&str]) -> Result<Option<String>> {
        self.call("choose", json!({ "keys": keys })).await
    }

    /// Chooses a control if a click can reach it, and fills in its fields. Where nobody will miss the records, what
    /// the fields hold is typed over.
    pub async fn prepare(&self, key: &str, account: &Account, is_disposable: bool) -> Result<bool> {
        let wanted = json!({ "keys": [key], "account": account, "is_disposable": is_disposable });
        self.call::<Option<String>>("choose", wanted).await.map(|chosen| chosen.is_some())
    }

    /// Whether the last press has led to the next step of its form.
    pub async fn asks_for_more(&self) -> Result<bool> {
        self.call("asksForMore", ()).await
    }

    /// Looks for what is on show with the page's own search or filter. `None` if it has none.
    pub async fn try_search(&self) -> Result<Option<Vec<Symptom>>> {
        self.call("trySearch", ()).await
    }

    async fn move_mouse(&self, x: f64, y: f64) -> Result<()> {
        let event = json!({ "type": "mouseMoved", "x": x, "y": y });
        self.page.devtools.run("Input.dispatchMouseEvent", event).await.context("the page takes no mouse", LOOK)
    }

    async fn click_at(&self, aim: &Aim) -> Result<()> {
        for count in 1..=aim.clicks {
            for kind in ["mousePressed", "mouseReleased"] {
                let event = json!({ "type": kind, "x": aim.x, "y": aim.y, "button": "left", "clickCount": count });
                self.page
                    .devtools
                    .run("Input.dispatchMouseEvent", event)
                    .await
                    .context("the page takes no click", LOOK)?;
            }
        }
        Ok(())
    }

    /// Clicks what was chosen last. One that something covers gets a click from script instead.
    pub(super) async fn click_chosen(&self) -> Result<()> {
        match self.call::<Option<Aim>>("aim", ()).await? {
            Some(aim) => self.click_at(&aim).await,
            None => self.call::<bool>("activate", Account::made_up()).await.map(drop),
        }
    }

    /// Presses what was chosen last, and waits for what comes of it.
    pub async fn press_chosen(&self, press: &Press<'_>) -> Result<Effect> {
        tokio::select! {
            effect = self.press_and_watch(press) => effect,
            never = self.stop_when_stuck() => never,
        }
    }

    async fn press_and_watch(&self, press: &Press<'_>) -> Result<Effect> {
        if let Some([x, y]) = self.call::<Option<[f64; 2]>>("hoverPoint", ()).await? {
            self.move_mouse(x, y).await?;
        }
        let aim = self.call::<Option<Aim>>("aim", ()).await?;
        if let Some(aim) = &aim {
            self.move_mouse(aim.x, aim.y).await?;
        }
        self.call::<()>("arm", json!({ "holds": press.holds, "is_static": press.is_static })).await?;
        if let Some(aim) = &aim {
            self.click_at(aim).await?;
        } else if self.call::<bool>("activate", press.account).await? {
            self.press_key("Enter").await?;
        }
        self.settle().await?;
        // It fails if the answer is another page.
        if self.call("awaitAnswer", ()).await.unwrap_or(true) {
            self.settle().await?;
        }
        match self.call("effect", press.is_patient).await {
            Ok(Effect::LeadsTo(url)) => self.open(&url).await.map(|()| Effect::Left),
            Ok(effect) => Ok(effect),
            // The page left while it was being watched.
            Err(_) => self.settle().await.map(|()| Effect::Left),
        }
    }

    /// Waits until the timers that the last press has set have fired. Returns whether it had to.
    pub async fn outlast_timers(&self) -> Result<bool> {
        let started = Instant::now();
        let mut has_waited = false;
        // The call fails while a timer leads to another page.
        while started.elapsed() < MAX_FORM_TIMER
            && self.call("hasAnswerWithin", MAX_FORM_TIMER.as_millis() as u64).await.unwrap_or(false)
        {
            has_waited = true;
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        if has_waited {
            self.settle().await?;
        }
        Ok(has_waited)
    }

    async fn point_at(&self, target: &str) -> Result<()> {
        let none = || Error::new(format!("nothing visible matches `{target}`"), "Read the page for its selectors.");
        self.call::<bool>("pointAt", target).await?.then_some(()).ok_or_else(none)
    }

    /// `target` is a selector, or the text on a control.
    pub async fn click(&self, target: &str) -> Result<()> {
        self.point_at(target).await?;
        self.click_chosen().await?;
        self.settle().await
    }

    pub async fn type_into(&self, target: &str, text: &str) -> Result<()> {
        self.point_at(target).await?;
        self.call::<()>("enter", text).await?;
        self.settle().await
    }
}
