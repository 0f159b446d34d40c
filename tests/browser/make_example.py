"""Makes docs/report.html and docs/report.png from a change to the example shop.

Usage: target/browser-venv/bin/python tests/browser/make_example.py FANG

It needs Chromium, and for the picture the fonts Inter and JetBrains Mono.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[2]
REPORT, PICTURE = ROOT / "docs/report.html", ROOT / "docs/report.png"

# A new rule with a test that misses its boundary, and an old test that loses its check.
EDITS = [
    (
        "shop/pricing.py",
        "    if code is None:\n",
        "    if code is None or amount < 1000:\n",
    ),
    (
        "tests/test_pricing.py",
        "    def test_large_orders",
        (
            "    def test_coupons_have_a_minimum(self) -> None:\n"
            '        self.assertEqual(pricing.apply_coupon(600, "welcome"), 600)\n\n'
            "    def test_large_orders"
        ),
    ),
    (
        "tests/test_inventory.py",
        'self.assertEqual(self.inventory.to_reorder(), ["mug"])',
        'self.assertIn("mug", self.inventory.to_reorder())',
    ),
]


def write_report(fang: Path, project: Path) -> None:
    ignore = shutil.ignore_patterns(".*", "__pycache__")
    shutil.copytree(ROOT / "examples/shop", project, ignore=ignore)
    git = ["git", "-c", "user.name=Shop", "-c", "user.email=shop@example.com"]
    for command in [["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Open the shop"]]:
        subprocess.run([*git, *command], cwd=project, check=True)
    for path, old, new in EDITS:
        text = (project / path).read_text()
        if old not in text:
            sys.exit(f"{path} no longer has {old!r}; update EDITS")
        (project / path).write_text(text.replace(old, new))
    run = [fang, "run", "--diff", "main", "--min-score", "60", "--report", REPORT]
    if subprocess.run(run, cwd=project, check=False).returncode != 1:
        sys.exit("the lost kill should have failed the gate")


def take_picture() -> None:
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": 1280, "height": 1200}, device_scale_factor=1.5, color_scheme="dark"
        )
        page.goto(REPORT.as_uri())
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        write_report(Path(sys.argv[1]).resolve(), Path(folder) / "shop")
    take_picture()
