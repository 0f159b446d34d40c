//! How long the rest of a run will take, from what the tests of each mutant cost in the baseline.

use std::time::Duration;

use super::Judge;
use super::provisional::SLOW_SUITE;
use super::results::EarlyResult;
use crate::model::Mutant;
use crate::runner::Coverage;

/// Guesses: the share of mutants that survive, and what a trial costs besides its tests.
const SURVIVING: f64 = 0.25;
const OVERHEAD_SECONDS: f64 = 0.005;
/// A kill runs its test three times.
const RUNS_FOR_A_KILL: f64 = 3.0;
/// A comparison of tests takes about this many suites on one worker, and gains little from more.
const SUITES_FOR_COMPARISON: f64 = 1.5;
/// A shorter wait needs no forecast, unless the suite is slow.
const LONG_WAIT_SECONDS: f64 = 30.0;
/// After this much measured or expected time of one kind of trial, its own pace replaces the guess.
const TELLING_SECONDS: f64 = 10.0;
const TELLING_TRIALS: usize = 5;
/// A forecast is corrected once the whole time is off by this factor.
const TOLERANCE: f64 = 1.5;

/// Trials of one kind miss their estimate alike, as when each needs a build.
#[derive(Clone, Copy, Default)]
enum Kind {
    #[default]
    CoveringTests,
    AtImport,
    WholeSuite,
}

#[derive(Clone, Copy, Default)]
pub struct Estimate {
    kind: Kind,
    seconds: f64,
    /// Whether a survivor goes on to a group.
    is_grouped: bool,
}

#[derive(Clone, Copy, Default)]
struct Pace {
    expected_left: f64,
    expected_done: f64,
    spent: f64,
    done: usize,
}

#[derive(Default)]
pub struct Forecast {
    kinds: [Pace; 3],
    /// For confirmation, explanation and comparison.
    closing_seconds: f64,
    suite: Duration,
    workers: usize,
    /// The whole time that the user was last told of.
    told: Option<f64>,
}

impl Judge<'_> {
    pub(super) fn estimate(&self, mutant: &Mutant) -> Estimate {
        let baseline = self.runner.baseline();
        let [suite, start_up] = [baseline.wall, baseline.start_up.wall].map(|it| it.as_secs_f64());
        let trial = |tests: &[usize]| {
            let all = self.usual_cost(Some(tests)).wall.as_secs_f64();
            let kill = RUNS_FOR_A_KILL * all / tests.len().max(1) as f64;
            OVERHEAD_SECONDS
                + (1.0 - SURVIVING) * kill
                + SURVIVING * self.screening_time(tests).as_secs_f64()
        };
        let early = self.early.get(&mutant.id);
        let (kind, seconds, is_grouped) = match self.coverage(mutant) {
            _ if early.is_some_and(EarlyResult::spares_most_work) => return Estimate::default(),
            Coverage::Tests(tests) if !tests.is_empty() => {
                (Kind::CoveringTests, trial(&tests), true)
            }
            Coverage::AtImport(users) => match self.tests_before_group(&users) {
                Some(tests) => (Kind::AtImport, start_up + trial(&tests), true),
                None => (Kind::AtImport, start_up + SURVIVING * 2.0 * suite, false),
            },
            // A kill is two runs that end halfway, and a control.
            Coverage::Unknown => (Kind::WholeSuite, (2.0 - SURVIVING) * suite, false),
            _ => return Estimate::default(),
        };
        Estimate {
            kind,
            seconds,
            is_grouped,
        }
    }
}

impl Forecast {
    pub fn new(workers: usize) -> Self {
        Self {
            workers,
            ..Self::default()
        }
    }

    /// For a suite that takes `suite` to confirm a group.
    pub fn expect(&mut self, estimates: &[Estimate], suite: Duration) {
        for it in estimates {
            self.kinds[it.kind as usize].expected_left += it.seconds;
        }
        let survivors = SURVIVING * estimates.iter().filter(|it| it.is_grouped).count() as f64;
        let groups = survivors.min(1.0 + survivors.max(1.0).log2());
        let rounds = (groups / self.workers as f64).ceil() + groups.min(1.0) / 2.0;
        self.closing_seconds += rounds * suite.as_secs_f64();
        self.suite = self.suite.max(suite);
    }

    /// Follows `expect`.
    pub fn expect_comparison(&mut self) {
        self.closing_seconds += SUITES_FOR_COMPARISON * self.suite.as_secs_f64();
    }

