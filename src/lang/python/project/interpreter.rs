//! The project's own Python: finding it, and asking it things that need no test.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::model::{Error, Result};
use crate::sandbox::{Launch, Stop};

const DESCRIBE: &str = include_str!("../runtime/describe.py");
const SAME_CODE: &str = include_str!("../runtime/same_code.py");
const COMPILE_CHECK: &str = include_str!("../runtime/compile_check.py");
const OLDEST: [u32; 2] = [3, 9];
const DESCRIBE_TIMEOUT: Duration = Duration::from_secs(60);
const CHOOSE_ANOTHER: &str = "Activate the project's environment, or name its interpreter (3.9 or later) with --python or in the package's config.";

#[derive(Debug, Deserialize)]
pub struct Interpreter {
    pub executable: PathBuf,
    /// The interpreter that a virtual environment was made from.
    pub base_executable: PathBuf,
    implementation: String,
    pub version: [u32; 3],
    pub site_folders: Vec<PathBuf>,
    /// Where a new virtual environment would keep its packages, relative to its folder.
    pub venv_site_packages: PathBuf,
    pub search_path: Vec<PathBuf>,
    installed: Vec<String>,
    pub has_pytest: bool,
    pub has_django: bool,
    /// Whether `DJANGO_SETTINGS_MODULE` is set for the tests.
    pub has_django_settings: bool,
    /// Some editable installs work through these.
    pub has_import_hooks: bool,
}

/// A text, and the ways to edit it before it is compiled.
#[derive(Serialize)]
pub struct Variants<'a> {
    pub text: Cow<'a, str>,
    /// For each variant its edits in order of position: start and end in bytes, and the new text.
    pub edits: Vec<Vec<(usize, usize, &'a str)>>,
}

impl<'a> Variants<'a> {
    pub fn unedited(text: &'a str) -> Self {
        Self {
            text: text.into(),
            edits: vec![Vec::new()],
        }
    }
}

/// Why a source does not compile.
#[derive(Debug, Deserialize)]
pub struct Refusal {
    pub line: Option<u32>,
    pub reason: String,
}

/// The active environment's interpreter, else that of a `.venv` in one of `folders`, else the
/// one that `managed` finds, else PATH's.
pub fn locate(folders: &[&Path], managed: impl FnOnce() -> Option<PathBuf>) -> Result<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    // Conda activates `base` in every shell, so that one says nothing about the project.
    let is_conda_base = variable("CONDA_DEFAULT_ENV").is_some_and(|name| name == "base");
    let conda = variable("CONDA_PREFIX").filter(|_| !is_conda_base);
    let active = [variable("VIRTUAL_ENV"), conda]
        .into_iter()
        .flatten()
        .map(PathBuf::from);
    let local = folders
        .iter()
        .flat_map(|folder| [folder.join(".venv"), folder.join("venv")]);
    in_environments(active.chain(local))
        .or_else(managed)
        .or_else(|| {
            ["python3", "python"]
                .into_iter()
                .find_map(|name| which::which(name).ok())
        })
        .ok_or_else(|| Error::new("no Python interpreter was found", CHOOSE_ANOTHER))
}

pub fn in_environments(environments: impl Iterator<Item = PathBuf>) -> Option<PathBuf> {
    environments
        .map(|folder| folder.join("bin/python"))
        .find(|python| python.exists())
}

impl Interpreter {
    pub fn describe(
        program: &Path,
        folder: &Path,
        variables: &[(String, OsString)],
        stop: &Stop,
    ) -> Result<Self> {
        let program = which::which(program).map_err(|_| {
            let cause = format!("the Python interpreter {} was not found", program.display());
            Error::new(cause, CHOOSE_ANOTHER)
        })?;
        let launch = Launch::new(&program)
            .args(["-B", "-c", DESCRIBE])
            .cwd(folder);
        let launch = variables
            .iter()
            .fold(launch, |launch, (name, value)| launch.env(name, value));
        let found: Self = answer(&program, launch, Some(DESCRIBE_TIMEOUT), stop)?;
        if found.version[..2] < OLDEST[..] {
            let cause = format!(
                "{} is {}, which is too old",
                program.display(),
                found.version()
            );
            return Err(Error::new(cause, CHOOSE_ANOTHER));
        }
        Ok(found)
    }

    pub fn version(&self) -> String {
        let [major, minor, patch] = self.version;
        format!("Python {major}.{minor}.{patch}")
    }

    /// A text that changes with the interpreter, its packages and import path.
    pub fn identity(&self) -> String {
        format!(
            "{} {} {} {:?}",
            self.implementation,
            self.version(),
            self.installed.join(" "),
            (&self.base_executable, &self.search_path)
        )
    }

    /// One answer for each variant of each source.
    pub fn compile(&self, sources: &[Variants], stop: &Stop) -> Result<Vec<Option<Refusal>>> {
        self.ask_of_each(COMPILE_CHECK, sources, stop)
    }

    /// For each variant, which must be one edit, whether it compiles to what its source does.
    pub fn gives_same_code(&self, sources: &[Variants], stop: &Stop) -> Result<Vec<bool>> {
        self.ask_of_each(SAME_CODE, sources, stop)
    }

    fn ask_of_each<T: DeserializeOwned>(
        &self,
        script: &str,
        sources: &[Variants],
        stop: &Stop,
    ) -> Result<Vec<T>> {
        if sources.is_empty() {
            return Ok(Vec::new());
        }
        let input = serde_json::to_vec(sources).unwrap_or_default();
        let launch = Launch::new(&self.executable)
            .args(["-ISB", "-c", script])
            .input(input);
        answer(&self.executable, launch, None, stop)
    }
}

/// The last line of output, since start-up hooks may print before it.
fn answer<T: DeserializeOwned>(
    program: &Path,
    launch: Launch,
    timeout: Option<Duration>,
    stop: &Stop,
) -> Result<T> {
    let finished = launch.keep_all_stdout().run(timeout, stop)?;
    let mut lines = finished.stdout.rsplit(|&byte| byte == b'\n');
    lines
        .find_map(|line| serde_json::from_slice(line).ok())
        .ok_or_else(|| {
            let cause = format!(
                "{} is not a working Python 3 interpreter",
                program.display()
            );
            Error::new(cause, CHOOSE_ANOTHER).with_output(finished.output())
        })
}
