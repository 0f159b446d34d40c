//! The operators, methods, macros and types that are known by name.

use super::*;

fn pairs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split(',').flat_map(|pair| pair.trim().split_once(' '))
}

#[test]
fn each_arithmetic_operator_has_its_counterpart_also_when_it_assigns() {
    for (old, new) in pairs("+ -, - +, * /, / *, % /, & |, ^ |, | &, << >>, >> <<") {
        for end in ["", "="] {
            let [code, expected] = [old, new].map(|it| format!("a {it}{end} b"));
            check(Operator::Arithmetic, &code, &[&expected]);
        }
    }
}

#[test]
fn each_comparison_and_junction_has_its_counterparts() {
    check(Operator::Comparison, "a <= b", &["a < b", "a > b"]);
    check(Operator::Comparison, "a > b", &["a >= b", "a <= b"]);
    check(Operator::Comparison, "a >= b", &["a > b", "a < b"]);
    check(Operator::Comparison, "a != b", &["a == b"]);
    check(Operator::Boolean, "cfg!(a) && b", &["cfg!(a) || b"]);
    check(Operator::Boolean, "a || cfg!(b)", &["a && cfg!(b)"]);
}

#[test]
fn opposite_methods_stand_for_each_other() {
    let opposites = "all any, ceil floor, checked_add checked_sub, ends_with starts_with,
        is_ascii_lowercase is_ascii_uppercase, is_err is_ok, is_lowercase is_uppercase,
        is_negative is_positive, is_none is_some, max min, max_by min_by, max_by_key min_by_key,
        pop_back pop_front, push_back push_front, rsplit_once split_once,
        saturating_add saturating_sub, strip_prefix strip_suffix, skip_while take_while,
        to_ascii_lowercase to_ascii_uppercase, trim_end trim_start, to_lowercase to_uppercase,
        trim_end_matches trim_start_matches, wrapping_add wrapping_sub";
    for (one, other) in pairs(opposites) {
        let [one, other] = [one, other].map(|name| format!("a.{name}()"));
        check(Operator::Call, &one, &[&other]);
        check(Operator::Call, &other, &[&one]);
    }
}

#[test]
fn a_constant_is_one_less_only_where_one_more_might_not_fit() {
    for bits in [7, 8, 15, 16, 31, 32, 63, 64, 127, 128] {
        let most = u128::MAX >> (128 - bits);
        check(
            Operator::Constant,
            &most.to_string(),
            &[&(most - 1).to_string()],
        );
    }
    let cases =
        "63 64, 510 511, 0x0fu8 0x10u8, 0o7 0o10, 0b1 0b10, 0.6 1.6, 0.001 0.002, 2f32 3f32, 1.5f32 2.5f32,
        1e6 0.0, 999999.0 1000000.0, true false, false true";
    for (old, new) in pairs(cases) {
        check(Operator::Constant, old, &[new]);
    }
}

