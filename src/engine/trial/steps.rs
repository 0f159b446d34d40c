//! Takes one mutant from the cheapest activation and the fewest tests to a verdict.

use std::sync::Arc;
use std::time::Duration;

use super::judge::{Experiment, Judge, RunOptions};
use super::proof::{Conclusion, has_gone_red};
use super::results::{Confirmation, Detection, EarlyResult};
use super::reuse::Reused;
use crate::model::{Effects, Error, Mutant, Result, Verdict};
use crate::runner::{Activation, Coverage, Outcome, Users};

/// How many tests may each try a mutant by themselves after one has failed for a refused write.
const MOST_TESTS_AFTER_REFUSAL: usize = 50;
/// If a mutant's tests take more of the time, the whole suite costs little more, and confirms it too.
const LARGEST_SHARE: f64 = 0.8;
/// Below this, tests in a live process are quicker than a start of the whole suite.
const LONG_TRIAL: Duration = Duration::from_secs(1);

/// Code counts as run once and then cached if this many times as many tests come past it as run it.
const CALLERS_OF_CACHED_CODE: usize = 8;

/// What one suite has shown of a mutant.
#[derive(Clone, Debug)]
pub enum Judgement {
    Detected(Detection),
    /// No further run of this suite can change it.
    Final(Verdict),
    /// The verdict that it gets if the whole suite passes with it.
    ToConfirm(Verdict),
}

pub const CONFIRMED: Verdict = Verdict::Survived { confirmed: true };
pub const UNCONFIRMED: Verdict = Verdict::Survived { confirmed: false };

