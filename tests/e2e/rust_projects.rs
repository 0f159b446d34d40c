//! Cargo projects as a user meets them: flags, errors, reuse, and Python beside them.

use crate::support::{Project, Run};

pub const MANIFEST: &str = "[package]\nname = 'tiny'\nversion = '0.1.0'\nedition = '2021'\n\
                        [lib]\ndoctest = false\n";
pub const SUM: &str = "pub fn sum(a: u8, b: u8) -> u8 {\n    a + b\n}\n";
pub const TEST: &str = "#[test]\nfn sums() { assert_eq!(sum(2, 1), 3); }\n";
pub const ONE_MUTANT: &str = "run --all --operators arithmetic";

pub fn tiny(code: &[&str]) -> Project {
    Project::with(&[("Cargo.toml", MANIFEST), ("src/lib.rs", &code.concat())])
}

#[test]
fn the_example_shows_its_untested_boundary() {
    let report = Project::copy_of("examples/parking").report("run --all");
    let boundary = report.mutant("if minutes < FREE_MINUTES {");
    assert_eq!(boundary["status"], "survived");
    let hint = boundary["hint"].as_str().unwrap();
    assert!(hint.starts_with("Add a test in which `minutes` equals `FREE_MINUTES`. Name it"));
    let killer = &report.mutant("(minutes.div_ceil(60) * 201).min(1200)")["killed_by"];
    assert_eq!(killer, "src/lib.rs - fee (line 50)");
}

#[test]
fn a_project_that_does_not_build_gets_the_compilers_message() {
    let project = tiny(&[SUM, TEST, "fn broken() -> u8 { \"text\" }"]);
    let run = project.fang(ONE_MUTANT).exits(2);
    run.says("does not build")
        .says("mismatched types")
        .says("src/lib.rs:6");
}

#[test]
fn a_red_baseline_shows_the_failing_test() {
    let project = tiny(&[SUM, &TEST.replace('3', "4")]);
    project
        .fang(ONE_MUTANT)
        .exits(2)
        .says("fail without any mutant")
        .says("sums");
}

#[test]
fn a_package_without_tests_is_an_error_on_both_engines() {
    let project = tiny(&[SUM]);
    for engine in ["auto", "plain"] {
        let line = format!("{ONE_MUTANT} --engine {engine}");
        project.fang(&line).exits(2).says("finds no tests");
    }
}

#[test]
fn a_broken_manifest_and_an_unknown_package_are_explained() {
    let project = tiny(&[SUM]);
    project
        .fang("list --all --package tony")
        .exits(2)
        .says("one of: tiny");
    project.write("Cargo.toml", "[package");
    project
        .fang("list --all")
        .exits(2)
        .says("cargo cannot read Cargo.toml");
}

#[test]
fn a_feature_flag_brings_gated_code_into_the_score() {
    let gate = "#![cfg(feature = \"sums\")]\n";
    let project = tiny(&[gate, SUM, TEST, "#[test]\nfn other() {}"]);
    project.write("src/main.rs", "fn main() {}\n#[test]\nfn runs() { main() }");
    project.write("Cargo.toml", format!("{MANIFEST}[features]\nsums = []\n"));
    assert_eq!(project.report(ONE_MUTANT).status("a - b"), "not_compiled");
    let enabled = project.report(&format!("{ONE_MUTANT} --features sums"));
    assert_eq!(enabled.status("a - b"), "killed");
}

#[test]
fn a_run_in_a_members_folder_uses_its_dependants_tests_in_a_copy() {
    let test = "#[test]\nfn sums() {\n\
        std::fs::write(\"litter\", \"\").unwrap();\n\
        assert_eq!(tiny::sum(2, 1), 3);\n}";
    let user = MANIFEST.replace("tiny", "user") + "[dependencies]\ntiny = { path = '../tiny' }\n";
    let project = Project::with(&[
        ("Cargo.toml", "[workspace]\nmembers = ['tiny', 'user']\n"),
        ("tiny/Cargo.toml", MANIFEST),
        ("tiny/src/lib.rs", SUM),
        ("user/Cargo.toml", &user),
        ("user/src/lib.rs", test),
    ]);
    let before = project.files();
    let report = project.report(&format!("{ONE_MUTANT} --project tiny"));
    assert_eq!(report.status("a - b"), "killed");
    assert!(before == project.files());
}

#[test]
fn tests_can_be_narrowed_to_a_file() {
    let project = tiny(&[SUM, TEST]);
    project.write("tests/weak.rs", "#[test]\nfn runs() { tiny::sum(2, 1); }");
    let report = project.report(&format!("{ONE_MUTANT} --tests tests/weak.rs"));
    assert_eq!(report.status("a - b"), "survived");
}

