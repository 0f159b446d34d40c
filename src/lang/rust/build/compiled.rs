//! Learns from the compiler which `cfg` options a build had, and so which code it left out.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use super::{BuildRoot, PlacedMutant};
use crate::lang::rust::cfg::{ActiveCfg, Cfg};
use crate::model::{MutantId, Result};
use crate::sandbox::Launch;

/// A folder in which the compile shim leaves the options of each crate that it compiles.
pub struct CfgLog(Option<PathBuf>);

impl CfgLog {
    /// Costs nothing unless some subject is behind a `cfg`.
    pub fn start<'s>(
        build_root: &BuildRoot,
        worker: usize,
        subjects: impl IntoIterator<Item = &'s PlacedMutant>,
    ) -> Result<Self> {
        let is_needed = subjects
            .into_iter()
            .any(|it| it.placement.cfg != Cfg::ALWAYS);
        let folder = is_needed.then(|| build_root.scratch.empty_folder(&format!("cfg-{worker}")));
        folder.transpose().map(Self)
    }

    pub fn watch(&self, launch: Launch) -> Launch {
        self.0
            .iter()
            .fold(launch, |launch, folder| launch.env("FANG_CFG_LOG", folder))
    }

    /// The subjects that no watched build compiled, each with the condition that it needs.
    pub fn left_out<'s>(
        &self,
        build_root: &BuildRoot,
        subjects: impl IntoIterator<Item = &'s PlacedMutant>,
    ) -> HashMap<MutantId, String> {
        let mut by_package = HashMap::<String, Vec<ActiveCfg>>::new();
        for entry in self.0.iter().flat_map(fs::read_dir).flatten().flatten() {
            let record = fs::read_to_string(entry.path()).unwrap_or_default();
            let mut lines = record.lines().map(str::to_owned);
            let builds = by_package
                .entry(lines.next().unwrap_or_default())
                .or_default();
            builds.push(lines.collect());
        }
        // A custom command may build in ways that leave no record, but fang's own always leaves one.
        let is_own = build_root.workspace.shell_command.is_none();
        let unbuilt = is_own.then(|| vec![ActiveCfg::new()]);
        let reason = |subject: &PlacedMutant| {
            let package = build_root.workspace.members[subject.member].name.as_str();
            let builds = by_package.get(package).or(unbuilt.as_ref())?;
            let cfg = &subject.placement.cfg;
            if builds.iter().any(|active| cfg.holds(active)) {
                return None;
            }
            let needs = builds.iter().map(|active| cfg.unmet(active).to_string());
            let needs = needs.min_by_key(|it| (it.len(), it.clone()))?;
            Some((subject.mutant.id.clone(), format!("needs cfg({needs})")))
        };
        subjects.into_iter().filter_map(reason).collect()
    }
}
