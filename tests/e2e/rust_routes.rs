//! Rust mutants stay on the quickest route that is right, and the user is told of any slower one.

use std::fs;

use crate::rust_projects::{MANIFEST, ONE_MUTANT, SUM, TEST, tiny};
use crate::support::{Project, Report, Run};

fn notices(report: &Report) -> Vec<&str> {
    let notices = report.0["notices"].as_array().unwrap();
    notices.iter().map(|it| it.as_str().unwrap()).collect()
}

#[track_caller]
fn check_is_fast(report: &Report) {
    assert_eq!(notices(report), [""; 0]);
    assert_eq!(report.0["packages"][0]["engine"], "fast");
}

/// A statement that adds a byte to a file outside the project, and a way to count those.
fn counter(project: &Project) -> (String, impl Fn() -> usize + use<>) {
    let path = project.home.join("counter");
    let count = format!(
        "let file = std::fs::File::options().create(true).append(true).open({path:?});\n\
         std::io::Write::write_all(&mut file.unwrap(), b\"x\").unwrap();"
    );
    (count, move || fs::read(&path).unwrap().len())
}

/// The report of a run on the fast engine, and how often it has compiled real edits.
fn count_checks(project: &Project, flags: &str) -> (Report, usize) {
    let log = project.home.join("wrapped");
    project.program("wrapper", &format!("echo \"$*\" >> {log:?}; exec \"$@\""));
    let mut fang = project.fang_command(&format!(
        "run --all --json -j1 --allow-write {log:?} {flags}"
    ));
    fang.env("RUSTC_WRAPPER", project.root.join("wrapper"));
    let report = Run::of(&mut fang).exits(0).report();
    check_is_fast(&report);
    let log = fs::read_to_string(log).unwrap();
    let is_check = |it: &&str| it.contains("edits-0") && it.contains("--crate-name tiny");
    (report, log.lines().filter(is_check).count())
}

#[test]
fn settings_for_cargos_output_keep_the_fast_engine() {
    let project = tiny(&["/// ```\n/// tiny::sum(2, 1);\n/// ```\n", SUM, TEST]);
    project.replace("Cargo.toml", "doctest = false", "");
    let loud = "[term]\nverbose = true\ncolor = 'always'\nhyperlinks = true\n\
                progress = { when = 'always', width = 80 }\n";
    for (config, variables, flags) in [
        ("", &[("VERBOSE", "true"), ("COLOR", "always")][..], ""),
        (loud, &[], ""),
        ("term.quiet = true", &[], ""),
        ("", &[("QUIET", "true")], "--cargo-arg=-vv"),
    ] {
        project.write(".cargo/config.toml", config);
        let mut fang = project.fang_command(&format!("{ONE_MUTANT} --json --no-cache {flags}"));
        for (name, value) in variables {
            fang.env(format!("CARGO_TERM_{name}"), value);
        }
        let report = Run::of(&mut fang).exits(0).report();
        check_is_fast(&report);
        assert_eq!(report.status("a - b"), "killed");
    }
}

