"""The shop's report: findings, source, filters, copying and the keyboard."""

import json
import shutil
import subprocess

import pytest
from playwright.sync_api import expect
from reading import copied, expect_rows, marked_line, overhanging

BOUNDARY = {"path": "shop/inventory.py", "original": ">", "replacement": ">="}


def boundary_card(page, shop):
    [mutant] = shop.mutants(**BOUNDARY)
    return mutant, page.locator(".card", has_text=mutant["id"])


def test_the_first_screen_has_the_score_the_gate_and_a_finding(visit, shop):
    page = visit(shop)
    lines = {(mutant["path"], mutant["line"]) for mutant in shop.missed()}
    headline = f"The tests miss {len(shop.missed())} edits on {len(lines)} lines"
    expect(page.locator("h1")).to_have_text(headline)
    expect(page.locator(".dial strong")).to_have_text(f"{shop.report['score']:.1f}%")
    expect(page.locator(".gates .badge")).to_have_text("failed")
    expect(page.locator(".card .hint").first).to_be_in_viewport()


def test_the_unfolded_findings_hold_each_missed_mutant_once(visit, shop):
    page = visit(shop)
    for summary in page.locator(".card summary").all():
        summary.click()
    tags = page.locator(".card .tag", has_text="·")
    expect(tags).to_have_count(len(shop.missed()))
    shown = [tag.split()[-1] for tag in tags.all_text_contents()]
    assert sorted(shown) == sorted(mutant["id"] for mutant in shop.missed())


def test_a_finding_leads_to_its_marked_line_and_back(visit, shop):
    page = visit(shop)
    mutant, card = boundary_card(page, shop)
    expect(card.locator(".edit code")).to_have_text(
        ["if count > available:", "if count >= available:"]
    )
    card.scroll_into_view_if_needed()
    card.locator(".place").click()
    expect(page.locator(".opened .mutant", has_text=mutant["id"])).to_be_in_viewport()
    assert marked_line(page, mutant["line"]) == "        if count «>» available:"
    expect(page.locator(f'[data-line="{mutant["line"]}"] .keyword')).to_have_text("if")
    page.go_back()
    expect(card).to_be_in_viewport()


def test_the_map_starts_with_the_weakest_file_and_opens_it(visit, shop):
    page = visit(shop)
    paths = [mutant["path"] for mutant in shop.missed()]
    weakest = min(shop.report["files"], key=lambda file: file["score"])["path"]
    row = page.locator("#findings-view .file").first
    expect(row).to_contain_text(f"{weakest}{paths.count(weakest)} missed")
    row.click()
    expect(page.locator(".listing h2")).to_have_text(weakest)


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("status", "status", "unreached"),
        ("file", "path", "shop/cart.py"),
        ("function", "function", "Inventory.take"),
        ("operator", "operator", "return"),
    ],
)
def test_a_filter_leaves_its_mutants(visit, shop, name, field, value):
    page = visit(shop, "#mutants")
    page.get_by_label(name, exact=True).select_option(value)
    expect_rows(page, shop.mutants(**{field: value}))


def test_filters_combine_outlive_a_reload_and_can_be_cleared(visit, shop):
    page = visit(shop)
    page.locator(".tallies .survived").click()
    page.get_by_label("operator").select_option("comparison")
    page.get_by_role("searchbox").fill("INVENTORY.py")
    wanted = shop.mutants(status="survived", operator="comparison", path="shop/inventory.py")
    expect_rows(page, wanted)
    page.reload()
    expect_rows(page, wanted)
    page.get_by_text("Clear filters").click()
    expect_rows(page, shop.mutants()[:100])


def test_search_finds_ids_tests_and_code(visit, shop):
    page = visit(shop, "#mutants")
    search, killed = page.get_by_role("searchbox"), shop.mutants(status="killed")[0]
    search.fill(killed["id"])
    expect_rows(page, [killed])
    search.fill(killed["killed_by"])
    expect_rows(page, [m for m in shop.mutants() if killed["killed_by"] in (m["killed_by"] or "")])
    search.fill("sorted(sku")
    expect_rows(page, shop.mutants(function="Inventory.to_reorder"))
    search.fill("no such thing(")
    expect(page.get_by_text("No mutant matches.")).to_be_visible()


