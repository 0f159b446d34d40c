//! Result files become one report.

mod age;
mod combine;
mod commit_times;
mod convert;
mod locate;
mod project;
mod reader;
mod scope_filter;
mod warnings;

use std::path::{Path, PathBuf};

pub use age::recheck;
pub use combine::combine;
pub use reader::Reader;
pub use scope_filter::ScopeFilter;

use crate::model::{Report, Result};
use crate::sandbox::Stop;
use crate::settings::Settings;
use crate::store::Key;
use crate::{scope, score};

/// Reads these files and folders, or without any what the project holds. `-` is standard input.
pub fn import(
    files: &[PathBuf],
    tool: Option<&str>,
    settings: &Settings,
    stop: &Stop,
) -> Result<Report> {
    let scope = match settings.scope.changes.is_empty() {
        true => None,
        false => Some(scope::resolve(settings, stop)?),
    };
    let scope_filter = ScopeFilter::new(settings, scope.as_ref())?;
    let reader = Reader::new(settings, tool, &scope_filter, stop);
    let mut parts = Vec::new();
    for file in files {
        parts.extend(reader.named(file)?);
    }
    if files.is_empty() {
        parts = reader.within(&settings.project)?;
    }
    if scope_filter.chooses_files() {
        parts
            .iter()
            .try_for_each(|(_, part)| warnings::check_project(part))?;
    }
    age::compare_times(&mut parts, scope.as_ref(), settings);
    let (shards, mut parts): (Vec<_>, Vec<_>) =
        parts.into_iter().partition(|it| it.1.shard.is_some());
    if let Some((name, _)) = shards.first() {
        parts.insert(0, (name.clone(), score::merge(shards)?));
    }
    let names = Vec::from_iter(parts.iter().map(|(name, _)| name.as_str())).join(", ");
    let mut report = combine(parts.into_iter().map(|(_, part)| part).collect())?;
    report.scope = format!("results in {names}");
    report.gate_rules = settings.gates.clone();
    let root = scope::copy_root(&settings.project);
    let project_path = settings.project.strip_prefix(root).unwrap_or(Path::new(""));
    report.project_path = project_path.to_string_lossy().into_owned();
    let mutated = report.files.iter().map(|file| file.path.clone()).collect();
    scope_filter.apply(&mut report)?;
    if let Some(scope) = scope {
        warnings::account_for(&scope, &mut report, &mutated);
        report.scope = format!("{}, {}", report.scope, scope.description);
        (report.commit, report.base) = (scope.commit, scope.base);
    }
    let choice = Key::of(&(&report.scope, &report.base, &settings.scope));
    report.scope_id = choice.shortened(16);
    Ok(report)
}
