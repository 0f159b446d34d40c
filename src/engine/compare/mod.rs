//! Compares a change's tests with the base's, on the mutants of code that both have.
//!
//! A baseline shows which functions the changed tests reached, and a sample of their mutants meets
//! these tests as they are now. Those that pass meet them as they were. Only a mutant that failed
//! then needs the whole suite, so old gaps cost little.

mod base;
mod reach;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::change::{Change, Origin, TestEdits, TestSelection, names_in};
use super::plan::{Plan, PlannedMutant, rank};
use super::side_run;
use super::trial::TestFilter;
use crate::lang::{self, Context};
use crate::model::{
    Error, Event, FileReport, Mutant, MutantId, MutantReport, Operator, Phase, Report, Result,
    SkipKind, Skipped, TestComparison, Verdict,
};
use crate::scope::{self, Diff, ScopedFile};
use crate::settings::{ScopeSettings, Settings};
use reach::Reach;

/// Of a larger project, only the sources nearest to the changed tests are looked at.
const MOST_FILES: usize = 500;

/// Tells apart the mutants of one version by their place in the base.
type Key = (Origin, Operator, usize);

struct Comparison<'a> {
    change: &'a Change,
    diff: &'a Diff,
    edits: TestEdits,
    /// The sources that the run's paths allow.
    files: Vec<ScopedFile>,
    now: &'a Context<'a>,
    base: &'a Context<'a>,
    result: TestComparison,
    lost: Vec<MutantReport>,
}

/// Does nothing where the diff changes no test. One shard does it for all.
pub fn run(change: &Change, diff: &Diff, report: &mut Report, context: &Context) -> Result<()> {
    let Settings { scope, amount, .. } = context.settings;
    let is_narrow = !scope.regions.is_empty() || scope.lines.is_some();
    if is_narrow || amount.compare_sample == 0 || amount.shard.is_some_and(|it| it.index > 1) {
        return Ok(());
    }
    let is_helper =
        |it: &&Skipped| it.kind == SkipKind::Test && it.reason.starts_with(Skipped::TEST_CODE);
    let helpers = HashSet::from_iter(
        report
            .skipped
            .iter()
            .filter(is_helper)
            .map(|it| it.path.as_str()),
    );
    let mut edits = change.test_edits(&helpers);
    let only_adds = edits.edited.is_empty();
    if only_adds && (edits.added.is_empty() || change.changes_code(&helpers)) {
        return Ok(());
    }
    let (phase, steps) = (Phase::Compare, None);
    (context.emit)(Event::Phase { phase, steps });
    let emit = |event| match event {
        Event::Notice(_) | Event::Activity(_) => (context.emit)(event),
        Event::Phase { .. } | Event::Step(_) | Event::Aside(_) => {}
    };
    let settings = again(context.settings);
    let now = context.with_emit(&emit).with_settings(&settings);
    let store = context.scratch()?;
    let names = change.earlier_names();
    let mut comparison = Comparison {
        result: TestComparison {
            only_adds,
            removed: std::mem::take(&mut edits.removed),
            ..TestComparison::default()
        },
        lost: Vec::new(),
        files: Vec::new(),
        base: &base::context(diff, &names, store.path(), &now)?,
        now: &now,
        change,
        diff,
        edits,
    };
    match comparison.run() {
        Err(Error::Stopped) => comparison.result.partial = true,
        result => result?,
    }
    let Comparison { result, lost, .. } = comparison;
    let is_related = result.candidates > 0 || result.partial || !result.problems.is_empty();
    if let Some(change) = report
        .change
        .as_mut()
        .filter(|_| is_related || !result.removed.is_empty())
    {
        change.tests = Some(result);
    }
    report.lost_kills = lost;
    Ok(())
}

/// Those of an earlier run's lost kills that the tests still miss.
pub fn retest(lost: &[MutantReport], context: &Context) -> Result<Vec<MutantReport>> {
    let settings = again(context.settings);
    let context = &context.with_settings(&settings);
    let mut plan = side_run::plan_again(lost, context)?;
    test(&mut plan, context)?;
    let killers = HashMap::<_, _>::from_iter(lost.iter().map(|it| (&it.id, &it.was_killed_by)));
    let mut still = side_run::results(plan, context);
    still.retain(|it| it.status.is_undetected());
    (still.iter_mut()).for_each(|it| it.was_killed_by.clone_from(killers[&it.id]));
    Ok(still)
}

/// As `Report::lost_kill_files`.
pub fn files(lost: &[MutantReport], context: &Context) -> Vec<FileReport> {
    let read = |path: &String| {
        let language = lang::of(path)?;
        Some(FileReport {
            path: path.clone(),
            language: language.name().to_owned(),
            source: language
                .decode(path, &context.read_source(path).ok()?)
                .ok()?
                .text,
            ..FileReport::default()
        })
    };
    let paths = BTreeSet::from_iter(lost.iter().map(|it| &it.path));
    paths.into_iter().filter_map(read).collect()
}

