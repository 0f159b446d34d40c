//! The latest runs: an index, and the JSON report of each.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::folder::{self, Locked};
use super::last_run::{self, read_report};
use crate::model::{Error, IoContext, KeptRun, Report, Result};
use crate::score;

const INDEX: &str = "history.json";
const REPORTS: &str = "runs";
const VERSION: u32 = 1;
const MOST_RUNS: usize = 20;
/// For the reports together, since each carries its sources. The newest is always kept.
const MOST_BYTES: u64 = 100 << 20;

#[derive(Serialize, Deserialize)]
struct Index {
    version: u32,
    runs: Vec<KeptRun>,
}

/// Oldest first.
pub fn history(project: &Path) -> Result<Vec<KeptRun>> {
    let path = folder::locate(project, INDEX);
    let bytes = match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        read => read.or_cannot("read", &path)?,
    };
    let index = serde_json::from_slice::<Index>(&bytes).ok();
    let index = index.filter(|index| index.version == VERSION);
    index.map(|index| index.runs).ok_or_else(|| {
        Error::new(
            format!(
                "{} is damaged, or from another version of fang",
                path.display()
            ),
            "Run `fang run`, which starts a new history.",
        )
    })
}

/// Numbers the run, tells it where it stands, and makes it the project's last.
pub fn keep_run(project: &Path, report: &mut Report) -> Result<()> {
    let kept = Locked::open(project).and_then(|folder| keep(project, &folder, report));
    kept.or_cannot("write to", &folder::locate(project, ""))
}

fn keep(project: &Path, folder: &Locked, report: &mut Report) -> io::Result<()> {
    let mut runs = history(project).unwrap_or_default();
    let number = runs.last().map_or(0, |run| run.summary.number);
    let number = number.saturating_add(1);
    runs.push(score::history::entry(report, number, &runs));
    report.history = score::history::standing(&runs);
    let bytes = serde_json::to_vec(report)?;
    folder.write(last_run::RUN, &bytes)?;
    fs::create_dir_all(folder::locate(project, REPORTS))?;
    folder.write(&report_name(number), &bytes)?;

    let path_of = |run: &KeptRun| folder::locate(project, &report_name(run.summary.number));
    let sizes = runs.iter().rev().map(|run| path_of(run).metadata());
    let count = how_many_fit(sizes.map(|file| file.map_or(0, |file| file.len())));
    let dropped = Vec::from_iter(runs.drain(..runs.len() - count));
    let version = VERSION;
    folder.write(INDEX, &serde_json::to_vec(&Index { version, runs })?)?;
    for run in &dropped {
        let _ = fs::remove_file(path_of(run));
    }
    if number == 1 {
        remove_leftovers(project);
    }
    Ok(())
}

/// The reports of a history whose index was lost.
fn remove_leftovers(project: &Path) {
    let files = fs::read_dir(folder::locate(project, REPORTS));
    for file in files.into_iter().flatten().flatten() {
        let name = file.file_name();
        let number = name.to_str().and_then(|name| name.strip_suffix(".json"));
        if number.is_some_and(|number| number.parse::<u64>().is_ok_and(|number| number > 1)) {
            let _ = fs::remove_file(file.path());
        }
    }
}

/// `sizes` are newest first.
fn how_many_fit(sizes: impl Iterator<Item = u64>) -> usize {
    let mut total = 0;
    let fits = |size: &u64| {
        total += size;
        total <= MOST_BYTES
    };
    sizes.take(MOST_RUNS).take_while(fits).count().max(1)
}

fn report_name(number: u64) -> String {
    format!("{REPORTS}/{number}.json")
}

/// The run of this number, or else the last.
pub fn kept_run(project: &Path, number: Option<u64>) -> Result<Report> {
    let Some(number) = number else {
        return last_run::last_run(project);
    };
    if !(history(project)?.iter()).any(|run| run.summary.number == number) {
        return Err(Error::new(
            format!("fang has kept no run {number}"),
            "`fang history` lists the runs that are kept.",
        ));
    }
    read_report(&folder::locate(project, &report_name(number)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::REPORT_SCHEMA_VERSION;

    fn keep_one(project: &Path) -> u64 {
        let mut report = Report {
            schema_version: REPORT_SCHEMA_VERSION,
            ..Report::default()
        };
        keep_run(project, &mut report).unwrap();
        report.history.unwrap().run.number
    }

    fn reports(project: &Path) -> usize {
        let folder = folder::locate(project, REPORTS);
        fs::read_dir(folder).unwrap().count()
    }

    #[test]
    fn the_oldest_runs_go_with_their_reports() {
        let project = tempfile::tempdir().unwrap();
        let project = project.path();
        for number in 1..=22 {
            assert_eq!(keep_one(project), number);
        }
        assert_eq!(
            (history(project).unwrap().len(), reports(project)),
            (20, 20)
        );
        assert!(kept_run(project, Some(2)).is_err());
        let oldest = kept_run(project, Some(3)).unwrap();
        assert_eq!(oldest.history.unwrap().run.number, 3);
    }

    #[test]
    fn large_reports_shorten_the_history() {
        assert_eq!(how_many_fit([MOST_BYTES / 3; 9].into_iter()), 3);
        assert_eq!(how_many_fit([MOST_BYTES * 2, 1].into_iter()), 1);
    }

    #[test]
    fn an_unreadable_index_is_an_error_to_list_and_a_fresh_start_to_a_run() {
        let project = tempfile::tempdir().unwrap();
        let project = project.path();
        keep_one(project);
        for bad in ["{", r#"{"version":2,"runs":[]}"#] {
            assert_eq!(keep_one(project), 2);
            fs::write(folder::locate(project, INDEX), bad).unwrap();
            assert!(history(project).is_err());
            assert_eq!((keep_one(project), reports(project)), (1, 1));
        }
    }
}
