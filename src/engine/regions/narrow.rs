//! The part of a finished run that lies in some regions.

use super::{Regions, in_source, near_paths, pool};
use crate::model::{Encoding, Error, Extent, Level, MutantReport, Region, Report, Result, Source};
use crate::score;
use crate::tools::ScopeFilter;

/// Names are resolved through the sources that the report carries.
pub fn narrow(mut report: Report, regions: &[Region]) -> Result<Report> {
    if regions.is_empty() {
        return Ok(report);
    }
    let names = Vec::from_iter(regions.iter().map(Region::to_string));
    report.scope = format!("{}, narrowed to {}", report.scope, names.join(", "));
    // These speak of the whole run.
    (report.retest, report.history, report.change) = (None, None, None);
    if !report.imports.is_empty() {
        pool::new(1)?.install(|| ScopeFilter::of_regions(regions).apply(&mut report))?;
        return Ok(report);
    }
    let resolve = || regions.iter().map(|it| in_report(it, &report)).collect();
    let extents: Result<Vec<_>> = pool::new(1)?.install(resolve);
    let chosen = Regions(extents?);
    let is_held = |mutant: &MutantReport| {
        let place = Region {
            path: mutant.path.clone(),
            ..mutant.region.parse().unwrap_or_default()
        };
        chosen.hold(&place, &mutant.lines())
    };
    report.mutants.retain(is_held);
    report.lost_kills.retain(is_held);
    let is_whole = |path: &str| {
        let mut regions = regions.iter();
        regions.any(|region| region.level() == Level::File && region.path == path)
    };
    report.skipped.retain(|skipped| is_whole(&skipped.path));
    let is_chosen = |path: &str| regions.iter().any(|region| region.path == path);
    report.files.retain(|file| is_chosen(&file.path));
    let mut is_undercounted = false;
    for file in report.files.iter_mut().filter(|it| !is_whole(&it.path)) {
        is_undercounted |= file.counts.listed() < file.counts.in_scope;
        let own = report.mutants.iter().filter(|it| it.path == file.path);
        file.counts.in_scope = own.count();
    }
    score::retally(&mut report);
    if is_undercounted {
        report.interval = score::wilson_interval(&report.counts);
        let notice = "The run tested a sample, so the region may have more mutants than these.";
        report.notices.push(notice.to_owned());
    }
    let reason = || "the run scored no mutant in this region".to_owned();
    report.reason = report.score.is_none().then(reason);
    Ok(report)
}

fn in_report(region: &Region, report: &Report) -> Result<Extent> {
    let path = &region.path;
    let file = report.files.iter().find(|file| file.path == *path);
    let source = file.and_then(|file| Source::decode(path, file.source.as_bytes(), Encoding::Utf8));
    let source = source.ok_or_else(|| {
        let near = near_paths(path, report.files.iter().map(|file| file.path.as_str()));
        let near = near.map(|near| near + " ").unwrap_or_default();
        Error::new(
            format!("the run has no mutant in {path}"),
            format!("{near}`fang run --region` measures code that the run left out."),
        )
    })?;
    in_source(region, &source)
}
