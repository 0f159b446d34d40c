//! The fast engine for Vitest and Jest, held to real edits.

use std::sync::LazyLock;

use serde_json::Value;

use crate::support::{Project, Report};

const RUN: &str = "run --all --no-cache -j1";
const STORE: &str = "() => { const names = []; return { add: (it) => names.push(it), clear: () => { names.length = 0; } }; }";
const SWC: &str = r#"transform: { "\\.[jt]sx?$": ["@swc/jest", { jsc: { transform: { react: { runtime: "automatic" } } } }] }"#;

/// With state in a module, on `globalThis` and in a dependency, and code at import, in a loop and in a child.
fn stateful(set: &str, script: &str) -> Project {
    let project = Project::copy_of("tests/fixtures/typescript/state").on_node(set, script);
    for (name, text) in [
        (
            "package.json",
            r#"{"exports": {"import": "./index.mjs", "require": "./index.js"}}"#,
        ),
        (
            "index.js",
            &format!(
                "const make = {STORE}; module.exports = {{ ...make(), second: make(), third: make() }};"
            ),
        ),
        (
            "index.mjs",
            "import all from './index.js'; import third from './third.mjs'; export default { ...all, third };",
        ),
        ("third.mjs", &format!("export default ({STORE})();")),
    ] {
        project.write(&format!("src/node_modules/registry/{name}"), text);
    }
    match set {
        "older" => project.write(
            ".babelrc",
            r#"{"plugins": ["@babel/plugin-transform-modules-commonjs"]}"#,
        ),
        _ => project.write("jest.config.js", format!("module.exports = {{ {SWC} }};")),
    }
    project
}

/// The same tests under Node alone, which starts ten times as quickly as a runner does.
static BY_REAL_EDITS: LazyLock<Report> = LazyLock::new(|| {
    let project = stateful(
        "current",
        "node --import ./test/globals.mjs test/state.test.js",
    );
    project.replace("package.json", "{", r#"{"type": "module","#);
    project.report(RUN)
});

fn agrees_with_real_edits(set: &str, script: &str) {
    let project = stateful(set, script);
    let (before, report) = (project.files(), project.report(RUN));
    assert_eq!(
        report.0["packages"][0]["engine"], "fast",
        "{}",
        report.0["notices"]
    );
    report.agrees_with(&BY_REAL_EDITS);
    for (line, status) in [
        ("const LIMIT = 4;", "killed"),
        (
            "process.stdout.write(`${process.argv.length - 3}`);",
            "killed",
        ),
        ("globalThis.squares = [];", "killed"),
        ("globalThis.squares = [5];", "survived"),
        (
            "for (let left = size; left >= 1; left >>= 1) count++;",
            "killed",
        ),
        (
            "for (let left = size; left > 1; left <<= 1) count++;",
            "killed",
        ),
        ("export const twice = (a) => a / 2;", "unreached"),
    ] {
        assert_eq!(report.status(line), status, "{line}");
    }
    let is_dropped_clear = |it: &&Value| it["original"] == "store.clear();";
    assert_eq!(
        report.mutants().iter().find(is_dropped_clear).unwrap()["status"],
        "survived"
    );
    assert!(before == project.files());
}

#[test]
fn vitest_3_agrees_with_real_edits() {
    agrees_with_real_edits("older", "vitest --globals");
}

#[test]
fn vitest_4_agrees_with_real_edits() {
    agrees_with_real_edits("current", "vitest --globals --pool threads");
}

#[test]
#[ignore = "needs Node 22; tests/services/run has it"]
fn vitest_5_agrees_with_real_edits() {
    agrees_with_real_edits("newest", "vitest --globals");
}

#[test]
fn jest_29_with_babel_agrees_with_real_edits() {
    agrees_with_real_edits("older", "jest");
}

#[test]
fn jest_30_with_swc_agrees_with_real_edits() {
    agrees_with_real_edits("current", "jest");
}

#[test]
fn components_are_tested_with_jsdom_mocks_timers_and_aliases() {
    let vitest = "export default { oxc: { jsx: { runtime: 'automatic' } }, esbuild: { jsx: 'automatic' }, resolve: { alias: { '@': import.meta.dirname + '/src' } },
        test: { projects: [{ extends: true, test: { name: 'dom', globals: true, environment: 'jsdom', setupFiles: 'test/setup.ts' } }] } };";
    let jest = format!(
        "export default {{ {SWC}, testEnvironment: 'jsdom', setupFilesAfterEnv: ['./test/setup.ts'],
            moduleNameMapper: {{ '^@/(.*)': '<rootDir>/src/$1' }} }};"
    );
    for (runner, object, config) in [("vitest", "vi", vitest), ("jest", "jest", &jest)] {
        let project =
            Project::copy_of("tests/fixtures/typescript/react").on_node("current", runner);
        project.write(&format!("{runner}.config.mjs"), config);
        for (path, text) in project
            .files()
            .iter()
            .filter(|it| it.0.starts_with("test/"))
        {
            project.write(
                path,
                String::from_utf8_lossy(text).replace("runner.", &format!("{object}.")),
            );
        }
        let report = project.report(RUN);
        assert_eq!(
            report.0["packages"][0]["engine"], "fast",
            "{}",
            report.0["notices"]
        );
        for (line, status) in [
            ("setTimeout(() => setCount(count - 1), 1000);", "killed"),
            ("setTimeout(() => setCount(count + 1), 1001);", "survived"),
            (
                r#"return <p role="status">{true && <b>over</b>}</p>;"#,
                "killed",
            ),
            (
                r#"return <p role="status">{count >= limit && <b>over</b>}</p>;"#,
                "survived",
            ),
            ("export const start = (): number => 8;", "unreached"),
        ] {
            assert_eq!(report.status(line), status, "{runner}: {line}");
        }
    }
}

