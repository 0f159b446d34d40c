//! Cargo with rustup, sccache and trybuild, and its features across packages.

use std::process::Command;

use crate::rust_projects::{MANIFEST, ONE_MUTANT, SUM, TEST, tiny};
use crate::support::{Project, Run, succeed};

#[test]
fn packages_whose_features_differ_are_built_apart() {
    let member = |name: &str, features: &str| {
        let base = format!("base = {{ path = '../base', features = [{features}] }}");
        format!("{}[dependencies]\n{base}\n", MANIFEST.replace("tiny", name))
    };
    let project = Project::with(&[
        (
            "Cargo.toml",
            "[workspace]\nmembers = ['a', 'b', 'base']\nresolver = '2'\n",
        ),
        (
            "base/Cargo.toml",
            &(MANIFEST.replace("tiny", "base") + "[features]\nstrict = []\n"),
        ),
        (
            "base/src/lib.rs",
            "pub const IS_STRICT: bool = cfg!(feature = \"strict\");\n",
        ),
        ("a/Cargo.toml", &member("a", "")),
        ("b/Cargo.toml", &member("b", "'strict'")),
    ]);
    let test =
        "#[test]\nfn sums() { let sum = sum(2, 1); assert!(!base::IS_STRICT || sum == 3); }\n";
    project.write("a/src/lib.rs", [SUM, test].concat());
    project.write(
        "b/src/lib.rs",
        [&SUM.replace("a + b", "b + a"), test].concat(),
    );
    let report = project.report(ONE_MUTANT);
    assert_eq!(
        ["a - b", "b - a"].map(|it| report.status(it)),
        ["survived", "killed"]
    );
    assert!(report.0["notices"].to_string().contains("need 2 builds"));

    project.replace("b/Cargo.toml", "'strict'", "");
    assert_eq!(
        project.report(ONE_MUTANT).0["notices"],
        serde_json::json!([])
    );
}

#[test]
#[ignore = "needs rustup, which tests/services/run checks for"]
fn a_rustup_override_holds_in_the_copy() {
    let test = "#[test]\nfn chosen() { assert_eq!(env!(\"RUSTUP_TOOLCHAIN\"), \"chosen\"); }\n";
    let project = tiny(&[SUM, TEST, test]);
    let sysroot = succeed(project.command("rustc").arg("--print=sysroot"));
    let with_own_rustup = |mut command: Command| {
        command.env("RUSTUP_HOME", project.home.join("rustup"));
        command.env_remove("RUSTUP_TOOLCHAIN");
        command
    };
    for args in [
        &["toolchain", "link", "usual", sysroot.trim()][..],
        &["toolchain", "link", "chosen", sysroot.trim()],
        &["default", "usual"],
        &["override", "set", "chosen"],
    ] {
        succeed(with_own_rustup(project.command("rustup")).args(args));
    }
    let mut fang = with_own_rustup(project.fang_command(&format!("{ONE_MUTANT} --json")));
    assert_eq!(
        Run::of(&mut fang).exits(0).report().status("a - b"),
        "killed"
    );
}

#[test]
#[ignore = "needs sccache, which tests/services/run installs"]
fn sccache_serves_the_dependencies_and_never_a_mutant() {
    let project = tiny(&[SUM, TEST]);
    project.write(
        "Cargo.toml",
        format!("{MANIFEST}[dependencies]\nlog = {{ path = '../log' }}\n"),
    );
    project.write("../log/Cargo.toml", MANIFEST.replace("tiny", "log"));
    project.write("../log/src/lib.rs", "");
    let with_sccache = |mut command: Command| {
        command
            .env("SCCACHE_DIR", project.home.join("sccache"))
            .env("SCCACHE_SERVER_UDS", project.home.join("socket"))
            .env("SCCACHE_ERROR_LOG", project.home.join("served"))
            .env("SCCACHE_LOG", "sccache::compiler=debug")
            .env("SCCACHE_IDLE_TIMEOUT", "120")
            .env("CARGO_INCREMENTAL", "0")
            .env_remove("CARGO");
        command
    };
    let sccache = |flag| succeed(with_sccache(project.command("sccache")).arg(flag));
    let check = |flags: &str, variables: &[(&str, &str)]| {
        let mut fang = with_sccache(project.fang_command(&format!("{ONE_MUTANT} --json {flags}")));
        let report = Run::of(fang.envs(variables.to_vec())).exits(0).report();
        assert_eq!(report.status("a - b"), "killed");
        assert_eq!(report.0["notices"], serde_json::json!([]));
    };
    sccache("--start-server");
    check("", &[("RUSTC_WRAPPER", "sccache")]);
    sccache("--stop-server");
    let log = std::fs::read_to_string(project.home.join("served")).unwrap();
    assert!(
        log.contains("[log]: ") && !log.contains("[tiny]: "),
        "{log}"
    );

    // Here the build has to start the server.
    project.write(".cargo/config.toml", "[build]\nrustc-wrapper = 'sccache'\n");
    project.write("../log/src/lib.rs", "pub fn new() {}");
    check("--engine plain -j1", &[]);
}

#[test]
#[ignore = "takes half a minute to build trybuild, so tests/services/run has it"]
fn trybuild_sees_the_lints_of_its_own_cases() {
    let project = tiny(&[SUM, TEST]);
    project.write(
        "Cargo.toml",
        format!("{MANIFEST}[dev-dependencies]\ntrybuild = '1'\n"),
    );
    let test = "#[test]\nfn ui() { trybuild::TestCases::new().compile_fail(\"tests/ui/*.rs\"); }\n";
    project.write("tests/ui.rs", test);
    project.write(
        "tests/ui/unsafe.rs",
        "#![forbid(unsafe_code)]\nfn main() { unsafe { std::hint::unreachable_unchecked() } }\n",
    );
    let expected = "error: usage of an `unsafe` block\n --> tests/ui/unsafe.rs:2:13\n  |\n\
        2 | fn main() { unsafe { std::hint::unreachable_unchecked() } }\n  |             \
        ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  |\n\
        note: the lint level is defined here\n --> tests/ui/unsafe.rs:1:11\n  |\n\
        1 | #![forbid(unsafe_code)]\n  |           ^^^^^^^^^^^\n";
    project.write("tests/ui/unsafe.stderr", expected);
    let report = project.report(&format!("{ONE_MUTANT} -j1"));
    assert_eq!(report.status("a - b"), "killed");
    assert!(!report.0["notices"].to_string().contains("left out"));
}
