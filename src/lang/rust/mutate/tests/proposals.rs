//! Each edit with its hint, on code at the edge of what an operator takes.

use std::fmt::Write;

use super::*;

fn listing(cases: &str, wrap: fn(&str) -> String) -> String {
    let mut listing = String::new();
    for case in cases.lines().map(str::trim) {
        let (source, found) = found(&wrap(&case.replace('↵', "\n")), &Default::default());
        writeln!(listing, "{case}").unwrap();
        for (it, _) in found.proposals {
            let (old, new) = (source.slice(it.span), it.replacement);
            writeln!(listing, "    {old:?} to {new:?}: {}", it.hint).unwrap();
        }
    }
    listing
}

#[test]
fn expressions() {
    let cases = r#"a <= b || !c
        a += -b
        !(a == b); !(a + b); -0; *a
        a ^ b & c
        a & b ^ c
        a & b << c
        a | b | c
        a & b & c
        a || b || c
        a && b && c
        a == b & c
        a = b || c
        a |= b && c
        a << b + c >> d
        a as u8 >> b
        a + b as u8 > c
        a + 0; a -= 0.0; a << 0; a * 1; a /= 1.0
        a + "b" + c; format!("") + a; a + &b.to_string(); a.as_str() + b
        a.len() + g!(); b'a' + c
        a.to_string() - b + c
        a < 5; 5 > a; 5 < a; a >= 0
        5..7; 5..=7; 5..
        a<=-b; a/-*b; a& !&b; return-a
        a.rev().abs().first()
        a.rev(b).abs(b).first(b)
        cmp::min(a, b); max(a, b)
        use cmp::min; let _ = max(a, b);
        fn min() {} let _ = max(a, b);
        S { a, #[cfg(x)] b, c: d, ..e }
        S { a }
        ""; r"a"; 'a'
        for a in b { break; continue; break 'a; continue 'a }
        loop { continue; break a }
        while a {}
        if let A = a && b {} else if c && let A = a {}
        match a { 1..3 | B(4..=5) => {} c if d => {} _ => {} }
        match a { 1..3 if b => {} c => {} }
        match a { 1 => {} C => {} }
        match a { 1 => {} c @ 2 => {} }
        match a { 1 => {} #[cfg(x)] _ => {} }
        a?; g()?; a.await; a[b] = c; *a = b; a = b; print!(""); panic!(); theirs!();
        print!("")
        let a = g(↵ b,↵ c↵ )↵ .d() == [↵ e↵ ];
        a_name_that_goes_on_and_on_and_on_and_on_and_on_and_on_and_on_and_on == b"#;
    insta::assert_snapshot!(listing(cases, |code| format!("fn f() -> ! {{ {code} }}")));
}

#[test]
fn items() {
    let cases = r#"fn f() { g() }
        fn f() -> u8 {}
        fn f() { info!("a"); }
        fn f() -> char { todo!() }
        fn f() -> u8 { return 0; }
        fn f() -> Vec<u8> { vec![] }
        fn f() -> T { T::new() }
        fn f() -> T { T::default() }
        fn f() -> T { || T::default() }
        fn f() -> char { return g(); a }
        fn f() -> u8 { return 1; a }
        fn f() -> Option<char> { return None; a }
        fn f() { return g(); }
        fn f() -> impl Iterator { return a; }
        fn f() -> char { async { return a } }
        fn size_hint() -> char { a }
        const _: u8 = 1; static A: u8 = 2;
        mod m { impl T for &S<A> { const B: u8 = 1; fn f() { a } } }
        impl T for [a::B] { fn f() { a } }
        trait T { const A: u8 = 1; fn f() { a } fn g(); }"#;
    insta::assert_snapshot!(listing(cases, str::to_owned));
}
