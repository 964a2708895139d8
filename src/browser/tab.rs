//! One page, and what has gone wrong on it.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::{Position, Url};

use super::Browser;
use super::control::{Survey, Symptom};
use super::devtools::DevToolsError;
use super::events::{ExceptionDetails, RemoteObject};
use super::keyboard::Key;
use super::page::{self, Page};
use super::traffic::{Incident, Traffic};
use crate::error::{Context, Error, Result};
use crate::locking::locked;

const PROBES: [&str; 18] = [
    include_str!("probes/watch.js"),
    include_str!("probes/motion.js"),
    include_str!("probes/elements.js"),
    include_str!("probes/fill.js"),
    include_str!("probes/controls.js"),
    include_str!("probes/forms.js"),
    include_str!("probes/results.js"),
    include_str!("probes/records.js"),
    include_str!("probes/clock.js"),
    include_str!("probes/figures.js"),
    include_str!("probes/lists.js"),
    include_str!("probes/press.js"),
    include_str!("probes/notice.js"),
    include_str!("probes/legibility.js"),
    include_str!("probes/layout.js"),
    include_str!("probes/read.js"),
    include_str!("probes/audit.js"),
    include_str!("probes/play.js"),
];
pub(super) const LOOK: &str = "Open the page in a browser to see why.";
/// A page that never stops asking for things is looked at after this many rounds of requests.
const MAX_REQUEST_ROUNDS: usize = 6;
const MAX_SETTLE: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Width {
    Desktop,
    Phone,
}

/// One rule of axe-core that a page breaks.
#[derive(Debug, Deserialize)]
pub struct Violation {
    pub id: String,
    pub help: String,
    pub is_critical: bool,
    pub advice: String,
    pub elements: Vec<super::Control>,
    /// The classes and words near the first element.
    pub surroundings: Vec<String>,
}

