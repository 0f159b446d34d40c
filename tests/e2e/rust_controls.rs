//! What must not decide a Rust verdict: flakes, other workers, and what an earlier mutant left.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use crate::rust_projects::{MANIFEST, ONE_MUTANT, SUM, TEST, tiny};
use crate::support::Project;

const ENGINES: [&str; 2] = ["--engine auto", "--engine plain"];
const ARITHMETIC: &str = "--operators arithmetic --jobs 1";

/// A project whose only test calls `sum`, checks nothing of it, and then runs `body`.
/// There, `OUTSIDE` is a path that all copies share.
fn with_weak_test(body: &str) -> Project {
    let project = tiny(&[]);
    let outside = project.home.join("outside");
    let test = format!(
        "#[test]\nfn weak() {{\nconst OUTSIDE: &str = {outside:?};\nsum(2, 1);\n{body}\n}}\n"
    );
    project.write("src/lib.rs", [SUM, &test].concat());
    project
}

/// The weak test fails on the given runs of it, counted from 1 across all processes.
fn with_flake(failing_runs: &str) -> Project {
    with_weak_test(&format!(
        "use std::io::Write;
        let mut counter = std::fs::File::options().create(true).append(true).open(OUTSIDE).unwrap();
        counter.write_all(b\"x\").unwrap();
        assert!(!matches!(counter.metadata().unwrap().len(), {failing_runs}));"
    ))
}

fn restart_flake(project: &Project, runs_so_far: usize) {
    fs::write(project.home.join("outside"), "x".repeat(runs_so_far)).unwrap();
}

#[test]
fn a_flake_in_the_baseline_is_named_left_out_and_not_cached() {
    let project = with_flake("1 | 3..");
    let more = "pub const UNUSED: u8 = 3 * 2;\npub fn half(a: u8) -> u8 {\n    a / 2\n}\n";
    let lib = String::from_utf8(project.files()["src/lib.rs"].clone()).unwrap();
    project.write("src/lib.rs", lib + more);
    let later = "#[test]\nfn halves() { assert_eq!(tiny::half(4), 2); }";
    project.write("tests/later.rs", later);
    for engine in [ENGINES[0], ENGINES[0], ENGINES[1]] {
        restart_flake(&project, 0);
        let line = format!("{ONE_MUTANT} --json --jobs 1 {engine}");
        let report = project.fang(&line).exits(0).says("weak is flaky").report();
        assert_eq!(report.status("a - b"), "survived");
        assert_eq!(report.mutant("a - b")["cached"], false);
        assert_eq!(report.status("pub const UNUSED: u8 = 3 / 2;"), "survived");
        assert_eq!(report.mutant("a * 2")["killed_by"], "halves");
    }
}

#[test]
fn one_flake_on_any_later_run_kills_nothing() {
    let project = with_flake("4");
    for (engine, runs_so_far) in [(0, 2), (0, 1), (0, 0), (1, 2)] {
        restart_flake(&project, runs_so_far);
        let line = format!("{ONE_MUTANT} --no-cache --jobs 1 {}", ENGINES[engine]);
        assert_eq!(project.report(&line).status("a - b"), "survived", "{line}");
        let runs = fs::read(project.home.join("outside")).unwrap().len();
        assert!(runs > 4, "the test did not flake and run again");
    }
}

#[test]
fn workers_have_their_own_number_and_temp_folder_and_give_way_if_they_collide() {
    let project = with_weak_test(
        "use std::io::Write;
        let mut log = std::fs::File::options().create(true).append(true).open(OUTSIDE).unwrap();
        let worker = std::env::var(\"FANG_WORKER\").unwrap();
        let line = format!(\"{worker} {:?}\\n\", std::env::temp_dir());
        log.write_all(line.as_bytes()).unwrap();
        log.try_lock().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(400));",
    );
    for engine in ENGINES {
        fs::write(project.home.join("outside"), "").unwrap();
        let line = format!("run --all --json --jobs 2 --operators body {engine}");
        let run = project.fang(&line).exits(0).says("fang uses one worker");
        assert_eq!(run.report().count("survived"), 2);
        let log = fs::read_to_string(project.home.join("outside")).unwrap();
        let workers = BTreeMap::from_iter(log.lines().filter_map(|line| line.split_once(' ')));
        assert_eq!(Vec::from_iter(workers.keys().copied()), ["0", "1"]);
        assert_eq!(BTreeSet::from_iter(workers.values()).len(), 2);
    }
}

#[test]
fn a_timeout_that_the_baseline_would_not_meet_is_refused() {
    let project = with_weak_test("std::thread::sleep(std::time::Duration::from_millis(200));");
    for engine in ENGINES {
        let line = format!("{ONE_MUTANT} --timeout 0.1 {engine}");
        project.fang(&line).exits(2).says("Raise --timeout");
    }
}

#[test]
fn what_a_mutant_leaves_in_the_copy_does_not_reach_the_next() {
    // Each mutant leaves files behind, which would either save the other or kill it.
    let code = "pub fn one() -> u8 { 3 - 2 }\npub fn two() -> u8 { 5 - 3 }\n";
    let test = r#"#[test]
        fn litters() {
            let litter = ["litter", concat!(env!("CARGO_TARGET_TMPDIR"), "/litter")];
            if tiny::one() + tiny::two() != 3 {
                let was_there = litter.iter().any(|it| std::path::Path::new(it).exists());
                litter.iter().for_each(|it| std::fs::write(it, "").unwrap());
                assert!(was_there == FORGIVES);
            }
        }"#;
    let project = tiny(&[code]);
    for (forgives, status) in [("true", "killed"), ("false", "survived")] {
        project.write("tests/litter.rs", test.replace("FORGIVES", forgives));
        assert_eq!(project.engines_agree(ARITHMETIC).count(status), 2);
    }
}

#[test]
fn a_false_survivor_is_found_though_another_edit_leads_its_test_around_it() {
    let project = tiny(&[r#"use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
        static DEBT: AtomicU8 = AtomicU8::new(0);
        pub fn settle(amount: u8) {
            DEBT.fetch_add(amount - amount, Relaxed);
        }
        pub fn repeat(times: u8) {
            (0..times % 2).for_each(|_| settle(5));
        }
        #[test] fn a_settles_something() { repeat(1) }
        #[test] fn b_settles_nothing() { settle(0) }
        #[test] fn c_owes_nothing() { assert_eq!(DEBT.load(Relaxed), 0) }"#]);
    project.write(".cargo/config.toml", "[env]\nRUST_TEST_THREADS = '1'\n");
    let report = project.report(ONE_MUTANT);
    let false_survivor = report.mutant("DEBT.fetch_add(amount + amount, Relaxed);");
    assert_eq!(false_survivor["killed_by"], "c_owes_nothing");
    assert_eq!(report.count("survived"), 1);
}

#[test]
fn a_flood_of_output_blocks_nothing_and_no_child_outlives_the_run() {
    let project = with_weak_test(
        r#"use std::io::Write;
        std::io::stderr().write_all(&vec![0xff; 20 << 20]).unwrap();
        let script = format!("trap '' TERM; echo $$ >> {OUTSIDE}; echo; exec sleep 600");
        let mut shell = std::process::Command::new("sh");
        let child = shell.args(["-c", &script]).stdout(std::process::Stdio::piped()).spawn();
        std::io::Read::read(&mut child.unwrap().stdout.unwrap(), &mut [0]).unwrap();"#,
    );
    assert_eq!(project.engines_agree(ARITHMETIC).count("survived"), 1);
    let children = fs::read_to_string(project.home.join("outside")).unwrap();
    assert!(children.lines().count() > 2);
    for child in children.lines() {
        let command = fs::read(format!("/proc/{child}/cmdline")).unwrap_or_default();
        assert!(!command.starts_with(b"sleep"), "{child} is still there");
    }
}

#[test]
fn files_that_a_build_script_writes_among_the_sources_outlive_each_repair() {
    let script = r#"fn main() {
        println!("cargo:rerun-if-changed=build.rs");
        std::fs::write("src/made.rs", "").unwrap();
    }"#;
    let project = Project::with(&[("Cargo.toml", MANIFEST), ("build.rs", script)]);
    let code = "mod made;\npub const A: u8 = 3 - 2;\npub const B: u8 = 4 - 2;\n";
    project.write("src/lib.rs", [code, SUM, TEST].concat());
    for _ in 0..2 {
        let report = project.report(&format!("run --all --no-cache {ARITHMETIC}"));
        assert_eq!((report.count("killed"), report.count("survived")), (1, 2));
    }
}
