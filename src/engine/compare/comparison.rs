//! The steps of one comparison.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::narrowing::{Narrowing, on_part};
use super::reach::{self, Rank, Reach};
use super::retest::retest;
use super::sources;
use crate::engine::change::{Change, Origin, TestEdits, TestSelection, names_in};
use crate::engine::plan::{Plan, PlannedMutant, rank};
use crate::engine::trial::TestFilter;
use crate::engine::{conditional, side_run};
use crate::lang::Context;
use crate::model::{
    Error, Mutant, MutantId, MutantReport, Operator, PackageReport, Result, TestComparison, Verdict,
};
use crate::scope::{Diff, ScopedFile};
use crate::settings::Settings;

/// A sample has one costly mutant for every ten places that the others leave free.
const PLACES_FOR_COSTLY_MUTANT: usize = 10;
/// For that, a quarter of its places always count as free.
const FREE_PLACES_DIVISOR: usize = 4;

/// Tells apart the mutants of one version by their place in the base.
type Key = (Origin, Operator, usize);
type Keys = HashMap<MutantId, Key>;

pub struct Comparison<'a> {
    change: &'a Change,
    diff: &'a Diff,
    edits: &'a TestEdits,
    narrowing: &'a Narrowing,
    /// The sources that the run's paths allow.
    files: Vec<ScopedFile>,
    now: &'a Context<'a>,
    base: &'a Context<'a>,
    /// The mutants that an earlier build has had.
    seen: HashSet<MutantId>,
    /// Those whose whole suite the run has seen pass.
    green: &'a [&'a PackageReport],
    pub result: TestComparison,
    pub lost: Vec<MutantReport>,
}