#[test]
fn an_assertion_fails_with_the_text_that_a_hand_edit_gives_it() {
    let project = tiny(&[r#"const MOST: i32 = 90;
        pub fn positive(a: i32) {
            assert!(a > 0);
        }
        pub fn small(a: i32, name: &str) {
            assert!(a < MOST && name != "{x}",);
        }
        #[test]
        #[should_panic(expected = "assertion failed: a > 0")]
        fn refuses() { positive(-1) }
        #[test]
        fn refuses_in_a_str() {
            let payload = std::panic::catch_unwind(|| small(99, "a")).unwrap_err();
            let message = concat!("assertion failed: a < MO", "ST && name != \"{x}\"");
            assert_eq!(payload.downcast_ref::<&str>(), Some(&message));
        }"#]);
    let report = project.engines_agree("--operators comparison,constant");
    check_is_fast(&report);
    for (line, status) in [
        ("assert!(a >= 0);", "killed"),
        (r#"assert!(a < MOST && name == "{x}",);"#, "killed"),
        ("const MOST: i32 = 91;", "survived"),
    ] {
        assert_eq!(report.status(line), status, "{line}");
    }
}

#[test]
fn an_edit_that_does_not_compile_is_found_without_halving_its_group() {
    let sound = |n| {
        format!(
            "const C{n}: u8 = 1;\npub fn f{n}(v: &mut Vec<u8>) -> &[u8] {{\nv.push(C{n});\nv\n}}\n"
        )
    };
    let culprits = "pub fn lost() {\nlet mut all = Vec::new();\nall.push(b'a');\n}\n\
        const LAST: usize = 2;\npub fn last(a: [u8; 3]) -> u8 { a[LAST] }\n";
    let project = tiny(&[&String::from_iter((0..32).map(sound)), culprits, SUM, TEST]);
    let (report, checks) = count_checks(&project, "--operators statement,constant");
    assert_eq!(report.status("const LAST: usize = 3;"), "unviable");
    assert_eq!(
        (report.count("unviable"), report.count("unreached")),
        (2, 65)
    );
    // The statements and the constants each take all edits, the culprit and the others. One more
    // shows that the package builds without edits.
    assert_eq!(checks, 7);
}

#[test]
fn edits_that_overlap_are_compiled_in_one_build() {
    let code = "pub fn f(a: u8, v: &mut Vec<u8>) {
        const STEP: u8 = 2 * 3;
        if !v.is_empty() { v.push(a.min(7) + STEP - 1); }
    }\n";
    let project = tiny(&[code, SUM, TEST]);
    let (report, checks) = count_checks(&project, "");
    assert_eq!((report.count("unreached"), checks), (14, 1));
}

#[test]
fn an_edit_is_unviable_if_a_hidden_type_or_a_branch_s_lint_needs_the_original() {
    let code = "pub fn weak(v: u8) -> Result<(), impl std::fmt::Debug> {
        u8::try_from(u16::from(v)).map(drop)
    }
    pub fn mask() -> u64 {
        let bits = 64;
        if bits < 64 { 1u64 << bits } else { u64::MAX }
    }\n";
    let project = tiny(&[code, SUM, TEST]);
    let report = project.report("run --all --operators body,comparison,conditional");
    assert_eq!(report.status("Ok(())"), "unviable");
    let status = |test| report.status(&format!("if {test} {{ 1u64 << bits }} else {{ u64::MAX }}"));
    assert_eq!(
        ["true", "false", "bits <= 64"].map(status),
        ["unviable", "unreached", "unviable"]
    );
}

#[test]
fn a_body_that_returns_an_iterator_gets_a_switch_where_a_wrapper_fits() {
    let project = tiny(&[
        "pub fn tens(a: &[u8]) -> impl DoubleEndedIterator<Item = u8> + Clone + '_ {
            let ten = 10;
            a.iter().map(move |it| it * ten)
        }
        pub fn idle() -> impl ExactSizeIterator<Item = u8> { [1, 2].into_iter() }
        pub fn early(a: u8) -> impl Iterator<Item = u8> { return 0..a; }
        #[test]
        fn all() {
            assert_eq!(tens(&[1, 2]).next_back(), Some(20));
            assert!(idle().len() < 3 && early(1).count() == 1);
        }",
    ]);
    let report = project.engines_agree("--operators body");
    assert_eq!((report.count("killed"), report.count("survived")), (2, 1));
    let [notice] = notices(&report)[..] else {
        panic!("{:?}", notices(&report));
    };
    assert!(notice.starts_with("1 mutant") && notice.contains("`impl Trait` in `early`"));
}

#[test]
fn a_dependant_outside_the_workspace_runs_once_for_each_survivor_and_is_named() {
    let outer = MANIFEST.replace("tiny", "outer") + "[dependencies]\ntiny = { path = 'tiny' }\n";
    let code =
        "pub fn f(a: u8) -> [u8; 3] {\n[a + 2, a * 3, a / 4]\n}\n#[test]\nfn runs() { f(9); }";
    let project = Project::with(&[
        ("Cargo.toml", &outer),
        ("tiny/Cargo.toml", MANIFEST),
        ("tiny/src/lib.rs", code),
    ]);
    let (count, runs) = counter(&project);
    let test = format!("#[test]\nfn uses() {{\ntiny::f(9);\n{count}\n}}");
    project.write("src/lib.rs", test);
    let report = project.report(&format!("{ONE_MUTANT} --jobs 1"));
    assert_eq!((report.count("survived"), runs()), (3, 1 + 3));
    assert_eq!(
        notices(&report),
        [
            "Each of 3 mutants needs a build of its own unless its package's tests detect it, because \
          outer tests tiny too, and is not in its workspace. List tiny under `[workspace]` in the \
          manifest of outer."
        ]
    );
}

