"""An empty database of each kind, reached through a client that shares no code with fastload."""

import sqlite3
from datetime import date, datetime

from .servers import HOST, PASSWORD

MYSQLS = ("mariadb", "mysql")
SERVERS = ("postgresql", *MYSQLS, "mssql")
OWN_TABLES = {f"fastload_{name}" for name in ["loads", "format", "specs", "queue", "arrivals"]}


class Database:
    """What the behaviour suite needs of a database. A subclass holds all that is peculiar to its own."""

    url: str
    #: The server's host and port, if there is a server.
    address = None
    #: Whether CREATE, DROP and RENAME can be rolled back.
    has_transactional_ddl = True
    #: Whether binary values that differ only by trailing zero bytes are equal.
    pads_binary = False
    #: A text type under which `a` and `A` are equal.
    caseless_text: str
    list_tables: str
    #: An action for `trigger_sql`.
    refuse_negative_id: str

    def connect(self):
        """A new DB-API connection that commits each statement."""
        raise NotImplementedError

    def url_through(self, port):
        """The URL by way of a proxy on loopback."""
        raise NotImplementedError

    def add_user(self, rights, table):
        """Adds a user who has these rights on one table and no others; returns the user's URL."""
        raise NotImplementedError

    def can_read(self, url, table):
        """Whether the user whom `add_user` made may read the table."""
        raise NotImplementedError

    def quote(self, name):
        return '"' + name.replace('"', '""') + '"'

    def publishes(self, request, mode):
        """Whether these bytes from a client would make rows permanent."""
        return b"COMMIT" in request

    def nameable(self, name):
        """The name, less what this server takes in none."""
        return name

    def exactly(self, kind, column):
        """An expression that gives the client all of a column's digits."""
        return f"CAST({column} AS double precision)" if kind == "real" else column

    def stored(self, kind, value):
        """What the client returns for this value of a spec type."""
        return value

    def trigger_sql(self, table, action):
        return [f"CREATE TRIGGER on_insert AFTER INSERT ON {table} FOR EACH ROW BEGIN {action}; END"]

    def open(self):
        self.connection = self.connect()
        return self

    def close(self):
        self.connection.close()

    def execute(self, *statements):
        for statement in statements:
            self.connection.cursor().execute(statement)

    def query(self, sql):
        cursor = self.connection.cursor()
        cursor.execute(sql)
        return [tuple(row) for row in cursor.fetchall()]

    def tables(self):
        """Every table but the audit table and its bookkeeping."""
        return {name for (name,) in self.query(self.list_tables)} - OWN_TABLES


class SQLite(Database):
    caseless_text = "text COLLATE NOCASE"
    refuse_negative_id = "SELECT RAISE(ABORT, 'negative') WHERE NEW.id < 0"
    list_tables = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"

    def __init__(self, path):
        self.url = str(path)

    def connect(self):
        return sqlite3.connect(self.url, timeout=60, isolation_level=None)

    def stored(self, kind, value):
        if kind == "real":
            # SQLite has only doubles, so it gets the one that the real's digits spell.
            return float(f"{value:.8g}")
        if kind.startswith("decimal"):
            return f"{value:f}"
        return str(value) if kind in {"date", "time", "timestamp", "timestamptz", "uuid"} else value


class OnServer(Database):
    def __init__(self, server):
        self.server = server
        self.name = server.create_database()
        self.url = server.url(self.name)
        self.address = (HOST, server.port)
        self.guest = f"guest_{self.name}"

    def connect(self):
        return self.server.connect(self.name)

    def url_through(self, port):
        return self.server.url(self.name, port=port)

    def can_read(self, url, table):
        try:
            with self.server.connect(self.name, user=self.guest) as connection:
                connection.cursor().execute(f"SELECT * FROM {table}")
        except self.connection.DatabaseError:
            return False
        return True


class PostgreSQL(OnServer):
    caseless_text = "citext"
    refuse_negative_id = "IF NEW.id < 0 THEN RAISE 'negative'; END IF"
    has_swapped = False
    list_tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"

    def open(self):
        super().open().execute("CREATE EXTENSION citext")
        return self

    def close(self):
        # A database is hundreds of files, which are far quicker to remove before they have reached the disk.
        super().close()
        with self.server.connect() as connection:
            connection.execute(f"DROP DATABASE {self.name} WITH (FORCE)")

    def publishes(self, request, mode):
        # The first commits of `replace` are its staging table's.
        self.has_swapped |= b"RENAME" in request
        return b"COMMIT" in request and (self.has_swapped or mode != "replace")

    def add_user(self, rights, table):
        self.execute(f"CREATE USER {self.guest} PASSWORD '{PASSWORD}'", f"GRANT {rights} ON {table} TO {self.guest}")
        return self.server.url(self.name, user=self.guest)

    def trigger_sql(self, table, action):
        return [
            f"CREATE FUNCTION on_insert() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {action}; RETURN NULL; END $$",
            f"CREATE TRIGGER on_insert AFTER INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION on_insert()",
        ]


class MySQL(OnServer):
    has_transactional_ddl = False
    caseless_text = "varchar(20) COLLATE utf8mb4_general_ci"
    refuse_negative_id = "IF NEW.id < 0 THEN SIGNAL SQLSTATE '45000'; END IF"
    list_tables = "SELECT table_name FROM information_schema.tables WHERE table_schema = database() AND engine > ''"

    def quote(self, name):
        return "`" + name.replace("`", "``") + "`"

    def add_user(self, rights, table):
        self.execute(f"CREATE USER {self.guest} IDENTIFIED BY '{PASSWORD}'")
        self.execute(f"GRANT {rights} ON {table} TO {self.guest}")
        return self.server.url(self.name, user=self.guest)

    def publishes(self, request, mode):
        return (b"RENAME" if mode == "replace" else b"COMMIT") in request

    def exactly(self, kind, column):
        return f"CAST({column} AS double)" if kind == "real" else column

    def stored(self, kind, value):
        match kind:
            case "time":
                return datetime.combine(date.min, value) - datetime.min
            case "timestamptz":
                return value.replace(tzinfo=None)
            case "uuid":
                return str(value)
        return value
