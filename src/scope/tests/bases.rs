//! Revisions, the default branch, and what is said when they cannot be found.

use super::*;
use crate::model::Health;

/// `feature` changed line 3, and `main` has moved on since.
fn diverged() -> Folder {
    let repo = Folder::branched("seq 9 > a.py; seq 20 29 > b.py");
    repo.commit("edit 3 a.py");
    repo.commit("git checkout -q main; edit 7 a.py; edit 1 b.py");
    repo.sh("git checkout -q feature");
    repo
}

#[test]
fn later_changes_on_the_base_branch_are_not_blamed_on_this_one() {
    let repo = diverged();
    repo.check(&since("main"), &["a.py:3"]);
    let scope = repo.resolve(&since("main"));
    assert_eq!(scope.description, "changes since main");
    assert_eq!(scope.base, Some(repo.sh("git rev-parse main~1")));
    assert_eq!(scope.commit, Some(repo.sh("git rev-parse HEAD")));
}

#[test]
fn every_spelling_of_a_revision_works_on_a_detached_head() {
    let clone = diverged().cloned("");
    clone.sh("git branch main origin/main; git tag -am tag v1 main; git checkout -q --detach");
    let hash = clone.sh("git rev-parse main");
    let remote = [
        "origin/main",
        "remotes/origin/main",
        "refs/remotes/origin/main",
    ];
    let local = ["main", "refs/heads/main", "v1", "HEAD~1", "@^", "main@{u}"];
    for revision in local.into_iter().chain(remote).chain([&hash, &hash[..8]]) {
        clone.check(&since(revision), &["a.py:3"]);
    }
}

#[test]
fn a_bad_revision_gets_a_suggestion() {
    let clone = diverged().cloned("");
    for near in ["main", "refs/heads/main", "mian", "origin/master"] {
        clone.check_error(&since(near), &["Did you mean `--diff origin/main`?"]);
    }
    clone.check_error(
        &since("x;y"),
        &["git fetch origin 'x;y:refs/remotes/origin/x;y'"],
    );
    clone.check_error(
        &since("origin/main...HEAD"),
        &["range", "`--diff origin/main`"],
    );
    for odd in [
        "HEAD~9",
        "",
        "--all",
        "^HEAD",
        "HEAD:a.py",
        "HEAD@{99}",
        "a\0b",
    ] {
        clone.check_error(&since(odd), &["names no commit"]);
    }
}

#[test]
fn a_shallow_clone_without_the_base_prints_the_command_that_mends_it() {
    let clone = diverged().cloned("--depth 1");
    let fetch = "git fetch --unshallow origin main:refs/remotes/origin/main";
    for scope in [since("main"), since("origin/main"), default_branch()] {
        clone.check_error(&scope, &["shallow clone", fetch, "fetch-depth: 0"]);
    }
    clone.check_error(&since("HEAD~1"), &["git fetch --deepen"]);
    clone.sh(fetch);
    clone.check(&default_branch(), &["a.py:3"]);
}

#[test]
fn a_shallow_clone_without_the_merge_base_must_be_deepened() {
    let clone = diverged().cloned("--depth 1 --no-single-branch");
    clone.sh("git worktree add -q --detach ../linked");
    let fetch = "git fetch --deepen=100";
    clone.check_error(&since("origin/main"), &["merge base", fetch]);
    // In a linked worktree libgit2 misses the cut in the history, and git has to answer.
    let linked = clone.at("../linked");
    let error = linked.resolve_with(&since("origin/main"), linked.open());
    assert!(error.unwrap_err().to_string().contains("shallow clone"));
    clone.sh(fetch);
    clone.check(&since("origin/main"), &["a.py:3"]);
}

#[test]
fn unrelated_histories_are_an_error() {
    let repo = diverged();
    repo.commit("git checkout -q --orphan other; edit 1 a.py");
    repo.check_error(&since("main"), &["unrelated histories"]);
}

#[test]
fn the_default_branch_is_the_remote_head_and_then_a_usual_name() {
    let repo = diverged();
    let described = |folder: &Folder| {
        let [(_, library), (_, program)] = folder.resolve_both_ways(&default_branch());
        let description = library.unwrap().description;
        assert_eq!(description, program.unwrap().description);
        description
    };
    assert_eq!(described(&repo), "changes since main");
    repo.sh("git branch release main");
    let clone = repo.cloned("");
    clone.sh("git remote set-head origin release");
    assert_eq!(described(&clone), "changes since origin/release");
    clone.sh("git update-ref -d refs/remotes/origin/release");
    assert_eq!(described(&clone), "changes since origin/main");
    repo.sh("git tag main HEAD");
    assert_eq!(described(&repo), "changes since refs/heads/main");
    repo.sh("git branch -qD main");
    repo.check_error(&default_branch(), &["default branch", "--diff REF"]);
}

#[test]
fn a_pull_request_is_compared_with_its_own_target() {
    let repo = diverged();
    repo.sh("git checkout -qb merge main; git merge -q --no-edit feature");
    let clone = repo.cloned("--depth 2");
    let resolve = |folder: &Folder, target: &str, merge_commit| {
        let pull_request = PullRequest {
            target_branch: Some(target.to_owned()),
            merge_commit,
        };
        let (settings, git) = (folder.settings(&default_branch()), folder.open());
        let scope = resolve_in(&settings, git.as_ref(), &pull_request, &Stop::default());
        scope.map(|scope| folder.show(&scope))
    };
    assert_eq!(
        resolve(&repo, "feature", None).unwrap(),
        ["a.py:7", "b.py:1"]
    );
    let missing = resolve(&repo, "release", None).unwrap_err();
    assert!(missing.to_string().contains("origin/release"));
    let merge = Some(clone.sh("git rev-parse HEAD"));
    assert_eq!(resolve(&clone, "main", merge).unwrap(), ["a.py:3"]);
    clone.check(&since("HEAD^1"), &["a.py:3"]);
}

#[test]
fn without_commits_only_staged_changes_have_a_diff() {
    let repo = Folder::repository();
    repo.check(&staged(), &[]);
    repo.sh("seq 3 > a.py; git add a.py; echo more >> a.py; seq 3 > b.py");
    repo.check(&staged(), &["a.py:1-3"]);
    repo.check(&all(), &["a.py", "b.py"]);
    repo.check_error(&default_branch(), &["no commits yet", "--staged"]);
}

#[test]
fn without_a_repository_there_is_no_diff() {
    for scope in [default_branch(), since("main"), staged()] {
        Folder::new().check_error(&scope, &["not in a git repository", "--all", "--paths"]);
    }
}

#[test]
fn the_doctor_only_ever_warns() {
    let health = |folder: &Folder| -> Vec<_> {
        let (settings, git) = (folder.settings(&all()), folder.open());
        let checks = doctor::diagnose_in(&settings, git.as_ref(), &PullRequest::default());
        checks.iter().map(|check| check.health).collect()
    };
    let repo = diverged();
    assert_eq!(health(&Folder::new()), [Health::Warning]);
    assert_eq!(health(&repo), [Health::Ok, Health::Ok]);
    let shallow = [Health::Ok, Health::Warning, Health::Warning];
    assert_eq!(health(&repo.cloned("--depth 1")), shallow);
}
