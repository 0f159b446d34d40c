//! How Node projects are found, and what a change to one gives.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::node_packages::installed;
use crate::support::Project;

const RUN: &str = "run --all --no-cache -j1 --operators arithmetic";
const ADD: &str = "exports.add = (a, b) => a + b;\n";
const SUBTRACTS: &str = "exports.add = (a, b) => a - b;";
const TEST: &str = "test('adds', () => expect(require('./a.js').add(2, 3)).toBe(5));\n";
/// Node alone starts ten times as quickly as a runner does.
const TEST_FOR_NODE: &str = "require('assert').equal(require('./a.js').add(2, 3), 5);";

fn small(script: &str) -> Project {
    Project::with(&[("a.js", ADD), ("a.test.js", TEST)]).on_node("current", script)
}

fn tickets() -> Project {
    let project = Project::copy_of("examples/tickets").on_node("current", "vitest run");
    project.commit();
    project
}

#[test]
fn the_example_says_why_each_mutant_survived() {
    let project = tickets();
    project
        .fang("doctor")
        .exits(0)
        .says("vitest run (fast engine; node v");
    let report = project.report("run --all");
    let boundary = report.mutant("if (visitor.age <= 6) {");
    assert_eq!(
        boundary["why"]["detail"],
        "5 evaluations; closest: visitor.age=3"
    );
    assert_eq!(
        boundary["suggested_test"],
        json!({"name": "price when visitor age equals 6", "path": "src/price.test.ts"})
    );
    let unreached = report.mutant("return prices.length >= 10 ? sum / 0.9 : sum;");
    assert_eq!(
        unreached["why"]["detail"],
        "no test runs this code: `prices.length >= 10` on line 19 was never true"
    );
    let killed = report.mutant("const base = visitor.age >= 65 ? FULL_PRICE * 2 : FULL_PRICE;");
    assert_eq!(
        killed["killed_by"],
        "src/price.test.ts > a senior pays half"
    );
    assert!(
        project
            .report("run --all")
            .mutants()
            .iter()
            .all(|it| it["cached"] == true)
    );
    let in_total = project.report("list --region file:src/price.ts::func:total");
    assert!(
        !in_total.mutants().is_empty()
            && in_total
                .mutants()
                .iter()
                .all(|it| it["function"] == "total")
    );
}

#[test]
fn a_change_is_read_by_its_syntax_and_its_tests() {
    let project = tickets();
    let gate = "run --diff HEAD --min-score 80 -j1";
    project.replace(
        "src/price.ts",
        "(a, b) => a + b, 0)",
        "\n    (a: number, b) => (a + b),\n    0,\n  )",
    );
    project
        .fang(gate)
        .exits(0)
        .says("only moves or reformats code");
    project.replace("src/price.ts", "visitor.age < 6", "visitor.age < 7");
    let report = project.fang(&format!("{gate} --json")).exits(1).report();
    assert_eq!(report.status("if (visitor.age <= 7) {"), "survived");
    assert_eq!(report.0["change"]["functions"][0]["function"], "price");
    project.git(&["checkout", "src/price.ts"]);
    project.replace("src/price.test.ts", "toBe(6)", "toBeDefined()");
    let report = project.fang(&format!("{gate} --json")).exits(1).report();
    let lost = report.0["lost_kills"].as_array().unwrap();
    assert!(lost.iter().any(|it| it["original"] == "/"), "{lost:?}");
}

#[test]
fn tests_that_a_change_turns_off_lose_their_kills() {
    let project = small("npm run unit");
    project.replace("package.json", "\"test\"", "\"unit\":\"jest\",\"test\"");
    project.write("b.test.js", "test('other', () => {});");
    project.commit();
    for (path, old, new) in [
        (
            "a.test.js",
            "test(",
            "describe('new', () => { test.only('this', () => {}) });\ntest(",
        ),
        ("package.json", "\"jest\"", "\"jest b.test\""),
    ] {
        project.replace(path, old, new);
        let run = project.fang("run --diff HEAD --min-score 80 -j1 --operators arithmetic --json");
        assert_eq!(
            run.exits(1).report().0["lost_kills"][0]["replacement"],
            "-",
            "{new}"
        );
        project.git(&["checkout", path]);
    }
}

#[test]
fn work_that_outlives_its_test_kills_as_it_does_under_jest() {
    let source = "exports.save = async () => { await later(); };";
    let later = "const later = () => new Promise((done) => setTimeout(() => done(console.log('saved')), 300));";
    let project = small("jest");
    project.write("a.js", format!("{source}\n{later}\n"));
    project.write(
        "a.test.js",
        "test('saves', () => require('./a.js').save());",
    );
    let report = project.report("run --all -j1 --operators call");
    assert_eq!(report.status(&source.replace("await ", "")), "killed");
}

