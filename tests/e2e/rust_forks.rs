//! A Rust test cannot tell a fork of its program from a new start, and a lost server loses no verdict.

#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::fs;

use crate::rust_projects::{ONE_MUTANT, tiny};

const FOUR_MUTANTS: &str = "pub fn f(a: u8) -> [u8; 4] {\n[a + 2, a - 3, a * 4, a / 5]\n}\n";
const IS_FORK: &str = r#"#[cfg(test)]
    fn is_fork() -> bool {
        let parent = format!("/proc/{}/exe", std::os::unix::process::parent_id());
        std::fs::read_link(parent).ok() == std::env::current_exe().ok()
    }"#;

#[test]
fn a_fork_has_its_own_arguments_state_and_constructors() {
    let project = tiny(&[]);
    let log = project.home.join("log");
    let test = r#"
        static EARLY: std::sync::OnceLock<[u8; 4]> = std::sync::OnceLock::new();
        extern "C" fn early() { EARLY.set(f(10)).unwrap() }
        #[used]
        #[link_section = ".init_array"]
        static CONSTRUCTOR: extern "C" fn() = early;
        #[test]
        fn sees() {
            use std::io::{Read, Write};
            let args = Vec::from_iter(std::env::args().skip(1)).join(" ");
            let input = std::io::stdin().bytes().count();
            let variable = std::env::var("FANG_FORK_SERVER").is_ok();
            let line = format!("{} {input} {variable} {args}\n", is_fork());
            let log = std::fs::File::options().create(true).append(true).open(LOG);
            log.unwrap().write_all(line.as_bytes()).unwrap();
            assert_eq!(EARLY.get().unwrap()[..3], [12, 7, 40]);
        }"#;
    let test = test.replace("LOG", &format!("{log:?}"));
    project.write("src/lib.rs", [FOUR_MUTANTS, IS_FORK, &test].concat());
    let report = project.report(&format!("{ONE_MUTANT} --jobs 1"));
    assert_eq!((report.count("survived"), report.count("error")), (1, 0));
    assert_eq!(
        report.mutant("[a + 2, a - 3, a / 4, a / 5]")["killed_by"],
        "sees"
    );
    let log = fs::read_to_string(log).unwrap();
    let alone = "0 false --test-threads=1 --exact sees";
    assert!(log.contains(&format!("true {alone}")), "{log}");
    for (_, seen) in log.lines().filter_map(|it| it.split_once(' ')) {
        assert!([alone, "0 false "].contains(&seen), "{seen}");
    }
}

#[test]
fn a_run_whose_server_ends_is_repeated_without_one() {
    let project = tiny(&[]);
    let sign = project.home.join("sign");
    let test = r#"
        extern "C" { fn kill(process: u32, signal: i32) -> i32; }
        #[test]
        fn ends_its_server() {
            let sign = std::fs::File::options().create(true).append(true).open(SIGN);
            if is_fork() {
                std::io::Write::write_all(&mut sign.unwrap(), b"ended").unwrap();
                unsafe { kill(std::os::unix::process::parent_id(), 9) };
                panic!();
            }
            assert_eq!(f(10)[..2], [12, 7]);
        }"#;
    let test = test.replace("SIGN", &format!("{sign:?}"));
    project.write("src/lib.rs", [FOUR_MUTANTS, IS_FORK, &test].concat());
    let report = project.report(&format!("{ONE_MUTANT} --jobs 1"));
    assert_eq!((report.count("killed"), report.count("survived")), (2, 2));
    assert!(fs::read_to_string(sign).unwrap().starts_with("ended"));
}
