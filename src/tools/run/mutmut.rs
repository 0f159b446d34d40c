//! mutmut 3: the functions that hold lines in scope, by name.

use std::collections::BTreeSet;
use std::fs;

use super::{Mode, Ran, Runner, ToolRun};
use crate::lang::{self, LANGUAGES};
use crate::model::{Error, IoContext, Result};
use crate::tools::find;
use crate::tools::formats::mutmut_pattern;

pub const RUNNER: Runner = Runner {
    tool: "mutmut",
    manifests: &["pyproject.toml", "setup.cfg", "setup.py"],
    needs_config: false,
    is_test: |path| {
        LANGUAGES
            .iter()
            .any(|it| it.claims(path) && it.is_test(path))
    },
    run,
};

/// mutmut has no dry run, but it runs the whole suite before it finds that no mutant has this name.
const NO_MUTANT: &str = "no-such-mutant";
const NO_MUTANT_MATCHES: &str = "but nothing matches";

fn run(job: &mut ToolRun) -> Result<Option<Ran>> {
    if job.version().is_some_and(|(major, _)| major < 3) {
        return Err(Error::new(
            "fang runs mutmut 3, and this one is older",
            "Upgrade mutmut, or run it yourself and then `fang import`.",
        ));
    }
    let patterns = match job.mode {
        Mode::Mutants => patterns(job)?,
        Mode::DryRun => BTreeSet::from([NO_MUTANT.to_owned()]),
    };
    if patterns.is_empty() {
        return Ok(None);
    }
    // What it kept holds verdicts and reach that tests may have outdated.
    for old in find::results(&job.folder, &job.context.stop)? {
        if old.path.is_dir() && old.path != job.folder {
            fs::remove_dir_all(&old.path).or_cannot("remove", &old.path)?;
        }
    }
    let flags = [
        "run",
        "--max-children",
        &job.settings().testing.jobs.to_string(),
    ]
    .map(str::to_owned);
    let ran = job.run_tool(flags.into_iter().chain(patterns).collect(), |launch| launch)?;
    match ran.finished.succeeded() {
        true => Ok(Some(ran)),
        false if ran.finished.output().contains(NO_MUTANT_MATCHES) => Ok(None),
        false => Err(ran.failure(RUNNER.tool)),
    }
}

fn patterns(job: &ToolRun) -> Result<BTreeSet<String>> {
    let mut patterns = BTreeSet::new();
    for (path, lines) in &job.files {
        let file = job.folder.join(path);
        let bytes = fs::read(&file).or_cannot("read", &file)?;
        if let Some(language) = lang::of(path) {
            let unreadable =
                |reason| Error::new(format!("{path}: {reason}"), "Mend the file first.");
            let source = language.decode(path, &bytes).map_err(unreadable)?;
            let items = language.outline(&source).map_err(unreadable)?.into_iter();
            let touched = items.filter(|item| lines.touches(&source.lines_of(item.span)));
            patterns.extend(touched.filter_map(|item| mutmut_pattern(&item.region)));
        }
    }
    Ok(patterns)
}
