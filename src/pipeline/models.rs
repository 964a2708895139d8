//! Which model takes which role.

use std::sync::Arc;

use crate::config::{Config, ModelConfig, ModelSlot};
use crate::environment::Environment;
use crate::error::Result;
use crate::panel::{Model, Recording, Role};
use crate::review::Tier;

#[derive(Clone, Copy)]
pub struct Models<'a> {
    pub config: &'a Config,
    pub environment: &'a Environment,
    /// Stands in for every model.
    pub recording: Option<&'a Arc<Recording>>,
}

impl<'a> Models<'a> {
    pub fn is_recorded(&self) -> bool {
        self.recording.is_some()
    }

    pub fn has_model(&self) -> bool {
        self.is_recorded() || !self.config.models.is_empty()
    }

    pub fn model_config(&self, role: Role) -> Option<&'a ModelConfig> {
        match role {
            Role::Reviewer(seat) | Role::Peer(seat) | Role::Rechecker(seat) | Role::Asked(seat) => {
                self.config.model(&[seat.into(), seat.agent().into(), ModelSlot::Mid])
            }
            Role::Lead => self.config.model(&[ModelSlot::Lead, ModelSlot::Cheap]),
            Role::Worker(worker) if worker.tier() == Tier::Mid => self.config.model(&[ModelSlot::Mid]),
            Role::Judge | Role::Worker(_) => self.config.model(&[ModelSlot::Top]),
        }
    }

    pub fn connect(&self, role: Role) -> Option<Result<Model>> {
        let recorded = self.recording.cloned().map(|recording| Ok(Model::Recorded(recording)));
        recorded.or_else(|| Some(Model::connect(self.model_config(role)?, self.environment)))
    }
}
