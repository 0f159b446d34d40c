//! Which tests cannot be taken at their word, and how much proof their kills need.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::runner::{RunConstraints, TestId};

/// A test that fails at random, at any rate, gets through this many rounds less than once in 1,000.
const MOST_ROUNDS: usize = 10;

/// A test without a name stands for a suite that does not name its tests.
pub struct Flakes(Mutex<Known>);

struct Known {
    /// How often each test has failed where it then passed.
    doubts: HashMap<TestId, usize>,
    /// Those that did so without a mutant.
    flaky: BTreeSet<TestId>,
    /// The form checks, and the flaky tests that no longer pass at all.
    left_out: Arc<BTreeSet<TestId>>,
}

impl Flakes {
    pub fn new(constraints: &RunConstraints) -> Self {
        let flakes = Self(Mutex::new(Known {
            doubts: HashMap::new(),
            flaky: BTreeSet::new(),
            left_out: Arc::new(constraints.form_checks.clone()),
        }));
        (constraints.flaky.iter()).for_each(|it| flakes.add_from_baseline(it));
        flakes
    }

    /// For a test that has both failed and passed before any trial.
    pub fn add_from_baseline(&self, test: &TestId) {
        self.0.lock().doubts.insert(test.clone(), 2);
        self.mark_flaky(test);
    }

    /// Adds what trials on a part of the suite have shown.
    pub fn join(&self, earlier: Self) {
        let (known, earlier) = (&mut *self.0.lock(), earlier.0.into_inner());
        for (test, doubts) in earlier.doubts {
            *known.doubts.entry(test).or_default() += doubts;
        }
        known.flaky.extend(earlier.flaky);
    }

    /// How often a test must pass without a mutant and then fail with it, to kill it.
    pub fn rounds(&self, test: &TestId) -> usize {
        match self.0.lock().doubts.get(test) {
            Some(doubts) => (2 + 2 * doubts).min(MOST_ROUNDS),
            None => 1,
        }
    }

    pub fn doubt(&self, test: &TestId) {
        *self.0.lock().doubts.entry(test.clone()).or_default() += 1;
    }

    /// For a failure that may as well come from the order of the tests, and so may recur.
    pub fn doubt_once(&self, test: &TestId) {
        self.0.lock().doubts.entry(test.clone()).or_insert(1);
    }

    /// False for a suite without names, in which no one test can be set apart.
    pub fn mark_flaky(&self, test: &TestId) -> bool {
        !test.name.is_empty() && self.0.lock().flaky.insert(test.clone())
    }

    pub fn is_flaky(&self, test: &TestId) -> bool {
        self.0.lock().flaky.contains(test)
    }

    pub fn flaky(&self) -> BTreeSet<TestId> {
        self.0.lock().flaky.clone()
    }

    pub fn leave_out(&self, test: TestId) {
        Arc::make_mut(&mut self.0.lock().left_out).insert(test);
    }

    pub fn left_out(&self) -> Arc<BTreeSet<TestId>> {
        Arc::clone(&self.0.lock().left_out)
    }

    /// Whether a green run of the suite has had every test that can kill.
    pub fn runs_whole_suite(&self) -> bool {
        let known = self.0.lock();
        known.left_out.is_disjoint(&known.flaky)
    }
}
