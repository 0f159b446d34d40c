//! Starts the programs of the Rust toolchain.

use std::path::{Path, PathBuf};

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

/// The toolchain that `rustup override set` has tied to `folder`, and so not to its copies.
pub fn directory_override(folder: &Path, context: &Context) -> Result<Option<String>> {
    if std::env::var_os("RUSTUP_TOOLCHAIN").is_some() || which::which("rustup").is_err() {
        return Ok(None);
    }
    let ask = Launch::new("rustup").args(["show", "active-toolchain"]);
    let finished = ask.cwd(folder).run(None, &context.stop)?;
    let answer = String::from_utf8_lossy(&finished.stdout);
    let name = answer.split_whitespace().next().map(str::to_owned);
    Ok(name.filter(|_| answer.contains("directory override")))
}

/// What cargo would put in front of rustc in `folder`.
pub fn rustc_wrapper(folder: &Path, context: &Context) -> Option<PathBuf> {
    let mut variables = context.settings.services.variables(0).into_iter();
    match variables.rfind(|(name, _)| name == "RUSTC_WRAPPER") {
        Some((_, wrapper)) => Some(wrapper).filter(|it| !it.is_empty()).map(PathBuf::from),
        None => {
            cargo_config2::Config::load_with_cwd(folder)
                .ok()?
                .build
                .rustc_wrapper
        }
    }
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
