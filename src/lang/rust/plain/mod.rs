//! The plain engine: a real edit, a build, and the whole suite.

mod baseline;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use super::build::{
    BuildDir, BuildRoot, Built, CfgLog, Subject, breakdown, is_breakdown, relevant_reads,
};
use super::discover::Selection;
use super::output;
use crate::lang::refusal::unless_refused;
use crate::lang::{Batch, Context, EngineKind, GroupRun, Tests};
use crate::model::{Error, Mutant, MutantId, Result, Verdict};
use crate::sandbox::{Exit, Finished, Launch};
use baseline::Baseline;

/// Cargo's runner caps tests exactly. This wider cap is for what a script starts by itself.
const LEAST_OUTER_CAP: u64 = 4 << 30;
const SLOWDOWN_ALLOWED: u32 = 5;
const TEST_SLACK: Duration = Duration::from_secs(2);
const BUILD_SLACK: Duration = Duration::from_secs(10);

pub struct Plain<'a> {
    pub build_root: &'a BuildRoot,
    pub member: usize,
    pub subjects: Vec<Subject>,
    pub context: &'a Context<'a>,
    selection: Selection,
    left_out: HashMap<MutantId, Verdict>,
    baseline: OnceLock<Result<Baseline>>,
}

impl<'a> Plain<'a> {
    pub fn new(
        build_root: &'a BuildRoot,
        member: usize,
        subjects: Vec<Subject>,
        context: &'a Context<'a>,
    ) -> Self {
        let workspace = &build_root.workspace;
        Self {
            selection: workspace.select(&workspace.testers_of(member), context.settings),
            left_out: HashMap::new(),
            baseline: OnceLock::new(),
            build_root,
            member,
            subjects,
            context,
        }
    }

    /// Runs the baseline now. Otherwise the first mutant that needs it does.
    pub fn with_baseline(mut self) -> Result<Self> {
        let log = CfgLog::start(self.build_root, 0, &self.subjects)?;
        let baseline = self.measure_everywhere(&log)?;
        if !baseline.has_tests && self.build_root.workspace.members.len() == 1 {
            return Err(self.no_tests());
        }

        self.left_out = log.left_out(self.build_root, &self.subjects);
        self.baseline = OnceLock::from(Ok(baseline));
        Ok(self)
    }

    pub fn no_tests(&self) -> Error {
        Error::new(
            format!("`{}` finds no tests", self.selection.command()),
            "Write a test, or give the command that runs them with --test-command.",
        )
    }

    /// The verdict of these edits together. `first` is cargo's flag for a target whose tests are
    /// likely to fail, which then saves building the others.
    pub fn judge(&self, worker: usize, edits: &[&Mutant], first: Option<&str>) -> Result<Verdict> {
        let baseline = self
            .baseline
            .get_or_init(|| self.measure_in(worker))
            .clone()?;
        self.build_root
            .in_build_dir(worker, self.context, |build_dir| {
                build_dir.edit(edits)?;
                if let Some(flag) = first {
                    let verdict = self.attempt(build_dir, edits, &[flag.to_owned()], &baseline)?;
                    if !matches!(verdict, Verdict::Survived { .. }) {
                        return Ok(verdict);
                    }
                }
                self.attempt(build_dir, edits, self.selection.targets(), &baseline)
            })
    }

    fn attempt(
        &self,
        build_dir: &mut BuildDir,
        edits: &[&Mutant],
        targets: &[String],
        baseline: &Baseline,
    ) -> Result<Verdict> {
        let judge = |build_dir: &mut BuildDir, patience| {
            build_dir.confinement.take_refusal();
            let verdict = self.build_and_test(build_dir, targets, baseline, patience)?;
            Ok(unless_refused(
                verdict,
                build_dir.confinement.take_refusal(),
            ))
        };
        let verdict = judge(build_dir, 1)?;
        if verdict != Verdict::Timeout {
            return Ok(verdict);
        }
        // The machine may have been busy, or this build directory may have had dependencies to build.
        build_dir.edit(&[])?;
        match self.custom_command() {
            Some(_) => drop(
                self.test(build_dir, targets, false)
                    .run(self.baseline_limit(), &self.context.stop)?,
            ),
            None => {
                let cargo = build_dir.cargo(self.selection.build_args(targets));
                build_dir.build_edit(cargo, None, true, self.context)?;
            }
        }
        build_dir.edit(edits)?;
        judge(build_dir, 2)
    }

