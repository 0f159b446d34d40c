//! Reads a test script: which of its steps run the tests, which check types, and which only check form.

use std::collections::BTreeMap;

use super::step::{
    MANAGERS, RunnerCall, is_for_node, is_for_other_language, is_recursive, program_words,
    run_once, runner_call,
};
use crate::lang::command_line;
use crate::lang::words::lists;

/// Steps that decide no verdict.
const FORM_CHECKS: &str = "attw biome commitlint cspell dprint echo eslint jshint knip markdownlint oxfmt oxlint \
                           prettier publint remark semistandard size-limit standard stylelint tslint xo";
/// These test an application that is served, which need not be the copy.
const BROWSER_SUITES: &str = "cypress playwright wdio";
/// Scripts that call each other would never end.
const DEEPEST_SCRIPT: usize = 8;

type Scripts = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TestCommand {
    /// All steps that count, for the shell.
    pub line: String,
    /// Set if one step runs Vitest or Jest, and the others check types.
    pub runner: Option<RunnerCall>,
    pub type_checks: Vec<String>,
    /// The config that those name.
    pub tsconfig: Option<String>,
    /// Further steps that run Vitest or Jest. Each is a suite of its own, and no part of `line`.
    pub further: Vec<RunnerCall>,
}

impl TestCommand {
    /// `None` if the line runs no tests of this package. `args` go to its last step that may run some.
    /// `only_checks` says that the package's `tsc` writes no files.
    pub fn of(line: &str, scripts: &Scripts, args: &[String], only_checks: bool) -> Option<Self> {
        let mut steps = expanded(line, scripts, 0)?;
        let is_type_check = |step: &String| {
            let words = program_words(step);
            matches!(&words[..], [program, ..] if lists("tsc tsgo vue-tsc", program))
                && ((only_checks && words.len() == 1) || words.iter().any(|it| it == "--noEmit"))
        };
        let last = steps
            .iter()
            .rposition(|it| !is_type_check(it) && !is_recursive(&program_words(it)))?;
        if !args.is_empty() {
            steps[last] = format!(
                "{} {}",
                steps[last],
                command_line::quoted(args.iter().map(String::as_str))
            );
        }
        let calls = steps
            .iter()
            .filter(|it| !is_type_check(it))
            .map(|it| runner_call(it));
        let mut calls = calls
            .collect::<Option<Vec<_>>>()
            .unwrap_or_default()
            .into_iter();
        let type_checks = Vec::from_iter(steps.iter().filter(|it| is_type_check(it)).cloned());
        let words = Vec::from_iter(type_checks.iter().flat_map(|it| program_words(it)));
        let project = words
            .windows(2)
            .find(|it| lists("--project -p", &it[0]) && it[1].ends_with(".json"));
        let runner = calls.next();
        Some(Self {
            line: match &runner {
                Some(call) => [&type_checks[..], std::slice::from_ref(&call.line)]
                    .concat()
                    .join(" && "),
                None => Vec::from_iter(steps.iter().map(|it| run_once(it))).join(" && "),
            },
            runner,
            tsconfig: project.map(|it| it[1].clone()),
            type_checks,
            further: calls.collect(),
        })
    }

    pub fn without_type_checks(&self) -> String {
        let mut steps = split(&self.line);
        steps.retain(|step| !self.type_checks.iter().any(|it| it == step));
        steps.join(" && ")
    }
}

impl From<RunnerCall> for TestCommand {
    fn from(call: RunnerCall) -> Self {
        Self {
            line: call.line.clone(),
            runner: Some(call),
            ..Self::default()
        }
    }
}

