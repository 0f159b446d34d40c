//! What the engine tells a front end while it runs.

use super::Status;

#[derive(Clone, Debug)]
pub enum Event {
    /// A phase begins. `steps` is the number of `Step` events to expect, where that is known.
    Phase { phase: Phase, steps: Option<usize> },
    /// One mutant of the current phase is done.
    Step(Status),
    /// What a long step is busy with, such as the crate being compiled.
    Activity(String),
    /// Something the user should know, such as a fall back to a slower engine.
    Notice(String),
    /// The same, but of use only while the run lasts, so no report keeps it.
    Aside(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Plan,
    Build,
    Baseline,
    Trials,
    Confirm,
    Explain,
    /// Another tool runs.
    Tool,
    /// The change's tests are compared with the base's.
    Compare,
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Build => "build",
            Self::Baseline => "baseline",
            Self::Trials => "trials",
            Self::Confirm => "confirm",
            Self::Explain => "explain",
            Self::Tool => "tool",
            Self::Compare => "compare",
        }
    }
}
