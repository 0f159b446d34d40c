//! Several suites that test one package: its own, and then those of its dependants.

use std::path::PathBuf;
use std::time::Duration;

use super::{Batch, Context, EngineKind, GroupRun, Tests, Undetected};
use crate::model::{Error, Evidence, Explanation, Mutant, Result, Verdict};

pub struct Chain<'a> {
    own: Box<dyn Batch + 'a>,
    dependants: Vec<Box<dyn Batch + 'a>>,
    /// Some dependant's tests could not be run.
    is_incomplete: bool,
}

impl<'a> Chain<'a> {
    pub fn new(own: Box<dyn Batch + 'a>) -> Self {
        Self {
            own,
            dependants: Vec::new(),
            is_incomplete: false,
        }
    }

    /// Adds the suite of the package in `folder`, which uses `used`, or says why it is left out.
    pub fn add(
        &mut self,
        prepared: Result<Box<dyn Batch + 'a>>,
        folder: &str,
        used: &str,
        context: &Context,
    ) -> Result<()> {
        match prepared {
            Ok(batch) => self.dependants.push(batch),
            Err(Error::Stopped) => return Err(Error::Stopped),
            Err(Error::Problem(problem)) => {
                self.is_incomplete = true;
                context.notice(format!(
                    "The package in `{folder}` uses {used}, but its tests are left out: {}. \
                     Mutants that only they would kill survive.",
                    problem.cause
                ));
            }
        }
        Ok(())
    }

    fn all(&self) -> impl Iterator<Item = &Box<dyn Batch + 'a>> {
        std::iter::once(&self.own).chain(&self.dependants)
    }
}

impl Batch for Chain<'_> {
    fn engine(&self) -> EngineKind {
        self.own.engine()
    }

    fn leaves_tests_out(&self) -> bool {
        self.is_incomplete || self.all().any(|suite| suite.leaves_tests_out())
    }

    fn files_read(&self) -> Vec<PathBuf> {
        self.all().flat_map(|suite| suite.files_read()).collect()
    }

    fn covering_tests(&self, mutant: &Mutant) -> Vec<String> {
        self.all()
            .flat_map(|suite| suite.covering_tests(mutant))
            .collect()
    }

    fn reads_source_of(&self, mutant: &Mutant) -> bool {
        self.all().any(|suite| suite.reads_source_of(mutant))
    }

    fn has_controlled(&self, mutant: &Mutant) -> bool {
        self.all().any(|suite| suite.has_controlled(mutant))
    }

    fn confirms_by_running(&self) -> bool {
        self.all().all(|suite| suite.confirms_by_running())
    }

    fn runs_at_import(&self, mutant: &Mutant) -> bool {
        self.all().any(|suite| suite.runs_at_import(mutant))
    }

    fn least_time(&self, mutant: &Mutant, verdict: &Verdict) -> Duration {
        self.all()
            .map(|suite| suite.least_time(mutant, verdict))
            .sum()
    }

    fn confirmation_time(&self) -> Duration {
        self.all().map(|suite| suite.confirmation_time()).sum()
    }

    fn try_one(&self, worker: usize, mutant: &Mutant, tests: Tests) -> Result<Verdict> {
        let mut so_far = Verdict::Unreached;
        for suite in self.all() {
            match suite.try_one(worker, mutant, tests)? {
                Verdict::Unreached => {}
                Verdict::Survived { confirmed } => {
                    let confirmed = confirmed && so_far.is_final();
                    so_far = Verdict::Survived { confirmed };
                }
                verdict => return Ok(verdict),
            }
        }
        Ok(so_far)
    }

    fn confirm(&self, worker: usize, group: &[&Mutant]) -> Result<GroupRun> {
        let mut in_all = vec![true; group.len()];
        for suite in self.all() {
            let executed = match suite.confirm(worker, group)? {
                GroupRun::Green { executed } => executed,
                red @ GroupRun::Red(_) => return Ok(red),
            };
            for (so_far, executed) in in_all.iter_mut().zip(executed) {
                *so_far &= executed;
            }
        }
        Ok(GroupRun::Green { executed: in_all })
    }

    fn explain(&self, undetected: &[Undetected]) -> Result<Vec<Explanation>> {
        let mut so_far = self.own.explain(undetected)?;
        for suite in &self.dependants {
            // A suite that observes nothing leaves each explanation in doubt.
            let pairs = so_far.into_iter().zip(suite.explain(undetected)?);
            so_far = pairs.map(|(one, other)| joined(one, other)).collect();
        }
        Ok(so_far)
    }
}

/// What holds for two suites together.
fn joined(mut one: Explanation, other: Explanation) -> Explanation {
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
