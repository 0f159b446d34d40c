"""Sets fang against StrykerJS on files of a checkout that has both its packages and Stryker's."""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from contenders import Run, read_run
from measure import Failure, middle, run
from tables import seconds, table, times


def with_fang(fang: Path, checkout: Path, targets: list[str], work: Path) -> Run:
    report = work / "fang.json"
    regions = [word for target in targets for word in ("--region", target)]
    flags = ["-j", "1", "--no-cache", "--no-report", "--json-out", str(report)]
    return read_run(run([fang, "run", *regions, *flags], checkout), report)


def with_stryker(fang: Path, checkout: Path, targets: list[str], work: Path, runner: str) -> Run:
    config, results, report = work / "stryker.json", work / "results.json", work / "imported.json"
    settings = {
        "testRunner": runner,
        "plugins": [f"@stryker-mutator/{runner}-runner"],
        "mutate": targets,
        "coverageAnalysis": "perTest",
        "concurrency": 1,
        "reporters": ["json"],
        "jsonReporter": {"fileName": str(results)},
    }
    config.write_text(json.dumps(settings))
    cost = run([checkout / "node_modules/.bin/stryker", "run", config], checkout)
    run([fang, "import", results, "--no-report", "--json-out", report], checkout)
    return read_run(cost, report)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("targets", nargs="+", metavar="FILE[:A-B]")
    parser.add_argument("--fang", type=Path, required=True)
    parser.add_argument("--runner", choices=["vitest", "jest"], required=True)
    parser.add_argument("--repeats", type=int, default=3, choices=range(1, 10, 2))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        given = (options.fang.resolve(), options.checkout.resolve(), options.targets, Path(folder))
        # In rounds, so that a machine that changes its pace does so for both.
        rounds = [
            (with_fang(*given), with_stryker(*given, options.runner))
            for _ in range(options.repeats)
        ]
    ours, theirs = (middle(runs, lambda it: it.cost.wall) for runs in zip(*rounds, strict=True))

    def rows() -> Iterator[list[object]]:
        for name, done in (("fang", ours), ("StrykerJS", theirs)):
            each = done.cost.wall / done.executed
            ratio = times(each * ours.executed / ours.cost.wall)
            yield [name, done.executed, seconds(done.cost.wall), f"{1000 * each:.0f} ms", ratio]

    table("Whole runs", ["Tool", "Executed", "Wall", "Each", "Against fang"], rows())
    phases = ([it["name"], seconds(it["seconds"])] for it in ours.timings["phases"])
    table("Where fang's time goes", ["Phase", "Time"], phases)


try:
    main()
except Failure as failure:
    sys.exit(f"error: {failure}")
