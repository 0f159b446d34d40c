//! What the path of a file says of it.

pub fn is_python(path: &str) -> bool {
    path.ends_with(".py")
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A file that pytest collects by default.
pub fn is_pytest_module(path: &str) -> bool {
    let name = file_name(path);
    name.starts_with("test_") || name.ends_with("_test.py")
}

/// A file that unittest discovers by default.
pub fn is_unittest_module(path: &str) -> bool {
    file_name(path).starts_with("test")
}

/// Tests and their helpers, by the usual names. `TestFiles` knows more.
pub fn is_test(path: &str) -> bool {
    is_pytest_module(path)
        || matches!(file_name(path), "conftest.py" | "tests.py" | "test.py")
        || path
            .split('/')
            .any(|folder| matches!(folder, "tests" | "test"))
}
