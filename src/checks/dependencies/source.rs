//! Where a package comes from, in a form that does not change with its version.

use std::fmt;

use url::Url;

/// A shorter version could be found in an address by chance.
const MIN_TELLING_VERSION: usize = 3;

/// The default is the public registry of the package's ecosystem.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    pub address: String,
    /// Whom one trusts by installing from there: a host, or one git repository. Empty for the public registry.
    pub origin: String,
    pub is_local: bool,
}

impl Source {
    pub fn local(path: &str) -> Self {
        Self { address: path.to_owned(), origin: String::new(), is_local: true }
    }

    /// An address that is trusted as a whole or not at all.
    pub fn exact(address: String) -> Self {
        Self { origin: address.clone(), address, is_local: false }
    }

    /// The same for every way of writing one repository's address.
    pub fn git(address: &str) -> Self {
        let address = address.trim_start_matches("git+");
        let without_scheme = address.trim_start_matches("ssh://");
        let address = match without_scheme.split_once(':') {
            Some((forge @ ("github" | "gitlab"), path)) => format!("https://{forge}.com/{path}"),
            Some(("bitbucket", path)) => format!("https://bitbucket.org/{path}"),
            Some((host, path)) if !path.starts_with("//") => format!("ssh://{host}/{path}"),
            _ => address.to_owned(),
        };
        let plain = match Url::parse(&address) {
            Ok(url) => format!("{}{}", url.host_str().unwrap_or_default(), url.path()),
            Err(_) => address,
        };
        Self::exact(plain.trim_end_matches('/').trim_end_matches(".git").to_lowercase())
    }

    /// A registry or a download. User names, passwords and queries are left out.
    pub fn url(address: &str) -> Self {
        let Ok(url) = Url::parse(address) else { return Self::exact(address.to_owned()) };
        let scheme = if url.scheme() == "https" { String::new() } else { format!("{}://", url.scheme()) };
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        let origin = format!("{scheme}{}{port}", url.host_str().unwrap_or_default());
        let path = url.path().replace("%2f", "/").replace("%2F", "/").replace("%40", "@");
        Self { address: format!("{origin}{}", path.trim_end_matches('/')), origin, is_local: false }
    }

    /// A download whose address may hold the version. What follows that, often a digest, changes with it.
    pub fn download(address: &str, version: &str) -> Self {
        let mut source = Self::url(address);
        if version.len() >= MIN_TELLING_VERSION
            && let Some(at) = source.address.get(source.origin.len()..).and_then(|path| path.find(version))
        {
            source.address.replace_range(source.origin.len() + at.., "*");
        }
        source
    }

    /// The default, if this is one of the `public` registries.
    pub fn or_public(self, public: &[&str]) -> Self {
        if public.contains(&self.address.as_str()) { Self::default() } else { self }
    }

    /// For a package that is installed under another name than its own.
    pub fn under_alias(self, real_name: &str) -> Self {
        Self { address: format!("{real_name} in {self}"), ..self }
    }

    /// Whether the step from `old` to this needs no explanation.
    pub fn continues(&self, old: &Self) -> bool {
        let without_tls = old.address.strip_prefix("http://");
        let gained_tls = without_tls
            .is_some_and(|rest| self.address == rest || (self.address.is_empty() && NPM_REGISTRIES.contains(&rest)));
        self == old || gained_tls || (self.is_local && old.is_local)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.is_local, self.address.as_str()) {
            (true, "") => formatter.write_str("a local folder"),
            (true, path) => write!(formatter, "the local path {path}"),
            (false, "") => formatter.write_str("the public registry"),
            (false, address) => formatter.write_str(address),
        }
    }
}

pub const NPM_REGISTRIES: [&str; 2] = ["registry.npmjs.org", "registry.yarnpkg.com"];
