//! Which tests can run in a reused process, and whether such a process has lately been of use.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;

/// A test gains one for each kill, and loses two for each control that it does not pass.
const LEAST_CREDIT: i32 = -3;
/// After each failed try in a row, twice as many mutants do without one, up to this many.
const LONGEST_PAUSE: u32 = 32;

#[derive(Default)]
pub struct ReuseRecord(Mutex<Record>);

#[derive(Default)]
struct Record {
    credit: HashMap<usize, i32>,
    steady_tests: HashSet<usize>,
    failed_tries: u32,
    pause: u32,
}

impl ReuseRecord {
    /// Those that can run in a reused process, and the others.
    pub fn partition(&self, tests: &[usize]) -> (Vec<usize>, Vec<usize>) {
        let credit = &self.0.lock().credit;
        (tests.iter()).partition(|it| credit.get(it).is_none_or(|&it| it >= LEAST_CREDIT))
    }

    pub fn add_credit(&self, test: usize, credit: i32) {
        *self.0.lock().credit.entry(test).or_default() += credit;
    }

    pub fn is_pausing(&self) -> bool {
        let pause = &mut self.0.lock().pause;
        std::mem::replace(pause, pause.saturating_sub(1)) > 0
    }

    pub fn note_try(&self, has_worked: bool) {
        let record = &mut *self.0.lock();
        record.failed_tries = if has_worked {
            0
        } else {
            record.failed_tries + 1
        };
        record.pause = (2u32.saturating_pow(record.failed_tries) / 4).min(LONGEST_PAUSE);
    }

    /// Whether the test has passed several controls in a row.
    pub fn is_steady(&self, test: usize) -> bool {
        self.0.lock().steady_tests.contains(&test)
    }

    pub fn note_steady(&self, test: usize) {
        self.0.lock().steady_tests.insert(test);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_a_limit_and_end_with_a_success() {
        let record = ReuseRecord::default();
        let pause_after = |has_worked| {
            record.note_try(has_worked);
            (0..).take_while(|_| record.is_pausing()).count()
        };
        assert_eq!([false; 9].map(pause_after), [0, 1, 2, 4, 8, 16, 32, 32, 32]);
        assert_eq!([true, false].map(pause_after), [0, 0]);
    }

    #[test]
    fn a_test_without_credit_is_unfit() {
        let record = ReuseRecord::default();
        record.add_credit(1, LEAST_CREDIT);
        record.add_credit(2, LEAST_CREDIT);
        record.add_credit(2, -1);
        assert_eq!(record.partition(&[2, 1, 0]), (vec![1, 0], vec![2]));
    }
}
