//! Tries mutants on their likeliest tests, before the whole suite has run.
//!
//! A kill needs only its own control. And the survivors are then known in time for the first runs
//! of the whole suite to confirm them.

use std::collections::HashMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::confirm::{Groups, Member, speaks_for};
use super::proof::Conclusion;
use super::results::{Confirmation, EarlyResult};
use super::reuse::Reused;
use super::steps::CONFIRMED;
use super::{Judge, KillHistory, PendingMutant, Surroundings};
use crate::model::{Effects, Error, Mutant, MutantId, Phase, Result};
use crate::runner::workers::share_out;
use crate::runner::{Coverage, GroupRun, PartialSuite, SuiteRequest, TestRunner};

/// A group with more failed tests has most likely broken something that they share.
const TOLERATED_FAILURES: usize = 25;
/// A run that is over by then shows no provisional survivors.
const QUIET_TIME: Duration = Duration::from_secs(2);

/// The judge of the whole suite, which knows what the likeliest tests have shown, or of only those if
/// the suite is skipped. `prepare` runs an ordinary baseline, which looks into a red one.
pub fn run<'a>(
    suite: Box<dyn PartialSuite<'a> + 'a>,
    pending: &[&PendingMutant<'a>],
    history: &KillHistory<'a>,
    around: &'a Surroundings<'a>,
    prepare: impl FnOnce() -> Result<Box<dyn TestRunner + 'a>>,
) -> Result<Judge<'a>> {
    let mut partial = Judge::new(suite.runner(), around);
    for test in suite.flaky_tests() {
        partial.flakes.add_from_baseline(&test);
        partial.name_as_flaky(&test);
    }
    let known = partial.runner.baseline().wall;
    let quiet_time = QUIET_TIME.saturating_sub(known);
    std::thread::scope(|scope| {
        let ((_is_running, has_ended), (found, survivors)) =
            (mpsc::channel::<()>(), mpsc::channel());
        scope.spawn(move || {
            if has_ended.recv_timeout(quiet_time) == Err(RecvTimeoutError::Timeout) {
                survivors
                    .iter()
                    .for_each(|it| around.show_survivor(it, false));
            }
        });
        let mut results = partial.try_all_early(pending, history, &move |it| _ = found.send(it))?;
        let is_killed =
            |it: &EarlyResult| (it.detection.as_ref()).is_some_and(|it| !partial.is_outdated(it));
        if around.demands.skips_suite_if_all_killed && results.values().all(is_killed) {
            partial.early = results;
            return Ok(partial);
        }
        let groups = partial.first_groups(pending, &results);
        let mutants = |group: &Vec<Member<'a>>| group.iter().map(|it| it.mutant).collect();
        let request = SuiteRequest {
            groups: &Vec::from_iter(groups.iter().map(mutants)),
            limit: partial.timeouts.for_unknown_tests(known, false),
            limit_near_edits: partial.timeouts.for_unknown_tests(known, true),
            tolerated_failures: TOLERATED_FAILURES,
        };
        let workers = partial.runner.capabilities().workers;
        let flakes = partial.into_flakes();
        around.clean_up();
        let is_unmutated = groups.iter().all(Vec::is_empty);
        around.begin(if is_unmutated {
            Phase::Baseline
        } else {
            Phase::Confirm
        });
        let whole = suite.complete(&request)?;
        // Such a test either needs others, or flakes.
        (suite.failed_tests().iter()).for_each(|it| flakes.doubt_once(it));
        // Its processes and copies go before `prepare` makes others.
        drop(suite);
        let (runner, runs) = match whole {
            Some(whole) => (whole.runner, whole.runs),
            None => {
                around.clean_up();
                (prepare()?, Vec::new())
            }
        };
        let mut judge = Judge::new(runner, around);
        // If workers turn out to collide, that may be why tests failed, so no early result is kept.
        if judge.runner.capabilities().workers >= workers {
            for (group, run) in groups.iter().zip(runs) {
                run.inspect(|run| judge.note_group(group, run, &mut results));
            }
            judge.flakes.join(flakes);
            judge.early = results;
        }
        Ok(judge)
    })
}

type EarlyResults = HashMap<MutantId, EarlyResult>;

