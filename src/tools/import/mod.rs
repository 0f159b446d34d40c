//! Result files become one report.

mod combine;
mod convert;
mod locate;
mod project;
mod sieve;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use combine::combine;
pub use sieve::Sieve;

use super::find::{self, Found};
use super::formats::{Format, Input, Shape, mutmut_folder_of};
use crate::model::{Error, Report, Result};
use crate::sandbox::Stop;
use crate::settings::Settings;
use crate::{scope, score, store};
use project::Project;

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
    let sieve = Sieve::new(settings, scope.as_ref())?;
    let reader = Reader::new(settings, tool, &sieve, stop);
    let mut parts = Vec::new();
    for file in files {
        parts.extend(reader.named(file)?);
    }
    if files.is_empty() {
        parts = reader.within(&settings.project)?;
    }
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
    sieve.apply(&mut report)?;
    if let Some(scope) = scope {
        sieve::account_for(&scope, &mut report, &mutated)?;
        report.scope = format!("{}, {}", report.scope, scope.description);
        (report.commit, report.base) = (scope.commit, scope.base);
    }
    let choice = format!("{:?}", (&report.scope, &report.base, &settings.scope));
    report.scope_id = blake3::hash(choice.as_bytes()).to_hex()[..16].to_owned();
    Ok(report)
}

/// Reads result files against the files of one project.
pub struct Reader<'a> {
    project: Project<'a>,
    tool: Option<&'a str>,
    sieve: &'a Sieve,
}

/// A report, with the name of its file.
type Part = (String, Report);

impl<'a> Reader<'a> {
    pub fn new(
        settings: &'a Settings,
        tool: Option<&'a str>,
        sieve: &'a Sieve,
        stop: &'a Stop,
    ) -> Self {
        let project = Project::new(settings, stop);
        Self {
            project,
            tool,
            sieve,
        }
    }

    fn named(&self, file: &Path) -> Result<Vec<Part>> {
        if file == "-" {
            return Ok(vec![
                self.read(&Input::read(std::io::stdin(), "standard input")?, None)?,
            ]);
        }
        let path = file.canonicalize().unwrap_or_else(|_| file.to_owned());
        if path.is_dir() && mutmut_folder_of(&path.join("file")) != Some(&path) {
            return self.within(&path);
        }
        Ok(vec![self.read(
            &Input::open(&path, &file.to_string_lossy())?,
            None,
        )?])
    }

    fn within(&self, folder: &Path) -> Result<Vec<Part>> {
        let mut found = find::results(folder, self.project.stop)?;
        found.retain(|it| !self.project.settings.outputs.contains(&it.path));
        let parts = self.best_of(found)?;
        if parts.is_empty() {
            return Err(Error::new(
                format!(
                    "found no results of {} in {}",
                    self.tool.unwrap_or("another mutation tool"),
                    folder.display()
                ),
                "Name the file, or run the tool first; `fang doctor` shows which tools are here.",
            ));
        }
        Ok(parts)
    }

    /// A tool leaves one run in several formats, and old runs beside it. Each source counts once.
    pub fn best_of(&self, mut found: Vec<Found>) -> Result<Vec<Part>> {
        found.retain(|found| self.tool.is_none_or(|tool| tool == found.tool));
        let mut parts = Vec::new();
        for found in found {
            let name = found.path.strip_prefix(&self.project.settings.project);
            let name = name.unwrap_or(&found.path).to_string_lossy();
            match Input::open(&found.path, &name).and_then(|input| self.read(&input, None)) {
                Ok(part) => parts.push(part),
                // A lesser file beside a good one, such as a debug log, is no reason to stop.
                Err(Error::Problem(_)) if parts.iter().any(|it| it.1.tool == found.tool) => {}
                Err(error) => return Err(error),
            }
        }
        parts.sort_by_key(|(_, part)| part.counts.scored() == 0 || part.mutants.is_empty());
        let (mut tools, mut sources) = (HashSet::new(), HashSet::new());
        parts.retain(|(_, part)| {
            let own = Vec::from_iter(
                part.files
                    .iter()
                    .map(|it| (part.tool.clone(), it.path.clone())),
            );
            let is_first = tools.insert(part.tool.clone());
            let is_new = is_first || !own.is_empty() && !own.iter().any(|it| sources.contains(it));
            sources.extend(own.into_iter().filter(|_| is_new));
            is_new
        });
        Ok(parts)
    }

    /// `folder` is where the tool ran, if the input has no place that tells.
    pub fn read(&self, input: &Input, folder: Option<&Path>) -> Result<Part> {
        let name = input.name.clone();
        let is_ours = input.has_key("schema_version") && input.has_key("gate_rules");
        if is_ours || self.tool == Some("fang") {
            let report = store::parse_report(input.bytes(), &name)?;
            return Ok((name, report));
        }
        let format = Format::of(input, self.tool).ok_or_else(|| self.foreign(input))?;
        let mut results = format.read(input)?;
        results.folder = results.folder.or(folder.map(Path::to_owned));
        let report = convert::report(format.tool, input, results, &self.project, self.sieve)?;
        Ok((name, report))
    }

    fn foreign(&self, input: &Input) -> Error {
        let kind = match input.shape() {
            Shape::Json => "JSON",
            Shape::Database => "an SQLite database",
            Shape::Folder => "a folder",
            Shape::Text if input.holds("\0") => "binary",
            Shape::Text => "text",
        };
        let whose = self.tool.unwrap_or("any mutation tool that fang knows");
        Error::new(
            format!(
                "{} is {kind}, but not in a result format of {whose}",
                input.name
            ),
            "`fang import --help` lists the formats. Without a file, fang looks for the right one.",
        )
    }
}
