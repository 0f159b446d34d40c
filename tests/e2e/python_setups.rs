//! Installs, test commands, encodings and repositories, as people have them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::pythons::WITH_PLUGINS;
use crate::small::APP;
use crate::support::{PYTHON, Project, Report, Run, succeed};

fn engine(report: &Report) -> &str {
    report.0["packages"][0]["engine"].as_str().unwrap()
}

const MANIFEST: &str = r#"
[project]
name = "pkg"
version = "1"
scripts = {double = "pkg:main"}
"#;

const PACKAGE: &str = "\
def double(n):
    return n * 2


def main():
    print(7 + 1)
";

const INSTALLED_TESTS: &str = "\
import shutil, subprocess, sys


def test_module(tmp_path):
    code = 'import pkg; print(pkg.double(3))'
    assert subprocess.check_output([sys.executable, '-c', code], cwd=tmp_path, env={}) == b'6\\n'


def test_script(tmp_path):
    assert subprocess.check_output([shutil.which('double')], cwd=tmp_path, env={}) == b'8\\n'
";

/// A `.venv` in the project that sees the pinned packages, with the project installed by pip.
fn install(project: &Project, flags: &[&str]) {
    succeed(
        project
            .command(&*PYTHON)
            .args(["-m", "venv", "--without-pip", ".venv"]),
    );
    let site = |python: PathBuf| {
        let code = "import site; print(site.getsitepackages()[0], end='')";
        succeed(project.command(python).args(["-c", code]))
    };
    let python = project.root.join(".venv/bin/python");
    fs::write(site(python.clone()) + "/pinned.pth", site(PYTHON.clone())).unwrap();
    let pip = [
        "-Bm",
        "pip",
        "install",
        "-q",
        "--no-build-isolation",
        "--no-index",
        "--no-compile",
    ];
    succeed(project.command(python).args(pip).args(flags).arg("."));
    let _ = fs::remove_dir_all(project.root.join("build"));
}

fn run_in_own_venv(project: &Project, flags: &str) -> Run {
    let before = project.files();
    let mut command =
        project.fang_command(&format!("run --all --json --operators arithmetic {flags}"));
    let run = Run::of(command.env_remove("VIRTUAL_ENV"));
    assert!(
        before == project.files(),
        "fang changed the project's files"
    );
    run
}

fn check_installed(source: &str, flags: &[&str]) {
    let project = Project::with(&[
        ("pyproject.toml", MANIFEST),
        (source, PACKAGE),
        ("tests/test_pkg.py", INSTALLED_TESTS),
    ]);
    check_children_load_the_copy(&project, flags);
}

fn check_children_load_the_copy(project: &Project, flags: &[&str]) {
    install(project, flags);
    for flags in ["", "--test-command 'python -m pytest; exit $?'"] {
        let report = run_in_own_venv(project, flags).exits(0).report();
        assert_eq!((report.count("in_scope"), report.count("killed")), (2, 2));
    }
}

#[test]
fn an_editable_src_layout_loads_the_copy_even_with_a_cleared_environment() {
    check_installed("src/pkg/__init__.py", &["-e"]);
}

#[test]
fn an_editable_flat_layout_loads_the_copy_even_with_a_cleared_environment() {
    check_installed("pkg/__init__.py", &["-e"]);
}

#[test]
fn an_editable_package_that_is_mapped_from_another_folder_loads_the_copy() {
    let mapping = "[tool.setuptools]\npackages = ['pkg']\npackage-dir = {pkg = 'lib'}\n";
    let project = Project::with(&[
        ("pyproject.toml", &format!("{MANIFEST}{mapping}")),
        ("lib/__init__.py", PACKAGE),
        ("tests/test_pkg.py", INSTALLED_TESTS),
    ]);
    check_children_load_the_copy(&project, &["-e"]);
}

