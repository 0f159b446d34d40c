//! What a format's reader yields: the tool's words, before they meet the project's files.

use std::collections::HashMap;
use std::path::PathBuf;

use super::{Hunk, Reading};
use crate::model::{Counts, OwnScore, Status};

#[derive(Default)]
pub struct Results {
    pub version: Option<String>,
    /// Where the tool says that it ran, on whatever machine.
    pub root: Option<String>,
    /// The folder here that its paths start from, if the file's place tells.
    pub folder: Option<PathBuf>,
    /// The paths lack their first folders, as those made from a package's name do.
    pub lacks_source_roots: bool,
    /// The text that was mutated, by path.
    pub sources: HashMap<String, String>,
    /// Its code, by path, where the tool may have printed that in a style of its own.
    pub reprints: HashMap<String, String>,
    /// A reprint differs from its source in white space at most.
    pub are_reprints_faithful: bool,
    /// The file with a source's outcomes, by path, where each source has one.
    pub files: HashMap<String, PathBuf>,
    pub outcomes: Vec<Outcome>,
    /// Mutants that the file only counts.
    pub unlisted: Counts,
    /// Detected mutants are neither listed nor counted. Says how to get them.
    pub omits_kills: Option<&'static str>,
    pub own_score: Option<OwnScore>,
}

pub struct Outcome {
    /// As the tool spells it.
    pub path: String,
    pub place: ReportedLocation,
    pub status: Status,
    /// The tool's name for this mutant.
    pub name: Option<String>,
    pub operator: Option<String>,
    pub description: Option<String>,
    pub class: Option<String>,
    pub function: Option<String>,
    /// The text of a `ReportedLocation::Line`.
    pub line_text: Option<String>,
    /// The text for a `ReportedLocation::Range`.
    pub replacement: Option<String>,
    pub hunk: Option<Hunk>,
    pub killed_by: Option<String>,
    pub detail: Option<String>,
}

/// As closely as the tool tells. Lines count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub enum ReportedLocation {
    /// The end is exclusive.
    Range(Point, Point, Unit),
    Line(u32),
    /// The outcome's function, from whose start its hunk counts.
    Function,
    File,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Point {
    pub line: u32,
    /// From 0.
    pub column: usize,
}

/// What columns count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub enum Unit {
    Characters,
    Utf16,
}

impl Outcome {
    pub fn new(path: impl Into<String>, place: ReportedLocation, status: Status) -> Self {
        Self {
            path: path.into(),
            place,
            status,
            name: None,
            operator: None,
            description: None,
            class: None,
            function: None,
            line_text: None,
            replacement: None,
            hunk: None,
            killed_by: None,
            detail: None,
        }
    }
}

impl Results {
    pub fn of(outcomes: Vec<Outcome>) -> Self {
        Self {
            outcomes,
            ..Self::default()
        }
    }

    pub fn counts(&self) -> Counts {
        Counts::of(
            self.outcomes.len(),
            self.outcomes.iter().map(|it| it.status),
        )
    }

    /// Takes the file's own totals, of which its list may hold only some.
    pub fn totalling(mut self, totals: Counts, all: usize) -> Reading<Self> {
        let unlisted = totals.without(self.counts());
        let unlisted = unlisted.filter(|_| totals.listed() == all);
        self.unlisted = unlisted.ok_or("its totals do not agree with its mutants")?;
        Ok(self)
    }

    pub fn scoring(mut self, name: &str, value: Option<f64>) -> Self {
        self.own_score = value.map(|value| OwnScore {
            name: name.to_owned(),
            value: crate::score::rounded(value),
        });
        self
    }
}

impl ReportedLocation {
    /// From lines that count from 1, and columns that count from `first_column`.
    pub fn range(ends: [(u32, usize); 2], first_column: usize, unit: Unit) -> Reading<Self> {
        let [start, end] = ends.map(|(line, column)| Point {
            line,
            column: column.saturating_sub(first_column),
        });
        if start.line == 0 || end < start {
            let [(a, b), (c, d)] = ends;
            return Err(format!("{a}:{b} to {c}:{d} is no range of a file"));
        }
        Ok(Self::Range(start, end, unit))
    }

    /// Tools write 0 or -1 for a line that they do not know.
    pub fn line(number: i64) -> Self {
        let line = u32::try_from(number).ok().filter(|&line| line > 0);
        line.map_or(Self::File, Self::Line)
    }
}
