//! A damaged history.

use std::fs;

use serde_json::Value;

use crate::support::Project;

const INDEX: &str = ".fang/history.json";
const RUN: &str = "run --all --operators comparison --jobs 1";

fn after_two_rounds() -> Project {
    let project = Project::small();
    project.report(RUN);
    project.add_test("test_limit", "self.assertTrue(is_adult(18))");
    project.report("run --survivors --jobs 1");
    project
}

fn read(project: &Project, path: &str) -> Vec<u8> {
    fs::read(project.root.join(path)).unwrap()
}

fn number_of_next_run(project: &Project) -> Value {
    project.report(RUN).0["history"]["run"]["number"].clone()
}

#[test]
fn a_lost_index_is_rebuilt_from_the_kept_runs() {
    let project = after_two_rounds();
    let (index, listed) = (read(&project, INDEX), project.report("history").0);
    assert_eq!(listed["runs"][1]["round"], 1);
    let reports = || [1, 2].map(|number| read(&project, &format!(".fang/runs/{number}.json")));
    let before = reports();
    let emptied = br#"{"version":1,"runs":[]}"#;
    let cut = &index[..index.len() / 2];
    for damaged in [
        None,
        Some(&b""[..]),
        Some(cut),
        Some(b"\xff"),
        Some(emptied),
    ] {
        match damaged {
            Some(bytes) => project.write(INDEX, bytes),
            None => fs::remove_file(project.root.join(INDEX)).unwrap(),
        }
        assert_eq!(project.report("history").0, listed);
        project.report("report --run 1");
        assert_eq!(number_of_next_run(&project), 3);
        assert!(reports() == before);
        let [old, new] = [&index, &read(&project, INDEX)]
            .map(|bytes| serde_json::from_slice::<Value>(bytes).unwrap()["runs"][1].clone());
        assert_eq!(old, new);
        fs::remove_file(project.root.join(".fang/runs/3.json")).unwrap();
    }
}

#[test]
fn what_a_later_fang_has_written_stays() {
    let project = after_two_rounds();
    let (index, report) = (r#"{"version":2,"series":{}}"#, r#"{"schema_version":2}"#);
    project.write(INDEX, index);
    project.write(".fang/runs/3.json", report);
    assert_eq!(number_of_next_run(&project), 4);
    assert_eq!(read(&project, INDEX), index.as_bytes());
    assert_eq!(read(&project, ".fang/runs/3.json"), report.as_bytes());
    let listed = project.report("history").0;
    let runs = listed["runs"].as_array().unwrap().iter();
    assert_eq!(Vec::from_iter(runs.map(|run| &run["number"])), [1, 2, 4]);
}
