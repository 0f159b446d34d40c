//! What a run must reach, and whether it did.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct GateRules {
    pub min_score: Option<f64>,
    /// Reported, and never fails a run.
    pub target_score: Option<f64>,
    pub max_survivors: Option<usize>,
    /// How many changed functions may get their earlier code back without a test failing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_untested_changes: Option<usize>,
    pub critical_paths: Vec<CriticalPath>,
    /// Each takes its folder's files out of the same rule above it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub packages: Vec<PackageGate>,
    /// A gate over fewer scored mutants passes.
    pub min_mutants: Option<usize>,
    /// A failed gate is reported and does not fail the run.
    pub advisory: bool,
}

/// The rules in the config of a folder below the project's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct PackageGate {
    pub path: String,
    pub min_score: Option<f64>,
    pub max_survivors: Option<usize>,
}

impl PackageGate {
    /// What is left of it where `flags` win.
    pub fn under(mut self, flags: &GateRules) -> Option<Self> {
        self.min_score.take_if(|_| flags.min_score.is_some());
        self.max_survivors
            .take_if(|_| flags.max_survivors.is_some());
        (self.min_score.is_some() || self.max_survivors.is_some()).then_some(self)
    }

    pub fn threshold(&self, name: GateName) -> Option<f64> {
        match name {
            GateName::MinScore => self.min_score,
            GateName::MaxSurvivors => self.max_survivors.map(|most| most as f64),
            GateName::TargetScore
            | GateName::CriticalPath
            | GateName::LostKills
            | GateName::MaxUntestedChanges => None,
        }
    }
}

/// A least score for the files that match a glob.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct CriticalPath {
    /// Read as a line of `.gitignore`.
    pub glob: String,
    pub min_score: f64,
    pub warn_only: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Gate {
    pub name: GateName,
    /// The files of a `critical_path` gate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub glob: Option<String>,
    /// The folder whose own config sets this gate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    pub threshold: f64,
    pub value: Option<f64>,
    pub passed: bool,
    /// Missing this gate does not fail the run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub warn_only: bool,
    /// It passed only because fewer than `min_mutants` were scored.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub waived: bool,
    /// The run was cut short too early to tell, so the gate has neither passed nor failed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inconclusive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GateName {
    MinScore,
    TargetScore,
    MaxSurvivors,
    CriticalPath,
    /// Comes with any other gate that can fail.
    LostKills,
    MaxUntestedChanges,
}

impl GateRules {
    pub fn can_fail(&self) -> bool {
        self.min_score.is_some()
            || self.max_survivors.or(self.max_untested_changes).is_some()
            || !self.packages.is_empty()
            || self.critical_paths.iter().any(|it| !it.warn_only)
    }

    /// Each rule that is set here, and the others from `under`.
    pub fn over(self, under: Self) -> Self {
        let inherited = under.packages.into_iter().filter_map(|it| it.under(&self));
        let packages = self.packages.iter().cloned().chain(inherited).collect();
        let paths = Some(self.critical_paths).filter(|paths| !paths.is_empty());
        Self {
            min_score: self.min_score.or(under.min_score),
            target_score: self.target_score.or(under.target_score),
            max_survivors: self.max_survivors.or(under.max_survivors),
            max_untested_changes: self.max_untested_changes.or(under.max_untested_changes),
            critical_paths: paths.unwrap_or(under.critical_paths),
            packages,
            min_mutants: self.min_mutants.or(under.min_mutants),
            advisory: self.advisory || under.advisory,
        }
    }
}

impl Gate {
    /// For the whole scope, and not judged yet.
    pub fn demanding(name: GateName, threshold: f64) -> Self {
        Self {
            name,
            glob: None,
            package: None,
            threshold,
            value: None,
            passed: false,
            warn_only: name == GateName::TargetScore,
            waived: false,
            inconclusive: false,
        }
    }

    /// The glob or folder that it is for.
    pub fn place(&self) -> Option<&str> {
        self.glob.as_deref().or(self.package.as_deref())
    }

    pub fn fails_the_run(&self) -> bool {
        !self.passed && !self.warn_only && !self.inconclusive
    }
}
