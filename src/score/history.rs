//! Compares a run with earlier ones of the same scope, and advises when to stop.

use super::{rounded, score};
use crate::model::{KeptRun, LoopAdvice, Phase, Report, RunKind, RunSummary, Standing, Status};

const LEAST_GAIN: f64 = 5.0;
const MOST_ROUNDS: usize = 3;

/// The history's entry for a report. `earlier` is oldest first.
pub fn entry(report: &Report, number: u64, earlier: &[KeptRun]) -> KeptRun {
    let shard = report.shard.as_ref().map(|it| (it.index, it.count));
    let scope_id = (!report.interrupted).then(|| format!("{} {shard:?}", report.scope_id));
    let mut hasher = blake3::Hasher::new();
    let judged = report.mutants.iter().filter(|m| m.status != Status::NotRun);
    judged.for_each(|mutant| _ = hasher.update(mutant.id.0.as_bytes()));
    let mut run = KeptRun {
        summary: RunSummary {
            number,
            timestamp: report.timestamp.clone(),
            commit: report.commit.clone(),
            scope: report.scope.clone(),
            kind: report.retest.as_ref().map_or(RunKind::Full, |it| it.kind),
            round: 0,
            score: report.score,
            change: None,
            survivors: report.counts.undetected(),
            lost_kills: report.lost_kills.len(),
            tests_added: None,
            partial: report.partial,
            counts: report.counts,
        },
        scope_id,
        mutants_id: hasher.finalize().to_hex()[..16].to_owned(),
        first_run: number,
        test_functions: report.test_functions,
        timings: report.timings.clone(),
    };
    let is_alike = |other: &&KeptRun| other.scope_id.is_some() && other.scope_id == run.scope_id;
    if let Some(before) = earlier.iter().rfind(is_alike) {
        run.summary = compared(&run, before);
        // Other mutants mean other code, and so a new task.
        if run.summary.kind != RunKind::Full || run.mutants_id == before.mutants_id {
            run.first_run = before.first_run;
            // Checking on one mutant is part of a round, and would never gain enough to be one.
            let is_round = run.summary.kind != RunKind::Named;
            run.summary.round = before.summary.round + usize::from(is_round);
        }
    }
    run
}

fn compared(run: &KeptRun, before: &KeptRun) -> RunSummary {
    let exact = |run: &KeptRun| run.summary.score.and(score(&run.summary.counts));
    let scores = exact(run).zip(exact(before));
    let tests = run.test_functions.zip(before.test_functions);
    RunSummary {
        change: scores.map(|(now, then)| rounded(now - then)),
        tests_added: tests.map(|(now, then)| now as i64 - then as i64),
        ..run.summary.clone()
    }
}

/// Of the last of `runs`.
pub fn standing(runs: &[KeptRun]) -> Option<Standing> {
    let last = runs.last()?;
    let is_round = |run: &&KeptRun| {
        run.first_run == last.first_run
            && (run.summary.kind != RunKind::Named || run.summary.number == run.first_run)
    };
    let kept = Vec::from_iter(runs.iter().filter(is_round));
    let first = kept.first().map(|first| match first.summary.round {
        0 => RunSummary {
            change: None,
            tests_added: None,
            ..first.summary.clone()
        },
        _ => first.summary.clone(),
    });
    let later = kept.windows(2).map(|pair| compared(pair[1], pair[0]));
    let rounds = Vec::from_iter(first.into_iter().chain(later));
    Some(Standing {
        advice: advice(&last.summary, &rounds),
        run: last.summary.clone(),
        rounds,
    })
}

fn advice(run: &RunSummary, rounds: &[RunSummary]) -> LoopAdvice {
    let own_round = rounds.last().filter(|round| round.number == run.number);
    let (stop, reason) = match (run.survivors, own_round.and_then(|round| round.change)) {
        _ if run.lost_kills > 0 => (false, "the change's tests have lost kills".to_owned()),
        (0, _) if run.partial || run.counts.error > 0 => {
            (false, "some mutants have no verdict yet".to_owned())
        }
        (0, _) if run.score.is_none() => (true, "there is nothing to score".to_owned()),
        (0, _) if run.counts.listed() < run.counts.in_scope => {
            (true, "no survivor is left in the sample".to_owned())
        }
        (0, _) => (true, "no survivor is left".to_owned()),
        (_, Some(gain)) if gain < LEAST_GAIN => {
            (true, format!("this round gained under {LEAST_GAIN} points"))
        }
        _ if run.round >= MOST_ROUNDS => (true, format!("{} rounds have passed", run.round)),
        (1, _) => (false, "1 survivor is left".to_owned()),
        (left, _) => (false, format!("{left} survivors are left")),
    };
    LoopAdvice { stop, reason }
}

