//! The suites of a package's dependants. A baseline can cost more than all trials, so each gets one on demand.

use std::collections::VecDeque;

use crate::engine::trial::{Judge, Surroundings};
use crate::lang::{Context, Package};
use crate::model::{Error, Mutant, Result};

/// The suites of one package's dependants that have had no baseline yet.
pub struct Dependants<'a> {
    package: &'a dyn Package,
    mutants: Vec<&'a Mutant>,
    context: &'a Context<'a>,
    /// Each with its position and its folder.
    waiting: VecDeque<(usize, String)>,
    /// Whether one has been left out, since its baseline failed.
    pub is_incomplete: bool,
}

impl<'a> Dependants<'a> {
    pub fn of(
        package: &'a dyn Package,
        mutants: &[&'a Mutant],
        context: &'a Context<'a>,
    ) -> Result<Self> {
        Ok(Self {
            waiting: package
                .dependants(context)?
                .into_iter()
                .enumerate()
                .collect(),
            package,
            mutants: mutants.to_vec(),
            context,
            is_incomplete: false,
        })
    }

    pub fn are_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// The next one that has a green baseline.
    pub fn prepare_next(&mut self, around: &'a Surroundings) -> Result<Option<Judge<'a>>> {
        while let Some((position, folder)) = self.waiting.front() {
            let runner = match (self.package).prepare_dependant(
                *position,
                &self.mutants,
                self.context,
            ) {
                Ok(runner) => Some(runner),
                Err(Error::Stopped) => return Err(Error::Stopped),
                Err(Error::Problem(problem)) => {
                    self.context.notice(format!(
                        "Further tests in `{folder}` may run {}, but are left out: {}. Mutants that \
                         only they would kill survive.",
                        self.package.name(),
                        problem.cause
                    ));
                    self.is_incomplete = true;
                    None
                }
            };
            self.waiting.pop_front();
            if let Some(runner) = runner {
                return Ok(Some(Judge::new(runner, around)));
            }
        }
        Ok(None)
    }

    pub fn prepare_all(&mut self, around: &'a Surroundings) -> Result<Vec<Judge<'a>>> {
        std::iter::from_fn(|| self.prepare_next(around).transpose()).collect()
    }
}