#[test]
fn mutants_without_a_switch_are_counted_by_reason() {
    let project = tiny(&[r#"mod read;
        pub const fn twice(a: u8) -> u8 { a * 2 }
        pub static FIVE: u8 = 3 + 2;
        pub fn later(at: std::time::Instant) -> std::time::Duration { at.elapsed() * 2 }
        pub fn rejected(a: std::time::Instant) -> std::time::Duration { a - a }
        #[test]
        fn all() {
            assert_eq!((twice(2), FIVE, read::sum(2, 1)), (4, 5, 3));
            assert!(!include_str!("read.rs").is_empty());
        }"#]);
    project.write("src/read.rs", SUM);
    let report = project.report(ONE_MUTANT);
    assert_eq!((report.count("killed"), report.count("unviable")), (3, 1));
    assert_eq!(
        notices(&report),
        [
            "Each of 2 mutants needs a build of its own, because the compiler evaluates `twice` of \
             src/lib.rs and `FIVE` of src/lib.rs. If that takes too long, mark the code with \
             `// fang: ignore-block`.",
            "1 mutant needs a build of its own, because the package reads src/read.rs as text. If \
             that takes too long, leave the file out with --exclude.",
        ]
    );
}

#[test]
fn a_doctest_that_the_switches_break_is_named() {
    let doctest = "/// ```\n/// const _: () = assert!(include_str!(concat!(\"lib\", \".rs\")).len() < 200);\n/// ```\n";
    let project = tiny(&[doctest, SUM, TEST]);
    project.replace("Cargo.toml", "doctest = false", "");
    let size = project.files()["src/lib.rs"].len();
    project.replace("src/lib.rs", "200", &(size + 50).to_string());
    let run = project.fang(ONE_MUTANT).exits(0);
    run.says("1 mutant needs a build of its own, because the doctest src/lib.rs - sum (line 1)");
}

#[test]
fn the_test_that_makes_all_take_turns_is_named() {
    let litters = "#[test]\nfn litters() { std::fs::write(\"litter\", \"\").unwrap() }";
    let report = tiny(&[SUM, TEST, litters]).report(&format!("{ONE_MUTANT} --jobs 2"));
    assert_eq!(report.status("a - b"), "killed");
    assert_eq!(
        notices(&report),
        [
            "1 mutant needs a turn of its own, because litters writes into the project's folder or \
          CARGO_TARGET_TMPDIR. Have it write below `std::env::temp_dir()`; until then fang uses \
          one worker."
        ]
    );
}

#[test]
fn a_real_edit_that_its_first_target_kills_runs_no_other() {
    let code = "pub const ONE: u8 = 3 - 2;\n#[test]\nfn one() { assert_eq!(ONE, 1) }\n";
    let project = tiny(&[code, SUM, TEST]);
    let (count, runs) = counter(&project);
    project.write(
        "tests/other.rs",
        format!("#[test]\nfn other() {{ {count} }}"),
    );
    let report = project.report(&format!("{ONE_MUTANT} --jobs 1"));
    assert_eq!((report.count("killed"), runs()), (2, 1));
}

#[test]
fn a_target_that_needs_the_others_kills_no_real_edit_by_itself() {
    let project = tiny(&["pub const ONE: u8 = 3 - 2;\n", SUM]);
    let names = r#"const HERE: &str = env!("CARGO_MANIFEST_DIR");
        const NOTE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/note");"#;
    let first = "#[test] fn notes() { std::fs::write(NOTE, HERE).unwrap() }";
    let second = "#[test] fn sums() {
        assert_eq!(std::fs::read_to_string(NOTE).unwrap(), HERE);
        assert_eq!(tiny::sum(2, 1), 3);
    }";
    project.write("tests/a.rs", [names, first].concat());
    project.write("tests/b.rs", [names, second].concat());
    let report = project.report(&format!("{ONE_MUTANT} --jobs 1"));
    assert_eq!(report.status("pub const ONE: u8 = 3 + 2;"), "survived");
}
