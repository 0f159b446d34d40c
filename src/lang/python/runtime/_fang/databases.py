"""Copies or reuses a worker's Django test databases where it need not migrate."""

from __future__ import annotations

import fcntl
import json
import os
import re
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from _fang import database_names as names
from _fang.recorder import EVERY_TEST

if TYPE_CHECKING:
    from _fang.driver import Driver

# From this version on, it can drop a database that a killed test is still connected to.
_FORCES_DROPS = 130000
# The catalogues show changes to the schema. Statistics change by themselves.
_RELATIONS = """SELECT oid::regclass::text FROM pg_class WHERE relkind::text = ANY(%s)
    AND NOT relisshared AND relname !~ '^pg_statistic' AND has_table_privilege(oid, 'SELECT')
    ORDER BY oid"""
SET_SEQUENCES = """SELECT setval(it->>0, (it->>1)::bigint, (it->>2)::boolean)
    FROM json_array_elements(%s::json) AS it"""
_MYSQL_TABLES = """SELECT table_name FROM information_schema.tables
    WHERE table_schema = %s AND table_type <> 'VIEW' ORDER BY 1"""
_COUNTER = re.compile(r" AUTO_INCREMENT=(\d+)")


def install(driver: Driver) -> None:
    from django.db.backends.base.creation import BaseDatabaseCreation

    names.is_hosted = True
    names.keep_apart(*driver.setup["databases"])
    create = BaseDatabaseCreation.create_test_db

    def create_test_db(creation: Any, *args: Any, **options: Any) -> Any:
        database = names.claimed(creation)
        if database is None or args:
            return create(creation, *args, **options)
        baseline_round = driver.config["round"]
        # Whoever keeps their test database does not migrate it after an edit either.
        is_kept = baseline_round is None and bool(options.get("keepdb"))
        may_reuse = driver.config["clones"] or is_kept
        if isinstance(database, names.MySql):
            return on_mysql(_Fingerprint(database), may_reuse, creation, options)
        if not isinstance(database, (names.Sqlite, names.Postgres)):
            return migrate(creation, options)
        template = (_Sqlite if isinstance(database, names.Sqlite) else _Postgres)(database)
        if baseline_round is None:
            if not (may_reuse and os.path.exists(template.file)):
                template.discard_copy()
                return migrate(creation, options)
        else:
            # The first worker migrates. Each round does so anew, to learn what the migration runs.
            with open(f"{template.file}.{baseline_round}", "a") as turn:
                fcntl.flock(turn, fcntl.LOCK_EX)
                if not os.fstat(turn.fileno()).st_size:
                    template.discard_copy()
                    name = migrate(creation, options)
                    template.save()
                    turn.write("saved")
                    return name
        with _migrating_by(creation, template.restore):
            return create(creation, **options)

    def on_mysql(saved: _Fingerprint, may_reuse: bool, creation: Any, options: Any) -> Any:
        if may_reuse and saved.matches():
            with _migrating_by(creation, lambda: None):
                return create(creation, **options)
        saved.forget()
        name = migrate(creation, options)
        # In any other config, the edit may have changed the result.
        if driver.config["round"] is not None or driver.config["clones"]:
            saved.take()
        return name

    def migrate(creation: Any, options: dict[str, Any]) -> Any:
        with _for_every_test(driver):
            return create(creation, **{**options, "keepdb": False})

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


class _Template(ABC):
    """The result of the baseline's migration, from which each worker gets a copy."""

    def __init__(self, database: Any) -> None:
        self._database = database
        self._connection = database.connection
        # Exists once there is something to restore.
        self.file = os.path.join(database.folder, database.common_name)

    @abstractmethod
    def discard_copy(self) -> None: ...

    @abstractmethod
    def restore(self) -> None: ...

    @abstractmethod
    def save(self) -> None: ...


class _Sqlite(_Template):
    def discard_copy(self) -> None:
        with suppress(FileNotFoundError):
            os.remove(os.path.join(self._database.folder, self._database.name))

    def restore(self) -> None:
        self._connection.ensure_connection()
        with closing(sqlite3.connect(self.file)) as template:
            template.backup(self._connection.connection)

    def save(self) -> None:
        with closing(sqlite3.connect(self.file + ".new")) as template:
            self._connection.connection.backup(template)
        os.replace(self.file + ".new", self.file)


