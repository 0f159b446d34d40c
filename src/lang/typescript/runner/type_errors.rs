//! Finds type errors in the output of `tsc`, ts-jest, ts-node and Vitest.

use std::sync::LazyLock;

use regex::Regex;

/// Vitest prints an error's text without its code.
static ANY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\bTS\d{4,5}\b|\bTypeCheckError\b").expect("a valid pattern")
});
/// As `a.ts(1,2): error TS2322`, or `a.ts:1:2 - error TS2322`.
static IN_FILE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^ *([^ \n].*?)(?-u:\(\d+,\d+\):|:\d+:\d+ -) error TS[0-9]+")
        .expect("a valid pattern")
});

/// The first line that reports one.
pub fn first(output: &str) -> Option<&str> {
    output.lines().find(|it| ANY.is_match(it)).map(str::trim)
}

/// The files in which the compiler itself reports one.
pub fn files(output: &str) -> impl Iterator<Item = &str> {
    (IN_FILE.captures_iter(output)).filter_map(|it| Some(it.get(1)?.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tool_s_error_is_found_with_its_file() {
        let check = |output| (first(output).is_some(), Vec::from_iter(files(output)));
        assert_eq!(
            check("src/a.ts(1,2): error TS2322: no"),
            (true, vec!["src/a.ts"])
        );
        assert_eq!(
            check("FAIL\n    a b.ts:1:2 - error TS18048: no"),
            (true, vec!["a b.ts"])
        );
        assert_eq!(check("TypeCheckError: no"), (true, vec![]));
        assert_eq!(check("TypeError: no TS2 here"), (false, vec![]));
    }
}
