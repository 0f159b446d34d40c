//! Spans of source files, of which no two overlap.

use std::collections::{BTreeMap, HashMap};

use super::Span;

#[derive(Default)]
pub struct Claims<'a>(HashMap<&'a str, BTreeMap<usize, usize>>);

impl<'a> Claims<'a> {
    /// `span` must be free.
    pub fn add(&mut self, path: &'a str, span: Span) {
        self.0.entry(path).or_default().insert(span.start, span.end);
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    pub fn is_free(&self, path: &str, span: Span) -> bool {
        let nearest = self
            .0
            .get(path)
            .and_then(|it| it.range(..span.end).next_back());
        nearest.is_none_or(|(_, &end)| end <= span.start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_is_free_if_it_overlaps_no_claim_of_its_file() {
        let mut claims = Claims::default();
        claims.add("a", Span::new(2, 5));
        claims.add("a", Span::new(8, 9));
        let spans = [(0, 2), (5, 8), (0, 3), (3, 4), (4, 7), (6, 20)];
        let free = spans.map(|(start, end)| claims.is_free("a", Span::new(start, end)));
        assert_eq!(free, [true, true, false, false, false, false]);
        assert!(claims.is_free("b", Span::new(3, 4)));
    }
}
