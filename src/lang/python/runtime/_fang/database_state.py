"""Tells whether tests have left anything in a database that a new process would set up anew."""

from __future__ import annotations

import _socket
import gc
import json
import os
import re
import stat
import sys
from contextlib import suppress
from typing import Any

from _fang.forking import open_files

_READS = re.compile(r"[\s(]*(SELECT|SHOW|SET|PRAGMA|BEGIN|SAVEPOINT|RELEASE|ROLLBACK)\b", re.I)


class SqliteState:
    """The databases of open connections. Those in memory show in no file."""

    def __init__(self) -> None:
        # The collector will not list these once they are frozen.
        self._inherited = _sqlite_connections()
        self.save()

    def save(self) -> None:
        self._saved = self._contents()

    def is_intact(self) -> bool:
        return self._contents() == self._saved

    def _contents(self) -> dict[int, object]:
        contents: dict[int, object] = {}
        djangos = set(map(id, _django_connections()))
        for it in (*self._inherited, *_sqlite_connections()):
            # A closed connection raises an error.
            with suppress(Exception):
                if id(it) not in djangos and it.total_changes:
                    contents[id(it)] = it.total_changes
                    # Unlike that count, the content is the same after a rollback. From Python 3.11.
                    contents[id(it)] = it.serialize()
        return contents


class DjangoState:
    """Django's tests roll back what they write, but for PostgreSQL's sequences."""

    def __init__(self, own_prefix: str) -> None:
        """`own_prefix` starts the names of fang's databases."""
        from django.db.backends.base.base import BaseDatabaseWrapper
        from django.db.backends.utils import CursorWrapper

        self._own_prefix = own_prefix
        self.is_setting_up = False
        self.save()
        execute, commit = CursorWrapper._execute_with_wrappers, BaseDatabaseWrapper.commit

        def watched_execute(cursor: Any, sql: object, *args: Any, **options: Any) -> Any:
            if not (self.is_setting_up or _READS.match(str(sql))):
                self._before_write(cursor.db)
            return execute(cursor, sql, *args, **options)

        def watched_commit(database: Any) -> Any:
            self._has_changed = True
            return commit(database)

        CursorWrapper._execute_with_wrappers = watched_execute
        BaseDatabaseWrapper.commit = watched_commit

    def save(self) -> None:
        self._has_changed = False
        # By the name of the database.
        self._sequences: dict[str, str] = {}
        self._to_reset: set[str] = set()

    def is_intact(self) -> bool:
        self._to_reset = set(self._sequences)
        return not self._has_changed

    def _before_write(self, database: Any) -> None:
        from _fang.databases import SET_SEQUENCES, sequences

        name = str(database.settings_dict["NAME"])
        has_sequences = database.vendor == "postgresql" and name.startswith(self._own_prefix)
        # Other servers have counters too, which a rollback does not reset.
        if not (database.in_atomic_block and (has_sequences or database.vendor == "sqlite")):
            self._has_changed = True
        if self._has_changed or not has_sequences:
            return
        if name in self._to_reset:
            self._to_reset.remove(name)
            with database.connection.cursor() as cursor:
                cursor.execute(SET_SEQUENCES, [self._sequences[name]])
        elif name not in self._sequences:
            with database.connection.cursor() as cursor:
                self._sequences[name] = json.dumps(sequences(cursor))


def has_other_connection() -> bool:
    """Whether this process is connected to a server, other than by Django's database layer."""
    descriptors = set(open_files())
    for connection in _django_connections():
        with suppress(Exception):
            descriptors.discard(connection.fileno())
    return any(map(_is_connection, descriptors))


def _is_connection(descriptor: int) -> bool:
    with suppress(OSError):
        if stat.S_ISSOCK(os.fstat(descriptor).st_mode):
            blocks, found = os.get_blocking(descriptor), _socket.socket(fileno=descriptor)
            try:
                # The pairs of fang's wire and of an event loop have no names.
                return found.type == _socket.SOCK_STREAM and bool(found.getpeername())
            finally:
                found.detach()
                os.set_blocking(descriptor, blocks)
    return False


def _django_connections() -> list[Any]:
    """Those of the drivers. Asking Django for them would read its settings."""
    with suppress(KeyError, AttributeError):
        handler = sys.modules["django.db"].connections
        found = (getattr(handler._connections, it, None) for it in vars(handler)["settings"])
        return [it.connection for it in found if it]
    return []


def _sqlite_connections() -> list[Any]:
    if not (module := sys.modules.get("_sqlite3")):
        return []
    kinds = [module.Connection, *module.Connection.__subclasses__()]
    return [it for it in gc.get_referrers(*kinds) if issubclass(type(it), module.Connection)]
