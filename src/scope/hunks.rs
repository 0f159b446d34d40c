//! Line numbers on the two sides of a diff.

use std::ops::Range;

use git2::{DiffOptions, Patch};

use crate::model::LineSet;

/// Old lines that gave way to new ones, with no context. An empty side starts at the next line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

/// One side of a `@@` header, which names the line before when the side is empty.
pub fn side(start: u32, count: u32) -> Range<u32> {
    let start = start.saturating_add(u32::from(count == 0));
    start..start.saturating_add(count)
}

/// Compares two texts as git does. A change of line endings alone is no change.
pub fn between(old: &[u8], new: &[u8]) -> Result<Vec<Hunk>, git2::Error> {
    let (old, new) = (with_line_feeds(old), with_line_feeds(new));
    let mut options = DiffOptions::new();
    options
        .context_lines(0)
        .indent_heuristic(true)
        .force_text(true);
    let patch = Patch::from_buffers(&old, None, &new, None, Some(&mut options))?;
    let hunk = |index| {
        let (hunk, _) = patch.hunk(index)?;
        Ok(Hunk {
            old: side(hunk.old_start(), hunk.old_lines()),
            new: side(hunk.new_start(), hunk.new_lines()),
        })
    };
    (0..patch.num_hunks()).map(hunk).collect()
}

fn with_line_feeds(text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len() + 1);
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        plain.extend(line.strip_suffix(b"\r").unwrap_or(line));
        plain.push(b'\n');
    }
    plain
}

pub fn added(hunks: &[Hunk]) -> LineSet {
    line_set(hunks.iter().map(|hunk| hunk.new.clone()))
}

/// Where `lines` are after the hunks. A line that was rewritten is carried to what replaced it.
pub fn carry(lines: &LineSet, hunks: &[Hunk]) -> LineSet {
    let mut carried = Vec::new();
    let (mut old, mut new) = (1, 1_u32);
    let past_the_end = Hunk {
        old: u32::MAX..u32::MAX,
        new: u32::MAX..u32::MAX,
    };
    for hunk in hunks.iter().chain([&past_the_end]) {
        let untouched = lines.intersection(&line_set(std::iter::once(old..hunk.old.start)));
        let moved = |line: &u32| new.saturating_add(line - old);
        let untouched = untouched.ranges().iter();
        carried.extend(untouched.map(|range| moved(range.start())..=moved(range.end())));
        if !hunk.old.is_empty() && lines.touches(&(hunk.old.start..=hunk.old.end - 1)) {
            carried.push(hunk.new.start..=hunk.new.end.saturating_sub(1));
        }
        (old, new) = (hunk.old.end, hunk.new.end);
    }
    carried.into_iter().collect()
}

fn line_set(ranges: impl IntoIterator<Item = Range<u32>>) -> LineSet {
    let ranges = ranges.into_iter().filter(|range| !range.is_empty());
    ranges.map(|range| range.start..=range.end - 1).collect()
}
