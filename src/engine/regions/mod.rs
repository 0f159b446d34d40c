//! Resolves regions through the source, in the project or in a report.

mod narrow;
mod relate;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use narrow::narrow;
pub use relate::relate;

use super::pool;
use crate::lang::{self, Context, LANGUAGES, Language};
use crate::model::{Error, Extent, Item, LineSet, Region, Result, Source, likeness, suggestion};
use crate::sandbox::Stop;
use crate::scope::{self, Scope};
use crate::settings::{ScopeSettings, Settings};

/// What `--region` chooses.
pub struct Regions(Vec<Extent>);

impl Regions {
    pub fn in_project(settings: &Settings, stop: &Stop) -> Result<Self> {
        let regions = settings.scope.regions.iter();
        let extents = regions.map(|region| in_project(region, settings, stop));
        Ok(Self(extents.collect::<Result<_>>()?))
    }

    /// Without any region, everything is held.
    pub fn hold(&self, place: &Region, lines: &std::ops::RangeInclusive<u32>) -> bool {
        self.0.is_empty() || self.0.iter().any(|extent| extent.holds(place, lines))
    }

    /// The scope already holds only the regions' files.
    pub fn narrow_lines(&self, scope: &mut Scope) {
        for file in &mut scope.files {
            let own = || self.0.iter().filter(|it| it.region.path == file.path);
            if own().any(|it| it.region == Region::file(&file.path)) || self.0.is_empty() {
                continue;
            }
            let lines = own().flat_map(|extent| extent.lines.ranges().iter().cloned());
            file.lines = file.lines.intersection(&LineSet::from_iter(lines));
        }
        scope.files.retain(|file| !file.lines.is_empty());
    }
}

/// For a front end, whose own stack may be too small for a parser.
pub fn resolve(region: &Region, settings: &Settings, stop: &Stop) -> Result<Extent> {
    pool::new(1)?.install(|| in_project(region, settings, stop))
}

fn in_project(region: &Region, settings: &Settings, stop: &Stop) -> Result<Extent> {
    let path = &region.path;
    let is_for_a_tool =
        settings.testing.tool.is_some() && !region.has_name() && language_of(path).is_err();
    if is_for_a_tool && settings.project.join(path).is_file() {
        return Ok(Extent::of_lines(region));
    }
    in_source(region, &read(path, settings, stop)?)
}

fn in_source(region: &Region, source: &Source) -> Result<Extent> {
    let outline = match region.has_name() {
        true => outline(source)?,
        false => Vec::new(),
    };
    Extent::of(region, source, &outline)
}

pub fn outline(source: &Source) -> Result<Vec<Item>> {
    let outline = language_of(&source.path)?.outline(source);
    outline.map_err(|reason| unreadable(&source.path, &reason))
}

/// A source of the project, as it is on disk now.
pub fn read(path: &str, settings: &Settings, stop: &Stop) -> Result<Source> {
    let absolute = settings.project.join(path);
    if absolute.is_dir() {
        return Err(Error::new(
            format!("`{path}` is a folder, and not one file"),
            "Name a file in it. To mutate a whole folder, use --paths.",
        ));
    }
    if !absolute.is_file() {
        let everything = Settings {
            scope: ScopeSettings::default(),
            ..settings.clone()
        };
        let files = scope::resolve(&everything, stop)?.files;
        let paths = files.iter().map(|file| file.path.as_str());
        return Err(Error::new(
            format!("the project has no file {path}"),
            near_paths(path, paths.filter(|path| language_of(path).is_ok()))
                .unwrap_or_else(|| "Name a source, relative to the project folder.".to_owned()),
        ));
    }
    let language = language_of(path)?;
    let context = Context::new(settings, settings.project.clone(), stop.clone(), &|_| {});
    let source = (context.read_source(path)).and_then(|bytes| language.decode(path, &bytes));
    source.map_err(|reason| unreadable(path, &reason))
}

pub fn language_of(path: &str) -> Result<&'static dyn Language> {
    lang::of(path).ok_or_else(|| {
        let names = Vec::from_iter(LANGUAGES.iter().map(|language| language.name()));
        Error::new(
            format!("{path} is not in a language that fang mutates"),
            format!("Name a source in {}.", names.join(" or ")),
        )
    })
}

fn unreadable(path: &str, reason: &str) -> Error {
    Error::new(format!("{path}: {reason}"), "Mend the file first.")
}

fn near_paths<'a>(path: &str, known: impl Iterator<Item = &'a str>) -> Option<String> {
    let stem = |path: &str| {
        Path::new(path)
            .file_stem()
            .map(|it| it.display().to_string())
    };
    let wanted = stem(path).unwrap_or_default();
    let likeness =
        |other| 2.0 * likeness(&wanted, &stem(other).unwrap_or_default()) + likeness(path, other);
    suggestion(known.map(|other| (likeness(other), other.to_owned())))
}
