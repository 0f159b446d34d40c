//! Whether a run passes.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{change, rounded, score};
use crate::model::{Counts, Error, Gate, GateName, Report, SkipKind};

/// With fewer scored mutants, the part of a run that finished says too little about the rest.
const LEAST_SAMPLE: usize = 20;

#[derive(Debug)]
pub enum Outcome {
    Passed,
    GateFailed,
    /// The report cannot be trusted to gate anything.
    Unmeasured(Error),
}

/// Applies the report's rules to its counts.
pub fn gates(report: &Report) -> Vec<Gate> {
    let rules = &report.gate_rules;
    let demand = Gate::demanding;
    let whole = [
        (GateName::MinScore, rules.min_score),
        (
            GateName::MaxSurvivors,
            rules.max_survivors.map(|it| it as f64),
        ),
        (GateName::TargetScore, rules.target_score),
    ];
    let whole = whole.map(|(name, threshold)| Some(demand(name, threshold?)));
    let of_packages = rules.packages.iter().flat_map(|package| {
        [GateName::MinScore, GateName::MaxSurvivors].map(|name| {
            let own = demand(name, package.threshold(name)?);
            let package = Some(package.path.clone());
            Some(Gate { package, ..own })
        })
    });
    let has_files = |gate: &Gate| covers_all(report, gate) || counts_of(report, gate).in_scope > 0;
    let critical = rules.critical_paths.iter().map(|path| Gate {
        glob: Some(path.glob.clone()),
        warn_only: path.warn_only,
        ..demand(GateName::CriticalPath, path.min_score)
    });
    let demands = whole.into_iter().chain(of_packages).flatten();
    let demands = demands.filter(has_files).chain(critical);
    let judged = demands.map(|gate| judged(report, gate));
    let mut gates = Vec::from_iter(judged.chain(change::gates(report)));
    if report.caveat().is_some() {
        for gate in &mut gates {
            (gate.passed, gate.waived, gate.inconclusive) = (false, false, true);
        }
    }
    gates
}

fn judged(report: &Report, gate: Gate) -> Gate {
    let counts = counts_of(report, &gate);
    let refused = refused_writes(report, &gate);
    let Some((value, is_met)) = measure(&gate, &counts) else {
        let passed = needs_no_score(report, &counts, refused);
        return Gate { passed, ..gate };
    };
    let can_fail = gate.name != GateName::TargetScore;
    let least = report.gate_rules.min_mutants.filter(|_| can_fail);
    let is_too_few = |mutants| mutants < least.unwrap_or(0);
    // A waiver is for a small change, and not for a large one of which little was scored.
    let is_small = is_too_few(counts.scored() + counts.not_run + refused);
    let if_the_rest_survived = Counts {
        survived: counts.survived + counts.not_run,
        ..counts
    };
    let could_fail = !is_small && measure(&gate, &if_the_rest_survived).is_some_and(|it| !it.1);
    let is_cut_early = report.partial && counts.not_run > 0 && counts.scored() < LEAST_SAMPLE;
    let has_failed = !is_met && !is_too_few(counts.scored() + refused);
    let inconclusive = can_fail && is_cut_early && could_fail && !has_failed;
    Gate {
        value: Some(value),
        passed: (is_met || is_small) && !inconclusive,
        waived: !is_met && is_small,
        inconclusive,
        ..gate
    }
}

/// The gate's value, and whether that meets its threshold.
fn measure(gate: &Gate, counts: &Counts) -> Option<(f64, bool)> {
    score(counts).map(|score| match gate.name {
        GateName::MaxSurvivors => {
            let survivors = counts.undetected() as f64;
            (survivors, survivors <= gate.threshold)
        }
        _ => (rounded(score), score >= gate.threshold),
    })
}

/// How many of a gate's mutants were set aside for a write.
fn refused_writes(report: &Report, gate: &Gate) -> usize {
    let covers = covers(report, gate);
    let refused = report
        .mutants
        .iter()
        .filter(|it| it.is_set_aside_for_a_write());
    refused.filter(|it| covers(&it.path)).count()
}

/// A finished shard may have been dealt nothing to score; the merged report answers for the whole.
fn needs_no_score(report: &Report, counts: &Counts, refused: usize) -> bool {
    let is_whole_shard = report.shard.is_some() && !report.partial;
    !report.interrupted
        && !counts.is_incomplete
        && !report.counts.is_incomplete
        && ((counts.in_scope == counts.ignored && refused == 0) || is_whole_shard)
}

