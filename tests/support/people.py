"""A two-column feed, for tests that are not about parsing."""

import contextlib
import json
import sqlite3

COLUMNS = """
[[columns]]
name = "id"
type = "bigint"

[[columns]]
name = "name"
type = "text"
"""


def spec(**settings):
    lines = [f"{key} = {json.dumps(value, default=str)}\n" for key, value in ({"table": "people"} | settings).items()]
    return "".join(lines) + COLUMNS


def csv(ids):
    return ("id,name\n" + "".join(f"{number},person {number}\n" for number in ids)).encode()


def ids_in(database):
    """The ids that a SQLite file holds, sorted."""
    with contextlib.closing(sqlite3.connect(database, timeout=30)) as connection:
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'people'").fetchone():
            return []
        return [number for (number,) in connection.execute("SELECT id FROM people ORDER BY id")]
