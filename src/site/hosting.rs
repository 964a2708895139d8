//! Answers requests for a project's files as static hosts do.

use std::path::PathBuf;

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{CONTENT_TYPE, LOCATION};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Response, StatusCode};
use hyper_util::rt::TokioIo;

use crate::git::{Mode, Snapshot};
use crate::paths;
use crate::review::{FileRole, Side};

const ROOTS: [&str; 9] = ["", "public", "dist", "build", "_site", "out", "site", "www", "docs"];

/// A project's files as a static host would have them.
#[derive(Clone)]
pub struct Files {
    pub snapshot: Snapshot,
    /// The user's folder and its snapshot. What that leaves out, such as built files, is read from the folder.
    pub ignored_in: Option<(PathBuf, Snapshot)>,
    /// What a build has just made. With it, nothing else is read.
    pub built_in: Option<PathBuf>,
}

impl Files {
    pub(super) fn read(&self, path: &str) -> Option<Vec<u8>> {
        let is_private = |path: &str| {
            paths::role(path) == FileRole::Credentials
                || path.split('/').any(|part| part.starts_with('.') && part != ".well-known")
        };
        let tracked =
            |snapshot: &Snapshot| snapshot.find(Side::Right, path).ok()?.filter(|blob| blob.mode != Mode::Symlink);
        if is_private(path) {
            return None;
        } else if self.built_in.is_none()
            && let Some(blob) = tracked(&self.snapshot)
        {
            return self.snapshot.bytes(&blob).ok();
        }
        let ignored_in = self.ignored_in.as_ref().filter(|(_, original)| tracked(original).is_none());
        let folder = self.built_in.as_ref().or(ignored_in.map(|(folder, _)| folder))?;
        let file = folder.join(path).canonicalize().ok().filter(|file| file.is_file())?;
        file.strip_prefix(folder).ok().filter(|inside| !is_private(&inside.to_string_lossy()))?;
        std::fs::read(file).ok()
    }

    /// A source that has changed since `root` was made, if that is an ignored folder which Quorate did not build.
    pub(super) fn newer_than(&self, root: &str) -> Option<String> {
        let (folder, original) = self.ignored_in.as_ref()?;
        if self.built_in.is_some() || original.list(root).is_some() {
            return None;
        }
        let modified = |path: &str| folder.join(path).metadata().ok()?.modified().ok();
        let built = modified(&paths::join(root, "index.html")?)?;
        let mut sources = original.files(Side::Right, &[]).ok()?.into_iter().map(|(path, _)| path);
        sources.find(|path| modified(path) > Some(built))
    }

    /// The folder that holds a site which needs no build.
    pub(super) fn root(&self) -> Option<&'static str> {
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

pub fn answer(files: &Files, root: &str, method: &Method, path: &str) -> hyper::http::Result<Response<Vec<u8>>> {
    let found = candidates(path).into_iter().find_map(|name| Some((files.read(&paths::join(root, &name)?)?, name)));
    let response = Response::builder();
    let Some((bytes, name)) = found else {
        return response.status(StatusCode::NOT_FOUND).header(CONTENT_TYPE, "text/plain").body(b"Not found".to_vec());
    };
    // Its real host runs it; here there is nothing to go by.
    if name.ends_with(".php") {
        return response.body(Vec::new());
    }
    if !matches!(*method, Method::GET | Method::HEAD) {
        return response.status(StatusCode::METHOD_NOT_ALLOWED).body(Vec::new());
    }
    let names_the_index = path.ends_with('/') || path.trim_end_matches(".html").ends_with("/index");
    if name.ends_with("/index.html") && !names_the_index {
        return response.status(StatusCode::MOVED_PERMANENTLY).header(LOCATION, format!("{path}/")).body(Vec::new());
    }
    let kind = mime_guess::from_path(name).first_or_octet_stream();
    let charset = if kind.type_() == "text" && str::from_utf8(&bytes).is_ok() { "; charset=utf-8" } else { "" };
    response.header(CONTENT_TYPE, format!("{kind}{charset}")).body(bytes)
}

/// Answers every connection until the future is dropped.
pub async fn serve(listener: std::net::TcpListener, files: Files, root: &'static str) -> std::io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = tokio::net::TcpListener::from_std(listener)?;
    let respond = move |request: hyper::Request<hyper::body::Incoming>| {
        let files = files.clone();
        let read = move || answer(&files, root, request.method(), request.uri().path());
        async move {
            let response = tokio::task::spawn_blocking(read).await?.map_err(std::io::Error::other)?;
            Ok::<_, std::io::Error>(response.map(Full::<Bytes>::from))
        }
    };
    loop {
        let (stream, _) = listener.accept().await?;
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service_fn(respond.clone())));
    }
}
