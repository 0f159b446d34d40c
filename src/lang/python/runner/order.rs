//! Which tests to try first, so that a kill costs one test and not many.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::baseline::Baseline;
use super::probes::Probes;
use crate::model::Mutant;

/// The part of the suite's time that guesses may take before the suite itself is run.
const HEAD_START: f64 = 0.2;
const MOST_NAMESAKES: usize = 12;
const SHORTEST_WORD: usize = 3;
const MOST_WORDS: usize = 24;
/// The words of a longer line say little about one place in it.
const LONGEST_LINE: usize = 200;

/// `tests` with the `leads` among them first, then those named like the mutant, then the cheapest.
pub fn likeliest_first(
    baseline: &Baseline,
    tests: &[usize],
    mutant: &Mutant,
    leads: &[usize],
) -> Vec<usize> {
    let leads = leads
        .iter()
        .copied()
        .filter(|lead| tests.binary_search(lead).is_ok());
    without_repeats(
        leads
            .chain(similarly_named_tests(baseline, tests, mutant))
            .chain(cheapest_first(baseline, tests)),
    )
}

/// Tests whose name or parameters share a word with the mutant's line or function, rarest first.
fn similarly_named_tests(baseline: &Baseline, tests: &[usize], mutant: &Mutant) -> Vec<usize> {
    let (source, change) = (&mutant.source, &mutant.change);
    let line = source.slice(source.whole_lines(change.span));
    let line = if line.len() > LONGEST_LINE {
        mutant.original()
    } else {
        line
    };
    let text = format!(
        "{line} {}",
        change.region.function.as_deref().unwrap_or_default()
    )
    .to_lowercase();
    let words = text
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| word.len() >= SHORTEST_WORD);
    let names: Vec<_> = tests
        .iter()
        .map(|&test| baseline.tests[test].name.to_lowercase())
        .collect();
    let mut scores = vec![0.0; tests.len()];
    for word in words.take(MOST_WORDS).collect::<BTreeSet<_>>() {
        let holders: Vec<_> = (0..tests.len())
            .filter(|&index| names[index].contains(word))
            .collect();
        if 2 * holders.len() <= tests.len() {
            holders
                .iter()
                .for_each(|&index| scores[index] += 1.0 / holders.len() as f64);
        }
    }
    let mut ranked: Vec<_> = scores
        .into_iter()
        .zip(tests)
        .filter(|(score, _)| *score > 0.0)
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let cheapest = tests.iter().map(|&test| cost_class(baseline, test)).min();
    let ranked = ranked.into_iter().map(|(_, &test)| test);
    ranked
        .filter(|&test| Some(cost_class(baseline, test)) == cheapest)
        .take(MOST_NAMESAKES)
        .collect()
}

/// Coarse classes keep most of the suite's own order, which spares shared fixtures.
fn cost_class(baseline: &Baseline, test: usize) -> u32 {
    baseline.tests[test].cost.wall.as_millis().max(1).ilog(8)
}

fn cheapest_first(baseline: &Baseline, tests: &[usize]) -> Vec<usize> {
    let mut seen_of_family = HashMap::<&str, u32>::new();
    let mut key = |position: usize| {
        let test = &baseline.tests[position];
        // Cases of one parametrised test tend to stand or fall together.
        let family = test.name.split('[').next().unwrap_or_default();
        let seen = seen_of_family.entry(family).or_default();
        *seen += 1;
        (cost_class(baseline, position), *seen > 1, position)
    };
    let mut rest: Vec<_> = tests.iter().map(|&position| key(position)).collect();
    rest.sort_unstable();
    rest.into_iter().map(|(_, _, position)| position).collect()
}

/// For a mutant that any test may depend on, the few tests that are worth trying first.
pub fn likely_killers(
    baseline: &Baseline,
    probes: &Probes,
    mutant: &Mutant,
    leads: &[usize],
) -> Vec<usize> {
    // A default argument shows in the tests of its function, a class attribute in its class's.
    let region = &mutant.change.region;
    let reaching = |is_near: &dyn Fn(&Mutant) -> bool| {
        let sites = probes.sites.iter().zip(&baseline.reach);
        let near = sites.filter(|(site, _)| site.path() == mutant.path() && is_near(site));
        let tests: BTreeSet<_> = near.flat_map(|(_, reach)| &reach.tests).copied().collect();
        cheapest_first(baseline, &Vec::from_iter(tests))
    };
    let all = Vec::from_iter(0..baseline.tests.len());
    let guesses = similarly_named_tests(baseline, &all, mutant)
        .into_iter()
        .chain(reaching(&|site| site.change.region == *region))
        .chain(reaching(&|site| site.change.region.class == region.class))
        .chain(cheapest_first(baseline, &all));
    let mut time_left = Some(baseline.wall.mul_f64(HEAD_START));
    let affordable = without_repeats(guesses).into_iter().take_while(|&test| {
        time_left = time_left.and_then(|left| left.checked_sub(baseline.tests[test].cost.wall));
        time_left.is_some()
    });
    without_repeats(leads.iter().copied().chain(affordable))
}

/// The file of the likeliest killer, if collecting it alone would save much.
pub fn file_to_collect_first<'a>(baseline: &'a Baseline, tests: &[usize]) -> Option<&'a str> {
    let file = baseline.tests[*tests.first()?].file.as_deref();
    let in_file = baseline
        .tests
        .iter()
        .filter(|test| test.file.as_deref() == file)
        .count();
    file.filter(|_| 2 * in_file < baseline.tests.len())
}

fn without_repeats(tests: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut seen = HashSet::new();
    tests.filter(|&position| seen.insert(position)).collect()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::super::baseline::Test;
    use super::super::limits::Cost;
    use super::*;

    fn order(tests: &[(&str, u64)], leads: &[usize]) -> Vec<usize> {
        let mut baseline = Baseline::default();
        baseline
            .tests
            .extend(tests.iter().map(|&(name, millis)| Test {
                name: name.into(),
                file: None,
                cost: Cost {
                    wall: Duration::from_millis(millis),
                    ..Cost::default()
                },
            }));
        let mutant = &Mutant::examples("m.py", "total = net + postage")[0];
        likeliest_first(&baseline, &Vec::from_iter(0..tests.len()), mutant, leads)
    }

    #[test]
    fn leads_go_first_and_slow_tests_last() {
        assert_eq!(
            order(&[("a", 900), ("b", 1), ("c", 900), ("d", 2)], &[2, 7]),
            [2, 1, 3, 0]
        );
    }

    #[test]
    fn tests_that_share_a_rare_word_with_the_line_come_next() {
        let tests = [
            ("a", 1),
            ("b", 1),
            ("total", 1),
            ("total[Postage]", 1),
            ("net", 900),
        ];
        assert_eq!(order(&tests, &[1]), [1, 3, 2, 0, 4]);
    }

    #[test]
    fn each_parametrised_test_gets_a_turn_before_any_gets_a_second() {
        assert_eq!(
            order(&[("a[1]", 1), ("a[2]", 1), ("b[1]", 1)], &[]),
            [0, 2, 1]
        );
    }
}