#[derive(Debug, Deserialize)]
pub struct Audit {
    pub violations: Vec<Violation>,
    /// The signatures of the large menus in which nothing fails.
    pub passed_menus: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NewContext {
    browser_context_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NewPage {
    target_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Evaluation {
    result: RemoteObject,
    exception_details: Option<ExceptionDetails>,
}

#[derive(Deserialize)]
struct Cookies {
    cookies: Vec<Cookie>,
}

#[derive(Deserialize)]
struct Cookie {
    name: String,
    value: String,
}

pub struct Tab<'a> {
    browser: &'a Browser,
    context: String,
    pub(super) page: Page,
    traffic: Mutex<Traffic>,
}

fn metrics(width: Width) -> Value {
    let pixels = match width {
        Width::Desktop => 1280,
        Width::Phone => 375,
    };
    page::window(pixels, 800)
}

impl<'a> Tab<'a> {
    async fn new(browser: &'a Browser) -> Result<Self, DevToolsError> {
        let NewContext { browser_context_id: context } =
            browser.devtools.ask("Target.createBrowserContext", json!({})).await?;
        let no_downloads = json!({ "behavior": "deny", "browserContextId": context });
        browser.devtools.run("Browser.setDownloadBehavior", no_downloads).await?;
        let blank = json!({ "url": "about:blank", "browserContextId": context });
        let NewPage { target_id } = browser.devtools.ask("Target.createTarget", blank).await?;

        let (sender, events) = tokio::sync::mpsc::unbounded_channel();
        let page = Page::connect(&browser.address, &target_id, sender).await?;
        let probes = format!("(() => {{ const probe = {{}};\n{}\n}})();", PROBES.concat());
        page.devtools.run("Page.addScriptToEvaluateOnNewDocument", json!({ "source": probes })).await?;
        page.devtools.run("Emulation.setDeviceMetricsOverride", metrics(Width::Desktop)).await?;
        page.devtools.run("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })).await?;
        let traffic = Traffic::new(events, target_id, browser.origins.clone()).into();
        Ok(Self { browser, context, page, traffic })
    }

    /// Loads the page anew, and returns once it has gone quiet.
    pub async fn open(&self, url: &Url) -> Result<()> {
        // Going to a fragment of the page that is open would not load it again.
        if url.fragment().is_some() && self.url().await?[..Position::AfterQuery] == url[..Position::AfterQuery] {
            self.page.go_to("about:blank").await.context("the page did not close", LOOK)?;
        }
        self.page.go_to(url.as_str()).await.context("the page did not load", LOOK)?;
        self.settle().await
    }

    /// Waits until the page is still and its requests are answered. It follows a page that moves on meanwhile.
    pub async fn settle(&self) -> Result<()> {
        let deadline = Instant::now() + MAX_SETTLE;
        let mut rounds = 0;
        loop {
            while locked(&self.traffic).is_busy() && Instant::now() < deadline {
                tokio::time::sleep(POLL).await;
            }
            let sent = locked(&self.traffic).sent;
            let quiet = self.call::<()>("quiet", ()).await;
            locked(&self.traffic).update();
            let is_still = locked(&self.traffic).sent == sent;
            rounds += 1;
            match quiet {
                Ok(()) if is_still || rounds >= MAX_REQUEST_ROUNDS => return Ok(()),
                _ if Instant::now() > deadline => return quiet,
                Ok(()) => {}
                Err(_) => tokio::time::sleep(POLL).await,
            }
        }
    }

    /// Presses Stop whenever a form gets no answer, as the page takes no command until then. It never returns.
    pub(super) async fn stop_when_stuck<T>(&self) -> T {
        loop {
            tokio::time::sleep(Duration::from_millis(250)).await;
            let is_stuck = locked(&self.traffic).take_stuck();
            if is_stuck {
                _ = self.page.devtools.run("Page.stopLoading", json!({})).await;
            }
        }
    }

    pub async fn resize(&self, width: Width) -> Result<()> {
        // Only the page is laid out again, and not Chromium's window.
        let mut request = metrics(width);
        request["dontSetVisibleSize"] = true.into();
        self.page
            .devtools
            .run("Emulation.setDeviceMetricsOverride", request)
            .await
            .context("the window keeps its size", LOOK)
    }

    /// With `may_scroll`, controls outside the window are brought into it to see what covers them.
    pub async fn survey(&self, may_scroll: bool) -> Result<Survey> {
        match self.call("survey", may_scroll).await {
            Ok(survey) => Ok(survey),
            // A timer may have led to another page just now.
            Err(_) => {
                self.settle().await?;
                self.call("survey", may_scroll).await
            }
        }
    }

    pub async fn keyboard_traps(&self) -> Result<Vec<Symptom>> {
        self.call("keyboardTraps", ()).await
    }

    /// Drops the cookies and the storage of a site, and with them any session.
    pub async fn forget(&self, site: &Url) -> Result<()> {
        // Only a page of the site has any.
        _ = self.evaluate::<()>("sessionStorage.clear()".to_owned()).await;
        let stores = "local_storage,indexeddb,service_workers,cache_storage";
        let storage = json!({ "origin": site.origin().ascii_serialization(), "storageTypes": stores });
        let clear = async {
            self.page.devtools.run("Storage.clearDataForOrigin", storage).await?;
            self.page.devtools.run("Network.clearBrowserCookies", json!({})).await
        };
        clear.await.context("the page's storage cannot be cleared", LOOK)
    }

    /// The `Cookie` header that this tab would send.
    pub async fn cookies(&self, site: &Url) -> Result<String> {
        let request = self.page.devtools.ask("Network.getCookies", json!({ "urls": [site] }));
        let Cookies { cookies } = request.await.context("the cookies cannot be read", LOOK)?;
        Ok(cookies.iter().map(|cookie| format!("{}={}", cookie.name, cookie.value)).collect::<Vec<_>>().join("; "))
    }

    /// How many requests so far may have changed something on the server.
    pub fn writes(&self) -> usize {
        locked(&self.traffic).writes
    }

    /// Whether opening the page's address gives it again, which it does not for the answer to a POST.
    pub fn can_be_reopened(&self) -> bool {
        locked(&self.traffic).is_document_by_get
    }

    pub async fn url(&self) -> Result<Url> {
        self.evaluate::<String>("location.href".to_owned()).await?.parse().context("the page has no address", LOOK)
    }

    async fn evaluate<T: DeserializeOwned>(&self, expression: String) -> Result<T> {
        serde_json::from_value(self.value_of(expression).await?).context("the page answered oddly", LOOK)
    }

    async fn value_of(&self, expression: String) -> Result<Value> {
        let request = json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        let answer: Evaluation =
            self.page.devtools.ask("Runtime.evaluate", request).await.context("the page does not answer", LOOK)?;
        if let Some(thrown) = answer.exception_details {
            let why = thrown.exception.and_then(|thrown| thrown.description).unwrap_or(thrown.text);
            return Err(Error::new(why.lines().next().unwrap_or_default(), LOOK));
        }
        Ok(answer.result.value.unwrap_or_default())
    }

    /// Calls one of the probes' functions. The argument goes as JSON, so it stays data.
    pub(super) async fn call<T: DeserializeOwned>(&self, function: &str, argument: impl serde::Serialize) -> Result<T> {
        self.evaluate(format!("__quorate.{function}({})", json!(argument))).await
    }

    /// Those since the last call.
    pub fn incidents(&self) -> Vec<Incident> {
        locked(&self.traffic).take_incidents()
    }

    /// Whether the page itself is an error page.
    pub async fn has_failed(&self) -> Result<bool> {
        self.evaluate("performance.getEntriesByType('navigation')[0].responseStatus >= 400".to_owned()).await
    }

    pub async fn html(&self) -> Result<String> {
        self.evaluate("document.documentElement.outerHTML".to_owned()).await
    }

    /// The scripts that nothing on the page waits for, such as analytics.
    pub async fn optional_scripts(&self) -> Result<Vec<String>> {
        self.call("optionalScripts", ()).await
    }

    /// The visible text, and the controls with a selector for each.
    pub async fn read(&self) -> Result<String> {
        self.call("read", ()).await
    }

    /// Leaves out the menus that have passed on other pages.
    pub async fn audit(&self, axe: &str, passed_menus: &[String]) -> Result<Audit> {
        if !self.call::<bool>("hasAxe", ()).await? {
            // A page's own module loader would otherwise take it in.
            self.evaluate::<()>(format!("((define, module, exports) => {{ {axe}\n}})()")).await?;
        }
        self.call("audit", passed_menus).await
    }

    /// A PNG of the whole page, with animations at their end.
    pub async fn picture(&self) -> Result<Vec<u8>> {
        self.call::<()>("holdStill", ()).await?;
        self.page.full_screenshot().await.context("no picture was taken", LOOK)
    }

    /// A PNG of the window as it is, which leaves the page alone.
    pub async fn glimpse(&self) -> Option<Vec<u8>> {
        self.page.screenshot(json!({ "optimizeForSpeed": true })).await.ok()
    }

    /// Holds it long enough for a game that looks at the keys once a frame.
    pub async fn press_key(&self, name: &str) -> Result<()> {
        let unknown = || Error::new(format!("there is no key `{name}`"), "Use names such as Enter, ArrowLeft or a.");
        let Key { key, code, key_code, text } = Key::named(name).ok_or_else(unknown)?;
        for (kind, text) in [("keyDown", text), ("keyUp", "")] {
            let event =
                json!({ "type": kind, "key": key, "code": code, "windowsVirtualKeyCode": key_code, "text": text });
            self.page.devtools.run("Input.dispatchKeyEvent", event).await.context("the page takes no key", LOOK)?;
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        Ok(())
    }

    pub async fn close(self) {
        _ = self
            .browser
            .devtools
            .run("Target.disposeBrowserContext", json!({ "browserContextId": self.context }))
            .await;
    }
}

impl Browser {
    /// A tab that shares no cookies or storage with any other.
    pub async fn tab(&self) -> Result<Tab<'_>> {
        Tab::new(self).await.context("cannot open a tab", "Check the free memory and try again.")
    }
}
