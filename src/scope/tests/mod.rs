//! Temporary repositories, and the checks that hold libgit2 and the `git` program to one answer.

mod bases;
mod checkouts;
mod diff_files;
mod diffs;
mod files;
mod properties;
mod words;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use tempfile::TempDir;

use super::*;
use crate::model::Error;

/// A folder to run commands in, which is also the project.
struct Folder {
    path: PathBuf,
    temp: Rc<TempDir>,
}

impl Folder {
    fn new() -> Self {
        let temp = Rc::new(tempfile::tempdir().unwrap());
        let path = temp.path().canonicalize().unwrap();
        Self { path, temp }.at("project")
    }

    /// A repository with no commits, on `main`.
    fn repository() -> Self {
        let folder = Self::new();
        folder.sh("git init -q -b main");
        folder
    }

    /// A repository on `feature`, after one commit on `main` of what the script makes.
    fn branched(script: &str) -> Self {
        let folder = Self::repository();
        folder.commit(script).sh("git checkout -qb feature");
        folder
    }

    fn at(&self, relative: &str) -> Self {
        fs::create_dir_all(self.path.join(relative)).unwrap();
        Self {
            path: self.path.join(relative).canonicalize().unwrap(),
            temp: Rc::clone(&self.temp),
        }
    }

    /// A clone on this branch, of a remote whose default branch is `main`.
    fn cloned(&self, options: &str) -> Self {
        self.sh(&format!(
            r#"branch=$(git branch --show-current); git config uploadpack.allowFilter true
            git symbolic-ref HEAD refs/heads/main
            git clone -q -b "$branch" {options} "file://$PWD" ../clone
            git symbolic-ref HEAD "refs/heads/$branch""#
        ));
        self.at("../clone")
    }

    /// `edit N FILE` rewrites a line. Git sees none of the user's configuration.
    fn sh(&self, script: &str) -> String {
        let edit =
            r#"edit() { sed "$1s/^/new /" "$2" > "$HOME/edited"; cat "$HOME/edited" > "$2"; }"#;
        let output = Command::new("sh")
            .args(["-ec", &format!("{edit}\n{script}")])
            .current_dir(&self.path)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.temp.path())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .envs(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"].map(|name| (name, "test")))
            .envs(
                ["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"].map(|name| (name, "test@example.com")),
            )
            .output()
            .unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{script}: {complaint}");
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    fn commit(&self, script: &str) -> &Self {
        self.sh(&format!("{script}\ngit add -A; git commit -qm change"));
        self
    }

    fn settings(&self, scope: &ScopeSettings) -> Settings {
        Settings {
            project: self.path.clone(),
            scope: scope.clone(),
            ..Settings::default()
        }
    }

    fn open(&self) -> Option<Repository> {
        Repository::around(&self.path, &Stop::default())
    }

    fn resolve_with(&self, scope: &ScopeSettings, git: Option<Repository>) -> Result<Scope> {
        let (settings, stop) = (self.settings(scope), Stop::default());
        resolve_in(&settings, git.as_ref(), &PullRequest::default(), &stop)
    }

    fn resolve(&self, scope: &ScopeSettings) -> Scope {
        self.resolve_with(scope, self.open()).unwrap()
    }

    fn resolve_both_ways(&self, scope: &ScopeSettings) -> [(&str, Result<Scope>); 2] {
        let library = self.open().map(Repository::without_program);
        let program = self.open().map(Repository::without_library);
        [("libgit2", library), ("git", program)]
            .map(|(reader, git)| (reader, self.resolve_with(scope, git)))
    }

    /// Each file as `path:1-2,5`, or as its bare path if all of it is in scope.
    fn show(&self, scope: &Scope) -> Vec<String> {
        let show = |file: &ScopedFile| {
            let text = fs::read(self.path.join(&file.path)).unwrap();
            let count = text.split_inclusive(|&byte| byte == b'\n').count() as u32;
            let whole = LineSet::from_iter([1..=count]);
            if file.lines.intersection(&whole) == whole {
                return file.path.clone();
            }
            let ranges =
                file.lines
                    .ranges()
                    .iter()
                    .map(|range| match (range.start(), range.end()) {
                        (start, end) if start == end => start.to_string(),
                        (start, end) => format!("{start}-{end}"),
                    });
            format!("{}:{}", file.path, ranges.collect::<Vec<_>>().join(","))
        };
        scope.files.iter().map(show).collect()
    }

    #[track_caller]
    fn check(&self, scope: &ScopeSettings, expected: &[&str]) {
        for (reader, found) in self.resolve_both_ways(scope) {
            assert_eq!(self.show(&found.expect(reader)), expected, "with {reader}");
        }
    }

    /// The error's cause and next step must hold each phrase.
    #[track_caller]
    fn check_error(&self, scope: &ScopeSettings, phrases: &[&str]) {
        for (reader, found) in self.resolve_both_ways(scope) {
            let Err(Error::Problem(problem)) = found else {
                panic!("{reader} gave {found:?}");
            };
            let message = format!("{}. {}", problem.cause, problem.next_step);
            for phrase in phrases {
                assert!(message.contains(phrase), "{reader} said: {message}");
            }
        }
    }
}

fn all() -> ScopeSettings {
    ScopeSettings::default()
}

fn changes(changes: Changes) -> ScopeSettings {
    ScopeSettings {
        changes: vec![changes],
        ..all()
    }
}

fn since(revision: &str) -> ScopeSettings {
    changes(Changes::Since(revision.to_owned()))
}

fn default_branch() -> ScopeSettings {
    changes(Changes::SinceDefaultBranch)
}

fn staged() -> ScopeSettings {
    changes(Changes::Staged)
}

fn diff_file(path: &Path) -> ScopeSettings {
    changes(Changes::File(path.to_owned()))
}

fn strings(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}

fn skipped(scope: &Scope) -> Vec<String> {
    let show = |file: &Skipped| format!("{} {}", file.path, file.reason);
    scope.skipped.iter().map(show).collect()
}
