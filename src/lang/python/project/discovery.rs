//! Chooses a test runner for a project that names none.

use std::collections::BTreeSet;
use std::path::Path;

use super::file_names::{is_pytest_module, is_unittest_module};
use super::interpreter::Interpreter;
use super::pytest_config::PytestConfig;
use super::{Runner, RunnerKind, django, set_up};
use crate::lang::Context;
use crate::lang::python::mutate::Summary;
use crate::lang::text::read_text;
use crate::model::{Error, Result};

/// Each file that can configure pytest, and the text by which it does.
const PYTEST_CONFIGS: &[(&str, &str)] = &[
    ("pytest.ini", ""),
    (".pytest.ini", ""),
    ("pytest.toml", ""),
    (".pytest.toml", ""),
    ("conftest.py", ""),
    ("pyproject.toml", "[tool.pytest"),
    ("tox.ini", "[pytest]"),
    ("setup.cfg", "[tool:pytest]"),
];

/// `test_files` are relative to `folder`; `chosen` is what `--tests` gave.
pub fn runner(
    folder: &Path,
    test_files: &[String],
    chosen: &[String],
    python: &Interpreter,
) -> Result<Runner> {
    let holds = |file: &str, text: &str| read(folder, file).is_some_and(|all| all.contains(text));
    let is_configured = PYTEST_CONFIGS.iter().any(|(file, mark)| holds(file, mark));
    let has_pytest_modules = test_files.iter().any(|file| is_pytest_module(file));
    let modules: Vec<_> = test_files
        .iter()
        .filter(|file| is_unittest_module(file))
        .collect();
    if !is_configured && !has_pytest_modules && modules.is_empty() && chosen.is_empty() {
        return Err(no_tests(folder));
    }
    // pytest can only test a Django project that it is set up for.
    let is_for_pytest_alone = || {
        let is_for_pytest = |file: &String| needs_pytest(folder, file);
        let has_cases = |file: &&String| !is_for_pytest(file) || holds(file, "TestCase");
        python.has_pytest && test_files.iter().any(is_for_pytest) && !modules.iter().any(has_cases)
    };
    let needs_pytest = is_configured || test_files.iter().any(|file| needs_pytest(folder, file));
    let (is_for_django, labels) = match folder.join("manage.py").exists() {
        true => (!is_configured && !is_for_pytest_alone(), chosen.to_vec()),
        false if chosen.is_empty() => (!needs_pytest, folders_to_name(folder, &modules)),
        false => (!needs_pytest, chosen.to_vec()),
    };
    if is_for_django && let Some(runner) = django::runner(folder, test_files, labels.iter(), python)
    {
        return match runner.script.is_some() || python.has_django {
            true => Ok(runner),
            false => Err(set_up::missing_runner("django", python, folder)),
        };
    }
    let overlooked = overlooked_by_pytest(folder, test_files);
    if python.has_pytest && (needs_pytest || overlooked.is_empty()) {
        let mut args = chosen.to_vec();
        // Where the project has not said what its suite is, all tests count.
        if !is_configured && overlooked.iter().any(|file| !is_pytest_module(file)) {
            args.extend(["-o", "python_files=test*.py *_test.py"].map(str::to_owned));
        }
        return Ok(Runner::module(RunnerKind::Pytest, args));
    }
    if needs_pytest {
        return Err(set_up::missing_runner("pytest", python, folder));
    }
    Ok(Runner::module(
        RunnerKind::Unittest,
        unittest_args(folder, &modules, chosen)?,
    ))
}

/// As `Language::test_settings`: the lines of pytest's sections.
pub fn test_settings(name: &str, text: &str) -> Option<String> {
    let is_config = |it: &&(&str, &str)| it.0 == name && !name.ends_with(".py");
    let (_, mark) = PYTEST_CONFIGS.iter().find(is_config)?;
    let mut is_inside = false;
    let lines = text.lines().map(str::trim).filter(|line| {
        if line.starts_with('[') {
            is_inside = line.starts_with(mark);
        }
        is_inside && !line.is_empty() && !line.starts_with('#')
    });
    Some(Vec::from_iter(lines).join("\n"))
}

/// Runs the tests that `first`, which fang chose, passes over.
pub fn second_runner(
    folder: &Path,
    test_files: &[String],
    first: &Runner,
    python: &Interpreter,
    context: &Context,
) -> Option<Runner> {
    if first.kind != RunnerKind::Pytest {
        let is_missed = |file: &&String| is_pytest_module(file) && needs_pytest(folder, file);
        let files = Vec::from_iter(test_files.iter().filter(is_missed).cloned());
        if let Some(file) = files.first().filter(|_| !python.has_pytest) {
            context.notice(format!(
                "`python {}` passes over tests in {file}, so mutants that only they would kill \
                 survive. Install pytest, and fang runs them too.",
                first.words().join(" ")
            ));
        }
        let can_run = python.has_pytest && !files.is_empty();
        return can_run.then(|| Runner::module(RunnerKind::Pytest, files));
    }
    let config = PytestConfig::find(|name| std::fs::read(folder.join(name)).ok());
    let config = config.unwrap_or_default();
    let has_patterns = config.sets_file_patterns() || first.args.iter().any(|it| it == "-o");
    let mut files = overlooked_by_pytest(folder, test_files);
    files.retain(|file| config.searches(file) && (!has_patterns || loads_tests(folder, file)));
    let files = Some(files).filter(|it| !it.is_empty())?.into_iter();
    django::runner(folder, test_files, files.clone(), python).or_else(|| {
        Some(Runner::module(
            RunnerKind::Unittest,
            files.cloned().collect(),
        ))
    })
}

