//! Which detections of the last run a change to the tests may have undone.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use blake3::Hasher;
use rayon::prelude::*;

use super::Update;
use super::parts;
use super::test_file::split;
use crate::engine::change::words;
use crate::engine::measure;
use crate::engine::plan::Plan;
use crate::lang::{self, Context};
use crate::model::{MutantId, MutantReport, Report, Result, separates_words};
use crate::runner::SuitePart;
use crate::store::{FileState, Inputs, SuiteState};

/// A new file of such a kind can change which tests run.
const SETTINGS: &[&str] = &["cfg", "ini", "toml"];

/// Keeps the state that the plan's verdicts rest on, and gives its digest. A retest adds to the
/// state of the run that it updates.
pub fn keep(plan: &Plan, update: Option<&Update>, context: &Context) -> Option<String> {
    let (project, snapshot) = (&context.settings.project, context.snapshot().ok()?);
    let (earlier, _) = SuiteState::load(project).unwrap_or_default();
    let folders = plan.packages.iter().flat_map(|it| &it.suite.inputs);
    let folders = folders.flat_map(|it| it.strip_prefix(snapshot.root()));
    let mut folders = BTreeSet::from_iter(folders.map(Path::to_owned));
    let mut files = plan.files_read.clone();
    let mut surroundings = plan.surroundings.clone();
    if update.is_some() {
        let (inputs, _) = &earlier.surroundings;
        surroundings.files.extend(inputs.files.iter().cloned());
        surroundings
            .variables
            .extend(inputs.variables.iter().cloned());
        folders.extend(earlier.folders.iter().cloned());
        files.extend(earlier.files.keys().cloned());
    }
    let mut now = state(folders, files, surroundings, &earlier, context).ok()?;
    now.unmet_files = match update.filter(|it| it.leaves_out_survivors(plan)) {
        Some(update) => update.changes.unmet_files.clone(),
        None => Some(BTreeMap::new()),
    };
    now.save(project)
}

#[derive(Default)]
pub struct TestChanges {
    /// Fang's own detections in the last run that must be tested again. No scope narrows them.
    pub doubtful: HashSet<MutantId>,
    /// As `SuiteState::unmet_files`, with those that have changed since.
    pub unmet_files: Option<BTreeMap<PathBuf, bool>>,
    /// The ways to run just those, best first.
    pub parts: Vec<SuitePart>,
}

pub fn changes_since(last: &Report, context: &Context) -> Result<TestChanges> {
    let kept = SuiteState::load(&context.settings.project);
    let kept = kept.filter(|(_, digest)| last.tests_digest.as_ref() == Some(digest));
    let (mut changes, mut unmet, mut parts) = (None, None, Vec::new());
    if let Some((before, _)) = &kept {
        let files = before.files.keys().cloned().collect();
        let (folders, surroundings) = (before.folders.clone(), before.surroundings.0.clone());
        let now = state(folders, files, surroundings, before, context)?;
        let snapshot = context.snapshot()?;
        changes =
            changed_tests(before, &now).filter(|it| !is_any_called(it, &now, snapshot.root()));
        unmet = changes
            .as_ref()
            .and_then(|_| parts::unmet_files(before, &now));
        if let Some(files) = &unmet {
            parts = parts::of(files, &now, snapshot.root());
        }
    }
    let files = kept.iter().flat_map(|(before, _)| before.files.values());
    let known =
        HashSet::<&str>::from_iter(files.flat_map(|it| it.tests.keys()).map(String::as_str));
    let is_doubtful = |mutant: &&MutantReport| {
        let killer = mutant.killed_by.as_deref().unwrap_or_default();
        let is_known = || killer.split(separates_words).any(|it| known.contains(it));
        changes.as_ref().is_none_or(|changed| {
            // Where the killer is unknown, any test may be the one.
            !changed.is_empty() && (changed.iter().any(|it| killer.contains(it)) || !is_known())
        })
    };
    let own = (last.mutants.iter()).filter(|it| it.status.is_detected() && it.origin.is_none());
    Ok(TestChanges {
        doubtful: own.filter(is_doubtful).map(|it| it.id.clone()).collect(),
        unmet_files: unmet,
        parts,
    })
}

