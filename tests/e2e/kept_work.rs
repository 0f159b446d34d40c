//! Work that a run takes over from earlier ones, and that must never be stale.

use std::fs::{self, File};
use std::time::Duration;

use crate::support::{Project, succeed};

/// Gives a file other content of the same size, and its old time.
fn replace_unseen(project: &Project, path: &str, old: &str, new: &str) {
    let file = project.root.join(path);
    let time = file.metadata().unwrap().modified().unwrap();
    project.replace(path, old, new);
    File::open(file).unwrap().set_modified(time).unwrap();
}

#[test]
fn a_large_project_keeps_its_copy_and_still_sees_every_change() {
    let project = Project::small();
    (0..2000).for_each(|number| project.write(&format!("data/{number}"), ""));
    project.add_test(
        "test_no_litter",
        "self.assertFalse(os.path.exists('litter'))",
    );
    // Only files that have settled are known by their metadata.
    let settle = || std::thread::sleep(Duration::from_millis(3100));
    let run = || project.report("run --all -j1 --operators comparison");
    settle();
    assert_eq!(run().status("return age > 18"), "survived");
    let kept = fs::read_dir(project.home.join("cache/fang"))
        .unwrap()
        .next();
    let copy = kept.unwrap().unwrap().path().join("w0/copy/project");
    assert!(copy.join("data/0").exists() && project.root.join(".fang/digests").exists());

    fs::write(copy.join("litter"), "").unwrap();
    replace_unseen(&project, "tests.py", "is_adult(30)", "is_adult(18)");
    settle();
    assert_eq!(run().status("return age > 18"), "killed");
}

#[test]
fn bytecode_of_the_users_own_test_run_serves_only_while_it_is_true() {
    let test = "from app import is_adult\n\ndef test_adult():\n    assert is_adult(30)\n    \
                assert test_adult.__code__.co_filename == __file__\n";
    let project = Project::with(&[("app.py", crate::small::APP), ("test_app.py", test)]);
    succeed(
        project
            .command(&*crate::pythons::PYTHON)
            .args(["-m", "pytest"]),
    );
    let run = || project.report("run --all -j1 --operators comparison");
    assert_eq!(run().status("return age > 18"), "survived");
    replace_unseen(&project, "test_app.py", "is_adult(30)", "is_adult(18)");
    assert_eq!(run().status("return age > 18"), "killed");
}
