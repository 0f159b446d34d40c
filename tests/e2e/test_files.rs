//! Which Python files are tests, which runner gets them, and what they import.

use crate::pythons::{PYTHON, WITH_PLUGINS};
use crate::support::{Project, Report, Run, succeed};

pub const TAX: &str = "def tax(net):\n    return net * 2\n";
pub const RUN: &str = "run --all --operators arithmetic";
const CASE: &str = "import unittest\nfrom tax import tax\nclass Tax(unittest.TestCase):\n    \
                    def test_tax(self):\n        self.assertEqual(tax(10), 10 + 10)\n";
const MANAGE: &str = "import os, sys\nfrom django.core.management import execute_from_command_line\n\
                      os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'settings')\n\
                      execute_from_command_line(sys.argv)\n";

fn mutated_files(report: &Report) -> Vec<&str> {
    let files = report.0["files"].as_array().unwrap().iter();
    files.map(|it| it["path"].as_str().unwrap()).collect()
}

fn with_plugins(project: &Project, flags: &str) -> Report {
    project.report(&format!("{RUN} --python {:?} {flags}", *WITH_PLUGINS))
}

#[test]
fn pytests_config_says_which_files_are_tests() {
    let config = "[tool.pytest.ini_options]\npythonpath = ['.']\ntestpaths = ['checks', 'Tests']\n\
                  python_files = ['*_spec.py']\npython_functions = ['it_*']\n";
    let spec = "from tax import tax\ndef it_runs():\n    tax(10)\n    assert 1 + 1 == 2\n";
    let project = Project::with(&[
        ("pyproject.toml", config),
        ("tax.py", TAX),
        ("checks/tax_spec.py", spec),
        ("Tests/helper.py", "NET = 5 + 5\n"),
    ]);
    let report = project.report(RUN);
    assert_eq!(mutated_files(&report), ["tax.py"]);
    let survivor = report.mutant("return net / 2");
    assert_eq!(survivor["status"], "survived");
    assert_eq!(survivor["suggested_test"]["path"], "checks/tax_spec.py");

    project.commit();
    project.replace("checks/tax_spec.py", "1 + 1", "3 - 1");
    let report = project.report("run --diff HEAD");
    assert_eq!(report.0["reason"], "only tests changed");
    assert_eq!(report.0["exemptions"], serde_json::json!([]));

    project.write("checks/pay.py", format!("{TAX}def it_hides(): pass\n"));
    project.replace("pyproject.toml", "*_spec.py", "*.py");
    let exemptions = &project.report("list --diff HEAD").0["exemptions"];
    assert_eq!(exemptions[0]["path"], "checks/pay.py", "{exemptions}");
}

#[test]
fn what_unittest_and_django_discover_is_a_test() {
    let project = Project::with(&[("tax.py", TAX), ("tests_tax.py", CASE)]);
    let check = |report: Report, command: &str| {
        assert_eq!(mutated_files(&report), ["tax.py"]);
        assert_eq!(report.status("return net / 2"), "killed");
        assert_eq!(report.0["packages"][0]["test_command"], command);
    };
    check(project.report(RUN), "python -m unittest discover");
    project.write("manage.py", MANAGE);
    project.write("settings.py", "SECRET_KEY = 'x'\n");
    check(with_plugins(&project, ""), "python manage.py test");
}

#[test]
fn a_django_app_without_manage_py_gets_djangos_runner() {
    let case = CASE.replace("import unittest", "from django import test as unittest");
    let settings = "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}\n";
    let project = Project::with(&[
        ("tax.py", TAX),
        ("tests/settings.py", settings),
        ("tests/test_tax.py", &case),
        ("example/manage.py", ""),
        ("example/tests.py", "raise SystemExit(1)\n"),
    ]);
    let check = |flags: &str, command: &str| {
        let report = with_plugins(&project, flags);
        assert_eq!(report.status("return net / 2"), "killed");
        assert_eq!(report.0["packages"][0]["test_command"], command);
        assert_eq!(report.0["packages"][0]["engine"], "fast");
    };
    check(
        "",
        "python -m django test '--settings=tests.settings' tests",
    );
    project.write("tests/__init__.py", "");
    let variable = "--env DJANGO_SETTINGS_MODULE=tests.settings";
    check(variable, "python -m django test");
    let doctor = project.fang(&format!("doctor --python {:?}", *PYTHON));
    doctor.exits(2).says("the tests need django");

    project.write("tox.ini", "[tox]\nx = --settings=a\ny = --settings=b\n");
    project.write("runtests.py", "");
    let line = format!("{RUN} --paths tax.py --python {:?}", *WITH_PLUGINS);
    let red = project.fang(&line).exits(2);
    red.says("--test-command 'python runtests.py'");
}

