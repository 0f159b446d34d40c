//! One queue of trials and confirmations, on all workers and within the budget.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::confirm::{Groups, Member, Progress};
use super::forecast::{Estimate, Forecast};
use super::provisional::SLOW_SUITE;
use super::steps::{Judgement, UNCONFIRMED};
use super::{Judge, KillHistory, Surroundings};
use crate::model::{Effects, Effort, Error, Event, Mutant, Phase, Result, Span, Verdict};

/// How much longer than its estimate confirmation may take and still fit the budget.
const CONFIRMATION_MARGIN: f64 = 1.5;
/// How many mutants of the sample are the first to be put in order of position.
const FIRST_BATCH: usize = 16;

/// A mutant that needs a verdict.
#[derive(Clone, Copy)]
pub struct PendingMutant<'a> {
    pub mutant: &'a Mutant,
    /// A key of the schedule's suites.
    pub package: usize,
    pub effects: Effects,
    /// From an earlier run.
    pub last_killer: Option<&'a str>,
}

/// A package, and a position among its suites.
type SuiteKey = (usize, usize);

enum Task<'a> {
    Trial(usize),
    Confirmation(SuiteKey, Vec<Member<'a>>),
}

pub struct Schedule<'a> {
    pending: &'a [PendingMutant<'a>],
    /// Each package's own suite, and then those of its dependants.
    suites: &'a BTreeMap<usize, Vec<Judge<'a>>>,
    around: &'a Surroundings<'a>,
    /// For each mutant, on its package's own suite.
    estimates: Vec<Estimate>,
    state: Mutex<State<'a>>,
    task_done: Condvar,
    /// Whether no other suite will get its survivors.
    is_last: bool,
}

#[derive(Default)]
struct State<'a> {
    /// For each mutant, what its suites have shown so far, in their order.
    judgements: Vec<Vec<Judgement>>,
    untried: VecDeque<usize>,
    unconfirmed: BTreeMap<SuiteKey, Groups<'a>>,
    confirmations: VecDeque<(SuiteKey, Vec<Member<'a>>)>,
    confirmations_running: usize,
    history: KillHistory<'a>,
    effort: Effort,
    forecast: Forecast,
}

