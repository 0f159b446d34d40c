//! What the baseline has shown: what each test costs, and which tests reach each site.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use super::probes::Probes;
use super::protocol::{DirectCalls, Preload};
use crate::model::{Mutant, SkippedTest};
use crate::runner::{Cost, RunRequest};

/// pytest's hooks take about 0.5 ms of it.
const QUICK_TEST: Duration = Duration::from_millis(4);

#[derive(Clone, Debug, Default)]
pub struct Measurements {
    /// In the suite's own order, and then the flaky ones.
    pub tests: Vec<MeasuredTest>,
    pub positions: HashMap<String, usize>,
    /// By probe number.
    pub reach: Vec<SiteCoverage>,
    /// Start-up and collection, or shutdown if that is longer.
    pub start_up: Cost,
    pub slowest: Cost,
    /// Of the whole suite on one worker.
    pub wall: Duration,
    /// Whether each worker ran a share, as the project itself has it.
    pub is_split: bool,
    /// If only the likeliest tests have run, the others.
    pub put_off: BTreeSet<String>,
    /// Mutated files that ran before they were imported, as `runpy` or a child process can do.
    pub run_before_import: HashSet<String>,
    /// Mutated files that tests read as text.
    pub read_as_text: HashSet<String>,
    pub preload: Preload,
    /// The files of the repository that were imported, relative to its root.
    pub modules: BTreeSet<PathBuf>,
    /// The tests that have failed in a run that goes on after a failure.
    pub failed: BTreeSet<String>,
    pub skipped: BTreeSet<SkippedTest>,
    /// As `Collected::files`.
    pub test_files: BTreeSet<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct MeasuredTest {
    pub name: String,
    /// Known for runners that can collect one file alone.
    pub file: Option<String>,
    /// Its file, relative to the repository's root.
    pub source: Option<PathBuf>,
    /// Whether it can be called without pytest's hooks.
    pub is_direct: bool,
    pub cost: Cost,
    /// The sites that it executes itself, and not through an import or a shared fixture.
    pub own_sites: Vec<usize>,
}

impl MeasuredTest {
    /// A slow test would gain little, and run twice if it fails.
    pub fn gains_by_direct_call(&self) -> bool {
        self.is_direct && self.cost.cpu <= QUICK_TEST && self.cost.wall <= 10 * QUICK_TEST
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SiteCoverage {
    /// The site ran during an import or outside any test, so every test may depend on it.
    pub at_import: bool,
    /// That happened after collection, as in a migration or a late import.
    pub after_collection: bool,
    pub in_shared_fixture: bool,
    /// Positions in `Measurements::tests`, ascending.
    pub tests: Vec<usize>,
}

impl SiteCoverage {
    pub fn is_hit(&self) -> bool {
        *self != Self::default()
    }

    /// All but the tests.
    fn join(&mut self, other: &Self) {
        self.at_import |= other.at_import;
        self.after_collection |= other.after_collection;
        self.in_shared_fixture |= other.in_shared_fixture;
    }
}

impl Measurements {
    /// Adds what another worker saw. Only one of them has run the migration.
    pub fn join(mut self, other: Self) -> Self {
        self.failed.extend(other.failed.iter().cloned());
        if self.is_split {
            self.wall += other.wall;
            self.append(other);
        } else {
            self.join_all_but_tests(&other);
        }
        self
    }

    /// Adds other tests.
    pub fn append(&mut self, other: Self) {
        self.join_all_but_tests(&other);
        let offset = self.tests.len();
        for (ours, theirs) in self.reach.iter_mut().zip(other.reach) {
            ours.tests.extend(theirs.tests.iter().map(|it| it + offset));
        }
        let positions = other.positions.into_iter();
        (self.positions).extend(positions.map(|(name, position)| (name, position + offset)));
        self.tests.extend(other.tests);
        self.preload.modules.extend(other.preload.modules);
    }

    /// Adds all that another run has shown, but for its tests.
    pub fn join_all_but_tests(&mut self, other: &Self) {
        for (ours, theirs) in self.reach.iter_mut().zip(&other.reach) {
            ours.join(theirs);
        }
        // Only one of the runs migrates a database, and the others copy it.
        self.start_up = self.start_up.max(other.start_up);
        self.slowest = self.slowest.max(other.slowest);
        (self.run_before_import).extend(other.run_before_import.iter().cloned());
        self.read_as_text.extend(other.read_as_text.iter().cloned());
        self.modules.extend(other.modules.iter().cloned());
        self.skipped.extend(other.skipped.iter().cloned());
        self.test_files.extend(other.test_files.iter().cloned());
    }

    /// Replaces what is known of those of `tests` that `other` has run, and takes them off the list.
    pub fn replace_tests(&mut self, other: &Self, tests: &mut BTreeSet<usize>) {
        let ours = |it: &MeasuredTest| self.position(&it.name).filter(|it| tests.remove(it));
        let positions = Vec::from_iter(other.tests.iter().map(ours));
        let replaced = HashSet::<_>::from_iter(positions.iter().flatten());
        for (ours, theirs) in self.reach.iter_mut().zip(&other.reach) {
            ours.tests.retain(|it| !replaced.contains(it));
            (ours.tests).extend(theirs.tests.iter().filter_map(|&it| positions[it]));
            ours.tests.sort_unstable();
        }
        for (test, position) in other.tests.iter().zip(&positions) {
            if let Some(position) = *position {
                self.tests[position] = test.clone();
            }
        }
        self.join_all_but_tests(other);
    }

    /// The tests that run the mutant's code. `None` if every test may depend on it.
    pub fn covering(&self, probes: &Probes, mutant: &Mutant) -> Option<&[usize]> {
        let reach = &self.reach[probes.number(mutant)?];
        (!reach.at_import).then_some(&reach.tests)
    }

    pub fn direct_calls(&self, request: &RunRequest) -> Option<DirectCalls<'_>> {
        let tests = request.tests.filter(|_| request.is_screening)?;
        let (direct, others): (Vec<_>, Vec<_>) = (tests.iter())
            .map(|&it| &self.tests[it])
            .partition(|it| it.gains_by_direct_call());
        (!direct.is_empty()).then(|| DirectCalls {
            except_for: others.iter().map(|it| &*it.name).collect(),
        })
    }

    /// Of all tests that the unedited project has.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let measured = self.tests.iter().map(|it| &it.name);
        (measured.chain(&self.failed).chain(&self.put_off)).map(String::as_str)
    }