/// Whether the project seems to run its tests in parallel. Only the runner knows for sure.
pub fn may_run_in_parallel(folder: &Path, runner: &Runner) -> bool {
    let configs = PYTEST_CONFIGS
        .iter()
        .filter_map(|(file, _)| read(folder, file));
    let given = runner
        .args
        .iter()
        .cloned()
        .chain(std::env::var("PYTEST_ADDOPTS"));
    let is_flag = |word: &str| {
        let mut flags = ["-n", "--numprocesses", "--parallel"].iter();
        flags.any(|flag| word.starts_with(flag))
    };
    let mut texts = configs.chain(given);
    texts.any(|text| text.split([' ', '\t', '\n', '"', '\'', '=']).any(is_flag))
}

fn read(folder: &Path, file: &str) -> Option<String> {
    read_text(&folder.join(file))
}

/// Whether the file uses pytest, or has tests that unittest would not find.
fn needs_pytest(folder: &Path, file: &str) -> bool {
    let text = read(folder, file).unwrap_or_default();
    let summary = Summary::of(&text);
    let has_function = summary.functions.iter().any(|it| it.starts_with("test"));
    // Beside test cases, a bare class is more often a mixin or a helper.
    let has_class =
        summary.bare_classes.iter().any(|it| it.starts_with("Test")) && !text.contains("TestCase");
    (summary.imported_packages()).any(|it| it.starts_with("pytest"))
        || (is_pytest_module(file) && (!is_unittest_module(file) || has_function || has_class))
}

/// By default, pytest knows neither `tests.py` nor unittest's `load_tests`.
fn overlooked_by_pytest<'a>(folder: &Path, test_files: &'a [String]) -> Vec<&'a String> {
    let has_cases = |file: &str| read(folder, file).is_some_and(|all| all.contains("TestCase"));
    let is_overlooked = |file: &&String| {
        loads_tests(folder, file)
            || (is_unittest_module(file) && !is_pytest_module(file) && has_cases(file))
    };
    test_files.iter().filter(is_overlooked).collect()
}

fn loads_tests(folder: &Path, file: &str) -> bool {
    let text = read(folder, file).unwrap_or_default();
    let name = "load_tests";
    text.contains(name) && Summary::of(&text).functions.iter().any(|it| it == name)
}

/// Discovery only descends into packages, so it must start at the folder above them.
fn starts_of_discovery(folder: &Path, modules: &[&String]) -> Vec<String> {
    let start_of = |module: &&String| {
        let mut folders = Path::new(module.as_str()).ancestors().skip(1);
        let start = folders.find(|it| !folder.join(it).join("__init__.py").exists());
        start.unwrap_or(Path::new("")).display().to_string()
    };
    Vec::from_iter(BTreeSet::from_iter(modules.iter().map(start_of)))
}

/// What Django needs to be told to find all tests. A folder with a `manage.py` is another project.
fn folders_to_name(folder: &Path, modules: &[&String]) -> Vec<String> {
    let mut starts = starts_of_discovery(folder, modules);
    starts.retain(|it| !folder.join(it).join("manage.py").exists());
    if starts == [""] {
        return Vec::new();
    }
    let named = |it: String| if it.is_empty() { ".".to_owned() } else { it };
    starts.into_iter().map(named).collect()
}

fn unittest_args(folder: &Path, modules: &[&String], chosen: &[String]) -> Result<Vec<String>> {
    let is_package = |path: &Path| folder.join(path).join("__init__.py").exists();
    let discover = |start: &str| ["discover", "-s", start].map(str::to_owned).to_vec();
    match chosen {
        [] => {}
        [start] if folder.join(start).is_dir() => {
            let top = is_package(Path::new(start)).then(|| ["-t", "."].map(str::to_owned));
            return Ok(discover(start)
                .into_iter()
                .chain(top.into_iter().flatten())
                .collect());
        }
        _ => {
            let expand = |path: &String| match folder.join(path).is_dir() {
                true => modules
                    .iter()
                    .filter(|m| Path::new(m).starts_with(path))
                    .map(|&m| m.clone())
                    .collect(),
                false => vec![path.clone()],
            };
            return Ok(chosen.iter().flat_map(expand).collect());
        }
    }
    Ok(match starts_of_discovery(folder, modules).as_slice() {
        [] => return Err(no_tests(folder)),
        [start] if start.is_empty() => vec!["discover".to_owned()],
        [start] => discover(start),
        _ => modules.iter().map(|&module| module.clone()).collect(),
    })
}

fn no_tests(folder: &Path) -> Error {
    Error::new(
        format!("no tests were found in {}", folder.display()),
        "Add a test_*.py file, or say where the tests are with --tests or --test-command.",
    )
    .for_lack_of_tests()
}
