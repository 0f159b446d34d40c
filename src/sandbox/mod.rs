//! Project copies and child processes. No other module starts a process or writes to a copy.

mod channel;
mod child;
mod confine;
mod copy;
mod duplicate;
mod group;
mod home;
mod kept;
mod launch;
mod orphans;
mod output;
mod paths;
mod scratch;
mod service;
mod snapshot;
mod stamp;
mod stop;
mod usage;
mod watchdog;

pub use channel::{Channel, Received};
pub use confine::{Confinement, Limits, Refusal, Running, WritePolicy};
pub use copy::{FsChanges, LastChange, ProjectCopy};
pub use group::ProcessGroup;
pub use home::PrivateHome;
pub use kept::Kept;
pub use kept::clean::clean;
pub use launch::{Exit, Finished, Launch, Process};
pub use orphans::sweep_all as sweep_orphans;
pub use paths::{entries, push_folded};
pub use scratch::Scratch;
pub use service::Service;
pub use snapshot::Snapshot;
pub use stamp::{Fingerprint, fingerprint};
pub use stop::Stop;
pub use stop::guard::StopGuard;
pub use usage::Usage;
