"""Turns the action's inputs into fang's command line. No shell ever sees them."""

from __future__ import annotations

import glob
import shlex
from pathlib import Path

import base
from workflow import Problem, given, given_lines, project

ONE_VALUE = ("test-command", "sample", "budget", "jobs", "shard")
ONE_A_LINE = ("paths", "tests")
SCOPES = {"--all", "--staged", "--diff-file", "--paths", "--region", "--mutant", "--survivors"}


class Command:
    def __init__(self, scratch: Path) -> None:
        try:
            self.args = shlex.split(given("args"))
        except ValueError as error:
            raise Problem(f"Cannot read `args`: {error}. Quote it as in a shell.") from error
        self.json = Path(self.take("--json-out") or given("json") or scratch / "report.json")
        self.markdown = Path(self.take("--markdown") or given("markdown") or scratch / "report.md")
        self.diff = self.take("--diff") or given("diff")
        self.base_config = self.take("--base-config")

    def take(self, flag: str) -> str:
        """Remove from `args` a flag whose value the action needs to know, and return that."""
        value, rest, words = "", [], iter(self.args)
        for word in words:
            if word == flag:
                value = next(words, "")
                if not value:
                    raise Problem(f"`{flag}` in `args` has no value. Give it one.")
            elif word.startswith(flag + "="):
                value = word.removeprefix(flag + "=")
            else:
                rest.append(word)
        self.args = rest
        return value

    def words(self) -> list[str]:
        """Return the whole command, after fetching the history that it needs."""
        named = {word.partition("=")[0] for word in self.args}
        words = [given("binary"), *(self.merge() if given("merge") else self.run())]
        diff = ""
        if not given("merge") and (self.diff or named.isdisjoint(SCOPES)):
            diff = base.prepare(project(), self.diff)
            words.append(f"--diff={diff}")
        if base_config := base.for_config(project(), self.base_config, diff):
            words.append(f"--base-config={base_config}")
        words += [f"--project={project()}", *flags("min-score", "badge")]
        words += [f"--json-out={self.json}", f"--markdown={self.markdown}"]
        if "--no-report" not in named:
            words += flags("report")
        # The merge annotates for all the shards.
        if not given("shard"):
            words.append("--github-annotations")
        return words + self.args

    def run(self) -> list[str]:
        listed = [f"--{name}={line}" for name in ONE_A_LINE for line in given_lines(name)]
        return ["run", *flags(*ONE_VALUE), *listed]

    def merge(self) -> list[str]:
        for name in ("diff", *ONE_VALUE, *ONE_A_LINE):
            if given(name):
                raise Problem(f"`{name}` has no effect with `merge`. Set it on the shards' step.")
        files = []
        for pattern in given_lines("merge"):
            matches = sorted(glob.glob(pattern, recursive=True))
            if not matches:
                raise Problem(
                    f"`merge` names `{pattern}`, which matches no file. "
                    "See that the shards' jobs wrote their `json` reports, and download them first."
                )
            files += [str(Path(match).absolute()) for match in matches]
        return ["merge", *files]


def flags(*names: str) -> list[str]:
    """With `=`, a value that starts with a dash stays a value."""
    return [f"--{name}={given(name)}" for name in names if given(name)]
