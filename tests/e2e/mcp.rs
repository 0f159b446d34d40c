//! `fang mcp`, driven by the official Python client; the scenarios are in `mcp/`.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::pythons::WITH_MCP;
use crate::support::{Project, REPOSITORY, succeed};

fn play(project: &Project, scenario: &str, arguments: &[&str]) {
    let script = Path::new(REPOSITORY).join("tests/e2e/mcp").join(scenario);
    let mut command = project.command(&*WITH_MCP);
    command.arg("-B").arg(script).args(arguments);
    succeed(command.env("FANG", env!("CARGO_BIN_EXE_fang")));
}

/// The example, with the line that holds `code` as its only uncommitted change.
fn loop_on(example: &str, path: &str, code: &str) {
    let project = Project::copy_of(&format!("examples/{example}"));
    project.replace(path, code, "earlier");
    project.commit();
    project.replace(path, "earlier", code);
    play(&project, "loop.py", &[example]);
}

#[test]
fn the_loop_kills_the_boundary_survivor_of_the_shop() {
    loop_on("shop", "shop/inventory.py", "count > available");
}

#[test]
fn the_loop_kills_the_boundary_survivor_of_the_car_park() {
    loop_on("parking", "src/lib.rs", "minutes <= FREE_MINUTES");
}

#[test]
fn every_tool_answers_and_the_server_outlives_bad_calls() {
    let project = Project::copy_of("examples/shop");
    // Obeying this would read the protocol's own stream.
    project.write(".fang.json", r#"{"diff_file": "-"}"#);
    project.commit();
    play(&project, "tools.py", &[]);
}

#[test]
fn a_committed_change_is_checked_narrowed_accepted_and_tried() {
    let project = Project::small();
    project.write(".fang.json", r#"{"min_score": 1}"#);
    project.replace("app.py", "age >= 18", "False");
    project.replace("app.py", "n * 2", "0");
    project.commit();
    project.git(&["checkout", "-qb", "feature"]);
    project.write("app.py", crate::small::APP);
    project.commit();
    play(&project, "branch.py", &[]);
}

#[test]
fn the_loop_goes_on_until_lost_kills_are_back() {
    play(
        &crate::lost_kills::without_the_limit_test(),
        "lost_kills.py",
        &[],
    );
}

/// The mutant `age >= 17` sticks, with a child that ignores SIGTERM. Gives the lock that both hold.
fn sticking() -> (Project, String) {
    let project = Project::small();
    let (lock, literal) = project.shared_path("lock");
    let body = format!(
        "\
if is_adult(17) and not is_adult(16):
    import fcntl, subprocess, time
    lock = open({literal}, 'w')
    fcntl.flock(lock, fcntl.LOCK_SH)
    subprocess.Popen(['sh', '-c', 'trap \"\" TERM; sleep 300'], stdin=lock)
    open(lock.name + '-stuck', 'w')
    time.sleep(300)"
    );
    project.add_test("test_sticks", &body);
    project.write(
        ".fang.json",
        r#"{"timeout": 300, "allow_write": ["../lock", "../lock-stuck"]}"#,
    );
    (project, lock.display().to_string())
}

#[test]
fn a_cancelled_run_leaves_no_process() {
    let (project, lock) = sticking();
    play(&project, "cancel.py", &[&lock]);
}

/// A server that has been asked for the score of the whole project, without a progress token.
fn scoring(project: &Project) -> Child {
    let mut command = project.fang_command("mcp");
    let server = command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = server.spawn().unwrap();
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = json!({"name": "fang_mutation_score", "_meta": meta});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    writeln!(server.stdin.as_mut().unwrap(), "{call}").unwrap();
    server
}

#[test]
fn standard_output_holds_only_protocol_and_tests_cannot_read_the_input() {
    let project = Project::small();
    project.add_test("test_noise", "os.write(1, b'noise\\n')\nos.read(0, 1)");
    let mut server = scoring(&project);
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let answer: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
    let counts = &answer["result"]["structuredContent"]["counts"];
    assert_eq!(counts["survived"], 2, "{answer}");
    assert!(server.wait().unwrap().success());
    assert_eq!(lines.count(), 0);
}

#[test]
fn a_signal_or_a_closed_input_ends_the_server_and_its_run() {
    for (signal, code) in [(Some(Signal::TERM), 143), (None, 0)] {
        let (project, lock) = sticking();
        let mut server = scoring(&project);
        crate::processes::wait_until("it sticks", || Path::new(&format!("{lock}-stuck")).exists());
        let input = server.stdin.take();
        match signal {
            Some(signal) => kill_process(Pid::from_child(&server), signal).unwrap(),
            None => drop(input),
        }
        assert_eq!(server.wait().unwrap().code(), Some(code));
        let is_free = || std::fs::File::open(&lock).unwrap().try_lock().is_ok();
        crate::processes::wait_until("no process is left", is_free);
        assert_eq!(project.home.join("tmp").read_dir().unwrap().count(), 0);
    }
}
