"""Chooses the revision to compare with, and fetches as much history as the diff needs."""

from __future__ import annotations

import os
import re
import subprocess
from pathlib import Path

import workflow
from workflow import Problem

# The last is git's own number for "everything".
DEPTHS = (2, 64, 1024, 2**31 - 1)


def prepare(project: Path, wanted: str) -> str:
    """Return the value for `--diff`. What is wrong with a revision, fang explains best."""
    clone = Clone(project)
    head = clone.commit("HEAD")
    if head is None:
        raise Problem(
            "git finds no commit in the project folder, so there is no diff. Install git before "
            "actions/checkout and list the workspace in `safe.directory`, or set `args: --all`."
        )
    target = os.environ.get("GITHUB_BASE_REF")
    if wanted:
        base = clone.reach(wanted)
    elif target and head == os.environ["GITHUB_SHA"]:
        base = base_of_merge_commit(clone, target)
    else:
        base = clone.reach(f"origin/{target}" if target else base_of_event())
    if tip := clone.commit(base):
        clone.reach_submodules(clone.git("merge-base", tip, head).stdout.strip() or tip)
    return base


def for_config(project: Path, wanted: str, diff: str) -> str:
    """Return the value for `--base-config`, or nothing where the checkout is its own base."""
    clone = Clone(project)
    head = clone.commit("HEAD")
    if head is None:
        return ""
    if wanted:
        return clone.reach(wanted)
    if target := os.environ.get("GITHUB_BASE_REF"):
        if head == os.environ["GITHUB_SHA"] and is_merge_commit():
            return base_of_merge_commit(clone, target)
        return clone.reach(f"origin/{target}")
    if queued_on := workflow.event("merge_group", "base_sha"):
        return clone.reach(str(queued_on))
    default = workflow.event("repository", "default_branch")
    return "" if os.environ["GITHUB_REF"] == f"refs/heads/{default}" else diff


def is_merge_commit() -> bool:
    return bool(re.fullmatch(r"refs/pull/\d+/merge", os.environ["GITHUB_REF"]))


def base_of_merge_commit(clone: Clone, target: str) -> str:
    if not is_merge_commit():
        raise Problem(
            f"The checkout is `{target}` and not the pull request, so the diff would be empty. "
            "Run this action on the `pull_request` event."
        )
    parent = clone.commit(clone.reach("HEAD^1"))
    # Reports name the base, and a branch's name tells a reviewer more than HEAD^1.
    branch = f"origin/{target}"
    if parent and not clone.commit(branch):
        clone.git("update-ref", f"refs/remotes/{branch}", parent)
    return branch if clone.commit(branch) == parent else "HEAD^1"


def base_of_event() -> str:
    if queued_on := workflow.event("merge_group", "base_sha"):
        return str(queued_on)
    default = workflow.event("repository", "default_branch")
    if not default:
        raise Problem("This event names no default branch. Set `diff`, or `args: --all`.")
    before = str(workflow.event("before") or "")
    if os.environ["GITHUB_REF"] == f"refs/heads/{default}" and before.strip("0"):
        return before
    return f"origin/{default}"


class Clone:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def git(self, *args: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["git", *args],
            cwd=self.folder,
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )

    def commit(self, revision: str) -> str | None:
        found = self.git("rev-parse", "-q", "--verify", "--end-of-options", revision + "^{commit}")
        return found.stdout.strip() if found.returncode == 0 else None

    def boundary(self) -> list[str]:
        """Return the commits whose parents a shallow clone lacks."""
        file = self.folder / self.git("rev-parse", "--git-path", "shallow").stdout.rstrip("\n")
        return file.read_text().split() if file.is_file() else []

    def reach(self, revision: str) -> str:
        """Fetch down to the merge base of `revision` and HEAD, and return its local spelling."""
        name = re.split(r"[~^]", revision)[0]
        if not self.commit(name):
            fetched = self.fetch_name(name)
            if fetched is None:
                return revision
            revision = fetched + revision.removeprefix(name)
        for depth in DEPTHS:
            if not self.boundary() or self.has_merge_base(revision):
                break
            self.ask_origin("fetch", "--no-tags", f"--depth={depth}", "origin", *self.boundary())
        return revision

    def reach_submodules(self, start: str) -> None:
        """Fetch the commit that each moved submodule was at. fang names any that stays missing."""
        top = Path(self.git("rev-parse", "--show-toplevel").stdout.rstrip("\n"))
        fields = self.git("diff-tree", "-r", "-z", start, "HEAD").stdout.split("\0")
        for change, path in zip(fields[::2], fields[1::2]):
            old_mode, _, old, *_ = change.split()
            if old_mode == ":160000" and (top / path / ".git").exists():
                inner = Clone(top / path)
                if not inner.commit(old):
                    depth = ["--depth=1"] if inner.boundary() else []
                    inner.git(
                        "fetch", "--no-tags", "--no-recurse-submodules", *depth, "origin", old
                    )
                inner.reach_submodules(old)

    def fetch_name(self, name: str) -> str | None:
        """Fetch a commit, branch or tag, if origin has it."""
        fetch = ["fetch", "--no-tags", *(["--depth=1"] if self.boundary() else []), "origin"]
        if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", name):
            self.ask_origin(*fetch, name)
            return name
        branch = re.sub(r"^(refs/heads/|(refs/remotes/)?origin/)", "", name)
        if self.commit(f"origin/{branch}"):
            return f"origin/{branch}"
        head, tag = f"refs/heads/{branch}", f"refs/tags/{name.removeprefix('refs/tags/')}"
        known = self.ask_origin("ls-remote", "origin", head, tag).split()
        if head in known:
            self.ask_origin(*fetch, f"+{head}:refs/remotes/origin/{branch}")
            return f"origin/{branch}"
        if tag in known:
            self.ask_origin(*fetch, f"{tag}:{tag}")
            return name
        return None

    def has_merge_base(self, revision: str) -> bool:
        """A cut-off history can show an older common commit and hide the real merge base."""
        base = self.commit(revision)
        common = self.git("merge-base", base, "HEAD").stdout.strip() if base else ""
        if base is None or not common:
            return False
        newer = self.git("rev-list", base, "HEAD", f"^{common}", "--").stdout.split()
        return common == base or set(newer).isdisjoint(self.boundary())

    def ask_origin(self, *args: str) -> str:
        done = self.git(*args)
        if done.returncode != 0:
            raise Problem(
                f"Cannot fetch the base of the diff.\n{done.stderr.strip()}\n"
                "Set `fetch-depth: 0` on actions/checkout, or name another base with `diff`."
            )
        return done.stdout
