"""Gives each worker's Django test databases names of their own, on every back end."""

from __future__ import annotations

import fcntl
import json
import os
import re
import sys
import time
import zlib
from contextlib import suppress
from functools import partial
from typing import Any

_PIPE = "pipe"
_PATIENCE_SECONDS = 30
_END_SESSIONS = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s"
_MYSQL_SESSIONS = "SELECT id FROM information_schema.processlist WHERE db = %s"
# These lead into a worker's own folders, which may be gone when the databases are dropped.
_PRIVATE_VARIABLES = ("HOME", "TMPDIR")

# With fang's runner inside, a worker is one process. A bare command may have workers of its own.
is_hosted = False


def keep_apart(folder: str, prefix: str, worker: int) -> None:
    """From now on, Django neither makes nor drops a test database under the developer's name."""
    from django.db.backends.base.creation import BaseDatabaseCreation

    def create(creation: Any, method: Any, *args: Any, **options: Any) -> Any:
        kind = _kind_of(creation)
        database = kind(creation, folder, prefix, worker) if kind else None
        creation.fang_database = database
        if database:
            database.claim()
            # A killed test may have left it behind. The second argument is `autoclobber`.
            if len(args) < 2:
                options["autoclobber"] = True
        elif creation.connection.vendor == "oracle":
            # The developer's own test user owns whatever is there, so none of it may go.
            options["keepdb"] = True
            creation._destroy_test_db = lambda *_: None
        return method(*args, **options)

    def clone(creation: Any, method: Any, suffix: str, *args: Any, **options: Any) -> Any:
        database = claimed(creation)
        if isinstance(database, OnServer):
            database.announce(creation.get_test_db_clone_settings(suffix)["NAME"])
        return method(suffix, *args, **options)

    wrappers: dict[str, Any] = {"create_test_db": create, "clone_test_db": clone}

    # Patching the base class's methods would miss a back end that overrides them.
    def attribute(creation: Any, name: str) -> Any:
        found = object.__getattribute__(creation, name)
        return partial(wrappers[name], creation, found) if name in wrappers else found

    BaseDatabaseCreation.__getattribute__ = attribute


def claimed(creation: Any) -> Database | None:
    """None where the test database has kept its name."""
    return getattr(creation, "fang_database", None)


def _kind_of(creation: Any) -> type[Database] | None:
    connection = creation.connection
    ancestors = {parent.__module__ for parent in type(connection).__mro__}
    if connection.vendor == "oracle":
        has_own_user = connection.settings_dict["TEST"].get("CREATE_USER", True)
        return Oracle if has_own_user else None
    if connection.vendor == "postgresql":
        return Postgres
    if connection.vendor == "mysql" or "django.db.backends.mysql.base" in ancestors:
        return MySql
    if connection.vendor == "sqlite" or "django.db.backends.sqlite3.base" in ancestors:
        return Sqlite
    has_none = "django.db.backends.dummy.base" in ancestors
    return None if has_none or creation._get_test_db_name() == ":memory:" else OnServer


def _digest(*parts: object) -> str:
    return f"{zlib.crc32(ascii(parts).encode()):08x}"


class Database:
    def __init__(self, creation: Any, folder: str, prefix: str, worker: int) -> None:
        self.creation = creation
        self.connection = creation.connection
        self.folder = folder
        self._prefix = prefix
        # Workers may have been given a server each.
        self._address = self._find_address()
        owner = (self.connection.alias, self._address)
        # What the workers on one server share.
        self.common_name = f"{prefix}_{_digest(owner)}"
        inner_worker = None if is_hosted else creation.test_db_signature()
        # 29 characters: Oracle's tablespaces and Spanner's databases may have 30.
        self.name = f"{prefix}_{_digest(owner, worker, inner_worker)}"

    def _find_address(self) -> list[str]:
        settings = self.connection.settings_dict
        return [str(settings.get(key) or "") for key in ("HOST", "PORT", "USER")]

    def claim(self) -> None:
        """Make it this worker's own, before Django connects."""
        self.connection.settings_dict["TEST"]["NAME"] = self.name


class Sqlite(Database):
    def claim(self) -> None:
        if not self.creation.is_in_memory_db(self.creation._get_test_db_name()):
            self.connection.settings_dict["TEST"]["NAME"] = os.path.join(self.folder, self.name)


