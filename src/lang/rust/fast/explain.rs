//! Gathers the evidence on each undetected mutant of a package.

use std::collections::BTreeSet;

use super::Fast;
use super::baseline::Test;
use super::observation::{Operands, Value};
use super::observer::{Comparison, Observer, Target};
use super::shared_memory::Switch;
use super::switched::batches;
use crate::lang::rust::build::PlacedMutant;
use crate::lang::rust::mutate::{Guard, Method, ProbeSpec, Role};
use crate::lang::rust::syntax::is_literal;
use crate::model::{Difference, Evidence, Explanation, Result, Untaken};
use crate::runner::Undetected;
use crate::runner::workers::share_out;

const LONGEST_LITERAL: usize = 24;
const SETTLED_BY_THE_COMPILER: &str = "the compiler settles this code before any test runs";

impl Fast<'_> {
    pub(super) fn explain_all(&self, undetected: &[Undetected]) -> Result<Vec<Explanation>> {
        let reached = undetected.iter().filter(|it| it.is_reached);
        let probes: BTreeSet<_> = reached
            .filter_map(|it| self.schemata.place(&it.mutant.id)?.probe)
            .collect();
        let observer = Observer::new(
            &self.switched,
            probes.into_iter().collect(),
            self.schemata.began,
        );
        let explain = |worker, asked: &Undetected| self.explain_one(&observer, worker, asked);
        share_out(undetected, self.schemata.launcher.workers(), explain)
    }

    fn explain_one(
        &self,
        observer: &Observer,
        worker: usize,
        asked: &Undetected,
    ) -> Result<Explanation> {
        let subject = self.subject(asked.mutant);
        if !asked.is_reached {
            let (untaken, tests) = subject.and_then(|it| self.untaken(it)).unzip();
            return Ok(Explanation {
                evidence: Evidence::Unreached { untaken },
                tests: self.names(&tests.unwrap_or_default()),
            });
        }
        let Some((subject, placed)) = subject.zip(self.schemata.place(&asked.mutant.id)) else {
            let is_constant = subject.is_some_and(|it| it.placement.slots.is_empty());
            return Ok(Explanation::unknown(match is_constant {
                true => SETTLED_BY_THE_COMPILER,
                false => "the edit needs a build of its own, which is not observed",
            }));
        };
        let tests = self.switched.covering_tests(placed.switch);
        let unknown = |reason| Explanation {
            tests: self.names(&tests),
            ..Explanation::unknown(reason)
        };
        let Some(probe_spec) = &subject.placement.probe_spec else {
            return Ok(unknown(match subject.placement.has_twin() {
                true => SETTLED_BY_THE_COMPILER,
                false => "the code has no value of a primitive type to observe",
            }));
        };
        let observed = subject.mutant.rewrite(probe_spec.code);
        let difference = match (probe_spec.method, placed.probe) {
            (Method::Skips, _) | (Method::Overwrites, None) if placed.is_in_first_slot => {
                Difference::Skipped
            }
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
                        (Comparison::Unclear(reason), _) => unknown(reason),
                        (Comparison::Same { evaluations: 0, .. }, _) => {
                            unknown("the code did not run when it was observed")
                        }
                        (Comparison::Same { .. }, _) if probe_spec.drops_effects => Explanation {
                            evidence: Evidence::same_but_for_effects(),
                            tests: self.names(&tests),
                        },
                        (
                            Comparison::Same {
                                evaluations,
                                closest,
                            },
                            _,
                        ) => Explanation {
                            evidence: Evidence::NeverDiffered {
                                closest: closest
                                    .map(|it| operands(subject, probe_spec, it))
                                    .unwrap_or_default(),
                                observed,
                                evaluations,
                            },
                            tests: self.names(&tests),
                        },
                        (Comparison::Differs(difference), test) => Explanation {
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

    /// The nearest guard at which tests arrive, with those tests, if none of them passes it.
    fn untaken(&self, subject: &PlacedMutant) -> Option<(Untaken, Vec<&Test>)> {
        let source = &subject.mutant.source;
        let marks = self.schemata.marks.get(&source.path)?;
        for guard in Guard::chain(&marks.guards, subject.placement.guard) {
            if marks.sites.get(&guard.entry)?.1 {
                return None;
            }
            if let &(site, true) = marks.sites.get(&guard.arrival)? {
                let tests = self.switched.covering_tests(Switch { site, arm: 0 });
                return Some((guard.untaken(source), tests));
            }
        }
        None
    }

    fn names(&self, tests: &[&Test]) -> Vec<String> {
        tests.iter().map(|test| test.id.name.clone()).collect()
    }
}

/// The first difference with the test that shows it, or else what all the tests show together.
fn search<'t>(
    tests: &'t [&'t Test],
    look: impl Fn(&[&Test]) -> Result<Comparison>,
) -> Result<(Comparison, Option<&'t Test>)> {
    let mut total = Comparison::Same {
        evaluations: 0,
        closest: None,
    };
    for batch in batches(tests) {
        if batch.len() > 1
            && let same @ Comparison::Same { .. } = look(batch)?
        {
            total = total.and(same);
            continue;
        }
        for &test in batch {
            match look(&[test])? {
                differs @ Comparison::Differs(_) => return Ok((differs, Some(test))),
                comparison => total = total.and(comparison),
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
    subject: &PlacedMutant,
    probe_spec: &ProbeSpec,
    closest: Operands,
) -> Vec<(String, String)> {
    let operand = |(role, value): (Role, Value)| {
        let code = subject.mutant.source.slice(probe_spec.tap(role)?);
        literal(code)
            .is_none()
            .then_some((code.to_owned(), value.shown()?))
    };
    [(Role::Left, closest.left), (Role::Right, closest.right)]
        .into_iter()
        .filter_map(operand)
        .collect()
}