#[test]
fn each_type_has_the_values_that_fit_it() {
    for (kind, values) in [
        ("u64", "0 | 1"),
        ("isize", "0 | 1 | -1"),
        ("f32", "0.0 | 1.0 | -1.0"),
        ("(char)", "'x'"),
        ("&str", r#""" | "fang""#),
        ("&[u8]", "&[]"),
        ("&mut [u8]", "&mut []"),
        ("(bool,)", "(false,)"),
        ("(bool, u8)", "(false, 0)"),
        ("String", r#"String::new() | "fang".into()"#),
        ("vec::Vec<u8>", "vec::Vec::new() | vec::Vec::from([0])"),
        (
            "HashMap<String, bool>",
            r#"Default::default() | [("fang".into(), false)].into()"#,
        ),
        ("[u8; N]", "[0; N] | [1; N]"),
        ("&bool", "&false | &true"),
        ("&mut char", "Box::leak(Box::new('x'))"),
        ("Box<str>", r#""".into() | "fang".into()"#),
        ("Option<i8>", "None | Some(0) | Some(1)"),
        ("Arc<i8>", "Arc::new(0) | Arc::new(1)"),
        (
            "cmp::Ordering",
            "cmp::Ordering::Equal | cmp::Ordering::Less",
        ),
        ("fmt::Result", "Ok(())"),
        ("IoResult<'a, i8>", "Ok(0) | Ok(1) | Ok(-1)"),
        (
            "Result<Option<u8>, E>",
            "Ok(None) | Ok(Some(0)) | Ok(Some(1))",
        ),
        ("impl Send + ExactSizeIterator", "core::iter::empty()"),
        ("Theirs", "Default::default()"),
    ] {
        let values = Vec::from_iter(values.split(" | "));
        check_body(&format!("fn f() -> {kind} {{ BODY }}"), &values);
    }
}

#[test]
fn types_that_are_known_to_lack_a_default_get_none() {
    let kinds = "Bytes CharIndices Chars Child Command ControlFlow File Instant IpAddr JoinHandle
        Layout Lines MutexGuard NonNull Pin Poll RangeInclusive Receiver Ref RefMut Sender SocketAddr
        SystemTime TcpListener TcpStream NonZeroU8 ParseError &T <A>::B";
    for kind in kinds
        .split_whitespace()
        .chain(["impl Send", "impl 'static + Send", "&mut str"])
    {
        check_body(&format!("fn f() -> {kind} {{ BODY }}"), &[]);
    }
}

#[test]
fn a_type_is_looked_up_in_its_file_and_its_block() {
    let default = &["Default::default()"][..];
    for (items, values) in [
        ("struct String; fn f() -> String { BODY }", &[][..]),
        (
            "struct Vec; fn f() -> std::Vec { BODY }",
            &["std::Vec::new()"],
        ),
        (
            "#[repr(C)] #[doc = \"Default\"] enum E {} fn f() -> E { BODY }",
            &[],
        ),
        ("union U {} fn f() -> U { BODY }", &[]),
        ("#[derive(Default)] struct S; fn f() -> S { BODY }", default),
        (
            "mod m { struct S; impl Default for S {} } fn f() -> S { BODY }",
            default,
        ),
        ("struct S; impl Clone for S {} fn f() -> S { BODY }", &[]),
        ("struct S; impl S {} fn f() -> S { BODY }", &[]),
        ("type A = char; fn f() -> A { BODY }", &["'x'"]),
        (
            "type A<T> = Result<T, E>; fn f() -> A<char> { BODY }",
            &["Ok('x')"],
        ),
        ("type A = char; fn f() -> m::A { BODY }", default),
        (
            "type Result<T> = R<T, E>; fn f() -> Result<char> { BODY }",
            &["Ok('x')"],
        ),
        ("type A = B; type B = A; fn f() -> A { BODY }", &[]),
        ("impl T for char { fn f() -> Self { BODY } }", &["'x'"]),
        (
            "impl T for S { type A = char; fn f() -> Self::A { BODY } }",
            &["'x'"],
        ),
        ("impl<A, B> S { fn f() -> B { BODY } }", &[]),
        ("trait T<A> { fn f() -> A { BODY } }", &[]),
        ("fn f<A>() -> A::Item { BODY }", &[]),
        ("impl<A> S {} fn f() -> A { BODY }", default),
        ("trait T<A> {} fn f() -> A { BODY }", default),
        ("const fn f() -> String { BODY }", &["String::new()"]),
        ("fn default() -> Theirs { BODY }", &[]),
    ] {
        check_body(items, values);
    }
}

#[test]
fn only_the_values_among_a_macros_arguments_are_mutated() {
    for (code, expected) in [
        (r#"assert!(1, "a", 2)"#, &[r#"assert!(2, "a", 2)"#][..]),
        (r#"ensure!(a, "b", 2)"#, &[]),
        (
            r#"assert_ne!(a, 1, "b", 2)"#,
            &[r#"assert_ne!(a, 2, "b", 2)"#],
        ),
        (
            r#"writeln!(a, "b", c = 1)"#,
            &[r#"writeln!(a, "b", c = 2)"#],
        ),
        (
            r#"print!(concat!("a"), "b")"#,
            &[r#"print!(concat!("a"), "")"#],
        ),
        ("r#try!(1)", &["r#try!(2)"]),
        ("vec![1; 3]", &["vec![2; 3]", "vec![1; 4]"]),
        ("vec![a, 1,]", &["vec![a, 2,]"]),
        (
            "matches!(1, a if g(3),)",
            &["matches!(2, a if g(3),)", "matches!(1, a if g(4),)"],
        ),
        ("theirs!(1)", &[]),
    ] {
        check(Operator::Constant, code, expected);
    }
    let forced = ["matches!(a, b if true)", "matches!(a, b if false)"];
    check(Operator::Conditional, "matches!(a, b if c)", &forced);
}

#[test]
fn each_filter_knows_all_its_names() {
    for (filter, shape, names) in [
        (
            Filter::Logging,
            "N!(g(1));",
            "trace debug info warn error log event dbg",
        ),
        (Filter::Logging, "if N!(a) {}", "enabled log_enabled"),
        (
            Filter::DebugAssertions,
            "N!(1, 2);",
            "debug_assert debug_assert_eq debug_assert_ne",
        ),
        (
            Filter::ErrorMessages,
            "N!(g(1))",
            "panic unreachable todo unimplemented anyhow bail eyre",
        ),
        (
            Filter::ErrorMessages,
            "a.N(1)",
            "expect expect_err context with_context wrap_err",
        ),
        (
            Filter::CapacityHints,
            "a.N(1).await?;",
            "reserve reserve_exact shrink_to shrink_to_fit",
        ),
        (
            Filter::CapacityHints,
            "V::N(1)",
            "with_capacity with_capacity_and_hasher",
        ),
    ] {
        for name in names.split(' ') {
            check_declined(filter, &shape.replace('N', name));
        }
    }
    check(Operator::Constant, "a.other(1)", &["a.other(2)"]);
}

#[test]
fn a_call_is_skipped_by_the_end_of_its_name() {
    let is_skipped = |pattern: &str, code: &str| {
        let settings = MutationSettings {
            skip_calls: vec![pattern.to_owned()],
            ..MutationSettings::default()
        };
        found(&format!("fn f() -> ! {{ {code} }}"), &settings)
            .1
            .proposals
            .is_empty()
    };
    for (pattern, code) in pairs("b a::b(1), b a.b(1), a::b a::b!(1);, b* b(1), *c* abcd(1)") {
        assert!(is_skipped(pattern, code), "{pattern}");
    }
    for (pattern, code) in pairs("b ab(1), a a.b(1), b*c bcd(1), b*c abc(1)") {
        assert!(!is_skipped(pattern, code), "{pattern}");
    }
}
