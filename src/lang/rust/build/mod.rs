//! Runs cargo on kept copies of a workspace. Both engines build through here.

mod build_dir;
mod build_root;
mod check;
mod compiled;
mod messages;
mod reads;
mod runner;
mod seed;

use std::path::Path;

pub use build_dir::{BuildDir, LastChange};
pub use build_root::BuildRoot;
pub use check::Checker;
pub use compiled::CfgLog;
pub use messages::{Built, CompileError, breakdown, is_breakdown};
pub use reads::relevant_reads;

use super::mutate::Placement;
use crate::lang::Context;
use crate::model::{Error, Mutant, Result};
use crate::sandbox::{Finished, Launch};

/// A mutant, with what only Rust knows of it.
#[derive(Clone)]
pub struct Subject {
    pub mutant: Mutant,
    pub placement: Placement,
    /// Its package, as an index of the workspace's members.
    pub member: usize,
}

fn rustc() -> Launch {
    Launch::new(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
}

/// Of the compiler that cargo would use in `folder`.
pub fn compiler_version(folder: &Path, context: &Context) -> Result<String> {
    let finished = run_tool(&rustc().arg("-vV").cwd(folder), context)?;
    if !finished.succeeded() {
        let next_step = "Install the toolchain that the project asks for.";
        return Err(Error::new("rustc does not run", next_step).with_output(finished.output()));
    }
    Ok(String::from_utf8_lossy(&finished.stdout).into_owned())
}

/// Runs a program of the Rust toolchain, which may not be installed.
pub fn run_tool(launch: &Launch, context: &Context) -> Result<Finished> {
    launch
        .run(None, &context.stop)
        .map_err(|error| match error {
            Error::Problem(problem) => Error::new(
                problem.cause,
                "Install Rust from https://rustup.rs, or leave Rust out with --exclude '**/*.rs'.",
            ),
            Error::Stopped => error,
        })
}
