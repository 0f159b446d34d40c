//! Chooses the mutants of a run: by scope and region, by id, or from the last run.

use std::collections::HashSet;

use super::Mode;
use super::change::Change;
use super::plan::Plan;
use super::plan::exempt::brought;
use super::regions::Regions;
use super::retest::Update;
use crate::lang::{self, Context};
use crate::model::{
    Error, Exemption, Mutant, MutantId, Report, Result, RunKind, SkipKind, Skipped, Status,
};
use crate::sandbox::Stop;
use crate::scope::{self, Scope};
use crate::settings::{Changes, Retest, Settings};
use crate::store;

pub struct Choice {
    regions: Regions,
    among: Among,
}

enum Among {
    Scope,
    /// Mutants that the last run does not hold, such as those that only `fang list` has shown.
    Ids(Vec<MutantId>),
    LastRun {
        update: Box<Update>,
        /// The commit that its diff started from.
        base: Option<String>,
        exemptions: Vec<Exemption>,
    },
}

impl Choice {
    pub fn of(settings: &Settings, stop: &Stop) -> Result<(Self, Scope)> {
        let regions = Regions::in_project(settings, stop)?;
        let among = Among::of(settings, stop)?;
        let mut scope = match &among {
            Among::LastRun { update, .. } => scope::resolve(&update.within(settings), stop)?,
            Among::Scope | Among::Ids(_) => scope::resolve(settings, stop)?,
        };
        regions.narrow_lines(&mut scope);
        list_foreign_sources(&mut scope);
        Ok((Self { regions, among }, scope))
    }

    /// As `Update::narrowed`.
    pub fn narrowed(&self, settings: &Settings) -> Result<Option<Settings>> {
        match &self.among {
            Among::LastRun { update, .. } => update.narrowed(settings),
            Among::Scope | Among::Ids(_) => Ok(None),
        }
    }

    /// The exemptions that the run's diff brings. A retest looks anew, since an ignore comment may be all
    /// that has been added since the last run.
    pub fn exemptions(
        &self,
        scope: &Scope,
        settings: &Settings,
        stop: &Stop,
    ) -> Result<Vec<Exemption>> {
        let Among::LastRun {
            base, exemptions, ..
        } = &self.among
        else {
            return brought::find(scope, settings, stop);
        };
        let since = base.clone().map(|base| vec![Changes::Since(base)]);
        // The base may be gone, as after a rebase, and a retest needs none.
        let found = since.and_then(|since| brought::find_in(since, settings, stop).ok());
        stop.check()?;
        Ok(found.unwrap_or_else(|| exemptions.clone()))
    }

    /// Also gives the update that the plan's report is to go through.
    pub fn plan(
        self,
        scope: &mut Scope,
        change: Option<&Change>,
        mode: Mode,
        context: &Context,
    ) -> Result<(Plan, Option<Update>)> {
        let is_held = |mutant: &Mutant| self.regions.hold(&mutant.change.region, &mutant.lines());
        match self.among {
            Among::Scope => {
                // Only its verdict makes the check of a function a mutant, so none is listed.
                let has_checks = change.is_some() && mode == Mode::Run;
                let is_chosen =
                    &mut |it: &Mutant| is_held(it) && (has_checks || !it.checks_function());
                Ok((Plan::make(scope, change, mode, context, is_chosen)?, None))
            }
            Among::LastRun { mut update, .. } => {
                Ok((update.plan(scope, context, &is_held)?, Some(*update)))
            }
            Among::Ids(ids) => {
                let is_named = &mut |it: &Mutant| ids.contains(&it.id) && is_held(it);
                let mut plan = Plan::make(scope, None, mode, context, is_named)?;
                if let Some(id) = ids.iter().find(|id| plan.mutants().all(|it| it.id != **id)) {
                    return Err(Error::new(
                        format!(
                            "there is no mutant `{id}` in the last run or in {}",
                            scope.description
                        ),
                        "Take the id from `fang report` or `fang list`. An id changes with its line.",
                    ));
                }
                plan.skipped.clear();
                let ids = Vec::from_iter(ids.iter().map(|id| format!("mutant {id}")));
                scope.description = ids.join(", ");
                Ok((plan, None))
            }
        }
    }
}

impl Among {
    fn of(settings: &Settings, stop: &Stop) -> Result<Self> {
        let (last, wanted, kind) = match &settings.scope.retest {
            None => return Ok(Self::Scope),
            Some(Retest::Survivors) => {
                let last = store::last_run(&settings.project)?;
                // A mutant in error would otherwise keep the updated run from ever passing.
                let mutants = last.mutants.iter();
                let open =
                    mutants.filter(|m| m.status.is_undetected() || m.status == Status::Error);
                let wanted = open.map(|mutant| mutant.id.clone()).collect();
                (last, wanted, RunKind::Survivors)
            }
            Some(Retest::Named(names)) => {
                let last = store::last_run(&settings.project).unwrap_or_default();
                let (mut ids, mut are_all_known) = (Vec::new(), true);
                for name in names {
                    let known = last.find(name)?.map(|mutant| mutant.id.clone());
                    are_all_known &= known.is_some();
                    ids.push(known.unwrap_or_else(|| MutantId(name.clone())));
                }
                if !are_all_known {
                    return Ok(Self::Ids(ids));
                }
                (last, ids.into_iter().collect(), RunKind::Named)
            }
        };
        let wanted = own_mutants(&last, wanted, kind)?;
        Ok(Self::LastRun {
            base: last.base.clone(),
            exemptions: last.exemptions.clone(),
            update: Box::new(Update::begin(last, wanted, kind, settings, stop)?),
        })
    }
}

/// One stray marker can hide a project's own code, so that is never left out in silence.
fn list_foreign_sources(scope: &mut Scope) {
    let sources = scope
        .foreign
        .iter()
        .filter(|it| lang::of(&it.path).is_some());
    scope.skipped.extend(sources.map(|file| Skipped {
        path: file.path.clone(),
        line: None,
        kind: SkipKind::Excluded,
        reason: format!("in an environment or a cache, going by `{}`", file.cause),
    }));
}

/// Fang cannot test another tool's mutants again.
fn own_mutants(
    last: &Report,
    mut wanted: HashSet<MutantId>,
    kind: RunKind,
) -> Result<HashSet<MutantId>> {
    let imported = last.mutants.iter().filter(|it| it.origin.is_some());
    let dropped = imported.filter(|it| wanted.remove(&it.id)).count();
    match last.imports.first() {
        Some(import) if last.tool != "fang" || (dropped > 0 && kind == RunKind::Named) => {
            Err(Error::new(
                format!("fang cannot retest the mutants of {}", import.tool),
                "Repeat the `fang run --tool` or the `fang import` that gave them.",
            ))
        }
        _ => Ok(wanted),
    }
}
