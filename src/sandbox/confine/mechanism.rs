//! The ways in which a system lets fang confine a process without any privilege.

use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub enum Mechanism {
    /// Linux hands each call that could change a file to fang, which decides by its path.
    Supervisor,
    /// Linux allows writes below a fixed list of folders.
    Landlock(Reach),
    /// macOS does the same, through `sandbox-exec`.
    Seatbelt(Reach),
    None,
}

/// What such a list holds besides a worker's own folders. Nothing shows where the baseline
/// writes there, so fang takes the first of these under which it passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    OwnFolders,
    TempAndCaches,
    AllButProjectAndDocuments,
}

static BEST: LazyLock<Mechanism> = LazyLock::new(|| {
    #[cfg(target_os = "linux")]
    if super::supervisor::is_available() {
        return Mechanism::Supervisor;
    }
    Mechanism::with_fixed_list()
});

/// Whether this system can confine a process at all.
pub fn is_available() -> bool {
    *BEST != Mechanism::None
}

impl Mechanism {
    pub(super) fn best() -> Self {
        *BEST
    }

    pub(super) fn with_fixed_list() -> Self {
        #[cfg(target_os = "linux")]
        if super::landlock::is_available() {
            return Self::Landlock(Reach::OwnFolders);
        }
        match super::seatbelt::is_available() {
            true => Self::Seatbelt(Reach::OwnFolders),
            false => Self::None,
        }
    }

    pub(super) fn refuses_unseen(self) -> bool {
        self.reach().is_some()
    }

    pub(super) fn reach(self) -> Option<Reach> {
        match self {
            Self::Landlock(reach) | Self::Seatbelt(reach) => Some(reach),
            Self::Supervisor | Self::None => None,
        }
    }

    pub(super) fn wider(self) -> Option<Self> {
        match self.reach()? {
            Reach::OwnFolders => Some(self.reaching(Reach::TempAndCaches)),
            Reach::TempAndCaches => Some(self.widest()),
            Reach::AllButProjectAndDocuments => None,
        }
    }

    pub(super) fn widest(self) -> Self {
        self.reaching(Reach::AllButProjectAndDocuments)
    }

    fn reaching(self, reach: Reach) -> Self {
        match self {
            Self::Landlock(_) => Self::Landlock(reach),
            Self::Seatbelt(_) => Self::Seatbelt(reach),
            Self::Supervisor | Self::None => self,
        }
    }
}
