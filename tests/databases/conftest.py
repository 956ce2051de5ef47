"""Runs each test that takes `db` or `ledger` on every database. `@pytest.mark.on(...)` names fewer."""

from contextlib import closing

import pytest
from support import databases, servers, sql_server
from support.ledger import Ledger

KINDS = (
    ["sqlite", "postgresql", "mariadb"] + (["mysql"] if servers.MYSQLD else []) + (["mssql"] if sql_server.URL else [])
)

collect_ignore = [] if sql_server.URL else ["test_sql_server.py"]


def pytest_generate_tests(metafunc):
    if "db" in metafunc.fixturenames:
        only = metafunc.definition.get_closest_marker("on")
        metafunc.parametrize("db", [kind for kind in KINDS if only is None or kind in only.args], indirect=True)


def pytest_configure(config):
    config.addinivalue_line("markers", "on(*kinds): the databases that a test is about")


@pytest.fixture(scope="session")
def postgresql_server():
    with servers.PostgreSQL(tls=True) as server:
        yield server


@pytest.fixture(scope="session")
def mariadb_server():
    with servers.MariaDB(tls=True) as server:
        yield server


@pytest.fixture(scope="session")
def mysql_server():
    with servers.MySQL(tls=True) as server:
        yield server


@pytest.fixture
def sqlite(tmp_path):
    return databases.SQLite(tmp_path / "target.db")


@pytest.fixture
def postgresql(postgresql_server):
    return databases.PostgreSQL(postgresql_server)


@pytest.fixture
def mariadb(mariadb_server):
    return databases.MySQL(mariadb_server)


@pytest.fixture
def mysql(mysql_server):
    return databases.MySQL(mysql_server)


@pytest.fixture
def mssql():
    return sql_server.SqlServer()


@pytest.fixture
def db(request):
    with closing(request.getfixturevalue(request.param).open()) as database:
        yield database


@pytest.fixture
def ledger(db, tmp_path):
    return Ledger(db, tmp_path)
