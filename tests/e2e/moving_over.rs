//! Projects that are set up for another mutation tool.

use crate::rust_projects::{MANIFEST, ONE_MUTANT, SUM, TEST};
use crate::support::Project;
use crate::test_files::{RUN, TAX};

#[test]
fn init_carries_over_the_config_of_cargo_mutants() {
    let config = "exclude_globs = ['src/gen.rs']\nfeatures = ['on']\nexclude_re = ['fmt']\n";
    let project = Project::with(&[
        ("Cargo.toml", &format!("{MANIFEST}[features]\non = []\n")),
        (".cargo/mutants.toml", config),
        (
            "src/lib.rs",
            "pub mod r#gen;\n#[cfg(feature = \"on\")]\npub mod on;\n",
        ),
        ("src/on.rs", &[SUM, TEST].concat()),
        ("src/gen.rs", "pub fn less(a: u8) -> u8 { a - 1 }\n"),
    ]);
    let warning =
        "does not read .cargo/mutants.toml, where cargo-mutants has exclude_globs, features";
    for command in ["doctor", "list --all"] {
        project
            .fang(command)
            .exits(0)
            .says(warning)
            .says("fang init");
    }
    let init = project.fang("init").exits(0);
    init.says("Carried over: exclude_globs as exclude, features")
        .says("counterpart: exclude_re");
    let report = project.report(ONE_MUTANT);
    assert_eq!(
        (report.status("a - b"), &report.0["score"]),
        ("killed", &100.0.into())
    );
    assert_eq!(report.0["notices"], serde_json::json!([]));
}

#[test]
fn init_carries_over_the_configs_of_mutmut_and_cosmic_ray() {
    let mutmut = "[mutmut]\npaths_to_mutate=shop/\ndo_not_mutate=*/old/*\nrunner=python -m pytest checks.py\n";
    let cosmic_ray = "[cosmic-ray]\nmodule-path = 'shop'\nexcluded-modules = ['shop/old/**']\n\
                      test-command = 'python -m pytest checks.py'\ntimeout = 10.0\n";
    for config in [("setup.cfg", mutmut), ("cr.toml", cosmic_ray)] {
        let project = Project::with(&[
            config,
            ("shop/tax.py", TAX),
            ("shop/old/deep/tax.py", TAX),
            (
                "checks.py",
                "from shop.tax import tax\ndef test():\n    assert tax(3) == 3 + 3\n",
            ),
        ]);
        project.fang("init").exits(0).says("as test_command");
        let report = project.report(RUN);
        assert_eq!(report.status("return net / 2"), "killed");
        assert_eq!(report.0["files"].as_array().unwrap().len(), 1);
    }
}
