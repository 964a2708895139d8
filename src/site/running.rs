//! The site under test: static files that Quorate serves, an app that it starts, or an address.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;
use url::Url;

use super::hosting::{self, Files};
use crate::error::{Context, Error, Result};
use crate::paths;
use crate::review::Side;
use crate::sandbox::{Running, Sandbox};
use crate::text::last_lines;

const MAX_START: Duration = Duration::from_secs(120);
const CHECK_NETWORK: &str = "Check this machine's network settings.";

enum Host {
    Static { server: tokio::task::AbortHandle, files: Files, root: &'static str },
    App(Running),
    Elsewhere,
}

/// Stops when dropped.
pub struct Site {
    pub url: Url,
    host: Host,
}

impl Drop for Site {
    fn drop(&mut self) {
        if let Host::Static { server, .. } = &self.host {
            server.abort();
        }
    }
}

fn url_of(address: SocketAddr) -> Result<Url> {
    format!("http://{address}/").parse().context("the site has no address", CHECK_NETWORK)
}

impl Site {
    pub fn elsewhere(url: Url) -> Self {
        Self { url, host: Host::Elsewhere }
    }

    pub fn serve(files: Files) -> Result<Self> {
        let none = || Error::new("there is no static site here", "Set `commands.serve`, or give --url.");
        let root = files.root().ok_or_else(none)?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot serve the site", CHECK_NETWORK)?;
        let url = url_of(listener.local_addr().context("cannot serve the site", CHECK_NETWORK)?)?;
        let server = crate::runtime::get()?.spawn(hosting::serve(listener, files.clone(), root)).abort_handle();
        Ok(Self { url, host: Host::Static { server, files, root } })
    }

    /// The inner error says why the app did not come up. Only a port that the app itself opened is taken for it.
    pub fn start(sandbox: Sandbox, command: &str, cancel: &CancellationToken) -> Result<Result<Self, String>> {
        let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|listener| listener.local_addr());
        let offered = free.context("cannot find a free port", CHECK_NETWORK)?;
        let deadline = Instant::now() + MAX_START.min(sandbox.timeout);
        let notes = sandbox.notes();
        let app = sandbox
            .with_variable("PORT", &offered.port().to_string())
            .with_variable("HOST", "127.0.0.1")
            .start_shell(command)?;
        let mut first_seen = None;
        while !app.has_ended_within(Duration::from_millis(50)) && Instant::now() < deadline {
            if cancel.is_cancelled() {
                return Err(crate::error::cancelled());
            }
            let output = app.output();
            let doubt = |address: &SocketAddr| {
                (address.port() != offered.port(), !output.contains(&format!(":{}", address.port())), *address)
            };
            let answers = || cfg!(not(unix)) && std::net::TcpStream::connect(offered).is_ok();
            let Some(address) = app.listening().into_iter().min_by_key(doubt).or_else(|| answers().then_some(offered))
            else {
                continue;
            };
            // A port that it has not named may be a debugger's, with the site's still to come.
            if !matches!(doubt(&address), (true, true, _))
                || first_seen.get_or_insert_with(Instant::now).elapsed().as_secs() >= 1
            {
                let address = app.expose(address).context("cannot reach the app", CHECK_NETWORK)?;
                return Ok(Ok(Self { url: url_of(address)?, host: Host::App(app) }));
            }
        }
        let how = if app.has_ended_within(Duration::ZERO) {
            "the serve command ended"
        } else {
            "the serve command opened no port in time"
        };
        Ok(Err(format!("{how}. {}{notes}", last_lines(&app.output(), 12))))
    }

    /// The end of what the app's servers have printed. Empty unless Quorate started them.
    pub fn output(&self) -> String {
        if let Host::App(app) = &self.host { app.output() } else { String::new() }
    }

    pub fn is_static(&self) -> bool {
        self.static_root().is_some()
    }

    pub(super) fn static_root(&self) -> Option<&str> {
        if let Host::Static { root, .. } = &self.host { Some(root) } else { None }
    }

    /// Where a crawl starts: for a static site every whole page, linked or not.
    pub(super) fn entrances(&self) -> Result<Vec<Url>> {
        let Host::Static { files, root, .. } = &self.host else { return Ok(vec![self.url.clone()]) };
        let is_a_page = |path: &str, inside: &str| {
            let is_aside =
                inside.split('/').any(|part| part.starts_with('_') || part.starts_with("template") || part == "src");
            let is_whole = || {
                files.read(path).is_some_and(|bytes| String::from_utf8_lossy(&bytes).to_lowercase().contains("<html"))
            };
            path.ends_with(".html") && !is_aside && !paths::is_test(inside) && !paths::is_vendored(inside) && is_whole()
        };
        let listed = files.snapshot.files(Side::Right, &[(*root).to_owned()])?;
        let inside =
            listed.iter().filter_map(|(path, _)| Some((path, path.strip_prefix(root)?.trim_start_matches('/'))));
        let page = |(_, inside): (_, &str)| {
            let mut url = self.url.clone();
            url.path_segments_mut().ok()?.clear().extend(inside.split('/'));
            Some(url)
        };
        let home = paths::join(root, "index.html").and_then(|index| files.read(&index)).map(|_| self.url.clone());
        Ok(home.into_iter().chain(inside.filter(|(path, inside)| is_a_page(path, inside)).filter_map(page)).collect())
    }

    /// The text without the site's own address, whose port differs from run to run.
    pub fn plain(&self, text: &str) -> String {
        text.replace(&self.url.origin().ascii_serialization(), "")
    }
}
