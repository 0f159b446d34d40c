//! Says how to mend an environment in which the project's tests cannot start.

use std::path::Path;

use super::interpreter::Interpreter;
use crate::lang::text::read_text;
use crate::model::Error;

const NOT_FOUND: &str = "ModuleNotFoundError: No module named '";
const NO_DJANGO_SETTINGS: &str = "but settings are not configured";
/// Each lock file, and the command that installs what it lists.
const INSTALLERS: &[(&str, &str)] = &[
    ("uv.lock", "uv sync"),
    ("poetry.lock", "poetry install"),
    ("pdm.lock", "pdm install"),
];
const TEST_SCRIPTS: &[&str] = &["runtests.py", "run_tests.py", "tests/runtests.py"];

/// For pytest or Django, whose modules are named as their distributions are.
pub fn missing_runner(module: &str, python: &Interpreter, folder: &Path) -> Error {
    let executable = python.executable.display();
    // uv's environments have no pip.
    let environment = python.executable.ancestors().nth(2);
    let config = environment.and_then(|it| read_text(&it.join("pyvenv.cfg")));
    let install = match config.is_some_and(|it| it.lines().any(|line| line.starts_with("uv ="))) {
        true => format!("run `uv pip install --python {executable} {module}`"),
        false => format!("run `{executable} -m pip install {module}`"),
    };
    Error::new(
        format!("the tests need {module}, which {executable} does not have"),
        way_to(module, &install, python, folder),
    )
}

/// Gives a red baseline a better next step, if its output shows a fault of the set-up.
pub fn advise(mut error: Error, python: &Interpreter, folder: &Path) -> Error {
    if let Error::Problem(problem) = &mut error
        && let Some(output) = &problem.output
    {
        if let Some(module) = missing_module(output) {
            let install = "install the project and what its tests need there";
            problem.next_step = format!(
                "{} has no module `{module}`. {}",
                python.executable.display(),
                way_to(module, install, python, folder)
            );
        } else if output.contains(NO_DJANGO_SETTINGS) {
            let script = TEST_SCRIPTS.iter().find(|it| folder.join(it).is_file());
            problem.next_step = format!(
                "Django has no settings. Give the project's own call, as in --test-command 'python {}'.",
                script.unwrap_or(&"-m django test --settings=MODULE")
            );
        }
    }
    error
}

/// A dotted name is a part that its package lacks, which another environment would hardly mend.
fn missing_module(output: &str) -> Option<&str> {
    output.lines().find_map(|line| {
        let line = line.strip_prefix("E ").unwrap_or(line).trim_start();
        let (name, _) = line.strip_prefix(NOT_FOUND)?.split_once('\'')?;
        (!name.contains('.')).then_some(name)
    })
}

/// `install` is the step for a project without a lock file.
fn way_to(module: &str, install: &str, python: &Interpreter, folder: &Path) -> String {
    // Those of tox and nox may be stale, or meant for another job, so the choice is the user's.
    if let Some(other) = tool_environment_with(module, python, folder) {
        return format!("Choose an environment that has it, as with `--python {other}`.");
    }
    let is_locked = |file: &str| {
        let top = folder.ancestors().position(|it| it.join(".git").exists());
        let mut folders = folder.ancestors().take(top.unwrap_or(0) + 1);
        folders.any(|it| it.join(file).is_file())
    };
    let install = match INSTALLERS.iter().find(|(file, _)| is_locked(file)) {
        Some((_, command)) => format!("run `{command}` with the tests' groups and extras"),
        None => install.to_owned(),
    };
    format!("Activate the project's environment, name it with --python, or {install}.")
}

/// The interpreter of one that tox or nox has made. Those named for tests come before a linter's.
fn tool_environment_with(module: &str, python: &Interpreter, folder: &Path) -> Option<String> {
    let inside = |folder: &Path| folder.read_dir().into_iter().flatten().flatten();
    let has_module = |environment: &Path| {
        inside(&environment.join("lib")).any(|version| {
            let path = version.path().join("site-packages").join(module);
            path.is_dir() || path.with_extension("py").is_file()
        })
    };
    let all = [".tox", ".nox"].map(|it| inside(&folder.join(it)));
    let others = all.into_iter().flatten().map(|it| it.path());
    let found = others
        .filter(|it| !python.executable.starts_with(it) && has_module(it))
        .min_by_key(|it| {
            let name = it.file_name().unwrap_or_default().to_string_lossy();
            let is_for_tests = ["py", "test", "3"].iter().any(|it| name.starts_with(it));
            (!is_for_tests, name.into_owned())
        })?
        .join("bin/python");
    let here = std::env::current_dir().unwrap_or_default();
    let path = found.strip_prefix(here).unwrap_or(&found);
    Some(path.display().to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_raised_error_names_a_missing_module() {
        for (output, expected) in [
            ("a\nModuleNotFoundError: No module named 'a'", Some("a")),
            ("E   ModuleNotFoundError: No module named 'a'", Some("a")),
            ("ModuleNotFoundError: No module named 'shop.gone'", None),
            ("SKIPPED: ModuleNotFoundError: No module named 'a'", None),
        ] {
            assert_eq!(missing_module(output), expected, "{output}");
        }
    }
}
