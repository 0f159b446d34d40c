"""Whatever a project holds stays text, and marks land on the right characters."""

import shlex

import pytest
from playwright.sync_api import expect
from reading import copied, marked_line, source_of

MARKUP = "</script><!--<img src=x onerror=alert(1)>`${1}`"
SHORT_MARKUP = "</script><!--`a`b"
ODD_PATH = "<!--<img src=x> it's $(a) `b` #1&.py"
TABLE = "def f(a): return [" + "a, " * 100 + "a {} a, " + "a, " * 100 + "a]"
ENCODED = {
    "crlf.py": "# one\r\n# two\r\ndef f(a): return 'é', a + a\r\n".encode(),
    "bom.py": "\ufeffdef f(a): return 'é', a + a\n".encode(),
    "latin.py": "# coding: latin-1\ndef f(a): return 'éé', a + a\n".encode("latin-1"),
    "astral.py": "# 😀\ndef f(a): return '😀𝒳', a + a\n".encode(),
    "table.py": TABLE.format("+").encode(),
}
PYTHON_TEST = f"""
import pytest
import tested

@pytest.mark.parametrize("a", [1], ids=[{MARKUP!r}])
def test_double(a):
    assert tested.double(a) == 2
"""
RUST = f"""// {MARKUP}
pub fn is_short<'a>(text: &'a str) -> bool {{
    let _odd = ("\0\u2028", r#"a " // b"#, '"'); /* a /* nested */ note */
    text.len() < 3
}}

#[test]
fn an_empty_text_is_short() {{
    assert!(is_short(""));
}}
"""
TYPESCRIPT = """export type Name = string;
export const isShort = (a: Name) => a.replace(/'/, `"`) && a.length < 3; // note
"""


@pytest.fixture(scope="module")
def python(run_fang):
    files = {
        **ENCODED,
        ODD_PATH: f"def f(a):\n    return a + {MARKUP!r}.count('\u2028')\n",
        "hinted.py": f"def f(a):\n    return a == {SHORT_MARKUP!r}\n",
        "tested.py": "def double(a):\n    return a + a\n\ndef unused(a):\n    return a * a - a\n",
        "ignored.py": f"def f(a):\n    return a + a  # fang: ignore -- {SHORT_MARKUP}\n",
        "test_tested.py": PYTHON_TEST,
    }
    return run_fang("--all", "--operators", "arithmetic,comparison", files=files)


@pytest.fixture(scope="module")
def rust(run_fang):
    manifest = '[package]\nname = "short"\nedition = "2021"\n[lib]\ndoctest = false\n'
    files = {"Cargo.toml": manifest, "src/lib.rs": RUST}
    return run_fang("--all", "--operators", "comparison", files=files)


@pytest.mark.parametrize(
    ("path", "line", "expected"),
    [
        ("crlf.py", 3, "def f(a): return 'é', a «+» a"),
        ("bom.py", 1, "def f(a): return 'é', a «+» a"),
        ("latin.py", 2, "def f(a): return 'éé', a «+» a"),
        ("astral.py", 2, "def f(a): return '😀𝒳', a «+» a"),
        ("table.py", 1, TABLE.format("«+»")),
    ],
    ids=list(ENCODED),
)
def test_a_mark_is_on_its_edit(visit, python, path, line, expected):
    assert marked_line(visit(python, source_of(path)), line) == expected


def test_markup_in_a_path_and_its_source_is_text(visit, python):
    page = visit(python)
    page.locator(".card", has_text=ODD_PATH).get_by_text("Copy re-run").click()
    assert ODD_PATH in shlex.split(copied(page))
    page.locator(".card .place", has_text=ODD_PATH).click()
    expect(page.locator(".listing h2")).to_have_text(ODD_PATH)
    assert marked_line(page, 2) == f"    return a «+» {MARKUP!r}.count('‹U+2028›')"
    expect(page.locator("img")).to_have_count(0)


def test_markup_in_a_hint_a_test_id_and_a_reason_is_text(visit, python):
    page = visit(python, "#mutants")
    for fields, text in [
        # A hint keeps backticks for quoting code.
        ({"path": "hinted.py"}, SHORT_MARKUP.replace("`", "'")),
        ({"status": "killed"}, MARKUP),
        ({"status": "ignored"}, SHORT_MARKUP),
    ]:
        page.get_by_role("searchbox").fill(python.mutants(**fields)[0]["id"])
        page.locator("button.expand").click()
        expect(page.locator(".opened .advice")).to_contain_text(text)
    expect(page.locator("img")).to_have_count(0)


def test_rust_is_highlighted_and_its_invisible_characters_are_shown(visit, rust):
    page = visit(rust, source_of("src/lib.rs"))
    assert marked_line(page, 4) == "    text.len() «<» 3"
    tokens = {
        "1 comment": [f"// {MARKUP}"],
        "2 keyword": ["pub", "fn"],
        "2 meta": ["'a", "'a"],
        "3 string": ['"‹U+0000›‹U+2028›"', 'r#"a " // b"#', "'\"'"],
        "3 comment": ["/* a /* nested */ note */"],
    }
    for place, expected in tokens.items():
        line, kind = place.split()
        assert page.locator(f'[data-line="{line}"] .{kind}').all_text_contents() == expected


def test_typescript_is_highlighted(visit, report_of, tmp_path):
    (tmp_path / "package.json").write_text("{}")
    (tmp_path / "a.ts").write_text(TYPESCRIPT)
    command = ["run", "--all", "--operators", "comparison", "--test-command", "true"]
    page = visit(report_of(tmp_path, *command), source_of("a.ts"))
    assert marked_line(page, 2).endswith("a.length «<» 3; // note")
    tokens = {
        "1 keyword": ["export", "type"],
        "1 type": ["Name"],
        "2 keyword": ["export", "const"],
        "2 string": ["/'/", '`"`'],
        "2 comment": ["// note"],
    }
    for place, expected in tokens.items():
        line, kind = place.split()
        assert page.locator(f'[data-line="{line}"] .{kind}').all_text_contents() == expected
