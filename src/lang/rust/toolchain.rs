//! Starts the programs of the Rust toolchain.

use std::path::Path;

use crate::lang::Context;
use crate::model::{Error, Result};
use crate::sandbox::{Finished, Launch};

pub fn rustc() -> Launch {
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
