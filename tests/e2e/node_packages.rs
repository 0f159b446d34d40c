//! Pinned npm packages, each set installed by the first test that needs it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Project, REPOSITORY, succeed};

/// The `node_modules` of a folder in `tests/packages`.
pub fn installed(set: &str) -> PathBuf {
    let (source, folder) = (
        Path::new(REPOSITORY).join("tests/packages").join(set),
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("npm-{set}")),
    );
    let (wanted, stamp) = (
        fs::read(source.join("package-lock.json")).unwrap(),
        folder.join("installed.json"),
    );
    fs::create_dir_all(&folder).unwrap();
    let lock = fs::File::create(folder.with_added_extension("lock")).unwrap();
    lock.lock().unwrap();
    if fs::read(&stamp).ok().as_ref() != Some(&wanted) {
        for name in ["package.json", "package-lock.json"] {
            fs::copy(source.join(name), folder.join(name)).unwrap();
        }
        succeed(
            Command::new("npm")
                .args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"])
                .current_dir(&folder),
        );
        fs::write(stamp, wanted).unwrap();
    }
    folder.join("node_modules")
}

impl Project {
    /// Gives it those packages, and a `package.json` with this test script.
    pub fn on_node(self, set: &str, script: &str) -> Self {
        symlink(installed(set), self.root.join("node_modules")).unwrap();
        self.write(".gitignore", "node_modules\n");
        self.write(
            "package.json",
            serde_json::json!({"scripts": {"test": script}}).to_string(),
        );
        self
    }
}
