//! Finds the sources that have changed since their results were written.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::commit_times::CommitTimes;
use super::project::Project;
use crate::model::{Import, Report};
use crate::sandbox::Stop;
use crate::scope::Scope;
use crate::settings::Settings;
use crate::tools::stacks::Stack;

/// A tool that mutates in place may restore a source just after it has written its results.
const SLACK: Duration = Duration::from_millis(500);

/// For a kept run with imported results, whose sources may have been edited since.
pub fn recheck(report: &mut Report, settings: &Settings) {
    if !report.imports.is_empty() {
        let stop = Stop::default();
        compare_sources(report, "the last run", &Project::new(settings, &stop));
    }
}

/// For a report of fang's, which holds the text of its files. `name` says where it is from.
pub fn compare_sources(report: &mut Report, name: &str, project: &Project) {
    for file in report.files.iter().filter(|file| !file.source.is_empty()) {
        let own = project.own(&project.settings.project.join(&file.path));
        let now = own.and_then(|path| project.read(&path));
        if now.is_none_or(|now| now.text.lines().eq(file.source.lines())) {
            continue;
        }
        let mutant = report.mutants.iter().find(|it| it.path == file.path);
        let origin = mutant.and_then(|it| it.origin.as_ref());
        let tool = origin.map_or("fang", |it| &it.tool);
        if report.imports.iter().all(|it| it.tool != tool) {
            report.imports.push(Import {
                tool: tool.to_owned(),
                source: name.to_owned(),
                ..Import::default()
            });
        }
        let import = report.imports.iter_mut().find(|it| it.tool == tool);
        if let Some(import) = import.filter(|it| !it.changed_files.contains(&file.path)) {
            import.changed_files.push(file.path.clone());
        }
    }
}

/// For the sources whose text the results do not hold, and the changed ones that they leave out.
pub fn compare_times(parts: &mut [(String, Report)], scope: Option<&Scope>, settings: &Settings) {
    let commits = CommitTimes::of(&settings.project);
    let is_newer = |source: &str, results: &Path| {
        is_newer(&settings.project.join(source), results, &commits).unwrap_or(false)
    };
    let mut covered = HashSet::new();
    for (_, part) in parts.iter_mut() {
        let kept = HashSet::<_>::from_iter(part.files.iter().map(|file| file.path.clone()));
        for import in &mut part.imports {
            let unproven = import.unproven.iter();
            let unproven =
                unproven.filter(|it| kept.contains(it.0) && !import.changed_files.contains(it.0));
            let newer = unproven.filter(|(source, results)| is_newer(source, results));
            import.newer_files.extend(newer.map(|it| it.0.clone()));
        }
        covered.extend(kept);
    }
    // A file that did not exist when the tool ran would pass for one without mutants.
    let changed = scope.iter().flat_map(|scope| &scope.files);
    for file in changed.filter(|file| !covered.contains(&file.path)) {
        let family = |path: &str| Stack::of(path).map(|stack| stack.tool.unwrap_or(stack.name));
        let own = family(&file.path);
        let is_alike =
            |part: &Report| own.is_some() && part.files.iter().any(|it| family(&it.path) == own);
        let alike = parts.iter_mut().filter(|(_, part)| is_alike(part));
        let mut imports = Vec::from_iter(alike.flat_map(|(_, part)| &mut part.imports));
        let is_older = |import: &Import| {
            let mut holders = import.unproven.values().chain(&import.path);
            import.path.is_some() && holders.all(|results| is_newer(&file.path, results))
        };
        if imports.iter().all(|import| is_older(import))
            && let Some(import) = imports.first_mut()
        {
            import.newer_files.push(file.path.clone());
        }
    }
}

/// A checkout gives every file the time of the checkout, so commit times are used where known.
fn is_newer(source: &Path, results: &Path, commits: &CommitTimes) -> Option<bool> {
    let (edited, found) = (
        source.metadata().ok()?.modified().ok()?,
        results.metadata().ok()?,
    );
    let written = found.modified().ok()?;
    // Committed results have no time of their own. A later `touch` marks them as current.
    if let Some(is_newer) = commits.is_committed_after(source, results) {
        return Some(is_newer && written <= edited + SLACK);
    }
    if edited <= written + SLACK {
        return Some(false);
    }
    // An archive can set the time of writing, but not that of the file's arrival.
    let arrived = Duration::new(
        found.ctime().try_into().ok()?,
        found.ctime_nsec().try_into().ok()?,
    );
    let has_arrived_since = edited <= SystemTime::UNIX_EPOCH + arrived + SLACK;
    Some(!(has_arrived_since && commits.is_unchanged_since(source, written)))
}
