use super::find_mutants;
use crate::lang::typescript::syntax::with_tree;
use crate::model::{Edit, Filter, Findings, Operator, Source};
use crate::settings::MutationSettings;
use Operator::*;

fn find(text: &str, settings: &MutationSettings) -> (Source, Findings) {
    let source = Source::from_text("m.tsx", text);
    let findings = with_tree(&source, |tree| find_mutants(tree, settings)).unwrap();
    (source, findings)
}

/// The whole text after each edit of the operator that no other subsumes.
#[track_caller]
fn check(operator: Operator, text: &str, expected: &[&str]) {
    let (source, findings) = find(text, &MutationSettings::default());
    let own = findings
        .candidates
        .into_iter()
        .filter(|it| it.operator == operator && it.redundancy.is_none());
    let edited = own.map(|it| {
        source.edited(vec![Edit {
            span: it.span,
            text: it.replacement,
        }])
    });
    assert_eq!(Vec::from_iter(edited), expected);
}

#[test]
fn comparisons_move_their_boundary_or_flip() {
    check(Comparison, "x = a < b", &["x = a <= b"]);
    check(Comparison, "x = (a) === b", &["x = (a) !== b"]);
    check(Comparison, "if (a === b) {}", &[]);
}

#[test]
fn arithmetic_keeps_its_tokens_apart_and_leaves_text_alone() {
    check(Arithmetic, "x = a+-b", &["x = a- -b", "x = a+b"]);
    check(Arithmetic, "x = 'a' + b + c; y = a * 1", &[]);
    check(
        Arithmetic,
        "x += 'a'; y *= a",
        &["x = 'a'; y *= a", "x += 'a'; y /= a"],
    );
}

#[test]
fn each_operand_and_fallback_is_dropped() {
    check(
        Boolean,
        "x = a && b && c",
        &["x = a && b", "x = a && c", "x = b && c"],
    );
    check(Boolean, "x = a ?? 10", &["x = a", "x = a || 10"]);
    check(
        Boolean,
        "x = a ?? b ?? 1",
        &["x = a ?? b", "x = 1", "x = a ?? 1", "x = b ?? 1"],
    );
    check(Boolean, "x = !a; y = !!b", &["x = a; y = !!b"]);
}

#[test]
fn conditions_are_forced_also_in_jsx() {
    check(
        Conditional,
        "x = a ? b : c",
        &["x = true ? b : c", "x = false ? b : c"],
    );
    check(
        Conditional,
        "x = <p>{a && <B />}</p>",
        &["x = <p>{true && <B />}</p>", "x = <p>{false && <B />}</p>"],
    );
    check(Conditional, "while (a) {}", &["while (false) {}"]);
    check(Conditional, "x = a?.b?.()", &["x = a?.b()", "x = a.b?.()"]);
}

#[test]
fn literals_change() {
    check(
        Constant,
        "x = [0.001, 'a']",
        &["x = []", "x = [0.002, 'a']", "x = [0.001, 'XX']"],
    );
    check(Constant, "f = () => ({ a })", &["f = () => ({})"]);
    check(
        Constant,
        "x = /^a*/i",
        &["x = /a*/i", "x = /^a+/i", "x = /^a*/"],
    );
    check(Constant, "x = /^/", &[]);
}

#[test]
fn calls_lose_a_link_a_wrapper_or_their_await() {
    check(
        Call,
        "x = a.filter(b).some(c)",
        &["x = a.filter(b).every(c)", "x = a.some(c)"],
    );
    check(Call, "x = 2 * Math.abs(a - b)", &["x = 2 * (a - b)"]);
    check(
        Call,
        "f = async () => { await a(); return await b() }",
        &["f = async () => { a(); return await b() }"],
    );
}

#[test]
fn statements_and_bodies_are_dropped() {
    check(
        Statement,
        "if (a) b(); else c++",
        &["if (a) {} else c++", "if (a) b(); else {}"],
    );
    check(Statement, "while (a) { i++ }", &[]);
    check(
        Return,
        "function f() { return a }",
        &["function f() { return undefined }"],
    );
    check(Body, "function f() { a(); b() }", &["function f() { ; }"]);
    check(
        Body,
        "class A extends B { constructor() { super(); b() } }",
        &[],
    );
}

#[test]
fn no_edit_continues_the_line_before() {
    check(Boolean, "a\nb || (c = d)", &["a\nb"]);
}

#[test]
fn no_edit_widens_a_write() {
    let (source, found) = find(
        "async function f() { const where = { id }; let q = t.where(a); q = q.where(b); db.deleteMany({ where }) }",
        &MutationSettings::default(),
    );
    let originals = found
        .candidates
        .iter()
        .filter(|it| it.operator != Body)
        .map(|it| source.slice(it.span));
    assert_eq!(Vec::from_iter(originals), ["db.deleteMany({ where })"]);
}

#[test]
fn types_and_declarations_are_no_code() {
    let text = "import a from 'a'; export * from 'b'; type T = 'a' | 1; enum E { A = 1 } declare const b = 1;
        const c = require('c'), d = import('d'); let e: -1; class F { @g('h') 'i'() {} }";
    let (_, found) = find(text, &MutationSettings::default());
    assert!(found.candidates.is_empty() && found.declined.is_empty());
}

#[test]
fn filters_decline_what_nobody_should_test() {
    for (filter, text) in [
        (
            Filter::Logging,
            "if (a > 1) console.log('a'); this.logger.warn(`b`)",
        ),
        (Filter::ErrorMessages, "const e = new RangeError('a' + b)"),
        (
            Filter::DisplayText,
            "const e = <p className={a ? 'b' : 'c'} />",
        ),
        (
            Filter::PlatformChecks,
            "const e = process.env.NODE_ENV !== 'production'",
        ),
        (Filter::MainGuard, "if (require.main === module) main(1)"),
        (Filter::AssertNever, "assertNever(a)"),
    ] {
        let (_, found) = find(text, &MutationSettings::default());
        assert!(found.candidates.is_empty(), "{text}");
        assert!(
            !found.declined.is_empty() && found.declined.iter().all(|it| it.filter == filter),
            "{text}"
        );
        let settings = MutationSettings {
            disabled_filters: [filter].into(),
            ..Default::default()
        };
        assert!(!find(text, &settings).1.candidates.is_empty(), "{text}");
    }
}

#[test]
fn a_callback_belongs_to_the_function_around_it() {
    let (_, found) = find(
        "class A { b = () => c.map((d) => d + 1) }",
        &MutationSettings::default(),
    );
    assert!(
        found
            .candidates
            .iter()
            .all(|it| it.region.item_name().as_deref() == Some("A.b"))
    );
    assert_eq!(found.functions.len(), 1);
}
