"""Chooses tests by their names."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TypeVar

Test = TypeVar("Test")

_STRETCHES = 8


def named_like(names: Collection[str], patterns: list[str]) -> list[str]:
    """Those that hold all words of a pattern, and end in the same one. Without a pattern, all."""
    if not patterns:
        return list(names)
    by_last_word: dict[str, list[set[str]]] = {}
    for words in filter(None, map(_words, patterns)):
        by_last_word.setdefault(words[-1], []).append(set(words))

    def is_wanted(words: list[str]) -> bool:
        return any(it.issubset(words) for last in words[-1:] for it in by_last_word.get(last, ()))

    return [name for name in names if is_wanted(_words(name))]


def containing(
    tests: list[tuple[str, Test]], texts: list[str], one_in: int | None
) -> list[tuple[str, Test]]:
    """Also one test in `one_in`. Without a text, all. Never none, which would count as red."""

    def is_taken(position: int, name: str) -> bool:
        return bool(one_in and position % one_in == 0) or any(it in name for it in texts)

    taken = [it for at, it in enumerate(tests) if not texts or is_taken(at, it[0])]
    return taken or tests[:1]


def with_renamed_cases(wanted: list[str], names: Collection[str]) -> list[str] | None:
    """An edit can rename the cases of a parametrised test, which then all run."""
    missing = {_family(name) for name in wanted if name not in names}
    cases = [name for name in names if _family(name) in missing] if missing else []
    if missing - set(map(_family, cases)):
        return None
    return [*cases, *(name for name in wanted if _family(name) not in missing)]


def added(known: list[str], selected: list[str], names: Iterable[str]) -> list[str]:
    """An edit of a constant can add a test, as one more case of `parametrize` or by `setattr`."""
    old = {*known, *selected}
    return [name for name in names if name not in old]


def of_other_parts(
    names: list[str], unit_of: Callable[[str], str], part: int, parts: int
) -> Iterator[str]:
    """Stretches of neighbours share their fixtures, and several for each part even out the time."""
    owners: dict[str, int] = {}
    for position, name in enumerate(names):
        stretch = position * parts * _STRETCHES // max(len(names), parts * _STRETCHES)
        if owners.setdefault(unit_of(name), stretch % parts) != part:
            yield name


def _family(name: str) -> str:
    return name.partition("[")[0]


def _words(name: str) -> list[str]:
    return re.findall(r"\w+", _family(name))
