//! Patches that are reversed, re-encoded, coloured or cut off.

use std::fs;

use crate::support::{Project, Run};

const OLD: &str = "def price(net):\n    return net + 1\n\n\ndef name():\n    return 'é'\n";
const MORE: &str = "\n\ndef tax(net):\n    return net * 2\n";

fn committed() -> Project {
    let project = Project::small();
    project.write("shop/cart.py", OLD);
    project.commit();
    project
}

fn diff(project: &Project, flags: &str) -> String {
    project.git(&["add", "-A"]);
    let flags = Vec::from_iter(flags.split_whitespace());
    project.git(&[&["diff", "HEAD"], &flags[..]].concat())
}

fn with_patch(project: &Project, command: &str, patch: impl AsRef<[u8]>) -> Run {
    fs::write(project.home.join("change.patch"), patch).unwrap();
    project.fang(&format!("{command} --diff-file ../change.patch"))
}

fn gate(project: &Project, patch: impl AsRef<[u8]>) -> Run {
    with_patch(project, "run --min-score 80", patch)
}

fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes_of).collect()
}

#[test]
fn line_ends_encodings_and_colours_do_not_change_the_result() {
    let project = committed();
    project.write("shop/cart.py", format!("{OLD}{MORE}"));
    let (plain, coloured) = (diff(&project, ""), diff(&project, "--color"));
    let mutants = |patch: &[u8]| {
        let run = with_patch(&project, "list --json", patch);
        run.exits(0).report().mutants().to_vec()
    };
    let expected = mutants(plain.as_bytes());
    assert!(expected.iter().any(|mutant| mutant["line"] == 10));
    let marked = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for (name, patch) in [
        ("CR", plain.replace('\n', "\r").into_bytes()),
        ("CR CR LF", plain.replace('\n', "\r\r\n").into_bytes()),
        ("marked UTF-8", marked(&plain).into_bytes()),
        ("UTF-16LE", utf16(&marked(&plain), u16::to_le_bytes)),
        ("UTF-16BE", utf16(&marked(&plain), u16::to_be_bytes)),
        ("coloured", coloured.clone().into_bytes()),
        ("both", utf16(&marked(&coloured), u16::to_le_bytes)),
    ] {
        assert_eq!(mutants(&patch), expected, "{name}");
    }
    gate(&project, plain.replace('\n', "\r")).exits(1);
}

#[test]
fn a_reversed_patch_is_refused_whatever_it_holds() {
    let changes = [
        ("shop/cart.py", OLD.replace("+ 1", "+ 2")),
        ("shop/cart.py", format!("{OLD}{MORE}")),
        ("shop/cart.py", format!("RATE = 3\n{OLD}")),
        ("shop/cart.py", OLD.replace("+ 1\n", "+ 1\n    net += 2\n")),
        ("shop/tax.py", MORE.to_owned()),
    ];
    for (path, text) in changes {
        let project = committed();
        project.write(path, text);
        for flags in ["-R", "-R -U0", "-R --no-prefix"] {
            let run = gate(&project, diff(&project, flags)).exits(2);
            run.says(path).says("The diff is reversed, or not applied");
        }
    }
}

#[test]
fn a_file_that_the_patch_deletes_must_be_gone() {
    let project = committed();
    project.write("shop/tax.py", MORE);
    let as_text = diff(&project, "-R");
    project.write(".git/info/attributes", "tax.py -diff");
    let as_binary = diff(&project, "-R");
    project.replace("shop/tax.py", "* 2", "* 3");
    for patch in [as_text, as_binary] {
        let run = gate(&project, patch).exits(2);
        run.says("it deletes shop/tax.py, which exists");
    }
}

#[test]
fn a_patch_that_rightly_only_deletes_has_nothing_to_test() {
    let project = committed();
    project.write("twice.py", "import os\nimport os\n");
    project.write("cart.py", OLD);
    project.commit();
    let passes = || {
        for flags in ["", "-U0"] {
            gate(&project, diff(&project, flags)).exits(0).says("n/a");
        }
        project.commit();
    };
    // Its namesake at the top stays.
    fs::remove_file(project.root.join("shop/cart.py")).unwrap();
    passes();
    project.write("twice.py", "import os\n");
    passes();
    project.replace("cart.py", "\n\ndef name():\n    return 'é'\n", "");
    passes();
}

#[test]
fn a_deletion_from_another_text_is_refused() {
    let project = committed();
    project.replace("shop/cart.py", "\n\n\n", "\n\n");
    let patch = diff(&project, "");
    project.replace("shop/cart.py", "net + 1", "net + 2");
    let run = gate(&project, &patch).exits(2);
    run.says("line 2 of shop/cart.py differs");
    fs::remove_file(project.root.join("shop/cart.py")).unwrap();
    gate(&project, &patch).exits(2).says("there is no file");
}

#[test]
fn input_without_a_whole_diff_is_refused_with_its_cause() {
    let project = committed();
    project.replace("shop/cart.py", "net + 1", "net + 2");
    let plain = diff(&project, "");
    let header = &plain[..plain.find("--- ").unwrap()];
    let mixed = format!("Subject: tax\n\n{}", plain.replace('\n', "\r"));
    let other = "Only in old: a.py\ndiff -r old/app.py new/app.py\n2c2\n< a\n---\n> b\n";
    for (patch, cause) in [
        ("fatal: bad revision\n", "no `---` and `+++` lines"),
        (&diff(&project, "--stat"), "no `---` and `+++` lines"),
        (&diff(&project, "--color-words"), "hunk's header"),
        (&diff(&project, "-U0 --word-diff"), "word diff"),
        (header, "no change follows"),
        (&mixed, "no change follows"),
        (other, "another of `diff`'s formats"),
    ] {
        gate(&project, patch).exits(2).says(cause);
    }
    let run = gate(&project, utf16(&plain, u16::to_le_bytes)).exits(2);
    run.says("UTF-16 without a byte order mark");
}

#[test]
fn a_reversed_patch_of_one_untracked_source_is_refused() {
    let project = committed();
    project.write("extra.py", "LIMIT = 1\n");
    project.git(&["add", "extra.py"]);
    let patch = project.git(&["diff", "-R", "HEAD"]);
    project.git(&["reset", "-q"]);
    gate(&project, &patch)
        .exits(2)
        .says("it deletes extra.py, which exists");
}

#[test]
fn a_file_that_left_only_git_may_stay() {
    let project = committed();
    project.write("settings.ini", "[app]\nsize = 1\n");
    project.commit();
    project.git(&["rm", "-q", "--cached", "settings.ini"]);
    let patch = project.git(&["diff", "HEAD"]);
    gate(&project, &patch).exits(0).says("n/a");
    project.write(".git/info/exclude", "settings.ini\n");
    gate(&project, &patch).exits(0).says("n/a");
    fs::remove_dir_all(project.root.join(".git")).unwrap();
    gate(&project, &patch)
        .exits(2)
        .says("it deletes settings.ini, which exists");
}