class _Postgres(_Template):
    def discard_copy(self) -> None:
        with self._database.server() as cursor:
            self._drop(cursor, self._database.name)

    def restore(self) -> None:
        from django.db import DatabaseError

        with open(self.file) as file:
            saved = json.load(file)
        with suppress(DatabaseError), self._connection.cursor() as cursor:
            if _row_versions(cursor) == saved["rows"]:
                # A rollback leaves sequences where they are.
                cursor.execute(SET_SEQUENCES, [json.dumps(saved["sequences"])])
                return
        self._disconnect()
        with self._database.server() as cursor:
            self._drop(cursor, self._database.name)
            self._copy(cursor, self._database.common_name, self._database.name)

    def save(self) -> None:
        self._database.announce(self._database.common_name)
        with self._connection.cursor() as cursor:
            saved = {"rows": _row_versions(cursor), "sequences": sequences(cursor)}
        self._disconnect()
        with self._database.server() as cursor:
            self._drop(cursor, self._database.common_name)
            self._copy(cursor, self._database.name, self._database.common_name)
        self._connection.ensure_connection()
        with open(self.file, "w") as file:
            json.dump(saved, file)

    def _disconnect(self) -> None:
        self._connection.close()
        with suppress(AttributeError):
            self._connection.close_pool()

    def _copy(self, cursor: Any, source: str, target: str) -> None:
        quote = self._connection.ops.quote_name
        cursor.execute(f"CREATE DATABASE {quote(target)} TEMPLATE {quote(source)}")

    def _drop(self, cursor: Any, name: str) -> None:
        force = " WITH (FORCE)" if cursor.db.pg_version >= _FORCES_DROPS else ""
        cursor.execute(f"DROP DATABASE IF EXISTS {self._connection.ops.quote_name(name)}{force}")


class _Fingerprint:
    """MySQL cannot copy a database. It can tell whether one is still as its migration left it."""

    def __init__(self, database: names.MySql) -> None:
        self._database = database
        self._file = os.path.join(database.folder, database.name)

    def forget(self) -> None:
        with suppress(FileNotFoundError):
            os.remove(self._file)

    def take(self) -> None:
        with self._database.server() as cursor, open(self._file + ".new", "w") as file:
            json.dump(self._tables(cursor), file)
        os.replace(self._file + ".new", self._file)

    def matches(self) -> bool:
        if not os.path.exists(self._file):
            return False
        with open(self._file) as file:
            saved = json.load(file)
        with self._database.server() as cursor:
            tables = self._tables(cursor)
            if [table[:3] for table in tables] != [table[:3] for table in saved]:
                return False
            # A rollback leaves the counters where they are.
            for (name, _, _, counter), (*_, first) in zip(tables, saved):
                if counter != first:
                    cursor.execute(f"ALTER TABLE {name} AUTO_INCREMENT = {first}")
        return True

    def _tables(self, cursor: Any) -> list[list[Any]]:
        """For each its name, its definition, a checksum of its rows, and its next id."""
        quote = self._database.connection.ops.quote_name
        cursor.execute(_MYSQL_TABLES, [self._database.name])
        tables = []
        for (table,) in cursor.fetchall():
            name = f"{quote(self._database.name)}.{quote(table)}"
            cursor.execute(f"SHOW CREATE TABLE {name}")
            definition = cursor.fetchone()[1]
            counter = _COUNTER.search(definition)
            cursor.execute(f"CHECKSUM TABLE {name}")
            checksum = cursor.fetchone()[1]
            next_id = int(counter[1]) if counter else 1
            tables.append([name, _COUNTER.sub("", definition), checksum, next_id])
        return tables


def _row_versions(cursor: Any) -> list[list[str]]:
    """Each commit that writes changes the number of a table's rows, or the ids of their writers."""
    return _from_each(cursor, ["r", "m"], "count(*)::text, sum(xmin::text::bigint)::text")


def sequences(cursor: Any) -> list[list[str]]:
    return _from_each(cursor, ["S"], "last_value::text, is_called::text")


def _from_each(cursor: Any, kinds: list[str], columns: str) -> list[list[str]]:
    cursor.execute(_RELATIONS, [kinds])
    found = [name for (name,) in cursor.fetchall()]
    if not found:
        return []
    selects = (f"SELECT {at}, {columns} FROM {name}" for at, name in enumerate(found))
    cursor.execute(" UNION ALL ".join(selects) + " ORDER BY 1")
    return [[found[at], *values] for at, *values in cursor.fetchall()]
