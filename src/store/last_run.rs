//! The last run, kept as its JSON report, and its page.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::folder::{self, Locked};
use crate::model::{Error, IoContext, REPORT_SCHEMA_VERSION, Report, Result};
use crate::score;

pub const RUN: &str = "last-run.json";
const PAGE: &str = "report.html";

/// Says where the page is.
pub fn keep_html(project: &Path, page: &str) -> Result<PathBuf> {
    let path = folder::locate(project, PAGE);
    let written = Locked::open(project).and_then(|folder| folder.write(PAGE, page.as_bytes()));
    written.or_cannot("write", &path).map(|()| path)
}

pub fn last_run(project: &Path) -> Result<Report> {
    let path = folder::locate(project, RUN);
    if !path.exists() {
        return Err(Error::new(
            format!("fang has kept no run in {}", project.display()),
            "Run `fang run` first, or name the project folder with --project.",
        ));
    }
    read_report(&path)
}

/// A file that `--json-out` or `keep_run` wrote.
pub fn read_report(path: &Path) -> Result<Report> {
    let bytes = std::fs::read(path).or_cannot("read", path)?;
    parse_report(&bytes, &path.to_string_lossy())
}

pub fn parse_report(bytes: &[u8], shown: &str) -> Result<Report> {
    #[derive(Deserialize)]
    struct Versioned {
        schema_version: u32,
    }
    let unreadable = |error: serde_json::Error| {
        Error::new(
            format!("{shown} is not a whole JSON report of fang's: {error}"),
            "Run `fang run` again; its --json-out writes such a report.",
        )
    };
    let Versioned { schema_version } = serde_json::from_slice(bytes).map_err(unreadable)?;
    if schema_version != REPORT_SCHEMA_VERSION {
        return Err(Error::new(
            format!(
                "{shown} has schema version {schema_version}, and this fang reads {REPORT_SCHEMA_VERSION}"
            ),
            "Read it with the fang that wrote it, or run `fang run` again.",
        ));
    }
    let mut report: Report = serde_json::from_slice(bytes).map_err(unreadable)?;
    if !report.imports.is_empty() {
        // Which counts are incomplete is not stored.
        score::tally(&mut report);
    }
    Ok(report)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_is_read_back_to_the_last_digit() {
        let mut report = Report {
            schema_version: REPORT_SCHEMA_VERSION,
            ..Report::default()
        };
        // Sums of times, as here, often need all 17 digits.
        for _ in 0..200 {
            report.timings.total_seconds += 0.001_263_643;
            let written = serde_json::to_string(&report).unwrap();
            let read = parse_report(written.as_bytes(), "report").unwrap();
            assert_eq!(serde_json::to_string(&read).unwrap(), written);
        }
    }
}
