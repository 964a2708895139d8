//! One page, and what has gone wrong on it.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use base64::Engine;
use chromiumoxide::Page;
use chromiumoxide::cdp::browser_protocol::browser::{
    BrowserContextId, SetDownloadBehaviorBehavior, SetDownloadBehaviorParams,
};
use chromiumoxide::cdp::browser_protocol::emulation::{SetDeviceMetricsOverrideParams, SetFocusEmulationEnabledParams};
use chromiumoxide::cdp::browser_protocol::input::{DispatchKeyEventParams, DispatchKeyEventType};
use chromiumoxide::cdp::browser_protocol::network::{ClearBrowserCookiesParams, GetCookiesParams};
use chromiumoxide::cdp::browser_protocol::page::{CaptureScreenshotParams, StopLoadingParams};
use chromiumoxide::cdp::browser_protocol::performance;
use chromiumoxide::cdp::browser_protocol::storage::ClearDataForOriginParams;
use chromiumoxide::cdp::browser_protocol::target::{CreateBrowserContextParams, CreateTargetParams};
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use chromiumoxide::page::ScreenshotParams;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::{Position, Url};

use super::Browser;
use super::control::{Survey, Symptom};
use super::traffic::{Incident, Traffic};
use crate::error::{Context, Error, Result};
use crate::locking::locked;

const PROBES: [&str; 10] = [
    include_str!("probes/watch.js"),
    include_str!("probes/elements.js"),
    include_str!("probes/fill.js"),
    include_str!("probes/controls.js"),
    include_str!("probes/forms.js"),
    include_str!("probes/press.js"),
    include_str!("probes/notice.js"),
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

pub struct Tab<'a> {
    browser: &'a Browser,
    context: BrowserContextId,
    pub(super) page: Page,
    traffic: Mutex<Traffic>,
}

fn metrics(width: Width) -> SetDeviceMetricsOverrideParams {
    let pixels = match width {
        Width::Desktop => 1280,
        Width::Phone => 375,
    };
    SetDeviceMetricsOverrideParams::new(pixels, 800, 1.0, false)
}

impl<'a> Tab<'a> {
    pub(super) async fn prepare(
        browser: &'a Browser,
        context: BrowserContextId,
        page: Page,
    ) -> chromiumoxide::Result<Self> {
        let traffic = Traffic::of(&page, browser.origins.clone()).await?.into();
        page.evaluate_on_new_document(format!("(() => {{ const probe = {{}};\n{}\n}})();", PROBES.concat())).await?;
        // The client turns this on, and it times every task of the page.
        page.execute(performance::DisableParams::default()).await?;
        page.execute(metrics(Width::Desktop)).await?;
        page.execute(SetFocusEmulationEnabledParams::new(true)).await?;
        Ok(Self { browser, context, page, traffic })
    }

    /// Loads the page anew, and returns once it has gone quiet.
    pub async fn open(&self, url: &Url) -> Result<()> {
        // Going to a fragment of the page that is open would not load it again.
        if url.fragment().is_some() && self.url().await?[..Position::AfterQuery] == url[..Position::AfterQuery] {
            self.page.goto("about:blank").await.context("the page did not close", LOOK)?;
        }
        self.page.goto(url.as_str()).await.context("the page did not load", LOOK)?;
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
                _ = self.page.execute(StopLoadingParams::default()).await;
            }
        }
    }

    pub async fn resize(&self, width: Width) -> Result<()> {
        // Only the page is laid out again, and not Chromium's window.
        let request = SetDeviceMetricsOverrideParams { dont_set_visible_size: Some(true), ..metrics(width) };
        self.page.execute(request).await.map(drop).context("the window keeps its size", LOOK)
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
        let clear = async {
            self.page.execute(ClearDataForOriginParams::new(site.origin().ascii_serialization(), stores)).await?;
            self.page.execute(ClearBrowserCookiesParams::default()).await
        };
        clear.await.map(drop).context("the page's storage cannot be cleared", LOOK)
    }

    /// The `Cookie` header that this tab would send.
    pub async fn cookies(&self, site: &Url) -> Result<String> {
        let request = GetCookiesParams::builder().url(site.as_str()).build();
        let cookies = self.page.execute(request).await.context("the cookies cannot be read", LOOK)?.result.cookies;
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
        let request = EvaluateParams {
            await_promise: Some(true),
            return_by_value: Some(true),
            ..EvaluateParams::new(expression)
        };
        let answer = self.page.execute(request).await.context("the page does not answer", LOOK)?.result;
        if let Some(thrown) = answer.exception_details {
            let why = thrown.exception.and_then(|thrown| thrown.description).unwrap_or(thrown.text);
            return Err(Error::new(why.lines().next().unwrap_or_default(), LOOK));
        }
        serde_json::from_value(answer.result.value.unwrap_or_default()).context("the page answered oddly", LOOK)
    }

    /// Calls one of the probes' functions. The argument goes as JSON, so it stays data.
    pub(super) async fn call<T: DeserializeOwned>(&self, function: &str, argument: impl serde::Serialize) -> Result<T> {
        self.evaluate(format!("__quorate.{function}({})", serde_json::json!(argument))).await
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
        self.page
            .screenshot(ScreenshotParams::builder().full_page(true).build())
            .await
            .context("no picture was taken", LOOK)
    }

    /// A PNG of the window as it is, which leaves the page alone.
    pub async fn glimpse(&self) -> Option<Vec<u8>> {
        let request = CaptureScreenshotParams::builder().optimize_for_speed(true).build();
        let data = self.page.execute(request).await.ok()?.result.data;
        base64::prelude::BASE64_STANDARD.decode(AsRef::<str>::as_ref(&data)).ok()
    }

    /// Holds it long enough for a game that looks at the keys once a frame.
    pub async fn press_key(&self, name: &str) -> Result<()> {
        let unknown = || Error::new(format!("there is no key `{name}`"), "Use names such as Enter, ArrowLeft or a.");
        let key =
            chromiumoxide::keys::get_key_definition(if name == "Space" { " " } else { name }).ok_or_else(unknown)?;
        let text = key.text.or((key.key.len() == 1).then_some(key.key)).map(str::to_owned);
        for (kind, text) in [(DispatchKeyEventType::KeyDown, text), (DispatchKeyEventType::KeyUp, None)] {
            let event = DispatchKeyEventParams {
                key: Some(key.key.to_owned()),
                code: Some(key.code.to_owned()),
                windows_virtual_key_code: Some(key.key_code),
                text,
                ..DispatchKeyEventParams::new(kind)
            };
            self.page.execute(event).await.context("the page takes no key", LOOK)?;
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        Ok(())
    }

    pub async fn close(self) {
        _ = self.browser.connection.dispose_browser_context(self.context).await;
    }
}

impl Browser {
    /// A tab that shares no cookies or storage with any other.
    pub async fn tab(&self) -> Result<Tab<'_>> {
        let open = async {
            let context = self.connection.create_browser_context(CreateBrowserContextParams::default()).await?;
            let no_downloads = SetDownloadBehaviorParams {
                browser_context_id: Some(context.clone()),
                ..SetDownloadBehaviorParams::new(SetDownloadBehaviorBehavior::Deny)
            };
            self.connection.execute(no_downloads).await?;
            let target = CreateTargetParams {
                browser_context_id: Some(context.clone()),
                ..CreateTargetParams::new("about:blank")
            };
            Tab::prepare(self, context, self.connection.new_page(target).await?).await
        };
        open.await.context("cannot open a tab", "Check the free memory and try again.")
    }
}
