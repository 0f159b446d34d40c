//! Answers from the `git` program, whose plumbing commands ignore most of the user's settings.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{Location, Stored, Target, Tracked, path_of};
use crate::model::{Error, IoContext, LineSet, Result};
use crate::sandbox::{Exit, Finished, Launch, Stop};
use crate::scope::{Lines, hunks, patch};

/// Nothing may start a daemon, run a hook or write beside the user's index.
const SETTINGS: &[&str] = &[
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.splitIndex=false",
    "core.safecrlf=false",
    "gc.auto=0",
    "maintenance.auto=false",
];
/// Hooks inherit some of these, and they would lead to another repository or change the output.
const UNSET: &[&str] = &[
    "GIT_COMMON_DIR",
    "GIT_DIFF_OPTS",
    "GIT_DIR",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_WORK_TREE",
];
const PATCH_OPTIONS: &[&str] = &[
    "--patch",
    "--unified=0",
    "--text",
    "--relative",
    "--no-prefix",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--diff-algorithm=myers",
    "--indent-heuristic",
    "--ignore-cr-at-eol",
    "--ignore-submodules",
    "--find-renames",
    "-l10000",
    "--irreversible-delete",
    "--diff-filter=ADMRT",
];

#[derive(Clone)]
pub struct Program {
    git: Launch,
    location: Location,
    stop: Stop,
}

