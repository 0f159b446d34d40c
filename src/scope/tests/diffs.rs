//! Which lines `--diff` and `--staged` choose.

use super::*;

#[test]
fn committed_staged_unstaged_and_untracked_changes_all_count() {
    let repo = Folder::branched("seq 9 > a.py; echo ignored.py > .gitignore");
    repo.check(&since("main"), &[]);
    repo.commit("edit 2 a.py");
    repo.sh("edit 4 a.py; git add a.py; edit 6 a.py
        mkdir -p new/deep; seq 3 > new/deep/b.py; seq 3 > ignored.py; : > new/empty.py");
    repo.check(&since("main"), &["a.py:2,4,6", "new/deep/b.py"]);
    repo.check(&staged(), &["a.py:4"]);
}

#[test]
fn a_change_that_the_working_tree_takes_back_is_none() {
    let repo = Folder::branched("seq 9 > a.py; seq 20 29 > b.py");
    repo.commit("edit 2 a.py; seq 40 49 > c.py");
    repo.sh("seq 9 > a.py; rm c.py; chmod +x b.py");
    repo.check(&since("main"), &[]);
}

#[test]
fn renames_deletions_binaries_and_latin_1_share_a_commit() {
    let repo =
        Folder::branched("for n in 1 2 3 4; do seq ${n}00 ${n}40 > $n.py; done; seq 3 > l.txt");
    repo.commit(
        r"git mv 1.py same.py; git mv 2.py edited.py; edit 5 edited.py; git rm -q 3.py 4.py
        printf '\211PNG\0\0\n' > logo.png; printf 'caf\351\n' >> l.txt",
    );
    let expected = ["edited.py:5", "l.txt:4", "logo.png"];
    repo.check(&since("main"), &expected);
    for options in ["", "--binary"] {
        repo.sh(&format!("git diff {options} main > ../diff"));
        repo.check(&diff_file(&repo.path.join("../diff")), &expected);
    }
    repo.sh("git reset -q --soft main");
    repo.check(&staged(), &expected);
}

#[test]
fn a_rename_is_followed_while_its_new_name_is_untracked() {
    let repo = Folder::branched("seq 100 140 > a.py; seq 200 240 > b.py; echo x=1 > tiny.py");
    repo.sh("mkdir to; mv a.py b.py tiny.py to; edit 5 to/b.py; seq 5 > 'to/*.py'");
    repo.check(&since("main"), &["to/*.py", "to/b.py:5"]);
}

#[test]
fn a_file_that_left_the_index_is_still_compared_with_the_base() {
    let repo = Folder::branched("seq 9 > a.py");
    repo.sh("git rm -q --cached a.py; edit 2 a.py");
    repo.check(&since("main"), &["a.py:2"]);
    repo.check(&staged(), &[]);
}

#[test]
fn odd_names_and_the_users_diff_settings_change_nothing() {
    let repo = Folder::branched(
        r#"mkdir docs; for f in docs/测试.md 'a b.py' 'q"\.py'; do seq 5 > "$f"; done
        printf 'a\r\nb\r\nc\r\n' > crlf.py; printf '*.py -diff\n*.md diff=odd\n' > .gitattributes
        git config diff.mnemonicPrefix true; git config diff.context 9; git config color.ui always
        git config diff.interHunkContext 9; git config diff.external false
        git config diff.odd.textconv false; git config diff.renames false"#,
    );
    repo.sh(r#"for f in docs/*.md *.py; do edit 1 "$f"; edit 3 "$f"; done; git add -A"#);
    let expected = [
        "a b.py:1,3",
        "crlf.py:1,3",
        "docs/测试.md:1,3",
        "q\"\\.py:1,3",
    ];
    repo.check(&since("main"), &expected);
    repo.check(&staged(), &expected);
}

#[test]
fn line_endings_alone_are_no_change() {
    for setting in [
        "git config core.autocrlf true",
        "echo '*.py eol=crlf' > .gitattributes",
        "",
    ] {
        let repo = Folder::branched(&format!("{setting}\nseq 3 > a.py; seq 4 6 > b.py"));
        repo.sh(r"printf '1\r\nx\r\n3\r\n' > a.py; printf '4\r\n5\r\n6\r\n' > b.py");
        repo.check(&since("main"), &["a.py:2"]);
        repo.sh("git add -A");
        repo.check(&staged(), &["a.py:2"]);
    }
}

#[test]
fn a_project_in_a_subfolder_sees_only_its_own_files() {
    let repo = Folder::branched(
        "for d in . 'back[e]nd' 'back[e]nd2' backend; do mkdir -p \"$d\"; seq 5 > \"$d/a.py\"; done",
    );
    let project = repo.at("back[e]nd");
    repo.sh(r#"for f in a.py */a.py; do edit 2 "$f"; done; git add -A; seq 3 > new.py"#);
    project.sh("mkdir sub; seq 2 > sub/new.py");
    project.check(&since("main"), &["a.py:2", "sub/new.py"]);
    project.check(&staged(), &["a.py:2"]);
    project.check(&all(), &["a.py", "sub/new.py"]);
    let from_the_top = [
        "a.py:2",
        "back[e]nd/a.py:2",
        "back[e]nd2/a.py:2",
        "backend/a.py:2",
    ];
    repo.check(&staged(), &from_the_top);
    assert_eq!(project.resolve(&all()).root, repo.path);
    assert_eq!(copy_root(&project.path), repo.path);
}

#[test]
fn a_diff_of_tests_alone_never_widens_to_the_code() {
    let repo = Folder::branched("seq 5 > a.py; seq 11 15 > test_a.py");
    repo.commit("seq 11 14 > test_a.py");
    repo.check(&since("main"), &[]);
    assert!(repo.resolve(&since("main")).is_diff);
    repo.commit("edit 1 test_a.py");
    repo.check(&since("main"), &["test_a.py:1"]);
}

#[test]
fn staged_lines_follow_later_edits() {
    let repo = Folder::branched("seq 9 > a.py");
    repo.sh(r"edit 2 a.py; edit 4 a.py; edit 6 a.py; git add a.py
        printf '%s\n' top top 1 'new 2' 3 5 rewritten twice 7 8 unstaged > a.py
        seq 3 > intended.py; git add -N intended.py");
    repo.check(&staged(), &["a.py:4,7-8"]);
}

#[test]
fn unstaged_files_are_the_edited_the_deleted_and_the_untracked() {
    let repo =
        Folder::branched("for it in a b c d; do seq 9 > $it.py; done; echo e.py > .gitignore");
    repo.sh("edit 2 a.py; edit 2 b.py; git add .; edit 4 b.py; rm c.py; touch d.py e.py f.py");
    for reader in [Repository::without_program, Repository::without_library] {
        let files = crate::scope::changes::unstaged(&reader(repo.open().unwrap())).unwrap();
        let files = files
            .iter()
            .map(|it| (it.path.clone(), it.kind == crate::scope::Tracking::Tracked));
        let mut files = Vec::from_iter(files);
        files.sort();
        let expected = [("b.py", true), ("c.py", true), ("f.py", false)];
        assert_eq!(files, expected.map(|it| (repo.path.join(it.0), it.1)));
    }
}

#[test]
fn a_conflict_in_the_index_hides_no_line() {
    let repo = Folder::branched("seq 9 > a.py");
    repo.commit("edit 2 a.py");
    repo.commit("git checkout -qb other main; edit 2 a.py; edit 2 a.py");
    repo.sh("git merge -q feature || true; seq 9 > a.py; edit 5 a.py");
    repo.check(&since("main"), &["a.py:5"]);
    repo.check(&staged(), &[]);
}

#[test]
fn scopes_and_filters_intersect() {
    let repo = Folder::branched("mkdir src; for f in src/a src/b c; do seq 9 > $f.py; done");
    repo.commit("for f in c.py src/*; do edit 2 $f; edit 8 $f; done");
    repo.sh("edit 5 src/a.py; git add -A");
    let mut scope = since("main");
    scope.config_paths = strings(&["src"]);
    repo.check(&scope, &["src/a.py:2,5,8", "src/b.py:2,8"]);
    scope.exclude = strings(&["b.py", "c.py"]);
    assert_eq!(
        skipped(&repo.resolve(&scope)),
        ["src/b.py excluded by `b.py`"]
    );
    scope.lines = Some(LineSet::from_iter([4..=9]));
    repo.check(&scope, &["src/a.py:5,8"]);
    scope.changes.push(Changes::Staged);
    repo.check(&scope, &["src/a.py:5"]);
    let description = "changes since main and staged changes in src, lines 4-9";
    assert_eq!(repo.resolve(&scope).description, description);
}