impl<'a> Schedule<'a> {
    pub fn new(
        pending: &'a [PendingMutant<'a>],
        suites: &'a BTreeMap<usize, Vec<Judge<'a>>>,
        history: KillHistory<'a>,
        around: &'a Surroundings<'a>,
    ) -> Self {
        let own_suite = |it: &PendingMutant| &suites[&it.package][0];
        let mut untried = Vec::from_iter(0..pending.len());
        // Neighbours share their killers and their processes. But a run that is cut short scores a
        // prefix of the sample, so the batches double in size, and a budget allows none.
        if around.stop.time_left().is_none() {
            untried.sort_by_cached_key(|&position| {
                let (it, batch) = (&pending[position], (position / FIRST_BATCH + 1).ilog2());
                (batch, it.package, own_suite(it).place_in_queue(it))
            });
        }
        let estimates = Vec::from_iter(pending.iter().map(|it| own_suite(it).estimate(it.mutant)));
        let mut forecast = Forecast::new(around.workers.count());
        for (package, suites) in suites {
            let own = pending
                .iter()
                .zip(&estimates)
                .filter(|(it, _)| it.package == *package);
            let own = Vec::from_iter(own.map(|(_, estimate)| *estimate));
            forecast.expect(&own, suites.iter().map(Judge::confirmation_time).sum());
        }
        if around.is_comparison_ahead {
            forecast.expect_comparison();
        }
        let state = State {
            judgements: vec![Vec::new(); pending.len()],
            untried: untried.into(),
            history,
            forecast,
            ..State::default()
        };
        Self {
            pending,
            suites,
            around,
            estimates,
            state: Mutex::new(state),
            task_done: Condvar::new(),
            is_last: true,
        }
    }

    pub fn before_further_suites(self) -> Self {
        Self {
            is_last: false,
            ..self
        }
    }

    /// One round does it all, unless trials pause so that their confirmation fits the budget, or a
    /// test turns out to flake.
    pub fn until_done(&self) -> Result<()> {
        self.around.say(self.state.lock().forecast.announce());
        while let steps @ 1.. = self.reopen_outdated() {
            self.run_phase(Phase::Trials, steps)?;
            if let steps @ 1.. = self.form_groups() {
                self.run_phase(Phase::Confirm, steps)?;
            }
        }
        Ok(())
    }

    /// For each mutant. A detection that still needs more proof is no verdict.
    pub fn finish(self) -> (Vec<Option<Verdict>>, Effort) {
        self.reopen_outdated();
        self.name_slow_routes();
        let state = self.state.into_inner();
        (
            state.judgements.iter().map(|it| verdict_of(it)).collect(),
            state.effort,
        )
    }

    fn name_slow_routes(&self) {
        let mut counts = BTreeMap::<_, usize>::new();
        for (it, judgements) in self.pending.iter().zip(&self.state.lock().judgements) {
            let tried = self.suites[&it.package].iter().take(judgements.len());
            for route in tried.filter_map(|suite| suite.runner.slow_route(it.mutant)) {
                *counts.entry(route).or_default() += 1;
            }
        }
        for (route, mutants) in counts {
            self.around.notice(route.notice(mutants));
        }
    }

    /// Returns the number of pending mutants to try.
    fn reopen_outdated(&self) -> usize {
        let State {
            judgements,
            untried,
            ..
        } = &mut *self.state.lock();
        for (position, judgements) in judgements.iter_mut().enumerate() {
            let mut pairs = self.suites[&self.pending[position].package]
                .iter()
                .zip(&*judgements);
            if pairs
                .any(|(suite, it)| matches!(it, Judgement::Detected(it) if suite.is_outdated(it)))
            {
                judgements.clear();
                untried.push_back(position);
            }
        }
        untried.len()
    }

    fn run_phase(&self, phase: Phase, steps: usize) -> Result<()> {
        let steps = Some(steps);
        (self.around.emit)(Event::Phase { phase, steps });
        let work = |thread| {
            while let Some(task) = self.next_task(phase)? {
                match task {
                    Task::Trial(position) => self.trial(thread, position)?,
                    Task::Confirmation(suite, group) => self.confirm(thread, suite, group)?,
                }
            }
            Ok(())
        };
        let results = rayon::broadcast(|thread| work(thread.index()));
        self.around.idle.end_all();
        results.into_iter().collect()
    }

    fn next_task(&self, phase: Phase) -> Result<Option<Task<'a>>> {
        let (stop, mut state) = (self.around.stop, self.state.lock());
        stop.check()?;
        if phase == Phase::Trials {
            let is_time_short = stop
                .time_left()
                .is_some_and(|it| it < self.confirmation_time(&state));
            return Ok(state
                .untried
                .pop_front_if(|_| !is_time_short)
                .map(Task::Trial));
        }
        // A running confirmation may yet leave work to do.
        let is_undecided =
            |it: &mut State| it.confirmations.is_empty() && it.confirmations_running > 0;
        self.task_done.wait_while(&mut state, is_undecided);
        let next = state.confirmations.pop_front();
        state.confirmations_running += usize::from(next.is_some());
        Ok(next.map(|(suite, group)| Task::Confirmation(suite, group)))
    }

    fn trial(&self, thread: usize, position: usize) -> Result<()> {
        let PendingMutant {
            mutant,
            package,
            effects,
            last_killer,
        } = &self.pending[position];
        let killers = self.state.lock().history.for_mutant(mutant, *last_killer);
        let (began, suites) = (Instant::now(), &self.suites[package]);
        let (mut judgements, mut floor) = (Vec::new(), Duration::ZERO);
        for suite in suites {
            let judgement = suite
                .trial(thread, mutant, effects, &killers)
                .or_else(own_failure)?;
            floor += suite.least_time(mutant, &judgement);
            judgements.push(judgement);
            if is_settled(&judgements) {
                break;
            }
        }
        let state = &mut *self.state.lock();
        state.effort.floor_seconds += floor.as_secs_f64();
        if suites.iter().any(|it| it.runs_at_import(mutant)) {
            state.effort.import_mutants += 1;
            let early = suites[0].early.get(&mutant.id).map(|it| it.spent);
            let spent = began.elapsed() + early.unwrap_or_default();
            state.effort.import_seconds += spent.as_secs_f64();
        }
        self.around.say(
            state
                .forecast
                .correct(self.estimates[position], began.elapsed()),
        );
        let is_open = self.around.must_confirm(mutant) && !is_settled(&judgements);
        for (suite, judgement) in judgements.iter().enumerate().filter(|_| is_open) {
            if let Judgement::ToConfirm(if_green) = judgement.clone() {
                let groups = state.unconfirmed.entry((*package, suite)).or_default();
                groups.add(suites[suite].member(position, &self.pending[position], if_green));
            }
        }
        let is_slow = suites.iter().any(|it| it.confirmation_time() >= SLOW_SUITE);
        let is_reached = judgements
            .iter()
            .any(|it| !matches!(it, Judgement::ToConfirm(Verdict::Unreached)));
        match verdict_of(&judgements) {
            Some(Verdict::Survived { confirmed }) if is_slow && is_open && is_reached => {
                self.around.show_survivor(mutant, confirmed && self.is_last)
            }
            _ => {}
        }
        state.judgements[position] = judgements;
        self.announce(state, position);
        Ok(())
    }

    fn confirm(&self, thread: usize, key: SuiteKey, mut group: Vec<Member<'a>>) -> Result<()> {
        // Another suite may have detected a member meanwhile.
        group.retain(|it| !is_settled(&self.state.lock().judgements[it.position]));
        let progress = self.suite(key).confirm(thread, &group).or_else(|error| {
            let judgement = own_failure(error)?;
            let judgements = group
                .iter()
                .map(|it| (it.position, judgement.clone()))
                .collect();
            Ok::<_, Error>(Progress {
                judgements,
                again: Vec::new(),
            })
        });
        let state = &mut *self.state.lock();
        state.confirmations_running -= 1;
        self.task_done.notify_all();
        let Progress { judgements, again } = progress?;
        for group in again {
            state.confirmations.push_front((key, group));
        }
        for (position, judgement) in judgements {
            state.judgements[position][key.1] = judgement;
            self.announce(state, position);
        }
        Ok(())
    }

    fn announce(&self, state: &mut State<'a>, position: usize) {
        let Some(verdict) = verdict_of(&state.judgements[position]) else {
            return;
        };
        if let Some(killer) = verdict.killer() {
            state.history.note(self.pending[position].mutant, killer);
        }
        (self.around.emit)(Event::Step(verdict.status()));
    }

    fn confirmation_time(&self, state: &State) -> Duration {
        let of_suite = |(&key, groups): (&SuiteKey, &Groups)| {
            // One group more, for the trials under way and for a group that has to run again.
            let rounds = groups.count().div_ceil(self.around.workers.count()) + 1;
            self.suite(key)
                .confirmation_time()
                .mul_f64(rounds as f64 * CONFIRMATION_MARGIN)
        };
        state.unconfirmed.iter().map(of_suite).sum()
    }

    /// Returns the number of survivors to confirm.
    fn form_groups(&self) -> usize {
        let mut state = self.state.lock();
        for (key, groups) in std::mem::take(&mut state.unconfirmed) {
            let groups = groups.finish();
            state
                .confirmations
                .extend(groups.into_iter().map(|group| (key, group)));
        }
        state
            .confirmations
            .iter()
            .map(|(_, group)| group.len())
            .sum()
    }

    fn suite(&self, (package, position): SuiteKey) -> &'a Judge<'a> {
        &self.suites[&package][position]
    }
}

