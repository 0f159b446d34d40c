//! Takes verdicts from the cache, has the others tested, and stores those.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::{execute, key};
use crate::engine::plan::Plan;
use crate::inputs::{self, Digester, Files, variables};
use crate::lang::{self, Context};
use crate::model::{Error, Result, Source, Verdict};
use crate::settings::Retest;
use crate::store::{Cache, CacheEntry, CacheUpdate, Inputs, Key, Known};

/// Gives each sampled mutant its verdict, and says whether the run was cut short.
pub fn measure(plan: &mut Plan, context: &Context) -> Result<bool> {
    let (settings, project) = (context.settings, &context.settings.project);
    if settings.cache.clear {
        Cache::clear(project)?;
    }
    if plan.sample.is_empty() {
        return Ok(false);
    }
    let uses_cache = context.uses_cache();
    let (cache, digester) = match uses_cache {
        true => (Cache::load(project), Digester::load(project)),
        false => Default::default(),
    };
    let snapshot = context.snapshot()?;
    let mut update = CacheUpdate {
        outputs: inputs::outputs(&snapshot, settings),
        ..CacheUpdate::default()
    };
    let keys = key::of_sample(plan, snapshot.root());
    let files = Files::new(
        snapshot,
        digester,
        update.outputs.iter().chain(cache.outputs()),
    );
    let hits = match settings.scope.retest {
        Some(Retest::Named(_)) => vec![None; keys.len()],
        _ => look_up(plan, &keys, &cache, &files, &mut update.inputs),
    };
    let result = execute::run(plan, &cache, context);
    let reads = plan.packages.iter().map(|it| it.files_read.as_ref());
    let fresh = Vec::from_iter(reads.map(|reads| Some(files.inputs(reads?))));
    let all = fresh.iter().flatten().chain(update.inputs.values());
    let read = BTreeSet::from_iter(all.flat_map(|it| files.in_project(it)));
    refuse_edits(plan, &read, &files, context)?;
    plan.files_read = read.into_iter().map(Path::to_owned).collect();
    for inputs in fresh.iter().flatten().chain(update.inputs.values()) {
        plan.surroundings.files.extend(files.elsewhere(inputs));
        plan.surroundings
            .variables
            .extend(inputs.variables.iter().cloned());
    }
    if uses_cache {
        if let Err(error) = save(
            plan,
            keys.into_iter().zip(hits),
            fresh,
            &files,
            update,
            context,
        ) {
            context.notice(format!("The verdicts are not cached: {error}."));
        }
        files.digester.save(project);
    }
    result
}

/// A digest of the environment, the choice of tests, and `inputs`, whose paths are absolute.
pub fn digest_surroundings(inputs: &Inputs, context: &Context) -> Key {
    let testing = &context.settings.testing;
    // This digest is only compared on this machine, so metadata can stand for content.
    let state = |path: &PathBuf| match path.metadata() {
        Ok(file) if file.is_file() => {
            Key::of(&(file.len(), file.ino(), file.ctime(), file.ctime_nsec()))
        }
        _ => Digester::default().of(path).into(),
    };
    let files = Vec::from_iter(inputs.files.iter().map(state));
    let wanted = inputs.variables.iter().chain(&context.settings.cache.env);
    let variables = variables::stable(&Vec::from_iter(wanted.cloned()));
    let tests = (
        &testing.command,
        &testing.tests,
        &testing.skip,
        &testing.args,
        &context.settings.cargo,
    );
    Key::of(&(files, variables, &context.settings.services.env, tests))
}

