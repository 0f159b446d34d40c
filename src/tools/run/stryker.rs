//! StrykerJS: line ranges, per-test coverage, and its incremental file while nothing has changed.

use std::fs;

use super::kept_state::KeptState;
use super::stryker_config::Config;
use super::{Mode, Ran, Runner, ToolRun, lies_in};
use crate::model::{IoContext, LineSet, Result};

pub const RUNNER: Runner = Runner {
    tool: "stryker",
    manifests: &["package.json"],
    needs_config: true,
    is_test,
    run,
};

const NO_TESTS: &str = "No tests were executed";
/// What `--mutate` would read as a pattern or as the end of a name.
const SPECIAL: [char; 12] = ['*', '?', '[', ']', '{', '}', '(', ')', '!', ',', ':', '\\'];

fn is_test(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let mut infixes = name
        .split('.')
        .rev()
        .skip(1)
        .take(name.matches('.').count().saturating_sub(1));
    lies_in(path, &["__mocks__", "__tests__", "spec", "test", "tests"])
        || name.starts_with('.')
        || infixes.any(|it| matches!(it, "conf" | "config" | "d" | "spec" | "test"))
}

fn run(job: &mut ToolRun) -> Result<Option<Ran>> {
    // The flag replaces the config's list, whose exclusions must still hold.
    let (config, mut chosen) = (Config::of(job), Vec::new());
    for &(path, lines) in &job.files {
        match config.chooses(path) {
            true => {
                let text = fs::read_to_string(job.folder.join(path)).unwrap_or_default();
                chosen.extend(ranges(path, &whole_statements(lines, &text)));
            }
            false => job.left_out.push(path),
        }
    }
    let mutate = chosen.join(",");
    if mutate.is_empty() {
        return Ok(None);
    }
    let (settings, file) = (job.settings(), job.spare_file("incremental.json"));
    // Stryker itself would reuse a verdict after a change to a helper, a package or a variable.
    let mut state = match job.mode {
        Mode::Mutants => KeptState::open(job, &(job.relative_folder(), job.version(), &mutate))?,
        Mode::DryRun => None,
    };
    if let Some(kept) = state.as_ref().and_then(|it| it.load(job)) {
        fs::write(&file, kept).or_cannot("write", &file)?;
        state = None;
    }
    if state.is_some() {
        job.note_reads();
    }
    let jobs = settings.testing.jobs.to_string();
    #[rustfmt::skip]
    let args = [
        "run", "--mutate", &mutate, "--concurrency", &jobs, "--coverageAnalysis", "perTest",
        "--reporters", "json", "--incremental", "--incrementalFile", &file.to_string_lossy(),
    ];
    let mut args = Vec::from(args.map(str::to_owned));
    args.extend((job.mode == Mode::DryRun).then(|| "--dryRunOnly".into()));
    let mut ran = job.run_tool(args.clone(), |launch| launch)?;
    let is_empty = ran.finished.output().contains(" with 0 mutant(s)");
    // No test imports these files, which must show as unreached mutants and not as an error.
    if !is_empty
        && ran.finished.output().contains(NO_TESTS)
        && let Some(config) = config.with_all_tests(job)?
    {
        args.push(config);
        ran.finished = job.run_tool(args, |launch| launch)?.finished;
    }
    // A refused write may have been counted as a kill.
    if let (Some(state), Ok(text), None) = (state, fs::read_to_string(&file), &job.refused_write) {
        state.save(job, text);
    }
    Ok(Some(ran).filter(|_| !is_empty))
}

fn ranges(path: &str, lines: &LineSet) -> Vec<String> {
    // Stryker takes no range after a pattern; its results are narrowed to the lines anyway.
    if *lines == LineSet::all() || path.contains(SPECIAL) {
        return vec![path.replace(SPECIAL, "?")];
    }
    let ranges = lines.ranges().iter();
    ranges
        .map(|it| format!("{path}:{}-{}", it.start(), it.end()))
        .collect()
}

/// Stryker takes only mutants that lie wholly in a range, and an expression may span lines.
fn whole_statements(lines: &LineSet, text: &str) -> LineSet {
    let ends = (1..).zip(text.lines());
    let ends = ends.filter(|(_, line)| line.trim_end().ends_with([';', '{', '}']));
    let ends = Vec::from_iter(ends.map(|(number, _)| number));
    let last = u32::try_from(text.lines().count()).unwrap_or(u32::MAX);
    let widened = lines.ranges().iter().map(|range| {
        let before = ends[..ends.partition_point(|end| end < range.start())].last();
        let after = ends.get(ends.partition_point(|end| end < range.end()));
        before.map_or(1, |end| end + 1)..=after.copied().unwrap_or(last.max(*range.end()))
    });
    widened.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_takes_in_the_rest_of_its_statement() {
        let text = "f = () => {\n  a();\n  return (\n    b &&\n    c\n  );\n}\n";
        let widened = |line| whole_statements(&LineSet::from_iter([line..=line]), text).to_string();
        assert_eq!([2, 5].map(widened), ["2-2", "3-6"]);
        assert_eq!(whole_statements(&LineSet::all(), text), LineSet::all());
    }

    #[test]
    fn a_name_that_looks_like_a_pattern_goes_without_lines() {
        let lines = LineSet::from_iter([3..=4, 9..=9]);
        assert_eq!(ranges("a.js", &lines), ["a.js:3-4", "a.js:9-9"]);
        assert_eq!(ranges("pages/[a,b].js", &lines), ["pages/?a?b?.js"]);
    }

    #[test]
    fn tests_and_configs_are_told_by_their_names() {
        let paths = [
            "a.test.js",
            "vite.config.ts",
            "a.d.ts",
            "test/a.js",
            "src/config.js",
            "test.js",
        ];
        assert_eq!(paths.map(is_test), [true, true, true, true, false, false]);
    }
}
