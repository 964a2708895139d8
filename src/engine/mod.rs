//! The only path to a space, and the only writer of status. Its calls block; front ends choose the thread.

mod analysis;
mod asking;
mod context;
mod conversing;
pub mod demo;
pub mod doctor;
mod workflows;
mod exchange;
mod filing;
mod folders;
mod guard;
mod handle;
mod diagnostics;
mod host;
mod identity;
mod import;
pub mod inbox;
mod lens;
mod local_spaces;
mod memory;
mod navigation;
mod opening;
mod outline;
mod peers;
pub mod publish;
mod reading;
mod requests;
mod rounds;
mod run;
mod seats;
pub mod session;
pub mod setup;
mod tidying;
mod triage;
mod visit;
mod working_tree;
mod writing;

use std::sync::{Arc, Mutex, OnceLock};

pub use asking::{Subject, questions};
pub use workflows::{Workflow, Estimate, Permission};
pub use exchange::Export;
pub use guard::Consent;
pub use handle::SpaceHandle;
pub use identity::Identity;
pub use import::Imported;
pub use lens::Lens;
pub use navigation::{Place, Related, Relation, Scope};
pub use opening::Opened;
pub use outline::Outline;
pub use run::{Retry, RunOptions};
pub use triage::Triage;
pub use visit::AgentSession;
pub use working_tree::Editable;
pub use writing::{Writing, objection_to};

use crate::config::Config;
use crate::environment::Environment;
use crate::error::{Context, Result};
use crate::locking::locked;
use crate::panel::Recording;
use crate::store::Store;
pub use crate::store::{Entry as JournalEntry, IF_DAMAGED, Journal};

pub struct Engine {
    pub environment: Environment,
    pub config: Config,
    is_demo: bool,
    /// Stands in for every model.
    recording: Option<Arc<Recording>>,
    logins: identity::Logins,
    /// These two start on first use, so that the first frame waits for neither.
    store: Mutex<Option<Arc<Store>>>,
    runtime: OnceLock<std::io::Result<tokio::runtime::Runtime>>,
}

impl Engine {
    pub fn new(environment: Environment) -> Result<Self> {
        let config = Config::load(&environment.home.config_file())?;
        Ok(Self::with(environment, config))
    }

    fn with(environment: Environment, config: Config) -> Self {
        Self {
            environment,
            config,
            is_demo: false,
            recording: None,
            logins: identity::Logins::default(),
            store: Mutex::default(),
            runtime: OnceLock::new(),
        }
    }

    pub fn is_demo(&self) -> bool {
        self.is_demo
    }

    pub fn is_recorded(&self) -> bool {
        self.recording.is_some()
    }

    pub fn has_model(&self) -> bool {
        self.is_recorded() || !self.config.models.is_empty()
    }

    fn store(&self) -> Result<Arc<Store>> {
        let mut slot = locked(&self.store);
        match &*slot {
            Some(store) => Ok(Arc::clone(store)),
            None => Ok(Arc::clone(slot.insert(Arc::new(Store::open(&self.environment.home.data)?)))),
        }
    }

    fn runtime(&self) -> Result<&tokio::runtime::Runtime> {
        let start = || tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
        self.runtime.get_or_init(start).as_ref().context("cannot start background threads", "Try again.")
    }

    /// Closes the store cleanly. Call it before the process ends.
    pub fn close(&self) {
        if let Some(store) = &*locked(&self.store) {
            // What is left untidy is tried again tomorrow.
            _ = self.tidy(store);
            store.close();
        }
    }
}
