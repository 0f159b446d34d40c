//! One run on several machines.

use serde_json::Value;

use crate::gates::{RUN, small_shop};
use crate::support::{Project, Run};

/// Without what differs between any two runs: the times, the number, and which failing test came first.
fn timeless(mut report: Value) -> Value {
    for key in ["timestamp", "timings", "history"] {
        report[key].take();
    }
    for mutant in report["mutants"].as_array_mut().unwrap() {
        mutant["killed_by"].take();
    }
    report
}

fn run_shards(project: &Project, count: usize, flags: &str) -> Vec<usize> {
    let shard = |k| {
        let line = format!("{RUN} {flags} --advisory --shard {k}/{count} --json-out ../{k}.json");
        project.report(&line).mutants().len()
    };
    (1..=count).map(shard).collect()
}

#[test]
fn merged_shards_equal_the_unsharded_run() {
    let project = Project::copy_of("examples/shop");
    project.replace(
        "shop/inventory.py",
        "if count > available:",
        "if count > available:  # fang: ignore",
    );
    let flags = "--no-cache --sample 20 --seed 3 --min-score 99 --critical-path cart.py=50:warn";
    let whole = project
        .fang(&format!("{RUN} {flags} --json"))
        .exits(1)
        .report();
    let sizes = run_shards(&project, 3, flags);
    assert!(sizes.iter().all(|size| size.abs_diff(sizes[0]) <= 1));

    let elsewhere = Project::with(&[]);
    let files = [3, 1, 2].map(|k| format!("{}/{k}.json", project.home.display()));
    let merge = format!("merge {} --json", files.join(" "));
    let merged = elsewhere.fang(&merge).exits(1).report();
    assert_eq!(timeless(merged.0.clone()), timeless(whole.0));
    assert_eq!(elsewhere.report("report").0, merged.0);
    elsewhere.fang(&format!("{merge} --min-score 1")).exits(0);
}

#[test]
fn a_shard_that_is_dealt_nothing_passes_its_gate() {
    let project = small_shop();
    let run = project.fang(&format!("{RUN} --min-score 80 --shard 50/50"));
    run.exits(0).says("this shard has no mutant to test");
}

#[test]
fn a_missing_repeated_or_mismatched_shard_is_refused() {
    let project = small_shop();
    run_shards(&project, 4, "");
    let refuses = |fourth: &str, complaint: &str| {
        let merge = project.fang(&format!("merge ../1.json ../2.json ../3.json {fourth}"));
        assert_eq!(merge.exits(2).says(complaint).stdout, "");
    };
    refuses("", "only 3 of 4 shards are here; missing: 4/4");
    refuses("../4.json ../2.json", "shard 2/4 is repeated");
    refuses("cart.py", "not a whole JSON report");
    let other = |line: &str, complaint| {
        project.report(&format!("{line} --json-out ../other.json"));
        refuses("../other.json", complaint);
    };
    other(RUN, "is not the report of a shard");
    other(
        &format!("{RUN} --shard 4/5"),
        "the number of shards differs",
    );
    other(&format!("{RUN} --shard 4/4 --seed 1"), "the seed differs");
    other(
        &format!("{RUN} --shard 4/4 --sample 5"),
        "sample or choice of tests differ",
    );
    other(
        &format!("{RUN} --shard 4/4 --min-score 0"),
        "the gates differ",
    );
    other(
        &format!("{} --shard 4/4", RUN.replace("run", "list")),
        "only lists",
    );
    project.replace("cart.py", "def ", "# A remark.\ndef ");
    other(&format!("{RUN} --shard 4/4"), "the sources");
}

/// Two checkouts of one commit, in which git ignores `*.tmp`.
fn two_machines() -> [Project; 2] {
    let (one, other) = (small_shop(), Project::with(&[]));
    one.write(".gitignore", "*.tmp\n");
    one.write("data/rates.csv", "1\n");
    one.commit();
    other.git(&["clone", "-q", one.root.to_str().unwrap(), "."]);
    [one, other]
}

#[test]
fn shards_of_different_working_trees_are_refused() {
    let [one, other] = two_machines();
    one.write("data/local.csv", "1\n");
    one.report(&format!("{RUN} --shard 1/2 --json-out ../1.json"));
    let merged = || {
        let out = one.home.join("2.json");
        other.report(&format!("{RUN} --shard 2/2 --json-out {out:?}"));
        one.fang("merge ../1.json ../2.json")
    };
    let untracked = "different working trees: untracked files differ, such as data/local.csv";
    merged().exits(2).says(untracked).says(".gitignore");
    other.write("data/local.csv", "2\n");
    merged().exits(2).says(untracked);
    other.write("data/local.csv", "1\n");
    merged().exits(0);

    other.replace("test_shop.py", "class Shop", "# A remark.\nclass Shop");
    merged().exits(2).says("files that git tracks differ");
    let imported = one.fang("import ../1.json ../2.json");
    imported.exits(2).says("different working trees");
    other.git(&["checkout", "test_shop.py"]);
    std::fs::remove_file(other.root.join("data/rates.csv")).unwrap();
    merged().exits(2).says("files that git tracks differ");
}

#[test]
fn outputs_and_what_no_test_can_see_do_not_tell_shards_apart() {
    let [one, other] = two_machines();
    let shard = |k| format!("{RUN} --shard {k}/3 --json-out {k}.json --copy-exclude logs/");
    one.report(&format!("{} --report 1.html --markdown 1.md", shard(1)));
    one.report(&shard(2));
    for junk in ["a.tmp", "logs/ci.txt", ".coverage", "__pycache__/a.pyc"] {
        other.write(junk, "junk");
    }
    other.write("env/pyvenv.cfg", "home = /elsewhere");
    let log = std::fs::File::create(other.root.join("fang.log")).unwrap();
    Run::of(other.fang_command(&shard(3)).stdout(log)).exits(0);
    let third = other.root.join("3.json");
    one.fang(&format!("merge 1.json 2.json {third:?}")).exits(0);
}

#[test]
fn shards_that_write_every_format_into_one_folder_merge() {
    let project = small_shop();
    project.commit();
    let shard = |k| {
        let formats = [
            "json-out",
            "sarif",
            "survivors-json",
            "stryker-json",
            "badge",
        ];
        let files = formats.map(|it| format!("--{it} {k}.{it}")).join(" ");
        project.report(&format!("{RUN} --shard {k}/2 {files}"));
    };
    shard(1);
    shard(2);
    let merge = "merge 1.json-out 2.json-out";
    project.fang(merge).exits(0);

    // Another tool's report may be what a test reads.
    project.replace("1.stryker-json", r#""name": "fang""#, r#""name": "other""#);
    shard(2);
    project.fang(merge).exits(2).says("such as 1.stryker-json");
}
