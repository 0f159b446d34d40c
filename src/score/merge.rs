//! Joins the reports of shards into the report of the whole run.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{keep_unreached_functions, tally};
use crate::model::{
    Counts, Error, FileReport, GateRules, Operator, PackageReport, Report, Result, ShardReport,
    TreeDigest,
};

const SAME_RUN: &str =
    "Run every shard with the same fang, commit and flags, changing only the K of --shard K/N.";

/// Each report comes with its file's name. The gates are the shards' own, but never advisory.
pub fn merge(reports: Vec<(String, Report)>) -> Result<Report> {
    let shard = check(&reports)?.clone();
    let mut reports: Vec<_> = reports.into_iter().map(|(_, report)| report).collect();
    reports.sort_by_key(|report| report.shard.as_ref().map(|shard| shard.index));
    let mut whole = reports.into_iter().reduce(join).unwrap_or_default();
    let dealt = whole
        .mutants
        .iter()
        .filter(|it| !it.has_operator(Operator::Function));
    let (held, ids) = (
        dealt.clone().count(),
        HashSet::<_>::from_iter(dealt.map(|it| &it.id)),
    );
    if [ids.len(), held] != [shard.total_mutants; 2] {
        return Err(Error::new(
            format!(
                "the shards should hold {} mutants once each, but hold {}, of which {} differ",
                shard.total_mutants,
                held,
                ids.len()
            ),
            "Pass the reports as fang wrote them.",
        ));
    }
    (whole.shard, whole.retest, whole.history) = (None, None, None);
    whole.gate_rules = binding(&whole.gate_rules);
    keep_unreached_functions(&mut whole);
    tally(&mut whole);
    whole.reason = whole.reason.filter(|_| whole.score.is_none());
    Ok(whole)
}

/// The first shard, if the reports are all the shards of one run.
fn check(reports: &[(String, Report)]) -> Result<&ShardReport> {
    let mut names = BTreeMap::new();
    let mut first = None;
    for (name, report) in reports {
        let shard = report.shard.as_ref();
        let shard = shard.filter(|shard| (1..=shard.count).contains(&shard.index));
        let shard = shard.ok_or_else(|| {
            Error::new(
                format!("{name} is not the report of a shard"),
                "Write each with `fang run --shard K/N --json-out FILE`.",
            )
        })?;
        let (first_name, first_report, first_shard) = *first.get_or_insert((name, report, shard));
        if let Some(what) = difference(first_report, report) {
            let cause = format!("{first_name} and {name} are shards of different runs: {what}");
            return Err(Error::new(cause, SAME_RUN));
        }
        if let Some((a, b)) = first_shard.tree.as_ref().zip(shard.tree.as_ref())
            && a.all != b.all
        {
            let (what, next_step) = tree_difference(a, b);
            let cause = format!("{first_name} and {name} tested different working trees: {what}");
            return Err(Error::new(cause, next_step));
        }
        if report.counts.not_run > 0 && !report.partial {
            return Err(Error::new(
                format!("{name} only lists its mutants"),
                "Write it with `fang run`, not `fang list`.",
            ));
        }
        if let Some(twin) = names.insert(shard.index, name) {
            let (index, count) = (shard.index, shard.count);
            return Err(Error::new(
                format!("shard {index}/{count} is repeated: {twin} and {name}"),
                "Name each shard's report once.",
            ));
        }
    }
    let (_, _, shard) =
        first.ok_or_else(|| Error::new("no report to merge", "Name the report of each shard."))?;
    let missing = (1..=shard.count).filter(|index| !names.contains_key(index));
    let missing = missing.take(10).map(|k| format!("{k}/{}", shard.count));
    match Vec::from_iter(missing).join(", ").as_str() {
        "" => Ok(shard),
        missing => Err(Error::new(
            format!(
                "only {} of {} shards are here; missing: {missing}",
                names.len(),
                shard.count
            ),
            "Run what is missing, and name every shard's report. Shards count from 1.",
        )),
    }
}

