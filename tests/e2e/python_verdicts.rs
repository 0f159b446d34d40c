//! Holds the fast engine to the plain one on every Python fixture.
//!
//! A fixture's `expected.txt` also pins verdicts, as `STATUS | the line as edited`, so that the
//! engines cannot be wrong together. `notice | text` expects a notice; otherwise there is none.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use crate::pythons::{OTHER_VERSIONS, PYTHON, WITH_PLUGINS};
use crate::support::{Project, REPOSITORY, Report};

/// Empty outside a git checkout.
static COMMIT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut git = Command::new("git");
    let output = git.args(["-C", REPOSITORY, "rev-parse", "HEAD"]).output();
    output.map(|it| it.stdout).unwrap_or_default()
});

fn check(folder: &str, python: &Path, others: &[impl AsRef<Path>]) {
    let project = Project::copy_of(folder);
    let flag = |python: &Path| format!("--python '{}'", python.display());
    let report = project.engines_agree(&flag(python));
    check_expectations(&project, &report);
    for other in chosen(others, folder) {
        eprintln!("with {}", other.as_ref().display());
        let line = format!("run --all --no-cache --jobs 1 {}", flag(other.as_ref()));
        let on_other = project.report(&line);
        on_other.agrees_with(&report);
        check_expectations(&project, &on_other);
    }
}

/// All, or with `FANG_TEST_PYTHONS=some` one, which differs between fixtures and between commits.
fn chosen<'a, T>(pythons: &'a [T], fixture: &str) -> &'a [T] {
    let wants_some = std::env::var("FANG_TEST_PYTHONS").is_ok_and(|it| it == "some");
    let mut hasher = DefaultHasher::new();
    (fixture, &*COMMIT).hash(&mut hasher);
    match (hasher.finish() as usize).checked_rem(pythons.len()) {
        Some(turn) if wants_some => &pythons[turn..=turn],
        _ => pythons,
    }
}

fn check_expectations(project: &Project, report: &Report) {
    let expected = fs::read_to_string(project.root.join("expected.txt")).unwrap();
    let notices = report.0["notices"].to_string();
    assert_eq!(notices != "[]", expected.contains("notice | "), "{notices}");
    for (status, text) in expected.lines().map(|line| line.split_once(" | ").unwrap()) {
        match status {
            "notice" => assert!(notices.contains(text), "{notices}"),
            _ => assert_eq!(report.status(text), status, "{text}"),
        }
    }
}

macro_rules! fixtures {
    ($folder:literal, $python:expr, $others:expr, [$($name:ident),* $(,)?]) => {
        $(#[test]
        fn $name() {
            check(concat!($folder, "/", stringify!($name)), $python, $others);
        })*

        #[test]
        fn every_fixture_is_listed() {
            let on_disk = fs::read_dir(Path::new(REPOSITORY).join($folder)).unwrap();
            assert_eq!(on_disk.count(), [$(stringify!($name)),*].len());
        }
    };
}

fixtures!(
    "tests/fixtures/python",
    &PYTHON,
    &OTHER_VERSIONS,
    [
        awkward_ids,
        broken_import,
        closures,
        computed_parameters,
        connection_at_import,
        damage,
        dependant_packages,
        doctests,
        fast_path,
        files_at_import,
        fork_shy,
        form_check,
        generators,
        hidden_fast_path,
        import_names,
        import_time,
        lazy_import,
        load_tests,
        memoised,
        memory_bomb,
        mixed_styles,
        no_assertions,
        noisy,
        run_before_import,
        runaways,
        seeds,
        shadowed_library,
        shared_fixtures,
        source_as_text,
        src_layout,
        state_between_trials,
        state_in_home,
        state_outside_the_copy,
        subprocesses,
        subtests,
        test_order,
        threads_at_import,
        unittest_runner,
        warnings_are_errors,
    ]
);

mod with_plugins {
    use super::*;

    fixtures!(
        "tests/fixtures/python-plugins",
        &WITH_PLUGINS,
        &[] as &[&Path],
        [
            asyncio_and_timeout,
            coverage_and_xdist,
            django_manage,
            hypothesis,
            numpy,
            pytest_django,
            random_order,
        ]
    );
}
