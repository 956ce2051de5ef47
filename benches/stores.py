"""The databases that loads are raced into, each driven by its own command-line client."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from datasets import FOLDER, PAYMENTS_COLUMNS

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import servers

KEY = "payment_id"
VALUES = [name for name in PAYMENTS_COLUMNS if name != KEY]


class Store:
    """A database with the durability that it ships with. The table is always `payments`."""

    peer: str
    url: str
    client: list[str]

    def run(self, *statements: str) -> str:
        script = "".join(f"{statement}\n" for statement in statements)
        environment = os.environ | {"MYSQL_PWD": servers.PASSWORD, "PGOPTIONS": "-c client_min_messages=warning"}
        return subprocess.check_output(self.client, input=script, text=True, env=environment)

    def declare(self, kind: str) -> str:
        return kind

    def create(self, table: str = "payments", keyed: bool = False, temporary: bool = False) -> str:
        columns = [f"{name} {self.declare(kind)}" for name, kind in PAYMENTS_COLUMNS.items()]
        key = [f"PRIMARY KEY ({KEY})"] if keyed else []
        return f"CREATE {'TEMPORARY' if temporary else ''} TABLE {table} ({', '.join(columns + key)});"

    def copy(self, path: Path, table: str = "payments") -> str:
        """The client's own bulk load."""
        raise NotImplementedError

    def keyed(self, path: Path, mode: str) -> list[str]:
        """The quickest script that does what a keyed mode does."""
        update = "UPDATE SET " + ", ".join(f"{name} = excluded.{name}" for name in VALUES)
        action = "NOTHING" if mode == "append_new" else update
        upsert = f"INSERT INTO payments SELECT * FROM input WHERE true ON CONFLICT ({KEY}) DO {action};"
        delete = [self.delete_absent()] if mode == "sync" else []
        return ["BEGIN;", self.create("input", temporary=True), self.copy(path, "input"), *delete, upsert, "COMMIT;"]

    def delete_absent(self) -> str:
        return f"DELETE FROM payments WHERE {KEY} NOT IN (SELECT {KEY} FROM input);"

    def digest(self) -> str:
        """The row count, a `|`, and a hash of all values."""
        raise NotImplementedError

    def settle(self) -> None:
        """Finishes the work that earlier runs left to the background."""


class PostgreSQL(Store):
    peer = "`psql \\copy`"

    def __init__(self, server: servers.PostgreSQL) -> None:
        self.url = server.url(server.create_database())
        self.client = [servers.find_program("psql"), "-XqAt", "-vON_ERROR_STOP=1", self.url]

    def copy(self, path: Path, table: str = "payments") -> str:
        return f"\\copy {table} FROM '{path}' (FORMAT csv, HEADER, DELIMITER '|')"

    def delete_absent(self) -> str:
        return f"DELETE FROM payments p WHERE NOT EXISTS (SELECT FROM input WHERE {KEY} = p.{KEY});"

    def digest(self) -> str:
        return self.run("SELECT count(*), sum(hashtextextended(p::text, 0)) FROM payments p;")

    def settle(self) -> None:
        self.run("VACUUM ANALYZE;", "CHECKPOINT;")


class MariaDB(Store):
    peer = "`LOAD DATA LOCAL`"
    nullable = ("fee", "paid_on", "note")

    def __init__(self, server: servers.MariaDB) -> None:
        database = server.create_database()
        self.url = server.url(database)
        options = ["--no-defaults", "-NB", "--local-infile", "--default-character-set=utf8mb4", "--skip-ssl"]
        self.client = ["mariadb", *options, f"-h{servers.HOST}", f"-P{server.port}", f"-u{servers.USER}", database]

    def declare(self, kind: str) -> str:
        return "datetime(6)" if kind == "timestamp" else kind

    def copy(self, path: Path, table: str = "payments", duplicates: str = "") -> str:
        fields = ", ".join(f"@{name}" if name in self.nullable else name for name in PAYMENTS_COLUMNS)
        nulls = ", ".join(f"{name} = NULLIF(@{name}, '')" for name in self.nullable)
        layout = "CHARACTER SET utf8mb4 FIELDS TERMINATED BY '|' LINES TERMINATED BY '\\r\\n' IGNORE 1 LINES"
        return f"LOAD DATA LOCAL INFILE '{path}' {duplicates} INTO TABLE {table} {layout} ({fields}) SET {nulls};"

    def keyed(self, path: Path, mode: str) -> list[str]:
        if mode != "sync":
            return [self.copy(path, duplicates="REPLACE" if mode == "merge" else "IGNORE")]
        stage = [self.create("input", temporary=True), self.copy(path, "input")]
        return ["BEGIN;", *stage, self.delete_absent(), "REPLACE payments SELECT * FROM input;", "COMMIT;"]

    def delete_absent(self) -> str:
        # Only this form of DELETE reads its subquery once.
        return f"DELETE p FROM payments p WHERE {KEY} NOT IN (SELECT {KEY} FROM input);"

    def digest(self) -> str:
        cells = ", ".join(f"quote({name})" for name in PAYMENTS_COLUMNS)
        return self.run(f"SELECT concat(count(*), '|', sum(crc32(concat({cells})))) FROM payments;")

    def settle(self) -> None:
        self.run("SET GLOBAL innodb_max_purge_lag_wait = 0;")


class SQLite(Store):
    peer = "`sqlite3 .import`"

    def __init__(self, folder: str) -> None:
        self.url = f"{folder}/bench.db"
        self.client = ["sqlite3", "-bail", self.url]

    def declare(self, kind: str) -> str:
        return "INTEGER" if kind.endswith("int") else "TEXT"

    def copy(self, path: Path, table: str = "payments") -> str:
        return f".mode csv\n.separator |\n.import --skip 1 '{path}' {table}"

    def digest(self) -> str:
        # `.import` has no NULL, and stores empty text instead.
        cells = ", ".join(f"nullif({name}, '''')" for name in PAYMENTS_COLUMNS)
        return self.run(f"SELECT count(*), hex(sha3_query('SELECT {cells} FROM payments ORDER BY 1')) FROM payments;")

    def settle(self) -> None:
        self.run("VACUUM;")


@contextmanager
def start(name: str) -> Iterator[Store]:
    if name == "SQLite":
        with TemporaryDirectory(dir=FOLDER) as folder:
            yield SQLite(folder)
    elif name == "PostgreSQL":
        with servers.PostgreSQL(durable=True) as postgresql:
            yield PostgreSQL(postgresql)
    else:
        with servers.MariaDB(durable=True) as mariadb:
            yield MariaDB(mariadb)
