//! Asks a server which forge it is. No token is sent, because it is not yet known whose it would be.

use std::time::Duration;

use serde_json::Value;
use url::Url;

use crate::error::{Context, Result, root_cause};
use crate::review::ForgeKind;

const TIMEOUT: Duration = Duration::from_secs(10);

/// A server that answers like none of the others is taken for GitHub Enterprise, which may tell a stranger nothing.
pub fn probe(host: &str, web_url: &str) -> Result<ForgeKind> {
    let what = format!("cannot tell which forge {host} is");
    let hint = format!("Check the network, or set `forge` and `api_url` under `[hosts.\"{host}\"]` in config.toml.");
    let url = Url::parse(web_url).context(&what, &hint)?;
    let answers = crate::runtime::get()?.block_on(async {
        let client = crate::http::client_builder(&url).timeout(TIMEOUT).redirect(reqwest::redirect::Policy::none());
        let client = client.build()?;
        let ask = async |api: &str| {
            let body = client.get(format!("{web_url}/api/{api}/version")).send().await?.bytes().await?;
            Ok::<Value, reqwest::Error>(serde_json::from_slice(&body).unwrap_or_default())
        };
        tokio::try_join!(ask("forgejo/v1"), ask("v1"), ask("v4"))
    });
    let (forgejo, gitea, gitlab) = answers.map_err(|error| root_cause(&error)).context(&what, &hint)?;
    let is_like_gitea = |answer: &Value| {
        answer["version"].is_string() || answer["message"].as_str().is_some_and(|said| said.contains("signed in user"))
    };
    Ok(if is_like_gitea(&forgejo) {
        ForgeKind::Forgejo
    } else if is_like_gitea(&gitea) {
        ForgeKind::Gitea
    } else if gitlab["version"].is_string() || gitlab["message"] == "401 Unauthorized" {
        ForgeKind::GitLab
    } else {
        ForgeKind::GitHub
    })
}
