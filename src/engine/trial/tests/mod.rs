//! The judge against a fake runner.

mod costs;
mod early;
mod examples;
mod fake;
mod properties;

use std::collections::BTreeMap;
use std::path::Path;

use parking_lot::Mutex;

use super::{Judge, KillHistory, PendingMutant, Schedule, Surroundings, Workers};
use crate::model::{Effects, Effort, Event, Mutant, Verdict};
use crate::runner::TestRunner;
use crate::sandbox::{Stop, WritePolicy};
use fake::{FakeRunner, Log, Model};

struct Judged {
    verdicts: Vec<Verdict>,
    notices: Vec<String>,
    effort: Effort,
    log: Log,
}

fn judge(model: &Model) -> Judged {
    let log = Mutex::default();
    let touches_state =
        |number: usize| model.mutants[number].leaks || model.mutants[number].undoes_leaks;
    let effects = (0..model.mutants.len()).map(|it| match touches_state(it) {
        true => Effects::on("the state"),
        false => Effects::NONE,
    });
    let runner = Box::new(FakeRunner::new(model, &log));
    let partial = (model.likely_tests > 0).then(|| Box::new(FakeRunner::new(model, &log)));
    let judged = judge_early(partial, vec![vec![runner]], &Vec::from_iter(effects), 1);
    Judged {
        log: log.into_inner(),
        ..judged
    }
}

/// There is a mutant for each of `effects`, and the packages take turns to have one.
fn judge_with(
    packages: Vec<Vec<Box<dyn TestRunner + '_>>>,
    effects: &[Effects],
    workers: usize,
) -> Judged {
    judge_early(None, packages, effects, workers)
}

/// The `partial` suite goes before the first runner.
fn judge_early(
    mut partial: Option<Box<FakeRunner>>,
    packages: Vec<Vec<Box<dyn TestRunner + '_>>>,
    effects: &[Effects],
    workers: usize,
) -> Judged {
    let mutants = Mutant::examples("m.py", &"a + b\n".repeat(effects.len()));
    let notices = Mutex::new(Vec::new());
    let around = Surroundings {
        is_comparison_ahead: false,
        workers: Workers::new(workers),
        confirms: true,
        demands: Default::default(),
        idle: &Default::default(),
        end_orphans: || {},
        notices: Mutex::default(),
        provisional: Mutex::default(),
        stop: &Stop::default(),
        writes: &WritePolicy::new(Path::new("/project"), &[]),
        emit: &|event| {
            if let Event::Notice(text) = event {
                notices.lock().push(text);
            }
        },
    };
    let subject = |(number, mutant)| PendingMutant {
        mutant,
        package: number % packages.len(),
        effects: effects[number],
        last_killer: None,
    };
    let pending = Vec::from_iter(mutants.iter().enumerate().map(subject));
    let mut suites = BTreeMap::<_, Vec<_>>::new();
    for (package, runners) in packages.into_iter().enumerate() {
        for runner in runners {
            let (all, history) = (Vec::from_iter(&pending), KillHistory::default());
            let judge = match partial.take() {
                Some(it) => super::early::run(it, &all, &history, &around, || Ok(runner)).unwrap(),
                None => Judge::new(runner, &around),
            };
            suites.entry(package).or_default().push(judge);
        }
    }
    let schedule = Schedule::new(&pending, &suites, KillHistory::default(), &around);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(workers).build();
    pool.unwrap().install(|| schedule.until_done()).unwrap();
    let (verdicts, effort) = schedule.finish();
    Judged {
        verdicts: verdicts.into_iter().map(Option::unwrap).collect(),
        notices: notices.lock().clone(),
        effort,
        log: Log::default(),
    }
}