/// The run's own plan has cleared the cache, if that was asked for.
fn again(settings: &Settings) -> Settings {
    let mut settings = settings.clone();
    settings.cache.clear = false;
    settings
}

/// Without any test, nothing is reached.
fn test(plan: &mut Plan, context: &Context) -> Result<()> {
    match side_run::test(plan, context) {
        Err(Error::Problem(problem)) if problem.lacks_tests => {
            (plan.sample.iter_mut()).for_each(|it| it.verdict = Some(Verdict::Unreached));
            Ok(())
        }
        result => result,
    }
}

impl Comparison<'_> {
    fn selection(&self) -> &TestSelection {
        match self.result.only_adds {
            true => &self.edits.added,
            false => &self.edits.edited,
        }
    }

    /// In either version. An example in documentation may be any test.
    fn changed_tests(&self) -> TestFilter {
        let both = [self.edits.edited.clone(), self.edits.added.clone()];
        Arc::new(move |test| {
            both.iter()
                .any(|it| it.holds(test) || !it.words_of_examples.is_empty())
        })
    }

    fn run(&mut self) -> Result<()> {
        self.files = self.nearest_sources()?;
        let (files, context) = match self.result.only_adds {
            true => (self.files.clone(), self.now),
            false => (
                self.at_base(self.files.iter().map(|it| it.path.as_str())),
                self.base,
            ),
        };
        let mut reached = Vec::new();
        for found in reach::find(&files, self.selection(), context)? {
            reached.extend(self.unless_broken(found)?);
        }
        self.note_what_removed_tests_reached(&reached);
        reached.retain(|it| !it.is_empty());
        let most = self
            .now
            .settings
            .amount
            .compare_sample
            .div_ceil(reached.len().max(1));
        for reach in &reached {
            let (mut plan, keys) = self.sample(reach, most)?;
            let count = plan.sample.len();
            if count == 0 {
                continue;
            }
            test(&mut plan, self.now)?;
            let results = side_run::results(plan, self.now);
            let compared = match self.result.only_adds {
                true => self.find_new_kills(results, &keys)?,
                false => self.find_lost_kills(results, &keys)?,
            };
            self.result.compared += if compared { count } else { 0 };
        }
        Ok(())
    }

    fn nearest_sources(&self) -> Result<Vec<ScopedFile>> {
        let settings = self.now.settings;
        let whole = Settings {
            scope: ScopeSettings {
                changes: Vec::new(),
                ..settings.scope.clone()
            },
            ..settings.clone()
        };
        let mut files = scope::resolve(&whole, &self.now.stop)?.files;
        files.retain(|it| lang::of(&it.path).is_some_and(|language| !language.is_test(&it.path)));
        let TestSelection { paths, words, .. } = self.selection();
        files.sort_by_cached_key(|file| {
            let path = Path::new(&file.path);
            let shared = |it: &String| {
                path.iter()
                    .zip(Path::new(it))
                    .take_while(|it| it.0 == it.1)
                    .count()
            };
            let stem = path
                .file_stem()
                .and_then(|it| it.to_str())
                .unwrap_or_default();
            let is_named = words.contains(stem) || paths.iter().any(|it| it.contains(stem));
            std::cmp::Reverse((paths.iter().map(shared).max(), is_named))
        });
        files.truncate(MOST_FILES);
        Ok(files)
    }

    /// With the sources that code may have moved out of.
    fn at_base<'p>(&'p self, paths: impl Iterator<Item = &'p str>) -> Vec<ScopedFile> {
        let mut files = side_run::whole_files(paths.chain(self.change.earlier_sources()));
        let named =
            HashSet::<_>::from_iter(self.files.iter().filter(|it| it.named).map(|it| &it.path));
        files
            .iter_mut()
            .for_each(|it| it.named = named.contains(&it.path));
        files
    }

    /// A suite that cannot run is noted, and the others are still compared.
    fn unless_broken<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(Error::Problem(problem)) => {
                if !problem.lacks_tests && !self.result.problems.contains(&problem.cause) {
                    self.result.problems.push(problem.cause);
                }
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    fn note_what_removed_tests_reached(&mut self, reached: &[Reach]) {
        for (function, origin) in self.change.edited_functions() {
            let tests = reached.iter().flat_map(|it| it.changed_tests_in(&origin));
            let names = HashSet::<_>::from_iter(tests.flat_map(names_in));
            for removed in &mut self.result.removed {
                if removed
                    .name
                    .rsplit('.')
                    .next()
                    .is_some_and(|it| names.contains(it))
                {
                    removed.reached.push(function.clone());
                }
            }
        }
    }

    /// First the mutants of code that few other tests reach.
    fn sample(&mut self, reach: &Reach, most: usize) -> Result<(Plan, HashMap<MutantId, Key>)> {
        let (mut keys, mut weights, mut counter) =
            (HashMap::new(), HashMap::new(), Counter::default());
        let is_in_score = |it: &Mutant| {
            let lines = self.diff.lines.get(Path::new(it.path()));
            self.now.settings.scope.by_lines
                && lines.is_some_and(|lines| lines.touches(&it.lines()))
        };
        let mut choose = |mutant: &Mutant| {
            let key = counter.key(self.change.origin(mutant)?, mutant);
            let own = (mutant.path().to_owned(), mutant.change.span);
            let place = if self.result.only_adds { &own } else { &key.0 };
            let weight = reach
                .weight(place, mutant)
                .filter(|_| !is_in_score(mutant))?;
            weights.insert(mutant.id.clone(), weight);
            keys.insert(mutant.id.clone(), key);
            Some(())
        };
        let is_near = |it: &&ScopedFile| {
            reach.has_file(&it.path) || self.diff.lines.contains_key(Path::new(&it.path))
        };
        let files = Vec::from_iter(self.files.iter().filter(is_near).cloned());
        let mut plan = side_run::plan(&files, None, self.now, &mut |it| choose(it).is_some())?;
        let usual = plan.mutants().filter(|it| !it.checks_function());
        let has_mutants = HashSet::<_>::from_iter(usual.map(|it| it.change.region.clone()));
        let is_needed =
            |it: &Mutant| !it.checks_function() || !has_mutants.contains(&it.change.region);
        plan.sample.retain(|it| is_needed(&it.mutant));
        plan.ignored.clear();
        let seed = self.now.settings.amount.seed;
        plan.sample
            .sort_by_cached_key(|it| rank(seed, &it.mutant.id));
        let weight = |it: &PlannedMutant| weights[&it.mutant.id];
        plan.sample.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
        self.result.candidates += plan.sample.len();
        plan.sample.truncate(most);
        plan.demands.only_tests = Some(self.changed_tests());
        Ok((plan, keys))
    }

    /// Says whether the base's tests could run.
    fn find_lost_kills(
        &mut self,
        mut mutants: Vec<MutantReport>,
        keys: &HashMap<MutantId, Key>,
    ) -> Result<bool> {
        mutants.retain(|it| it.status.is_undetected());
        let verdicts = self.verdicts_at_base(&mutants, keys);
        let Some(verdicts) = self.unless_broken(verdicts)? else {
            return Ok(false);
        };
        mutants.retain_mut(|it| {
            let verdict = verdicts
                .get(&keys[&it.id])
                .filter(|it| it.status().is_detected());
            it.was_killed_by = verdict.and_then(Verdict::killer).map(str::to_owned);
            verdict.is_some()
        });
        // Another test may detect them.
        if mutants.iter().any(|it| !it.confirmed) {
            mutants = retest(&mutants, self.now)?;
        }
        self.lost.append(&mut mutants);
        Ok(true)
    }

    fn find_new_kills(
        &mut self,
        mut mutants: Vec<MutantReport>,
        keys: &HashMap<MutantId, Key>,
    ) -> Result<bool> {
        mutants.retain(|it| it.status.is_detected());
        let verdicts = self.verdicts_at_base(&mutants, keys);
        let Some(verdicts) = self.unless_broken(verdicts)? else {
            return Ok(false);
        };
        mutants.retain(|it| {
            verdicts
                .get(&keys[&it.id])
                .is_some_and(|it| it.status().is_undetected())
        });
        self.result.new_kills.append(&mut mutants);
        Ok(true)
    }

    fn verdicts_at_base(
        &self,
        mutants: &[MutantReport],
        keys: &HashMap<MutantId, Key>,
    ) -> Result<HashMap<Key, Verdict>> {
        let wanted = HashSet::<_>::from_iter(mutants.iter().map(|it| &keys[&it.id]));
        let files = side_run::whole_files(wanted.iter().map(|((path, _), ..)| path.as_str()));
        let (mut found, mut counter) = (HashMap::new(), Counter::default());
        let mut plan = side_run::plan(&files, None, self.base, &mut |mutant| {
            let key = self
                .change
                .base_key(mutant)
                .map(|it| counter.key(it, mutant));
            let key = key.filter(|it| wanted.contains(it));
            key.map(|key| found.insert(mutant.id.clone(), key))
                .is_some()
        })?;
        // That no earlier test detects a mutant takes them all to show.
        plan.demands.only_tests = (!self.result.only_adds).then(|| self.changed_tests());
        test(&mut plan, self.base)?;
        let verdict = |it: PlannedMutant| Some((found.remove(&it.mutant.id)?, it.verdict?));
        Ok(plan.sample.into_iter().filter_map(verdict).collect())
    }
}

/// Numbers the mutants of one operator in one node, which both versions find in the same order.
#[derive(Default)]
struct Counter(HashMap<(Origin, Operator), usize>);

impl Counter {
    fn key(&mut self, origin: Origin, mutant: &Mutant) -> Key {
        let operator = mutant.change.operator;
        let count = self.0.entry((origin.clone(), operator)).or_default();
        *count += 1;
        (origin, operator, *count)
    }
}
