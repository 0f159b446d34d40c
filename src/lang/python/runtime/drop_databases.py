"""Drops the PostgreSQL databases whose names start as one note of `_fang/databases.py` says."""

import json
import os
import sys
from importlib import import_module

with open(sys.argv[1], "rb") as file:
    note = json.load(file)
os.environ.update(note["variables"])
parameters = {key: value for key, value in note["parameters"].items() if key != "database"}
connection = import_module(note["driver"]).connect(**{**parameters, "dbname": "postgres"})
connection.autocommit = True
cursor = connection.cursor()
cursor.execute(
    "SELECT datname FROM pg_database WHERE position(%s in datname) = 1", [note["prefix"]]
)
for (name,) in cursor.fetchall():
    # The server may not have noticed yet that a killed test has gone.
    cursor.execute(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name]
    )
    quoted = name.replace('"', '""')
    cursor.execute(f'DROP DATABASE IF EXISTS "{quoted}"')
