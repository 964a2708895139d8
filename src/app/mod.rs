//! Wires the parts together for a front end. Each part is handed only what it needs, and none knows of this module.

pub mod agent_setup;
pub mod demo;
pub mod doctor;
pub mod inbox;
pub mod session;
pub mod setup;
mod tidying;
mod web;
mod working_tree;

use std::sync::Arc;

use inbox::InboxLists;
pub use web::open_in_browser;
pub use working_tree::Editable;
use working_tree::WorkingTree;

use crate::config::Config;
use crate::environment::Environment;
use crate::error::Result;
use crate::forge::Forges;
use crate::panel::Recording;
use crate::pipeline::{Models, Pipeline};
use crate::publish::Publisher;
use crate::redact;
use crate::space::{Spaces, Targets};
use crate::workflows::Workflows;

pub struct App {
    pub environment: Environment,
    pub config: Config,
    is_demo: bool,
    recording: Option<Arc<Recording>>,
    spaces: Spaces,
    forges: Forges,
}

impl App {
    pub fn new(environment: Environment) -> Result<Self> {
        let config = Config::load(&environment.home.config_file())?;
        Ok(Self::with(environment, config))
    }

    fn with(environment: Environment, config: Config) -> Self {
        let key_names = config.models.values().filter_map(|model| model.api_key_env.as_deref());
        redact::learn(key_names.filter_map(|name| environment.variable(name)));
        Self {
            spaces: Spaces::new(environment.home.data.clone()),
            forges: Forges::new(environment.clone(), &config),
            environment,
            config,
            is_demo: false,
            recording: None,
        }
    }

    pub fn spaces(&self) -> &Spaces {
        &self.spaces
    }

    pub fn targets(&self) -> Targets<'_> {
        Targets { environment: &self.environment, spaces: &self.spaces, forges: &self.forges, is_demo: self.is_demo }
    }

    pub fn models(&self) -> Models<'_> {
        Models { config: &self.config, environment: &self.environment, recording: self.recording.as_ref() }
    }

    pub fn pipeline(&self) -> Pipeline<'_> {
        let Self { config, environment, forges, .. } = self;
        Pipeline { config, environment, forges, targets: self.targets(), models: self.models() }
    }

    pub fn workflows(&self) -> Workflows<'_> {
        let Self { config, environment, spaces, .. } = self;
        Workflows {
            config,
            environment,
            spaces,
            targets: self.targets(),
            models: self.models(),
            pipeline: self.pipeline(),
        }
    }

    pub fn publisher(&self) -> Publisher<'_> {
        let Self { config, forges, .. } = self;
        Publisher { forges, targets: self.targets(), guard: &config.guard, settings: &config.publish }
    }

    pub fn inbox(&self) -> InboxLists<'_> {
        InboxLists { spaces: &self.spaces, forges: &self.forges, targets: self.targets(), settings: &self.config.inbox }
    }

    pub fn working_tree(&self) -> WorkingTree<'_> {
        WorkingTree { targets: self.targets(), guard: &self.config.guard }
    }

    /// Closes the store cleanly. Call it before the process ends.
    pub fn close(&self) {
        if let Some(store) = self.spaces.store_if_open() {
            // What is left untidy is tried again tomorrow.
            _ = tidying::tidy(&self.environment.home, &store);
            store.close();
        }
    }
}
