//! How long a test may take before its mutant counts as a timeout.

use std::time::Duration;

/// A test that has used this much CPU, and `RUNAWAY_FACTOR` times its usual amount, has run away.
const RUNAWAY_FLOOR: Duration = Duration::from_millis(200);
const RUNAWAY_FACTOR: u32 = 100;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub wall: Duration,
    pub cpu: Duration,
}

impl Cost {
    pub fn max(self, other: Self) -> Self {
        Self {
            wall: self.wall.max(other.wall),
            cpu: self.cpu.max(other.cpu),
        }
    }

    pub fn beyond(self, other: Self) -> Self {
        Self {
            wall: self.wall.saturating_sub(other.wall),
            cpu: self.cpu.saturating_sub(other.cpu),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Patience {
    /// For a first try, whose clock timeout proves nothing.
    Brisk,
    Patient,
}

/// For one test, or for all that comes before the first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limit {
    pub clock: Option<Duration>,
    pub cpu: Option<Duration>,
}

impl Limit {
    /// `set_up` is what a test may have to pay for that earlier tests paid for in the baseline.
    pub fn of(usual: Cost, set_up: Cost, patience: Patience) -> Self {
        let wall = usual.wall + set_up.wall;
        let patient = |usual: Duration| Duration::from_secs(4) + 10 * usual;
        // CPU time does not stretch under load, so using up the patient clock in it needs no retry.
        let runaway = (RUNAWAY_FLOOR + RUNAWAY_FACTOR * usual.cpu).min(patient(usual.cpu));
        Self {
            clock: Some(match patience {
                Patience::Brisk => Duration::from_secs(1) + 5 * wall,
                Patience::Patient => patient(wall),
            }),
            cpu: Some(runaway + 4 * set_up.cpu),
        }
    }

    pub fn is_well_above(self, other: Self) -> bool {
        let with_margin = |limit: Option<Duration>| limit.map(|limit| limit.mul_f64(1.5));
        self.clock > with_margin(other.clock) || self.cpu > with_margin(other.cpu)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cost(millis: u64) -> Cost {
        let time = Duration::from_millis(millis);
        Cost {
            wall: time,
            cpu: time,
        }
    }

    fn cpu_millis(usual: Cost, set_up: Cost) -> u128 {
        Limit::of(usual, set_up, Patience::Brisk)
            .cpu
            .unwrap()
            .as_millis()
    }

    #[test]
    fn a_runaway_needs_the_floor_and_a_hundred_times_the_usual() {
        assert_eq!(cpu_millis(cost(1), cost(0)), 300);
    }

    #[test]
    fn a_slow_test_is_not_given_a_hundred_times_its_time() {
        assert_eq!(cpu_millis(cost(1000), cost(0)), 14_000);
    }

    #[test]
    fn set_up_that_other_tests_paid_for_is_allowed_for() {
        assert_eq!(cpu_millis(cost(1), cost(500)), 2300);
    }
}