#[test]
fn every_file_without_mutants_is_accounted_for() {
    let modules = "mod broken;\nmod made;\n#[cfg(test)]\nmod checks;\n\
                   choose! { if #[cfg(unix)] { mod unix; } }\n";
    let project = tiny(&[modules]);
    for path in [
        "build.rs",
        "benches/b.rs",
        "tests/t.rs",
        "src/checks.rs",
        "src/unix.rs",
    ] {
        project.write(path, SUM);
    }
    project.write("src/broken.rs", "fn f() { let }");
    project.write("src/made.rs", format!("// @generated\n{SUM}"));
    let report = project.report("list --all --operators arithmetic");
    assert_eq!(report.mutant("a - b")["path"], "src/unix.rs");
    let skipped = report.0["skipped"].as_array().unwrap().iter();
    let kinds = skipped.map(|it| format!("{} {}", it["path"], it["kind"]).replace('"', ""));
    let expected = [
        "benches/b.rs test",
        "build.rs test",
        "src/broken.rs unparsable",
        "src/checks.rs test",
        "src/lib.rs nothing_to_mutate",
        "src/made.rs excluded",
        "tests/t.rs test",
    ];
    assert_eq!(
        Vec::from_iter(kinds.filter(|it| it.contains(".rs"))),
        expected
    );
}

#[test]
fn a_test_command_that_needs_a_shell_runs_on_the_plain_engine() {
    let line = format!("{ONE_MUTANT} --json --test-command 'cargo test -q --lib && true'");
    let run = tiny(&[SUM, TEST])
        .fang(&line)
        .exits(0)
        .says("1 mutant needs a build of its own, because fang cannot take the test command")
        .says("Use a plain `cargo test`");
    assert_eq!(run.report().mutant("a - b")["killed_by"], "sums");
}

#[test]
fn a_test_that_reads_the_source_sends_the_package_to_the_plain_engine() {
    let reads = "#[test]\nfn short() { assert!(include_str!(\"lib.rs\").lines().nth(1).unwrap().len() < 20); }";
    let run = tiny(&[SUM, TEST, reads])
        .fang(&format!("{ONE_MUTANT} --json"))
        .exits(0);
    let run =
        run.says("1 mutant needs a build of its own, because short fails with fang's switches");
    assert_eq!(run.says("--skip-test").report().status("a - b"), "killed");
}

#[test]
fn snapshot_libraries_may_not_accept_a_mutant() {
    let test = "#[test]\nfn snapshot() {\n\
        let set = |name, value| std::env::var(name).is_ok_and(|it| it == value);\n\
        if set(\"INSTA_FORCE_PASS\", \"1\") { return }\n\
        assert!(sum(2, 1) == 3 || set(\"INSTA_UPDATE\", \"always\") || set(\"UPDATE_EXPECT\", \"1\"));\n}";
    let project = tiny(&[SUM, test]);
    let mut command = project.fang_command(&format!("{ONE_MUTANT} --json"));
    command
        .env("INSTA_UPDATE", "always")
        .env("INSTA_FORCE_PASS", "1")
        .env("UPDATE_EXPECT", "1");
    assert_eq!(
        Run::of(&mut command).exits(0).report().status("a - b"),
        "killed"
    );
}

