//! Runs that a budget cuts short.

use crate::exemptions::call_tool;
use crate::support::Project;

/// The first mutant's verdict is cached, and the budget is gone before another can run.
const CUT: &str = "run --all --budget 0.001";

/// Its tests kill every mutant.
fn well_tested() -> Project {
    let project = Project::small();
    let body = "self.assertEqual([is_adult(17), is_adult(18)], [False, True])";
    project.add_test("test_boundary", body);
    project
}

#[test]
fn one_scored_mutant_passes_no_gate_that_the_rest_could_fail() {
    let project = well_tested();
    project.report("run --all --sample 1");
    for gate in [
        "--min-score 80",
        "--min-score 80 --min-mutants 2",
        "--max-survivors 1",
        "--critical-path app.py=80",
    ] {
        let run = project.fang(&format!("{CUT} {gate}")).exits(2);
        assert!(run.stdout.ends_with("INCONCLUSIVE\n"), "{}", run.stdout);
        run.says("cut short with 1 mutant scored")
            .says("Raise --budget");
    }
    for gate in [
        "--min-score 1",
        "--max-survivors 50",
        "--min-score 80 --min-mutants 50",
    ] {
        project
            .fang(&format!("{CUT} {gate}"))
            .exits(0)
            .says("— PASS");
    }
    let advisory = project.fang(&format!("{CUT} --min-score 80 --advisory"));
    advisory
        .exits(0)
        .says("INCONCLUSIVE")
        .says("--advisory lets the run pass");

    let comment = project.fang("report --min-score 80 --markdown -").exits(2);
    assert!(comment.stdout.contains("INCONCLUSIVE") && comment.stdout.contains("Raise --budget"));
    project
        .fang("run --all --min-score 80 --budget 10m")
        .exits(0);
}

#[test]
fn shards_that_were_cut_short_merge_to_no_pass() {
    let project = well_tested();
    project.report("run --all --sample 1");
    for shard in [1, 2] {
        let flags = format!("--shard {shard}/2 --json-out ../{shard}.json");
        project.fang(&format!("{CUT} {flags}")).exits(0);
    }
    let merge = project.fang("merge ../1.json ../2.json --min-score 80 --json");
    let gate = &merge.exits(2).report().0["gates"][0];
    assert_eq!([&gate["passed"], &gate["inconclusive"]], [false, true]);
}

#[test]
fn an_agent_is_told_that_the_gate_is_inconclusive() {
    let project = well_tested();
    project.write(".fang.json", r#"{"min_score": 80}"#);
    project.report("run --all --sample 1");
    let result = call_tool(&project, "fang_mutation_score", r#"{"budget": "0.001"}"#);
    assert!(result.contains(r#""inconclusive":true"#), "{result}");
    assert!(result.contains("could fail the gate"), "{result}");
}