fn difference(a: &Report, b: &Report) -> Option<&'static str> {
    let (x, y) = a.shard.as_ref().zip(b.shard.as_ref())?;
    let differences = [
        (
            a.tool_version != b.tool_version || x.tree.is_some() != y.tree.is_some(),
            "fang's version differs",
        ),
        (x.count != y.count, "the number of shards differs"),
        (a.commit != b.commit, "the commit differs"),
        (a.seed != b.seed, "the seed differs"),
        (
            x.plan != y.plan,
            "the sources, scope, sample or choice of tests differ",
        ),
        (
            binding(&a.gate_rules) != binding(&b.gate_rules),
            "the gates differ",
        ),
    ];
    let mut differences = differences.into_iter();
    differences.find_map(|(differs, what)| differs.then_some(what))
}

/// What differs, and the next step.
fn tree_difference(a: &TreeDigest, b: &TreeDigest) -> (String, &'static str) {
    if a.tracked != b.tracked {
        return (
            "files that git tracks differ".to_owned(),
            "Run every shard on the same files. `git status` before each shows what a step has edited.",
        );
    }
    let mut differing = BTreeSet::new();
    if let Some((a, b)) = a.untracked.as_ref().zip(b.untracked.as_ref()) {
        let names = a.keys().chain(b.keys()).map(String::as_str);
        differing.extend(names.filter(|name| a.get(*name) != b.get(*name)));
    }
    let examples = match Vec::from_iter(differing.into_iter().take(5)).join(", ") {
        none if none.is_empty() => none,
        names => format!(", such as {names}"),
    };
    (
        format!("untracked files differ{examples}"),
        "Run every shard on the same files. Add those that no test reads, such as logs, to .gitignore or --copy-exclude.",
    )
}

/// Shards are run with `--advisory` so that none fails alone, which must not excuse the whole.
fn binding(rules: &GateRules) -> GateRules {
    GateRules {
        advisory: false,
        ..rules.clone()
    }
}

/// Shards run side by side, so each time is the longest.
fn join(mut whole: Report, part: Report) -> Report {
    whole.add_caveats_of(&part);
    whole.partial |= part.partial;
    whole.interrupted |= part.interrupted;
    if whole.reason.is_none() || part.partial || part.counts.error > 0 {
        whole.reason = part.reason;
    }
    whole.timestamp = whole.timestamp.max(part.timestamp);
    // A shard counts only its own unreached functions as in scope, since only a verdict shows them.
    let functions = part
        .mutants
        .iter()
        .filter(|it| it.has_operator(Operator::Function));
    for path in functions.map(|it| &it.path) {
        whole.counts.in_scope += 1;
        let theirs = part.files.iter().find(|it| it.path == *path);
        match (whole.files.binary_search_by(|it| it.path.cmp(path)), theirs) {
            (Ok(at), _) => whole.files[at].counts.in_scope += 1,
            (Err(at), Some(file)) => {
                let counts = Counts::of(1, []);
                whole.files.insert(
                    at,
                    FileReport {
                        counts,
                        ..file.clone()
                    },
                );
            }
            (Err(_), None) => {}
        }
    }
    whole.mutants.extend(part.mutants);
    whole.lost_kills.extend(part.lost_kills);
    if let Some((ours, theirs)) = whole.change.as_mut().zip(part.change) {
        ours.functions.extend(theirs.functions);
    }
    for notice in part.notices {
        if !whole.notices.contains(&notice) {
            whole.notices.push(notice);
        }
    }
    for theirs in part.packages {
        let is_it = |it: &&mut PackageReport| {
            (&it.name, &it.path, &it.language) == (&theirs.name, &theirs.path, &theirs.language)
        };
        match whole.packages.iter_mut().find(is_it) {
            Some(ours) if theirs.engine == "plain" => ours.engine = theirs.engine,
            Some(_) => {}
            None => whole.packages.push(theirs),
        }
    }
    whole.packages.sort_by(PackageReport::order);
    let timings = &mut whole.timings;
    timings.total_seconds = timings.total_seconds.max(part.timings.total_seconds);
    timings.tested_mutants = timings.tested_mutants.max(part.timings.tested_mutants);
    let (ours, theirs) = (&mut timings.effort, part.timings.effort);
    ours.floor_seconds += theirs.floor_seconds;
    ours.import_mutants += theirs.import_mutants;
    ours.import_seconds += theirs.import_seconds;
    for phase in part.timings.phases {
        match timings.phases.iter_mut().find(|own| own.name == phase.name) {
            Some(own) => own.seconds = own.seconds.max(phase.seconds),
            None => timings.phases.push(phase),
        }
    }
    whole
}
