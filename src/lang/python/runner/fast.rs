//! The fast engine: fork a paused process, and run only the tests that can notice the mutant.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::baseline::Baseline;
use super::control::{Control, Controls, Proof};
use super::limits::Patience;
use super::pool::WorkerPool;
use super::probes::Probes;
use super::protocol::{RunConfig, Swap};
use super::session::{Outcome, Retry, Watch};
use super::whole::{WholeSuite, failure, first_detection};
use super::worker::{ForkPoint, Worker};
use super::{explain, group, order};
use crate::lang::controlled::Controlled;
use crate::lang::refusal::unless_refused;
use crate::lang::{Batch, EngineKind, GroupRun, Tests, Undetected};
use crate::model::{Explanation, Mutant, MutantId, Result, Verdict};

pub struct Fast<'a> {
    suite: WholeSuite<'a>,
    probes: Probes<'a>,
    controls: Controls,
    controlled: Controlled,
    /// Found while the baseline was still under way.
    pub early_detections: HashMap<MutantId, Verdict>,
}

/// What a run of selected tests showed.
enum Screening {
    Detected(Verdict),
    Passed,
    /// The swap failed, or the edit changed which tests exist.
    Unusable,
    /// Something went wrong that may not be the mutant's doing, in this test if it is known.
    Unsure(Option<String>),
}

impl<'a> Fast<'a> {
    pub fn new(pool: Arc<WorkerPool<'a>>, baseline: Baseline, probes: Probes<'a>) -> Self {
        let suite = WholeSuite {
            stops_runaways: true,
            ..WholeSuite::new(pool, baseline)
        };
        Self {
            suite,
            probes,
            controls: Controls::default(),
            controlled: Controlled::default(),
            early_detections: HashMap::new(),
        }
    }

    /// Tries the mutants that this share of the suite reaches, for as long as `has_time`.
    pub fn detect_early(
        &self,
        worker: usize,
        mutants: impl Iterator<Item = &'a Mutant>,
        has_time: &dyn Fn() -> bool,
    ) -> Result<Vec<(MutantId, Verdict)>> {
        let (suite, mut detections) = (&self.suite, Vec::new());
        for mutant in mutants.take_while(|_| has_time()) {
            let Some(tests @ [_, ..]) = suite.baseline.reaching(&self.probes, mutant) else {
                continue;
            };
            let tests = order::likeliest_first(&suite.baseline, tests, mutant, &[]);
            let screen = |worker: &mut Worker| {
                let screening = self.screen_swapped(worker, mutant, &tests)?;
                Ok((screening, worker.confinement.take_refusal()))
            };
            // The other shares may yet show that the suite has a right to a refused write.
            if let (Screening::Detected(verdict), None) = suite.pool.with_worker(worker, screen)? {
                detections.push((mutant.id.clone(), verdict));
            }
        }
        Ok(detections)
    }

    /// For code that only tests run: puts the edit into functions that are already imported.
    fn try_swapped(
        &self,
        worker: &mut Worker,
        mutant: &Mutant,
        tests: &[usize],
    ) -> Result<Verdict> {
        match self.screen_swapped(worker, mutant, tests)? {
            Screening::Detected(verdict) => Ok(self.controlled.note(mutant, verdict)),
            Screening::Passed => Ok(Verdict::Survived { confirmed: false }),
            Screening::Unusable => self.try_imported(worker, mutant, tests, true),
            Screening::Unsure(suspect) => self.try_whole_suite(worker, mutant, suspect),
        }
    }

    fn screen_swapped(
        &self,
        worker: &mut Worker,
        mutant: &Mutant,
        tests: &[usize],
    ) -> Result<Screening> {
        if self.suite.reach(worker, ForkPoint::Collected)? != ForkPoint::Collected {
            return Ok(Screening::Unusable);
        }
        let unit = self.probes.outlines.unit(mutant);
        let swap = Swap {
            path: worker.copy.locate(mutant.path()),
            line: *mutant.lines().start(),
            first_line: unit.first_line,
            before: unit.before,
            after: unit.after,
        };
        // Child processes and modules that are imported later read the file.
        worker.apply(&[mutant])?;
        let config = RunConfig {
            swap: Some(&swap),
            clones: true,
            ..RunConfig::default()
        };
        self.screen(
            worker,
            &ForkPoint::Collected,
            &config,
            tests,
            Control::alone,
        )
    }

