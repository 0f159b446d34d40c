"""The repository on the server: a small project, and a pull request that is half tested."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

GIT_ENV = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_SYSTEM": os.devnull,
    **{f"GIT_{who}_NAME": "test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@example.invalid" for who in ("AUTHOR", "COMMITTER")},
}
TESTS = """\
import unittest

import fees


class Fees(unittest.TestCase):
    def test_large_orders_ship_free(self):
        self.assertEqual(fees.shipping(90), 0)
"""
FEES = """\
def shipping(total):
    if total >= 50:
        return 0
    return total + 5
"""
UNTESTED = "def double(amount):\n    return amount * 2\n"


def git(folder: Path, *args: str) -> str:
    environment = {"PATH": os.environ["PATH"], **GIT_ENV}
    return subprocess.check_output(["git", *args], cwd=folder, env=environment, text=True).strip()


class Origin:
    """`feature` adds fees.py. Since it forked, `main` has gained later.py."""

    def __init__(self, path: Path, folder: str = ".") -> None:
        self.path, self.folder = path, folder
        path.mkdir()
        self.git("init", "--initial-branch=main")
        self.commit("main", {"old.py": UNTESTED, "pyproject.toml": ""})
        self.git("branch", "feature")
        self.commit("main", {"later.py": UNTESTED})
        self.commit("feature", {"fees.py": FEES})
        self.push({"test_fees.py": TESTS})

    def git(self, *args: str) -> str:
        return git(self.path, *args)

    def commit(self, branch: str, files: dict[str, str]) -> str:
        if self.git("branch", "--show-current") != branch:
            self.git("switch", branch)
        for name, text in files.items():
            file = self.path / self.folder / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=change")
        return self.git("rev-parse", "HEAD")

    def push(self, files: dict[str, str]) -> None:
        """Add a commit to the pull request, and merge that anew as GitHub does."""
        self.commit("feature", files)
        self.git("switch", "--detach", "main")
        self.git("merge", "--no-ff", "--message=merge", "feature")
        self.git("update-ref", "refs/pull/7/merge", "HEAD")

    def check_out(self, folder: Path, ref: str, depth: int) -> None:
        """Fetch one ref and nothing else, as actions/checkout does. Depth 0 is everything."""
        git(folder, "init", "--initial-branch=unborn")
        git(folder, "remote", "add", "origin", self.path.as_uri())
        local = ref.replace("refs/heads/", "origin/").removeprefix("refs/")
        amount = f"--depth={depth}" if depth else "--tags"
        others = [] if depth else ["+refs/heads/*:refs/remotes/origin/*"]
        git(folder, "fetch", "--no-tags", amount, "origin", f"+{ref}:refs/remotes/{local}", *others)
        git(folder, "checkout", "--detach", f"refs/remotes/{local}")
