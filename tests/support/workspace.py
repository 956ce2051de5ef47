"""A folder with specs, files and a SQLite target, for tests of the order of a load."""

import json
import sqlite3
from contextlib import closing

from . import run

PEOPLE = [{"name": "id", "type": "int"}, {"name": "name", "type": "text"}]


class Workspace:
    def __init__(self, folder):
        self.folder = folder
        self.db = folder / "target.db"

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def spec(self, name="people", columns=PEOPLE, **settings):
        """Writes `name.json`, whose table is `name` unless the settings give another."""
        self.write(f"{name}.json", json.dumps({"columns": columns, **settings}))

    def load(self, *args, name="people", **options):
        return run("load", f"{name}.json", *args, "--to", self.db, "--json", cwd=self.folder, **options)

    def loaded(self, *args, **options):
        """The report of a load that must succeed."""
        outcome = self.load(*args, **options)
        assert outcome.code == 0, outcome.out + outcome.err
        return outcome.report

    def connect(self, **options):
        return closing(sqlite3.connect(self.db, isolation_level=None, **options))

    def execute(self, script):
        with self.connect() as connection:
            connection.executescript(script)

    def query(self, sql):
        with self.connect() as connection:
            return connection.execute(sql).fetchall()

    def ids(self, table="people"):
        return [id_ for (id_,) in self.query(f"SELECT id FROM {table} ORDER BY id")]

    def tables(self):
        """The tables that are not fastload's permanent ones."""
        names = [name for (name,) in self.query("SELECT name FROM sqlite_schema WHERE type = 'table'")]
        return {name for name in names if name.startswith("fastload_stage") or not name.startswith("fastload_")}

    def audit(self):
        with self.connect() as connection:
            connection.row_factory = sqlite3.Row
            return [dict(row) for row in connection.execute("SELECT * FROM fastload_loads ORDER BY rowid")]
