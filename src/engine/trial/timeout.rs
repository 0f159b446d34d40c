//! How long a step may take before it counts as endless.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;

use crate::runner::{Attempt, Baseline, Cost, EngineKind, Limit};

/// A step has run away after this much CPU, and `RUNAWAY_FACTOR` times its usual work.
const RUNAWAY_FLOOR: Duration = Duration::from_millis(200);
const RUNAWAY_FACTOR: u32 = 100;
const TIGHT_CPU: Duration = Duration::from_millis(20);
const TIGHT_CLOCK: Duration = Duration::from_millis(100);
/// A slow test is likelier than a hang, unless the test has run mutated code.
const UNKNOWN_TEST: Duration = Duration::from_secs(120);
const UNKNOWN_TEST_NEAR_EDITS: Duration = Duration::from_secs(3);
/// A sleep that ends within this time after the limit is waited for.
const LONGEST_SLEEP: Duration = Duration::from_secs(30);
/// A full garbage collection may strike any test, and takes about this part of the start-up.
const COLLECTION_DIVISOR: u32 = 40;

pub struct Timeouts {
    /// The user's own, which replaces the limits on the clock.
    total: Option<Duration>,
    /// The plain engine goes by the clock alone.
    stops_runaways: bool,
    least_extra: Cost,
    extras: Mutex<Extras>,
}

/// What tests cost in their last control beyond their cost in the baseline, where earlier tests
/// may have paid for their fixtures.
#[derive(Default)]
struct Extras {
    by_selection: HashMap<Vec<usize>, Cost>,
    most: Cost,
}

impl Timeouts {
    pub fn new(baseline: &Baseline, engine: EngineKind) -> Self {
        Self {
            total: baseline.timeout,
            stops_runaways: engine == EngineKind::Fast,
            least_extra: Cost {
                cpu: baseline.start_up.cpu / COLLECTION_DIVISOR,
                ..Cost::default()
            },
            extras: Mutex::default(),
        }
    }

    /// What any test may cost beyond its usual.
    pub fn extra(&self) -> Cost {
        self.extras.lock().most.max(self.least_extra)
    }

    pub fn note_extra(&self, tests: &[usize], extra: Cost) {
        let Extras { by_selection, most } = &mut *self.extras.lock();
        let earlier = by_selection.insert(tests.to_vec(), extra);
        // A slow spell must not loosen the limits for good.
        *most = match earlier.is_some_and(|it| it.wall == most.wall || it.cpu == most.cpu) {
            true => by_selection.values().copied().fold(extra, Cost::max),
            false => most.max(extra),
        };
    }

    pub fn limit(&self, usual: Cost, extra: Cost, attempt: Attempt) -> Limit {
        let wide = |usual: Duration| Duration::from_secs(4) + 10 * usual;
        let wall = usual.wall + extra.wall;
        let (clock, sleep) = match attempt {
            Attempt::First => (Duration::from_secs(1) + 5 * wall, Duration::ZERO),
            Attempt::Retry => (wide(wall), LONGEST_SLEEP),
        };
        // CPU time does not stretch under load, so it needs no retry.
        let cpu = match usual.hits {
            Some(_) => RUNAWAY_FLOOR + usual.cpu,
            None => (RUNAWAY_FLOOR + RUNAWAY_FACTOR * usual.cpu).min(wide(usual.cpu)),
        };
        let hits = usual
            .hits
            .map(|it| it.saturating_mul(RUNAWAY_FACTOR.into()));
        Limit {
            clock: Some(clock).filter(|_| self.total.is_none()),
            sleep: if self.total.is_none() {
                sleep
            } else {
                Duration::ZERO
            },
            cpu: Some(cpu + 4 * extra.cpu).filter(|_| self.stops_runaways),
            hits,
            total: self.total,
        }
    }

    /// For tests that have not run yet, where an overrun is no verdict. Some others have taken `known`.
    pub fn for_unknown_tests(&self, known: Duration, is_near_edits: bool) -> Limit {
        let least = if is_near_edits {
            UNKNOWN_TEST_NEAR_EDITS
        } else {
            UNKNOWN_TEST
        };
        Limit {
            clock: Some(least + 2 * known),
            total: self.total,
            ..Limit::default()
        }
    }

