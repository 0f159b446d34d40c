//! Narrows finished results to a diff, to paths and to regions.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::Path;

use ignore::gitignore::Gitignore;

use super::{project, warnings};
use crate::model::{
    Counts, Encoding, Error, Extent, Level, LineSet, MutantReport, Region, Report, Result, Source,
};
use crate::scope::{self, Scope, ScopedFile};
use crate::settings::Settings;

#[derive(Default)]
pub struct ScopeFilter {
    /// `None` lets every line of every file through.
    lines: Option<HashMap<String, LineSet>>,
    /// A file must lie under one path of each list.
    paths: Vec<Vec<String>>,
    exclude: Option<Gitignore>,
    regions: Vec<Region>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Outside,
    /// The tool does not say closely enough where the mutant is.
    Unknown,
    Inside,
}

impl ScopeFilter {
    pub fn new(settings: &Settings, scope: Option<&Scope>) -> Result<Self> {
        let wanted = &settings.scope;
        let paths = [&wanted.paths, &wanted.config_paths].into_iter();
        Ok(Self {
            lines: scope.map(|scope| lines_by_path(&scope.files)),
            paths: paths.filter(|it| !it.is_empty()).cloned().collect(),
            exclude: Some(scope::globs(&wanted.exclude)?).filter(|it| !it.is_empty()),
            regions: wanted.regions.clone(),
        })
    }

    /// For files that the settings have already chosen.
    pub fn of_files(files: &[ScopedFile]) -> Self {
        Self {
            lines: Some(lines_by_path(files)),
            ..Self::default()
        }
    }

    pub fn of_regions(regions: &[Region]) -> Self {
        Self {
            regions: regions.to_vec(),
            ..Self::default()
        }
    }

    /// Whether only some lines of the file may be wanted.
    pub fn may_cut(&self, path: &str) -> bool {
        self.lines_of(path) != LineSet::all()
            || self
                .regions
                .iter()
                .any(|it| it.path == path && it.lines.is_some())
    }

    pub fn may_hold(&self, path: &str, lines: &RangeInclusive<u32>) -> bool {
        self.lines_of(path).touches(lines)
    }

    fn lines_of(&self, path: &str) -> LineSet {
        let is_under = |paths: &Vec<String>| paths.iter().any(|it| Path::new(path).starts_with(it));
        let is_excluded = |globs: &Gitignore| {
            globs
                .matched_path_or_any_parents(path.trim_start_matches('/'), false)
                .is_ignore()
        };
        let is_wanted = self.paths.iter().all(is_under)
            && !self.exclude.as_ref().is_some_and(is_excluded)
            && (self.regions.is_empty() || self.regions.iter().any(|it| it.path == path));
        match &self.lines {
            _ if !is_wanted => LineSet::default(),
            Some(lines) => lines.get(path).cloned().unwrap_or_default(),
            None => LineSet::all(),
        }
    }

    /// Where the wanted mutants cannot be told from the others, the report gets no score.
    pub fn apply(&self, report: &mut Report) -> Result<()> {
        if self.chooses_files() || self.exclude.is_some() || !self.regions.is_empty() {
            self.narrow(report)?;
        }
        warnings::conclude(report);
        Ok(())
    }

    /// Whether it lets through only files that the project has.
    pub fn chooses_files(&self) -> bool {
        self.lines.is_some() || !self.paths.is_empty()
    }

