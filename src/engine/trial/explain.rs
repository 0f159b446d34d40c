//! Asks a package's suites why its undetected mutants survived.

use super::Judge;
use crate::model::{Error, Evidence, Explanation, Result};
use crate::runner::Undetected;

/// One for each mutant, or none if observing has failed. Those are asked for again in the next run.
pub fn run(suites: &[Judge], undetected: &[Undetected]) -> Result<Vec<Explanation>> {
    let mut of_suites = Vec::new();
    for suite in suites {
        match suite.runner.explain(undetected) {
            Ok(explanations) => of_suites.push(explanations),
            Err(Error::Stopped) => return Err(Error::Stopped),
            Err(Error::Problem(problem)) => {
                suite.around.notice(format!(
                    "The verdicts stand, but fang could not observe why mutants survived: {}. {}",
                    problem.cause, problem.next_step
                ));
                return Ok(Vec::new());
            }
        }
    }
    // A suite that observes nothing leaves each explanation in doubt.
    let join = |ones: Vec<_>, others| Vec::from_iter(ones.into_iter().zip(others).map(joined));
    let mut found = of_suites.into_iter().reduce(join).into_iter().flatten();
    let explain = |asked: &Undetected| {
        let mut explanation = found.next().unwrap_or_else(|| unobserved(asked.is_reached));
        explanation.tests.truncate(Explanation::MOST_TESTS);
        explanation
    };
    Ok(undetected.iter().map(explain).collect())
}

pub fn unobserved(is_reached: bool) -> Explanation {
    if is_reached {
        return Explanation::unknown("the tests were not observed");
    }
    Explanation {
        evidence: Evidence::Unreached { untaken: None },
        tests: Vec::new(),
    }
}

/// What holds for two suites together.
fn joined((mut one, other): (Explanation, Explanation)) -> Explanation {
    use Evidence::{NeverDiffered, NotAsserted, Unknown, Unreached};
    match (&mut one.evidence, &other.evidence) {
        (Unreached { untaken }, Unreached { untaken: theirs }) if untaken != theirs => {
            *untaken = None
        }
        (
            NeverDiffered {
                evaluations,
                closest,
                ..
            },
            NeverDiffered {
                evaluations: more,
                closest: theirs,
                ..
            },
        ) => {
            *evaluations += more;
            if closest != theirs {
                closest.clear();
            }
        }
        (NotAsserted { .. }, _)
        | (_, Unreached { .. })
        | (Unknown { .. }, NeverDiffered { .. }) => {}
        _ => return other,
    }
    one
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Difference, Never, Rewrite, Untaken};

    fn join(one: &Evidence, other: &Evidence) -> Evidence {
        let of = |evidence: &Evidence| Explanation {
            evidence: evidence.clone(),
            tests: Vec::new(),
        };
        joined((of(one), of(other))).evidence
    }

    fn same(evaluations: u64, closest: &[&str]) -> Evidence {
        Evidence::NeverDiffered {
            observed: Rewrite::default(),
            evaluations,
            closest: closest
                .iter()
                .map(|it| ("a".into(), it.to_string()))
                .collect(),
        }
    }

    #[test]
    fn the_more_telling_evidence_of_two_suites_stands() {
        let ranked = [
            unobserved(false).evidence,
            same(1, &[]),
            unobserved(true).evidence,
            Evidence::NotAsserted {
                observed: Rewrite::default(),
                difference: Difference::Skipped,
            },
        ];
        for (position, weaker) in ranked.iter().enumerate() {
            for stronger in &ranked[position + 1..] {
                assert_eq!(
                    [&join(weaker, stronger), &join(stronger, weaker)],
                    [stronger; 2]
                );
            }
        }
    }

    #[test]
    fn details_stay_only_where_both_suites_agree() {
        assert_eq!(join(&same(2, &["1"]), &same(3, &["1"])), same(5, &["1"]));
        assert_eq!(join(&same(2, &["1"]), &same(3, &["9"])), same(5, &[]));
        let behind = |line| Evidence::Unreached {
            untaken: Some(Untaken {
                line,
                condition: "a".into(),
                never: Never::True,
                subject: None,
            }),
        };
        assert_eq!(join(&behind(1), &behind(1)), behind(1));
        assert_eq!(join(&behind(1), &behind(2)), unobserved(false).evidence);
    }
}
