"""Drops the test databases that the arguments name, and prints each name once it is gone.

Standard input says how to connect, as `_fang/database_names.py` has told fang.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

# No such user, and no such tablespace.
ORACLE_ABSENT = ("ORA-01918", "ORA-00959")
ORACLE_CONNECTED = "ORA-01940"

access = json.load(sys.stdin)


def connect(**more: str) -> Any:
    return import_module(access["driver"]).connect(**access["parameters"], **more)


def postgresql() -> Callable[[str], None]:
    connection = connect(dbname="postgres")
    connection.autocommit = True
    cursor = connection.cursor()

    def drop(name: str) -> None:
        # The server may not have noticed yet that a killed test has gone.
        cursor.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name]
        )
        cursor.execute(f'DROP DATABASE IF EXISTS "{name}"')

    return drop


def mysql() -> Callable[[str], None]:
    connection = connect()

    def drop(name: str) -> None:
        cursor = connection.cursor()
        cursor.execute("SELECT id FROM information_schema.processlist WHERE db = %s", [name])
        for (session,) in cursor.fetchall():
            # It may have ended by itself.
            with suppress(Exception):
                cursor.execute(f"KILL {session:d}")
        cursor.execute(f"DROP DATABASE IF EXISTS `{name}`")

    return drop


def oracle() -> Callable[[str], None]:
    cursor = connect().cursor()

    def execute(statement: str, tries: int = 10) -> None:
        try:
            cursor.execute(statement)
        except Exception as error:
            if ORACLE_CONNECTED in str(error) and tries > 1:
                time.sleep(1)
                execute(statement, tries - 1)
            elif not any(code in str(error) for code in ORACLE_ABSENT):
                raise

    def drop(name: str) -> None:
        execute(f"DROP USER {name} CASCADE")
        for space in (name, name + "t"):
            execute(f"DROP TABLESPACE {space} INCLUDING CONTENTS AND DATAFILES CASCADE CONSTRAINTS")

    return drop


def django() -> Callable[[str], None]:
    """Only a third-party back end itself knows how its databases are dropped."""
    from django.conf import settings
    from django.db import connections

    settings.configure(DATABASES={"default": access["parameters"]})
    creation = connections["default"].creation

    def drop(name: str) -> None:
        creation.connection.settings_dict["TEST"]["NAME"] = name
        if name not in str(creation._get_test_db_name()).lower():
            creation._get_test_db_name = lambda: name
        # Django cannot ask whether a database exists, and fails to drop one that does not.
        with suppress(Exception, SystemExit):
            creation._create_test_db(0, True, True)
        creation._destroy_test_db(creation._get_test_db_name(), 0)

    return drop


os.environ.update(access["variables"])
sys.path[:] = access["path"]
# Certificates and option files may be named relative to it.
with suppress(OSError):
    os.chdir(access["folder"])
kinds = {"postgresql": postgresql, "mysql": mysql, "oracle": oracle, "django": django}
drop_one = kinds[access["kind"]]()
for database in sys.argv[1:]:
    # fang names those that are left.
    with suppress(Exception):
        drop_one(database)
        print(database, flush=True)