    /// For a run whose overrun is no verdict, and only sends the mutant on to another process.
    pub fn tight(&self, usual: Cost, extra: Cost) -> Limit {
        let limit = self.limit(usual, extra, Attempt::First);
        let cpu = TIGHT_CPU + 10 * usual.cpu + 4 * extra.cpu;
        Limit {
            clock: Some(TIGHT_CLOCK + 5 * (usual.wall + extra.wall)),
            cpu: limit.cpu.map(|it| it.min(cpu)),
            ..limit
        }
    }

    /// Whether a control has been so slow that the limits before it were too tight.
    pub fn has_outgrown(&self, usual: Cost, extra_before: Cost, extra_now: Cost) -> bool {
        let [before, now] =
            [extra_before, extra_now].map(|it| self.limit(usual, it, Attempt::Retry));
        let with_margin = |limit: Option<Duration>| limit.map(|it| it.mul_f64(1.5));
        now.clock > with_margin(before.clock)
            || now.cpu > with_margin(before.cpu)
            || self
                .total
                .is_some_and(|total| extra_now.wall > extra_before.wall + total / 2)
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
            hits: None,
        }
    }

    fn timeouts() -> Timeouts {
        Timeouts::new(&Baseline::default(), EngineKind::Fast)
    }

    fn cpu_millis(usual: Cost, extra: Cost) -> u128 {
        let limit = timeouts().limit(usual, extra, Attempt::First);
        limit.cpu.unwrap().as_millis()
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

    #[test]
    fn a_quick_control_takes_back_what_a_slow_one_allowed() {
        let timeouts = timeouts();
        timeouts.note_extra(&[0], cost(30));
        timeouts.note_extra(&[1], cost(5000));
        assert_eq!(timeouts.extra(), cost(5000));
        timeouts.note_extra(&[1], cost(2));
        assert_eq!(timeouts.extra(), cost(30));
    }

    /// In milliseconds: the clock, the sleep beyond it, and the CPU.
    fn millis(limit: Limit) -> [Option<u128>; 3] {
        [limit.clock, Some(limit.sleep), limit.cpu].map(|it| it.map(|it| it.as_millis()))
    }

    fn with_own_timeout(millis: u64) -> Timeouts {
        let baseline = Baseline {
            timeout: Some(cost(millis).wall),
            ..Baseline::default()
        };
        Timeouts::new(&baseline, EngineKind::Plain)
    }

    #[test]
    fn the_limits_are_those_of_the_manual() {
        let limit = |attempt| millis(timeouts().limit(cost(10), cost(20), attempt));
        assert_eq!(limit(Attempt::First), [1150, 0, 1280].map(Some));
        assert_eq!(limit(Attempt::Retry), [4300, 30_000, 1280].map(Some));
    }

    #[test]
    fn a_reused_process_has_tighter_limits() {
        let limit = timeouts().tight(cost(10), cost(20));
        assert_eq!(millis(limit), [250, 0, 200].map(Some));
    }

    #[test]
    fn the_user_s_timeout_replaces_the_clock() {
        let limit = with_own_timeout(7000).limit(cost(10), cost(0), Attempt::Retry);
        assert_eq!(millis(limit), [None, Some(0), None]);
        assert_eq!(limit.total, Some(Duration::from_secs(7)));
    }

    #[test]
    fn limits_are_outgrown_by_a_control_that_is_slower_by_half() {
        let has_outgrown = |extra| timeouts().has_outgrown(cost(0), cost(0), extra);
        let on_clock = |millis| Cost::of_wall(Duration::from_millis(millis));
        assert_eq!([200, 201].map(on_clock).map(has_outgrown), [false, true]);
        assert_eq!([25, 26].map(cost).map(has_outgrown), [false, true]);
        let own = |extra| with_own_timeout(1000).has_outgrown(cost(0), cost(100), cost(extra));
        assert_eq!([600, 601].map(own), [false, true]);
    }
}
