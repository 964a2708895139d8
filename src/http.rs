//! What every HTTP client has in common.

use url::{Host, Url};

/// A client for the server at `url`. It follows the proxy settings, unless that server is on this machine: a proxy
/// would see what was meant to stay here, and would reach its own loopback in place of ours.
pub fn client_builder(url: &Url) -> reqwest::ClientBuilder {
    let builder = reqwest::Client::builder();
    if is_loopback(url) { builder.no_proxy() } else { builder }
}

/// Whether `url` names this machine. A connection to `0.0.0.0` or `::` also stays here.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => {
            let address = address.to_canonical();
            address.is_loopback() || address.is_unspecified()
        }
        None => false,
    }
}

/// With its port, unless that is the scheme's usual one.
pub fn host_of(url: &Url) -> Option<String> {
    let name = url.host_str()?;
    Some(url.port().map_or_else(|| name.to_owned(), |port| format!("{name}:{port}")))
}
