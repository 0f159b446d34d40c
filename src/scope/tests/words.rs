//! What is read from names and text, and what is said in return.

use super::*;

fn said(error: Error, folder: &Folder) -> String {
    let Error::Problem(problem) = error else {
        panic!("{error}")
    };
    let temp = folder.temp.path().canonicalize().unwrap();
    format!("{}. {}\n", problem.cause, problem.next_step).replace(temp.to_str().unwrap(), "")
}

fn refusals(folder: &Folder, scopes: impl IntoIterator<Item = ScopeSettings>) -> String {
    let refusal = |scope| {
        said(
            folder.resolve_with(&scope, folder.open()).unwrap_err(),
            folder,
        )
    };
    scopes.into_iter().map(refusal).collect()
}

#[test]
fn a_base_that_cannot_be_found_comes_with_a_next_step() {
    let repo = Folder::branched("seq 3 > a.py");
    repo.sh("git branch -m main old; git tag release-1");
    let mut words = refusals(&repo, [default_branch(), since("theirs"), since("..HEAD")]);
    let near = [
        "abcdef0",
        "abcdef",
        "old~9",
        "odl",
        "oxx",
        "origin/old",
        "rxlxase-1",
        "rxlxasx-1",
    ];
    repo.sh("git remote add fork ../nowhere");
    words += &refusals(&repo, near.map(since));
    repo.sh("git remote add origin ../nowhere");
    words += &refusals(&repo, ["theirs", "fork/theirs"].map(since));
    words += &refusals(&Folder::repository(), [since("main")]);
    words += &refusals(&Folder::new(), [since("main")]);
    insta::assert_snapshot!(words);
}

#[test]
fn the_default_branch_has_one_of_the_usual_names_at_any_remote() {
    let repo = Folder::branched("seq 3 > a.py");
    let mut last = "main";
    for name in ["master", "trunk", "develop"] {
        repo.sh(&format!("git branch -m {last} {name}"));
        assert_eq!(
            repo.resolve(&default_branch()).description,
            format!("changes since {name}")
        );
        last = name;
    }
    repo.sh("git remote add fork ../nowhere; git update-ref refs/remotes/fork/main HEAD");
    assert_eq!(
        repo.resolve(&default_branch()).description,
        "changes since fork/main"
    );
}

#[test]
fn only_the_merge_of_a_pull_request_stands_for_it() {
    let read = |reference: &str, target: &str| {
        let all = [
            ("GITHUB_REF", reference),
            ("GITHUB_BASE_REF", target),
            ("GITHUB_SHA", "abc"),
        ];
        let variable = |name: &str| Some(all.iter().find(|it| it.0 == name)?.1.to_owned());
        let found = PullRequest::from_variables(variable);
        [found.target_branch, found.merge_commit].map(|it| it.unwrap_or("none".into()))
    };
    assert_eq!(read("refs/pull/1/merge", "main"), ["main", "abc"]);
    assert_eq!(read("refs/pull/1/head", "main"), ["main", "none"]);
    assert_eq!(read("refs/heads/merge", ""), ["none", "none"]);
}

#[test]
fn the_doctor_names_what_it_found() {
    let repo = Folder::branched("seq 3 > a.py");
    let clone = repo.commit("edit 1 a.py").cloned("--depth 1");
    let mut words = String::new();
    for folder in [&Folder::new(), &repo, &clone] {
        let (settings, git) = (folder.settings(&all()), folder.open());
        for it in doctor::diagnose_in(&settings, git.as_ref(), &PullRequest::default()) {
            let detail = it
                .detail
                .replace(&repo.sh("git rev-parse main")[..10], "BASE");
            let next_step = it.next_step.unwrap_or("Fine.".into());
            words += &said(
                Error::new(format!("{}: {detail}", it.subject), next_step),
                folder,
            );
        }
    }
    insta::assert_snapshot!(words);
}

#[test]
fn a_scope_is_described_by_what_narrows_it() {
    let scope = |paths: &[&str], lines: Option<LineSet>| ScopeSettings {
        paths: strings(paths),
        lines,
        ..all()
    };
    let both = strings(&["a", "b"]);
    assert_eq!(describe(&[], &scope(&[""], None)), "the whole project");
    assert_eq!(describe(&[], &scope(&["x", "y"], None)), "x, y");
    assert_eq!(describe(&both, &all()), "a and b");
    let lines = Some(LineSet::from_iter([2..=3]));
    assert_eq!(
        describe(&both, &scope(&["x", "y"], lines)),
        "a and b in x, y, lines 2-3"
    );
    let empty = Folder::new().resolve(&diff_file(Path::new("/dev/null")));
    assert_eq!(empty.description, "changes in /dev/null");
    let names = ["-", "x.diff"].map(|it| diff_file::name(Path::new(it)));
    assert_eq!(names, ["the diff on standard input", "x.diff"]);
}