    /// Imports the edited file. Unless `tests` are all that matter, the whole suite follows them.
    fn try_imported(
        &self,
        worker: &mut Worker,
        mutant: &Mutant,
        tests: &[usize],
        are_all: bool,
    ) -> Result<Verdict> {
        let (suite, baseline) = (&self.suite, &self.suite.baseline);
        let point = match baseline.run_before_import.contains(mutant.path()) {
            true => ForkPoint::Project,
            false => ForkPoint::Before(mutant.path().to_owned()),
        };
        worker.reset()?;
        let early = suite.reach(worker, point)?;
        let first_file = order::file_to_collect_first(baseline, tests);
        let mut untried = tests.to_vec();
        let clones = baseline.reaching(&self.probes, mutant).is_some();
        for collect_only in first_file.map(Some).into_iter().chain([None]) {
            let control = |test: Option<&str>| Control {
                from: early.clone(),
                collect_only: collect_only.map(str::to_owned),
                test: test.map(str::to_owned),
                clones,
            };
            worker.apply(&[mutant])?;
            let collect = |watch: &mut Watch| {
                worker.collect_with_edit(&suite.pool, &early, collect_only, watch)
            };
            let from = match suite.watching(Patience::Brisk, self.controls.set_up(), collect)? {
                Outcome::Paused { forkable: true } => ForkPoint::CollectedWithEdit,
                Outcome::Paused { forkable: false } => early.clone(),
                Outcome::Broken { detail }
                    if self
                        .controls
                        .passes(suite, worker, control(None), Proof::Remembered)? =>
                {
                    return Ok(Verdict::Crashed { detail });
                }
                Outcome::Runaway { .. } => return Ok(Verdict::Timeout),
                _ => break,
            };
            let is_collected = |&test: &usize| {
                collect_only.is_none() || baseline.tests[test].file.as_deref() == collect_only
            };
            let now: Vec<_> = untried.extract_if(.., |test| is_collected(test)).collect();
            let config = RunConfig {
                collect_only,
                clones,
                ..RunConfig::default()
            };
            let control = |test: &str| match collect_only {
                Some(_) => control(Some(test)),
                None => Control::alone(test),
            };
            match self.screen(worker, &from, &config, &now, control)? {
                Screening::Detected(verdict) => return Ok(verdict),
                Screening::Unsure(suspect) => return self.try_whole_suite(worker, mutant, suspect),
                Screening::Passed if are_all && untried.is_empty() => {
                    return Ok(Verdict::Survived { confirmed: false });
                }
                _ if collect_only.is_some() => {}
                Screening::Passed | Screening::Unusable => {
                    let verdict = suite.judge(worker, from.clone(), &suite.pool.whole_suite())?;
                    let Some(killer) = verdict.killer() else {
                        return Ok(verdict);
                    };
                    // The baseline did not run in so late a fork, so it cannot vouch for a failure.
                    let alone = Vec::from_iter(baseline.position(killer));
                    return match self.screen(worker, &from, &config, &alone, control)? {
                        Screening::Detected(verdict) => Ok(verdict),
                        _ => self.try_whole_suite(worker, mutant, Some(killer.to_owned())),
                    };
                }
            }
        }
        self.try_whole_suite(worker, mutant, None)
    }

    fn try_whole_suite(
        &self,
        worker: &mut Worker,
        mutant: &Mutant,
        suspect: Option<String>,
    ) -> Result<Verdict> {
        self.try_config(worker, mutant, &self.suite.pool.whole_suite(), suspect)
    }

    /// Runs the suite just as the baseline ran, but with the edit. A test must fail twice to kill,
    /// and `suspect` has failed once.
    fn try_config(
        &self,
        worker: &mut Worker,
        mutant: &Mutant,
        config: &RunConfig,
        suspect: Option<String>,
    ) -> Result<Verdict> {
        worker.reset()?;
        let from = self.suite.reach(worker, ForkPoint::Project)?;
        worker.apply(&[mutant])?;
        let verdict = self.suite.judge(worker, from.clone(), config)?;
        match verdict.killer() {
            Some(killer) if suspect.as_deref() != Some(killer) => {
                self.suite.judge(worker, from, config)
            }
            _ => Ok(verdict),
        }
    }

    /// A test detects the mutant only if it fails alone with the edit, and passes alone without.
    fn screen(
        &self,
        worker: &mut Worker,
        from: &ForkPoint,
        config: &RunConfig,
        tests: &[usize],
        control: impl Fn(&str) -> Control,
    ) -> Result<Screening> {
        let suite = &self.suite;
        let names: Vec<_> = tests
            .iter()
            .map(|&test| suite.baseline.tests[test].name.as_str())
            .collect();
        let Some(&first) = names.first() else {
            return Ok(Screening::Passed);
        };
        let set_up = self.controls.set_up();
        let mut run = |tests: Vec<&str>, patience| {
            let config = RunConfig {
                tests: Some(tests),
                ..config.clone()
            };
            suite.watching(patience, set_up, |watch| {
                worker.run(&suite.pool, from, &config, watch)
            })
        };
        let mut outcome = run(names, Patience::Brisk)?;
        let (suspect, is_settled) = match &outcome {
            Outcome::Passed(_) => return Ok(Screening::Passed),
            Outcome::Unusable => return Ok(Screening::Unusable),
            Outcome::Failed { test, retry, .. } => {
                (test.clone(), test == first && *retry != Retry::Passed)
            }
            Outcome::Runaway { test: Some(test) } => (test.clone(), true),
            Outcome::Hung { test: Some(test) } => {
                (test.clone(), test == first && suite.has_own_timeout())
            }
            _ => return Ok(Screening::Unsure(None)),
        };
        if !is_settled {
            outcome = run(vec![&suspect], Patience::Patient)?;
        }
        // A process that has waited long, or that forks have shared something through, can fail
        // a test that it once passed.
        let proof = match outcome {
            Outcome::Failed {
                retry: Retry::PassedWithoutEdit,
                ..
            } => Proof::Remembered,
            _ if config.swap.is_some() => Proof::Fresh,
            _ => Proof::Remembered,
        };
        let verdict = match outcome {
            Outcome::Failed {
                test, exception, ..
            } => failure(test, &exception),
            Outcome::Runaway { .. } | Outcome::Hung { .. } => Verdict::Timeout,
            // It may have been a flake, so it does not count as having failed once.
            _ => return Ok(Screening::Unsure(None)),
        };
        let control = Control {
            clones: config.clones,
            ..control(&suspect)
        };
        if !self.controls.passes(suite, worker, control, proof)? {
            return Ok(Screening::Unsure(Some(suspect)));
        }
        // The control may have shown that the test needs more time alone than it was given.
        let limit = |set_up| suite.limit(Some(&suspect), set_up, Patience::Patient);
        if verdict == Verdict::Timeout && limit(self.controls.set_up()).is_well_above(limit(set_up))
        {
            return Ok(Screening::Unsure(None));
        }
        Ok(Screening::Detected(verdict))
    }
}