impl Program {
    pub fn new(location: &Location, stop: &Stop) -> Self {
        let git = Launch::new("git")
            .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]))
            .cwd(&location.project())
            .env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_TERMINAL_PROMPT", "0")
            .keep_all_stdout();
        Self {
            git: UNSET.iter().fold(git, Launch::env_remove),
            location: location.clone(),
            stop: stop.clone(),
        }
    }

    #[cfg(test)]
    pub fn uninstalled(mut self) -> Self {
        self.git = Launch::new(self.location.work_tree.join("no-git"));
        self
    }

    pub fn ignores_project(&self) -> Result<bool> {
        Ok(self.answer(&["check-ignore", "."])?.is_some())
    }

    pub fn is_shallow(&self) -> Result<bool> {
        Ok(self.lines(&["rev-parse", "--is-shallow-repository"])? == ["true"])
    }

    pub fn references(&self) -> Result<Vec<String>> {
        self.lines(&["for-each-ref", "--format=%(refname)"])
    }

    pub fn remotes(&self) -> Result<Vec<String>> {
        self.lines(&["remote"])
    }

    pub fn symbolic_target(&self, name: &str) -> Result<Option<String>> {
        self.answer(&["symbolic-ref", "--quiet", name])
    }

    pub fn commit(&self, revision: &str) -> Result<Option<String>> {
        if revision.starts_with(['-', '^']) || revision.contains('\0') {
            return Ok(None);
        }
        let commit = format!("{revision}^{{commit}}");
        let git = self.git.clone().env("GIT_NO_LAZY_FETCH", "1");
        let finished = self.run(git.args(["rev-parse", "--verify", "--quiet", &commit]))?;
        if finished.succeeded() {
            return Ok(text_lines(&finished.stdout).pop());
        }
        // Some unknown revisions end git in the same way as a repository that it cannot read.
        self.output(self.command(&["rev-parse", "--git-dir"]))?;
        Ok(None)
    }

    pub fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>> {
        self.answer(&["merge-base", one, other])
    }

    pub fn tracked(&self) -> Result<Vec<Tracked>> {
        let list = |git: &Self| git.output(git.command(&["ls-files", "--stage", "-z"]));
        let listing = self.on_scratch_copy(list)?;
        let tracked = |(path, stored)| Tracked {
            path,
            submodule_commit: commit_of(stored),
        };
        let entries = records(&listing).filter_map(|record| listed(record, 1));
        Ok(entries.map(tracked).collect())
    }

    pub fn unstaged(&self) -> Result<Vec<PathBuf>> {
        let command = [
            "ls-files",
            "--modified",
            "--others",
            "--exclude-standard",
            "-z",
        ];
        let listing = self.on_scratch_copy(|git| git.output(git.command(&command)))?;
        Ok(records(&listing).map(|it| path_of(it).to_owned()).collect())
    }

    pub fn stored(&self, commit: &str) -> Result<Vec<(PathBuf, Stored)>> {
        let command = ["ls-tree", "-r", "-z", "--full-tree", commit];
        let listing = self.on_scratch_copy(|git| git.output(git.command(&command)))?;
        Ok(records(&listing).filter_map(|r| listed(r, 2)).collect())
    }

    pub fn blob(&self, id: &str) -> Result<Vec<u8>> {
        self.on_scratch_copy(|git| git.output(git.command(&["cat-file", "blob", id])))
    }

    pub fn submodule_commit(&self, commit: &str, path: &Path) -> Result<Option<String>> {
        let command = ["--literal-pathspecs", "ls-tree", "-z", commit, "--"];
        let listing = self.on_scratch_copy(|git| git.output(git.command(&command).arg(path)))?;
        let entry = records(&listing).find_map(|record| listed(record, 2));
        Ok(entry.and_then(|(_, stored)| commit_of(stored)))
    }

    pub fn changes(
        &self,
        base: Option<&str>,
        target: Target,
        is_wanted: &dyn Fn(&Path) -> bool,
    ) -> Result<Lines> {
        self.on_scratch_copy(|git| {
            let base = match base {
                Some(commit) => commit.to_owned(),
                None => git
                    .lines(&["hash-object", "-t", "tree", "--stdin"])?
                    .concat(),
            };
            match target {
                Target::WorkingTree => git.working_changes(&base, is_wanted),
                Target::Index => git.staged_changes(&base),
            }
        })
    }

    fn working_changes(&self, base: &str, is_wanted: &dyn Fn(&Path) -> bool) -> Result<Lines> {
        let others = ["ls-files", "--others", "--exclude-standard", "-z"];
        let others = self.output(self.command(&others))?;
        // A name with a trailing slash is another repository.
        let untracked: Vec<_> = records(&others)
            .filter(|name| !name.ends_with(b"/") && is_wanted(path_of(name)))
            .collect();
        let deleted = [
            "diff-index",
            "--name-only",
            "--diff-filter=D",
            base,
            "--",
            ".",
        ];
        let mut changed = Lines::new();
        if untracked.is_empty() || self.lines(&deleted)?.is_empty() {
            let whole = |name: &&[u8]| (path_of(name).to_owned(), LineSet::all());
            changed.extend(untracked.iter().map(whole));
        } else {
            // Git looks for the new name of a deleted file only in the index.
            let add = self
                .command(&["--literal-pathspecs", "add", "--intent-to-add", "--sparse"])
                .args(["--pathspec-from-file=-", "--pathspec-file-nul"]);
            self.output(add.input(untracked.join(&0)))?;
        }
        for (path, hunks) in self.diff(&["diff-index"], Some(base))? {
            changed.insert(path, hunks::added(&hunks));
        }
        Ok(changed)
    }

    fn staged_changes(&self, base: &str) -> Result<Lines> {
        let staged = self.diff(&["diff-index", "--cached"], Some(base))?;
        let mut changed: Lines = staged
            .into_iter()
            .map(|(path, hunks)| (path, hunks::added(&hunks)))
            .collect();
        for (path, hunks) in self.diff(&["diff-files", "-0"], None)? {
            if let Some(lines) = changed.get_mut(&path) {
                *lines = hunks::carry(lines, &hunks);
            }
        }
        Ok(changed)
    }

    fn diff(
        &self,
        command: &[&str],
        base: Option<&str>,
    ) -> Result<Vec<(PathBuf, Vec<hunks::Hunk>)>> {
        let git = self.command(command).args(PATCH_OPTIONS).args(base);
        let output = self.output(git.args(["--", "."]))?;
        // Git lists conflicts in the index apart from the diff, which may then be empty.
        let mut lines = output.split(|&byte| byte == b'\n');
        if !lines.any(|line| line.starts_with(b"diff --git ")) {
            return Ok(Vec::new());
        }
        let entries = patch::parse(&output).map_err(|why| {
            Error::new(
                format!("cannot read the diff that git printed: {why}"),
                "Update git, or choose the files with `--paths`.",
            )
        })?;
        let mut files = Vec::new();
        for entry in entries {
            let old = entry.renamed_from.as_deref();
            let is_gone = |it: &&Path| self.location.project().join(it).symlink_metadata().is_err();
            let gone = old
                .or(entry.is_deleted.then_some(&entry.name))
                .filter(is_gone);
            files.extend(gone.map(|it| (it.to_owned(), Vec::new())));
            files.extend((!entry.is_deleted).then_some((entry.name, entry.hunks)));
        }
        Ok(files)
    }

    /// Works with a copy of the index and a temporary object store in front of the real one,
    /// which is where a partial clone then puts the objects that it has to fetch.
    fn on_scratch_copy<T>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let git_path = |name| -> Result<PathBuf> {
            let path = self.output(self.command(&["rev-parse", "--git-path", name]))?;
            let path = path.strip_suffix(b"\n").unwrap_or(&path);
            Ok(self.location.project().join(path_of(path)))
        };
        let (index, objects) = (git_path("index")?, git_path("objects")?);
        let hook_index = index.parent().and_then(|git| self.location.hook_index(git));
        let temp = std::env::temp_dir();
        let scratch = tempfile::tempdir().or_cannot("create a folder in", &temp)?;
        let index = hook_index.unwrap_or(index);
        fill_scratch(scratch.path(), &index, &objects).or_cannot("copy git's index to", &temp)?;
        let mut copy = self.clone();
        copy.git = copy
            .git
            .env("GIT_INDEX_FILE", scratch.path().join("index"))
            .env("GIT_OBJECT_DIRECTORY", scratch.path().join("objects"));
        work(&copy)
    }

    fn command(&self, args: &[&str]) -> Launch {
        self.git.clone().args(args)
    }

    fn lines(&self, args: &[&str]) -> Result<Vec<String>> {
        Ok(text_lines(&self.output(self.command(args))?))
    }

    /// For commands that exit with 1 to say that there is no answer.
    fn answer(&self, args: &[&str]) -> Result<Option<String>> {
        let finished = self.run(self.command(args))?;
        match finished.exit {
            Exit::Code(1) => Ok(None),
            _ => Ok(text_lines(&self.stdout_of(finished)?).pop()),
        }
    }

    fn output(&self, git: Launch) -> Result<Vec<u8>> {
        self.stdout_of(self.run(git)?)
    }

    fn run(&self, git: Launch) -> Result<Finished> {
        git.run(None, &self.stop).map_err(|error| match error {
            Error::Stopped => error,
            Error::Problem(problem) => Error::new(
                format!("this repository needs the git program, but fang {problem}"),
                "Install git, or use `--all` or `--paths`, which need none.",
            ),
        })
    }

    fn stdout_of(&self, finished: Finished) -> Result<Vec<u8>> {
        if finished.succeeded() {
            return Ok(finished.stdout);
        }
        let top = self.location.work_tree.display();
        let error = Error::new(
            format!("git cannot read the repository in {top}"),
            "Mend what git reports, or use `--all` or `--paths`, which need no git.",
        );
        Err(error.with_output(String::from_utf8_lossy(&finished.stderr)))
    }
}

