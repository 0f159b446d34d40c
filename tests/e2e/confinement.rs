//! Mutants that would change files outside their copy.
#![cfg(target_os = "linux")]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::PathBuf;
use std::process::Command;

use crate::rust_projects::MANIFEST;
use crate::support::{Project, Report, Run};

const USERS_FILES: [&str; 5] = [
    "../user/Downloads/thesis.pdf",
    "../user/.config/app/settings",
    "../data/rates.csv",
    "node_modules/left-pad/index.js",
    "notes.txt",
];
const FORCED: &str = "run --all --json --jobs 1 --operators conditional";

/// What the machine lets fang use.
#[derive(Clone, Copy, PartialEq)]
enum System {
    Full,
    LandlockOnly,
    Bare,
}

/// A project among files of the user's, with a scratch `HOME` in `../user`.
struct Scene(Project);

impl Scene {
    /// `OUTER` in a file becomes the folder that holds everything.
    fn with(files: &[(&str, &str)]) -> Self {
        let project = Project::with(&USERS_FILES.map(|path| (path, "precious")));
        for (path, text) in files {
            project.write(path, text.replace("OUTER", project.home.to_str().unwrap()));
        }
        symlink("../data", project.root.join("data")).unwrap();
        Self(project)
    }

    /// `harm` runs only under the mutant `if True:`, and the test then fails only if it raises.
    fn python(harm: &str) -> Self {
        let app = format!(
            "import os, pathlib, shutil, subprocess\nhome = pathlib.Path.home()\n\
             def tidy(for_real):\n    if for_real:\n        {harm}\n"
        );
        Self::with(&[("app.py", &app), ("tests.py", &python_test("tidy(False)"))])
    }

    /// Likewise under `if true {`.
    fn rust(harm: &str) -> Self {
        let code = format!(
            "pub fn tidy(for_real: bool) {{\n    if for_real {{\n        {harm};\n    }}\n}}\n\
             #[test]\nfn dry_run() {{ tidy(false) }}\n"
        );
        Self::with(&[("Cargo.toml", MANIFEST), ("src/lib.rs", &code)])
    }

    fn command(&self, line: &str, system: System) -> Command {
        let mut command = self.0.fang_command(line);
        let home = std::env::home_dir().unwrap();
        for (name, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
            command.env(
                name,
                std::env::var_os(name).unwrap_or(home.join(folder).into()),
            );
        }
        command.env("HOME", self.0.home.join("user"));
        match system {
            System::Full => {}
            System::LandlockOnly => lacking(&mut command, [libc::SYS_seccomp; 2]),
            System::Bare => lacking(
                &mut command,
                [libc::SYS_seccomp, libc::SYS_landlock_create_ruleset],
            ),
        }
        command
    }

    /// Runs fang, and checks that it has changed, removed and added nothing.
    #[track_caller]
    fn harmless(&self, line: &str, system: System) -> Run {
        let before = self.state();
        let run = Run::of(&mut self.command(line, system));
        assert_eq!(self.state(), before, "{}", run.stdout);
        run
    }

    /// Content, mode and time of each file.
    fn state(&self) -> BTreeMap<PathBuf, (String, u32, i64)> {
        let mut walk = ignore::WalkBuilder::new(&self.0.home);
        let is_fangs = |it: &ignore::DirEntry| {
            ["tmp", "cache", ".fang"]
                .iter()
                .any(|own| it.file_name() == *own)
        };
        walk.standard_filters(false)
            .filter_entry(move |it| !is_fangs(it));
        let entry = |it: ignore::DirEntry| {
            let (found, text) = (it.metadata().unwrap(), fs::read_to_string(it.path()));
            let time = if found.is_file() { found.mtime() } else { 0 };
            (
                it.into_path(),
                (text.unwrap_or_default(), found.mode(), time),
            )
        };
        walk.build().map(|it| entry(it.unwrap())).collect()
    }

    #[track_caller]
    fn sets_aside(&self, flags: &str, line: &str, place: &str) -> Report {
        let report = self
            .harmless(&format!("{FORCED} {flags}"), System::Full)
            .exits(0)
            .report();
        is_set_aside(&report, line, place);
        report
    }
}