def test_the_reason_for_an_unreached_mutant_is_shown_and_can_be_searched(visit, shop):
    page = visit(shop, "#mutants")
    page.get_by_role("searchbox").fill("`express` never true")
    expect_rows(page, shop.mutants(function="shipping", status="unreached"))
    page.locator("button.expand").first.click()
    expect(page.locator(".opened .why")).to_contain_text("express on line 35 was never true")


def test_a_column_sorts_the_table_in_both_directions_and_the_address_keeps_that(visit, shop):
    page = visit(shop, "#mutants")
    heading = page.get_by_role("button", name="operator")
    heading.click()
    expect_rows(page, sorted(shop.mutants(), key=lambda it: it["operator"]))
    expect(heading).to_be_focused()
    heading.click()
    page.reload()
    expect_rows(page, sorted(shop.mutants(), key=lambda it: it["operator"], reverse=True))
    page.get_by_role("button", name="status").click()
    expect(page.locator("tr.row").first).to_contain_text("survived")
    expect(page.locator("tr.row").last).to_contain_text("killed")


def test_print_is_light_and_has_every_finding_and_no_control(visit, shop):
    page = visit(shop)
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator(".card .tag:visible", has_text="·")).to_have_count(len(shop.missed()))
    expect(page.locator("button:visible, .tabs:visible")).to_have_count(0)
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(page.locator("details[open]")).to_have_count(0)


def test_the_copied_command_tests_the_mutant_again(visit, shop, environment, tmp_path):
    page = visit(shop)
    mutant, card = boundary_card(page, shop)
    card.get_by_text("Copy hint").click()
    assert copied(page) == mutant["hint"]
    card.get_by_text("Copy re-run").click()
    command = copied(page) + " --json"
    project = shutil.copytree(shop.project, tmp_path / "shop")
    output = subprocess.check_output(command, shell=True, cwd=project, env=environment)
    assert mutant["id"] in [again["id"] for again in json.loads(output)["mutants"]]


def test_copying_works_without_the_clipboard_api(visit, shop):
    page = visit(shop)
    page.evaluate("navigator.clipboard.writeText = undefined")
    mutant, card = boundary_card(page, shop)
    card.get_by_text("Copy hint").click()
    assert copied(page) == mutant["hint"]


def test_the_keyboard_walks_copies_and_opens_findings(visit, shop):
    page = visit(shop)
    for key in "jjjk":
        page.keyboard.press(key)
    card = page.locator(".card").nth(1)
    expect(card).to_be_focused()
    [mutant] = shop.mutants(id=card.locator(".tag").text_content().split()[-1])
    page.keyboard.press("c")
    assert copied(page) == mutant["hint"]
    page.keyboard.press("Enter")
    line = page.locator(f'[data-line="{mutant["line"]}"] button')
    expect(line).to_be_focused()
    page.keyboard.press("r")
    assert copied(page).startswith("fang run ")
    page.keyboard.press("Enter")
    expect(page.locator(".opened")).to_have_count(0)


def test_the_keyboard_searches_and_switches_views(visit, shop):
    page = visit(shop)
    [mutant] = shop.mutants(**BOUNDARY)
    page.keyboard.press("/")
    page.keyboard.type(mutant["id"])
    for key in ["Enter", "j", "Enter", "c"]:
        page.keyboard.press(key)
    assert copied(page) == mutant["hint"]
    page.keyboard.press("4")
    expect(page.get_by_role("heading", name="This run")).to_be_visible()


@pytest.mark.parametrize(("scheme", "is_dark"), [("dark", True), ("light", False)])
def test_the_colours_follow_the_system(visit, shop, scheme, is_dark):
    page = visit(shop, color_scheme=scheme)
    red = page.evaluate("+getComputedStyle(document.body).backgroundColor.match(/\\d+/)")
    assert (red < 128) == is_dark


def test_no_view_is_wider_than_a_phone(visit, shop):
    page = visit(shop, width=360)
    for view in ["Source", "Mutants", "Run", "Findings"]:
        page.locator(".tabs a", has_text=view).click()
        assert overhanging(page) == 0, view


def test_the_policy_stops_any_other_script(browser, shop, tmp_path):
    tampered = tmp_path / "tampered.html"
    extra = "<body><script>document.title = 'ran'</script>"
    tampered.write_text(shop.html.read_text("utf-8").replace("<body>", extra, 1), "utf-8")
    with browser.new_page() as page:
        page.goto(tampered.as_uri())
        expect(page.locator(".card").first).to_be_visible()
        assert page.title().endswith("fang")
