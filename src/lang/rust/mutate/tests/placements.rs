//! Where each mutant's switch may go, how it is observed, and what stands before it.

use std::fmt::Write;

use super::*;

fn listing(cases: &str, describe: fn(&Source, &Found) -> Vec<String>) -> String {
    let mut listing = String::new();
    for case in cases.lines().map(str::trim) {
        let text = match case.contains("fn f(") {
            true => case.to_owned(),
            false => format!("fn f() -> ! {{ {case} }}"),
        };
        let (source, found) = found(&text, &Default::default());
        let mut lines = describe(&source, &found);
        lines.dedup();
        writeln!(listing, "{case}").unwrap();
        lines
            .iter()
            .for_each(|line| writeln!(listing, "    {line}").unwrap());
    }
    listing
}

#[test]
fn slots() {
    let cases = "let a = g(b + c);
        let a = b + c;
        a.b = c + d;
        a + b
        if a { g(!b) }
        match !a { 1..2 => !b, _ if c => { !d } _ => match e { _ => f }.min(g) }
        for a in b..c {}
        a.rev().g()
        |a| !a
        print!(\"{}\", !a); vec![!b]
        g(&[1, A], &(2, -B), &S { a: 3 }, &(4 + C), &G(5), &[6; 7], &&(8 as u8), &[a.b, 9])
        g(&(1, a.b), &S { a: 2, b: a.b }, &(3 + a.b), &G(4, a.b))
        g((-1) as u8, g(2) as u8)
        g(const { 1 })
        fn f() -> char { a }
        fn f() -> impl Iterator { a }
        const fn f() -> ! { 1 }";
    insta::assert_snapshot!(listing(cases, |source, found| {
        let slot = |it: &Slot| format!("{:?} `{}`", it.shape, source.slice(it.span));
        let describe = |(change, placement): &(Candidate, Placement)| {
            let slots = Vec::from_iter(placement.slots.iter().map(slot)).join(", ");
            let [old, statement] = [change.span, change.statement].map(|it| source.slice(it));
            format!("`{old}` in `{statement}`: {slots}")
        };
        found.proposals.iter().map(describe).collect()
    }));
}

#[test]
fn observations() {
    let cases = "a < b
        a >= (b + 1) as u8
        a == g(1) && !b
        a.b += c * 2
        -a.pow(2) * *g(3)
        a.min(b).g(1)
        cmp::min(a, b)
        [1, a.b + c]
        matches!(a, 1..2); vec![a.b].first()
        if a == b {} else if !g(c) {} else if (a == b) {}
        for a in b..c {}
        for a in b..c { g()? }
        ..a
        g(); match a { 1 => {} _ => {} }
        g(&(1 + 2))
        fn f() { a }
        fn f() -> char { if a { return b } || return c; fn g() -> ! { return d } e }
        fn f() -> char { g(); a }
        fn f() -> char { a; b }
        fn f(a: &mut A) -> char { return a; }
        fn f() -> Ordering { a }
        fn f() -> Vec<u8> { a }
        fn f() -> Option<T> { return Some(a); return a; return None; return Some(a).g(); }
        fn f() -> Result<char> { return Ok(a); return Err(a); }";
    insta::assert_snapshot!(listing(cases, |source, found| {
        let tap = |it: &Tap| format!(", {:?} `{}`", it.role, source.slice(it.span));
        let observed = |it: &ProbeSpec| {
            let taps = String::from_iter(it.taps.iter().map(tap));
            let effects = if it.drops_effects {
                ", but for effects"
            } else {
                ""
            };
            format!(
                "{:?} of `{}`{taps}{effects}",
                it.method,
                source.slice(it.code)
            )
        };
        let describe = |(change, placement): &(Candidate, Placement)| {
            let how = placement
                .probe_spec
                .as_ref()
                .map_or("unobserved".into(), observed);
            format!(
                "{} `{}`: {how}",
                change.operator.name(),
                source.slice(change.span)
            )
        };
        found.proposals.iter().map(describe).collect()
    }));
}

#[test]
fn the_result_of_a_numbers_method_is_observed_and_not_its_argument() {
    let names = "abs_diff clamp div_ceil div_euclid max min next_multiple_of pow powi rem_euclid
        saturating_add saturating_mul saturating_sub wrapping_add wrapping_mul wrapping_sub";
    for name in names.split_whitespace() {
        let code = format!("a.{name}(1)");
        let (source, found) = found(&format!("fn f() -> ! {{ {code} }}"), &Default::default());
        let probe_spec = found.proposals.last().unwrap().1.probe_spec.as_ref();
        assert_eq!(source.slice(probe_spec.unwrap().code), code);
    }
}

#[test]
fn guards() {
    let cases = "if a { 1 } else { 2 }
        a && g(1) || g(2)
        if let A = a && g(1) { 2 }
        while a { 1 } 2
        for a in g(1) { 2 }
        loop {} loop { a; 1 }
        match a { A if g(1) => 2, B => 3 }
        let A = a else { return 1 }; 2
        let a = b; 1
        if a { return } if b { continue } if c { break } 1
        if a { bail!(); } if b { panic!() } 1
        if a { print!(); } if b { c } 1
        if a { return } else { b } 1
        let a = g(b?); 1
        || a?; async { a? }; fn g() -> ! { a? } 1
        || if a { 1 }
        const fn f() -> ! { while a { 1 } }
        g(&(A && G(1)))";
    insta::assert_snapshot!(listing(cases, |source, found| {
        let mark = |mark| match mark {
            Mark::Before(at) => format!("before `{:.6}`", &source.text[at..]),
            Mark::Around(span) => format!("around `{}`", source.slice(span)),
        };
        let guard = |it: &Guard| {
            let (untaken, arrival) = (it.untaken(source), mark(it.arrival));
            let (condition, never, entry) = (untaken.condition, untaken.never, mark(it.entry));
            format!(" [`{condition}` never {never:?}, from {arrival} to {entry}]")
        };
        let numbers = found
            .proposals
            .iter()
            .filter(|it| it.0.operator == Operator::Constant);
        let describe = |(change, placement): &(Candidate, Placement)| {
            let guards = Guard::chain(&found.flow.guards, placement.guard).map(guard);
            format!(
                "{}:{}",
                source.slice(change.span),
                String::from_iter(guards)
            )
        };
        let loops = found
            .flow
            .loops
            .iter()
            .map(|&at| format!("loop {}", mark(Mark::Before(at))));
        numbers.map(describe).chain(loops).collect()
    }));
}
