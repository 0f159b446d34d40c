//! The edit in a diff that a tool printed. Such diffs may lack line numbers and file names.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    /// Of the first removed line, if the header has numbers.
    pub line: Option<u32>,
    /// The nearest line before it that is not blank.
    pub above: Option<String>,
    /// Never empty: an insertion takes in a neighbour.
    pub removed: Vec<String>,
    pub added: Vec<String>,
    /// No other hunk changes anything.
    pub is_whole: bool,
}

struct Rows<'a> {
    first_line: Option<u32>,
    /// Each with its sign.
    rows: Vec<(char, &'a str)>,
}

impl Hunk {
    pub fn parse(diff: &str) -> Option<Self> {
        let hunks = split(diff);
        // Tools that print a syntax tree also reformat code that they leave alone.
        let changed = |counts: fn(&Rows, Range<usize>) -> bool| {
            let spans = hunks.iter().map(|hunk| Some((hunk, hunk.changes(counts)?)));
            Vec::from_iter(spans.flatten())
        };
        let mut found = changed(|hunk, block| {
            let [old, new] = ['+', '-'].map(|other| hunk.side(block.clone(), other).concat());
            without_spaces(&old) != without_spaces(&new)
        });
        if found.is_empty() {
            found = changed(|_, _| true);
        }
        let (hunk, mut block) = found.first()?.clone();
        if hunk.side(block.clone(), '+').is_empty() {
            block = match block.start {
                0 => 0..hunk.rows.len().min(block.end + 1),
                start => start - 1..block.end,
            };
        }
        let before = hunk.side(0..block.start, '+');
        let offset = u32::try_from(before.len()).ok()?;
        Some(Self {
            line: hunk.first_line.and_then(|line| line.checked_add(offset)),
            above: before.into_iter().rfind(|line| !line.trim().is_empty()),
            removed: Some(hunk.side(block.clone(), '+')).filter(|lines| !lines.is_empty())?,
            added: hunk.side(block, '-'),
            is_whole: found.len() == 1,
        })
    }
}

impl Rows<'_> {
    /// From the first to the last block of changed rows that counts.
    fn changes(&self, counts: fn(&Rows, Range<usize>) -> bool) -> Option<Range<usize>> {
        let (mut end, mut span) = (0, None::<Range<usize>>);
        for run in self.rows.chunk_by(|a, b| (a.0 == ' ') == (b.0 == ' ')) {
            let block = end..end + run.len();
            end = block.end;
            if run[0].0 != ' ' && counts(self, block.clone()) {
                span = Some(span.map_or(block.start, |span| span.start)..end);
            }
        }
        span
    }

    /// The lines of the side that lacks those signed `other`.
    fn side(&self, block: Range<usize>, other: char) -> Vec<String> {
        let rows = self.rows[block].iter().filter(|(sign, _)| *sign != other);
        rows.map(|(_, line)| (*line).to_owned()).collect()
    }
}

fn split(diff: &str) -> Vec<Rows<'_>> {
    let (mut hunks, mut is_open) = (Vec::new(), false);
    for line in diff.lines() {
        if let Some(header) = line.strip_prefix("@@ ") {
            let number = header.strip_prefix('-');
            let number = number.and_then(|it| it.split([',', ' ']).next()?.parse::<u32>().ok());
            hunks.push(Rows {
                first_line: number.map(|line| line.max(1)),
                rows: Vec::new(),
            });
            is_open = true;
        } else if let Some(hunk) = hunks.last_mut().filter(|_| is_open) {
            let mut chars = line.chars();
            match chars.next().unwrap_or(' ') {
                sign @ (' ' | '-' | '+') => hunk.rows.push((sign, chars.as_str())),
                '\\' => {}
                _ => is_open = false,
            }
        }
    }
    hunks
}

pub fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(diff: &str, line: Option<u32>, removed: &[&str], added: &[&str]) {
        let hunk = Hunk::parse(diff).unwrap();
        assert_eq!(hunk.line, line);
        assert_eq!(hunk.removed, removed);
        assert_eq!(hunk.added, added);
    }

    #[test]
    fn the_line_comes_from_the_rows_and_not_from_three_lines_of_context() {
        check(
            "--- a\n+++ b\n@@ -1,3 +1,3 @@\n a\n-b\n+c\n d",
            Some(2),
            &["b"],
            &["c"],
        );
        check("@@ @@\n a\n-b\n\n\n2) next\n-x", None, &["b"], &[]);
    }

    #[test]
    fn an_insertion_takes_in_a_neighbour() {
        check("@@ -4,1 +4,2 @@\n a\n+b", Some(4), &["a"], &["a", "b"]);
        check("@@ -1,1 +1,2 @@\n+b\n a", Some(1), &["a"], &["b", "a"]);
    }

    #[test]
    fn reformatting_is_no_edit_unless_it_is_the_only_one() {
        check(
            "@@ -1 +1 @@\n-a+b\n+a + b\n@@ -9 +9 @@\n-x\n+y",
            Some(9),
            &["x"],
            &["y"],
        );
        check("@@ -1 +1 @@\n-' '\n+''", Some(1), &["' '"], &["''"]);
    }

    #[test]
    fn an_edit_in_two_places_is_not_whole() {
        let hunk = Hunk::parse("@@ -1 +1 @@\n-a\n+b\n@@ -9 +9 @@\n-x\n+y").unwrap();
        assert!(!hunk.is_whole);
    }
}
