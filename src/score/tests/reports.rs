//! Tallying, merging and judging whole reports.

use super::super::*;
use crate::model::example::mutant;
use crate::model::*;
use Status::{Killed, NotRun, Survived};

/// Each mutant is its file, whose folder is its package, and its status.
fn report(first_line: u32, mutants: &[(&str, Status)]) -> Report {
    let mut report = Report::default();
    for (path, package) in [("a/m.py", "a"), ("b/m.py", "b")] {
        report.packages.push(PackageReport {
            name: package.into(),
            path: package.into(),
            language: String::new(),
            engine: "fast".into(),
            test_command: String::new(),
            further_commands: Vec::new(),
            skipped_tests: Vec::new(),
            score: None,
            counts: Counts::default(),
        });
        report.files.push(FileReport {
            path: path.into(),
            package: package.into(),
            package_path: package.into(),
            counts: Counts::of(mutants.iter().filter(|it| it.0 == path).count(), []),
            ..FileReport::default()
        });
    }
    for (&(path, status), line) in mutants.iter().zip(first_line..) {
        let path = path.into();
        report.mutants.push(MutantReport {
            path,
            ..mutant(status, line, "«a»", "b")
        });
    }
    report.counts.in_scope = mutants.len();
    tally(&mut report);
    report
}

fn mixed() -> Report {
    report(
        1,
        &[("b/m.py", Killed), ("a/m.py", Killed), ("a/m.py", Survived)],
    )
}

fn said(error: Error) -> String {
    let Error::Problem(problem) = error else {
        panic!("{error}")
    };
    format!("{}. {}\n", problem.cause, problem.next_step)
}

#[test]
fn files_and_packages_are_scored_by_themselves() {
    let report = mixed();
    assert_eq!(
        Vec::from_iter(report.mutants.iter().map(|it| it.first_line())),
        [2, 3, 1]
    );
    let parts = [Some(50.0), Some(100.0)];
    assert_eq!(
        Vec::from_iter(report.files.iter().map(|it| it.score)),
        parts
    );
    assert_eq!(
        Vec::from_iter(report.packages.iter().map(|it| it.score)),
        parts
    );
    assert_eq!(
        (report.score, report.grade, report.interval),
        (Some(66.67), Some(Grade::C), None)
    );
}

#[test]
fn only_a_sample_or_a_partial_run_has_an_interval() {
    let changes: [fn(&mut Report); 2] = [|it| it.partial = true, |it| it.counts.in_scope += 1];
    for change in changes {
        let mut report = mixed();
        change(&mut report);
        tally(&mut report);
        assert!(report.interval.is_some());
    }
}

#[test]
fn a_file_without_mutants_goes_and_takes_its_package() {
    let mut report = mixed();
    report.mutants.pop();
    report.files[1].counts.in_scope = 0;
    retally(&mut report);
    let sizes = (
        report.files.len(),
        report.packages.len(),
        report.counts.in_scope,
    );
    assert_eq!((sizes, report.score), ((1, 1, 2), Some(50.0)));
}

#[test]
fn mutants_that_a_tool_does_not_list_count_for_the_whole_but_leave_its_files_unscored() {
    let scores = |unlisted, no_score: Option<&str>| {
        let (mut report, no_score) = (mixed(), no_score.map(str::to_owned));
        report.imports.push(Import {
            tool: "a".into(),
            unlisted,
            no_score,
            ..Import::default()
        });
        retally(&mut report);
        (
            report.counts.in_scope,
            report.score,
            report.files[0].score,
            report.files[1].score,
        )
    };
    let (none, full) = (Counts::default(), Some(100.0));
    assert_eq!(scores(none, None), (3, Some(66.67), Some(50.0), full));
    assert_eq!(
        scores(Counts::repeating(Killed, 1), None),
        (4, Some(75.0), None, full)
    );
    assert_eq!(scores(none, Some("why")), (3, None, None, full));
}