/// The steps of `line`, with those of the scripts that it calls, and without form checks.
fn expanded(line: &str, scripts: &Scripts, depth: usize) -> Option<Vec<String>> {
    let mut steps = Vec::new();
    for step in split(line) {
        let owned = program_words(step);
        let words = Vec::from_iter(owned.iter().map(String::as_str));
        let is_one_command = !step.contains([';', '|']);
        let called = match words[..] {
            _ if depth > DEEPEST_SCRIPT => return None,
            ["exit", ..] => return None,
            [program, ..] if lists(FORM_CHECKS, program) && is_one_command => continue,
            // A user's own line is theirs to choose.
            [program, ..] if depth > 0 && lists(BROWSER_SUITES, program) => continue,
            _ if depth > 0 && is_for_other_language(step) && !is_for_node(step) => continue,
            _ if depth > 0 && step.contains("test") && is_recursive(&owned) => continue,
            _ if command_line::words(step).is_none_or(|it| it.len() != words.len()) => None,
            ["npm-run-all" | "run-s" | "run-p", ref names @ ..]
                if names.iter().all(|it| scripts.contains_key(*it)) =>
            {
                Some((names.to_vec(), &[][..]))
            }
            [program, "run" | "run-script", name, ref args @ ..]
            | [program, name, ref args @ ..]
                if lists(MANAGERS, program)
                    && scripts.contains_key(name)
                    && words[..2] != ["bun", "test"] =>
            {
                Some((vec![name], args.strip_prefix(&["--"]).unwrap_or(args)))
            }
            _ => None,
        };
        let Some((names, args)) = called else {
            steps.push(step.to_owned());
            continue;
        };
        for name in names {
            let own = format!(
                "{} {}",
                scripts[name],
                command_line::quoted(args.iter().copied())
            );
            for line in scripts.get(&format!("pre{name}")).into_iter().chain([&own]) {
                steps.extend(expanded(line, scripts, depth + 1)?);
            }
        }
    }
    Some(steps)
}

/// At each `&&`, unless the steps share more than the order in which they run.
fn split(line: &str) -> Vec<&str> {
    let steps = Vec::from_iter(line.split("&&").map(str::trim).filter(|it| !it.is_empty()));
    let is_whole = |step: &&str| {
        shlex::split(step).is_some_and(|it| {
            it.first()
                .is_some_and(|it| !lists("cd export source .", it))
        }) && step.matches('(').count() == step.matches(')').count()
    };
    if steps.iter().all(is_whole) {
        steps
    } else {
        vec![line.trim()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The line, and whether the fast engine takes it.
    fn check(script: &str) -> Option<(String, bool)> {
        let scripts = [
            ("test", script),
            ("lint", "eslint . && prettier -c src"),
            ("unit", "vitest"),
            ("build", "tsc"),
            ("again", "npm run again"),
        ];
        let scripts = scripts
            .map(|(name, line)| (name.to_owned(), line.to_owned()))
            .into();
        TestCommand::of("npm test", &scripts, &[], false).map(|it| (it.line, it.runner.is_some()))
    }

    #[test]
    fn a_runner_is_found_behind_scripts_and_launchers() {
        for (script, line) in [
            (
                "pnpm lint && vitest run --coverage --typecheck",
                "vitest run --typecheck",
            ),
            ("run-s lint unit", "vitest run"),
            (
                "vitest --coverage.include src --changed main --coverage.enabled a",
                "vitest run a",
            ),
            ("pytest && pnpm -r test && jest --watchAll false", "jest"),
            ("npm run unit -- -u src", "vitest run src"),
            (
                "cross-env TZ=UTC npx jest --watchAll --ci",
                "TZ=UTC jest --ci",
            ),
            ("tsc --noEmit && yarn jest", "tsc --noEmit && jest"),
            (
                "node --no-warnings node_modules/jest/bin/jest.js",
                "node --no-warnings node_modules/jest/bin/jest.js",
            ),
        ] {
            assert_eq!(check(script), Some((line.to_owned(), true)));
        }
    }

    #[test]
    fn each_call_of_a_runner_is_a_suite() {
        let command = TestCommand::of(
            "jest --env node && jest --env jsdom",
            &Scripts::new(),
            &[],
            false,
        )
        .unwrap();
        assert_eq!(
            (&*command.line, &*command.further[0].line),
            ("jest --env node", "jest --env jsdom")
        );
    }

    #[test]
    fn other_steps_keep_their_text_and_need_the_plain_engine() {
        for (script, line) in [
            ("xo && node --test test/*.js", "node --test test/*.js"),
            ("npm run build && jest", "tsc && jest"),
            ("cd app && jest", "cd app && jest"),
            (
                "turbo run build && jest -u --watch",
                "turbo run build && jest",
            ),
            ("react-scripts test", "react-scripts test --watchAll=false"),
            ("eslint .; jest", "eslint .; jest"),
            ("mocha -g 'a && b'", "mocha -g 'a && b'"),
        ] {
            assert_eq!(check(script), Some((line.to_owned(), false)));
        }
    }

    #[test]
    fn a_script_that_runs_no_tests_of_its_own_is_no_command() {
        let placeholder = "echo \"Error: no test specified\" && exit 1";
        for script in [
            placeholder,
            "npm run lint",
            "tsc --noEmit",
            "pnpm -r test",
            "turbo run test",
            "turbo run ci",
            "python -m pytest",
            "npx playwright test",
            "npm run again",
        ] {
            assert_eq!(check(script), None, "{script}");
        }
    }
}
