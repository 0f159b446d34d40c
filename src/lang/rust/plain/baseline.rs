//! Builds and runs the unedited suite through cargo: is it green, and how long does it take?

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::Plain;
use crate::lang::rust::build::{BuildDir, CfgLog};
use crate::lang::rust::output;
use crate::lang::steady::{self, Attempt, Failure};
use crate::lang::workers::side_by_side;
use crate::model::{Error, Event, Phase, Result};
use crate::sandbox::{Exit, Finished, Running};

#[derive(Clone, Copy, Default)]
pub struct Baseline {
    pub build: Duration,
    pub tests: Duration,
    pub has_slow_constant: bool,
    pub has_tests: bool,
}

impl Plain<'_> {
    /// The run's visible baseline, in as many build directories at once as its mutants will use.
    pub(super) fn measure_everywhere(&self, log: &CfgLog) -> Result<Baseline> {
        let (build_root, context) = (self.build_root, self.context);
        let begin = |phase| (context.emit)(Event::Phase { phase, steps: None });
        begin(Phase::Build);
        let built = build_root.in_build_dir(0, context, |build_dir| {
            let built = self.build_unedited(build_dir, Some(log))?;
            build_root.seed_from(build_dir);
            Ok(built)
        })?;
        build_root.open_build_dirs(context)?;
        let workers = (context.settings.testing.jobs).clamp(1, self.subjects.len().max(2));
        let build =
            |worker| build_root.in_build_dir(worker, context, |it| self.build_unedited(it, None));
        side_by_side(1..workers, build)?;
        begin(Phase::Baseline);
        self.settle(built, 0, workers)
    }

    /// For the fast engine, which has already seen whether tests can run side by side.
    pub(super) fn measure_in(&self, worker: usize) -> Result<Baseline> {
        let build = |build_dir: &mut BuildDir| self.build_unedited(build_dir, None);
        let built = self.build_root.in_build_dir(worker, self.context, build)?;
        self.settle(built, worker, 1)
    }

    /// With a `log`, progress is shown.
    fn build_unedited(&self, build_dir: &mut BuildDir, log: Option<&CfgLog>) -> Result<Baseline> {
        let watched = |launch| log.into_iter().fold(launch, |it, log| log.watch(it));
        let targets = self.selection.targets();
        self.rewrite_sources(build_dir)?;
        let _trust = build_dir.confinement.trust(Running::Build);
        if self.custom_command().is_some() {
            // Only running the command builds anything. Whether it passes is seen later.
            watched(self.test(build_dir, targets, false))
                .run(self.baseline_limit(), &self.context.stop)?;
            return Ok(Baseline::default());
        }
        let cargo = watched(build_dir.cargo(self.selection.build_args(targets)));
        let built = match log {
            Some(_) => build_dir.build(cargo, true, self.context)?,
            None => build_dir.build_edit(cargo, None, true, self.context)?,
        };
        if !built.succeeded() {
            let next_step = format!("Make it build for `{}`.", self.selection.command());
            let error = Error::new("the project does not build", next_step);
            return Err(error.with_output(built.output()));
        }
        Ok(Baseline {
            build: built.wall,
            has_slow_constant: built.has_slow_constant,
            ..Baseline::default()
        })
    }

    /// Writing the sources anew has them compiled, as they will be for each mutant.
    fn rewrite_sources(&self, build_dir: &mut BuildDir) -> Result<()> {
        build_dir.edit(&[])?;
        let mutants = self.subjects.iter().map(|it| &it.mutant);
        let sources: HashMap<_, _> = mutants.map(|it| (it.path(), &it.source)).collect();
        for (path, source) in sources {
            build_dir
                .copy
                .write(path, &source.edited_bytes(Vec::new()))?;
        }
        Ok(())
    }

    /// Runs the suite in so many build directories at once, from the `first` on.
    fn settle(&self, built: Baseline, first: usize, workers: usize) -> Result<Baseline> {
        let constraints = &self.build_root.constraints;
        let last_red = Mutex::new(String::new());
        let attempt = |seat: steady::Seat| {
            let excused = &constraints.flaky() | &seat.conditions.flaky;
            let run = |build_dir: &mut BuildDir| self.run_unedited(build_dir, &excused);
            let finished = self
                .build_root
                .in_build_dir(first + seat.worker, self.context, run)?;
            if self.passed(&finished, &excused) {
                return Ok(Attempt::Green(finished));
            }
            *last_red.lock().unwrap_or_else(PoisonError::into_inner) = finished.output();
            let stdout = String::from_utf8_lossy(&finished.stdout);
            // A command of the user's own cannot be told to carry on after a flaky test.
            let is_cargo = self.custom_command().is_none();
            Ok(Attempt::Red(Failure {
                test: output::culprit(&finished, &excused).filter(|_| is_cargo),
                passed_before: output::passed_tests(&stdout).collect(),
            }))
        };
        let Some((runs, conditions)) = steady::baseline(workers, self.context, attempt)? else {
            let printed = last_red.lock().unwrap_or_else(PoisonError::into_inner);
            return Err(Error::new(
                format!("`{}` fails before any mutant", self.command()),
                "Make the tests pass first. They run in a copy, under --max-memory.",
            )
            .with_output(output::without_passes(&printed)));
        };
        let finished = &runs[0];
        steady::fits_own_timeout(self.context, finished.wall)?;
        constraints.adopt(conditions, workers);
        Ok(Baseline {
            tests: finished.wall,
            has_tests: !output::ran_no_test(&finished.output()),
            ..built
        })
    }

    fn run_unedited(
        &self,
        build_dir: &mut BuildDir,
        excused: &BTreeSet<String>,
    ) -> Result<Finished> {
        match self.custom_command() {
            Some(_) => self.rewrite_sources(build_dir)?,
            None => build_dir.clean()?,
        }
        let _trust = build_dir.confinement.trust(Running::Baseline);
        let launch = self.test(build_dir, self.selection.targets(), !excused.is_empty());
        let run = |_| launch.run(self.baseline_limit(), &self.context.stop);
        let finished = self.build_root.constraints.run(false, run)?;
        build_dir.copy.home().keep_additions();
        if finished.exit == Exit::TimedOut {
            return Err(Error::new(
                format!("`{}` ran out of time before any mutant", self.command()),
                "Raise --baseline-timeout, or mend the test that hangs.",
            )
            .with_output(output::without_passes(&finished.output())));
        }
        Ok(finished)
    }

    fn command(&self) -> String {
        let custom = self.custom_command();
        custom.map_or_else(|| self.selection.command(), str::to_owned)
    }
}