#[test]
fn a_missing_module_comes_with_the_way_to_get_it() {
    let test = format!("import solver\n{CASE}");
    let project = Project::with(&[("tax.py", TAX), ("test_tax.py", &test)]);
    let check = |step: &str| {
        let red = project.fang(RUN).exits(2);
        red.says("has no module `solver`").says(step);
    };
    check("install the project and what its tests need");
    project.write("uv.lock", "");
    check("run `uv sync`");
    project.write(".nox/tests/lib/python3.11/site-packages/solver.py", "");
    check("`--python .nox/tests/bin/python`");
}

#[test]
fn a_bare_raise_before_a_semicolon_stays_on_the_fast_engine() {
    let source = "def tax(net):\n    try:\n        return net * 2\n    \
                  except TypeError:\n        raise; net\n";
    let project = Project::with(&[("tax.py", source), ("test_tax.py", CASE)]);
    let report = project.report("run --all --operators arithmetic,statement");
    assert_eq!(report.0["notices"], serde_json::json!([]));
    assert_eq!(report.status("return net / 2"), "killed");
    let dropped = report.mutant("pass; net");
    assert_eq!(dropped["status"], "unreached");
    let hint = dropped["hint"].as_str().unwrap();
    assert!(!hint.contains("``"), "{hint}");
}

#[test]
fn a_file_that_only_the_command_makes_a_test_is_not_scored() {
    let doctest = "def tax(net):\n    '>>> int(tax(0))\\n0'\n    return net * 2\n";
    let project = Project::with(&[("tax.py", doctest), ("checks.py", CASE)]);
    let own = "self.assertEqual(tax(10), 10 - 10)";
    for command in [
        "python -m unittest checks",
        "python -m pytest --doctest-modules checks.py tax.py",
    ] {
        let line = format!("{RUN} --test-command '{command}'");
        // The second has verdicts in the cache.
        for report in [project.report(&line), project.report(&line)] {
            assert_eq!(report.status(own), "ignored");
            assert_eq!(report.status("return net / 2"), "killed");
        }
        let asked = project.report(&format!("{line} --mutate-tests"));
        assert_eq!(asked.status(own), "killed");
    }
}

#[test]
fn a_second_runner_gets_the_tests_that_the_first_passes_over() {
    let source = format!("{TAX}def fee(net):\n    return net + 2\n");
    let test = "import tax\ndef test_fee():\n    assert tax.fee(1) == 3\n";
    let project = Project::with(&[
        ("pytest.ini", "[pytest]\n"),
        ("tax.py", &source),
        ("test_fee.py", test),
        ("tests.py", CASE),
    ]);
    let check = |report: Report, second: &str| {
        let statuses = ["return net / 2", "return net - 2"].map(|it| report.status(it));
        assert_eq!(statuses, ["killed"; 2]);
        assert_eq!(report.0["packages"][0]["further_commands"][0], second);
    };
    check(project.report(RUN), ".: python -m unittest tests.py");
    project
        .fang("doctor")
        .says("then python -m unittest tests.py");

    std::fs::remove_file(project.root.join("pytest.ini")).unwrap();
    project.write("manage.py", MANAGE);
    project.write("settings.py", "SECRET_KEY = 'x'\n");
    check(
        with_plugins(&project, ""),
        ".: python -m pytest test_fee.py",
    );

    std::fs::remove_file(project.root.join("tests.py")).unwrap();
    assert_eq!(project.report(RUN).status("return net - 2"), "killed");
}

