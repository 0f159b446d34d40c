//! The formats that programs read, on hand-built reports.

use std::path::Path;

use serde_json::{Value, json};

use super::example::{boundaries, mutant, report_of, skipped, typical};
use super::*;
use crate::model::{CriticalPath, FileReport, GateRules, MutantReport, SkipKind, Status};
use crate::score;

const HOSTILE: &str =
    "</script> ``` `x` | @octocat #12 \0\x1b[2J %0A,\r\n::error::boom [a](b) {0} <img src=x>";

fn gated() -> GateRules {
    GateRules {
        min_score: Some(80.0),
        ..GateRules::default()
    }
}

fn with_files(mut report: Report) -> Report {
    let files = report.mutants.chunk_by(|a, b| a.path == b.path);
    let file = |mutants: &[MutantReport]| FileReport {
        path: mutants[0].path.clone(),
        language: "python".into(),
        counts: crate::model::Counts::of(mutants.len(), []),
        ..FileReport::default()
    };
    report.files = files.map(file).collect();
    score::tally(&mut report);
    report
}

fn hostile() -> Report {
    let statuses = [Status::Survived, Status::Killed, Status::Ignored];
    let mut mutants = statuses.map(|status| boundaries(status, 1)).concat();
    for m in &mut mutants {
        [m.path, m.line_prefix, m.line_suffix, m.hint] = std::array::from_fn(|_| HOSTILE.into());
        [m.original, m.replacement, m.function, m.detail, m.killed_by] =
            std::array::from_fn(|_| Some(HOSTILE.into()));
    }
    let mut report = report_of(mutants, &gated());
    report.gate_rules.critical_paths = vec![CriticalPath {
        glob: HOSTILE.into(),
        min_score: 90.0,
        warn_only: true,
    }];
    (report.scope, report.notices) = (HOSTILE.into(), vec![HOSTILE.into()]);
    with_files(report)
}

/// One survivor on each of many long lines.
fn crowded() -> Report {
    let code = format!("{} «<» b", "é".repeat(300));
    let survivor = |line| MutantReport {
        path: format!("file{}.py", line % 7),
        region: String::new(),
        ..mutant(Status::Survived, line, &code, "<=")
    };
    with_files(report_of((1..=2000).map(survivor).collect(), &gated()))
}

fn document(format: Format, report: &Report) -> Value {
    serde_json::from_str(&render(format, report).unwrap()).unwrap()
}

#[test]
fn json_formats_give_back_any_text_exactly() {
    let report = hostile();
    assert_eq!(
        document(Format::Json, &report)["mutants"][1]["killed_by"],
        HOSTILE
    );
    assert_eq!(
        document(Format::Survivors, &report)["survivors"][0]["file"],
        HOSTILE
    );
    assert_eq!(
        document(Format::Stryker, &report)["files"][HOSTILE]["mutants"][0]["replacement"],
        HOSTILE
    );
}

#[test]
fn markdown_shows_a_projects_text_only_as_code_or_plain_words() {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
    let mut report = hostile();
    report.skipped = vec![skipped(HOSTILE, SkipKind::Unparsable, HOSTILE)];
    let text = markdown::render(&report);
    assert!(
        !text.contains(|c: char| c != '\n' && c.is_control()),
        "{text:?}"
    );
    assert!(
        !text.lines().any(|line| line.trim_start().starts_with("::")),
        "{text}"
    );
    let (mut in_block, mut in_table) = (false, false);
    let (mut prose, mut cells) = (String::new(), Vec::new());
    for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_block = true,
            Event::End(TagEnd::CodeBlock) => in_block = false,
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => panic!("a link in {text}"),
            Event::Text(words) | Event::Html(words) | Event::InlineHtml(words) if !in_block => {
                prose += &words
            }
            Event::Start(Tag::Table(_)) => in_table = true,
            Event::End(TagEnd::Table) => in_table = false,
            Event::Code(words) if in_table => cells.push(words.to_string()),
            _ => {}
        }
    }
    for danger in ["script>", "<img", "@", "#12", "`", "|", "::error"] {
        assert!(!prose.contains(danger), "{danger} in {prose}");
    }
    assert_eq!(cells, vec![words::clipped(HOSTILE, 200); 2]);
}

