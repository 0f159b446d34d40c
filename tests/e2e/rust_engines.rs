//! The fast Rust engine, held to the plain one on every shape of code and of test.

use crate::support::{Project, Report};

fn fixture(name: &str) -> Project {
    Project::copy_of(&format!("tests/fixtures/rust/{name}"))
}

#[track_caller]
fn check(report: &Report, expected: &[(&str, &str)]) {
    let actual = expected
        .iter()
        .map(|&(line, _)| (line, report.status(line)));
    assert_eq!(Vec::from_iter(actual), expected);
    for package in report.0["packages"].as_array().unwrap() {
        assert_eq!(package["engine"], "fast", "{package}");
    }
}

#[test]
fn expressions_of_every_kind_get_the_verdict_of_a_real_edit() {
    let report = fixture("expressions").engines_agree("");
    check(
        &report,
        &[
            ("pub const LIMIT: usize = 3;", "killed"),
            ("n - n", "killed"),
            ("a.min(b)", "killed"),
            ("age < 18", "killed"),
            ("age > 18", "survived"),
            (
                "items.iter().filter(|item| item.is_none()).count()",
                "killed",
            ),
            ("n if false => '-',", "killed"),
            ("n if true => '-',", "survived"),
            ("(1..=end).sum()", "killed"),
            (
                r#"write!(out, "{}", format!("{:?}", vec![a / b])).unwrap();"#,
                "killed",
            ),
            ("matches!(c, '0'..'9')", "survived"),
            ("&[3, 3]", "killed"),
            ("&[2, 4]", "survived"),
            ("String::from(text).trim_end().len()", "killed"),
            ("core::iter::empty()", "survived"),
            ("(start + wait) + start", "unviable"),
            ("wanted", "not_compiled"),
        ],
    );
    assert_eq!(
        report.mutant("wanted")["detail"],
        r#"needs cfg(feature = "extra")"#
    );
    let dropped_pushes = report.mutants().iter().filter(|mutant| {
        mutant["operator"] == "statement" && mutant["original"].as_str().unwrap().contains("push")
    });
    let statuses = Vec::from_iter(dropped_pushes.map(|mutant| &mutant["status"]));
    assert_eq!(statuses, ["unviable", "unviable"]);
}

#[test]
fn endless_loops_memory_bombs_and_endless_recursion_are_detected() {
    let report = fixture("runaways").engines_agree("--max-memory 200M");
    check(
        &report,
        &[
            (r"left = left.saturating_add(b'\x01');", "timeout"),
            ("descend(false);", "crashed"),
        ],
    );
    let mut mutants = report.mutants().iter();
    let bomb = mutants.find(|mutant| mutant["original"] == "queue.pop();");
    assert_eq!(bomb.unwrap()["detail"], "a test ran out of memory");
}

#[test]
fn doctests_kill_in_a_no_std_crate_of_edition_2015() {
    let project = fixture("edition_2015");
    let with_crlf =
        String::from_utf8_lossy(&project.files()["src/outer/inner.rs"]).replace('\n', "\r\n");
    project.write("src/outer/inner.rs", format!("\u{feff}{with_crlf}"));
    let report = project.engines_agree("");
    check(&report, &[("a - b", "killed"), ("true", "unreached")]);
    let killer = |line| report.mutant(line)["killed_by"].as_str().unwrap();
    assert_eq!(
        killer("a - b"),
        "src/elsewhere/renamed.rs - moved::sum (line 1)"
    );
    assert_eq!(
        killer(""),
        "src/outer/inner.rs - outer::inner::require (line 1)"
    );
    let skipped = report.0["skipped"].as_array().unwrap();
    let orphan = skipped.iter().find(|it| it["path"] == "src/orphan.rs");
    assert_eq!(orphan.unwrap()["reason"], "in no crate's module tree");
}

#[test]
fn merged_doctests_of_edition_2024_kill() {
    let report = fixture("edition_2024").engines_agree("");
    check(
        &report,
        &[
            ("return value * by;", "killed"),
            ("&& value == by", "killed"),
        ],
    );
    let killer = &report.mutant("return value * by;")["killed_by"];
    assert_eq!(killer, "src/lib.rs - half (line 1)");
}

#[test]
fn dependants_test_a_workspace_member_however_they_run_it() {
    let report = fixture("workspace").engines_agree("");
    check(
        &report,
        &[
            ("char::from(a - b)", "killed"),
            ("char::from(a & b)", "killed"),
            ("TokenTree::from(Literal::u8_suffixed(43)).into()", "killed"),
            (r#"None => print!("{}", 4),"#, "killed"),
            (r#"Some(_) => print!("{}", 8),"#, "killed"),
        ],
    );
    assert_eq!(report.mutant("char::from(a - b)")["killed_by"], "custom");
    assert_eq!(report.0["packages"].as_array().unwrap().len(), 3);
}

#[test]
fn shared_state_neither_hides_a_kill_nor_makes_one() {
    let report = fixture("shared_state").engines_agree("--jobs 4");
    let memoised = "pub static TABLE: LazyLock<u8> = LazyLock::new(|| 6);";
    check(&report, &[(memoised, "killed"), ("a - b", "survived")]);
    assert_eq!(report.count("killed"), 1);
}

#[test]
fn the_copy_keeps_the_configuration_the_lock_file_and_the_neighbours() {
    let lock = "# kept\nversion = 4\n\n\
        [[package]]\nname = \"near\"\nversion = \"0.1.0\"\n\n\
        [[package]]\nname = \"outer\"\nversion = \"0.1.0\"\ndependencies = [\n \"near\",\n]\n";
    let project = Project::with(&[
        (".gitignore", "Cargo.lock\n"),
        ("Cargo.lock", lock),
        (
            ".cargo/config.toml",
            "[build]\nrustflags = ['--cfg', 'from_config']\n",
        ),
        (
            "Cargo.toml",
            "[package]\nname = 'outer'\nversion = '0.1.0'\nedition = '2018'\n\
             [lib]\ndoctest = false\n[dependencies]\nnear = { path = '../near' }\n",
        ),
        (
            "src/lib.rs",
            r##"#[cfg(from_config)]
            pub fn sum(a: usize) -> usize {
                a + near::ONE
            }
            #[test]
            fn sums() {
                assert!(include_str!("../Cargo.lock").contains("# kept"));
                assert_eq!(sum(1).to_string(), include_str!("../../expected.txt"));
            }"##,
        ),
        ("../expected.txt", "2"),
        (
            "../near/Cargo.toml",
            "[package]\nname = 'near'\nversion = '0.1.0'\n",
        ),
        ("../near/src/lib.rs", "pub const ONE: usize = 1;"),
    ]);
    project.commit();
    check(&project.engines_agree(""), &[("a - near::ONE", "killed")]);

    project.report("run --all");
    project.write("../expected.txt", "3");
    project
        .fang("run --all")
        .exits(2)
        .says("fail without any mutant");
}
