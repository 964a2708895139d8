//! How much of the change has been read, by a seat that finished or by the person.

use super::{Axis, AxisName, AxisResult, ChangedFile, FileRole, Space};
use crate::text::{count, name_some, short_sha};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Coverage {
    pub read_parts: usize,
    pub total_parts: usize,
    /// Files with a part that nobody has read.
    pub unread: Vec<String>,
}

impl Coverage {
    pub(super) fn of(space: &Space) -> Self {
        let mut coverage = Self::default();
        for file in &space.change.files {
            let is_read =
                |part: &&_| space.read.values().chain([&*space.viewed]).any(|set| set.contains(&file.path, part));
            let read = file.parts.iter().filter(is_read).count();
            coverage.read_parts += read;
            coverage.total_parts += file.parts.len();
            if read < file.parts.len() {
                coverage.unread.push(file.path.clone());
            }
        }
        coverage
    }

    pub(super) fn axis(&self, space: &Space) -> Axis {
        let is_light = |file: &ChangedFile| matches!(file.role, FileRole::Lock | FileRole::Image);
        let only_light_unread = self.unread.iter().filter_map(|path| space.change.file(path)).all(is_light);
        let unread = || format!("nobody has read {}: {}", count(self.unread.len(), "file"), name_some(&self.unread, 5));
        let (result, detail) = if let Some(head) = &space.meta.newer_head {
            (AxisResult::Partial, format!("the change has moved on to {}, which is not reviewed", short_sha(head)))
        } else if space.meta.has_a_new_base {
            (AxisResult::Partial, "the change has another base now, and is not reviewed against it".to_owned())
        } else if self.total_parts == 0 {
            (AxisResult::Partial, "the change has not been analysed yet".to_owned())
        } else if self.unread.is_empty() {
            (AxisResult::Pass, "every part was read".to_owned())
        } else if only_light_unread && !space.change.files.iter().all(is_light) {
            (AxisResult::Warn, unread())
        } else {
            (AxisResult::Partial, unread())
        };
        Axis { name: AxisName::Coverage, result, gated: true, detail }
    }
}
