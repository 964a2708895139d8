//! A port that an app has opened, and what it serves.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use url::Url;

use crate::error::Result;

/// A development server compiles a page when it is first asked for.
const MAX_FIRST_ANSWER: Duration = Duration::from_secs(90);

/// What it gives for `/`, the likeliest to be the site first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    Page,
    Failure,
    Other,
    NotFound,
    None,
}

pub struct Port {
    /// In the sandbox's network.
    pub inside: SocketAddr,
    pub outside: SocketAddr,
    pub answer: Answer,
}

impl Port {
    pub fn probe(inside: SocketAddr, outside: SocketAddr, cancel: &CancellationToken) -> Result<Self> {
        let ask = async {
            let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
            let request = client.timeout(MAX_FIRST_ANSWER).build()?.get(format!("http://{outside}/"));
            let response = request.header("Accept", "text/html, */*").send().await?;
            let kind = response.headers().get("content-type").and_then(|kind| kind.to_str().ok());
            let is_html = kind.is_some_and(|kind| kind.contains("html"));
            let text = async |response: reqwest::Response| response.text().await.unwrap_or_default();
            Ok::<_, reqwest::Error>(match response.status().as_u16() {
                300..400 => Answer::Page,
                // Express calls any string HTML, such as an API's greeting.
                200..300 if is_html && text(response).await.contains('<') => Answer::Page,
                404 => Answer::NotFound,
                500.. => Answer::Failure,
                _ => Answer::Other,
            })
        };
        let answer = crate::runtime::get()?.block_on(cancel.run_until_cancelled(ask));
        Ok(Self { inside, outside, answer: answer.ok_or_else(crate::error::cancelled)?.unwrap_or(Answer::None) })
    }

    /// As `localhost`, unless that could also mean another program's server on the other kind of address.
    pub fn by_name(&self) -> Option<Url> {
        let other: IpAddr = match self.outside.ip() {
            IpAddr::V4(Ipv4Addr::LOCALHOST) => Ipv6Addr::LOCALHOST.into(),
            IpAddr::V6(Ipv6Addr::LOCALHOST) => Ipv4Addr::LOCALHOST.into(),
            _ => return None,
        };
        if TcpListener::bind((other, self.outside.port())).is_err_and(|error| error.kind() == ErrorKind::AddrInUse) {
            return None;
        }
        format!("http://localhost:{}/", self.outside.port()).parse().ok()
    }
}
