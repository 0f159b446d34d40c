//! Whether a run passes.

use super::{rounded, score};
use crate::model::{Counts, Error, Gate, Report, SkipKind};

#[derive(Clone, Debug, Default)]
pub struct GateRules {
    pub min_score: Option<f64>,
    pub max_survivors: Option<usize>,
    /// With fewer scored mutants, every gate passes.
    pub min_mutants: usize,
    /// A failed gate is reported and does not fail the run.
    pub advisory: bool,
}

#[derive(Debug)]
pub enum Outcome {
    Passed,
    GateFailed,
    /// The report cannot be trusted to gate anything.
    Unmeasured(Error),
}

pub fn gates(rules: &GateRules, counts: &Counts) -> Vec<Gate> {
    let score = score(counts);
    let too_few = counts.scored() < rules.min_mutants;
    let gate = |name: &str, threshold: f64, value: Option<f64>, met: bool| Gate {
        name: name.to_owned(),
        threshold,
        value,
        passed: match value {
            Some(_) => met || too_few,
            None => counts.in_scope == 0,
        },
    };
    let min_score = rules.min_score.map(|least| {
        let met = score.is_some_and(|score| score >= least);
        gate("min_score", least, score.map(rounded), met)
    });
    let max_survivors = rules.max_survivors.map(|most| {
        let survivors = score.map(|_| counts.undetected() as f64);
        gate(
            "max_survivors",
            most as f64,
            survivors,
            counts.undetected() <= most,
        )
    });
    min_score.into_iter().chain(max_survivors).collect()
}

pub fn outcome(rules: &GateRules, report: &Report) -> Outcome {
    let unmeasured = |cause: String, next_step| Outcome::Unmeasured(Error::new(cause, next_step));
    if report.counts.error > 0 {
        return unmeasured(
            format!("fang could not test {} of the mutants", report.counts.error),
            "Mend the cause that the report gives for them, then run again; finished verdicts are cached.",
        );
    }
    if report.gates.is_empty() {
        return Outcome::Passed;
    }
    let unparsable = report
        .skipped
        .iter()
        .find(|s| s.kind == SkipKind::Unparsable);
    if let Some(skipped) = unparsable {
        return unmeasured(
            format!(
                "the gate cannot vouch for {}: {}",
                skipped.path, skipped.reason
            ),
            "Fix the file, or leave it out with --exclude.",
        );
    }
    if report.counts.in_scope > 0 && report.counts.scored() == 0 {
        return unmeasured(
            "there are mutants in scope, but none was scored".to_owned(),
            "Raise --budget or --sample, or see the report for why the mutants did not run.",
        );
    }
    if rules.advisory || report.gates.iter().all(|gate| gate.passed) {
        Outcome::Passed
    } else {
        Outcome::GateFailed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::score::tests::counts;

    fn passes(rules: &GateRules, counts: Counts) -> bool {
        gates(rules, &counts).iter().all(|gate| gate.passed)
    }

    fn min_score(least: f64) -> GateRules {
        GateRules {
            min_score: Some(least),
            ..GateRules::default()
        }
    }

    #[test]
    fn the_gate_compares_the_unrounded_score() {
        assert!(passes(&min_score(80.0), counts(4, 1)));
        assert!(!passes(&min_score(66.67), counts(2, 1)));
    }

    #[test]
    fn too_few_mutants_pass() {
        let rules = GateRules {
            min_mutants: 4,
            ..min_score(80.0)
        };
        assert!(passes(&rules, counts(1, 2)));
        assert!(!passes(&rules, counts(2, 2)));
    }

    #[test]
    fn survivors_may_reach_their_limit() {
        let rules = GateRules {
            max_survivors: Some(2),
            ..GateRules::default()
        };
        assert!(passes(&rules, counts(0, 2)));
        assert!(!passes(&rules, counts(9, 3)));
    }

    #[test]
    fn no_score_passes_only_when_nothing_is_in_scope() {
        assert!(passes(&min_score(80.0), counts(0, 0)));
        let unscored = Counts {
            in_scope: 3,
            ..Counts::default()
        };
        assert!(!passes(&min_score(80.0), unscored));
    }
}
