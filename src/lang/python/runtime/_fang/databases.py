"""Gives each worker its own Django test databases, and copies them where it need not migrate."""

from __future__ import annotations

import fcntl
import json
import os
import sqlite3
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from _fang.recorder import EVERY_TEST

if TYPE_CHECKING:
    from _fang.driver import Driver

# From this version on, it can drop a database that a killed test is still connected to.
_FORCES_DROPS = 130000
_END_SESSIONS = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s"
# The catalogues show changes to the schema. Statistics change by themselves.
_RELATIONS = """SELECT oid::regclass::text FROM pg_class WHERE relkind::text = ANY(%s)
    AND NOT relisshared AND relname !~ '^pg_statistic' AND has_table_privilege(oid, 'SELECT')
    ORDER BY oid"""
_SET_SEQUENCES = """SELECT setval(it->>0, (it->>1)::bigint, (it->>2)::boolean)
    FROM json_array_elements(%s::json) AS it"""


def install(driver: Driver) -> None:
    from django.db.backends.base.creation import BaseDatabaseCreation

    create = BaseDatabaseCreation.create_test_db

    def create_test_db(creation: Any, *args: Any, **options: Any) -> Any:
        vendor = creation.connection.vendor
        if vendor not in ("postgresql", "sqlite") or args:
            return create(creation, *args, **options)
        database = (_Sqlite if vendor == "sqlite" else _Postgres)(
            creation, *driver.setup["databases"]
        )
        database.claim()
        baseline_round = driver.job["round"]
        if baseline_round is None:
            # Whoever keeps their test database does not migrate it after an edit either.
            may_clone = driver.job["clones"] or options.get("keepdb")
            if not (may_clone and os.path.exists(database.template)):
                return migrate(database, creation, options)
        else:
            # The first worker migrates. Each round does so anew, to learn what the migration runs.
            with open(f"{database.template}.{baseline_round}", "a") as turn:
                fcntl.flock(turn, fcntl.LOCK_EX)
                if not os.fstat(turn.fileno()).st_size:
                    name = migrate(database, creation, options)
                    database.save()
                    turn.write("saved")
                    return name
        with _migrating_by(creation, database.restore):
            return create(creation, **options)

    def migrate(database: _Database, creation: Any, options: dict[str, Any]) -> Any:
        database.discard()
        with _for_every_test(driver):
            return create(creation, **{**options, "autoclobber": True, "keepdb": False})

    BaseDatabaseCreation.create_test_db = create_test_db


def keep_apart(folder: str, prefix: str, worker: int) -> None:
    """For a command without fang's runner, which would drop the developer's own test database."""
    from django.db.backends.base.creation import BaseDatabaseCreation

    create = BaseDatabaseCreation.create_test_db

    def create_test_db(creation: Any, *args: Any, **options: Any) -> Any:
        if creation.connection.vendor == "postgresql":
            # The command may have workers of its own, each with a name.
            name = zlib.crc32(ascii(creation._get_test_db_name()).encode())
            _Postgres(creation, folder, prefix, f"{worker}_{name:x}").claim()
            if len(args) < 2:
                options["autoclobber"] = True
        return create(creation, *args, **options)

    BaseDatabaseCreation.create_test_db = create_test_db


@contextmanager
def _for_every_test(driver: Driver) -> Iterator[None]:
    """A mutant of code that the migration runs must have a migration of its own."""
    if driver.recorder:
        driver.recorder.enter(EVERY_TEST)
    yield
    if driver.recorder:
        driver.recorder.leave(EVERY_TEST)


@contextmanager
def _migrating_by(creation: Any, restore: Callable[[], None]) -> Iterator[None]:
    """Django then makes no database of its own, and `restore` stands in for the migration."""
    from django.core import management

    call_command = management.call_command

    def call(name: object, *args: Any, **options: Any) -> Any:
        return restore() if name == "migrate" else call_command(name, *args, **options)

    management.call_command = call
    creation._create_test_db = lambda *_: None
    try:
        yield
    finally:
        management.call_command = call_command
        del creation._create_test_db


class _Database(ABC):
    def __init__(self, creation: Any, folder: str, prefix: str, worker: int | str) -> None:
        self._creation = creation
        self._connection = creation.connection
        settings = self._connection.settings_dict
        # Workers may have been given a server each.
        server = [settings[key] or os.environ.get(f"PG{key}") for key in ("HOST", "PORT", "USER")]
        self._kept = f"{prefix}_{zlib.crc32(ascii([self._connection.alias, server]).encode()):x}"
        self._name = f"{self._kept}_{worker}"
        self._own_file = os.path.join(folder, self._name)
        # Exists once there is something to restore.
        self.template = os.path.join(folder, self._kept)

    @abstractmethod
    def claim(self) -> None:
        """Make it this worker's own, before Django connects."""

    @abstractmethod
    def discard(self) -> None: ...

    @abstractmethod
    def restore(self) -> None: ...

    @abstractmethod
    def save(self) -> None: ...


