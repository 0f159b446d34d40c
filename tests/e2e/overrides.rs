//! Taking back what the config or a pipe would impose.

use std::io::Write;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::Project;

#[test]
fn unset_turns_off_a_switch_of_the_config() {
    let project = Project::small();
    project.write(".fang.json", r#"{"advisory": true, "min_score": 100}"#);
    project.fang("run --all").exits(0);
    project.fang("run --all --unset advisory").exits(1);
    project
        .fang("run --all --unset advisory,min-score")
        .exits(0);
    project.fang("run --unset advice").exits(2).says("a key");
}

#[test]
fn an_interrupt_ends_the_wait_for_a_diff_on_standard_input() {
    let project = Project::small();
    let mut command = project.fang_command("run --diff-file -");
    let command = command.stdin(Stdio::piped()).stdout(Stdio::null());
    let mut fang = command.stderr(Stdio::null()).spawn().unwrap();
    // More than a pipe holds, so this returns only once fang is reading.
    let mut input = fang.stdin.take().unwrap();
    input.write_all(&vec![b'\n'; 2 << 20]).unwrap();
    kill_process(Pid::from_child(&fang), Signal::INT).unwrap();
    let fang = std::cell::RefCell::new(fang);
    crate::processes::wait_until("fang ends", || {
        fang.borrow_mut().try_wait().unwrap().is_some()
    });
    assert_eq!(fang.into_inner().wait().unwrap().code(), Some(130));
}