pub fn covers_all(report: &Report, gate: &Gate) -> bool {
    let mut packages = report.gate_rules.packages.iter();
    gate.glob.is_none() && packages.all(|it| it.threshold(gate.name).is_none())
}

/// The counts of the files that a gate covers.
pub fn counts_of(report: &Report, gate: &Gate) -> Counts {
    if covers_all(report, gate) {
        return report.counts;
    }
    let covers = covers(report, gate);
    let files = report.files.iter().filter(|file| covers(&file.path));
    files.map(|file| file.counts).sum()
}

pub fn covers(report: &Report, gate: &Gate) -> impl Fn(&str) -> bool {
    let glob = gate.glob.as_deref();
    let matcher = glob.map(|glob| matcher(glob).unwrap_or_else(|_| Gitignore::empty()));
    move |path| {
        // The matcher panics on an absolute path, which a report read from a file may hold.
        let path = path.trim_start_matches('/');
        let matches =
            |matcher: &Gitignore| matcher.matched_path_or_any_parents(path, false).is_ignore();
        let packages = report.gate_rules.packages.iter();
        let nearest = packages
            .filter(|it| it.threshold(gate.name).is_some() && Path::new(path).starts_with(&it.path))
            .map(|it| &it.path)
            .max();
        nearest == gate.package.as_ref() && matcher.as_ref().is_none_or(matches)
    }
}

/// Reads a glob as `--exclude` does.
pub fn matcher(glob: &str) -> Result<Gitignore, ignore::Error> {
    let anchored = glob.strip_prefix("./").map(|rest| format!("/{rest}"));
    GitignoreBuilder::new(".")
        .allow_unclosed_class(false)
        .add_line(None, anchored.as_deref().unwrap_or(glob))?
        .build()
}

pub fn outcome(report: &Report) -> Outcome {
    let unmeasured = |cause: String, next_step| Outcome::Unmeasured(Error::new(cause, next_step));
    if report.interrupted {
        return unmeasured(
            "the run was interrupted, so it decides nothing".to_owned(),
            "Run it again; finished verdicts are cached.",
        );
    }
    if report.counts.error > 0 {
        return unmeasured(
            format!("fang could not test {} of the mutants", report.counts.error),
            "Mend the cause that the report gives for them, then run again; finished verdicts are cached.",
        );
    }
    if report.gates.iter().all(|gate| gate.warn_only) {
        return Outcome::Passed;
    }
    let unparsable = report
        .skipped
        .iter()
        .find(|s| s.kind == SkipKind::Unparsable);
    if let Some(skipped) = unparsable {
        return unmeasured(
            format!(
                "the gate cannot vouch for {}: {}",
                skipped.path, skipped.reason
            ),
            "Fix the file, or leave it out with --exclude.",
        );
    }
    let mut failed = report.gates.iter().filter(|gate| gate.fails_the_run());
    if let Some(gate) = failed.clone().find(|gate| gate.value.is_none()) {
        let place = gate.place().unwrap_or("scope");
        if !report.imports.is_empty() {
            let unplaced = format!("the results do not list every mutant in {place}");
            return unmeasured(
                format!(
                    "the gate has no score to judge: {}",
                    report.reason.clone().unwrap_or(unplaced)
                ),
                "Import a finished run of the current code, in a format that lists every mutant.",
            );
        }
        if let refused @ 1.. = refused_writes(report, gate) {
            return unmeasured(
                format!(
                    "there are mutants in {place}, but none was scored: fang refused the writes of {refused}"
                ),
                "Have the tests write to a temp folder, or name the place with --allow-write if it can do no harm there.",
            );
        }
        return unmeasured(
            format!("there are mutants in {place}, but none was scored"),
            "Raise --budget or --sample, or see the report for why the mutants did not run.",
        );
    }
    if let Some(error) = report.imports.iter().find_map(|it| it.staleness()) {
        return Outcome::Unmeasured(error);
    }
    // A tool's own order is no fair sample.
    if let (count @ 1.., None) = (report.unfinished_imports(), failed.clone().next()) {
        return unmeasured(
            format!(
                "the gate cannot vouch for an unfinished run: {count} of the mutants have no verdict"
            ),
            "Let the tool finish, or narrow the import to what it has run.",
        );
    }
    if report.gate_rules.advisory {
        return Outcome::Passed;
    }
    if failed.next().is_some() {
        return Outcome::GateFailed;
    }
    doubt(report).map_or(Outcome::Passed, Outcome::Unmeasured)
}

