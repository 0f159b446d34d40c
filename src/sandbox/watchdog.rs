//! A helper process that kills fang's children if fang dies without doing so.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::SystemTime;

use parking_lot::Mutex;
use rustix::process::Pid;

/// A variable that every child gets, with a value that only this run has.
pub const MARK: &str = "FANG_RUN";
pub static RUN: LazyLock<String> = LazyLock::new(|| {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    format!("{}-{}", std::process::id(), now.as_nanos())
});

/// Keeps a list of process groups, and kills them when its input closes, as it does on any exit.
/// On Linux it then finds, by the mark, descendants that left their group.
const SCRIPT: &str = r#"
groups=" "
while read -r change group; do
    case $change in
        +) groups="$groups$group " ;;
        -) groups="${groups%% $group *} ${groups#* $group }" ;;
    esac
done
for group in $groups; do kill -s KILL -- "-$group"; done
for found in $(grep -lsxzF "$1" /proc/[0-9]*/environ); do
    process=${found#/proc/}
    kill -s KILL "${process%/environ}"
done
"#;

/// `None` where there is no shell; fang then still ends its children on every exit that it sees.
static WATCHDOG: LazyLock<Option<Mutex<Child>>> = LazyLock::new(|| {
    let child = Command::new("/bin/sh")
        .args(["-c", SCRIPT, "fang-watchdog", &format!("{MARK}={}", *RUN)])
        .current_dir("/")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn();
    child.ok().map(Mutex::new)
});

pub fn watch(group: Pid) {
    tell('+', group);
}

pub fn forget(group: Pid) {
    tell('-', group);
}

fn tell(change: char, group: Pid) {
    if let Some(watchdog) = &*WATCHDOG
        && let Some(input) = &mut watchdog.lock().stdin
    {
        let _ = input.write_all(format!("{change} {}\n", group.as_raw_nonzero()).as_bytes());
    }
}
