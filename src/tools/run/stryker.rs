//! StrykerJS: line ranges, per-test coverage, and its incremental file while nothing has changed.

use std::fs;
use std::path::Path;
use std::time::Duration;

use globset::GlobBuilder;
use serde_json::Value;

use super::{Job, Ran, Runner, lies_in};
use crate::model::{IoContext, LineSet, Result};
use crate::store;
use crate::tools::stacks;

pub const RUNNER: Runner = Runner {
    tool: "stryker",
    manifests: &["package.json"],
    is_test,
    run,
};

const PRINT_MUTATE: &str = "import(require('url').pathToFileURL(process.argv[1])).then(\
    (config) => console.log('\\n' + JSON.stringify({ mutate: config.default.mutate })))";
const CONFIG_TIME: Duration = Duration::from_secs(30);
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

fn run(job: &mut Job) -> Result<Option<Ran>> {
    // The flag replaces the config's list, whose exclusions must still hold.
    let patterns = configured_patterns(job);
    let files = job
        .files
        .iter()
        .filter(|(path, _)| is_chosen(path, &patterns));
    let mutate = Vec::from_iter(files.flat_map(|(path, lines)| ranges(path, lines))).join(",");
    if mutate.is_empty() {
        return Ok(None);
    }
    let (settings, file) = (job.settings(), job.spare_file("incremental.json"));
    let key = (settings.cache.enabled)
        .then(|| digest(job, &mutate))
        .transpose()?;
    let kept = key.as_ref().filter(|_| !settings.cache.clear);
    if let Some(kept) = kept.and_then(|key| store::tool_state(&settings.project, key)) {
        fs::write(&file, kept).or_cannot("write", &file)?;
    }
    let jobs = settings.testing.jobs.to_string();
    #[rustfmt::skip]
    let args = [
        "run", "--mutate", &mutate, "--concurrency", &jobs, "--coverageAnalysis", "perTest",
        "--reporters", "json", "--incremental", "--incrementalFile", &file.to_string_lossy(),
    ];
    let ran = job.run_tool(args.map(str::to_owned).into(), |launch| launch)?;
    if let Some((key, state)) = key.zip(fs::read(&file).ok()) {
        store::keep_tool_state(&settings.project, &key, &state);
    }
    let is_empty = ran.finished.output().contains(" with 0 mutant(s)");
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

fn configured_patterns(job: &Job) -> Vec<String> {
    let read = |config: &Path| -> Option<Value> {
        if config.extension()? == "json" {
            return serde_json::from_slice(&fs::read(config).ok()?).ok();
        }
        let node = job
            .launch(Path::new("node"))
            .args(["-e", PRINT_MUTATE])
            .arg(config);
        let printed = node.run(Some(CONFIG_TIME), &job.context.stop).ok()?.stdout;
        serde_json::from_str(String::from_utf8_lossy(&printed).lines().last()?).ok()
    };
    let mutate = job
        .config()
        .and_then(|config| Some(read(&config)?.get_mut("mutate")?.take()));
    mutate
        .and_then(|it| serde_json::from_value(it).ok())
        .unwrap_or_default()
}

/// The last pattern that matches decides.
fn is_chosen(path: &str, patterns: &[String]) -> bool {
    let decide = |pattern: &String| {
        let (chooses, pattern) = pattern
            .strip_prefix('!')
            .map_or((true, &**pattern), |it| (false, it));
        let pattern = pattern.trim_start_matches("./").split(':').next()?;
        // A pattern that cannot be read here excludes nothing.
        let glob = GlobBuilder::new(&as_glob(pattern))
            .literal_separator(true)
            .build();
        glob.map_or(chooses, |glob| glob.compile_matcher().is_match(path))
            .then_some(chooses)
    };
    patterns
        .iter()
        .rev()
        .find_map(decide)
        .unwrap_or(patterns.is_empty())
}

/// Writes the shell's extended groups as braces. A negated one, which is there for tests, is `*`.
fn as_glob(pattern: &str) -> String {
    let mut glob = pattern.to_owned();
    while let Some(end) = glob.find(')')
        && let Some(start) = glob[..end].rfind('(')
        && glob[..start].ends_with(['!', '+', '@', '?', '*'])
    {
        let group = match glob[..start].ends_with('!') {
            true => "*".to_owned(),
            false => format!("{{{}}}", glob[start + 1..end].replace('|', ",")),
        };
        glob.replace_range(start - 1..=end, &group);
    }
    glob
}

/// Stryker would also reuse a verdict after a change to a helper or to the code around a mutant.
fn digest(job: &Job, mutate: &str) -> Result<String> {
    let settings = job.settings();
    let mut hasher = blake3::Hasher::new();
    hasher.update(format!("{:?}", (mutate, job.version(), &settings.services.env)).as_bytes());
    for path in stacks::own_files(settings, &job.context.stop)? {
        let file = settings.project.join(&path);
        if !settings.outputs.contains(&file) {
            let content = blake3::hash(&fs::read(&file).unwrap_or_default());
            hasher.update(path.as_bytes()).update(content.as_bytes());
        }
    }
    Ok(hasher.finalize().to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_config_chooses_among_the_changed_files() {
        let patterns = [
            "{src,lib}/**/!(*.spec).+(js|ts)",
            "!src/legacy/**",
            "./bin/cli.js:1-9",
        ];
        let patterns = patterns.map(str::to_owned);
        let paths = [
            "src/a/b.ts",
            "bin/cli.js",
            "src/legacy/c.js",
            "scripts/d.js",
            "src/e.vue",
        ];
        assert_eq!(
            paths.map(|it| is_chosen(it, &patterns)),
            [true, true, false, false, false]
        );
        assert!(is_chosen("scripts/d.js", &[]));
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
