//! Runs another tool on the files in scope, in a copy of the project, and imports what it wrote.

mod go_mutesting;
mod infection;
mod job;
mod mutmut;
mod stryker;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::catalog::Tool;
use super::stacks::{self, Stack};
use super::{Sieve, program};
use crate::lang::Context;
use crate::model::{Event, Phase, Report, Result, SkipKind, Skipped};
use crate::scope::{Scope, ScopedFile};
use crate::settings::{Settings, ToolChoice};
use job::{Job, Ran};

struct Runner {
    tool: &'static str,
    /// Files that make a folder one to run the tool in, if none has its config.
    manifests: &'static [&'static str],
    /// Whether a file, named from that folder, holds no code to mutate.
    is_test: fn(&str) -> bool,
    /// `None` if the tool has nothing to mutate.
    run: fn(&mut Job) -> Result<Option<Ran>>,
}

const RUNNERS: &[Runner] = &[
    stryker::RUNNER,
    infection::RUNNER,
    go_mutesting::RUNNER,
    mutmut::RUNNER,
];

/// One run of a tool, in one folder.
pub struct Errand {
    runner: &'static Runner,
    /// Relative to the project folder.
    folder: PathBuf,
    program: PathBuf,
    files: Vec<ScopedFile>,
}

pub fn can_run(tool: &Tool) -> bool {
    RUNNERS.iter().any(|runner| runner.tool == tool.name)
}

/// Why a file that no engine of fang's claims is skipped, with the way to measure it.
pub fn advice_for(path: &str) -> String {
    let Some(stack) = Stack::of(path) else {
        return "not in a language that fang mutates".to_owned();
    };
    let lack = format!("fang has no engine for {}", stack.name);
    match stack.tool.and_then(Tool::named) {
        Some(tool) if can_run(tool) => format!("{lack}; {}, and add `--tool auto`", tool.set_up),
        Some(tool) => format!("{lack}; {}, then `fang import`", tool.set_up),
        None => lack,
    }
}

/// Takes out of the scope the files that are not for fang's own engines.
pub fn delegate(choice: ToolChoice, scope: &mut Scope, settings: &Settings) -> Vec<Errand> {
    let mut errands = BTreeMap::<_, Errand>::new();
    let mut homes = BTreeMap::new();
    for file in std::mem::take(&mut scope.files) {
        let stack = Stack::of(&file.path);
        let name = choice.name().or(stack.and_then(|stack| stack.tool));
        let tool = name
            .and_then(Tool::named)
            .filter(|tool| stack.is_some_and(|it| tool.languages.contains(&it.name)));
        let runner = RUNNERS
            .iter()
            .find(|it| tool.is_some_and(|tool| tool.name == it.tool));
        let mut skip = |kind, reason| {
            let (path, line) = (file.path.clone(), None);
            scope.skipped.push(Skipped {
                path,
                line,
                kind,
                reason,
            });
        };
        let Some((tool, runner)) = tool.zip(runner) else {
            match choice.name().filter(|_| stack.is_some()) {
                Some(name) => skip(
                    SkipKind::Unsupported,
                    format!("not in a language that {name} mutates"),
                ),
                None => scope.files.push(file),
            }
            continue;
        };
        let parent = Path::new(&file.path)
            .parent()
            .unwrap_or(Path::new(""))
            .to_owned();
        let (folder, program) =
            homes
                .entry((tool.name, parent))
                .or_insert_with_key(|(_, parent)| {
                    let folder = home(tool, runner, parent, &settings.project);
                    let program =
                        program::find(tool, &settings.project.join(&folder), &scope.root, settings);
                    (folder, program)
                });
        let inner = Path::new(&file.path)
            .strip_prefix(&folder)
            .unwrap_or(Path::new(""));
        match program {
            _ if stacks::is_vendored(inner) && !file.named => {
                skip(SkipKind::Excluded, "vendored code".to_owned())
            }
            _ if (runner.is_test)(&inner.to_string_lossy()) => {
                skip(SkipKind::Test, "test code or set-up".to_owned())
            }
            None => skip(
                SkipKind::Unsupported,
                format!("{} is not installed; {}", tool.name, tool.set_up),
            ),
            Some(program) => {
                let errand = errands
                    .entry((tool.name, folder.clone()))
                    .or_insert_with(|| Errand {
                        runner,
                        folder: folder.clone(),
                        program: program.clone(),
                        files: Vec::new(),
                    });
                errand.files.push(file);
            }
        }
    }
    errands.into_values().collect()
}

/// The nearest folder with the tool's config, or else with a manifest, or else the project's.
fn home(tool: &Tool, runner: &Runner, folder: &Path, project: &Path) -> PathBuf {
    let is_config = tool.config_test();
    let has_config = |folder: &&Path| {
        let mut entries = std::fs::read_dir(project.join(folder))
            .into_iter()
            .flatten()
            .flatten();
        entries.any(|entry| is_config(&entry.path()))
    };
    let has_manifest = |folder: &&Path| {
        runner
            .manifests
            .iter()
            .any(|it| project.join(folder).join(it).is_file())
    };
    let home = folder.ancestors().find(has_config);
    home.or_else(|| folder.ancestors().find(has_manifest))
        .unwrap_or(Path::new(""))
        .to_owned()
}

impl Errand {
    pub fn name(&self) -> &'static str {
        self.runner.tool
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.path.as_str())
    }

    /// The report holds only mutants on the lines in scope, and accounts for every file.
    pub fn run(&self, scope: &Scope, context: &Context) -> Result<Report> {
        (context.emit)(Event::Phase {
            phase: Phase::Tool,
            steps: None,
        });
        (context.emit)(Event::Activity(self.name().to_owned()));
        let sieve = Sieve::of_files(&self.files);
        let mut job = Job::begin(self, scope, context)?;
        let mut report = match (self.runner.run)(&mut job)? {
            Some(ran) => job.import(&ran, &sieve)?,
            None => Report::begin(),
        };
        sieve.apply(&mut report)?;
        let is_covered = |path: &&str| report.files.iter().any(|file| file.path == *path);
        let skipped = self
            .paths()
            .filter(|path| !is_covered(path))
            .map(|path| Skipped {
                path: path.to_owned(),
                line: None,
                kind: SkipKind::NothingToMutate,
                reason: format!("{} has no mutant on these lines", self.name()),
            });
        report.skipped = skipped.collect();
        Ok(report)
    }
}

/// Whether a folder of the path has one of these names.
fn lies_in(path: &str, folders: &[&str]) -> bool {
    path.split('/')
        .rev()
        .skip(1)
        .any(|part| folders.contains(&part))
}
