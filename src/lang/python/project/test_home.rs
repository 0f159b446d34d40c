//! Chooses the file in which a new test belongs.

use std::path::Path;

use super::layout::{is_pytest_module, is_unittest_module};

/// `tests` are ids of tests that reach `source`. Paths are relative to the package's folder.
pub fn choose(source: &str, tests: &[String], test_files: &[String]) -> String {
    let modules: Vec<_> = test_files
        .iter()
        .filter(|file| is_pytest_module(file) || is_unittest_module(file))
        .collect();
    let source = Path::new(source);
    let subject = match source.parent().and_then(Path::file_name) {
        Some(package) if source.ends_with("__init__.py") => package,
        _ => source.file_stem().unwrap_or_default(),
    };
    let subject = subject.to_string_lossy();
    let own_name = format!("test_{}.py", subject.trim_start_matches('_'));
    let is_namesake = |file: &&String| Path::new(file).ends_with(&own_name);
    let reaching = || {
        let file_of = |test: &String| modules.iter().copied().find(|file| holds(file, test));
        tests.iter().filter_map(file_of)
    };
    let existing = (reaching().find(is_namesake))
        .or_else(|| reaching().next())
        .or_else(|| modules.iter().copied().find(is_namesake));
    match (existing, modules.as_slice()) {
        (Some(file), _) | (None, &[file]) => file.clone(),
        (None, _) => {
            let topmost = modules.iter().min_by_key(|file| file.matches('/').count());
            let sibling = topmost.map_or("tests/any", |file| file.as_str());
            let file = Path::new(sibling).with_file_name(own_name);
            file.display().to_string()
        }
    }
}

/// pytest's ids start with the file, and unittest's with a module name that may omit folders.
fn holds(file: &str, test: &str) -> bool {
    let module = file.trim_end_matches(".py").replace('/', ".");
    let mut ends = test.match_indices('.').map(|(end, _)| &test[..end]);
    test.starts_with(&format!("{file}::"))
        || ends.any(|start| module == start || module.ends_with(&format!(".{start}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(source: &str, tests: &[&str], expected: &str) {
        let owned = |texts: &[&str]| Vec::from_iter(texts.iter().map(|&text| text.to_owned()));
        let files = ["t/conftest.py", "t/test_cart.py", "t/unit/test_tax.py"];
        assert_eq!(choose(source, &owned(tests), &owned(&files)), expected);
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
