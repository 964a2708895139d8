//! Acting as a GitHub App: its key is exchanged for a token for one repository and one hour.

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use rustls_pki_types::PrivateKeyDer;
use rustls_pki_types::pem::PemObject;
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
        let token = signed_token(id, key).context("cannot use the app's private key", CHECK_THE_APP)?;
        let client = Client::new(Access { token: Some(token), ..access }, throttle)?;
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

/// The JSON Web Token with which an app proves who it is.
fn signed_token(app: u64, pem: &[u8]) -> Result<String, Box<dyn std::error::Error + Send + Sync>> {
    // GitHub hands out PKCS #1, and OpenSSL converts it to PKCS #8.
    let key = match PrivateKeyDer::from_pem_slice(pem).map_err(|_| "it is not a private key in PEM format")? {
        PrivateKeyDer::Pkcs1(key) => RsaKeyPair::from_der(key.secret_pkcs1_der()),
        key => RsaKeyPair::from_pkcs8(key.secret_der()),
    };
    let key = key.map_err(|_| "it is not an RSA key of 2048 bits or more")?;
    // GitHub allows ten minutes, and its clock may differ from ours by one.
    let now = jiff::Timestamp::now().as_second();
    let claims = json!({ "iss": app, "iat": now - 60, "exp": now + 9 * 60 });
    let header = json!({ "typ": "JWT", "alg": "RS256" });
    let signed = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let mut signature = vec![0; key.public_modulus_len()];
    key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature)?;
    Ok(format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
}
