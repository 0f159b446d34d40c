//! Tells the user of the tests that their own suite skips, since those protect no code.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use super::change::words;
use super::plan::Plan;
use super::test_files;
use super::trial::Judge;
use crate::lang::{Context, Language};
use crate::model::{Error, MutantReport, Result, SkippedTest, Source, Status};

const MOST_REASONS: usize = 3;
const MOST_TESTS_NAMED: usize = 2;
const LONGEST_REASON: usize = 120;

/// An error if the suites of a package run no test, since every mutant would seem to lack one.
pub fn refuse_all(suites: &[Judge], context: &Context) -> Result<()> {
    let collected = Vec::from_iter(suites.iter().map(|it| it.runner.collected()));
    if context.part.is_some() || !collected.iter().all(|it| it.are_all_skipped) {
        return Ok(());
    }
    let tests = BTreeSet::from_iter(collected.into_iter().flat_map(|it| it.skipped));
    let error = Error::new(
        format!("every test is skipped: {}", by_reason(&tests)),
        "Install or set what the tests need to run. If they are Rust's ignored tests, use \
         `fang run -- --include-ignored`.",
    );
    Err(error.for_lack_of_tests())
}

/// Gives the skipped tests of all packages.
pub fn announce(plan: &Plan, context: &Context) -> BTreeSet<SkippedTest> {
    let tests = plan.packages.iter().flat_map(|it| it.skipped_tests.clone());
    let tests = BTreeSet::from_iter(tests);
    let subject = match tests.len() {
        0 => return tests,
        1 => "1 test is".to_owned(),
        count => format!("{count} tests are"),
    };
    context.notice(format!("{subject} skipped: {}.", by_reason(&tests)));
    tests
}

/// An unreached function may need no new test, if a skipped one names it.
pub fn name_in_findings(
    tests: &BTreeSet<SkippedTest>,
    mutants: &mut [MutantReport],
    context: &Context,
) -> Result<()> {
    let mut unreached = Vec::from_iter(
        mutants
            .iter_mut()
            .filter(|it| it.status == Status::Unreached),
    );
    if tests.is_empty() || unreached.is_empty() {
        return Ok(());
    }
    let read = |source: &Source, language: &dyn Language| words_of_tests(tests, source, language);
    let found = test_files::read_each(context, |_, _| true, read)?;
    for mutant in &mut unreached {
        let Some((name, why)) = mutant
            .function
            .as_deref()
            .and_then(called_as)
            .zip(mutant.why.as_mut())
        else {
            continue;
        };
        let naming = found
            .iter()
            .flatten()
            .filter(|(_, words)| words.contains(name));
        let naming = BTreeSet::from_iter(naming.map(|(test, _)| *test));
        let naming = match naming.is_empty() {
            true => tests
                .iter()
                .filter(|it| is_named_after(it, &mutant.path))
                .collect(),
            false => naming,
        };
        let Some(first) = naming.first() else {
            continue;
        };
        let names = naming.iter().take(MOST_TESTS_NAMED);
        let names =
            Vec::from_iter(names.map(|it| format!("`{}` ({})", it.name, reason(it)))).join(" and ");
        why.detail += &format!("; the suite skips {names}, which may run it");
        mutant.hint = format!("Have `{}` run. Otherwise: {}", first.name, mutant.hint);
    }
    Ok(())
}

/// Such as `test_redis.py` or `test_cache.py::test_redis_down` for `_redis.py`.
fn is_named_after(test: &SkippedTest, source: &str) -> bool {
    let stem = Path::new(source)
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy();
    let own = test
        .name
        .split('[')
        .next()
        .unwrap_or_default()
        .rsplit([':', '/'])
        .next();
    let own = format!("_{}_", own.unwrap_or_default().replace('.', "_"));
    own.contains(&format!("_{}_", stem.trim_matches('_')))
}

