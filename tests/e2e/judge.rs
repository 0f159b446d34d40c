//! The one judge on real suites, in both languages and on every engine.

use std::fs;

use crate::rust_projects::{MANIFEST, ONE_MUTANT, SUM, tiny};
use crate::support::Project;

const SHELL: &str = "--test-command 'python -m unittest; exit $?'";

#[test]
fn python_edits_that_undo_each_other_are_confirmed_apart() {
    let pool = "\
OPEN = set()

def _register(name):
    OPEN.add(name)

def borrow(name):
    _register(name)

def give_back(name):
    OPEN.discard(name)
";
    let tests = "\
import pool

def test_use():
    pool.borrow('a')
    pool.give_back('a')

def test_nothing_leaked():
    assert not pool.OPEN
";
    let project = Project::with(&[("pool.py", pool), ("test_pool.py", tests)]);
    let report = project.report("run --all --operators statement");
    let killed = report
        .mutants()
        .iter()
        .filter(|it| it["status"] == "killed");
    let killed = Vec::from_iter(killed.map(|it| &it["original"]));
    assert_eq!(killed, ["OPEN.discard(name)"]);
    assert_eq!(report.count("survived"), 2);
}

#[test]
fn rust_edits_that_undo_each_other_are_confirmed_apart() {
    let project = tiny(&[
        "static OPEN: std::sync::Mutex<Vec<u8>> = std::sync::Mutex::new(Vec::new());
        pub fn borrow() -> u8 { OPEN.lock().unwrap().push(1); 1 }
        pub fn give_back() -> u8 { OPEN.lock().unwrap().pop(); 1 }
        #[test] fn a_uses() { borrow(); give_back(); }
        #[test] fn z_nothing_leaked() { assert!(OPEN.lock().unwrap().is_empty()) }",
    ]);
    project.write(".cargo/config.toml", "[env]\nRUST_TEST_THREADS = '1'\n");
    let report = project.report("run --all --operators statement");
    let verdicts = report
        .mutants()
        .iter()
        .map(|it| (it["line"].as_u64(), it["killed_by"].as_str()));
    let mut verdicts = Vec::from_iter(verdicts);
    verdicts.sort();
    assert_eq!(
        verdicts,
        [(Some(2), None), (Some(3), Some("z_nothing_leaked"))]
    );
}

#[test]
fn a_longer_sleep_that_ends_is_no_timeout() {
    let app =
        "import time\n\ndef retry(times):\n    for _ in range(times):\n        time.sleep(0)\n";
    let test = "import app\n\ndef test_retry():\n    app.retry(5)\n";
    let project = Project::with(&[("app.py", app), ("test_app.py", test)]);
    let report = project.report("run --all --no-confirm --operators constant");
    assert_eq!(report.status("time.sleep(1)"), "survived");

    let project = tiny(&[
        "pub fn pause(n: u64) {\nstd::thread::sleep(std::time::Duration::from_secs(n - n))\n}\n\
        #[test] fn pauses() { pause(3) }",
    ]);
    let report = project.report(&format!("{ONE_MUTANT} --no-confirm"));
    assert_eq!(report.count("survived"), 1);
}

#[test]
fn a_service_that_is_slow_for_a_while_gives_no_timeout() {
    let project = Project::small();
    let (counter, literal) = project.shared_path("counter");
    // It hangs for the first two runs with the mutant, and for whatever runs between them.
    let body = format!(
        "\
import time
with open({literal}, 'a') as counter:
    if is_adult(17) or counter.tell():
        counter.write('x')
    calls = counter.tell()
time.sleep(600 if calls in (1, 2) else 0)"
    );
    project.add_test("test_a_calls_a_service", &body);
    let report = project.report("run --region app.py:2 --jobs 1 --operators constant");
    assert_eq!(report.status("return age >= 17"), "survived");
    assert!(fs::read(counter).unwrap().len() > 2);
}

#[test]
fn code_that_only_a_flaky_test_covers_is_neither_unreached_nor_confirmed() {
    let project = Project::small();
    let (_, counter) = project.shared_path("counter");
    project.replace("tests.py", "self.assertEqual(double(3), 6)", "pass");
    let body = format!(
        "\
self.assertEqual(double(0), 0)
with open({counter}, 'a') as counter:
    counter.write('x')
    self.assertNotEqual(counter.tell() % 10, 1)"
    );
    project.add_test("test_a_flake", &body);
    let report = project.report("run --region app.py:6 --jobs 1");
    assert!(
        report.0["notices"]
            .to_string()
            .contains("test_a_flake is flaky")
    );
    let survivor = report.mutant("return n * 3");
    assert_eq!(
        (&survivor["status"], &survivor["confirmed"]),
        (&"survived".into(), &false.into())
    );
    assert_eq!(report.status("return None"), "killed");
}

#[test]
fn a_rust_test_of_the_source_s_form_kills_nothing_and_is_named() {
    let check = r#"#[test]
        fn formatted() {
            let args = ["--check", "src/lib.rs"];
            assert!(std::process::Command::new("rustfmt").args(args).status().unwrap().success());
        }"#;
    let code = "pub fn sort(v: &mut [u8]) {\n    v.sort();\n    v.reverse();\n}\n";
    let project = tiny(&[code]);
    project.write("tests/form.rs", check);
    for (engine, used, status) in [
        ("auto", "fast", "unreached"),
        ("plain", "plain", "survived"),
    ] {
        let line = format!("run --all --json --jobs 1 --operators statement --engine {engine}");
        let run = project.fang(&line).exits(0);
        let report = run.says("formatted checks the form of the source").report();
        assert_eq!(report.count(status), 2);
        assert_eq!(report.0["packages"][0]["engine"], used);
    }
}

