//! How much of the change has been read, by a seat that finished or by the person.

use super::{Axis, AxisName, AxisResult, FileRole, Space};
use crate::text::{count, name_some, short_sha};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Coverage {
    pub read_parts: usize,
    /// Of those, how many the person has marked, and how many a seat has read. A part can be in both.
    pub viewed_parts: usize,
    pub seat_parts: usize,
    pub total_parts: usize,
    /// Files with a part that nobody has read.
    pub unread: Vec<String>,
}

impl Coverage {
    pub(super) fn of(space: &Space) -> Self {
        let mut coverage = Self::default();
        for file in &space.change.files {
            // Seats see only a lock file's table, so what they read of it counts only while there is one.
            let seats_count = file.role != FileRole::Lock || file.is_examined;
            let mut read = 0;
            for part in &file.parts {
                let is_viewed = space.viewed.contains(&file.path, part);
                let is_read_by_a_seat = seats_count && space.read.values().any(|read| read.contains(&file.path, part));
                coverage.viewed_parts += usize::from(is_viewed);
                coverage.seat_parts += usize::from(is_read_by_a_seat);
                read += usize::from(is_viewed || is_read_by_a_seat);
            }
            coverage.read_parts += read;
            coverage.total_parts += file.parts.len();
            if read < file.parts.len() {
                coverage.unread.push(file.path.clone());
            }
        }
        coverage
    }

    pub(super) fn axis(&self, space: &Space) -> Axis {
        let is_excused = |path: &&String| space.change.file(path).is_some_and(|file| file.is_examined);
        let (excused, unread): (Vec<&String>, Vec<&String>) = self.unread.iter().partition(is_excused);
        let nobody_read =
            |paths: &[&String]| format!("nobody has read {}: {}", count(paths.len(), "file"), name_some(paths, 5));
        // A seat gets only the table of such a file.
        let compared = space.change.files.iter().filter(|file| file.is_compared() && !space.viewed.covers(file));
        let compared: Vec<&String> = compared.map(|file| &file.path).collect();
        let is_image = |path: &&String| space.change.file(path).is_some_and(|file| file.role == FileRole::Image);
        let images: Vec<&String> = excused.into_iter().filter(is_image).collect();
        let (result, detail) = if let Some(head) = &space.meta.round.newer_head {
            (AxisResult::Partial, format!("the change has moved on to {}, which is not reviewed", short_sha(head)))
        } else if space.meta.round.has_a_new_base {
            (AxisResult::Partial, "the change has another base now, and is not reviewed against it".to_owned())
        } else if self.total_parts == 0 {
            (AxisResult::Partial, "the change has not been analysed yet".to_owned())
        } else if !unread.is_empty() {
            (AxisResult::Partial, nobody_read(&unread))
        } else if images.len() == space.change.files.len() {
            (AxisResult::Partial, nobody_read(&images))
        } else if images.is_empty() && compared.is_empty() {
            (AxisResult::Pass, "every part was read".to_owned())
        } else {
            let compared =
                (!compared.is_empty()).then(|| format!("compared by package, not read: {}", name_some(&compared, 5)));
            let images = (!images.is_empty()).then(|| nobody_read(&images));
            (AxisResult::Warn, Vec::from_iter(compared.into_iter().chain(images)).join("; "))
        };
        Axis { name: AxisName::Coverage, result, gated: true, detail }
    }
}
