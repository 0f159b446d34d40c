//! Trials and confirmation, on the worker pool and within the budget.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::closing::{self, Standing};
use super::confirm::{self, Groups, Member};
use super::leads::Leads;
use super::plan::PlannedMutant;
use super::{estimate, pool};
use crate::lang::{Batch, Context, Tests};
use crate::model::{Effort, Error, Event, Mutant, Phase, Result, Verdict};
use crate::store::Cache;

/// How much longer than its estimate confirmation may take and still fit the budget.
const CONFIRMATION_MARGIN: f64 = 1.5;
/// Detections wait for a control at most this long, or so many times as long as one takes, since
/// an interrupt loses them.
const LEAST_CONTROL_INTERVAL: Duration = Duration::from_secs(10);
const CONTROL_INTERVAL_FACTOR: u32 = 100;
/// How many tests may each try a mutant by themselves after one has failed for a refused write.
const MOST_TESTS_AFTER_REFUSAL: usize = 50;
const MOST_RETRIES_AFTER_REFUSAL: usize = 10;

pub struct Run<'a> {
    sample: &'a [PlannedMutant],
    /// By the package's position.
    batches: &'a BTreeMap<usize, Box<dyn Batch + 'a>>,
    cache: &'a Cache,
    context: &'a Context<'a>,
    state: Mutex<State<'a>>,
    group_done: Condvar,
}

#[derive(Default)]
struct State<'a> {
    verdicts: Vec<Option<Verdict>>,
    untried: VecDeque<usize>,
    leads: Leads<'a>,
    /// Survivors that await confirmation, by package.
    unconfirmed: BTreeMap<usize, Groups<'a>>,
    groups: VecDeque<(usize, Vec<Member<'a>>)>,
    groups_running: usize,
    /// Mutants that no test runs, but that are confirmed all the same.
    unreached: BTreeSet<usize>,
    /// By package.
    standings: BTreeMap<usize, Standing>,
    /// How often refused mutants were tried again.
    retries: usize,
    effort: Effort,
}

impl<'a> Run<'a> {
    pub fn new(
        sample: &'a [PlannedMutant],
        batches: &'a BTreeMap<usize, Box<dyn Batch + 'a>>,
        cache: &'a Cache,
        context: &'a Context<'a>,
    ) -> Self {
        let mut state = State::default();
        for (position, entry) in sample.iter().enumerate() {
            state.verdicts.push(entry.verdict.clone());
            state
                .untried
                .extend(entry.verdict.is_none().then_some(position));
            if let Some(killer) = cache.last_killer(&entry.mutant.id) {
                state.leads.note(&entry.mutant, killer);
            }
        }
        Self {
            sample,
            batches,
            cache,
            context,
            state: Mutex::new(state),
            group_done: Condvar::new(),
        }
    }

    pub fn effort(&self) -> Effort {
        self.state().effort
    }

    /// A detection that no control has verified is no verdict.
    pub fn into_verdicts(self) -> Vec<Option<Verdict>> {
        let State {
            verdicts,
            standings,
            ..
        } = &mut *self.state();
        for position in standings.values().flat_map(Standing::unverified) {
            verdicts[position] = None;
        }
        std::mem::take(verdicts)
    }

    /// One round does it all, unless trials have to pause so that what follows fits the budget.
    pub fn until_done(&self) -> Result<()> {
        while let steps @ 1.. = self.with_state(|state| state.untried.len()) {
            (self.context.emit)(Event::Phase {
                phase: Phase::Trials,
                steps: Some(steps),
            });
            pool::on_every_worker(|worker| self.trials(worker))?;
            while self.with_state(|it| !it.untried.is_empty() && self.is_control_overdue(it)) {
                self.close()?;
                pool::on_every_worker(|worker| self.trials(worker))?;
            }
            if let steps @ 1.. = self.form_groups() {
                (self.context.emit)(Event::Phase {
                    phase: Phase::Confirm,
                    steps: Some(steps),
                });
                pool::on_every_worker(|worker| self.confirmations(worker))?;
            }
            self.close()?;
        }
        Ok(())
    }

