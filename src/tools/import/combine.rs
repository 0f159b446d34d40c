//! Joins reports of different tools, or of different parts of a project.

use std::collections::{HashMap, HashSet};

use crate::model::{Error, FileReport, PackageReport, Report, Result};
use crate::score;

/// Of two verdicts on one mutant the later stays. The scope and the gates are the first part's.
pub fn combine(parts: Vec<Report>) -> Result<Report> {
    let mut parts = parts.into_iter();
    let mut whole = parts.next().unwrap_or_else(Report::begin);
    for part in parts {
        check_overlap(&whole, &part)?;
        join(&mut whole, part);
    }
    (whole.retest, whole.history) = (None, None);
    score::retally(&mut whole);
    Ok(whole)
}

/// Mutants without a list or a line cannot be told from those of the same run in another format.
fn check_overlap(whole: &Report, part: &Report) -> Result<()> {
    let is_vague = |report: &Report| {
        report.imports.iter().any(|it| it.unlisted.scored() > 0)
            || report.mutants.iter().any(|it| it.line.is_none())
    };
    let sources = |report: &Report| -> HashSet<_> {
        let mutants = report.mutants.iter();
        mutants
            .filter_map(|it| Some((it.origin.as_ref()?.tool.clone(), it.path.clone())))
            .collect()
    };
    let overlaps = !sources(whole).is_disjoint(&sources(part))
        || whole.files.is_empty()
        || part.files.is_empty();
    let mut pairs = (whole.imports.iter()).flat_map(|a| part.imports.iter().map(move |b| (a, b)));
    match pairs.find(|(a, b)| a.tool == b.tool) {
        Some((a, b)) if overlaps && (is_vague(whole) || is_vague(part)) => Err(Error::new(
            format!(
                "{} and {} may hold the same mutants, which would count twice",
                a.source, b.source
            ),
            "Name only one of them, the JSON file if there is one.",
        )),
        _ => Ok(()),
    }
}

fn join(whole: &mut Report, part: Report) {
    if whole.counts.in_scope == 0 && whole.imports.is_empty() {
        (whole.tool, whole.tool_version) = (part.tool, part.tool_version);
    } else if whole.tool != part.tool {
        let ours = Report::begin();
        (whole.tool, whole.tool_version) = (ours.tool, ours.tool_version);
    }
    whole.partial |= part.partial;
    whole.interrupted |= part.interrupted;
    whole.timings.total_seconds += part.timings.total_seconds;
    whole.notices.extend(part.notices);
    whole.exemptions.extend(part.exemptions);
    whole.lost_kills.extend(part.lost_kills);
    whole.change = whole.change.take().or(part.change);
    whole.imports.extend(part.imports);
    whole.skipped.extend(part.skipped);
    let newer: HashSet<_> = part.mutants.iter().map(|mutant| &mutant.id).collect();
    whole.mutants.retain(|mutant| !newer.contains(&mutant.id));
    whole.mutants.extend(part.mutants);
    let mut listed = HashMap::<_, usize>::new();
    for mutant in &whole.mutants {
        *listed.entry(&mutant.path).or_default() += 1;
    }
    let known: HashMap<_, _> = whole
        .files
        .iter()
        .map(|it| it.path.clone())
        .zip(0..)
        .collect();
    for file in part.files {
        let Some(&index) = known.get(&file.path) else {
            whole.files.push(file);
            continue;
        };
        let own: &mut FileReport = &mut whole.files[index];
        let unsampled = [own.counts, file.counts].map(|it| it.in_scope.saturating_sub(it.listed()));
        own.counts.in_scope = listed.get(&file.path).unwrap_or(&0) + unsampled[0].max(unsampled[1]);
    }
    whole.files.sort_by(|a, b| a.path.cmp(&b.path));
    for package in part.packages {
        let is_same = |it: &PackageReport| {
            (&it.name, &it.path, &it.language) == (&package.name, &package.path, &package.language)
        };
        if !whole.packages.iter().any(is_same) {
            whole.packages.push(package);
        }
    }
}
