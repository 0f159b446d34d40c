"""Time for each executed mutant: cold, one worker, start-up and builds included."""

from __future__ import annotations

import contextlib
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterator

import chart
from contenders import FANG, Arena, Contender, Run
from measure import Failure, middle
from tables import seconds, table, times, wall

_PHASES = ("plan", "build", "baseline", "trials", "confirm", "explain")


def compare(arenas: list[Arena], peers: dict[bool, list[Contender]], repeats: int) -> None:
    """`peers` are by whether a project is in Python."""
    # In rounds, so that a machine that changes its pace does so for every tool.
    for count in range(1, repeats):
        for arena in arenas:
            for contender in [FANG, *peers[arena.project.spec.is_python]]:
                with contextlib.suppress(Failure):
                    arena.wholes(contender, 1, count)
    ours: dict[str, Run] = {}
    ratios: dict[str, dict[str, float]] = defaultdict(dict)

    def rows() -> Iterator[list[object]]:
        for arena in arenas:
            name = arena.project.spec.name
            for contender in [FANG, *peers[arena.project.spec.is_python]]:
                try:
                    runs = arena.wholes(contender, 1, repeats)
                    done = middle(runs, lambda run: run.cost.wall)
                    if done.cost.was_stopped:
                        yield [name, contender.name, len(runs), "", wall(done.cost), *[""] * 4]
                        continue
                    each = _per_mutant(done)
                except Failure as failure:
                    if contender is FANG:
                        raise
                    print(failure, file=sys.stderr)
                    yield [name, contender.name, "failed", *[""] * 6]
                    continue
                ratio = each / _per_mutant(ours.setdefault(name, done))
                if contender is not FANG:
                    ratios[contender.name][name] = ratio
                costs = [wall(done.cost), seconds(done.cost.cpu)]
                figures = [f"{1000 * each:.0f} ms", f"{done.cost.peak_mb:.0f} MB", times(ratio)]
                yield [name, contender.name, len(runs), done.executed, *costs, *figures]

    head = ["Project", "Tool", "Runs", "Executed", "Wall", "CPU", "Each", "Memory", "Against fang"]
    table("Whole runs", head, rows())
    means = (
        [peer, len(all), times(statistics.geometric_mean(all.values()))]
        for peer, all in ratios.items()
    )
    table("Geometric means", ["Peer", "Projects", "Time for each mutant, against fang"], means)
    head = ["Project", *map(str.capitalize, _PHASES), "Floor", "Trials against it"]
    head += ["Mutants at import", "Their time"]
    table("Where fang's time goes", head, (_breakdown(*each) for each in ours.items()))
    bars = [(f"{peer} on {name}", it) for peer, all in ratios.items() for name, it in all.items()]
    file = arenas[0].project.work / "performance.svg"
    file.write_text(chart.svg("A peer's time for each mutant, against fang's", bars))
    print(f"\nThe chart is {file}.")


def _per_mutant(done: Run) -> float:
    if not done.executed:
        raise Failure("no mutant was executed")
    return (done.cost.wall - done.shared_seconds) / done.executed


def _breakdown(name: str, done: Run) -> list[object]:
    effort = done.timings["effort"]
    spent = [*map(done.seconds_in, _PHASES), effort["floor_seconds"]]
    at_import = [effort["import_mutants"], seconds(effort["import_seconds"])]
    return [name, *map(seconds, spent), times(done.seconds_in("trials") / spent[-1]), *at_import]