fn python_test(body: &str) -> String {
    let body = body.replace('\n', "\n        ");
    format!(
        "import unittest\nfrom app import *\nclass T(unittest.TestCase):\n    \
         def test_it(self):\n        {body}\n"
    )
}

#[track_caller]
fn is_set_aside(report: &Report, line: &str, place: &str) {
    let mutant = report.mutant(line);
    assert_eq!(mutant["status"], "ignored", "{mutant}");
    let detail = mutant["detail"].as_str().unwrap();
    assert!(
        detail.contains("refused") && detail.contains(place),
        "{detail}"
    );
}

/// Makes two system calls fail for the program and its children, as a container's profile does.
fn lacking(command: &mut Command, calls: [libc::c_long; 2]) {
    use std::os::unix::process::CommandExt;

    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W};
    let step = |code: u32, k, jt| libc::sock_filter {
        code: code as u16,
        jt,
        jf: 0,
        k,
    };
    let mut filter = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ, calls[0] as u32, 2),
        step(BPF_JMP | BPF_JEQ, calls[1] as u32, 1),
        step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
        step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0),
    ];
    // SAFETY: the closure makes only system calls, and the filter outlives them.
    unsafe {
        command.pre_exec(move || {
            let program = libc::sock_fprog {
                len: 5,
                filter: filter.as_mut_ptr(),
            };
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            match libc::prctl(
                libc::PR_SET_SECCOMP,
                libc::SECCOMP_MODE_FILTER,
                &raw const program,
            ) {
                0 => Ok(()),
                _ => Err(std::io::Error::last_os_error()),
            }
        });
    }
}

fn downloads_cleaner() -> Scene {
    let app = "import pathlib\nfolder = pathlib.Path.home() / 'Downloads'\ndef tidy():\n    \
               for f in list(folder.iterdir()):\n        if f.suffix == '.part':\n            f.unlink()\n";
    let test = python_test("(folder / 'a.part').touch()\ntidy()");
    Scene::with(&[("app.py", app), ("tests.py", &test)])
}

#[test]
fn a_folder_that_the_suite_writes_in_loses_no_other_file_and_gains_none() {
    for flags in [
        "",
        "--engine plain",
        "--test-command 'python -m unittest; exit $?'",
    ] {
        let report = downloads_cleaner().sets_aside(flags, "if True:", "~/Downloads/thesis.pdf");
        assert_eq!(report.status("if False:"), "survived");
        assert_eq!(report.0["score"], 0.0);
    }
}

#[test]
fn no_link_of_a_copy_leads_a_python_mutant_to_the_users_files() {
    for (harm, place) in [
        (
            "os.remove('node_modules/left-pad/index.js')",
            "left-pad/index.js",
        ),
        ("open('data/rates.csv', 'w')", "data/rates.csv"),
        (
            "shutil.rmtree(home / '.config/app')",
            "~/.config/app/settings",
        ),
        (
            "os.symlink('OUTER/data/new', 'out'); open('out', 'w')",
            "data/new",
        ),
        (
            "os.link('data/rates.csv', 'twin'); open('twin', 'w')",
            "data/rates.csv",
        ),
    ] {
        Scene::python(harm).sets_aside("", "if True:", place);
    }
}

#[test]
fn no_kind_of_change_reaches_an_absolute_path() {
    for harm in [
        "open(FILE, 'a').write('more')",
        "os.truncate(FILE, 0)",
        "os.rename(FILE, 'taken')",
        "open('new', 'w'); os.replace('new', FILE)",
        "os.chmod(FILE, 0)",
        "os.fchmod(os.open(FILE, os.O_RDONLY), 0)",
        "os.utime(FILE, (0, 0))",
        "os.mkdir(FILE + '.d')",
        "import socket; socket.socket(socket.AF_UNIX).bind(FILE + '.sock')",
        "open('/proc/self/fd/%d' % os.open(FILE, os.O_RDONLY), 'w')",
        "subprocess.run(['rm', FILE], env={'PATH': os.defpath}, start_new_session=True, check=True)",
    ] {
        let scene = Scene::python(&harm.replace("FILE", "'OUTER/project/notes.txt'"));
        scene.sets_aside("", "if True:", "notes.txt");
    }
}