#[test]
fn a_package_with_its_own_threshold_is_left_out_of_the_gate_above_it() {
    let mut report = mixed();
    let own = |path: &str| PackageGate {
        path: path.into(),
        min_score: Some(40.0),
        max_survivors: None,
    };
    report.gate_rules = GateRules {
        min_score: Some(90.0),
        max_survivors: Some(0),
        target_score: Some(70.0),
        min_mutants: Some(4),
        packages: vec![own("a"), own("untouched")],
        ..GateRules::default()
    };
    tally(&mut report);
    let gates = report
        .gates
        .iter()
        .map(|it| (it.place(), it.value.unwrap(), it.passed, it.waived));
    let expected = [
        (None, 100.0, true, false),
        (None, 1.0, true, true),
        (None, 66.67, false, false),
        (Some("a"), 50.0, true, false),
    ];
    assert_eq!(Vec::from_iter(gates), expected);
}

#[test]
fn a_report_that_cannot_be_trusted_says_why() {
    fn unparsable(report: &mut Report) {
        let (path, reason) = ("c.py".into(), "does not parse".into());
        report.skipped.push(Skipped {
            path,
            line: None,
            kind: SkipKind::Unparsable,
            reason,
        });
    }
    fn unscored(report: &mut Report) {
        report.mutants.iter_mut().for_each(|it| it.status = NotRun);
    }
    fn unfinished(report: &mut Report) {
        report.mutants[1].status = NotRun;
        report.mutants[1].origin = Some(Origin {
            tool: "a".into(),
            id: None,
            description: None,
        });
    }
    fn shard(report: &mut Report) {
        unscored(report);
        report.shard = shards()[0].shard.clone();
    }
    type Case = (&'static str, fn(&mut Report));
    let cases: [Case; 12] = [
        ("interrupted", |it| it.interrupted = true),
        ("an error", |it| it.mutants[0].status = Status::Error),
        ("unparsable", unparsable),
        ("unparsable, only a target", |it| {
            unparsable(it);
            it.gate_rules.min_score = None;
        }),
        ("unscored", unscored),
        ("an unscored shard", shard),
        ("an unscored shard, cut short", |it| {
            shard(it);
            it.partial = true;
        }),
        ("an import without a score", |it| {
            it.imports.push(Import {
                no_score: Some("why".into()),
                ..Import::default()
            });
        }),
        ("an unfinished import", unfinished),
        ("an unfinished import that fails", |it| {
            unfinished(it);
            it.mutants[0].status = Survived;
        }),
        ("failing", |it| it.mutants[0].status = Survived),
        ("failing, advisory", |it| {
            it.mutants[0].status = Survived;
            it.gate_rules.advisory = true;
        }),
    ];
    let judge = |(name, change): Case| {
        let mut report = mixed();
        (report.gate_rules.min_score, report.gate_rules.target_score) = (Some(60.0), Some(99.0));
        change(&mut report);
        tally(&mut report);
        match outcome(&report) {
            Outcome::Unmeasured(error) => format!("{name}: {}", said(error)),
            outcome => format!("{name}: {outcome:?}\n"),
        }
    };
    insta::assert_snapshot!(cases.map(judge).concat());
}

fn shards() -> Vec<Report> {
    let shard = |(index, status): (usize, Status)| {
        let mut report = report(index as u32, &[("a/m.py", status)]);
        report.counts.in_scope = 2;
        report.gate_rules.advisory = true;
        report.shard = Some(ShardReport {
            index,
            count: 2,
            total_mutants: 2,
            plan: "plan".into(),
            tree: None,
        });
        report
    };
    [(1, Killed), (2, Survived)].map(shard).into()
}

fn merged(shards: Vec<Report>) -> Result<Report> {
    merge(
        ["x", "y", "z"]
            .map(String::from)
            .into_iter()
            .zip(shards)
            .collect(),
    )
}

#[test]
fn shards_add_up_and_take_as_long_as_the_slowest() {
    let mut shards = shards();
    for (shard, number) in shards.iter_mut().zip([2, 3]) {
        let seconds = number as f64;
        let phase = |name: String| PhaseTime { name, seconds };
        shard.timestamp = number.to_string();
        shard.notices = vec!["both".into(), number.to_string()];
        shard.timings = Timings {
            total_seconds: seconds,
            phases: vec![phase("both".into()), phase(number.to_string())],
            tested_mutants: number,
            effort: Effort {
                floor_seconds: seconds,
                import_mutants: number,
                import_seconds: seconds,
            },
        };
    }
    (shards[1].partial, shards[1].interrupted) = (true, true);
    (shards[1].packages[1].engine, shards[1].reason) = ("plain".into(), Some("why".into()));
    shards.reverse();
    let whole = merged(shards).unwrap();
    assert_eq!(
        (whole.score, &whole.shard, &whole.reason),
        (Some(50.0), &None, &None)
    );
    assert!(whole.partial && whole.interrupted && !whole.gate_rules.advisory);
    assert_eq!(
        (&*whole.timestamp, whole.notices),
        ("3", ["both", "2", "3"].map(String::from).into())
    );
    assert_eq!(
        Vec::from_iter(whole.packages.iter().map(|it| &it.engine)),
        ["fast", "plain"]
    );
    let Timings {
        total_seconds,
        phases,
        tested_mutants,
        effort,
    } = whole.timings;
    assert_eq!((total_seconds, tested_mutants), (3.0, 3));
    assert_eq!(
        Vec::from_iter(phases.iter().map(|it| it.seconds)),
        [3.0, 2.0, 3.0]
    );
    assert_eq!(
        (
            effort.floor_seconds,
            effort.import_mutants,
            effort.import_seconds
        ),
        (5.0, 5, 5.0)
    );
}

#[test]
fn without_a_score_the_reason_is_that_of_a_shard_that_went_wrong() {
    let reason = |second: Status, is_partial| {
        let mut shards = shards();
        for (shard, status) in shards.iter_mut().zip([Status::Unviable, second]) {
            (shard.mutants[0].status, shard.reason) = (status, Some(format!("{status:?}")));
            tally(shard);
        }
        shards[1].partial = is_partial;
        merged(shards).unwrap().reason.unwrap()
    };
    assert_eq!(reason(Status::Ignored, false), "Unviable");
    assert_eq!(reason(Status::Error, false), "Error");
    assert_eq!(reason(NotRun, true), "NotRun");
}

#[test]
fn reports_that_are_not_all_the_shards_of_one_run_are_refused() {
    fn second(shards: &mut [Report]) -> &mut ShardReport {
        shards[1].shard.as_mut().unwrap()
    }
    let changes: [fn(&mut Vec<Report>); 15] = [
        Vec::clear,
        |it| it[1].shard = None,
        |it| second(it).index = 0,
        |it| second(it).index = 3,
        |it| second(it).index = 1,
        |it| second(it).count = 3,
        |it| second(it).plan.clear(),
        |it| it[1].tool_version.push('1'),
        |it| it[1].commit = Some("other".into()),
        |it| it[1].seed = 1,
        |it| it[1].gate_rules.min_score = Some(1.0),
        |it| it[1].counts.not_run = 1,
        |it| it[1].mutants[0].id = it[0].mutants[0].id.clone(),
        |it| {
            it.iter_mut()
                .flat_map(|it| &mut it.shard)
                .for_each(|it| it.count = 13)
        },
        |it| drop(it.remove(0)),
    ];
    let refusal = |change: fn(&mut Vec<Report>)| {
        let mut shards = shards();
        change(&mut shards);
        said(merged(shards).unwrap_err())
    };
    insta::assert_snapshot!(changes.map(refusal).concat());
}
