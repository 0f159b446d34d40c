//! Tells tests and their helpers from sources: by name, by pytest's config and by content.

use std::collections::HashMap;
use std::sync::Arc;

use heck::ToSnakeCase;
use parking_lot::Mutex;
use ruff_python_ast::{Stmt, StmtClassDef};

use super::file_names::{is_python, is_test, is_unittest_module};
use super::pytest_config::PytestConfig;
use crate::lang::python::mutate::{last_name, parse_leniently};
use crate::lang::text::text_of;
use crate::lang::{Context, ReadFile};

/// `testpaths` often lists packages too, for their doctests, so only such names make a folder of tests.
const FOLDER_NAMES: &[&str] = &["e2e", "spec", "specs", "testing", "testsuite", "unittests"];

/// Paths are relative to the project folder.
pub struct TestFiles<'a> {
    read: ReadFile<'a>,
    /// By folder, with its closing slash.
    configs: Mutex<HashMap<String, Option<Arc<PytestConfig>>>>,
}

impl<'a> TestFiles<'a> {
    pub fn new(read: ReadFile<'a>) -> Self {
        Self {
            read,
            configs: Mutex::default(),
        }
    }

    pub fn of(context: &'a Context) -> Self {
        Self::new(Arc::new(|path| context.read_source(path).ok()))
    }

    pub fn holds(&self, path: &str) -> bool {
        is_test(path)
            || (is_python(path) && (self.is_for_unittest(path) || self.is_for_pytest(path)))
    }

    fn is_for_unittest(&self, path: &str) -> bool {
        let is_case = |it: &Stmt| it.as_class_def_stmt().is_some_and(is_test_case);
        is_unittest_module(path) && self.defines(path, is_case)
    }

    fn is_for_pytest(&self, path: &str) -> bool {
        let starts = path.match_indices('/').map(|(at, _)| at + 1).chain([0]);
        starts.map(|at| path.split_at(at)).any(|(folder, inner)| {
            self.config_in(folder).is_some_and(|config| {
                // A pattern such as `*.py` matches sources too.
                let is_test = |it: &Stmt| match it {
                    Stmt::FunctionDef(it) => config.names_function(&it.name),
                    Stmt::ClassDef(it) => {
                        is_test_case(it)
                            || (it.bases().is_empty()
                                && has_method(it, |name| config.names_function(name)))
                    }
                    _ => false,
                };
                config.test_paths_of(inner).any(is_named_for_tests)
                    || (config.names_file(inner)
                        && config.searches(inner)
                        && self.defines(path, is_test))
            })
        })
    }

    fn config_in(&self, folder: &str) -> Option<Arc<PytestConfig>> {
        let find = || PytestConfig::find(|name| (self.read)(&format!("{folder}{name}")));
        let mut configs = self.configs.lock();
        let config = configs.entry(folder.to_owned());
        config.or_insert_with(|| find().map(Arc::new)).clone()
    }

    fn defines(&self, path: &str, is_wanted: impl Fn(&Stmt) -> bool) -> bool {
        let parsed = (self.read)(path).and_then(|bytes| parse_leniently(&text_of(&bytes)));
        parsed.is_some_and(|it| it.suite().iter().any(is_wanted))
    }
}

fn is_named_for_tests(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_snake_case();
    FOLDER_NAMES.contains(&&*name)
        || name.starts_with("tests_")
        || matches!(name.rsplit('_').next(), Some("test" | "tests"))
}

/// Django's `UserPassesTestMixin` gives a view a `test_func`.
fn is_test_case(class: &StmtClassDef) -> bool {
    let is_for_tests = |base| {
        let name = last_name(base).to_snake_case();
        name.split('_').any(|it| matches!(it, "test" | "tests")) && !name.ends_with("mixin")
    };
    class.bases().iter().any(is_for_tests) && has_method(class, |name| name.starts_with("test"))
}

fn has_method(class: &StmtClassDef, is_wanted: impl Fn(&str) -> bool) -> bool {
    let mut methods = class.body.iter().filter_map(Stmt::as_function_def_stmt);
    methods.any(|it| is_wanted(&it.name))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CASE: &str = "class A(unittest.TestCase):\n def test_a(self): ...";

    #[track_caller]
    fn check(files: &[(&str, &str)], expected: &[&str]) {
        let read = |path: &str| Some(files.iter().find(|it| it.0 == path)?.1.into());
        let tests = TestFiles::new(Arc::new(read));
        let found = files.iter().map(|it| it.0).filter(|it| tests.holds(it));
        assert_eq!(Vec::from_iter(found), expected);
    }

    #[test]
    fn what_unittest_discovers_is_a_test_if_it_has_cases() {
        let view = "class A(UserPassesTestMixin, View):\n def test_func(self): ...";
        let base = "class Base(TestCase):\n def login(self): ...";
        check(
            &[
                ("a/tests_tax.py", CASE),
                ("a/testimonials.py", view),
                ("a/testing.py", base),
            ],
            &["a/tests_tax.py"],
        );
    }

    #[test]
    fn each_home_of_pytests_config_names_files_and_functions() {
        let ini = "python_files =\n  *_spec.py\n  checks/*.py\npython_functions = it_";
        let toml = "python_files = ['*_spec.py', 'checks/*.py']\npython_functions = ['it_*']";
        for (name, table, keys) in [
            ("p/pytest.ini", "pytest", ini),
            ("p/tox.ini", "pytest", ini),
            ("p/setup.cfg", "tool:pytest", ini),
            ("p/pytest.toml", "pytest", toml),
            ("p/pyproject.toml", "tool.pytest", toml),
            ("p/pyproject.toml", "tool.pytest.ini_options", toml),
        ] {
            check(
                &[
                    (name, &format!("[other]\na = 1\n[{table}]\n{keys}\n")),
                    ("p/a/tax_spec.py", "def it_adds(): ..."),
                    ("p/a/checks/tax.py", CASE),
                    ("p/a/openapi_spec.py", "def load(): ..."),
                    ("q/tax_spec.py", "def it_adds(): ..."),
                ],
                &["p/a/tax_spec.py", "p/a/checks/tax.py"],
            );
        }
    }

    #[test]
    fn testpaths_make_helpers_only_of_folders_named_for_tests() {
        let config = "[pytest]\ntestpaths = Tests ./testing/ */load_tests src django_test_plus";
        let helpers = ["Tests/a.py", "testing/b/a.py", "x/load_tests/a.py"];
        let sources = ["src/a.py", "django_test_plus/a.py", "src/testing/a.py"];
        let files = helpers.iter().chain(&sources).map(|&it| (it, "a = 1"));
        check(
            &Vec::from_iter(files.chain([("pytest.ini", config)])),
            &helpers,
        );
    }
}
