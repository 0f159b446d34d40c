"""Keeps each measurement as it is made, so that an interrupted benchmark can go on."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any


class Ledger:
    def __init__(self, file: Path, resume: bool) -> None:
        self._file = file
        self._entries: dict[str, list[Any]] = {}
        if resume and file.exists():
            self._entries = json.loads(file.read_text())

    def take(self, name: str, count: int, measure: Callable[[], Any]) -> list[Any]:
        """At least `count` results of `measure`, which must be fit for JSON."""
        results = self._entries.setdefault(name, [])
        while len(results) < count:
            results.append(measure())
            self._file.write_text(json.dumps(self._entries))
        return results
