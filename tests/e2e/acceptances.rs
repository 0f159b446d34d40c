//! Accepted mutants in a run whose scope is a part of their file.

use crate::support::Project;

const SOURCE: &str = "\
def f(a):
    a.b(a + a)
    a.b(a + a)
def g(a):
    return a * a
";

const ACCEPTED: &str = r#"{"path":"app.py","function":"f","statement":"a.b(a + a)","original":"+","replacement":"-","occurrence":"2 of 2","reason":"same"}"#;

#[test]
fn an_entry_is_matched_whichever_lines_are_in_scope() {
    let project = Project::small();
    project.write("app.py", SOURCE);
    project.write(".fang-accepted.jsonl", ACCEPTED);
    for (line, ignored) in [(2, 0), (3, 1), (5, 0)] {
        let report = project.report(&format!("list --paths app.py --lines {line}"));
        assert_eq!(report.count("ignored"), ignored, "line {line}");
        let stale = report.0["stale_acceptances"].as_array().unwrap();
        assert!(stale.is_empty(), "line {line}: {stale:?}");
    }
}
