//! `fang run --tool`: the real StrykerJS and mutmut, and stand-ins that replay the other two.

use std::fs;
use std::path::Path;

use crate::imports::{changed, survivors, totals};
use crate::pythons::{WITH_MCP, WITH_MUTMUT};
use crate::support::{Project, REPOSITORY, Run, succeed};

fn with_stryker() -> Project {
    let project = changed("stryker", "src/cart.js", "this.total >= 50");
    let modules = Path::new(REPOSITORY).join("target/service-tools/stryker/node_modules");
    std::os::unix::fs::symlink(modules, project.root.join("node_modules")).unwrap();
    project
}

#[test]
#[ignore = "needs StrykerJS, which tests/services/run installs"]
fn stryker_runs_on_the_changed_lines_beside_fangs_own_engine() {
    let project = with_stryker();
    for (path, bytes) in Project::small().files() {
        project.write(&path, bytes);
    }
    let before = project.files();
    let report = project.report("run --diff HEAD --tool auto --jobs 1");
    let packages = report.0["packages"].as_array().unwrap().iter();
    assert_eq!(
        Vec::from_iter(packages.map(|it| &it["engine"])),
        ["fast", "imported"]
    );
    let counts = &report.0["packages"][1]["counts"];
    assert_eq!(
        [&counts["in_scope"], &counts["killed"], &counts["survived"]],
        [4, 2, 2]
    );
    assert!(survivors(&project, &report).contains(&"src/cart.js:9 return this.total > 50;".into()));
    let command = report.0["imports"][0]["source"].as_str().unwrap();
    assert!(
        command.contains("--mutate src/cart.js:9-9 --concurrency 1"),
        "{command}"
    );
    assert!(before == project.files());

    project.write("src/new.js", "export const f = (a) =>\n  a +\n  1;\n");
    let unimported = project.report("run --region src/new.js:3 --tool stryker --jobs 1");
    assert_eq!(
        (unimported.count("killed"), &unimported.0["score"]),
        (0, &0.0.into())
    );

    // The suite gets as far as its assertion only if it may change this file of the user's.
    project.write("../log", "");
    let log = format!(
        "(await import('node:fs')).appendFileSync({:?}, '.');\ntest(",
        project.home.join("log")
    );
    project.replace("test/shop.test.js", "test(", &log);
    // The old report, which is still in the project, must not stand in.
    project.replace("test/shop.test.js", "toBe(60)", "toBe(61)");
    let run = project
        .fang("run --diff HEAD --tool stryker --jobs 1")
        .exits(2);
    run.says("stryker gave no results").says("to be 61");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs StrykerJS, which tests/services/run installs"]
fn strykers_kept_kills_do_not_outlive_a_variable_a_package_or_a_file_elsewhere() {
    let project = with_stryker();
    let (home, log) = (project.home.display(), project.home.join("calls"));
    // The link to the second file is gone when the run ends, as Stryker's own links are.
    let test = format!(
        "import fs from 'node:fs';
        import {{ createRequire }} from 'node:module';
        import {{ expect, test }} from 'vitest';
        import {{ Cart }} from '../src/cart.js';
        test('is not free', () => {{
          fs.appendFileSync('{home}/calls', '.');
          if (!fs.existsSync('link')) fs.symlinkSync('{home}/data', 'link');
          const modes = [
            process.env.CHECKS,
            createRequire('{home}/')('helper'),
            fs.readFileSync('link/mode', 'utf8'),
          ];
          const isFree = new Cart().freeShipping();
          if (modes.every((it) => it === 'strict')) expect(isFree).toBe(false);
        }});"
    );
    project.write("test/shop.test.js", test);
    // Gives the kills, and whether the test ran for any mutant.
    let run = |variable: &str, package: &str, file: &str| {
        let export = format!("module.exports = '{package}';");
        project.write("../node_modules/helper/index.js", export);
        project.write("../data/mode", file);
        let _ = fs::remove_file(&log);
        let mut command = project.fang_command("run --diff HEAD --tool stryker --jobs 1 --json");
        let report = Run::of(command.env("CHECKS", variable)).exits(0).report();
        (report.count("killed"), fs::read(&log).unwrap().len() > 1)
    };
    assert_eq!(run("strict", "strict", "strict"), (2, true));
    assert_eq!(run("strict", "strict", "strict"), (2, false));
    let kept = project.root.join(".fang/tool-state");
    let with_kills = fs::read(&kept).unwrap();
    for [variable, package, file] in [
        ["lax", "strict", "strict"],
        ["strict", "lax", "strict"],
        ["strict", "strict", "lax"],
    ] {
        fs::write(&kept, &with_kills).unwrap();
        let found = run(variable, package, file);
        assert_eq!(found, (0, true), "{variable} {package} {file}");
    }
}

#[test]
fn mutmut_runs_on_the_changed_functions_and_tells_its_edits() {
    let project = changed("mutmut-3.10", "shop/cart.py", "self.total >= 50");
    let before = project.files();
    let line = format!(
        "run --diff HEAD --tool mutmut --jobs 1 --python '{}'",
        WITH_MUTMUT.display()
    );
    let report = project.report(&line);
    assert_eq!(
        survivors(&project, &report),
        [
            "shop/cart.py:9 return self.total > 50",
            "shop/cart.py:9 return self.total >= 51"
        ]
    );
    assert_eq!(totals(&report), "2 survived: 0.0");
    assert!(report.0["imports"][0]["own_score"].is_null());
    assert!(before == project.files());
    project.replace("tests/test_shop.py", "total, 60", "total, 61");
    project.fang(&line).exits(2).says("mutmut gave no results");
}

/// A program that notes its arguments and then runs `script`. Gives the file of the notes.
fn stand_in(project: &Project, path: &str, script: &str) -> std::path::PathBuf {
    let notes = project.home.join(path.replace('/', "-"));
    // A change to an existing file would cost a dry run.
    let _ = fs::remove_file(&notes);
    let note = format!("[ \"$1\" = --version ] || echo \"$*\" > {notes:?}");
    project.program(path, &format!("{note}\n{script}"));
    notes
}

#[test]
fn infection_gets_the_diff_and_a_config_that_asks_for_its_log() {
    let project = changed("infection", "src/Cart.php", "total >= 50");
    let replay = |version: &str| {
        let script = format!(
            "[ $1 = --version ] && echo Infection version {version} && exit\n\
             grep -q '\"logs\":{{\"json\":\"infection-log.json\"}}' infection.json5 || exit 1\n\
             sed \"s|\\\\\\\\/project|$PWD|g\" infection-log.json > new && mv new infection-log.json"
        );
        stand_in(&project, "vendor/bin/infection", &script)
    };
    let base = project.git(&["rev-parse", "HEAD"]);
    for (version, scope, flags) in [
        (
            "0.27.11",
            "--diff HEAD",
            format!("--git-diff-lines --git-diff-base={base}"),
        ),
        (
            "0.27.11",
            "--region src/Cart.php:16",
            "--filter=src/Cart.php\n".into(),
        ),
        (
            "0.35.0",
            "--region src/Cart.php:16",
            "--with-uncovered ./src/Cart.php\n".into(),
        ),
    ] {
        let notes = replay(version);
        let report = project.report(&format!("run {scope} --tool auto --jobs 3"));
        assert_eq!(
            survivors(&project, &report),
            ["src/Cart.php:16 return $this->total > 50;"]
        );
        let expected = format!("--threads=3 --no-interaction --no-progress {flags}");
        assert_eq!(fs::read_to_string(notes).unwrap(), expected);
    }
    stand_in(
        &project,
        "vendor/bin/infection",
        "echo Project tests must be in a passing state; exit 1",
    );
    project
        .fang("run --diff HEAD --tool infection")
        .exits(2)
        .says("passing state");
    project
        .fang("run --diff nowhere --tool infection")
        .exits(2)
        .says("nowhere");
}

#[test]
fn infection_gets_only_its_sources() {
    let project = changed("infection", "src/Cart.php", "total >= 50");
    project.write("bin/tool.php", "<?php echo 1 + 2;");
    let script = "[ $1 = --version ] && echo Infection version 0.35.0 && exit\n\
                  printf ' [OK] No source file found for the\\n      filter applied to the configured sources.'";
    let notes = stand_in(&project, "vendor/bin/infection", script);
    let skipped = |scope: &str| {
        let report = project.report(&format!("run {scope} --tool infection --min-score 80"));
        let skipped = report.0["skipped"].as_array().unwrap().iter();
        skipped
            .filter(|it| it["reason"] == "infection leaves it out by its config")
            .count()
    };
    assert_eq!((skipped("--paths bin"), notes.exists()), (1, false));
    assert_eq!(skipped("--paths bin --paths src/Cart.php"), 2);
    assert!(
        fs::read_to_string(notes)
            .unwrap()
            .ends_with("--with-uncovered ./src/Cart.php\n")
    );
}

#[test]
#[ignore = "needs Go, which tests/services/run installs"]
fn a_go_mutant_that_does_not_build_is_no_kill() {
    let project = changed("go-mutesting", "cart.go", "c.Total >= 50");
    let report = fs::read(project.root.join("report.json")).unwrap();
    let report: serde_json::Value = serde_json::from_slice(&report).unwrap();
    let verdict = |at: usize| report["killed"][at]["processOutput"].as_str().unwrap();
    // As go-mutesting does it, for two of the kills in its report.
    let script = format!(
        "cp util.go old; echo 'var _ = missing' >> util.go; go test -vet=off; mv old util.go\n\
         printf %s '{}'\n\
         cp cart.go old; sed 's/+=/-=/' old > cart.go; go test -vet=off; mv old cart.go\n\
         printf %s '{}'\ntouch report.json",
        verdict(0),
        verdict(1)
    );
    stand_in(&project, "vendor/bin/go-mutesting", &script);
    // Whoever has used Go has its counters, which each further call changes.
    succeed(project.command("go").arg("version"));
    // Go takes a folder of this name for its own.
    let found = project.report("run --all --tool go-mutesting --env GOFLAGS='-mod=mod -vet=off'");
    let [kills, skips] =
        ["killedCount", "skippedCount"].map(|it| report["stats"][it].as_u64().unwrap());
    assert_eq!(
        [found.count("killed"), found.count("unviable")],
        [kills - 1, skips + 1]
    );
    let notices = found.0["notices"].to_string();
    assert!(!notices.contains("telemetry"), "{notices}");
}

#[test]
fn go_mutesting_edits_only_a_copy_and_needs_a_green_suite() {
    let project = changed("go-mutesting", "cart.go", "c.Total >= 50");
    let script =
        "cp util.go util.old; echo >> util.go; mv util.old util.go; touch litter report.json";
    let notes = stand_in(&project, "vendor/bin/go-mutesting", script);
    let go_notes = stand_in(&project, "vendor/bin/go", "true");
    let before = project.files();
    let run = || Run::of(&mut project.fang_command("run --diff HEAD --tool go-mutesting --json"));
    let report = run().exits(0).report();
    assert!(report.mutants().iter().all(|it| it["line"] == 10) && report.count("survived") > 0);
    assert_eq!(fs::read_to_string(go_notes).unwrap(), "test -count=1 .\n");
    assert_eq!(
        fs::read_to_string(notes).unwrap(),
        "--debug --exec-timeout=10 ./cart.go\n"
    );
    assert!(before == project.files());
    stand_in(
        &project,
        "vendor/bin/go-mutesting",
        "cat fixtures/original.stdout.txt",
    );
    assert_eq!(totals(&run().exits(0).report()), "1 survived: null");
    stand_in(&project, "vendor/bin/go-mutesting", "sleep 300");
    project
        .fang("run --diff HEAD --tool auto --budget 1")
        .exits(2)
        .says("budget ran out");
    stand_in(&project, "vendor/bin/go", "echo FAIL TestAdd; exit 1");
    run()
        .exits(2)
        .says("fail without any mutant")
        .says("TestAdd");
}

#[cfg(target_os = "linux")]
#[test]
fn a_refused_write_that_a_dry_run_makes_too_is_allowed_from_then_on() {
    // Gives the arguments of each call that could write to the log.
    let calls = |tool: &str, source: &str, code: &str, program: &str, script: &str| {
        let project = changed(tool, source, code);
        project.write("../log", "");
        let log = project.home.join("log");
        let version = "[ $1 = --version ] && exit";
        project.program("vendor/bin/go-mutesting", "touch report.json");
        project.program(
            program,
            &format!("{version}\necho $* >> {log:?} || exit\n{script}"),
        );
        let report = project.report(&format!("run --diff HEAD --tool {tool}"));
        assert!(report.count("survived") > 0);
        assert!(!report.0["notices"].to_string().contains("fang kept"));
        fs::read_to_string(log).unwrap()
    };
    let go = calls(
        "go-mutesting",
        "cart.go",
        "c.Total >= 50",
        "vendor/bin/go",
        "",
    );
    assert_eq!(go, "test -count=1 .\n".repeat(2));
    let replay =
        r#"sed "s|\\/project|$PWD|g" infection-log.json > new && mv new infection-log.json"#;
    let php = calls(
        "infection",
        "src/Cart.php",
        "total >= 50",
        "vendor/bin/infection",
        replay,
    );
    let are_dry = Vec::from_iter(php.lines().map(|it| it.contains("--dry-run")));
    assert_eq!(are_dry, [true, false], "{php}");
}

#[test]
fn a_package_that_the_tool_is_not_set_up_for_is_skipped() {
    let project = Project::with(&[
        ("app/stryker.conf.json", r#"{"mutate": ["src/**"]}"#),
        ("app/tool.js", "a + b"),
        ("lib/package.json", "{}"),
        ("lib/index.js", "a + b"),
    ]);
    project.program("node_modules/.bin/stryker", "exit 1");
    let run = project.fang("run --all --tool auto").exits(0);
    run.says("stryker leaves it out by its config")
        .says("no package.json above it has a test script");
    let run = project.fang("run --all --tool stryker").exits(0);
    run.says("stryker has no config in or above lib");
}

#[test]
fn a_language_without_its_tool_is_skipped_with_what_to_install() {
    let project = changed("infection", "src/Cart.php", "total >= 50");
    project.write("A.java", "class A {}");
    for flags in ["", "--tool auto"] {
        let report = project.report(&format!("run --diff HEAD --min-score 80 {flags}"));
        assert!(report.0["score"].is_null());
        let skipped = report.0["skipped"].to_string();
        assert!(
            skipped.contains("composer require") && skipped.contains("PIT"),
            "{skipped}"
        );
    }
}

#[test]
fn a_named_tool_that_is_not_installed_is_an_error() {
    let project = changed("infection", "src/Cart.php", "total >= 50");
    let run = |scope: &str| project.fang(&format!("run {scope} --tool infection"));
    // The second scope has nothing for the tool.
    for scope in ["--diff HEAD", "--paths phpunit.xml"] {
        let refusal = run(scope).exits(2).says("infection is not installed");
        refusal.says("composer require");
    }
    project.write("api/composer.json", "{}");
    project.program("api/vendor/bin/infection", "exit 1");
    run("--paths phpunit.xml").exits(0);
    run("--diff HEAD").exits(2).says("is not installed");
}

#[test]
fn the_mcp_server_refuses_a_named_tool_that_is_not_installed() {
    let project = changed("infection", "src/Cart.php", "total >= 50");
    let script = "import asyncio\nfrom client import connect, refusal\n\
        async def main():\n    async with connect() as client:\n        \
        print(await refusal(client, 'fang_run_tool', tool='infection'))\n\
        asyncio.run(main())";
    let mut python = project.command(&*WITH_MCP);
    python
        .args(["-B", "-c", script])
        .env("FANG", env!("CARGO_BIN_EXE_fang"))
        .env("PYTHONPATH", Path::new(REPOSITORY).join("tests/e2e/mcp"));
    let run = Run::of(&mut python).exits(0);
    run.says("infection is not installed");
}
