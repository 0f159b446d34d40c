//! Packages with their own config: command, folder, environment and gate.

use crate::support::Project;

const CORE: &str = "def double(n):\n    return n * 2\n";
const RUN: &str = "run --all --operators arithmetic";

fn monorepo() -> Project {
    Project::with(&[
        ("core/pyproject.toml", "[project]\nname = 'shop-core'\n"),
        ("core/core.py", CORE),
        (
            "core/test_core.py",
            "import core\ndef test_runs():\n    core.double(3)\n",
        ),
        ("api/pyproject.toml", "[project]\nname = 'api'\n"),
        ("api/api.py", "def half(n):\n    return n / 2\n"),
        ("api/checks/limit.txt", "2"),
        (
            "api/checks/test_api.py",
            "import os, api\ndef test_half():\n    \
             assert api.half(int(os.environ['SIZE'])) == int(open('limit.txt').read())\n",
        ),
        (
            "api/.fang.json",
            r#"{"test_command": "pytest -q test_api.py", "working_dir": "checks",
                "env": {"SIZE": "4", "PYTHONPATH": ".."}, "min_score": 90}"#,
        ),
    ])
}

#[test]
fn the_nearest_config_says_how_a_package_is_tested_and_gated() {
    let project = monorepo();
    project.write(".fang.json", r#"{"min_score": 0, "env": {"SIZE": "1"}}"#);
    let report = project.report(RUN);
    assert_eq!(report.status("return n * 2"), "killed");
    assert_eq!(report.status("return n / 2"), "survived");
    project.write("core/.fang.json", r#"{"max_survivors": 0, "sample": 1}"#);
    let run = project.fang(RUN).exits(1);
    run.says("in core: 1 (limit: 0)")
        .says("sets `sample`, which counts only when");
    project.fang(&format!("{RUN} --max-survivors 1")).exits(0);
}

#[test]
fn a_declared_dependant_tests_a_package_and_an_unaffected_one_never_runs() {
    let project = monorepo();
    project.write("api/checks/test_api.py", "raise SystemExit('it ran')");
    project.write(
        "web/pyproject.toml",
        "[project]\nname = 'web'\ndependencies = ['Shop_Core']\n",
    );
    project.write("web/.fang.json", r#"{"env": {"PYTHONPATH": "../core"}}"#);
    let test = "def test_web():\n    assert __import__('core').double(3) == 6\n";
    project.write("web/test_web.py", test);
    let report = project.report("run --paths core --operators arithmetic");
    let killer = report.mutant("return n / 2")["killed_by"].as_str().unwrap();
    assert!(killer.ends_with("test_web"), "{killer}");
    assert_eq!(
        report.0["packages"][0]["further_commands"][0],
        "web: python -m pytest"
    );
}

#[test]
fn a_config_inside_a_package_keeps_the_projects_tests() {
    let test = "from shop.pay.fee import double\ndef test_fee():\n    assert double(3) == 6\n";
    let project = Project::with(&[
        ("src/shop/__init__.py", ""),
        ("src/shop/pay/fee.py", CORE),
        ("src/shop/pay/.fang.json", r#"{"timeout": "30s"}"#),
        ("tests/test_fee.py", test),
    ]);
    assert_eq!(project.report(RUN).status("return n / 2"), "killed");
}

#[test]
fn hooks_keep_their_own_variables_and_an_empty_list_clears_an_outer_one() {
    let project = monorepo();
    let outer =
        r#"{"env": {"SIZE": "1"}, "worker_setup": "test $SIZE = 1", "skip_test": ["half"]}"#;
    project.write(".fang.json", outer);
    project.replace("api/.fang.json", "{", r#"{"skip_test": [],"#);
    assert_eq!(
        project
            .report("run --paths api --operators arithmetic")
            .count("killed"),
        1
    );
}

#[test]
fn tests_that_reach_a_package_without_an_import_line_count() {
    let project = monorepo();
    project.write("api/checks/test_api.py", "raise SystemExit('it ran')");
    project.write("core/cli.py", "import sys\nprint(int(sys.argv[1]) - 2)\n");
    let child = "import glob, subprocess, sys\ndef test_cli():\n    \
                 assert subprocess.check_output([sys.executable, *glob.glob('*/cli*'), '9']) == b'7\\n'\n";
    project.write("tests/test_cli.py", child);
    project.write(
        "web/pyproject.toml",
        "[tool.pytest.ini_options]\npythonpath = ['../core']\n",
    );
    project.write("web/web.py", "");
    let loads = "from importlib import import_module\ndef test_web():\n    \
                 assert import_module('core').double(3) == 6\n";
    project.write("web/test_web.py", loads);
    let report = project.report("run --paths core --operators arithmetic");
    let killers =
        ["print(int(sys.argv[1]) + 2)", "return n / 2"].map(|it| &report.mutant(it)["killed_by"]);
    assert_eq!(
        killers,
        ["tests/test_cli.py::test_cli", "test_web.py::test_web"]
    );
    assert_eq!(report.0["notices"], serde_json::json!([]));
}
