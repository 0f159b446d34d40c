use std::collections::HashSet;
use std::sync::Arc;

use super::*;
use crate::model::{Candidate, Operator, Region, Site};

/// Each file as its path, its old text and its new one. An empty text is no file.
fn change(files: &[(&str, &str, &str)]) -> Change {
    let bytes = |text: &str| (!text.is_empty()).then(|| text.as_bytes().to_vec());
    let file = |&(path, old, new): &(&str, &str, &str)| {
        let language = lang::of(path).unwrap();
        let file = ChangedFile::of(
            path,
            language,
            language.is_test(path),
            bytes(old),
            bytes(new),
        );
        assert_eq!(
            [file.old.is_none(), file.new.is_none()],
            [old, new].map(str::is_empty)
        );
        file
    };
    Change::of(files.iter().map(file).collect())
}

fn mutant(path: &str, text: &str, span: Span) -> Mutant {
    let candidate = Candidate {
        span,
        replacement: String::new(),
        operator: Operator::Function,
        redundancy: None,
        region: Region::file(path),
        statement: span,
        site: Site::Unknown,
        hint: String::new(),
    };
    Mutant::identify(&Arc::new(Source::from_text(path, text)), vec![candidate]).remove(0)
}

/// The digits and the `+` signs of the new files on which a mutant would count.
fn held(files: &[(&str, &str, &str)]) -> String {
    let (change, mut held) = (change(files), String::new());
    for &(path, _, text) in files {
        for (at, token) in text.match_indices(|it: char| it.is_ascii_digit() || it == '+') {
            let counts = change.holds(&mutant(path, text, Span::new(at, at + 1)));
            held.extend(counts.then_some(token));
        }
    }
    held
}

fn python(old: &str, new: &str) -> String {
    held(&[("m.py", old, new)])
}

fn rust(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|body| format!("fn f() {{ {body} }}"));
    held(&[("m.rs", &old, &new)])
}

#[test]
fn layout_quotes_comments_and_type_hints_are_no_change() {
    let old = "class A():\n def f(a, b=1):\n  x = {'k': (a+2), 'l': 'm' 'n', 'o': f'{a+3}'}; return x, 0XA\n";
    let new = "class A:\n    \"\"\"Doc.\"\"\"\n\n    def f(a: int, b: int = 1) -> dict:  # why\r\n        \
               x: dict = {\n\"k\": a + 2,\n\"l\": \"mn\",\n\"o\": f\"{a + 3}\",\n}\n        return (x, 0xa)\n";
    assert_eq!(python(old, new), "");
    let old = "match a { A => g(1,2), B => { return (3) } } h(|x| x+4); v![5, 6]";
    let new = "match a {\n A => {\n g(\n1,\n2,\n)\n }\n /// Doc\n B => return 3,\n}\n h(|x| { x + 4 }); // why\n v![5, 6,]";
    assert_eq!(rust(old, new), "");
}

#[test]
fn what_an_annotation_sets_at_run_time_is_code() {
    for (form, held) in [
        ("class A:\n n: Annotated[Literal[1], Field(gt=@)]", "5"),
        ("def f(n: list[conint(gt=@)] | None = 1): pass", "5"),
        ("def f() -> 'Annotated[int, Gt(@)]': pass", "5"),
        ("def f(n: Annotated[Literal[@], A]): pass", ""),
    ] {
        let [old, new] = ["0", "5"].map(|it| form.replace('@', it));
        assert_eq!(python(&old, &new).replace('1', ""), held, "{form}");
    }
}

#[test]
fn sorted_imports_bare_type_hints_and_lint_attributes_leave_a_function_as_it_was() {
    for (path, old, new) in [
        (
            "m.py",
            "def f():\n import b\n from a import d, c\n del (e, f)\n pass\n g()",
            "def f():\n from a import c, d\n import b\n y: int\n del e, f\n g()",
        ),
        (
            "m.rs",
            "fn f() { use b::{d, c}; use a::e; let x = g(); }",
            "#[must_use] fn f() { use a::e; use b::{c, d}; #[allow(unused)] let x = g(); }",
        ),
    ] {
        let change = change(&[(path, old, new)]);
        assert!(
            change.files[0]
                .matches
                .iter()
                .all(|it| it.state == State::Same),
            "{path}"
        );
    }
}

