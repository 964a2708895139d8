//! Targets, snapshots and diffs. Objects are read with libgit2; the network and the working tree are left to `git`.

mod anchors;
mod checkout;
mod command;
mod commits;
mod diff;
mod entries;
mod folder;
mod interdiff;
mod lines;
mod moves;
mod partial;
mod remote;
mod repository;
mod sample;
mod scratch;
mod search;
mod snapshot;
mod splice;
mod target;
mod worktree;

pub use anchors::{Followed, LineMap, follow};
pub use checkout::Checkout;
pub use command::version;
pub use commits::Commit;
pub use diff::{FileDiff, Hunk, Line, LineKind};
pub use entries::{Blob, Entry, Mode, Renames};
pub use folder::{DEPENDENCY_FOLDERS, snapshot_folder};
pub use lines::{Ending, Text};
pub use moves::{Move, MoveFinder, Moves};
pub use remote::{Fetch, Remote};
pub use repository::{LocalChange, Repository};
pub use sample::{SampleCommit, write_sample};
pub use snapshot::{Content, Snapshot};
pub use splice::{line_in, splice};
pub use target::{LocalTarget, PullRef, RepoRef, Target};
