//! Answers requests for a project's files as static hosts do.

use std::path::PathBuf;

use tiny_http::{Header, Method, Response};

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
        } else if let Some(blob) = tracked(&self.snapshot) {
            return self.snapshot.bytes(&blob).ok();
        }
        let (folder, _) = self.ignored_in.as_ref().filter(|(_, original)| tracked(original).is_none())?;
        let file = folder.join(path).canonicalize().ok().filter(|file| file.is_file())?;
        file.strip_prefix(folder).ok().filter(|inside| !is_private(&inside.to_string_lossy()))?;
        std::fs::read(file).ok()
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

pub fn answer(files: &Files, root: &str, request: &tiny_http::Request) -> Response<std::io::Cursor<Vec<u8>>> {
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
