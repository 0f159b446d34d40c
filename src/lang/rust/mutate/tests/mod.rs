mod everyday_bugs;
mod filters;
mod names;
mod placements;
mod proposals;

use super::*;
use crate::model::{Edit, Filter, Operator, Redundancy};

fn found(text: &str, settings: &MutationSettings) -> (Source, Found) {
    let source = Source::from_text("lib.rs", text);
    let found = find(&source, &Declarations::default(), settings, false).unwrap();
    (source, found)
}

/// The whole text after each edit of one operator that no other of it subsumes.
fn edited(text: &str, operator: Operator) -> Vec<String> {
    edited_where(text, operator, |redundancy| {
        ![
            Some(Redundancy::SubsumedBy(operator)),
            Some(Redundancy::Equivalent),
            Some(Redundancy::Filtered),
        ]
        .contains(&redundancy)
    })
}

/// Every edit of any operator must parse.
fn edited_where(
    text: &str,
    operator: Operator,
    is_made: impl Fn(Option<Redundancy>) -> bool,
) -> Vec<String> {
    // The examples stand in a private function, whose assertions would all be declined.
    let settings = MutationSettings {
        disabled_filters: [Filter::Invariants].into(),
        ..MutationSettings::default()
    };
    let (source, found) = found(text, &settings);
    let mut texts = Vec::new();
    for (change, _) in found.proposals {
        let (span, text) = (change.span, change.replacement);
        let after = source.edited(vec![Edit { span, text }]);
        assert!(syntax::with_file(&after, |_| ()).is_ok(), "{after}");
        texts.extend((change.operator == operator && is_made(change.redundancy)).then_some(after));
    }
    texts
}

#[track_caller]
fn check(operator: Operator, code: &str, expected: &[&str]) {
    let wrap = |code: &str| format!("fn f() {{ {code} }}");
    assert_eq!(
        edited(&wrap(code), operator),
        Vec::from_iter(expected.iter().map(|it| wrap(it)))
    );
}

/// The values that replace the one body in `items` that reads `BODY`.
#[track_caller]
fn check_body(items: &str, expected: &[&str]) {
    let expected = expected.iter().map(|value| items.replace("BODY", value));
    assert_eq!(edited(items, Operator::Body), Vec::from_iter(expected));
}

#[track_caller]
fn check_declined(filter: Filter, code: &str) {
    let text = format!("fn f() -> ! {{ {code} }}");
    let mut settings = MutationSettings {
        skip_calls: vec!["metrics::*".to_owned(), "cache.warm".to_owned()],
        ..MutationSettings::default()
    };
    let (_, filtered) = found(&text, &settings);
    assert!(filtered.proposals.is_empty(), "{:?}", filtered.proposals);
    assert!(filtered.declined.iter().any(|it| it.filter == filter));
    settings.disabled_filters.insert(filter);
    assert!(!found(&text, &settings).1.proposals.is_empty());
}

#[test]
fn a_comparison_shifts_its_boundary_and_is_negated() {
    check(Operator::Comparison, "a < b", &["a <= b", "a >= b"]);
    check(Operator::Comparison, "a == b", &["a != b"]);
}

#[test]
fn a_struct_without_a_default_is_returned_with_empty_fields() {
    let user = "struct U { id: u32, name: String, boss: Option<u32> }";
    let fields = "{ id: 0, name: Default::default(), boss: None }";
    check_body(
        &format!("{user} type Res<T> = Result<T, E>; fn f(u: &U) -> Res<U> {{ BODY }}"),
        &[&format!("Ok(U {fields})")],
    );
    check_body(
        &format!("{user} impl U {{ fn f(&self) -> Self {{ BODY }} }}"),
        &[&format!("Self {fields}")],
    );
    for items in [
        "struct U { id: u32 } fn f() -> U { BODY }",
        "struct U { id: u32 } fn f(a: A) -> U { U{id: 0} }",
        "struct U { id: u32 } fn f(a: A) -> U { U::empty() }",
        "struct U { id: u32 } fn f<U>(a: U) -> U { BODY }",
        "struct U { id: u32, at: Instant } fn f(a: A) -> U { BODY }",
        "struct U { #[cfg(unix)] id: u32 } fn f(a: A) -> U { BODY }",
        "struct U(u32); fn f(a: A) -> U { BODY }",
        "mod m { pub struct U { id: u32 } } fn f(a: A) -> U { BODY }",
    ] {
        check_body(items, &[]);
    }
}

