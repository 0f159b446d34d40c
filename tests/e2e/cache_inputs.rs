//! What a cached verdict depends on, and which verdicts are stored at all.

use std::fs;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::processes::wait_until;
use crate::pythons::PYTHON;
use crate::rust_projects::{ONE_MUTANT, SUM, TEST, tiny};
use crate::support::{Project, Report, Run, succeed};

fn is_cached(report: &Report) -> bool {
    let cached = Vec::from_iter(report.mutants().iter().map(|it| it["cached"] == true));
    assert!(
        !cached.is_empty() && cached.iter().all(|it| *it == cached[0]),
        "{cached:?}"
    );
    cached[0]
}

fn run_with(project: &Project, variables: &[(&str, &str)]) -> Report {
    let mut command = project.fang_command(&format!("{ONE_MUTANT} --json"));
    Run::of(command.envs(variables.iter().copied()))
        .exits(0)
        .report()
}

/// Whether the next run is all hits.
fn hits(project: &Project) -> bool {
    is_cached(&run_with(project, &[]))
}

/// Its only check of `double` depends on a Python expression.
fn checking_if(condition: &str) -> Project {
    let project = Project::small();
    let check = "self.assertEqual(double(3), 6)";
    project.replace(
        "tests.py",
        check,
        &format!("double(3)\n        if {condition}: {check}"),
    );
    project
}

#[test]
fn a_cache_that_git_tracks_is_ignored() {
    let project = checking_if("False");
    project.commit();
    assert_eq!(run_with(&project, &[]).0["score"], 0.0);
    project.replace(
        ".fang/cache.json",
        r#""status":"survived""#,
        r#""status":"timeout""#,
    );
    assert_eq!(run_with(&project, &[]).0["score"], 100.0);
    project.git(&["add", "-f", ".fang/cache.json"]);
    let run = project.fang(&format!("{ONE_MUTANT} --min-score 50"));
    run.exits(1).says("Git tracks the cache");
}

#[test]
fn a_kill_does_not_outlive_a_variable() {
    let project = checking_if("os.environ.get('STRICT')");
    assert_eq!(run_with(&project, &[("STRICT", "1")]).count("killed"), 1);
    assert_eq!(run_with(&project, &[]).count("killed"), 0);
}

#[test]
fn a_retest_loses_kills_that_rested_on_a_variable_or_on_a_module_elsewhere() {
    let project = checking_if("os.environ['STRICT'] and __import__('helper').STRICT");
    let kills = |scope: &str, strict| {
        let mut command =
            project.fang_command(&format!("run {scope} --json --operators arithmetic"));
        command
            .env("STRICT", strict)
            .env("PYTHONPATH", project.home.join("lib"));
        Run::of(&mut command).exits(0).report().count("killed")
    };
    project.write("../lib/helper.py", "STRICT = True");
    assert_eq!(
        [
            kills("--all", "1"),
            kills("--survivors", ""),
            kills("--all", "1")
        ],
        [1, 0, 1]
    );
    project.write("../lib/helper.py", "STRICT = False");
    assert_eq!(kills("--survivors", "1"), 0);
}

#[test]
fn a_ci_jobs_variables_count_only_where_the_tests_name_them() {
    let project = checking_if("os.environ.get('GITHUB_REF') == 'main'");
    let job = |id, branch| {
        let variables = [
            ("GITHUB_RUN_ID", id),
            ("RUNNER_NAME", id),
            ("GITHUB_REF", branch),
        ];
        run_with(&project, &variables)
    };
    assert_eq!(job("1", "main").count("killed"), 1);
    assert!(is_cached(&job("2", "main")));
    assert_eq!(job("3", "topic").count("killed"), 0);
}