/// Fills in the verdicts that still hold, and gives the digest of each one's inputs.
fn look_up(
    plan: &mut Plan,
    keys: &[Key],
    cache: &Cache,
    files: &Files,
    used: &mut BTreeMap<Key, Inputs>,
) -> Vec<Option<Key>> {
    let mut are_unchanged = HashMap::new();
    let hits = plan.sample.iter_mut().zip(keys).map(|(entry, key)| {
        let (found, inputs) = cache.entry(&entry.mutant.id, key)?;
        let check =
            || files.digest(inputs, &plan.packages[entry.package].suite.inputs) == found.inputs;
        let is_unchanged = are_unchanged.entry((entry.package, &found.inputs));
        is_unchanged.or_insert_with(check).then_some(())?;
        let skipped = &mut plan.packages[entry.package].skipped_tests;
        if skipped.is_empty() {
            skipped.clone_from(&inputs.skipped_tests);
        }
        entry.verdict = Some(found.known.verdict.clone());
        (entry.explanation, entry.cached) = (found.known.explanation.clone(), true);
        used.entry(found.inputs.clone())
            .or_insert_with(|| inputs.clone());
        Some(found.inputs.clone())
    });
    hits.collect()
}

/// Fails if a file that the tests read was edited during the run. Copies are repaired from the
/// project, so the verdicts could then be of two versions.
fn refuse_edits(
    plan: &Plan,
    read: &BTreeSet<&Path>,
    files: &Files,
    context: &Context,
) -> Result<()> {
    let (snapshot, root) = (&files.snapshot, files.snapshot.root());
    let is_edited = |file: &&&Path| {
        snapshot.has_changed(file) && !context.writes.has_let_write(&root.join(file))
    };
    // Sources are compared by text, since mutants were found before the snapshot was taken.
    let is_outdated = |source: &&Source| {
        let now = context.read_source(&source.path).ok();
        let now = now.and_then(|bytes| lang::of(&source.path)?.decode(&source.path, &bytes).ok());
        now.is_none_or(|now| now.text != source.text)
    };
    let sources = plan.packages.iter().flat_map(|it| &it.files);
    let source = sources.map(|(source, _)| &**source).find(is_outdated);
    let source = source.map(|it| PathBuf::from(&it.path));
    let other = || pathdiff::diff_paths(read.iter().find(is_edited)?, snapshot.project());
    match source.or_else(other) {
        Some(file) => Err(Error::new(
            format!(
                "{} changed during the run, so the verdicts may be of two versions",
                file.display()
            ),
            "Run fang again, and leave the files that the tests read alone until it ends.",
        )),
        None => Ok(()),
    }
}

/// `keys` are those of the sample, each with its inputs if it was a hit. `fresh` is by package.
fn save(
    plan: &Plan,
    keys: impl Iterator<Item = (Key, Option<Key>)>,
    fresh: Vec<Option<Inputs>>,
    files: &Files,
    mut update: CacheUpdate,
    context: &Context,
) -> std::result::Result<(), String> {
    let changed = |inputs| files.changed_meanwhile(inputs, &context.writes);
    if let Some(file) = fresh.iter().flatten().find_map(changed) {
        return Err(format!("{} changed during the run", file.display()));
    }
    let mut digests = Vec::new();
    for (inputs, planned) in fresh.into_iter().zip(&plan.packages) {
        // Without any test, a verdict rests on its source alone.
        let inputs = inputs.map_or_else(Inputs::default, |inputs| Inputs {
            skipped_tests: planned.skipped_tests.clone(),
            ..inputs
        });
        let digest = files.digest(&inputs, &planned.suite.inputs);
        update.inputs.insert(digest.clone(), inputs);
        digests.push(digest);
    }
    for (entry, (key, hit)) in plan.sample.iter().zip(keys) {
        let is_in_doubt = plan.packages[entry.package].leaves_tests_out;
        // A run that names the file scores it.
        let verdict = entry.verdict.clone().filter(|it| *it != Verdict::TestCode);
        let Some(verdict) = verdict.filter(|it| !(is_in_doubt && it.status().is_undetected()))
        else {
            continue;
        };
        let explanation = entry.explanation.clone();
        let known = Known {
            verdict,
            explanation,
        };
        let inputs = hit.unwrap_or_else(|| digests[entry.package].clone());
        update
            .entries
            .push((entry.mutant.id.clone(), CacheEntry { key, inputs, known }));
    }
    if update.entries.is_empty() {
        return Ok(());
    }
    Cache::save(&context.settings.project, update).map_err(|error| error.to_string())
}
