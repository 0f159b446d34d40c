//! Worktrees, submodules, and the repositories that libgit2 cannot read.

use super::*;

fn two_folders() -> Folder {
    let repo =
        Folder::branched("mkdir in out; seq 100 140 | tee in/a.py > out/a.py; seq 50 > in/old.py");
    repo.commit("edit 2 in/a.py; edit 2 out/a.py");
    repo
}

/// Also checks that nothing under `.git` was written.
#[track_caller]
fn check_read_only(clone: &Folder) {
    clone.sh(
        "mv in/old.py in/moved.py; edit 9 in/moved.py; cp ../project/out/a.py in/copy.py
        edit 7 in/a.py; git add in/a.py; touch in/a.py",
    );
    let fingerprint = || clone.sh("find .git -type f -exec cksum {} + | sort");
    let before = fingerprint();
    let in_folder = |scope| ScopeSettings {
        paths: strings(&["in"]),
        ..scope
    };
    let found = |scope| clone.show(&clone.resolve(&in_folder(scope)));
    assert_eq!(
        found(default_branch()),
        ["in/a.py:2,7", "in/copy.py", "in/moved.py:9"]
    );
    assert_eq!(found(staged()), ["in/a.py:7"]);
    assert_eq!(found(all()), ["in/a.py", "in/copy.py", "in/moved.py"]);
    assert_eq!(copy_root(&clone.path.join("in")), clone.path);
    assert_eq!(fingerprint(), before);
}

#[test]
fn an_ordinary_clone_is_only_read() {
    check_read_only(&two_folders().cloned(""));
}

#[test]
fn a_partial_clone_keeps_none_of_the_blobs_that_the_diff_needed() {
    check_read_only(&two_folders().cloned("--filter=blob:none"));
}

#[test]
fn a_clone_without_trees_is_read() {
    check_read_only(&two_folders().cloned("--filter=tree:0"));
}

#[test]
fn files_that_a_sparse_checkout_leaves_out_are_not_deleted() {
    for index in ["--no-sparse-index", "--sparse-index"] {
        let clone = two_folders().cloned("");
        clone.sh(&format!("git sparse-checkout set --cone {index} in"));
        check_read_only(&clone);
    }
}

#[test]
fn a_split_index_is_read() {
    let clone = two_folders().cloned("-c core.splitIndex=true");
    check_read_only(&clone);
}

#[test]
fn a_repository_with_an_extension_that_libgit2_lacks_is_read() {
    let clone = two_folders().cloned("");
    // Reftable is one too, but git before 2.45 cannot make it.
    clone.sh("git config core.repositoryFormatVersion 1; git config extensions.noop-v1 true");
    check_read_only(&clone);
    let without_git = clone.open().map(Repository::without_program);
    let error = clone.resolve_with(&staged(), without_git).unwrap_err();
    assert!(error.to_string().contains("needs the git program"));
}

#[test]
fn a_linked_worktree_has_its_own_head_and_index() {
    let repo = two_folders();
    repo.sh("git worktree add -qb side ../linked main");
    let linked = repo.at("../linked");
    linked.sh("edit 4 in/a.py; git add -A");
    linked.check(&default_branch(), &["in/a.py:4"]);
    linked.check(&staged(), &["in/a.py:4"]);
    assert_eq!(copy_root(&linked.path), linked.path);
}

#[test]
fn changes_inside_a_submodule_count() {
    let repo = Folder::branched("seq 3 > a.py");
    repo.at("../library")
        .commit("git init -q; seq 9 > b.py; seq 20 29 > c.py");
    repo.commit("git -c protocol.file.allow=always submodule -q add ../library lib");
    repo.check(&since("main"), &[".gitmodules", "lib/b.py", "lib/c.py"]);
    repo.check(&since("HEAD"), &[]);
    let submodule = repo.at("lib");
    submodule
        .commit("edit 2 b.py")
        .sh("edit 4 b.py; git add b.py; seq 2 > new.py");
    repo.check(&since("HEAD"), &["lib/b.py:2,4", "lib/new.py"]);
    repo.check(&staged(), &["lib/b.py:4"]);
    repo.sh("git add lib");
    repo.check(&staged(), &["lib/b.py:2,4"]);
    repo.check(
        &all(),
        &[".gitmodules", "a.py", "lib/b.py", "lib/c.py", "lib/new.py"],
    );
    repo.sh("git submodule -q deinit -f lib");
    repo.check(&since("HEAD"), &[]);
}

#[test]
fn a_submodule_without_its_old_commit_is_an_error_unless_excluded() {
    let repo = Folder::repository();
    repo.at("lib").commit("git init -q; seq 9 > b.py");
    repo.commit("").sh("rm -rf lib");
    repo.at("lib").commit("git init -q; seq 8 > b.py");
    let mut scope = since("HEAD");
    repo.check_error(&scope, &["submodule lib", "fetch origin", "--exclude /lib"]);
    scope.exclude = strings(&["/lib"]);
    repo.check(&scope, &[]);
}

#[test]
fn a_home_folder_under_git_is_no_part_of_the_project() {
    let home = Folder::branched("echo '*' > .gitignore; git add -f .gitignore");
    let project = home.at("code/shop");
    project.sh("seq 3 > a.py");
    project.check(&all(), &["a.py"]);
    assert_eq!(copy_root(&project.path), project.path);
    project.check_error(
        &default_branch(),
        &["ignored by the git repository", "--all"],
    );
    home.sh(": > .gitignore");
    project.check(&default_branch(), &["a.py"]);
}