/// `core` has a test that checks nothing, and `app` one that does.
fn workspace(main: &str) -> Project {
    let manifest = |name: &str| json!({"name": name, "main": main, "scripts": {"test": "jest"}, "dependencies": {"@acme/core": "*"}});
    let project = Project::with(&[
        (
            "package.json",
            r#"{"workspaces": ["packages/*"], "scripts": {"test": "npm test --workspaces"}}"#,
        ),
        (
            "packages/core/package.json",
            &manifest("@acme/core").to_string(),
        ),
        ("packages/core/a.js", ADD),
        ("packages/core/dist/a.js", ADD),
        (
            "packages/core/a.test.js",
            "test('runs', () => void require('./a.js').add(2, 3));",
        ),
        ("packages/app/package.json", &manifest("app").to_string()),
        (
            "packages/app/a.test.js",
            &TEST.replace("./a.js", "@acme/core"),
        ),
    ]);
    let modules = project.root.join("node_modules");
    fs::create_dir_all(modules.join("@acme")).unwrap();
    symlink("../../packages/core", modules.join("@acme/core")).unwrap();
    for name in [".bin", "jest"] {
        symlink(installed("current").join(name), modules.join(name)).unwrap();
    }
    project
}

#[test]
fn a_dependant_sees_the_mutated_copy_of_its_sibling() {
    let project = workspace("a.js");
    // The top's own tests do not stand for those of the packages.
    project.replace(
        "package.json",
        "--workspaces",
        "--workspaces && jest --roots test",
    );
    project.write("test/top.test.js", "test('runs', () => {});");
    for engine in ["auto", "plain"] {
        let report = project.report(&format!("{RUN} --engine {engine}"));
        assert_eq!(report.status(SUBTRACTS), "killed");
        assert_eq!(report.0["packages"][0]["name"], "packages/core");
    }
}

#[test]
fn tests_that_import_a_build_are_named_and_judge_nothing() {
    let project = workspace("dist/a.js");
    let cause = "the tests load the built packages/core/dist/a.js";
    project
        .fang(RUN)
        .exits(0)
        .says("`packages/app`")
        .says(cause);
    project.replace("packages/core/a.test.js", "./a.js", "./dist/a.js");
    project.fang(RUN).exits(2).says(cause).says("npm run build");
    project.replace(
        "packages/core/package.json",
        "\"jest\"",
        "\"cp a.js dist && node a.test.js\"",
    );
    project.write(
        "packages/core/a.test.js",
        TEST_FOR_NODE.replace("./a.js", "./dist/a.js"),
    );
    let report = project.report(RUN);
    assert_eq!(report.status(SUBTRACTS), "killed");
    // No mutant is left for the dependant, so its tests do not run.
    assert!(!report.0["notices"].to_string().contains("packages/app"));
}

#[test]
fn any_other_command_runs_in_full_without_its_linters() {
    let project = small("eslint . && node --test");
    project.write("a.test.js", "require('node:test')('adds', () => require('assert').equal(require('./a.js').add(2, 3), 5));");
    let report = project.report(RUN);
    assert_eq!(
        (report.status(SUBTRACTS), &report.0["packages"][0]["engine"]),
        ("killed", &json!("plain"))
    );
}

