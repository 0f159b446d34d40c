//! Builds that go wrong, and what a build of one package does not show.

use std::os::unix::fs::PermissionsExt;

use crate::rust_projects::{MANIFEST, ONE_MUTANT, SUM, TEST, tiny};
use crate::support::Project;

#[test]
fn a_switch_that_breaks_the_build_without_a_place_is_found_by_halving() {
    let others =
        "pub fn twice(a: u8) -> u8 {\n    a * 2\n}\npub fn half(a: u8) -> u8 {\n    a / 3\n}\n";
    let project = tiny(&[others, SUM, TEST]);
    // A literal path would send the whole file to the plain engine.
    let script =
        r#"fn main() { assert!(!include_str!(concat!("src/lib", ".rs")).contains("a - b")) }"#;
    project.write("build.rs", script);
    let report = project.report(ONE_MUTANT);
    assert_eq!(report.status("a - b"), "unviable");
    assert_eq!(report.count("unreached"), 2);
}

#[test]
fn what_rustc_rejects_is_unviable_but_the_projects_own_lints_decide_nothing() {
    let code = "#![deny(warnings)]
    /// ```
    /// assert_eq!(tiny::pick([1, 2, 3, 4], 1), 132);
    /// ```
    pub fn pick(a: [u8; 4], b: u8) -> u8 {
        let mut seen = Vec::new();
        seen.push(b << 7);
        a[4 - 1] | seen[0]
    }
    pub fn idle() -> i8 { -128 }\n";
    let project = tiny(&[code]);
    project.replace("Cargo.toml", "doctest = false", "");
    let report = project.engines_agree("--operators constant,statement");
    assert_eq!(report.0["packages"][0]["engine"], "fast");
    for (line, status) in [
        ("", "unviable"),
        ("seen.push(b << 8);", "unviable"),
        ("a[5 - 1] | seen[0]", "unviable"),
        ("a[4 - 2] | seen[0]", "killed"),
        ("pub fn idle() -> i8 { -129 }", "unviable"),
    ] {
        assert_eq!(report.status(line), status, "{line}");
    }
}

#[test]
fn a_constant_that_never_ends_is_unviable() {
    let code = "const fn drain(mut left: u8) -> u8 {
        while let 1.. = left {
            left = left.saturating_sub(1);
        }
        left
    }
    pub const EMPTY: u8 = drain(3);\n";
    let report = tiny(&[code, SUM, TEST]).report("run --all --operators call");
    let endless = report.mutant("left = left.saturating_add(1);");
    assert_eq!(endless["status"], "unviable");
    assert_eq!(
        endless["detail"],
        "the evaluation of a constant does not end"
    );
}

#[test]
fn a_private_constant_that_never_ends_is_unviable_too() {
    let code = "pub fn rest() -> u8 {
        const REST: u8 = {
            let mut left = 3_u8;
            while let 1.. = left {
                left = left.saturating_sub(1);
            }
            left
        };
        REST
    }\n";
    let report = tiny(&[code, SUM, TEST]).report("run --all --operators call");
    assert_eq!(report.status("left = left.saturating_add(1);"), "unviable");
}

#[test]
fn private_constants_are_switched_wherever_they_are_read() {
    let code = "const STEP: u8 = 2;
    const LIMIT: u8 = 9;
    const SPARE: u8 = 4;
    pub fn up(n: u8) -> u8 { n + STEP }
    pub fn down(n: u8) -> u8 { n - STEP }
    pub fn idle() -> u8 { SPARE }
    pub fn fits(n: u8) -> bool {
        const MOST: u8 = 254 + ONE;
        n < LIMIT && n < MOST
    }
    pub const ONE: u8 = b'\\x01';
    const TWIN: u8 = 6;
    pub fn round_trip(n: u8) -> u8 { n + TWIN - TWIN }
    #[test]
    fn steps() { assert!(down(5) == 3 && fits(1) && round_trip(1) == 1); }\n";
    let report = tiny(&[code]).report("run --all --operators constant");
    for (line, status) in [
        ("const STEP: u8 = 3;", "killed"),
        ("const LIMIT: u8 = 10;", "survived"),
        ("const SPARE: u8 = 5;", "unreached"),
        ("const MOST: u8 = 255 + ONE;", "unviable"),
        ("const TWIN: u8 = 7;", "survived"),
    ] {
        assert_eq!(report.status(line), status, "{line}");
    }
    assert_eq!(
        report.mutant("const TWIN: u8 = 7;")["reached_by"][0],
        "steps"
    );
}

