//! Maps a diff from a file to lines of the working tree, and checks that it fits.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use git2::{ObjectType, Oid};

use super::before::reverted;
use super::patch::{self, FileDiff, Line};
use super::{Lines, listing};
use crate::model::{Error, IoContext, LineSet, Result};
use crate::sandbox::Stop;

/// How many leading folders of a name may be a prefix.
const DEEPEST_PREFIX: usize = 16;
const BACKWARDS: &str = "The diff is reversed, or not applied";
const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub fn name(file: &Path) -> String {
    if file == "-" {
        "the diff on standard input".to_owned()
    } else {
        file.display().to_string()
    }
}

/// `top` is the repository's folder, or else the project's. `before` gets the earlier files.
pub fn changed_lines(
    file: &Path,
    project: &Path,
    top: &Path,
    before: &mut BTreeMap<PathBuf, Vec<u8>>,
    stop: &Stop,
) -> Result<Lines> {
    let text = plain_text(read_until_stopped(file, stop)?);
    let entries = patch::parse(&text).map_err(|why| {
        Error::new(
            format!("{} is not a unified diff: {why}", name(file)),
            "Make one with `git diff --no-color --no-ext-diff REF` or `diff -ruN OLD NEW`.",
        )
    })?;
    let readings = rank_readings(&entries, project, top, stop)?;
    let Some(best) = readings.first() else {
        return Ok(Lines::new());
    };
    let is_confirmed = best.count(Fit::matches) > 0;
    let mut changed = Lines::new();
    // An index that cannot be read is empty, and says nothing.
    let tracked =
        LazyCell::new(|| listing::tracked_files(project, stop).filter(|it| !it.is_empty()));
    for (index, entry) in entries.iter().enumerate() {
        if entry.is_deleted {
            let mut likely = readings
                .iter()
                .take(if is_confirmed { 1 } else { usize::MAX });
            let kept = likely.find_map(|it| undeleted(&entries, index, it, is_confirmed, top));
            let kept = kept.and_then(|path| path.strip_prefix(project).ok());
            // `git rm --cached` deletes a file from git alone, but a source that stays may be new.
            if let Some(path) = kept.filter(|path| {
                tracked
                    .as_ref()
                    .is_none_or(|it| it.contains(*path) || listing::is_source(path))
            }) {
                let detail = format!("it deletes {}, which exists. {BACKWARDS}", path.display());
                return Err(misfit(file, &detail));
            }
            // Where no other file shows the prefix, it is git's.
            let prefix = if is_confirmed { best.prefix } else { 1 };
            let gone = locate(&entry.name, best.folder, prefix);
            if let Some(gone) = gone.filter(|it| !entry.is_opaque && !it.exists()) {
                note_gone(&mut changed, &gone, project);
                before.insert(gone, reverted(entry, b""));
            }
            continue;
        }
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
                if let Some((old, text)) = earlier_file(entry, path) {
                    note_gone(&mut changed, &old, project);
                    before.entry(old).or_insert(text);
                }
            }
            _ if entry.is_opaque || is_elsewhere => {}
            // `diff -N` gives a deleted file a name, and no lines.
            Fit::Missing if entry.hunks.iter().all(|hunk| hunk.new == (1..1)) => {}
            Fit::Missing => {
                let name = entry.name.display();
                return Err(misfit(file, &format!("there is no file for {name}")));
            }
            Fit::Differs(path, line) => {
                let path = path.strip_prefix(top).unwrap_or(path).display();
                return Err(misfit(file, &format!("line {line} of {path} differs")));
            }
            Fit::Old(path, line) => {
                let path = path.strip_prefix(top).unwrap_or(path).display();
                let detail = format!("line {line} of {path} differs. {BACKWARDS}");
                return Err(misfit(file, &detail));
            }
        }
    }
    Ok(changed)
}

/// The path and the text that the file at `path` had, unless the entry creates it.
fn earlier_file(entry: &FileDiff, path: &Path) -> Option<(PathBuf, Vec<u8>)> {
    let text = fs::read(path).ok().filter(|_| !entry.is_opaque)?;
    let old = match entry.renamed_from.as_ref().zip(entry.renamed_to.as_ref()) {
        Some((from, to)) => path.ancestors().nth(to.components().count())?.join(from),
        None => path.to_owned(),
    };
    Some((old, reverted(entry, &text))).filter(|it| !it.1.is_empty())
}

/// Lists a file of the project that the diff takes lines from, or deletes.
fn note_gone(changed: &mut Lines, path: &Path, project: &Path) {
    let inside = path.strip_prefix(project).ok();
    if let Some(path) = inside.filter(|it| it.iter().all(|part| part != "..")) {
        changed.entry(path.to_owned()).or_default();
    }
}