/// The name by which a test would reach the function. A constructor goes by its class.
fn called_as(function: &str) -> Option<&str> {
    let mut parts = function
        .rsplit(['.', ':'])
        .filter_map(|it| words(it).next());
    parts.find(|it| !it.starts_with("__") && *it != "new")
}

/// Those of `tests` that the source seems to define, each with the words of its code.
fn words_of_tests<'a>(
    tests: &'a BTreeSet<SkippedTest>,
    source: &Source,
    language: &dyn Language,
) -> Vec<(&'a SkippedTest, HashSet<String>)> {
    let (in_text, outline) = (
        HashSet::<_>::from_iter(words(&source.text)),
        std::cell::OnceCell::new(),
    );
    let (stem, extension) = source.path.rsplit_once('.').unwrap_or_default();
    let stem = stem.rsplit('/').next().unwrap_or(stem);
    let code_of = |test: &SkippedTest| {
        let name = test.name.split('[').next()?;
        let parts = Vec::from_iter(words(name).filter(|it| *it != extension));
        let last = *parts.last()?;
        // A test function may have the name of some file.
        if last == stem && !name.contains("::") {
            return Some(source.text.as_str());
        }
        // Only Rust's names do not tell the file.
        let may_be_here = language.keeps_tests_in_sources() || parts.contains(&stem);
        (may_be_here && in_text.contains(last)).then_some(())?;
        let mut items = outline
            .get_or_init(|| language.outline(source).unwrap_or_default())
            .iter();
        let is_it = |name: String| words(&name).last() == Some(last);
        let item = items.find(|it| it.region.item_name().is_some_and(is_it))?;
        Some(source.slice(item.span))
    };
    let with_words = |test| Some((test, words(code_of(test)?).map(str::to_owned).collect()));
    tests.iter().filter_map(with_words).collect()
}

/// Such as `test_a and 2 more (needs a GPU); test_b (no reason given)`.
fn by_reason(tests: &BTreeSet<SkippedTest>) -> String {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for test in tests {
        groups.entry(reason(test)).or_default().push(&test.name);
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, names)| Reverse(names.len()));
    let shown = groups.iter().take(MOST_REASONS);
    let shown = shown.map(|(reason, names)| match names.len() - 1 {
        0 => format!("{} ({reason})", names[0]),
        more => format!("{} and {more} more ({reason})", names[0]),
    });
    let rest: usize = groups.iter().skip(MOST_REASONS).map(|it| it.1.len()).sum();
    let rest = (rest > 0).then(|| format!("{rest} for other reasons"));
    Vec::from_iter(shown.chain(rest)).join("; ")
}

fn reason(test: &SkippedTest) -> String {
    match test.reason.char_indices().nth(LONGEST_REASON) {
        _ if test.reason.is_empty() => "no reason given".to_owned(),
        Some((end, _)) => format!("{}...", &test.reason[..end]),
        None => test.reason.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commonest_reasons_come_first_and_the_rest_are_counted() {
        let test = |(name, reason): (&str, &str)| SkippedTest {
            name: name.into(),
            reason: reason.into(),
        };
        let tests = [("a", ""), ("b", "z"), ("c", "z"), ("d", "x"), ("e", "y")];
        assert_eq!(
            by_reason(&BTreeSet::from(tests.map(test))),
            "b and 1 more (z); a (no reason given); d (x); 1 for other reasons"
        );
    }

    #[test]
    fn a_test_may_be_named_after_a_source() {
        let names = [
            "t/test_redis.py",
            "t.py::test_redis_down[a]",
            "test_redis.py::test_a",
            "redistribute",
        ];
        let test = |name: &str| SkippedTest {
            name: name.into(),
            reason: String::new(),
        };
        let found = names.map(|it| is_named_after(&test(it), "cache/_redis.py"));
        assert_eq!(found, [true, true, false, false]);
    }

    #[test]
    fn a_constructor_is_called_by_its_class() {
        let names = ["fit", "Cart.add", "Cart.__init__", "Cart::new"].map(called_as);
        assert_eq!(names, ["fit", "add", "Cart", "Cart"].map(Some));
    }
}
