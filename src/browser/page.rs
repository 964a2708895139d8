//! A page in Chromium: loading a document, and taking pictures of it.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};
use url::Url;

use super::devtools::{DevTools, DevToolsError, TIMEOUT};
use super::events::Event;

/// The main frame's progress. Each document has a loader of its own.
#[derive(Default)]
struct Loading {
    loaders: HashSet<String>,
    is_done: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Navigation {
    /// Absent if the document stays.
    loader_id: Option<String>,
    error_text: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layout {
    css_content_size: Size,
}

#[derive(Deserialize)]
struct Size {
    width: f64,
    height: f64,
}

#[derive(Deserialize)]
struct Screenshot {
    data: String,
}

pub struct Page {
    pub devtools: DevTools,
    loading: watch::Receiver<Loading>,
}

/// The parameters of `Emulation.setDeviceMetricsOverride` for a window of this size.
pub fn window(width: u32, height: u32) -> Value {
    json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false })
}

impl Page {
    /// `id` is the page's, and also its main frame's. Events that are not about loading go to `events`.
    pub async fn connect(browser: &Url, id: &str, events: mpsc::UnboundedSender<Event>) -> Result<Self, DevToolsError> {
        let mut address = browser.clone();
        address.set_path(&format!("/devtools/page/{id}"));
        let (progress, loading) = watch::channel(Loading::default());
        let main_frame = id.to_owned();
        let on_event = move |event| match event {
            Event::Lifecycle { frame_id, loader_id, name } if frame_id == main_frame => match name.as_str() {
                "init" => progress.send_modify(|loading| {
                    loading.loaders.insert(loader_id);
                    loading.is_done = false;
                }),
                "load" => progress.send_modify(|loading| loading.is_done = true),
                _ => {}
            },
            Event::StoppedLoading { frame_id } if frame_id == main_frame => {
                progress.send_modify(|loading| loading.is_done = true);
            }
            event => _ = events.send(event),
        };
        let devtools = DevTools::connect(&address, Box::new(on_event)).await?;
        for method in ["Page.enable", "Runtime.enable", "Network.enable"] {
            devtools.run(method, json!({})).await?;
        }
        devtools.run("Page.setLifecycleEventsEnabled", json!({ "enabled": true })).await?;
        Ok(Self { devtools, loading })
    }

    /// Returns once the document has loaded, or another to which it has led meanwhile.
    pub async fn go_to(&self, url: &str) -> Result<(), DevToolsError> {
        let navigation: Navigation = self.devtools.ask("Page.navigate", json!({ "url": url })).await?;
        // Any other failure loads Chromium's error page.
        let is_aborted = navigation.error_text.as_deref() == Some("net::ERR_ABORTED");
        if !is_aborted && let Some(loader) = &navigation.loader_id {
            let mut loading = self.loading.clone();
            let loaded = loading.wait_for(|loading| loading.is_done && loading.loaders.contains(loader));
            tokio::time::timeout(TIMEOUT, loaded).await?.map_err(|_| DevToolsError::Closed)?;
        }
        navigation.error_text.map_or(Ok(()), |why| Err(DevToolsError::Refused(why)))
    }

    /// A PNG. `options` are those of `Page.captureScreenshot`.
    pub async fn screenshot(&self, options: Value) -> Result<Vec<u8>, DevToolsError> {
        let screenshot: Screenshot = self.devtools.ask("Page.captureScreenshot", options).await?;
        BASE64_STANDARD.decode(screenshot.data).map_err(|error| DevToolsError::Refused(error.to_string()))
    }

    /// For this the window is made as large as the page.
    pub async fn full_screenshot(&self) -> Result<Vec<u8>, DevToolsError> {
        self.devtools.run("Page.bringToFront", json!({})).await?;
        let layout: Layout = self.devtools.ask("Page.getLayoutMetrics", json!({})).await?;
        let Size { width, height } = layout.css_content_size;
        self.devtools.run("Emulation.setDeviceMetricsOverride", window(width as u32, height as u32)).await?;
        let clip = json!({ "x": 0, "y": 0, "width": width, "height": height, "scale": 1 });
        let picture = self.screenshot(json!({ "clip": clip })).await?;
        self.devtools.run("Emulation.clearDeviceMetricsOverride", json!({})).await?;
        Ok(picture)
    }
}
