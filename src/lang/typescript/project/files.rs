//! Which files are scripts, which of those are tests, and which are left alone.

use std::path::Path;

use crate::lang::generated::{GENERATED, is_mark};
use crate::lang::scripts::{SIDE_SCRIPT, is_side_script};
use crate::lang::text::text_of;
use crate::lang::words::lists;
use crate::model::SkipKind;
use crate::scope::ScopedFile;
use crate::settings::Settings;

const EXTENSIONS: &str = "cjs cts js jsx mjs mts ts tsx";
const TEST_FOLDERS: &str =
    "__fixtures__ __mocks__ __test__ __tests__ __typetest__ cypress e2e spec test tests";
const TEST_INFIXES: &str = "bench cy e2e e2e-spec spec spec-d test test-d";
const TEST_STEMS: &str = "jest.setup jest-setup setupTests setup-tests test test-setup test-utils tests vitest.setup vitest-setup";
const TOOL_INFIXES: &str = "conf config stories story workspace";
const TOOL_STEMS: &str = "Gruntfile gulpfile";
const SOURCE_FOLDERS: &str = "app lib src";
const VENDOR_FOLDERS: &str = ".yarn bower_components third-party third_party vendor vendored";
/// No person writes lines that are this long on average.
const MINIFIED_LINE: usize = 500;

pub fn is_script(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, it)| lists(EXTENSIONS, it))
}

/// A file's name without its extension.
fn stem(path: &str) -> &str {
    Path::new(path)
        .file_stem()
        .and_then(|it| it.to_str())
        .unwrap_or_default()
}

fn lies_in(path: &str, folders: &str) -> bool {
    path.split('/').rev().skip(1).any(|it| lists(folders, it))
}

fn has_infix(path: &str, infixes: &str) -> bool {
    stem(path).split('.').skip(1).any(|it| lists(infixes, it))
}

/// Tests and their helpers.
pub fn is_test(path: &str) -> bool {
    // Among the sources, `ab-test.ts` is likelier to be one of them.
    let has_suffix = stem(path).ends_with("_test")
        || (stem(path).ends_with("-test") && !lies_in(path, SOURCE_FOLDERS));
    let is_named = has_suffix || lists(TEST_STEMS, stem(path));
    lies_in(path, TEST_FOLDERS) || has_infix(path, TEST_INFIXES) || is_named
}

pub fn is_generated(text: &str) -> bool {
    let is_comment = |line: &&str| line.is_empty() || line.starts_with(['/', '*', '#']);
    text.lines()
        .map(str::trim)
        .take_while(is_comment)
        .any(is_mark)
        || text.len() > MINIFIED_LINE * text.lines().count().max(10)
}

/// Why a file in scope is not mutated, if it is not.
pub fn left_alone(
    file: &ScopedFile,
    bytes: &[u8],
    settings: &Settings,
) -> Option<(SkipKind, &'static str)> {
    let path = file.path.as_str();
    // Next to the sources, `app.config.ts` may be one of them.
    let is_tool_config = has_infix(path, TOOL_INFIXES)
        && (!lies_in(path, SOURCE_FOLDERS) || stem(path).ends_with("stories"));
    let reason = match () {
        () if file.named => return None,
        () if is_test(path) || settings.testing.tests.contains(&file.path) => {
            return (!settings.mutation.mutate_tests)
                .then_some((SkipKind::Test, "test code; --mutate-tests includes it"));
        }
        () if has_infix(path, "d") => "type declarations",
        () if lies_in(path, VENDOR_FOLDERS) && !lies_in(path, "src") => "vendored code",
        () if lies_in(path, "dist") || has_infix(path, "min") || is_generated(&text_of(bytes)) => {
            GENERATED
        }
        () if is_side_script(&settings.project, path, &["package.json"]) => SIDE_SCRIPT,
        () if is_tool_config
            || lists(TOOL_STEMS, stem(path))
            || path.split('/').any(|it| it.starts_with('.')) =>
        {
            "a build or tool script"
        }
        () => return None,
    };
    Some((SkipKind::Excluded, reason))
}

/// Where a new test of `source` belongs. `reaching` are the ids of tests, and `files` all test files.
pub fn test_home(source: &str, reaching: &[String], files: &[String]) -> String {
    let subject = |path| stem(path).split('.').next().unwrap_or_default();
    let reaching = Vec::from_iter(reaching.iter().filter_map(|it| it.split(" > ").next()));
    let named = files
        .iter()
        .map(String::as_str)
        .filter(|it| subject(it) == subject(source));
    let shared = |other: &&str| {
        source
            .split('/')
            .zip(other.split('/'))
            .take_while(|it| it.0 == it.1)
            .count()
    };
    if let Some(known) = named
        .max_by_key(|it| (reaching.contains(it), shared(it)))
        .or(reaching.first().copied())
    {
        return known.to_owned();
    }
    let model = files
        .iter()
        .map(String::as_str)
        .filter(|it| has_infix(it, "spec test"))
        .max_by_key(shared);
    let folder = Path::new(
        model
            .filter(|it| lies_in(it, TEST_FOLDERS))
            .unwrap_or(source),
    );
    let infix = if model.is_some_and(|it| has_infix(it, "spec")) {
        "spec"
    } else {
        "test"
    };
    let extension = source.rsplit('.').next().unwrap_or_default();
    folder
        .with_file_name(format!("{}.{infix}.{extension}", stem(source)))
        .display()
        .to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_go_by_their_folder_or_their_name() {
        for path in [
            "test/a.js",
            "a/__tests__/b.ts",
            "a.spec.tsx",
            "a.test-d.ts",
            "test.js",
            "src/setupTests.ts",
        ] {
            assert!(is_test(path), "{path}");
        }
        for path in [
            "src/contest.ts",
            "src/ab-test.ts",
            "src/spec.ts",
            "testing/a.ts",
            "src/latest.js",
        ] {
            assert!(!is_test(path), "{path}");
        }
    }

    #[test]
    fn a_new_test_goes_where_the_project_keeps_its_others() {
        let home = |reaching: &[&str], files: &[&str]| {
            let owned = |all: &[&str]| Vec::from_iter(all.iter().map(|it| it.to_string()));
            test_home("src/cart.ts", &owned(reaching), &owned(files))
        };
        assert_eq!(
            home(&["test/a.test.ts > b"], &["test/cart.test.ts"]),
            "test/cart.test.ts"
        );
        assert_eq!(home(&["test/a.test.ts > b"], &[]), "test/a.test.ts");
        assert_eq!(home(&[], &["test/a.spec.ts"]), "test/cart.spec.ts");
        assert_eq!(home(&[], &["src/x/a.test.ts"]), "src/cart.test.ts");
    }
}