#[test]
fn a_constant_of_an_included_file_counts_in_the_including_one() {
    let code = "include!(\"part.rs\");\n#[test]\nfn seen() { assert_eq!(N, 2); }\n";
    let project = tiny(&[code]);
    project.write("src/part.rs", "const N: u8 = 2;\npub fn n() -> u8 { N }\n");
    let report = project.report("run --all --operators constant");
    assert_eq!(report.status("const N: u8 = 3;"), "killed");
}

#[test]
fn tests_start_through_the_runner_that_the_user_has_configured() {
    let needs_runner = "#[test]\nfn wrapped() { std::env::var(\"WRAPPED\").unwrap(); }";
    let project = tiny(&[SUM, TEST, needs_runner]);
    project.write("wrap.sh", "#!/bin/sh\nWRAPPED=1 exec \"$@\"\n");
    std::fs::set_permissions(
        project.root.join("wrap.sh"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let config = "[target.'cfg(unix)']\nrunner = './wrap.sh'\n";
    project.write(".cargo/config.toml", config);
    let run = project.fang(&format!("{ONE_MUTANT} --json")).exits(0);
    let report = run.says("through a runner").report();
    assert_eq!(report.mutant("a - b")["killed_by"], "sums");
}

#[test]
fn test_code_is_mutated_on_request_and_its_real_edits_must_compile() {
    let inline = "#[test]\nfn sums() {\nassert_eq!(sum(2, 1), 4 - 1);\n}\n";
    let project = tiny(&[SUM, inline]);
    let outer =
        "#[test]\nfn collects() {\nlet mut all = Vec::new();\nall.push(tiny::sum(1, 1));\n}\n";
    project.write("tests/outer.rs", outer);
    let report = project.engines_agree("--mutate-tests --operators arithmetic,statement");
    assert_eq!(report.status("assert_eq!(sum(2, 1), 4 + 1);"), "killed");
    let mut mutants = report.mutants().iter();
    let push = mutants.find(|it| it["path"] == "tests/outer.rs").unwrap();
    assert_eq!(push["status"], "unviable");
}

#[test]
fn a_member_that_depends_through_a_patch_tests_the_code_behind_its_feature() {
    let gated = "#[cfg(feature = \"more\")]\npub fn collect() {\nlet mut all = Vec::new();\nall.push(1u8);\n}\n";
    let user = MANIFEST.replace("tiny", "user")
        + "[dependencies]\ntiny = { version = '0.1', features = ['more'] }\n";
    let project = Project::with(&[
        (
            "Cargo.toml",
            "[workspace]\nmembers = ['tiny', 'user']\nresolver = '2'\n\
             [patch.crates-io]\ntiny = { path = 'tiny' }\n",
        ),
        (".cargo/config.toml", "[net]\noffline = true\n"),
        (
            "tiny/Cargo.toml",
            &format!("{MANIFEST}[features]\nmore = []\n"),
        ),
        ("tiny/src/lib.rs", &[SUM, gated].concat()),
        ("user/Cargo.toml", &user),
        ("user/src/lib.rs", &format!("use tiny::sum;\n{TEST}")),
    ]);
    let report = project.report("run --all --operators arithmetic,statement");
    assert_eq!(report.status("a - b"), "killed");
    assert_eq!(report.status(""), "unviable");
}

#[test]
fn a_test_can_read_the_history() {
    let test = r#"#[test]
        fn knows_its_commit() {
            let log = std::process::Command::new("git").arg("log").output().unwrap();
            assert!(String::from_utf8_lossy(&log.stdout).contains("change"));
        }"#;
    let project = tiny(&[SUM, TEST, test]);
    project.commit();
    assert_eq!(project.report(ONE_MUTANT).status("a - b"), "killed");
}
