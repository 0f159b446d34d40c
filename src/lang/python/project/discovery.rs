//! Chooses a test runner for a project that names none.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::interpreter::Interpreter;
use super::layout::{is_pytest_module, is_unittest_module};
use super::{Runner, RunnerKind};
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
    let holds = |file: &str, text: &str| {
        fs::read(folder.join(file))
            .is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    };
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
    if folder.join("manage.py").exists() && !is_configured {
        return Ok(Runner::module(
            RunnerKind::Django,
            chosen.iter().map(|path| label(path)).collect(),
        ));
    }
    // Without configuration, pytest would pass over a `tests.py` that unittest runs.
    let only_unittest_sees = |file: &&String| !is_pytest_module(file) && holds(file, "TestCase");
    let is_pytest_style = |file: &String| {
        holds(file, "import pytest")
            || holds(file, "from pytest")
            || (is_pytest_module(file) && (holds(file, "\ndef test") || !is_unittest_module(file)))
    };
    let needs_pytest = is_configured || test_files.iter().any(is_pytest_style);
    let suits_pytest = needs_pytest || !modules.iter().any(only_unittest_sees);
    if python.can_import("pytest") && suits_pytest {
        return Ok(Runner::module(RunnerKind::Pytest, chosen.to_vec()));
    }
    if needs_pytest {
        return Err(pytest_missing(python));
    }
    Ok(Runner::module(
        RunnerKind::Unittest,
        unittest_args(folder, &modules, chosen)?,
    ))
}

/// Django takes folders as they are, and files by their module's name.
fn label(path: &str) -> String {
    path.strip_suffix(".py")
        .map_or_else(|| path.to_owned(), |module| module.replace('/', "."))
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
    // Discovery only descends into packages, so it must start at the folder above them.
    let start_of = |module: &&String| {
        let mut folders = Path::new(module.as_str()).ancestors().skip(1);
        let start = folders
            .find(|path| !is_package(path))
            .unwrap_or(Path::new(""));
        start.display().to_string()
    };
    let starts: Vec<_> = modules
        .iter()
        .map(start_of)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    Ok(match starts.as_slice() {
        [] => return Err(no_tests(folder)),
        [start] if start.is_empty() => vec!["discover".to_owned()],
        [start] => discover(start),
        _ => modules.iter().map(|&module| module.clone()).collect(),
    })
}

pub fn pytest_missing(python: &Interpreter) -> Error {
    let executable = python.executable.display();
    Error::new(
        format!("the tests need pytest, which {executable} does not have"),
        format!(
            "Activate the project's environment, name it with --python, or run \
             `{executable} -m pip install pytest`."
        ),
    )
}

fn no_tests(folder: &Path) -> Error {
    Error::new(
        format!("no tests were found in {}", folder.display()),
        "Add a test_*.py file, or say where the tests are with --tests or --test-command.",
    )
}
