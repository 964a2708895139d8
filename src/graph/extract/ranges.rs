//! Ranges of bytes in a source file.

use std::ops::Range;

/// Byte ranges, merged, for asking whether a position is inside any.
#[derive(Default)]
pub(super) struct Ranges(pub(super) Vec<Range<usize>>);

impl Ranges {
    pub(super) fn new(mut ranges: Vec<Range<usize>>) -> Self {
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|later, earlier| {
            let is_nested = later.start < earlier.end;
            earlier.end = if is_nested { earlier.end.max(later.end) } else { earlier.end };
            is_nested
        });
        Self(ranges)
    }

    /// The number of the outermost range around `position`.
    pub(super) fn find(&self, position: usize) -> Option<usize> {
        let index = self.0.partition_point(|range| range.start <= position).checked_sub(1)?;
        (position < self.0[index].end).then_some(index)
    }

    pub(super) fn contains(&self, position: usize) -> bool {
        self.find(position).is_some()
    }
}

pub(super) fn line_of(node: tree_sitter::Node) -> u32 {
    node.start_position().row as u32 + 1
}

/// Byte ranges in order of their start, each of which knows the one around it.
pub(super) struct Nesting {
    ranges: Vec<Range<usize>>,
    parents: Vec<Option<usize>>,
}

impl Nesting {
    pub(super) fn new(ranges: Vec<Range<usize>>) -> Self {
        let mut parents = Vec::new();
        let mut open: Vec<usize> = Vec::new();
        for (index, range) in ranges.iter().enumerate() {
            while open.pop_if(|outer| ranges[*outer].end <= range.start).is_some() {}
            parents.push(open.last().copied());
            open.push(index);
        }
        Self { ranges, parents }
    }

    /// The numbers of the ranges around `position`, the innermost first.
    pub(super) fn around(&self, position: usize) -> impl Iterator<Item = usize> {
        let last = self.ranges.partition_point(|range| range.start <= position).checked_sub(1);
        std::iter::successors(last, |index| self.parents[*index])
            .filter(move |index| position < self.ranges[*index].end)
    }
}
