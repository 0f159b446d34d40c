//! The interpreter of one package, and the variables that make its tests load a copy.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::command::{self, Call, Wanted};
use super::interpreter::{self, Interpreter};
use super::{RunnerKind, TestCommand, discovery, overlay};
use crate::lang::Context;
use crate::model::{Error, IoContext, Result};
use crate::sandbox::{Launch, ProjectCopy};
use crate::settings::Settings;

#[derive(Debug)]
pub struct Environment {
    pub interpreter: Interpreter,
    /// The package's folder, where its tests run.
    pub folder: PathBuf,
    /// Folders of the user's that imports start from, and whose copies must come first.
    import_roots: Vec<PathBuf>,
    /// The interpreter finds the project's modules by itself, from any folder.
    is_installed: bool,
    call: Option<Call>,
}

impl Environment {
    /// `package` and `sources` are relative to the project folder.
    pub fn find(package: &str, sources: &[String], context: &Context) -> Result<Self> {
        let settings = context.settings;
        let snapshot = context.snapshot()?;
        let folder: PathBuf = settings.project.join(package).components().collect();
        let call = settings.testing.command.as_deref().and_then(command::parse);
        let wanted = call.as_ref().map_or(&Wanted::Any, |call| &call.python);
        let upwards: Vec<_> = folder
            .ancestors()
            .filter(|f| f.starts_with(snapshot.root()))
            .collect();
        let program = match (&settings.testing.python, wanted) {
            (Some(python), _) => python.clone(),
            (None, Wanted::Any) => interpreter::locate(&upwards)?,
            (None, Wanted::Program(path)) if path.contains('/') => folder.join(path),
            (None, Wanted::Program(name)) => name.into(),
            (None, Wanted::Uv) => uv_python(&upwards)?,
            (None, Wanted::Poetry) => poetry_python(&upwards, context)?,
        };
        let tops: BTreeSet<_> = sources
            .iter()
            .map(|s| top_level(&settings.project.join(s)))
            .collect();
        let modules: Vec<_> = tops
            .iter()
            .map(|top| module_name(top))
            .chain(["pytest".into()])
            .collect();
        let variables = variables(call.as_ref());
        let interpreter =
            Interpreter::describe(&program, &folder, &variables, &modules, &context.stop)?;

        let mut import_roots = interpreter.search_path.clone();
        let mut is_installed = import_roots.iter().any(|root| snapshot.copies(root));
        for top in &tops {
            let places = interpreter
                .modules
                .get(&module_name(top))
                .map_or(&[][..], Vec::as_slice);
            let has_twin = places.iter().any(|place| is_site_package(place));
            is_installed |= !places.is_empty();
            // An editable install may use a finder and no path entry; a regular one is stale.
            if places.contains(top) || (has_twin && top.parent() == Some(&folder)) {
                import_roots.extend(top.parent().map(Path::to_owned));
            }
        }
        let src = folder.join("src");
        if tops.iter().any(|top| top.starts_with(&src) && *top != src) {
            import_roots.push(src);
        }
        let mut seen = BTreeSet::new();
        import_roots.retain(|root| snapshot.copies(root) && seen.insert(root.clone()));
        Ok(Self {
            interpreter,
            folder,
            import_roots,
            is_installed,
            call,
        })
    }

    pub fn test_command(&self, test_files: &[String], context: &Context) -> Result<TestCommand> {
        let chosen = &context.settings.testing.tests;
        let Some(line) = &context.settings.testing.command else {
            let runner = discovery::runner(&self.folder, test_files, chosen, &self.interpreter)?;
            let line = format!("python {}", quoted(runner.words()));
            return Ok(TestCommand {
                line,
                runner: Some(runner),
            });
        };
        let mut runner = self.call.as_ref().map(|call| call.runner.clone());
        let Some(runner_call) = &mut runner else {
            if chosen.is_empty() {
                return Ok(TestCommand {
                    line: line.clone(),
                    runner,
                });
            }
            return Err(Error::new(
                format!("fang cannot pass --tests on to `{line}`"),
                "Name the tests in the command itself, and drop --tests.",
            ));
        };
        runner_call.args.extend(chosen.iter().cloned());
        if runner_call.kind == RunnerKind::Pytest && !self.interpreter.can_import("pytest") {
            // A `pytest` on PATH may belong to another interpreter; the shell can still run it.
            if runner_call.cwd_on_path || which::which("pytest").is_err() {
                return Err(discovery::pytest_missing(&self.interpreter));
            }
            runner = None;
        }
        let line = format!("{line} {}", quoted(chosen.iter().map(String::as_str)));
        Ok(TestCommand {
            line: line.trim_end().to_owned(),
            runner,
        })
    }

    /// The folders whose files can affect a verdict.
    pub fn inputs(&self, settings: &Settings) -> Vec<PathBuf> {
        let roots = self
            .import_roots
            .iter()
            .filter(|root| !root.starts_with(&self.folder));
        let tests = settings
            .testing
            .tests
            .iter()
            .map(|test| settings.project.join(test));
        roots
            .cloned()
            .chain(tests)
            .chain([self.folder.clone()])
            .collect()
    }

    /// For an installed project, lays in `folder` an interpreter that loads `copy`, and returns it.
    pub fn overlay(&self, copy: &ProjectCopy, folder: &Path) -> Result<Option<PathBuf>> {
        if !self.is_installed {
            return Ok(None);
        }
        let roots: Vec<_> = self
            .import_roots
            .iter()
            .map(|root| copy.counterpart(root))
            .collect();
        overlay::lay(folder, &self.interpreter, &roots).or_cannot("create", folder)?;
        Ok(Some(folder.join("bin/python")))
    }

    /// Makes `launch` run in `copy` and import from it, as it would in the project itself.
    pub fn enter(&self, copy: &ProjectCopy, overlay: Option<&Path>, launch: Launch) -> Launch {
        let mut launch = copy.isolate(launch).cwd(&copy.counterpart(&self.folder));
        if std::env::var_os("PYTHONHASHSEED").is_none() {
            launch = launch.env("PYTHONHASHSEED", "0");
        }
        for (name, value) in variables(self.call.as_ref()) {
            launch = launch.env(name, value);
        }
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
        let bins = overlay
            .and_then(Path::parent)
            .into_iter()
            .chain([bin])
            .map(Path::to_owned);
        launch
            .search_first("PATH", bins)
            .search_first(
                "PYTHONPATH",
                self.import_roots.iter().map(|root| copy.counterpart(root)),
            )
            // A sync would point the user's environment at the copy.
            .env("UV_NO_SYNC", "1")
            // Stale bytecode can only be removed where it is expected.
            .env_remove("PYTHONPYCACHEPREFIX")
    }
}

fn variables(call: Option<&Call>) -> Vec<(String, OsString)> {
    let assigned = call.iter().flat_map(|call| &call.variables);
    assigned
        .map(|(name, value)| (name.clone(), value.into()))
        .collect()
}

fn quoted<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    shlex::Quoter::new()
        .allow_nul(true)
        .join(words)
        .unwrap_or_default()
}

/// The outermost package folder that holds `source`, or else the file itself.
fn top_level(source: &Path) -> PathBuf {
    let packages = source
        .ancestors()
        .skip(1)
        .take_while(|f| f.join("__init__.py").exists());
    packages.last().unwrap_or(source).to_owned()
}

fn module_name(top: &Path) -> String {
    // `find_spec` would import the parent of a dotted name.
    top.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .replace('.', "-")
}

fn is_site_package(path: &Path) -> bool {
    path.iter()
        .any(|folder| folder == "site-packages" || folder == "dist-packages")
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
