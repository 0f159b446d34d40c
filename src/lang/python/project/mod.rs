//! Finds a Python project's packages, interpreter, sources and test command.

mod command;
mod discovery;
mod environment;
mod interpreter;
pub mod layout;
mod overlay;
pub mod test_home;

#[cfg(any(test, fuzzing))]
pub use command::parse as parse_command;
pub use command::{Runner, RunnerKind, TestCommand};
pub use environment::Environment;