#[test]
fn a_command_that_checks_the_source_s_form_is_refused() {
    let project = Project::small();
    let command = "! grep -q ' $' app.py && python -m unittest";
    let run = project.fang(&format!("run --all --test-command \"{command}\""));
    run.exits(2)
        .says("only laid out differently")
        .says("Leave the formatter");
}

#[test]
fn a_test_that_only_probes_break_sends_python_to_the_plain_engine() {
    let project = Project::small();
    let body = "self.assertIn('return n * 2', open('app.py').read())";
    project.add_test("test_reads", body);
    let run = project.fang("run --region app.py:6 --json --operators constant");
    let report = run.exits(0).says("probes in the source").report();
    assert_eq!(report.0["packages"][0]["engine"], "plain");
    assert_eq!(report.status("return n * 3"), "killed");
}

#[test]
fn an_edit_that_breaks_a_macro_s_users_is_detected_and_one_that_breaks_the_macro_is_not() {
    let code = r#"use proc_macro::TokenStream;
        #[proc_macro]
        pub fn getter(name: TokenStream) -> TokenStream {
            if name.is_empty() {
                panic!("needs a name");
            }
            (format!("fn {name}() ") + "{}").parse().unwrap()
        }"#;
    let manifest = format!("{MANIFEST}proc-macro = true\ntest = false\n");
    let test = "tiny::getter!(made);\n#[test] fn works() { made() }";
    let project = Project::with(&[
        ("Cargo.toml", &manifest),
        ("src/lib.rs", code),
        ("tests/it.rs", test),
    ]);
    let report = project.report("run --all --jobs 1 --operators conditional,arithmetic");
    assert_eq!(
        [report.status("if true {"), report.status("if false {")],
        ["crashed", "survived"]
    );
    assert_eq!(report.count("crashed"), 1);
}

#[test]
fn the_plain_engine_does_not_say_that_tests_run_what_it_has_not_measured() {
    let project = tiny(&[SUM, "#[test] fn nothing() {}"]);
    let run = project.fang("run --all --jobs 1 --engine plain").exits(0);
    run.says("The tests notice none of these 3 edits to sum.");
}

#[test]
fn one_flake_kills_nothing_on_any_engine() {
    for flags in ["", "--engine plain", SHELL] {
        let project = Project::small();
        let (flaked, literal) = project.shared_path("flaked");
        // It cannot run twice in one process, and flakes on the mutant's first run.
        let body = format!(
            "\
self.assertNotIn('has_run', globals())
globals()['has_run'] = True
with open({literal}, 'a') as flaked:
    if is_adult(17) and not flaked.tell():
        flaked.write('x')
        self.fail()"
        );
        project.add_test("test_a_flake", &body);
        let report = project.report(&format!(
            "run --region app.py:2 --jobs 1 --operators constant {flags}"
        ));
        assert_eq!(report.status("return age >= 17"), "survived", "{flags}");
        assert_eq!(fs::read(flaked).unwrap(), b"x");
    }
}

#[test]
fn the_set_up_of_a_class_is_not_charged_to_the_test_before_it() {
    let project = Project::small();
    let later = "
class Zed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        import time
        began = time.process_time()
        while time.process_time() - began < 0.6:
            pass

    def test_later(self):
        is_adult(30)

class AppTest(";
    project.replace("tests.py", "\nclass AppTest(", later);
    let report = project.report("run --region app.py:2 --jobs 1 --no-confirm --operators constant");
    assert_eq!(report.status("return age >= 17"), "survived");
}

#[test]
fn an_import_that_has_begun_to_fail_by_itself_crashes_no_mutant() {
    let project = Project::with(&[("app.py", "A = 1\nB = 2\nC = 3\n")]);
    let (_, lock) = project.shared_path("lock");
    let test = format!(
        "import os, app\nos.mkdir({lock})\nassert app.A + app.B + app.C == 6\nos.rmdir({lock})\n\ndef test_nothing():\n    pass\n"
    );
    project.write("test_app.py", test);
    let run = project
        .fang("run --all --json --jobs 1 --operators constant")
        .exits(2);
    assert_eq!(run.report().count("error"), 3);
}

#[test]
fn a_lock_that_a_rust_mutant_leaves_in_the_target_folder_kills_no_other() {
    let project = tiny(&[r#"pub const A: u8 = 3 - 2;
        #[test] fn locks() {
            let lock = concat!(env!("CARGO_MANIFEST_DIR"), "/target/lock");
            std::fs::create_dir(lock).unwrap();
            assert_eq!(A, 1);
            std::fs::remove_dir(lock).unwrap();
        }"#]);
    for engine in ["auto", "plain"] {
        let run = project.fang(&format!(
            "{ONE_MUTANT} --json --jobs 1 --engine {engine} --work-dir ../{engine}"
        ));
        let report = run
            .exits(2)
            .says("has begun to fail without any mutant")
            .report();
        assert_eq!(report.count("killed"), 0);
    }
}

#[test]
fn a_rust_test_that_blocks_without_the_others_holds_up_no_baseline() {
    let project = tiny(&[
        SUM,
        "static READY: std::sync::OnceLock<()> = std::sync::OnceLock::new();
        #[test] fn a_prepares() { READY.set(()).unwrap() }
        #[test] fn b_waits() { READY.wait(); assert_eq!(sum(2, 1), 3) }",
    ]);
    assert_eq!(project.report(ONE_MUTANT).status("a - b"), "killed");
}
