//! Guesses from the sources which tests reach some mutants, so that those can run before the rest.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use heck::ToSnakeCase;

use crate::engine::plan::PlannedPackage;
use crate::engine::test_files;
use crate::engine::trial::PendingMutant;
use crate::lang::{Context, Language};
use crate::model::{Item, LineSet, Mutant, Region, Source, separates_words};
use crate::runner::EngineKind;

/// With more mutants or fewer tests, the baseline is too small a part of the run to be worth it.
const MOST_MUTANTS: usize = 200;
const FEWEST_TESTS: usize = 60;
/// The chosen tests run again with the whole suite, so they are at most one in so many.
const TESTS_FOR_EACH_CHOSEN: usize = 12;
/// A test must score this part of the best one's score.
const LEAST_SCORE: f64 = 0.3;
/// A word of a mutated line says less than one of its function's name.
const WEIGHT_OF_LINES: f64 = 0.3;
const MOST_WORDS_OF_A_LINE: usize = 24;
/// By how much a changed test file, and a changed test, are likelier than another.
const CHANGED_FILE: f64 = 2.0;
const CHANGED_TEST: f64 = 6.0;

struct TestFunction {
    /// Its file's name, its class and its own name.
    name: String,
    words: BTreeSet<String>,
    weight: f64,
}

/// Names as `Package::prepare_partly` takes them. None if it is better to run all tests at once.
/// `changed` are the lines of the diff.
pub fn tests(
    pending: &[&PendingMutant],
    planned: &PlannedPackage,
    changed: &BTreeMap<PathBuf, LineSet>,
    context: &Context,
) -> Vec<String> {
    let can_start_early = (1..=MOST_MUTANTS).contains(&pending.len())
        && planned.suite.engine == EngineKind::Fast
        && planned.package.can_prepare_partly()
        && context.part.is_none();
    if !can_start_early {
        return Vec::new();
    }
    let folder = planned.package.path();
    let is_ours = |path: &str, language: &dyn Language| {
        language.name() == planned.language
            && (folder == "." || Path::new(path).starts_with(folder))
    };
    let read = |source: &Source, _: &dyn Language| {
        functions_in(source, changed.get(Path::new(&source.path)))
    };
    let files = test_files::read_each(context, is_ours, read).unwrap_or_default();
    let all = Vec::from_iter(files.into_iter().flatten());
    if all.len() < FEWEST_TESTS {
        return Vec::new();
    }
    // A remembered killer makes guesses for its mutant needless.
    let killers = BTreeSet::from_iter(pending.iter().filter_map(|it| it.last_killer));
    let others = pending.iter().filter(|it| it.last_killer.is_none());
    let guesses = likeliest(&all, &Vec::from_iter(others.map(|it| it.mutant)));
    (killers.into_iter().chain(guesses).map(str::to_owned)).collect()
}

fn functions_in(source: &Source, changed: Option<&LineSet>) -> Vec<TestFunction> {
    let file = Path::new(&source.path).file_stem().unwrap_or_default();
    let describe = |item: Item| {
        let name = format!(
            "{}.{}",
            file.display(),
            item.region.item_name().unwrap_or_default()
        );
        TestFunction {
            words: parts_of_names(&item.region)
                .chain(words(source.slice(item.span)))
                .collect(),
            weight: match changed {
                Some(lines) if lines.touches(&source.lines_of(item.span)) => CHANGED_TEST,
                Some(_) => CHANGED_FILE,
                None => 1.0,
            },
            name,
        }
    };
    test_files::functions(source)
        .into_iter()
        .map(describe)
        .collect()
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(separates_words).filter(|it| it.len() > 1);
    words.map(str::to_lowercase)
}

/// The words in a region's path and names, whole and in parts.
fn parts_of_names(region: &Region) -> impl Iterator<Item = String> + use<> {
    let path = Path::new(&region.path).with_extension("");
    let names = format!(
        "{} {}",
        path.display(),
        region.item_name().unwrap_or_default()
    );
    let parts = names.to_snake_case().replace('_', " ");
    Vec::from_iter(words(&names).chain(words(&parts))).into_iter()
}

