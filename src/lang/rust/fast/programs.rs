//! Has cargo and rustdoc hand over each test program, with the environment that they would give it.

use std::collections::{HashMap, VecDeque};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{IfFit, own_builds};
use crate::lang::Context;
use crate::lang::rust::output::{
    NEXTEST_SHOWS_SKIPS, failure_heading, result_line, skipped_by_nextest,
};
use crate::model::{Event, IoContext, SkippedTest};
use crate::sandbox::Launch;

const MARK: &str = "fang-captured ";
/// The shim prints this line before each run of rustdoc.
const RUSTDOC_MARK: &str = "fang-rustdoc";

pub struct Program {
    pub launch: Launch,
    pub package: String,
    /// A doctest's name, or else the target's.
    pub name: String,
    pub kind: Kind,
    /// What cargo or nextest would pass it.
    pub args: Vec<OsString>,
    /// If not empty, only its tests with one of these in their name belong to the suite.
    pub filters: Vec<String>,
    /// Nextest's test group, whose members must not run side by side.
    pub group: Option<OsString>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A unit or integration test target, with the standard harness or its own.
    Target,
    Doctest {
        should_panic: bool,
    },
    /// From edition 2024 on, most doctests of a crate in one program, which takes no arguments.
    MergedDoctests,
    /// One test of a target, as nextest starts it.
    OneTest,
}

/// `cargo` runs the suite, and does not stop at a failure. Also gives the tests that nextest skips.
pub fn capture(
    cargo: Launch,
    is_nextest: bool,
    folder: &Path,
    context: &Context,
) -> IfFit<(Vec<Program>, Vec<SkippedTest>)> {
    let activity = if is_nextest {
        "listing tests"
    } else {
        "building doctests"
    };
    (context.emit)(Event::Activity(activity.to_owned()));
    let cargo = (cargo.env("FANG_CAPTURE", folder)).envs(NEXTEST_SHOWS_SKIPS.to_vec());
    let finished = cargo.keep_all_stdout().run(None, &context.stop)?;
    let stdout = String::from_utf8_lossy(&finished.stdout);
    let mut transcript = match Transcript::read(&stdout) {
        Ok(transcript) => transcript,
        Err(doctest) => {
            return Ok(Err(own_builds(
                format!("the doctest {doctest} does not compile with fang's switches in the code"),
                "Leave the doctests out with --no-doctests.",
            )));
        }
    };
    let listing = fs::read_dir(folder).or_cannot("list", folder)?.flatten();
    let mut records: Vec<PathBuf> = listing.map(|entry| entry.path()).collect();
    records.retain(|path| path.extension().is_some_and(|it| it == "launch"));
    records.sort();
    let mut programs = Vec::new();
    for record in &records {
        let id = record.file_stem().unwrap_or_default().to_string_lossy();
        let fields = fs::read(record).or_cannot("read", record)?;
        let args = fs::read(record.with_extension("args")).or_cannot("read", record)?;
        programs.extend(program(&fields, &args, &id, &mut transcript));
    }
    // A failure of cargo or rustdoc, or another runner, must not pass for a suite with fewer tests.
    let stderr = String::from_utf8_lossy(&finished.stderr);
    let targets = programs.iter().filter(|it| it.kind == Kind::Target).count();
    let gap = if programs.len() != records.len() || finished.output().contains("fang-shim-failed") {
        Some("fang could not record how a test is started")
    } else if is_nextest {
        let has_all = finished.succeeded() && nextest_count(&stderr) == Some(programs.len());
        (!has_all).then_some("nextest did not hand over all of its tests")
    } else {
        transcript.gap(&stderr, targets)
    };
    let next_step = "Check --cargo-arg and cargo's config for what changes how tests start.";
    let found = (programs, skipped_by_nextest(&stderr).collect());
    Ok(gap.map_or(Ok(found), |cause| Err(own_builds(cause, next_step))))
}

/// From the line `Starting 3 tests across 2 binaries`.
fn nextest_count(stderr: &str) -> Option<usize> {
    let mut starts = stderr
        .lines()
        .filter_map(|it| it.trim().strip_prefix("Starting "));
    starts.find_map(|rest| rest.split(' ').next()?.parse().ok())
}