#[test]
fn a_list_needs_no_test() {
    let project = Project::with(&[("tax.py", TAX)]);
    let run = project.fang("list --all").exits(0);
    run.says("net * 2 → net / 2")
        .says("A run would stop: no tests");
    project.fang(RUN).exits(2).says("no tests were found");
}

#[test]
fn a_red_test_can_be_skipped_beside_syrupys_snapshots() {
    let tests = "import os\nfrom tax import tax\n\
                 def test_tax(snapshot):\n    assert tax(10) == snapshot\n\
                 def test_host(snapshot):\n    assert os.path.exists('red') == snapshot\n";
    let project = Project::with(&[("tax.py", TAX), ("test_tax.py", tests)]);
    let mut pytest = project.command(&*WITH_PLUGINS);
    succeed(pytest.args(["-Bm", "pytest", "-pno:cacheprovider", "--snapshot-update"]));
    project.write("red", "");
    let red = project.fang(&format!("{RUN} --python {:?}", *WITH_PLUGINS));
    red.exits(2).says("--skip-test");
    let report = with_plugins(&project, "--skip-test test_host");
    assert_eq!(report.status("return net / 2"), "killed");

    // Each worker runs a share, and so leaves the other's snapshot unused.
    std::fs::remove_file(project.root.join("red")).unwrap();
    let report = with_plugins(&project, "-j2 --test-command 'pytest -n2'");
    assert_eq!(report.0["packages"][0]["engine"], "fast");
}

#[test]
fn tests_that_import_a_built_twin_stop_the_run() {
    let project = Project::with(&[
        ("pytest.ini", "[pytest]\npythonpath = build/lib\n"),
        (".gitignore", "build\n"),
        ("src/tax.py", TAX),
        ("build/lib/tax.py", &format!("# stale\n{TAX}")),
        ("tests/test_tax.py", CASE),
    ]);
    project.commit();
    let cause = "import build/lib/tax.py, which is built from src/tax.py";
    project.fang(RUN).exits(2).says(cause);
    project.fang("doctor").says(cause);
    project.replace("pytest.ini", "= build", "= src build");
    assert_eq!(project.report(RUN).status("return net / 2"), "killed");
    assert!(!project.fang("doctor").stdout.contains("built from"));
}

#[cfg(target_os = "linux")]
#[test]
fn an_extension_module_beside_its_source_stops_the_run() {
    // The least that Python takes for one, which needs no header of Python's.
    let code = "extern void *PyModuleDef_Init(void *);\nstatic void *definition[16];\n\
                void *PyInit_tax(void) { definition[5] = \"tax\"; return PyModuleDef_Init(definition); }";
    let project = Project::with(&[
        ("tax.py", TAX),
        ("tax.c", code),
        ("test_tax.py", "import tax\ndef test_tax(): pass\n"),
    ]);
    succeed(
        project
            .command("cc")
            .args(["-shared", "-fPIC", "tax.c", "-o", "tax.abi3.so"]),
    );
    let cause = "import tax.abi3.so, which is built from tax.py";
    project.fang(RUN).exits(2).says(cause);
    project.fang("doctor").says(cause);
}

#[test]
fn without_an_active_environment_poetrys_is_used_and_toxs_is_named() {
    let project = Project::with(&[("tax.py", TAX), ("test_tax.py", "def test_tax(): pass\n")]);
    let environment = PYTHON.ancestors().nth(2).unwrap();
    project.program(
        "../bin/poetry",
        &format!("[ \"$*\" = 'env info --path' ] && echo {environment:?}"),
    );
    project.program("../bin/python3", &format!("exec {:?} -S \"$@\"", *PYTHON));
    for name in ["lint", "py311"] {
        let module = "lib/python3.11/site-packages/pytest/__init__.py";
        project.write(&format!(".tox/{name}/{module}"), "");
    }
    let doctor = || {
        let path = format!("{}/bin:/usr/bin:/bin", project.home.display());
        Run::of(
            project
                .fang_command("doctor")
                .env_remove("VIRTUAL_ENV")
                .env("PATH", path),
        )
    };
    doctor().exits(2).says("--python .tox/py311/bin/python");
    project.write("poetry.lock", "");
    doctor().exits(0).says("python -m pytest");
}