class OnServer(Database):
    """A database that lasts until fang drops it. Third-party back ends use this class itself."""

    def claim(self) -> None:
        super().claim()
        if self.name not in str(self.creation._get_test_db_name()).lower():
            self.creation._get_test_db_name = lambda: self.name
        self.announce(self.name)

    def server(self) -> Any:
        """A cursor outside any database of the project."""
        if hasattr(self.creation, "_nodb_cursor"):
            return self.creation._nodb_cursor()
        return self.creation._nodb_connection.cursor()  # Before Django 3.1.

    def _access(self) -> dict[str, Any]:
        """What `drop_databases.py` needs to connect."""
        return {"kind": "django", "parameters": self.connection.settings_dict}

    def announce(self, name: str) -> None:
        """Waits until fang has noted that it must drop `name`. A pipe keeps passwords off disks."""
        if not re.fullmatch(rf"{self._prefix}\w+", name, re.ASCII):
            return
        variables = {key: it for key, it in os.environ.items() if key not in _PRIVATE_VARIABLES}
        access = {
            **self._access(),
            "variables": variables,
            "folder": _in_original(os.getcwd()),
            "path": [_in_original(os.path.abspath(entry)) for entry in sys.path],
        }
        # `localhost` is another server on another machine.
        server = _digest(os.uname().nodename, self.connection.vendor, self._address)
        line = f"\n{server} {name} {json.dumps(_plain(access))}\t\n"
        pipe, receipt = os.path.join(self.folder, _PIPE), os.path.join(self.folder, name + ".noted")
        with open(pipe + ".lock", "a") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            with open(os.open(pipe, os.O_WRONLY), "w") as stream:
                stream.write(line)
        # A clock could be frozen by the tests.
        for _ in range(_PATIENCE_SECONDS * 1000):
            if os.path.exists(receipt):
                return
            time.sleep(0.001)
        raise RuntimeError(f"fang did not note the test database {name}")


class Postgres(OnServer):
    def _find_address(self) -> list[str]:
        options = self.connection.settings_dict["OPTIONS"]
        elsewhere = [
            str(options.get(key) or os.environ.get(f"PG{key.upper()}", ""))
            for key in ("host", "port", "user", "service")
        ]
        return super()._find_address() + elsewhere

    def claim(self) -> None:
        # Dropping a database costs a checkpoint, so the next trial gets to reuse this one.
        self.creation._destroy_test_db = lambda *_: None
        with self.server() as cursor:
            super().claim()
            cursor.execute(_END_SESSIONS, [self.name])

    def _access(self) -> dict[str, Any]:
        return _by_driver("postgresql", self.connection)


class MySql(OnServer):
    def claim(self) -> None:
        from django.db import DatabaseError

        if is_hosted:
            # The next trial may find it as the migration left it.
            self.creation._destroy_test_db = lambda *_: None
        with self.server() as cursor:
            super().claim()
            # The query of a killed test runs on, and holds its locks.
            cursor.execute(_MYSQL_SESSIONS, [self.name])
            for (session,) in cursor.fetchall():
                with suppress(DatabaseError):
                    cursor.execute(f"KILL {session:d}")

    def _access(self) -> dict[str, Any]:
        return _by_driver("mysql", self.connection)


class Oracle(OnServer):
    """Oracle's test database is a user with two tablespaces, and NAME is the service."""

    def _find_address(self) -> list[str]:
        settings = self.connection.settings_dict
        user = settings.get("SAVED_USER") or settings["USER"]
        return [str(part) for part in (settings["HOST"], settings["PORT"], settings["NAME"], user)]

    def claim(self) -> None:
        test = self.connection.settings_dict["TEST"]
        test["USER"] = self.name
        # Otherwise the tablespaces are the developer's, and Django neither makes nor drops them.
        if test.get("CREATE_DB", True):
            for ending, name in (("", self.name), ("_TMP", self.name + "t")):
                test["TBLSPACE" + ending] = name
                # Django overwrites a data file that exists. ASM names those of a `+GROUP` itself.
                file = test.get("DATAFILE" + ending) or ""
                if not re.fullmatch(r"\+\w+", file):
                    test["DATAFILE" + ending] = re.sub(r"[^/\\]*$", f"{name}.dbf", file, count=1)
        self.announce(self.name)

    def _access(self) -> dict[str, Any]:
        access, settings = _by_driver("oracle", self.connection), self.connection.settings_dict
        host, port, dsn, user = self._address
        if settings["PORT"]:
            dsn = self.connection.Database.makedsn(host.strip() or "localhost", int(port), dsn)
        password = settings.get("SAVED_PASSWORD") or settings["PASSWORD"]
        access["parameters"].update(user=user, password=password, dsn=dsn)
        return access


def _by_driver(kind: str, connection: Any) -> dict[str, Any]:
    parameters = dict(connection.get_connection_params())
    for name in ("conv", "database", "db", "dbname", "pool"):
        parameters.pop(name, None)
    return {"kind": kind, "driver": connection.Database.__name__, "parameters": parameters}


def _in_original(path: str) -> str:
    """The copy may hold a mutant, which must not run when the databases are dropped."""
    for finder in sys.meta_path:
        if type(finder).__module__ == "_fang_redirect":
            copy, original = vars(finder)["_copy"], vars(finder)["_original"]
            if os.path.join(path, "").startswith(copy):
                return os.path.join(original, path[len(copy) :])
    return path


def _plain(value: Any) -> Any:
    """Without what JSON cannot hold, such as a class of cursors."""
    if isinstance(value, dict):
        kept = {key: _plain(item) for key, item in value.items() if isinstance(key, str)}
        return {key: item for key, item in kept.items() if item is not None or value[key] is None}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return _in_original(os.fsdecode(value))
    return value if isinstance(value, (str, int, float)) else None