fn program(record: &[u8], args: &[u8], id: &str, transcript: &mut Transcript) -> Option<Program> {
    let args = args.split(|&byte| byte == 0).filter(|arg| !arg.is_empty());
    let args = Vec::from_iter(args.map(|arg| OsStr::from_bytes(arg).to_owned()));
    let fields: Vec<_> = record
        .split(|&byte| byte == 0)
        .map(OsStr::from_bytes)
        .collect();
    let ([executable, cwd], variables) = fields.split_first_chunk()?;
    let mut launch = Launch::new(executable);
    let (mut package, mut is_doctest) = (String::new(), false);
    let (mut is_one_test, mut group) = (false, None);
    let variables: HashMap<_, _> = variables
        .as_chunks()
        .0
        .iter()
        .map(|&[k, v]| (k, v))
        .collect();
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| !variables.contains_key(name.as_os_str()))
    {
        launch = launch.env_remove(name);
    }
    for (name, value) in variables {
        match name.to_str() {
            Some("FANG_CAPTURE" | "CARGO_MAKEFLAGS") => continue,
            Some("FANG_DOCTEST") => {
                is_doctest = true;
                continue;
            }
            Some("NEXTEST_RUN_ID") => is_one_test = args.iter().any(|arg| arg == "--exact"),
            Some("NEXTEST_TEST_GROUP") if value != "@global" => group = Some(value.to_owned()),
            Some("CARGO_PKG_NAME") => package = value.to_string_lossy().into_owned(),
            _ => {}
        }
        // What the program inherits anyway would only be copied for each start.
        if std::env::var_os(name).as_deref() != Some(value) {
            launch = launch.env(name, value);
        }
    }
    let doctest = |name: &str, should_panic| (name.to_owned(), Kind::Doctest { should_panic });
    let (name, kind) = match transcript.marks.get(id) {
        _ if is_one_test => {
            let name = args.iter().find(|arg| !arg.as_bytes().starts_with(b"--"))?;
            (name.to_string_lossy().into_owned(), Kind::OneTest)
        }
        _ if !is_doctest => {
            let file = Path::new(executable).file_name()?.to_string_lossy();
            let target = file
                .rsplit_once('-')
                .map_or(&*file, |(target, _hash)| target);
            (target.to_owned(), Kind::Target)
        }
        Some(Some(name)) => doctest(name, false),
        Some(None) => {
            launch = launch.env("RUSTDOC_DOCTEST_BIN_PATH", executable);
            ("doctests".to_owned(), Kind::MergedDoctests)
        }
        None => doctest(
            transcript.should_panic.pop_front().unwrap_or("doctest"),
            true,
        ),
    };
    Some(Program {
        launch: launch.cwd(Path::new(cwd)),
        package,
        name,
        kind,
        args,
        filters: Vec::new(),
        group,
    })
}

/// What rustdoc printed while the runner failed every doctest.
#[derive(Debug, Default)]
struct Transcript<'a> {
    /// Each capture whose mark was shown, with the doctest under whose name it stood.
    marks: HashMap<&'a str, Option<&'a str>>,
    /// The doctests that passed by failing, in the order in which they did.
    should_panic: VecDeque<&'a str>,
    rustdoc_runs: Vec<RustdocRun>,
}

/// The doctests of one crate.
#[derive(Debug, Default)]
struct RustdocRun {
    /// From `running 3 tests`. Merged doctests are not counted there.
    announced: Option<usize>,
    /// From `test result:`.
    passed: usize,
    failed: usize,
    ignored: usize,
    captured: usize,
    has_merged: bool,
}

impl RustdocRun {
    fn read(&mut self, line: &str) {
        let count = |word| {
            let words = Vec::from_iter(line.split([' ', ';']));
            let pair = words.windows(2).find(|pair| pair[1] == word);
            pair.and_then(|pair| pair[0].parse::<usize>().ok())
        };
        if line.starts_with("running ") {
            *self.announced.get_or_insert(0) += count("tests").or(count("test")).unwrap_or(0);
        } else if line.starts_with("test result: ") {
            self.passed += count("passed").unwrap_or(0);
            self.failed += count("failed").unwrap_or(0);
            self.ignored += count("ignored").unwrap_or(0);
        }
    }

    /// Whether rustdoc got to its tests, finished them, and failed only those that were captured.
    fn is_complete(&self) -> bool {
        self.announced.map_or(self.has_merged, |announced| {
            announced == self.passed + self.failed + self.ignored && self.failed == self.captured
        })
    }
}

