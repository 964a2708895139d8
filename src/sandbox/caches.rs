//! Lets package managers work without a network, from caches that a command can only read.

use std::path::{Path, PathBuf};

use tokio_util::sync::CancellationToken;

use super::Sandbox;
use crate::environment::Environment;
use crate::error::Result;
use crate::home::create_private_folder;

const LENT_NPM_CACHE: &str = "QUORATE_NPM_CACHE";
const NPM_REGISTRY: [&str; 2] = ["npm_config_registry", "NPM_CONFIG_REGISTRY"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PackageManager {
    Cargo,
    Npm,
    Pip,
    Go,
}

/// The folder that a variable names, or else the usual one in the user's home.
pub(super) fn users_folder(environment: &Environment, variable: &str, usual: &str) -> PathBuf {
    let home = Path::new(environment.variable("HOME").unwrap_or_default());
    environment.variable(variable).map_or_else(|| home.join(usual), PathBuf::from)
}

/// Cargo's settings, unless they may hold a credential.
pub(super) fn cargo_settings(cargo_home: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let has_no_token =
        |file: &PathBuf| std::fs::read_to_string(file).is_ok_and(|text| !text.contains("token") && !text.contains('@'));
    ["config.toml", "config"].map(|name| cargo_home.join(name)).into_iter().filter(has_no_token)
}

impl Sandbox {
    /// Lends the user's caches, and nothing beside them. `links` is a folder in which no command can write.
    pub fn with_users_caches(mut self, environment: &Environment, links: &Path) -> Result<Self> {
        let cargo = users_folder(environment, "CARGO_HOME", ".cargo");
        // With the network, these two need caches of their own that they can write.
        if !self.has_network() {
            let cargo_home = links.join("cargo");
            create_private_folder(&cargo_home)?;
            for part in ["registry", "git"].map(|name| cargo.join(name)).into_iter().chain(cargo_settings(&cargo)) {
                #[cfg(unix)]
                let _ = std::os::unix::fs::symlink(&part, cargo_home.join(part.file_name().unwrap_or_default()));
                self = self.reading(&part);
            }
            self = self.reading(&cargo_home).with_path("CARGO_HOME", &cargo_home);
            let npm = users_folder(environment, "npm_config_cache", ".npm");
            self = self.with_npm_cache(&npm);
            // Otherwise each of them retries for minutes before it says what it lacks.
            for name in ["CARGO_NET_OFFLINE", "npm_config_offline", "PIP_NO_INDEX", "UV_OFFLINE"] {
                self = self.with_variable(name, "true");
            }
            // npm finds a package in its cache by the registry's address.
            for name in NPM_REGISTRY {
                if let Some(address) = environment.variable(name).filter(|address| !address.contains('@')) {
                    self = self.with_variable(name, address);
                }
            }
            self = self.with_go_modules(&users_folder(environment, "GOMODCACHE", "go/pkg/mod"));
        }
        let gradle = users_folder(environment, "GRADLE_USER_HOME", ".gradle").join("caches");
        if gradle.is_dir() {
            self = self.reading(&gradle.join("modules-2")).with_path("GRADLE_RO_DEP_CACHE", &gradle);
        }
        Ok(self)
    }

    /// Lends what a fetch left in `cache`, in place of the user's cache for that manager.
    pub fn with_fetched(self, manager: PackageManager, cache: &Path) -> Self {
        let sandbox = self.reading(cache);
        match manager {
            PackageManager::Cargo => sandbox.with_path("CARGO_HOME", cache),
            // Otherwise pnpm and Yarn try to become the exact version that the project names.
            PackageManager::Npm => sandbox
                .with_npm_cache(cache)
                .with_variable("npm_config_manage_package_manager_versions", "false")
                // npm would warn of pnpm's setting.
                .with_variable("npm_config_loglevel", "error")
                .with_variable("YARN_IGNORE_PATH", "1")
                .with_variable("SKIP_YARN_COREPACK_CHECK", "1"),
            PackageManager::Pip => {
                // As an address, since pip splits this variable at spaces.
                let wheels = file_url(cache);
                sandbox.with_variable("PIP_FIND_LINKS", &wheels).with_variable("UV_FIND_LINKS", &wheels)
            }
            PackageManager::Go => sandbox.with_go_modules(cache),
        }
    }

    /// For a package manager that fills `cache` from the registry and through the proxy that the user has chosen.
    pub fn fetching(mut self, environment: &Environment, manager: PackageManager, cache: &Path) -> Result<Self> {
        create_private_folder(cache)?;
        let (variable, settings): (_, &[&str]) = match manager {
            PackageManager::Cargo => ("CARGO_HOME", &["CARGO_HTTP_CAINFO"]),
            PackageManager::Npm => ("npm_config_cache", &NPM_REGISTRY),
            PackageManager::Pip => ("PIP_DEST", &["PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"]),
            PackageManager::Go => ("GOMODCACHE", &["GOPROXY", "GONOSUMDB"]),
        };
        let proxies = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy"];
        for name in settings.iter().chain(&proxies) {
            if let Some(value) = environment.variable(name) {
                self = self.with_variable(name, value);
            }
        }
        match manager {
            PackageManager::Cargo => {
                // They may name a mirror.
                for file in cargo_settings(&users_folder(environment, "CARGO_HOME", ".cargo")) {
                    _ = std::fs::copy(file, cache.join("config.toml"));
                }
            }
            PackageManager::Go => {
                self = self.with_variable("GOFLAGS", "-modcacherw").with_variable("GOTOOLCHAIN", "local");
            }
            PackageManager::Npm => {
                let registry = NPM_REGISTRY.iter().find_map(|name| environment.variable(name));
                self = self.with_variable("YARN_REGISTRY", registry.unwrap_or("https://registry.npmjs.org"));
                // A dependency from git is built as it is fetched.
                self = self.with_variable("GIT_ALLOW_PROTOCOL", "none");
            }
            PackageManager::Pip => {}
        }
        Ok(self.with_network().writing(cache).with_path(variable, cache))
    }

    fn with_npm_cache(self, cache: &Path) -> Self {
        let packages = cache.join("_cacache");
        self.reading(&packages).with_path(LENT_NPM_CACHE, &packages)
    }

    /// npm writes to its cache as it reads. So it gets a copy of the lent one's index, and links to the packages.
    pub fn link_npm_cache(&self, cancel: &CancellationToken) -> Result<()> {
        let script = format!(
            r#"lent=${LENT_NPM_CACHE} own=$HOME/.npm/_cacache
            test -d "$lent" && rm -rf "$own" && mkdir -p "$own" && cp -Rs "$lent"/content-* "$own" &&
            cp -R "$lent"/index-* "$own""#
        );
        // Without it, npm itself says which package it lacks.
        self.run(&script, cancel).map(drop)
    }

    /// Go's download cache has the layout of a module proxy. `go.sum` still checks what comes from it.
    fn with_go_modules(self, cache: &Path) -> Self {
        let downloads = cache.join("cache/download");
        let sandbox = self.reading(&downloads).with_variable("GOPROXY", &file_url(&downloads));
        sandbox.with_variable("GOSUMDB", "off").with_variable("GOFLAGS", "-modcacherw")
    }
}

fn file_url(path: &Path) -> String {
    url::Url::from_file_path(path).map(String::from).unwrap_or_default()
}
