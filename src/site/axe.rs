//! Where axe-core comes from: a setting, the project, or npm, once, at a pinned version and hash.

use std::io::Read;
use std::path::{Path, PathBuf};

use base64::Engine;
use sha2::{Digest, Sha512};

use crate::config::{Config, read_if_present};
use crate::environment::Environment;
use crate::error::{Context, Error, Result};
use crate::home::{create_private_folder, replace_file};

const VERSION: &str = "4.14.1";
const SHA512: &str = "FHfa+lmNjQZfJz1q8wKqIDwC6DExcHt/pkjNQb09a3NPjCKg2rhu5qb2S4r76ASyFNNtuFooJpZe37OgudVGtQ==";
const MAX_PACKAGE_BYTES: usize = 16 << 20;
const NEXT_STEP: &str = "Run `npm install --no-save axe-core` in the project, or set `browser.axe` to an axe.min.js.";

fn cached(environment: &Environment) -> PathBuf {
    environment.home.cache.join("axe-core").join(format!("{VERSION}.js"))
}

/// The file that would be used without a download.
pub fn find(config: &Config, environment: &Environment, project: &Path) -> Option<PathBuf> {
    let installed = project.ancestors().map(|folder| folder.join("node_modules/axe-core/axe.min.js"));
    let configured = config.browser.axe.as_ref().map(|file| environment.home.config.join(file));
    configured.or_else(|| installed.chain([cached(environment)]).find(|file| file.is_file()))
}

pub fn read(file: &Path) -> Result<String> {
    let source = Some(read_if_present(file)?).filter(|source| source.contains("axe"));
    let fault = if file.exists() { "is not axe-core" } else { "is not there" };
    source.ok_or_else(|| Error::new(format!("{} {fault}", file.display()), NEXT_STEP))
}

pub async fn source(config: &Config, environment: &Environment, project: &Path) -> Result<String> {
    if let Some(file) = find(config, environment, project) {
        return read(&file);
    }
    let registry =
        ["npm_config_registry", "NPM_CONFIG_REGISTRY"].into_iter().find_map(|name| environment.variable(name));
    let url = format!(
        "{}/axe-core/-/axe-core-{VERSION}.tgz",
        registry.unwrap_or("https://registry.npmjs.org").trim_end_matches('/')
    );
    let url = url.parse().context("cannot read the address of the npm registry", NEXT_STEP)?;
    let package = crate::http::download(&url, MAX_PACKAGE_BYTES).await.context("cannot fetch axe-core", NEXT_STEP)?;
    if base64::prelude::BASE64_STANDARD.encode(Sha512::digest(&package)) != SHA512 {
        return Err(Error::new(format!("the download of axe-core {VERSION} does not have the pinned hash"), NEXT_STEP));
    }
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(&package[..]));
    let mut source = String::new();
    for mut entry in archive.entries().context("cannot unpack axe-core", NEXT_STEP)?.flatten() {
        if *entry.path_bytes() == *b"package/axe.min.js" {
            entry.read_to_string(&mut source).context("cannot unpack axe-core", NEXT_STEP)?;
        }
    }
    let file = cached(environment);
    file.parent().into_iter().try_for_each(create_private_folder)?;
    replace_file(&file, source.as_bytes()).map(|()| source)
}
