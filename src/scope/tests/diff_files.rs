//! `--diff-file`.

use super::*;

/// The scope of what a command prints.
fn printed_by(folder: &Folder, command: &str) -> ScopeSettings {
    folder.sh(&format!("{{ {command}\n}} > \"$HOME/diff\" || true"));
    diff_file(&folder.temp.path().join("diff"))
}

fn edited() -> Folder {
    let repo = Folder::branched("mkdir b; seq 9 > 'b/é x.py'; seq 20 29 > a.py; cp -R . ../old");
    repo.commit("edit 2 a.py; edit 5 b/*");
    repo
}

#[test]
fn every_style_of_diff_gives_the_same_lines() {
    let repo = edited();
    for command in [
        "git diff main",
        "git diff -U0 main",
        "git diff --color main",
        "git diff --no-prefix main",
        "git diff --src-prefix=old/tree/ --dst-prefix=new/tree/ main",
        "git -c diff.mnemonicPrefix=true -c core.quotePath=false diff main",
        "git format-patch --stdout main",
        "git show --stat -p",
        r#"git diff main | awk '{ printf "%s\r\n", $0 }'"#,
        r"printf '\357\273\277'; git diff main",
        "git diff main a.py; git diff --no-prefix main b",
        "diff -ru -x .git ../old .",
        "cd ..; diff -ruN -x .git old project",
        r#"diff -ru -x .git ../old "$PWD""#,
    ] {
        let scope = printed_by(&repo, command);
        assert_eq!(
            repo.show(&repo.resolve(&scope)),
            ["a.py:2", "b/é x.py:5"],
            "{command}"
        );
    }
}

#[test]
fn a_plain_diff_needs_no_repository_and_its_new_files_count_whole() {
    let folder = Folder::new();
    folder.sh(
        "seq 5 > a.py; seq 3 > gone.py; cp -R . ../old; edit 2 a.py; rm gone.py
        mkdir new; seq 2 > new/b.py; seq 2 > c.py",
    );
    for command in ["diff -ru ../old .", "cd ..; diff -ruN old project"] {
        folder.check(
            &printed_by(&folder, command),
            &["a.py:2", "c.py", "new/b.py"],
        );
    }
}

#[test]
fn names_may_start_at_the_repository_or_at_the_project() {
    let repo = Folder::branched("mkdir app; seq 9 > a.py; seq 20 29 > app/a.py");
    repo.commit("edit 2 a.py; edit 4 app/a.py");
    let project = repo.at("app");
    for command in ["git diff main", "git diff --relative main"] {
        project.check(&printed_by(&project, command), &["a.py:4"]);
    }
    project.check(&printed_by(&repo, "git diff main a.py"), &[]);
    project.check(&printed_by(&repo, "git diff main; rm a.py"), &["a.py:4"]);
    let stale = printed_by(&project, "git diff --relative main; edit 4 a.py");
    project.check_error(&stale, &["line 4 of app/a.py differs"]);
}

#[test]
fn content_that_looks_like_a_header_is_content() {
    let repo = Folder::branched(r"printf '%s\n\n%s\n%s' 1 '-- a/x' 3 > a.py");
    repo.sh(r"printf '%s\n\n%s\n%s\n%s' 1 '++ b/x' '@@ -1 +1 @@' 3 > a.py");
    repo.check(
        &printed_by(&repo, "git diff | sed 's/^ $//'"),
        &["a.py:3-4"],
    );
}

#[test]
fn a_source_that_git_calls_binary_counts_whole() {
    let repo = Folder::branched(
        "echo '*.py -diff' > .gitattributes; seq 9 > 'a and b.py'; seq 100 140 > c.py",
    );
    repo.commit("edit 2 a*.py; mv c.py 'a much longer name.py'; edit 1 a\\ m*");
    let expected = ["a and b.py", "a much longer name.py"];
    repo.check(&printed_by(&repo, "git diff main"), &expected);
}

#[test]
fn a_diff_that_the_working_tree_does_not_match_is_an_error() {
    let repo = edited();
    let reversed = printed_by(&repo, "git diff -R main");
    repo.check_error(&reversed, &["line 2 of a.py differs", "git apply"]);
    let shifted = printed_by(&repo, "git diff -U0 main; git checkout -q main a.py");
    repo.check_error(&shifted, &["line 2 of a.py differs"]);
    let missing = printed_by(&repo, "git diff main HEAD; rm a.py");
    repo.check_error(&missing, &["no file for b/a.py"]);
}

#[test]
fn a_name_outside_the_tree_is_an_error() {
    let repo = edited();
    let outside = printed_by(&repo, "echo x > ../x.py; diff -u /dev/null ../x.py");
    repo.check_error(&outside, &["no file for ../x.py"]);
}

#[test]
fn text_that_is_no_diff_is_an_error_but_nothing_is_an_empty_diff() {
    let repo = edited();
    for command in [
        "echo hello",
        "git diff --stat main",
        "git diff --word-diff main",
        "diff -c ../old/a.py a.py",
        "git diff main | head -7",
        "git diff main | tail -n +5",
        "git diff -U0 main a.py; echo +surplus",
        "echo 'diff --cc a.py'",
    ] {
        repo.check_error(&printed_by(&repo, command), &["not a unified diff"]);
    }
    repo.check_error(
        &diff_file(&repo.path.join("absent")),
        &["cannot read the diff"],
    );
    repo.check(&printed_by(&repo, ":"), &[]);
    repo.check(&printed_by(&repo, "chmod +x a.py; git diff"), &[]);
}
