//! The rules of a review, as plain data and pure functions. Nothing here knows of files, clocks or the network.
//!
//! A [`Space`] holds facts only: who filed what, who confirmed it, what the person ruled, what was read.
//! [`Review`] derives everything else from them, so the order in which the facts arrived cannot matter.

mod actions;
mod anchor_index;
mod answer;
mod assessment;
mod audit;
mod axes;
mod axis;
mod change;
mod comment;
mod comment_actions;
mod commit_id;
mod consensus;
mod contribution;
mod conversation;
mod coverage;
mod disagreement;
mod dismissal_search;
mod duplicates;
mod earlier_marks;
mod edits;
mod faults;
mod finding;
mod fixing;
mod forge_ids;
mod forge_kind;
mod grouping;
mod handover;
mod inheritance;
mod item;
mod journal;
mod memory;
mod node;
mod plan;
mod proof;
mod publication;
mod pull_details;
mod reply;
mod reviewer;
mod round;
mod seat_run;
mod similarity;
mod space;
mod space_id;
mod synced_marks;
mod timing;
mod verdict;
mod verification;
mod word;
mod wording;
mod writable;

#[cfg(test)]
mod tests;

pub use actions::Undo;
pub use answer::{AgentAnswer, Handover};
pub use assessment::{Review, StatusChange};
pub use audit::{Audit, Badge, Cluster, ClusterState, Manifest, Stage, Tier, Version};
pub use axis::{API_BREAK, API_UNREADABLE, Axis, AxisName, AxisResult, Gates, VISUAL_CHANGE};
pub use change::{Change, ChangedFile, Cohort, FileRole, FileStatus, Grouping, PartKey, Parts, Step, Use};
pub use comment::{Comment, CommentPurpose, CommentState, CommentedLines};
pub use commit_id::CommitId;
pub use consensus::{Group, Standing};
pub use contribution::Contribution;
pub use conversation::{CiCheck, CiState, Conversation, PostedComment, Thread, already_said};
pub use coverage::Coverage;
pub use disagreement::Disagreement;
pub use dismissal_search::recall;
pub use finding::{Anchor, Category, Effort, Finding, Kind, Location, Priority, Severity, Side, line_number};
pub use fixing::{Attempt, Repair};
pub use forge_ids::{CommentId, JobId, PostId, ReviewId, ThreadId, ThreadKey};
pub use forge_kind::ForgeKind;
pub use item::{ListedComment, ProposedFix, ReviewItem};
pub use journal::{Act, Actor, JournalEvent};
pub use memory::{Dismissal, SimilarDismissals};
pub use node::{Decision, Delta, Excerpt, Judgement, Node, NodeId, Opinion, Ruling, Stance, Status, Wording};
pub use plan::{
    AlreadyFiled, MAX_FINDINGS_PER_PEER, PeerTask, PeerWork, Retry, already_filed, assign_peers, is_measured_later,
    is_seat_due,
};
pub use proof::{Edits, Proof, Ran};
pub use publication::{Event, MergeMethod, Publication, PublishRequest, Selection};
pub use pull_details::{Mergeability, PullDetails, PullReviewer, PullStatus, Stack, StackedPull};
pub use reply::{Reply, ReplyState};
pub use reviewer::{Level, Reviewer, Seat};
pub use round::{Round, RoundState, WorkflowReview};
pub use seat_run::{SeatRun, SeatState, Usage};
pub use space::{MAX_FINDINGS, Meta, Space, SpaceKind, SpaceStatus, Walkthrough, replaced};
pub use space_id::SpaceId;
pub use synced_marks::{ForgeMark, SyncedMarks};
pub use timing::compare_times;
pub use verdict::{Outcome, Verdict};
pub use verification::{Extent, Layer, LayerResult, Promise, Reach, Tally, VERIFY_RULES, Verification, VerifyInput};
pub use word::Word;
pub(crate) use word::{parse_leniently, parse_word};
pub use writable::Writable;
