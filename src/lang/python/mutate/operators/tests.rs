//! Each edit with its hint, on code at the edge of what an operator takes.

use std::fmt::Write;

use crate::lang::python::mutate::examples::{check, find_unfiltered};
use crate::model::Operator::{self, *};

fn listing(operator: Operator, cases: &str) -> String {
    let mut listing = String::new();
    for case in cases.lines().map(str::trim) {
        let (source, findings) = find_unfiltered(&case.replace('↵', "\n"));
        writeln!(listing, "{case}").unwrap();
        for it in findings
            .candidates
            .iter()
            .filter(|it| it.operator == operator)
        {
            let (old, new) = (source.slice(it.span), &it.replacement);
            writeln!(listing, "    {old:?} to {new:?}: {}", it.hint).unwrap();
        }
    }
    listing
}

#[test]
fn arithmetic() {
    let cases = "a * b; a / 2; a ** 3; a >> 2; a << b; a % b; a & b; a @ b; 2 * TAX; a - 2; a + B
        a * -1; a - 0; a >> 0; a ** 1; a + 0j; a + 1j; a * ~1; a // 1
        a ** b ** c
        a ** b * c
        a ^ b & c
        a & (b | c)
        a & b << c
        ~a ** b; ~(a ** b)
        a + str(b); g(a) + b; (a,) + b; [a for a in b] + c; 'a' + 'a'; [a] - b
        a * b + 'c'
        a - b + 'c'
        (a - b) + 'c'
        (a + b) + 'c'
        a += 'b'; a *= [b]; a -= b
        -1; -a; +0; ~0; -~a; not a";
    insta::assert_snapshot!(listing(Arithmetic, cases));
}

#[test]
fn comparisons_and_junctions() {
    let comparisons = "a < b; a <= b; a >= b; a is b; a in b; a != b";
    let junctions = "a and b and c
        a or b or c
        g(a.b or c); g(x=a or b); x: T = a or b; x = g() or b; x = a and b; [a or b]
        a != b and c is d; a in b or a not in b; a < b < c or d
        not a; not a < b < c; not -a";
    insta::assert_snapshot!(listing(Comparison, comparisons) + &listing(Boolean, junctions));
}

#[test]
fn conditions() {
    let cases = "while a: pass
        [a for a in b if c]
        match a:↵ case b if c: pass
        if -a: pass
        if not (a := b): pass
        if -(a := b): pass
        if a < (b := c) < d: pass";
    insta::assert_snapshot!(listing(Conditional, cases));
}

#[test]
fn constants() {
    let cases = r#"0X1f; 0O7; 0B1; 1.5e3; 1.5E3; True
        if 2: pass
        while True: pass
        1 < a; 1 > a; 1 >= a; 1 == a; a < 0; a < b <= 2
        a < 'b'; a in 'b'; a not in [1]; a in {1}; a == (1,); 'a' not in b
        match a:↵ case [1, True] if g(2): 3
        lambda a=1: b; g(a=1); a: T = 1; 'a'.strip(); +1; a[-1]; A = {1: b}; g([1])
        x = t'a{b}'; x = f'{a:9}'; x = f'{a:1<}'; x = f'{a:\x31}'; x = f'ab{c}de'
        x = '%(a)s'; x = '{a}{'; x = '}{'; x = 'a' 'b'; x = b'a'"#;
    let keys = "match a:↵ case {1+1j: _, 1+2j: _}: pass
        match a:↵ case {1-1j: _, 1+2j: _}: pass
        match a:↵ case {1-1j: _, 1-2j: _}: pass
        match a:↵ case {-1: _, -2.0: _, 2: _}: pass
        match a:↵ case {0j: _, 1j: _, 1: _}: pass
        match a:↵ case {b'a': _, b'XX': _, 'b': 1}: pass";
    insta::assert_snapshot!(listing(Constant, cases) + &listing(Constant, keys));
}

#[test]
fn calls() {
    let methods =
        "min startswith removeprefix lower islower lstrip ljust find partition floor union
        issubset rindex appendleft popleft fullmatch";
    let methods = String::from_iter(methods.split_whitespace().map(|it| format!("a.{it}(b); ")));
    let cases = "re.match(a); re.search(a); re.split(a, b); a.rsplit(b, c); np.any(a); a.index(b)
        reversed(a); sorted(a, b); g()(a); all(a)
        x = a.casefold(); x = a.strip(b); x = a.copy(); x = abs(a.b); x = round(a)
        x = 'a'.strip(); x = abs(1); x = abs(*a); x = abs(); x = round(a, n=None); a.strip()
        x = (a.strip)(); x = abs(a := b); x = abs(a for a in b); x = abs(g(↵))
        g(a=True,↵ b=c)";
    insta::assert_snapshot!(listing(Call, &format!("{methods}\n{cases}")));
    check(Call, "a.ceil()", &["a.floor()"]);
}

#[test]
fn results_and_statements() {
    let results = "lambda: a
        def f(): yield a; yield from b; yield from (); yield from (a,); yield from [a]
        def f(): return (); return []
        def f():↵ for a in b: pass↵ return a";
    let statements = "while a: break; continue
        a.b = c; del a.b, a.c; [a.b, *a.c] = d; [a.b, *c] = d; a.b = a[(c := d)] = e
        def f(): a.b = c; raise a; raise g(a); raise
        raise E
        def f():↵ while a: return
        def f():↵ while a: pass↵ else: return
        def f():↵ for a in b: pass↵ else: return
        def f():↵ try: return↵ except E: return↵ else: pass
        def f():↵ try: return↵ finally: pass
        def f():↵ if a: return b↵ c";
    insta::assert_snapshot!(listing(Return, results) + &listing(Statement, statements));
}
