"""A small feed for the tests of the command and the bindings."""

import json
import sqlite3
import time
from contextlib import closing

SPEC = {
    "table": "orders",
    "key": ["id"],
    "columns": [{"name": "id", "type": "int"}, {"name": "qty", "type": "int"}, {"name": "note", "type": "text"}],
}
OLD_ROWS = [(0, 7, "old")]


def text(rows, bad=()):
    """A file of that many rows. Row n is on line n + 1, and is invalid if n is in `bad`."""
    return "id,qty,note\n" + "".join(f"{n},{'many' if n in bad else n % 9},order {n}\n" for n in range(1, rows + 1))


def write(folder, rows, bad=(), **settings):
    """Writes orders.json and orders.csv, and returns their paths."""
    spec, data = folder / "orders.json", folder / "orders.csv"
    spec.write_text(json.dumps(SPEC | settings))
    data.write_text(text(rows, bad))
    return spec, data


def create_table(folder, rows=OLD_ROWS):
    """Makes out.db with the table in it, and returns its path."""
    with closing(sqlite3.connect(folder / "out.db")) as db, db:
        db.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, qty INTEGER, note TEXT)")
        db.executemany("INSERT INTO orders VALUES (?, ?, ?)", rows)
    return folder / "out.db"


def stored(path, table="orders"):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(f"SELECT * FROM {table} ORDER BY 1").fetchall()


def wait_for_first_write(path):
    """Returns once a load with `audit` off has written rows that it has yet to commit."""
    deadline = time.monotonic() + 60
    while not path.with_name(path.name + "-journal").exists():
        assert time.monotonic() < deadline, "the load wrote nothing"
        time.sleep(0.002)
