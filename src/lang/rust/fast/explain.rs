//! Gathers the evidence on each undetected mutant of a package.

use std::collections::BTreeSet;

use super::Fast;
use super::baseline::Test;
use super::observer::{Observer, Sight, Target};
use super::sighting::{Operands, Value};
use super::trial::batches;
use crate::lang::Undetected;
use crate::lang::rust::build::Subject;
use crate::lang::rust::mutate::{Gate, Method, Observation, Role};
use crate::lang::rust::syntax::is_literal;
use crate::lang::workers::share_out;
use crate::model::{Difference, Evidence, Explanation, Result, Untaken};

const LONGEST_LITERAL: usize = 24;
const SETTLED_BY_THE_COMPILER: &str = "the compiler settles this code before any test runs";

impl Fast<'_> {
    pub(super) fn explain_all(&self, undetected: &[Undetected]) -> Result<Vec<Explanation>> {
        let reached = undetected.iter().filter(|it| it.is_reached);
        let probes: BTreeSet<_> = reached
            .filter_map(|it| self.switchboard.place(&it.mutant.id)?.probe)
            .collect();
        let observer = Observer::new(
            &self.trials,
            probes.into_iter().collect(),
            self.switchboard.began,
        );
        let explain = |worker, asked: &Undetected| self.explain_one(&observer, worker, asked);
        share_out(undetected, self.switchboard.bench.workers(), explain)
    }

    fn explain_one(
        &self,
        observer: &Observer,
        worker: usize,
        asked: &Undetected,
    ) -> Result<Explanation> {
        let subject = self.subject(asked.mutant);
        if !asked.is_reached {
            let untaken = subject.and_then(|it| self.untaken(it));
            return Ok(Explanation {
                evidence: Evidence::Unreached { untaken },
                tests: Vec::new(),
            });
        }
        let Some((subject, placed)) = subject.zip(self.switchboard.place(&asked.mutant.id)) else {
            let is_constant = subject.is_some_and(|it| it.placement.slots.is_empty());
            return Ok(Explanation::unknown(match is_constant {
                true => SETTLED_BY_THE_COMPILER,
                false => "the edit needs a build of its own, which is not observed",
            }));
        };
        let tests = self.trials.witnesses(placed.switch);
        let unknown = |reason| Explanation {
            tests: self.names(&tests),
            ..Explanation::unknown(reason)
        };
        let Some(observation) = &subject.placement.observation else {
            return Ok(unknown(match subject.placement.has_twin() {
                true => SETTLED_BY_THE_COMPILER,
                false => "the code has no value of a primitive type to observe",
            }));
        };
        let observed = subject.mutant.rewrite(observation.code);
        let difference = match (observation.method, placed.probe) {
            (Method::Skips, _) if placed.is_in_first_slot => Difference::Skipped,
            (Method::Differs, _) if placed.is_in_first_slot => Difference::Value {
                from: literal(&observed.original),
                to: literal(&observed.mutated),
            },
            (_, None) => return Ok(unknown("the code does not compile with a probe in it")),
            (method, Some(probe)) => {
                let target = Target {
                    switch: placed.switch,
                    replacement: observed.mutated.trim(),
                    probe,
                    method,
                    worker,
                };
                return Ok(
                    match search(&tests, |tests| observer.look(&target, tests))? {
                        (Sight::Unclear(reason), _) => unknown(reason),
                        (Sight::Same { evaluations: 0, .. }, _) => {
                            unknown("the code did not run when it was observed")
                        }
                        (Sight::Same { .. }, _) if observation.drops_effects => Explanation {
                            evidence: Evidence::same_but_for_effects(),
                            tests: self.names(&tests),
                        },
                        (
                            Sight::Same {
                                evaluations,
                                closest,
                            },
                            _,
                        ) => Explanation {
                            evidence: Evidence::NeverDiffered {
                                closest: closest
                                    .map(|it| operands(subject, observation, it))
                                    .unwrap_or_default(),
                                observed,
                                evaluations,
                            },
                            tests: self.names(&tests),
                        },
                        (Sight::Differs(difference), test) => Explanation {
                            evidence: Evidence::NotAsserted {
                                observed,
                                difference,
                            },
                            tests: self.names(test.as_slice()),
                        },
                    },
                );
            }
        };
        Ok(Explanation {
            evidence: Evidence::NotAsserted {
                observed,
                difference,
            },
            tests: self.names(&tests),
        })
    }

    /// The nearest gate at which tests arrive, if none of them passes it.
    fn untaken(&self, subject: &Subject) -> Option<Untaken> {
        let source = &subject.mutant.source;
        let marks = self.switchboard.marks.get(&source.path)?;
        for gate in Gate::chain(&marks.gates, subject.placement.gate) {
            if *marks.has_run.get(&gate.entry)? {
                return None;
            }
            if *marks.has_run.get(&gate.arrival)? {
                return Some(gate.untaken(source));
            }
        }
        None
    }

    fn names(&self, tests: &[&Test]) -> Vec<String> {
        tests
            .iter()
            .map(|test| self.trials.name(test).to_owned())
            .collect()
    }
}

/// The first difference with the test that shows it, or else what all the tests show together.
fn search<'t>(
    tests: &'t [&'t Test],
    look: impl Fn(&[&Test]) -> Result<Sight>,
) -> Result<(Sight, Option<&'t Test>)> {
    let mut total = Sight::Same {
        evaluations: 0,
        closest: None,
    };
    for batch in batches(tests) {
        if batch.len() > 1
            && let same @ Sight::Same { .. } = look(batch)?
        {
            total = total.and(same);
            continue;
        }
        for &test in batch {
            match look(&[test])? {
                differs @ Sight::Differs(_) => return Ok((differs, Some(test))),
                sight => total = total.and(sight),
            }
        }
    }
    Ok((total, None))
}

fn literal(code: &str) -> Option<String> {
    let code = code.trim();
    let is_short = code.len() <= LONGEST_LITERAL && !code.contains('\n');
    (is_short && (code == "None" || is_literal(code))).then(|| code.to_owned())
}

/// A literal speaks for itself.
fn operands(
    subject: &Subject,
    observation: &Observation,
    closest: Operands,
) -> Vec<(String, String)> {
    let operand = |(role, value): (Role, Value)| {
        let code = subject.mutant.source.slice(observation.tap(role)?);
        literal(code)
            .is_none()
            .then_some((code.to_owned(), value.shown()?))
    };
    [(Role::Left, closest.left), (Role::Right, closest.right)]
        .into_iter()
        .filter_map(operand)
        .collect()
}
