//! The edits that need to know a pattern, a declaration or a well-known method.

use super::*;
use crate::model::Operator::{Boolean, Call, Conditional, Constant, Statement};

/// As `check`, behind some declarations.
#[track_caller]
fn check_with(items: &str, operator: Operator, code: &str, expected: &[&str]) {
    let wrap = |code: &str| format!("{items} fn f() {{ {code} }}");
    let own = edited(&wrap(code), operator)
        .into_iter()
        .filter(|it| it.starts_with(items));
    assert_eq!(
        Vec::from_iter(own),
        Vec::from_iter(expected.iter().map(|it| wrap(it)))
    );
}

#[test]
fn each_operand_is_dropped_once() {
    check(Boolean, "a && b && c", &["a && b", "b && c", "a && c"]);
    check(Boolean, "a || b || b", &["b || b", "a || b"]);
    let forced = edited_where("fn f() { if a && b {} }", Conditional, |by| by.is_none());
    assert_eq!(forced, ["fn f() { if false {} }"]);
}

#[test]
fn a_variant_becomes_the_next_one_without_fields() {
    let items = "enum E { A, B(u8), #[cfg(x)] C, D } enum One { A }";
    check_with(
        items,
        Constant,
        "g(m::E::A, E::D)",
        &["g(m::E::D, E::D)", "g(m::E::A, E::A)"],
    );
    check_with(
        items,
        Constant,
        "(E::B(a), One::A, Theirs::A); match a { E::A => {} }",
        &[],
    );
    check(
        Constant,
        "(Ordering::Less, Ordering::SeqCst)",
        &["(Ordering::Greater, Ordering::SeqCst)"],
    );
    let text = "enum E { A, B } impl E { fn f() -> Self { Self::A } }";
    assert_eq!(edited(text, Constant), [text.replace("::A", "::B")]);
}

#[test]
fn an_alternative_is_dropped_or_goes_to_another_arms_body() {
    check(
        Conditional,
        "matches!(a, S(A | B))",
        &["matches!(a, S(B))", "matches!(a, S(A))"],
    );
    check(
        Conditional,
        "match a { A | B => 1, _ => 2 }",
        &["match a { B => 1, _ => 2 }", "match a { A => 1, _ => 2 }"],
    );
    check(
        Conditional,
        "match a { A | B => 1, C => 2 }",
        &[
            "match a { A => 2, B => 1, C => 2 }",
            "match a { B => 2, A => 1, C => 2 }",
        ],
    );
}

#[test]
fn an_arm_without_mutants_takes_a_body_that_needs_no_names() {
    check(
        Conditional,
        "match a { A(b) => { b } B => y, C => todo!() }",
        &["match a { A(b) => { y } B => y, C => todo!() }"],
    );
}

#[test]
fn a_pattern_in_a_condition_never_matches() {
    check(Conditional, "if let A(b) = a { b } else { c }", &["{ c }"]);
    check(Conditional, "if let A(b) = a { g(b) }", &["{}"]);
    check(Conditional, "if let Err(b) = a { warn!(b); }", &[]);
    check(
        Conditional,
        "let A(b) = g() else { return };",
        &[
            "let A(b) = (if true { return } else { g() }) else { return };",
            "let A(b) = g() else { unreachable!() };",
        ],
    );
    check(Conditional, "let A(b) = g() else { panic!() };", &[]);
}

#[test]
fn a_link_of_a_chain_loses_its_effect() {
    check(Conditional, "a.filter(|b| b.c)", &["a.filter(|b| true)"]);
    check(
        Call,
        "a.filter(g).skip(n).take(m)",
        &[
            "a.filter(g).skip(n).take(!0)",
            "a.filter(g).skip(0).take(m)",
            "a.skip(n).take(m)",
        ],
    );
    check(Call, "repeat(a).take(n)", &[]);
    check(Call, "a.round()", &["a"]);
    check(Call, "a.trim().len()", &["a.len()"]);
    check(Call, "a.clamp(b, c)", &["a.min(c)", "a.max(b)"]);
    check(Call, "a.min(b)", &["a.max(b)", "a"]);
    check(
        Call,
        "a.cmp(b).then(c)",
        &["a.cmp(b)", "a.cmp(b).reverse().then(c)"],
    );
    check(Call, "a.then(g)", &[]);
}

#[test]
fn a_builder_loses_each_call_that_hands_it_on() {
    let items = "impl B { fn n(mut self, a: u8) -> Self { self } fn m(&mut self) -> &mut B { self } fn build(self) -> Self { self } }";
    check_with(
        items,
        Call,
        "b.n(a).m().build()",
        &["b.n(a).build()", "b.m().build()"],
    );
    check_with(items, Call, "b.m(); b.n(a, c)", &[]);
    check(Call, "C::new().arg(a).status()", &["C::new().status()"]);
}

#[test]
fn a_variable_loses_an_assignment_only_if_it_has_a_value_without() {
    check(Statement, "let mut a = b; a = c;", &["let mut a = b; "]);
    check(
        Statement,
        "a += b; while c { a -= b; }",
        &[" while c { a -= b; }"],
    );
    check(Statement, "let mut a; a = c; { let mut a = b; }", &[]);
}

#[test]
fn a_macro_of_the_project_is_dropped_unless_it_declares_or_leaves() {
    let items = "macro_rules! check { ($a:expr) => { if $a { return; } } }
        macro_rules! bind { ($a:ident) => { let $a = b; } }
        macro_rules! leave { () => { return; } }";
    check_with(
        items,
        Statement,
        "check!(a); bind!(b); leave!();",
        &[" bind!(b); leave!();"],
    );
}

#[test]
fn letters_and_bytes_change() {
    check(
        Constant,
        "(a >= 'a', b'9', ',')",
        &[
            "(a >= '`', b'9', ',')",
            "(a >= 'a', b':', ',')",
            "(a >= 'a', b'9', 'x')",
        ],
    );
    check(
        Constant,
        r#"(b"ab", b"", b"\n")"#,
        &[r#"(b"xb", b"", b"\n")"#],
    );
}

#[test]
fn a_changed_limit_asks_for_the_value_that_only_one_of_the_two_passes() {
    for (code, input) in [
        ("a > 1.5", "2.5"),
        ("a < 1.5", "1.5"),
        ("a <= 255", "255"),
        ("9 > a", "8"),
        ("a > ' '", "'x'"),
        ("a == 3", "3"),
    ] {
        let (_, found) = found(&format!("fn f() {{ {code} }}"), &Default::default());
        let (change, _) = found
            .proposals
            .iter()
            .find(|it| it.0.operator == Constant)
            .unwrap();
        assert!(
            change.hint.contains(&format!("exactly `{input}`")),
            "{code}: {}",
            change.hint
        );
    }
}

#[test]
fn the_fill_of_a_buffer_stays_only_if_it_is_surely_overwritten() {
    for next in [
        "r.read_exact(&mut a).ok()?;",
        "r.read_exact(&mut a).await.unwrap();",
        "a.copy_from_slice(b);",
    ] {
        check(Constant, &format!("let mut a = vec![0; n]; {next}"), &[]);
    }
    check(Constant, "c.encode_utf8(&mut [0; 4])", &[]);
    for next in [
        "r.read_exact(&mut a).ok();",
        "r.read(&mut a)?;",
        "r.read_exact(&mut a[b..])?;",
        "a.fill(a[b]);",
    ] {
        let code = |fill| format!("let mut a = [{fill}; 4]; {next}");
        check(Constant, &code(0), &[&code(1)]);
    }
}
