//! Cargo, or the user's own command, against real edits.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;

use super::build::{
    BuildDir, BuildRoot, CfgLog, PlacedMutant, breakdown, is_breakdown, relevant_reads,
};
use super::discover::Selection;
use super::output;
use crate::model::{
    Edit, Error, Event, Mutant, MutantId, Phase, Result, SkippedTest, Source, Span,
};
use crate::runner::baseline::{SourceText, Timing};
use crate::runner::workers::side_by_side;
use crate::runner::{
    Baseline, Collected, CommandHost, CommandRun, Content, Context, Cost, Execution, Failure,
    FailureKind, Outcome, ShellRunner, TestId,
};
use crate::sandbox::{Exit, Finished, Launch, Running};

/// Cargo's runner caps tests exactly. This wider cap is for what a script starts by itself.
const LEAST_OUTER_CAP: u64 = 4 << 30;
/// An edit may take this much longer to build than the first, unedited build did.
const BUILD_SLACK: Duration = Duration::from_secs(2);
/// Rustfmt and clippy object to this, and it runs no code.
pub const REFORMATTING: &str = "\n\n\n\n   const _:()={let  Unused=0;};\n\n\n";

pub struct Cargo<'a> {
    pub build_root: &'a BuildRoot,
    pub member: usize,
    pub subjects: Vec<PlacedMutant>,
    /// The mutated files, which may belong to another workspace.
    sources: BTreeMap<&'a str, &'a Source>,
    pub context: &'a Context<'a>,
    /// The mutated package, if its code runs while other crates are built.
    pub build_time_package: Option<&'a str>,
    /// Tests that its baseline leaves out, since another has found them flaky or form checks.
    pub left_out: BTreeSet<TestId>,
    selection: Selection,
    not_compiled: HashMap<MutantId, String>,
    /// The first unedited build for each choice of targets.
    first_builds: Mutex<HashMap<Vec<String>, FirstBuild>>,
    has_run_a_test: AtomicBool,
    skipped: Mutex<BTreeSet<SkippedTest>>,
}

#[derive(Clone, Copy)]
struct FirstBuild {
    wall: Duration,
    has_slow_constant: bool,
}

/// The test target that cargo's `flag` names, or else the whole suite.
struct TestTarget<'a> {
    cargo: &'a Cargo<'a>,
    flag: Option<&'a str>,
}

