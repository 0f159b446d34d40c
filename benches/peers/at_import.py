"""Python mutants that run at import, on the fast engine and on the plain one."""

from __future__ import annotations

import random
import statistics

from contenders import FANG, Arena, Contender, Run
from tables import table, times

_PLAIN = Contender("fang, plain", "fang", ("--engine", "plain"))
_MOST_MUTANTS = 12


def compare(arenas: list[Arena], _: object, repeats: int) -> None:
    rows, ratios = [], []
    for arena in (it for it in arenas if it.project.spec.is_python):
        outside = sorted(it["id"] for it in arena.mutants(["--all"]) if not it["function"])
        chosen = random.Random(0).sample(outside, min(len(outside), _MOST_MUTANTS))
        if not chosen:
            continue
        scope = [word for mutant in chosen for word in ("--mutant", mutant)]
        fast, plain = (_per_mutant(arena, it, scope, repeats) for it in (FANG, _PLAIN))
        ratios.append(plain / fast)
        each = [f"{1000 * seconds:.0f} ms" for seconds in (fast, plain)]
        rows.append([arena.project.spec.name, len(chosen), *each, times(plain / fast)])
    if ratios:
        rows.append(["Geometric mean", "", "", "", times(statistics.geometric_mean(ratios))])
        table("Mutants outside any function", ["Project", "Mutants", "Fast", "Plain", "Gain"], rows)


def _per_mutant(arena: Arena, engine: Contender, scope: list[str], repeats: int) -> float:
    def measure() -> Run:
        arena.project.forget(builds=True)
        return arena.run(engine, 1, scope)

    done = arena.median(engine, "at import", repeats, measure)
    return done.seconds_in("trials", "confirm") / done.executed
