//! Confinement to a fixed list of folders on Linux, where there can be no supervisor.

use std::io;
use std::path::PathBuf;

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
    path_beneath_rules,
};

/// Devices and shared memory.
const HARMLESS: &[&str] = &[
    "/dev/full",
    "/dev/null",
    "/dev/ptmx",
    "/dev/pts",
    "/dev/shm",
    "/dev/tty",
    "/dev/zero",
];

/// The first version cannot allow a move between two folders, which many tests make.
pub fn is_available() -> bool {
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let handled = strict.handle_access(AccessFs::from_write(ABI::V2));
    handled.and_then(Ruleset::create).is_ok()
}

/// Returns a closure that confines its thread. Places that do not exist are passed over.
pub fn prepare(writable: &[PathBuf]) -> io::Result<impl FnOnce() -> io::Result<()> + Send + use<>> {
    let writes = AccessFs::from_write(ABI::V3);
    let ruleset = Ruleset::default()
        .handle_access(writes)
        .and_then(Ruleset::create)
        .and_then(|it| it.add_rules(path_beneath_rules(HARMLESS, writes)))
        .and_then(|it| it.add_rules(path_beneath_rules(writable, writes)))
        .map_err(io::Error::other)?;
    Ok(move || ruleset.restrict_self().map(drop).map_err(io::Error::other))
}
