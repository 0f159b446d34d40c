//! Named kinds of code that nobody should write a test for.

use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Filter {
    Docstrings,
    Annotations,
    Overloads,
    TypeChecking,
    MainGuard,
    DunderAll,
    Logging,
    SkipCalls,
    SkipKeywords,
    /// The wording of exception and panic messages.
    ErrorMessages,
    DjangoSettings,
    /// Help texts and labels that a framework shows.
    DisplayText,
    PlatformChecks,
    /// Abstract methods and those of protocols.
    Stubs,
    AssertNever,
    /// Code marked `pragma: no cover`.
    NoCover,
    DebugAssertions,
    CapacityHints,
    /// Items marked `#[mutants::skip]`.
    SkipAttribute,
    Xtask,
    /// Branches for another operating system.
    OtherPlatforms,
    /// `Debug` and `__repr__`.
    DebugOutput,
    /// Assertions that no caller is meant to break.
    Invariants,
}

impl Filter {
    /// These only presume that nobody tests their code.
    pub const PRESUMED: [Self; 3] = [Self::OtherPlatforms, Self::DebugOutput, Self::Invariants];

    pub fn name(self) -> &'static str {
        match self {
            Self::Docstrings => "docstrings",
            Self::Annotations => "annotations",
            Self::Overloads => "overloads",
            Self::TypeChecking => "type_checking",
            Self::MainGuard => "main_guard",
            Self::DunderAll => "dunder_all",
            Self::Logging => "logging",
            Self::SkipCalls => "skip_calls",
            Self::SkipKeywords => "skip_keywords",
            Self::ErrorMessages => "error_messages",
            Self::DjangoSettings => "django_settings",
            Self::DisplayText => "display_text",
            Self::PlatformChecks => "platform_checks",
            Self::Stubs => "stubs",
            Self::AssertNever => "assert_never",
            Self::NoCover => "no_cover",
            Self::DebugAssertions => "debug_assertions",
            Self::CapacityHints => "capacity_hints",
            Self::SkipAttribute => "skip_attribute",
            Self::Xtask => "xtask",
            Self::OtherPlatforms => "other_platforms",
            Self::DebugOutput => "debug_output",
            Self::Invariants => "invariants",
        }
    }

    /// Whether the edits that it declines are still named. An id counts the equal edits before it,
    /// and must not depend on the system or on a filter that is newer than the id.
    pub fn keeps_ids(self) -> bool {
        Self::PRESUMED.contains(&self)
    }
}