#[test]
fn a_cache_restored_into_a_fresh_checkout_hits() {
    for mut project in [Project::small(), tiny(&[SUM, TEST])] {
        project.commit();
        assert!(!hits(&project));
        let cache = fs::read(project.root.join(".fang/cache.json")).unwrap();
        project.git(&["clone", "-q", ".", "../clone"]);
        project.root = project.home.join("clone");
        project.write(".fang/cache.json", cache);
        assert!(hits(&project));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_kill_does_not_outlive_a_file_outside_the_repository() {
    let python = checking_if("open(os.environ['XDG_CACHE_HOME'] + '-mode').read() == 'strict'");
    let test = r#"#[test] fn sums() {
        let mode = std::fs::read_to_string(std::env::var("XDG_CACHE_HOME").unwrap() + "-mode");
        assert!(sum(2, 1) == 3 || mode.unwrap() != "strict");
    }"#;
    for project in [python, tiny(&[SUM, test])] {
        project.write("../cache-mode", "strict");
        assert_eq!(run_with(&project, &[]).count("killed"), 1);
        assert!(hits(&project));
        project.write("../cache-mode", "lax");
        assert_eq!(run_with(&project, &[]).count("killed"), 0);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_outside_the_repository_that_a_test_only_looks_for_counts() {
    let project = checking_if("not os.path.exists(os.environ['XDG_CACHE_HOME'] + '-lax')");
    assert_eq!(run_with(&project, &[]).count("killed"), 1);
    project.write("../cache-lax/file", "");
    assert_eq!(run_with(&project, &[]).count("killed"), 0);
    project.write("../cache-lax/other", "");
    assert!(hits(&project));
    fs::remove_dir_all(project.home.join("cache-lax")).unwrap();
    assert_eq!(run_with(&project, &[]).count("killed"), 1);
}

#[test]
fn a_kill_does_not_outlive_a_file_that_only_the_build_reads() {
    let project = tiny(&[
        SUM,
        "#[test] fn sums() { assert!(sum(2, 1) == 3 || env!(\"MODE\") == \"lax\") }",
    ]);
    let mode = project.home.join("mode");
    let script = format!(
        r#"fn main() {{
            let file = {mode:?};
            println!("cargo:rerun-if-changed={{file}}");
            println!("cargo:rustc-env=MODE={{}}", std::fs::read_to_string(file).unwrap());
        }}"#
    );
    project.write("build.rs", script);
    for (text, killed) in [("strict", 1), ("lax", 0)] {
        fs::write(&mode, text).unwrap();
        assert_eq!(run_with(&project, &[]).count("killed"), killed);
    }
}

#[test]
fn a_kill_does_not_outlive_an_edit_of_an_installed_package_or_another_build_of_python() {
    let project = checking_if("__import__('helper').STRICT");
    let venv = project.home.join("venv");
    succeed(
        project
            .command(&*PYTHON)
            .args(["-m", "venv", "--without-pip"])
            .arg(&venv),
    );
    let version = fs::read_dir(venv.join("lib"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    let install =
        |name: &str, text| fs::write(version.path().join("site-packages").join(name), text);
    let run = || run_with(&project, &[("VIRTUAL_ENV", venv.to_str().unwrap())]);
    install("helper.py", "STRICT = True").unwrap();
    assert_eq!(run().count("killed"), 1);
    assert!(is_cached(&run()));
    install("helper.py", "STRICT = None or False").unwrap();
    assert_eq!(run().count("killed"), 0);

    // Free-threaded Python has the same version, and tells of itself by this suffix. Here it
    // comes from a file that no test process opens.
    let report_suffix = "import sys, sysconfig; sys.argv[:1] == ['-c'] and sysconfig.get_config_vars()\
                         .update(EXT_SUFFIX=open(sys.prefix + '/suffix').read())";
    install("build.pth", report_suffix).unwrap();
    fs::write(venv.join("suffix"), ".cpython-313-x86_64-linux-gnu.so").unwrap();
    run();
    assert!(is_cached(&run()));
    fs::write(venv.join("suffix"), ".cpython-313t-x86_64-linux-gnu.so").unwrap();
    assert!(!is_cached(&run()));
}

#[test]
fn a_file_that_nothing_reads_changes_nothing() {
    for project in [Project::small(), tiny(&[SUM, TEST])] {
        for file in ["README.md", "logo.svg", "scripts/deploy.py"] {
            project.write(file, "");
        }
        for round in ["one", "two"] {
            project.report(&format!("{ONE_MUTANT} --clear-cache"));
            for file in [
                "README.md",
                "logo.svg",
                "scripts/deploy.py",
                &format!("docs/{round}.md"),
            ] {
                project.write(file, format!("# {round}\n"));
            }
            assert!(hits(&project));
        }
    }
}

#[test]
fn a_log_that_the_tests_only_write_to_changes_nothing() {
    let project = checking_if("open('dev.log', 'a').write('line')");
    for (text, is_hit) in [("one", false), ("two", true)] {
        project.write("dev.log", text);
        assert_eq!(hits(&project), is_hit);
    }
}

#[test]
fn prose_that_a_test_reads_and_a_file_that_it_only_looks_for_count() {
    let project = checking_if("open('README.md').read() and not os.path.exists('lax')");
    for (file, text, killed) in [
        ("README.md", "", 0),
        ("README.md", "text", 1),
        ("lax", "", 0),
    ] {
        project.write(file, text);
        assert_eq!(run_with(&project, &[]).count("killed"), killed);
    }
}

#[test]
fn a_kill_without_a_control_is_neither_scored_nor_cached() {
    // After one detection, the suite sticks: with any other mutant, and without one.
    let project = Project::small();
    let (stuck, literal) = project.shared_path("stuck");
    let body = format!(
        "import time\nlog = open({literal}, 'a')\nif log.tell():\n    log.write('!'); log.flush(); time.sleep(300)\n\
         if double(3) != 6:\n    log.write('.'); log.flush(); self.fail()"
    );
    project.add_test("test_a_sticks", &body);
    let line = format!("{ONE_MUTANT} --json --jobs 1 --timeout 300 --engine plain");
    let mut command = project.fang_command(&line);
    let fang = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("the control runs", || {
        fs::read(&stuck).is_ok_and(|it| it == b".!")
    });
    kill_process(Pid::from_child(&fang), Signal::INT).unwrap();
    let interrupted = Run::from(fang.wait_with_output().unwrap())
        .exits(130)
        .report();
    fs::write(&stuck, "").unwrap();
    let out_of_time = project.fang(&format!("{line} --budget 8s")).report();
    for report in [interrupted, out_of_time] {
        assert_eq!((report.count("killed"), report.count("not_run")), (0, 1));
    }
    let cache = fs::read_to_string(project.root.join(".fang/cache.json"));
    assert!(!cache.unwrap_or_default().contains("killed"));
}

#[test]
fn code_that_a_test_reads_as_text_is_not_cached_as_unreached() {
    let project = Project::small();
    let check = "self.assertIn('n * 2', open('app.py').read())";
    project.replace("tests.py", "self.assertEqual(double(3), 6)", check);
    let unconfirmed = project.report(&format!("{ONE_MUTANT} --no-confirm"));
    assert_eq!(unconfirmed.count("unreached"), 0);
    assert_eq!(project.report(ONE_MUTANT).count("killed"), 1);
}

#[test]
fn an_edit_during_a_run_ends_it_with_the_files_name() {
    for (file, flags, code) in [
        ("tests.py", "", 2),
        ("app.py", "--no-cache", 2),
        ("notes.txt", "", 0),
    ] {
        let project = Project::small();
        project.write("notes.txt", "");
        let (log, literal) = project.shared_path("began");
        let body = format!(
            "import time\nopen({literal}, 'a')\nwhile not os.path.exists({literal} + '-edited'):\n    time.sleep(0.01)"
        );
        project.add_test("test_a_waits", &body);
        let mut command = project.fang_command(&format!("{ONE_MUTANT} --min-score 50 {flags}"));
        let fang = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        wait_until("the tests run", || log.exists());
        project.replace(file, "", "# Edited.\n");
        project.write("../began-edited", "");
        let run = Run::from(fang.wait_with_output().unwrap()).exits(code);
        if code == 2 {
            run.says(&format!("{file} changed during the run"));
            assert!(!project.root.join(".fang/cache.json").exists());
        }
    }
}
