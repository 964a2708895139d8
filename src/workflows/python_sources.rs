//! Downloads the source of a Python package that has no wheel. pip would run its `setup.py` to do that, with the
//! network. It is built later, without.

use std::path::Path;

use scraper::{Html, Selector};
use sha2::{Digest, Sha256};
use url::Url;

use crate::checks::dependencies::python::normalized;
use crate::error::{Context, Error, Result};
use crate::home::replace_file;
use crate::http;

pub const DEFAULT_INDEX: &str = "https://pypi.org/simple";
/// What most sources are built with. Old `setup.py` files import `pkg_resources`, which later versions of setuptools lack.
pub const FETCH_BUILD_TOOLS: &str =
    "python3 -m pip download --only-binary :all: 'setuptools<81' wheel setuptools-scm pbr";
const MAX_BYTES: usize = 64 << 20;
const NEXT_STEP: &str = "Install the packages in your own checkout.";

/// A line of a list of requirements.
#[derive(Debug, Clone, PartialEq)]
pub struct Requirement {
    name: String,
    version: Option<String>,
}

impl Requirement {
    fn of(line: &str) -> Self {
        let line = line.split(';').next().unwrap_or_default().trim();
        let name = line.split(|letter: char| !letter.is_ascii_alphanumeric() && !"-_.".contains(letter)).next();
        let version = line.split_once("==").map(|(_, version)| version.trim().to_owned());
        Self { name: normalized(name.unwrap_or_default()), version }
    }

    /// The one for which pip's `output` says that it found no wheel, if `list` has it.
    pub fn missing(output: &str, list: &str) -> Option<Self> {
        let missing = Self::of(output.split_once("No matching distribution found for ")?.1.lines().next()?);
        list.lines().map(Self::of).find(|listed| *listed == missing)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    fn is_in(&self, file: &str) -> bool {
        let stem = file.strip_suffix(".tar.gz").or(file.strip_suffix(".zip"));
        stem.and_then(|stem| stem.rsplit_once('-')).is_some_and(|(name, version)| {
            normalized(name) == self.name && self.version.as_ref().is_none_or(|wanted| wanted == version)
        })
    }

    /// The last that fits, as an index lists the newest last.
    fn link_in(&self, page: &str, address: &Url) -> Option<Url> {
        let links = Selector::parse("a[href]:not([data-yanked])").expect("a valid selector");
        let page = Html::parse_document(page);
        let mut targets = page.select(&links).filter_map(|link| address.join(link.attr("href")?).ok());
        targets.rfind(|target| self.is_in(file_name(target)))
    }

    /// Returns whether the index has its source.
    pub async fn download(&self, index: &str, folder: &Path) -> Result<bool> {
        let cannot = format!("cannot fetch the source of {}", self.name);
        let address = format!("{}/{}/", index.trim().trim_end_matches('/'), self.name);
        let Ok(address) = address.parse() else { return Ok(false) };
        let Ok(page) = http::download(&address, MAX_BYTES).await else { return Ok(false) };
        let Some(link) = self.link_in(&String::from_utf8_lossy(&page), &address) else { return Ok(false) };
        let archive = http::download(&link, MAX_BYTES).await.context(&cannot, NEXT_STEP)?;
        let hash: String = Sha256::digest(&archive).iter().map(|byte| format!("{byte:02x}")).collect();
        if link.fragment().and_then(|fragment| fragment.strip_prefix("sha256=")).is_some_and(|listed| listed != hash) {
            return Err(Error::new(format!("{cannot}: it does not have the hash that the index lists"), NEXT_STEP));
        }
        replace_file(&folder.join(file_name(&link)), &archive).map(|()| true)
    }
}

fn file_name(url: &Url) -> &str {
    crate::paths::split(url.path()).1
}

/// What is left of `list` for pip to download.
pub fn wheels_beside(list: &str, sources: &[Requirement]) -> String {
    list.split_inclusive('\n').filter(|line| !sources.contains(&Requirement::of(line))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_source_is_that_of_the_listed_name_and_version_in_any_spelling() {
        let said = "ERROR: No matching distribution found for flask-mail==0.9\n";
        assert_eq!(Requirement::missing(said, "flask-mail\nother==0.9\n"), None);
        let missing = Requirement::missing(said, "Flask_Mail == 0.9 ; os_name == 'posix'\n").unwrap();
        let page =
            ["Flask-Mail-0.9.zip", "Flask-Mail-0.9.1.tar.gz", "flask-mailer-0.9.tar.gz", "Flask_Mail-0.9-any.whl"]
                .map(|file| format!("<a href='../{file}'></a>"))
                .concat();
        let link = missing.link_in(&page, &"http://localhost/simple/flask-mail/".parse().unwrap());
        assert_eq!(link.unwrap().path(), "/simple/Flask-Mail-0.9.zip");
        assert_eq!(wheels_beside("flask-mail==0.9\nwheel==1\n", &[missing]), "wheel==1\n");
    }
}