impl<'a> Judge<'a> {
    fn try_all_early(
        &self,
        pending: &[&PendingMutant<'a>],
        history: &KillHistory<'a>,
        note_survivor: &(dyn Fn(&'a Mutant) + Sync),
    ) -> Result<EarlyResults> {
        self.around.begin(Phase::Trials);
        let (history, mut pending) = (Mutex::new(history.clone()), pending.to_vec());
        pending.sort_by_cached_key(|it| self.place_in_queue(it));
        let try_one = |thread, it: &&PendingMutant<'a>| {
            let (began, mutant) = (Instant::now(), it.mutant);
            let killers = history.lock().for_mutant(mutant, it.last_killer);
            let result = match self.try_early(thread, it, &killers) {
                // The ordinary trial will meet it again, and report it.
                Err(Error::Problem(_)) => EarlyResult::default(),
                result => result?,
            };
            if let Some(killer) = result.detection.as_ref().and_then(|it| it.verdict.killer()) {
                history.lock().note(mutant, killer);
            }
            if result.has_survived {
                note_survivor(mutant);
            }
            let spent = began.elapsed();
            Ok((mutant.id.clone(), EarlyResult { spent, ..result }))
        };
        let results = share_out(&pending, self.runner.capabilities().workers, try_one);
        self.around.idle.end_all();
        Ok(results?.into_iter().collect())
    }

    fn try_early(
        &self,
        thread: usize,
        pending: &PendingMutant,
        killers: &[String],
    ) -> Result<EarlyResult> {
        let (mutant, all) = (pending.mutant, &self.runner.baseline().tests);
        let tests = match self.coverage(mutant) {
            Coverage::Tests(tests) if !tests.is_empty() => tests.into(),
            Coverage::AtImport(users) if users.are_all_known => users.tests,
            Coverage::AtImport(_) => self.all_tests.clone(),
            _ => return Ok(EarlyResult::default()),
        };
        let tests = self.order.likeliest_first(&tests, mutant, killers);
        let conclusion = match self.try_reused(thread, mutant, &pending.effects, &tests)? {
            Reused::Detected(detection) => Conclusion::Detected(detection),
            Reused::Left(left) if left.is_empty() && !tests.is_empty() => Conclusion::Passed,
            Reused::Left(left) => self.try_only(thread, mutant, &left)?,
            Reused::Unrepeated(test) => Conclusion::Unrepeated(test),
        };
        let mut result = EarlyResult::default();
        match conclusion {
            Conclusion::Detected(detection) => result.detection = Some(detection),
            Conclusion::Passed => {
                result.has_survived = true;
                result.passed = tests.iter().map(|&it| all[it].id.clone()).collect();
            }
            _ => {}
        }
        Ok(result)
    }

    /// The edits for each of the first runs of the whole suite.
    fn first_groups(
        &self,
        pending: &[&PendingMutant<'a>],
        results: &EarlyResults,
    ) -> Vec<Vec<Member<'a>>> {
        if results.values().all(|it| it.detection.is_some()) {
            return vec![Vec::new()];
        }
        let (mut shared, mut singles) = (Groups::default(), Vec::new());
        // A run with an edit that any test may depend on cannot be the baseline.
        let mut far_reaching = Groups::default();
        for (position, it) in pending.iter().enumerate() {
            let may_group = self.around.confirms && !it.mutant.checks_function();
            if !may_group || !results[&it.mutant.id].has_survived {
                continue;
            }
            let member = self.member(position, it, CONFIRMED);
            match self.coverage(it.mutant) {
                Coverage::AtImport(users) if !users.are_all_known => {
                    match self.tests_before_group(&users) {
                        Some(_) => far_reaching.add(member),
                        None => singles.push(vec![member]),
                    }
                }
                _ => shared.add(member),
            }
        }
        let capabilities = self.runner.capabilities();
        let slots = if capabilities.splits_suite {
            1
        } else {
            capabilities.workers
        };
        let (mut groups, others) = (shared.finish(), [far_reaching.finish(), singles].concat());
        // An edit of long-lived state may undo the very leak that makes the unmutated suite red.
        let changes_state = |it: &Vec<Member>| it.iter().any(|it| it.effects != Effects::NONE);
        groups.sort_by_key(changes_state);
        // An unmutated run is the better baseline, so it has a slot unless that would cost a round.
        if groups.first().is_none_or(changes_state) || (groups.len() + others.len()) % slots != 0 {
            groups.insert(0, Vec::new());
        }
        groups.extend(others);
        // Spare workers run the suite too, to show that they do not collide.
        groups.resize_with(slots, Vec::new);
        groups
    }

    fn note_group(&self, group: &[Member], run: &GroupRun, results: &mut EarlyResults) {
        let tests = &self.runner.baseline().tests;
        for (position, member) in group.iter().enumerate() {
            let result = results.entry(member.mutant.id.clone()).or_default();
            let passed = run.passed_alone[position].iter();
            result.passed.extend(passed.map(|&it| tests[it].id.clone()));
            result.suspects.clone_from(&run.failed);
            let has_run = run.coverage.executed[position];
            result.confirmation = match group {
                _ if !run.failed.is_empty() => Confirmation::None,
                [_] => Confirmation::Alone,
                _ if speaks_for(member, has_run, &run.coverage) => Confirmation::InGroup,
                _ => Confirmation::None,
            };
        }
    }
}
