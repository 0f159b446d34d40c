"""Addresses: they name a mutant or a line, follow the reader, and say when they lead nowhere."""

import pytest
from playwright.sync_api import expect
from reading import copied, source_of

PATH, LINE = "shop/inventory.py", 19


@pytest.mark.parametrize("status", ["survived", "killed"])
def test_a_copied_link_opens_on_its_own_mutant(visit, shop, status):
    mutant = shop.mutants(path=PATH, line=LINE, status=status)[-1]
    page = visit(shop, source_of(PATH, LINE))
    page.locator(".mutant", has_text=mutant["id"]).get_by_text("Copy link").click()
    link = copied(page)
    assert link.startswith(shop.html.as_uri())
    page = visit(shop, link[link.index("#") :])
    expect(page.locator(".mutant.wanted")).to_contain_text(mutant["id"])
    expect(page.locator(".mutant.wanted")).to_be_in_viewport()
    page.keyboard.press("l")
    assert copied(page).endswith(f"mutant={mutant['id']}")


def test_opening_a_line_or_a_row_changes_the_address(visit, shop):
    page = visit(shop, source_of(PATH))
    button = page.locator(f'[data-line="{LINE}"] button')
    button.click()
    assert page.url.endswith(source_of(PATH, LINE))
    button.click()
    assert page.url.endswith(source_of(PATH))
    page.keyboard.press("3")
    page.locator("button.expand").first.click()
    assert page.url.endswith(f"#mutants?mutant={shop.mutants()[0]['id']}")


@pytest.mark.parametrize("line", [41, 42], ids=["without a mutant", "without a survivor"])
def test_a_link_scrolls_to_any_line(visit, shop, line):
    page = visit(shop, source_of("shop/pricing.py", line))
    expect(page.locator(f'.wanted[data-line="{line}"]')).to_be_in_viewport()


@pytest.mark.parametrize(
    ("address", "problem", "shown"),
    [
        (source_of("gone.py", 3), "does not show gone.py", []),
        (source_of(PATH, 999), "does not show line 999", [PATH]),
        (source_of(PATH, "x"), "does not show line x", [PATH]),
        (source_of(PATH, LINE) + "&mutant=abc", "has no mutant abc", [PATH]),
        ("#source?mutant=abc", "has no mutant abc", []),
    ],
)
def test_a_link_to_what_the_report_lacks_says_so(visit, shop, address, problem, shown):
    page = visit(shop, address)
    expect(page.locator(".problem")).to_contain_text(problem)
    expect(page.locator(".problem")).to_be_in_viewport()
    expect(page.locator(".listing h2")).to_have_text(shown)


def test_an_address_that_is_typed_in_opens_and_back_returns(visit, shop):
    page = visit(shop, "#mutants?status=unreached")
    page.evaluate("hash => location.hash = hash", source_of(PATH, LINE))
    expect(page.locator(f'[data-line="{LINE}"] button')).to_be_focused()
    page.go_back()
    expect(page.get_by_label("status", exact=True)).to_have_value("unreached")
    expect(page.locator("tr.row").first).to_be_visible()
