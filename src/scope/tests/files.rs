//! Listing without a diff, `--paths`, `--exclude` and the default exclusions.

use super::*;

const MAKE: &str = r#"make() { for f; do mkdir -p "$(dirname "$f")"; echo x > "$f"; done; }"#;

fn paths(paths: &[&str]) -> ScopeSettings {
    ScopeSettings {
        paths: strings(paths),
        ..all()
    }
}

fn exclude(globs: &[&str]) -> ScopeSettings {
    ScopeSettings {
        exclude: strings(globs),
        ..all()
    }
}

fn with_files(folder: Folder, names: &str) -> Folder {
    folder.sh(&format!("{MAKE}; make {names}"));
    folder
}

#[test]
fn ignored_files_are_left_out_unless_tracked_or_asked_for() {
    let repo = with_files(
        Folder::repository(),
        "a.py .hidden/b.py out/kept.py out/c.py gone.py",
    );
    repo.sh("echo out/ > .gitignore; git add -f .hidden out/kept.py gone.py; rm gone.py");
    repo.check(
        &all(),
        &[".gitignore", ".hidden/b.py", "a.py", "out/kept.py"],
    );
    repo.check(&paths(&["out/c.py"]), &["out/c.py"]);
    repo.check(&paths(&["out"]), &["out/c.py", "out/kept.py"]);
}

#[test]
fn gitignore_files_apply_without_git() {
    let folder = with_files(
        Folder::new(),
        "src/a.py src/b.py src/deep/c.py src/deep/d.py src/deep/e.py",
    );
    folder.sh("echo /src/deep/e.py > .gitignore; echo b.py >> .gitignore; echo /deep/c.py > src/.gitignore");
    folder.check(
        &all(),
        &[".gitignore", "src/.gitignore", "src/a.py", "src/deep/d.py"],
    );
    folder.check(
        &paths(&["src"]),
        &["src/.gitignore", "src/a.py", "src/deep/d.py"],
    );
    folder.check(&paths(&["src/deep"]), &["src/deep/d.py"]);
    assert_eq!(folder.resolve(&all()).root, folder.path);
}

#[test]
fn environments_and_build_folders_are_dropped_silently_unless_a_file_is_named() {
    let repo = with_files(
        Folder::branched("seq 3 > README"),
        "env/pyvenv.cfg env/lib/a.py conda/conda-meta/x conda/a.py lib/site-packages/a.py \
         web/node_modules/a.py .tox/a.py .nox/a.py .eggs/a.py .fang/a.py \
         target/CACHEDIR.TAG target/debug/a.rs src/target/mod.rs",
    );
    repo.check(&since("main"), &["src/target/mod.rs"]);
    repo.sh("git add -f .");
    repo.check(&all(), &["README", "src/target/mod.rs"]);
    assert_eq!(repo.resolve(&all()).skipped, []);
    repo.check(&paths(&["env/lib"]), &[]);
    let scope = repo.resolve(&paths(&["env/lib/a.py", "src"]));
    let named: Vec<_> = scope.files.iter().map(|f| (&*f.path, f.named)).collect();
    assert_eq!(
        named,
        [("env/lib/a.py", true), ("src/target/mod.rs", false)]
    );
}

#[test]
fn links_are_listed_as_skipped_even_when_named() {
    let repo = with_files(Folder::branched("seq 3 > README"), "src/a.py");
    repo.sh("ln -s src/a.py link.py; ln -s src alias; mkfifo pipe.py");
    for (_, scope) in repo.resolve_both_ways(&since("main")) {
        let expected = ["alias is a symbolic link", "link.py is a symbolic link"];
        assert_eq!(skipped(&scope.unwrap()), expected);
    }
    repo.check(&all(), &["README", "src/a.py"]);
    let scope = repo.resolve(&paths(&["alias/a.py", "link.py"]));
    let expected = [
        "alias/a.py is behind a symbolic link",
        "link.py is a symbolic link",
    ];
    assert_eq!(skipped(&scope), expected);
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf_8_is_listed_as_skipped() {
    let repo = Folder::branched("seq 3 > a.py");
    repo.commit(r#"seq 5 > "$(printf 'caf\351.py')""#);
    for scope in [all(), since("main")] {
        for (_, scope) in repo.resolve_both_ways(&scope) {
            assert_eq!(
                skipped(&scope.unwrap()),
                ["caf\u{fffd}.py has a name that is not UTF-8"]
            );
        }
    }
}

#[test]
fn exclude_reads_like_gitignore() {
    let folder = with_files(Folder::new(), "a.py old/b.py src/a.py src/old/c.py");
    folder.check(&exclude(&["old"]), &["a.py", "src/a.py"]);
    folder.check(
        &exclude(&["./old/", "/a.py"]),
        &["src/a.py", "src/old/c.py"],
    );
    folder.check(
        &exclude(&["src/*.py"]),
        &["a.py", "old/b.py", "src/old/c.py"],
    );
    folder.check(
        &exclude(&["**/old/**", "!c.py"]),
        &["a.py", "src/a.py", "src/old/c.py"],
    );
    folder.check_error(&exclude(&["src/[a"]), &["bad pattern", "src/[a"]);
    let mut named = exclude(&["a.py"]);
    named.paths = strings(&["a.py"]);
    folder.check(&named, &[]);
}

#[test]
fn paths_match_whole_names_and_must_exist() {
    let folder = with_files(Folder::new(), "src/a.py src/b.py src2/c.py");
    folder.check(&paths(&["src"]), &["src/a.py", "src/b.py"]);
    folder.check_error(&paths(&["scr"]), &["--paths names scr"]);
    let mut scope = paths(&[""]);
    scope.config_paths = strings(&["src/b.py", "src2"]);
    folder.check(&scope, &["src/b.py", "src2/c.py"]);
    scope.config_paths = strings(&["scr"]);
    folder.check_error(&scope, &["config names scr"]);
}
