//! Finds a Python project's packages, interpreter, sources and test command.

mod command;
pub mod dependants;
mod discovery;
mod django;
mod environment;
pub mod file_names;
mod interpreter;
pub mod layout;
mod manifest;
mod overlay;
mod programs;
mod pytest_config;
mod redirect;
pub mod set_up;
mod suite;
mod test_files;
mod test_home;
pub mod twins;

#[cfg(any(test, fuzzing))]
pub use command::parse as parse_command;
pub use command::{Runner, RunnerKind, TestCommand};
pub use discovery::{may_run_in_parallel, test_settings};
pub use environment::Environment;
pub use interpreter::{Interpreter, Variants};
pub use redirect::Redirection;
pub use suite::TestSuite;
pub use test_files::TestFiles;
pub use test_home::TestHomes;