    fn close(&self) -> Result<()> {
        let standings = self.state().standings.clone();
        for (package, _) in standings.iter().filter(|(_, it)| it.needs_control()) {
            let control = || twice(|| closing::control(&*self.batches[package]));
            let (replacement, writes_elsewhere) = self.context.writes.with_control(control);
            let replacement = replacement.or_else(|error| own_failure(error).map(Some))?;
            self.state().standings.remove(package);
            if writes_elsewhere && replacement.is_none() {
                self.try_refused_again(*package);
            }
            let Some(replacement) = replacement else {
                continue;
            };
            for (entry, verdict) in self.sample.iter().zip(&mut self.state().verdicts) {
                let is_detected = verdict.as_ref().is_some_and(|it| it.status().is_detected());
                if is_detected && entry.package == *package && entry.verdict.is_none() {
                    *verdict = Some(replacement.clone());
                }
            }
        }
        Ok(())
    }

    /// The suite has a right to more than its baseline showed.
    fn try_refused_again(&self, package: usize) {
        let State {
            verdicts,
            untried,
            retries,
            ..
        } = &mut *self.state();
        for (position, (entry, verdict)) in self.sample.iter().zip(verdicts).enumerate() {
            let is_refused = matches!(verdict, Some(Verdict::Refused { .. }));
            if is_refused && entry.package == package && *retries < MOST_RETRIES_AFTER_REFUSAL {
                *verdict = None;
                untried.push_back(position);
            }
        }
        *retries += 1;
    }

    fn trials(&self, worker: usize) -> Result<()> {
        while let Some(position) = self.next_trial()? {
            let PlannedMutant {
                mutant, package, ..
            } = &self.sample[position];
            let leads = self
                .state()
                .leads
                .for_mutant(mutant, self.cache.last_killer(&mutant.id));
            let tests = Tests::Reaching { leads: &leads };
            let (batch, began) = (&self.batches[package], Instant::now());
            let confirms = self.context.settings.testing.confirm;
            let mut verdict =
                twice(|| trial(&**batch, worker, mutant, tests)).or_else(own_failure)?;
            let floor = batch.least_time(mutant, &verdict);
            self.with_state(|State { effort, .. }| {
                effort.floor_seconds += floor.as_secs_f64();
                if batch.runs_at_import(mutant) {
                    effort.import_mutants += 1;
                    effort.import_seconds += began.elapsed().as_secs_f64();
                }
            });
            if verdict == Verdict::Unreached && batch.reads_source_of(mutant) {
                self.state().unreached.insert(position);
                verdict = Verdict::Survived { confirmed: false };
            }
            if verdict == (Verdict::Survived { confirmed: false }) && confirms {
                self.state()
                    .unconfirmed
                    .entry(*package)
                    .or_default()
                    .add((position, mutant));
            }
            self.record(position, verdict, began);
        }
        Ok(())
    }

    fn next_trial(&self) -> Result<Option<usize>> {
        let stop = &self.context.stop;
        stop.check()?;
        let mut state = self.state();
        let is_time_short =
            |left| left < self.confirmation_time(&state) + self.control_time(&state);
        Ok(
            if stop.time_left().is_some_and(is_time_short) || self.is_control_overdue(&state) {
                None
            } else {
                state.untried.pop_front()
            },
        )
    }

    fn confirmation_time(&self, state: &State) -> Duration {
        let jobs = self.context.settings.testing.jobs;
        let of_package = |(package, survivors): (&usize, &Groups)| {
            // One group more, for the trials under way and for a group that has to run again.
            let rounds = survivors.count().div_ceil(jobs) + 1;
            self.batches[package]
                .confirmation_time()
                .mul_f64(rounds as f64 * CONFIRMATION_MARGIN)
        };
        state.unconfirmed.iter().map(of_package).sum()
    }

    fn control_time(&self, state: &State) -> Duration {
        let waiting = state.standings.iter().filter(|(_, it)| it.needs_control());
        // One run more, for the trials under way.
        let times = waiting.map(|(package, _)| 2 * self.batches[package].confirmation_time());
        times.sum::<Duration>().mul_f64(CONFIRMATION_MARGIN)
    }

    fn is_control_overdue(&self, state: &State) -> bool {
        state.standings.iter().any(|(package, standing)| {
            let interval = self.batches[package].confirmation_time() * CONTROL_INTERVAL_FACTOR;
            standing.longest_wait() > interval.max(LEAST_CONTROL_INTERVAL)
        })
    }