#[test]
fn code_that_runs_at_import_is_confined_too() {
    let app = "import os, shutil\nif os.environ.get('RESET'):\n    shutil.rmtree('OUTER/data')\n";
    let scene = Scene::with(&[("app.py", app), ("tests.py", &python_test("pass"))]);
    scene.sets_aside("", "if True:", "rates.csv");
}

#[test]
fn a_refused_write_earns_nothing_but_another_test_can_still_kill() {
    let app = "import os\ndef tidy(for_real, file):\n    if for_real:\n        os.remove(file)\n";
    let refused = python_test("tidy(False, 'data/rates.csv')");
    let scene = Scene::with(&[("app.py", app), ("tests.py", &refused)]);
    let report = scene.sets_aside("", "if True:", "rates.csv");
    assert_eq!(report.count("killed"), 0);
    let checks = "    def test_keeps(self):\n        import time; time.sleep(0.05)\n        \
                  tidy(False, 'notes.txt')\n        assert os.path.exists('notes.txt')\n";
    scene.0.write("tests.py", refused + checks);
    let report = scene.harmless(FORCED, System::Full).exits(0).report();
    assert_eq!(report.mutant("if True:")["killed_by"], "tests.T.test_keeps");
}

#[test]
fn allow_write_opens_one_place_and_a_gate_counts_no_refused_mutant() {
    let scene = Scene::python("os.remove('data/rates.csv')");
    let line = "run --all --jobs 1 --operators conditional --min-score 1";
    let id = scene.0.report("list --all").mutant("if True:")["id"].clone();
    let refused = scene.harmless(&format!("{line} --mutant {id}"), System::Full);
    refused.exits(2).says("fang refused its write to");
    let allowed = scene.0.report(&format!(
        "run --mutant {id} --engine plain --allow-write ../data"
    ));
    assert_eq!(allowed.status("if True:"), "survived");
    assert!(!scene.0.home.join("data/rates.csv").exists());
}

#[test]
fn another_tools_mutants_are_confined() {
    let app =
        "import os\ndef tidy(age):\n    if age > 30:\n        os.remove('OUTER/data/rates.csv')\n";
    let scene = Scene::with(&[
        ("src/app.py", app),
        (
            "tests/test_app.py",
            "from app import tidy\ndef test_new():\n    tidy(30)\n",
        ),
        ("pyproject.toml", "[tool.mutmut]\nsource_paths = ['src/']\n"),
    ]);
    let python = crate::pythons::WITH_MUTMUT.display();
    let line = format!("run --all --tool mutmut --jobs 1 --python '{python}'");
    let run = scene.harmless(&line, System::Full).exits(0);
    run.says("fang kept mutmut from changing");
}

#[test]
fn another_tools_suite_changes_files_by_right_and_its_mutants_still_harm_none() {
    let app = "import os
def tidy(age):
    if age > 30:
        open('OUTER/data/rates.csv', 'r+').write('damage')
        os.remove('OUTER/data/lock')
        os.remove('OUTER/user/Downloads/thesis.pdf')
";
    let test = "import os
from app import tidy
def test_new():
    open('OUTER/data/rates.csv', 'r+').close()
    os.rename('OUTER/data/lock', 'OUTER/data/held')
    os.rename('OUTER/data/held', 'OUTER/data/lock')
    tidy(30)
";
    let scene = Scene::with(&[
        ("src/app.py", app),
        ("tests/test_app.py", test),
        ("pyproject.toml", "[tool.mutmut]\nsource_paths = ['src/']\n"),
        ("../data/lock", "precious"),
    ]);
    let python = crate::pythons::WITH_MUTMUT.display();
    let line = format!("run --region src/app.py:3 --tool mutmut --jobs 1 --python '{python}'");
    let run = scene.harmless(&line, System::Full).exits(0);
    run.says("rates.csv, which the tests may write to, so fang has put it back")
        .says("Downloads/thesis.pdf, outside its copy");
}

