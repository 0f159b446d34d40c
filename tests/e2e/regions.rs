//! `--region`, on a run and on a report.

use serde_json::Value;

use crate::support::{Project, Report};

const TAKE: &str = "file:shop/inventory.py::class:Inventory::func:take";

fn ids(report: &Report) -> Vec<&Value> {
    report.mutants().iter().map(|it| &it["id"]).collect()
}

#[test]
fn a_region_has_the_same_score_in_its_own_run_and_in_a_wider_one() {
    let project = Project::copy_of("examples/shop");
    let own = project.report(&format!("run --region {TAKE}"));
    assert!(own.mutants().iter().all(|it| it["region"] == TAKE));
    let wider = project.report("run --region shop/inventory.py");
    assert!(wider.count("in_scope") > own.count("in_scope"));
    std::fs::remove_dir_all(project.root.join("shop")).unwrap();
    for region in [TAKE, "shop/inventory.py:16-22"] {
        let part = project.report(&format!("report --region {region}"));
        assert_eq!(ids(&part), ids(&own));
        for key in ["score", "counts", "interval"] {
            assert_eq!(part.0[key], own.0[key]);
        }
    }
    let gated = format!("report --region {TAKE} --min-score 100");
    project.fang(&gated).exits(1);
}

#[test]
fn regions_add_up_and_intersect_with_a_diff() {
    let project = Project::small();
    project.commit();
    project.replace("app.py", "n * 2", "2 * n");
    let both = "--region app.py::func:double --region app.py::func:is_adult";
    let list = |flags: &str| project.report(&format!("list {flags}"));
    assert_eq!(ids(&list(both)), ids(&list("--all")));
    let changed = list(&format!("--diff HEAD {both}"));
    assert_eq!(ids(&changed), ids(&list("--region app.py:6")));
    assert!(!changed.mutants().is_empty());
    assert!(list("--diff HEAD --region app.py:1-2").mutants().is_empty());
}

#[test]
fn functions_on_one_line_are_told_apart() {
    let project = Project::copy_of("examples/parking");
    project.write("src/lib.rs", "fn a() -> u8 { 1 + 2 } fn b() -> u8 { 3 }");
    let listed = project.report("list --region src/lib.rs::func:b");
    assert!(!listed.mutants().is_empty());
    assert!(listed.mutants().iter().all(|it| it["function"] == "b"));
}

#[test]
fn a_region_that_matches_nothing_suggests_near_names() {
    let project = Project::small();
    project.report("run --all --operators arithmetic");
    for command in ["run", "list", "report"] {
        for (region, advice) in [
            ("app.py::func:duoble", "mean file:app.py::func:double?"),
            ("ap.py", "mean app.py?"),
            ("app.py:70", "has the lines 1-6"),
            ("../app.py", "outside the project"),
            ("app.py::double", "expected file:PATH"),
        ] {
            let run = project.fang(&format!("{command} --region {region}"));
            run.exits(2).says(advice);
        }
    }
}
