//! Exit codes.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success,
    GateFailed,
    /// Bad input, or a failure of fang's own.
    Unmeasured,
    Interrupted {
        signal: u8,
    },
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::GateFailed => 1,
            Self::Unmeasured => 2,
            Self::Interrupted { signal } => 128 + signal,
        }
    }
}
