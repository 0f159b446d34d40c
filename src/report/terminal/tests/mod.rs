//! The terminal's view of hand-built reports.

mod closing_lines;
mod edits;

use insta::assert_snapshot;

use super::theme::columns;
use super::*;
use crate::model::{Check, Counts, Diagnosis, Error, GateRules, Health, Problem, SkipKind, Status};
use crate::report::example::{boundaries, package, report_of, skipped, timeless, typical};

fn gated(min_score: f64) -> GateRules {
    GateRules {
        min_score: Some(min_score),
        ..GateRules::default()
    }
}

fn themed(theme: Theme) -> String {
    let view = View {
        theme,
        verbosity: Verbosity::Verbose,
        ..View::default()
    };
    report(&typical(&gated(80.0)), &view)
}

#[test]
fn a_gated_run() {
    let view = View::default();
    assert_snapshot!(timeless(&report(&typical(&gated(80.0)), &view)));
}

#[test]
fn a_verbose_run_on_a_narrow_ascii_terminal() {
    let text = themed(Theme {
        color: false,
        ascii: true,
        width: Some(48),
    });
    assert!(
        text.is_ascii() && text.lines().all(|line| line.len() <= 48),
        "{text}"
    );
    assert_snapshot!(timeless(&text));
}

#[test]
fn colour_changes_no_word_and_no_line_break() {
    let [plain, coloured] = [false, true].map(|color| {
        themed(Theme {
            color,
            ascii: false,
            width: Some(48),
        })
    });
    assert!(!plain.contains('\x1b'));
    assert!(
        coloured.contains("\x1b[1m\x1b[7m\x1b[32m>=\x1b[0m"),
        "{coloured:?}"
    );
    let stripped = anstream::adapter::strip_str(&coloured).to_string();
    let without_marks: Vec<_> = plain.lines().filter(|line| !line.contains('^')).collect();
    assert_eq!(stripped.lines().collect::<Vec<_>>(), without_marks);
}

#[test]
fn a_partial_run_of_two_packages_with_errors() {
    let view = View::default();
    let mut mutants = [Status::Error, Status::Killed, Status::NotRun]
        .map(|s| boundaries(s, 1))
        .concat();
    mutants[0].detail = Some("the worker died\nNo space left on device".into());
    let mut run = report_of(mutants, &gated(80.0));
    run.partial = true;
    run.packages.push(package("warehouse", Counts::default()));
    run.skipped = vec![skipped(
        "shop/legacy.py",
        SkipKind::Unparsable,
        "does not parse: expected `:`",
    )];
    assert_snapshot!(timeless(&report(&run, &view)));
}

#[test]
fn an_empty_result_explains_itself() {
    let view = View::default();
    let mut run = report_of(Vec::new(), &gated(80.0));
    let page = |n| {
        skipped(
            &format!("docs/{n}.md"),
            SkipKind::Unsupported,
            "not Python or Rust",
        )
    };
    run.skipped = (1..=7).map(page).collect();
    run.skipped
        .push(skipped("shop/cart.py", SkipKind::Filtered, "logging"));
    assert_snapshot!(timeless(&report(&run, &view)));
}

#[test]
fn the_limit_is_shared_and_says_what_it_hides() {
    let mut mutants = [
        boundaries(Status::Unreached, 4),
        boundaries(Status::Survived, 22),
        boundaries(Status::Killed, 1),
    ]
    .concat();
    for (line, mutant) in (1..).zip(&mut mutants[1..]) {
        mutant.line = Some(100 + line);
    }
    mutants[0].line = Some(101);
    let run = report_of(mutants, &GateRules::default());
    for (limit, shown, remark) in [
        (None, 20, Some("Not shown: 5 more findings with 6 mutants.")),
        (
            Some(24),
            24,
            Some("Not shown: 1 more finding with 1 mutant."),
        ),
        (Some(0), 25, None),
    ] {
        let text = report(
            &run,
            &View {
                limit,
                ..View::default()
            },
        );
        assert_eq!(text.matches("shop/inventory.py:").count(), shown);
        let said = text
            .lines()
            .find_map(|line| line.strip_suffix(" Use --limit 0 to see all."));
        assert_eq!(said, remark);
    }
}

