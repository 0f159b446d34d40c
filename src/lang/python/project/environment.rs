//! The interpreter of one package, and the variables that make its tests load a copy.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::command::{self, Call, Wanted};
use super::interpreter::{self, Interpreter};
use super::redirect::{Imports, Redirection};
use super::{Runner, RunnerKind, TestCommand, discovery, set_up};
use crate::lang::Context;
use crate::lang::command_line::quoted;
use crate::model::{Error, Result};
use crate::sandbox::{Launch, ProjectCopy};
use crate::settings::Services;

#[derive(Debug)]
pub struct Environment {
    pub interpreter: Interpreter,
    /// Where its tests run.
    pub folder: PathBuf,
    /// Where the files that affect a verdict are known to be. A run may find more.
    pub inputs: Vec<PathBuf>,
    /// The package's folder.
    home: PathBuf,
    imports: Imports,
    call: Option<Call>,
}

impl Environment {
    /// `package` and `sources` are relative to the project folder.
    pub fn find(package: &str, sources: &[String], context: &Context) -> Result<Self> {
        let settings = context.settings;
        let snapshot = context.snapshot()?;
        let home: PathBuf = settings.project.join(package).components().collect();
        let folder = settings
            .testing
            .working_dir
            .as_ref()
            .unwrap_or(&home)
            .clone();
        if !folder.starts_with(snapshot.root()) {
            return Err(Error::new(
                format!(
                    "the working folder {} is outside the repository",
                    folder.display()
                ),
                "Set `working_dir` to a folder inside it, since tests run in a copy.",
            ));
        }
        let tests = settings.testing.tests.iter();
        let inputs = tests.map(|test| settings.project.join(test));
        let call = settings.testing.command.as_deref().and_then(command::parse);
        let wanted = call.as_ref().map_or(&Wanted::Any, |call| &call.python);
        let upwards: Vec<_> = home
            .ancestors()
            .filter(|f| f.starts_with(snapshot.root()))
            .collect();
        let program = match (&settings.testing.python, wanted) {
            (Some(python), _) => python.clone(),
            (None, Wanted::Any) => interpreter::locate(&upwards, || {
                // Poetry keeps its environments outside the project.
                let is_locked = upwards.iter().any(|it| it.join("poetry.lock").is_file());
                is_locked.then(|| poetry_python(&upwards, context).ok())?
            })?,
            (None, Wanted::Program(path)) if path.contains('/') => folder.join(path),
            (None, Wanted::Program(name)) => name.into(),
            (None, Wanted::Uv) => uv_python(&upwards)?,
            (None, Wanted::Poetry) => poetry_python(&upwards, context)?,
        };
        let configured = settings.services.variables(0).into_iter();
        let mut variables = variables(call.as_ref());
        variables.extend(configured.map(|(name, value)| (name, value.into())));
        let interpreter = Interpreter::describe(&program, &folder, &variables, &context.stop)?;
        let sources = Vec::from_iter(sources.iter().map(|source| settings.project.join(source)));
        Ok(Self {
            imports: Imports::of(&sources, &interpreter, &snapshot),
            interpreter,
            inputs: inputs.chain([home.clone()]).collect(),
            folder,
            home,
            call,
        })
    }

    /// `test_files` are relative to the package's folder.
    pub fn test_command(&self, test_files: &[String], context: &Context) -> Result<TestCommand> {
        let testing = &context.settings.testing;
        let test_files = &self.as_seen_by_tests(&self.home, test_files);
        let mut chosen = self.as_seen_by_tests(&context.settings.project, &testing.tests);
        // From above the package, a runner would find its neighbours' tests too.
        if chosen.is_empty() && testing.command.is_none() && !self.folder.starts_with(&self.home) {
            chosen = self.as_seen_by_tests(&self.home, &[".".to_owned()]);
        }
        let chosen = &chosen;
        let Some(line) = &testing.command else {
            let mut runner =
                discovery::runner(&self.folder, test_files, chosen, &self.interpreter)?;
            runner.args.extend(testing.args.iter().cloned());
            return Ok(runner.into());
        };
        let chosen = &[&chosen[..], &testing.args].concat();
        let mut runner = self.call.as_ref().map(|call| call.runner.clone());
        let Some(runner_call) = &mut runner else {
            if chosen.is_empty() {
                return Ok(TestCommand {
                    line: line.clone(),
                    runner,
                });
            }
            return Err(Error::new(
                format!("fang cannot pass --tests or test arguments on to `{line}`"),
                "Put them in the command itself.",
            ));
        };
        runner_call.args.extend(chosen.iter().cloned());
        if runner_call.kind == RunnerKind::Pytest && !self.interpreter.has_pytest {
            // A `pytest` on PATH may belong to another interpreter; the shell can still run it.
            if runner_call.cwd_on_path || which::which("pytest").is_err() {
                return Err(set_up::missing_runner(
                    "pytest",
                    &self.interpreter,
                    &self.folder,
                ));
            }
            runner = None;
        }
        let line = format!("{line} {}", quoted(chosen.iter().map(String::as_str)));
        Ok(TestCommand {
            line: line.trim_end().to_owned(),
            runner,
        })
    }

