"""Runs that are empty, sampled, cut short or large."""

import pytest
from playwright.sync_api import expect
from reading import source_of

PASSING_TEST = {"test_nothing.py": "def test_nothing():\n    pass\n"}
LARGE = "".join(f"def f{n}(a):\n    return a + a - a\n\n\n" for n in range(250))


def test_a_run_without_a_score_gives_the_reason_and_what_it_skipped(visit, run_fang):
    run = run_fang("--all", files={"broken.py": "def f(:\n", **PASSING_TEST})
    page = visit(run)
    expect(page.locator("h1")).to_have_text("No score")
    expect(page.locator(".lede")).to_contain_text(run.report["reason"])
    expect(page.locator("#skipped li").first).to_contain_text("broken.py")


def test_a_sample_gives_its_interval_and_vouches_for_no_whole_line_or_function(visit, run_fang):
    run = run_fang("--all", "--sample", "10", "--seed", "2")
    page = visit(run)
    expect(page.locator(".caveat")).to_contain_text(f"10 of {run.report['counts']['in_scope']}")
    expect(page.locator(".lede")).to_contain_text(f"{run.report['interval']['low']:.1f}% to")
    assert {it["status"] for it in run.mutants(function="shipping")} == {"unreached"}
    expect(page.get_by_text("Never reached")).to_have_count(0)
    killed = run.mutants(status="killed")[0]
    page = visit(run, source_of(killed["path"]))
    expect(page.locator(f'[data-line="{killed["line"]}"] button')).to_have_text("?")


def test_a_run_that_was_cut_short_says_so_and_lists_what_it_did_not_run(visit, run_fang):
    files = {
        "slow.py": "def double(a):\n    return a + a\n",
        "test_slow.py": "import time\n\ndef test_slowly():\n    time.sleep(60)\n",
    }
    page = visit(run_fang("--all", "--budget", "2s", files=files))
    expect(page.locator(".caveat")).to_contain_text("Partial run: the budget ran out")
    page.locator(".tallies .not_run").click()
    expect(page.locator("tr.row").first).to_contain_text("not run")


@pytest.fixture(scope="module")
def large(run_fang):
    return run_fang("--all", "--operators", "arithmetic", files={"big.py": LARGE, **PASSING_TEST})


def test_a_large_report_builds_only_what_is_looked_at(visit, large):
    page = visit(large)
    expect(page.locator(".card")).to_have_count(30)
    page.get_by_text("Show 30 more of 220").click()
    expect(page.locator(".card")).to_have_count(60)

    page = visit(large, "#mutants")
    expect(page.locator(".total")).to_have_text("500 of 500 mutants")
    expect(page.locator("tr.row")).to_have_count(100)
    page.get_by_role("searchbox").fill("f249 big.py:998")
    expect(page.locator("tr.row .function")).to_have_text(["f249", "f249"])

    page = visit(large, source_of("big.py", 998))
    expect(page.locator('[data-line="998"]')).to_be_in_viewport()
    expect(page.locator('[data-line="500"]')).to_have_count(0)
    while page.locator(".fold").count():
        page.locator(".fold").first.click()
    assert page.locator(".line > code").all_text_contents() == LARGE.splitlines()


def test_j_goes_on_to_the_next_page_and_back_keeps_rows_place_and_focus(visit, large):
    page = visit(large, "#mutants")
    rows = page.locator("tr.row")
    rows.nth(99).locator("button").focus()
    page.keyboard.press("j")
    expect(rows.nth(100).locator("button")).to_be_focused()
    link = rows.nth(150).locator("a")
    link.scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    link.click()
    expect(page.locator(".mutant.wanted")).to_be_in_viewport()
    page.go_back()
    expect(rows).to_have_count(200)
    expect(link).to_be_focused()
    assert page.evaluate("scrollY") == top
    page.go_forward()
    expect(page.locator(".mutant.wanted")).to_be_in_viewport()


def test_j_goes_through_a_fold(visit, large):
    page = visit(large, source_of("big.py", 2))
    page.locator('[data-line="402"] button').focus()
    page.keyboard.press("j")
    expect(page.locator('[data-line="406"] button')).to_be_focused()


def test_a_link_to_a_row_shows_the_pages_up_to_it(visit, large):
    mutant = large.mutants()[321]
    page = visit(large, f"#mutants?mutant={mutant['id']}")
    expect(page.locator("tr.opened", has_text=mutant["id"])).to_be_in_viewport()


def test_a_shard_says_which_it_is(visit, run_fang):
    page = visit(run_fang("--all", "--sample", "4", "--shard", "2/2"))
    expect(page.locator(".caveat")).to_contain_text("shard 2/2, with 2 of")