#[test]
fn every_token_that_can_change_behaviour_counts() {
    for (old, new) in [
        ("a[1:]", "a[:1]"),
        ("f(*a, 1)", "f(a, 1)"),
        ("f(a=1)", "f(b=1)"),
        ("a is 1", "a is not 1"),
        ("x = (1,)", "x = (1)"),
        ("x = [1]", "x = {1}"),
        ("f('a', 1)", "f(b'a', 1)"),
        ("f(f'{a}', 1)", "f(f'{a!r}', 1)"),
        ("x -= 1", "x *= 1"),
    ] {
        assert_eq!(python(old, new), "1", "{new}");
    }
    assert_eq!(python("x = (a + b) * c", "x = a + b * c"), "+");
    for (old, new) in [
        ("a..1", "a..=1"),
        ("a.b(1)", "a.c(1)"),
        ("m!(a, -1)", "m!(a -1)"),
        ("g(1);", "g(1)"),
    ] {
        assert_eq!(rust(old, new), "1", "{new}");
    }
}

#[test]
fn moved_code_is_no_change_but_a_copy_is() {
    let (f, g) = ("def f():\n return 1\n", "def g():\n return 2\n");
    let (both, swapped) = (format!("X = 3\n{f}{g}"), format!("X = 3\n{g}{f}"));
    assert_eq!(python(&both, &swapped), "");
    assert_eq!(
        held(&[("a.py", &both, f), ("b.py", "", &format!("{g}X = 3\n"))]),
        ""
    );
    assert_eq!(held(&[("a.py", &both, &both), ("b.py", "", g)]), "2");
    assert_eq!(python(f, &f.replace("f()", "renamed()")), "");
    assert_eq!(
        python(
            "class A:\n def f(s): return 1\nclass B: pass",
            "class A: pass\nclass B:\n def f(s): return 1"
        ),
        "1"
    );
    assert_eq!(held(&[("tests/helper.py", f, ""), ("b.py", "", f)]), "1");
    let module = "mod m { impl A { pub fn f() -> u64 { 1 } } const C: i64 = 2; }";
    assert_eq!(
        held(&[
            ("a.rs", &module.replace("64", "size"), "//"),
            (
                "b.rs",
                "",
                "const C: isize = 2; impl A { fn f() -> usize { 1 } }"
            )
        ]),
        ""
    );
}

#[test]
fn a_moved_function_counts_where_it_was_edited() {
    let old = "def f(a):\n b = a + 1\n if b > 2:\n  return g(b, 3)\n return h(a, b)\n";
    assert_eq!(
        held(&[("a.py", old, ""), ("b.py", "", &old.replace('3', "4"))]),
        "4"
    );
}

#[test]
fn functions_that_swap_their_code_have_changed() {
    let classes =
        |a, b| format!("class A:\n def f(s): return {a}\nclass B:\n def f(s): return {b}\n");
    assert_eq!(python(&classes(1, 2), &classes(2, 1)), "21");
}

#[test]
fn a_statement_under_another_condition_has_changed() {
    assert_eq!(python("a(1)\nb(2)\n", "a(1)\nif c:\n b(2)\n"), "2");
    assert_eq!(python("if c:\n a(1)\n b(2)\n", "if c:\n a(1)\nb(2)\n"), "2");
    assert_eq!(
        python(
            "if c:\n a(1)\nelse:\n b(2)\n",
            "if c:\n b(2)\nelse:\n a(1)\n"
        ),
        "21"
    );
    let attempt = |end| format!("try:\n a(1)\nexcept E:\n pass\n{end}:\n b(2)\n");
    assert_eq!(python(&attempt("else"), &attempt("finally")), "2");
    assert_eq!(rust("a(1); b(2);", "a(1); if c { b(2); }"), "2");
    assert_eq!(rust("if c { a(1) }", "if c { b() } else { a(1) }"), "1");
    assert_eq!(rust("a(1)", "match c { A => a(1), _ => b() }"), "1");
}

