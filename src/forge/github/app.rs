//! Acting as a GitHub App: its key is exchanged for a token for one repository and one hour.

use serde_json::{Value, json};

use super::client::Client;
use crate::error::{Context, Error, Result};
use crate::forge::access::Access;
use crate::forge::failure::{Failure, FailureKind};
use crate::forge::throttle::Throttle;
use crate::git::RepoRef;

const CHECK_THE_APP: &str = "Check `[github.app]` in config.toml, and that the app is installed on this repository with \
                             the permission \"Pull requests: write\".";

#[derive(Clone)]
pub struct Installation {
    /// Such as `name[bot]`.
    pub login: String,
    pub token: String,
}

impl Installation {
    pub async fn sign_in(access: Access, throttle: Throttle, (id, key): (u64, &[u8]), repo: &RepoRef) -> Result<Self> {
        let client = Client::build(access, throttle, Some((id, key)))
            .context("cannot use the app's private key", CHECK_THE_APP)?;
        let subject = format!("the app {id} on {repo}");
        let requests = async {
            let installation: Value = client.get(&subject, &format!("/repos/{repo}/installation")).await?;
            let route = format!("/app/installations/{}/access_tokens", installation["id"].as_u64().unwrap_or_default());
            let granted: Value = client.post(&subject, &route, &json!({ "repositories": [repo.name()] })).await?;
            Ok((installation, granted))
        };
        let (installation, granted) = requests.await.map_err(|failure: Failure| match failure.kind {
            FailureKind::Refused | FailureKind::Forbidden | FailureKind::NotFound => {
                Error::new(failure.error.cause, CHECK_THE_APP)
            }
            _ => failure.error,
        })?;
        let (slug, token) = (installation["app_slug"].as_str().zip(granted["token"].as_str()))
            .ok_or_else(|| Error::new(format!("GitHub gave no token for {subject}"), CHECK_THE_APP))?;
        Ok(Self { login: format!("{slug}[bot]"), token: token.to_owned() })
    }
}
