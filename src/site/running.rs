//! The site under test: static files that Quorate serves, an app that it starts, or an address.

mod port;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;
use url::Url;

use self::port::{Answer, Port};
use super::hosting::{self, Files};
use crate::error::{Context, Error, Result};
use crate::paths;
use crate::review::Side;
use crate::sandbox::{Running, Sandbox};
use crate::text::last_lines;

const MAX_START: Duration = Duration::from_secs(120);
const MAX_WAIT_FOR_SERVER: Duration = Duration::from_secs(30);
const MAX_WAIT_FOR_PAGE: Duration = Duration::from_secs(5);
const CHECK_NETWORK: &str = "Check this machine's network settings.";

enum Host {
    Static {
        server: tokio::task::AbortHandle,
        files: Box<Files>,
        root: &'static str,
    },
    /// With each of its ports, the site's own first.
    App(Running, Vec<Port>),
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
        let none = || {
            Error::new(
                "there is no static site here, and no app that Quorate knows how to start",
                "Set `commands.serve`, or give --url.",
            )
        };
        let root = files.root().ok_or_else(none)?;
        if let Some(source) = files.newer_than(root) {
            return Err(Error::new(
                format!("{root}/ is older than {source}"),
                "Build it again, or set `commands.build`.",
            ));
        }
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot serve the site", CHECK_NETWORK)?;
        let url = url_of(listener.local_addr().context("cannot serve the site", CHECK_NETWORK)?)?;
        let server = crate::runtime::get()?.spawn(hosting::serve(listener, files.clone(), root)).abort_handle();
        Ok(Self { url, host: Host::Static { server, files: Box::new(files), root } })
    }

    /// The inner error says why the app did not come up. Only a port that the app itself opened is taken for it.
    /// `wanted` is how many it is known to open.
    pub fn start(
        sandbox: Sandbox,
        command: &str,
        wanted: usize,
        cancel: &CancellationToken,
    ) -> Result<Result<Self, String>> {
        let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|listener| listener.local_addr());
        let offered = free.context("cannot find a free port", CHECK_NETWORK)?;
        let deadline = Instant::now() + MAX_START.min(sandbox.timeout);
        let mut sandbox = sandbox.with_variable("HOST", "127.0.0.1");
        // Several servers would all take the same one.
        if wanted == 1 {
            sandbox = sandbox.with_variable("PORT", &offered.port().to_string());
        }
        let app = sandbox.start_shell(command)?;
        let mut ports: Vec<Port> = Vec::new();
        let mut last_opened = Instant::now();
        while !app.has_ended_within(Duration::from_millis(50)) && Instant::now() < deadline {
            if cancel.is_cancelled() {
                return Err(crate::error::cancelled());
            }
            let mut listening = app.listening();
            if cfg!(not(unix)) && listening.is_empty() && std::net::TcpStream::connect(offered).is_ok() {
                listening.push(offered);
            }
            ports.retain(|port| listening.contains(&port.inside));
            for inside in listening {
                if ports.iter().all(|port| port.inside.port() != inside.port()) {
                    let outside = match app.expose(inside) {
                        Err(_) if app.has_ended_within(Duration::from_secs(1)) => break,
                        exposed => exposed.context("cannot reach the app", CHECK_NETWORK)?,
                    };
                    ports.push(Port::probe(inside, outside, cancel)?);
                    last_opened = Instant::now();
                }
            }
            // A port without a page may be an API's or a debugger's, with the site's still to come.
            let has_page = ports.iter().any(|port| port.answer == Answer::Page);
            let patience = match ports.len() {
                0 => continue,
                open if open < wanted => MAX_WAIT_FOR_SERVER,
                _ if has_page => Duration::ZERO,
                _ => MAX_WAIT_FOR_PAGE,
            };
            if last_opened.elapsed() >= patience {
                let output = app.output();
                let is_named = |port: &Port| output.contains(&format!(":{}", port.inside.port()));
                ports.sort_by_key(|port| (port.answer, port.inside.port() != offered.port(), !is_named(port)));
                // The name decides what an API's CORS rules and a framework's host check allow.
                let names_localhost = output.contains(&format!("localhost:{}", ports[0].inside.port()));
                let url = match ports[0].by_name() {
                    Some(url) if names_localhost => url,
                    _ => url_of(ports[0].outside)?,
                };
                return Ok(Ok(Self { url, host: Host::App(app, ports) }));
            }
        }
        let how = if app.has_ended_within(Duration::ZERO) {
            "the serve command ended"
        } else {
            "the serve command opened no port in time"
        };
        Ok(Err(format!("{how}. {}", last_lines(&app.output(), 60))))
    }

    /// The site's own, and those of the app's other servers.
    pub fn origins(&self) -> Vec<Url> {
        let mut origins = vec![self.url.clone()];
        if let Host::App(_, ports) = &self.host {
            for port in ports {
                origins.extend(url_of(port.outside).into_iter().chain(port.by_name()));
            }
        }
        origins
    }

    /// Whether it is an app that says there is nothing at `/`, as an API does.
    pub fn has_no_first_page(&self) -> bool {
        matches!(&self.host, Host::App(_, ports) if ports[0].answer == Answer::NotFound)
    }

    /// The end of what the app's servers have printed. Empty unless Quorate started them.
    pub fn output(&self) -> String {
        if let Host::App(app, _) = &self.host { app.output() } else { String::new() }
    }

    /// Whether Quorate serves it from a copy, whose records nobody will miss.
    pub(super) fn is_disposable(&self) -> bool {
        !matches!(self.host, Host::Elsewhere)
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