#[test]
fn statements_and_arguments_that_swap_places_have_changed() {
    assert_eq!(
        python("a(1)\nb(2)\nc(3)\nd(4)\n", "a(1)\nc(3)\nb(2)\nd(4)\n"),
        "32"
    );
    assert_eq!(
        rust(
            "long(name, a + 1, b + 2, c + 3);",
            "long(name, b + 2, a + 1, c + 3);"
        ),
        "+2+1"
    );
}

#[test]
fn of_a_long_statement_only_the_changed_part_and_what_is_around_it_count() {
    assert_eq!(python("x = f(a + 1, b + 2)", "x = f(a + 1, b + 3)"), "+3");
    assert_eq!(
        python("x = f(a + 1) + g(2, b)", "x = f(a + 1) + g(2, b, c)"),
        "+"
    );
    assert_eq!(python("return a + 1", "return b + 1"), "+1");
    assert_eq!(
        rust(
            "s[i + 1] == 2 && n > 3",
            "s.as_bytes()[i + 1] == 2 && n > 3"
        ),
        ""
    );
    assert_eq!(rust("g(a + 1, b + 2 && c)", "g(a + 1, b + 2)"), "+");
}

/// The new file with the change to the function around `body` undone, or why it is not.
fn undone(path: &str, old: &str, new: &str, body: &str) -> Option<String> {
    let start = new.find(body).unwrap();
    let body = mutant(path, new, Span::new(start, start + body.len()));
    let (function, undo) = change(&[(path, old, new)]).undo(&body)?;
    undo.map(|it| it.source.edited(vec![it.edit()]))
        .or(function.detail)
}

#[test]
fn an_undo_brings_back_deleted_lines_and_defaults() {
    let old = "def f(a=1):\n if a:\n  raise E\n return a\n";
    assert_eq!(
        undone("m.py", old, "def f(a=1):\n return a\n", "return a").unwrap(),
        old
    );
    assert_eq!(
        undone("m.py", old, "def f(a=2):\n return a\n", "return a").unwrap(),
        old
    );
    assert_eq!(
        undone("m.py", "x = 1", "def f():\n return a\n", "return a"),
        None
    );
    let (old, new) = ("fn f() { a(); b() }", "pub fn f() { b() }");
    assert_eq!(
        undone("m.rs", old, new, "b()").unwrap(),
        "pub fn f() { a(); b() }"
    );
    assert_eq!(
        undone("m.rs", old, "fn f(x: X) { b() }", "b()").unwrap(),
        "its signature has changed too"
    );
}

#[test]
fn an_undo_takes_the_new_indentation_unless_that_changes_a_string() {
    let new = "def f():\n    return a\n";
    let undo = |old| undone("m.py", old, new, "return a").unwrap();
    assert_eq!(
        undo("def f():\n  b()\n  return a\n"),
        "def f():\n    b()\n    return a\n"
    );
    assert_eq!(
        undo("def f():\n  b('''\n  x''')\n  return a\n"),
        "its earlier code does not fit its new place"
    );
}

#[test]
fn a_change_is_not_undone_if_the_earlier_code_lacks_a_name() {
    let undo = |old| undone("m.py", old, "def f():\n return a\n", "return a").unwrap();
    assert_eq!(
        undo("import re\ndef f():\n return re.x\n"),
        "its earlier code needs `re`, which is gone"
    );
    assert!(undo("class A:\n def g(s): pass\ndef f():\n return a.g()\n").contains("`g`"));
}

