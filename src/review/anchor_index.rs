//! Finds the findings near some lines without looking at every finding in the file.

use rustc_hash::FxHashMap;

use super::{Anchor, Node, Side};

#[derive(Default)]
struct File {
    /// The first line, the last line and the finding's position, sorted.
    anchors: Vec<(u32, u32, usize)>,
    longest: u32,
}

pub struct AnchorIndex<'a>(FxHashMap<(&'a str, Side), File>);

impl<'a> AnchorIndex<'a> {
    pub fn new(nodes: impl Iterator<Item = &'a Node>) -> Self {
        let mut files: FxHashMap<(&str, Side), File> = FxHashMap::default();
        for (position, node) in nodes.enumerate() {
            if let Some(anchor) = node.finding.anchor() {
                let file = files.entry((anchor.path, anchor.side)).or_default();
                file.anchors.push((anchor.start, anchor.end, position));
                file.longest = file.longest.max(anchor.end.saturating_sub(anchor.start));
            }
        }
        for file in files.values_mut() {
            file.anchors.sort_unstable();
        }
        Self(files)
    }

    /// The positions of the findings that are at most `lines` from `anchor`.
    pub fn near(&self, anchor: Anchor<'a>, lines: u32) -> impl Iterator<Item = usize> {
        let from = anchor.start.saturating_sub(lines);
        let to = anchor.end.saturating_add(lines);
        self.0.get(&(anchor.path, anchor.side)).into_iter().flat_map(move |file| {
            let first = file.anchors.partition_point(|(start, ..)| start.saturating_add(file.longest) < from);
            let started = file.anchors[first..].iter().take_while(move |(start, ..)| *start <= to);
            started.filter(move |(_, end, _)| *end >= from).map(|(.., position)| *position)
        })
    }
}
