//! What is reused between runs, and what never is.

use std::fs;

use crate::support::{Project, Report, Run};

fn cached(report: &Report) -> usize {
    report
        .mutants()
        .iter()
        .filter(|mutant| mutant["cached"] == true)
        .count()
}

#[test]
fn an_unchanged_rerun_starts_no_test_process() {
    let project = Project::small();
    let first = project.report("run --all");
    let processes = project.test_processes();
    let second = project.report("run --all");
    assert_eq!(project.test_processes(), processes);
    assert_eq!(
        (cached(&first), cached(&second)),
        (0, second.mutants().len())
    );
    second.agrees_with(&first);
}

#[test]
fn a_moved_checkout_keeps_its_ids_and_its_cache() {
    let mut project = Project::small();
    let first = project.report("run --all");
    let moved = project.home.join("moved");
    fs::rename(&project.root, &moved).unwrap();
    project.root = moved;
    let second = project.report("run --all");
    assert_eq!(cached(&second), first.mutants().len());
    project.replace("app.py", "def is_adult", "# A comment.\ndef is_adult");
    let id = |report: &Report| report.mutant("return age > 18")["id"].clone();
    assert_eq!(id(&project.report("list --all")), id(&first));
}

#[test]
fn a_stronger_test_kills_a_cached_survivor() {
    let project = Project::small();
    assert_eq!(
        project.report("run --all").status("return age > 18"),
        "survived"
    );
    project.replace("tests.py", "is_adult(30)", "is_adult(18)");
    assert_eq!(
        project.report("run --all").status("return age > 18"),
        "killed"
    );
}

#[test]
fn any_input_that_changes_empties_the_cache() {
    let project = Project::small();
    project.write("data/rates.json", "1");
    project.add_test("test_reads", "open('data/rates.json').read()");
    project.report("run --all");
    project.write("data/rates.json", "2");
    assert_eq!(cached(&project.report("run --all")), 0);
    let with_variable = |name: &str, flags: &str| {
        let mut command = project.fang_command(&format!("run --all --json {flags}"));
        cached(&Run::of(command.env(name, "1")).exits(0).report())
    };
    assert_ne!(with_variable("GITHUB_JOB", ""), 0);
    assert_eq!(with_variable("GITHUB_JOB", "--cache-env GITHUB_JOB"), 0);
    assert_eq!(with_variable("PYTHONHASHSEED", ""), 0);
    project.report("run --all");
    assert_eq!(
        cached(&project.report("run --all --test-command 'python -m unittest -v'")),
        0
    );
}

#[test]
fn a_newly_broken_test_is_a_red_baseline_and_not_a_perfect_score() {
    let project = Project::small();
    project.report("run --all");
    project.add_test("test_broken", "self.fail()");
    project.fang("run --all").exits(2).says("test_broken");
}

#[test]
fn reports_written_into_the_project_are_not_inputs() {
    let project = Project::small();
    project.fang("run --all --json-out first.json").exits(0);
    let redirected = fs::File::create(project.root.join("second.json")).unwrap();
    Run::of(project.fang_command("run --all --json").stdout(redirected)).exits(0);
    let third = project.report("run --all");
    assert_eq!(cached(&third), third.mutants().len());
}

#[test]
fn the_cache_can_be_bypassed_and_cleared() {
    let project = Project::small();
    project.report("run --all");
    assert_eq!(cached(&project.report("run --all --no-cache")), 0);
    assert_eq!(cached(&project.report("run --all --clear-cache")), 0);
    assert_ne!(cached(&project.report("run --all")), 0);
}

#[test]
fn unconfirmed_survivors_are_marked_and_not_cached() {
    let project = Project::small();
    let survivor = |flags: &str| {
        project
            .report(&format!("run --all {flags}"))
            .mutant("return age > 18")
            .clone()
    };
    assert_eq!(survivor("--no-confirm")["confirmed"], false);
    let again = survivor("");
    assert_eq!(
        (&again["cached"], &again["confirmed"]),
        (&false.into(), &true.into())
    );
}

#[test]
fn a_truncated_or_foreign_cache_does_no_harm() {
    let project = Project::small();
    let first = project.report("run --all");
    let good = fs::read(project.root.join(".fang/cache.json")).unwrap();
    for bad in [
        &good[..good.len() / 2],
        br#"{"version": 99, "entries": []}"#,
        b"\0\xff",
    ] {
        project.write(".fang/cache.json", bad);
        let again = project.report("run --all");
        again.agrees_with(&first);
        assert_eq!(cached(&again), 0);
    }
}

#[test]
fn two_runs_at_once_do_no_harm() {
    let project = Project::small();
    let both = std::thread::scope(|scope| {
        let runs = ["comparison", "constant"].map(|operator| {
            let project = &project;
            scope.spawn(move || project.report(&format!("run --all --operators {operator}")))
        });
        runs.map(|run| run.join().unwrap().mutants().len())
    });
    let after = project.report("run --all");
    assert_eq!(cached(&after), both.iter().sum::<usize>());
    after.agrees_with(&project.report("run --all --no-cache"));
}

#[test]
fn the_cache_folder_ignores_itself_in_git() {
    let project = Project::small();
    project.commit();
    project.report("run --all");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn another_package_is_an_input_once_the_tests_are_seen_to_read_it() {
    let test = "from app import fee\ndef test():\n    assert fee(2) == 6\n";
    let project = Project::with(&[
        (
            "api/pyproject.toml",
            "[tool.pytest.ini_options]\npythonpath = ['../lib']\n",
        ),
        (
            "api/app.py",
            "from rates import RATE\ndef fee(n):\n    return n * RATE\n",
        ),
        ("api/test_app.py", test),
        ("lib/pyproject.toml", ""),
        ("lib/rates.py", "RATE = 3\n"),
        ("web/pyproject.toml", ""),
        ("web/notes.txt", ""),
    ]);
    let run = || project.report("run --paths api/app.py");
    let mutants = run().mutants().len();
    project.write("web/notes.txt", "unrelated");
    assert_eq!(cached(&run()), mutants);
    project.write("lib/rates.py", "RATE = 3.0\n");
    assert_eq!(cached(&run()), 0);
}

#[test]
fn files_behind_a_link_to_a_folder_and_the_import_path_are_inputs() {
    let project = Project::small();
    project.write("../data/rates.json", "1");
    std::os::unix::fs::symlink("../data", project.root.join("data")).unwrap();
    project.write("extra/rates.txt", "");
    let line = "run --all --json --operators arithmetic";
    project.fang(line).exits(0);
    project.write("../data/rates.json", "2");
    assert_eq!(cached(&project.fang(line).exits(0).report()), 0);
    let with_path = Run::of(project.fang_command(line).env("PYTHONPATH", "extra"));
    assert_eq!(cached(&with_path.exits(0).report()), 0);
}
