//! A project in a temp folder, and fang run on it.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub use crate::pythons::PYTHON;

pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

pub fn succeed(command: &mut Command) -> String {
    let output = command.stdin(Stdio::null()).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed:\n{stderr}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

pub struct Project {
    pub root: PathBuf,
    /// Holds the project, and fang's temp and cache folders.
    pub home: PathBuf,
    _folder: tempfile::TempDir,
}

impl Project {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let project = Self {
            root: home.join("project"),
            home,
            _folder: folder,
        };
        for name in ["project", "tmp"] {
            fs::create_dir(project.home.join(name)).unwrap();
        }
        for (path, text) in files {
            project.write(path, text);
        }
        project
    }

    /// A copy of a folder of this repository, such as `tests/fixtures/python/memoised`.
    pub fn copy_of(folder: &str) -> Self {
        let project = Self::with(&[]);
        for (path, bytes) in files_below(&Path::new(REPOSITORY).join(folder)) {
            project.write(&path, bytes);
        }
        project
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// An executable shell script.
    pub fn program(&self, path: &str, script: &str) {
        self.write(path, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(self.root.join(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.root.join(path)).unwrap();
        assert!(text.contains(old), "{path} does not hold {old}");
        self.write(path, text.replacen(old, new, 1));
    }

    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        files_below(&self.root)
    }

    pub fn git(&self, args: &[&str]) -> String {
        let identity = ["-c", "user.name=fang", "-c", "user.email=fang@example.com"];
        succeed(self.command("git").args(identity).args(args))
    }

    /// Commits everything, in a new repository on `main` if there is none.
    pub fn commit(&self) {
        self.git(&["init", "-q", "-b", "main"]);
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", "change"]);
    }

    /// A program in the project's folder, cut off from the settings of whoever runs the tests.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        for name in [
            "CARGO_BUILD_RUSTC_WORKSPACE_WRAPPER",
            "CARGO_PROFILE_DEV_INCREMENTAL",
            "COLUMNS",
            "CONDA_PREFIX",
            "GITHUB_BASE_REF",
            "PYTHONDONTWRITEBYTECODE",
            "PYTHONPATH",
        ] {
            command.env_remove(name);
        }
        command
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("TMPDIR", self.home.join("tmp"))
            .env("XDG_CACHE_HOME", self.home.join("cache"))
            .env("XDG_STATE_HOME", self.home.join("cache/state"))
            .env("VIRTUAL_ENV", PYTHON.ancestors().nth(2).unwrap());
        command
    }

    /// `line` holds the arguments, quoted as for a shell.
    pub fn fang_command(&self, line: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_fang"));
        command.args(shlex::split(line).unwrap());
        command
    }

    pub fn fang(&self, line: &str) -> Run {
        Run::of(&mut self.fang_command(line))
    }

    /// The JSON report of a run that must exit 0.
    pub fn report(&self, line: &str) -> Report {
        self.fang(&format!("{line} --json")).exits(0).report()
    }

    /// Runs both engines on everything, holds the fast one to the plain one, and returns its report.
    pub fn engines_agree(&self, flags: &str) -> Report {
        let before = self.files();
        let fast = self.report(&format!("run --all --no-cache {flags}"));
        // Each further worker would repeat the baseline.
        let plain = self.report(&format!("run --all --no-cache --engine plain -j1 {flags}"));
        fast.agrees_with(&plain);
        assert!(before == self.files(), "fang changed the project's files");
        fast
    }
}

/// Leaves out what fang, git and the languages' tools keep for themselves.
fn files_below(root: &Path) -> BTreeMap<String, Vec<u8>> {
    let is_state = |name: &std::ffi::OsStr| {
        [".fang", ".git", ".venv", "target"]
            .iter()
            .any(|state| name == *state)
    };
    let mut walk = ignore::WalkBuilder::new(root);
    walk.standard_filters(false)
        .filter_entry(move |entry| entry.depth() == 0 || !is_state(entry.file_name()));
    let paths = walk.build().map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| {
        (
            path.strip_prefix(root).unwrap().display().to_string(),
            fs::read(path).unwrap(),
        )
    };
    paths.filter(|path| path.is_file()).map(read).collect()
}

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Looks in both streams, wherever lines were wrapped.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let output = format!("{}\n{}", self.stdout, self.stderr);
        let unwrapped = Vec::from_iter(output.split_whitespace()).join(" ");
        assert!(unwrapped.contains(text), "no `{text}` in:\n{output}");
        self
    }

    pub fn report(&self) -> Report {
        Report(serde_json::from_str(&self.stdout).unwrap())
    }
}

impl From<std::process::Output> for Run {
    fn from(output: std::process::Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

pub struct Report(pub Value);

impl Report {
    pub fn mutants(&self) -> &[Value] {
        self.0["mutants"].as_array().unwrap()
    }

    /// On whether each mutant is detected.
    #[track_caller]
    pub fn agrees_with(&self, other: &Self) {
        assert!(!self.mutants().is_empty());
        assert_eq!(self.mutants().len(), other.mutants().len());
        let pairs = self.mutants().iter().zip(other.mutants());
        let differing = pairs.filter(|(ours, theirs)| meaning(ours) != meaning(theirs));
        let differing: Vec<_> = differing
            .map(|(ours, theirs)| (describe(ours), describe(theirs)))
            .collect();
        assert!(differing.is_empty(), "the verdicts differ: {differing:#?}");
    }

    pub fn count(&self, status: &str) -> u64 {
        self.0["counts"][status].as_u64().unwrap()
    }

    /// The one mutant that makes a line read `line`, indentation aside.
    #[track_caller]
    pub fn mutant(&self, line: &str) -> &Value {
        let found: Vec<_> = self
            .mutants()
            .iter()
            .filter(|mutant| edited_line(mutant) == line)
            .collect();
        let all = || Vec::from_iter(self.mutants().iter().map(describe));
        assert_eq!(found.len(), 1, "`{line}` among {:#?}", all());
        found[0]
    }

    /// The undetected mutants that make a line read `line`.
    pub fn undetected(&self, line: &str) -> impl Iterator<Item = &Value> {
        let mutants = self.mutants().iter();
        mutants.filter(move |mutant| !mutant["why"].is_null() && edited_line(mutant) == line)
    }

    #[track_caller]
    pub fn status(&self, line: &str) -> &str {
        self.mutant(line)["status"].as_str().unwrap()
    }
}

fn edited_line(mutant: &Value) -> String {
    let parts =
        ["line_prefix", "replacement", "line_suffix"].map(|key| mutant[key].as_str().unwrap());
    parts.concat().trim().to_owned()
}

fn describe(mutant: &Value) -> String {
    let text = |key: &str| mutant[key].as_str().unwrap_or_default();
    let place = format!("{}:{}", text("path"), mutant["line"]);
    format!(
        "{place} `{}` {} {}{}",
        edited_line(mutant),
        text("status"),
        text("killed_by"),
        text("detail")
    )
}

/// What a status means for the score. Any other status than these is a failure of the test.
fn meaning(mutant: &Value) -> &'static str {
    match mutant["status"].as_str().unwrap() {
        "killed" | "timeout" | "crashed" => "detected",
        "survived" | "unreached" => "undetected",
        "not_compiled" => "not compiled",
        "unviable" => "unviable",
        _ => panic!("no verdict: {}", describe(mutant)),
    }
}
