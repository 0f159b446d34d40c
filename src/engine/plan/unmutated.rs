//! Says why code in scope gave no mutant.

use std::collections::BTreeMap;

use crate::model::{Declined, LineSet, Mutant, SkipKind, Skipped, Source};

/// One entry for each stretch of `lines` without a mutant. `narrowed` says that `--operators`
/// dropped some of the file's.
pub fn explain<'a>(
    source: &Source,
    lines: &LineSet,
    mutants: impl IntoIterator<Item = &'a Mutant>,
    declined: &[Declined],
    narrowed: bool,
) -> Vec<Skipped> {
    let mutated: LineSet = mutants.into_iter().map(Mutant::lines).collect();
    let barren = lines
        .ranges()
        .iter()
        .filter(|range| !mutated.touches(range));
    let mut by_filter = BTreeMap::<_, Vec<_>>::new();
    for Declined { span, filter } in declined {
        let ranges = by_filter.entry(filter.name()).or_default();
        ranges.push(source.lines_of(*span));
    }
    let by_filter = by_filter.into_iter();
    let by_filter = Vec::from_iter(by_filter.map(|(name, it)| (name, LineSet::from_iter(it))));
    let explain = |range: &std::ops::RangeInclusive<u32>| {
        let here = by_filter.iter().filter(|(_, lines)| lines.touches(range));
        let filters = Vec::from_iter(here.map(|(name, _)| *name));
        let (kind, reason) = match (filters.is_empty(), narrowed) {
            (false, _) => (
                SkipKind::Filtered,
                format!("filtered out: {}", filters.join(", ")),
            ),
            (true, true) => (
                SkipKind::NothingToMutate,
                "nothing for the chosen operators to mutate".into(),
            ),
            (true, false) => (SkipKind::NothingToMutate, "nothing to mutate".into()),
        };
        let line = (*lines != LineSet::all()).then_some(*range.start());
        Skipped {
            path: source.path.clone(),
            line,
            kind,
            reason,
        }
    };
    barren.map(explain).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Filter, Span};

    #[test]
    fn each_changed_stretch_without_a_mutant_gets_its_reason() {
        let mutants = Mutant::examples("m.py", "log(1)\n\na + b\n\nimport os\n");
        let declined = [Declined {
            span: Span::new(0, 6),
            filter: Filter::Logging,
        }];
        let lines = LineSet::from_iter([1..=1, 3..=3, 5..=5]);
        let skipped = explain(&mutants[0].source, &lines, &mutants, &declined, false);
        let found: Vec<_> = skipped
            .iter()
            .map(|s| (s.line, s.reason.as_str()))
            .collect();
        assert_eq!(
            found,
            [
                (Some(1), "filtered out: logging"),
                (Some(5), "nothing to mutate")
            ]
        );
    }
}