/// The test functions that were edited or removed, or `None` if anything changed that all tests
/// may depend on. New tests, and imports for them, change nothing.
fn changed_tests<'a>(before: &'a SuiteState, now: &SuiteState) -> Option<HashSet<&'a str>> {
    if now.surroundings.1 != before.surroundings.1 {
        return None;
    }
    let nothing = blake3::hash(b"").into();
    let mut new = now
        .files
        .iter()
        .filter(|(path, _)| !before.files.contains_key(*path));
    if new.any(|(_, file)| file.tests.is_empty() && file.whole != nothing) {
        return None;
    }
    let mut changed = HashSet::new();
    for (path, old) in &before.files {
        let new = now.files.get(path)?;
        if new.rest != old.rest || !new.imports.is_superset(&old.imports) {
            return None;
        }
        let tests = old
            .tests
            .iter()
            .filter(|&(name, text)| new.tests.get(name) != Some(text));
        changed.extend(tests.map(|(name, _)| name.as_str()));
    }
    Some(changed)
}

/// Whether one of these tests is a function that other code names, so that a kill by another test
/// may rest on it.
fn is_any_called(tests: &HashSet<&str>, now: &SuiteState, root: &Path) -> bool {
    let (mut defined, mut named) = (HashSet::new(), HashSet::new());
    for path in now
        .files
        .keys()
        .filter(|it| !tests.is_empty() && parts::is_source(it))
    {
        let bytes = fs::read(root.join(path)).unwrap_or_default();
        let (text, mut previous) = (String::from_utf8_lossy(&bytes), "");
        for word in words(&text) {
            match std::mem::replace(&mut previous, word) {
                "def" | "fn" => defined.extend(tests.get(word)),
                _ => named.extend(tests.get(word)),
            }
        }
    }
    !HashSet::<&&str>::is_disjoint(&defined, &named)
}

/// Of `files`, and of the tests and settings in `folders`. `earlier` spares parsing.
fn state(
    folders: BTreeSet<PathBuf>,
    mut files: Vec<PathBuf>,
    surroundings: Inputs,
    earlier: &SuiteState,
    context: &Context,
) -> Result<SuiteState> {
    let snapshot = context.snapshot()?;
    let tests = lang::TestFiles::new(std::sync::Arc::new(|it| {
        fs::read(snapshot.root().join(it)).ok()
    }));
    let is_watched = |file: &&Path| {
        let name = file.to_str().unwrap_or_default();
        let is_settings = file
            .extension()
            .is_some_and(|end| SETTINGS.iter().any(|it| end == *it));
        (is_settings || tests.holds(name)) && file.ancestors().any(|above| folders.contains(above))
    };
    files.extend(snapshot.files().filter(is_watched).map(Path::to_owned));
    let read = |file: PathBuf| {
        let (name, path) = (file.to_str()?, snapshot.root().join(&file));
        let whole = Hasher::new()
            .update_reader(fs::File::open(&path).ok()?)
            .ok()?
            .finalize()
            .into();
        let known = earlier
            .files
            .get(&file)
            .filter(|it| it.whole == whole)
            .cloned();
        let source = || lang::of(name)?.decode(name, &fs::read(&path).ok()?).ok();
        let opaque = FileState {
            rest: whole.clone(),
            whole,
            tests: BTreeMap::new(),
            imports: BTreeSet::new(),
        };
        let state = known
            .or_else(|| split(&source()?, &opaque))
            .unwrap_or(opaque);
        Some((file, state))
    };
    let files = BTreeSet::from_iter(files)
        .into_par_iter()
        .filter_map(read)
        .collect();
    let digest = Some(measure::digest_surroundings(&surroundings, context));
    Ok(SuiteState {
        folders,
        files,
        surroundings: (surroundings, digest),
        unmet_files: None,
    })
}