/// The seconds that a plan would take at the pace of the last run that tested anything.
pub fn estimate(plan: &Report, runs: &[KeptRun]) -> Option<f64> {
    // Survivors cost more than other mutants, so a retest is only the second choice.
    let paced = runs.iter().filter(|run| run.timings.tested_mutants > 0);
    let run = paced.max_by_key(|run| run.summary.kind == RunKind::Full)?;
    let timings = &run.timings;
    let once = [Phase::Plan, Phase::Build, Phase::Baseline].map(Phase::name);
    let phases = timings.phases.iter();
    let fixed = phases.filter(|phase| once.contains(&phase.name.as_str()));
    let fixed: f64 = fixed.map(|phase| phase.seconds).sum();
    let each = (timings.total_seconds - fixed).max(0.0) / timings.tested_mutants as f64;
    (plan.counts.not_run > 0).then(|| rounded(fixed + each * plan.counts.not_run as f64))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::example::mutant;
    use crate::model::{Counts, PhaseTime, RetestReport};
    use crate::score::tests::counts;
    use RunKind::{Full, Named, Survivors};

    /// Each run is its scope, its kind, and how many of 100 mutants are killed.
    fn history(runs: &[(&str, RunKind, usize)]) -> Vec<KeptRun> {
        let mut kept = Vec::new();
        for (number, &(scope, kind, killed)) in (1..).zip(runs) {
            let retest = RetestReport {
                kind,
                of_run: None,
                tested: Vec::new(),
                now_detected: Vec::new(),
                unfinished: 0,
                removed: 0,
                added: 0,
            };
            let report = Report {
                scope_id: scope.into(),
                counts: counts(killed, 100 - killed),
                score: Some(killed as f64),
                retest: (kind != Full).then_some(retest),
                test_functions: Some(killed),
                ..Report::default()
            };
            kept.push(entry(&report, number, &kept));
        }
        kept
    }

    #[track_caller]
    fn check(runs: &[(&str, RunKind, usize)], stop: bool, reason: &str) {
        let advice = standing(&history(runs)).unwrap().advice;
        assert_eq!((advice.stop, advice.reason.as_str()), (stop, reason));
    }

    #[test]
    fn only_like_scopes_are_compared() {
        let runs = history(&[("a", Full, 50), ("b", Full, 90), ("a", Full, 47)]);
        let changes = runs.iter().map(|run| &run.summary);
        let changes = Vec::from_iter(changes.map(|run| (run.change, run.tests_added)));
        assert_eq!(
            changes,
            [(None, None), (None, None), (Some(-3.0), Some(-3))]
        );
    }

    #[test]
    fn the_loop_ends_without_survivors_without_gain_or_after_three_rounds() {
        let round = |killed| ("a", Survivors, killed);
        let first = ("a", Full, 50);
        check(&[first], false, "50 survivors are left");
        check(&[first, round(100)], true, "no survivor is left");
        check(
            &[first, round(54)],
            true,
            "this round gained under 5 points",
        );
        check(
            &[first, round(55), round(60)],
            false,
            "40 survivors are left",
        );
        check(
            &[first, round(55), round(60), round(70)],
            true,
            "3 rounds have passed",
        );
    }

    #[test]
    fn no_survivor_is_an_end_only_once_every_mutant_has_a_verdict() {
        let advice = |change: fn(&mut RunSummary)| {
            let mut runs = history(&[("a", Full, 100)]);
            change(&mut runs[0].summary);
            let LoopAdvice { stop, reason } = standing(&runs).unwrap().advice;
            format!("{stop}: {reason}")
        };
        let unfinished = "false: some mutants have no verdict yet";
        assert_eq!(advice(|it| it.partial = true), unfinished);
        assert_eq!(advice(|it| it.counts.error = 1), unfinished);
        assert_eq!(
            advice(|it| it.score = None),
            "true: there is nothing to score"
        );
        assert_eq!(
            advice(|it| it.counts.in_scope += 1),
            "true: no survivor is left in the sample"
        );
        assert_eq!(advice(|it| it.survivors = 1), "false: 1 survivor is left");
    }

    #[test]
    fn other_mutants_or_an_interrupt_start_a_new_task() {
        let rounds_after = |second: &[Status], interrupted| {
            let report = |statuses: &[Status]| Report {
                mutants: (statuses.iter().zip(1..))
                    .map(|(&it, line)| mutant(it, line, "«a»", ""))
                    .collect(),
                counts: counts(1, 1),
                score: Some(50.0),
                test_functions: Some(1),
                ..Report::default()
            };
            let first = entry(&report(&[Status::Killed]), 1, &[]);
            let second = Report {
                interrupted,
                ..report(second)
            };
            let second = entry(&second, 2, std::slice::from_ref(&first));
            let rounds = standing(&[first, second]).unwrap().rounds;
            Vec::from_iter(
                rounds
                    .iter()
                    .map(|it| (it.round, it.change, it.tests_added)),
            )
        };
        let (start, next) = ((0, None, None), (1, Some(0.0), Some(0)));
        assert_eq!(
            rounds_after(&[Status::Killed, Status::NotRun], false),
            [start, next]
        );
        assert_eq!(
            rounds_after(&[Status::Killed, Status::Killed], false),
            [start]
        );
        assert_eq!(rounds_after(&[Status::Killed], true), [start]);
    }

    #[test]
    fn a_named_retest_counts_towards_the_next_round() {
        let runs = [("a", Full, 50), ("a", Named, 53), ("a", Survivors, 56)];
        check(&runs[..2], false, "47 survivors are left");
        let rounds = standing(&history(&runs)).unwrap().rounds;
        let rounds = Vec::from_iter(rounds.iter().map(|run| (run.round, run.change)));
        assert_eq!(rounds, [(0, None), (1, Some(6.0))]);
    }

    #[test]
    fn an_estimate_is_the_set_up_and_the_pace_of_the_last_full_run() {
        let mut runs = history(&[("a", Full, 50), ("a", Survivors, 60), ("a", Full, 60)]);
        for (run, tested) in runs.iter_mut().zip([100, 5, 0]) {
            (run.timings.total_seconds, run.timings.tested_mutants) = (12.0, tested);
            let (name, seconds) = ("baseline".into(), 2.0);
            run.timings.phases.push(PhaseTime { name, seconds });
        }
        let plan = Report {
            counts: Counts::of(30, [Status::NotRun; 30]),
            ..Report::default()
        };
        assert_eq!(estimate(&plan, &runs), Some(5.0));
        assert_eq!(estimate(&plan, &runs[2..]), None);
        assert_eq!(estimate(&Report::default(), &runs), None);
    }
}
