//! Runs the suite without a mutant: is it green, and which test reaches which site?

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::bench::{Bench, Job, Run};
use super::programs::Kind;
use super::switchboard::IfFit;
use crate::lang::Context;
use crate::lang::rust::build::Workshop;
use crate::lang::rust::output;
use crate::model::Result;

pub struct Reach {
    /// First each program as a whole, in their order; then the tests that pass by themselves.
    pub tests: Vec<Test>,
    /// For each site, the tests that execute it.
    pub by_site: Vec<Vec<usize>>,
    pub has_tests: bool,
}

pub struct Test {
    pub program: usize,
    /// `None` for the whole program.
    pub name: Option<String>,
    pub wall: Duration,
    pub ticks: u64,
}

struct Recorder<'a> {
    bench: &'a Bench,
    workshop: &'a Workshop,
    context: &'a Context<'a>,
}

type Task = (usize, Option<String>);

impl Reach {
    pub fn record(
        bench: &Bench,
        sites: usize,
        workshop: &Workshop,
        context: &Context,
    ) -> IfFit<Self> {
        let recorder = Recorder {
            bench,
            workshop,
            context,
        };
        let untouched = bench.last_change();
        let mut wholes = Vec::new();
        for (index, program) in bench.programs.iter().enumerate() {
            // Workers will run the same test at once, so two do so now, to see if that is safe.
            let twins = vec![(index, None); bench.workers().min(2)];
            match recorder.run_all(&twins)?.pop() {
                Some(run) if run.passed => wholes.push(run),
                _ => {
                    return Ok(Err(format!(
                        "`{}` fails with fang's switches in it",
                        program.name
                    )));
                }
            }
        }
        if bench.last_change() != untouched {
            bench.take_turns(context);
        }
        let mut tasks = Vec::new();
        for (program, whole) in wholes.iter().enumerate() {
            let names = recorder.tests_worth_splitting(program, whole)?;
            tasks.extend(names.into_iter().map(|name| (program, Some(name))));
        }
        let singles = recorder.run_all(&tasks)?;

        let passes_nothing = |run: &Run| output::passed_count(&stdout(run)) == Some(0);
        let mut reach = Self {
            tests: Vec::new(),
            by_site: vec![Vec::new(); sites],
            has_tests: !wholes.iter().all(passes_nothing),
        };
        let (mut covered, mut needs_others) = (HashSet::new(), HashSet::new());
        for ((program, _), run) in tasks.iter().zip(&singles) {
            match run.passed {
                true => covered.extend(run.reading.executed.iter().map(|&site| (*program, site))),
                false => drop(needs_others.insert(*program)),
            }
        }
        // The whole program stands in for a test that fails by itself, and for unexplained reach.
        for (program, run) in wholes.iter().enumerate() {
            reach.add((program, None), run, |site| {
                needs_others.contains(&program) || !covered.contains(&(program, site))
            });
        }
        for (task, run) in tasks
            .into_iter()
            .zip(&singles)
            .filter(|(_, run)| run.passed)
        {
            reach.add(task, run, |_| true);
        }
        Ok(Ok(reach))
    }

    fn add(&mut self, (program, name): Task, run: &Run, counts: impl Fn(usize) -> bool) {
        for &site in run.reading.executed.iter().filter(|&&site| counts(site)) {
            self.by_site[site].push(self.tests.len());
        }
        self.tests.push(Test {
            program,
            name,
            wall: run.finished.wall,
            ticks: run.reading.ticks,
        });
    }
}

fn stdout(run: &Run) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(&run.finished.stdout)
}

impl Recorder<'_> {
    /// The names of a program's tests, if it has the standard harness and reaches any site.
    fn tests_worth_splitting(&self, program: usize, whole: &Run) -> Result<Vec<String>> {
        let program = &self.bench.programs[program];
        let is_standard = output::passed_count(&stdout(whole)).is_some();
        if program.kind != Kind::Target || !is_standard || whole.reading.executed.is_empty() {
            return Ok(Vec::new());
        }
        let list = program
            .launch
            .clone()
            .args(["--list", "--format=terse"])
            .keep_all_stdout();
        let limit = self.context.settings.testing.baseline_timeout;
        let listed = list.run(limit, &self.context.stop)?.stdout;
        let listed = String::from_utf8_lossy(&listed);
        let names = listed
            .lines()
            .filter_map(|line| line.strip_suffix(": test"));
        Ok(names.map(str::to_owned).collect())
    }

    /// Runs the tasks on all workers. One that fails only beside others makes them take turns.
    fn run_all(&self, tasks: &[Task]) -> Result<Vec<Run>> {
        let next = AtomicUsize::new(0);
        let work = |worker| {
            let mut runs = Vec::new();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(task) = tasks.get(index) else {
                    return runs;
                };
                runs.push((index, self.run(worker, task, false)));
            }
        };
        let mut runs: Vec<_> = std::thread::scope(|scope| {
            let workers = 0..self.bench.workers().min(tasks.len());
            let threads: Vec<_> = workers
                .map(|worker| scope.spawn(move || work(worker)))
                .collect();
            let joined = threads.into_iter().map(|thread| thread.join());
            joined
                .flat_map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        runs.sort_by_key(|(index, _)| *index);
        let settle = |(index, run): (usize, Result<Run>)| match run? {
            run if run.passed => Ok(run),
            _ => {
                let again = self.run(0, &tasks[index], true)?;
                if again.passed {
                    self.bench.take_turns(self.context);
                }
                Ok(again)
            }
        };
        runs.into_iter().map(settle).collect()
    }

    fn run(&self, worker: usize, (program, name): &Task, alone: bool) -> Result<Run> {
        let name = name.as_deref();
        let job = Job {
            program: *program,
            tests: name.as_slice(),
            switches: &[],
            leash: None,
            limit: self.context.settings.testing.baseline_timeout,
            alone,
        };
        self.bench.run(worker, job, self.workshop, self.context)
    }
}
