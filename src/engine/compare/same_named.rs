//! Finds the tests that only share their name with a changed one, as a hundred `test_it_works` may.
//!
//! Any other test of that name counts as changed, since it may be the changed one, inherited.

use std::collections::{HashMap, HashSet};

use crate::engine::change::{TestEdits, dotted, words};
use crate::engine::test_files;
use crate::lang::{Context, Language};
use crate::model::{Item, Result, Source};

/// Each file of tests, with the full names of its test functions that call no other of their name.
type Files = HashMap<String, HashSet<String>>;

pub fn set_apart(edits: &mut TestEdits, [now, base]: [&Context; 2]) -> Result<()> {
    // Only runners of separate test files put a test's file into its name.
    let read = |context| -> Result<Files> {
        let is_wanted = |_: &str, it: &dyn Language| !it.keeps_tests_in_sources();
        let files = test_files::read_each(context, is_wanted, |it, _| own_tests(it))?;
        Ok(files.into_iter().collect())
    };
    set_apart_in(edits, [&read(now)?, &read(base)?]);
    Ok(())
}

fn own_tests(source: &Source) -> (String, HashSet<String>) {
    let name = |item: Item| {
        let is_own = |it: &&str| Some(*it) == item.region.function.as_deref();
        let mentions = words(source.slice(item.span)).filter(is_own).count();
        item.region.item_name().filter(|_| mentions == 1)
    };
    let tests = test_files::functions(source).into_iter().filter_map(name);
    (source.path.clone(), tests.collect())
}

fn set_apart_in(edits: &mut TestEdits, [now, base]: [&Files; 2]) {
    let mut files_by_ending = HashMap::<_, usize>::new();
    for path in HashSet::<_>::from_iter(now.keys().chain(base.keys())) {
        endings(path).for_each(|it| *files_by_ending.entry(it).or_default() += 1);
    }
    for selection in [&mut edits.edited, &mut edits.added] {
        for (path, tests) in now {
            let is_unchanged = |test: &&String| {
                let mut names = test.rsplit('.').chain(words(path));
                names
                    .next()
                    .is_some_and(|it| selection.name_words.contains(it))
                    && !names.any(|it| selection.name_words.contains(it))
                    && base.get(path).is_some_and(|it| it.contains(*test))
                    && !(selection.functions).contains(&(path.clone(), (*test).clone()))
            };
            for test in Vec::from_iter(tests.iter().filter(is_unchanged)) {
                let own = endings(path).filter(|it| files_by_ending[it] == 1);
                selection
                    .unchanged
                    .extend(own.map(|it| format!("{it}.{test}")));
            }
        }
    }
}

/// How a runner may name the file, since it may start in any folder above it.
fn endings(path: &str) -> impl Iterator<Item = String> {
    let starts = path.match_indices('/').map(|(at, _)| at + 1);
    starts.chain([0]).map(|at| dotted(&path[at..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_test_with_code_of_its_own_in_both_versions_is_set_apart() {
        let own = "class A:\n def test_it(self): pass\n";
        let files = |of_override| {
            let texts = [
                ("test_base.py", own),
                ("a/test_v.py", "class A(Base): pass\n"),
                ("b/test_v.py", own),
                ("test_calls.py", &own.replace("pass", "super().test_it()")),
                ("test_override.py", of_override),
            ];
            Files::from(texts.map(|(path, text)| own_tests(&Source::from_text(path, text))))
        };
        let mut edits = TestEdits::default();
        edits.edited.name_words.insert("test_it".into());
        (edits.edited.functions).insert(("test_base.py".into(), "A.test_it".into()));
        set_apart_in(&mut edits, [&files(own), &files("")]);
        for (test, has_changed) in [
            ("b/test_v.py::A::test_it[1]", false),
            ("b.test_v.A.test_it", false),
            ("test_v.A.test_it", true),
            ("a/test_v.py::A::test_it", true),
            ("test_base.py::A::test_it", true),
            ("test_calls.py::A::test_it", true),
            ("test_override.py::A::test_it", true),
        ] {
            assert_eq!(edits.edited.holds(test), has_changed, "{test}");
        }
    }
}
