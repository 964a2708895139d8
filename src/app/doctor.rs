//! Looks at everything that Quorate depends on. It sends no code anywhere, and asks no model.

use std::time::Duration;

use super::App;
use crate::browser::Browser;
use crate::config::{Config, ModelConfig};
use crate::environment::Environment;
use crate::error::{Context, Error, Result};
use crate::forge::Forges;
use crate::review::AxisResult::{self, Fail, Pass, Warn};
use crate::store::Store;
use crate::text::count;
use crate::{git, panel, sandbox, site};

const MIN_GIT_VERSION: [u32; 2] = [2, 31];

/// A warning is for something that only some features need.
pub struct Diagnosis {
    pub name: String,
    pub result: AxisResult,
    pub detail: String,
}

fn diagnosis(name: impl Into<String>, outcome: Result<String>, if_lacking: AxisResult) -> Diagnosis {
    let (result, detail) = outcome.map_or_else(|error| (if_lacking, error.to_string()), |detail| (Pass, detail));
    Diagnosis { name: name.into(), result, detail }
}

fn git_version() -> Result<String> {
    let said = git::version()?;
    let numbers: Vec<u32> = said.split([' ', '.']).filter_map(|part| part.parse().ok()).collect();
    let too_old = || {
        Error::new(
            format!("{said} is too old"),
            format!("Install {}.{} or later.", MIN_GIT_VERSION[0], MIN_GIT_VERSION[1]),
        )
    };
    (numbers[..] >= MIN_GIT_VERSION[..]).then(|| said.clone()).ok_or_else(too_old)
}

/// Goes on with the defaults if the configuration cannot be read.
pub fn examine(environment: Environment, check_screen_settings: impl Fn(&App) -> Result<()>) -> Vec<Diagnosis> {
    let file = environment.home.config_file();
    let (app, configuration) =
        match App::new(environment.clone()).and_then(|app| check_screen_settings(&app).map(|()| app)) {
            Ok(app) => (app, Ok(format!("{}{}", file.display(), if file.exists() { "" } else { " (none yet)" }))),
            Err(error) => (App::with(environment, Default::default()), Err(error)),
        };
    let doctor = Doctor { config: &app.config, environment: &app.environment, forges: &app.forges };
    let mut found = vec![diagnosis("git", git_version(), Fail), diagnosis("configuration", configuration, Fail)];
    let spaces = Store::examine(&app.environment.home.data);
    let store = spaces.map(|spaces| format!("{} in {}", count(spaces, "review"), app.environment.home.data.display()));
    found.push(diagnosis("store", store, Fail));
    let mut hosts = app.forges.hosts().in_use();
    if hosts.is_empty() {
        hosts.push(app.forges.hosts().default_host());
    }
    found.extend(hosts.iter().map(|host| diagnosis("token", doctor.try_token(host), Warn)));
    let none = Error::new("there is none, so only the built-in checks run", "`quorate setup` adds one.");
    found.extend(app.config.models.is_empty().then(|| diagnosis("models", Err(none), Warn)));
    found.extend(
        app.config.models.iter().map(|(slot, model)| diagnosis(format!("model {slot}"), doctor.try_model(model), Fail)),
    );
    let axe = match site::axe::find(&app.config, &app.environment, &app.environment.folder) {
        Some(file) => site::axe::read(&file).map(|_| file.display().to_string()),
        None => Err(Error::new("it is not here yet", "`quorate verify` fetches it once from npm.")),
    };
    found.extend([
        diagnosis("browser", doctor.try_browser(), Warn),
        diagnosis("axe-core", axe, Warn),
        diagnosis("sandbox", doctor.try_sandbox(), Warn),
    ]);
    found
}

/// Tries each thing outside Quorate.
struct Doctor<'a> {
    config: &'a Config,
    environment: &'a Environment,
    forges: &'a Forges,
}

impl Doctor<'_> {
    fn try_token(&self, host: &str) -> Result<String> {
        let forge = self.forges.at_host(host)?;
        forge.require_token()?;
        let login = forge.current_user()?;
        Ok(format!("{} on {host}", login.as_deref().unwrap_or("an app or a workflow")))
    }

    fn try_model(&self, model: &ModelConfig) -> Result<String> {
        panel::Model::connect(model, self.environment)?;
        let url = if model.provider.is_a_program() { None } else { model.base_url.as_ref() };
        let Some(url) = url else {
            let program = model.program();
            let found = which::which_in(program, self.environment.variable("PATH"), &self.environment.folder);
            return found
                .context(program, "Install it, or set `command`.")
                .map(|path| format!("{} is installed", path.display()));
        };
        // Any answer will do: the key is not sent, and nothing is paid for.
        let knock = async {
            crate::http::client_builder(url).timeout(Duration::from_secs(5)).build()?.head(url.clone()).send().await
        };
        let answer = crate::runtime::get()?.block_on(knock).map_err(|error| crate::error::root_cause(&error));
        answer.context(
            format_args!("cannot reach {}", model.destination()),
            "Start the server, or correct `base_url`.",
        )?;
        Ok(format!("{} answers; `quorate demo --live` tries the model itself", model.destination()))
    }

    fn try_browser(&self) -> Result<String> {
        crate::runtime::get()?
            .block_on(async { Browser::launch(self.config, self.environment, &[]).await?.tab().await.map(drop) })?;
        Ok(format!("{} starts", crate::browser::find(self.config, self.environment)?.display()))
    }

    /// A command must be able to write in its folder, and not beside it.
    fn try_sandbox(&self) -> Result<String> {
        let guarantees = sandbox::guarantees(&self.config.sandbox)?;
        let outer = tempfile::tempdir().at_path("write in", &std::env::temp_dir())?;
        let inner = outer.path().join("inner");
        let trial = sandbox::Sandbox::new(self.environment, &self.config.sandbox, &inner, &inner)?;
        trial.run("echo > inside && echo > ../outside", &Default::default())?;
        match (inner.join("inside").exists(), outer.path().join("outside").exists()) {
            (true, false) => Ok(guarantees),
            (false, _) => Err(Error::new("a command could not be run", "Check that /bin/sh works.")),
            _ => Err(Error::new("a command can write outside its folder", "Please report this.")),
        }
    }
}