#[test]
fn an_endless_loop_is_a_timeout_and_a_failed_import_a_kill() {
    let source = "export function up(to) { let at = 0; for (; at !== to; at += 2); return at; }
        export const half = [6].map((it) => it / 2)[0].toFixed();";
    let test =
        "import { test } from 'vitest'; import { up } from './a.js'; test('up', () => void up(4));";
    let project =
        Project::with(&[("a.js", source), ("a.test.js", test)]).on_node("current", "vitest");
    let report = project.report(&format!("{RUN} --operators arithmetic,constant"));
    assert_eq!(
        report.status(
            "export function up(to) { let at = 0; for (; at !== to; at -= 2); return at; }"
        ),
        "timeout"
    );
    assert_eq!(
        report.status("export const half = [].map((it) => it / 2)[0].toFixed();"),
        "killed"
    );
}

#[test]
fn a_survivor_that_fails_the_commands_type_check_is_unviable() {
    let source = "export const size = (a?: string) => a?.length;\nexport const less = (a: number) => a - 2;\nexport const name = (a?: Error) => a?.name;\n";
    let test = "import { size, less } from './a'; declare const test: any;\ntest('runs', () => void [size('a'), less(1)]);";
    let tsconfig = r#"{"compilerOptions": {"strict": true, "types": [], "lib": ["es2020"], "skipLibCheck": true, "esModuleInterop": true}}"#;
    for script in ["jest --preset ts-jest", "tsc --noEmit && vitest --globals"] {
        let project = Project::with(&[
            ("a.ts", source),
            ("a.test.ts", test),
            ("tsconfig.json", tsconfig),
        ]);
        let report = project
            .on_node("current", script)
            .report(&format!("{RUN} --operators conditional,arithmetic"));
        let ill_typed = report.mutant("export const size = (a?: string) => a.length;");
        assert_eq!(ill_typed["status"], "unviable", "{script}");
        assert!(
            ill_typed["detail"]
                .as_str()
                .unwrap()
                .contains("possibly 'undefined'")
        );
        assert_eq!(
            report.status("export const name = (a?: Error) => a.name;"),
            "unviable"
        );
        assert_eq!(
            report.status("export const less = (a: number) => a + 2;"),
            "survived"
        );
    }
}

#[test]
fn the_plain_engine_scores_an_ill_typed_edit_only_if_a_test_notices_it() {
    let [unnoticed, noticed] = ["size", "last"]
        .map(|it| format!("exports.{it} = (/** @type {{string=}} */ a) => a?.length;"));
    let project = Project::with(&[
        ("a.js", &format!("{unnoticed}\n{noticed}\n")),
        (
            "a.test.js",
            "const a = require('./a.js'); a.size('a'); a.last();",
        ),
        (
            "tsconfig.json",
            r#"{"files": ["a.js"], "compilerOptions": {"strict": true, "checkJs": true, "types": [], "lib": ["es5"], "skipLibCheck": true}}"#,
        ),
    ]);
    let report = project
        .on_node("current", "tsc --noEmit && node a.test.js")
        .report(&format!("{RUN} --operators conditional"));
    let status = |line: String| report.status(&line.replace("?.", "."));
    assert_eq!([unnoticed, noticed].map(status), ["unviable", "killed"]);
}

