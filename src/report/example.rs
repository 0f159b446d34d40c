//! Reports built by hand.

pub use crate::model::example::mutant;
use crate::model::*;
use crate::score;

pub fn boundaries(status: Status, count: usize) -> Vec<MutantReport> {
    vec![mutant(status, 19, "        if count «>» available:", ">="); count]
}

pub fn skipped(path: &str, kind: SkipKind, reason: &str) -> Skipped {
    Skipped {
        path: path.into(),
        line: matches!(kind, SkipKind::Unparsable | SkipKind::Filtered).then_some(3),
        kind,
        reason: reason.into(),
    }
}

pub fn package(name: &str, counts: Counts) -> PackageReport {
    PackageReport {
        name: name.into(),
        path: name.into(),
        language: "python".into(),
        engine: "fast".into(),
        test_command: "python -m unittest".into(),
        further_commands: Vec::new(),
        skipped_tests: Vec::new(),
        score: score::score(&counts),
        counts,
    }
}

pub fn report_of(mutants: Vec<MutantReport>, rules: &GateRules) -> Report {
    let counts = Counts::of(mutants.len(), mutants.iter().map(|mutant| mutant.status));
    let score = score::score(&counts);
    let phases = [("baseline", 0.4), ("trials", 2.8)].map(|(name, seconds)| PhaseTime {
        name: name.into(),
        seconds,
    });
    let mut report = Report {
        schema_version: REPORT_SCHEMA_VERSION,
        tool: "fang".into(),
        tool_version: "1.0.0".into(),
        reason: score
            .is_none()
            .then(|| "the changes hold no code to mutate".into()),
        timestamp: "2026-01-31T12:00:00Z".into(),
        gate_rules: rules.clone(),
        scope: "changes since origin/main".into(),
        counts,
        timings: Timings {
            total_seconds: 3.2,
            phases: phases.into(),
            ..Timings::default()
        },
        mutants,
        ..Report::default()
    };
    score::tally(&mut report);
    report.packages = vec![package("shop", counts)];
    report
}

/// A sampled run with a little of everything that is no error.
pub fn typical(rules: &GateRules) -> Report {
    let mut mutants = boundaries(Status::Survived, 1);
    mutants.extend([
        MutantReport {
            operator: Mutator::Own(Operator::Return),
            confirmed: false,
            hint: "Assert on what Inventory.take returns.".into(),
            ..mutant(
                Status::Survived,
                22,
                "        return «self._stock[sku]»",
                "None",
            )
        },
        MutantReport {
            operator: Mutator::Own(Operator::Statement),
            function: None,
            hint: "Add a test that expects this ValueError.".into(),
            ..mutant(
                Status::Unreached,
                27,
                "    «raise ValueError(\r\n        message\r\n    )»",
                "pass",
            )
        },
        mutant(Status::Timeout, 31, "while left «>» 0:", ">="),
        MutantReport {
            detail: Some("ImportError: no module named tea".into()),
            cached: true,
            ..mutant(Status::Crashed, 33, "if «not »ready:", "")
        },
    ]);
    mutants.extend(vec![mutant(Status::Killed, 40, "a «==» b", "!="); 6]);
    let mut report = report_of(mutants, rules);
    report.counts.in_scope = 403;
    report.interval = score::wilson_interval(&report.counts);
    report.skipped = vec![
        skipped("README.md", SkipKind::Unsupported, "not Python or Rust"),
        skipped("shop/cart.py", SkipKind::Filtered, "logging"),
    ];
    report
}

/// Names the examples' durations, which a snapshot must not hold.
pub fn timeless(text: &str) -> String {
    text.replace("3.2s", "TOTAL")
        .replace("0.40s", "BASELINE")
        .replace("2.8s", "TRIALS")
}
