//! Score, interval, grade and gates. Pure.

mod change;
mod gate;
pub mod history;
mod merge;
mod tally;
#[cfg(test)]
mod tests;

pub use change::{keep_unreached_functions, take_out};
pub use gate::{Outcome, counts_of, covers, covers_all, doubt, matcher, outcome};
pub use merge::merge;
pub use tally::{retally, tally};

use crate::model::{Counts, Grade, Interval};

/// The normal quantile for a two-sided 95% interval.
const Z: f64 = 1.959_963_984_540_054;

/// The unrounded percentage of scored mutants that were detected.
pub fn score(counts: &Counts) -> Option<f64> {
    (counts.scored() > 0 && !counts.is_incomplete)
        .then(|| 100.0 * counts.detected() as f64 / counts.scored() as f64)
}

/// To the two decimals that reports hold.
pub fn rounded(percent: f64) -> f64 {
    (percent * 100.0).round() / 100.0
}

/// As a report holds it.
pub fn wilson_interval(counts: &Counts) -> Option<Interval> {
    let Interval { low, high } = exact_interval(counts)?;
    Some(Interval {
        low: rounded(low),
        high: rounded(high),
    })
}

pub fn exact_interval(counts: &Counts) -> Option<Interval> {
    let share = score(counts)? / 100.0;
    let n = counts.scored() as f64;
    let centre = share + Z * Z / (2.0 * n);
    let spread = Z * (share * (1.0 - share) / n + Z * Z / (4.0 * n * n)).sqrt();
    let percent = |bound: f64| (100.0 * bound / (1.0 + Z * Z / n)).clamp(0.0, 100.0);
    Some(Interval {
        low: percent(centre - spread),
        high: percent(centre + spread),
    })
}

pub fn grade(score: f64) -> Grade {
    match score {
        90.0.. => Grade::APlus,
        80.0.. => Grade::A,
        70.0.. => Grade::B,
        60.0.. => Grade::C,
        50.0.. => Grade::D,
        _ => Grade::F,
    }
}