    /// For the tests that `first` passes over, unless the user has said what to run.
    pub fn second_command(
        &self,
        test_files: &[String],
        first: &TestCommand,
        context: &Context,
    ) -> Option<TestCommand> {
        let testing = &context.settings.testing;
        let is_chosen = testing.command.is_some() || testing.tests.len() + testing.args.len() > 0;
        let first = first.runner.as_ref().filter(|_| !is_chosen)?;
        let test_files = &self.as_seen_by_tests(&self.home, test_files);
        discovery::second_runner(&self.folder, test_files, first, &self.interpreter, context)
            .map(Runner::into)
    }

    /// Makes paths that are relative to `base` relative to the working folder. Ids stay as they are.
    fn as_seen_by_tests(&self, base: &Path, tests: &[String]) -> Vec<String> {
        let rebase = |test: &String| {
            let (path, id) = test.split_at(test.find("::").unwrap_or(test.len()));
            let path = Some(base.join(path)).filter(|it| base != self.folder && it.exists());
            match path.and_then(|it| pathdiff::diff_paths(it, &self.folder)) {
                Some(path) if path == Path::new("") => format!(".{id}"),
                Some(path) => format!("{}{id}", path.display()),
                None => test.clone(),
            }
        };
        tests.iter().map(rebase).collect()
    }

    /// Lays in `folder` what makes the processes of one worker load `copy`.
    pub fn redirect(&self, copy: &ProjectCopy, folder: &Path) -> Result<Redirection> {
        self.imports.create(&self.interpreter, copy, folder)
    }

    /// Makes `launch` run in `copy` and import from it, as it would in the project itself.
    pub fn enter(
        &self,
        copy: &ProjectCopy,
        redirection: &Redirection,
        services: &Services,
        launch: Launch,
    ) -> Launch {
        let mut launch = copy.isolate(launch).cwd(&copy.counterpart(&self.folder));
        if std::env::var_os("PYTHONHASHSEED").is_none() {
            launch = launch.env("PYTHONHASHSEED", "0");
        }
        let mut variables = variables(self.call.as_ref());
        let configured = services.variables(copy.worker()).into_iter();
        variables.extend(configured.map(|(name, value)| (name, value.into())));
        let assigned = variables.iter().rfind(|(name, _)| name == "PYTHONPATH");
        let python_path = (assigned.map(|(_, value)| value.clone()))
            .or_else(|| std::env::var_os("PYTHONPATH"))
            .filter(|it| !it.is_empty());
        // A child that starts with `python -S` runs no start-up hook that would redirect these.
        let entries = python_path.iter().flat_map(std::env::split_paths);
        let entries = entries.map(|entry| in_copy(&entry, copy).unwrap_or(entry));
        launch = launch.envs(variables).env("PYTHONPATH", "");
        let bin = self
            .interpreter
            .executable
            .parent()
            .unwrap_or(Path::new("/"));
        if let Some(venv) = bin.parent().filter(|venv| venv.join("pyvenv.cfg").exists()) {
            launch = launch
                .env("VIRTUAL_ENV", venv)
                .env("UV_PROJECT_ENVIRONMENT", venv);
        }
        let bins = (redirection.overlay.as_deref())
            .and_then(Path::parent)
            .into_iter()
            .chain([bin])
            .map(Path::to_owned);
        launch
            .search_first("PATH", bins)
            .search_first(
                "PYTHONPATH",
                [redirection.start_up.clone()].into_iter().chain(entries),
            )
            // A sync would point the user's environment at the copy.
            .env("UV_NO_SYNC", "1")
            // Stale bytecode can only be removed where it is expected.
            .env_remove("PYTHONPYCACHEPREFIX")
    }
}

/// The copy's own version of an absolute folder. Environments in the project are only linked.
fn in_copy(folder: &Path, copy: &ProjectCopy) -> Option<PathBuf> {
    let real = folder
        .canonicalize()
        .ok()
        .filter(|_| folder.is_absolute())?;
    let ours = copy.counterpart(&real).canonicalize().ok()?;
    ours.starts_with(copy.root()).then_some(ours)
}

fn variables(call: Option<&Call>) -> Vec<(String, OsString)> {
    let assigned = call.iter().flat_map(|call| &call.variables);
    assigned
        .map(|(name, value)| (name.clone(), value.into()))
        .collect()
}

/// The environment that `uv run` would use. Asking uv could create or change it.
fn uv_python(folders: &[&Path]) -> Result<PathBuf> {
    let name = std::env::var_os("UV_PROJECT_ENVIRONMENT").unwrap_or_else(|| ".venv".into());
    let active = std::env::var_os("VIRTUAL_ENV").map(PathBuf::from);
    let environments = folders
        .iter()
        .map(|folder| folder.join(&name))
        .chain(active);
    interpreter::in_environments(environments).ok_or_else(|| {
        Error::new(
            "the test command uses uv, but the project has no environment yet",
            "Run `uv sync` first.",
        )
    })
}

fn poetry_python(folders: &[&Path], context: &Context) -> Result<PathBuf> {
    let ask = Launch::new("poetry")
        .args(["env", "info", "--path"])
        .cwd(folders[0]);
    let finished = ask.run(None, &context.stop)?;
    let answer = String::from_utf8_lossy(&finished.stdout);
    interpreter::in_environments(answer.lines().map(PathBuf::from)).ok_or_else(|| {
        let cause = "the test command uses Poetry, but the project has no environment yet";
        Error::new(
            cause,
            "Run `poetry install` first, or name the interpreter with --python.",
        )
        .with_output(finished.output())
    })
}
