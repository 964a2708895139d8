//! Presses controls with the real mouse, and sees what comes of it.

use chromiumoxide::layout::Point;
use serde::Deserialize;

use super::Tab;
use super::control::Control;
use super::tab::LOOK;
use crate::error::{Context, Error, Result};

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Something,
    /// Code ran, and nothing came of it.
    Nothing,
    /// No code listens to it, and the browser does nothing with it.
    Unwired,
    /// A form that was sent back to a page that takes no notice of it.
    FormGoesNowhere(Control),
}

impl Tab<'_> {
    /// A visible control that is not among `done`, with the fields around it filled in.
    pub async fn next_control(&self, done: &[String]) -> Result<Option<Control>> {
        self.call("nextControl", done).await
    }

    /// Makes this control the next, if it is still there.
    pub async fn choose(&self, control: &Control) -> Result<bool> {
        self.call("choose", &control.key).await
    }

    /// Clicks what was chosen last. One that something covers gets a click from script instead.
    pub(super) async fn click_chosen(&self, is_watched: bool) -> Result<()> {
        let point = self.call::<Option<[f64; 2]>>("aim", ()).await?.map(|[x, y]| Point::new(x, y));
        if let Some(point) = point
            && is_watched
        {
            self.page.move_mouse(point).await.context("the page takes no mouse", LOOK)?;
        }
        if is_watched {
            self.call::<()>("arm", ()).await?;
        }
        match point {
            Some(point) => self.page.click(point).await.map(drop).context("the page takes no click", LOOK),
            None => self.call("activate", ()).await,
        }
    }

    /// The page is kept from leaving meanwhile.
    pub async fn press_chosen(&self) -> Result<Effect> {
        self.click_chosen(true).await?;
        self.call("effect", ()).await
    }

    async fn point_at(&self, target: &str) -> Result<()> {
        let none = || Error::new(format!("nothing visible matches `{target}`"), "Read the page for its selectors.");
        self.call::<bool>("pointAt", target).await?.then_some(()).ok_or_else(none)
    }

    /// `target` is a selector, or the text on a control.
    pub async fn click(&self, target: &str) -> Result<()> {
        self.point_at(target).await?;
        self.click_chosen(false).await?;
        self.settle().await
    }

    pub async fn type_into(&self, target: &str, text: &str) -> Result<()> {
        self.point_at(target).await?;
        self.call::<()>("enter", text).await?;
        self.settle().await
    }
}
