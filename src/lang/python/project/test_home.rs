//! Chooses the file in which a new test belongs.

use std::collections::HashMap;
use std::path::Path;

use super::file_names::{is_pytest_module, is_unittest_module};

/// A package's test modules. Paths are relative to the package's folder.
#[derive(Default)]
pub struct TestHomes {
    modules: Vec<String>,
    /// This and the next two hold positions in `modules`, the first where several fit.
    by_path: HashMap<String, usize>,
    by_file_name: HashMap<String, usize>,
    /// With any number of its leading folders left out.
    by_module_name: HashMap<String, usize>,
    topmost: Option<String>,
}

impl TestHomes {
    pub fn among(test_files: &[String]) -> Self {
        let is_module = |file: &&String| is_pytest_module(file) || is_unittest_module(file);
        let mut modules = Vec::from_iter(test_files.iter().filter(is_module).cloned());
        if modules.is_empty() {
            // The project names its tests in a way of its own.
            let is_set_up = |it: &&String| it.ends_with("conftest.py") || it.ends_with("__.py");
            modules.extend(test_files.iter().filter(|it| !is_set_up(it)).cloned());
        }
        let topmost = modules.iter().min_by_key(|file| file.matches('/').count());
        let mut homes = Self {
            topmost: topmost.cloned(),
            ..Self::default()
        };
        for (position, file) in modules.iter().enumerate().rev() {
            let file_name = file.rsplit('/').next().unwrap_or_default();
            homes.by_path.insert(file.clone(), position);
            homes.by_file_name.insert(file_name.to_owned(), position);
            let module = file.trim_end_matches(".py").replace('/', ".");
            let starts = module.match_indices('.').map(|(dot, _)| dot + 1);
            let names = starts.chain([0]).map(|start| module[start..].to_owned());
            homes.by_module_name.extend(names.map(|it| (it, position)));
        }
        Self { modules, ..homes }
    }

    /// `tests` are ids of tests that reach `source`.
    pub fn choose(&self, source: &str, tests: &[String]) -> String {
        let source = Path::new(source);
        let subject = match source.parent().and_then(Path::file_name) {
            Some(package) if source.ends_with("__init__.py") => package,
            _ => source.file_stem().unwrap_or_default(),
        };
        let subject = subject.to_string_lossy();
        let own_name = format!("test_{}.py", subject.trim_start_matches('_'));
        let is_namesake = |file: &&String| Path::new(file).ends_with(&own_name);
        let reaching = || tests.iter().filter_map(|test| self.file_of(test));
        let existing = (reaching().find(is_namesake))
            .or_else(|| reaching().next())
            .or_else(|| Some(&self.modules[*self.by_file_name.get(&own_name)?]));
        match (existing, self.modules.as_slice()) {
            (Some(file), _) | (None, [file]) => file.clone(),
            (None, _) => {
                let sibling = self.topmost.as_deref().unwrap_or("tests/any");
                let sibling = Path::new(sibling);
                let name = sibling.file_name().unwrap_or_default().to_string_lossy();
                let file = sibling.with_file_name(match name.rsplit_once('_') {
                    Some((_, end @ ("spec.py" | "test.py" | "tests.py"))) => {
                        format!("{}_{end}", subject.trim_start_matches('_'))
                    }
                    _ => own_name,
                });
                file.display().to_string()
            }
        }
    }

    /// pytest's ids start with the file, and unittest's with a module name that may omit folders.
    fn file_of(&self, test: &str) -> Option<&String> {
        let by_path = test.split_once("::").and_then(|it| self.by_path.get(it.0));
        let starts = test.match_indices('.').map(|(end, _)| &test[..end]);
        let by_name = starts.filter_map(|start| self.by_module_name.get(start));
        Some(&self.modules[*by_name.chain(by_path).min()?])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(source: &str, tests: &[&str], expected: &str) {
        let owned = |texts: &[&str]| Vec::from_iter(texts.iter().map(|&text| text.to_owned()));
        let files = ["t/conftest.py", "t/test_cart.py", "t/unit/test_tax.py"];
        let homes = TestHomes::among(&owned(&files));
        assert_eq!(homes.choose(source, &owned(tests)), expected);
    }

    #[test]
    fn a_test_goes_beside_those_that_reach_the_code() {
        check("a/pay.py", &["t/test_cart.py::test_x"], "t/test_cart.py");
        check("a/pay.py", &["unit.test_tax.T.test"], "t/unit/test_tax.py");
    }

    #[test]
    fn otherwise_it_goes_to_the_file_named_after_the_source() {
        check("a/tax/__init__.py", &[], "t/unit/test_tax.py");
        check("a/_pay.py", &[], "t/test_pay.py");
    }
}
