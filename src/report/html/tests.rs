//! What can be checked without a browser. The rest is in `tests/browser`.

use serde_json::Value;

use super::render;
use crate::model::{GateRules, Report, SkipKind, Status};
use crate::report::example::{boundaries, report_of, skipped, typical};

const HOSTILE: &str = "</script><!--<script>\"'`\0\u{2028}";

fn gated() -> GateRules {
    GateRules {
        min_score: Some(80.0),
        ..GateRules::default()
    }
}

#[track_caller]
fn check(report: &Report, expected: &[&str]) {
    let page = render(report);
    let (_, body) = page.split_once("<body>").unwrap();
    let (body, _) = body.split_once("<script").unwrap();
    let between_tags = body.split('<').filter_map(|tag| tag.split_once('>'));
    let text: String = between_tags.map(|(_, text)| text).collect();
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in expected {
        assert!(text.contains(part), "no {part:?} in {text:?}");
    }
}

fn data_of(page: &str) -> Value {
    let (_, rest) = page.split_once(r#"id="data">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn a_sampled_run_shows_its_interval_gate_and_doubts() {
    let report = typical(&gated());
    check(
        &report,
        &[
            "72.7%",
            "The tests miss 3 edits on 3 lines",
            "43.4% to 90.3%",
            "Score of at least 80% 72.7% failed",
            "11 of 403 mutants",
            "has not been run against 1 survivor.",
        ],
    );
}

#[test]
fn a_run_without_a_score_says_why() {
    check(
        &report_of(Vec::new(), &gated()),
        &["No score", "the changes hold no code to mutate"],
    );
}

#[test]
fn a_gate_that_cannot_vouch_for_the_run_is_inconclusive() {
    let mut report = report_of(boundaries(Status::Killed, 2), &gated());
    check(&report, &["The tests notice every edit", "100.0% passed"]);
    report.skipped = vec![skipped("a.py", SkipKind::Unparsable, "does not parse")];
    check(&report, &["100.0% inconclusive", "could not parse 1 file"]);
}

#[test]
fn a_target_and_an_advisory_gate_show_that_they_fail_nothing() {
    let rules = GateRules {
        target_score: Some(90.0),
        advisory: true,
        ..gated()
    };
    check(
        &typical(&rules),
        &["Target of 90% 72.7% missed", "--advisory lets the run pass"],
    );
}

#[test]
fn a_stale_acceptance_is_announced_and_listed() {
    let mut report = typical(&gated());
    let entry = r#"{"path": "a.py", "statement": "x = 1", "original": "1", "replacement": "2",
        "reason": "any size will do"}"#;
    report.stale_acceptances = vec![serde_json::from_str(entry).unwrap()];
    check(
        &report,
        &["under 1 accepted mutant", "a.py x = 1 · any size will do"],
    );
}

#[test]
fn text_from_the_project_adds_no_markup() {
    let mut report = typical(&gated());
    report.notices.push(String::new());
    report.commit = Some(String::new());
    let tags = render(&report).matches('<').count();
    let mutant = &mut report.mutants[0];
    for text in [
        &mut mutant.hint,
        mutant.original.as_mut().unwrap(),
        &mut report.scope,
        &mut report.notices[0],
        &mut report.skipped[0].path,
        report.commit.as_mut().unwrap(),
        &mut report.packages[0].test_command,
    ] {
        *text = HOSTILE.to_owned();
    }
    let page = render(&report);
    assert_eq!(page.matches('<').count(), tags);
    assert!(!page.contains('\0'));
    assert_eq!(data_of(&page)["mutants"][0]["hint"], HOSTILE);
}

#[test]
fn a_shell_reads_the_path_of_a_rerun_command_as_one_argument() {
    let mut report = report_of(boundaries(Status::Survived, 1), &gated());
    report.mutants[0].path = "-it's $(a) `b`.py".into();
    let data = data_of(&render(&report));
    let words = shlex::split(data["mutants"][0]["rerun"].as_str().unwrap()).unwrap();
    let path = "./-it's $(a) `b`.py";
    assert_eq!(words, ["fang", "run", "--paths", path, "--lines", "19-19"]);
}
