"""Tells whether a reused process is as a new one would be, once its session is set up."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain

from _fang import database_state
from _fang.database_state import DjangoState, SqliteState
from _fang.module_state import ModuleState


class FirstState:
    """Taken once, in the process that the reused ones are forked from."""

    def __init__(self, root: str) -> None:
        self.modules = ModuleState(root)
        self._sqlite = SqliteState()
        self._django: DjangoState | None = None
        self._surroundings = _surroundings()
        # What fixtures of the session have added to pytest's temporary folder, and the files in it.
        self._folders: set[str] = set()
        self._files: set[tuple[str, int, int]] = set()
        self._is_spoiled = False
        self._has_own_fixtures = False

    def watch_django(self, own_prefix: str) -> None:
        if "django.db" in sys.modules:
            self._django = DjangoState(own_prefix)

    def save(self) -> None:
        for part in (self.modules, self._sqlite, self._django):
            if part:
                part.save()
        self._surroundings = _surroundings()
        self._files = set(_files_in(self._folders))

    def is_intact(self) -> bool:
        # A fixture may have prepared the server, and what that holds cannot be seen from here.
        if self._has_own_fixtures and database_state.has_other_connection():
            return False
        return self._is_unchanged()

    @contextmanager
    def setting_up(self, is_own: bool, temporary: Callable[[], set[str]]) -> Iterator[None]:
        """Surrounds a fixture of the session, whose changes belong to the first state.

        `temporary` lists the runner's temporary folders.
        """
        self._is_spoiled = not self._is_unchanged()
        self._has_own_fixtures |= is_own
        django, folders = self._django, temporary()
        was_setting_up = bool(django and django.is_setting_up)
        if django:
            django.is_setting_up = True
        try:
            yield
        finally:
            if django:
                django.is_setting_up = was_setting_up
            self._folders |= temporary() - folders
            if not self._is_spoiled:
                self.save()

    def _is_unchanged(self) -> bool:
        return (
            not self._is_spoiled
            and _surroundings() == self._surroundings
            and (not self._django or self._django.is_intact())
            and set(_files_in(self._folders)) == self._files
            and self.modules.is_intact()
            and self._sqlite.is_intact()
        )


def _files_in(folders: set[str]) -> Iterator[tuple[str, int, int]]:
    for parent, inner, files in chain.from_iterable(map(os.walk, folders)):
        for path in (os.path.join(parent, it) for it in (*inner, *files)):
            with suppress(OSError):
                facts = os.lstat(path)
                yield path, facts.st_size, facts.st_mtime_ns


def _surroundings() -> list[object]:
    """The environment, the working folder, and Django's caches in memory."""
    environment = dict(getattr(os.environ, "_data", os.environ))
    environment.pop(b"PYTEST_CURRENT_TEST", None)
    caches = getattr(sys.modules.get("django.core.cache.backends.locmem"), "_caches", {})
    found: list[object] = [environment, {name: dict(it) for name, it in caches.items() if it}]
    with suppress(OSError):
        found.append(os.getcwd())
    return found
