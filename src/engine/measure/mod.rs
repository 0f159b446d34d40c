//! Gives a plan's mutants their verdicts: from the cache, or by preparing suites for their trials.

mod cached;
mod dependants;
mod execute;
mod key;
mod likely;
mod mask;
mod rounds;
mod services;

pub use cached::{digest_surroundings, measure};
pub use execute::{prepare, screen};
pub use services::Services;
