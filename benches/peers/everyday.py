"""What a developer waits for: a small diff, an unchanged re-run, and a second worker."""

from __future__ import annotations

import random
import statistics
import sys
from collections.abc import Iterator
from functools import partial

from contenders import FANG, Arena, Contender, Run
from measure import Cost, Failure, median_wall, middle, run
from tables import seconds, table, times, wall

_DIFF_LINES = 10
_DIFFS = 5


def compare_diffs(arenas: list[Arena], peers: dict[bool, list[Contender]], _: int) -> None:
    rows = (row for it in arenas for row in _diffs(it, peers[it.project.spec.is_python]))
    head = ["Project", "Tool", "Diffs", "Median", "Against an edit and the suite", "Against fang"]
    table("A diff of ten lines", head, rows)


def compare_workers(arenas: list[Arena], _: object, repeats: int) -> None:
    head = ["Project", "One worker", "Two", "Gain", "Unchanged re-run", "Against the suite"]
    table("Workers and the cache", head, (_again(arena, repeats) for arena in arenas))


def _diffs(arena: Arena, peers: list[Contender]) -> Iterator[list[object]]:
    """Two workers, no kept verdict, and dependencies built."""
    project, patch = arena.project, arena.project.work / "change.diff"
    scopes = {
        "fang": ["--diff", "HEAD~1"],
        "irradiate": ["--diff", "HEAD~1"],
        "cargo-mutants": ["--in-diff", str(patch)],
        "cargo-gamma": ["--in-diff", str(patch)],
    }
    has_built: set[str] = set()

    def measure(each: Contender) -> Run:
        # cargo-mutants keeps no build from one run to the next.
        if not project.spec.is_python and each.tool not in has_built | {"cargo-mutants"}:
            has_built.add(each.tool)
            arena.run(each, 2, scopes[each.tool])
        project.forget(builds=False)
        return arena.run(each, 2, scopes[each.tool])

    # mutmut has no diff mode.
    contenders = [each for each in [FANG, *peers] if each.tool in scopes]
    costs: dict[str, dict[tuple[str, int], Cost]] = {each.name: {} for each in contenders}
    own = []
    run(project.suite, project.folder, project.variables)
    for path, first in _places(arena):
        _commit_as_new(arena, path, first)
        try:
            project.git("diff", f"--output={patch}", "HEAD~1")
            own.append(run(project.suite, project.folder, project.variables).wall)
            for each in contenders:
                try:
                    done = arena.median(each, f"{path}:{first}", 1, partial(measure, each))
                    costs[each.name][path, first] = done.cost
                except Failure as failure:
                    if each is FANG:
                        raise
                    print(failure, file=sys.stderr)
        finally:
            project.git("reset", "-q", "--hard", "HEAD~2")
    for name, finished in costs.items():
        if not finished:
            yield [project.spec.name, name, 0, "failed", "", ""]
            continue
        median = middle(finished.values(), lambda it: it.wall)
        ours = middle((costs[FANG.name][place] for place in finished), lambda it: it.wall)
        ratios = (times(median.wall / other) for other in (statistics.median(own), ours.wall))
        yield [project.spec.name, name, len(finished), wall(median), *ratios]


def _places(arena: Arena) -> list[tuple[str, int]]:
    """Lines that have a mutant, the same each time."""
    places = {(it["path"], it["line"]) for it in arena.mutants(arena.project.spec.scope)}
    return random.Random(0).sample(sorted(places), _DIFFS)


def _commit_as_new(arena: Arena, path: str, first: int) -> None:
    """Two commits, of which the second adds the lines and leaves the project as it was."""
    file = arena.project.folder / path
    lines = file.read_bytes().splitlines(keepends=True)
    for text in (lines[: first - 1] + lines[first - 1 + _DIFF_LINES :], lines):
        file.write_bytes(b"".join(text))
        arena.project.git("commit", "-qm", "lines", path)


def _again(arena: Arena, repeats: int) -> list[object]:
    project = arena.project
    one, two = (
        statistics.median(it.cost.wall for it in arena.wholes(FANG, jobs, repeats))
        for jobs in (1, 2)
    )
    runs = arena.runs(FANG, "again", 4, lambda: arena.run(FANG, 2, project.spec.scope))
    # The first may have had to fill the cache.
    again = statistics.median(it.cost.wall for it in runs[1:])
    suite = median_wall(lambda: run(project.suite, project.folder, project.variables), 3)
    gain = [seconds(one), seconds(two), times(one / two)]
    return [project.spec.name, *gain, seconds(again), times(again / suite)]
