"""Prints Markdown tables."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from measure import Cost


def table(title: str, head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row is printed as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(head)} |\n|{'---|' * len(head)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def seconds(value: float) -> str:
    return f"{value:.2f} s" if value < 10 else f"{value:.1f} s"


def wall(cost: Cost) -> str:
    return f"over {cost.wall:.0f} s" if cost.was_stopped else seconds(cost.wall)


def times(value: float) -> str:
    return f"{value:.2f}×" if value < 10 else f"{value:.0f}×"
