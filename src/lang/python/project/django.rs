//! Finds the way to Django's test runner, also in a reusable app, which has no `manage.py`.

use std::collections::BTreeSet;
use std::path::Path;

use super::file_names::file_name;
use super::interpreter::Interpreter;
use super::{Runner, RunnerKind};
use crate::lang::python::mutate::Summary;
use crate::lang::text::read_text;

/// Where a project says how its tests are run.
const RECIPES: &[&str] = &[
    "Makefile",
    "noxfile.py",
    "pyproject.toml",
    "pytest.ini",
    "run_tests.py",
    "runtests.py",
    "setup.cfg",
    "tox.ini",
];
const BEFORE_SETTINGS: &[&str] = &["--settings", "DJANGO_SETTINGS_MODULE"];

/// `None` if Django's runner is not the project's, or its settings are in doubt.
pub fn runner(
    folder: &Path,
    test_files: &[String],
    labels: impl Iterator<Item = impl AsRef<str>>,
    python: &Interpreter,
) -> Option<Runner> {
    let labels = labels.map(|it| label(it.as_ref())).collect();
    let mut runner = Runner::module(RunnerKind::Django, labels);
    if folder.join("manage.py").exists() {
        return Some(runner);
    }
    let uses_django = |file: &String| {
        let text = read_text(&folder.join(file)).filter(|it| it.contains("django"));
        text.is_some_and(|it| {
            Summary::of(&it)
                .imported_packages()
                .any(|it| it == "django")
        })
    };
    if !test_files.iter().any(uses_django) {
        return None;
    }
    if !python.has_django_settings {
        let settings = settings_module(folder, test_files)?;
        runner.args.insert(0, format!("--settings={settings}"));
    }
    runner.script = None;
    Some(runner)
}

/// The one that the project names, or else the one among its tests. Several may stand for
/// different databases, and then the choice is the user's.
fn settings_module(folder: &Path, test_files: &[String]) -> Option<String> {
    let texts = Vec::from_iter(RECIPES.iter().filter_map(|it| read_text(&folder.join(it))));
    let named = texts.iter().flat_map(|it| named_settings(it));
    let mut found = BTreeSet::from_iter(named.map(str::to_owned));
    if found.is_empty() {
        let files = test_files
            .iter()
            .filter(|it| file_name(it) == "settings.py");
        found.extend(files.map(|it| label(it)));
    }
    let module = found.pop_first().filter(|_| found.is_empty())?;
    let path = folder.join(module.replace('.', "/"));
    (path.with_extension("py").is_file() || path.join("__init__.py").is_file()).then_some(module)
}

fn named_settings(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter(|it| !it.trim_start().starts_with('#'));
    let rests = lines.flat_map(|line| BEFORE_SETTINGS.iter().filter_map(|it| line.split_once(it)));
    rests.filter_map(|(_, rest)| {
        let value = rest.trim_start_matches([' ', '=', ',', ':', ']', '"', '\'']);
        let mut words = value.split(|it: char| !it.is_alphanumeric() && it != '_' && it != '.');
        words.next().filter(|it| !it.is_empty())
    })
}

/// Django takes folders as they are, and files by their module's name.
fn label(path: &str) -> String {
    path.strip_suffix(".py")
        .map_or_else(|| path.to_owned(), |module| module.replace('/', "."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(recipe: &str, expected: Option<&str>) {
        let folder = tempfile::tempdir().unwrap();
        let files = ["tests/settings.py", "tests/ci.py"].map(str::to_owned);
        std::fs::create_dir(folder.path().join("tests")).unwrap();
        for file in &files {
            std::fs::write(folder.path().join(file), "").unwrap();
        }
        std::fs::write(folder.path().join("tox.ini"), recipe).unwrap();
        assert_eq!(settings_module(folder.path(), &files).as_deref(), expected);
    }

    #[test]
    fn the_named_settings_come_before_those_among_the_tests() {
        check("# --settings=tests.ci", Some("tests.settings"));
        for recipe in [
            "django test --settings=tests.ci {posargs}",
            "DJANGO_SETTINGS_MODULE = tests.ci\npassenv = DJANGO_SETTINGS_MODULE",
            "os.environ['DJANGO_SETTINGS_MODULE'] = 'tests.ci'",
            "setdefault(\"DJANGO_SETTINGS_MODULE\", \"tests.ci\")",
        ] {
            check(recipe, Some("tests.ci"));
        }
    }

    #[test]
    fn settings_that_are_in_doubt_are_not_guessed() {
        check("--settings=tests.ci\n--settings=tests.settings", None);
        check("--settings=elsewhere", None);
    }
}