impl Judge<'_> {
    /// `killers` name the likeliest killers, best first.
    pub fn trial(
        &self,
        thread: usize,
        mutant: &Mutant,
        effects: &Effects,
        killers: &[String],
    ) -> Result<Judgement> {
        let nothing = EarlyResult::default();
        let early = self.early.get(&mutant.id).unwrap_or(&nothing);
        if let Some(detection) = early.detection.as_ref().filter(|it| !self.is_outdated(it)) {
            return Ok(Judgement::Detected(detection.clone()));
        }
        if early.confirmation == Confirmation::Alone {
            return Ok(self.after_green_suite(CONFIRMED));
        }
        let killers = [&early.suspects, killers].concat();
        Ok(
            match self.try_tests(thread, mutant, effects, &killers, early)? {
                Judgement::ToConfirm(it) if early.confirmation == Confirmation::InGroup => {
                    self.after_green_suite(it)
                }
                judgement => judgement,
            },
        )
    }

    fn try_tests(
        &self,
        thread: usize,
        mutant: &Mutant,
        effects: &Effects,
        killers: &[String],
        early: &EarlyResult,
    ) -> Result<Judgement> {
        let mut users = Users::default();
        let covering = match self.coverage(mutant) {
            Coverage::NotCompiled(detail) => {
                return Ok(Judgement::Final(Verdict::NotCompiled { detail }));
            }
            Coverage::Unviable(detail) => {
                return Ok(Judgement::Final(Verdict::Unviable { detail }));
            }
            Coverage::ReadAsText => return Ok(Judgement::ToConfirm(Verdict::Unreached)),
            Coverage::Tests(tests) if tests.is_empty() => {
                return Ok(Judgement::Final(Verdict::Unreached));
            }
            Coverage::Tests(tests) => Some(tests.into()),
            // No confirmation will follow to find a test that reads a constant directly.
            Coverage::AtImport(_)
                if self.around.demands.only_tests.is_some()
                    && mutant.change.region.function.is_none() =>
            {
                None
            }
            Coverage::AtImport(it) => {
                users = it;
                self.tests_before_group(&users)
            }
            Coverage::Unknown => None,
        };
        let covering = self.among_chosen(covering);
        let covering = covering.as_deref();
        let mut tests = match covering {
            _ if self.runner.activations(mutant) == [Activation::Edit] => Vec::new(),
            Some(tests) => self.order.likeliest_first(tests, mutant, killers),
            None => self.order.guesses(&users.tests, mutant, killers),
        };
        let id = |test: usize| &self.runner.baseline().tests[test].id;
        if let Some(covering) = covering.filter(|_| *effects != Effects::NONE) {
            tests.extend(self.readers_of_cached_result(mutant, covering));
        }
        tests.retain(|&it| !early.passed.contains(id(it)));
        let unsteady = &self.flakes.flaky() | &self.flakes.left_out();
        tests.retain(|&it| !unsteady.contains(id(it)));
        let goes_on_to_suite = covering.is_some()
            && early.confirmation == Confirmation::None
            && self.around.must_confirm(mutant)
            && self.is_most_of_suite(&tests);
        if goes_on_to_suite {
            self.order.keep_guesses(&mut tests);
        }
        if users.run_it_again {
            let mut own = tests.clone();
            own.retain(|it| users.tests.binary_search(it).is_ok());
            let suspects = self.search_live(thread, mutant, own)?;
            tests.retain(|it| covering.is_some() && !suspects.contains(it));
            tests.splice(..0, suspects);
        }
        let judgement = match self.try_reused(thread, mutant, effects, &tests)? {
            Reused::Detected(detection) => Judgement::Detected(detection),
            Reused::Left(tests) => {
                self.try_steady_tests(thread, mutant, &tests, covering.is_some())?
            }
            Reused::Unrepeated(test) => {
                let judgement = self.try_steady_tests(thread, mutant, &tests, true)?;
                if !matches!(judgement, Judgement::Detected(_)) {
                    self.flakes.doubt_once(&test);
                }
                judgement
            }
        };
        match judgement {
            Judgement::Final(Verdict::Refused { .. }) => {
                // One test's refused write does not keep another test from detecting the mutant.
                for &test in covering
                    .unwrap_or_default()
                    .iter()
                    .take(MOST_TESTS_AFTER_REFUSAL)
                {
                    if let Conclusion::Detected(detection) =
                        self.try_only(thread, mutant, &[test])?
                    {
                        return Ok(Judgement::Detected(detection));
                    }
                }
                Ok(judgement)
            }
            Judgement::ToConfirm(_) => {
                match self.try_flaky_tests(thread, mutant, covering.unwrap_or_default())? {
                    Some(judgement) => Ok(judgement),
                    None if goes_on_to_suite => self.try_whole_suite(thread, mutant, CONFIRMED),
                    None => Ok(judgement),
                }
            }
            Judgement::Detected(_) | Judgement::Final(_) => Ok(judgement),
        }
    }

    /// `None` is any test.
    fn among_chosen(&self, covering: Option<Arc<[usize]>>) -> Option<Arc<[usize]>> {
        if self.around.demands.only_tests.is_none() {
            return covering;
        }
        let tests = covering.as_ref().unwrap_or(&self.all_tests).iter().copied();
        Some(tests.filter(|&it| self.is_chosen(it)).collect())
    }

    /// As `Demands::only_tests`.
    fn is_chosen(&self, test: usize) -> bool {
        let name = &self.runner.baseline().tests[test].id.name;
        (self.around.demands.only_tests.as_ref()).is_none_or(|it| it(name))
    }

    /// Whether these tests and a confirmation would run most of the suite twice.
    fn is_most_of_suite(&self, tests: &[usize]) -> bool {
        let most = self.runner.baseline().wall.mul_f64(LARGEST_SHARE);
        !self.runner.capabilities().isolates_tests
            && self.screening_time(tests) >= most.max(LONG_TRIAL)
    }

    /// For an edit of long-lived state, the tests that may get what `covering` have stored. Finding
    /// their kills by confirmation would take a run of the suite for each.
    fn readers_of_cached_result(&self, mutant: &Mutant, covering: &[usize]) -> Vec<usize> {
        let mut callers = self.runner.later_callers(mutant);
        let is_cached = callers.len() >= CALLERS_OF_CACHED_CODE * covering.len();
        callers
            .retain(|&it| is_cached && covering.binary_search(&it).is_err() && self.is_chosen(it));
        self.order.likeliest_first(&callers, mutant, &[])
    }

    /// Those of `tests` that are worth an import of the edit, going by a run without one.
    fn search_live(&self, thread: usize, mutant: &Mutant, tests: Vec<usize>) -> Result<Vec<usize>> {
        if tests.is_empty() {
            return Ok(tests);
        }
        let experiment = Experiment {
            mutants: &[mutant],
            activation: Activation::Live,
            tests: Some(&tests),
        };
        Ok(
            match self.run(thread, experiment, RunOptions::default())?.outcome {
                Outcome::Passed => Vec::new(),
                Outcome::Failed(failure) => failure.selection.unwrap_or(tests),
                Outcome::Unviable(_) | Outcome::Unusable | Outcome::Disturbed => tests,
            },
        )
    }

    /// The tests that a mutant which runs at import must pass to be confirmed with others. `None` if
    /// the whole suite costs little more.
    pub(super) fn tests_before_group(&self, users: &Users) -> Option<Arc<[usize]>> {
        let (tests, time) = match users.are_all_known {
            true => (&users.tests, self.screening_time(&users.tests)),
            false => (&self.all_tests, self.screening_time_of_all),
        };
        let most = self.time_of_tests.mul_f64(LARGEST_SHARE);
        (self.around.confirms && time <= most).then(|| Arc::clone(tests))
    }

    /// Unless `tests` `are_all` that can notice the mutant directly, the whole suite follows them.
    fn try_steady_tests(
        &self,
        thread: usize,
        mutant: &Mutant,
        tests: &[usize],
        are_all: bool,
    ) -> Result<Judgement> {
        let mut suspect = None;
        let activations = self.runner.activations(mutant).iter();
        for &activation in activations.take_while(|it| **it != Activation::Edit) {
            let experiment = Experiment {
                mutants: &[mutant],
                activation,
                tests: Some(tests),
            };
            let mut conclusion = match tests.is_empty() {
                true => Conclusion::Passed,
                false => self.examine(thread, experiment)?,
            };
            if !are_all && matches!(conclusion, Conclusion::Passed | Conclusion::Unusable) {
                conclusion = self.examine(
                    thread,
                    Experiment {
                        tests: None,
                        ..experiment
                    },
                )?;
            }
            match conclusion {
                Conclusion::Passed if are_all => {
                    return Ok(Judgement::ToConfirm(CONFIRMED));
                }
                Conclusion::Passed => return Ok(self.after_green_suite(CONFIRMED)),
                Conclusion::Detected(detection) => return Ok(Judgement::Detected(detection)),
                Conclusion::SetAside(verdict) => return Ok(Judgement::Final(verdict)),
                Conclusion::Unusable => {}
                Conclusion::Unproven(_) => break,
                Conclusion::Unrepeated(test) => {
                    suspect = Some(test);
                    break;
                }
            }
        }
        let judgement = self.try_whole_suite(thread, mutant, CONFIRMED)?;
        if let (Some(test), Judgement::Final(Verdict::Survived { .. })) = (suspect, &judgement) {
            self.flakes.doubt_once(&test);
        }
        Ok(judgement)
    }

    /// The last word on a mutant, which gets `if_green` if the suite passes.
    pub(super) fn try_whole_suite(
        &self,
        thread: usize,
        mutant: &Mutant,
        if_green: Verdict,
    ) -> Result<Judgement> {
        let experiment = self.whole_suite(std::slice::from_ref(&mutant));
        let mut conclusion = self.examine(thread, experiment)?;
        // A flaky test that no longer passes at all must not hold up every mutant.
        let mut flaky = self.flakes.flaky();
        while let Conclusion::Unproven(failure) = &conclusion
            && flaky.remove(&failure.test())
        {
            self.flakes.leave_out(failure.test());
            conclusion = self.examine(thread, experiment)?;
        }
        match conclusion {
            Conclusion::Passed => Ok(self.after_green_suite(if_green)),
            Conclusion::Detected(detection) => Ok(Judgement::Detected(detection)),
            Conclusion::SetAside(verdict) => Ok(Judgement::Final(verdict)),
            Conclusion::Unproven(failure) => Err(has_gone_red(&failure)),
            Conclusion::Unusable | Conclusion::Unrepeated(_) => Err(Error::new(
                "a test process did not run its suite",
                "Use --engine plain.",
            )),
        }
    }

    pub(super) fn after_green_suite(&self, if_green: Verdict) -> Judgement {
        let is_short = if_green == CONFIRMED && !self.flakes.runs_whole_suite();
        Judgement::Final(if is_short { UNCONFIRMED } else { if_green })
    }

    pub(super) fn whole_suite<'m>(&self, mutants: &'m [&'m Mutant]) -> Experiment<'m> {
        let last = self.runner.activations(mutants[0]).last();
        Experiment {
            mutants,
            activation: last.copied().unwrap_or(Activation::Edit),
            tests: None,
        }
    }

    pub(super) fn try_only(
        &self,
        thread: usize,
        mutant: &Mutant,
        tests: &[usize],
    ) -> Result<Conclusion> {
        for &activation in self.runner.activations(mutant) {
            let experiment = Experiment {
                mutants: &[mutant],
                activation,
                tests: Some(tests),
            };
            match self.examine(thread, experiment)? {
                Conclusion::Unusable => {}
                conclusion => return Ok(conclusion),
            }
        }
        Ok(Conclusion::Unusable)
    }

    /// Each runs by itself, so that its flakes hold up no other test. `None` changes nothing.
    fn try_flaky_tests(
        &self,
        thread: usize,
        mutant: &Mutant,
        covering: &[usize],
    ) -> Result<Option<Judgement>> {
        let (flaky, left_out) = (self.flakes.flaky(), self.flakes.left_out());
        let id = |test: usize| &self.runner.baseline().tests[test].id;
        let tests = Vec::from_iter(
            covering
                .iter()
                .copied()
                .filter(|&it| flaky.contains(id(it))),
        );
        for &test in tests.iter().filter(|&&it| !left_out.contains(id(it))) {
            if let Conclusion::Detected(detection) = self.try_only(thread, mutant, &[test])? {
                return Ok(Some(Judgement::Detected(detection)));
            }
        }
        let has_only_flaky = !tests.is_empty() && tests.len() == covering.len();
        Ok(has_only_flaky.then_some(Judgement::Final(UNCONFIRMED)))
    }

    /// Whether a test has since been seen to flake, so that this needs more proof.
    pub(super) fn is_outdated(&self, detection: &Detection) -> bool {
        detection.rounds < self.flakes.rounds(&detection.test)
    }

    pub(super) fn runs_at_import(&self, mutant: &Mutant) -> bool {
        self.runner.activations(mutant).first() == Some(&Activation::Reload)
    }

    /// What the tests that a judgement rests on took in the baseline, as far as that is known.
    pub(super) fn least_time(&self, mutant: &Mutant, judgement: &Judgement) -> Duration {
        let tests = match (judgement, self.runner.coverage(mutant)) {
            (Judgement::Detected(detection), _) => {
                Vec::from_iter(self.order.position(&detection.test))
            }
            (_, Coverage::Tests(tests)) => tests,
            (_, Coverage::AtImport(users)) => match self.tests_before_group(&users) {
                Some(tests) if users.are_all_known => return self.usual_cost(Some(&tests)).wall,
                _ => return self.time_of_tests,
            },
            _ => Vec::new(),
        };
        self.usual_cost(Some(&tests)).wall
    }
}
