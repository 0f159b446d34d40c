//! Which real edits need a check that they compile, and which can share one. Pure.

use std::collections::BTreeMap;

use super::PlacedMutant;
use crate::model::{Operator, Span, separates_words};

/// Edits of different kinds are checked apart, since one could hide the other's error: `250 + 6`
/// overflows, but not as `250 - 6` or behind `if false`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// The value of a constant, whose error may show in any function.
    Constant,
    Number,
    Arithmetic,
    Other,
}

impl Kind {
    fn of(subject: &PlacedMutant) -> Self {
        let change = &subject.mutant.change;
        let is_number = || {
            subject
                .mutant
                .original()
                .starts_with(|it: char| it.is_ascii_digit())
        };
        match change.operator {
            _ if subject.placement.has_twin() => Self::Constant,
            Operator::Constant if is_number() => Self::Number,
            Operator::Arithmetic => Self::Arithmetic,
            _ => Self::Other,
        }
    }
}

impl PlacedMutant {
    /// Whether the real edit may be rejected although its switch compiles. A switch hides a value
    /// from the lints, and keeps the removed code: what a type is inferred from, what a body
    /// declares for all, or the `!` that keeps a block from ending its statement. The lints follow
    /// only the branch that is taken, so even a comparison can bring in an error.
    pub fn may_not_compile(&self) -> bool {
        let original = self.mutant.original();
        match self.mutant.change.operator {
            _ if self.placement.has_twin() => true,
            Operator::Constant => !original.ends_with(['"', '#']),
            // The signature hides a type, which only the body defines.
            Operator::Body if self.placement.body.is_none() => true,
            Operator::Function => false,
            Operator::Body | Operator::Undo => {
                let mut words = original.split(separates_words);
                words.any(|it| matches!(it, "impl" | "export_name" | "macro_export" | "no_mangle"))
            }
            _ => true,
        }
    }

    /// The code that no other edit of the same check may touch. Two edits of one constant might
    /// hide each other, or together keep the compiler busy for ever, unless it is a plain table.
    fn claim(&self) -> Span {
        let is_table = || {
            let value = self.mutant.source.slice(self.placement.item);
            value.starts_with("&[") && !value.contains(['(', '{'])
        };
        match self.placement.has_twin() && !is_table() {
            true => self.placement.item,
            false => self.mutant.change.span,
        }
    }
}

/// Few groups of edits that are expected to compile, so many of them share a function.
pub fn by_kind<'s>(subjects: &[&'s PlacedMutant]) -> Vec<Vec<&'s PlacedMutant>> {
    let mut by_kind = BTreeMap::<_, Vec<_>>::new();
    for &subject in subjects {
        by_kind.entry(Kind::of(subject)).or_default().push(subject);
    }
    let of_kind = |subjects: Vec<_>| groups(subjects.into_iter(), PlacedMutant::claim);
    by_kind.into_values().flat_map(of_kind).collect()
}

/// Few groups, none with two edits in one function or constant.
pub fn by_item<'s>(subjects: &[&'s PlacedMutant]) -> Vec<Vec<&'s PlacedMutant>> {
    groups(subjects.iter().copied(), |it| it.placement.item)
}

pub fn in_same_file(a: &PlacedMutant, b: &PlacedMutant) -> bool {
    a.mutant.path() == b.mutant.path()
}

/// Few groups, in none of which two subjects' claims overlap.
fn groups<'s>(
    subjects: impl Iterator<Item = &'s PlacedMutant>,
    claim: impl Fn(&PlacedMutant) -> Span,
) -> Vec<Vec<&'s PlacedMutant>> {
    let mut subjects: Vec<_> = subjects.collect();
    subjects.sort_by_key(|&it| (it.mutant.path(), claim(it), &it.mutant.id.0));
    let mut groups: Vec<Vec<&PlacedMutant>> = Vec::new();
    for subject in subjects {
        let is_past = |last: &&PlacedMutant| {
            let between = Span::new(claim(last).end, claim(subject).start);
            // Changing both numbers of `4 - 1` would hide what either does.
            let is_sign = || matches!(subject.mutant.source.slice(between).trim(), "-" | "/" | "%");
            !in_same_file(last, subject) || (between.start <= between.end && !is_sign())
        };
        match groups
            .iter_mut()
            .find(|group| group.last().is_some_and(is_past))
        {
            Some(group) => group.push(subject),
            None => groups.push(vec![subject]),
        }
    }
    groups
}
