//! Gates over mutants that a budget or a refused write has left without a verdict.

use super::super::*;
use crate::model::example::mutant;
use crate::model::*;

/// A letter for each mutant: killed, survived, not run, ignored, or refused a write.
fn exit(rules: &GateRules, files: &[(&str, &str)]) -> u8 {
    let mut report = Report {
        gate_rules: rules.clone(),
        ..Report::default()
    };
    for &(path, letters) in files {
        report.files.push(FileReport {
            path: path.into(),
            counts: Counts::of(letters.len(), []),
            ..FileReport::default()
        });
        report.partial |= letters.contains('n');
        report.mutants.extend(letters.chars().map(|letter| {
            let status = match letter {
                'k' => Status::Killed,
                's' => Status::Survived,
                'n' => Status::NotRun,
                _ => Status::Ignored,
            };
            MutantReport {
                path: path.into(),
                detail: (letter == 'w').then(|| format!("{}/data", MutantReport::REFUSED_WRITE)),
                ..mutant(status, 1, "«a»", "b")
            }
        }));
    }
    retally(&mut report);
    match outcome(&report) {
        Outcome::Passed => 0,
        Outcome::GateFailed => 1,
        Outcome::Unmeasured(_) => 2,
    }
}

#[track_caller]
fn check(rules: &GateRules, cases: &[(&str, u8)]) {
    for &(letters, code) in cases {
        assert_eq!(exit(rules, &[("m.py", letters)]), code, "{letters}");
    }
}

fn min_score(least: f64, min_mutants: Option<usize>) -> GateRules {
    GateRules {
        min_score: Some(least),
        min_mutants,
        ..GateRules::default()
    }
}

fn cut(scored: &str, times: usize) -> String {
    scored.repeat(times) + &"n".repeat(50)
}

#[test]
fn few_scored_mutants_pass_only_if_the_rest_could_not_fail_them() {
    let cases = [("kkkkn", 0), ("kkkn", 2), ("ksn", 1)];
    check(&min_score(80.0, None), &cases);
    check(
        &min_score(80.0, None),
        &[(&cut("k", 19), 2), (&cut("k", 20), 0)],
    );
    let survivors = GateRules {
        max_survivors: Some(2),
        ..GateRules::default()
    };
    check(&survivors, &[("ksn", 0), ("ksnn", 2), ("sssn", 1)]);
}

#[test]
fn a_budget_earns_no_waiver() {
    check(
        &min_score(80.0, Some(4)),
        &[("ksn", 0), ("ksnn", 2), ("ksssn", 1)],
    );
    check(&min_score(80.0, Some(30)), &[(&cut("ks", 10), 1)]);
}

#[test]
fn a_gate_over_some_files_counts_its_own_mutants() {
    let critical = |warn_only| GateRules {
        critical_paths: vec![CriticalPath {
            glob: "pay".into(),
            min_score: 90.0,
            warn_only,
        }],
        ..min_score(60.0, None)
    };
    let of_package = GateRules {
        packages: vec![PackageGate {
            path: "pay".into(),
            min_score: Some(90.0),
            max_survivors: None,
        }],
        ..min_score(60.0, None)
    };
    let (many, failing) = (cut("k", 20), cut("s", 20));
    for (rules, elsewhere, code) in [
        (critical(false), &many, 2),
        (critical(true), &many, 0),
        (of_package.clone(), &many, 2),
        (of_package, &failing, 1),
    ] {
        assert_eq!(
            exit(&rules, &[("m.py", elsewhere), ("pay/m.py", "kn")]),
            code
        );
    }
}

#[test]
fn nothing_could_fail_an_advisory_gate() {
    let rules = GateRules {
        advisory: true,
        ..min_score(80.0, None)
    };
    check(&rules, &[("kn", 0)]);
}

#[test]
fn a_refused_write_excuses_no_gate() {
    check(&min_score(80.0, None), &[("ii", 0), ("iw", 2), ("kw", 0)]);
    check(
        &min_score(80.0, Some(3)),
        &[("ksi", 0), ("ksw", 1), ("sw", 0), ("w", 2)],
    );
}