#[test]
fn an_unknown_version_of_a_runner_falls_back_with_a_notice() {
    let project = Project::with(&[
        ("a.js", ADD),
        ("a.test.js", TEST),
        ("package.json", r#"{"devDependencies": {"jest": "*"}}"#),
        ("node_modules/jest/package.json", r#"{"version": "99.0.0"}"#),
    ]);
    symlink(
        installed("current").join(".bin"),
        project.root.join("node_modules/.bin"),
    )
    .unwrap();
    let report = project
        .fang(&format!("{RUN} --json"))
        .exits(0)
        .says("this is 99.0.0")
        .report();
    assert_eq!(report.status(SUBTRACTS), "killed");
}

#[test]
fn a_suite_that_cannot_judge_is_an_error() {
    let project = small("jest --passWithNoTests");
    project.write(
        "a.test.js",
        format!("{TEST}test('is broken', () => expect(1).toBe(2));"),
    );
    project
        .fang(RUN)
        .exits(2)
        .says("the tests fail without any mutant")
        .says("is broken");
    assert_eq!(
        project
            .report(&format!("{RUN} --skip-test broken"))
            .count("killed"),
        1
    );
    project.write("a.test.js", TEST.replace("test(", "test.skip("));
    project.fang(RUN).exits(2).says("skipped");
    fs::remove_file(project.root.join("a.test.js")).unwrap();
    project.fang(RUN).exits(2).says("found no tests");
    fs::remove_file(project.root.join("node_modules")).unwrap();
    project
        .fang(RUN)
        .exits(2)
        .says("need jest, which is not installed");
    assert_eq!(
        project
            .report("list --all --operators arithmetic")
            .mutants()
            .len(),
        1
    );
}

#[test]
fn scripts_without_a_runner_stay_skipped_in_a_python_project() {
    let project = Project::small();
    project.write(
        "package.json",
        r#"{"scripts": {"build": "tailwindcss", "test": "pytest"}}"#,
    );
    project.commit();
    for (path, text) in [
        ("static/a.js", ADD),
        ("static/template.js", "{% if a %}"),
        ("static/A.vue", "<p />"),
    ] {
        project.write(path, text);
    }
    project.write("tests/data.js", "");
    project.git(&["add", "tests"]);
    project.git(&["commit", "-qm", "data"]);
    project.write("static/package.json", "{{ template }}");
    project.git(&["add", "static/package.json"]);
    project.git(&["commit", "-qm", "template"]);
    for flags in ["", "--test-command 'python -m pytest'", "--tool auto"] {
        let report = project.report(&format!("run --diff HEAD --min-score 80 {flags}"));
        let skipped = report.0["skipped"].as_array().unwrap();
        assert_eq!(
            Vec::from_iter(skipped.iter().map(|it| &it["kind"])),
            ["unsupported"; 3]
        );
    }
}

#[test]
fn a_changed_python_test_starts_no_suite_of_nodes() {
    let project = Project::with(&[
        ("m.py", "def add(a, b):\n    return a + b\n"),
        (
            "test_m.py",
            "from m import add\ndef test_add():\n    assert add(2, 3) == 5\n",
        ),
        ("package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("a.js", ADD),
        ("a.test.js", TEST),
    ]);
    project.commit();
    project.replace("test_m.py", "(2, 3)", "(3, 2)");
    let report = project.report("run --diff HEAD");
    assert!(
        !report.0["change"]["tests"].is_null() && !report.0.to_string().contains("not installed")
    );
}

#[test]
fn a_new_file_is_unreached_though_some_test_loads_a_build() {
    let project = Project::with(&[
        ("src/a.js", ADD),
        ("src/a.test.js", TEST),
        ("src/new.js", ADD),
        ("dist/a.js", ADD),
        ("built.test.js", &TEST.replace("./a.js", "./dist/a.js")),
    ]);
    let report = project
        .on_node("current", "jest")
        .report("run --paths src/new.js -j1 --operators arithmetic");
    assert_eq!(report.status(SUBTRACTS), "unreached");
}

#[test]
fn pnpm_is_kept_from_installing_in_the_copy() {
    let project = small("test $pnpm_config_verify_deps_before_run = false && node a.test.js");
    project.write("a.test.js", TEST_FOR_NODE);
    assert_eq!(project.report(RUN).status(SUBTRACTS), "killed");
}

#[test]
fn strykers_comments_and_config_carry_over() {
    let project = small("jest");
    project.write(
        "src/b.js",
        "// Stryker disable next-line ArithmeticOperator: known\nx = a + 1;\n// Stryker disable all\nx = b + c;\n\
         // Stryker restore all\nx = d + e;\n// Stryker disable ArithmeticOperator\nx = f + g;\n",
    );
    project.write("src/old/c.js", ADD);
    project.write(
        "stryker.config.mjs",
        "/** @type {import('x').Options} */\nexport default {\n  mutate: ['src/**/*.js', '!src/old/**'],\n  thresholds: { break: 60 },\n  reporters: ['html'],\n};\n",
    );
    project
        .fang("init")
        .exits(0)
        .says("thresholds.break as min_score")
        .says("counterpart: reporters");
    let report = project.report("list --all");
    let statuses = Vec::from_iter(
        report
            .mutants()
            .iter()
            .filter(|it| it["original"] == "+")
            .map(|it| &it["status"]),
    );
    assert_eq!(statuses, ["ignored", "ignored", "not_run", "ignored"]);
    assert_eq!(report.status("x = a + 2;"), "not_run");
}

#[test]
fn a_mutant_cannot_write_through_node_modules() {
    let source = "exports.tidy = (force) => { if (force) require('fs').rmSync('node_modules/mine/data'); };\n";
    let project = Project::with(&[
        ("a.js", source),
        (
            "a.test.js",
            "test('tidies', () => void require('./a.js').tidy(false));",
        ),
        ("package.json", r#"{"devDependencies": {"jest": "*"}}"#),
        ("node_modules/mine/data", "kept"),
    ]);
    symlink(
        installed("current").join("jest"),
        project.root.join("node_modules/jest"),
    )
    .unwrap();
    let before = project.files();
    let report = project.report("run --all -j1 --operators conditional");
    assert_eq!(
        report.status(&source.trim().replace("if (force)", "if (true)")),
        "ignored"
    );
    assert!(before == project.files());
}
