//! The result formats of other tools. A new format is one file and one row of `FORMATS`.

mod cargo_mutants;
mod cosmic_ray;
mod database;
mod go_mutesting_text;
mod hunk;
mod infection;
mod infection_text;
mod input;
mod mutmut2;
mod mutmut3;
mod mutpy;
mod pit;
mod results;
mod stryker;
mod yaml;

pub use go_mutesting_text::build_failures;
pub use hunk::{Hunk, without_spaces};
pub use input::{Input, Shape};
pub use mutmut3::{folder_of as mutmut_folder_of, pattern as mutmut_pattern};
pub use results::{Outcome, Point, ReportedLocation, Results, Unit};

use crate::model::{Error, Result};

/// The error is the cause, and follows the file's name.
type Reading<T = Results> = std::result::Result<T, String>;

pub struct Format {
    pub tool: &'static str,
    shape: Shape,
    /// Words that such a file holds, and others hardly do.
    pub marks: &'static [&'static str],
    /// For JSON, the keys that the outer object has, or lacks after a `!`.
    keys: &'static [&'static str],
    read: fn(&Input) -> Reading,
}

/// Of one tool's formats, the one that says most comes first.
pub const FORMATS: &[Format] = &[
    stryker::REPORT,
    mutmut3::FOLDER,
    mutmut3::META,
    mutmut2::CACHE,
    mutmut3::PRINTED,
    cosmic_ray::SESSION,
    cosmic_ray::DUMP,
    mutpy::REPORT,
    infection::LOG,
    infection::SUMMARY,
    infection_text::LOG,
    infection::GO_REPORT,
    go_mutesting_text::STDOUT,
    pit::XML,
    cargo_mutants::OUTCOMES,
];

impl Format {
    /// With a `tool`, one of its formats is taken even if the content looks like another's.
    pub fn of(input: &Input, tool: Option<&str>) -> Option<&'static Self> {
        let mut formats = FORMATS.iter().filter(|format| {
            format.shape == input.shape() && tool.is_none_or(|tool| tool == format.tool)
        });
        let forced = tool.and_then(|_| formats.clone().next());
        formats.find(|format| format.fits(input)).or(forced)
    }

    /// The place of its format in `FORMATS`.
    pub fn rank_of(input: &Input) -> Option<usize> {
        let mut formats = FORMATS.iter();
        formats.position(|format| format.shape == input.shape() && format.fits(input))
    }

    fn fits(&self, input: &Input) -> bool {
        let has = |key: &&str| match key.strip_prefix('!') {
            Some(key) => !input.has_key(key),
            None => input.has_key(key),
        };
        match self.shape {
            Shape::Json => self.keys.iter().all(has),
            Shape::Folder => true,
            Shape::Text | Shape::Database => self.marks.iter().any(|mark| input.holds(mark)),
        }
    }

    pub fn read(&self, input: &Input) -> Result<Results> {
        (self.read)(input).map_err(|cause| {
            Error::new(
                format!("{} cannot be read as {}'s: {cause}", input.name, self.tool),
                format!(
                    "Let {} finish a run, and pass its file as it wrote it.",
                    self.tool
                ),
            )
        })
    }
}

fn unknown_status<T>(status: &str) -> Reading<T> {
    Err(format!("`{status}` is not a status that fang knows"))
}

/// `None` for 0 of 0.
fn percent(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| 100.0 * part as f64 / whole as f64)
}
