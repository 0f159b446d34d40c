"""Replays the last commits of a checkout, and sets fang's time against the project's own suite."""

from __future__ import annotations

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from measure import Cost, Failure, middle, run
from tables import seconds, table, times

_FINDING = re.compile(r"Provisional survivor|Survivor:")
_RATIOS = ["One worker, CPU", "Two, wall", "Floor", "Comparing", "First finding", "Next push"]


@dataclass(frozen=True)
class Replay:
    commit: str
    mutants: int
    survivors: int
    suite: Cost
    # In suites, one for each of `_RATIOS`. Some do not apply to every commit.
    ratios: tuple[float | None, ...]


@dataclass(frozen=True)
class Checkout:
    folder: Path
    fang: Path
    suite: str
    build: str | None
    repeats: int
    report: Path

    def git(self, *arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=self.folder, text=True).strip()

    def with_mutants(self, start: str) -> Iterator[str]:
        """Checks each out, newest first."""
        for commit in self.git("rev-list", "--first-parent", start).split()[:-1]:
            self.git("checkout", "-q", commit)
            if self._fang("list")[1]["mutants"]:
                yield commit

    def replay(self, commit: str, is_first: bool) -> Replay:
        if self.build and is_first:
            self._fang("run", "--no-confirm", "--sample=1")
        suite = middle((self._own(commit) for _ in range(self.repeats)), lambda it: it.wall)
        one, alone = middle((self._cold(1) for _ in range(self.repeats)), lambda it: it[0].cpu)
        two, report = middle((self._cold(2) for _ in range(self.repeats)), lambda it: it[0].wall)
        survivors = report["counts"]["survived"]
        first = (two.first_match or two.wall) / suite.wall if survivors else None
        again = None if survivors else self._next_push(report).wall / suite.wall
        # The tests that the trials had to run, at their cost in the baseline.
        floor = alone["timings"]["effort"]["floor_seconds"] / suite.wall
        phases = {it["name"]: it["seconds"] for it in report["timings"]["phases"]}
        comparing = phases["compare"] / suite.wall if "compare" in phases else None
        ratios = (one.cpu / suite.cpu, two.wall / suite.wall, floor, comparing, first, again)
        return Replay(commit[:8], len(report["mutants"]), survivors, suite, ratios)

    def _own(self, commit: str) -> Cost:
        if self.build:
            self.git("checkout", "-q", f"{commit}~1")
            run(["sh", "-c", self.build], self.folder)
            self.git("checkout", "-q", commit)
        return run(["sh", "-c", self.suite], self.folder)

    def _cold(self, jobs: int) -> tuple[Cost, Any]:
        return self._fang("run", "--clear-cache", f"--jobs={jobs}")

    def _next_push(self, report: Any) -> Cost:
        """A line more in each mutated file, so that the cache knows killers but no verdict."""
        try:
            for path in {it["path"] for it in report["mutants"]}:
                with open(self.folder / path, "a") as source:
                    source.write("\n")
            return self._fang("run", "--jobs=2")[0]
        finally:
            self.git("checkout", "-q", ".")

    def _fang(self, *words: str) -> tuple[Cost, Any]:
        command = [str(self.fang), *words, "--diff=HEAD~1", f"--json-out={self.report}"]
        cost = run(command, self.folder, pattern=_FINDING)
        return cost, json.loads(self.report.read_text())


def _rows(checkout: Checkout, start: str, count: int) -> Iterator[list[object]]:
    done: list[Replay] = []
    for commit in islice(checkout.with_mutants(start), count):
        done.append(it := checkout.replay(commit, not done))
        ratios = ("" if ratio is None else times(ratio) for ratio in it.ratios)
        yield [it.commit, it.mutants, it.survivors, seconds(it.suite.wall), *ratios]
    columns = ([it for it in column if it] for column in zip(*(it.ratios for it in done)))
    yield ["Median", "", "", "", *(times(statistics.median(it)) if it else "" for it in columns)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="without uncommitted changes")
    parser.add_argument("--suite", required=True, help="the project's own test command")
    parser.add_argument("--build", help="builds each commit's parent, for a compiled language")
    parser.add_argument("--commits", type=int, default=5, help="how many that have mutants")
    parser.add_argument("--repeats", type=int, default=3, choices=range(1, 10, 2))
    parser.add_argument("--fang", type=Path, required=True, help="a release build")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        settings = (options.suite, options.build, options.repeats, Path(scratch, "report.json"))
        checkout = Checkout(options.checkout, options.fang.resolve(), *settings)
        if checkout.git("status", "--porcelain", "--untracked-files=no"):
            raise Failure("the checkout has uncommitted changes; commit or stash them")
        start = checkout.git("branch", "--show-current") or checkout.git("rev-parse", "HEAD")
        head = ["Commit", "Mutants", "Survivors", "Suite", *_RATIOS]
        try:
            rows = _rows(checkout, start, options.commits)
            table("Real commits, in suites", head, rows)
        finally:
            checkout.git("checkout", "-q", start)


try:
    main()
except Failure as failure:
    sys.exit(f"error: {failure}")