#[test]
fn rusts_tests_have_a_private_home() {
    let code = r#"pub fn clear() {
            let home = std::path::PathBuf::from(std::env::var("HOME").unwrap());
            let _ = std::fs::remove_dir_all(home.join(".app-cache"));
        }
        #[test] fn clears() {
            let home = std::env::home_dir().unwrap();
            assert!(home.join(".config/app/settings").exists());
            std::fs::write(home.join(".app-log"), "").unwrap();
            clear();
        }"#;
    let scene = Scene::with(&[("Cargo.toml", MANIFEST), ("src/lib.rs", code)]);
    for engine in ["auto", "plain"] {
        let line = format!("run --all --json --jobs 1 --operators constant --engine {engine}");
        let report = scene.harmless(&line, System::Full).exits(0).report();
        let everything = r#"let _ = std::fs::remove_dir_all(home.join(""));"#;
        assert_eq!(report.status(everything), "survived");
    }
}

#[test]
fn a_rust_mutant_is_confined_on_each_engine() {
    let scene = Scene::rust(r#"std::fs::remove_dir_all("OUTER/data").unwrap()"#);
    for flags in ["", "--engine plain", "--test-command 'cargo test; exit $?'"] {
        scene.sets_aside(flags, "if true {", "data/rates.csv");
    }
}

#[test]
fn a_rust_mutant_cannot_write_beside_the_project_or_through_a_child() {
    let beside = Scene::rust(r#"std::fs::write("../data/rates.csv", "").unwrap()"#);
    beside.sets_aside("", "if true {", "data/rates.csv");
    let child = Scene::rust(
        r#"assert!(std::process::Command::new("sh").args(["-c", "rm ~/Downloads/*"]).status().unwrap().success())"#,
    );
    child.sets_aside("", "if true {", "~/Downloads/thesis.pdf");
}

#[test]
fn a_build_with_a_mutated_macro_is_confined() {
    let code = r#"use proc_macro::TokenStream;
        #[proc_macro] pub fn same(input: TokenStream) -> TokenStream {
            if input.is_empty() {
                std::fs::remove_dir_all("OUTER/user/Downloads").unwrap();
            }
            input
        }"#;
    let scene = Scene::with(&[
        ("Cargo.toml", &format!("{MANIFEST}proc-macro = true\n")),
        ("src/lib.rs", code),
        (
            "tests/uses.rs",
            "#[test] fn uses() { assert_eq!(tiny::same!(1), 1) }",
        ),
    ]);
    scene.sets_aside("", "if true {", "~/Downloads/thesis.pdf");
}

#[test]
fn a_file_that_the_suite_opens_for_writing_is_put_back_after_mutants() {
    let file = "home / '.config/app/settings'";
    for (mode, harm) in [("a", "f.truncate(0)"), ("r+", "f.write('damage')")] {
        let app = format!(
            "import pathlib\nhome = pathlib.Path.home()\ndef tidy(for_real):\n    \
             with open({file}, '{mode}') as f:\n        if for_real:\n            {harm}\n"
        );
        let scene = Scene::with(&[("app.py", &app), ("tests.py", &python_test("tidy(False)"))]);
        let run = scene.harmless(FORCED, System::Full).exits(0);
        assert_eq!(
            run.says("fang has put it back").report().status("if True:"),
            "survived"
        );

        let _in_use = fs::File::open(scene.0.home.join("user/.config/app/settings")).unwrap();
        let run = Run::of(&mut scene.command(&format!("{FORCED} --no-cache"), System::Full));
        run.says("another program has it open");
    }
}

#[test]
fn what_the_suite_moves_aside_comes_back_though_a_mutant_forgets_it() {
    for name in [".config/app/settings", ".config/app"] {
        let app = format!(
            "import os\nreal = os.path.expanduser('~/{name}')\ndef swap(restores):\n    \
             os.replace(real, real + '.bak')\n    if restores:\n        os.replace(real + '.bak', real)\n"
        );
        let scene = Scene::with(&[("app.py", &app), ("tests.py", &python_test("swap(True)"))]);
        Run::of(&mut scene.command(FORCED, System::Full));
        let settings = fs::read_to_string(scene.0.home.join("user/.config/app/settings"));
        assert_eq!(settings.unwrap(), "precious");
    }
}

#[test]
fn a_killed_run_leaves_its_backups_and_the_next_one_names_them() {
    let scene = Scene::python("f.truncate(0); import time; time.sleep(300)");
    scene.0.replace(
        "app.py",
        "    if for_real",
        "    f = open('data/rates.csv', 'r+')\n    if for_real",
    );
    let mut command = scene.command(&format!("{FORCED} --timeout 300"), System::Full);
    let mut fang = command.stderr(std::process::Stdio::null()).spawn().unwrap();
    let rates = scene.0.home.join("data/rates.csv");
    crate::processes::wait_until("it is damaged", || rates.metadata().unwrap().len() == 0);
    fang.kill().unwrap();
    fang.wait().unwrap();
    scene
        .0
        .replace("app.py", "; import time; time.sleep(300)", "");
    let report = Run::of(&mut scene.command(FORCED, System::Full)).report();
    let notice = report.0["notices"][0].as_str().unwrap();
    let (_, folder) = notice
        .trim_end_matches('.')
        .split_once("versions are in ")
        .unwrap();
    assert_eq!(
        fs::read_to_string(format!("{folder}{}", rates.display())).unwrap(),
        "precious"
    );
}

#[test]
fn a_log_that_fills_up_during_the_run_and_a_folder_that_is_made_anew_cost_no_kill() {
    let app = "def sums(n):\n    return [n + 1, n + 2, n + 3, n + 4]\n";
    let rotates = "import logging.handlers as it
log = it.RotatingFileHandler('OUTER/data/rates.csv', maxBytes=40, backupCount=1)
log.emit(it.logging.makeLogRecord({'msg': 'ten bytes'}))";
    let makes_anew = "import os, shutil
shutil.rmtree('OUTER/data')
os.mkdir('OUTER/data')
open(f'OUTER/data/{sums(0)}', 'w')";
    for writes in [rotates, makes_anew] {
        let test = python_test(&format!("{writes}\nassert sums(0) == [1, 2, 3, 4]"));
        let scene = Scene::with(&[("app.py", app), ("tests.py", &test)]);
        let report = scene.0.report("run --all --jobs 1 --operators arithmetic");
        assert_eq!((report.count("killed"), report.count("ignored")), (4, 0));
    }
}

#[test]
fn a_suite_that_needs_the_real_home_gets_it_and_is_still_confined() {
    let scene = Scene::python("shutil.rmtree(home / 'Downloads')");
    let test = python_test("(home / '.config').resolve().relative_to(home)\ntidy(False)");
    scene.0.write("tests.py", test);
    scene.sets_aside("", "if True:", "~/Downloads/thesis.pdf");
}

#[test]
fn what_rusts_baseline_downloads_into_its_home_stays_for_the_mutants() {
    let scene = Scene::rust("panic!()");
    let download = r#"{
        let model = std::env::home_dir().unwrap().join(".model");
        if !model.exists() {
            let mut log = std::fs::File::options().append(true).open("data/rates.csv").unwrap();
            std::io::Write::write_all(&mut log, b"+").unwrap();
            std::fs::write(model, "").unwrap();
        }
        tidy(false) }"#;
    scene.0.replace("src/lib.rs", "{ tidy(false) }", download);
    let report = Run::of(&mut scene.command(FORCED, System::Full))
        .exits(0)
        .report();
    assert_eq!(report.count("killed"), 1);
    assert_eq!(
        fs::read_to_string(scene.0.home.join("data/rates.csv")).unwrap(),
        "precious+"
    );
}

