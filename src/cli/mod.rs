//! The command line.

/// Runs the `fang` command with the arguments of this process.
pub fn main() -> std::process::ExitCode {
    std::process::ExitCode::from(2)
}
