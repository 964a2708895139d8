//! One page, and what has gone wrong on it.

use std::time::Duration;

use chromiumoxide::Page;
use chromiumoxide::cdp::browser_protocol::browser::BrowserContextId;
use chromiumoxide::cdp::browser_protocol::emulation::{SetDeviceMetricsOverrideParams, SetFocusEmulationEnabledParams};
use chromiumoxide::cdp::browser_protocol::input::{DispatchKeyEventParams, DispatchKeyEventType};
use chromiumoxide::cdp::browser_protocol::network::{EventRequestWillBeSent, EventResponseReceived, ResourceType};
use chromiumoxide::cdp::browser_protocol::target::{CreateBrowserContextParams, CreateTargetParams};
use chromiumoxide::cdp::js_protocol::runtime::{EvaluateParams, EventExceptionThrown};
use chromiumoxide::page::ScreenshotParams;
use futures_util::stream::{BoxStream, select_all};
use futures_util::{FutureExt, StreamExt};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use super::Browser;
use crate::error::{Context, Error, Result};
use crate::locking::locked;

const PROBES: [&str; 3] =
    [include_str!("probes/watch.js"), include_str!("probes/press.js"), include_str!("probes/play.js")];
pub(super) const LOOK: &str = "Open the page in a browser to see why.";

#[derive(Debug, Clone, PartialEq)]
pub enum Incident {
    /// With the script's address and line.
    Exception {
        message: String,
        place: Option<(Url, u32)>,
    },
    Failed {
        url: Url,
        status: u16,
    },
    /// Another origin's, which was not loaded. Styles for fonts alone do not count.
    BlockedScript(Url),
    BlockedStyle(Url),
}

/// One rule of axe-core that a page breaks.
#[derive(Debug, Deserialize)]
pub struct Violation {
    pub id: String,
    pub help: String,
    pub is_critical: bool,
    pub advice: String,
    pub elements: Vec<super::Control>,
}

pub struct Tab<'a> {
    browser: &'a Browser,
    context: BrowserContextId,
    pub(super) page: Page,
    incidents: std::sync::Mutex<BoxStream<'static, Option<Incident>>>,
}

fn exception(event: &EventExceptionThrown) -> Incident {
    let details = &event.exception_details;
    let thrown = details
        .exception
        .as_ref()
        .and_then(|thrown| thrown.description.clone().or(thrown.value.as_ref().map(ToString::to_string)));
    let frames =
        details.stack_trace.iter().flat_map(|trace| &trace.call_frames).map(|frame| (&frame.url, frame.line_number));
    let mut places = frames.chain(details.url.iter().map(|url| (url, details.line_number)));
    Incident::Exception {
        message: thrown.as_ref().unwrap_or(&details.text).lines().next().unwrap_or_default().to_owned(),
        place: places.find_map(|(url, line)| Some((url.parse().ok()?, line as u32 + 1))),
    }
}

impl<'a> Tab<'a> {
    pub(super) async fn prepare(
        browser: &'a Browser,
        context: BrowserContextId,
        page: Page,
    ) -> chromiumoxide::Result<Self> {
        let origins = browser.origins.clone();
        let blocked = move |event: &EventRequestWillBeSent| {
            let url = event.request.url.parse::<Url>().ok()?;
            match event.r#type {
                _ if !url.scheme().starts_with("http") || origins.contains(&url.origin()) => None,
                Some(ResourceType::Script) => Some(Incident::BlockedScript(url)),
                Some(ResourceType::Stylesheet) if !url.as_str().contains("font") => Some(Incident::BlockedStyle(url)),
                _ => None,
            }
        };
        let failed = |event: &EventResponseReceived| {
            let url = event.response.url.parse().ok()?;
            let status = u16::try_from(event.response.status).ok()?;
            (status >= 400).then_some(Incident::Failed { url, status })
        };
        let incidents = select_all([
            page.event_listener::<EventExceptionThrown>().await?.map(|event| Some(exception(&event))).boxed(),
            page.event_listener::<EventRequestWillBeSent>().await?.map(move |event| blocked(&event)).boxed(),
            page.event_listener::<EventResponseReceived>().await?.map(move |event| failed(&event)).boxed(),
        ]);
        page.evaluate_on_new_document(format!("(() => {{ const probe = {{}};\n{}\n}})();", PROBES.concat())).await?;
        page.execute(SetDeviceMetricsOverrideParams::new(1280, 800, 1.0, false)).await?;
        page.execute(SetFocusEmulationEnabledParams::new(true)).await?;
        Ok(Self { browser, context, page, incidents: incidents.boxed().into() })
    }

    /// Returns once the page has loaded and gone quiet.
    pub async fn open(&self, url: &Url) -> Result<()> {
        self.page.goto(url.as_str()).await.context("the page did not load", LOOK)?;
        self.settle().await
    }

    /// Follows a page that moves on by itself meanwhile.
    pub async fn settle(&self) -> Result<()> {
        for _ in 0..3 {
            if self.call::<bool>("quiet", ()).await.is_ok() {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        self.call::<bool>("quiet", ()).await.map(drop)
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
        let mut stream = locked(&self.incidents);
        let ready = std::iter::from_fn(|| tokio::task::unconstrained(stream.next()).now_or_never()?);
        ready.flatten().collect()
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

    pub async fn violations(&self, axe: &str) -> Result<Vec<Violation>> {
        // A page's own module loader would otherwise take it in.
        self.evaluate::<()>(format!("((define, module, exports) => {{ {axe}\n}})()")).await?;
        self.call("violations", ()).await
    }

    /// A PNG of the whole page, with animations at their end.
    pub async fn picture(&self) -> Result<Vec<u8>> {
        self.call::<()>("holdStill", ()).await?;
        self.page
            .screenshot(ScreenshotParams::builder().full_page(true).build())
            .await
            .context("no picture was taken", LOOK)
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
            let target = CreateTargetParams {
                browser_context_id: Some(context.clone()),
                ..CreateTargetParams::new("about:blank")
            };
            Tab::prepare(self, context, self.connection.new_page(target).await?).await
        };
        open.await.context("cannot open a tab", "Check the free memory and try again.")
    }
}
