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
