//! What to tell someone who is about to wait for a slow suite.

use std::time::Duration;

use crate::lang::{Batch, EngineKind};
use crate::model::Mutant;

/// A quicker suite is done before anyone would act on the news.
const SLOW_SUITE: Duration = Duration::from_secs(5);
const MOST_SHOWN: usize = 20;
/// Guesses: the share of the suite that a trial runs, and the runs that confirmation takes.
const FAST_SHARE: f64 = 0.02;
const PLAIN_SHARE: f64 = 0.6;
const USUAL_GROUPS: usize = 3;

pub fn forecast(batch: &dyn Batch, mutants: usize, jobs: usize) -> Option<String> {
    let suite = Some(batch.confirmation_time()).filter(|&time| time >= SLOW_SUITE)?;
    let rounds = match batch.engine() {
        EngineKind::Fast => {
            FAST_SHARE * mutants as f64 / jobs as f64 + (USUAL_GROUPS.div_ceil(jobs) + 1) as f64
        }
        EngineKind::Plain => PLAIN_SHARE * mutants.div_ceil(jobs) as f64,
    };
    let words = |time: Duration| humantime::format_duration(Duration::from_secs(time.as_secs()));
    Some(format!(
        "The suite takes {}, so expect roughly {} more. --sample and --budget shorten that.",
        words(suite),
        words(suite.mul_f64(rounds))
    ))
}

/// Shows the survivors of the trials while the whole suite has yet to run against them.
pub fn provisional(batch: &dyn Batch, survivors: &[&Mutant]) -> Vec<String> {
    let describe = |mutant: &&Mutant| {
        let first_line = |code: &str| code.lines().next().unwrap_or_default().to_owned();
        format!(
            "Provisional survivor, not yet confirmed: {}:{} `{}` to `{}`",
            mutant.path(),
            mutant.lines().start(),
            first_line(mutant.original()),
            first_line(&mutant.change.replacement)
        )
    };
    match batch.confirmation_time() >= SLOW_SUITE {
        true => survivors.iter().take(MOST_SHOWN).map(describe).collect(),
        false => Vec::new(),
    }
}
