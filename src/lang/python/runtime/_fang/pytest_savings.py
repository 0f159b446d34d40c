"""Spares pytest work whose result is known. Each saving lapses where pytest's insides differ."""

from __future__ import annotations

import _imp
import contextlib
import functools
from collections.abc import Callable
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import pytest
from _pytest import fixtures
from _pytest.assertion import rewrite


def borrow_bytecode(root: str, original_root: str) -> None:
    """The user's own runs have rewritten the assertions already, which takes as long as testing."""
    read: Callable[..., CodeType | None] | None = getattr(rewrite, "_read_pyc", None)
    if not read:
        return

    def borrowed(source: Path, bytecode: Path) -> CodeType | None:
        original = Path(original_root, source.relative_to(root))
        theirs = original.parent / "__pycache__" / bytecode.name
        # Older versions of pytest would miss a change within one second.
        if theirs.stat().st_mtime_ns <= original.stat().st_ctime_ns:
            return None
        code = read(original, theirs) if original.read_bytes() == source.read_bytes() else None
        if code:
            vars(_imp)["_fix_co_filename"](code, str(source))
        return code

    def read_or_borrow(source: Path, bytecode: Path, *rest: Any) -> CodeType | None:
        code = read(source, bytecode, *rest)
        with contextlib.suppress(Exception):
            return code or borrowed(source, bytecode)
        return None

    vars(rewrite)["_read_pyc"] = read_or_borrow


class Memory:
    """A plugin for after collection. It remembers what pytest would look up for each test."""

    def __init__(self, session: pytest.Session) -> None:
        self._hooks_at = functools.cache(session.gethookproxy)
        vars(session)["gethookproxy"] = self._hooks_at
        _remember_own_signatures()

    def pytest_plugin_registered(self) -> None:
        self._hooks_at.cache_clear()


def _remember_own_signatures() -> None:
    look_up = getattr(fixtures, "getfuncargnames", None)
    if not look_up:
        return
    known: dict[CodeType, object] = {}

    def remembered(function: object, *rest: object, **options: object) -> object:
        if not (
            type(function) is FunctionType
            and str(function.__module__).startswith("_pytest.")
            and not (vars(function) or options.get("cls"))
        ):
            return look_up(function, *rest, **options)
        code = function.__code__
        if code not in known:
            known[code] = look_up(function, *rest, **options)
        return known[code]

    vars(fixtures)["getfuncargnames"] = remembered
