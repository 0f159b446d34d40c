//! Sets of line numbers, counted from 1.

use std::fmt;
use std::ops::RangeInclusive;

/// Sorted ranges that neither overlap nor touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct LineSet(Vec<RangeInclusive<u32>>);

impl LineSet {
    /// Every line of a file, however long.
    pub fn all() -> Self {
        Self::from_iter([1..=u32::MAX])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn ranges(&self) -> &[RangeInclusive<u32>] {
        &self.0
    }

    /// Each range as its first and last line, as reports hold it.
    pub fn pairs(&self) -> Vec<[u32; 2]> {
        self.0.iter().map(|it| [*it.start(), *it.end()]).collect()
    }

    pub fn from_pairs(pairs: &[[u32; 2]]) -> Self {
        pairs.iter().map(|&[first, last]| first..=last).collect()
    }

    pub fn touches(&self, lines: &RangeInclusive<u32>) -> bool {
        self.touching(lines).next().is_some()
    }

    pub fn intersection(&self, other: &Self) -> Self {
        let (few, many) = match self.0.len() <= other.0.len() {
            true => (self, other),
            false => (other, self),
        };
        let overlap = |a: &RangeInclusive<u32>, b: &RangeInclusive<u32>| {
            *a.start().max(b.start())..=*a.end().min(b.end())
        };
        (few.0.iter())
            .flat_map(|a| many.touching(a).map(move |b| overlap(a, b)))
            .collect()
    }

    pub fn without(&self, other: &Self) -> Self {
        let starts = other.0.iter().filter_map(|it| it.end().checked_add(1));
        let ends = other.0.iter().map(|it| it.start().saturating_sub(1));
        let gaps = [1].into_iter().chain(starts).zip(ends.chain([u32::MAX]));
        self.intersection(&gaps.map(|(first, last)| first..=last).collect())
    }

    fn touching(&self, lines: &RangeInclusive<u32>) -> impl Iterator<Item = &RangeInclusive<u32>> {
        let first = self.0.partition_point(|range| range.end() < lines.start());
        (self.0[first..].iter()).take_while(|range| range.start() <= lines.end())
    }
}

impl fmt::Display for LineSet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ranges = self.0.iter().map(|r| format!("{}-{}", r.start(), r.end()));
        out.write_str(&Vec::from_iter(ranges).join(", "))
    }
}

/// Reads `7` or `10-25`. The error says what was expected.
pub fn line_range(value: &str) -> Result<RangeInclusive<u32>, String> {
    let line = |text: &str| text.trim().parse::<u32>().ok().filter(|&line| line > 0);
    let (first, last) = value.split_once('-').unwrap_or((value, value));
    match line(first).zip(line(last)) {
        Some((first, last)) if first <= last => Ok(first..=last),
        Some((first, last)) => Err(format!(
            "expected the lower line first, as in {last}-{first}"
        )),
        None => Err("expected a line or a range, counted from 1, such as 7 or 10-25".into()),
    }
}

impl FromIterator<RangeInclusive<u32>> for LineSet {
    fn from_iter<I: IntoIterator<Item = RangeInclusive<u32>>>(ranges: I) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().filter(|r| !r.is_empty()).collect();
        ranges.sort_by_key(|range| *range.start());
        let mut merged: Vec<RangeInclusive<u32>> = Vec::new();
        for range in ranges {
            match merged.last_mut() {
                Some(last) if *range.start() <= last.end().saturating_add(1) => {
                    *last = *last.start()..=*last.end().max(range.end());
                }
                _ => merged.push(range),
            }
        }
        Self(merged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_ranges_merge() {
        let lines = LineSet::from_iter([8..=9, 1..=2, 3..=4]);
        assert_eq!(lines.ranges(), [1..=4, 8..=9]);
    }

    #[test]
    fn a_span_touches_when_any_of_its_lines_is_in_the_set() {
        let lines = LineSet::from_iter([3..=4, 9..=9]);
        assert!(lines.touches(&(1..=3)));
        assert!(lines.touches(&(5..=20)));
        assert!(!lines.touches(&(5..=8)));
    }

    #[test]
    fn lines_can_be_taken_out() {
        let lines = LineSet::from_iter([1..=6, 9..=12]);
        let rest = lines.without(&LineSet::from_iter([1..=2, 5..=9]));
        assert_eq!(rest.ranges(), [3..=4, 10..=12]);
        assert!(lines.without(&LineSet::all()).is_empty());
    }

    #[test]
    fn intersection_keeps_shared_lines() {
        let lines = LineSet::from_iter([3..=6, 9..=12]);
        let shared = lines.intersection(&LineSet::from_iter([5..=9]));
        assert_eq!(shared.ranges(), [5..=6, 9..=9]);
        assert_eq!(lines.intersection(&LineSet::all()), lines);
        let others = LineSet::from_iter([1..=1, 4..=4, 6..=10, 13..=20]);
        assert_eq!(lines.intersection(&others).ranges(), [4..=4, 6..=6, 9..=10]);
    }
}