#[test]
fn a_diff_is_read_or_refused_by_its_line() {
    let read = |text: &str| {
        let text = text.replace("HEAD", "--- a|+++ b");
        let entry = |it: &patch::FileDiff| {
            let added = it
                .lines
                .iter()
                .filter(|it| it.is_changed)
                .map(|it| it.number);
            format!(
                "{:?} {:?}, opaque {}",
                it.name,
                Vec::from_iter(added),
                it.is_opaque
            )
        };
        let lines = diff_file::plain_text(text.replace('|', "\n").into_bytes());
        let found = patch::parse(&lines).map(|it| Vec::from_iter(it.iter().map(entry)));
        format!(
            "{text}\n    {}\n",
            found.map_or_else(|why| why, |it| it.join("; "))
        )
    };
    let cases = [
        "\u{feff}HEAD|@@ -1 +1 @@|-x|+y",
        r"HEAD|@@ -1 +1,2 @@|-x|\ No newline|+x|+y|\ No newline",
        "HEAD|@@ -1 +1 @@|-Subproject commit a|+Subproject commit b",
        "HEAD",
        "HEAD|@@ -1 +x @@",
        "HEAD|@@ -1 +0 @@",
        "HEAD|@@ -1 +1 x",
        "HEAD|@@ -1 +1 @@|-x",
        "HEAD|@@ -1 +1 @@|?x",
        "HEAD|@@ -1 +1 @@|-x|-y",
        "HEAD|@@ -1 +1 @@|-x|+y|+z",
        "@@ -1 +1 @@",
        "diff --combined a",
        "words",
        "Only in new: x.py",
        "Binary files a and b/x and c/a and b/x differ",
        r#"Binary files a and "\a\b\t\n\v\f\r\"\\\303\2510" differ"#,
        "diff --git a/x y b/x y|old mode 1|new mode 2|index 3|GIT binary patch",
        "diff --git a/x b/x|new file mode 1|dissimilarity index 2|Binary files x",
        "diff --git a/x b/long y z|similarity index 1|copy from x|copy to long y z|Binary files x",
        "diff --git a/x b/x|deleted file mode 1|Binary files x",
    ];
    insta::assert_snapshot!(cases.map(read).concat());
    let deletion = patch::parse(b"--- a\n+++ /dev/null\n@@ -1 +0,0 @@\n-x");
    assert!(deletion.unwrap()[0].is_deleted);
}

#[test]
fn every_kind_of_foreign_folder_is_known() {
    let folder = Folder::new();
    for name in [".git", ".hg", ".jj", ".svn", "__pycache__"] {
        assert!(is_foreign(&folder.path.join(name)), "{name}");
    }
    assert!(!is_foreign(&folder.path));
    folder.sh("touch .rustc_info.json");
    assert!(is_foreign(&folder.path));
}

#[test]
fn files_and_what_is_skipped_are_sorted_by_name_and_say_why() {
    let folder = Folder::new();
    folder.sh("mkdir a; touch a/b.py a-b.py a/b.txt a-b.txt");
    let scope = folder.resolve(&ScopeSettings {
        exclude: strings(&["*.txt"]),
        ..all()
    });
    assert_eq!(
        Vec::from_iter(scope.files.iter().map(|it| &it.path)),
        ["a-b.py", "a/b.py"]
    );
    assert_eq!(
        skipped(&scope),
        ["a-b.txt excluded by `*.txt`", "a/b.txt excluded by `*.txt`"]
    );
}

#[test]
fn a_repository_that_cannot_be_read_says_what_needs_none() {
    let repo = Folder::branched("seq 3 > a.py");
    repo.sh("echo '[' >> .git/config");
    let [(_, library), (_, program)] = repo.resolve_both_ways(&staged());
    assert!(said(library.unwrap_err(), &repo).ends_with("`--paths`, which need none.\n"));
    assert!(said(program.unwrap_err(), &repo).ends_with("`--paths`, which need no git.\n"));
}