#[test]
fn a_plan() {
    let view = View::default();
    let mut run = typical(&gated(80.0));
    run.mutants.truncate(6);
    run.mutants
        .iter_mut()
        .for_each(|mutant| mutant.status = Status::NotRun);
    run.mutants[3].status = Status::Unviable;
    assert_snapshot!(plan(&run, &view));
}

#[test]
fn text_from_the_project_cannot_steer_the_terminal() {
    let hostile = || "a\x1b[2J\x1b]0;x\x07\r\0\u{9b}\u{202e}z".to_owned();
    let mut run = report_of(
        [Status::Survived, Status::Error]
            .map(|s| boundaries(s, 1))
            .concat(),
        &GateRules::default(),
    );
    for m in &mut run.mutants {
        [m.path, m.line_prefix, m.line_suffix, m.hint] = std::array::from_fn(|_| hostile());
        [m.original, m.replacement] = std::array::from_fn(|_| Some(hostile()));
    }
    run.mutants[0].function = Some(hostile());
    run.mutants[1].detail = Some(hostile());
    run.scope = hostile();
    run.packages.push(package(&hostile(), Counts::default()));
    run.packages[0].test_command = hostile();
    run.skipped = [SkipKind::Unparsable, SkipKind::Test]
        .map(|kind| skipped(&hostile(), kind, &hostile()))
        .into();
    let failure = Problem {
        lacks_tests: false,
        cause: hostile(),
        next_step: hostile(),
        output: Some(hostile()),
    };
    let view = View {
        verbosity: Verbosity::Verbose,
        ..View::default()
    };
    for text in [
        report(&run, &view),
        plan(&run, &view),
        notice(&hostile(), view.theme),
        problem(&failure, view.theme),
        checks(
            &diagnosis(&[Check::failed(
                &hostile(),
                Health::Broken,
                &failure.clone().into(),
            )]),
            view.theme,
        ),
    ] {
        assert!(text.contains(r"a\u{1b}[2J"), "{text:?}");
        assert!(
            !text.contains(|c: char| c != '\n' && c.is_control() || c == '\u{202e}'),
            "{text:?}"
        );
    }
}

#[test]
fn an_error_is_cause_then_the_tail_of_the_output_then_next_step() {
    let output = (1..=100)
        .map(|n| format!("\x1b[31mline {n}\x1b[0m\r\n"))
        .collect();
    let failure = Problem {
        lacks_tests: false,
        cause: "2 tests fail".into(),
        next_step: "Fix them.".into(),
        output: Some(output),
    };
    let text = problem(&failure, Theme::default());
    assert!(
        text.starts_with("error: 2 tests fail\n  │ (20 earlier lines left out)\n  │ line 21\n"),
        "{text}"
    );
    assert!(text.ends_with("  │ line 100\n next: Fix them.\n"), "{text}");
}

fn diagnosis(checks: &[Check]) -> Diagnosis {
    Diagnosis {
        checks: checks.to_vec(),
        detection: None,
    }
}

#[test]
fn a_diagnosis() {
    let found = [
        Check::ok("config", ".fang.json is valid"),
        Check::failed(
            "git",
            Health::Warning,
            &Error::new("no repository", "Use --all."),
        ),
        Check::failed(
            "python",
            Health::Broken,
            &Error::new("no interpreter", "Name one with --python."),
        ),
    ];
    assert_snapshot!(checks(&diagnosis(&found), Theme::default()));
}

#[test]
fn only_the_mutants_set_aside_for_a_write_are_listed_without_verbose() {
    let mut mutants = boundaries(Status::Ignored, 2);
    mutants[0].detail = Some("accepted: equivalent".into());
    mutants[1].detail = Some(format!(
        "{}/data/a",
        crate::model::MutantReport::REFUSED_WRITE
    ));
    let run = report_of(mutants, &gated(80.0));
    let text = report(&run, &View::default());
    assert!(
        text.contains("Set aside (1)") && !text.contains("equivalent"),
        "{text}"
    );
    assert!(text.contains("fang refused its write to /data/a"), "{text}");
    assert!(text.ends_with("INCONCLUSIVE\n"), "{text}");
    let verbose = View {
        verbosity: Verbosity::Verbose,
        ..View::default()
    };
    assert_eq!(report(&run, &verbose).matches("/data/a").count(), 1);
}
