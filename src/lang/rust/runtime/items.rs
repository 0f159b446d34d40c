//! One type for what a function that returns `impl Iterator` gives with its body, and without.

use core::iter::{Empty, FusedIterator};

/// It passes on the methods for which a range has a shorter way.
#[derive(Clone)]
pub struct Items<I>(Option<I>);

impl<I> Items<I> {
    pub fn original(items: I) -> Self {
        Self(Some(items))
    }

    /// It takes the mutant's code, so that the switch compiles only if that does.
    pub fn replaced(_: Empty<()>) -> Self {
        Self(None)
    }
}

impl<I: Iterator> Iterator for Items<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.0.as_mut()?.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.as_ref().map_or((0, Some(0)), I::size_hint)
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        self.0.as_mut()?.nth(n)
    }

    fn count(self) -> usize {
        self.0.map_or(0, I::count)
    }

    fn last(self) -> Option<I::Item> {
        self.0?.last()
    }

    fn min(self) -> Option<I::Item>
    where
        I::Item: Ord,
    {
        self.0?.min()
    }

    fn max(self) -> Option<I::Item>
    where
        I::Item: Ord,
    {
        self.0?.max()
    }

    fn fold<B, F: FnMut(B, I::Item) -> B>(self, first: B, step: F) -> B {
        match self.0 {
            Some(items) => items.fold(first, step),
            None => first,
        }
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Items<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.0.as_mut()?.next_back()
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        self.0.as_mut()?.nth_back(n)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Items<I> {
    fn len(&self) -> usize {
        self.0.as_ref().map_or(0, I::len)
    }
}

impl<I: FusedIterator> FusedIterator for Items<I> {}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    fn answers(items: impl DoubleEndedIterator<Item = u8> + ExactSizeIterator + Clone) -> String {
        let new = || items.clone();
        let picked = [
            new().next(),
            new().nth(1),
            new().next_back(),
            new().nth_back(1),
            new().min(),
            new().max(),
        ];
        let whole = (Iterator::last(new()), new().count(), new().sum::<u8>());
        format!(
            "{picked:?} {whole:?} {} {:?}",
            items.len(),
            items.size_hint()
        )
    }

    #[test]
    fn it_answers_as_the_iterator_that_it_stands_for() {
        assert_eq!(answers(Items::original(3..7)), answers(3..7));
        let replaced = Items::<Range<u8>>::replaced(std::iter::empty());
        assert_eq!(answers(replaced), answers(std::iter::empty()));
    }
}