impl Batch for Fast<'_> {
    fn engine(&self) -> EngineKind {
        EngineKind::Fast
    }

    fn leaves_tests_out(&self) -> bool {
        self.suite.leaves_tests_out()
    }

    fn files_read(&self) -> Vec<PathBuf> {
        self.suite.pool.files_read()
    }

    fn covering_tests(&self, mutant: &Mutant) -> Vec<String> {
        let baseline = &self.suite.baseline;
        let tests = baseline.reaching(&self.probes, mutant).unwrap_or_default();
        tests
            .iter()
            .map(|&it| baseline.tests[it].name.clone())
            .collect()
    }

    fn reads_source_of(&self, mutant: &Mutant) -> bool {
        self.suite.baseline.read_as_text.contains(mutant.path())
    }

    fn has_controlled(&self, mutant: &Mutant) -> bool {
        self.controlled.holds(mutant)
    }

    fn runs_at_import(&self, mutant: &Mutant) -> bool {
        self.suite.baseline.reaching(&self.probes, mutant).is_none()
    }

    fn least_time(&self, mutant: &Mutant, verdict: &Verdict) -> Duration {
        let baseline = &self.suite.baseline;
        let time = |test: usize| baseline.tests[test].cost.wall;
        match (verdict, baseline.reaching(&self.probes, mutant)) {
            (Verdict::Survived { .. }, Some(tests)) => tests.iter().copied().map(time).sum(),
            (Verdict::Survived { .. }, None) => (0..baseline.tests.len()).map(time).sum(),
            _ => verdict
                .killer()
                .and_then(|it| baseline.position(it))
                .map_or(Duration::ZERO, time),
        }
    }

    fn confirmation_time(&self) -> Duration {
        self.suite.baseline.wall / self.suite.shares() as u32
    }

    fn try_one(&self, worker: usize, mutant: &Mutant, tests: Tests) -> Result<Verdict> {
        let baseline = &self.suite.baseline;
        let reaching = baseline.reaching(&self.probes, mutant);
        // Another share may have shown that the code also runs at import, which no swap covers.
        if let Some(verdict) = reaching.and(self.early_detections.get(&mutant.id)) {
            return Ok(self.controlled.note(mutant, verdict.clone()));
        }
        let positions = |names: &[String]| -> Vec<_> {
            names
                .iter()
                .filter_map(|name| baseline.position(name))
                .collect()
        };
        let selection = match (tests, reaching) {
            (Tests::Only(test), _) => Vec::from_iter(baseline.position(test)),
            (Tests::Reaching { .. }, Some([])) => {
                return Ok(Verdict::Unreached);
            }
            (Tests::Reaching { leads }, Some(tests)) => {
                order::likeliest_first(baseline, tests, mutant, &positions(leads))
            }
            (Tests::Reaching { leads }, None) => {
                order::likely_killers(baseline, &self.probes, mutant, &positions(leads))
            }
        };
        self.suite.pool.judge(worker, |worker| match reaching {
            Some(_) => self.try_swapped(worker, mutant, &selection),
            None => self.try_imported(worker, mutant, &selection, matches!(tests, Tests::Only(_))),
        })
    }

    fn explain(&self, undetected: &[Undetected]) -> Result<Vec<Explanation>> {
        explain::explain(&self.suite, &self.probes, undetected)
    }

    fn confirm(&self, worker: usize, group: &[&Mutant]) -> Result<GroupRun> {
        let [mutant] = group else {
            return group::confirm(&self.suite, &self.probes, worker, group);
        };
        let clones = self.suite.baseline.reaching(&self.probes, mutant).is_some();
        let verdicts = self.suite.shared_out(worker, |worker, config| {
            let verdict = self.try_config(worker, mutant, &RunConfig { clones, ..config }, None)?;
            Ok(unless_refused(verdict, worker.confinement.take_refusal()))
        })?;
        Ok(GroupRun::of(first_detection(verdicts), vec![true]))
    }
}