impl Judge<'_> {
    pub(super) fn member<'m>(
        &self,
        position: usize,
        it: &PendingMutant<'m>,
        if_green: Verdict,
    ) -> Member<'m> {
        Member {
            position,
            mutant: it.mutant,
            claim: self.runner.claim(it.mutant),
            effects: it.effects,
            if_green,
        }
    }

    /// Mutants that take one route come together, since any other run ends the reused process.
    pub(super) fn place_in_queue<'m>(&self, it: &PendingMutant<'m>) -> (bool, bool, &'m str, Span) {
        let (mutant, is_apart) = (it.mutant, !self.may_reuse(it.mutant, &it.effects));
        (
            is_apart,
            self.runs_at_import(mutant),
            mutant.path(),
            mutant.change.span,
        )
    }
}

/// The verdict of several suites together, if any has judged.
fn verdict_of(judgements: &[Judgement]) -> Option<Verdict> {
    let verdicts = judgements.iter().map(|judgement| match judgement {
        Judgement::Detected(detection) => detection.verdict.clone(),
        Judgement::Final(verdict) => verdict.clone(),
        Judgement::ToConfirm(_) => UNCONFIRMED,
    });
    of_several_suites(verdicts)
}

pub fn of_several_suites(verdicts: impl Iterator<Item = Verdict>) -> Option<Verdict> {
    verdicts.max_by_key(|verdict| match verdict {
        Verdict::Unreached => 0,
        Verdict::Survived { confirmed: true } => 1,
        Verdict::Survived { confirmed: false } => 2,
        _ if verdict.status().is_detected() => 4,
        _ => 3,
    })
}

/// Whether the other suites have nothing to add.
fn is_settled(judgements: &[Judgement]) -> bool {
    verdict_of(judgements).is_some_and(|it| !it.status().is_undetected())
}

/// Fang's failure with one mutant is that mutant's `error`, and the others still run.
fn own_failure(error: Error) -> Result<Judgement> {
    match error {
        Error::Stopped => Err(error),
        Error::Problem(problem) => Ok(Judgement::Final(Verdict::Error {
            detail: format!("{}. {}", problem.cause, problem.next_step),
        })),
    }
}