#[test]
fn an_editable_namespace_package_loads_the_copy_in_child_processes() {
    let manifest = MANIFEST.replace("pkg:main", "ns.pkg:main");
    let search = "[tool.setuptools.packages.find]\ninclude = ['ns*']\n";
    let tests = INSTALLED_TESTS.replace("import pkg;", "from ns import pkg;");
    let project = Project::with(&[
        ("pyproject.toml", &format!("{manifest}{search}")),
        ("ns/pkg/__init__.py", PACKAGE),
        ("tests/test_pkg.py", &tests),
    ]);
    check_children_load_the_copy(&project, &["-e"]);
}

const TEST_OF_PROGRAMS: &str = "\
import pathlib, subprocess, sys


def test_programs(tmp_path):
    bin = pathlib.Path(sys.executable).parent
    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, env={'PATH': '/usr/bin:/bin'})
    assert run(bin / 'native', '-c', 'echo 1') == b'1\\n'
    assert run(bin / 'reader') == b'data'
    for number, name in enumerate(NAMES):
        assert run(bin / name, str(number)) == b'%d\\n' % (number + 10), name
";

#[test]
fn programs_beside_the_interpreter_exist_and_load_the_copy() {
    let names = ["plain", "large", "linked", "wrapped", "long", "relocatable"];
    let functions = (0..names.len()).map(|it| format!("def f{it}(): return {it} + TEN\n"));
    let main = "import sys\nTEN = 10\ndef main(): print(globals()[f'f{sys.argv[1]}']())\n";
    let source = format!("{main}{}", String::from_iter(functions));
    let project = Project::with(&[
        ("pyproject.toml", &MANIFEST.replace("double", "plain")),
        ("src/pkg/__init__.py", &source),
        (
            "tests/test_pkg.py",
            &format!("NAMES = {names:?}\n{TEST_OF_PROGRAMS}"),
        ),
    ]);
    install(&project, &["-e"]);
    let bin = project.root.join(".venv/bin");
    let (python, call) = (bin.join("python"), "import pkg; pkg.main()");
    let python = python.display();
    let started_by =
        |python: &str| format!("#!/bin/sh\n'''exec' {python} \"$0\" \"$@\"\n' '''\n{call}\n");
    let padding = "# padding\n".repeat(5000);
    for (name, script) in [
        ("large", format!("#!{python} -E\n{padding}{call}\n")),
        ("wrapped", format!("#!/bin/sh\n{python} -c '{call}' $1\n")),
        ("long", started_by(&python.to_string())),
        (
            "relocatable",
            started_by(r#""$(dirname -- "$(realpath -- "$0")")"/'python'"#),
        ),
        ("reader", "#!/bin/sh\ncat ${0%/*}/../share/data\n".into()),
    ] {
        fs::write(bin.join(name), script).unwrap();
        fs::set_permissions(bin.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    project.write(".venv/share/data", "data");
    std::os::unix::fs::symlink("plain", bin.join("linked")).unwrap();
    std::os::unix::fs::symlink("/bin/bash", bin.join("native")).unwrap();
    // Each program is the only one to run its function, so each must load the copy for a kill.
    let report = run_in_own_venv(&project, "").exits(0).report();
    assert_eq!((engine(&report), report.count("killed")), ("fast", 6));
}

#[test]
fn tests_that_put_the_project_on_their_path_load_the_copy() {
    let project = Project::small();
    let import = format!(
        "import sys; sys.path.insert(0, {:?})\nfrom app",
        project.root
    );
    project.replace("tests.py", "from app", &import);
    assert_eq!(project.engines_agree("").count("survived"), 2);
}

#[test]
fn a_regular_install_is_shadowed_by_the_copy() {
    check_installed("src/pkg/__init__.py", &[]);
}

#[test]
fn an_installed_namespace_package_that_is_a_pytest_plugin_loads_the_copy() {
    let manifest =
        "[project]\nname = 'pkg'\nversion = '1'\nentry-points.pytest11.pkg = 'ns.plugin'\n";
    let test = "from ns.plugin import double\ndef test_double():\n    assert double(3) == 6\n";
    let project = Project::with(&[
        ("pyproject.toml", manifest),
        ("src/ns/plugin.py", PACKAGE),
        ("tests/test_pkg.py", test),
    ]);
    install(&project, &[]);
    let report = run_in_own_venv(&project, "").exits(0).report();
    assert_eq!(
        (report.status("return n / 2"), report.status("print(7 - 1)")),
        ("killed", "unreached")
    );
}

#[test]
fn tests_that_insist_on_the_original_are_refused() {
    let project = Project::small();
    let import = format!(
        "import sys, importlib.util as util; sys.dont_write_bytecode = True\n\
         spec = util.spec_from_file_location('app', {:?})\n\
         spec.loader.exec_module(sys.modules.setdefault('app', util.module_from_spec(spec)))\n\
         from app",
        project.root.join("app.py")
    );
    project.replace("tests.py", "from app", &import);
    for flags in [
        "",
        "--engine plain",
        "--test-command 'python -m unittest; exit $?'",
    ] {
        project
            .fang(&format!("run --all {flags}"))
            .exits(2)
            .says("fang's copy of app.py");
    }
}

#[test]
fn runner_calls_stay_on_the_fast_engine_also_through_uv_and_poetry() {
    let project = Project::small();
    let environment = PYTHON.ancestors().nth(2).unwrap();
    std::os::unix::fs::symlink(environment, project.root.join(".venv")).unwrap();
    // Poetry is only asked where its environment is.
    let (bin, _) = project.shared_path("bin");
    fs::create_dir(&bin).unwrap();
    let script = format!(
        "#!/bin/sh\n[ \"$*\" = 'env info --path' ] && echo '{}'\n",
        environment.display()
    );
    fs::write(bin.join("poetry"), script).unwrap();
    fs::set_permissions(bin.join("poetry"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", bin.display(), std::env::var("PATH").unwrap());
    for line in [
        "PYTHONPATH=. pytest tests.py",
        "uv run python -m unittest",
        "poetry run pytest tests.py",
    ] {
        let mut command =
            project.fang_command(&format!("run --all --json --test-command '{line}'"));
        let report = Run::of(command.env("PATH", &path).env_remove("VIRTUAL_ENV"))
            .exits(0)
            .report();
        assert_eq!(
            (engine(&report), report.count("survived")),
            ("fast", 2),
            "{line}"
        );
    }
}

#[test]
fn any_other_command_runs_on_the_plain_engine_and_fang_says_so() {
    let project = Project::small();
    project.write("check.sh", "python -m unittest\n");
    let run = project
        .fang("run --all --json --jobs 1 --test-command 'sh check.sh'")
        .exits(0);
    let report = run.says("plain engine").report();
    assert_eq!(engine(&report), "plain");
    // Mutants of equal size, written within a second, must not get each other's bytecode.
    report.agrees_with(&project.report("run --all"));
}

#[test]
fn unittest_is_found_in_a_folder_that_is_no_package() {
    let project = Project::small();
    fs::create_dir(project.root.join("checks")).unwrap();
    fs::rename(
        project.root.join("tests.py"),
        project.root.join("checks/tests.py"),
    )
    .unwrap();
    let report = project.report("run --all");
    assert_eq!(
        report.0["packages"][0]["test_command"],
        "python -m unittest discover -s checks"
    );
    assert_eq!(
        report.mutant("return n * 3")["killed_by"],
        "tests.AppTest.test_double"
    );
}

#[test]
fn thousands_of_reaching_tests_are_selected() {
    let tests = "import unittest\nfrom app import is_adult\nclass Many(unittest.TestCase): pass\n\
        for n in range(3000):\n    setattr(Many, f'test_{n:0100}', lambda self, n=n: self.assertTrue(is_adult(3017 - n)))\n";
    let project = Project::with(&[("app.py", APP), ("tests.py", tests)]);
    let report = project.report("run --all --no-confirm --operators comparison");
    assert!(
        report.mutant("return age > 18")["killed_by"]
            .as_str()
            .unwrap()
            .ends_with("2999")
    );
}

#[test]
fn spans_and_verdicts_hold_however_the_source_is_saved() {
    let text = "S = 'ú'\ndef double(n):\n\treturn len('ú') * n * 2";
    let latin1: Vec<u8> = format!("# coding: latin-1\n{text}")
        .chars()
        .map(|c| c as u8)
        .collect();
    let astral = text.replace('ú', "😀").replace('\n', "\r\n");
    for bytes in [latin1, format!("\u{feff}{astral}").into_bytes()] {
        let project = Project::with(&[(
            "tests.py",
            "import unittest, app\nclass T(unittest.TestCase):\n def test(self): assert app.double(3) == 6\n",
        )]);
        project.write("app.py", &bytes);
        let report = project.engines_agree("--operators arithmetic");
        assert_eq!((engine(&report), report.count("killed")), ("fast", 2));
        for mutant in report.mutants() {
            let offset = |end: &str| mutant["span"][end].as_u64().unwrap() as usize;
            assert_eq!(&bytes[offset("start")..offset("end")], b"*");
        }
    }
}

#[test]
fn tests_see_ignored_files_submodules_and_a_private_repository() {
    let library = Project::with(&[("version.txt", "1")]);
    library.commit();
    let mut project = Project::small();
    project.write(".gitignore", "_version.py\n");
    project.commit();
    project.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        library.root.to_str().unwrap(),
        "library",
    ]);
    project.add_test(
        "test_surroundings",
        "\
import subprocess, _version
double(1), is_adult(1)
self.assertEqual(open('library/version.txt').read(), '1')
self.assertEqual(subprocess.check_output(['git', 'log', '-1', '--format=%s']), b'change\\n')
subprocess.check_call(['git', 'tag', 'made-by-a-test'])
if os.path.basename(os.getcwd()) == 'project':
    self.assertIn(b'version.txt', subprocess.check_output(['git', '-C', 'library', 'ls-tree', '--full-tree', 'HEAD']))",
    );
    project.commit();
    for folder in ["project", "worktree"] {
        project.root = project.home.join(folder);
        project.write("_version.py", "");
        assert_eq!(project.report("run --all").count("survived"), 2);
        assert_eq!(project.git(&["tag"]), "");
        if folder == "project" {
            project.git(&["worktree", "add", "-q", "--detach", "../worktree"]);
            project.write("../worktree/library/version.txt", "1");
        }
    }
}

#[test]
fn a_child_without_site_imports_the_copy_through_pythonpath() {
    let test = "import subprocess, sys\ndef test_child():\n    \
        subprocess.run([sys.executable, '-S', '-c', 'import app; assert app.N == 1'], check=True)\n";
    let project = Project::with(&[("lib/app.py", "N = 1\n"), ("test_app.py", test)]);
    let mut fang = project.fang_command("run --all --json -j1");
    let run = Run::of(fang.env("PYTHONPATH", project.root.join("lib")));
    assert_eq!(run.exits(0).report().status("N = 2"), "killed");
}

#[test]
fn numpys_global_generator_is_seeded_in_every_fork() {
    let test = "import app, numpy\ndef test_draws():\n    \
        assert numpy.random.rand() == numpy.random.RandomState(0).rand() and app.f()\n";
    let project = Project::with(&[
        ("app.py", "def f():\n    return 1\n"),
        ("test_app.py", test),
    ]);
    let mut fang = project.fang_command("run --all --json -j1 --python");
    fang.arg(&*WITH_PLUGINS)
        .env("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1");
    let report = Run::of(&mut fang).exits(0).report();
    assert_eq!(report.status("return 2"), "survived");
}
