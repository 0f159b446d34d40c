//! Choosing how cargo builds and which Rust tests run, with flags or with a test command.

use crate::rust_projects::{MANIFEST, ONE_MUTANT, SUM, TEST, tiny};
use crate::support::{Project, Report, Run};

const WEAK: &str = "#[test]\nfn runs() { sum(2, 1); }\n";

fn on_fast_engine(project: &Project, flags: &str) -> Report {
    let line = format!("{ONE_MUTANT} --json --jobs 2 {flags}");
    let report = project.fang(&line).exits(0).report();
    assert_eq!(
        report.0["packages"][0]["engine"], "fast",
        "{}",
        report.0["notices"]
    );
    report
}

#[test]
fn filters_and_arguments_choose_the_tests() {
    let ignored = "#[test]\n#[ignore]\nfn slow() { assert_eq!(sum(2, 1), 3); }\n";
    let project = tiny(&[SUM, WEAK, TEST, ignored]);
    for (flags, killer) in [
        ("--skip-test sums", None),
        ("--test-command 'cargo test -q --lib runs'", None),
        (
            "--test-command 'cargo test -- --test-threads 1'",
            Some("sums"),
        ),
        ("--skip-test sums -- --include-ignored", Some("slow")),
    ] {
        let report = on_fast_engine(&project, flags);
        assert_eq!(
            report.mutant("a - b")["killed_by"].as_str(),
            killer,
            "{flags}"
        );
    }
    let plain = project.report(&format!("{ONE_MUTANT} --engine plain --skip-test sums"));
    assert_eq!(plain.status("a - b"), "survived");
}

#[test]
fn a_profile_cargo_arguments_and_no_doctests_reach_the_build() {
    let doctest = "/// ```\n/// assert_eq!(tiny::sum(2, 1), 3);\n/// ```\n";
    let test = "#[test]\nfn built() { sum(2, 1); assert!(!cfg!(debug_assertions) && cfg!(feature = \"on\")); }";
    let project = tiny(&[doctest, SUM, test]);
    let more = "[features]\non = []\n[profile.quick]\ninherits = 'dev'\ndebug-assertions = false\n";
    project.write("Cargo.toml", MANIFEST.replace("false", "true") + more);
    let flags = "--profile quick --cargo-arg=--features=on --no-doctests";
    assert_eq!(on_fast_engine(&project, flags).status("a - b"), "survived");
}

#[test]
fn a_rustc_wrapper_sees_the_build() {
    let project = tiny(&[SUM, TEST]);
    let log = project.home.join("wrapped");
    project.program("wrapper", &format!("echo \"$*\" >> {log:?}; exec \"$@\""));
    let mut command = project.fang_command(&format!("{ONE_MUTANT} --json"));
    let report = Run::of(command.env("RUSTC_WRAPPER", project.root.join("wrapper")))
        .exits(0)
        .report();
    assert_eq!(report.0["packages"][0]["engine"], "fast");
    assert_eq!(report.status("a - b"), "killed");
    assert!(
        std::fs::read_to_string(log)
            .unwrap()
            .contains("--crate-name tiny")
    );
}

#[test]
fn a_test_package_replaces_the_usual_ones() {
    let user = MANIFEST.replace("tiny", "user") + "[dependencies]\ntiny = { path = '../tiny' }\n";
    let project = Project::with(&[
        ("Cargo.toml", "[workspace]\nmembers = ['tiny', 'user']\n"),
        ("tiny/Cargo.toml", MANIFEST),
        ("tiny/src/lib.rs", &[SUM, TEST].concat()),
        ("user/Cargo.toml", &user),
        (
            "user/src/lib.rs",
            &format!("#[cfg(test)]\nuse tiny::sum;\n{WEAK}"),
        ),
    ]);
    assert_eq!(
        on_fast_engine(&project, "--test-package user").status("a - b"),
        "survived"
    );
    let line = format!("{ONE_MUTANT} --test-package nobody");
    project.fang(&line).exits(2).says("one of: tiny, user");
}

const NEXTEST_CONFIG: &str = r#"
experimental = ["setup-scripts"]
[scripts.setup.greet]
command = ["sh", "-c", "echo GREETING=hello >> $NEXTEST_ENV"]
[test-groups.one-at-a-time]
max-threads = 1
[profile.default]
default-filter = "not test(broken)"
scripts = [{ filter = "all()", setup = "greet" }]
overrides = [{ filter = "test(locks)", test-group = "one-at-a-time" }]
"#;

#[test]
#[ignore = "needs cargo-nextest, which tests/services/run installs"]
fn nextest_gives_each_test_its_process_and_keeps_its_filters_groups_and_scripts() {
    let project = tiny(&[]);
    let tests = r#"
        pub const TWO: u8 = 4 / 2;
        pub fn product(a: u8, b: u8) -> u8 { a * b }
        #[cfg(test)]
        fn alone_with_the_lock() {
            static IS_FIRST: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(true);
            assert!(IS_FIRST.swap(false, std::sync::atomic::Ordering::Relaxed));
            assert_eq!(std::env::var("GREETING").unwrap(), "hello");
            let lock = std::fs::File::create(LOCK).unwrap();
            lock.try_lock().unwrap();
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        #[test] fn locks_and_sums() { alone_with_the_lock(); assert_eq!(sum(2, 1), 3) }
        #[test] fn locks_too() { alone_with_the_lock(); product(2, 2); }
        #[test] fn is_two() { assert_eq!(TWO, 2) }
        #[test] fn broken() { panic!() }"#;
    let lock = format!("{:?}", project.home.join("lock"));
    project.write("src/lib.rs", [SUM, &tests.replace("LOCK", &lock)].concat());
    project.write(".config/nextest.toml", NEXTEST_CONFIG);
    let report = on_fast_engine(&project, "");
    assert_eq!(report.0["packages"][0]["test_command"], "cargo nextest run");
    let [build, skip] = &report.0["notices"].as_array().unwrap()[..] else {
        panic!("{}", report.0["notices"]);
    };
    assert!(build.to_string().contains("the compiler evaluates `TWO`"));
    assert!(skip.to_string().contains("1 test is skipped: broken"));
    assert_eq!(report.mutant("a - b")["killed_by"], "locks_and_sums");
    assert_eq!(
        report.mutant("pub const TWO: u8 = 4 * 2;")["killed_by"],
        "is_two"
    );
    assert_eq!(report.count("survived"), 1);
    report.agrees_with(&project.report(&format!("{ONE_MUTANT} --engine plain --jobs 1")));
    let filtered = on_fast_engine(
        &project,
        "--test-command \"cargo nextest run -E 'test(too)'\"",
    );
    assert_eq!(filtered.status("a - b"), "unreached");
}
