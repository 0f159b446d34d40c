//! Which tool takes which file, and in which folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{RUNNERS, Runner, ToolInvocation, can_run};
use crate::lang;
use crate::model::{Error, Result, SkipKind, Skipped};
use crate::sandbox::Stop;
use crate::scope::Scope;
use crate::settings::{Settings, ToolChoice};
use crate::tools::catalog::Tool;
use crate::tools::program;
use crate::tools::stacks::{self, Stack};

/// Why a file that no engine of fang's claims is skipped, with the way to measure it.
pub fn advice_for(path: &str) -> String {
    let Some(stack) = Stack::of(path) else {
        return "not in a language that fang mutates".to_owned();
    };
    let lack = match path.rsplit_once('.') {
        Some((_, kind @ ("svelte" | "vue"))) => format!("fang has no engine for .{kind} files"),
        _ => format!("fang has no engine for {}", stack.name),
    };
    match stack.tool.and_then(Tool::named) {
        Some(tool) if can_run(tool) => format!("{lack}; {}, and add `--tool auto`", tool.set_up),
        Some(tool) => format!("{lack}; {}, then `fang import`", tool.set_up),
        None => lack,
    }
}

/// Takes out of the scope the files that are not for fang's own engines.
pub fn delegate(
    choice: ToolChoice,
    scope: &mut Scope,
    settings: &Settings,
    stop: &Stop,
) -> Result<Vec<ToolInvocation>> {
    let mut invocations = BTreeMap::<_, ToolInvocation>::new();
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
        let (folder, is_set_up, program) =
            homes
                .entry((tool.name, parent))
                .or_insert_with_key(|(_, parent)| {
                    let (folder, is_set_up) = home(tool, runner, parent, &settings.project);
                    let program =
                        program::find(tool, &settings.project.join(&folder), &scope.root, settings);
                    (folder, is_set_up, program)
                });
        let inner = Path::new(&file.path)
            .strip_prefix(&folder)
            .unwrap_or(Path::new(""));
        let is_ready = program.is_some() && *is_set_up;
        match program {
            _ if choice.name().is_none() && !is_ready && lang::of(&file.path).is_some() => {
                scope.files.push(file)
            }
            _ if stacks::is_vendored(inner) && !file.named => {
                skip(SkipKind::Excluded, "vendored code".to_owned())
            }
            _ if (runner.is_test)(&inner.to_string_lossy()) => {
                skip(SkipKind::Test, "test code or set-up".to_owned())
            }
            None if *is_set_up && choice.name().is_some() => {
                return Err(not_installed(tool, folder));
            }
            None => skip(
                SkipKind::Unsupported,
                format!("{} is not installed; {}", tool.name, tool.set_up),
            ),
            Some(_) if !*is_set_up => skip(
                SkipKind::Unsupported,
                format!(
                    "{} has no config in or above {}",
                    tool.name,
                    folder.display()
                ),
            ),
            Some(program) => {
                let invocation = invocations
                    .entry((tool.name, folder.clone()))
                    .or_insert_with(|| ToolInvocation {
                        runner,
                        folder: folder.clone(),
                        program: program.clone(),
                        files: Vec::new(),
                    });
                invocation.files.push(file);
            }
        }
    }
    if let Some(tool) = choice.name().and_then(Tool::named)
        && invocations.is_empty()
        && !is_installed_anywhere(tool, &scope.root, settings, stop)?
    {
        return Err(not_installed(tool, Path::new("")));
    }
    Ok(invocations.into_values().collect())
}

/// For a scope that has no file for the tool. Any package may have its own install.
fn is_installed_anywhere(
    tool: &Tool,
    top: &Path,
    settings: &Settings,
    stop: &Stop,
) -> Result<bool> {
    let is_in = |folder: &Path| {
        program::find(tool, &settings.project.join(folder), top, settings).is_some()
    };
    if is_in(Path::new("")) {
        return Ok(true);
    }
    let (files, is_config) = (stacks::own_files(settings, stop)?, tool.config_test());
    let is_manifest = |file: &str| {
        let mut stacks = stacks::STACKS
            .iter()
            .filter(|it| tool.languages.contains(&it.name));
        stacks.any(|stack| stack.has_manifest(file))
    };
    let mut marks = files
        .iter()
        .filter(|it| is_manifest(it) || is_config(&settings.project.join(it)));
    Ok(marks.any(|file| Path::new(file).parent().is_some_and(is_in)))
}

fn not_installed(tool: &Tool, folder: &Path) -> Error {
    let place = match folder == "" {
        true => String::new(),
        false => format!(" for {}", folder.display()),
    };
    Error::new(
        format!("{} is not installed{place}", tool.name),
        format!("To use it, {}.", tool.set_up),
    )
}

/// The nearest folder with the tool's config, or else with a manifest, or else the project's.
/// Also says whether the tool can run there.
fn home(tool: &Tool, runner: &Runner, folder: &Path, project: &Path) -> (PathBuf, bool) {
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
    let configured = folder.ancestors().find(has_config);
    let home = configured.or_else(|| folder.ancestors().find(has_manifest));
    let home = home.unwrap_or(Path::new(""));
    (
        home.to_owned(),
        configured.is_some() || !runner.needs_config || home == "",
    )
}