/// Each mutated function in turn gets the test that shares the most rare words with it.
fn likeliest<'t>(tests: &'t [TestFunction], mutants: &[&Mutant]) -> BTreeSet<&'t str> {
    let mut holders = HashMap::<&str, Vec<usize>>::new();
    for (position, test) in tests.iter().enumerate() {
        (test.words.iter()).for_each(|it| holders.entry(it).or_default().push(position));
    }
    let mut queries = BTreeMap::<String, BTreeMap<String, f64>>::new();
    for Mutant { source, change, .. } in mutants {
        let query = queries.entry(change.region.to_string()).or_default();
        let line = words(source.slice(source.whole_lines(change.span)));
        for word in line.take(MOST_WORDS_OF_A_LINE) {
            query.entry(word).or_insert(WEIGHT_OF_LINES);
        }
        query.extend(parts_of_names(&change.region).map(|it| (it, 1.0)));
    }
    let rank = |query: &BTreeMap<String, f64>| {
        // A changed test is likely even if it shares no word.
        let mut scores = Vec::from_iter(tests.iter().map(|it| it.weight - 1.0));
        for (word, weight) in query {
            let holders = holders.get(&**word).map_or(&[][..], Vec::as_slice);
            let rarity = (tests.len() as f64 / holders.len() as f64).ln();
            (holders.iter()).for_each(|&it| scores[it] += tests[it].weight * weight * rarity);
        }
        let mut ranked = Vec::from_iter((0..tests.len()).filter(|&it| scores[it] > 0.0));
        ranked.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        // One changed test must not put all unchanged ones out of reach.
        let own_score = |test: usize| scores[test] / tests[test].weight;
        let best = ranked.iter().map(|&it| own_score(it)).fold(0.0, f64::max);
        ranked.retain(|&it| scores[it] >= LEAST_SCORE * best);
        ranked
    };
    let rankings = Vec::from_iter(queries.values().map(rank));
    let turns =
        (0..tests.len()).flat_map(|turn| rankings.iter().filter_map(move |it| it.get(turn)));
    let mut chosen = BTreeSet::new();
    for &test in turns {
        if chosen.len() >= tests.len() / TESTS_FOR_EACH_CHOSEN {
            break;
        }
        chosen.insert(&*tests[test].name);
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Among so many other tests that three can be chosen.
    fn check(tests: &str, changed: Option<LineSet>, lines: &[&str], expected: &[&str]) {
        let others = (0..3 * TESTS_FOR_EACH_CHOSEN)
            .map(|it| format!("def test_other_{it}():\n    assert shop\n"));
        let files = [
            ("tests/test_a.py", tests.to_owned(), changed),
            ("tests/test_b.py", others.collect(), None),
        ];
        let read = |(path, text, changed): (&str, String, Option<LineSet>)| {
            functions_in(&Source::from_text(path, &text), changed.as_ref())
        };
        let all = Vec::from_iter(files.into_iter().flat_map(read));
        let mut mutants = Mutant::examples("shop/prices.py", &"x + y\n".repeat(lines.len()));
        for (mutant, function) in mutants.iter_mut().zip(lines) {
            mutant.change.region.function = Some(function.to_string());
        }
        let chosen = likeliest(&all, &Vec::from_iter(&mutants));
        assert_eq!(Vec::from_iter(chosen), expected);
    }

    #[test]
    fn a_test_that_calls_the_function_or_is_named_like_it_is_chosen() {
        let tests = "def test_one():\n    net_total()\n\
                     class NetTotalTest:\n    def test_two(self): pass\n\
                     def test_three(): pass\ndef helper():\n    net_total()\n";
        check(
            tests,
            None,
            &["net_total"],
            &["test_a.NetTotalTest.test_two", "test_a.test_one"],
        );
    }

    #[test]
    fn a_changed_test_is_chosen_without_a_shared_word() {
        let tests = "def test_one():\n    tax()\ndef test_two():\n    pass\n";
        let changed = Some(LineSet::from_iter([4..=4]));
        check(
            tests,
            changed,
            &["tax"],
            &["test_a.test_one", "test_a.test_two"],
        );
    }

    #[test]
    fn each_function_gets_a_test_before_any_gets_a_second() {
        let of_tax = (0..5).map(|it| format!("def test_{it}():\n    tax()\n"));
        let tests = String::from_iter(of_tax) + "def test_last():\n    vat()\n";
        check(
            &tests,
            None,
            &["tax", "vat"],
            &["test_a.test_0", "test_a.test_1", "test_a.test_last"],
        );
    }
}
