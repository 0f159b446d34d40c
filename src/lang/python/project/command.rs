//! Reads a `--test-command`, to see whether it is a pytest, unittest or Django call.

use std::path::Path;

use serde::Serialize;

use crate::lang::command_line;

/// Options of `uv run` that do not change an environment that is already synced.
const UV_FLAGS: &[&str] = &[
    "--all-extras",
    "--all-groups",
    "--all-packages",
    "--dev",
    "--frozen",
    "--locked",
    "--no-dev",
    "--no-sync",
    "--offline",
    "--quiet",
    "-q",
    "--",
];
const MANAGE: &str = "manage.py";
const UV_OPTIONS: &[&str] = &["--extra", "--group"];

#[derive(Clone, Debug)]
pub struct TestCommand {
    /// As a user would type it.
    pub line: String,
    /// `None` for a command that fang can only hand to the shell.
    pub runner: Option<Runner>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Runner {
    pub kind: RunnerKind,
    /// Options of the interpreter itself, such as `-Werror`.
    pub python_args: Vec<String>,
    /// The path of Django's `manage.py`, or `None` for `-m django`.
    pub script: Option<String>,
    pub args: Vec<String>,
    /// `python -m` makes the working folder importable; the `pytest` script does not.
    pub cwd_on_path: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RunnerKind {
    Pytest,
    Unittest,
    /// `manage.py test` or `-m django test`.
    Django,
}

/// A call that fang understands.
#[derive(Debug, PartialEq, Eq)]
pub struct Call {
    pub variables: Vec<(String, String)>,
    pub python: Wanted,
    pub runner: Runner,
}

/// The interpreter that a command asks for.
#[derive(Debug, PartialEq, Eq)]
pub enum Wanted {
    Any,
    Uv,
    Poetry,
    Program(String),
}

pub fn parse(line: &str) -> Option<Call> {
    let words = command_line::words(line)?;
    let variables: Vec<_> = words.iter().map_while(|word| assignment(word)).collect();
    let words: Vec<_> = words[variables.len()..]
        .iter()
        .map(String::as_str)
        .collect();
    let (manager, words) = match words.as_slice() {
        ["uv", "run", rest @ ..] => (Some(Wanted::Uv), after_uv_options(rest)),
        ["poetry", "run", "--", rest @ ..] | ["poetry", "run", rest @ ..] => {
            (Some(Wanted::Poetry), rest)
        }
        words => (None, words),
    };
    let (python, runner) = match words {
        ["-m", ..] if manager == Some(Wanted::Uv) => (Wanted::Any, module_call(words)?),
        [program, rest @ ..] => program_call(program, rest)?,
        [] => return None,
    };
    Some(Call {
        variables,
        python: manager.unwrap_or(python),
        runner,
    })
}

fn assignment(word: &str) -> Option<(String, String)> {
    let (name, value) = word.split_once('=')?;
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name.then(|| (name.to_owned(), value.to_owned()))
}

fn after_uv_options<'a>(mut words: &'a [&'a str]) -> &'a [&'a str] {
    let is_joined = |word: &str| {
        word.split_once('=')
            .is_some_and(|(name, _)| UV_OPTIONS.contains(&name))
    };
    loop {
        words = match words {
            [flag, rest @ ..] if UV_FLAGS.contains(flag) || is_joined(flag) => rest,
            [option, _, rest @ ..] if UV_OPTIONS.contains(option) => rest,
            _ => return words,
        };
    }
}

fn program_call(program: &str, args: &[&str]) -> Option<(Wanted, Runner)> {
    let path = Path::new(program);
    let name = path.file_name()?.to_str()?;
    let module = match name {
        "pytest" | "py.test" => Some("pytest"),
        "django-admin" => Some("django"),
        _ => None,
    };
    if let Some(module) = module {
        let beside = || Wanted::Program(path.with_file_name("python").display().to_string());
        let runner = Runner {
            cwd_on_path: false,
            ..module_call(&[&["-m", module], args].concat())?
        };
        return Some((
            if name == program {
                Wanted::Any
            } else {
                beside()
            },
            runner,
        ));
    }
    if name == MANAGE {
        return Some((Wanted::Any, module_call(&[&[program], args].concat())?));
    }
    let version = name.strip_prefix("python")?;
    let python = match program {
        "python" | "python3" => Wanted::Any,
        _ if version.chars().all(|c| c.is_ascii_digit() || c == '.') => {
            Wanted::Program(program.to_owned())
        }
        _ => return None,
    };
    Some((python, module_call(args)?))
}

fn module_call(words: &[&str]) -> Option<Runner> {
    let mut rest = words;
    let (kind, args) = loop {
        rest = match rest {
            ["-m", "pytest", args @ ..] => break (RunnerKind::Pytest, args),
            [script, "test", args @ ..] if is_manage(script) => break (RunnerKind::Django, args),
            ["-m", "django", "test", args @ ..] => break (RunnerKind::Django, args),
            ["-m", "unittest", args @ ..] => break (RunnerKind::Unittest, args),
            ["-W" | "-X", _, rest @ ..]
            | ["-b" | "-bb" | "-B" | "-O" | "-OO" | "-u", rest @ ..] => rest,
            [option, rest @ ..] if option.starts_with("-W") || option.starts_with("-X") => rest,
            _ => return None,
        };
    };
    let script = rest.first().filter(|word| is_manage(word));
    Some(Runner {
        script: script.map(|it| it.trim_start_matches("./").to_owned()),
        python_args: owned(&words[..words.len() - rest.len()]),
        ..Runner::module(kind, owned(args))
    })
}

/// A script outside the working folder may be the user's own, and not the copy's.
fn is_manage(word: &str) -> bool {
    Path::new(word).ends_with(MANAGE) && !word.starts_with('/') && !word.contains("..")
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}

impl From<Runner> for TestCommand {
    fn from(runner: Runner) -> Self {
        Self {
            line: format!("python {}", command_line::quoted(runner.words())),
            runner: Some(runner),
        }
    }
}

impl Runner {
    pub fn module(kind: RunnerKind, args: Vec<String>) -> Self {
        Self {
            kind,
            python_args: Vec::new(),
            script: (kind == RunnerKind::Django).then(|| MANAGE.to_owned()),
            args,
            cwd_on_path: true,
        }
    }

    /// The arguments of `python` on an equivalent command line.
    pub fn words(&self) -> Vec<&str> {
        let call = match (self.kind, &self.script) {
            (RunnerKind::Pytest, _) => vec!["-m", "pytest"],
            (RunnerKind::Unittest, _) => vec!["-m", "unittest"],
            (RunnerKind::Django, Some(script)) => vec![script, "test"],
            (RunnerKind::Django, None) => vec!["-m", "django", "test"],
        };
        let before = self.python_args.iter().map(String::as_str);
        before
            .chain(call)
            .chain(self.args.iter().map(String::as_str))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(line: &str, python: Wanted, words: &str) {
        let call = parse(line).unwrap();
        assert_eq!(
            (call.python, call.runner.words().join(" ").as_str()),
            (python, words)
        );
    }

    #[test]
    fn runner_calls_are_understood() {
        check("pytest -k 'a or (b)'", Wanted::Any, "-m pytest -k a or (b)");
        check(
            "python3 -W error -Xdev -m unittest -v",
            Wanted::Any,
            "-W error -Xdev -m unittest -v",
        );
        check(
            "python3.12 -m pytest",
            Wanted::Program("python3.12".into()),
            "-m pytest",
        );
        check(
            "env/bin/pytest -q",
            Wanted::Program("env/bin/python".into()),
            "-m pytest -q",
        );
        for line in ["python -m django test a", "django-admin test a"] {
            check(line, Wanted::Any, "-m django test a");
        }
    }

    #[test]
    fn uv_and_poetry_are_seen_through() {
        check(
            "uv run --frozen --extra test --group=dev pytest -x",
            Wanted::Uv,
            "-m pytest -x",
        );
        check("uv run -m unittest", Wanted::Uv, "-m unittest");
        check(
            "uv run manage.py test shop",
            Wanted::Uv,
            "manage.py test shop",
        );
        check("poetry run python -m pytest", Wanted::Poetry, "-m pytest");
    }

    #[test]
    fn leading_assignments_are_variables() {
        let call = parse("PYTHONPATH=src A='b c' pytest").unwrap();
        assert_eq!(
            call.variables,
            [
                ("PYTHONPATH".into(), "src".into()),
                ("A".into(), "b c".into())
            ]
        );
    }

    #[test]
    fn anything_else_is_left_to_the_shell() {
        for line in [
            "make test",
            "pytest && mypy",
            "pytest tests/*.py",
            "pytest \"$DIR\"",
            "python run.py",
            "django-admin check",
            "uv run --with hypothesis pytest",
            "pytest 'open",
            "python -I -m pytest",
            "",
        ] {
            assert_eq!(parse(line), None, "{line}");
        }
    }
}
