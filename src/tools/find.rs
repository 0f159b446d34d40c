//! Looks for result files by their content, since many have no fixed name and git ignores most.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ignore::WalkBuilder;

use super::formats::{FORMATS, Format, Input, mutmut_folder_of};
use super::stacks::is_vendored;
use crate::model::Result;
use crate::sandbox::Stop;
use crate::scope;

const DEEPEST: usize = 10;
const PEEKED_BYTES: u64 = 64 << 10;
const ENDINGS: &[&str] = &[
    ".db",
    ".json",
    ".jsonl",
    ".log",
    ".meta",
    ".mutmut-cache",
    ".out",
    ".session",
    ".sqlite",
    ".sqlite3",
    ".txt",
    ".xml",
    ".yaml",
    ".yml",
];
/// Results in these are examples that tests read.
const SAMPLES: &[&str] = &["__fixtures__", "fixtures", "resources", "testdata"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    pub path: PathBuf,
    pub tool: &'static str,
    /// The format's place in `FORMATS`.
    rank: usize,
    modified: Option<SystemTime>,
}

/// By format, and then the newest first. A damaged file is among them, to be reported when read.
pub fn results(folder: &Path, stop: &Stop) -> Result<Vec<Found>> {
    let mut walker = WalkBuilder::new(folder);
    walker.standard_filters(false).max_depth(Some(DEEPEST));
    walker.filter_entry(|entry| {
        let name = Path::new(entry.file_name());
        let is_skipped = || {
            is_vendored(name)
                || SAMPLES.iter().any(|it| name == *it)
                || scope::is_foreign(entry.path())
        };
        !(entry.file_type().is_some_and(|it| it.is_dir()) && is_skipped())
    });
    let mut found = Vec::<Found>::new();
    for entry in walker.build().flatten() {
        stop.check()?;
        let name = entry.file_name().to_string_lossy();
        if !entry.file_type().is_some_and(|it| it.is_file())
            || !ENDINGS.iter().any(|ending| name.ends_with(ending))
        {
            continue;
        }
        let path = entry.path();
        let home = mutmut_folder_of(path)
            .filter(|it| name.ends_with(".py.meta") && it.starts_with(folder));
        let target = home.unwrap_or(path);
        if found.iter().any(|it| it.path == target) {
            continue;
        }
        found.extend(rank(path, target).map(|rank| Found {
            path: target.to_owned(),
            tool: FORMATS[rank].tool,
            rank,
            modified: path.metadata().and_then(|it| it.modified()).ok(),
        }));
    }
    // Stryker's incremental file also holds mutants of earlier runs.
    let is_spare = |it: &Found| it.path.to_string_lossy().ends_with("incremental.json");
    found.sort_by_key(|it| {
        (
            it.rank,
            is_spare(it),
            std::cmp::Reverse(it.modified),
            it.path.clone(),
        )
    });
    Ok(found)
}

/// The rank of `target`'s format, if the first 64 KiB of `file` hold a mark of any format.
fn rank(file: &Path, target: &Path) -> Option<usize> {
    let mut start = Vec::new();
    File::open(file)
        .ok()?
        .take(PEEKED_BYTES)
        .read_to_end(&mut start)
        .ok()?;
    let start = encoding_rs::UTF_8.decode(&start).0;
    let is_marked = |format: &Format| format.marks.iter().any(|mark| start.contains(mark));
    let marked = FORMATS.iter().position(is_marked)?;
    let Ok(input) = Input::open(target, "") else {
        return Some(marked);
    };
    Format::rank_of(&input)
}
