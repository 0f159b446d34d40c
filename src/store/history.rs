//! The latest runs: an index, and the JSON report of each.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use serde::de::DeserializeOwned;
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

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

/// Oldest first. Runs that the index lacks, as a damaged one lacks all, are read from their reports.
pub fn history(project: &Path) -> Result<Vec<KeptRun>> {
    let index = read_index(project).filter(|index: &Index| index.version == VERSION);
    let mut indexed = index.map(|index| index.runs).unwrap_or_default();
    let mut numbers =
        report_numbers(project).or_cannot("list", &folder::locate(project, REPORTS))?;
    numbers.drain(..numbers.len().saturating_sub(MOST_RUNS));
    numbers.extend(indexed.iter().map(|run| run.summary.number));
    let mut runs = Vec::new();
    for number in BTreeSet::from_iter(numbers) {
        let run = match indexed.iter().position(|run| run.summary.number == number) {
            Some(position) => Some(indexed.remove(position)),
            None => rebuilt(project, number, &runs),
        };
        runs.extend(run);
    }
    Ok(runs)
}

fn read_index<T: DeserializeOwned>(project: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(folder::locate(project, INDEX)).ok()?).ok()
}

/// In rising order.
fn report_numbers(project: &Path) -> io::Result<Vec<u64>> {
    let files = match fs::read_dir(folder::locate(project, REPORTS)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        listing => listing?,
    };
    let number = |file: fs::DirEntry| {
        file.file_name()
            .to_str()?
            .strip_suffix(".json")?
            .parse()
            .ok()
    };
    let mut numbers = Vec::from_iter(files.flatten().filter_map(number));
    numbers.sort_unstable();
    Ok(numbers)
}

/// `None` for a report that this fang cannot read, which then is neither listed nor deleted.
fn rebuilt(project: &Path, number: u64, earlier: &[KeptRun]) -> Option<KeptRun> {
    let report = read_report(&folder::locate(project, &report_name(number))).ok()?;
    let mut run = score::history::entry(&report, number, earlier);
    // The run that it was compared with may be gone by now.
    if let Some(standing) = report.history.filter(|it| it.run.number == number) {
        run.summary = standing.run;
    }
    Some(run)
}

/// Numbers the run, tells it where it stands, and makes it the project's last.
pub fn keep_run(project: &Path, report: &mut Report) -> Result<()> {
    let kept = Locked::open(project).and_then(|folder| keep(project, &folder, report));
    kept.or_cannot("write to", &folder::locate(project, ""))
}

fn keep(project: &Path, folder: &Locked, report: &mut Report) -> io::Result<()> {
    let mut runs = history(project).map_err(io::Error::other)?;
    let listed = runs.last().map(|run| run.summary.number);
    let number = listed.max(report_numbers(project)?.pop()).unwrap_or(0);
    let number = number.saturating_add(1);
    runs.push(score::history::entry(report, number, &runs));
    report.history = score::history::standing(&runs);
    if let Some(standing) = (report.history.as_mut()).filter(|_| !report.only_tests.is_empty()) {
        standing.advice.stop = false;
        standing.advice.reason += ", but only some tests have run; check again without `tests`";
    }
    let bytes = serde_json::to_vec(report)?;
    folder.write(last_run::RUN, &bytes)?;
    fs::create_dir_all(folder::locate(project, REPORTS))?;
    folder.write(&report_name(number), &bytes)?;
    if read_index(project).is_some_and(|index: Versioned| index.version > VERSION) {
        // Only the later fang knows what its index holds, and which reports it needs.
        return Ok(());
    }

    let path_of = |run: &KeptRun| folder::locate(project, &report_name(run.summary.number));
    let sizes = runs.iter().rev().map(|run| path_of(run).metadata());
    let count = how_many_fit(sizes.map(|file| file.map_or(0, |file| file.len())));
    let dropped = Vec::from_iter(runs.drain(..runs.len() - count));
    let version = VERSION;
    folder.write(INDEX, &serde_json::to_vec(&Index { version, runs })?)?;
    for run in &dropped {
        let _ = fs::remove_file(path_of(run));
    }
    Ok(())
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
    fn a_rebuilt_history_is_as_long_as_any_other() {
        let project = tempfile::tempdir().unwrap();
        let project = project.path();
        (0..21).for_each(|_| _ = keep_one(project));
        fs::write(folder::locate(project, INDEX), "{").unwrap();
        assert_eq!((keep_one(project), reports(project)), (22, 20));
        assert_eq!(history(project).unwrap()[0].summary.number, 3);
    }
}
