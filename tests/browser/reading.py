"""What a reader sees on the page."""

from urllib.parse import urlencode

from playwright.sync_api import expect


def source_of(path, line=None):
    return "#source?" + urlencode({"file": path, **({"line": line} if line else {})})


def copied(page):
    """The clipboard, once the page has said that it wrote to it."""
    expect(page.locator("#toast")).to_contain_text("Copied")
    page.locator("#toast").evaluate("toast => toast.replaceChildren()")
    return page.evaluate("navigator.clipboard.readText()")


def expect_rows(page, mutants):
    assert mutants, "a filter that matches nothing proves nothing"
    expect(page.locator("tr.row .place")).to_have_text(
        [f"{mutant['path']}:{mutant['line']}" for mutant in mutants]
    )


def marked_line(page, line):
    """A line of the source view, with each mark in «»."""
    return page.locator(f'[data-line="{line}"] > code').evaluate(
        """code => [...code.childNodes]
            .map(node => node.nodeName === "MARK" ? `«${node.textContent}»` : node.textContent)
            .join("")"""
    )


def overhanging(page):
    """How many elements reach past the right edge of the window."""
    return page.evaluate(
        """[...document.querySelectorAll("body *")]
            .filter(element => element.getBoundingClientRect().right > innerWidth).length"""
    )