fn fill_scratch(scratch: &Path, index: &Path, objects: &Path) -> std::io::Result<()> {
    let info = scratch.join("objects/info");
    fs::create_dir_all(&info)?;
    fs::write(info.join("alternates"), objects.as_os_str().as_bytes())?;
    let modified = match index.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        found => found?.modified()?,
    };
    let mut copy = File::create(scratch.join("index"))?;
    std::io::copy(&mut File::open(index)?, &mut copy)?;
    // Git goes by this time to tell which entries may hide an edit made in the same instant.
    copy.set_modified(modified)
}

fn text_lines(output: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(output);
    text.lines().map(str::to_owned).collect()
}

fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    let records = output.split(|&byte| byte == 0);
    records.filter(|record| !record.is_empty())
}

/// Reads a mode and other fields, one of which is an id, then a tab and a path.
fn listed(record: &[u8], id_field: usize) -> Option<(PathBuf, Stored)> {
    let tab = record.iter().position(|&byte| byte == b'\t')?;
    let fields = Vec::from_iter(str::from_utf8(&record[..tab]).ok()?.split(' '));
    let mode = i32::from_str_radix(fields[0], 8).ok()?;
    let stored = Stored::new(mode, (*fields.get(id_field)?).to_owned());
    Some((path_of(&record[tab + 1..]).to_owned(), stored))
}

fn commit_of(stored: Stored) -> Option<String> {
    match stored {
        Stored::Submodule(commit) => Some(commit),
        Stored::File(_) | Stored::Link(_) => None,
    }
}
