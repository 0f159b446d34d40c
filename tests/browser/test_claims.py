"""The page says no more than the run has measured."""

import shutil
from pathlib import Path

from playwright.sync_api import expect
from reading import source_of

RESULTS = Path(__file__).parents[1] / "fixtures/results"


def test_a_line_with_a_mutant_that_never_ran_gets_no_tick(visit, shop, render_edited):
    def cut_short(report):
        [first, *_] = [it for it in report["mutants"] if it["function"] == "with_tax"]
        first["status"], report["partial"] = "not_run", True
        report["counts"].update(killed=report["counts"]["killed"] - 1, not_run=1)

    assert {it["status"] for it in shop.mutants(function="with_tax")} == {"killed"}
    for run, sign in [(shop, "✓"), (render_edited(shop, cut_short), "?")]:
        button = visit(run, source_of("shop/pricing.py")).locator('[data-line="42"] button')
        expect(button).to_have_text(sign)
    assert "1 not run" in button.get_attribute("title")


def test_the_page_and_the_markdown_name_the_same_weakest_files(visit, shop, report_of, tmp_path):
    report_of(shop.project, "report", "--markdown", tmp_path / "md")
    rows = [it for it in (tmp_path / "md").read_text().splitlines() if it.startswith("| `shop/")]
    expect(visit(shop).locator(".file .name")).to_have_text([it.split("`")[1] for it in rows])


def test_an_import_says_that_its_source_has_changed_and_offers_no_rerun(visit, report_of, tmp_path):
    project = shutil.copytree(RESULTS / "stryker", tmp_path / "project")
    (project / "src/cart.js").write_text("// rewritten\n")
    run = report_of(project, "import", "reports/mutation/mutation.json")
    page = visit(run)
    expect(page.locator(".caveat", has_text="has changed since")).to_be_in_viewport()
    expect(page.get_by_text("Copy link").first).to_be_visible()
    expect(page.get_by_text("Copy re-run")).to_have_count(0)
    expect(visit(run, source_of("src/cart.js")).locator(".note")).to_contain_text("has changed")


def test_mutants_that_an_import_only_counts_have_no_link(
    visit, shop, report_of, render_edited, tmp_path
):
    project = shutil.copytree(RESULTS / "infection", tmp_path / "project")
    run = report_of(project, "import", "summary.json")
    page = visit(run)
    expect(page.locator("h1")).to_have_text("The tests miss 5 edits")
    expect(page.get_by_text("did not list them")).to_be_visible()
    expect(page.locator(".tallies a")).to_have_count(0)

    def list_some(report):
        survivors = shop.mutants(status="survived")
        report["mutants"] = survivors
        report["counts"]["survived"] += len(survivors)

    page = visit(render_edited(run, list_some))
    expect(page.locator(".caveat", has_text="Only counted")).to_be_visible()
    page.locator(".tallies a").click()
    expect(page.locator("tr.row")).to_have_count(len(shop.mutants(status="survived")))
    expect(page.locator(".unlisted")).to_have_text("The tool counted 3 more without listing them.")
