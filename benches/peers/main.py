"""Measures fang beside its peers on pinned projects, and prints Markdown tables."""

from __future__ import annotations

import argparse
import shlex
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import at_import
import contenders
import everyday
import per_mutant
import scale
from ledger import Ledger
from measure import Failure, run
from projects import SPECS, Project

REPOSITORY = Path(__file__).resolve().parents[2]
Part = Callable[[list[contenders.Arena], dict[bool, list[contenders.Contender]], int], None]
PARTS: dict[str, Part] = {
    "per-mutant": per_mutant.compare,
    "at-import": at_import.compare,
    "diffs": everyday.compare_diffs,
    "workers": everyday.compare_workers,
    "scale": scale.compare,
    "growth": scale.growth,
}
# The short form: small projects, and each peer with its best known flags.
QUICK = [
    *("--part=per-mutant", "--part=workers", "--part=growth", "--repeats=1", "--limit=240"),
    *(f"--project={name}" for name in ("inflection", "isodate", "heck", "strsim", "shlex")),
    *(f"--peer={name}" for name in ("mutmut", "irradiate --tb=no")),
    *(f"--peer={name}" for name in ("cargo-mutants", "cargo-gamma, tuned")),
]


def main() -> None:
    peers = {True: contenders.PYTHON, False: contenders.RUST}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=PARTS)
    parser.add_argument("--project", action="append", choices=[spec.name for spec in SPECS])
    parser.add_argument(
        "--peer", action="append", choices=[peer.name for all in peers.values() for peer in all]
    )
    parser.add_argument("--repeats", type=int, default=3, choices=range(1, 10, 2))
    parser.add_argument("--fang", type=Path, help="the binary [default: a new release build]")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "fang-benchmark"))
    parser.add_argument("--resume", action="store_true", help="count the runs made so far")
    parser.add_argument("--limit", type=float, metavar="SECONDS", help="for one run of a peer")
    parser.add_argument("--quick", action="store_true", help=f"short for {shlex.join(QUICK)}")
    options = parser.parse_args()
    if options.quick:
        options = parser.parse_args([*QUICK, *sys.argv[1:]])
    if not options.fang:
        run(["cargo", "build", "--locked", "--release", "--target-dir", "target"], REPOSITORY)
    fang = (options.fang or REPOSITORY / "target/release/fang").resolve()
    specs = [spec for spec in SPECS if spec.name in (options.project or [spec.name])]
    work = options.work.resolve()
    ledger = Ledger(work / "measurements.json", options.resume)
    arenas = [contenders.Arena(fang, Project(spec, work), ledger, options.limit) for spec in specs]
    for arena in arenas:
        arena.project.install()
    chosen = {
        is_python: [peer for peer in all if peer.name in (options.peer or [peer.name])]
        for is_python, all in peers.items()
    }
    for part in options.part or PARTS:
        PARTS[part](arenas, chosen, options.repeats)


try:
    main()
except Failure as failure:
    sys.exit(f"error: {failure}")
