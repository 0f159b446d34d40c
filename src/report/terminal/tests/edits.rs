//! Before and after.

use super::super::edit::{Change, on_one_line};
use super::*;

fn shown(code: &str, replacement: &str, theme: Theme) -> String {
    let mut page = Page::new(theme);
    Change::of(&crate::report::example::mutant(
        Status::Survived,
        1,
        code,
        replacement,
    ))
    .write(&mut page, "");
    page.finish()
}

#[track_caller]
fn check(code: &str, replacement: &str, expected: &[&str]) {
    let text = shown(
        code,
        replacement,
        Theme {
            width: Some(40),
            ..Theme::default()
        },
    );
    assert_eq!(text.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn only_the_tokens_that_differ_are_marked() {
    check(
        "\tif «a > b»:",
        "a >= b",
        &["- if a > b:", "+ if a >= b:", "       ^^"],
    );
    check("«max(a)»", "min(a)", &["- max(a)", "+ min(a)", "  ^^^"]);
    check("if «not a»:", "a", &["- if not a:", "+ if a:", "     ^"]);
}

#[test]
fn wide_characters_keep_the_marks_aligned() {
    check("'茶' «+» x", "-", &["- '茶' + x", "+ '茶' - x", "       ^"]);
}

#[test]
fn a_long_line_is_cut_around_the_change() {
    let code = format!("{} «<» {}", "a".repeat(90), "b".repeat(90));
    check(
        &code,
        "<=",
        &[
            "- …aaaaaaaaaaaaaaaaaaaaaaaaa < bbbbbbbb…",
            "+ …aaaaaaaaaaaaaaaaaaaaaaaaa <= bbbbbbb…",
            "                             ^^",
        ],
    );
}

#[test]
fn lines_that_both_sides_share_are_left_out() {
    let expected = ["- b and c,", "+ b or c,", "    ^^"];
    check(
        "x = «f(\n    a,\n    b and c,\n)»",
        "f(\n    a,\n    b or c,\n)",
        &expected,
    );
}

#[test]
fn many_lines_are_counted_and_keep_their_indentation() {
    let code = "    «send(\n        a,\n        b,\n        c,\n        d,\n    )»";
    let expected = [
        "- send(",
        "-     a,",
        "-     b,",
        "-     c,",
        "- (2 more lines)",
        "+ pass",
    ];
    check(code, "pass\n\n\n\n\n", &expected);
}

#[test]
fn code_fits_at_every_width() {
    let long = "茶x ".repeat(60);
    let codes = [
        format!("{long}«{long}»{long}"),
        format!("«{long}\n{}y»", " ".repeat(200)),
        "«»".into(),
    ];
    for (width, ascii) in (20..100).flat_map(|width| [(width, false), (width, true)]) {
        for code in &codes {
            let text = shown(
                code,
                "z",
                Theme {
                    color: false,
                    ascii,
                    width: Some(width),
                },
            );
            assert!(
                text.lines().all(|line| columns(line) <= width),
                "{width}: {text}"
            );
        }
    }
}

#[test]
fn a_listed_edit_is_a_whole_expression_or_marks_its_cuts() {
    let listed = |code, replacement, expression: Option<[&str; 2]>, room| {
        let mut mutant = crate::report::example::mutant(Status::NotRun, 1, code, replacement);
        mutant.expression = expression.map(|[original, mutated]| crate::model::Rewrite {
            original: original.into(),
            mutated: mutated.into(),
        });
        on_one_line(Theme::default(), &mutant, room)
    };
    assert_eq!(
        listed("«x.to_vec()»", "Vec::new()", None, 80),
        "x.to_vec() → Vec::new()"
    );
    assert_eq!(
        listed("«check(x)»", "Ok(())", None, 80),
        "check(x) → Ok(())"
    );
    assert_eq!(
        listed("A = 2 «*» 3", "/", None, 80),
        "A = 2 * 3 → A = 2 / 3"
    );
    let call = Some(["price.max(3).pow(exponent)", "price.pow(exponent)"]);
    assert_eq!(
        listed("price«.max(3)»", "", call, 80),
        "price.max(3).pow(exponent) → price.pow(exponent)"
    );
    assert_eq!(
        listed("price«.max(3)»", "", call, 38),
        "price.max(3).pow(exp… → price.pow(exp…"
    );
}
