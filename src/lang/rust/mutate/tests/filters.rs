//! The filters that depend on what surrounds the code.

use super::*;

/// The replacements that may run.
fn made(text: &str, disabled: &[Filter]) -> Vec<String> {
    let settings = MutationSettings {
        disabled_filters: disabled.iter().copied().collect(),
        ..MutationSettings::default()
    };
    let candidates = found(text, &settings)
        .1
        .proposals
        .into_iter()
        .map(|it| it.0);
    let made = candidates.filter(Candidate::may_run);
    made.map(|it| it.replacement).collect()
}

/// Asserts that only this filter keeps `replacement` from being made in `dropped`, and none in `kept`.
#[track_caller]
fn check(filter: Filter, replacement: &str, dropped: &[&str], kept: &[&str]) {
    let is_made = |text, disabled| made(text, disabled).iter().any(|it| it == replacement);
    let disabled = [filter];
    for text in dropped {
        assert!(!is_made(text, &[]) && is_made(text, &disabled), "{text}");
    }
    for text in kept {
        assert!(is_made(text, &[]), "{text}");
    }
}

#[test]
fn debug_goes_and_display_stays() {
    let dropped = ["impl fmt::Debug for A { fn fmt(&self) { g(1) } }"];
    let kept = ["impl Display for A { fn fmt(&self) { g(1) } }"];
    check(Filter::DebugOutput, "2", &dropped, &kept);
}

#[test]
fn an_assertion_stays_only_if_it_checks_a_caller() {
    let dropped = [
        "fn f(a: u8) { assert!(a < b); }",
        "impl T for A { fn f(&self, a: u8) { assert!(self.n < b); } }",
        "pub fn f() { if a < b { unreachable!() } }",
    ];
    let kept = [
        "impl A { pub fn f(&self) { assert!(self.n < b); } }",
        "impl T for A { fn f(&self, a: u8) { assert!(g(a) < b); } }",
        "fn f() { if a < b { panic!() } }",
        "fn f() { assert!(seen.insert(a < b)); }",
        "fn f() { if !seen.remove(&(a < b)) { unreachable!() } }",
    ];
    check(Filter::Invariants, "<=", &dropped, &kept);
}

#[test]
fn an_unreachable_arm_is_not_dropped() {
    let text = "fn f() -> ! { match a { A => unreachable!(), _ => g() } }";
    check(
        Filter::Invariants,
        "",
        &[text],
        &[&text.replace("unreachable", "panic")],
    );
}

#[test]
#[cfg(unix)]
fn branches_for_another_system_go() {
    let dropped = [
        "fn f() { if cfg!(windows) { g(1) } }",
        "fn f() { if !cfg!(target_os = \"windows\") { g() } else { g(1) } }",
    ];
    let kept = [
        "fn f() { if cfg!(windows) { g() } else { g(1) } }",
        "fn f() { if cfg!(any(windows, feature = \"a\")) { g(1) } }",
    ];
    check(Filter::OtherPlatforms, "2", &dropped, &kept);
    check(Filter::PlatformChecks, "true", &dropped[..1], &[]);
}

#[test]
fn the_wording_of_an_error_goes() {
    let dropped = [
        "fn f() -> ! { Err(E::new(\"no such key\")) }",
        "fn f() -> ! { a.map_err(|_| \"no such key\") }",
    ];
    let kept = [
        "fn f() -> ! { Err(E::new(\"key\")) }",
        "fn f() -> ! { g(\"a b\").ok_or(e) }",
        "fn f() -> ! { (Err(e), \"a b\") }",
        "fn f() -> ! { a.map_err(|e| e.contains(\"a b\")) }",
        "fn f() -> ! { Err(if s == \"a b\" { 4 } else { 5 }) }",
    ];
    check(Filter::ErrorMessages, "\"\"", &dropped, &kept);
}