class _Sqlite(_Database):
    def claim(self) -> None:
        settings = self._connection.settings_dict["TEST"]
        if not self._creation.is_in_memory_db(self._creation._get_test_db_name()):
            settings["NAME"] = self._own_file

    def discard(self) -> None:
        with suppress(FileNotFoundError):
            os.remove(self._own_file)

    def restore(self) -> None:
        self._connection.ensure_connection()
        with closing(sqlite3.connect(self.template)) as template:
            template.backup(self._connection.connection)

    def save(self) -> None:
        with closing(sqlite3.connect(self.template + ".new")) as template:
            self._connection.connection.backup(template)
        os.replace(self.template + ".new", self.template)


class _Postgres(_Database):
    def claim(self) -> None:
        self._connection.settings_dict["TEST"]["NAME"] = self._name
        # Dropping a database costs a checkpoint, so the next run gets to reuse this one.
        self._creation._destroy_test_db = lambda *_: None
        with self._server() as cursor:
            self._note_for_dropping()
            cursor.execute(_END_SESSIONS, [self._name])

    def discard(self) -> None:
        with self._server() as cursor:
            self._drop(cursor, self._name)

    def restore(self) -> None:
        from django.db import DatabaseError

        with open(self.template) as file:
            saved = json.load(file)
        with suppress(DatabaseError), self._connection.cursor() as cursor:
            if _row_versions(cursor) == saved["rows"]:
                # A rollback leaves sequences where they are.
                cursor.execute(_SET_SEQUENCES, [json.dumps(saved["sequences"])])
                return
        self._disconnect()
        with self._server() as cursor:
            self._drop(cursor, self._name)
            self._copy(cursor, self._kept, self._name)

    def save(self) -> None:
        with self._connection.cursor() as cursor:
            saved = {"rows": _row_versions(cursor), "sequences": _sequences(cursor)}
        self._disconnect()
        with self._server() as cursor:
            self._drop(cursor, self._kept)
            self._copy(cursor, self._name, self._kept)
        self._connection.ensure_connection()
        with open(self.template, "w") as file:
            json.dump(saved, file)

    def _disconnect(self) -> None:
        self._connection.close()
        with suppress(AttributeError):
            self._connection.close_pool()

    def _server(self) -> Any:
        """A cursor outside any database of the project."""
        if hasattr(self._creation, "_nodb_cursor"):
            return self._creation._nodb_cursor()
        return self._creation._nodb_connection.cursor()  # Before Django 3.1.

    def _copy(self, cursor: Any, source: str, target: str) -> None:
        quote = self._connection.ops.quote_name
        cursor.execute(f"CREATE DATABASE {quote(target)} TEMPLATE {quote(source)}")

    def _drop(self, cursor: Any, name: str) -> None:
        force = " WITH (FORCE)" if cursor.db.pg_version >= _FORCES_DROPS else ""
        cursor.execute(f"DROP DATABASE IF EXISTS {self._connection.ops.quote_name(name)}{force}")

    def _note_for_dropping(self) -> None:
        """`drop_databases.py` reads this at the end of the run."""
        parameters = self._connection.get_connection_params().items()
        note = {
            "prefix": self._kept,
            "driver": self._connection.Database.__name__,
            "parameters": {key: value for key, value in parameters if type(value) in (str, int)},
            "variables": {key: value for key, value in os.environ.items() if key.startswith("PG")},
        }
        with open(self._own_file + ".new", "w") as file:
            json.dump(note, file)
        os.replace(self._own_file + ".new", self._own_file + ".json")


def _row_versions(cursor: Any) -> list[list[str]]:
    """Each commit that writes changes the number of a table's rows, or the ids of their writers."""
    return _from_each(cursor, ["r", "m"], "count(*)::text, sum(xmin::text::bigint)::text")


def _sequences(cursor: Any) -> list[list[str]]:
    return _from_each(cursor, ["S"], "last_value::text, is_called::text")


def _from_each(cursor: Any, kinds: list[str], columns: str) -> list[list[str]]:
    cursor.execute(_RELATIONS, [kinds])
    names = [name for (name,) in cursor.fetchall()]
    if not names:
        return []
    selects = (f"SELECT {at}, {columns} FROM {name}" for at, name in enumerate(names))
    cursor.execute(" UNION ALL ".join(selects) + " ORDER BY 1")
    return [[names[at], *values] for at, *values in cursor.fetchall()]
