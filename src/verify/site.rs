//! The site under test: static files that Quorate serves, an app that it starts, or an address.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tiny_http::{Header, Method, Response, Server};
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::error::{Context, Error, Result};
use crate::git::{Mode, Snapshot};
use crate::paths;
use crate::review::{FileRole, Side};
use crate::sandbox::{Cell, Running};
use crate::text::last_lines;

const ROOTS: [&str; 9] = ["", "public", "dist", "build", "_site", "out", "site", "www", "docs"];
const LONGEST_START: Duration = Duration::from_secs(120);
const CHECK_NETWORK: &str = "Check this machine's network settings.";

/// A project's files as a static host would have them.
#[derive(Clone)]
pub struct Files {
    pub snapshot: Snapshot,
    /// The user's folder and its snapshot. What that leaves out, such as built files, is read from the folder.
    pub ignored_in: Option<(PathBuf, Snapshot)>,
}

impl Files {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        let is_private = |path: &str| {
            paths::role(path) == FileRole::Credentials
                || path.split('/').any(|part| part.starts_with('.') && part != ".well-known")
        };
        let tracked =
            |snapshot: &Snapshot| snapshot.find(Side::Right, path).ok()?.filter(|blob| blob.mode != Mode::Symlink);
        if is_private(path) {
            return None;
        } else if let Some(blob) = tracked(&self.snapshot) {
            return self.snapshot.bytes(&blob).ok();
        }
        let (folder, _) = self.ignored_in.as_ref().filter(|(_, original)| tracked(original).is_none())?;
        let file = folder.join(path).canonicalize().ok().filter(|file| file.is_file())?;
        file.strip_prefix(folder).ok().filter(|inside| !is_private(&inside.to_string_lossy()))?;
        std::fs::read(file).ok()
    }

    /// The folder that holds a site which needs no build.
    fn root(&self) -> Option<&'static str> {
        let text = |path: &str| Some(String::from_utf8_lossy(&self.read(path)?).into_owned());
        let is_bundled = text("package.json")
            .is_some_and(|package| ["\"vite\"", "\"parcel\""].iter().any(|tool| package.contains(tool)));
        let is_ready = |root: &&str| {
            let index = paths::join(root, "index.html").and_then(|path| text(&path));
            index.is_some_and(|index| {
                !(index.starts_with("---") || index.contains("%PUBLIC_URL%") || (root.is_empty() && is_bundled))
            })
        };
        let has_pages = || {
            self.snapshot
                .list("")
                .is_some_and(|names| names.iter().any(|name| name.ends_with(".html") && name != "index.html"))
        };
        ROOTS.into_iter().find(is_ready).or_else(|| (self.read("index.html").is_none() && has_pages()).then_some(""))
    }
}

/// The files that static hosts try for a path, in their order.
pub fn candidates(path: &str) -> Vec<String> {
    let Some(plain) = paths::join("", &percent_encoding::percent_decode_str(path).decode_utf8_lossy()) else {
        return Vec::new();
    };
    let index = paths::join(&plain, "index.html").unwrap_or_default();
    if path.ends_with('/') { vec![index] } else { vec![plain.clone(), format!("{plain}.html"), index] }
}

enum Host {
    Static { server: Arc<Server>, files: Files, root: &'static str },
    App(#[expect(dead_code, reason = "kept only to be dropped")] Running),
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
            server.unblock();
        }
    }
}

fn url_of(address: SocketAddr) -> Result<Url> {
    let address = if address.ip().is_unspecified() { (Ipv4Addr::LOCALHOST, address.port()).into() } else { address };
    format!("http://{address}/").parse().context("the site has no address", CHECK_NETWORK)
}

fn answer(files: &Files, root: &str, request: &tiny_http::Request) -> Response<std::io::Cursor<Vec<u8>>> {
    let path = request.url().split(['?', '#']).next().unwrap_or_default();
    let found = candidates(path).into_iter().find_map(|name| Some((files.read(&paths::join(root, &name)?)?, name)));
    let with = |response: Response<_>, name: &str, value: &str| {
        Header::from_bytes(name, value).into_iter().fold(response, Response::with_header)
    };
    match found {
        // Its real host runs it; here there is nothing to go by.
        Some((_, name)) if name.ends_with(".php") => Response::from_data([]),
        None => Response::from_string("Not found").with_status_code(404),
        Some(_) if !matches!(request.method(), Method::Get | Method::Head) => {
            Response::from_data([]).with_status_code(405)
        }
        Some((_, name))
            if name.ends_with("/index.html")
                && !path.ends_with('/')
                && !path.trim_end_matches(".html").ends_with("/index") =>
        {
            with(Response::from_data([]).with_status_code(301), "Location", &format!("{path}/"))
        }
        Some((bytes, name)) => {
            let kind = mime_guess::from_path(name).first_or_octet_stream();
            let charset = if kind.type_() == "text" && str::from_utf8(&bytes).is_ok() { "; charset=utf-8" } else { "" };
            with(Response::from_data(bytes), "Content-Type", &format!("{kind}{charset}"))
        }
    }
}

impl Site {
    pub fn elsewhere(url: Url) -> Self {
        Self { url, host: Host::Elsewhere }
    }

    pub fn serve(files: Files) -> Result<Self> {
        let none = || Error::new("there is no static site here", "Set `commands.serve`, or give --url.");
        let root = files.root().ok_or_else(none)?;
        let server = Arc::new(Server::http((Ipv4Addr::LOCALHOST, 0)).context("cannot serve the site", CHECK_NETWORK)?);
        let url = url_of(server.server_addr().to_ip().ok_or_else(none)?)?;
        let (listening, served) = (Arc::clone(&server), files.clone());
        std::thread::spawn(move || {
            for request in listening.incoming_requests() {
                let response = answer(&served, root, &request);
                // A browser that stops reading a large file must hold up no other request.
                std::thread::spawn(move || _ = request.respond(response));
            }
        });
        Ok(Self { url, host: Host::Static { server, files, root } })
    }

    /// The inner error says why the app did not come up. Only a port that the app itself opened is taken for it.
    pub fn start(cell: Cell, command: &str, cancel: &CancellationToken) -> Result<Result<Self, String>> {
        let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|listener| listener.local_addr());
        let offered = free.context("cannot find a free port", CHECK_NETWORK)?;
        let deadline = Instant::now() + LONGEST_START.min(cell.timeout);
        let app = cell
            .with_variable("PORT", offered.port().to_string())
            .with_variable("HOST", "127.0.0.1".into())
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
                return Ok(Ok(Self { url: url_of(address)?, host: Host::App(app) }));
            }
        }
        let how = if app.has_ended_within(Duration::ZERO) { "it ended" } else { "it opened no port in time" };
        Ok(Err(format!("{how}. {}", last_lines(&app.output(), 12))))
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