    fn narrow(&self, report: &mut Report) -> Result<()> {
        let regions = self
            .regions
            .iter()
            .map(|region| Ok((region, extent(region, report)?)));
        let regions = regions.collect::<Result<Vec<_>>>()?;
        let lines: HashMap<_, _> = report
            .files
            .iter()
            .map(|it| (it.path.clone(), self.lines_of(&it.path)))
            .collect();
        let mut doubts = HashMap::new();
        report.mutants.retain(|mutant| {
            let by_region = regions
                .iter()
                .map(|(region, extent)| in_region(mutant, region, extent.as_ref()));
            let by_line = lines
                .get(&mutant.path)
                .map_or(Fit::Outside, |lines| in_lines(mutant, lines));
            let fit = by_line.min(by_region.max().unwrap_or(Fit::Inside));
            let is_scored = mutant.status.is_detected() || mutant.status.is_undetected();
            if let Some(origin) = mutant
                .origin
                .as_ref()
                .filter(|_| fit == Fit::Unknown && is_scored)
            {
                doubts
                    .entry(origin.tool.clone())
                    .or_insert_with(|| mutant.path.clone());
            }
            fit == Fit::Inside || (fit == Fit::Unknown && mutant.status.is_undetected())
        });
        for import in &mut report.imports {
            let is_wanted = |path: &String| !self.lines_of(path).is_empty();
            import.changed_files.retain(is_wanted);
            import.newer_files.retain(is_wanted);
            let stale = import.changed_files.iter().find(|path| self.may_cut(path));
            let source = &import.source;
            let doubt = match (doubts.get(&import.tool), stale) {
                (_, Some(path)) => Some(format!(
                    "{path} has changed since {source} was written, so its lines cannot be matched"
                )),
                (Some(path), _) => Some(format!(
                    "{source} does not say on which lines of {path} its mutants are"
                )),
                _ if import.unlisted.scored() > 0 => Some(format!(
                    "{source} counts mutants without saying where they are"
                )),
                _ => None,
            };
            import.no_score = import.no_score.take().or(doubt);
            import.unlisted = Counts::default();
        }
        let mut listed = HashMap::<_, usize>::new();
        for mutant in &report.mutants {
            *listed.entry(&mutant.path).or_default() += 1;
        }
        for file in &mut report.files {
            let listed = listed.get(&file.path).copied().unwrap_or(0);
            let is_cut = self.may_cut(&file.path) || listed < file.counts.listed();
            if is_cut {
                file.counts.in_scope = listed;
            }
        }
        report
            .skipped
            .retain(|it| !self.lines_of(&it.path).is_empty());
        Ok(())
    }
}

fn lines_by_path(files: &[ScopedFile]) -> HashMap<String, LineSet> {
    files
        .iter()
        .map(|it| (it.path.clone(), it.lines.clone()))
        .collect()
}

/// `None` where only the names that the tool gave can tell.
fn extent(region: &Region, report: &Report) -> Result<Option<Extent>> {
    let path = &region.path;
    let file = report.files.iter().find(|file| file.path == *path);
    let source = file.and_then(|it| Source::decode(path, it.source.as_bytes(), Encoding::Utf8));
    let source = source.filter(|source| region.has_name() && !source.text.is_empty());
    if let Some((outline, source)) = source.and_then(|it| Some((project::outline(&it)?, it))) {
        return Extent::of(region, &source, &outline).map(Some);
    }
    let mut own = report.mutants.iter().filter(|it| it.path == *path);
    match file {
        Some(_) if !region.has_name() || own.any(|it| is_named(it, region)) => Ok(None),
        Some(_) => Err(Error::new(
            format!("the results name nothing like {region}"),
            format!("fang reads names only in Python and Rust; give lines, as in {path}:10-25."),
        )),
        None if report.counts.in_scope == 0 => Ok(None),
        None => Err(Error::new(
            format!("the results have no mutant in {path}"),
            "Name a file that the tool mutated, relative to the project folder.",
        )),
    }
}

fn is_named(mutant: &MutantReport, region: &Region) -> bool {
    let place: Region = mutant.region.parse().unwrap_or_default();
    region.names(&place) || region.encloses_by_name(&place)
}

fn in_region(mutant: &MutantReport, region: &Region, extent: Option<&Extent>) -> Fit {
    match extent {
        _ if mutant.path != region.path => Fit::Outside,
        Some(extent) => in_lines(mutant, &extent.lines),
        None if region.level() == Level::File => Fit::Inside,
        None if region.has_name() && !is_named(mutant, region) => Fit::Outside,
        None => (region.lines.clone()).map_or(Fit::Inside, |it| {
            in_lines(mutant, &LineSet::from_iter([it]))
        }),
    }
}

fn in_lines(mutant: &MutantReport, wanted: &LineSet) -> Fit {
    let own = LineSet::from_iter([mutant.lines()]);
    match wanted.intersection(&own) {
        // Without its source, such a mutant has no extent to go by.
        _ if mutant.line.is_none()
            && mutant.lines() == (1..=1)
            && !wanted.is_empty()
            && *wanted != LineSet::all() =>
        {
            Fit::Unknown
        }
        shared if shared.is_empty() => Fit::Outside,
        shared if mutant.line.is_some() || shared == own => Fit::Inside,
        _ => Fit::Unknown,
    }
}