    pub fn position(&self, test: &str) -> Option<usize> {
        self.positions.get(test).copied()
    }

    /// The test, or if it only exists under a mutant the other cases of its function.
    pub fn selection_for(&self, test: &str) -> Option<Vec<usize>> {
        let cases = || {
            let family = &test[..=test.find('[')?];
            let is_case = |&it: &usize| self.tests[it].name.starts_with(family);
            Some(Vec::from_iter((0..self.tests.len()).filter(is_case))).filter(|it| !it.is_empty())
        };
        self.position(test).map(|it| vec![it]).or_else(cases)
    }

    /// `None` is start-up, or the set-up of a class, which the baseline counts with a test. A test
    /// that only exists under a mutant may be as slow as any.
    pub fn usual_cost(&self, test: Option<&str>) -> Cost {
        match test.map(|it| self.position(it)) {
            Some(Some(position)) => self.tests[position].cost,
            Some(None) => self.slowest,
            None => self.start_up.max(self.slowest),
        }
    }

    /// Forgets the other tests.
    pub fn with_only(mut self, is_kept: impl Fn(&str) -> bool) -> Self {
        let all = std::mem::take(&mut self.tests);
        self.tests = Vec::from_iter(all.iter().filter(|it| is_kept(&it.name)).cloned());
        self.positions = self
            .tests
            .iter()
            .map(|it| it.name.clone())
            .zip(0..)
            .collect();
        let positions = Vec::from_iter(all.iter().map(|it| self.position(&it.name)));
        for reach in &mut self.reach {
            reach.tests = reach.tests.iter().filter_map(|&it| positions[it]).collect();
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn start_up_is_that_of_the_slowest_worker_in_any_order() {
        let run = |seconds| Measurements {
            start_up: Cost::of_wall(Duration::from_secs(seconds)),
            ..Measurements::default()
        };
        for joined in [run(1).join(run(4)), run(4).join(run(1))] {
            assert_eq!(joined.start_up.wall.as_secs(), 4);
        }
    }
}
