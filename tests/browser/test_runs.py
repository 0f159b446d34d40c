"""Runs that are empty, sampled, cut short or large."""

from playwright.sync_api import expect
from reading import source_of

PASSING_TEST = {"test_nothing.py": "def test_nothing():\n    pass\n"}


def test_a_run_without_a_score_gives_the_reason_and_what_it_skipped(visit, run_fang):
    run = run_fang("--all", files={"broken.py": "def f(:\n", **PASSING_TEST})
    page = visit(run)
    expect(page.locator("h1")).to_have_text("No score")
    expect(page.locator(".lede")).to_contain_text(run.report["reason"])
    expect(page.locator("#skipped li").first).to_contain_text("broken.py")


def test_a_sample_says_so_and_gives_its_interval(visit, run_fang):
    run = run_fang("--all", "--sample", "10")
    page = visit(run)
    expect(page.locator(".caveat")).to_contain_text(f"10 of {run.report['counts']['in_scope']}")
    expect(page.locator(".lede")).to_contain_text(f"{run.report['interval']['low']:.1f}% to")


def test_a_run_that_was_cut_short_says_so_and_lists_what_it_did_not_run(visit, run_fang):
    files = {
        "slow.py": "def double(a):\n    return a + a\n",
        "test_slow.py": "import time\n\ndef test_slowly():\n    time.sleep(60)\n",
    }
    page = visit(run_fang("--all", "--budget", "2s", files=files))
    expect(page.locator(".caveat")).to_contain_text("Partial run: the budget ran out")
    page.locator(".tallies .not_run").click()
    expect(page.locator("tr.row").first).to_contain_text("not run")


def test_a_large_report_builds_only_what_is_looked_at(visit, run_fang):
    source = "".join(f"def f{n}(a):\n    return a + a - a\n\n\n" for n in range(250))
    run = run_fang("--all", "--operators", "arithmetic", files={"big.py": source, **PASSING_TEST})
    page = visit(run)
    expect(page.locator(".card")).to_have_count(30)
    page.get_by_text("Show 30 more of 220").click()
    expect(page.locator(".card")).to_have_count(60)

    page = visit(run, "#mutants")
    expect(page.locator(".total")).to_have_text("500 of 500 mutants")
    expect(page.locator("tr.row")).to_have_count(100)
    page.get_by_role("searchbox").fill("f249 big.py:998")
    expect(page.locator("tr.row .function")).to_have_text(["f249", "f249"])

    page = visit(run, source_of("big.py", 998))
    expect(page.locator('[data-line="998"]')).to_be_in_viewport()
    expect(page.locator('[data-line="500"]')).to_have_count(0)
    while page.locator(".fold").count():
        page.locator(".fold").first.click()
    assert page.locator(".line > code").all_text_contents() == source.splitlines()


def test_a_shard_says_which_it_is(visit, run_fang):
    page = visit(run_fang("--all", "--sample", "4", "--shard", "2/2"))
    expect(page.locator(".caveat")).to_contain_text("shard 2/2, with 2 of")