#[test]
fn a_range_gains_or_loses_its_end() {
    check(
        Operator::Comparison,
        "(a..b, a..=b, a..)",
        &["(a..=b, a..=b, a..)", "(a..b, a..b, a..)"],
    );
    check(
        Operator::Comparison,
        "matches!(c, 'a'..='z')",
        &["matches!(c, 'a'..'z')"],
    );
    check(Operator::Comparison, "match c { ..=A => x, B.. => y }", &[]);
}

#[test]
fn a_new_operator_never_regroups_its_neighbours() {
    for (code, expected) in [
        ("a && b && c", ["a && b || c", "(a || b) && c"]),
        ("a || b || c", ["(a || b) && c", "a && b || c"]),
        ("a || b && c", ["a && (b && c)", "a || (b || c)"]),
    ] {
        let wrap = |code: &str| format!("fn f() {{ {code} }}");
        let swaps = edited_where(&wrap(code), Operator::Boolean, |by| by.is_some());
        assert_eq!(swaps, expected.map(wrap));
    }
    check(
        Operator::Arithmetic,
        "a ^ b & c",
        &["a | b & c", "a ^ (b | c)"],
    );
}

#[test]
fn new_text_does_not_fuse_with_its_neighbours() {
    check(
        Operator::Comparison,
        "a as u8 <= b",
        &["(a as u8) < b", "a as u8 > b"],
    );
    check(Operator::Comparison, "a>=-b", &["a>-b", "a< -b"]);
    check(Operator::Arithmetic, "a**b", &["a/ *b"]);
    check(Operator::Boolean, "return!a", &["return a"]);
}

