//! Whichever way a run ends, it leaves no process, no copy and no changed file.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Project, Run};

/// Leaves a child that ignores SIGTERM, and another in a session of its own. Both hold a lock
/// on one file, which is therefore free only when all of them are gone.
const SPAWNS: &str = "\
import fcntl, subprocess
lock = open(LOCK, 'w')
fcntl.flock(lock, fcntl.LOCK_SH)
for detached in (False, True):
    subprocess.Popen(['sh', '-c', 'trap \"\" TERM; sleep 300'], stdin=lock, stdout=subprocess.DEVNULL,
                     stderr=subprocess.DEVNULL, start_new_session=detached and os.path.exists('/proc'))
";

struct Spawner {
    project: Project,
    lock: PathBuf,
}

impl Spawner {
    /// `then` is the rest of the test that leaves processes behind.
    fn new(then: &str) -> Self {
        let project = Project::small();
        let (lock, literal) = project.shared_path("lock");
        project.add_test(
            "test_a_spawns",
            &(SPAWNS.replace("LOCK,", &format!("{literal},")) + then),
        );
        Self { project, lock }
    }

    /// Starts a run that sticks at the mutant `age >= 17`, and returns once it does.
    fn stuck() -> (Self, Child) {
        let spawner = Self::new(
            "if is_adult(17):\n    open(lock.name + '-stuck', 'w')\n    import time; time.sleep(300)",
        );
        let mut command = spawner
            .project
            .fang_command("run --all --json --jobs 2 --timeout 300 --operators constant");
        let fang = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        wait_until("the mutant runs", || {
            spawner.project.home.join("lock-stuck").exists()
        });
        (spawner, fang)
    }

    fn left_no_process(&self) {
        wait_until("all processes are gone", || {
            fs::File::open(&self.lock).unwrap().try_lock().is_ok()
        });
    }

    fn copies(&self) -> usize {
        fs::read_dir(self.project.home.join("tmp")).unwrap().count()
    }
}

#[track_caller]
pub fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(
            began.elapsed() < Duration::from_secs(120),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn end(fang: Child, signal: Signal) -> Run {
    kill_process(Pid::from_child(&fang), signal).unwrap();
    fang.wait_with_output().unwrap().into()
}

#[test]
fn a_normal_exit_and_a_timeout_leave_nothing() {
    for flags in [
        "",
        "--timeout 3 --test-command 'python -m unittest; exit $?'",
    ] {
        let spawner = Spawner::new("while is_adult(17):\n    pass");
        let report = spawner
            .project
            .report(&format!("run --all --operators constant {flags}"));
        assert_eq!(report.status("return age >= 17"), "timeout");
        spawner.left_no_process();
        assert_eq!(spawner.copies(), 0);
    }
}

#[test]
fn an_interrupt_reports_a_partial_run_and_leaves_nothing() {
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let (spawner, fang) = Spawner::stuck();
        let before = spawner.project.files();
        assert_eq!(end(fang, signal).exits(code).report().0["partial"], true);
        spawner.left_no_process();
        assert_eq!(spawner.copies(), 0);
        assert!(before == spawner.project.files());
    }
}

#[test]
fn the_run_after_an_interrupt_resumes_from_the_cache() {
    let project = Project::small();
    let (gate, literal) = project.shared_path("gate");
    let (_, counter) = project.shared_path("counter");
    let sticks_once = format!(
        "\
def setUpModule():
    with open({counter}, 'a') as counter:
        counter.write('x')
        runs = counter.tell()
    if runs == 12:
        open({literal}, 'w')
        import time; time.sleep(300)


class"
    );
    project.replace("tests.py", "class", &sticks_once);
    let mut command = project.fang_command("run --all --jobs 1 --timeout 300");
    let fang = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until("some mutants are done", || gate.exists());
    end(fang, Signal::INT).exits(130);
    let resumed = project.report("run --all --timeout 300");
    assert!(
        resumed
            .mutants()
            .iter()
            .any(|mutant| mutant["cached"] == true)
    );
    resumed.agrees_with(&project.report("run --all --no-cache"));
}

#[cfg(target_os = "linux")]
#[test]
fn after_sigkill_the_watchdog_ends_the_processes_and_the_next_run_sweeps_the_copies() {
    let (spawner, fang) = Spawner::stuck();
    end(fang, Signal::KILL);
    spawner.left_no_process();
    assert_eq!(spawner.copies(), 1);
    spawner.project.report("run --all --operators arithmetic");
    assert_eq!(spawner.copies(), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_daemon_of_one_mutant_is_gone_before_the_next() {
    let spawner = Spawner::new("double(1), is_adult(1)");
    // Blocks for as long as any earlier run's daemon holds the lock.
    spawner.project.replace("tests.py", "LOCK_SH", "LOCK_EX");
    spawner
        .project
        .replace("tests.py", "self.assertEqual(double(3), 6)", "pass");
    let report = spawner
        .project
        .report("run --all --jobs 1 --operators constant");
    assert_eq!(report.count("survived"), 2);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs a PID namespace, which tests/services/run checks for"]
fn a_session_that_began_outside_the_container_is_no_obstacle() {
    let project = Project::small();
    let mut fang = project.command("unshare");
    fang.args([
        "--user",
        "--map-root-user",
        "--pid",
        "--fork",
        "--mount-proc",
    ])
    .arg(env!("CARGO_BIN_EXE_fang"));
    let run = Run::of(fang.args(["run", "--all", "--json"])).exits(0);
    assert!(run.report().count("killed") > 0);
}

#[test]
fn a_closed_pipe_keeps_the_exit_code_of_the_gate() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let project = Project::small();
    let run = Run::of(
        project
            .fang_command("run --all --min-score 100")
            .stdout(writer),
    )
    .exits(1);
    assert!(!run.stderr.contains("panicked"));
}

#[test]
fn no_trial_inherits_the_output_of_another() {
    let test = "\
import os
from app import numbers

def test_numbers(request):
    has_inherited = bool(request.node._report_sections)
    if numbers() != [1, 2, 3] and not has_inherited:
        os.write(1, b'flood')
        os._exit(1)
";
    let app = "def numbers():\n    return [1, 2, 3]\n";
    let project = Project::with(&[("app.py", app), ("test_app.py", test)]);
    let report = project.report("run --all -j1 --no-confirm");
    assert_eq!(report.count("crashed"), 4);
}