/// Why a gate that can fail the run is inconclusive, if one is.
pub fn doubt(report: &Report) -> Option<Error> {
    let mut gates = report.gates.iter();
    let gate = gates.find(|gate| gate.inconclusive && !gate.warn_only)?;
    if let Some(doubt) = (report.caveat().map(Error::from)).or_else(|| change::doubt(gate)) {
        return Some(doubt);
    }
    let counts = counts_of(report, gate);
    Some(Error::new(
        format!(
            "the run was cut short with {} scored in {}, and the {} not run could fail the gate",
            match counts.scored() {
                1 => "1 mutant".to_owned(),
                scored => format!("{scored} mutants"),
            },
            gate.place().unwrap_or("scope"),
            counts.not_run
        ),
        format!(
            "Raise --budget until all or at least {LEAST_SAMPLE} are scored, or run again; finished verdicts are cached."
        ),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{CriticalPath, FileReport, GateRules};
    use crate::score::tests::counts;

    /// The exit code for files with these counts.
    fn exit(rules: &GateRules, files: &[(&str, Counts)]) -> u8 {
        let file = |&(path, counts): &(&str, Counts)| FileReport {
            path: path.into(),
            counts,
            ..FileReport::default()
        };
        let mut report = Report {
            counts: files.iter().map(|(_, counts)| *counts).sum(),
            files: files.iter().map(file).collect(),
            gate_rules: rules.clone(),
            ..Report::default()
        };
        report.gates = gates(&report);
        match outcome(&report) {
            Outcome::Passed => 0,
            Outcome::GateFailed => 1,
            Outcome::Unmeasured(_) => 2,
        }
    }

    fn passes(rules: &GateRules, counts: Counts) -> bool {
        exit(rules, &[("m.py", counts)]) == 0
    }

    fn min_score(least: f64) -> GateRules {
        GateRules {
            min_score: Some(least),
            ..GateRules::default()
        }
    }

    #[test]
    fn the_gate_compares_the_unrounded_score() {
        assert!(passes(&min_score(80.0), counts(4, 1)));
        assert!(!passes(&min_score(66.67), counts(2, 1)));
    }

    #[test]
    fn too_few_mutants_pass() {
        let rules = GateRules {
            min_mutants: Some(4),
            ..min_score(80.0)
        };
        assert!(passes(&rules, counts(1, 2)));
        assert!(!passes(&rules, counts(2, 2)));
    }

    #[test]
    fn survivors_may_reach_their_limit() {
        let rules = GateRules {
            max_survivors: Some(2),
            ..GateRules::default()
        };
        assert!(passes(&rules, counts(0, 2)));
        assert!(!passes(&rules, counts(9, 3)));
    }

    #[test]
    fn no_score_passes_only_when_nothing_in_scope_needs_one() {
        let ignored = |ignored| Counts {
            in_scope: 3,
            ignored,
            ..Counts::default()
        };
        assert!(passes(&min_score(80.0), counts(0, 0)));
        assert!(passes(&min_score(80.0), ignored(3)));
        assert_eq!(exit(&min_score(80.0), &[("m.py", ignored(2))]), 2);
    }

    #[test]
    fn a_target_never_fails() {
        let rules = GateRules {
            target_score: Some(80.0),
            ..GateRules::default()
        };
        assert!(passes(&rules, counts(0, 5)));
        assert!(passes(&rules, Counts::of(3, [])));
    }

    #[test]
    fn a_critical_path_is_judged_by_its_own_files() {
        let rules = |glob: &str, warn_only| GateRules {
            critical_paths: vec![CriticalPath {
                glob: glob.into(),
                min_score: 90.0,
                warn_only,
            }],
            ..min_score(60.0)
        };
        let files = [
            ("src/pay/card.py", counts(4, 1)),
            ("src/cart.py", counts(95, 0)),
            ("src/unsampled.py", Counts::of(3, [])),
        ];
        for (glob, warn_only, code) in [
            ("src/pay/**", false, 1),
            ("./src/pay", false, 1),
            ("card.py", false, 1),
            ("src/pay/**", true, 0),
            ("src/**", false, 0),
            ("untouched/", false, 0),
            ("unsampled.py", false, 2),
        ] {
            assert_eq!(exit(&rules(glob, warn_only), &files), code, "{glob}");
        }
    }
}
