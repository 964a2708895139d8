//! What every HTTP client has in common.

use std::time::Duration;

use url::{Host, Url};

use crate::error::root_cause;

const MAX_SILENCE: Duration = Duration::from_secs(20);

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

/// It stops reading once it has `max_bytes`, and may then hold a little more.
pub async fn body(response: &mut reqwest::Response, max_bytes: usize) -> reqwest::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await?
        && bytes.len() < max_bytes
    {
        bytes.extend(chunk);
    }
    Ok(bytes)
}

/// A file of a package registry. The error never holds the address, which may have a password in it.
pub async fn download(url: &Url, max_bytes: usize) -> Result<Vec<u8>, String> {
    let download = async {
        let client = client_builder(url).connect_timeout(MAX_SILENCE).read_timeout(MAX_SILENCE).build()?;
        let mut response = client.get(url.clone()).send().await?.error_for_status()?;
        body(&mut response, max_bytes + 1).await
    };
    let file: Vec<u8> = download.await.map_err(|error: reqwest::Error| root_cause(&error.without_url()))?;
    if file.len() > max_bytes { Err(format!("it has over {} MiB", max_bytes >> 20)) } else { Ok(file) }
}