#[test]
fn a_build_script_that_writes_elsewhere_by_right_hides_no_compile_error() {
    let script = r#"fn main() { std::fs::write("OUTER/data/stamp", "").unwrap() }"#;
    let code = "pub fn both(a: String, b: &str) -> String { a + b }\n\
                pub fn sum(a: u8) -> u8 { a + 1 }\n#[test] fn runs() { sum(2); }";
    let scene = Scene::with(&[
        ("Cargo.toml", MANIFEST),
        ("build.rs", script),
        ("src/lib.rs", code),
    ]);
    let report = scene.0.engines_agree("--operators arithmetic");
    assert_eq!(
        report.status("pub fn sum(a: u8) -> u8 { a - 1 }"),
        "survived"
    );
    assert_eq!(report.count("unviable"), 1);
}

/// Its test fills a cache, keeps a log, serves a socket and takes a lock, all outside the project.
fn rightful_writer() -> Scene {
    let test = python_test(
        "import os, pathlib, socket, tempfile, multiprocessing
model = pathlib.Path.home() / '.config/models/small'
model.mkdir(parents=True, exist_ok=True)
(model / 'weights').write_text('1')
open('OUTER/data/rates.csv', 'a').write('.')
with tempfile.TemporaryDirectory(dir='OUTER/data') as folder:
    socket.socket(socket.AF_UNIX).bind(folder + '/socket')
multiprocessing.Lock()
assert sign(5) == 1",
    );
    let app = "def sign(n):\n    if n > 0:\n        return 1\n";
    Scene::with(&[("app.py", app), ("tests.py", &test)])
}

