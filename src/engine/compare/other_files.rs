//! Tells whether tests in other files may run changed test code.

use std::collections::HashSet;

use crate::engine::change::{TestSelection, module_name, words};
use crate::engine::test_files;
use crate::lang::{Context, Language, TestFiles};
use crate::model::{Result, Source};

pub fn use_helper(tests: &TestSelection, context: &Context) -> Result<bool> {
    if tests.helpers.is_empty() {
        return Ok(false);
    }
    let test_files = TestFiles::of(context);
    let uses_one = |source: &Source, language: &dyn Language| {
        let others = tests.helpers.iter().filter(|it| *it.0 != source.path);
        let names = HashSet::<_>::from_iter(others.flat_map(|it| it.1).map(String::as_str));
        (test_files.holds(&source.path) || language.count_tests(&source.text) > 0)
            && words(&source.text).any(|it| names.contains(it))
    };
    Ok(test_files::read_each(context, |_, _| true, uses_one)?.contains(&true))
}

/// One file must name a changed test's module, and one the test. They may differ, as where a class
/// inherits it in two steps.
pub fn call_test(tests: &TestSelection, context: &Context) -> Result<bool> {
    let modules = HashSet::<_>::from_iter(tests.paths.iter().map(|it| module_name(it)));
    let names = (tests.functions.iter()).filter_map(|(_, name)| name.rsplit('.').next());
    let names = HashSet::from_iter(names);
    let mentions = |source: &Source, _: &dyn Language| {
        let is_other = |it: &str| it != module_name(&source.path) && modules.contains(it);
        let is_unchanged = !tests.paths.contains(&source.path);
        let has_module = words(&source.text).any(is_other);
        (has_module, is_unchanged && names_a_test(source, &names))
    };
    let is_wanted = |_: &str, it: &dyn Language| !it.keeps_tests_in_sources();
    let found = test_files::read_each(context, is_wanted, mentions)?;
    Ok(found.iter().any(|it| it.0) && found.iter().any(|it| it.1))
}

/// A test of the same name does not count, since it is compared anyway if it calls the other.
fn names_a_test(source: &Source, names: &HashSet<&str>) -> bool {
    let count = words(&source.text).filter(|it| names.contains(it)).count();
    let in_namesakes = || {
        let mentions = test_files::functions(source).into_iter().map(|test| {
            let name = test.region.function.filter(|it| names.contains(&**it));
            let is_own = |it: &&str| Some(*it) == name.as_deref();
            words(source.slice(test.span)).filter(is_own).count()
        });
        mentions.sum::<usize>()
    };
    count > 0 && count > in_namesakes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_other_code_names_a_test() {
        let names = |text| names_a_test(&Source::from_text("test_b.py", text), &["test_a"].into());
        assert!(names("class B(A):\n def test_b(self): self.test_a()\n"));
        assert!(names("from test_x import test_a as check\n"));
        assert!(!names("class B(A):\n def test_a(self): super().test_a()\n"));
        assert!(!names("def test_b(): pass\n"));
    }
}