impl<'a> Comparison<'a> {
    pub fn new(
        change: &'a Change,
        diff: &'a Diff,
        edits: &'a TestEdits,
        narrowing: &'a Narrowing,
        green: &'a [&'a PackageReport],
        [now, base]: [&'a Context<'a>; 2],
    ) -> Self {
        Self {
            result: TestComparison {
                only_adds: edits.edited.is_empty(),
                removed: edits.removed.clone(),
                ..TestComparison::default()
            },
            lost: Vec::new(),
            files: Vec::new(),
            seen: HashSet::new(),
            green,
            change,
            diff,
            edits,
            narrowing,
            now,
            base,
        }
    }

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

    pub fn run(&mut self) -> Result<()> {
        self.files = sources::nearest(self.selection(), self.now)?;
        let builds = self.run_build()?;
        for settings in builds.values().take(conditional::MOST_BUILDS) {
            let (now, base) = (
                &self.now.with_settings(settings),
                &self.base.with_settings(settings),
            );
            let mut other = Comparison {
                files: self.files.clone(),
                result: std::mem::take(&mut self.result),
                seen: std::mem::take(&mut self.seen),
                lost: Vec::new(),
                now,
                base,
                ..*self
            };
            let compared = other.run_build();
            (self.result, self.seen) = (other.result, other.seen);
            self.lost.extend(other.lost);
            self.unless_broken(compared)?;
        }
        Ok(())
    }

    /// Gives the further builds that would hold more of the code.
    fn run_build(&mut self) -> Result<BTreeMap<String, Settings>> {
        let (files, context) = match self.result.only_adds {
            true => (self.files.clone(), self.now),
            false => (
                self.at_base(self.files.iter().map(|it| it.path.as_str())),
                self.base,
            ),
        };
        let mut reached = Vec::new();
        let part = self.narrowing.for_ranking.as_ref();
        for found in reach::find(&files, self.selection(), part, context)? {
            reached.extend(self.unless_broken(found)?);
        }
        self.note_what_removed_tests_reached(&reached);
        let sharing = reached.iter().filter(|it| it.has_functions()).count();
        let most = self
            .now
            .settings
            .amount
            .compare_sample
            .div_ceil(sharing.max(1));
        for reach in &reached {
            let (plan, keys) = self.sample(reach, most)?;
            let count = plan.sample.len();
            let is_compared = match self.result.only_adds {
                _ if count == 0 => continue,
                true => self.add_new_kills(plan, &keys)?,
                false => self.add_lost_kills(plan, &keys)?,
            };
            self.result.compared += if is_compared { count } else { 0 };
        }
        Ok(reached.into_iter().flat_map(|it| it.other_builds).collect())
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
                    && !removed.reached.contains(&function)
                {
                    removed.reached.push(function.clone());
                }
            }
        }
    }

    /// First the mutants of code that few other tests reach.
    fn sample(&mut self, reach: &Reach, most: usize) -> Result<(Plan, Keys)> {
        let (mut keys, mut ranks, mut counter) =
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
            let rank = reach
                .rank(place, mutant, self.selection())
                .filter(|_| !is_in_score(mutant))?;
            ranks.insert(mutant.id.clone(), rank);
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
        plan.sample
            .retain(|it| is_needed(&it.mutant) && self.seen.insert(it.mutant.id.clone()));
        plan.ignored.clear();
        let seed = self.now.settings.amount.seed;
        plan.sample
            .sort_by_cached_key(|it| rank(seed, &it.mutant.id));
        self.result.candidates += plan.sample.len();
        keep_best(&mut plan.sample, most, |it| ranks[&it.mutant.id]);
        Ok((plan, keys))
    }

    /// Says whether only a part of the suite may have run, which confirms no survivor.
    fn test_with_changed_tests(&self, plan: &mut Plan, context: &Context) -> Result<bool> {
        plan.demands.only_tests = Some(self.changed_tests());
        let part = (self.narrowing.changed.as_ref()).filter(|it| plan.can_narrow_to(it));
        let test = |context: &Context| {
            plan.sample.iter_mut().for_each(|it| it.verdict = None);
            side_run::test_even_without_tests(plan, context)
        };
        on_part(part, context, test).map(|()| part.is_some())
    }

    /// The mutants of `plan`, once they have met the changed tests as they are now.
    fn results_now(&self, mut plan: Plan) -> Result<Vec<MutantReport>> {
        let is_narrowed = self.test_with_changed_tests(&mut plan, self.now)?;
        let mut mutants = side_run::results(plan, self.now);
        (mutants.iter_mut()).for_each(|it| it.confirmed &= !is_narrowed);
        Ok(mutants)
    }

    /// Says whether the base's tests could run.
    fn add_new_kills(&mut self, plan: Plan, keys: &Keys) -> Result<bool> {
        let mut mutants = self.results_now(plan)?;
        mutants.retain(|it| it.status.is_detected());
        let at_base = self.verdicts_at_base(mutants.iter().map(|it| &keys[&it.id]).collect());
        let Some(at_base) = self.unless_broken(at_base)? else {
            return Ok(false);
        };
        mutants.retain(|it| {
            (at_base.get(&keys[&it.id])).is_some_and(|it| it.status().is_undetected())
        });
        self.result.new_kills.append(&mut mutants);
        Ok(true)
    }

    /// Says whether the base's tests could run. They go first, so that survivors, which cost the
    /// most, run only once.
    fn add_lost_kills(&mut self, mut plan: Plan, keys: &Keys) -> Result<bool> {
        let at_base = self.verdicts_at_base(plan.mutants().map(|it| &keys[&it.id]).collect());
        let Some(mut kills) = self.unless_broken(at_base)? else {
            return Ok(false);
        };
        kills.retain(|_, it| it.status().is_detected());
        (plan.sample).retain(|it| kills.contains_key(&keys[&it.mutant.id]));
        let mut mutants = self.results_now(plan)?;
        mutants.retain(|it| it.status.is_undetected());
        for it in &mut mutants {
            it.was_killed_by = kills[&keys[&it.id]].killer().map(str::to_owned);
        }
        // Another test may detect them.
        if mutants.iter().any(|it| !it.confirmed) {
            mutants = retest(&mutants, self.green, self.now)?;
        }
        self.lost.append(&mut mutants);
        Ok(true)
    }

    fn verdicts_at_base(&self, wanted: HashSet<&Key>) -> Result<HashMap<Key, Verdict>> {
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
        match self.result.only_adds {
            // That no earlier test detects a mutant takes them all to show.
            true => {
                plan.demands.skips_suite_if_all_killed = true;
                side_run::test_even_without_tests(&mut plan, self.base)?
            }
            false => _ = self.test_with_changed_tests(&mut plan, self.base)?,
        }
        let verdict = |it: PlannedMutant| Some((found.remove(&it.mutant.id)?, it.verdict?));
        Ok(plan.sample.into_iter().filter_map(verdict).collect())
    }
}

/// The `most` with the highest weights, but few costly ones.
fn keep_best<T>(sample: &mut Vec<T>, most: usize, rank: impl Fn(&T) -> Rank) {
    sample.sort_by(|a, b| rank(b).weight.total_cmp(&rank(a).weight));
    let cheap = sample.iter().filter(|it| !rank(it).is_costly).count();
    let free = most.saturating_sub(cheap).max(most / FREE_PLACES_DIVISOR);
    let mut costly = 0;
    sample.retain(|it| {
        costly += usize::from(rank(it).is_costly);
        !rank(it).is_costly || costly <= free.div_ceil(PLACES_FOR_COSTLY_MUTANT)
    });
    sample.truncate(most);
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

#[cfg(test)]
mod tests {
    use super::*;

    /// How many cheap and costly mutants a sample of 200 takes, if the costly ones rank first.
    fn kept(cheap: usize, costly: usize) -> [usize; 2] {
        let rank = |is_costly, weight| Rank { weight, is_costly };
        let mut sample = [vec![rank(false, 0.5); cheap], vec![rank(true, 1.0); costly]].concat();
        keep_best(&mut sample, 200, |it| *it);
        [false, true].map(|kind| sample.iter().filter(|it| it.is_costly == kind).count())
    }

    #[test]
    fn costly_mutants_cannot_take_over_a_sample() {
        assert_eq!(kept(10, 3), [10, 3]);
        assert_eq!(kept(100, 300), [100, 10]);
        assert_eq!(kept(500, 300), [195, 5]);
    }
}
