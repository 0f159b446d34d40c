//! How far the current phase has come, in words. Times count from the start of the run.

use std::time::Duration;

use crate::model::{Event, Phase, Status};

/// An estimate from less than this would mostly measure start-up.
const SHORTEST_BASIS: Duration = Duration::from_secs(1);

pub struct Tally {
    phase: Phase,
    began: Duration,
    pub steps: Option<usize>,
    pub done: usize,
    undetected: usize,
    activity: Option<String>,
}

impl Default for Tally {
    fn default() -> Self {
        Self::begin(Phase::Plan, None, Duration::ZERO)
    }
}

impl Tally {
    fn begin(phase: Phase, steps: Option<usize>, now: Duration) -> Self {
        Self {
            phase,
            began: now,
            steps,
            done: 0,
            undetected: 0,
            activity: None,
        }
    }

    pub fn take(&mut self, event: Event, now: Duration) {
        match event {
            Event::Phase { phase, steps } => *self = Self::begin(phase, steps, now),
            Event::Step(status) => self.count(status),
            Event::Activity(activity) => self.activity = Some(activity),
            Event::Notice(_) | Event::Aside(_) => {}
        }
    }

    /// The title and the facts together.
    pub fn line(&self, now: Duration) -> String {
        let line = format!("{}: {}", self.title(), self.facts(now).join(", "));
        line.trim_end_matches([':', ' ']).to_owned()
    }

    fn count(&mut self, status: Status) {
        self.done += 1;
        self.undetected += usize::from(status.is_undetected());
        self.activity = None;
    }

    pub fn title(&self) -> &'static str {
        match self.phase {
            Phase::Plan => "Finding mutants",
            Phase::Build => "Building",
            Phase::Baseline => "Running the tests unmutated",
            Phase::Trials => "Testing mutants",
            Phase::Confirm => "Confirming survivors",
            Phase::Compare => "Comparing the tests with the base's",
            Phase::Tool => "Running another tool",
            Phase::Explain => "Finding out why they survived",
        }
    }

    pub fn facts(&self, now: Duration) -> Vec<String> {
        let position = self
            .steps
            .map(|steps| format!("{}/{steps}", self.done.min(steps)));
        let survivors =
            (self.phase == Phase::Trials).then(|| format!("{} surviving", self.undetected));
        let left = self.time_left(now).map(|left| format!("{left} left"));
        [position, survivors, left, self.activity.clone()]
            .into_iter()
            .flatten()
            .collect()
    }

    fn time_left(&self, now: Duration) -> Option<String> {
        let spent = now.saturating_sub(self.began);
        let to_do = self.steps?.saturating_sub(self.done);
        if self.done == 0 || to_do == 0 || spent < SHORTEST_BASIS {
            return None;
        }
        let seconds = (spent.as_secs_f64() / self.done as f64 * to_do as f64).ceil();
        Some(match seconds {
            ..60.0 => format!("{seconds}s"),
            _ => super::words::elapsed(seconds),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(phase: Phase, steps: Option<usize>, statuses: &[Status], expected: &str) {
        let mut tally = Tally::begin(phase, steps, Duration::from_secs(100));
        statuses.iter().for_each(|&status| tally.count(status));
        assert_eq!(tally.facts(Duration::from_secs(106)).join(", "), expected);
    }

    #[test]
    fn time_left_follows_the_pace_of_this_phase() {
        let statuses = [Status::Killed, Status::Survived, Status::Unreached];
        check(
            Phase::Trials,
            Some(10),
            &statuses,
            "3/10, 2 surviving, 14s left",
        );
        check(Phase::Confirm, Some(100), &statuses, "3/100, 3m 14s left");
    }

    #[test]
    fn there_is_no_estimate_before_the_first_step_or_after_the_last() {
        check(Phase::Trials, Some(10), &[], "0/10, 0 surviving");
        check(Phase::Confirm, Some(1), &[Status::Killed; 2], "1/1");
        check(Phase::Baseline, None, &[], "");
    }
}