/// Undoes what shells, terminals and editors do to a diff. Only UTF-16 is decoded. Any other diff
/// stays bytes, since each file in it has an encoding of its own.
pub(super) fn plain_text(mut text: Vec<u8>) -> Vec<u8> {
    match encoding_rs::Encoding::for_bom(&text) {
        Some((encoding, mark)) if encoding == encoding_rs::UTF_8 => drop(text.drain(..mark)),
        Some((encoding, _)) => text = encoding.decode(&text).0.into_owned().into_bytes(),
        None => {}
    }
    if !text.trim_ascii_end().contains(&b'\n') && text.trim_ascii_end().contains(&b'\r') {
        let returns = text.iter_mut().filter(|byte| **byte == b'\r');
        returns.for_each(|byte| *byte = b'\n');
    }
    // In a diff without colours, an escape can only follow a line's marker.
    if (text.split(|&byte| byte == b'\n')).any(|line| line.starts_with(b"\x1b[")) {
        text = anstream::adapter::strip_bytes(&text).into_vec();
    }
    text
}

/// The file that the entry at `index` deletes, if it is still there. A wrong reading may find a
/// namesake, so its content must be the deleted one unless the reading is certain.
fn undeleted<'a>(
    entries: &[FileDiff],
    index: usize,
    reading: &'a Reading,
    is_confirmed: bool,
    top: &Path,
) -> Option<&'a Path> {
    // Git's own prefixes are single letters.
    let has_letter = entries[index].name.iter().next()?.len() == 1;
    let is_certain = is_confirmed || (has_letter && reading.prefix == 1 && reading.folder == top);
    let path = match &reading.fits[index] {
        Fit::Old(path, _) if is_certain || !has_letter || reading.prefix <= 1 => path,
        Fit::Unchecked(path) if is_certain && !path.is_dir() => path,
        _ => return None,
    };
    // A file that becomes a link is deleted and then added.
    let is_added = |(entry, fit): (&FileDiff, &Fit)| {
        !entry.is_deleted && matches!(fit, Fit::Matches(it) | Fit::Unchecked(it) if it == path)
    };
    (!entries.iter().zip(&reading.fits).any(is_added)).then_some(path)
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

fn add(
    changed: &mut Lines,
    entry: &FileDiff,
    project: &Path,
    path: &Path,
    stop: &Stop,
) -> Result<()> {
    if entry.is_opaque {
        // `diff -r` names a new folder without its files.
        changed.extend(listing::walk(project, path, false, stop)?);
        return Ok(());
    }
    let added = entry.lines.iter().filter(|line| line.is_changed);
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
    /// The file matches the diff's old side, not its new one.
    Old(PathBuf, u32),
    Missing,
}

impl Fit {
    fn matches(&self) -> bool {
        matches!(self, Self::Matches(_))
    }
}

/// A diff states neither its prefixes nor its folder, so the files decide. The best comes first.
fn rank_readings<'a>(
    entries: &[FileDiff],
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
            let fit = |entry: &FileDiff| match locate(&entry.name, folder, prefix) {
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
        let fits = entries.iter().zip(&reading.fits);
        // A namesake of a deleted file is no sign of the right reading.
        let old = fits.filter(|it| !it.0.is_deleted && matches!(it.1, Fit::Old(..)));
        let old = old.count();
        (Reverse(reading.count(Fit::matches) + old), missing)
    });
    Ok(readings)
}

fn locate(name: &Path, folder: &Path, prefix: usize) -> Option<PathBuf> {
    let rest: PathBuf = name.components().skip(prefix).collect();
    let file_name = rest.file_name()?;
    let parent = folder.join(rest.parent()?);
    Some(parent.canonicalize().unwrap_or(parent).join(file_name))
}

fn compare(entry: &FileDiff, path: PathBuf) -> Fit {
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
    let first_misfit = |side: &[Line]| {
        let differs = |shown: &&Line| {
            let actual = lines.get(shown.number as usize - 1);
            !actual.is_some_and(|actual| is_same(shown, actual))
        };
        side.iter().find(differs).map(|shown| shown.number)
    };
    let removed = entry.old_lines.iter().find(|line| line.is_changed);
    let is_old = !entry.old_lines.is_empty() && first_misfit(&entry.old_lines).is_none();
    // What is left after a removal may well fit the old file too.
    let only_shrinks = entry.old_lines.len() > entry.lines.len();
    match (first_misfit(&entry.lines), removed) {
        (Some(line), _) if is_old => Fit::Old(path, line),
        (Some(line), _) => Fit::Differs(path, line),
        (None, Some(line)) if is_old && only_shrinks && !is_new_blob(entry, &text) => {
            Fit::Old(path, line.number)
        }
        (None, _) if entry.lines.is_empty() => Fit::Unchecked(path),
        (None, _) => Fit::Matches(path),
    }
}

fn is_new_blob(entry: &FileDiff, text: &[u8]) -> bool {
    let id = Oid::hash_object(ObjectType::Blob, text).ok();
    (id.zip(entry.blob)).is_some_and(|(id, start)| id.to_string().as_bytes().starts_with(start))
}

fn is_same(shown: &Line, actual: &[u8]) -> bool {
    if shown.is_changed {
        return shown.text.trim_ascii_end() == actual.trim_ascii_end();
    }
    // `diff -w` takes its context from the old file.
    let is_visible = |byte: &&u8| !byte.is_ascii_whitespace();
    let visible = shown.text.iter().filter(is_visible);
    visible.eq(actual.iter().filter(is_visible))
}