    fn build_and_test(
        &self,
        build_dir: &mut BuildDir,
        targets: &[String],
        baseline: &Baseline,
        patience: u32,
    ) -> Result<Verdict> {
        let testing = &self.context.settings.testing;
        if self.custom_command().is_none() {
            let limit = (baseline.build * SLOWDOWN_ALLOWED + BUILD_SLACK) * patience;
            let cargo = build_dir.cargo(self.selection.build_args(targets));
            let built = build_dir.build_edit(
                cargo,
                Some(limit),
                baseline.has_slow_constant,
                self.context,
            )?;
            if let Some(verdict) = verdict_of_build(&built, baseline) {
                return Ok(verdict);
            }
            // The build did without whatever it was refused, such as an entry in a compiler cache.
            build_dir.confinement.take_refusal();
        }
        let limit = (baseline.tests * SLOWDOWN_ALLOWED + TEST_SLACK) * patience;
        let cap = testing.max_memory.map(|cap| cap.max(LEAST_OUTER_CAP));
        let (constraints, stop) = (&self.build_root.constraints, &self.context.stop);
        let excused = constraints.flaky();
        let launch = self
            .test(build_dir, targets, !excused.is_empty())
            .memory_cap(cap);
        let run = || {
            let finished = constraints.run(patience > 1, |_| {
                launch.run(testing.timeout.or(Some(limit)), stop)
            })?;
            match self.passed(&finished, &excused) {
                true => Ok(Verdict::Survived { confirmed: true }),
                false => verdict_of_failure(&finished, &excused),
            }
        };
        match run()? {
            // One failure may be a flake.
            Verdict::Killed { .. } | Verdict::Crashed { .. } => {
                build_dir.clean().and_then(|()| run())
            }
            verdict => Ok(verdict),
        }
    }

    fn passed(&self, finished: &Finished, excused: &BTreeSet<String>) -> bool {
        match self.custom_command() {
            Some(_) => finished.succeeded(),
            None if self.selection.is_nextest() => output::is_green_in_nextest(finished, excused),
            None => output::is_green(finished, excused),
        }
    }

    fn baseline_limit(&self) -> Option<Duration> {
        self.context.settings.testing.baseline_timeout
    }

    fn custom_command(&self) -> Option<&str> {
        self.build_root.workspace.shell_command.as_deref()
    }

    /// With `carry_on`, a failing test program does not keep the later ones from running.
    fn test(&self, build_dir: &BuildDir, targets: &[String], carry_on: bool) -> Launch {
        let launch = match self.custom_command() {
            Some(command) => {
                let settings = self.context.settings;
                let folder = settings
                    .testing
                    .working_dir
                    .as_ref()
                    .unwrap_or(&settings.project);
                build_dir
                    .environment(Launch::shell(command).cwd(&build_dir.copy.counterpart(folder)))
            }
            None => {
                let flags = carry_on.then_some("--no-fail-fast");
                build_dir.cargo(self.selection.run_args(targets, flags.as_slice()))
            }
        };
        build_dir.copy.home().enter(launch)
    }
}

fn verdict_of_build(built: &Built, baseline: &Baseline) -> Option<Verdict> {
    let unviable = |detail| Some(Verdict::Unviable { detail });
    match built.exit {
        Exit::Code(0) => None,
        Exit::TimedOut if built.has_slow_constant && !baseline.has_slow_constant => {
            unviable("the evaluation of a constant does not end".to_owned())
        }
        Exit::TimedOut => Some(Verdict::Timeout),
        Exit::Code(_) | Exit::Signal(_) => unviable(built.summary()),
    }
}

fn verdict_of_failure(finished: &Finished, excused: &BTreeSet<String>) -> Result<Verdict> {
    let stderr = String::from_utf8_lossy(&finished.stderr);
    let by = output::culprit(finished, excused);
    let line_with = |text: &str| stderr.lines().find(|line| line.contains(text));
    let does_not_build = line_with("error: could not compile `").is_some();
    Ok(match finished.exit {
        Exit::TimedOut => Verdict::Timeout,
        _ if by.is_some() => Verdict::Killed { by },
        _ if stderr.contains("fang-shim-failed") || (does_not_build && is_breakdown(&stderr)) => {
            return Err(breakdown(finished.output()));
        }
        _ if does_not_build => Verdict::Unviable {
            detail: line_with("error").unwrap_or_default().to_owned(),
        },
        Exit::Signal(signal) => output::crash(signal, &stderr),
        Exit::Code(_) => match output::signal_of_test(&stderr) {
            Some(signal) => output::crash(signal, &stderr),
            None => Verdict::Killed { by },
        },
    })
}

impl Batch for Plain<'_> {
    fn engine(&self) -> EngineKind {
        EngineKind::Plain
    }

    fn leaves_tests_out(&self) -> bool {
        !self.build_root.constraints.flaky().is_empty()
    }

    fn files_read(&self) -> Vec<PathBuf> {
        relevant_reads(
            self.build_root.files_read(),
            &self.build_root.workspace,
            self.member,
        )
    }

    fn confirmation_time(&self) -> Duration {
        let baseline = self.baseline.get().and_then(|it| it.as_ref().ok());
        baseline.map(|it| it.tests).unwrap_or_default()
    }

    fn try_one(&self, worker: usize, mutant: &Mutant, _: Tests) -> Result<Verdict> {
        match self.left_out.get(&mutant.id) {
            Some(verdict) => Ok(verdict.clone()),
            None => self.judge(worker, &[mutant], None),
        }
    }

    fn confirm(&self, worker: usize, group: &[&Mutant]) -> Result<GroupRun> {
        // Nothing shows which sites executed, so only an edit that stood alone is confirmed.
        let executed = vec![group.len() == 1; group.len()];
        Ok(GroupRun::of(self.judge(worker, group, None)?, executed))
    }
}
