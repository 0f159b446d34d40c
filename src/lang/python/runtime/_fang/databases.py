"""Gives each worker its own Django test databases, and copies them where it need not migrate."""

from __future__ import annotations

import json
import os
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from _fang.recorder import EVERY_TEST

if TYPE_CHECKING:
    from _fang.driver import Driver

# PostgreSQL cuts names at 63 bytes, and a template's has a suffix.
_LONGEST_NAME = 58
# From this version on, it can drop a database that a killed test is still connected to.
_FORCES_DROPS = 130000


def install(driver: Driver) -> None:
    from django.db.backends.base.creation import BaseDatabaseCreation

    create = BaseDatabaseCreation.create_test_db

    def create_test_db(creation: Any, *args: Any, **options: Any) -> Any:
        vendor = creation.connection.vendor
        if vendor not in ("postgresql", "sqlite") or args:
            return create(creation, *args, **options)
        database = (_Sqlite if vendor == "sqlite" else _Postgres)(creation, driver)
        database.claim()
        # Whoever keeps their test database does not migrate it after an edit either.
        if (driver.job["clones"] or options.get("keepdb")) and os.path.exists(database.template):
            with _migrating_by(creation, database.restore):
                return create(creation, **options)
        with _for_every_test(driver):
            name = create(creation, **{**options, "autoclobber": True, "keepdb": False})
        if driver.recorder and not os.path.exists(database.template):
            database.save()
        return name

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
    def __init__(self, creation: Any, driver: Driver) -> None:
        self._creation = creation
        self._connection = creation.connection
        folder, prefix = driver.setup["databases"]
        self._name = f"{prefix}_{self._connection.alias}"[:_LONGEST_NAME]
        # Exists once there is something to restore.
        self.template = os.path.join(folder, self._name)

    @abstractmethod
    def claim(self) -> None:
        """Make it this worker's own, before Django connects."""

    @abstractmethod
    def restore(self) -> None: ...

    @abstractmethod
    def save(self) -> None: ...


class _Sqlite(_Database):
    def claim(self) -> None:
        settings = self._connection.settings_dict["TEST"]
        if not self._creation.is_in_memory_db(self._creation._get_test_db_name()):
            settings["NAME"] = self.template + ".live"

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
        with self._creation._nodb_cursor() as cursor:
            self._note_for_dropping()
            self._drop(cursor, self._name)

    def restore(self) -> None:
        self._copy(f"{self._name}_kept", self._name)

    def save(self) -> None:
        self._connection.close()
        with suppress(AttributeError):
            self._connection.close_pool()
        self._copy(self._name, f"{self._name}_kept")
        self._connection.ensure_connection()
        open(self.template, "w").close()

    def _copy(self, source: str, target: str) -> None:
        quote = self._connection.ops.quote_name
        with self._creation._nodb_cursor() as cursor:
            self._drop(cursor, target)
            cursor.execute(f"CREATE DATABASE {quote(target)} TEMPLATE {quote(source)}")

    def _drop(self, cursor: Any, name: str) -> None:
        force = " WITH (FORCE)" if cursor.db.pg_version >= _FORCES_DROPS else ""
        cursor.execute(f"DROP DATABASE IF EXISTS {self._connection.ops.quote_name(name)}{force}")

    def _note_for_dropping(self) -> None:
        """`drop_databases.py` reads this at the end of the run."""
        parameters = self._connection.get_connection_params().items()
        note = {
            "names": [self._name, f"{self._name}_kept"],
            "driver": self._connection.Database.__name__,
            "parameters": {key: value for key, value in parameters if type(value) in (str, int)},
            "variables": {key: value for key, value in os.environ.items() if key.startswith("PG")},
        }
        with open(self.template + ".new", "w") as file:
            json.dump(note, file)
        os.replace(self.template + ".new", self.template + ".json")