    /// The first forecast, if the wait is worth one.
    pub fn announce(&mut self) -> Option<String> {
        let left = self.seconds_left();
        if left < 1.0 || (self.suite < SLOW_SUITE && left < LONG_WAIT_SECONDS) {
            return None;
        }
        self.told = Some(left);
        Some(format!(
            "The suite takes {}, so expect roughly {} more. --sample and --budget shorten that.",
            in_words(self.suite.as_secs_f64()),
            in_words(left)
        ))
    }

    /// Takes note of a finished trial. Gives a new forecast if the last one has proved wrong.
    pub fn correct(&mut self, estimate: Estimate, spent: Duration) -> Option<String> {
        let pace = &mut self.kinds[estimate.kind as usize];
        pace.expected_left -= estimate.seconds;
        pace.expected_done += estimate.seconds;
        pace.spent += spent.as_secs_f64();
        pace.done += 1;
        let spent = self.kinds.iter().map(|it| it.spent).sum::<f64>() / self.workers as f64;
        let left = self.seconds_left();
        let ratio = self.told.map(|told| (spent + left) / told);
        let is_right = ratio.is_some_and(|it| (1.0 / TOLERANCE..TOLERANCE).contains(&it));
        let is_much_sooner = ratio.is_some_and(|it| it < 1.0) && left >= 1.0;
        if is_right || (left < LONG_WAIT_SECONDS && !is_much_sooner) {
            return None;
        }
        self.told = Some(spent + left);
        Some(format!(
            "At this pace, expect roughly {} more.",
            in_words(left)
        ))
    }

    fn seconds_left(&self) -> f64 {
        let left = |it: &Pace| {
            let is_telling =
                it.spent.max(it.expected_done) >= TELLING_SECONDS && it.done >= TELLING_TRIALS;
            match is_telling && it.expected_done > 0.0 {
                true => it.expected_left * it.spent / it.expected_done,
                false => it.expected_left,
            }
        };
        self.kinds.iter().map(left).sum::<f64>() / self.workers as f64 + self.closing_seconds
    }
}

fn in_words(seconds: f64) -> humantime::FormattedDuration {
    humantime::format_duration(Duration::from_secs(seconds.ceil() as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRIAL: Estimate = Estimate {
        kind: Kind::WholeSuite,
        seconds: 1.0,
        is_grouped: false,
    };

    /// What is said during 100 trials that were to take a second each.
    fn told(seconds_each: f64) -> Vec<String> {
        let mut forecast = Forecast::new(1);
        forecast.expect(&[TRIAL; 100], Duration::from_secs(1));
        let first = forecast.announce();
        let later =
            (0..100).map(|_| forecast.correct(TRIAL, Duration::from_secs_f64(seconds_each)));
        first.into_iter().chain(later.flatten()).collect()
    }

    #[test]
    fn a_forecast_that_holds_is_given_once() {
        let lines = told(1.0);
        assert_eq!(lines.len(), 1);
        assert!(lines[0].contains("roughly 1m 40s more"), "{lines:?}");
    }

    #[test]
    fn a_wrong_forecast_is_corrected_once() {
        assert_eq!(
            told(8.0)[1..],
            ["At this pace, expect roughly 12m 40s more."]
        );
        assert_eq!(told(0.25)[1..], ["At this pace, expect roughly 23s more."]);
    }

    #[test]
    fn a_short_wait_has_no_forecast() {
        let mut forecast = Forecast::new(2);
        forecast.expect(&[TRIAL; 10], Duration::from_secs(1));
        assert_eq!(forecast.announce(), None);
        let mut all_known = Forecast::new(1);
        all_known.expect(&[], Duration::from_secs(60));
        assert_eq!(all_known.announce(), None);
    }

    #[test]
    fn a_comparison_is_a_part_of_the_wait() {
        let mut forecast = Forecast::new(2);
        forecast.expect(&[], Duration::from_secs(60));
        forecast.expect_comparison();
        assert!(forecast.announce().unwrap().contains("roughly 1m 30s more"));
    }

    #[test]
    fn survivors_add_rounds_of_the_suite_that_workers_share() {
        let left = |workers| {
            let grouped = Estimate {
                is_grouped: true,
                ..TRIAL
            };
            let mut forecast = Forecast::new(workers);
            forecast.expect(&[grouped; 32], Duration::from_secs(10));
            forecast.expect(&[], Duration::from_secs(2));
            forecast.announce().unwrap()
        };
        // A quarter of them survive, in four groups, and explaining them takes half a suite.
        assert!(left(1).starts_with("The suite takes 10s, so expect roughly 1m 17s more"));
        assert!(left(2).starts_with("The suite takes 10s, so expect roughly 41s more"));
    }
}
