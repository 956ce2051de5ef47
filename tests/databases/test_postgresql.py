"""What is peculiar to PostgreSQL."""

from ipaddress import ip_address

import pytest
from support.ledger import OLD, columns, new_rows

pytestmark = pytest.mark.on("postgresql")


@pytest.mark.parametrize("mode", ["append", "merge"])
def test_identity_values_are_kept_and_generated_columns_follow(db, ledger, mode):
    doubled = "doubled int GENERATED ALWAYS AS (cents * 2) STORED"
    ledger.create([], f"id int GENERATED ALWAYS AS IDENTITY, line serial, name text, cents int, {doubled}")
    ledger.loaded([(70, "a", 4)], mode=mode)
    assert db.query("SELECT id, line, doubled FROM ledger") == [(70, 1, 8)]


def test_the_server_reads_its_own_types_from_text(db, ledger):
    db.execute("CREATE TABLE ledger (host inet, tags text[])")
    spec = {"columns": columns(host="text", tags="text"), "mode": "append"}
    ledger.loaded([("10.0.0.1", '{a,"b\\\\c"}')], **spec)
    assert ledger.load([("10.0.0.2", "{}"), ("no address", "{}")], **spec).code == 3
    assert db.query("SELECT * FROM ledger") == [(ip_address("10.0.0.1"), ["a", "b\\c"])]


def test_replace_keeps_the_owner_and_the_rights_and_adds_none(db, ledger):
    ledger.create()
    db.add_user("SELECT (name), DELETE", "ledger")
    db.execute(
        f"GRANT UPDATE ON ledger TO {db.guest} WITH GRANT OPTION",
        "ALTER TABLE ledger OWNER TO pg_monitor",
        "ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC",
    )
    rights = """
        SELECT relowner::regrole::text, unnest(relacl || attacl)::text FROM pg_class, pg_attribute
        WHERE relname = 'ledger' AND attrelid = oid AND attname = 'name' ORDER BY 2"""
    before = db.query(rights)
    ledger.loaded(new_rows("replace", 3), mode="replace", key=["id"])
    assert db.query(rights) == before
    assert db.query("SELECT indexname FROM pg_indexes WHERE tablename = 'ledger'") == [("ledger_pkey",)]


def test_replace_refuses_to_drop_a_row_policy(db, ledger):
    ledger.create()
    db.execute("CREATE POLICY own_rows ON ledger USING (name = current_user)")
    assert "row policy own_rows" in ledger.load(OLD, mode="replace").report["message"]


def test_a_partitioned_table_is_refilled_and_not_replaced(db, ledger):
    db.execute("CREATE TABLE ledger (id int, name text, cents int) PARTITION BY RANGE (id)")
    db.execute("CREATE TABLE rest PARTITION OF ledger DEFAULT")
    assert "partition rest" in ledger.load(OLD, mode="replace").report["message"]
    ledger.loaded(OLD, mode="refill")
    assert ledger.rows() == OLD


def test_a_name_is_never_cut(db, ledger):
    longest = "é" * 31 + "x"
    for _ in range(2):
        ledger.loaded([(1,)], table=longest, columns=columns(**{longest: "int"}), key=[longest], mode="replace")
    assert ledger.load(OLD, table=longest + "x", mode="replace").code == 2
    assert ledger.load([(1,)], columns=columns(**{longest + "x": "int"})).code == 2
    assert db.tables() == {longest}


def test_a_name_in_capitals_finds_the_table_made_without_quotes(db, ledger):
    db.execute("CREATE SCHEMA Sales", "CREATE TABLE Sales.Ledger (id int, name text, cents int)")
    ledger.loaded(OLD, table="Sales.Ledger")
    assert db.query("SELECT * FROM sales.ledger") == OLD


def test_a_unix_socket(db, ledger):
    ledger.loaded(OLD, to=db.server.url(db.name, host=str(db.server.folder).replace("/", "%2F")))
    assert ledger.rows() == OLD