#[test]
fn a_dependency_is_built_once_for_all_workers_and_runs() {
    let project = tiny(&["pub const TWO: u8 = 1 + 1;\n", SUM, TEST]);
    project.write(
        "Cargo.toml",
        format!("{MANIFEST}[dependencies]\nnear = '0.1'\n"),
    );
    let vendor = project.home.join("vendor");
    let config = format!(
        "[source.crates-io]\nreplace-with = 'local'\n[source.local]\ndirectory = {vendor:?}\n"
    );
    project.write(".cargo/config.toml", config);
    let log = project.home.join("builds");
    let script = format!(
        "use std::io::Write;\nfn main() {{\n\
         let log = std::fs::File::options().create(true).append(true).open({log:?});\n\
         log.unwrap().write_all(b\"built\").unwrap();\n}}"
    );
    project.write(
        "../vendor/near/Cargo.toml",
        "[package]\nname = 'near'\nversion = '0.1.0'\n",
    );
    project.write("../vendor/near/.cargo-checksum.json", r#"{"files": {}}"#);
    project.write("../vendor/near/build.rs", script);
    project.write("../vendor/near/src/lib.rs", "");
    for _ in 0..2 {
        let report = project.report(&format!("{ONE_MUTANT} --no-cache --jobs 2"));
        assert_eq!((report.count("killed"), report.count("survived")), (1, 1));
    }
    assert_eq!(std::fs::read_to_string(log).unwrap(), "built");
}

#[test]
fn a_diff_over_python_and_rust_gives_one_report_and_caches_each_package() {
    let python_test = "import unittest\nimport calc\n\n\
        class Calc(unittest.TestCase):\n    def test_runs(self):\n        calc.product(1, 1)\n";
    let project = Project::with(&[
        ("native/Cargo.toml", MANIFEST),
        ("native/src/lib.rs", TEST),
        (
            "script/pyproject.toml",
            "[project]\nname = 'script'\nversion = '1'\n",
        ),
        ("script/calc.py", ""),
        ("script/test_calc.py", python_test),
    ]);
    project.commit();
    project.write("native/src/lib.rs", [TEST, SUM].concat());
    project.write("script/calc.py", "def product(a, b):\n    return a * b\n");
    let line = "run --diff main --operators arithmetic --min-score 80 --json";
    let first = project.fang(line).exits(1).report();
    let packages = first.0["packages"].as_array().unwrap().iter();
    let scores = packages.map(|it| (it["path"].as_str().unwrap(), it["score"].as_f64().unwrap()));
    let mut scores = Vec::from_iter(scores);
    scores.sort_by_key(|&(path, _)| path);
    assert_eq!(scores, [("native", 100.0), ("script", 0.0)]);

    project.replace(
        "script/test_calc.py",
        "calc.product(1, 1)",
        "assert calc.product(2, 3) == 6",
    );
    let second = project.fang(line).exits(0).report();
    for mutant in second.mutants() {
        assert_eq!(mutant["cached"], mutant["path"] == "native/src/lib.rs");
    }
}

#[test]
fn packages_that_use_a_file_without_being_its_dependants_in_the_workspace_test_it() {
    let outer = MANIFEST.replace("tiny", "outer") + "[dependencies]\ntiny = { path = 'tiny' }\n";
    let weak = "#[test]\nfn runs() { sum(2, 1); }\n";
    let by_path = Project::with(&[
        ("Cargo.toml", &outer),
        (
            "src/lib.rs",
            &format!("#[cfg(test)]\nuse tiny::sum;\n{TEST}"),
        ),
        ("tiny/Cargo.toml", MANIFEST),
        ("tiny/src/lib.rs", &[SUM, weak].concat()),
    ]);
    let borrows =
        format!("#[path = \"../../tiny/src/lib.rs\"]\nmod borrowed;\nuse borrowed::sum;\n{TEST}");
    let by_module = Project::with(&[
        ("Cargo.toml", "[workspace]\nmembers = ['tiny', 'user']\n"),
        ("tiny/Cargo.toml", MANIFEST),
        ("tiny/src/lib.rs", &[SUM, weak].concat()),
        ("user/Cargo.toml", &MANIFEST.replace("tiny", "user")),
        ("user/src/lib.rs", &borrows),
    ]);
    for (project, flags) in [(by_path, ""), (by_module, "--package tiny --all-features")] {
        let report = project.report(&format!("{ONE_MUTANT} {flags}"));
        assert_eq!(report.mutant("a - b")["killed_by"], "sums");
    }
}

#[test]
fn a_test_that_reads_the_source_sees_the_real_edit() {
    let reads = "#[test]\nfn adds() { assert!(!include_str!(\"lib.rs\").contains(concat!(\"\\n    a\", \" - b\"))); }";
    assert_eq!(
        tiny(&[SUM, reads]).report(ONE_MUTANT).status("a - b"),
        "killed"
    );
}

#[test]
fn fuzz_targets_are_left_alone_and_a_package_without_tests_is_named() {
    let project = tiny(&[SUM, TEST]);
    let fuzz = MANIFEST.replace("tiny", "fuzz") + "[package.metadata]\ncargo-fuzz = true\n";
    project.write("fuzz/Cargo.toml", fuzz);
    project.write("fuzz/src/lib.rs", SUM);
    project.write("scripts/make.py", "print(1 + 2)\n");
    let run = project.fang(ONE_MUTANT).exits(2);
    run.says("python package")
        .says("--exclude 'scripts/make.py'");
    let plan = project.report("list --all --operators arithmetic --exclude scripts/make.py");
    assert_eq!(plan.mutant("a - b")["path"], "src/lib.rs");
}

#[test]
fn proptest_gets_a_seed_and_saves_no_failures_unless_the_project_has_its_own() {
    let check = |saved: &str, seed: Option<&str>, expected: &str| {
        let test = format!(
            r#"#[test] fn sees() {{
                let get = |name| std::env::var(format!("PROPTEST_{{name}}")).unwrap_or_default();
                assert_eq!(get("RNG_SEED") + "," + &get("DISABLE_FAILURE_PERSISTENCE"), "{expected}");
            }}"#
        );
        let project = tiny(&[SUM, TEST, &test]);
        project.write(saved, "");
        let mut fang = project.fang_command(&format!("{ONE_MUTANT} -j1"));
        fang.env_remove("PROPTEST_RNG_SEED");
        Run::of(fang.envs(seed.map(|it| ("PROPTEST_RNG_SEED", it)))).exits(0);
    };
    check("notes.txt", None, "0,1");
    check("proptest-regressions/lib.txt", Some("7"), "7,");
}
