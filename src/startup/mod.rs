//! Works out from a project's files how it is installed, built, served and tested. It runs nothing.

pub mod env_file;
mod imports;
pub mod node;
mod plan;
mod project;
pub mod python;
mod requirements;
mod server;

pub use plan::{Plan, build_command, test_commands};
pub use project::{Project, in_folder, path_in};
pub use requirements::Requirements;
