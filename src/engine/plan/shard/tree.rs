//! A digest of the working tree that is the same on each machine with the same files.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use blake3::{Hash, Hasher};
use ignore::WalkBuilder;
use rayon::prelude::*;
use serde::Deserialize;

use crate::lang::Context;
use crate::model::{Result, TreeDigest};
use crate::sandbox::Snapshot;
use crate::scope;

const MOST_NAMED: usize = 100;
const PEEKED_BYTES: u64 = 2048;
/// The start of a JSON, HTML or Markdown report, a list of survivors or a badge holds all the marks of one row.
const REPORT_MARKS: [&[&str]; 5] = [
    &[
        "\"schema_version\":",
        "\"tool_version\":",
        "\"interrupted\":",
    ],
    &["<!DOCTYPE html>", " · fang</title>"],
    &["<!-- fang-report -->"],
    &[
        "\"schema_version\":",
        "\"tool\": \"fang\"",
        "\"run_timestamp\":",
    ],
    &["<svg ", "aria-label=\"mutation score: "],
];
/// How fang starts Stryker's schema and SARIF. Other tools write these too, and the name comes late.
const SHARED_STARTS: [&str; 2] = [
    "{\n  \"files\": {",
    "{\n  \"$schema\": \"https://json.schemastore.org/sarif-",
];

/// The parts of those two formats that lead to the writer's name.
#[derive(Deserialize)]
struct Writer {
    name: Option<String>,
    #[serde(rename = "framework", alias = "tool", alias = "driver")]
    inner: Option<Box<Writer>>,
    #[serde(default)]
    runs: Vec<Writer>,
}

impl Writer {
    fn is_fang(&self) -> bool {
        let mut parts = self.runs.iter().chain(self.inner.as_deref());
        self.name.as_deref() == Some("fang") || parts.any(Self::is_fang)
    }
}

pub fn digest(context: &Context) -> Result<TreeDigest> {
    let snapshot = context.snapshot()?;
    let root = snapshot.root();
    let tracked = scope::tracked_files(root, &context.stop);
    let unignored = unignored_files(root, tracked.is_some());
    let tracked = tracked.unwrap_or_default();
    // What no copy holds, such as a tool's cache or what --copy-exclude names, no test can read.
    let untracked = snapshot.files().filter(|it| unignored.contains(*it));
    let files = BTreeSet::from_iter(untracked.chain(tracked.iter().map(PathBuf::as_path)));
    let outputs = outputs(&snapshot, context);
    let digests = files.par_iter().filter_map(|&file| {
        let (path, is_tracked) = (root.join(file), tracked.contains(file));
        let is_output = outputs.contains(&path) || (!is_tracked && is_report(&path));
        let is_wanted = !is_output && context.stop.check().is_ok();
        Some((file, is_wanted.then(|| of_file(&path))??, is_tracked))
    });
    let digests: Vec<_> = digests.collect();
    context.stop.check()?;
    let (mut all, mut of_tracked, mut untracked) = (Hasher::new(), Hasher::new(), Vec::new());
    for (file, digest, is_tracked) in digests {
        let entry = [
            file.as_os_str().as_encoded_bytes(),
            b"\0",
            digest.as_bytes(),
        ]
        .concat();
        all.update(&entry);
        match is_tracked {
            true => _ = of_tracked.update(&entry),
            // Too short to check a guess at the content, which may be a secret.
            false => untracked.push((file.display().to_string(), digest.to_hex()[..3].to_owned())),
        }
    }
    let [all, tracked] = [all, of_tracked].map(|it| it.finalize().to_hex()[..16].to_owned());
    Ok(TreeDigest {
        all,
        tracked,
        untracked: (untracked.len() <= MOST_NAMED).then(|| untracked.into_iter().collect()),
    })
}

fn unignored_files(root: &Path, in_repository: bool) -> HashSet<PathBuf> {
    let mut walker = WalkBuilder::new(root);
    walker
        .standard_filters(false)
        .git_ignore(true)
        .git_exclude(in_repository)
        .git_global(in_repository)
        .require_git(in_repository)
        .current_dir(root)
        .filter_entry(|entry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            !(is_folder && scope::is_foreign(entry.path()))
        });
    let paths = walker.build().flatten();
    let relative = paths.filter_map(|it| Some(it.path().strip_prefix(root).ok()?.to_owned()));
    relative.collect()
}

/// The files that this run writes, also through a redirection.
fn outputs(snapshot: &Snapshot, context: &Context) -> Vec<PathBuf> {
    let streams = [
        io::stdout().as_fd().try_clone_to_owned(),
        io::stderr().as_fd().try_clone_to_owned(),
    ];
    let streams = streams.into_iter().flatten();
    let files = streams.flat_map(|stream| File::from(stream).metadata());
    let paths = (files.filter(fs::Metadata::is_file)).flat_map(|it| snapshot.paths_of(&it));
    paths.chain(context.settings.outputs.clone()).collect()
}

/// Another shard may have run in the same folder, or been downloaded into it.
fn is_report(path: &Path) -> bool {
    let mut start = Vec::new();
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(PEEKED_BYTES).read_to_end(&mut start));
    }
    let start = String::from_utf8_lossy(&start);
    if SHARED_STARTS.iter().any(|it| start.starts_with(it)) {
        let read = |file| serde_json::from_reader::<_, Writer>(BufReader::new(file));
        return File::open(path).is_ok_and(|file| read(file).is_ok_and(|it| it.is_fang()));
    }
    let has_all = |marks: &&[&str]| marks.iter().all(|mark| start.contains(mark));
    start.starts_with(['{', '<']) && REPORT_MARKS.iter().any(has_all)
}

/// Of what git would record: a link's target, or the content and whether it is executable.
/// `None` for a file that has been deleted.
fn of_file(path: &Path) -> Option<Hash> {
    let (found, mut hasher) = (path.symlink_metadata().ok()?, Hasher::new());
    if let Ok(target) = fs::read_link(path) {
        hasher
            .update(b"l")
            .update(target.as_os_str().as_encoded_bytes());
    } else if found.is_file() {
        let is_executable = found.permissions().mode() & 0o100 != 0;
        hasher.update(if is_executable { b"x" } else { b"-" });
        // A file that cannot be read is as good as empty to the tests.
        let _ = File::open(path).and_then(|file| hasher.update_reader(file).map(drop));
    }
    Some(hasher.finalize())
}
