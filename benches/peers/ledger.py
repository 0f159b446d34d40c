"""Keeps each measurement as it is made, so that an interrupted benchmark can go on."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any


class Ledger:
    def __init__(self, file: Path, resume: bool) -> None:
        self._file = file
        self._stored: dict[str, list[Any]] = json.loads(file.read_text()) if file.exists() else {}
        self._counted: dict[str, list[Any]] = dict(self._stored) if resume else {}

    def take(self, name: str, count: int, measure: Callable[[], Any]) -> list[Any]:
        """At least `count` results of `measure`, which must be fit for JSON."""
        results = self._counted.setdefault(name, [])
        while len(results) < count:
            results.append(measure())
            self._stored[name] = results
            draft = self._file.with_suffix(".draft")
            draft.write_text(json.dumps(self._stored))
            draft.replace(self._file)
        return results
