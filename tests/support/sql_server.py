"""The SQL Server that FASTLOAD_TEST_MSSQL_URL names, reached through python-tds.

The URL is `mssql://user:password@host:port/database?settings`, for a login that may create databases and logins.
"""

import os
import uuid
from urllib.parse import quote, unquote, urlsplit

import pytds
import pytest

from .databases import Database

VARIABLE = "FASTLOAD_TEST_MSSQL_URL"
URL = os.environ.get(VARIABLE)
GUEST_PASSWORD = "Guest/pass word 1"


def report_header():
    if not URL:
        return f"SQL Server: NOT TESTED against a server, since {VARIABLE} is not set; only against the TDS listener"
    return f"SQL Server: tested against {urlsplit(URL).hostname}, from {VARIABLE}"


class SqlServer(Database):
    """A database of its own on that server, dropped on closing."""

    pads_binary = True
    refuse_negative_id = "IF EXISTS (SELECT 1 FROM inserted WHERE id < 0) THROW 50000, 'negative', 1"
    caseless_text = "nvarchar(20) COLLATE Latin1_General_CI_AS"
    list_tables = "SELECT TABLE_NAME FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_TYPE = 'BASE TABLE'"

    def __init__(self):
        self.given = urlsplit(URL)
        self.name = f"fastload_test_{uuid.uuid4().hex[:12]}"
        self.guest = f"guest_{self.name}"
        self.has_guest = False
        self.address = (self.given.hostname, self.given.port or 1433)
        self.url = self.given._replace(path=self.name).geturl()

    def connect(self, database=None, login=None):
        user, password = login or (unquote(self.given.username), unquote(self.given.password))
        host, port = self.address
        return pytds.connect(host, database or self.name, user, password, port=port, autocommit=True)

    def open(self):
        with self.connect("master") as master:
            master.cursor().execute(f"CREATE DATABASE {self.name}")
        super().open()
        self.is_babelfish = "Babelfish" in self.query("SELECT @@VERSION")[0][0]
        return self

    def close(self):
        super().close()
        with self.connect("master") as master:
            cursor = master.cursor()
            if not self.is_babelfish:
                cursor.execute(f"ALTER DATABASE {self.name} SET SINGLE_USER WITH ROLLBACK IMMEDIATE")
            cursor.execute(f"DROP DATABASE {self.name}")
            if self.has_guest:
                cursor.execute(f"DROP LOGIN {self.guest}")

    def require_microsoft(self, feature):
        if self.is_babelfish:
            pytest.skip(f"Babelfish has no {feature}")

    def publishes(self, request, mode):
        return "COMMIT".encode("utf-16-le") in request

    def url_through(self, port):
        login = self.given.netloc.rpartition("@")[0]
        return f"mssql://{login}@127.0.0.1:{port}/{self.name}?encrypt=disable"

    def add_user(self, rights, table):
        self.execute(f"CREATE LOGIN {self.guest} WITH PASSWORD = '{GUEST_PASSWORD}'")
        self.has_guest = True
        self.execute(f"CREATE USER {self.guest} FOR LOGIN {self.guest}", f"GRANT {rights} ON {table} TO {self.guest}")
        place = self.given.netloc.rpartition("@")[2]
        netloc = f"{self.guest}:{quote(GUEST_PASSWORD, safe='')}@{place}"
        return self.given._replace(netloc=netloc, path=self.name).geturl()

    def can_read(self, url, table):
        try:
            with self.connect(login=(self.guest, GUEST_PASSWORD)) as connection:
                connection.cursor().execute(f"SELECT * FROM {table}")
        except pytds.DatabaseError:
            return False
        return True

    def nameable(self, name):
        return name.replace("]", "") if self.is_babelfish else name

    def quote(self, name):
        return "[" + name.replace("]", "]]") + "]"

    def trigger_sql(self, table, action):
        return [f"CREATE TRIGGER on_insert ON {table} AFTER INSERT AS BEGIN {action} END"]