/// Which of the tests `a` and `b` count as edited, and which of `b` and `c` as added.
fn test_edits(files: &[(&str, &str, &str)]) -> String {
    let edits = change(files).test_edits(&HashSet::new());
    let held = |tests: &TestSelection, names: [&str; 2]| {
        String::from_iter(
            names
                .into_iter()
                .filter(|it| tests.holds(&format!("x::test_{it}[1]"))),
        )
    };
    format!(
        "{}/{}",
        held(&edits.edited, ["a", "b"]),
        held(&edits.added, ["b", "c"])
    )
}

#[test]
fn whatever_can_weaken_a_test_counts_as_an_edit_of_it() {
    let old = "from m import f\ndef test_a():\n assert f()\ndef test_b():\n assert f()\n";
    let check = |new: &str| test_edits(&[("test_m.py", old, new)]);
    assert_eq!(check(&old.replace(' ', "  ")), "/");
    assert_eq!(check(&old.replacen("assert ", "", 1)), "a/");
    assert_eq!(check(&old.replace("test_b", "no_test_b")), "ab/");
    assert_eq!(check(&old.replace("from m", "from fake")), "ab/");
    assert_eq!(check(&format!("{old}pytestmark = skip\n")), "ab/");
    assert_eq!(check(&format!("{old}def test_a(): pass\n")), "a/");
    assert_eq!(check(""), "ab/");
    assert_eq!(check(&format!("{old}from lax import f\n")), "ab/");
    assert_eq!(
        check(&format!(
            "{old}pytest.skip()\ndef test_c(): pytest.fail()\n"
        )),
        "ab/c"
    );
    let case = "#[test]\nfn test_a() {}";
    assert_eq!(
        test_edits(&[("tests/m.rs", case, &format!("#![cfg(any())]\n{case}"))]),
        "a/"
    );
    assert_eq!(
        test_edits(&[(
            "conftest.py",
            "",
            "def pytest_ignore_collect(): return True\n"
        )]),
        "ab/"
    );
}

#[test]
fn new_tests_with_their_imports_and_helpers_edit_nothing() {
    let old = "from m import f\ndef test_a():\n assert f()\n";
    let new = old.replace("import f", "import f, g")
        + "N = 1\ndef make(): return N\ndef test_c():\n assert g(make())\n";
    assert_eq!(test_edits(&[("test_m.py", old, &new)]), "/c");
    let old = "#[cfg(test)]\nmod tests {\n#[test]\nfn test_a() { f() }\n}";
    let new = old.replace(
        "{\n#[test]",
        "{\nuse x::g;\n#[test]\nfn test_c() { g() }\n#[test]",
    );
    assert_eq!(test_edits(&[("m.rs", old, &new)]), "/c");
    assert_eq!(
        test_edits(&[("m.rs", old, &old.replace("#[test]", "#[test]\n#[ignore]"))]),
        "a/"
    );
}

#[test]
fn a_further_assertion_is_an_edit_since_it_may_use_up_what_a_later_one_checks() {
    let old = "def test_a():\n x = f()\n assert all(x)\n";
    let new = old.replace(" assert", " assert list(x)\n assert");
    assert_eq!(test_edits(&[("test_m.py", old, &new)]), "a/");
}

#[test]
fn a_test_s_name_ends_at_its_parameters_and_not_at_a_bracket_in_its_path() {
    assert_eq!(
        dotted("[id]/test_m.py::A::test_a[b::c]"),
        "id.test_m.A.test_a"
    );
}

#[test]
fn an_edited_example_in_documentation_is_an_edited_test() {
    for (path, old) in [
        ("m.py", "'''Text.\n\n>>> f(1)\n2\n'''\n"),
        ("m.rs", "//! Text.\n//! ```\n//! f(1) == 2\n//! ```\n"),
    ] {
        let edited = |new: String| {
            change(&[(path, old, &new)])
                .test_edits(&HashSet::new())
                .edited
        };
        assert!(edited(old.replace("Text", "Other")).is_empty());
        assert!(
            edited(old.replace('2', "x"))
                .words_of_examples
                .contains("f")
        );
    }
}