#[test]
fn markdown_of_a_gated_run() {
    insta::assert_snapshot!(example::timeless(&markdown::render(&with_files(typical(
        &gated()
    )))));
}

#[test]
fn markdown_fits_a_comment_and_says_what_it_leaves_out() {
    let text = markdown::render(&crowded());
    assert!(text.len() < 65_536);
    assert_eq!(text.matches("| `file").count(), 5);
    let hidden = 2000 - text.matches("```diff").count();
    assert!(text.contains(&format!(
        "</details>\n\nThere is no room here for {hidden} findings"
    )));
}

#[test]
fn each_annotation_is_one_escaped_line() {
    let mut report = hostile();
    report.project_path = "services/shop".into();
    let text = annotations::render(&report);
    let lines = Vec::from_iter(text.split_terminator(['\n', '\r']));
    assert_eq!(lines.len(), 2, "{text}");
    assert_eq!(
        lines[0],
        "::error title=fang::Mutation score: 50.0%25 (threshold: 80%25) — FAIL"
    );
    let (properties, _) = lines[1][2..].split_once("::").unwrap();
    assert!(properties.starts_with("warning file=services/shop/</script>"));
    assert!(properties.contains("%250A%2C%0D%0A%3A%3Aerror%3A%3Aboom"));
    assert_eq!(properties.split(',').count(), 3);
}

#[test]
fn annotations_stay_within_ten_a_level() {
    let text = annotations::render(&crowded());
    assert_eq!(text.matches("::warning ").count(), 10);
    assert!(text.ends_with("::notice title=fang::The full report has 1990 more findings.\n"));
}

#[test]
fn sarif_ranks_a_failed_gate_survivors_and_timeouts() {
    let mut report = typical(&gated());
    report.project_path = "my shop".into();
    let sarif = document(Format::Sarif, &report);
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    let levels = Vec::from_iter(
        results
            .iter()
            .map(|result| result["level"].as_str().unwrap()),
    );
    assert_eq!(levels, ["error", "warning", "warning", "warning", "note"]);
    let place = json!({
        "artifactLocation": {"uri": "my%20shop/shop/inventory.py"},
        "region": {"startLine": 19, "startColumn": 18, "endLine": 19, "endColumn": 19},
    });
    assert_eq!(results[1]["locations"][0]["physicalLocation"], place);
}

#[test]
fn sarif_keeps_to_githubs_limit_and_drops_the_least_urgent_results() {
    let mut report = typical(&gated());
    let timeout = report
        .mutants
        .iter()
        .find(|it| it.status == Status::Timeout);
    report
        .mutants
        .extend(vec![timeout.unwrap().clone(); 25_000]);
    let run = &document(Format::Sarif, &report)["runs"][0];
    let results = run["results"].as_array().unwrap();
    assert_eq!(
        (results.len(), &results[3]["level"]),
        (25_000, &json!("warning"))
    );
    assert!(run["invocations"].to_string().contains("25000 of 25005"));
}

#[test]
fn a_sarif_message_holds_no_link_and_no_placeholder() {
    let sarif = document(Format::Sarif, &hostile());
    let message = sarif["runs"][0]["results"][1]["message"]["text"].as_str();
    assert!(message.unwrap().contains(r"\[a\](b) {{0}}"), "{message:?}");
}

#[test]
fn strykers_formula_gives_the_same_score() {
    let report = with_files(typical(&gated()));
    let stryker = document(Format::Stryker, &report);
    let mutants = stryker["files"]["shop/inventory.py"]["mutants"]
        .as_array()
        .unwrap();
    let count = |statuses: [&str; 2]| {
        mutants
            .iter()
            .filter(|m| statuses.iter().any(|s| m["status"] == *s))
            .count()
    };
    assert_eq!(count(["Killed", "Timeout"]), report.counts.detected());
    assert_eq!(
        count(["Survived", "NoCoverage"]),
        report.counts.undetected()
    );
}

