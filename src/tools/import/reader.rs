//! Reads result files against the files of one project, and chooses among those that are found.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::project::Project;
use super::{ScopeFilter, age, convert};
use crate::model::{Error, Report, Result};
use crate::sandbox::Stop;
use crate::settings::Settings;
use crate::tools::find::{self, Found};
use crate::tools::formats::{Format, Input, Shape, mutmut_folder_of};
use crate::{score, store};

pub struct Reader<'a> {
    project: Project<'a>,
    tool: Option<&'a str>,
    scope_filter: &'a ScopeFilter,
}

/// A report, with the name of its file.
type Part = (String, Report);

impl<'a> Reader<'a> {
    pub fn new(
        settings: &'a Settings,
        tool: Option<&'a str>,
        scope_filter: &'a ScopeFilter,
        stop: &'a Stop,
    ) -> Self {
        let project = Project::new(settings, stop);
        Self {
            project,
            tool,
            scope_filter,
        }
    }

    pub fn named(&self, file: &Path) -> Result<Vec<Part>> {
        if file == "-" {
            let mut input = Input::read(std::io::stdin(), "standard input")?;
            input.redirected = Path::new("/dev/stdin").canonicalize().ok();
            return Ok(vec![self.read(&input, None)?]);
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

    pub fn within(&self, folder: &Path) -> Result<Vec<Part>> {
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
        let (mut parts, mut best) = (Vec::new(), HashMap::new());
        for found in found {
            let name = found.path.strip_prefix(&self.project.settings.project);
            let input = Input::open(&found.path, &name.unwrap_or(&found.path).to_string_lossy())?;
            let is_spare = input.shape() == Shape::Text
                && best.get(found.tool).is_some_and(|it| *it != Shape::Text);
            best.entry(found.tool).or_insert(input.shape());
            match self.read(&input, None) {
                Ok(part) => parts.push(part),
                // A log beside the report itself, such as a debug log, is no reason to stop.
                Err(Error::Problem(_)) if is_spare => {}
                Err(error) => return Err(error),
            }
        }
        parts.sort_by_key(|(_, part)| part.counts.scored() == 0 || part.mutants.is_empty());
        let (mut tools, mut sources) = (HashSet::new(), HashSet::new());
        parts.retain_mut(|(_, part)| {
            let is_first = tools.insert(part.tool.clone());
            let paths = part.files.iter().map(|file| file.path.clone());
            let taken =
                Vec::from_iter(paths.filter(|it| !sources.insert((part.tool.clone(), it.clone()))));
            is_first || keep_the_rest(part, taken)
        });
        Ok(parts)
    }

    /// `folder` is where the tool ran, if the input has no place that tells.
    pub fn read(&self, input: &Input, folder: Option<&Path>) -> Result<Part> {
        let name = input.name.clone();
        let is_ours = input.has_key("schema_version") && input.has_key("gate_rules");
        if is_ours || self.tool == Some("fang") {
            let mut report = store::parse_report(input.bytes(), &name)?;
            age::compare_sources(&mut report, &name, &self.project);
            return Ok((name, report));
        }
        let format = Format::of(input, self.tool).ok_or_else(|| self.foreign(input))?;
        let mut results = format.read(input)?;
        results.folder = results.folder.or(folder.map(Path::to_owned));
        let report = convert::report(
            format.tool,
            input,
            results,
            &self.project,
            self.scope_filter,
        )?;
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

/// Drops the sources that a better or newer file has, and says whether any other is left.
fn keep_the_rest(part: &mut Report, mut taken: Vec<String>) -> bool {
    if !taken.is_empty() {
        // It is an older run, or the same one in a format that says less.
        for import in &mut part.imports {
            if import.no_score.is_some() || import.unlisted.scored() > 0 {
                return false;
            }
            taken.append(&mut import.missing_files);
            taken.append(&mut import.changed_files);
        }
        let taken = HashSet::<String>::from_iter(taken);
        part.files.retain(|file| !taken.contains(&file.path));
        part.mutants.retain(|mutant| !taken.contains(&mutant.path));
        score::retally(part);
    }
    !part.files.is_empty()
}
