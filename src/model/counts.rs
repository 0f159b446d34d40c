//! How many mutants have each status.

use serde::{Deserialize, Serialize};

use super::Status;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct Counts {
    /// Includes mutants that the sample left out.
    pub in_scope: usize,
    pub killed: usize,
    pub timeout: usize,
    pub crashed: usize,
    pub survived: usize,
    pub unreached: usize,
    pub unviable: usize,
    pub not_compiled: usize,
    pub ignored: usize,
    pub not_run: usize,
    pub error: usize,
    /// An import lacks some of these mutants, so they give no score. Set from the report's imports.
    #[serde(skip)]
    pub is_incomplete: bool,
}

const STATUSES: [Status; 10] = [
    Status::Killed,
    Status::Timeout,
    Status::Crashed,
    Status::Survived,
    Status::Unreached,
    Status::Unviable,
    Status::NotCompiled,
    Status::Ignored,
    Status::NotRun,
    Status::Error,
];

impl Counts {
    pub fn of(in_scope: usize, statuses: impl IntoIterator<Item = Status>) -> Self {
        let mut counts = Self {
            in_scope,
            ..Self::default()
        };
        for status in statuses {
            *counts.of_status(status) += 1;
        }
        counts
    }

    pub fn repeating(status: Status, count: usize) -> Self {
        let mut counts = Self::of(count, []);
        *counts.of_status(status) = count;
        counts
    }

    /// `None` if `part` has more of some status.
    pub fn without(mut self, mut part: Self) -> Option<Self> {
        let rest = STATUSES.map(|status| {
            let count = self
                .of_status(status)
                .checked_sub(*part.of_status(status))?;
            Some(Self::repeating(status, count))
        });
        rest.into_iter().sum()
    }

    fn of_status(&mut self, status: Status) -> &mut usize {
        match status {
            Status::Killed => &mut self.killed,
            Status::Timeout => &mut self.timeout,
            Status::Crashed => &mut self.crashed,
            Status::Survived => &mut self.survived,
            Status::Unreached => &mut self.unreached,
            Status::Unviable => &mut self.unviable,
            Status::NotCompiled => &mut self.not_compiled,
            Status::Ignored => &mut self.ignored,
            Status::NotRun => &mut self.not_run,
            Status::Error => &mut self.error,
        }
    }

    pub fn detected(&self) -> usize {
        self.killed + self.timeout + self.crashed
    }

    pub fn undetected(&self) -> usize {
        self.survived + self.unreached
    }

    /// All but those that the sample left out.
    pub fn listed(&self) -> usize {
        self.scored() + self.unviable + self.not_compiled + self.ignored + self.not_run + self.error
    }

    pub fn scored(&self) -> usize {
        self.detected() + self.undetected()
    }
}

impl std::iter::Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |mut sum, mut part| {
            sum.in_scope += part.in_scope;
            sum.is_incomplete |= part.is_incomplete;
            for status in STATUSES {
                *sum.of_status(status) += *part.of_status(status);
            }
            sum
        })
    }
}
