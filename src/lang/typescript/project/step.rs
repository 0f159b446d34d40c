//! Reads one step of a test script: which program it starts, and how.

use serde::Serialize;

use crate::lang::command_line;
use crate::lang::words::lists;
use crate::model::separates_words;

pub const MANAGERS: &str = "bun npm pnpm yarn";
/// These start the scripts of other packages, which fang tests one by one.
const ORCHESTRATORS: &str = "lerna nx rush turbo wsrun";
const RECURSIVE_ARGS: &str =
    "--filter --recursive --workspace --workspaces -F -r -w -ws workspace workspaces";
/// Coverage has thresholds of its own, and the others would hide a failure or never end.
const IDLE_FLAGS: &str = "--changed --collect-coverage --collectCoverage --coverage --onlyChanged --ui --update \
                          --updateSnapshot --watch --watchAll -u";
/// Those of Vitest's `--coverage.NAME` that take no value.
const COVERAGE_SWITCHES: &str = "all allowExternal clean cleanOnRerun enabled reportOnFailure skipFull thresholds.100 \
                                 thresholds.autoUpdate thresholds.perFile";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RunnerKind {
    Vitest,
    Jest,
}

impl RunnerKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Vitest => "vitest",
            Self::Jest => "jest",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunnerCall {
    pub kind: RunnerKind,
    pub env: Vec<(String, String)>,
    pub node_args: Vec<String>,
    pub args: Vec<String>,
    /// The step as a line for the shell.
    pub line: String,
}

impl RunnerCall {
    /// Vitest's line with `--typecheck.SETTING`, in place of the flags that say whether to check types.
    pub fn with_typecheck(&self, setting: &str) -> String {
        let is_switch = |word: &&str| {
            let name = word.split_once('=').map_or(*word, |it| it.0);
            lists("--typecheck --typecheck.enabled --typecheck.only", name)
        };
        let words = Vec::from_iter(self.line.split(' ').filter(|it| !is_switch(it)));
        format!("{} --typecheck.{setting}", words.join(" "))
    }
}

/// Whether a user's command starts a tool of Node's.
pub fn is_for_node(line: &str) -> bool {
    let words = shlex::split(line).unwrap_or_default();
    let is_tool = |it: &String| {
        lists(MANAGERS, it)
            || lists("ava deno jest mocha node npx tsx vitest", it)
            || it.contains("node_modules/")
    };
    words.iter().any(is_tool)
}

pub fn is_for_other_language(line: &str) -> bool {
    let is_tool = |it: &str| {
        lists(
            "cargo manage.py pytest python python3 tox",
            it.rsplit('/').next().unwrap_or(it),
        )
    };
    line.split_whitespace().any(is_tool)
}

pub fn is_recursive(words: &[String]) -> bool {
    let is_flag = |it: &String| lists(RECURSIVE_ARGS, it.split('=').next().unwrap_or(it));
    words.split_first().is_some_and(|(program, args)| {
        lists(ORCHESTRATORS, program)
            || (lists(MANAGERS, program) && args.iter().take_while(|it| *it != "--").any(is_flag))
    })
}

/// A step, without what would make it watch for changes or rewrite snapshots.
pub fn run_once(step: &str) -> String {
    match &program_words(step)[..] {
        [program, verb, ..] if lists("craco react-scripts", program) && verb == "test" => {
            format!("{step} --watchAll=false")
        }
        _ => runner_call(step).map_or(step.to_owned(), |it| it.line),
    }
}

/// Without `IDLE_FLAGS` and their values.
fn without_idle_flags(args: &[String]) -> Vec<String> {
    let (mut kept, mut args) = (Vec::new(), args.iter().peekable());
    while let Some(arg) = args.next() {
        if !lists(IDLE_FLAGS, arg.split(['=', '.']).next().unwrap_or(arg)) {
            kept.push(arg.clone());
        } else if !arg.contains('=') {
            let has_value = arg == "--changed"
                || arg
                    .split_once('.')
                    .is_some_and(|(_, it)| !lists(COVERAGE_SWITCHES, it));
            args.next_if(|it| lists("false true", it) || (has_value && !it.starts_with('-')));
        }
    }
    kept
}

fn assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=')
        .filter(|(name, _)| !name.is_empty() && !name.contains(separates_words))
}

/// How many of the first words only set variables, or find the program.
fn launcher_length(words: &[String]) -> usize {
    let words = Vec::from_iter(words.iter().map(String::as_str));
    let mut rest = &words[..];
    loop {
        rest = match rest {
            [first, rest @ ..] if assignment(first).is_some() => rest,
            [manager, "exec", rest @ ..] if lists(MANAGERS, manager) => rest,
            [launcher, next, ..]
                if lists("bunx c8 cross-env env npx nyc", launcher) && !next.starts_with('-') =>
            {
                &rest[1..]
            }
            [manager, next, ..]
                if lists("pnpm yarn", manager)
                    && (lists("jest tsc vitest", next) || lists(ORCHESTRATORS, next)) =>
            {
                &rest[1..]
            }
            _ => return words.len() - rest.len(),
        };
    }
}

pub fn program_words(step: &str) -> Vec<String> {
    let mut words = shlex::split(step).unwrap_or_default();
    words.split_off(launcher_length(&words))
}

pub fn runner_call(step: &str) -> Option<RunnerCall> {
    let words = command_line::words(step)?;
    let (launcher, words) = words.split_at(launcher_length(&words));
    let by_node = usize::from(words.first()? == "node");
    let program = by_node
        + words[by_node..]
            .iter()
            .position(|it| !it.starts_with('-'))?;
    let kind = match words[program].rsplit('/').next()? {
        "jest" | "jest.js" if by_node == 0 || words[program].contains("node_modules/") => {
            RunnerKind::Jest
        }
        "vitest" | "vitest.mjs" => RunnerKind::Vitest,
        _ => return None,
    };
    let mut args = without_idle_flags(&words[program + 1..]);
    if kind == RunnerKind::Vitest {
        match args.first().map(String::as_str) {
            Some("bench" | "list" | "related") => return None,
            Some("dev" | "run" | "watch") => args[0] = "run".to_owned(),
            _ => args.insert(0, "run".to_owned()),
        }
        args.retain(|it| it != "--run");
    }
    let env = Vec::from_iter(launcher.iter().filter_map(|it| assignment(it)));
    let assigned = env
        .iter()
        .map(|(name, value)| format!("{name}={} ", command_line::quoted([*value])));
    let start = if by_node == 0 {
        vec![kind.name()]
    } else {
        words[..=program].iter().map(String::as_str).collect()
    };
    Some(RunnerCall {
        kind,
        line: String::from_iter(assigned)
            + &command_line::quoted(start.into_iter().chain(args.iter().map(String::as_str))),
        env: env
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string()))
            .collect(),
        node_args: words[by_node..program].to_vec(),
        args,
    })
}
