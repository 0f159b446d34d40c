"""What it costs to kill a Python mutant that runs at import."""

from __future__ import annotations

import json
import random

from contenders import FANG, Arena, Run
from tables import table

_MOST_MUTANTS = 60


def compare(arenas: list[Arena], _: object, repeats: int) -> None:
    rows = (row for it in arenas if it.project.spec.is_python if (row := _row(it, repeats)))
    table("Killed mutants outside any function", ["Project", "Mutants", "Each"], rows)


def _row(arena: Arena, repeats: int) -> list[object]:
    project = arena.project
    arena.run(FANG, 2, project.spec.scope)
    mutants = json.loads((project.work / "report.json").read_text())["mutants"]
    killed = sorted(it["id"] for it in mutants if it["status"] == "killed" and not it["function"])
    if not killed:
        return []
    chosen = random.Random(0).sample(killed, min(len(killed), _MOST_MUTANTS))

    def measure() -> Run:
        # No killer is remembered.
        project.forget(builds=True)
        return arena.run(FANG, 1, [word for it in chosen for word in ("--mutant", it)])

    done = arena.median(FANG, "at import", repeats, measure)
    each = done.seconds_in("trials", "confirm") / done.executed
    return [project.spec.name, len(chosen), f"{1000 * each:.0f} ms"]