#[test]
fn ts_jest_with_isolated_modules_checks_no_types() {
    let project = Project::with(&[
        ("a.ts", "export const size = (a?: string) => a?.length;"),
        (
            "a.test.ts",
            "import { size } from './a'; test('runs', () => void size('a'));",
        ),
        (
            "tsconfig.json",
            r#"{"compilerOptions": {"strict": true, "isolatedModules": true}}"#,
        ),
    ]);
    let report = project
        .on_node("current", "jest --preset ts-jest")
        .report(&format!("{RUN} --operators conditional"));
    assert_eq!(report.count("survived"), 1);
}

#[test]
fn a_type_error_in_another_file_is_no_kill() {
    let project = Project::with(&[
        ("a.ts", "export function twice(a: number) { return a * 2; }"),
        (
            "b.ts",
            "import { twice } from './a'; export const b: number = twice(1);",
        ),
        ("c.test.js", "test('nothing', () => {});"),
        (
            "tsconfig.json",
            r#"{"compilerOptions": {"strict": true, "noEmit": true, "types": [], "lib": ["es5"]}}"#,
        ),
    ]);
    let report = project
        .on_node("current", "tsc && jest")
        .report(&format!("{RUN} --operators return"));
    assert_eq!((report.count("unviable"), report.count("killed")), (1, 0));
}

#[test]
fn a_global_set_up_that_runs_the_code_takes_the_plain_engine_and_is_torn_down() {
    let set_up = "import { add } from './a.js'; import fs from 'node:fs';
        export default () => { process.env.SUM = add(2, 3); return () => fs.appendFileSync(process.env.LOG, 'x'); };";
    let project = Project::with(&[
        ("a.js", "export const add = (a, b) => a + b;"),
        (
            "a.test.js",
            "test('sum', () => expect(process.env.SUM).toBe('5'));",
        ),
        ("test/set-up.js", set_up),
        (
            "vitest.config.mjs",
            "export default { test: { globals: true, globalSetup: 'test/set-up.js' } };",
        ),
    ]);
    let project = project.on_node("current", "vitest");
    let log = project.home.join("log");
    let run = project.fang(&format!(
        "{RUN} --operators arithmetic --json --env LOG={0} --allow-write {0}",
        log.display()
    ));
    let report = run.exits(0).says("global set-up loads the code").report();
    assert_eq!(report.count("killed"), 1);
    // The attempt, the bare command, the baseline, and a kill's three runs.
    assert_eq!(std::fs::read_to_string(log).unwrap(), "xxxxxx");
}

#[test]
fn what_a_test_file_leaves_in_the_worker_does_not_reach_the_next() {
    let source = "\
export const width = (out, n) => { if (out.isTTY) return n - 2; return n; };
export const level = (n) => { if (process.argv.length < 9) return n * 2; return n; };
export const spare = (store, n) => { if (store.on) return n - 3; return n; };
";
    let first = "\
test('leaves', async () => {
  process.stdout.isTTY = true;
  process.argv.push(...'abcdefghi');
  (await (await import('lazy')).load()).on = true;
  vi.doMock('./rate.js', () => ({ rate: () => 2 }));
  // Vitest starts with the larger file, so this comment makes it longer than the other one is,
  // which has to find none of the above: no terminal, no arguments, no switch and no mock.
});
";
    let second = "\
import { load } from 'lazy';
import { level, spare, width } from './app.js';
import { rate } from './rate.js';
test('finds', async () => {
  expect(Math.max(width(process.stdout, 9), spare(await load(), 9))).toBeLessThan(10);
  expect([level(2), rate(1)]).toEqual([4, 2]);
});
";
    let lazy = "exports.load = async () => (await import('./store.mjs')).store;";
    for set in ["older", "current"] {
        let project = Project::with(&[
            ("src/app.js", source),
            ("src/rate.js", "export const rate = (n) => n + 1;\n"),
            ("src/a.test.js", first),
            ("src/b.test.js", second),
            (
                "src/node_modules/lazy/package.json",
                r#"{"main": "index.js"}"#,
            ),
            ("src/node_modules/lazy/index.js", lazy),
            (
                "src/node_modules/lazy/store.mjs",
                "export const store = {};",
            ),
        ]);
        let project = project.on_node(set, "vitest --globals");
        let report = project.report(&format!("{RUN} --operators arithmetic"));
        assert_eq!(report.0["packages"][0]["engine"], "fast");
        let statuses = Vec::from_iter(report.mutants().iter().map(|it| &it["status"]));
        assert_eq!(statuses, ["unreached", "killed", "unreached", "killed"]);
    }
}
