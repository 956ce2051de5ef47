"""What fastload puts on the wire."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pytest

HINTS = {"CHECK_CONSTRAINTS", "FIRE_TRIGGERS", "KEEP_NULLS", "TABLOCK"}

EXTREMES = {
    "boolean": [True, False],
    "tinyint": [0, 255],
    "smallint": [-(2**15), 2**15 - 1],
    "int": [-(2**31), 2**31 - 1],
    "bigint": [-(2**63), 2**63 - 1],
    "real": [-1.5, 2.0**127],
    "double": [2.2250738585072014e-308, -1.7976931348623157e308],
    "decimal(9,2)": [Decimal("-9999999.99"), Decimal("0.01")],
    "decimal(28,10)": [Decimal("999999999999999999.9999999999"), Decimal("-0.5")],
    "decimal(38,0)": [Decimal("9" * 38), Decimal("-" + "9" * 38)],
    "text": [" é😀 ", "x" * 32_767],
    "varchar(2)": ["😀😀", "a"],
    "varchar(3000)": ["😀" * 3000, "a"],
    "date": [date.min, date.max],
    "time": [time.min, time.max],
    "timestamp": [datetime.min, datetime.max],
    "timestamptz": [datetime(1969, 12, 31, 23, 59, 59, 999999, UTC), datetime.max.replace(tzinfo=UTC)],
    "uuid": [UUID(int=0), UUID("00112233-4455-6677-8899-aabbccddeeff")],
    "binary": [b"\x00", b"\xff" * 65_535],
}


def written(value):
    return value.hex() if isinstance(value, bytes) else value


def statements(listener, start):
    return [(sql, params) for sql, params in listener.statements if sql.startswith(start)]


def test_every_type_reaches_a_new_table_exactly(load, listener):
    types = {"id": "int"} | {f"c{number}": kind for number, kind in enumerate(EXTREMES)}
    rows = [*zip([1, 2], *EXTREMES.values(), strict=True), (3, *[None] * len(EXTREMES))]
    result = load(listener.url(), types, [map(written, row) for row in rows])
    assert result.report["rows_loaded"] == 3, result.report
    assert [row for copy in listener.copies for row in copy.rows] == rows
    assert not statements(listener, "CREATE TABLE [#")
    assert set(listener.answers.tables) == {"t"}


EXISTING = [
    ("money", "money", Decimal("-922337203685477.5808")),
    ("smallmoney", "money", Decimal("214748.3647")),
    ("decimal(20,6)", "int", -5),
    ("bigint", "smallint", -5),
    ("datetime", "timestamp", datetime(1753, 1, 1, 0, 0, 0, 3000)),
    ("datetime", "timestamp", datetime(9999, 12, 31, 23, 59, 59, 997000)),
    ("datetime2(0)", "timestamp", datetime(9999, 12, 31, 23, 59, 59)),
    ("datetime2(7)", "timestamp", datetime.max),
    ("varchar(3)", "text", "é€ÿ"),
    ("nvarchar(2000)", "text", "😀" * 1000),
    ("binary(2)", "binary", b"\x00\xff"),
]
MISDECLARED = [
    ("nvarchar(2001)", "text", "é" * 2001),
    ("nchar(4000)", "text", "😀" * 2000),
    ("time(0)", "time", time(23, 59, 59)),
    ("datetimeoffset(3)", "timestamptz", datetime(2024, 2, 29, 1, 2, 3, 4000, UTC)),
    ("smalldatetime", "timestamp", datetime(2079, 6, 6, 23, 59)),
]


@pytest.mark.parametrize("null", ["NULL", "NOT NULL"])
@pytest.mark.parametrize(("declared", "kind", "value"), EXISTING, ids=[case[0] for case in EXISTING])
def test_an_existing_column_gets_its_own_wire_type(load, listener, declared, kind, value, null):
    listener.create_table("t", f"other int NULL, v {declared} {null}")
    result = load(listener.url(), {"v": kind}, [[written(value)]], mode="append")
    assert result.code == 0, result.report
    assert [(copy.table, copy.hints, copy.rows) for copy in listener.copies] == [("t", HINTS, [(value,)])]


@pytest.mark.parametrize(("declared", "kind", "value"), MISDECLARED, ids=[case[0] for case in MISDECLARED])
def test_a_column_that_the_driver_would_misdeclare_goes_through_a_temporary_table(
    load, listener, declared, kind, value
):
    listener.create_table("t", f"v {declared} NULL")
    result = load(listener.url(), {"v": kind}, [[value]], mode="append")
    assert result.code == 0, result.report
    assert [(copy.table, copy.rows) for copy in listener.copies] == [("#fastload_relay", [(value,)])]
    assert len(statements(listener, "INSERT INTO [dbo].[t]")) == 1


def test_values_over_64_kib_go_as_parameters(load, listener):
    listener.create_table("t", "id int NULL, note nvarchar(max) NULL, scan varbinary(max) NULL")
    note, scan = "😀" * 20_000, b"\xab" * 65_536
    rows = [[1, "short", None], [2, note, None], [3, None, scan.hex()], [4, None, "00"]]
    result = load(listener.url(), {"id": "int", "note": "text", "scan": "binary"}, rows, mode="append")
    assert result.report["rows_loaded"] == 4, result.report
    assert [row for copy in listener.copies for row in copy.rows] == [(1, "short", None), (4, None, b"\x00")]
    assert [params for _, params in statements(listener, "INSERT INTO [#")] == [[2, note], [3, scan]]


@pytest.mark.parametrize(("setting", "size"), [("", 16_383), ("&packetSize=512", 512)])
def test_many_batches_are_one_copy_in_full_packets(load, listener, setting, size):
    listener.create_table("t", "id bigint NOT NULL")
    rows = [(number,) for number in range(5000)]
    load(listener.url("encrypt=disable" + setting), {"id": "bigint"}, rows, mode="append", batch_rows=100)
    assert [(copy.largest_packet, copy.rows) for copy in listener.copies] == [(size, rows)]


def test_a_new_table_is_filled_over_several_connections_and_gets_its_key_last(load, listener):
    rows = [(number,) for number in range(200_000)]
    result = load(listener.url(), {"id": "bigint"}, rows, "--threads", "2", key=["id"], batch_rows=1000)
    assert result.code == 0, result.report
    assert [copy.hints for copy in listener.copies] == [HINTS, HINTS]
    assert sorted(row for copy in listener.copies for row in copy.rows) == rows
    order = [sql.split(" [")[0] for sql, _ in listener.statements if "INSERT BULK" in sql or "PRIMARY KEY" in sql]
    assert order == ["INSERT BULK", "INSERT BULK", "ALTER TABLE"]


def test_connections_that_share_a_heap_do_not_wait_for_each_others_bulk_locks(load, listener):
    load(listener.url(), {"id": "bigint"}, [(number,) for number in range(9)], "--threads", "2", batch_rows=1)
    steps = [sql for sql, _ in listener.statements if sql.startswith(("SET TRANSACTION", "SELECT TOP 0"))]
    assert "READ UNCOMMITTED" in steps[0] and "READ COMMITTED" in steps[-1]
    assert sum("READ UNCOMMITTED" in sql for sql in steps) == 2


def test_a_refusal_commits_nothing_and_keeps_the_servers_words_out_of_the_message(load, listener):
    listener.create_table("t", "id int NOT NULL")
    listener.refusals["INSERT BULK"] = (2627, "The duplicate key value is (4711).")
    result = load(listener.url(), {"id": "int"}, [[4711]], mode="append")
    assert result.code == 3
    assert "2627: a unique key is repeated" in result.report["message"]
    assert "4711" not in result.report["message"]
    assert not statements(listener, "COMMIT")


@pytest.mark.parametrize(("declared", "kind", "checks"), [("varbinary(9)", "binary", 1), ("int", "int", 0)])
def test_the_server_is_asked_whether_binary_keys_repeat(load, listener, declared, kind, checks):
    listener.create_table("t", f"code {declared} NOT NULL")
    load(listener.url(), {"code": kind}, [["10"], ["1000"]], mode="merge", key=["code"])
    assert len(listener.copies) == 1
    assert sum("HAVING COUNT(*) > 1" in sql for sql, _ in listener.statements) == checks


@pytest.mark.parametrize(("table", "cause"), [("#t", "temporary"), ("t" * 129, "128")])
def test_a_name_that_would_not_make_that_table_is_refused(load, listener, table, cause):
    result = load(listener.url(), {"id": "int"}, [[1]], table=table)
    assert result.code == 2
    assert cause in result.report["message"]


def test_names_stay_names(load, listener):
    result = load(listener.url(), {"a]; DROP TABLE b --?": "int"}, [[1]], table="it's] ?")
    assert result.code == 0, result.report
    assert {table: list(columns) for table, columns in listener.answers.tables.items()} == {
        "it's] ?": ["a]; DROP TABLE b --?"]
    }
