//! Lays a diff from a file over the working tree, and checks that it fits.

use std::cmp::Reverse;
use std::fs;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::patch::{self, Entry, NewLine};
use super::{Lines, listing};
use crate::model::{Error, IoContext, LineSet, Result};
use crate::sandbox::Stop;

/// How many leading folders of a name may be a prefix.
const DEEPEST_PREFIX: usize = 16;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub fn name(file: &Path) -> String {
    if file == "-" {
        "the diff on standard input".to_owned()
    } else {
        file.display().to_string()
    }
}

/// `top` is the repository's folder, or else the project's.
pub fn changed_lines(file: &Path, project: &Path, top: &Path, stop: &Stop) -> Result<Lines> {
    let text = read_until_stopped(file, stop)?;
    let mut entries = patch::parse(&text).map_err(|why| {
        Error::new(
            format!("{} is not a unified diff: {why}", name(file)),
            "Make one with `git diff --no-color --no-ext-diff REF` or `diff -ruN OLD NEW`.",
        )
    })?;
    entries.retain(|entry| entry.is_opaque || entry.lines.iter().any(|line| line.is_added));
    let readings = rank_readings(&entries, project, top, stop)?;
    let Some(best) = readings.first() else {
        return Ok(Lines::new());
    };
    let is_confirmed = best.count(Fit::matches) > 0;
    let mut changed = Lines::new();
    for (index, entry) in entries.iter().enumerate() {
        let mut fit = &best.fits[index];
        if matches!(fit, Fit::Missing) && !entry.is_opaque {
            // Diffs that were joined may differ in their prefixes.
            let mut others = readings.iter().map(|reading| &reading.fits[index]);
            fit = others.find(|other| other.matches()).unwrap_or(fit);
        }
        let is_elsewhere = is_confirmed
            && locate(&entry.name, best.folder, best.prefix)
                .is_some_and(|path| path.starts_with(top) && !path.starts_with(project));
        match fit {
            Fit::Matches(path) | Fit::Unchecked(path) => {
                if let Ok(path) = path.strip_prefix(project) {
                    add(&mut changed, entry, project, path, stop)?;
                }
            }
            Fit::Missing | Fit::Differs(..) if entry.is_opaque || is_elsewhere => {}
            Fit::Missing => {
                let name = entry.name.display();
                return Err(misfit(file, &format!("there is no file for {name}")));
            }
            Fit::Differs(path, line) => {
                let path = path.strip_prefix(top).unwrap_or(path).display();
                return Err(misfit(file, &format!("line {line} of {path} differs")));
            }
        }
    }
    Ok(changed)
}

/// A pipe may stay open for ever, and a signal does not end a read from it.
fn read_until_stopped(file: &Path, stop: &Stop) -> Result<Vec<u8>> {
    let (sender, result) = mpsc::channel();
    let path = file.to_owned();
    let reader = thread::Builder::new().spawn(move || sender.send(read(&path)));
    reader.or_cannot("read the diff", file)?;
    loop {
        match result.recv_timeout(POLL_INTERVAL) {
            Ok(text) => return text,
            Err(_) => stop.check()?,
        }
    }
}

fn read(file: &Path) -> Result<Vec<u8>> {
    if file != "-" {
        return fs::read(file).or_cannot("read the diff", file);
    }
    let (mut input, mut text) = (io::stdin(), Vec::new());
    if input.is_terminal() {
        return Err(Error::new(
            "`--diff-file -` reads a diff from standard input, which is a terminal",
            "Pipe one in: `git diff main | fang run --diff-file -`.",
        ));
    }
    input.read_to_end(&mut text).or_cannot("read", file)?;
    Ok(text)
}

fn misfit(file: &Path, detail: &str) -> Error {
    Error::new(
        format!("{} does not match the working tree: {detail}", name(file)),
        "The files must be as the diff leaves them. Apply it with `git apply`, check out the \
         commit that it leads to, or use `--diff REF` instead.",
    )
}

