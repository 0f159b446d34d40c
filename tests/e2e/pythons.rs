//! Pinned Python environments, each created by the first test that needs it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{REPOSITORY, succeed};

/// `python3` with pytest.
pub static PYTHON: LazyLock<PathBuf> =
    LazyLock::new(|| environment("pytest", "default", Path::new("python3")));

/// `python3` with pytest, its popular plugins, Django and numpy.
pub static WITH_PLUGINS: LazyLock<PathBuf> =
    LazyLock::new(|| environment("plugins", "default", Path::new("python3")));

/// `python3` with the official MCP client.
pub static WITH_MCP: LazyLock<PathBuf> =
    LazyLock::new(|| environment("mcp", "default", Path::new("python3")));

/// `python3` with mutmut 3.
pub static WITH_MUTMUT: LazyLock<PathBuf> =
    LazyLock::new(|| environment("mutmut", "default", Path::new("python3")));

/// One interpreter with pytest for each further version from 3.9 that PATH, pyenv or uv has.
pub static OTHER_VERSIONS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let home = std::env::home_dir().unwrap_or_default();
    let managed =
        [".pyenv/versions", ".local/share/uv/python"].map(|folder| fs::read_dir(home.join(folder)));
    let managed = managed.into_iter().flatten().flatten().flatten();
    let on_path = (9..=20).map(|minor| PathBuf::from(format!("python3.{minor}")));
    let found = managed
        .map(|version| version.path().join("bin/python3"))
        .chain(on_path);
    let mut versions: BTreeMap<_, _> = found
        .filter_map(|python| Some((minor_version(&python)?, python)))
        .collect();
    versions.retain(|&minor, _| minor >= 9 && Some(minor) != minor_version(&PYTHON));
    versions
        .iter()
        .map(|(minor, python)| environment("pytest", &format!("3.{minor}"), python))
        .collect()
});

/// `None` also for an interpreter that cannot make an environment.
fn minor_version(python: &Path) -> Option<u32> {
    let code = "import ensurepip, sys, venv; print(sys.version_info[1])";
    let output = Command::new(python).args(["-c", code]).output().ok()?;
    String::from_utf8(output.stdout).ok()?.trim().parse().ok()
}

fn environment(requirements: &str, label: &str, base: &Path) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{requirements}-{label}"));
    let requirements = Path::new(REPOSITORY).join(format!("tests/requirements/{requirements}.txt"));
    let wanted = fs::read(&requirements).unwrap();
    let (python, stamp) = (folder.join("bin/python"), folder.join("installed.txt"));
    let lock = fs::File::create(folder.with_added_extension("lock")).unwrap();
    lock.lock().unwrap();
    if fs::read(&stamp).ok().as_ref() != Some(&wanted) || !python.exists() {
        let is_first = folder.ends_with("pytest-default");
        // Installing pip takes longer than the rest, so all environments share the first one's.
        let without_pip = (!is_first).then_some("--without-pip");
        succeed(
            Command::new(base)
                .args(["-m", "venv", "--clear"])
                .args(without_pip)
                .arg(&folder),
        );
        succeed(
            Command::new(if is_first { &python } else { &*PYTHON })
                .args(["-m", "pip", "--disable-pip-version-check", "--python"])
                .arg(&python)
                .args(["install", "--no-compile", "-qr"])
                .arg(&requirements),
        );
        fs::write(stamp, wanted).unwrap();
    }
    python
}
