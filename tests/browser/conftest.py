"""A browser, and reports that the real binary makes for it."""

import copy
import itertools
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

SHOP = Path(__file__).parents[2] / "examples/shop"
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
VISITS = itertools.count()


@dataclass
class Run:
    """One run of fang: its HTML report, and its JSON report to compare that with."""

    project: Path
    html: Path
    report: dict

    def mutants(self, **fields):
        return [m for m in self.report["mutants"] if fields.items() <= m.items()]

    def missed(self):
        return self.mutants(status="survived") + self.mutants(status="unreached")


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """Finds the binary as `fang`, and keeps it out of the user's cache folder."""
    home = tmp_path_factory.mktemp("home")
    (home / "fang").symlink_to(os.environ["FANG"])
    path = os.pathsep.join([str(home), str(Path(sys.executable).parent), os.environ["PATH"]])
    return {**os.environ, "PATH": path, "XDG_CACHE_HOME": str(home / "cache")}


def write(project, files):
    for path, content in files.items():
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_bytes(content.encode() if isinstance(content, str) else content)


@pytest.fixture(scope="session")
def report_of(tmp_path_factory, environment):
    """Runs a command of fang that makes a report."""

    def run(project, *arguments):
        html = tmp_path_factory.mktemp("report") / "report.html"
        command = ["fang", *arguments, "--json", "--report", html]
        done = subprocess.run(
            command, cwd=project, env=environment, capture_output=True, check=False
        )
        assert html.exists(), done.stderr.decode()
        return Run(project, html, json.loads(done.stdout))

    return run


@pytest.fixture(scope="session")
def run_fang(tmp_path_factory, report_of):
    """Runs `fang run` on the given files, or else on a copy of the shop.

    With `change`, the files are first committed to a repository around the project.
    """

    def run(*flags, files=None, change=None):
        project = tmp_path_factory.mktemp("run") / "project"
        if files is None:
            shutil.copytree(SHOP, project, ignore=shutil.ignore_patterns(".*", "__pycache__"))
        write(project, files or {})
        if change:
            git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com"]
            for command in [["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]]:
                subprocess.run([*git, *command], cwd=project.parent, check=True)
            write(project, change)
        return report_of(project, "run", *flags)

    return run


@pytest.fixture(scope="session")
def render_edited(tmp_path_factory, report_of):
    """Renders a run again, after `edit` has changed its stored JSON report."""

    def render(run, edit):
        project = tmp_path_factory.mktemp("stored")
        report = copy.deepcopy(run.report)
        edit(report)
        write(project, {".fang/last-run.json": json.dumps(report)})
        return report_of(project, "report")

    return render


@pytest.fixture(scope="session")
def shop(run_fang):
    return run_fang("--all", "--min-score", "80")


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=os.environ["CHROMIUM"], args=OFFLINE)


@pytest.fixture(scope="session")
def tab(browser):
    """One tab serves all tests, since a new one costs more than most of them."""
    permissions = ["clipboard-read", "clipboard-write"]
    return browser.new_context(offline=True, permissions=permissions).new_page()


@pytest.fixture
def visit(tab):
    """Opens a report. The test fails if the page logs anything or asks for any other file."""
    problems, loads = [], []
    listeners = {
        "pageerror": lambda error: problems.append(error.stack),
        "console": lambda message: problems.append(message.text),
        "request": lambda asked: asked.url in loads or problems.append(asked.url),
    }

    def open_page(run, address="", color_scheme="dark", width=1280):
        # A new query makes the browser load the file again.
        loads.append(f"{run.html.as_uri()}?{next(VISITS)}")
        tab.set_viewport_size({"width": width, "height": 720})
        tab.emulate_media(color_scheme=color_scheme, media="screen")
        tab.goto(loads[-1] + address)
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert problems == []
