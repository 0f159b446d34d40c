//! Asks each package why its undetected mutants survived.

use std::collections::BTreeMap;

use super::plan::PlannedMutant;
use crate::lang::{Batch, Context, Undetected};
use crate::model::{Error, Event, Evidence, Explanation, Phase, Result, Verdict};

/// Enough to name some, and to know that there are others.
const MOST_TESTS: usize = 3;

/// `verdicts` stand in for the sample's own. A stop leaves the rest without an explanation.
pub fn run(
    sample: &[PlannedMutant],
    verdicts: &[Option<Verdict>],
    batches: &BTreeMap<usize, Box<dyn Batch + '_>>,
    context: &Context,
) -> Result<Vec<(usize, Explanation)>> {
    let mut explanations = Vec::new();
    for (&package, batch) in batches {
        let wanted = |(position, (entry, verdict)): (usize, (_, &Option<Verdict>))| {
            let entry: &PlannedMutant = entry;
            let is_reached = match verdict {
                _ if entry.package != package || entry.explanation.is_some() => return None,
                Some(Verdict::Survived { .. }) => true,
                Some(Verdict::Unreached) => false,
                _ => return None,
            };
            let mutant = &sample[position].mutant;
            Some((position, Undetected { mutant, is_reached }))
        };
        let all = sample.iter().zip(verdicts).enumerate();
        let (positions, undetected): (Vec<_>, Vec<_>) = all.filter_map(wanted).unzip();
        if undetected.is_empty() {
            continue;
        }
        (context.emit)(Event::Phase {
            phase: Phase::Explain,
            steps: None,
        });
        let mut found = match batch.explain(&undetected) {
            Err(Error::Stopped) => return Err(Error::Stopped),
            // The verdicts stand without it.
            found => found.unwrap_or_default().into_iter(),
        };
        let explain =
            |asked: &Undetected| found.next().unwrap_or_else(|| unobserved(asked.is_reached));
        explanations.extend(positions.into_iter().zip(undetected.iter().map(explain)));
    }
    for (_, explanation) in &mut explanations {
        explanation.tests.truncate(MOST_TESTS);
    }
    Ok(explanations)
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