impl<'a> Cargo<'a> {
    pub fn new(
        build_root: &'a BuildRoot,
        member: usize,
        subjects: Vec<PlacedMutant>,
        mutants: &[&'a Mutant],
        build_time_package: Option<&'a str>,
        context: &'a Context<'a>,
    ) -> Self {
        let workspace = &build_root.workspace;
        Self {
            selection: workspace.select(&workspace.testers_of(member), context.settings),
            sources: mutants.iter().map(|it| (it.path(), &*it.source)).collect(),
            left_out: BTreeSet::new(),
            not_compiled: HashMap::new(),
            first_builds: Mutex::default(),
            has_run_a_test: AtomicBool::new(false),
            skipped: Mutex::default(),
            build_root,
            member,
            subjects,
            build_time_package,
            context,
        }
    }

    /// The plain engine: builds, and runs the baseline on as many workers as `mutants` will use.
    pub fn into_runner(mut self, mutants: usize) -> Result<ShellRunner<Self>> {
        let (build_root, context) = (self.build_root, self.context);
        let log = CfgLog::start(build_root, 0, &self.subjects)?;
        let begin = |phase| (context.emit)(Event::Phase { phase, steps: None });
        begin(Phase::Build);
        let targets = self.selection.targets();
        build_root.in_build_dir(0, context, |dir| {
            self.build_unedited(dir, targets, SourceText::Reformatted, Some(&log))?;
            build_root.seed_from(dir);
            Ok(())
        })?;
        self.not_compiled = log.left_out(build_root, &self.subjects);
        let workers = (context.settings.testing.jobs).clamp(1, mutants.max(2));
        build_root.open_build_dirs(workers, context)?;
        let build =
            |dir: &mut BuildDir| self.build_unedited(dir, targets, SourceText::Reformatted, None);
        side_by_side(1..workers, |worker| {
            build_root.in_build_dir(worker, context, build)
        })?;
        begin(Phase::Baseline);
        let runner = ShellRunner::start(self, workers, context)?;
        let host = runner.host();
        let has_tests = host.has_run_a_test.load(Relaxed) || !host.skipped.lock().is_empty();
        match has_tests || build_root.workspace.members.len() > 1 {
            true => Ok(runner),
            false => Err(host.no_tests()),
        }
    }

    /// For the fast engine, which has already seen whether tests can run side by side.
    pub fn run_baseline_on(&self, worker: usize, flag: Option<&str>) -> Result<Baseline> {
        let target = TestTarget { cargo: self, flag };
        ShellRunner::run_baseline(
            &target,
            worker..worker + 1,
            Timing::AmongTrials,
            self.context,
        )
    }

    pub fn no_tests(&self) -> Error {
        Error::new(
            format!("`{}` finds no tests", self.selection.command()),
            "Write a test, or give the command that runs them with --test-command.",
        )
        .for_lack_of_tests()
    }

    /// Like `execute`, but with only the test target that cargo's `flag` names, if there is one.
    pub fn execute_target(
        &self,
        worker: usize,
        run: &CommandRun,
        flag: Option<&str>,
    ) -> Result<Execution> {
        let flag = flag.map(|it| [it.to_owned()]);
        let targets = flag.as_ref().map_or(self.selection.targets(), |it| it);
        let (build_root, context) = (self.build_root, self.context);
        match run.content {
            Content::Baseline(text) => build_root.in_build_dir(worker, context, |dir| {
                match self.custom_command() {
                    // Its time must include the build that each mutant will need.
                    Some(_) => dir.repair().and_then(|()| self.write_sources(dir, text))?,
                    None => self.build_unedited(dir, targets, text, None)?,
                }
                let _trust = dir.confinement.trust(Running::Baseline);
                let execution = self.test(dir, targets, run)?;
                dir.copy.home().keep_additions();
                self.has_run_a_test
                    .fetch_or(!output::ran_no_test(&execution.output), Relaxed);
                Ok(execution)
            }),
            Content::Edits([]) => {
                let control = |dir: &mut BuildDir| {
                    dir.edit(&[])?;
                    self.build_without_limit(dir, targets)?;
                    let execution = self.test(dir, targets, run)?;
                    dir.may_be_damaged &= execution.outcome != Outcome::Passed;
                    Ok(execution)
                };
                // In a directory of its own, a control spares the edit's directory two builds.
                match self.may_be_damaged(worker)? {
                    true => build_root.in_build_dir(worker, context, control),
                    false => build_root.in_control_dir(worker, context, control),
                }
            }
            Content::Edits(edits) => build_root.in_build_dir(worker, context, |dir| {
                match self.build_edits(dir, edits, targets, run)? {
                    None => {
                        let before = dir.files_of_tests();
                        let execution = self.test(dir, targets, run)?;
                        dir.may_be_damaged |=
                            execution.outcome != Outcome::Passed && dir.files_of_tests() != before;
                        Ok(execution)
                    }
                    Some(outcome) => Ok(Execution {
                        outcome,
                        wall: Duration::ZERO,
                        refusal: dir.confinement.take_refusal(),
                        passed: BTreeSet::new(),
                        output: String::new(),
                    }),
                }
            }),
        }
    }

    /// Whether only a control in the directory of the worker's edits shows that the tests pass there.
    pub fn may_be_damaged(&self, worker: usize) -> Result<bool> {
        self.build_root
            .in_build_dir(worker, self.context, |dir| Ok(dir.may_be_damaged))
    }

    /// With a `log`, progress is shown.
    fn build_unedited(
        &self,
        dir: &mut BuildDir,
        targets: &[String],
        text: SourceText,
        log: Option<&CfgLog>,
    ) -> Result<()> {
        let watched = |launch| log.into_iter().fold(launch, |it, log| log.watch(it));
        let is_built =
            dir.holds(&self.sources(text)) && self.first_builds.lock().contains_key(targets);
        self.write_sources(dir, text)?;
        if is_built && log.is_none() {
            return Ok(());
        }
        let _trust = dir.confinement.trust(Running::Build);
        if self.custom_command().is_some() {
            // Only running the command builds anything. Whether it passes is seen later.
            let limit = self.context.settings.testing.baseline_timeout;
            return watched(self.launch(dir, targets, false))
                .run(limit, &self.context.stop)
                .map(drop);
        }
        let cargo = watched(dir.cargo(self.selection.build_args(targets)));
        let built = match log {
            Some(_) => dir.build(cargo, true, self.context)?,
            None => dir.build_edit(cargo, None, true, self.context)?,
        };
        if !built.succeeded() {
            let next_step = format!("Make it build for `{}`.", self.selection.command());
            let error = Error::new("the project does not build", next_step);
            return Err(error.with_output(built.output()));
        }
        let first = FirstBuild {
            wall: built.wall,
            has_slow_constant: built.has_slow_constant,
        };
        self.first_builds
            .lock()
            .entry(targets.to_vec())
            .or_insert(first);
        Ok(())
    }

    /// All of them together, since one may have built what another needs too.
    fn first_build(&self) -> Option<FirstBuild> {
        let builds = self.first_builds.lock();
        builds.values().copied().reduce(|a, b| FirstBuild {
            wall: a.wall + b.wall,
            has_slow_constant: a.has_slow_constant || b.has_slow_constant,
        })
    }

    fn build_without_limit(&self, dir: &mut BuildDir, targets: &[String]) -> Result<()> {
        if self.custom_command().is_none() {
            let cargo = dir.cargo(self.selection.build_args(targets));
            dir.build_edit(cargo, None, true, self.context)?;
        }
        Ok(())
    }

    /// Writing the sources anew has them compiled, as they will be for each mutant.
    fn write_sources(&self, dir: &mut BuildDir, text: SourceText) -> Result<()> {
        dir.write(self.sources(text))
    }

    fn sources(&self, text: SourceText) -> BTreeMap<&str, Vec<u8>> {
        let bytes = |(path, source): (&&'a str, &&Source)| (*path, unmutated_bytes(source, text));
        self.sources.iter().map(bytes).collect()
    }

    /// `None` if the tests are next.
    fn build_edits(
        &self,
        dir: &mut BuildDir,
        edits: &[&Mutant],
        targets: &[String],
        run: &CommandRun,
    ) -> Result<Option<Outcome>> {
        dir.edit(edits)?;
        dir.confinement.take_refusal();
        let Some(first) = self.first_build() else {
            return Ok(None);
        };
        let limit = (run.limit)(Cost::of_wall(first.wall + BUILD_SLACK)).clock;
        let limit = limit.or(Some(10 * (first.wall + BUILD_SLACK)));
        let cargo = dir.cargo(self.selection.build_args(targets));
        let built = dir.build_edit(cargo, limit, first.has_slow_constant, self.context)?;
        Ok(Some(match built.exit {
            Exit::Code(0) => return Ok(None),
            Exit::TimedOut if built.has_slow_constant && !first.has_slow_constant => {
                Outcome::Unviable("the evaluation of a constant does not end".to_owned())
            }
            Exit::TimedOut => {
                // This directory may have had dependencies to build, which a retry must not wait for.
                dir.edit(&[])?;
                self.build_without_limit(dir, targets)?;
                Outcome::of_exit(Exit::TimedOut)
            }
            Exit::Code(_) | Exit::Signal(_) => self.failed_build(&built.output(), built.summary()),
        }))
    }

    /// A macro or a build script that an edit breaks fails the crates that use it, which is its test.
    fn failed_build(&self, output: &str, summary: String) -> Outcome {
        let has_compiled = |name: &str| {
            let has_failed =
                |target| output.contains(&format!("could not compile `{name}` ({target}"));
            !["lib", "bin"].into_iter().any(has_failed)
        };
        match self.build_time_package.is_some_and(has_compiled) {
            true => Outcome::Failed(
                FailureKind::Crash(
                    "the code that uses it at build time no longer builds".to_owned(),
                )
                .into(),
            ),
            false => Outcome::Unviable(summary),
        }
    }

    fn test(&self, dir: &BuildDir, targets: &[String], run: &CommandRun) -> Result<Execution> {
        // The build did without whatever it was refused, such as an entry in a compiler cache.
        dir.confinement.take_refusal();
        let excused = match run.content {
            Content::Baseline(_) => run.left_out | &self.left_out,
            Content::Edits(_) => run.left_out.clone(),
        };
        let cap = self.context.settings.testing.max_memory;
        let cap = cap
            .filter(|_| matches!(run.content, Content::Edits(_)))
            .map(|it| it.max(LEAST_OUTER_CAP));
        let launch = self
            .launch(dir, targets, !excused.is_empty())
            .memory_cap(cap);
        let finished = launch.run((run.limit)(run.usual).deadline(), &self.context.stop)?;
        dir.copy.end_orphans();
        if let Content::Baseline(_) = run.content {
            let (output, mut skipped) = (finished.output(), self.skipped.lock());
            skipped
                .extend(output::ignored_tests(&output).chain(output::skipped_by_nextest(&output)));
        }
        let mut outcome = self.outcome(&finished, &excused)?;
        if let (Outcome::Failed(failure), Content::Baseline(_), Some(_)) =
            (&mut outcome, run.content, self.custom_command())
        {
            // A command of the user's own cannot be told to carry on after a test that is left out.
            failure.tests.clear();
        }
        Ok(Execution {
            outcome,
            wall: finished.wall,
            refusal: dir.confinement.take_refusal(),
            passed: output::passed_tests(&String::from_utf8_lossy(&finished.stdout), ""),
            output: output::without_passes(&finished.output()),
        })
    }

    fn outcome(&self, finished: &Finished, excused: &BTreeSet<TestId>) -> Result<Outcome> {
        let is_green = match self.custom_command() {
            Some(_) => finished.succeeded(),
            None if self.selection.is_nextest() => output::is_green_in_nextest(finished, excused),
            None => output::is_green(finished, "", excused),
        };
        let stderr = String::from_utf8_lossy(&finished.stderr);
        let tests = output::failed_tests(finished, "", excused);
        let does_not_build = stderr.contains("error: could not compile `");
        let kind = match finished.exit {
            _ if is_green => return Ok(Outcome::Passed),
            Exit::TimedOut => FailureKind::Wait,
            _ if !tests.is_empty() => FailureKind::Test,
            _ if stderr.contains("fang-shim-failed")
                || (does_not_build && is_breakdown(&stderr)) =>
            {
                return Err(breakdown(finished.output()));
            }
            _ if does_not_build => {
                let first_error = stderr.lines().find(|line| line.contains("error"));
                return Ok(self.failed_build(&stderr, first_error.unwrap_or_default().to_owned()));
            }
            Exit::Signal(signal) => output::crash(signal, &stderr),
            Exit::Code(_) => output::signal_of_test(&stderr)
                .map_or(FailureKind::Test, |it| output::crash(it, &stderr)),
        };
        Ok(Outcome::Failed(Failure {
            tests,
            ..kind.into()
        }))
    }

    fn custom_command(&self) -> Option<&str> {
        self.build_root.workspace.shell_command.as_deref()
    }

    /// With `carry_on`, a failing test program does not keep the later ones from running.
    fn launch(&self, dir: &BuildDir, targets: &[String], carry_on: bool) -> Launch {
        let settings = self.context.settings;
        let launch = match self.custom_command() {
            Some(command) => {
                let folder = settings
                    .testing
                    .working_dir
                    .as_ref()
                    .unwrap_or(&settings.project);
                dir.environment(Launch::shell(command).cwd(&dir.copy.counterpart(folder)))
            }
            None => {
                let flags = carry_on.then_some("--no-fail-fast");
                let cargo = dir.cargo(self.selection.run_args(targets, flags.as_slice()));
                if self.selection.is_nextest() {
                    cargo.envs(output::NEXTEST_SHOWS_SKIPS.to_vec())
                } else {
                    cargo.env("FANG_ANNOUNCE", "1")
                }
            }
        };
        dir.copy.home().enter(launch)
    }
}

/// A source without mutants or switches.
pub fn unmutated_bytes(source: &Source, text: SourceText) -> Vec<u8> {
    let edit = Edit {
        span: Span::new(source.text.len(), source.text.len()),
        text: REFORMATTING.to_owned(),
    };
    source.edited_bytes(Vec::from_iter(
        (text != SourceText::Original).then_some(edit),
    ))
}

impl CommandHost for TestTarget<'_> {
    fn command(&self) -> String {
        self.cargo.command()
    }

    fn execute(&self, worker: usize, run: &CommandRun) -> Result<Execution> {
        self.cargo.execute_target(worker, run, self.flag)
    }

    fn files_read(&self) -> Vec<PathBuf> {
        self.cargo.files_read()
    }
}

impl CommandHost for Cargo<'_> {
    fn command(&self) -> String {
        let custom = self.custom_command();
        custom.map_or_else(|| self.selection.command(), str::to_owned)
    }

    fn execute(&self, worker: usize, run: &CommandRun) -> Result<Execution> {
        self.execute_target(worker, run, None)
    }

    fn collected(&self) -> Collected {
        let skipped = self.skipped.lock().clone();
        Collected {
            are_all_skipped: !skipped.is_empty() && !self.has_run_a_test.load(Relaxed),
            skipped,
            ..Collected::default()
        }
    }

    fn not_compiled(&self, mutant: &Mutant) -> Option<String> {
        self.not_compiled.get(&mutant.id).cloned()
    }

    fn files_read(&self) -> Vec<PathBuf> {
        relevant_reads(
            self.build_root.files_read(),
            &self.build_root.workspace,
            self.member,
        )
    }
}
