//! What to tell someone who is about to wait for a slow suite.

use std::time::Duration;

use super::Judge;
use crate::model::Mutant;
use crate::runner::EngineKind;

/// A quicker suite is done before anyone would act on the news.
const SLOW_SUITE: Duration = Duration::from_secs(5);
const MOST_SHOWN: usize = 20;
/// Guesses: the share of the suite that a trial runs, and the runs that confirmation takes.
const FAST_SHARE: f64 = 0.02;
const PLAIN_SHARE: f64 = 0.6;
const USUAL_GROUPS: usize = 3;

pub fn forecast(suites: &[Judge], mutants: usize, jobs: usize) -> Option<String> {
    let suite: Duration = Some(suites.iter().map(Judge::confirmation_time).sum())
        .filter(|&time| time >= SLOW_SUITE)?;
    let rounds = match suites[0].runner.capabilities().engine {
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
pub fn provisional(suite: &Judge, survivors: &[&Mutant]) -> Vec<String> {
    match suite.confirmation_time() >= SLOW_SUITE {
        true => listed(survivors),
        false => Vec::new(),
    }
}

fn listed(survivors: &[&Mutant]) -> Vec<String> {
    let describe = |mutant: &&Mutant| {
        let first_line = |code: &str| code.lines().next().unwrap_or_default().to_owned();
        let change = match first_line(&mutant.change.replacement).as_str() {
            "" => "dropped".to_owned(),
            new => format!("to `{new}`"),
        };
        format!(
            "Provisional survivor, not yet confirmed: {}:{} `{}` {change}",
            mutant.path(),
            mutant.lines().start(),
            first_line(mutant.original()),
        )
    };
    let unshown = survivors.len().saturating_sub(MOST_SHOWN);
    let rest = (unshown > 0).then(|| format!("And {unshown} more, which the report will show."));
    let shown = survivors.iter().take(MOST_SHOWN).map(describe);
    shown.chain(rest).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_of_survivors_says_how_many_it_leaves_out() {
        let mut mutants = Mutant::examples("m.py", &"a + b\n".repeat(MOST_SHOWN + 2));
        mutants[0].change.replacement.clear();
        let lines = listed(&Vec::from_iter(&mutants));
        assert!(lines[0].ends_with("m.py:1 `+` dropped"), "{}", lines[0]);
        assert!(lines[1].ends_with("m.py:2 `+` to `-`"), "{}", lines[1]);
        assert_eq!(
            lines[MOST_SHOWN..],
            ["And 2 more, which the report will show."]
        );
    }
}
