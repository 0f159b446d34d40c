"""The report of a diff, for a project in a folder of its repository."""

import json
import shutil
import subprocess

import pytest
from playwright.sync_api import expect
from reading import copied, overhanging

FEES = """def fee(express):
    if express:
        return 5 * 2
    return 5


def unused(a):
    return a * a - a
"""
TESTS = """import fees
import limits


def test_fee():
    assert fees.fee(False) == 5


def test_limit():
    assert limits.is_over(4)
"""
PADDING = "".join(f"# note {n}\n" for n in range(1, 21))
BEFORE = {
    "fees.py": FEES,
    "limits.py": "def is_over(a):\n    return a > 3\n",
    "names.py": PADDING + "# hunter2\n",
    "test_all.py": TESTS,
}
CHANGE = {
    "fees.py": FEES.replace("5 * 2", "5 * 3") + "\n\ndef added(a):\n    return a + a\n",
    "names.py": PADDING + "import os\n",
    "test_all.py": TESTS.replace("assert limits", "limits"),
    "unused.py": "def f(a):\n    return a + a\n",
    "checked.py": "def check(a):\n    b = a\n",
    "excluded.py": "KEY = 'swordfish'\n",
    "NOTES.md": "Hello\n",
}


@pytest.fixture(scope="module")
def diff(run_fang):
    return run_fang("--diff", "HEAD", "--exclude", "excluded.py", files=BEFORE, change=CHANGE)


def file_of(page, path):
    return page.get_by_role("region", name=path, exact=True)


def added_lines(page, path):
    lines = file_of(page, path).locator(".line.added")
    return lines.evaluate_all("lines => lines.map(line => +line.dataset.line)")


def test_the_first_view_marks_the_changed_lines_and_has_the_findings_below_them(visit, diff):
    page = visit(diff)
    expect(page.locator(".tabs [aria-current=page]")).to_have_text("Change")
    assert added_lines(page, "fees.py") == [3, 9, 10, 11, 12]
    fees = file_of(page, "fees.py")
    expect(fees.locator('.removal:has(+ [data-line="3"])')).to_have_text("1 line removed")
    expect(fees.locator('[data-line="3"] + .opened .hint')).to_contain_text("express is true")
    expect(fees.locator('.note:has(+ [data-line="1"])')).to_contain_text("fee: no test fails")


def test_lost_kills_come_first_and_in_place(visit, diff):
    page = visit(diff)
    expect(page.locator(".changes h2").first).to_have_text("limits.py")
    lost = file_of(page, "limits.py").locator('[data-line="2"] + .opened')
    expect(lost.locator(".badge")).to_have_text("lost kill")
    expect(lost).to_contain_text("test_limit failed with this edit")
    name = lost.locator(".tag").text_content().split()[-1]
    expect(lost).to_contain_text(f"fang accept {name} --reason")
    lost.get_by_text("Copy link").click()
    link = copied(page)
    page = visit(diff, link[link.index("#") :])
    expect(page.locator("#change-view .mutant.wanted")).to_contain_text(name)


def test_unmeasured_lines_are_named_in_place_and_no_other_text_is_kept(visit, diff):
    page = visit(diff)
    names = file_of(page, "names.py")
    expect(names.locator('[data-line="21"] .label')).to_have_text("not measurable")
    expect(names.locator('[data-line="21"] .keyword')).to_have_text("import")
    expect(names.locator(".line-number")).to_have_text(["18", "19", "20", "21"])
    expect(file_of(page, "excluded.py")).to_contain_text("1 line: exempted")
    expect(page.locator(".also")).to_contain_text("NOTES.md")
    page.get_by_text("Show the changed tests").click()
    expect(file_of(page, "test_all.py").locator(".added code")).to_contain_text("is_over(4)")
    for text in [diff.html.read_text("utf-8"), json.dumps(diff.report)]:
        assert [it for it in ["hunter2", "swordfish", "note 17"] if it in text] == []


def test_only_code_with_all_its_mutants_in_the_diff_is_never_reached(visit, diff):
    assert {it["status"] for it in diff.mutants(path="fees.py")} == {"unreached"}
    page = visit(diff, "#findings")
    listed = page.locator(".gap code").all_text_contents()
    assert sorted(listed) == ["added", "check", "unused.py"]
    expect(page.locator(".card", has=page.locator(".headline")).locator(".function")).to_have_text(
        ["added", "f", "check"]
    )


@pytest.mark.parametrize("path", ["fees.py", "checked.py"])
def test_the_copied_command_works_at_the_top_of_the_repository(
    visit, diff, environment, tmp_path, path
):
    page = visit(diff)
    shown = file_of(page, path).locator(".mutant").first
    shown.get_by_text("Copy re-run").click()
    # As a reviewer has it: a checkout without a last run.
    top = shutil.copytree(
        diff.project.parent, tmp_path / "top", ignore=shutil.ignore_patterns(".fang")
    )
    output = subprocess.check_output(copied(page) + " --json", shell=True, cwd=top, env=environment)
    name = shown.locator(".tag").text_content().split()[-1]
    assert name in [again["id"] for again in json.loads(output)["mutants"]]


def test_a_retest_moves_the_marks_with_their_lines(visit, diff, report_of, tmp_path):
    project = shutil.copytree(diff.project.parent, tmp_path / "top") / diff.project.name
    (project / "fees.py").write_text("# one\n# two\n" + CHANGE["fees.py"])
    page = visit(report_of(project, "run", "--survivors"))
    assert added_lines(page, "fees.py") == [1, 2, 5, 11, 12, 13, 14]
    expect(file_of(page, "fees.py").locator('[data-line="13"] .label')).to_be_visible()


def test_a_stored_report_without_changed_files_and_whole_regions_opens(visit, diff, render_edited):
    def forget(report):
        del report["change"]["files"]
        for file in report["files"]:
            file.pop("whole_regions", None)

    page = visit(render_edited(diff, forget))
    assert added_lines(page, "fees.py") == [3, 11, 12]
    expect(file_of(page, "names.py")).to_contain_text("1 line: not measurable")


def test_the_change_fits_a_phone(visit, diff):
    assert overhanging(visit(diff, width=360)) == 0
