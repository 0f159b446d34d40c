//! Why fang could not measure. A mutant's fate is a `Verdict`, never one of these.

use std::fmt;
use std::io;
use std::path::Path;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The run was interrupted or its budget is spent.
    #[error("the run was stopped")]
    Stopped,
    #[error(transparent)]
    Problem(#[from] Problem),
}

/// A cause and the step that mends it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct Problem {
    pub cause: String,
    pub next_step: String,
    /// What a test run or compiler printed.
    pub output: Option<String>,
    /// The cause is that there is no test to run.
    pub lacks_tests: bool,
}

impl Problem {
    pub fn new(cause: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            next_step: next_step.into(),
            output: None,
            lacks_tests: false,
        }
    }

    pub fn as_notice(&self) -> String {
        let mut cause = self.cause.chars();
        let initial = String::from_iter(cause.next().map(|it| it.to_ascii_uppercase()));
        format!("{initial}{}. {}", cause.as_str(), self.next_step)
    }
}

impl Error {
    pub fn new(cause: impl Into<String>, next_step: impl Into<String>) -> Self {
        Problem::new(cause, next_step).into()
    }

    pub fn for_lack_of_tests(mut self) -> Self {
        if let Self::Problem(problem) = &mut self {
            problem.lacks_tests = true;
        }
        self
    }

    pub fn with_output(mut self, output: impl Into<String>) -> Self {
        if let Self::Problem(problem) = &mut self {
            problem.output = Some(output.into()).filter(|text| !text.trim().is_empty());
        }
        self
    }
}

/// Names the action and the path of a failed file operation.
pub trait IoContext<T> {
    fn or_cannot(self, action: impl fmt::Display, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn or_cannot(self, action: impl fmt::Display, path: &Path) -> Result<T> {
        self.map_err(|error| {
            let next_step = match error.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                    "Free some disk space, or point --work-dir at a larger disk."
                }
                io::ErrorKind::NotFound => "Check that the path exists.",
                _ => "Check the path and its permissions.",
            };
            Error::new(
                format!("cannot {action} {}: {error}", path.display()),
                next_step,
            )
        })
    }
}