    /// Returns the number of survivors to confirm.
    fn form_groups(&self) -> usize {
        let mut state = self.state();
        for (package, survivors) in std::mem::take(&mut state.unconfirmed) {
            let survivors = survivors.into_members();
            let mutants = Vec::from_iter(survivors.iter().map(|(_, mutant)| *mutant));
            let lines = estimate::provisional(&*self.batches[&package], &mutants);
            lines
                .into_iter()
                .map(Event::Aside)
                .for_each(self.context.emit);
            state.groups.extend(
                confirm::groups(survivors)
                    .into_iter()
                    .map(|group| (package, group)),
            );
        }
        state.groups.iter().map(|(_, group)| group.len()).sum()
    }

    fn confirmations(&self, worker: usize) -> Result<()> {
        while let Some((package, group)) = self.next_group() {
            let began = Instant::now();
            let progress = twice(|| confirm::run(&*self.batches[&package], worker, &group))
                .or_else(|error| {
                    let verdict = own_failure(error)?;
                    let verdicts = group
                        .iter()
                        .map(|(position, _)| (*position, verdict.clone()))
                        .collect();
                    Ok::<_, Error>(confirm::Progress {
                        verdicts,
                        again: Vec::new(),
                    })
                });
            self.with_state(|state| {
                state.groups_running -= 1;
                for group in progress.iter().flat_map(|progress| &progress.again) {
                    state.groups.push_front((package, group.clone()));
                }
            });
            self.group_done.notify_all();
            for (position, verdict) in progress?.verdicts {
                self.record(position, verdict, began);
            }
        }
        Ok(())
    }

    /// Waits while a running group may still leave work to do.
    fn next_group(&self) -> Option<(usize, Vec<Member<'a>>)> {
        let is_undecided = |state: &mut State| state.groups.is_empty() && state.groups_running > 0;
        let state = self.group_done.wait_while(self.state(), is_undecided);
        let mut state = state.unwrap_or_else(PoisonError::into_inner);
        let group = state.groups.pop_front()?;
        state.groups_running += 1;
        Some(group)
    }

    fn record(&self, position: usize, mut verdict: Verdict, began: Instant) {
        (self.context.emit)(Event::Step(verdict.status()));
        let mut state = self.state();
        let PlannedMutant {
            mutant, package, ..
        } = &self.sample[position];
        let standing = state.standings.entry(*package).or_default();
        standing.note(&*self.batches[package], (position, mutant), &verdict, began);
        if verdict == (Verdict::Survived { confirmed: true }) && state.unreached.contains(&position)
        {
            verdict = Verdict::Unreached;
        }
        if let Some(killer) = verdict.killer() {
            state.leads.note(mutant, killer);
        }
        state.verdicts[position] = Some(verdict);
    }

    fn with_state<T>(&self, use_state: impl FnOnce(&mut State<'a>) -> T) -> T {
        use_state(&mut self.state())
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One test's refused write does not keep another test from detecting the mutant.
fn trial(batch: &dyn Batch, worker: usize, mutant: &Mutant, tests: Tests) -> Result<Verdict> {
    let verdict = batch.try_one(worker, mutant, tests)?;
    if matches!(verdict, Verdict::Refused { .. }) {
        for test in batch
            .covering_tests(mutant)
            .iter()
            .take(MOST_TESTS_AFTER_REFUSAL)
        {
            let alone = batch.try_one(worker, mutant, Tests::Only(test))?;
            if alone.status().is_detected() {
                return Ok(alone);
            }
        }
    }
    Ok(verdict)
}

/// A worker that died is replaced, so a second try may well succeed.
fn twice<T>(work: impl Fn() -> Result<T>) -> Result<T> {
    work().or_else(|error| {
        if matches!(error, Error::Stopped) {
            Err(error)
        } else {
            work()
        }
    })
}

/// Fang's failure with one mutant is that mutant's `error`, and the others still run.
fn own_failure(error: Error) -> Result<Verdict> {
    match error {
        Error::Stopped => Err(error),
        Error::Problem(problem) => Ok(Verdict::Error {
            detail: format!("{}. {}", problem.cause, problem.next_step),
        }),
    }
}