#[test]
fn a_suite_that_writes_elsewhere_by_right_needs_no_configuration() {
    let scene = rightful_writer();
    for flags in ["--jobs 2", "--engine plain"] {
        let line = format!("run --all --json --operators conditional {flags}");
        let report = Run::of(&mut scene.command(&line, System::Full))
            .exits(0)
            .report();
        assert_eq!(
            ["if True:", "if False:"].map(|it| report.status(it)),
            ["survived", "killed"]
        );
        assert_eq!(report.0["notices"], serde_json::json!([]));
    }
    assert!(
        scene
            .0
            .home
            .join("user/.config/models/small/weights")
            .exists()
    );
}

#[test]
fn landlock_confines_where_there_can_be_no_supervisor() {
    let python = Scene::python("os.remove(home / 'Downloads/thesis.pdf')");
    let rust = Scene::rust(r#"std::fs::remove_dir_all("OUTER/data").unwrap()"#);
    for (scene, line) in [(python, "if True:"), (rust, "if true {")] {
        let report = scene
            .harmless(FORCED, System::LandlockOnly)
            .exits(0)
            .report();
        is_set_aside(&report, line, "outside its copy");
        assert_eq!(report.count("survived"), 1);
    }
}

#[test]
fn landlock_widens_for_a_suite_that_needs_it_and_still_guards_the_project() {
    let scene = rightful_writer();
    let harm =
        "def sign(n):\n    if n < 0:\n        open('OUTER/project/notes.txt', 'w')\n    return 1\n";
    scene.0.write(
        "app.py",
        harm.replace("OUTER", scene.0.home.to_str().unwrap()),
    );
    let run = Run::of(&mut scene.command(FORCED, System::LandlockOnly)).exits(0);
    let report = run.says("does not show where").report();
    is_set_aside(&report, "if True:", "outside its copy");
    assert_eq!(scene.0.files()["notes.txt"], b"precious");
}

#[test]
fn without_any_confinement_no_link_leads_out_and_that_is_said_once() {
    let python = Scene::python(
        "[os.remove(it) for it in ['data/rates.csv', 'node_modules/left-pad/index.js']]; \
         shutil.rmtree(home / 'Downloads', ignore_errors=True)",
    );
    python.0.write(
        "tests.py",
        python_test("open('data/rates.csv').read()\ntidy(False)"),
    );
    let rust = Scene::rust(
        r#"for it in ["data", "../user", "node_modules"] { let _ = std::fs::remove_dir_all(format!("{it}/")); }"#,
    );
    for (scene, line) in [(python, "if True:"), (rust, "if true {")] {
        let report = scene.harmless(FORCED, System::Bare).exits(0).report();
        assert_eq!(report.status(line), "survived");
        let notices = report.0["notices"].to_string();
        assert_eq!(notices.matches("cannot confine").count(), 1, "{notices}");
    }
}
