//! The tools that read the last run.

use std::num::NonZeroUsize;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::results::{PAGE_SIZE, Survivors, clipped, clipped_mutant};
use crate::engine::regions;
use crate::mcp::call::{Call, argument};
use crate::model::{Region, Result};
use crate::report::MutantDetail;
use crate::{settings, store};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListSurvivors {
    /// Only this file or folder, relative to the project.
    path: Option<String>,
    /// Only this region, such as shop/cart.py:10-25 or file:shop/cart.py::func:total.
    region: Option<String>,
    /// How many survivors to pass over.
    #[serde(default)]
    offset: usize,
    /// The most to return; 20 by default. A page of long mutants is shorter.
    limit: Option<NonZeroUsize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Listed {
    /// The run's number in the project's history.
    run: Option<u64>,
    /// Of the chosen part of the run.
    score: Option<f64>,
    #[serde(flatten)]
    survivors: Survivors,
}

pub fn list_survivors(call: &Call, arguments: ListSurvivors) -> Result<Listed> {
    let path = arguments.path.map(|path| call.path(&path)).transpose()?;
    let region = arguments.region.map(|it| call.region(&it)).transpose()?;
    let mut report = store::last_run(&call.project.folders.project)?;
    let run = report.history.as_ref().map(|standing| standing.run.number);
    if let Some(path) = path.filter(|path| !path.is_empty()) {
        let paths = report.files.iter().map(|file| &file.path);
        let under = paths.filter(|file| Path::new(file).starts_with(&path));
        let mut files = Vec::from_iter(under.map(|file| Region::file(file)));
        // A path that holds nothing is left to fail with the nearest names.
        files.extend(files.is_empty().then(|| Region::file(&path)));
        report = regions::narrow(report, &files)?;
    }
    let report = regions::narrow(report, region.as_slice())?;
    let limit = arguments.limit.map_or(PAGE_SIZE, NonZeroUsize::get);
    Ok(Listed {
        run,
        score: report.score,
        survivors: Survivors::page(&report, arguments.offset, limit),
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExplainMutant {
    /// The `id` of a mutant of the last run.
    id: String,
}

pub fn explain_mutant(call: &Call, arguments: ExplainMutant) -> Result<MutantDetail> {
    let id = argument("id", &arguments.id, settings::text)?;
    let detail = MutantDetail::of(&store::last_run(&call.project.folders.project)?, &id)?;
    Ok(MutantDetail {
        mutant: clipped_mutant(detail.mutant),
        diff: clipped(detail.diff),
        ..detail
    })
}
