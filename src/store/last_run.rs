//! The last run, kept as its JSON report, and its page.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::folder::{self, Locked};
use crate::model::{Error, IoContext, REPORT_SCHEMA_VERSION, Report, Result};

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
    #[derive(Deserialize)]
    struct Versioned {
        schema_version: u32,
    }
    let bytes = std::fs::read(path).or_cannot("read", path)?;
    let shown = path.display();
    let unreadable = |error: serde_json::Error| {
        Error::new(
            format!("{shown} is not a whole JSON report of fang's: {error}"),
            "Run `fang run` again; its --json-out writes such a report.",
        )
    };
    let Versioned { schema_version } = serde_json::from_slice(&bytes).map_err(unreadable)?;
    if schema_version != REPORT_SCHEMA_VERSION {
        return Err(Error::new(
            format!(
                "{shown} has schema version {schema_version}, and this fang reads {REPORT_SCHEMA_VERSION}"
            ),
            "Read it with the fang that wrote it, or run `fang run` again.",
        ));
    }
    serde_json::from_slice(&bytes).map_err(unreadable)
}