fn add(changed: &mut Lines, entry: &Entry, project: &Path, path: &Path, stop: &Stop) -> Result<()> {
    if entry.is_opaque {
        // `diff -r` names a new folder without its files.
        changed.extend(listing::walk(project, path, false, stop)?);
        return Ok(());
    }
    let added = entry.lines.iter().filter(|line| line.is_added);
    let lines = changed.entry(path.to_owned()).or_default();
    *lines = added
        .map(|line| line.number..=line.number)
        .chain(lines.ranges().iter().cloned())
        .collect::<LineSet>();
    Ok(())
}

/// One way to turn the diff's names into files, and how each entry fares under it.
struct Reading<'a> {
    folder: &'a Path,
    /// How many leading parts of each name to drop.
    prefix: usize,
    fits: Vec<Fit>,
}

impl Reading<'_> {
    fn count(&self, is_wanted: impl Fn(&Fit) -> bool) -> usize {
        self.fits.iter().filter(|fit| is_wanted(fit)).count()
    }
}

enum Fit {
    Matches(PathBuf),
    /// It exists, and there is no text to compare.
    Unchecked(PathBuf),
    Differs(PathBuf, u32),
    Missing,
}

impl Fit {
    fn matches(&self) -> bool {
        matches!(self, Self::Matches(_))
    }
}

/// A diff states neither its prefixes nor its folder, so the files decide. The best comes first.
fn rank_readings<'a>(
    entries: &[Entry],
    project: &'a Path,
    top: &'a Path,
    stop: &Stop,
) -> Result<Vec<Reading<'a>>> {
    let depths = entries.iter().map(|entry| entry.name.components().count());
    let mut folders = vec![top, project];
    folders.dedup();
    let mut readings = Vec::new();
    for prefix in 0..depths.max().unwrap_or(0).min(DEEPEST_PREFIX) {
        stop.check()?;
        for folder in &folders {
            let fit = |entry: &Entry| match locate(&entry.name, folder, prefix) {
                Some(path) if path.starts_with(top) => compare(entry, path),
                _ => Fit::Missing,
            };
            readings.push(Reading {
                folder,
                prefix,
                fits: entries.iter().map(fit).collect(),
            });
        }
    }
    readings.sort_by_key(|reading| {
        let missing = reading.count(|fit| matches!(fit, Fit::Missing));
        (Reverse(reading.count(Fit::matches)), missing)
    });
    Ok(readings)
}

fn locate(name: &Path, folder: &Path, prefix: usize) -> Option<PathBuf> {
    let rest: PathBuf = name.components().skip(prefix).collect();
    let file_name = rest.file_name()?;
    let parent = folder.join(rest.parent()?);
    Some(parent.canonicalize().unwrap_or(parent).join(file_name))
}

fn compare(entry: &Entry, path: PathBuf) -> Fit {
    let text = match path.symlink_metadata() {
        Ok(found) if entry.is_opaque || found.is_symlink() => return Fit::Unchecked(path),
        Ok(found) if found.is_file() => fs::read(&path),
        _ => return Fit::Missing,
    };
    // Whoever reads the file to mutate it reports that they cannot.
    let Ok(text) = text else {
        return Fit::Unchecked(path);
    };
    let lines: Vec<_> = text.split_inclusive(|&byte| byte == b'\n').collect();
    let differs = |shown: &&NewLine| {
        let actual = lines.get(shown.number as usize - 1);
        !actual.is_some_and(|actual| is_same(shown, actual))
    };
    match entry.lines.iter().find(differs) {
        Some(shown) => Fit::Differs(path, shown.number),
        None => Fit::Matches(path),
    }
}

fn is_same(shown: &NewLine, actual: &[u8]) -> bool {
    if shown.is_added {
        return shown.text.trim_ascii_end() == actual.trim_ascii_end();
    }
    // `diff -w` takes its context from the old file.
    let is_visible = |byte: &&u8| !byte.is_ascii_whitespace();
    let visible = shown.text.iter().filter(is_visible);
    visible.eq(actual.iter().filter(is_visible))
}