#[test]
fn the_survivors_document_has_exactly_its_keys() {
    let mutants = [
        boundaries(Status::Survived, 1),
        boundaries(Status::Timeout, 2),
        boundaries(Status::Unviable, 1),
    ];
    let expected = json!({
        "schema_version": "1.0", "tool": "fang", "run_timestamp": "2026-01-31T12:00:00Z",
        "mutation_score": 66.67, "total_mutants": 3, "killed": 2, "survived": 1,
        "survivors": [{
            "id": "mutant-001", "file": "shop/inventory.py", "line": 19, "mutator": "comparison",
            "original": "if count > available:", "mutated": "if count >= available:", "status": "Survived",
        }],
    });
    assert_eq!(
        document(Format::Survivors, &report_of(mutants.concat(), &gated())),
        expected
    );
}

#[test]
fn a_badge_is_green_only_for_a_good_score_that_can_be_trusted() {
    let mut report = report_of(boundaries(Status::Killed, 2), &gated());
    let badge = badge::render(&report);
    assert!(badge.contains(">100.0%<") && badge.contains("#1a7f37"));
    (report.partial, report.interrupted) = (true, true);
    let badge = badge::render(&report);
    assert!(badge.contains(">100.0% (partial)<") && !badge.contains("#1a7f37"));
}

#[test]
fn an_interval_is_rounded_once() {
    // The upper bound is 43.448, which the JSON report holds as 43.45.
    let mut report = report_of(boundaries(Status::Survived, 5), &gated());
    report.counts.in_scope = 50;
    score::tally(&mut report);
    let terminal = terminal::report(&report, &terminal::View::default());
    for text in [terminal, html::render(&report), markdown::render(&report)] {
        assert!(text.contains("0.0% to 43.4%"), "{text}");
    }
}

#[test]
fn the_published_schemas_are_current() {
    let schemas = [
        ("report.json", schemars::schema_for!(Report)),
        ("config.json", crate::settings::config_schema()),
    ];
    for (name, schema) in schemas {
        let path = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("docs/schema")
            .join(name);
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            std::fs::write(&path, json::document(&schema).unwrap()).unwrap();
        }
        let published: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        assert!(
            published == *schema.as_value(),
            "{name} is out of date: run `UPDATE_SCHEMAS=1 cargo test --lib schemas`"
        );
    }
}

#[test]
fn every_format_for_people_shows_why_a_mutant_survived() {
    let mut mutants = boundaries(Status::Survived, 1);
    mutants[0].why = Some(crate::model::Why {
        kind: crate::model::WhyKind::NeverDiffered,
        detail: "4 evaluations".into(),
    });
    let report = with_files(report_of(mutants, &gated()));
    let formats = [
        Format::Html,
        Format::Markdown,
        Format::Sarif,
        Format::Stryker,
    ];
    let rendered = formats.map(|format| render(format, &report).unwrap());
    for text in rendered.into_iter().chain([annotations::render(&report)]) {
        assert!(text.contains("4 evaluations"), "{text}");
    }
}

#[test]
fn many_exemptions_fit_the_limits_of_annotations_and_comments() {
    use crate::model::{Exemption, ExemptionKind};
    let mut report = report_of(boundaries(Status::Survived, 1), &gated());
    let exemption = |line| {
        let detail = format!("ignores it: <b>@team</b> {}", "why ".repeat(70));
        Exemption::new(ExemptionKind::Code, "../a.py", Some(line), detail)
    };
    report.exemptions = (1..=300).map(exemption).collect();
    report.project_path = "apps/shop".into();
    let commands = annotations::render(&report);
    assert_eq!(commands.matches("::notice ").count(), 10);
    assert!(commands.contains("file=apps/a.py,line=9,") && commands.contains("a.py:300 "));
    let comment = render(Format::Markdown, &report).unwrap();
    assert!(comment.contains("- `apps/a.py:1` ignores it: `<b>@team</b>` why"));
    assert!(comment.contains("more; the HTML report has all") && comment.contains("```diff"));
    let page = render(Format::Html, &report).unwrap();
    assert!(page.contains("a.py:300 ") && !page.contains("<b>@team"));
}