impl<'a> Transcript<'a> {
    /// The error names a doctest that failed without reaching the runner.
    fn read(stdout: &'a str) -> Result<Self, &'a str> {
        let mut transcript = Self::default();
        let mut heading = None;
        for line in stdout.lines() {
            let mut run = transcript.rustdoc_runs.last_mut();
            if let Some(run) = &mut run {
                run.read(line);
            }
            if line == RUSTDOC_MARK {
                transcript.rustdoc_runs.push(RustdocRun::default());
            } else if let Some(id) = line.strip_prefix(MARK) {
                if let Some(run) = run {
                    run.captured += usize::from(heading.is_some());
                    run.has_merged |= heading.is_none();
                }
                transcript.marks.insert(id, heading.take());
            } else if line.starts_with("test result: ") || failure_heading(line).is_some() {
                if let Some(doctest) = std::mem::replace(&mut heading, failure_heading(line)) {
                    return Err(doctest);
                }
            } else if let Some((name, "ok")) = result_line(line)
                && name.ends_with(')')
            {
                transcript.should_panic.push_back(name);
            }
        }
        Ok(transcript)
    }

    /// How the captured programs fall short of what cargo and rustdoc say that they ran.
    fn gap(&self, stderr: &str, targets: usize) -> Option<&'static str> {
        let lines = stderr.lines().map(str::trim_start);
        let count = |start| lines.clone().filter(|it| it.starts_with(start)).count();
        let runs = &self.rustdoc_runs;
        let with_captures = runs.iter().filter(|it| it.has_merged || it.captured > 0);
        if count("Finished ") != 1 || count("Running ") != targets {
            Some("cargo did not hand over all of its test programs")
        } else if count("Doc-tests ") != runs.len()
            || count("error: doctest failed") > with_captures.count()
            || !runs.iter().all(RustdocRun::is_complete)
            || !self.should_panic.is_empty()
        {
            Some("rustdoc did not hand over all of its doctests")
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doctests_are_told_apart_by_what_rustdoc_shows_of_them() {
        let stdout = "fang-captured 1\n\
            test a.rs - f (line 1) ... FAILED\n\
            test a.rs - f (line 5) ... ok\n\
            test a.rs - f (line 9) - compile fail ... ok\n\
            ---- a.rs - f (line 1) stdout ----\nstdout:\nfang-captured 2\n\
            test result: FAILED. 2 passed\n";
        let transcript = Transcript::read(stdout).unwrap();
        let marks = HashMap::from([("1", None), ("2", Some("a.rs - f (line 1)"))]);
        assert_eq!(transcript.marks, marks);
        assert_eq!(transcript.should_panic, ["a.rs - f (line 5)"]);
    }

    /// Of a build with one test target, whose doctests printed `rustdoc`.
    fn has_gap(rustdoc: &str, has_failed: bool) -> bool {
        let stdout = format!("fang-captured 0\n{rustdoc}");
        let mut stderr = " Finished `test`\n Running unittests\n Doc-tests a\n".to_owned();
        stderr += if has_failed {
            "error: doctest failed"
        } else {
            ""
        };
        Transcript::read(&stdout).unwrap().gap(&stderr, 1).is_some()
    }

    #[test]
    fn the_captures_are_held_against_rustdocs_own_counts() {
        let run = |announced, failed| {
            format!(
                "fang-rustdoc\nrunning {announced} tests\n---- a stdout ----\nfang-captured 1\n\
                 test result: FAILED. 0 passed; {failed} failed; 1 ignored; 0 measured\n"
            )
        };
        let empty = "fang-rustdoc\nrunning 0 tests\ntest result: ok. 0 passed; 0 failed\n";
        assert!(!has_gap(&run(2, 1), true));
        assert!(!has_gap(empty, false));
        assert!(!has_gap("fang-rustdoc\nfang-captured 1\n", true));

        assert!(has_gap(&run(3, 1), true));
        assert!(has_gap(&run(3, 2), true));
        assert!(has_gap(empty, true));
        assert!(has_gap("fang-rustdoc\n", true));
        assert!(has_gap("fang-rustdoc\n", false));
        assert!(has_gap("", false));
    }

    #[test]
    fn nextest_says_how_many_tests_it_starts() {
        let stderr = "    Starting 12 tests across 2 binaries (1 test skipped)\n";
        assert_eq!(nextest_count(stderr), Some(12));
    }

    #[test]
    fn a_doctest_that_does_not_compile_is_noticed() {
        let stdout = "---- a.rs - f (line 1) stdout ----\nerror\ntest result: FAILED. 0 passed\n";
        assert_eq!(Transcript::read(stdout).unwrap_err(), "a.rs - f (line 1)");
    }
}