#[test]
fn arithmetic_that_could_not_compile_or_would_not_differ_is_left_alone() {
    check(Operator::Arithmetic, r#"name + "s" + rest"#, &[]);
    check(
        Operator::Arithmetic,
        "(a * 1, b + 0, c * 1f32, d - 0_u8)",
        &[],
    );
    check(Operator::Arithmetic, "a * -1.0", &["a * 1.0"]);
    check(Operator::Arithmetic, "a += -b", &["a -= -b", "a += b"]);
}

#[test]
fn constants_stay_in_their_base_and_type() {
    check(Operator::Constant, "0x0f_u8", &["0x10u8"]);
    check(Operator::Constant, "255", &["254"]);
    check(Operator::Constant, "0.1f32", &["0.2f32"]);
    check(
        Operator::Constant,
        r#"(" ", "")"#,
        &[r#"("", "")"#, r#"(" ", "fang")"#],
    );
    check(Operator::Constant, "[t.0; 4] as [T<3>; 4]", &[]);
}

#[test]
fn no_edit_repeats_what_a_comparison_mutant_does() {
    check(Operator::Constant, "a < 10", &["a < 9"]);
    check(Operator::Constant, "a <= 10", &["a <= 11"]);
    check(Operator::Constant, "a..10", &["a..9"]);
    check(Operator::Boolean, "!(a == b)", &[]);
}

#[test]
fn conditions_and_guards_are_forced_unless_they_bind_names() {
    check(
        Operator::Conditional,
        "if(a){}",
        &["if true{}", "if false{}"],
    );
    check(Operator::Conditional, "if true {}", &["if false {}"]);
    check(Operator::Conditional, "while a {}", &["while false {}"]);
    check(Operator::Conditional, "if let A = a && b {}", &[]);
    check(Operator::Boolean, "if let A = a && b && c {}", &[]);
    check(
        Operator::Conditional,
        "match a { A if b => 1, B => 2 }",
        &[
            "match a { A if true => 1, B => 2 }",
            "match a { A if false => 1, B => 2 }",
        ],
    );
}

#[test]
fn an_arm_is_dropped_only_where_another_takes_over() {
    check(
        Operator::Conditional,
        "match a { A => x, _ => y }",
        &["match a {  _ => y }"],
    );
    check(
        Operator::Conditional,
        "match a { Some(b) => 1, None => 2 }",
        &[],
    );
}

#[test]
fn effects_are_dropped_but_no_variable_is_left_unset() {
    check(
        Operator::Statement,
        "a.b()?; c = d; e.f = g;",
        &[" c = d; e.f = g;", "a.b()?; c = d; "],
    );
    check(
        Operator::Statement,
        "for a in b { continue }",
        &["for a in b { break }"],
    );
    check(Operator::Statement, "loop { continue }", &[]);
}

#[test]
fn calls_become_their_opposites() {
    check(Operator::Call, "a.is_some()", &["a.is_none()"]);
    check(Operator::Call, "a.rev().next()", &["a.next()"]);
    check(
        Operator::Call,
        "(cmp::min(a, b), min(a, b))",
        &["(cmp::max(a, b), min(a, b))"],
    );
    check(Operator::Call, "S { a: b, ..c }", &["S {  ..c }"]);
}

#[test]
fn arguments_of_known_macros_are_mutated_but_not_their_format_strings() {
    check(
        Operator::Constant,
        r#"write!(f, "{x}", x = 1)"#,
        &[r#"write!(f, "{x}", x = 2)"#],
    );
    check(Operator::Arithmetic, "vec![a; b + c]", &["vec![a; b - c]"]);
    check(Operator::Arithmetic, "unknown!(b + c)", &[]);
}

#[test]
fn a_body_becomes_a_value_of_its_type() {
    check_body("fn f() { BODY }", &[""]);
    check_body(
        "fn f() -> io::Result<Option<bool>> { BODY }",
        &["Ok(None)", "Ok(Some(false))", "Ok(Some(true))"],
    );
    check_body("fn f() -> (u8, Vec<T>) { BODY }", &["(0, Vec::new())"]);
    check_body(
        "impl I for S { type A = u8; fn f() -> Self::A { BODY } }",
        &["0", "1"],
    );
    check_body(
        "#[derive(Default)] struct S; impl S { fn f() -> Self { BODY } }",
        &["Default::default()"],
    );
}

#[test]
fn hints_ask_for_no_result_or_effect_that_the_code_lacks() {
    for (text, hint) in [
        (
            "fn fmt(f: &mut Formatter) -> std::fmt::Result { a }",
            "Add a test that checks the text that `fmt` writes.",
        ),
        (
            "fn save() -> Result<(), E> { a }",
            "Add a test that checks an effect or an error of `save`.",
        ),
        (
            "fn f() { assert!(a); b }",
            "Add a test that makes `assert!(a)` panic, or accept the mutant if no input can.",
        ),
    ] {
        let (_, found) = found(text, &MutationSettings::default());
        let hints = Vec::from_iter(found.proposals.iter().map(|it| it.0.hint.as_str()));
        assert!(hints.contains(&hint), "{hints:?}");
    }
}

#[test]
fn a_body_is_kept_where_no_value_is_known_to_fit() {
    check_body("struct S; fn f() -> S { BODY }", &[]);
    check_body("fn f() -> Result<SystemTime, E> { BODY }", &[]);
    check_body("fn f<T>() -> T { BODY }", &[]);
    check_body("const fn f() -> Other { BODY }", &[]);
    check_body("impl Default for S { fn default() -> Self { BODY } }", &[]);
    check_body("type A = B; type B = A; fn f() -> A { BODY }", &[]);
}

#[test]
fn another_spelling_of_the_same_value_is_no_mutant() {
    check_body("fn f() -> Other { Other::default() }", &[]);
    check_body("fn f() -> Vec<T> { vec![] }", &[]);
}

#[test]
fn an_early_return_gives_another_value_but_not_from_a_closure() {
    let text = "fn f() -> Option<u8> { || return a; return None; }";
    assert_eq!(
        edited(text, Operator::Return),
        [text.replace("None", "Some(0)")]
    );
}

#[test]
fn two_operators_never_make_the_same_edit() {
    let (_, found) = found("fn f() -> bool { true }", &MutationSettings::default());
    assert_eq!(found.proposals.len(), 1);
}

#[test]
fn each_filter_declines_until_it_is_switched_off() {
    check_declined(Filter::Logging, r#"log::info!("{}", a + b);"#);
    check_declined(Filter::DebugAssertions, "debug_assert!(a < b);");
    check_declined(Filter::ErrorMessages, r#"a.expect("text")"#);
    check_declined(Filter::ErrorMessages, r#"panic!("{}", a + b)"#);
    check_declined(Filter::CapacityHints, "a.reserve(b + 1);");
    check_declined(Filter::SkipCalls, "metrics::count(1); self.cache.warm(2);");
    check_declined(
        Filter::SkipAttribute,
        "#[cfg_attr(test, mutants::skip)] fn g() { h() }",
    );
}

#[test]
fn help_is_left_alone_only_where_clap_is_used() {
    check_declined(Filter::DisplayText, r#"clap::Arg::new(a).help("text")"#);
    check(Operator::Constant, r#"a.help("text")"#, &[r#"a.help("")"#]);
}

#[test]
fn the_xtask_package_is_left_alone() {
    let has_mutants = |path| {
        let source = Source::from_text(path, "fn f() -> u8 { 7 }");
        let found = find(
            &source,
            &Declarations::default(),
            &Default::default(),
            false,
        );
        !found.unwrap().proposals.is_empty()
    };
    assert!(!has_mutants("xtask/src/main.rs"));
    assert!(has_mutants("src/xtask/mod.rs"));
}

#[test]
fn no_body_is_replaced_by_another_spelling_of_itself() {
    let has_edit = |items: &str, value: &str| {
        let mut texts = edited(items, Operator::Body).into_iter();
        texts.any(|it| it.contains(&format!("{{ {value} }}")))
    };
    let bag = "#[derive(Debug, Default)] struct B { a: Vec<u8>, b: u8 }";
    for (items, value, is_made) in [
        (
            r#"fn f() -> String { "".to_string() }"#,
            "String::new()",
            false,
        ),
        (
            "fn f() -> B { <B>::default() }",
            "Default::default()",
            false,
        ),
        ("fn f() -> f64 { return 0f64; }", "0.0", false),
        (
            "fn f() -> Result<Vec<u8>> { Ok(vec![]) }",
            "Ok(Vec::new())",
            false,
        ),
        (
            "fn f() -> HashMap<A, B> { HashMap::new() }",
            "Default::default()",
            false,
        ),
        ("fn f() -> Uuid { Uuid::new() }", "Default::default()", true),
        (
            &format!("{bag} fn f() -> B {{ B {{ a: Vec::new(), b: 0 }} }}"),
            "Default::default()",
            false,
        ),
        (
            &format!("{bag} fn f() -> B {{ B {{ a: Vec::new(), b: 1 }} }}"),
            "Default::default()",
            true,
        ),
        (
            "#[derive(SmartDefault)] struct B { b: u8 } fn f() -> B { B { b: 0 } }",
            "Default::default()",
            true,
        ),
    ] {
        assert_eq!(has_edit(items, value), is_made, "{items}");
    }
}

#[test]
fn test_code_is_left_alone() {
    for text in [
        "#[test] fn f() { g(1) }",
        "#[tokio::test] async fn f() { g(1) }",
        "#[cfg(all(test, unix))] mod m { fn f() { g(1) } }",
        "#![cfg(test)] fn f() { g(1) }",
        "fn f() -> ! { #[cfg(test)] g(1); }",
    ] {
        let (_, found) = found(text, &MutationSettings::default());
        assert!(found.proposals.is_empty(), "{text}");
    }
}

#[test]
fn regions_name_the_module_the_type_and_the_trait() {
    let text = "#!/usr/bin/env é\nmod m { impl<T> fmt::Display for V<T> { fn fmt() { g() } } fn h() { g() } }";
    let (source, found) = found(text, &MutationSettings::default());
    let regions = found
        .proposals
        .iter()
        .map(|(it, _)| (it.region.to_string(), source.slice(it.span)));
    let expected = [
        "file:lib.rs::class:m.V@Display::func:fmt",
        "file:lib.rs::func:m.h",
    ];
    assert_eq!(
        Vec::from_iter(regions),
        expected.map(|it| (it.to_owned(), "g()"))
    );
}

#[test]
fn only_code_that_runs_at_run_time_can_have_a_switch() {
    let text =
        "static A: L = L::new(1, || 2); const fn f() -> ! { g(3) } fn h() -> ! { g(const { 4 }) }";
    let (source, found) = found(text, &MutationSettings::default());
    let switched = found
        .proposals
        .iter()
        .filter(|(_, it)| !it.slots.is_empty());
    assert_eq!(
        Vec::from_iter(switched.map(|(it, _)| source.slice(it.span))),
        ["2"]
    );
    assert_eq!(found.proposals.len(), 4);
}

#[test]
fn deep_nesting_is_mutated_or_refused_and_never_overflows() {
    let nestings = [
        ("(", ")"),
        ("{", "}"),
        ("*", ""),
        ("|a, b| ", ""),
        ("a = ", ""),
        ("return ", ""),
        ("if let A = a {} else ", ""),
        ("", ".f"),
        ("Vec::<", ">"),
    ];
    let discover = move || {
        for (open, close) in nestings {
            let is_mutated = |depth| {
                let core = if close == ">" { "A" } else { "{}" };
                let text = format!(
                    "fn f() {{ {}{core}{} }}",
                    open.repeat(depth),
                    close.repeat(depth)
                );
                find(
                    &Source::from_text("lib.rs", &text),
                    &Declarations::default(),
                    &Default::default(),
                    false,
                )
                .is_ok()
            };
            // For each nesting, one of these is just within the limit.
            let depths = [50_000, 1480, 740, 490, 290, 210, 180, 40];
            let deepest = depths.into_iter().position(is_mutated);
            assert!(
                deepest.is_some_and(|position| position > 0),
                "{open}{close}"
            );
        }
    };
    let engine_stack = std::thread::Builder::new().stack_size(64 << 20);
    engine_stack.spawn(discover).unwrap().join().unwrap();
}
