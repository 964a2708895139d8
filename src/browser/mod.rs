//! Drives real Chromium. It can reach the origins that it is given and nothing else.

mod control;
mod devtools;
mod events;
mod keyboard;
mod page;
mod playing;
mod pressing;
mod records;
mod tab;
mod traffic;

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use control::{Account, Candidate, Control, Likeness, Role, Stage, Survey, Symptom, SymptomKind};
use devtools::{DevTools, TIMEOUT};
pub use playing::{Play, Script};
pub use pressing::{Effect, Press};
pub use records::Intent;
pub use tab::{Audit, Tab, Violation, Width};
pub use traffic::{Frame, Incident};
use url::Url;

use crate::config::Config;
use crate::environment::Environment;
use crate::error::{Context, Error, Result};
use crate::sandbox::{Running, Sandbox};

/// Chrome comes first: where Ubuntu restricts user namespaces, as on GitHub's runners, only its sandbox starts.
const NAMES: [&str; 6] = [
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
];
const FLAGS: [&str; 21] = [
    "--headless",
    "--no-startup-window",
    "--remote-debugging-port=0",
    "--window-size=1280,800",
    "--no-first-run",
    "--mute-audio",
    "--hide-scrollbars",
    "--disable-gpu",
    "--disable-extensions",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--allow-pre-commit-input",
    "--disable-ipc-flooding-protection",
    "--password-store=basic",
    "--use-mock-keychain",
    "--autoplay-policy=document-user-activation-required",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
];
/// Each costs time for every window or load, or drops the input that comes right after a load.
const DISABLED_FEATURES: [&str; 14] = [
    "AutofillServerCommunication",
    "BackForwardCache",
    "InitialWebUI",
    "MediaRouter",
    "OptimizationHints",
    "PaintHolding",
    "PreloadTopChromeWebUI",
    "ProactivelySwapBrowsingInstance",
    "RenderDocument",
    "Translate",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "WebUIOmniboxPopup",
    "WebUIReloadButton",
];
const INSTALL: &str = "Install it (`apt-get install chromium`), or set `browser.program`.";

pub fn find(config: &Config, environment: &Environment) -> Result<PathBuf> {
    let look_up = |name: &Path| which::which_in(name, environment.variable("PATH"), &environment.home.config).ok();
    match &config.browser.program {
        Some(program) => {
            look_up(program).ok_or_else(|| Error::new(format!("there is no {}", program.display()), INSTALL))
        }
        None => NAMES
            .iter()
            .find_map(|name| look_up(name.as_ref()))
            .ok_or_else(|| Error::new("there is no Chromium", INSTALL)),
    }
}

/// Ends with all its processes when dropped.
pub struct Browser {
    address: Url,
    devtools: DevTools,
    origins: Vec<url::Origin>,
    /// The test account from the user's settings.
    pub account: Option<Account>,
    _process: Running,
    _wall: tokio_util::task::AbortOnDropHandle<()>,
    _profile: tempfile::TempDir,
}

fn is_root() -> bool {
    #[cfg(unix)]
    return rustix::process::geteuid().is_root();
    #[cfg(not(unix))]
    false
}

impl Browser {
    pub async fn launch(config: &Config, environment: &Environment, origins: &[Url]) -> Result<Self> {
        let program = find(config, environment)?;
        let profile =
            tempfile::Builder::new().prefix("quorate-").tempdir().at_path("write in", &std::env::temp_dir())?;
        let (wall, port) = wall().context("cannot listen on this machine", "Check its network settings.")?;
        let open =
            origins.iter().filter_map(|url| Some(format!(";{}:{}", url.host_str()?, url.port_or_known_default()?)));
        let mut arguments: Vec<String> =
            [program.display().to_string()].into_iter().chain(FLAGS.map(Into::into)).collect();
        arguments.extend([
            format!("--disable-features={}", DISABLED_FEATURES.join(",")),
            format!("--user-data-dir={}", profile.path().join("profile").display()),
            format!("--proxy-server=http://127.0.0.1:{port}"),
            format!("--proxy-bypass-list=<-loopback>{}", open.collect::<String>()),
        ]);
        // Chromium's own sandbox does not work for root, so ours takes its place.
        arguments.extend(is_root().then(|| "--no-sandbox".to_owned()));
        let sandbox = Sandbox::new(environment, &config.sandbox, profile.path(), profile.path())?;
        let installed = program.canonicalize().ok().and_then(|program| Some(program.parent()?.to_owned()));
        // The proxy restricts its network. It cannot start without its own folder in `/proc`.
        let sandbox = sandbox.with_network().reading(&installed.unwrap_or_default()).reading("/proc".as_ref());
        let process = if is_root() { sandbox } else { sandbox.unconfined() }.start(arguments)?;

        let address = address_of(&process).await?;
        let devtools =
            DevTools::connect(&address, Box::new(drop)).await.context("cannot connect to Chromium", INSTALL)?;
        let origins = origins.iter().map(Url::origin).collect();
        crate::redact::learn(config.browser.password.as_deref());
        let account = config.browser.username.clone().zip(config.browser.password.clone());
        let account = account.map(|(username, password)| Account { email: username.clone(), username, password });
        Ok(Self { address, devtools, origins, account, _process: process, _wall: wall, _profile: profile })
    }

    /// A page can show the test account. Masking alone would let a password pass that is an ordinary word.
    pub fn without_account(&self, text: &str) -> String {
        self.account.as_ref().map_or_else(|| text.to_owned(), |account| account.masked_in(text))
    }
}

/// A proxy that hangs up on everyone. Unlike intercepted requests, it also stops sockets, workers and pop-ups.
fn wall() -> std::io::Result<(tokio_util::task::AbortOnDropHandle<()>, u16)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    listener.set_nonblocking(true)?;
    let port = listener.local_addr()?.port();
    let listener = tokio::net::TcpListener::from_std(listener)?;
    let refuse = tokio::spawn(async move { while listener.accept().await.is_ok() {} });
    Ok((tokio_util::task::AbortOnDropHandle::new(refuse), port))
}

async fn address_of(process: &Running) -> Result<Url> {
    let deadline = Instant::now() + TIMEOUT;
    loop {
        let has_ended = process.has_ended_within(Duration::ZERO);
        let output = process.output();
        let announced = output.split_once("DevTools listening on ").and_then(|(_, rest)| rest.split_once('\n'));
        if let Some((address, _)) = announced {
            return address.trim().parse().context("Chromium gave no address", INSTALL);
        } else if has_ended || Instant::now() > deadline {
            return Err(Error::new(
                format!("Chromium did not start: {}", crate::text::last_lines(&output, 3)),
                INSTALL,
            ));
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}
